/*
 * Walks the IR in order, and turns its ifs and loops into blocks and branches.
 *
 * Threads of a warp that take different ways run one way after the other, until a place that was
 * pushed on the control stack beforehand: a join for an if, and the target of a loop's breaks.
 * Where all threads are known to agree, nothing is pushed and every jump is a plain branch.
 *
 * A parameter or result has a register of its own that jumps copy into, and is copied out of that
 * on arrival. The copies of one jump therefore cannot disturb each other.
 */
#include "compiler/nv50/select.h"

#include "compiler/backend/placement.h"

#include <string.h>

/* Each entry that a divergent branch leaves on the stack holds threads of its own. */
enum { BRANCH_ENTRIES = 31 };

static struct nv50_selected *selected(const struct nv50_selector *selector,
                                      const struct ir_instr *instr)
{
    return &selector->selected[instr->index];
}

struct nv50_value nv50_read(struct nv50_selector *selector, struct ir_ref ref, unsigned channel)
{
    struct ir_ref origin = pass_origin(ir_channel(ref, channel));
    if (selector->uniforms->is_uniform[origin.instr->index]) {
        struct nv50_value value = nv50_uniform(backend_step_of(selector->uniforms, origin, 0));
        return origin.instr->type.base == IR_BOOL
                   ? nv50_on_cpu(selector, IR_OP_INEG, value, NV50_NONE)
                   : value;
    }
    unsigned component = origin.swizzle[0];
    struct nv50_selected *known = selected(selector, origin.instr);
    struct nv50_value value = known->values[component];
    uint32_t uses = selector->uses[origin.instr->index][component];
    value.sole &= uses == 1;
    value.last = ++known->reads[component] == uses;
    return value;
}

struct nv50_block *nv50_new_block(const struct nv50_selector *selector)
{
    return UTIL_NEW(selector->program->arena, struct nv50_block);
}

void nv50_enter(struct nv50_selector *selector, struct nv50_block *block)
{
    backend_append_block(selector->program, &block->base);
    block->base.loop_depth = selector->loop_depth;
    selector->block = block;
}

void nv50_push(struct nv50_selector *selector, enum nv50_opcode push, struct nv50_block *meeting)
{
    selector->block->push = push;
    selector->block->meeting = meeting;
    meeting->joins = push == NV50_JOIN_AT;
    selector->stack_depth++;
    selector->code->stack_depth =
        UTIL_MAX(selector->code->stack_depth, selector->stack_depth + BRANCH_ENTRIES);
}

void nv50_meet(struct nv50_selector *selector, struct nv50_block *meeting)
{
    selector->stack_depth--;
    nv50_enter(selector, meeting);
}

void nv50_branch(struct nv50_selector *selector, struct nv50_condition condition,
                 struct nv50_block *taken, struct nv50_block *other)
{
    struct nv50_node *node = nv50_append(selector, NV50_BRANCH);
    node->base.flags = BACKEND_EFFECT | BACKEND_LAST;
    nv50_predicate(node, condition);
    selector->block->base.successors[0] = &other->base;
    selector->block->base.successors[1] = &taken->base;
}

static bool diverges(const struct nv50_selector *selector, const struct ir_instr *construct)
{
    return selector->spreads[construct->index] != BACKEND_IN_ALL;
}

/* How many jumps of this kind leave the block for the construct around it. */
static unsigned count_jumps(const struct ir_block *block, enum ir_op op)
{
    unsigned count = block->last->op == op;
    ir_for_each_instr (instr, block) {
        if (instr->op == IR_OP_IF)
            count += count_jumps(instr->blocks[0], op) + count_jumps(instr->blocks[1], op);
    }
    return count;
}

/* Copies that dominate stay good. Flags and addresses may have been overwritten on the way. */
static void forget_since(struct nv50_selector *selector, const struct nv50_held *before)
{
    selector->held = (struct nv50_held){0};
    memcpy(selector->held.copies, before->copies, sizeof(before->copies));
}

static void declare_merges(struct nv50_selector *selector, const struct ir_instr *first,
                           enum ir_op op)
{
    for (const struct ir_instr *merge = first; merge->op == op; merge = merge->next)
        selected(selector, merge)->arrival = nv50_new_register(selector);
}

static void jump(struct nv50_selector *selector, const struct ir_instr *instr,
                 struct nv50_block *target)
{
    const struct ir_instr *merge = ir_receiver(instr);
    for (uint32_t i = 0; i < instr->source_count; i++, merge = merge->next)
        nv50_copy(selector, selected(selector, merge)->arrival,
                  nv50_read(selector, instr->sources[i], 0));
    selector->block->base.successors[0] = &target->base;
    selector->block->breaks[0] =
        instr->op == IR_OP_BREAK && diverges(selector, ir_jump_target(instr));
}

static void select_block(struct nv50_selector *selector, const struct ir_block *block);

/* A continue would leave its join on the stack, so such an if leaves the joining to its loop. */
static bool needs_join(const struct nv50_selector *selector, const struct ir_instr *instr)
{
    for (unsigned i = 0; i < 2; i++) {
        if (!diverges(selector, instr) || instr->blocks[i]->last->op != IR_OP_YIELD ||
            (selector->loop_depth && count_jumps(instr->blocks[i], IR_OP_CONTINUE)))
            return false;
    }
    return true;
}

static void select_if(struct nv50_selector *selector, const struct ir_instr *instr)
{
    struct nv50_block *arms[2] = {nv50_new_block(selector), nv50_new_block(selector)};
    struct nv50_block *exit = selected(selector, instr)->exit;
    struct nv50_condition condition =
        nv50_condition(selector, nv50_read(selector, instr->sources[0], 0));
    bool joins = needs_join(selector, instr);
    if (joins)
        nv50_push(selector, NV50_JOIN_AT, exit);
    nv50_branch(selector, nv50_opposite(condition), arms[1], arms[0]);
    struct nv50_held before = selector->held;
    for (unsigned i = 0; i < 2; i++) {
        selector->held = before;
        nv50_enter(selector, arms[i]);
        select_block(selector, instr->blocks[i]);
    }
    forget_since(selector, &before);
    (joins ? nv50_meet : nv50_enter)(selector, exit);
}

static void select_loop(struct nv50_selector *selector, const struct ir_instr *instr)
{
    struct nv50_selected *loop = selected(selector, instr);
    struct nv50_block *header = loop->again = nv50_new_block(selector);
    struct nv50_held before = selector->held;
    bool splits = diverges(selector, instr);
    bool rejoins = splits && count_jumps(instr->blocks[0], IR_OP_CONTINUE) > 1;
    declare_merges(selector, instr->blocks[0]->first, IR_OP_PARAMETER);
    jump(selector, instr, header);
    if (splits)
        nv50_push(selector, NV50_BREAK_AT, loop->exit);
    forget_since(selector, &before);
    selector->loop_depth++;
    nv50_enter(selector, header);
    if (rejoins) {
        struct nv50_block *body = nv50_new_block(selector);
        loop->again = nv50_new_block(selector);
        loop->again->base.successors[0] = &header->base;
        header->base.successors[0] = &body->base;
        nv50_push(selector, NV50_JOIN_AT, loop->again);
        nv50_enter(selector, body);
    }
    select_block(selector, instr->blocks[0]);
    if (rejoins)
        nv50_meet(selector, loop->again);
    selector->loop_depth--;
    forget_since(selector, &before);
    (splits ? nv50_meet : nv50_enter)(selector, loop->exit);
}

static struct nv50_value select_component(struct nv50_selector *selector,
                                          const struct ir_instr *instr, unsigned channel)
{
    if (ir_has(instr, IR_ALU))
        return nv50_select_arithmetic(selector, instr, channel);
    if (instr->op == IR_OP_LOAD_INPUT || instr->op == IR_OP_LOAD_SYSTEM)
        return nv50_select_input(selector, instr, channel);
    if (instr->op >= IR_OP_DDX && instr->op <= IR_OP_DDY_FINE)
        return nv50_select_derivative(selector, instr, channel);
    if (instr->op != IR_OP_PARAMETER && instr->op != IR_OP_RESULT)
        util_fail(UTIL_LIMIT, "the GPU has no `%s`", ir_op_infos[instr->op].name);
    uint32_t number = nv50_new_register(selector);
    nv50_copy(selector, number, nv50_in_register(selected(selector, instr)->arrival));
    return nv50_in_register(number);
}

static void select_discard(struct nv50_selector *selector, const struct ir_instr *instr)
{
    struct nv50_condition condition =
        nv50_condition(selector, nv50_read(selector, instr->sources[0], 0));
    struct nv50_node *node = nv50_append(selector, NV50_DISCARD);
    node->base.flags = BACKEND_EFFECT | BACKEND_FENCE;
    nv50_predicate(node, condition);
    selector->code->fragment.discards = true;
}

static void select_instr(struct nv50_selector *selector, const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_VECTOR:
    case IR_OP_MOV:
    case IR_OP_RETURN:
        return;
    case IR_OP_IF:
    case IR_OP_LOOP:
        selected(selector, instr)->exit = nv50_new_block(selector);
        declare_merges(selector, instr->next, IR_OP_RESULT);
        (instr->op == IR_OP_IF ? select_if : select_loop)(selector, instr);
        return;
    case IR_OP_YIELD:
    case IR_OP_BREAK:
        jump(selector, instr, selected(selector, ir_jump_target(instr))->exit);
        return;
    case IR_OP_CONTINUE:
        jump(selector, instr, selected(selector, ir_jump_target(instr))->again);
        return;
    case IR_OP_LOAD_VARIABLE:
    case IR_OP_STORE_VARIABLE:
        nv50_select_variable(selector, instr);
        return;
    case IR_OP_LOAD_UNIFORM:
        nv50_select_table_load(selector, instr);
        return;
    case IR_OP_STORE_OUTPUT:
    case IR_OP_EMIT_VERTEX:
    case IR_OP_END_PRIMITIVE:
        nv50_select_store(selector, instr);
        return;
    case IR_OP_TEXTURE:
        nv50_select_texture(selector, instr);
        return;
    case IR_OP_DISCARD:
        select_discard(selector, instr);
        return;
    case IR_OP_BUFFER_LOAD ... IR_OP_MEMORY_BARRIER:
        nv50_select_memory(selector, instr);
        return;
    default:
        for (unsigned i = 0; i < UTIL_MAX(instr->type.count, 1); i++) {
            if (selector->uses[instr->index][i] || !instr->type.count)
                selected(selector, instr)->values[i] = select_component(selector, instr, i);
        }
    }
}

static void select_block(struct nv50_selector *selector, const struct ir_block *block)
{
    ir_for_each_instr (instr, block) {
        if (!block->parent && selector->context->shader->variables.count)
            nv50_clear_new_arrays(selector, instr);
        selector->exact = instr->flags & IR_EXACT;
        if (!selector->uniforms->is_uniform[instr->index])
            select_instr(selector, instr);
    }
}

static uint32_t add_singles(struct backend_program *program, enum nv50_file file, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        backend_add_registers(program, file, 1);
    return program->registers.count - count;
}

void nv50_select(struct nv50_context *context)
{
    const struct ir_shader *shader = context->shader;
    struct nv50_selector *selector = UTIL_NEW(context->arena, struct nv50_selector);
    selector->context = context;
    selector->code = &context->code->public;
    selector->program = &context->program;
    selector->uniforms = &context->uniforms;
    selector->selected = UTIL_NEW_ARRAY(context->arena, struct nv50_selected, shader->instr_count);
    selector->uses = backend_count_uses(context->arena, shader);
    selector->spreads = backend_find_spreads(context->arena, shader);
    /* These few are managed here, so that no schedule can need more than there are. */
    selector->first_flags = add_singles(&context->program, NV50_FLAGS_FILE, NV50_FLAG_REGISTERS);
    selector->first_address =
        add_singles(&context->program, NV50_ADDRESS_FILE, NV50_ADDRESS_REGISTERS);
    pass_ranges_init(&selector->ranges, context->arena);
    nv50_enter(selector, nv50_new_block(selector));
    nv50_plan_arrays(selector);
    nv50_count_arguments(selector);
    if (shader->stage == COMPILER_COMPUTE)
        nv50_declare_compute(selector);
    else
        nv50_declare_inputs(selector);
    if (shader->stage == COMPILER_GEOMETRY)
        nv50_declare_geometry(selector);
    select_block(selector, ir_main(shader));
    nv50_select_outputs(selector);
}
