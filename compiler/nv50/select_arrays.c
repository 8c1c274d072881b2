/*
 * Indices that are known only at run time. Uniforms are read through an address register. So is a
 * variable that is filled once with uniform values, which joins them. Others are in local memory.
 */
#include "compiler/nv50/select.h"

struct nv50_array {
    bool used, read, varies; /* it varies unless it can be among the constants */
    bool cleared;
    uint8_t shift;                 /* log2 of an element's bytes */
    uint32_t start;                /* a word of the constants, or a byte of local memory */
    const struct ir_instr **first; /* for each element, the last store that precedes all else */
};

/* Longer arrays are cleared by a loop. */
enum { LONGEST_UNROLLED_CLEAR = 32 };

static bool is_access(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE;
}

static bool is_fixed_store(const struct ir_instr *instr)
{
    return instr->op == IR_OP_STORE_VARIABLE && !instr->block->parent &&
           ir_is_constant(instr->sources[0]);
}

static uint32_t fixed_element(const struct ir_instr *instr)
{
    return UTIL_MIN(ir_constant_at(instr->sources[0], 0).u, instr->variable->length - 1);
}

static void note_access(struct nv50_selector *selector, const struct ir_instr *instr)
{
    const struct ir_variable *variable = instr->variable;
    struct nv50_array *array = &selector->arrays[variable->index];
    if (variable->length > COMPILER_TESLA_LOCAL_BYTES / 4)
        util_fail(UTIL_LIMIT,
                  "it indexes an array of %u elements at run time, and a thread has %d bytes",
                  variable->length, COMPILER_TESLA_LOCAL_BYTES);
    if (!array->used)
        array->first =
            UTIL_NEW_ARRAY(selector->program->arena, const struct ir_instr *, variable->length);
    array->used = true;
    if (array->read || !is_fixed_store(instr)) {
        array->read = true;
        array->varies |= instr->op == IR_OP_STORE_VARIABLE;
        return;
    }
    array->first[fixed_element(instr)] = instr;
    for (unsigned i = 0; i < variable->type.count; i++) {
        const struct ir_instr *origin = pass_origin(ir_channel(instr->sources[1], i)).instr;
        array->varies |= !selector->uniforms->is_uniform[origin->index];
    }
}

static void place_array(struct nv50_selector *selector, const struct ir_variable *variable)
{
    struct nv50_array *array = &selector->arrays[variable->index];
    struct nv50_context *context = selector->context;
    struct backend_recipe *recipe = &selector->uniforms->recipe;
    unsigned count = variable->type.count;
    array->shift = count > 2 ? 4 : count + 1;
    uint32_t bytes = variable->length << array->shift;
    if (array->varies) {
        array->start = context->array_bytes;
        context->array_bytes += UTIL_ALIGN(bytes, 16);
        if (context->array_bytes > COMPILER_TESLA_LOCAL_BYTES)
            util_fail(UTIL_LIMIT, "the arrays that it indexes need over %d bytes for each thread",
                      COMPILER_TESLA_LOCAL_BYTES);
        return;
    }
    array->start = recipe->table_words + recipe->words.count;
    if (array->start + bytes / 4 > COMPILER_TESLA_CONSTANTS)
        util_fail(UTIL_LIMIT, "its tables need more than the GPU's %d words of constants",
                  COMPILER_TESLA_CONSTANTS);
    for (uint32_t word = 0, width = 1u << array->shift >> 2; word < bytes / 4; word++) {
        const struct ir_instr *store = array->first[word / width];
        struct nv50_value value = store && word % width < count
                                      ? nv50_read(selector, store->sources[1], word % width)
                                      : nv50_integer(selector, 0);
        UTIL_PUSH(context->arena, recipe->words, value.number);
    }
}

void nv50_plan_arrays(struct nv50_selector *selector)
{
    const struct ir_shader *shader = selector->context->shader;
    selector->arrays =
        UTIL_NEW_ARRAY(selector->program->arena, struct nv50_array, shader->variables.count);
    ir_walk (instr, ir_main(shader)) {
        if (is_access(instr))
            note_access(selector, instr);
    }
    for (uint32_t i = 0; i < shader->variables.count; i++) {
        if (selector->arrays[i].used)
            place_array(selector, shader->variables.items[i]);
    }
    selector->context->fixed_words = selector->uniforms->recipe.words.count;
}

static struct nv50_node *access_local(struct nv50_selector *selector, bool stores,
                                      struct backend_span data, struct backend_span address,
                                      uint32_t offset)
{
    struct nv50_node *node = nv50_append(selector, stores ? NV50_STORE_LOCAL : NV50_LOAD_LOCAL);
    node->machine.parts[NV50_OFFSET] = offset;
    node->machine.parts[NV50_TYPE] = data.count == 1   ? NV50_LOCAL_32
                                     : data.count == 2 ? NV50_LOCAL_64
                                                       : NV50_LOCAL_128;
    nv50_set_address(node, 0, address);
    if (stores) {
        node->base.flags = BACKEND_EFFECT | BACKEND_FENCE;
        nv50_set_register(node, 1, data);
    } else {
        node->base.flags = BACKEND_FENCED;
        node->base.queue = 1;
        node->base.result = data;
    }
    return node;
}

static struct backend_span zeros(struct nv50_selector *selector, unsigned count)
{
    struct backend_span group = nv50_new_group(selector, count);
    backend_for_each_register (number, group)
        nv50_copy(selector, number, nv50_integer(selector, 0));
    return group;
}

static void clear_in_a_loop(struct nv50_selector *selector, uint32_t start, uint32_t bytes)
{
    struct nv50_block *body = nv50_new_block(selector), *exit = nv50_new_block(selector);
    struct backend_span data = zeros(selector, 4);
    struct nv50_value left = nv50_in_register(nv50_new_register(selector));
    nv50_copy(selector, left.number, nv50_integer(selector, UTIL_ALIGN(bytes, 16)));
    selector->block->base.successors[0] = &body->base;
    selector->held = (struct nv50_held){0};
    nv50_enter(selector, body);
    nv50_copy(selector, left.number,
              NV50_COMPUTE(selector, ADD, left, nv50_integer(selector, -16)));
    access_local(selector, true, data, nv50_address(selector, left, 0, 0), start);
    struct nv50_value more = nv50_compare(selector, IR_OP_INE, left, nv50_integer(selector, 0));
    nv50_branch(selector, nv50_condition(selector, more), body, exit);
    nv50_enter(selector, exit);
}

/* Elements that fixed stores fill first need no clearing, so the order of the two is free. */
static void clear_array(struct nv50_selector *selector, const struct ir_variable *variable)
{
    struct nv50_array *array = &selector->arrays[variable->index];
    uint32_t missing = 0;
    if (array->cleared || !array->varies)
        return;
    array->cleared = true;
    for (uint32_t i = 0; i < variable->length; i++)
        missing += !array->first[i];
    if (missing > LONGEST_UNROLLED_CLEAR) {
        clear_in_a_loop(selector, array->start, variable->length << array->shift);
        return;
    }
    struct backend_span data = zeros(selector, 1u << array->shift >> 2);
    for (uint32_t i = 0; i < variable->length; i++) {
        if (!array->first[i])
            access_local(selector, true, data, (struct backend_span){0},
                         array->start + (i << array->shift));
    }
}

void nv50_clear_new_arrays(struct nv50_selector *selector, const struct ir_instr *instr)
{
    for (const struct ir_instr *inner = instr; inner != instr->next;
         inner = ir_walk_next(inner, instr->block)) {
        if (is_access(inner))
            clear_array(selector, inner->variable);
    }
}

static void load_table(struct nv50_selector *selector, const struct ir_instr *instr, uint32_t last,
                       uint32_t word, unsigned shift)
{
    struct nv50_value index = nv50_clamped_index(selector, instr->sources[0], last);
    uint32_t number = nv50_register_of(selector, index).first;
    for (unsigned i = 0; i < instr->type.count; i++)
        selector->selected[instr->index].values[i] = (struct nv50_value){
            .number = number, .word = word + i, .kind = NV50_IN_TABLE, .shift = shift};
}

void nv50_select_table_load(struct nv50_selector *selector, const struct ir_instr *instr)
{
    load_table(
        selector, instr, backend_last_element(selector->uniforms, instr),
        backend_table_word(selector->uniforms, instr->uniform.buffer, 4 * instr->uniform.base), 4);
}

static void load_element(struct nv50_selector *selector, const struct ir_instr *instr,
                         struct backend_span address, uint32_t offset)
{
    unsigned first = 4, end = 0;
    for (unsigned i = 0; i < instr->type.count; i++) {
        first = selector->uses[instr->index][i] ? UTIL_MIN(first, i) : first;
        end = selector->uses[instr->index][i] ? i + 1 : end;
    }
    if (!end)
        return;
    unsigned count = end - first == 1 ? 1 : first / 2 == (end - 1) / 2 ? 2 : 4;
    struct backend_span data = nv50_new_group(selector, count);
    first -= first % count;
    access_local(selector, false, data, address, offset + 4 * first);
    for (unsigned i = first; i < end; i++) {
        uint32_t number = nv50_new_register(selector);
        nv50_copy(selector, number, nv50_in_register(data.first + i - first));
        selector->selected[instr->index].values[i] = nv50_in_register(number);
    }
}

void nv50_select_variable(struct nv50_selector *selector, const struct ir_instr *instr)
{
    const struct ir_variable *variable = instr->variable;
    const struct nv50_array *array = &selector->arrays[variable->index];
    bool stores = instr->op == IR_OP_STORE_VARIABLE, fixed = ir_is_constant(instr->sources[0]);
    if (!array->varies) {
        if (!stores)
            load_table(selector, instr, variable->length - 1, array->start, array->shift);
        return;
    }
    struct backend_span data = {0}, address = {0};
    if (stores)
        data = nv50_new_group(selector, 1u << array->shift >> 2);
    for (unsigned i = 0; i < data.count; i++)
        nv50_copy(selector, data.first + i,
                  i < variable->type.count ? nv50_read(selector, instr->sources[1], i)
                                           : nv50_integer(selector, 0));
    uint32_t offset = array->start + (fixed ? fixed_element(instr) << array->shift : 0);
    if (!fixed)
        address = nv50_address(
            selector, nv50_clamped_index(selector, instr->sources[0], variable->length - 1),
            array->shift, 0);
    if (stores)
        access_local(selector, true, data, address, offset);
    else
        load_element(selector, instr, address, offset);
}
