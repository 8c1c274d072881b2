/* Walks the IR, and turns its structured control flow into blocks and merges. */
#include "compiler/ppir/select.h"

#include "compiler/passes/edit.h"

/* An if or loop. Its merges are listed by position. */
struct ppir_construct {
    struct ppir_block *header, *after;
    UTIL_ARRAY(struct ppir_operation *) parameters, results;
};

struct ppir_vector ppir_read(const struct ppir_selector *selector, struct ir_ref ref)
{
    struct ppir_vector vector = {.count = ref.count};
    for (unsigned i = 0; i < ref.count; i++)
        vector.lanes[i] = selector->values[ref.instr->index].lanes[ref.swizzle[i]];
    return vector;
}

static struct ppir_block *new_block(const struct ppir_selector *selector)
{
    return UTIL_NEW(selector->graph->arena, struct ppir_block);
}

static void begin_block(struct ppir_selector *selector, struct ppir_block *block)
{
    struct ppir_graph *graph = selector->graph;
    block->index = graph->blocks.count;
    block->loop_depth = selector->loop_depth;
    UTIL_PUSH(graph->arena, graph->blocks, block);
}

static void set_merges(struct ppir_selector *selector, struct ppir_operation *const *merges,
                       const struct ir_instr *jump)
{
    for (uint32_t i = 0; i < jump->source_count; i++) {
        struct ppir_operation *set = ppir_append(selector->graph, PPIR_SET, 0);
        set->sources[0] = ppir_read(selector, jump->sources[i]);
        set->merge = merges[i];
        set->next_set = merges[i]->next_set;
        merges[i]->next_set = set;
    }
}

static void select_jump(struct ppir_selector *selector, const struct ir_instr *jump)
{
    const struct ppir_construct *construct = &selector->constructs[ir_jump_target(jump)->index];
    bool repeats = jump->op == IR_OP_CONTINUE;
    set_merges(selector, repeats ? construct->parameters.items : construct->results.items, jump);
    ppir_current_block(selector->graph)->successors[0] =
        repeats ? construct->header : construct->after;
}

static void select_block(struct ppir_selector *selector, const struct ir_block *block);

/* Such a branch needs no instruction if its merge is set before the test. The merge is dead on the
 * other path, which sets it again before anything reads it. */
static bool only_passes_number(const struct ir_block *block)
{
    const struct ir_instr *jump = block->last, *instr = block->first;
    while (instr->op == IR_OP_CONSTANT)
        instr = instr->next;
    return instr == jump && (jump->op == IR_OP_YIELD || jump->op == IR_OP_BREAK) &&
           jump->source_count == 1 && ir_is_constant(jump->sources[0]);
}

static void select_if(struct ppir_selector *selector, const struct ir_instr *instr)
{
    struct ppir_block *test = ppir_current_block(selector->graph), *skipped_to = NULL;
    unsigned skipped = !only_passes_number(instr->blocks[0]);
    if (only_passes_number(instr->blocks[skipped])) {
        select_block(selector, instr->blocks[skipped]);
        skipped_to = test->successors[0];
    }
    ppir_append_test(selector->graph, PPIR_BRANCH, ppir_read(selector, instr->sources[0]).lanes[0]);
    for (unsigned side = 0; side < 2; side++) {
        test->successors[!side] = new_block(selector);
        begin_block(selector, test->successors[!side]);
        if (skipped_to && side == skipped)
            ppir_current_block(selector->graph)->successors[0] = skipped_to;
        else
            select_block(selector, instr->blocks[side]);
    }
}

static void select_loop(struct ppir_selector *selector, const struct ir_instr *instr,
                        struct ppir_construct *construct)
{
    struct ppir_graph *graph = selector->graph;
    pass_for_each_parameter (parameter, instr) {
        struct ppir_operation *merge = ppir_append(graph, PPIR_MERGE, parameter->type.count);
        UTIL_PUSH(graph->arena, construct->parameters, merge);
    }
    set_merges(selector, construct->parameters.items, instr);
    construct->header = ppir_current_block(selector->graph)->successors[0] = new_block(selector);
    selector->loop_depth++;
    begin_block(selector, construct->header);
    pass_for_each_parameter (parameter, instr) {
        struct ppir_operation *get = ppir_append(graph, PPIR_GET, parameter->type.count);
        get->sources[0] = ppir_results(construct->parameters.items[parameter->position]);
        selector->values[parameter->index] = ppir_results(get);
    }
    select_block(selector, instr->blocks[0]);
    selector->loop_depth--;
}

static bool computes_only_uniforms(const struct ppir_selector *selector,
                                   const struct ir_block *block)
{
    for (const struct ir_instr *instr = block->first; instr != block->last; instr = instr->next) {
        if (!ir_has(instr, IR_ALU) && instr->op != IR_OP_CONSTANT && instr->op != IR_OP_VECTOR &&
            instr->op != IR_OP_LOAD_UNIFORM)
            return false;
        ir_for_each_source (source, instr) {
            if (source->instr->block != block && !ppir_is_uniform(ppir_read(selector, *source)))
                return false;
        }
    }
    return block->last->op == IR_OP_YIELD;
}

static struct ppir_vector select_value(struct ppir_selector *selector,
                                       const struct ir_instr *instr);

/* The optimiser keeps an if for what its branches cost, which is nothing if the CPU runs them. */
static bool flatten(struct ppir_selector *selector, const struct ir_instr *instr)
{
    if (instr->op != IR_OP_IF || instr->flags & IR_KEEP ||
        !computes_only_uniforms(selector, instr->blocks[0]) ||
        !computes_only_uniforms(selector, instr->blocks[1]))
        return false;
    for (unsigned side = 0; side < 2; side++) {
        for (const struct ir_instr *at = instr->blocks[side]->first; at->next; at = at->next)
            selector->values[at->index] = select_value(selector, at);
    }
    pass_for_each_result (result, instr) {
        selector->values[result->index] =
            ppir_choose(selector->graph, ppir_read(selector, instr->sources[0]),
                        ppir_read(selector, instr->blocks[0]->last->sources[result->position]),
                        ppir_read(selector, instr->blocks[1]->last->sources[result->position]));
    }
    return true;
}

static void select_construct(struct ppir_selector *selector, const struct ir_instr *instr)
{
    struct ppir_graph *graph = selector->graph;
    struct ppir_construct *construct = &selector->constructs[instr->index];
    if (flatten(selector, instr))
        return;
    construct->after = new_block(selector);
    pass_for_each_result (result, instr) {
        struct ppir_operation *merge = ppir_append(graph, PPIR_MERGE, result->type.count);
        UTIL_PUSH(graph->arena, construct->results, merge);
        selector->values[result->index] = ppir_results(merge);
    }
    if (instr->op == IR_OP_IF)
        select_if(selector, instr);
    else
        select_loop(selector, instr, construct);
    begin_block(selector, construct->after);
}

/* Rows in memory may run against y. */
static struct ppir_vector select_derivative(struct ppir_selector *selector,
                                            const struct ir_instr *instr)
{
    struct ppir_graph *graph = selector->graph;
    struct ppir_vector value = ppir_read(selector, instr->sources[0]);
    struct ppir_vector negated = ppir_negate(graph, value);
    if (instr->op == IR_OP_DDX || instr->op == IR_OP_DDX_FINE)
        return ppir_binary(graph, PPIR_DDX, value, negated);
    value = ppir_binary(graph, PPIR_DDY, negated, value);
    return ppir_binary(graph, PPIR_MUL, value, ppir_driver_value(graph, BACKEND_Y_SCALE));
}

static void select_discard(struct ppir_selector *selector, const struct ir_instr *instr)
{
    struct ppir_scalar condition = ppir_read(selector, instr->sources[0]).lanes[0];
    if (!ppir_is_number(selector->graph, condition, 0))
        ppir_append_test(selector->graph, PPIR_DISCARD, condition);
}

static struct ppir_vector select_value(struct ppir_selector *selector, const struct ir_instr *instr)
{
    struct ppir_graph *graph = selector->graph;
    struct ppir_vector value = {.count = instr->type.count};
    graph->exact = instr->flags & IR_EXACT;
    switch (instr->op) {
    case IR_OP_CONSTANT:
        for (unsigned i = 0; i < value.count; i++)
            value.lanes[i] =
                ppir_from_step(graph, backend_add_number(&graph->uniforms, instr->constant[i].u),
                               instr->type.base);
        return value;
    case IR_OP_VECTOR:
        for (unsigned i = 0; i < value.count; i++)
            value.lanes[i] = ppir_read(selector, instr->sources[i]).lanes[0];
        return value;
    case IR_OP_LOAD_INPUT:
    case IR_OP_LOAD_SYSTEM:
        return ppir_select_input(selector, instr);
    case IR_OP_LOAD_UNIFORM:
        return ppir_select_uniform(selector, instr);
    case IR_OP_LOAD_VARIABLE:
    case IR_OP_STORE_VARIABLE:
        return ppir_select_access(selector, instr);
    case IR_OP_TEXTURE:
        return ppir_select_texture(selector, instr);
    case IR_OP_DDX:
    case IR_OP_DDY:
    case IR_OP_DDX_FINE:
    case IR_OP_DDY_FINE:
        return select_derivative(selector, instr);
    default:
        return ppir_select_arithmetic(selector, instr);
    }
}

static void select_block(struct ppir_selector *selector, const struct ir_block *block)
{
    ir_for_each_instr (instr, block) {
        if (ir_block_count(instr))
            select_construct(selector, instr);
        else if (instr->op == IR_OP_RETURN)
            ppir_finish_outputs(selector);
        else if (ir_has(instr, IR_TERMINATOR))
            select_jump(selector, instr);
        else if (instr->op == IR_OP_STORE_OUTPUT)
            ppir_select_output(selector, instr);
        else if (instr->op == IR_OP_DISCARD)
            select_discard(selector, instr);
        else if (instr->op != IR_OP_PARAMETER && instr->op != IR_OP_RESULT)
            selector->values[instr->index] = select_value(selector, instr);
    }
}

void ppir_select(struct ppir_graph *graph, const struct ir_shader *shader,
                 const struct compiler_mali_key *key, struct compiler_mali_code *code)
{
    struct ppir_selector selector = {
        .graph = graph,
        .shader = shader,
        .key = key,
        .code = code,
        .values = UTIL_NEW_ARRAY(graph->arena, struct ppir_vector, shader->instr_count),
        .constructs = UTIL_NEW_ARRAY(graph->arena, struct ppir_construct, shader->instr_count),
        .tables = {.arena = graph->arena},
    };
    begin_block(&selector, new_block(&selector));
    ppir_declare_arrays(&selector);
    select_block(&selector, ir_main(shader));
}
