/* What a stage leaves for the hardware: results that a map routes, or a fragment's registers. */
#include "compiler/backend/stage.h"
#include "compiler/nv50/select.h"

enum { MAX_VERTICES = 1024, MAX_EMITTED_WORDS = 1024 };

struct output_list {
    struct compiler_tesla_varying items[4 * IR_MAX_PORTS];
    unsigned count;
};

static void add_output(struct nv50_selector *selector, struct output_list *list, unsigned slot,
                       unsigned component, unsigned result)
{
    const struct ir_port *port = &selector->context->shader->outputs[slot];
    list->items[list->count++] =
        (struct compiler_tesla_varying){port->semantic, port->index, component, .result = result};
}

static void keep_outputs(struct nv50_selector *selector, const struct output_list *list)
{
    struct compiler_tesla_code *code = selector->code;
    code->output_count = list->count;
    code->outputs = util_arena_copy(selector->context->code->arena, list->items,
                                    list->count * sizeof(*list->items));
    code->result_count = UTIL_MAX(code->result_count, 1);
}

static unsigned new_result(struct compiler_tesla_code *code, unsigned limit)
{
    if (code->result_count == limit)
        util_fail(UTIL_LIMIT, "it writes more than the GPU's %u words for a vertex", limit);
    return code->result_count++;
}

void nv50_declare_geometry(struct nv50_selector *selector)
{
    const struct ir_shader *shader = selector->context->shader;
    struct compiler_tesla_code *code = selector->code;
    uint8_t written[IR_MAX_PORTS] = {0};
    struct output_list list = {0};
    backend_find_written(shader, written);
    for (uint32_t slot = 0; slot < shader->output_count; slot++) {
        util_for_each_bit (i, written[slot]) {
            /* The last number is that of the result which is dropped. */
            selector->output_words[slot][i] = new_result(code, COMPILER_TESLA_RESULTS - 1);
            add_output(selector, &list, slot, i, selector->output_words[slot][i]);
        }
    }
    keep_outputs(selector, &list);
    code->geometry.input_vertices = ir_primitive_vertices(shader->properties.input_primitive);
    code->geometry.output_vertices = ir_primitive_vertices(shader->properties.output_primitive);
    code->geometry.max_vertices = UTIL_MAX(shader->properties.max_vertices, 1);
    if (shader->properties.invocations > 1)
        util_fail(UTIL_LIMIT, "the GPU runs a geometry program once for each primitive");
    if (code->geometry.max_vertices > MAX_VERTICES ||
        code->geometry.max_vertices * code->result_count > MAX_EMITTED_WORDS)
        util_fail(UTIL_LIMIT, "it may emit %u vertices of %u words, and the GPU has room for %d",
                  code->geometry.max_vertices, code->result_count, MAX_EMITTED_WORDS);
}

static struct nv50_value clamp_point_size(struct nv50_selector *selector, struct nv50_value size)
{
    struct nv50_value largest = nv50_float(selector, COMPILER_TESLA_POINT_SIZE);
    if (size.kind == NV50_UNIFORM)
        return nv50_on_cpu(selector, IR_OP_FMIN, nv50_plain(selector, size), largest);
    return NV50_COMPUTE(selector, FLOAT_MINIMUM, size, largest);
}

void nv50_select_store(struct nv50_selector *selector, const struct ir_instr *instr)
{
    if (instr->op != IR_OP_STORE_OUTPUT) {
        nv50_append(selector, instr->op == IR_OP_EMIT_VERTEX ? NV50_EMIT : NV50_RESTART)
            ->base.flags = BACKEND_EFFECT | BACKEND_FENCE;
        return;
    }
    for (unsigned i = 0; i < instr->sources[0].count; i++) {
        struct nv50_value value = nv50_read(selector, instr->sources[0], i);
        unsigned slot = instr->port.slot, component = instr->port.component + i;
        if (selector->context->is_last && !component &&
            selector->context->shader->outputs[slot].semantic == IR_SEMANTIC_POINT_SIZE)
            value = clamp_point_size(selector, value);
        selector->outputs[slot][component] = value;
        if (selector->code->stage != COMPILER_GEOMETRY)
            continue;
        struct nv50_node *node =
            nv50_append_operation(selector, nv50_operation_for(selector, value));
        node->base.flags = BACKEND_EFFECT | BACKEND_FENCE;
        node->machine.parts[NV50_DEST_IS_OUTPUT] = true;
        node->machine.parts[NV50_DEST] = selector->output_words[slot][component];
    }
}

/* The map itself gives 0 and 1, and gives one result to any number of slots. */
static void select_vertex_outputs(struct nv50_selector *selector)
{
    struct backend_program *program = selector->program;
    struct nv50_value results[COMPILER_TESLA_SLOTS] = {0};
    struct output_list list = {0};
    for (uint32_t word = 0; word < 4 * selector->context->shader->output_count; word++) {
        struct nv50_value value = selector->outputs[word / 4][word % 4];
        union ir_scalar number;
        unsigned result = 0;
        if (!value.kind)
            continue;
        while (result < program->outputs.count && !nv50_same_value(results[result], value))
            result++;
        if (nv50_is_number(selector, value, &number.u) && (!number.u || number.f == 1)) {
            result = NV50_VERTEX_ZERO + (number.u != 0);
        } else if (result == program->outputs.count) {
            results[new_result(selector->code, COMPILER_TESLA_SLOTS)] = value;
            uint32_t place = nv50_new_register(selector);
            nv50_copy(selector, place, value);
            UTIL_PUSH(program->arena, program->outputs, backend_single(place));
        }
        add_output(selector, &list, word / 4, word % 4, result);
    }
    keep_outputs(selector, &list);
}

/* Returns the values, or NULL if the shader has no such output or stores nothing to it. */
static const struct nv50_value *find_output(const struct nv50_selector *selector, unsigned semantic,
                                            unsigned index)
{
    const struct ir_shader *shader = selector->context->shader;
    int slot = ir_find_port(shader->outputs, shader->output_count, semantic, index);
    for (unsigned i = 0; slot >= 0 && i < 4; i++) {
        if (selector->outputs[slot][i].kind)
            return selector->outputs[slot];
    }
    return NULL;
}

/* The colours lie from r0 up, then the sample mask, and the depth last. */
static void select_fragment_outputs(struct nv50_selector *selector)
{
    const struct ir_shader *shader = selector->context->shader;
    struct compiler_tesla_code *code = selector->code;
    struct nv50_value values[4 * COMPILER_MAX_TARGETS + 2] = {0};
    unsigned count = 4;
    for (uint32_t slot = 0; slot < shader->output_count; slot++) {
        const struct ir_port *port = &shader->outputs[slot];
        const struct nv50_value *color = find_output(selector, IR_SEMANTIC_COLOR, port->index);
        if (port->semantic != IR_SEMANTIC_COLOR || !color)
            continue;
        if (port->index >= COMPILER_MAX_TARGETS)
            util_fail(UTIL_LIMIT, "it writes colour %u, and there are %d render targets",
                      port->index, COMPILER_MAX_TARGETS);
        for (unsigned i = 0; i < 4; i++)
            values[4 * port->index + i] =
                color[i].kind ? color[i] : nv50_float(selector, i == 3 ? 1 : 0);
        count = UTIL_MAX(count, 4u * port->index + 4);
        code->fragment.color_mask |= 1u << port->index;
    }
    code->fragment.multiple_results = count > 4 && !shader->properties.color_broadcast;
    if (shader->properties.color_broadcast && code->fragment.color_mask & 1)
        code->fragment.color_mask = (1u << COMPILER_MAX_TARGETS) - 1;
    const struct nv50_value *mask = find_output(selector, IR_SEMANTIC_SAMPLE_MASK, 0);
    const struct nv50_value *depth = find_output(selector, IR_SEMANTIC_DEPTH, 0);
    if (find_output(selector, IR_SEMANTIC_STENCIL, 0))
        util_fail(UTIL_LIMIT, "a shader cannot write the stencil value");
    if (mask && selector->context->key->chipset < 0xa3)
        util_fail(UTIL_LIMIT, "only on an nva5 can a shader write the sample mask");
    if ((code->fragment.exports_sample_mask = mask))
        values[count++] = *mask;
    if ((code->fragment.exports_depth = depth))
        values[count++] = *depth;

    struct backend_program *program = selector->program;
    uint32_t first = backend_add_registers(program, NV50_GENERAL_FILE, count).first;
    program->registers.items[first].alignment = BACKEND_AT_START;
    code->result_count = count;
    for (unsigned i = 0; i < count; i++) {
        if (!values[i].kind)
            continue;
        nv50_copy(selector, first + i, values[i]);
        UTIL_PUSH(program->arena, program->outputs, backend_single(first + i));
    }
}

void nv50_select_outputs(struct nv50_selector *selector)
{
    if (selector->code->stage == COMPILER_VERTEX)
        select_vertex_outputs(selector);
    else if (selector->code->stage == COMPILER_FRAGMENT)
        select_fragment_outputs(selector);
}
