/*
 * Lays out a Mali's varyings. They come from the program as it was linked, and not from a variant,
 * so that any vertex variant meets any fragment variant.
 *
 * A coordinate keeps its precision only if one load takes it to the sampler, and a load cannot
 * swizzle. So coordinates are placed first, each in the order that its lookup wants.
 */
#include "compiler/backend/mali.h"
#include "compiler/backend/stage.h"
#include "compiler/passes/edit.h"
#include "compiler/passes/liveness.h"

#include <string.h>

struct placer {
    const struct ir_shader *vertex, *fragment;
    struct compiler_mali_varyings *varyings;
    uint8_t read[IR_MAX_PORTS];  /* masks of components, by input */
    uint8_t other[IR_MAX_PORTS]; /* those read by more than a lookup that has been placed */
};

static bool same_source(struct compiler_mali_source a, struct compiler_mali_source b)
{
    return a.semantic == b.semantic && a.index == b.index && a.component == b.component;
}

static unsigned load_size(unsigned count)
{
    return count == 3 ? 4 : count;
}

int backend_mali_find_run(const struct compiler_mali_varyings *varyings,
                          const struct compiler_mali_source *sources, unsigned count)
{
    for (unsigned i = 0; i < varyings->count; i++) {
        const struct compiler_mali_varying *varying = &varyings->items[i];
        for (unsigned first = 0; first + count <= varying->components; first += load_size(count)) {
            unsigned same = 0;
            while (same < count && same_source(varying->sources[first + same], sources[same]))
                same++;
            if (same == count)
                return (int)(4 * i + first);
        }
    }
    return -1;
}

static struct compiler_mali_source source_of(const struct placer *placer, struct ir_port port,
                                             unsigned component)
{
    const struct ir_shader *vertex = placer->vertex;
    int slot = vertex
                   ? ir_find_port(vertex->outputs, vertex->output_count, port.semantic, port.index)
                   : -1;
    return (struct compiler_mali_source){port.semantic, port.index,
                                         slot < 0 ? COMPILER_MALI_NONE : slot, component};
}

/* Returns false if there is no room. */
static bool add_run(struct compiler_mali_varyings *varyings,
                    const struct compiler_mali_source *sources, unsigned count, bool half)
{
    int found = backend_mali_find_run(varyings, sources, count);
    unsigned i = found < 0 ? 0 : (unsigned)found / 4;
    while (found < 0 && i < varyings->count &&
           (varyings->items[i].components + count > 4 ||
            varyings->items[i].components % load_size(count)))
        i++;
    if (i == COMPILER_MALI_VARYINGS)
        return false;
    struct compiler_mali_varying *varying = &varyings->items[i];
    if (i == varyings->count)
        varyings->items[varyings->count++] = (struct compiler_mali_varying){.half = true};
    varying->half &= half;
    if (found < 0) {
        memcpy(varying->sources + varying->components, sources, count * sizeof(*sources));
        varying->components += count;
    }
    return true;
}

/* Gives the coordinate and any projector, if they are all inputs. Returns how many there are. */
static unsigned find_coordinate(const struct ir_instr *lookup, struct ir_ref parts[5])
{
    struct ir_ref sources[IR_SOURCE_COUNT];
    unsigned count = 0;
    ir_texture_sources(lookup, sources);
    for (; count < sources[IR_SOURCE_COORD].count; count++)
        parts[count] = pass_origin(ir_channel(sources[IR_SOURCE_COORD], count));
    if (sources[IR_SOURCE_PROJECTOR].instr)
        parts[count++] = pass_origin(sources[IR_SOURCE_PROJECTOR]);
    for (unsigned i = 0; i < count; i++) {
        if (parts[i].instr->op != IR_OP_LOAD_INPUT)
            return 0;
    }
    return count <= 4 ? count : 0;
}

static unsigned component_of(struct ir_ref input)
{
    return input.instr->port.component + input.swizzle[0];
}

/* Whether the input's own varying serves the lookup. A projector may also be the fourth. */
static bool is_in_place(const struct placer *placer, const struct ir_ref *parts, unsigned count,
                        bool projects)
{
    unsigned slot = parts[0].instr->port.slot, first = component_of(parts[0]);
    for (unsigned i = 1; i < count; i++) {
        bool last = projects && i == count - 1 && !first && component_of(parts[i]) == 3;
        if (parts[i].instr->port.slot != slot || (component_of(parts[i]) != first + i && !last))
            return false;
    }
    return first % load_size(count) == 0 && (!projects || placer->read[slot] >> 2);
}

struct coordinate {
    struct compiler_mali_source sources[4];
    unsigned count;
};

static void add_input(struct placer *placer, struct ir_port port, unsigned mask, bool half)
{
    struct compiler_mali_varyings *varyings = placer->varyings;
    if (!mask)
        return;
    if (varyings->count == COMPILER_MALI_VARYINGS)
        util_fail(UTIL_LIMIT, "the GPU has %d vectors for varyings, and the program needs more",
                  COMPILER_MALI_VARYINGS);
    struct compiler_mali_varying *varying = &varyings->items[varyings->count++];
    *varying = (struct compiler_mali_varying){32 - __builtin_clz(mask), half, {{0}}};
    for (unsigned i = 0; i < varying->components; i++)
        varying->sources[i] = source_of(placer, port, i);
}

/* With `rearranges`, coordinates may take the room of inputs. Returns false if that ran out. */
static bool place_inputs(struct placer *placer, struct util_arena *arena, bool rearranges)
{
    const struct ir_shader *fragment = placer->fragment;
    UTIL_ARRAY(struct coordinate) moved = {0};
    uint64_t precise = 0;
    memset(placer->other, 0, sizeof(placer->other));
    placer->varyings->count = 0;
    ir_walk (instr, ir_main(fragment)) {
        struct ir_ref parts[5];
        unsigned count = instr->op == IR_OP_TEXTURE ? find_coordinate(instr, parts) : 0;
        bool projects = count && instr->texture.sources[IR_SOURCE_PROJECTOR] >= 0;
        bool moves = count && !is_in_place(placer, parts, count, projects);
        struct coordinate coordinate = {.count = count};
        for (unsigned i = 0; i < count; i++) {
            unsigned slot = parts[i].instr->port.slot;
            coordinate.sources[i] =
                source_of(placer, fragment->inputs[slot], component_of(parts[i]));
            precise |= UINT64_C(1) << slot;
        }
        if (moves)
            UTIL_PUSH(arena, moved, coordinate);
        for (unsigned k = 0; k < instr->source_count && instr->op != IR_OP_VECTOR; k++) {
            if (moves && rearranges &&
                ((int)k == instr->texture.sources[IR_SOURCE_COORD] ||
                 (int)k == instr->texture.sources[IR_SOURCE_PROJECTOR]))
                continue;
            for (unsigned i = 0; i < instr->sources[k].count; i++) {
                struct ir_ref part = pass_origin(ir_channel(instr->sources[k], i));
                if (part.instr->op == IR_OP_LOAD_INPUT)
                    placer->other[part.instr->port.slot] |= 1u << component_of(part);
            }
        }
    }

    for (uint32_t slot = 0; slot < fragment->input_count; slot++) {
        struct ir_port port = fragment->inputs[slot];
        unsigned mask = placer->read[slot] & placer->other[slot];
        bool half = port.precision != IR_HIGH && !(precise >> slot & 1);
        add_input(placer, port, mask, half);
        if (port.semantic != IR_SEMANTIC_COLOR)
            continue;
        port.semantic = IR_SEMANTIC_BACK_COLOR;
        if (!placer->vertex || source_of(placer, port, 0).slot != COMPILER_MALI_NONE)
            add_input(placer, port, placer->read[slot], half);
    }
    bool fits = true;
    for (uint32_t i = 0; i < moved.count; i++)
        fits &= add_run(placer->varyings, moved.items[i].sources, moved.items[i].count, false);
    return fits;
}

static void place_outputs(struct placer *placer)
{
    const struct ir_shader *vertex = placer->vertex;
    uint8_t written[IR_MAX_PORTS] = {0};
    backend_find_written(vertex, written);
    for (uint32_t slot = 0; slot < vertex->output_count; slot++) {
        struct ir_port port = vertex->outputs[slot];
        if (port.semantic != IR_SEMANTIC_POSITION && port.semantic != IR_SEMANTIC_POINT_SIZE)
            add_input(placer, port, written[slot], false);
    }
}

void backend_mali_place_varyings(struct util_arena *arena, const struct compiler_program *program,
                                 struct compiler_mali_varyings *varyings)
{
    struct placer placer = {.vertex = program->stages[COMPILER_VERTEX],
                            .fragment = program->stages[COMPILER_FRAGMENT],
                            .varyings = varyings};
    *varyings = (struct compiler_mali_varyings){0};
    if (!placer.fragment) {
        place_outputs(&placer);
        return;
    }
    const uint8_t *live = pass_find_live(arena, placer.fragment, UINT64_MAX, true);
    ir_walk (instr, ir_main(placer.fragment)) {
        if (instr->op == IR_OP_LOAD_INPUT)
            placer.read[instr->port.slot] |= (live[instr->index] & PASS_COMPONENTS)
                                             << instr->port.component;
    }
    if (!place_inputs(&placer, arena, true))
        place_inputs(&placer, arena, false);
}
