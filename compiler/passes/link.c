/*
 * Optimises the varyings between a vertex and a fragment shader, one component at a time.
 *
 * The vertex shader is optimised completely before anything is removed from it, so its results do
 * not depend on the fragment shader that it meets. Only generic varyings are replaced and packed:
 * state gives the other kinds a meaning, as it does with back colours.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/liveness.h"
#include "compiler/passes/optimize.h"

#include <string.h>

struct place {
    uint8_t slot, component;
};

/* What the producer gives to one input of the consumer. */
struct varying {
    struct ir_ref values[4]; /* IR_NONE where it writes nothing */
    struct place places[4];  /* after packing */
    uint8_t read;
};

struct linker {
    struct ir_shader *producer, *consumer;
    struct varying varyings[IR_MAX_PORTS];
};

static bool is_generic(const struct ir_port *port)
{
    return port->semantic == IR_SEMANTIC_GENERIC;
}

static int input_for(const struct ir_shader *consumer, const struct ir_port *output)
{
    enum ir_semantic semantic = output->semantic;
    int slot = ir_find_port(consumer->inputs, consumer->input_count, semantic, output->index);
    if (slot < 0 && semantic == IR_SEMANTIC_BACK_COLOR)
        return ir_find_port(consumer->inputs, consumer->input_count, IR_SEMANTIC_COLOR,
                            output->index);
    return slot;
}

static void find_values(struct linker *linker)
{
    memset(linker->varyings, 0, sizeof(linker->varyings));
    ir_for_each_instr (instr, ir_main(linker->producer)) {
        if (instr->op != IR_OP_STORE_OUTPUT)
            continue;
        const struct ir_port *output = &linker->producer->outputs[instr->port.slot];
        int slot = is_generic(output) ? input_for(linker->consumer, output) : -1;
        for (unsigned i = 0; slot >= 0 && i < instr->sources[0].count; i++) {
            linker->varyings[slot].values[instr->port.component + i] =
                pass_origin(ir_channel(instr->sources[0], i));
        }
    }
}

static bool loads_generic(const struct ir_shader *shader, const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_INPUT && is_generic(&shader->inputs[instr->port.slot]);
}

static bool is_known(struct ir_ref value)
{
    return !value.instr || ir_is_constant(value);
}

static struct ir_ref known_value(struct ir_builder *builder, enum ir_base base, struct ir_ref value,
                                 unsigned component)
{
    union ir_scalar word = {.u = component == 3};
    if (value.instr)
        word = ir_constant_at(value, 0);
    else if (base == IR_FLOAT)
        word.f = (float)word.u;
    return ir_constant(builder, IR_TYPE(base, 1), &word);
}

static bool pass_propagate_varyings(struct ir_shader *consumer, struct linker *linker)
{
    find_values(linker);
    bool changed = false;
    ir_walk (instr, ir_main(consumer)) {
        ir_resolve_sources(instr);
        if (!loads_generic(consumer, instr))
            continue;
        unsigned first = instr->port.component, count = instr->type.count, known = 0;
        const struct ir_ref *values = linker->varyings[instr->port.slot].values + first;
        for (unsigned i = 0; i < count; i++)
            known += is_known(values[i]);
        if (!known)
            continue;

        struct ir_builder builder = ir_builder_before(consumer, instr);
        struct ir_ref load = ir_load_input(&builder, instr->type, instr->port.slot, first);
        struct ir_ref parts[4];
        for (unsigned i = 0; i < count; i++) {
            parts[i] = is_known(values[i])
                           ? known_value(&builder, instr->type.base, values[i], first + i)
                           : ir_channel(load, i);
        }
        ir_replace(instr, ir_vector(&builder, count, parts));
        changed = true;
    }
    return changed;
}

/* The ports that packing makes, and the value in each of their components. */
struct packing {
    unsigned count;
    struct ir_port ports[IR_MAX_PORTS];
    struct ir_ref values[IR_MAX_PORTS][4];
    uint8_t filled[IR_MAX_PORTS];
};

static bool interpolate_alike(const struct ir_port *a, const struct ir_port *b)
{
    return a->interpolation == b->interpolation && a->centroid == b->centroid;
}

static bool find_duplicate(const struct packing *packing, const struct ir_port *input,
                           struct ir_ref value, struct place *place)
{
    for (uint8_t slot = 0; slot < packing->count; slot++) {
        for (uint8_t i = 0; i < packing->filled[slot]; i++) {
            if (ir_ref_equal(packing->values[slot][i], value) &&
                interpolate_alike(&packing->ports[slot], input)) {
                *place = (struct place){slot, i};
                return true;
            }
        }
    }
    return false;
}

/* First fit. A varying's new components stay in one port, so there are never more than before. */
static void place_varying(struct packing *packing, const struct ir_port *input,
                          struct varying *varying)
{
    unsigned needed = 0, slot = 0;
    util_for_each_bit (i, varying->read)
        needed += !find_duplicate(packing, input, varying->values[i], &varying->places[i]);
    while (slot < packing->count &&
           (packing->filled[slot] + needed > 4 || !interpolate_alike(&packing->ports[slot], input)))
        slot++;
    if (needed && slot == packing->count) {
        packing->ports[packing->count++] = *input;
        packing->ports[slot].index = slot;
    }
    util_for_each_bit (i, varying->read) {
        struct place *place = &varying->places[i];
        if (!find_duplicate(packing, input, varying->values[i], place)) {
            *place = (struct place){slot, packing->filled[slot]++};
            packing->values[slot][place->component] = varying->values[i];
        }
        struct ir_port *port = &packing->ports[place->slot];
        port->precision = UTIL_MIN(port->precision, input->precision);
        port->invariant |= input->invariant;
    }
}

/* `first_slot` is where the packed ports start. */
static void load_packed(struct ir_shader *consumer, struct ir_instr *instr,
                        const struct varying *varying, unsigned read, unsigned first_slot)
{
    struct ir_builder builder = ir_builder_before(consumer, instr);
    const struct place *places = varying->places + instr->port.component;
    struct ir_ref parts[4], load = IR_NONE;
    for (unsigned i = 0; i < instr->type.count; i++) {
        if (!(read >> i & 1)) {
            parts[i] = ir_zero(&builder, IR_TYPE(instr->type.base, 1));
            continue;
        }
        unsigned slot = first_slot + places[i].slot;
        if (!load.instr || load.instr->port.slot != slot)
            load = ir_load_input(&builder, IR_TYPE(instr->type.base, 4), slot, 0);
        parts[i] = ir_channel(load, places[i].component);
    }
    ir_replace(instr, ir_vector(&builder, instr->type.count, parts));
}

static void repack_inputs(struct linker *linker, const struct packing *packing, const uint8_t *live)
{
    struct ir_shader *consumer = linker->consumer;
    uint8_t new_slots[IR_MAX_PORTS] = {0};
    unsigned others = 0;
    for (unsigned slot = 0; slot < consumer->input_count; slot++) {
        new_slots[slot] = others;
        others += !is_generic(&consumer->inputs[slot]);
    }
    ir_walk (instr, ir_main(consumer)) {
        ir_resolve_sources(instr);
        if (loads_generic(consumer, instr))
            load_packed(consumer, instr, &linker->varyings[instr->port.slot], live[instr->index],
                        others);
        else if (instr->op == IR_OP_LOAD_INPUT)
            instr->port.slot = new_slots[instr->port.slot];
    }
    for (unsigned slot = 0; slot < consumer->input_count; slot++) {
        if (!is_generic(&consumer->inputs[slot]))
            consumer->inputs[new_slots[slot]] = consumer->inputs[slot];
    }
    consumer->input_count = others;
    for (unsigned i = 0; i < packing->count; i++)
        ir_add_input(consumer, packing->ports[i]);
}

static bool pass_pack_inputs(struct ir_shader *consumer, struct linker *linker,
                             struct packing *packing)
{
    find_values(linker);
    struct util_arena *arena = util_arena_create();
    const uint8_t *live = pass_find_live(arena, consumer, UINT64_MAX, true);
    ir_walk (instr, ir_main(consumer)) {
        if (loads_generic(consumer, instr)) {
            linker->varyings[instr->port.slot].read |= (live[instr->index] & PASS_COMPONENTS)
                                                       << instr->port.component;
        }
    }
    for (int width = 4; width > 0; width--) {
        for (unsigned slot = 0; slot < consumer->input_count; slot++) {
            if (__builtin_popcount(linker->varyings[slot].read) == width)
                place_varying(packing, &consumer->inputs[slot], &linker->varyings[slot]);
        }
    }
    repack_inputs(linker, packing, live);
    util_arena_destroy(arena);
    return packing->count;
}

static bool feeds_only_the_consumer(const struct ir_port *port)
{
    return port->semantic == IR_SEMANTIC_COLOR || port->semantic == IR_SEMANTIC_BACK_COLOR ||
           port->semantic == IR_SEMANTIC_FOG || port->semantic == IR_SEMANTIC_TEXCOORD;
}

static bool pass_pack_outputs(struct ir_shader *producer, const struct ir_shader *consumer,
                              const struct packing *packing)
{
    uint64_t kept = 0;
    for (unsigned slot = 0; slot < producer->output_count; slot++) {
        const struct ir_port *port = &producer->outputs[slot];
        if (!is_generic(port) && (!feeds_only_the_consumer(port) || input_for(consumer, port) >= 0))
            kept |= UINT64_C(1) << slot;
    }
    bool changed = pass_keep_outputs(producer, kept);

    struct ir_builder builder = ir_builder_at_end(producer, ir_main(producer));
    for (unsigned i = 0; i < packing->count; i++) {
        unsigned slot = ir_add_output(producer, packing->ports[i]);
        const struct ir_ref *values = packing->values[i];
        /* One store for each run of components of one type. */
        for (unsigned first = 0, end = 1; first < packing->filled[i]; end++) {
            if (end < packing->filled[i] &&
                values[end].instr->type.base == values[first].instr->type.base)
                continue;
            ir_store_output(&builder, slot, first,
                            ir_vector(&builder, end - first, values + first));
            first = end;
        }
    }
    return changed;
}

static void tidy(struct ir_shader *shader, const struct compiler_options *options)
{
    PASS_RUN(shader, options, pass_simplify, PASS_EXACT);
    PASS_RUN(shader, options, pass_remove_dead_code);
}

void pass_link(struct ir_shader *producer, struct ir_shader *consumer,
               const struct compiler_options *options)
{
    pass_optimize(producer, options);
    if (options->level == 0) {
        pass_optimize(consumer, options);
        return;
    }

    struct util_arena *arena = util_arena_create();
    struct linker *linker = UTIL_NEW(arena, struct linker);
    struct packing *packing = UTIL_NEW(arena, struct packing);
    linker->producer = producer;
    linker->consumer = consumer;
    PASS_RUN(consumer, options, pass_inline);
    PASS_RUN(consumer, options, pass_propagate_varyings, linker);
    pass_optimize(consumer, options);
    PASS_RUN(consumer, options, pass_remove_unused_inputs);
    if (PASS_RUN(consumer, options, pass_pack_inputs, linker, packing))
        tidy(consumer, options);
    if (PASS_RUN(producer, options, pass_pack_outputs, consumer, packing))
        tidy(producer, options);
    util_arena_destroy(arena);
}
