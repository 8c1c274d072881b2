/* Lookups. A coordinate goes from its varying straight to the sampler if it can, and keeps fp32. */
#include "compiler/ir/builder.h"
#include "compiler/ppir/select.h"

static void check_texture(const struct ir_instr *instr)
{
    const struct ir_texture *texture = &instr->texture;
    const char *lacks = NULL;
    if (texture->op != IR_TEXTURE_SAMPLE || instr->type.base != IR_FLOAT)
        lacks = "texel fetches, gathers, texture queries or integer textures";
    else if (texture->target > COMPILER_TARGET_RECTANGLE)
        lacks = "array, buffer or multisample textures";
    else if (texture->sources[IR_SOURCE_COMPARE] >= 0)
        lacks = "shadow lookups";
    else if (texture->sources[IR_SOURCE_DDX] >= 0)
        lacks = "lookups with explicit gradients";
    else if (texture->sources[IR_SOURCE_OFFSET] >= 0)
        lacks = "lookups with an offset";
    if (lacks)
        util_fail(UTIL_LIMIT, "the GPU has no %s", lacks);
}

static unsigned sampler_index(struct compiler_mali_code *code, const struct ir_texture *texture)
{
    struct compiler_mali_sampler *samplers = code->fragment.samplers;
    for (unsigned i = 0; i < code->fragment.sampler_count; i++) {
        if (samplers[i].view == texture->view && samplers[i].sampler == texture->sampler)
            return i;
    }
    if (code->fragment.sampler_count == COMPILER_MALI_SAMPLERS)
        util_fail(UTIL_LIMIT, "it samples more than %d textures", COMPILER_MALI_SAMPLERS);
    samplers[code->fragment.sampler_count] =
        (struct compiler_mali_sampler){texture->view, texture->sampler};
    return code->fragment.sampler_count++;
}

/* Where the scalars are among the varyings, side by side, or -1. */
static int find_run(const struct compiler_mali_varyings *varyings, struct ppir_vector scalars)
{
    struct compiler_mali_source sources[4];
    for (unsigned i = 0; i < scalars.count; i++) {
        struct ppir_scalar scalar = scalars.lanes[i];
        if (scalar.kind != PPIR_INPUT || scalar.absolute || scalar.negate ||
            scalar.index >= 4 * COMPILER_MALI_VARYINGS)
            return -1;
        sources[i] = varyings->items[scalar.index / 4].sources[scalar.index % 4];
    }
    return backend_mali_find_run(varyings, sources, scalars.count);
}

/* Has the lookup read its coordinate from a varying, if one holds it. The projector may be absent,
 * and else the coordinate has two or three lanes. */
static bool read_directly(const struct compiler_mali_varyings *varyings, struct ppir_action *action,
                          struct ppir_vector coordinate, struct ppir_scalar projector)
{
    int first = find_run(varyings, coordinate);
    unsigned size = coordinate.count == 3 ? 4 : coordinate.count;
    enum ppir_input kind = action->cube ? PPIR_VARYING_CUBE : PPIR_VARYING;
    if (projector.kind) {
        struct ppir_scalar fourth = {(uint32_t)first + 3, .kind = PPIR_INPUT};
        bool in_fourth = first >= 0 && first % 4 == 0 && ppir_same_scalar(projector, fourth);
        kind = in_fourth || coordinate.count == 3 ? PPIR_VARYING_OVER_W : PPIR_VARYING_OVER_Z;
        size = 4;
        coordinate.lanes[coordinate.count++] = projector;
        first = in_fourth ? first : find_run(varyings, coordinate);
    }
    if (first < 0)
        return false;
    action->input = kind;
    action->first = first;
    action->size = size;
    return true;
}

/* Undoes a division of every lane by one scalar. */
static bool find_projection(const struct ppir_graph *graph, struct ppir_vector *coordinate,
                            struct ppir_scalar *projector)
{
    for (unsigned i = 0; i < coordinate->count; i++) {
        const struct ppir_operation *product = ppir_producer(graph, coordinate->lanes[i]);
        if (!product || product->action.opcode != PPIR_MUL)
            return false;
        unsigned lane = coordinate->lanes[i].index % 4;
        unsigned side = product->sources[0].lanes[lane].kind == PPIR_INPUT;
        struct ppir_scalar factor = product->sources[side].lanes[lane];
        const struct ppir_operation *reciprocal = ppir_producer(graph, factor);
        if (!reciprocal || reciprocal->action.opcode != PPIR_RCP)
            return false;
        struct ppir_scalar divisor = reciprocal->sources[0].lanes[factor.index % 4];
        if (i && !ppir_same_scalar(divisor, *projector))
            return false;
        *projector = divisor;
        coordinate->lanes[i] = product->sources[!side].lanes[lane];
    }
    return true;
}

/* Returns what the lookup must read from a register, which may be nothing. */
static struct ppir_vector select_coordinate(struct ppir_selector *selector,
                                            struct ppir_action *action,
                                            const struct ir_ref *sources)
{
    struct ppir_graph *graph = selector->graph;
    const struct compiler_mali_varyings *varyings = &selector->code->varyings;
    struct ppir_vector coordinate = ppir_read(selector, sources[IR_SOURCE_COORD]);
    struct ppir_scalar projector = ppir_read(selector, sources[IR_SOURCE_PROJECTOR]).lanes[0];
    bool can_project = !action->cube && coordinate.count > 1;
    if (projector.kind && (!can_project || projector.kind == PPIR_STEP)) {
        struct ppir_vector factor = ppir_unary(graph, PPIR_RCP, ppir_repeat(projector, 1));
        coordinate = ppir_binary(graph, PPIR_MUL, coordinate, factor);
        projector.kind = PPIR_ABSENT;
    }
    struct ppir_vector dividend = coordinate;
    struct ppir_scalar divisor = {0};
    if (read_directly(varyings, action, coordinate, projector) ||
        (can_project && !projector.kind && find_projection(graph, &dividend, &divisor) &&
         read_directly(varyings, action, dividend, divisor)))
        return (struct ppir_vector){0};
    action->input = action->cube ? PPIR_REGISTER_CUBE : PPIR_REGISTER;
    if (projector.kind) {
        action->input = coordinate.count == 2 ? PPIR_REGISTER_OVER_Z : PPIR_REGISTER_OVER_W;
        coordinate.lanes[coordinate.count++] = projector;
    }
    return coordinate;
}

static struct ppir_vector arrange_channels(struct ppir_graph *graph, struct ppir_vector texel,
                                           enum compiler_mali_channels channels)
{
    if (channels == COMPILER_MALI_RGBA)
        return texel;
    if (channels != COMPILER_MALI_OPAQUE) {
        texel.lanes[2] = ppir_number(graph, 0).lanes[0];
        texel.lanes[1] = texel.lanes[channels == COMPILER_MALI_RED_GREEN ? 3 : 2];
    }
    texel.lanes[3] = ppir_number(graph, 1).lanes[0];
    return texel;
}

struct ppir_vector ppir_select_texture(struct ppir_selector *selector, const struct ir_instr *instr)
{
    struct ir_ref sources[IR_SOURCE_COUNT];
    check_texture(instr);
    ir_texture_sources(instr, sources);
    struct ppir_action action = {
        .opcode = PPIR_SAMPLE,
        .cube = instr->texture.target == COMPILER_TARGET_CUBE,
        .explicit_lod = sources[IR_SOURCE_LOD].instr,
        .index = (int32_t)sampler_index(selector->code, &instr->texture),
    };
    struct ppir_vector coordinate = select_coordinate(selector, &action, sources);
    struct ppir_operation *sample = ppir_append(selector->graph, PPIR_SAMPLE, 4);
    sample->action = action;
    sample->sources[0] = coordinate;
    struct ppir_vector level =
        ppir_read(selector, sources[action.explicit_lod ? IR_SOURCE_LOD : IR_SOURCE_BIAS]);
    if (action.explicit_lod || !ppir_is_number(selector->graph, level.lanes[0], 0))
        sample->sources[1] = level;
    return arrange_channels(selector->graph, ppir_results(sample),
                            selector->key->channels[instr->texture.view]);
}
