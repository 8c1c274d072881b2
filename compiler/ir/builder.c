/* Writes instructions at a cursor. Mistakes in types and widths are left for the validator. */
#include "compiler/ir/builder.h"

#include <string.h>

#define NOTHING IR_TYPE(IR_VOID, 0)

struct ir_builder ir_builder_before(struct ir_shader *shader, struct ir_instr *instr)
{
    return (struct ir_builder){shader, instr->block, instr, instr->precision,
                               instr->flags & IR_EXACT};
}

struct ir_builder ir_builder_at_start(struct ir_shader *shader, struct ir_block *block)
{
    struct ir_instr *before = block->first;
    while (before && before->op == IR_OP_PARAMETER)
        before = before->next;
    return (struct ir_builder){.shader = shader, .block = block, .before = before};
}

static struct ir_instr *terminator(const struct ir_block *block)
{
    return block->last && ir_has(block->last, IR_TERMINATOR) ? block->last : NULL;
}

struct ir_builder ir_builder_at_end(struct ir_shader *shader, struct ir_block *block)
{
    return (struct ir_builder){.shader = shader, .block = block, .before = terminator(block)};
}

struct ir_ref ir_splat(struct ir_ref scalar, unsigned count)
{
    return ir_swizzle(scalar, count, (const uint8_t[4]){0});
}

bool ir_ref_equal(struct ir_ref a, struct ir_ref b)
{
    return a.instr == b.instr && a.count == b.count && memcmp(a.swizzle, b.swizzle, 4) == 0;
}

struct ir_instr *ir_emit(struct ir_builder *builder, enum ir_op op, struct ir_type type,
                         unsigned source_count, const struct ir_ref *sources)
{
    struct ir_instr *instr = ir_instr_create(builder->shader, op, type, source_count);
    instr->precision = builder->precision;
    instr->flags = builder->flags;
    for (unsigned i = 0; sources && i < source_count; i++)
        instr->sources[i] = sources[i];
    ir_instr_insert(builder->block, builder->before, instr);
    return instr;
}

struct ir_ref ir_constant(struct ir_builder *builder, struct ir_type type,
                          const union ir_scalar *values)
{
    struct ir_instr *instr = ir_emit(builder, IR_OP_CONSTANT, type, 0, NULL);
    for (unsigned i = 0; i < type.count; i++)
        instr->constant[i] = values[i];
    return ir_whole(instr);
}

struct ir_ref ir_zero(struct ir_builder *builder, struct ir_type type)
{
    return ir_whole(ir_emit(builder, IR_OP_CONSTANT, type, 0, NULL));
}

struct ir_ref ir_float(struct ir_builder *builder, float value)
{
    return ir_constant(builder, IR_TYPE(IR_FLOAT, 1), &(union ir_scalar){.f = value});
}

struct ir_ref ir_int(struct ir_builder *builder, int64_t value)
{
    return ir_constant(builder, IR_TYPE(IR_INT, 1), &(union ir_scalar){.u = (uint32_t)value});
}

struct ir_ref ir_bool(struct ir_builder *builder, bool value)
{
    return ir_constant(builder, IR_TYPE(IR_BOOL, 1), &(union ir_scalar){.u = value});
}

struct ir_ref ir_vector(struct ir_builder *builder, unsigned part_count, const struct ir_ref *parts)
{
    struct ir_ref scalars[4];
    unsigned count = 0;
    for (unsigned part = 0; part < part_count; part++) {
        for (unsigned i = 0; i < parts[part].count; i++) {
            if (count == 4)
                util_fail(UTIL_INTERNAL, "a vector of more than four components was built");
            scalars[count++] = ir_channel(parts[part], i);
        }
    }
    struct ir_type type = IR_TYPE(parts[0].instr->type.base, count);
    return ir_whole(ir_emit(builder, IR_OP_VECTOR, type, count, scalars));
}

struct ir_ref ir_alu(struct ir_builder *builder, enum ir_op op, const struct ir_ref *sources)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    unsigned width = 1;
    uint8_t base = info->result;
    for (unsigned i = 0; i < info->source_count; i++) {
        width = UTIL_MAX(width, sources[i].count);
        if (info->sources[i] == IR_ANY)
            base = sources[i].instr->type.base;
    }
    struct ir_type type = IR_TYPE(base, info->properties & IR_REDUCES ? 1 : width);
    struct ir_instr *instr = ir_emit(builder, op, type, info->source_count, sources);
    ir_for_each_source (source, instr) {
        if (source->count == 1)
            *source = ir_splat(*source, width);
    }
    return ir_whole(instr);
}

static void move_to_end(struct ir_builder *builder, struct ir_block *block)
{
    builder->block = block;
    builder->before = terminator(block);
}

static void terminate(struct ir_builder *builder, struct ir_block *block, enum ir_op op)
{
    ir_instr_insert(block, NULL, ir_instr_create(builder->shader, op, NOTHING, 0));
}

struct ir_instr *ir_begin_if(struct ir_builder *builder, struct ir_ref condition)
{
    struct ir_instr *branch = ir_emit(builder, IR_OP_IF, NOTHING, 1, &condition);
    terminate(builder, branch->blocks[0], IR_OP_YIELD);
    terminate(builder, branch->blocks[1], IR_OP_YIELD);
    move_to_end(builder, branch->blocks[0]);
    return branch;
}

void ir_begin_else(struct ir_builder *builder, struct ir_instr *branch)
{
    move_to_end(builder, branch->blocks[1]);
}

struct ir_instr *ir_begin_loop(struct ir_builder *builder)
{
    struct ir_instr *loop = ir_emit(builder, IR_OP_LOOP, NOTHING, 0, NULL);
    terminate(builder, loop->blocks[0], IR_OP_CONTINUE);
    move_to_end(builder, loop->blocks[0]);
    return loop;
}

void ir_end(struct ir_builder *builder, struct ir_instr *construct)
{
    builder->block = construct->block;
    builder->before = construct->next;
    while (builder->before && builder->before->op == IR_OP_RESULT)
        builder->before = builder->before->next;
}

void ir_jump(struct ir_builder *builder, enum ir_op op)
{
    struct ir_block *block = builder->block;
    while (builder->before && builder->before->block)
        ir_instr_remove(block->last);
    terminate(builder, block, op);

    /* What follows goes to a block that nothing points to. */
    struct ir_block *unreachable = UTIL_NEW(builder->shader->arena, struct ir_block);
    unreachable->parent = block->parent;
    terminate(builder, unreachable, op);
    move_to_end(builder, unreachable);
}

void ir_jump_if(struct ir_builder *builder, enum ir_op op, struct ir_ref condition)
{
    struct ir_instr *branch = ir_begin_if(builder, condition);
    branch->blocks[0]->last->op = op;
    ir_end(builder, branch);
}

void ir_call(struct ir_builder *builder, struct ir_function *function)
{
    ir_emit(builder, IR_OP_CALL, NOTHING, 0, NULL)->function = function;
}

static struct ir_ref or_zero(struct ir_builder *builder, struct ir_ref offset)
{
    return offset.instr ? offset : ir_int(builder, 0);
}

struct ir_ref ir_load_element(struct ir_builder *builder, struct ir_variable *variable,
                              struct ir_ref element)
{
    element = or_zero(builder, element);
    struct ir_instr *instr = ir_emit(builder, IR_OP_LOAD_VARIABLE, variable->type, 1, &element);
    instr->variable = variable;
    return ir_whole(instr);
}

void ir_store_element(struct ir_builder *builder, struct ir_variable *variable,
                      struct ir_ref element, struct ir_ref value)
{
    struct ir_ref sources[] = {or_zero(builder, element), value};
    ir_emit(builder, IR_OP_STORE_VARIABLE, NOTHING, 2, sources)->variable = variable;
}

struct ir_ref ir_get(struct ir_builder *builder, struct ir_variable *variable)
{
    return ir_load_element(builder, variable, IR_NONE);
}

void ir_set(struct ir_builder *builder, struct ir_variable *variable, struct ir_ref value)
{
    ir_store_element(builder, variable, IR_NONE, value);
}

struct ir_variable *ir_local(struct ir_builder *builder, struct ir_ref value)
{
    struct ir_variable *variable = ir_variable_create(builder->shader, NULL, ir_ref_type(value), 1);
    variable->precision = builder->precision;
    ir_set(builder, variable, value);
    return variable;
}

struct ir_ref ir_load_input(struct ir_builder *builder, struct ir_type type, unsigned slot,
                            unsigned component)
{
    struct ir_instr *instr = ir_emit(builder, IR_OP_LOAD_INPUT, type, 0, NULL);
    instr->port.slot = (uint8_t)slot;
    instr->port.component = (uint8_t)component;
    return ir_whole(instr);
}

void ir_store_output(struct ir_builder *builder, unsigned slot, unsigned component,
                     struct ir_ref value)
{
    struct ir_instr *instr = ir_emit(builder, IR_OP_STORE_OUTPUT, NOTHING, 1, &value);
    instr->port.slot = (uint8_t)slot;
    instr->port.component = (uint8_t)component;
}

struct ir_ref ir_load_system(struct ir_builder *builder, enum ir_system_value which)
{
    struct ir_instr *instr = ir_emit(builder, IR_OP_LOAD_SYSTEM, ir_system_type(which), 0, NULL);
    instr->system = which;
    return ir_whole(instr);
}

struct ir_ref ir_load_uniform(struct ir_builder *builder, struct ir_type type, unsigned buffer,
                              unsigned base, unsigned length, struct ir_ref element)
{
    element = or_zero(builder, element);
    struct ir_instr *instr = ir_emit(builder, IR_OP_LOAD_UNIFORM, type, 1, &element);
    instr->uniform.buffer = buffer;
    instr->uniform.base = base;
    instr->uniform.length = length;
    return ir_whole(instr);
}

void ir_discard(struct ir_builder *builder, struct ir_ref condition)
{
    ir_emit(builder, IR_OP_DISCARD, NOTHING, 1, &condition);
}

struct ir_ref ir_derivative(struct ir_builder *builder, enum ir_op op, struct ir_ref value)
{
    return ir_whole(ir_emit(builder, op, ir_ref_type(value), 1, &value));
}

struct ir_ref ir_texture(struct ir_builder *builder, enum ir_base base, struct ir_texture texture,
                         const struct ir_ref sources[IR_SOURCE_COUNT])
{
    struct ir_ref present[IR_SOURCE_COUNT];
    unsigned count = 0;
    for (unsigned i = 0; i < IR_SOURCE_COUNT; i++) {
        texture.sources[i] = (int8_t)(sources[i].instr ? (int)count : -1);
        if (sources[i].instr)
            present[count++] = sources[i];
    }
    struct ir_type type = IR_TYPE(base, texture.op == IR_TEXTURE_QUERY_LOD ? 2 : 4);
    struct ir_instr *instr = ir_emit(builder, IR_OP_TEXTURE, type, count, present);
    instr->texture = texture;
    return ir_whole(instr);
}

void ir_texture_sources(const struct ir_instr *instr, struct ir_ref sources[IR_SOURCE_COUNT])
{
    for (unsigned i = 0; i < IR_SOURCE_COUNT; i++) {
        int8_t place = instr->texture.sources[i];
        sources[i] = place < 0 ? IR_NONE : instr->sources[place];
    }
}

struct ir_ref ir_argument(struct ir_builder *builder, unsigned position)
{
    struct ir_instr *instr = ir_emit(builder, IR_OP_ARGUMENT, IR_TYPE(IR_POINTER, 1), 0, NULL);
    instr->position = position;
    return ir_whole(instr);
}

struct ir_ref ir_lane(struct ir_builder *builder)
{
    return ir_whole(ir_emit(builder, IR_OP_LANE, IR_TYPE(IR_INT, 1), 0, NULL));
}

struct ir_ref ir_lane_bit(struct ir_builder *builder, struct ir_ref bits)
{
    return ir_whole(ir_emit(builder, IR_OP_LANE_BIT, IR_TYPE(IR_BOOL, 1), 1, &bits));
}

struct ir_ref ir_quad_read(struct ir_builder *builder, struct ir_ref value, const uint8_t lanes[4])
{
    struct ir_instr *instr = ir_emit(builder, IR_OP_QUAD_READ, ir_ref_type(value), 1, &value);
    memcpy(instr->quad_lanes, lanes, sizeof(instr->quad_lanes));
    return ir_whole(instr);
}

struct ir_ref ir_first_lane(struct ir_builder *builder, struct ir_ref value)
{
    return ir_whole(ir_emit(builder, IR_OP_FIRST_LANE, ir_ref_type(value), 1, &value));
}

struct ir_ref ir_any_lane(struct ir_builder *builder, struct ir_ref condition)
{
    return ir_whole(ir_emit(builder, IR_OP_ANY_LANE, IR_TYPE(IR_BOOL, 1), 1, &condition));
}

static struct ir_ref access_memory(struct ir_builder *builder, enum ir_op op, struct ir_type type,
                                   struct ir_ref pointer, struct ir_ref offset,
                                   int32_t constant_offset, struct ir_ref extra)
{
    struct ir_ref sources[] = {pointer, or_zero(builder, offset), extra};
    struct ir_instr *instr = ir_emit(builder, op, type, extra.instr ? 3 : 2, sources);
    instr->memory.offset = constant_offset;
    return ir_whole(instr);
}

struct ir_ref ir_load(struct ir_builder *builder, struct ir_type type, struct ir_ref pointer,
                      struct ir_ref offset, int32_t constant_offset)
{
    return access_memory(builder, IR_OP_LOAD, type, pointer, offset, constant_offset, IR_NONE);
}

struct ir_ref ir_load_rows(struct ir_builder *builder, struct ir_ref pointer, struct ir_ref offset,
                           struct ir_ref stride, int32_t constant_offset)
{
    return access_memory(builder, IR_OP_LOAD_ROWS, IR_TYPE(IR_INT, 1), pointer, offset,
                         constant_offset, stride);
}

struct ir_ref ir_load_lanes(struct ir_builder *builder, enum ir_base base, struct ir_ref pointer,
                            struct ir_ref offset, int32_t constant_offset)
{
    return access_memory(builder, IR_OP_LOAD_LANES, IR_TYPE(base, 1), pointer, offset,
                         constant_offset, IR_NONE);
}

void ir_store_lanes(struct ir_builder *builder, struct ir_ref pointer, struct ir_ref offset,
                    int32_t constant_offset, struct ir_ref value)
{
    access_memory(builder, IR_OP_STORE_LANES, NOTHING, pointer, offset, constant_offset, value);
}
