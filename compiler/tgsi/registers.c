/*
 * Registers as IR. TGSI's are untyped words; the IR's values have types. A range that is indexed at
 * run time becomes one float4 array, and a register that is only written whole, with floats, one
 * float4. Any other becomes four scalars, each of the type that is written to it, so that a loop's
 * counter is an integer to the optimiser.
 */
#include "compiler/tgsi/translator.h"

#define FLOAT4 IR_TYPE(IR_FLOAT, 4)

static struct ir_ref cast(struct ir_builder *builder, struct ir_ref value, enum ir_base base)
{
    if (value.instr->type.base == base)
        return value;
    return base == IR_INT ? ir_to_bits(builder, value) : ir_from_bits(builder, value);
}

struct ir_ref tgsi_truth(struct ir_builder *builder, struct ir_ref condition)
{
    struct ir_ref ones = ir_int(builder, -1);
    return ir_select(builder, condition, ones, ir_int(builder, 0));
}

static void note_reach(const struct tgsi_operand *operand, uint32_t *const reach[TGSI_FILE_COUNT])
{
    uint32_t *end = &reach[operand->file][operand->first];
    *end = UTIL_MAX(*end, operand->first + operand->count);
}

/* `reach` has, for each register, the end of the longest range that starts there. Ranges that
 * overlap share an array. */
static void create_arrays(struct tgsi_translator *translator, enum tgsi_file file,
                          const uint32_t *reach)
{
    struct ir_builder *builder = &translator->builder;
    struct ir_variable *memory = NULL;
    for (uint32_t i = 0, end = 0; i < translator->program->files[file].count; i++) {
        if (i >= end)
            memory = reach[i] ? ir_variable_create(builder->shader, NULL, FLOAT4, 0) : NULL;
        end = UTIL_MAX(end, reach[i]);
        struct tgsi_register *place = tgsi_register_at(translator, file, i);
        if (!memory) {
            if (place->written_as_float && !place->written_as_int && !place->written_in_parts)
                place->memory = ir_variable_create(builder->shader, NULL, FLOAT4, 1);
            continue;
        }
        place->memory = memory;
        place->element = memory->length++;
        if (file == TGSI_FILE_IMMEDIATE) {
            struct ir_ref value = ir_constant(builder, FLOAT4, place->values);
            ir_store_element(builder, memory, ir_int(builder, place->element), value);
        }
    }
}

void tgsi_place_registers(struct tgsi_translator *translator)
{
    struct tgsi_program *program = translator->program;
    uint32_t *reach[TGSI_FILE_COUNT];
    for (unsigned file = 0; file < TGSI_FILE_COUNT; file++)
        reach[file] = UTIL_NEW_ARRAY(program->arena, uint32_t, program->files[file].count + 1);

    for (uint32_t i = 0; i < program->instructions.count; i++) {
        const struct tgsi_instruction *instruction = &program->instructions.items[i];
        const struct tgsi_operand *destination = &instruction->destination;
        note_reach(destination, reach);
        for (uint32_t n = 0; n < instruction->source_count + instruction->offset_count; n++)
            note_reach(&instruction->sources[n], reach);

        char result = *tgsi_opcode_infos[instruction->opcode].result;
        if (!result || destination->file >= TGSI_FILE_NULL || destination->index.indirect)
            continue;
        struct tgsi_register *place =
            tgsi_register_at(translator, destination->file, (uint32_t)destination->index.offset);
        place->written_in_parts |= destination->mask != 15;
        place->written_as_int |= result == 'i' ? destination->mask : 0;
        place->written_as_float |= result == 'f' ? destination->mask : 0;
    }
    for (unsigned file = 0; file < TGSI_FILE_COUNT; file++) {
        if (file < TGSI_FILE_NULL || file == TGSI_FILE_IMMEDIATE)
            create_arrays(translator, file, reach[file]);
    }
}

static enum ir_base component_base(const struct tgsi_register *place, unsigned component)
{
    unsigned integers = place->memory ? 0 : place->written_as_int & ~place->written_as_float;
    return integers >> component & 1 ? IR_INT : IR_FLOAT;
}

static struct ir_variable *component_variable(struct tgsi_translator *translator,
                                              struct tgsi_register *place, unsigned component)
{
    if (!place->components[component])
        place->components[component] = ir_variable_create(
            translator->builder.shader, NULL, IR_TYPE(component_base(place, component), 1), 1);
    return place->components[component];
}

static struct tgsi_register *first_register(const struct tgsi_translator *translator,
                                            const struct tgsi_operand *operand)
{
    return tgsi_register_at(translator, operand->file,
                            operand->index.indirect ? operand->first
                                                    : (uint32_t)operand->index.offset);
}

struct ir_ref tgsi_read_index(struct tgsi_translator *translator, const struct tgsi_index *index)
{
    struct ir_builder *builder = &translator->builder;
    if (!index->indirect)
        return ir_int(builder, index->offset);
    struct tgsi_operand address = {.file = index->file,
                                   .index.offset = (int32_t)index->address,
                                   .swizzle = {index->component}};
    struct ir_ref value = tgsi_read(translator, &address, 1, IR_INT);
    return index->offset ? ir_iadd(builder, value, ir_int(builder, index->offset)) : value;
}

static struct ir_ref find_element(struct tgsi_translator *translator,
                                  const struct tgsi_operand *operand)
{
    struct tgsi_index index = operand->index;
    uint32_t element = first_register(translator, operand)->element;
    index.offset = (int32_t)element + (index.indirect ? index.offset - (int32_t)operand->first : 0);
    return tgsi_read_index(translator, &index);
}

/* An input or system value, filled up to (x, 0, 0, 1). */
static struct ir_ref load_interface(struct tgsi_translator *translator,
                                    const struct tgsi_operand *operand,
                                    const struct tgsi_register *place, enum ir_base base)
{
    struct ir_builder *builder = &translator->builder;
    struct ir_ref value;
    if (place->origin == TGSI_FROM_PORT) {
        bool per_vertex = builder->shader->stage == COMPILER_GEOMETRY;
        struct ir_ref vertex = per_vertex ? tgsi_read_index(translator, &operand->outer) : IR_NONE;
        struct ir_instr *load =
            ir_emit(builder, IR_OP_LOAD_INPUT, IR_TYPE(base, 4), per_vertex, &vertex);
        load->port.slot = place->slot;
        return ir_whole(load);
    }
    if (place->origin == TGSI_FROM_FACE_SIGN) {
        value = ir_load_system(builder, IR_SYSTEM_FRONT_FACING);
        struct ir_ref one = ir_float(builder, 1);
        value = ir_select(builder, value, one, ir_float(builder, -1));
    } else if (place->origin == TGSI_FROM_VERTEX_NO_BASE) {
        value = ir_load_system(builder, IR_SYSTEM_VERTEX_ID);
        value = ir_isub(builder, value, ir_load_system(builder, IR_SYSTEM_BASE_VERTEX));
    } else {
        value = ir_load_system(builder, place->slot);
    }
    if (value.instr->type.base == IR_BOOL)
        value = tgsi_truth(builder, value);
    if (value.count < 4) {
        enum ir_base own = value.instr->type.base;
        union ir_scalar rest[4] = {[3] = {.u = 1}};
        if (own == IR_FLOAT)
            rest[3].f = 1;
        struct ir_ref filler = ir_constant(builder, IR_TYPE(own, 4), rest);
        value =
            ir_vector(builder, 2,
                      (struct ir_ref[]){value, ir_channels(filler, value.count, 4 - value.count)});
    }
    return cast(builder, value, base);
}

/* One link of a chain of selects. The first candidate also stands for any index out of range. */
static struct ir_ref choose(struct ir_builder *builder, struct ir_ref index, uint32_t number,
                            struct ir_ref candidate, struct ir_ref otherwise)
{
    if (!otherwise.instr)
        return candidate;
    return ir_select(builder, ir_ieq(builder, index, ir_int(builder, number)), candidate,
                     otherwise);
}

static struct ir_ref load_constant(struct tgsi_translator *translator,
                                   const struct tgsi_operand *operand, enum ir_base base)
{
    struct ir_builder *builder = &translator->builder;
    struct ir_ref value = IR_NONE;
    struct ir_ref outer =
        operand->outer.indirect ? tgsi_read_index(translator, &operand->outer) : IR_NONE;
    struct ir_ref element =
        operand->index.indirect ? tgsi_read_index(translator, &operand->index) : IR_NONE;
    uint32_t first = element.instr ? 0 : (uint32_t)operand->index.offset;
    for (uint32_t buffer = COMPILER_MAX_UNIFORM_BUFFERS; buffer--;) {
        uint32_t slots = translator->program->constant_slots[buffer];
        if (first >= slots || (!outer.instr && buffer != (uint32_t)operand->outer.offset))
            continue;
        struct ir_ref candidate = ir_load_uniform(builder, IR_TYPE(base, 4), buffer, first,
                                                  element.instr ? slots : 1, element);
        value = choose(builder, outer, buffer, candidate, value);
    }
    if (!value.instr)
        TGSI_FAIL(translator->program, operand->position, UTIL_INVALID,
                  "no constant buffer declares slot %u", first);
    return value;
}

/* All four components of a register that is not kept as scalars. */
static struct ir_ref load_whole(struct tgsi_translator *translator,
                                const struct tgsi_operand *operand, enum ir_base base)
{
    struct ir_builder *builder = &translator->builder;
    if (operand->file == TGSI_FILE_CONSTANT)
        return load_constant(translator, operand, base);
    struct tgsi_register *place = first_register(translator, operand);
    if (operand->file == TGSI_FILE_IMMEDIATE && !operand->index.indirect)
        return ir_constant(builder, IR_TYPE(base, 4), place->values);
    if (place->memory)
        return ir_load_element(builder, place->memory, find_element(translator, operand));
    if (!operand->index.indirect)
        return load_interface(translator, operand, place, base);

    struct ir_ref index = tgsi_read_index(translator, &operand->index), value = IR_NONE;
    for (uint32_t i = operand->count; i--;) {
        if (place[i].declared)
            value = choose(builder, index, operand->first + i,
                           load_interface(translator, operand, &place[i], base), value);
    }
    return value;
}

static struct ir_ref load_scalars(struct tgsi_translator *translator, struct tgsi_register *place,
                                  const uint8_t *swizzle, unsigned count, enum ir_base base)
{
    struct ir_builder *builder = &translator->builder;
    struct ir_ref zero = ir_int(builder, 0), parts[4] = {0};
    bool mixed = false;
    for (unsigned i = 0; i < count; i++) {
        parts[i] =
            ir_load_element(builder, component_variable(translator, place, swizzle[i]), zero);
        mixed = mixed || parts[i].instr->type.base != parts[0].instr->type.base;
    }
    for (unsigned i = 0; mixed && i < count; i++)
        parts[i] = cast(builder, parts[i], base);
    return count == 1 ? parts[0] : ir_vector(builder, count, parts);
}

struct ir_ref tgsi_read(struct tgsi_translator *translator, const struct tgsi_operand *operand,
                        unsigned mask, enum ir_base base)
{
    struct ir_builder *builder = &translator->builder;
    uint8_t swizzle[4] = {0};
    unsigned count = 0;
    util_for_each_bit (component, mask)
        swizzle[count++] = operand->swizzle[component];

    struct ir_ref value;
    if (operand->file < TGSI_FILE_NULL && !first_register(translator, operand)->memory)
        value = load_scalars(translator, first_register(translator, operand), swizzle, count, base);
    else
        value = ir_swizzle(load_whole(translator, operand, base), count, swizzle);
    value = cast(builder, value, base);
    if (operand->absolute)
        value = base == IR_INT ? ir_iabs(builder, value) : ir_fabs(builder, value);
    if (operand->negate)
        value = base == IR_INT ? ir_ineg(builder, value) : ir_fneg(builder, value);
    return value;
}

bool tgsi_immediate(const struct tgsi_translator *translator, const struct tgsi_operand *operand,
                    uint32_t *first_component)
{
    if (operand->file != TGSI_FILE_IMMEDIATE || operand->index.indirect || operand->negate)
        return false;
    *first_component = first_register(translator, operand)->values[operand->swizzle[0]].u;
    return true;
}

enum ir_base tgsi_destination_base(const struct tgsi_translator *translator)
{
    const struct tgsi_operand *destination = &translator->instruction->destination;
    if (destination->file >= TGSI_FILE_NULL)
        return IR_FLOAT;
    return component_base(first_register(translator, destination),
                          (unsigned)__builtin_ctz(destination->mask));
}

static struct ir_ref saturate(struct ir_builder *builder, enum tgsi_saturate mode,
                              struct ir_ref value)
{
    if (mode == TGSI_NO_SATURATE)
        return value;
    value = cast(builder, value, IR_FLOAT);
    if (mode == TGSI_SATURATE)
        return ir_fsat(builder, value);
    value = ir_fmax(builder, value, ir_float(builder, -1));
    return ir_fmin(builder, value, ir_float(builder, 1));
}

void tgsi_write_packed(struct tgsi_translator *translator, struct ir_ref value)
{
    struct ir_builder *builder = &translator->builder;
    const struct tgsi_operand *destination = &translator->instruction->destination;
    if (destination->file == TGSI_FILE_NULL)
        return;
    value = saturate(builder, translator->instruction->saturate, value);
    value = cast(builder, value, tgsi_destination_base(translator));

    struct tgsi_register *place = first_register(translator, destination);
    struct ir_ref element =
        place->memory ? find_element(translator, destination) : ir_int(builder, 0);
    unsigned next = 0;
    if (!place->memory) {
        util_for_each_bit (component, destination->mask) {
            struct ir_variable *variable = component_variable(translator, place, component);
            ir_store_element(builder, variable, element,
                             cast(builder, ir_channel(value, next++), variable->type.base));
        }
        return;
    }
    if (value.count < 4) {
        struct ir_ref old = ir_load_element(builder, place->memory, element), parts[4];
        for (unsigned i = 0; i < 4; i++)
            parts[i] = destination->mask >> i & 1 ? ir_channel(value, next++) : ir_channel(old, i);
        value = ir_vector(builder, 4, parts);
    }
    ir_store_element(builder, place->memory, element, value);
}

void tgsi_write(struct tgsi_translator *translator, struct ir_ref value)
{
    uint8_t swizzle[4] = {0};
    unsigned count = 0;
    util_for_each_bit (component, translator->instruction->destination.mask)
        swizzle[count++] = (uint8_t)(value.count == 1 ? 0 : component);
    tgsi_write_packed(translator, ir_swizzle(value, count, swizzle));
}

void tgsi_store_outputs(struct tgsi_translator *translator)
{
    /* Where TGSI keeps the outputs that are one word. The others are four floats. */
    static const struct {
        uint8_t mask, base;
    } scalars[IR_SEMANTIC_COUNT] = {
        [IR_SEMANTIC_POINT_SIZE] = {1, IR_FLOAT}, [IR_SEMANTIC_EDGE_FLAG] = {1, IR_FLOAT},
        [IR_SEMANTIC_LAYER] = {1, IR_INT},        [IR_SEMANTIC_VIEWPORT_INDEX] = {1, IR_INT},
        [IR_SEMANTIC_PRIMITIVE_ID] = {1, IR_INT}, [IR_SEMANTIC_SAMPLE_MASK] = {1, IR_INT},
        [IR_SEMANTIC_STENCIL] = {2, IR_INT},      [IR_SEMANTIC_DEPTH] = {4, IR_FLOAT},
    };
    for (uint32_t i = 0; i < translator->program->files[TGSI_FILE_OUTPUT].count; i++) {
        const struct tgsi_register *place = tgsi_register_at(translator, TGSI_FILE_OUTPUT, i);
        if (!place->declared)
            continue;
        unsigned semantic = translator->builder.shader->outputs[place->slot].semantic;
        unsigned mask = scalars[semantic].mask;
        struct tgsi_operand output = {
            .file = TGSI_FILE_OUTPUT, .index.offset = (int32_t)i, .swizzle = {0, 1, 2, 3}};
        ir_store_output(&translator->builder, place->slot, 0,
                        tgsi_read(translator, &output, mask ? mask : 15,
                                  mask ? scalars[semantic].base : IR_FLOAT));
    }
}
