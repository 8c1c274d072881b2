/* Reads an instruction's operands and writes its results. */
#include "tools/vgpu/tesla/shader.h"

#define ADDRESS_MASK 0xffffu

static void check_declared(const struct tesla_warp *warp, uint32_t number)
{
    if (UTIL_UNLIKELY(number >= warp->program->register_count))
        tesla_violation(warp->gpu, "it uses r%u, but the program declares %u registers", number,
                        warp->program->register_count);
}

static void check_written(const struct tesla_warp *warp, bool written, char file, uint32_t number)
{
    if (UTIL_UNLIKELY(!written))
        tesla_objection(warp->gpu, "it reads %c%u, which the program has not written", file,
                        number);
}

union vgpu_value *tesla_register(struct tesla_warp *warp, uint32_t number)
{
    check_declared(warp, number);
    warp->written.registers[number] = true;
    return warp->registers[number];
}

const union vgpu_value *tesla_read_register(struct tesla_warp *warp, uint32_t number)
{
    check_declared(warp, number);
    check_written(warp, warp->written.registers[number], 'r', number);
    return warp->registers[number];
}

const union vgpu_value *tesla_read_flags(struct tesla_warp *warp, uint32_t number)
{
    check_written(warp, warp->written.flags[number], 'f', number);
    return warp->flags[number];
}

static void fill(tesla_row row, uint32_t value)
{
    tesla_for_lanes (lane)
        row[lane].u = value;
}

static void merge(union vgpu_value *restrict target, const union vgpu_value *restrict source,
                  uint32_t lanes)
{
    if (lanes == UINT32_MAX) {
        memcpy(target, source, sizeof(tesla_row));
        return;
    }
    tesla_for_lanes (lane) {
        uint32_t mask = -(lanes >> lane & 1);
        target[lane].u = (target[lane].u & ~mask) | (source[lane].u & mask);
    }
}

/* Each lane's address register, plus an offset. */
static void find_bytes(const struct tesla_warp *warp, uint32_t address, uint32_t offset,
                       tesla_row bytes)
{
    check_written(warp, !address || warp->written.addresses[address], 'a', address);
    tesla_for_lanes (lane)
        bytes[lane].u = (warp->addresses[address][lane].u + offset) & ADDRESS_MASK;
}

/* A mere copy may carry a value that the program left undefined. */
static void read_register(struct tesla_warp *warp, uint32_t number, bool narrow, bool copies,
                          tesla_row row)
{
    /* A register past the declared ones reads as 0, and Mesa takes its zeros from these two. */
    if (number % 64 == 63 && number >> narrow >= warp->program->register_count) {
        fill(row, 0);
        return;
    }
    number >>= narrow;
    check_declared(warp, number);
    check_written(warp, copies || warp->written.registers[number], 'r', number);
    memcpy(row, warp->registers[number], sizeof(tesla_row));
}

static void read_constant(struct tesla_warp *warp, uint32_t bank, enum nv50_shared_type type,
                          uint32_t address, uint32_t number, uint32_t lanes, tesla_row row)
{
    const struct tesla_program *program = warp->program;
    if (!address && type == NV50_SHARED_32 && program->banks_open >> bank & 1 &&
        4 * number + 4 <= program->banks[bank].size) {
        uint32_t value;
        memcpy(&value, program->banks[bank].data + (size_t)4 * number, sizeof(value));
        fill(row, value);
        return;
    }
    find_bytes(warp, address, number * tesla_shared_size(type), row);
    tesla_load_constant(warp, bank, type, row, lanes, row);
}

static void read_vertex(struct tesla_warp *warp, uint32_t address, uint32_t number, uint32_t lanes,
                        tesla_row row)
{
    find_bytes(warp, address, number * TESLA_VERTEX_STRIDE, row);
    util_for_each_bit (lane, lanes) {
        uint32_t corner = row[lane].u % TESLA_VERTEX_STRIDE - TESLA_VERTEX_BASE;
        uint32_t word = row[lane].u / TESLA_VERTEX_STRIDE;
        bool inside = corner < warp->corner_count && word < warp->corner_words;
        if (!inside)
            tesla_objection(warp->gpu, "0x%x is no word of the primitive's vertices", row[lane].u);
        row[lane].u = inside ? warp->corners[corner][lane][word].u : 0;
    }
}

static void read_source(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                        const struct tesla_source *source, uint32_t lanes, tesla_row row)
{
    uint32_t number = source->number, low = nv50_shared_source(instruction->size);
    bool narrow = source->narrow;
    switch (source->file) {
    case TESLA_FROM_REGISTER:
        read_register(warp, number, narrow,
                      instruction->opcode == NV50_MOVE || instruction->opcode == NV50_STORE_OUTPUT,
                      row);
        break;
    case TESLA_FROM_NUMBER:
        fill(row, number);
        return;
    case TESLA_FROM_CONSTANT:
        read_constant(warp, instruction->parts[NV50_BANK],
                      narrow ? NV50_SHARED_U16 : NV50_SHARED_32, source->address, number, lanes,
                      row);
        return;
    case TESLA_FROM_INPUT:
        if (number >> narrow >= warp->program->input_count)
            tesla_violation(warp->gpu, "input %u is not enabled", number >> narrow);
        memcpy(row, warp->inputs[number >> narrow], sizeof(tesla_row));
        break;
    case TESLA_FROM_VERTEX:
        read_vertex(warp, source->address, number >> narrow, lanes, row);
        break;
    case TESLA_FROM_SHARED:
        find_bytes(warp, source->address, number % (1u << low) * tesla_shared_size(number >> low),
                   row);
        tesla_load_shared(warp, number >> low, row, lanes, row);
        number = 0;
        break;
    }
    if (narrow)
        tesla_for_lanes (lane)
            row[lane].u = row[lane].u >> number % 2 * 16 & 0xffff;
}

static union vgpu_value *output(struct tesla_warp *warp, uint32_t number)
{
    if (number >= warp->program->output_count)
        tesla_violation(warp->gpu, "it writes result %u, but the program declares %u", number,
                        warp->program->output_count);
    return warp->outputs[number];
}

static void write_flags(struct tesla_warp *warp, const uint32_t *parts, const tesla_row flags,
                        uint32_t lanes)
{
    warp->written.flags[parts[NV50_FLAGS_OUT]] = true;
    merge(warp->flags[parts[NV50_FLAGS_OUT]], flags, lanes);
}

static void write_result(struct tesla_warp *warp, const struct tesla_operation *operation,
                         struct tesla_operands *operands, bool is_float, uint32_t lanes)
{
    const uint32_t *parts = operation->instruction.parts;
    uint32_t number = parts[NV50_DEST];
    bool narrow = operation->narrow_result;
    if (parts[NV50_SETS_FLAGS] && !parts[NV50_LOCK]) {
        tesla_for_lanes (lane) {
            union vgpu_value value = {.u = operands->result[lane].u << (narrow ? 16 : 0)};
            bool zero = is_float ? !((value.f < 0) | (value.f > 0)) : !value.u;
            bool sign = is_float ? !(value.f >= 0) : value.i < 0;
            operands->flags[lane].u |= (zero ? NV50_ZERO : 0) | (sign ? NV50_SIGN : 0);
        }
        write_flags(warp, parts, operands->flags, lanes);
    }
    if (parts[NV50_DEST_IS_OUTPUT] && number == NV50_NO_OUTPUT)
        return;
    union vgpu_value *target = parts[NV50_DEST_IS_OUTPUT] ? output(warp, number >> narrow)
                                                          : tesla_register(warp, number >> narrow);
    unsigned shift = number % 2 * 16;
    if (narrow)
        tesla_for_lanes (lane)
            operands->result[lane].u = (target[lane].u & ~(0xffffu << shift)) |
                                       (operands->result[lane].u & 0xffff) << shift;
    merge(target, operands->result, lanes);
}

static void access_memory(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                          const tesla_row bytes, uint32_t lanes)
{
    const uint32_t *parts = instruction->parts;
    uint32_t type = parts[NV50_TYPE], first = parts[NV50_DEST];
    uint32_t count = type == NV50_LOCAL_128 ? 4 : type == NV50_LOCAL_64 ? 2 : 1;
    bool stores =
        instruction->opcode == NV50_STORE_LOCAL || instruction->opcode == NV50_STORE_GLOBAL;
    tesla_row rows[4] = {{{0}}};
    if (first % count)
        tesla_objection(warp->gpu, "r%u does not start a group of %u registers", first, count);
    for (uint32_t i = 0; stores && i < count; i++)
        read_register(warp, first + i, false, true, rows[i]);
    tesla_access(warp, instruction, bytes, lanes, rows);
    for (uint32_t i = 0; !stores && i < count; i++)
        merge(parts[NV50_DEST_IS_OUTPUT] ? output(warp, first + i)
                                         : tesla_register(warp, first + i),
              rows[i], lanes);
}

static void interpolate(struct tesla_warp *warp, const uint32_t *parts,
                        struct tesla_operands *operands, uint32_t lanes)
{
    if (!parts[NV50_ADDRESS]) {
        warp->interpolate(warp, parts[NV50_OFFSET], parts[NV50_FLAT], operands->result);
    } else {
        find_bytes(warp, parts[NV50_ADDRESS], 4 * parts[NV50_OFFSET], operands->b);
        fill(operands->result, 0);
        while (lanes) {
            uint32_t byte = operands->b[__builtin_ctz(lanes)].u, same = 0;
            tesla_for_lanes (lane)
                same |= (uint32_t)(operands->b[lane].u == byte) << lane;
            warp->interpolate(warp, byte / 4, parts[NV50_FLAT], operands->c);
            merge(operands->result, operands->c, same);
            lanes &= ~same;
        }
    }
    if (parts[NV50_PERSPECTIVE])
        tesla_for_lanes (lane)
            operands->result[lane].f *= operands->a[lane].f;
}

static void read_special(const struct tesla_warp *warp, uint32_t which, tesla_row row)
{
    if (which == NV50_PHYSICAL_ID)
        tesla_for_lanes (lane)
            row[lane].u = lane;
    else if (which == NV50_CLOCK)
        fill(row, warp->flow.steps);
    else if (which == NV50_VERTEX_STRIDE)
        fill(row, TESLA_VERTEX_STRIDE);
    else if (which == NV50_SAMPLE_ID)
        fill(row, 0);
    else
        tesla_violation(warp->gpu, "the special register %u is not simulated", which);
}

/* Returns whether there is a result to write. */
static bool move_data(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                      struct tesla_operands *operands, uint32_t lanes)
{
    static const uint8_t store_sizes[4] = {[NV50_STORE_16] = 2, [NV50_STORE_8] = 1, 4, 1};
    const uint32_t *parts = instruction->parts;
    uint32_t address = parts[NV50_ADDRESS], offset = parts[NV50_OFFSET], type = parts[NV50_TYPE];
    union vgpu_value *result = operands->result, *bytes = operands->c;
    switch (instruction->opcode) {
    case NV50_LOAD_CONSTANT:
        type = NV50_SHARED_32;
        /* fall through */
    case NV50_LOAD_CONSTANT_PART:
        read_constant(warp, parts[NV50_BANK], type, address, offset, lanes, result);
        return true;
    case NV50_LOAD_INPUT:
        find_bytes(warp, address, 4 * offset, bytes);
        tesla_for_lanes (lane) {
            uint32_t input = bytes[lane].u / 4;
            result[lane].u = input < warp->program->input_count ? warp->inputs[input][lane].u : 0;
        }
        return true;
    case NV50_STORE_OUTPUT:
        find_bytes(warp, address, 4 * offset, bytes);
        util_for_each_bit (lane, lanes)
            if (!address || bytes[lane].u / 4 < warp->program->output_count)
                output(warp, bytes[lane].u / 4)[lane] = operands->a[lane];
        return false;
    case NV50_LOAD_LOCAL:
    case NV50_STORE_LOCAL:
        find_bytes(warp, address, offset, bytes);
        access_memory(warp, instruction, bytes, lanes);
        return false;
    case NV50_LOAD_GLOBAL:
    case NV50_STORE_GLOBAL:
        access_memory(warp, instruction, operands->a, lanes);
        return false;
    case NV50_REDUCE:
        read_register(warp, parts[NV50_DEST], false, false, operands->b);
        /* fall through */
    case NV50_ATOMIC:
        tesla_atomic(warp, instruction, operands, lanes);
        return instruction->opcode == NV50_ATOMIC;
    case NV50_LOAD_SHARED:
        find_bytes(warp, address, offset * tesla_shared_size(type), bytes);
        fill(result, 0);
        tesla_load_shared(warp, type, bytes, lanes, result);
        if (parts[NV50_LOCK]) {
            uint32_t holders = tesla_lock_shared(warp, bytes, lanes, true);
            tesla_for_lanes (lane)
                operands->flags[lane].u = holders >> lane & 1 ? NV50_SIGN : 0;
            write_flags(warp, parts, operands->flags, lanes);
        }
        return true;
    case NV50_STORE_SHARED:
        type = store_sizes[type];
        find_bytes(warp, address, offset * type, bytes);
        tesla_store_shared(warp, type, bytes, lanes, operands->a);
        if (parts[NV50_LOCK] && tesla_lock_shared(warp, bytes, lanes, false) != lanes)
            tesla_violation(warp->gpu, "it gives back a lock that nobody holds");
        return false;
    case NV50_FROM_SPECIAL:
        read_special(warp, parts[NV50_FUNCTION], result);
        return true;
    case NV50_FROM_FLAGS:
        merge(result, tesla_read_flags(warp, parts[NV50_FLAGS_IN]), UINT32_MAX);
        return true;
    case NV50_TO_FLAGS:
        tesla_for_lanes (lane)
            result[lane].u = operands->a[lane].u & 0xf;
        write_flags(warp, parts, result, lanes);
        return false;
    case NV50_FROM_ADDRESS:
        find_bytes(warp, address, 0, result);
        return true;
    case NV50_TO_ADDRESS:
        tesla_for_lanes (lane)
            result[lane].u = operands->a[lane].u << parts[NV50_B] & ADDRESS_MASK;
        break;
    default:
        find_bytes(warp, address, offset, result);
    }
    warp->written.addresses[parts[NV50_DEST]] = true;
    merge(warp->addresses[parts[NV50_DEST]], result, parts[NV50_DEST] ? lanes : 0);
    return false;
}

VGPU_WIDE static void execute(struct tesla_warp *warp, const struct tesla_operation *operation,
                              uint32_t lanes)
{
    const struct nv50_instruction *instruction = &operation->instruction;
    struct tesla_operands operands __attribute__((aligned(32)));
    union vgpu_value *sources[] = {operands.a, operands.b, operands.c};
    bool is_float = false;
    if (!operation->source_count)
        fill(operands.a, 0);
    for (unsigned i = 0; i < operation->source_count; i++)
        read_source(warp, instruction, &operation->sources[i], lanes, sources[i]);
    if (instruction->parts[NV50_SETS_FLAGS])
        fill(operands.flags, 0);
    if (instruction->opcode == NV50_MOVE)
        memcpy(operands.result, operands.a, sizeof(tesla_row));
    else if (instruction->opcode == NV50_INTERPOLATE)
        interpolate(warp, instruction->parts, &operands, lanes);
    else if (instruction->opcode >= NV50_ADD)
        is_float = tesla_calculate(warp, instruction, &operands);
    else if (!move_data(warp, instruction, &operands, lanes))
        return;
    write_result(warp, operation, &operands, is_float, lanes);
}

void tesla_execute(struct tesla_warp *warp, const struct tesla_operation *operation, uint32_t lanes)
{
    if (operation->instruction.opcode >= NV50_SAMPLE)
        tesla_sample(warp, &operation->instruction, lanes);
    else
        execute(warp, operation, lanes);
}
