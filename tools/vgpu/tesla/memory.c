/* What a program can address: constants, and local, shared and global memory. */
#include "tools/vgpu/tesla/shader.h"

static uint32_t load(const uint8_t *data, uint32_t size, bool is_signed)
{
    uint32_t value = 0, sign = is_signed ? 1u << (8 * size - 1) : 0;
    for (uint32_t i = 0; i < size; i++)
        value |= (uint32_t)data[i] << 8 * i;
    return (value ^ sign) - sign;
}

static void check_aligned(const struct tesla_warp *warp, uint32_t byte, uint32_t size)
{
    if (byte % size)
        tesla_violation(warp->gpu, "an access of %u bytes at 0x%x is not aligned", size, byte);
}

static const struct vgpu_span *open_bank(struct tesla_warp *warp, uint32_t bank)
{
    struct tesla_program *program = warp->program;
    const struct tesla_channel *channel = warp->gpu->channel;
    if (program->banks_open >> bank & 1)
        return &program->banks[bank];
    uint32_t binding = channel->banks[tesla_bindings_of(program->stage)][bank];
    if (!binding || !channel->constants[binding - 1].size)
        tesla_violation(warp->gpu, "no constant buffer is bound to c%u", bank);
    const struct tesla_constants *buffer = &channel->constants[binding - 1];
    program->banks[bank] = vgpu_span(warp->gpu->job, buffer->address, VGPU_READ, "constants");
    program->banks[bank].size = UTIL_MIN(program->banks[bank].size, buffer->size);
    program->banks_open |= 1u << bank;
    tesla_cache_read(warp->gpu, TESLA_CONSTANT_CACHE, buffer->address, program->banks[bank].size);
    return &program->banks[bank];
}

void tesla_load_constant(struct tesla_warp *warp, uint32_t bank, enum nv50_shared_type type,
                         const tesla_row bytes, uint32_t lanes, tesla_row row)
{
    const struct vgpu_span *span = open_bank(warp, bank);
    uint32_t size = tesla_shared_size(type);
    util_for_each_bit (lane, lanes)
        row[lane].u = bytes[lane].u + size <= span->size
                          ? load(span->data + bytes[lane].u, size, type == NV50_SHARED_S16)
                          : 0;
}

static uint8_t *shared_at(const struct tesla_warp *warp, uint32_t byte, uint32_t size)
{
    struct tesla_block *block = warp->program->block;
    check_aligned(warp, byte, size);
    if (byte + size > block->shared_bytes)
        tesla_violation(warp->gpu, "byte %u is outside the %u of shared memory", byte,
                        block->shared_bytes);
    return block->shared + byte;
}

void tesla_load_shared(struct tesla_warp *warp, enum nv50_shared_type type, const tesla_row bytes,
                       uint32_t lanes, tesla_row row)
{
    uint32_t size = tesla_shared_size(type);
    util_for_each_bit (lane, lanes)
        row[lane].u = load(shared_at(warp, bytes[lane].u, size), size, type == NV50_SHARED_S16);
}

void tesla_store_shared(struct tesla_warp *warp, uint32_t size, const tesla_row bytes,
                        uint32_t lanes, const tesla_row row)
{
    util_for_each_bit (lane, lanes)
        memcpy(shared_at(warp, bytes[lane].u, size), &row[lane], size);
}

uint32_t tesla_lock_shared(struct tesla_warp *warp, const tesla_row bytes, uint32_t lanes,
                           bool take)
{
    uint32_t changed = 0;
    util_for_each_bit (lane, lanes) {
        bool *lock = &warp->program->block->locks[bytes[lane].u / 4];
        changed |= (uint32_t)(*lock != take) << lane;
        *lock = take;
    }
    return changed;
}

/* A tiled space has the last row in the upper half of its limit, and the last byte in the lower. */
static struct tesla_global *open_global(struct tesla_warp *warp, uint32_t bank, bool writes)
{
    struct tesla *gpu = warp->gpu;
    struct tesla_global *global = &warp->program->globals[bank];
    if (warp->program->globals_open >> bank & 1 && global->written >= writes)
        return global;
    *global = (struct tesla_global){
        .surface.linear = tesla_field_at(gpu, NOUVEAU_COMPUTE_GLOBAL_MODE_LINEAR, bank),
        .limit = tesla_at(gpu, NOUVEAU_COMPUTE_GLOBAL_LIMIT, bank),
        .written = writes};
    struct tesla_surface *surface = &global->surface;
    uint64_t address = tesla_address_at(gpu, NOUVEAU_COMPUTE_GLOBAL_ADDRESS_HIGH, bank);
    if (address)
        surface->memory = tesla_memory(gpu, address, writes ? VGPU_WRITE : VGPU_READ,
                                       !surface->linear, "global memory");
    surface->block = tesla_block(gpu, tesla_field_at(gpu, NOUVEAU_COMPUTE_GLOBAL_MODE_TILE_Y, bank)
                                          << nouveau_fields[NOUVEAU_TILE_MODE_Y].low);
    surface->pitch = (global->limit & UINT16_MAX) + 1;
    surface->height = (global->limit >> 16) + 1;
    warp->program->globals_open |= 1u << bank;
    return global;
}

/* NULL past the limit, where a lenient job reads 0 and writes nothing. */
static uint8_t *global_at(struct tesla_warp *warp, uint32_t bank, uint32_t byte, uint32_t size,
                          bool writes)
{
    struct tesla *gpu = warp->gpu;
    const struct tesla_global *global = open_global(warp, bank, writes);
    const struct tesla_surface *surface = &global->surface;
    uint32_t x = byte & UINT16_MAX, y = byte >> 16;
    check_aligned(warp, byte, size);
    if (surface->linear ? (uint64_t)byte + size - 1 > global->limit
                        : x + size > surface->pitch || y >= surface->height) {
        tesla_objection(gpu, "0x%x is past the limit of g%u", byte, bank);
        return NULL;
    }
    /* A space at address 0 reaches every buffer. */
    if (!surface->memory.data)
        return vgpu_memory(gpu->job, byte, size, writes ? VGPU_WRITE : VGPU_READ, "global memory");
    *(writes ? &gpu->job->counters.bytes_written : &gpu->job->counters.bytes_read) += size;
    return surface->linear ? vgpu_span_at(gpu->job, &surface->memory, byte, size)
                           : tesla_bytes(gpu, surface, x, y, size);
}

/* The values of local memory are the warp's own here. Only its size comes from the methods. */
static uint8_t *local_at(struct tesla_warp *warp, uint32_t byte, unsigned lane)
{
    if (byte >= warp->program->local_bytes)
        tesla_objection(warp->gpu, "byte %u is outside the %u of local memory that a thread has",
                        byte, warp->program->local_bytes);
    return (uint8_t *)&warp->local[byte / 4 % TESLA_LOCAL_WORDS][lane] + byte % 4;
}

void tesla_access(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                  const tesla_row bytes, uint32_t lanes, tesla_row rows[4])
{
    static const uint8_t sizes[] = {1, 1, 2, 2, 8, 16, 4, 4};
    enum nv50_opcode opcode = instruction->opcode;
    uint32_t type = instruction->parts[NV50_TYPE], size = UTIL_MIN(sizes[type], 4);
    bool local = opcode == NV50_LOAD_LOCAL || opcode == NV50_STORE_LOCAL;
    bool stores = opcode == NV50_STORE_LOCAL || opcode == NV50_STORE_GLOBAL;
    util_for_each_bit (lane, lanes) {
        check_aligned(warp, bytes[lane].u, sizes[type]);
        for (uint32_t i = 0; i < sizes[type] / size; i++) {
            uint32_t byte = bytes[lane].u + 4 * i;
            uint8_t *data =
                local ? local_at(warp, byte, lane)
                      : global_at(warp, instruction->parts[NV50_BANK], byte, size, stores);
            if (data && stores)
                memcpy(data, &rows[i][lane], size);
            else if (data)
                rows[i][lane].u = load(data, size, type == NV50_LOCAL_S8 || type == NV50_LOCAL_S16);
        }
    }
}

static uint32_t combine(const struct tesla_warp *warp, const uint32_t *parts, uint32_t old,
                        uint32_t b, uint32_t c)
{
    bool less = parts[NV50_TYPE] == NV50_LOCAL_S32 ? (int32_t)old < (int32_t)b : old < b;
    switch (parts[NV50_FUNCTION]) {
    case NV50_ATOMIC_ADD:
        return old + b;
    case NV50_ATOMIC_EXCHANGE:
        return b;
    case NV50_ATOMIC_COMPARE_EXCHANGE:
        return old == b ? c : old;
    case NV50_ATOMIC_INCREMENT:
        return old < b ? old + 1 : 0;
    case NV50_ATOMIC_DECREMENT:
        return old && old <= b ? old - 1 : b;
    case NV50_ATOMIC_MAXIMUM:
        return less ? b : old;
    case NV50_ATOMIC_MINIMUM:
        return less ? old : b;
    case NV50_ATOMIC_AND:
        return old & b;
    case NV50_ATOMIC_OR:
        return old | b;
    case NV50_ATOMIC_XOR:
        return old ^ b;
    default:
        tesla_violation(warp->gpu, "the atomic function %u is unknown", parts[NV50_FUNCTION]);
    }
}

void tesla_atomic(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                  struct tesla_operands *operands, uint32_t lanes)
{
    const uint32_t *parts = instruction->parts;
    bool compares = parts[NV50_FUNCTION] == NV50_ATOMIC_COMPARE_EXCHANGE;
    if (parts[NV50_TYPE] < NV50_LOCAL_32 || (compares && instruction->opcode == NV50_REDUCE))
        tesla_violation(warp->gpu, "an atomic of this type is not simulated");
    memset(operands->result, 0, sizeof(tesla_row));
    util_for_each_bit (lane, lanes) {
        uint8_t *data = global_at(warp, parts[NV50_BANK], operands->a[lane].u, 4, true);
        if (!data)
            continue;
        operands->result[lane].u = load(data, 4, false);
        uint32_t value = combine(warp, parts, operands->result[lane].u, operands->b[lane].u,
                                 compares ? operands->c[lane].u : 0);
        memcpy(data, &value, sizeof(value));
    }
}
