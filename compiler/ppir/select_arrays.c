/* Uniforms, and the arrays that live on the stack. The stack grows down from index -1. */
#include "compiler/ir/builder.h"
#include "compiler/ppir/select.h"

/* As the IR does it: a negative index is a large one. */
static struct ppir_vector clamp_index(struct ppir_graph *graph, struct ppir_vector index,
                                      uint32_t last_element)
{
    struct ppir_vector last = ppir_number(graph, (float)last_element);
    struct ppir_vector natural = ppir_binary(graph, PPIR_GE, index, ppir_number(graph, 0));
    return ppir_choose(graph, natural, ppir_binary(graph, PPIR_MIN, index, last), last);
}

static struct ppir_scalar read_uniform(struct ppir_graph *graph, const struct ir_instr *load,
                                       unsigned component, uint32_t element)
{
    return ppir_from_step(graph, backend_add_load(&graph->uniforms, load, component, element),
                          load->type.base);
}

/* Returns the first vector of a copy of the whole array, as floats. */
static uint32_t place_table(struct ppir_selector *selector, const struct ir_instr *load,
                            uint32_t last)
{
    struct ppir_graph *graph = selector->graph;
    struct backend_recipe *recipe = &graph->uniforms.recipe;
    uint32_t key[] = {load->uniform.buffer, load->uniform.base, last, load->type.base};
    uint32_t **known = (uint32_t **)util_map_slot(&selector->tables, key, sizeof(key));
    uint32_t first = *known ? **known : recipe->words.count / 4;
    uint32_t zero = backend_add_number(&graph->uniforms, 0);
    if (last >= COMPILER_MALI_FRAGMENT_CONSTANTS - first)
        util_fail(UTIL_LIMIT, "it indexes more than %d vectors of uniforms",
                  COMPILER_MALI_FRAGMENT_CONSTANTS);
    while (recipe->words.count < 4 * (first + last + 1))
        UTIL_PUSH(graph->arena, recipe->words, zero);
    if (!*known)
        *known = util_arena_copy(graph->arena, &first, sizeof(first));
    for (unsigned i = 0; i < load->type.count; i++) {
        if (recipe->words.items[4 * first + i] != zero)
            continue;
        for (uint32_t element = 0; element <= last; element++)
            recipe->words.items[4 * (first + element) + i] =
                read_uniform(graph, load, i, backend_add_number(&graph->uniforms, element)).index;
    }
    return first;
}

struct ppir_vector ppir_select_uniform(struct ppir_selector *selector, const struct ir_instr *instr)
{
    struct ppir_graph *graph = selector->graph;
    struct ppir_vector index = ppir_read(selector, instr->sources[0]);
    if (index.lanes[0].kind == PPIR_STEP) {
        struct ppir_vector value = {.count = instr->type.count};
        uint32_t element = ppir_to_step(graph, index.lanes[0], IR_INT);
        for (unsigned i = 0; i < value.count; i++)
            value.lanes[i] = read_uniform(graph, instr, i, element);
        return value;
    }
    uint32_t last = backend_last_element(&graph->uniforms, instr);
    uint32_t first = place_table(selector, instr, last);
    index = clamp_index(graph, index, last);
    struct ppir_operation *load = ppir_append(graph, PPIR_LOAD, instr->type.count);
    load->action.index = (int32_t)first;
    load->sources[0] = index;
    return ppir_results(load);
}

static struct ppir_operation *append_access(struct ppir_selector *selector, unsigned opcode,
                                            const struct ir_variable *variable, uint32_t element)
{
    uint32_t top = selector->array_tops[variable->index];
    struct ppir_operation *access =
        ppir_append(selector->graph, opcode, opcode == PPIR_LOAD ? variable->type.count : 0);
    access->action.memory = top;
    access->action.size = 4;
    access->action.index = (int32_t)UTIL_MIN(element, variable->length - 1) - (int32_t)top;
    return access;
}

struct ppir_vector ppir_select_access(struct ppir_selector *selector, const struct ir_instr *instr)
{
    struct ppir_vector offset = {0};
    uint32_t element = 0;
    if (ir_is_constant(instr->sources[0]))
        element = ir_constant_at(instr->sources[0], 0).u;
    else
        offset = clamp_index(selector->graph, ppir_read(selector, instr->sources[0]),
                             instr->variable->length - 1);
    bool stores = instr->op == IR_OP_STORE_VARIABLE;
    struct ppir_operation *access =
        append_access(selector, stores ? PPIR_STORE : PPIR_LOAD, instr->variable, element);
    access->sources[0] = offset;
    if (stores)
        access->sources[1] = ppir_read(selector, instr->sources[1]);
    return ppir_results(access);
}

void ppir_declare_arrays(struct ppir_selector *selector)
{
    struct ppir_graph *graph = selector->graph;
    const struct ir_shader *shader = selector->shader;
    if (!shader->variables.count)
        return;
    bool *is_read = UTIL_NEW_ARRAY(graph->arena, bool, shader->variables.count);
    bool is_set[COMPILER_MALI_STACK + 1] = {0}; /* by depth: before anything reads it */
    selector->array_tops = UTIL_NEW_ARRAY(graph->arena, uint32_t, shader->variables.count);
    ir_walk (instr, ir_main(shader)) {
        if (instr->op != IR_OP_LOAD_VARIABLE && instr->op != IR_OP_STORE_VARIABLE)
            continue;
        const struct ir_variable *variable = instr->variable;
        uint32_t *top = &selector->array_tops[variable->index];
        if (!*top && variable->length > COMPILER_MALI_STACK - graph->stack_size)
            util_fail(UTIL_LIMIT, "its arrays need more than %d vectors", COMPILER_MALI_STACK);
        if (!*top)
            *top = graph->stack_size += variable->length;
        is_read[variable->index] |= instr->op == IR_OP_LOAD_VARIABLE;
        if (!is_read[variable->index] && !instr->block->parent && ir_is_constant(instr->sources[0]))
            is_set[*top - UTIL_MIN(ir_constant_at(instr->sources[0], 0).u, variable->length - 1)] =
                true;
    }
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        const struct ir_variable *variable = shader->variables.items[i];
        for (uint32_t element = 0; is_read[i] && element < variable->length; element++) {
            if (!is_set[selector->array_tops[i] - element])
                append_access(selector, PPIR_STORE, variable, element)->sources[1] =
                    ppir_repeat(ppir_number(graph, 0).lanes[0], variable->type.count);
        }
    }
}
