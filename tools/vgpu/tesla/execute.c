/* Reads an instruction's operands and writes its results; loads and stores. */
#include "tools/vgpu/tesla/shader.h"

#define ADDRESS_MASK 0xffffu

union vgpu_value *tesla_register(struct tesla_warp *warp, uint32_t number)
{
    if (number >= warp->program->register_count)
        tesla_violation(warp->gpu, "it uses r%u, but the program declares %u registers", number,
                        warp->program->register_count);
    return warp->registers[number];
}

static void fill(tesla_row row, uint32_t value)
{
    tesla_for_lanes (lane)
        row[lane].u = value;
}

static void merge(tesla_row target, const tesla_row source, uint32_t lanes)
{
    if (lanes == UINT32_MAX)
        memcpy(target, source, sizeof(tesla_row));
    else
        util_for_each_bit (lane, lanes)
            target[lane] = source[lane];
}

static void read_register(struct tesla_warp *warp, uint32_t number, bool narrow, tesla_row row)
{
    /* A register past the declared ones reads as 0, and Mesa takes its zeros from these two. */
    if (number % 64 == 63 && number >> narrow >= warp->program->register_count) {
        fill(row, 0);
        return;
    }
    memcpy(row, tesla_register(warp, number >> narrow), sizeof(tesla_row));
    if (narrow)
        tesla_for_lanes (lane)
            row[lane].u = row[lane].u >> number % 2 * 16 & 0xffff;
}

static uint32_t byte_at(const struct tesla_warp *warp, const uint32_t *parts, unsigned lane,
                        uint32_t offset)
{
    return (warp->addresses[parts[NV50_ADDRESS]][lane].u + offset) & ADDRESS_MASK;
}

static const struct vgpu_span *open_bank(struct tesla_warp *warp, uint32_t bank)
{
    struct tesla_program *program = warp->program;
    const struct tesla_channel *channel = warp->gpu->channel;
    if (program->banks_open >> bank & 1)
        return &program->banks[bank];
    uint32_t binding = channel->banks[program->stage][bank];
    if (!binding || !channel->constants[binding - 1].size)
        tesla_violation(warp->gpu, "no constant buffer is bound to c%u", bank);
    const struct tesla_constants *buffer = &channel->constants[binding - 1];
    program->banks[bank] = vgpu_span(warp->gpu->job, buffer->address, VGPU_READ, "constants");
    program->banks[bank].size = UTIL_MIN(program->banks[bank].size, buffer->size);
    program->banks_open |= 1u << bank;
    return &program->banks[bank];
}

static void read_constant(struct tesla_warp *warp, const uint32_t *parts, uint32_t number,
                          bool narrow, tesla_row row)
{
    const struct vgpu_span *bank = open_bank(warp, parts[NV50_BANK]);
    uint32_t size = narrow ? 2 : 4;
    tesla_for_lanes (lane) {
        uint32_t byte = byte_at(warp, parts, lane, number * size), value = 0;
        if (byte + size <= bank->size)
            memcpy(&value, bank->data + byte, size);
        if (!parts[NV50_ADDRESS]) {
            fill(row, value);
            return;
        }
        row[lane].u = value;
    }
}

static void read_source(struct tesla_warp *warp, const struct tesla_operation *operation,
                        char letter, tesla_row row)
{
    const struct nv50_instruction *instruction = &operation->instruction;
    const uint32_t *parts = instruction->parts;
    bool narrow = letter == 'm' ? operation->narrow_result : operation->narrow_sources;
    if (letter == 's' || letter == 'm')
        letter = (char)(instruction->size == NV50_LONG ? 'c' : letter == 's' ? 'b' : 'd');
    uint32_t number = parts[letter == 'd' ? NV50_DEST : NV50_A + letter - 'a'];
    if (instruction->size == NV50_WITH_IMMEDIATE &&
        letter == (instruction->opcode == NV50_MOVE ? 'a' : 'b')) {
        fill(row, parts[NV50_IMMEDIATE] & (narrow ? 0xffff : UINT32_MAX));
    } else if (letter == 'b' &&
               (parts[NV50_B_IS_NUMBER] || instruction->opcode == NV50_TO_ADDRESS)) {
        fill(row, number);
    } else if (letter == 'a' && parts[NV50_A_IS_INPUT]) {
        if (number >> narrow >= warp->program->input_count)
            tesla_violation(warp->gpu, "input %u is not enabled", number >> narrow);
        tesla_for_lanes (lane) {
            uint32_t value = warp->inputs[number >> narrow][lane].u;
            row[lane].u = narrow ? value >> number % 2 * 16 & 0xffff : value;
        }
    } else if ((letter == 'b' && parts[NV50_B_IS_CONSTANT]) ||
               (letter == 'c' && parts[NV50_C_IS_CONSTANT])) {
        read_constant(warp, parts, number, narrow, row);
    } else {
        read_register(warp, number, narrow, row);
    }
}

static union vgpu_value *output(struct tesla_warp *warp, uint32_t number)
{
    if (number >= warp->program->output_count)
        tesla_violation(warp->gpu, "it writes result %u, but the program declares %u", number,
                        warp->program->output_count);
    return warp->outputs[number];
}

static void write_result(struct tesla_warp *warp, const struct tesla_operation *operation,
                         struct tesla_operands *operands, bool is_float, uint32_t lanes)
{
    const uint32_t *parts = operation->instruction.parts;
    uint32_t number = parts[NV50_DEST];
    bool narrow = operation->narrow_result;
    if (parts[NV50_SETS_FLAGS]) {
        util_for_each_bit (lane, lanes) {
            union vgpu_value value = {.u = operands->result[lane].u << (narrow ? 16 : 0)};
            bool zero = is_float ? !(value.f < 0 || value.f > 0) : !value.u;
            bool sign = is_float ? !(value.f >= 0) : value.i < 0;
            warp->flags[parts[NV50_FLAGS_OUT]][lane].u =
                operands->flags[lane].u | (zero ? NV50_ZERO : 0) | (sign ? NV50_SIGN : 0);
        }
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

/*
 * Local memory is the warp's own here, and its address and size are not checked: Mesa 22.3 sends
 * those of a larger buffer through a pushbuffer that the draw does not submit.
 */
static void access_local(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                         uint32_t lanes)
{
    const uint32_t *parts = instruction->parts;
    uint32_t type = parts[NV50_TYPE];
    uint32_t count = type == NV50_LOCAL_128 ? 4 : type == NV50_LOCAL_64 ? 2 : 1;
    bool stores = instruction->opcode == NV50_STORE_LOCAL;
    if (count == 1 && type != NV50_LOCAL_32)
        tesla_violation(warp->gpu, "local memory of this type is not simulated");
    for (uint32_t i = 0; i < count; i++) {
        tesla_row row;
        if (stores)
            read_register(warp, parts[NV50_DEST] + i, false, row);
        util_for_each_bit (lane, lanes) {
            uint32_t word = byte_at(warp, parts, lane, parts[NV50_OFFSET]) / 4 + i;
            if (!stores)
                row[lane].u = word < TESLA_LOCAL_WORDS ? warp->local[word][lane].u : 0;
            else if (word < TESLA_LOCAL_WORDS)
                warp->local[word][lane] = row[lane];
        }
        if (!stores)
            merge(parts[NV50_DEST_IS_OUTPUT] ? output(warp, parts[NV50_DEST] + i)
                                             : tesla_register(warp, parts[NV50_DEST] + i),
                  row, lanes);
    }
}

void tesla_execute(struct tesla_warp *warp, const struct tesla_operation *operation, uint32_t lanes)
{
    const struct nv50_instruction *instruction = &operation->instruction;
    const uint32_t *parts = instruction->parts;
    struct tesla_operands operands;
    union vgpu_value *sources[] = {operands.a, operands.b, operands.c}, **next = sources;
    union vgpu_value *result = operands.result;
    uint32_t offset = 4 * parts[NV50_OFFSET];
    bool is_float = false;
    for (const char *letter = nv50_opcodes[instruction->opcode].operands; *letter; letter++)
        if (*letter != 'd' && *letter != 'o' && *letter != 'r')
            read_source(warp, operation, *letter, *next++);
    if (parts[NV50_SETS_FLAGS])
        fill(operands.flags, 0);

    switch (instruction->opcode) {
    case NV50_LOAD_CONSTANT:
        read_constant(warp, parts, parts[NV50_OFFSET], false, result);
        break;
    case NV50_LOAD_INPUT:
        tesla_for_lanes (lane) {
            uint32_t input = byte_at(warp, parts, lane, offset) / 4;
            result[lane].u = input < warp->program->input_count ? warp->inputs[input][lane].u : 0;
        }
        break;
    case NV50_INTERPOLATE:
        if (warp->program->stage != TESLA_FRAGMENT)
            tesla_violation(warp->gpu, "only a fragment program can interpolate");
        fill(result, 0);
        util_for_each_bit (lane, lanes) {
            result[lane] = tesla_interpolate(warp->gpu, byte_at(warp, parts, lane, offset) / 4,
                                             lane, parts[NV50_FLAT]);
            if (parts[NV50_PERSPECTIVE])
                result[lane].f *= operands.a[lane].f;
        }
        break;
    case NV50_STORE_OUTPUT:
        util_for_each_bit (lane, lanes) {
            uint32_t number = byte_at(warp, parts, lane, offset) / 4;
            if (!parts[NV50_ADDRESS] || number < warp->program->output_count)
                output(warp, number)[lane] = operands.a[lane];
        }
        return;
    case NV50_LOAD_LOCAL:
    case NV50_STORE_LOCAL:
        access_local(warp, instruction, lanes);
        return;
    case NV50_FROM_FLAGS:
        merge(result, warp->flags[parts[NV50_FLAGS_IN]], UINT32_MAX);
        break;
    case NV50_TO_FLAGS:
        util_for_each_bit (lane, lanes)
            warp->flags[parts[NV50_FLAGS_OUT]][lane].u = operands.a[lane].u & 0xf;
        return;
    case NV50_FROM_ADDRESS:
        merge(result, warp->addresses[parts[NV50_ADDRESS]], UINT32_MAX);
        break;
    case NV50_TO_ADDRESS:
    case NV50_ADD_ADDRESS:
        util_for_each_bit (lane, parts[NV50_DEST] ? lanes : 0)
            warp->addresses[parts[NV50_DEST]][lane].u =
                instruction->opcode == NV50_TO_ADDRESS
                    ? operands.a[lane].u << parts[NV50_B] & ADDRESS_MASK
                    : byte_at(warp, parts, lane, parts[NV50_OFFSET]);
        return;
    case NV50_SAMPLE ... NV50_TEXTURE_SIZE:
        tesla_sample(warp, instruction, lanes);
        return;
    default:
        is_float = tesla_calculate(warp, instruction, &operands);
    }
    write_result(warp, operation, &operands, is_float, lanes);
}
