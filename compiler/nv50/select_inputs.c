/* What a vertex, geometry or fragment program receives. The hardware packs the words that it reads.
 */
#include "compiler/nv50/select.h"

enum { POSITION_W = 8 };

struct reads {
    uint8_t ports[IR_MAX_PORTS], system[IR_SYSTEM_COUNT]; /* masks of components */
};

static struct reads find_reads(const struct nv50_selector *selector)
{
    struct reads reads = {0};
    ir_walk (instr, ir_main(selector->context->shader)) {
        for (unsigned i = 0; i < instr->type.count; i++) {
            unsigned bit = (selector->uses[instr->index][i] != 0) << i;
            if (instr->op == IR_OP_LOAD_INPUT)
                reads.ports[instr->port.slot] |= bit << instr->port.component;
            else if (instr->op == IR_OP_LOAD_SYSTEM)
                reads.system[instr->system] |= bit;
        }
    }
    return reads;
}

static void declare_attributes(struct nv50_selector *selector, const struct reads *reads)
{
    const struct ir_shader *shader = selector->context->shader;
    struct compiler_tesla_code *code = selector->code;
    for (uint32_t slot = 0; slot < shader->input_count; slot++) {
        unsigned location = shader->inputs[slot].index;
        if (reads->ports[slot] && location >= COMPILER_MAX_ATTRIBUTES)
            util_fail(UTIL_LIMIT, "it reads attribute %u, and the GPU has %d", location,
                      COMPILER_MAX_ATTRIBUTES);
        if (reads->ports[slot])
            code->vertex.attributes |= (uint64_t)reads->ports[slot] << 4 * location;
    }
    for (uint32_t slot = 0; slot < shader->input_count; slot++) {
        util_for_each_bit (i, reads->ports[slot]) {
            uint64_t below = (UINT64_C(1) << (4 * shader->inputs[slot].index + i)) - 1;
            selector->input_words[slot][i] = __builtin_popcountll(code->vertex.attributes & below);
        }
    }
    unsigned count = __builtin_popcountll(code->vertex.attributes);
    code->vertex.vertex_id = reads->system[IR_SYSTEM_VERTEX_ID];
    code->vertex.instance_id = reads->system[IR_SYSTEM_INSTANCE_ID];
    selector->system_words[IR_SYSTEM_VERTEX_ID][0] = count;
    selector->system_words[IR_SYSTEM_INSTANCE_ID][0] = count + code->vertex.vertex_id;
}

struct input_list {
    struct compiler_tesla_varying *items;
    unsigned count, limit, first_word;
};

static void add_inputs(struct input_list *list, struct compiler_tesla_varying varying,
                       unsigned mask, uint8_t words[4])
{
    util_for_each_bit (i, mask) {
        if (list->count == list->limit)
            util_fail(UTIL_LIMIT, "it reads more than the GPU's %u words of varyings", list->limit);
        varying.component = i;
        words[i] = list->first_word + list->count;
        list->items[list->count++] = varying;
    }
}

static bool is_linear(const struct nv50_selector *selector, const struct ir_port *port)
{
    return selector->context->affine || port->interpolation == IR_INTERPOLATE_LINEAR;
}

static void add_ports(struct nv50_selector *selector, const struct reads *reads,
                      struct input_list *list, bool flat)
{
    const struct ir_shader *shader = selector->context->shader;
    for (uint32_t slot = 0; slot < shader->input_count; slot++) {
        const struct ir_port *port = &shader->inputs[slot];
        struct compiler_tesla_varying varying = {port->semantic, port->index,
                                                 .linear = !flat && is_linear(selector, port)};
        if (flat == (port->interpolation == IR_INTERPOLATE_FLAT))
            add_inputs(list, varying, reads->ports[slot], selector->input_words[slot]);
    }
}

static struct nv50_value interpolate(struct nv50_selector *selector, unsigned word, bool flat,
                                     bool centroid, struct nv50_value w)
{
    struct nv50_node *node = nv50_append(selector, NV50_INTERPOLATE);
    node->machine.parts[NV50_OFFSET] = word;
    node->machine.parts[NV50_FLAT] = flat;
    node->machine.parts[NV50_CENTROID] = centroid && !flat;
    node->machine.parts[NV50_PERSPECTIVE] = w.kind != NV50_NO_VALUE;
    if (w.kind)
        nv50_set_register(node, 0, backend_single(w.number));
    return nv50_define(selector, node);
}

static void declare_varyings(struct nv50_selector *selector, const struct reads *reads,
                             struct input_list *list)
{
    struct compiler_tesla_code *code = selector->code;
    uint8_t(*words)[4] = selector->system_words;
    code->fragment.position_mask = reads->system[IR_SYSTEM_FRAGMENT_COORD] | POSITION_W;
    util_for_each_bit (i, code->fragment.position_mask)
        words[IR_SYSTEM_FRAGMENT_COORD][i] = list->first_word++;
    list->limit -= 4;
    add_ports(selector, reads, list, false);
    add_inputs(list, (struct compiler_tesla_varying){NV50_POINT_COORD, .linear = true},
               reads->system[IR_SYSTEM_POINT_COORD], words[IR_SYSTEM_POINT_COORD]);
    code->fragment.smooth_count = list->count;
    add_ports(selector, reads, list, true);
    add_inputs(list, (struct compiler_tesla_varying){.semantic = IR_SEMANTIC_PRIMITIVE_ID},
               reads->system[IR_SYSTEM_PRIMITIVE_ID], words[IR_SYSTEM_PRIMITIVE_ID]);
    for (unsigned centroid = 2; centroid--;) {
        selector->inverse_w =
            interpolate(selector, words[IR_SYSTEM_FRAGMENT_COORD][3], false, centroid, NV50_NONE);
        selector->w[centroid] = NV50_COMPUTE(selector, RECIPROCAL, selector->inverse_w);
    }
    selector->inverse_w.sole = false;
}

void nv50_declare_inputs(struct nv50_selector *selector)
{
    struct compiler_tesla_code *code = selector->code;
    struct reads reads = find_reads(selector);
    if (code->stage == COMPILER_VERTEX) {
        declare_attributes(selector, &reads);
        return;
    }
    struct compiler_tesla_varying items[COMPILER_TESLA_SLOTS];
    struct input_list list = {items, .limit = COMPILER_TESLA_SLOTS};
    if (code->stage == COMPILER_FRAGMENT) {
        declare_varyings(selector, &reads, &list);
    } else {
        add_ports(selector, &reads, &list, false);
        add_ports(selector, &reads, &list, true);
        code->geometry.primitive_id = reads.system[IR_SYSTEM_PRIMITIVE_ID];
    }
    code->input_count = list.count;
    code->inputs =
        util_arena_copy(selector->context->code->arena, items, list.count * sizeof(*items));
}

static struct nv50_value input_word(unsigned word)
{
    return (struct nv50_value){.number = word, .kind = NV50_IN_INPUT};
}

/* A geometry program's own inputs are the addresses of its vertices. */
static struct nv50_value load_from_vertex(struct nv50_selector *selector,
                                          const struct ir_instr *instr, unsigned word)
{
    uint32_t last = selector->code->geometry.input_vertices - 1, fixed;
    struct nv50_value base;
    if (ir_is_constant(instr->sources[0])) {
        fixed = ir_constant_at(instr->sources[0], 0).u;
        base = input_word(UTIL_MIN(fixed, last));
    } else {
        struct nv50_value vertex = nv50_clamped_index(selector, instr->sources[0], last);
        struct backend_span address = nv50_address(selector, vertex, 2, 0);
        struct nv50_node *load = nv50_append(selector, NV50_LOAD_INPUT);
        nv50_set_address(load, 0, address);
        base = nv50_define(selector, load);
    }
    struct backend_span address = nv50_address(selector, base, 0, 0);
    struct nv50_node *node = nv50_append(selector, NV50_MOVE);
    nv50_set_address(node, 0, address);
    node->machine.parts[NV50_A_IS_VERTEX] = true;
    node->machine.parts[NV50_A] = word;
    return nv50_define(selector, node);
}

static struct nv50_value load_coord(struct nv50_selector *selector, unsigned channel)
{
    const struct ir_properties *properties = &selector->context->shader->properties;
    if (channel == 3)
        return selector->inverse_w;
    struct nv50_value value =
        interpolate(selector, selector->system_words[IR_SYSTEM_FRAGMENT_COORD][channel], false,
                    false, NV50_NONE);
    struct nv50_value half = nv50_float(selector, -0.5f);
    if (channel != 1)
        return channel == 0 && properties->integer_pixel_center
                   ? NV50_COMPUTE(selector, FLOAT_ADD, value, half)
                   : value;
    struct nv50_value scale = nv50_driver_value(selector, BACKEND_Y_SCALE);
    struct nv50_value offset = nv50_driver_value(selector, BACKEND_Y_OFFSET);
    if (properties->origin_upper_left) {
        scale = nv50_negated(scale);
        offset =
            nv50_on_cpu(selector, IR_OP_FSUB, nv50_driver_value(selector, BACKEND_HEIGHT), offset);
    }
    if (properties->integer_pixel_center)
        offset = nv50_on_cpu(selector, IR_OP_FADD, offset, half);
    return NV50_COMPUTE(selector, FLOAT_MULTIPLY_ADD, value, scale, offset);
}

static struct nv50_value load_system(struct nv50_selector *selector, enum ir_system_value which,
                                     unsigned channel)
{
    enum compiler_stage stage = selector->code->stage;
    unsigned word = selector->system_words[which][channel];
    if (stage == COMPILER_FRAGMENT && which == IR_SYSTEM_FRAGMENT_COORD)
        return load_coord(selector, channel);
    if (stage == COMPILER_FRAGMENT && which == IR_SYSTEM_FRONT_FACING)
        return interpolate(selector, NV50_FACE_INPUT, true, false, NV50_NONE);
    if (stage == COMPILER_FRAGMENT &&
        (which == IR_SYSTEM_POINT_COORD || which == IR_SYSTEM_PRIMITIVE_ID))
        return interpolate(selector, word, which == IR_SYSTEM_PRIMITIVE_ID, false, NV50_NONE);
    if (stage == COMPILER_VERTEX && which == IR_SYSTEM_VERTEX_ID)
        return NV50_COMPUTE(selector, ADD, input_word(word),
                            nv50_driver_value(selector, BACKEND_BASE_VERTEX));
    if (stage == COMPILER_VERTEX && which == IR_SYSTEM_INSTANCE_ID)
        return input_word(word);
    if (stage == COMPILER_VERTEX && which == IR_SYSTEM_BASE_VERTEX)
        return nv50_driver_value(selector, BACKEND_BASE_VERTEX);
    if (stage == COMPILER_GEOMETRY && which == IR_SYSTEM_PRIMITIVE_ID)
        return NV50_COMPUTE(selector, MOVE, input_word(NV50_PRIMITIVE_ID_INPUT));
    if (stage == COMPILER_GEOMETRY && which == IR_SYSTEM_INVOCATION_ID)
        return nv50_integer(selector, 0);
    if (stage == COMPILER_COMPUTE && which >= IR_SYSTEM_THREAD_ID)
        return nv50_select_grid_value(selector, which, channel);
    util_fail(UTIL_LIMIT, "the GPU does not give this stage %s",
              which == IR_SYSTEM_SAMPLE_MASK ? "the sample mask" : "a system value that it reads");
}

struct nv50_value nv50_select_input(struct nv50_selector *selector, const struct ir_instr *instr,
                                    unsigned channel)
{
    if (instr->op == IR_OP_LOAD_SYSTEM)
        return load_system(selector, instr->system, channel);
    const struct ir_port *port = &selector->context->shader->inputs[instr->port.slot];
    unsigned word = selector->input_words[instr->port.slot][instr->port.component + channel];
    bool flat = port->interpolation == IR_INTERPOLATE_FLAT;
    if (selector->code->stage == COMPILER_VERTEX)
        return input_word(word);
    if (selector->code->stage == COMPILER_GEOMETRY)
        return load_from_vertex(selector, instr, word);
    if (selector->code->stage == COMPILER_COMPUTE)
        util_fail(UTIL_LIMIT, "a compute program has no inputs");
    return interpolate(selector, word, flat, port->centroid,
                       flat || is_linear(selector, port) ? NV50_NONE : selector->w[port->centroid]);
}
