/* Walks the IR, and turns its structured control flow into blocks and variables. */
#include "compiler/gpir/select.h"

#include "compiler/passes/edit.h"

#include <string.h>

struct selector {
    struct gpir_builder builder; /* its block is NULL where no control arrives */
    const struct ir_shader *shader;
    gpir_vector *values; /* by instruction */
    /* By if or loop. */
    struct construct {
        struct gpir_block *header, *end;
    } * constructs;
    const struct gpir_array *arrays;
    gpir_vector *outputs;
    struct gpir_loop *loop;
};

static struct gpir_value read_value(const struct selector *selector, struct ir_ref ref,
                                    unsigned component)
{
    return selector->values[ref.instr->index][ref.swizzle[component]];
}

static struct gpir_block *create_block(struct selector *selector)
{
    return UTIL_NEW(selector->builder.program->arena, struct gpir_block);
}

static void start_block(struct selector *selector, struct gpir_block *block)
{
    struct gpir_program *program = selector->builder.program;
    block->index = program->blocks.count;
    block->loop = selector->loop;
    UTIL_PUSH(program->arena, program->blocks, block);
    selector->builder.block = block;
}

static void end_block(struct selector *selector, struct gpir_block *target,
                      struct gpir_value condition)
{
    selector->builder.block->target = target;
    selector->builder.block->condition = condition;
    selector->builder.block = NULL;
    target->is_target = true;
}

/* For the parameters or results that start at `first`, which are known from `block` on. */
static void create_variables(struct selector *selector, struct ir_instr *first, enum ir_op op,
                             struct gpir_block *block)
{
    pass_for_each_of (merge, first, op) {
        for (unsigned i = 0; i < merge->type.count; i++)
            selector->values[merge->index][i] =
                gpir_result(gpir_node_create(selector->builder.program, block, GPIR_NODE_VARIABLE));
    }
}

/* Every value is read before any variable is assigned, because a loop may rotate its parameters. */
static void pass_values(struct selector *selector, const struct ir_instr *jump)
{
    struct gpir_builder *builder = &selector->builder;
    const struct ir_instr *merge = ir_receiver(jump);
    gpir_node_list assignments = {0};
    for (unsigned k = 0; k < jump->source_count; k++, merge = merge->next) {
        for (unsigned i = 0; i < merge->type.count; i++) {
            struct gpir_value variable = selector->values[merge->index][i];
            struct gpir_value value = read_value(selector, jump->sources[k], i);
            if (gpir_same_value(value, variable))
                continue;
            bool is_sibling = value.kind == GPIR_RESULT && value.node->kind == GPIR_NODE_VARIABLE &&
                              value.node->block == variable.node->block;
            value = is_sibling ? gpir_copy(builder, value) : gpir_plain(builder, value);
            struct gpir_node *assignment =
                gpir_assignment_create(builder->program, builder->block, variable.node, value);
            UTIL_PUSH(builder->program->arena, assignments, assignment);
        }
    }
    for (uint32_t i = 0; i < assignments.count; i++)
        gpir_insert(assignments.items[i], builder->block->last);
}

static void jump_if(struct selector *selector, const struct ir_instr *jump,
                    struct gpir_value condition)
{
    const struct construct *construct = &selector->constructs[ir_jump_target(jump)->index];
    pass_values(selector, jump);
    end_block(selector, jump->op == IR_OP_CONTINUE ? construct->header : construct->end, condition);
}

/* A result that is the same on every way out needs no variable. */
static void forward_results(struct selector *selector, const struct ir_instr *construct)
{
    pass_for_each_result (result, construct) {
        for (unsigned i = 0; i < result->type.count; i++) {
            struct gpir_value *value = &selector->values[result->index][i];
            const struct gpir_node *first = value->node->assignments, *other = first;
            while (other && gpir_same_value(other->sources[0], first->sources[0]))
                other = other->next_assignment;
            if (first && !other)
                *value = first->sources[0];
        }
    }
}

static void select_block(struct selector *selector, const struct ir_block *block);

static void select_side(struct selector *selector, const struct ir_block *side, bool is_last)
{
    select_block(selector, side);
    if (selector->builder.block && is_last && side->last->op == IR_OP_YIELD)
        pass_values(selector, side->last);
    else if (selector->builder.block)
        jump_if(selector, side->last, (struct gpir_value){0});
}

/*
 * A side that only leaves needs no block. Its values are passed before the branch, which is
 * harmless because nothing reads results until their construct ends. Returns that side, or -1.
 */
static int find_bare_side(const struct ir_instr *branch)
{
    int found = -1;
    for (int side = 0; side < 2; side++) {
        enum ir_op op = branch->blocks[side]->first->op;
        if (op == IR_OP_BREAK)
            return side;
        found = op == IR_OP_YIELD ? side : found;
    }
    return found;
}

static void select_if(struct selector *selector, const struct ir_instr *branch)
{
    struct gpir_builder *builder = &selector->builder;
    struct gpir_block *end = selector->constructs[branch->index].end = create_block(selector);
    struct gpir_value condition = read_value(selector, branch->sources[0], 0);
    create_variables(selector, branch->next, IR_OP_RESULT, end);
    int bare = find_bare_side(branch);
    if (bare >= 0) {
        jump_if(selector, branch->blocks[bare]->last, gpir_test(builder, condition, !bare));
        start_block(selector, create_block(selector));
        select_side(selector, branch->blocks[!bare], true);
    } else {
        /* A side that jumps away comes first, so that the other can run on past the end. */
        bool first = branch->blocks[1]->last->op != IR_OP_YIELD;
        struct gpir_block *second = create_block(selector);
        end_block(selector, second, gpir_test(builder, condition, first));
        start_block(selector, create_block(selector));
        select_side(selector, branch->blocks[first], false);
        start_block(selector, second);
        select_side(selector, branch->blocks[!first], true);
    }
    if (end->is_target)
        start_block(selector, end);
    forward_results(selector, branch);
}

static void select_loop(struct selector *selector, const struct ir_instr *instr)
{
    struct gpir_program *program = selector->builder.program;
    struct construct *construct = &selector->constructs[instr->index];
    *construct = (struct construct){create_block(selector), create_block(selector)};
    create_variables(selector, instr->blocks[0]->first, IR_OP_PARAMETER, construct->header);
    create_variables(selector, instr->next, IR_OP_RESULT, construct->end);
    pass_values(selector, instr);

    struct gpir_loop *loop = UTIL_NEW(program->arena, struct gpir_loop);
    *loop = (struct gpir_loop){.parent = selector->loop, .first = construct->header};
    selector->loop = loop;
    start_block(selector, construct->header);
    select_side(selector, instr->blocks[0], false);
    loop->last = program->blocks.items[program->blocks.count - 1];
    selector->loop = loop->parent;
    if (construct->end->is_target)
        start_block(selector, construct->end);
    forward_results(selector, instr);
}

static void select_arithmetic(struct selector *selector, const struct ir_instr *instr,
                              gpir_vector result)
{
    bool is_dot = instr->op == IR_OP_FDOT;
    for (unsigned i = 0; i < (is_dot ? instr->sources[0].count : instr->type.count); i++) {
        struct gpir_value sources[3] = {[2] = result[0]};
        for (unsigned k = 0; k < instr->source_count; k++)
            sources[k] = read_value(selector, instr->sources[k], i);
        if (is_dot)
            result[0] = gpir_arithmetic(&selector->builder, i ? IR_OP_FMAD : IR_OP_FMUL, sources);
        else
            result[i] = gpir_arithmetic(&selector->builder, instr->op, sources);
    }
}

static void select_input(struct selector *selector, const struct ir_instr *load, gpir_vector result)
{
    unsigned location = selector->shader->inputs[load->port.slot].index;
    if (location >= COMPILER_MAX_ATTRIBUTES)
        util_fail(UTIL_LIMIT, "it reads attribute %u, and the GPU has %d", location,
                  COMPILER_MAX_ATTRIBUTES);
    for (unsigned i = 0; i < load->type.count; i++)
        result[i] = (struct gpir_value){.index = 4 * location + load->port.component + i,
                                        .kind = GPIR_ATTRIBUTE};
}

static void select_plain(struct selector *selector, const struct ir_instr *instr)
{
    struct gpir_builder *builder = &selector->builder;
    struct gpir_value *result = selector->values[instr->index];
    gpir_vector last = {0}; /* source */
    for (unsigned i = 0; instr->source_count && i < instr->sources[instr->source_count - 1].count;
         i++)
        last[i] = read_value(selector, instr->sources[instr->source_count - 1], i);
    switch (instr->op) {
    case IR_OP_CONSTANT:
        for (unsigned i = 0; i < instr->type.count; i++) {
            union ir_scalar value = instr->constant[i];
            result[i] = gpir_number(builder->program,
                                    instr->type.base == IR_FLOAT ? value.f : (float)value.i);
        }
        break;
    case IR_OP_VECTOR:
        for (unsigned i = 0; i < instr->type.count; i++)
            result[i] = read_value(selector, instr->sources[i], 0);
        break;
    case IR_OP_LOAD_INPUT:
        select_input(selector, instr, result);
        break;
    case IR_OP_STORE_OUTPUT:
        memcpy(&selector->outputs[instr->port.slot][instr->port.component], last,
               instr->sources[0].count * sizeof(*last));
        break;
    case IR_OP_LOAD_UNIFORM:
        gpir_load_uniform(builder, instr, last[0], result);
        break;
    case IR_OP_LOAD_VARIABLE:
        gpir_load_element(builder, selector->arrays, instr->variable, last[0], result);
        break;
    case IR_OP_STORE_VARIABLE:
        gpir_store_element(builder, selector->arrays, instr->variable,
                           read_value(selector, instr->sources[0], 0), last);
        break;
    case IR_OP_PARAMETER:
    case IR_OP_RESULT:
        break;
    case IR_OP_TEXTURE:
        util_fail(UTIL_LIMIT, "it samples a texture");
    default:
        util_fail(UTIL_LIMIT, "it needs the operation %s", ir_op_infos[instr->op].name);
    }
}

/* Leaves the terminator to the caller. */
static void select_block(struct selector *selector, const struct ir_block *block)
{
    struct gpir_builder *builder = &selector->builder;
    for (const struct ir_instr *instr = block->first; builder->block; instr = instr->next) {
        builder->block->always_runs |= !block->parent;
        builder->exact = instr->flags & IR_EXACT;
        if (instr == block->last)
            break;
        if (instr->op == IR_OP_IF)
            select_if(selector, instr);
        else if (instr->op == IR_OP_LOOP)
            select_loop(selector, instr);
        else if (ir_has(instr, IR_ALU))
            select_arithmetic(selector, instr, selector->values[instr->index]);
        else
            select_plain(selector, instr);
    }
}

void gpir_select(struct gpir_program *program, const struct ir_shader *shader,
                 const struct compiler_mali_varyings *varyings)
{
    struct util_arena *arena = program->arena;
    struct selector selector = {
        .builder = {.program = program, .known = {.arena = arena}, .tables = {.arena = arena}},
        .shader = shader,
        .values = UTIL_NEW_ARRAY(arena, gpir_vector, shader->instr_count),
        .constructs = UTIL_NEW_ARRAY(arena, struct construct, shader->instr_count),
        .outputs = UTIL_NEW_ARRAY(arena, gpir_vector, shader->output_count),
    };
    start_block(&selector, create_block(&selector));
    selector.arrays = gpir_create_arrays(&selector.builder, shader);
    select_block(&selector, ir_main(shader));
    if (!selector.builder.block)
        util_fail(UTIL_LIMIT, "it has a loop that never ends");
    gpir_store_outputs(&selector.builder, shader, selector.outputs, varyings);
}
