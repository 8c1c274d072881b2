/*
 * Gives each varying its locations. They come from the program as it was linked, and not from a
 * variant, so that any vertex variant meets any fragment variant.
 */
#include "compiler/backend/stage.h"
#include "compiler/ir3/compile.h"
#include "compiler/passes/liveness.h"

const struct ir3_varying *ir3_find_varying(const struct ir3_varyings *varyings, unsigned semantic,
                                           unsigned index)
{
    for (unsigned i = 0; i < varyings->count; i++) {
        if (varyings->items[i].semantic == semantic && varyings->items[i].index == index)
            return &varyings->items[i];
    }
    return NULL;
}

/* The hardware stores a varying's components from the first, without gaps. */
static void add(struct ir3_varyings *varyings, unsigned semantic, unsigned index, unsigned mask)
{
    if (!mask || ir3_find_varying(varyings, semantic, index))
        return;
    if (varyings->count == COMPILER_ADRENO_VARYINGS)
        util_fail(UTIL_LIMIT,
                  "the GPU has %d vectors for varyings, the point coordinate included, and the "
                  "program needs more",
                  COMPILER_ADRENO_VARYINGS);
    unsigned components = 32 - __builtin_clz(mask);
    varyings->items[varyings->count++] =
        (struct ir3_varying){semantic, index, varyings->locations, components};
    varyings->locations += components;
}

static void place_outputs(const struct ir_shader *vertex, struct ir3_varyings *varyings)
{
    uint8_t written[IR_MAX_PORTS] = {0};
    backend_find_written(vertex, written);
    for (uint32_t slot = 0; slot < vertex->output_count; slot++) {
        const struct ir_port *port = &vertex->outputs[slot];
        if (port->semantic != IR_SEMANTIC_POSITION && port->semantic != IR_SEMANTIC_POINT_SIZE)
            add(varyings, port->semantic, port->index, written[slot]);
    }
}

void ir3_place_varyings(struct util_arena *arena, const struct compiler_program *program,
                        struct ir3_varyings *varyings)
{
    const struct ir_shader *vertex = program->stages[COMPILER_VERTEX];
    const struct ir_shader *fragment = program->stages[COMPILER_FRAGMENT];
    if (!fragment) {
        place_outputs(vertex, varyings);
        return;
    }
    const uint8_t *live = pass_find_live(arena, fragment, UINT64_MAX, true);
    uint8_t read[IR_MAX_PORTS] = {0}, point_coord = 0;
    ir_walk (instr, ir_main(fragment)) {
        unsigned components = live[instr->index] & PASS_COMPONENTS;
        if (instr->op == IR_OP_LOAD_INPUT)
            read[instr->port.slot] |= components << instr->port.component;
        if (instr->op == IR_OP_LOAD_SYSTEM && instr->system == IR_SYSTEM_POINT_COORD && components)
            point_coord = 3;
    }
    for (uint32_t slot = 0; slot < fragment->input_count; slot++)
        add(varyings, fragment->inputs[slot].semantic, fragment->inputs[slot].index, read[slot]);
    add(varyings, IR_SEMANTIC_COUNT, 0, point_coord);
    for (uint32_t slot = 0; slot < fragment->input_count; slot++) {
        const struct ir_port *port = &fragment->inputs[slot];
        if (port->semantic == IR_SEMANTIC_COLOR &&
            (!vertex || ir_find_port(vertex->outputs, vertex->output_count, IR_SEMANTIC_BACK_COLOR,
                                     port->index) >= 0))
            add(varyings, IR_SEMANTIC_BACK_COLOR, port->index, read[slot]);
    }
}
