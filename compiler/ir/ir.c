/* The opcode table, and making, placing and replacing the parts of a shader. */
#include "compiler/ir/ir.h"

#include <string.h>

const struct ir_op_info ir_op_infos[IR_OP_COUNT] = {
#define IR_ALU1(NAME, name, result, a, properties)                                                 \
    {#name, IR_ALU | (properties), 1, IR_##result, {IR_##a}},
#define IR_ALU2(NAME, name, result, a, b, properties)                                              \
    {#name, IR_ALU | (properties), 2, IR_##result, {IR_##a, IR_##b}},
#define IR_ALU3(NAME, name, result, a, b, c, properties)                                           \
    {#name, IR_ALU | (properties), 3, IR_##result, {IR_##a, IR_##b, IR_##c}},
#define IR_OTHER(NAME, name, properties) {#name, properties, 0, IR_VOID, {IR_VOID}},
#include "compiler/ir/ops_alu.def"
#include "compiler/ir/ops_other.def"
};

struct ir_type ir_system_type(enum ir_system_value which)
{
    switch (which) {
    case IR_SYSTEM_FRAGMENT_COORD:
        return IR_TYPE(IR_FLOAT, 4);
    case IR_SYSTEM_FRONT_FACING:
        return IR_TYPE(IR_BOOL, 1);
    case IR_SYSTEM_POINT_COORD:
        return IR_TYPE(IR_FLOAT, 2);
    default:
        return IR_TYPE(IR_INT, which >= IR_SYSTEM_THREAD_ID ? 3 : 1);
    }
}

unsigned ir_target_dimensions(enum compiler_target target)
{
    switch (target) {
    case COMPILER_TARGET_1D:
    case COMPILER_TARGET_1D_ARRAY:
    case COMPILER_TARGET_BUFFER:
        return 1;
    case COMPILER_TARGET_3D:
    case COMPILER_TARGET_CUBE:
    case COMPILER_TARGET_CUBE_ARRAY:
        return 3;
    default:
        return 2;
    }
}

bool ir_target_is_array(enum compiler_target target)
{
    return target == COMPILER_TARGET_1D_ARRAY || target == COMPILER_TARGET_2D_ARRAY ||
           target == COMPILER_TARGET_CUBE_ARRAY || target == COMPILER_TARGET_2D_MULTISAMPLE_ARRAY;
}

unsigned ir_primitive_vertices(enum ir_primitive primitive)
{
    return primitive == IR_TRIANGLES_ADJACENCY ? 6 : (unsigned)primitive + 1;
}

struct ir_shader *ir_shader_create(enum compiler_stage stage)
{
    struct util_arena *arena = util_arena_create();
    struct ir_shader *shader = UTIL_NEW(arena, struct ir_shader);
    shader->arena = arena;
    shader->stage = stage;
    ir_function_create(shader, "main");
    return shader;
}

void ir_shader_destroy(struct ir_shader *shader)
{
    if (shader)
        util_arena_destroy(shader->arena);
}

static const char *copy_name(struct ir_shader *shader, const char *name)
{
    return name ? util_arena_string(shader->arena, name, strlen(name)) : NULL;
}

struct ir_function *ir_function_create(struct ir_shader *shader, const char *name)
{
    struct ir_function *function = UTIL_NEW(shader->arena, struct ir_function);
    function->name = copy_name(shader, name);
    function->body = UTIL_NEW(shader->arena, struct ir_block);
    function->index = shader->functions.count;
    UTIL_PUSH(shader->arena, shader->functions, function);
    ir_instr_insert(function->body, NULL,
                    ir_instr_create(shader, IR_OP_RETURN, IR_TYPE(IR_VOID, 0), 0));
    return function;
}

struct ir_variable *ir_variable_create(struct ir_shader *shader, const char *name,
                                       struct ir_type type, uint32_t length)
{
    struct ir_variable *variable = UTIL_NEW(shader->arena, struct ir_variable);
    variable->name = copy_name(shader, name);
    variable->type = type;
    variable->length = length;
    variable->index = shader->variables.count;
    UTIL_PUSH(shader->arena, shader->variables, variable);
    return variable;
}

unsigned ir_add_input(struct ir_shader *shader, struct ir_port port)
{
    if (shader->input_count == IR_MAX_PORTS)
        util_fail(UTIL_LIMIT, "the shader has more than %d inputs", IR_MAX_PORTS);
    shader->inputs[shader->input_count] = port;
    return shader->input_count++;
}

unsigned ir_add_output(struct ir_shader *shader, struct ir_port port)
{
    if (shader->output_count == IR_MAX_PORTS)
        util_fail(UTIL_LIMIT, "the shader has more than %d outputs", IR_MAX_PORTS);
    shader->outputs[shader->output_count] = port;
    return shader->output_count++;
}

int ir_find_port(const struct ir_port *ports, unsigned count, enum ir_semantic semantic,
                 unsigned index)
{
    for (unsigned slot = 0; slot < count; slot++) {
        if (ports[slot].semantic == semantic && ports[slot].index == index)
            return (int)slot;
    }
    return -1;
}

struct ir_instr *ir_instr_create(struct ir_shader *shader, enum ir_op op, struct ir_type type,
                                 unsigned source_count)
{
    if (shader->instr_count >= IR_MAX_INSTRUCTIONS)
        util_fail(UTIL_LIMIT, "the shader needs more than %d instructions", IR_MAX_INSTRUCTIONS);
    struct ir_instr *instr = util_arena_alloc(
        shader->arena, 1, sizeof(struct ir_instr) + source_count * sizeof(struct ir_ref));
    instr->op = op;
    instr->type = type;
    instr->index = shader->instr_count++;
    instr->source_count = source_count;
    instr->sources = (struct ir_ref *)(instr + 1);
    for (unsigned i = 0; i < ir_block_count(instr); i++) {
        instr->blocks[i] = UTIL_NEW(shader->arena, struct ir_block);
        instr->blocks[i]->parent = instr;
    }
    return instr;
}

unsigned ir_block_depth(const struct ir_block *block)
{
    unsigned depth = 0;
    for (; block && block->parent; block = block->parent->block)
        depth++;
    return depth;
}

struct ir_instr *ir_jump_target(const struct ir_instr *instr)
{
    if (!ir_has(instr, IR_TERMINATOR) || instr->op == IR_OP_RETURN)
        return NULL;
    struct ir_instr *target = instr->block->parent;
    while (instr->op != IR_OP_YIELD && target && target->op != IR_OP_LOOP)
        target = target->block->parent;
    return target;
}

struct ir_instr *ir_receiver(const struct ir_instr *instr)
{
    if (instr->op == IR_OP_LOOP)
        return instr->blocks[0]->first;
    const struct ir_instr *target = ir_jump_target(instr);
    if (!target)
        return NULL;
    return instr->op == IR_OP_CONTINUE ? target->blocks[0]->first : target->next;
}

void ir_instr_insert(struct ir_block *block, struct ir_instr *before, struct ir_instr *instr)
{
    if (ir_block_count(instr) && ir_block_depth(block) >= IR_MAX_NESTING)
        util_fail(UTIL_LIMIT, "control flow is nested more than %d deep", IR_MAX_NESTING);
    instr->block = block;
    instr->next = before;
    instr->previous = before ? before->previous : block->last;
    *(instr->previous ? &instr->previous->next : &block->first) = instr;
    *(before ? &before->previous : &block->last) = instr;
}

void ir_instr_remove(struct ir_instr *instr)
{
    struct ir_block *block = instr->block;
    if (!block)
        return;
    *(instr->previous ? &instr->previous->next : &block->first) = instr->next;
    *(instr->next ? &instr->next->previous : &block->last) = instr->previous;
    instr->block = NULL;
}

void ir_replace(struct ir_instr *instr, struct ir_ref replacement)
{
    instr->replacement = ir_resolve(replacement);
    ir_instr_remove(instr);
}

struct ir_ref ir_resolve(struct ir_ref ref)
{
    while (ref.instr && ref.instr->replacement.instr) {
        const struct ir_ref *forward = &ref.instr->replacement;
        for (unsigned i = 0; i < ref.count; i++)
            ref.swizzle[i] = forward->swizzle[ref.swizzle[i]];
        ref.instr = forward->instr;
    }
    return ref;
}

void ir_resolve_sources(struct ir_instr *instr)
{
    ir_for_each_source (source, instr) {
        if (source->instr && source->instr->replacement.instr)
            *source = ir_resolve(*source);
    }
}

void ir_resolve_all(struct ir_shader *shader)
{
    for (unsigned i = 0; i < shader->functions.count; i++) {
        ir_walk (instr, shader->functions.items[i]->body)
            ir_resolve_sources(instr);
    }
}

struct ir_instr *ir_walk_next(const struct ir_instr *instr, const struct ir_block *root)
{
    for (unsigned i = 0; i < ir_block_count(instr); i++) {
        if (instr->blocks[i]->first)
            return instr->blocks[i]->first;
    }
    while (!instr->next) {
        const struct ir_block *block = instr->block;
        if (!block || block == root || !block->parent)
            return NULL;
        instr = block->parent;
        if (instr->op == IR_OP_IF && block == instr->blocks[0] && instr->blocks[1]->first)
            return instr->blocks[1]->first;
    }
    return instr->next;
}
