/*
 * Walks the IR in order, and turns its ifs and loops into blocks and branches.
 *
 * A parameter or result has a register of its own that jumps copy into, and is copied out of that
 * on arrival. The copies of one jump therefore cannot disturb each other, and nearly all of them
 * are coalesced away.
 */
#include "compiler/ir3/select.h"

#include "compiler/backend/placement.h"

static struct ir3_selected *selected(const struct ir3_selector *selector,
                                     const struct ir_instr *instr)
{
    return &selector->selected[instr->index];
}

static bool is_input(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_INPUT || instr->op == IR_OP_LOAD_SYSTEM;
}

/* An input is loaded where it is first read, which keeps it out of registers until then. */
struct ir3_value ir3_read(struct ir3_selector *selector, struct ir_ref ref, unsigned channel)
{
    struct ir_ref origin = pass_origin(ir_channel(ref, channel));
    struct ir3_value *value = &selected(selector, origin.instr)->values[origin.swizzle[0]];
    if (value->kind == IR3_NO_VALUE && is_input(origin.instr))
        *value = ir3_select_input(selector, origin.instr, origin.swizzle[0]);
    if (value->kind == IR3_NO_VALUE && selector->uniforms->is_uniform[origin.instr->index])
        *value = ir3_uniform(backend_step_of(selector->uniforms, origin, 0));
    return *value;
}

/* These generations must read their last varying in the first block, and before any kill (Mesa's
 * ir3_legalize.c and ir3_sched.c). */
static void load_remaining_inputs(struct ir3_selector *selector, const struct ir_instr *from)
{
    const struct ir_block *root = ir_main(selector->context->shader);
    for (; from && !selector->inputs_loaded; from = ir_walk_next(from, root)) {
        ir_for_each_source (source, from) {
            for (unsigned i = 0; i < source->count; i++) {
                if (is_input(pass_origin(ir_channel(*source, i)).instr))
                    ir3_read(selector, *source, i);
            }
        }
    }
    selector->inputs_loaded = true;
}

static struct backend_block *new_block(const struct ir3_selector *selector)
{
    return UTIL_NEW(selector->program->arena, struct backend_block);
}

static void enter(struct ir3_selector *selector, struct backend_block *block)
{
    backend_append_block(selector->program, block);
    block->loop_depth = selector->loop_depth;
    selector->block = block;
}

static void declare_merges(struct ir3_selector *selector, const struct ir_instr *first,
                           enum ir_op op)
{
    for (const struct ir_instr *merge = first; merge->op == op; merge = merge->next)
        selected(selector, merge)->arrival =
            backend_add_registers(selector->program, IR3_FULL_FILE, 1).first;
}

static void jump(struct ir3_selector *selector, const struct ir_instr *instr,
                 struct backend_block *target)
{
    const struct ir_instr *merge = ir_receiver(instr);
    for (uint32_t i = 0; i < instr->source_count; i++, merge = merge->next)
        ir3_copy(selector, selected(selector, merge)->arrival,
                 ir3_read(selector, instr->sources[i], 0));
    selector->block->successors[0] = target;
}

static struct ir3_node *append_predicated(struct ir3_selector *selector, enum ir3_opcode opcode,
                                          unsigned flags)
{
    struct ir3_node *node = ir3_append(selector, opcode);
    node->base.flags |= BACKEND_EFFECT | flags;
    ir3_set_source(selector, node, 0, backend_single(selector->predicate));
    return node;
}

static void select_block(struct ir3_selector *selector, const struct ir_block *block);

/* Such an arm can run before the branch, in its delay slots, and the other then needs no jump. */
static bool only_yields_uniforms(const struct ir3_selector *selector, const struct ir_block *arm)
{
    ir_for_each_source (source, arm->first) {
        if (!selector->uniforms->is_uniform[pass_origin(*source).instr->index])
            return false;
    }
    return arm->first->op == IR_OP_YIELD;
}

static void select_if(struct ir3_selector *selector, const struct ir_instr *instr)
{
    const struct ir_block *early = NULL;
    for (unsigned i = 0; i < 2; i++)
        early = only_yields_uniforms(selector, instr->blocks[i]) ? instr->blocks[i] : early;
    if (early)
        select_block(selector, early);
    bool inverted = ir3_select_predicate(selector, instr->sources[0], true);
    append_predicated(selector, IR3_BR, BACKEND_LAST)->machine.sources[0].negate = !inverted;
    struct backend_block *before = selector->block;
    for (unsigned i = 0; i < 2; i++) {
        before->successors[i] = new_block(selector);
        enter(selector, before->successors[i]);
        if (instr->blocks[i] == early)
            selector->block->successors[0] = selected(selector, instr)->exit;
        else
            select_block(selector, instr->blocks[i]);
    }
}

static void select_loop(struct ir3_selector *selector, const struct ir_instr *instr)
{
    struct backend_block *header = selected(selector, instr)->header = new_block(selector);
    declare_merges(selector, instr->blocks[0]->first, IR_OP_PARAMETER);
    jump(selector, instr, header);
    selector->loop_depth++;
    enter(selector, header);
    select_block(selector, instr->blocks[0]);
    selector->loop_depth--;
}

static void select_construct(struct ir3_selector *selector, const struct ir_instr *instr)
{
    load_remaining_inputs(selector, instr);
    selected(selector, instr)->exit = new_block(selector);
    declare_merges(selector, instr->next, IR_OP_RESULT);
    if (instr->op == IR_OP_IF)
        select_if(selector, instr);
    else
        select_loop(selector, instr);
    enter(selector, selected(selector, instr)->exit);
}

static struct ir3_value select_component(struct ir3_selector *selector,
                                         const struct ir_instr *instr, unsigned channel)
{
    if (ir_has(instr, IR_ALU))
        return ir3_select_arithmetic(selector, instr, channel);
    if (instr->op >= IR_OP_DDX && instr->op <= IR_OP_DDY_FINE)
        return ir3_select_derivative(selector, instr, channel);
    struct ir3_value arrival = ir3_in_register(selected(selector, instr)->arrival);
    return ir3_in_register(ir3_gather(selector, &arrival, 1, false).first);
}

static void select_instr(struct ir3_selector *selector, const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_CONSTANT:
    case IR_OP_VECTOR:
    case IR_OP_MOV:
    case IR_OP_LOAD_INPUT:
    case IR_OP_LOAD_SYSTEM:
    case IR_OP_RETURN:
        return;
    case IR_OP_IF:
    case IR_OP_LOOP:
        select_construct(selector, instr);
        return;
    case IR_OP_YIELD:
    case IR_OP_BREAK:
        jump(selector, instr, selected(selector, ir_jump_target(instr))->exit);
        return;
    case IR_OP_CONTINUE:
        jump(selector, instr, selected(selector, ir_jump_target(instr))->header);
        return;
    case IR_OP_LOAD_VARIABLE:
    case IR_OP_STORE_VARIABLE:
        ir3_select_variable(selector, instr);
        return;
    case IR_OP_STORE_OUTPUT:
        for (unsigned i = 0; i < instr->sources[0].count; i++)
            selector->outputs[instr->port.slot][instr->port.component + i] =
                ir3_read(selector, instr->sources[0], i);
        return;
    case IR_OP_TEXTURE:
        ir3_select_texture(selector, instr);
        return;
    case IR_OP_DISCARD:
        load_remaining_inputs(selector, instr);
        ir3_select_predicate(selector, instr->sources[0], false);
        append_predicated(selector, IR3_KILL, BACKEND_FENCE);
        selector->context->code->fragment.discards = true;
        return;
    default:
        break;
    }
    if (selector->uniforms->is_uniform[instr->index])
        return;
    if (instr->op == IR_OP_LOAD_UNIFORM) {
        ir3_select_table_load(selector, instr);
        return;
    }
    if (instr->op > IR_OP_DDY_FINE || instr->type.base == IR_VOID)
        util_fail(UTIL_LIMIT, "the GPU has no `%s`", ir_op_infos[instr->op].name);
    for (unsigned i = 0; i < instr->type.count; i++)
        selected(selector, instr)->values[i] = select_component(selector, instr, i);
}

static void select_block(struct ir3_selector *selector, const struct ir_block *block)
{
    ir_for_each_instr (instr, block) {
        if (!block->parent && selector->context->shader->variables.count)
            ir3_clear_new_variables(selector, instr);
        select_instr(selector, instr);
    }
}

static void count_uses(struct ir3_selector *selector)
{
    const struct ir_shader *shader = selector->context->shader;
    uint32_t(*uses)[4] = backend_count_uses(selector->program->arena, shader);
    for (uint32_t i = 0; i < 4 * shader->instr_count; i++)
        selector->selected[i / 4].uses += uses[i / 4][i % 4];
}

void ir3_select(struct ir3_context *context)
{
    const struct ir_shader *shader = context->shader;
    struct ir3_selector selector = {
        .context = context,
        .program = &context->program,
        .uniforms = &context->uniforms,
        .selected = UTIL_NEW_ARRAY(context->arena, struct ir3_selected, shader->instr_count),
        .copies = {.arena = context->arena},
        .address_register = backend_add_registers(&context->program, IR3_ADDRESS_FILE, 1).first,
        .predicate = backend_add_registers(&context->program, IR3_PREDICATE_FILE, 1).first,
        .arrays = UTIL_NEW_ARRAY(context->arena, struct backend_span,
                                 (size_t)4 * shader->variables.count),
    };
    pass_ranges_init(&selector.ranges, context->arena);
    count_uses(&selector);
    ir3_choose_sizes(&selector);
    enter(&selector, new_block(&selector));
    if (shader->stage == COMPILER_VERTEX)
        ir3_declare_attributes(&selector);
    select_block(&selector, ir_main(shader));
    ir3_select_outputs(&selector);
}
