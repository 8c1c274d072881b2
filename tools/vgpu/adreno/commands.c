/* The command processor: obeys register writes and commands. */
#include "tools/vgpu/adreno/draw.h"

#ifdef __SSE__
#include <xmmintrin.h>
#define FLUSH_DENORMALS 0x8040
#endif

#define STALE_GMEM 0xa5
#define SAMPLE_COUNTER_BYTES 128
#define REGISTER_CONSTANT_TYPE 4

static void store(struct adreno *gpu, uint32_t address, const void *data, size_t size)
{
    if (address % 4)
        adreno_fail(gpu, "the destination 0x%08x is not aligned", address);
    memmove(vgpu_memory(gpu->job, address, size, VGPU_WRITE, "destination"), data, size);
    adreno_cache_write(gpu, address, size);
}

/* The GPU keeps no second copy of these for the draws that are still running. */
static bool needs_idle(const struct adreno *gpu, enum msm_register name)
{
    return (name >= MSM_VSC_BIN_SIZE && name <= MSM_VSC_BIN_CONTROL) ||
           name == MSM_RB_FRAME_BUFFER_DIMENSION || name == MSM_GRAS_CL_USER_PLANE ||
           (name == MSM_UCHE_INVALIDATE1 && gpu->generation == MSM_A3XX);
}

static void write_register(struct adreno *gpu, uint32_t offset, uint32_t value,
                           void *context UTIL_UNUSED)
{
    enum msm_register name = adreno_register_at(gpu->generation, offset).name;
    if (name == MSM_REGISTER_COUNT)
        adreno_fail(gpu, "register 0x%04x is unknown", offset);
    if (!gpu->submit.written[offset] || gpu->registers[offset] != value)
        adreno_inspect(gpu, name, value);
    if (gpu->submit.busy && needs_idle(gpu, name))
        adreno_fail(gpu, "%s is written after a draw without CP_WAIT_FOR_IDLE",
                    adreno_register_text(name));
    gpu->registers[offset] = value;
    gpu->submit.written[offset] = true;
    if (name == MSM_UCHE_INVALIDATE1 && adreno_field(gpu, MSM_UCHE_INVALIDATE1_INVALIDATE) &&
        adreno_field(gpu, MSM_UCHE_INVALIDATE1_ENTIRE_CACHE)) {
        gpu->submit.cache_invalidated = true;
        gpu->submit.stale.count = 0;
    } else if (name == MSM_VSC_BIN_CONTROL && value) {
        adreno_begin_binning(gpu);
    }
}

static uint32_t read_register(struct adreno *gpu, uint32_t offset)
{
    struct adreno_register_name at = adreno_register_at(gpu->generation, offset);
    if (at.name == MSM_REGISTER_COUNT)
        adreno_fail(gpu, "register 0x%04x is unknown", offset);
    /* The kernel sets this one. */
    return at.name == MSM_RBBM_CLOCK_CTL ? 0 : adreno_register(gpu, at.name, at.index);
}

static void modify_register(struct adreno *gpu, const uint32_t *words, uint32_t count UTIL_UNUSED)
{
    write_register(gpu, words[0], (read_register(gpu, words[0]) & words[1]) | words[2], NULL);
}

static void set_constant(struct adreno *gpu, const uint32_t *words, uint32_t count UTIL_UNUSED)
{
    enum msm_generation generation = gpu->generation;
    adreno_inspect(gpu, MSM_SET_CONSTANT, words[0]);
    if (msm_unpack(generation, MSM_SET_CONSTANT_TYPE, words[0]) != REGISTER_CONSTANT_TYPE ||
        !msm_unpack(generation, MSM_SET_CONSTANT_ADD, words[0]))
        adreno_fail(gpu, "only the form that adds to a register is simulated");
    write_register(
        gpu, MSM_CONTEXT_REGISTERS + msm_unpack(generation, MSM_SET_CONSTANT_REGISTER, words[0]),
        read_register(gpu, words[1]) + words[2], NULL);
}

static void load_state(struct adreno *gpu, const uint32_t *words, uint32_t count)
{
    struct adreno_load load = adreno_parse_load(gpu, words, count);
    struct adreno_words *table = &gpu->submit.tables[load.table][load.stage];
    /* What is left of an earlier shader must not pass for a part of this one. */
    if (load.table == ADRENO_CODE && load.first == 0)
        memset(table->written, false, sizeof(table->written));
    memcpy(table->values + load.first, load.data, 4 * load.count);
    memset(table->written + load.first, true, load.count);
}

static void write_memory(struct adreno *gpu, const uint32_t *words, uint32_t count)
{
    store(gpu, words[0], words + 1, 4 * (count - 1));
}

static void copy_memory(struct adreno *gpu, const uint32_t *words, uint32_t count UTIL_UNUSED)
{
    if (words[0])
        adreno_fail(gpu, "only a plain copy is simulated");
    store(gpu, words[1], vgpu_memory(gpu->job, words[2], 4, VGPU_READ, "source"), 4);
}

static void write_event(struct adreno *gpu, const uint32_t *words, uint32_t count)
{
    adreno_inspect(gpu, MSM_EVENT_WRITE, words[0]);
    if (count != (words[0] == MSM_EVENT_CACHE_FLUSH_TS ? 3 : 1))
        adreno_fail(gpu, "the packet has a wrong length");
    if (words[0] == MSM_EVENT_CACHE_FLUSH || words[0] == MSM_EVENT_CACHE_FLUSH_TS)
        gpu->submit.visibility.unflushed = false;
    if (words[0] == MSM_EVENT_CACHE_FLUSH_TS) {
        /* Mesa ends a frame with this, and on a4xx starts the next without another wait. */
        gpu->submit.busy = false;
        store(gpu, words[1], &words[2], 4);
    } else if (words[0] == MSM_EVENT_ZPASS_DONE &&
               adreno_field(gpu, MSM_RB_SAMPLE_COUNT_CONTROL_COPY)) {
        uint64_t counters[SAMPLE_COUNTER_BYTES / 8] = {gpu->samples_passed};
        store(gpu,
              gpu->generation == MSM_A3XX ? adreno_register(gpu, MSM_RB_SAMPLE_COUNT_ADDR, 0)
                                          : adreno_field(gpu, MSM_RB_SAMPLE_COUNT_CONTROL_ADDRESS),
              counters, sizeof(counters));
    }
}

static void wait_for_idle(struct adreno *gpu, const uint32_t *words UTIL_UNUSED,
                          uint32_t count UTIL_UNUSED)
{
    gpu->submit.busy = false;
}

static void set_bin(struct adreno *gpu, const uint32_t *words, uint32_t count UTIL_UNUSED)
{
    vgpu_count_tile(gpu->job, msm_unpack(gpu->generation, MSM_SET_BIN_X, words[1]),
                    msm_unpack(gpu->generation, MSM_SET_BIN_Y, words[1]));
}

static void set_bin_data(struct adreno *gpu, const uint32_t *words, uint32_t count UTIL_UNUSED)
{
    adreno_select_visibility(gpu, words[0], words[1]);
}

static void set_draw_state(struct adreno *gpu, const uint32_t *words, uint32_t count UTIL_UNUSED)
{
    adreno_inspect(gpu, MSM_SET_DRAW_STATE, words[0]);
}

static struct adreno_call read_initiator(struct adreno *gpu, uint32_t word, bool has_indices,
                                         enum msm_value source)
{
    enum msm_generation generation = gpu->generation;
    adreno_inspect(gpu, MSM_DRAW, word);
    if (msm_unpack(generation, MSM_DRAW_SOURCE_SELECT, word) !=
        (has_indices ? source : MSM_SOURCE_AUTO_INDEX))
        adreno_fail(gpu, "the packet's length does not match its source of indices");
    bool wide = msm_unpack(generation, MSM_DRAW_INDEX_32_BIT, word);
    bool narrow = generation == MSM_A3XX ? msm_unpack(generation, MSM_DRAW_INDEX_8_BIT, word)
                                         : !msm_unpack(generation, MSM_DRAW_INDEX_16_BIT, word);
    return (struct adreno_call){
        .primitive = msm_unpack(generation, MSM_DRAW_PRIM_TYPE, word),
        .use_visibility = msm_unpack(generation, MSM_DRAW_USE_VISIBILITY, word),
        .instances = msm_unpack(generation, MSM_DRAW_NUM_INSTANCES, word) + 1,
        .index_size = wide     ? 4
                      : narrow ? 1
                               : 2};
}

/* `where` is the address of the indices, and their size. */
static void draw_from_memory(struct adreno *gpu, struct adreno_call *call, const uint32_t *where)
{
    uint64_t size = (uint64_t)call->count * call->index_size;
    if (where && (size > where[1] || where[0] % call->index_size))
        adreno_fail(gpu, "the indices are not aligned, or are longer than their stated size");
    if (where && size)
        call->indices = vgpu_memory(gpu->job, where[0], size, VGPU_READ, "index buffer");
    adreno_draw(gpu, call);
}

static void draw_a3xx(struct adreno *gpu, const uint32_t *words, uint32_t count)
{
    if (count == 4)
        adreno_fail(gpu, "the packet has a wrong length");
    struct adreno_call call = read_initiator(gpu, words[1], count == 5, MSM_SOURCE_DMA);
    call.count = words[2];
    draw_from_memory(gpu, &call, count == 5 ? words + 3 : NULL);
}

static void draw_immediate(struct adreno *gpu, const uint32_t *words, uint32_t count)
{
    struct adreno_call call = read_initiator(gpu, words[1], true, MSM_SOURCE_IMMEDIATE);
    call.count = words[2];
    call.indices = (const uint8_t *)(words + 3);
    if (UTIL_DIVIDE_UP((uint64_t)call.count * call.index_size, 4) != count - 3)
        adreno_fail(gpu, "the packet has a wrong length");
    adreno_draw(gpu, &call);
}

static void draw_a4xx(struct adreno *gpu, const uint32_t *words, uint32_t count)
{
    if (count != 3 && (count != 6 || words[3]))
        adreno_fail(gpu, "the packet has a wrong length, or a first index");
    struct adreno_call call = read_initiator(gpu, words[0], count == 6, MSM_SOURCE_DMA);
    call.instances = words[1];
    call.count = words[2];
    draw_from_memory(gpu, &call, count == 6 ? words + 4 : NULL);
}

enum { ON_A3XX = 1 << MSM_A3XX, ON_A4XX = 1 << MSM_A4XX, ON_BOTH = ON_A3XX | ON_A4XX };

static const struct {
    uint8_t generations, shortest;
    uint16_t longest;
    void (*obey)(struct adreno *gpu, const uint32_t *words, uint32_t count);
} commands[256] = {
    [MSM_CP_NOP] = {ON_BOTH, 1, UINT16_MAX, NULL},
    [MSM_CP_WAIT_FOR_ME] = {ON_BOTH, 1, 1, NULL},
    [MSM_CP_INVALIDATE_STATE] = {ON_BOTH, 1, 1, NULL},
    [MSM_CP_INDIRECT_BUFFER_PFD] = {ON_BOTH, 2, 2, NULL},
    [MSM_CP_INDIRECT_BUFFER_PFE] = {ON_BOTH, 2, 2, NULL},
    [MSM_CP_WAIT_FOR_IDLE] = {ON_BOTH, 1, 1, wait_for_idle},
    [MSM_CP_REG_RMW] = {ON_BOTH, 3, 3, modify_register},
    [MSM_CP_SET_CONSTANT] = {ON_BOTH, 3, 3, set_constant},
    [MSM_CP_LOAD_STATE] = {ON_BOTH, 2, UINT16_MAX, load_state},
    [MSM_CP_MEM_WRITE] = {ON_BOTH, 2, UINT16_MAX, write_memory},
    [MSM_CP_MEM_TO_MEM] = {ON_A4XX, 3, 3, copy_memory},
    [MSM_CP_EVENT_WRITE] = {ON_BOTH, 1, 3, write_event},
    [MSM_CP_SET_BIN] = {ON_BOTH, 3, 3, set_bin},
    [MSM_CP_SET_BIN_DATA] = {ON_BOTH, 2, 2, set_bin_data},
    [MSM_CP_SET_DRAW_STATE] = {ON_A4XX, 2, 2, set_draw_state},
    [MSM_CP_DRAW_INDX] = {ON_A3XX, 3, 5, draw_a3xx},
    [MSM_CP_DRAW_INDX_2] = {ON_A3XX, 3, UINT16_MAX, draw_immediate},
    [MSM_CP_DRAW_INDX_OFFSET] = {ON_A4XX, 3, 6, draw_a4xx},
};

static void obey(struct adreno *gpu, uint32_t opcode, const uint32_t *words, uint32_t count,
                 void *context UTIL_UNUSED)
{
    if (!(commands[opcode].generations >> gpu->generation & 1))
        adreno_fail(gpu, "command 0x%02x is unknown on this GPU", opcode);
    if (count < commands[opcode].shortest || count > commands[opcode].longest)
        adreno_fail(gpu, "the packet has a wrong length");
    gpu->used_values[MSM_PACKET_OPCODE][opcode / 64] |= UINT64_C(1) << opcode % 64;
    if (commands[opcode].obey)
        commands[opcode].obey(gpu, words, count);
}

void adreno_run(struct vgpu_job *job)
{
#ifdef __SSE__
    /* The shader processor has no denormals. The thread is the GPU's alone. */
    _mm_setcsr(_mm_getcsr() | FLUSH_DENORMALS);
#endif
    struct adreno *gpu = adreno_begin(job);
    memset(gpu->gmem, STALE_GMEM, gpu->model->gmem_size);
    adreno_walk(gpu, &(struct adreno_visitor){write_register, obey, NULL});
}
