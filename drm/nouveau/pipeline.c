/* A pipeline's methods, packed once. */
#include "drm/nouveau/nouveau.h"

#include <assert.h>
#include <stdlib.h>

/* The hardware's numbers for a stage's textures. */
enum { VERTEX_UNITS, GEOMETRY_UNITS, FRAGMENT_UNITS };

static const struct compiler_tesla_code *code_of(const struct device_pipeline *pipeline,
                                                 enum compiler_stage stage)
{
    const struct device_variant *variant = pipeline->variants[stage];
    return variant ? ((const struct nouveau_shader *)variant->code)->code : NULL;
}

static uint32_t *put_map(uint32_t *words, uint32_t size_place, uint32_t map_place,
                         const struct compiler_tesla_linkage *linkage)
{
    uint32_t map[COMPILER_TESLA_SLOTS / 4] = {0};
    for (uint32_t i = 0; i < linkage->count; i++)
        map[i / 4] |= (uint32_t)linkage->map[i] << i % 4 * 8;
    PUT_TO(size_place, linkage->count);
    return nouveau_put(words, map_place, map, UTIL_DIVIDE_UP(linkage->count, 4));
}

static uint32_t *put_vertex(uint32_t *words, const struct compiler_tesla_code *code,
                            bool primitive_id)
{
    /* The hardware draws nothing without an input, so such a program gets a constant one. */
    uint64_t attributes = code->vertex.attributes;
    if (!attributes && !code->vertex.vertex_id && !code->vertex.instance_id)
        attributes = 0xf;
    PUT(3D_VP_BUILTINS,
        PACK(3D_VP_BUILTINS_VERTEX_ID, code->vertex.vertex_id) |
            PACK(3D_VP_BUILTINS_ID_FROM_FIRST, code->vertex.vertex_id) |
            PACK(3D_VP_BUILTINS_INSTANCE_ID, code->vertex.instance_id) |
            PACK(3D_VP_BUILTINS_PRIMITIVE_ID, primitive_id),
        (uint32_t)attributes, (uint32_t)(attributes >> 32));
    PUT(3D_VP_REGISTERS, code->registers);
    return PUT(3D_VP_RESULTS, code->result_count);
}

static uint32_t *put_geometry(uint32_t *words, const struct compiler_tesla_code *code)
{
    PUT(3D_GP_REGISTERS, code->registers);
    PUT(3D_GP_RESULTS, code->result_count);
    PUT(3D_GP_PRIMITIVE, code->geometry.output_vertices);
    return PUT(3D_GP_VERTEX_COUNT, code->geometry.max_vertices);
}

static uint32_t *put_fragment(uint32_t *words, const struct compiler_tesla_code *code,
                              const struct compiler_tesla_linkage *linkage)
{
    PUT(3D_INTERPOLANTS,
        PACK(3D_INTERPOLANTS_COUNT, code->input_count) |
            PACK(3D_INTERPOLANTS_FIRST, linkage->first_input) |
            PACK(3D_INTERPOLANTS_SMOOTH, code->fragment.smooth_count) |
            PACK(3D_INTERPOLANTS_POSITION, code->fragment.position_mask),
        code->registers);
    PUT(3D_FP_RESULTS, code->result_count);
    PUT(3D_FP_CONTROL, PACK(3D_FP_CONTROL_MULTIPLE_RESULTS, code->fragment.multiple_results) |
                           PACK(3D_FP_CONTROL_EXPORTS_Z, code->fragment.exports_depth) |
                           PACK(3D_FP_CONTROL_DISCARDS, code->fragment.discards));
    PUT(3D_UNKNOWN_196C,
        code->fragment.exports_depth ? NOUVEAU_SETTING_UNKNOWN_196C_WITH_DEPTH : 0);
    PUT(3D_NOPERSPECTIVE, (uint32_t)linkage->linear, (uint32_t)(linkage->linear >> 32), 0, 0);
    uint32_t coordinates[COMPILER_TESLA_SLOTS / 8] = {0};
    for (uint32_t axis = 0; axis < 2; axis++) {
        uint32_t slot = linkage->point_coord[axis];
        coordinates[slot / 8] |= slot ? (axis + 1) << slot % 8 * 4 : 0;
    }
    return nouveau_put(words, AT(3D_POINT_COORD_MAP, 0), coordinates, UTIL_COUNT(coordinates));
}

/* A pass has one layer and one viewport, so a program chooses neither. */
static uint32_t *put_slots(uint32_t *words, const struct compiler_tesla_linkage *linkage,
                           bool has_geometry)
{
    PUT(3D_SLOT_VIEWPORT, linkage->viewport);
    return PUT(3D_GP_VIEWPORT_ENABLE, false,
               PACK(3D_SLOT_COLOR_FRONT, linkage->first_input) |
                   PACK(3D_SLOT_COLOR_BACK, linkage->first_input),
               PACK(3D_SLOT_CLIP_FIRST, 4) | PACK(3D_SLOT_CLIP_COUNT, linkage->distance_count),
               linkage->layer,
               PACK(3D_SLOT_POINT_SIZE_ENABLE, linkage->point_size != 0) |
                   PACK(3D_SLOT_POINT_SIZE_SLOT, linkage->point_size),
               has_geometry ? 0 : linkage->primitive_id);
}

/* Returns NULL if the stages do not link. */
static uint32_t *put_program(uint32_t *words, const struct nouveau_device *device,
                             const struct device_pipeline *pipeline)
{
    const struct compiler_tesla_code *vertex = code_of(pipeline, COMPILER_VERTEX);
    const struct compiler_tesla_code *geometry = code_of(pipeline, COMPILER_GEOMETRY);
    const struct compiler_tesla_code *fragment = code_of(pipeline, COMPILER_FRAGMENT);
    struct compiler_tesla_linkage linkage;
    if (!compiler_tesla_link(vertex, geometry ? geometry : fragment, &linkage))
        return NULL;
    words = put_vertex(words, vertex,
                       geometry ? geometry->geometry.primitive_id : linkage.primitive_id != 0);
    words = put_map(words, AT(3D_RESULT_MAP_SIZE, 0), AT(3D_RESULT_MAP, 0), &linkage);
    if (geometry) {
        if (!compiler_tesla_link(geometry, fragment, &linkage))
            return NULL;
        words = put_geometry(words, geometry);
        words = put_map(words, AT(3D_GP_RESULT_MAP_SIZE, 0), AT(3D_GP_RESULT_MAP, 0), &linkage);
    }
    PUT(3D_GP_ENABLE, geometry != NULL);
    words = put_slots(words, &linkage, geometry);
    bool seamless = false;
    util_for_each_bit (slot, device_samplers_read(pipeline->program))
        seamless |= pipeline->state.samplers[slot].seamless_cube;
    if (device->chipset >= nouveau_methods[NOUVEAU_3D_TEX_MISC].first_chipset)
        PUT(3D_TEX_MISC, PACK(3D_TEX_MISC_SEAMLESS, seamless));
    return put_fragment(words, fragment, &linkage);
}

/* Attribute i comes from array i. */
static uint32_t *put_formats(uint32_t *words, const struct device_pipeline *pipeline)
{
    uint32_t formats[COMPILER_MAX_ATTRIBUTES], per_instance[COMPILER_MAX_ATTRIBUTES] = {0};
    for (uint32_t i = 0; i < COMPILER_MAX_ATTRIBUTES; i++)
        formats[i] = nouveau_vertex_format((struct compiler_attribute){.count = 4}) |
                     FLAG(3D_ATTRIBUTE_CONSTANT);
    util_for_each_bit (i, pipeline->program->source->attributes_read) {
        struct compiler_attribute format =
            drm_fetched_format(&nouveau_family, pipeline->state.attributes[i]);
        formats[i] = nouveau_vertex_format(format) | PACK(3D_ATTRIBUTE_ARRAY, i);
        per_instance[i] = format.rate == COMPILER_PER_INSTANCE;
    }
    words = nouveau_put(words, AT(3D_ATTRIBUTE, 0), formats, COMPILER_MAX_ATTRIBUTES);
    return nouveau_put(words, AT(3D_ARRAY_PER_INSTANCE, 0), per_instance, COMPILER_MAX_ATTRIBUTES);
}

static uint32_t *put_tests(uint32_t *words, const struct compiler_depth_stencil *tests)
{
    static const uint32_t operations[] = {
        NOUVEAU_STENCIL_KEEP,           NOUVEAU_STENCIL_ZERO,          NOUVEAU_STENCIL_REPLACE,
        NOUVEAU_STENCIL_INCREMENT,      NOUVEAU_STENCIL_DECREMENT,     NOUVEAU_STENCIL_INVERT,
        NOUVEAU_STENCIL_INCREMENT_WRAP, NOUVEAU_STENCIL_DECREMENT_WRAP};
    PUT(3D_DEPTH_ENABLE, tests->depth_test);
    PUT(3D_DEPTH_WRITE, tests->depth_write);
    if (tests->depth_test)
        PUT(3D_DEPTH_FUNC, NOUVEAU_COMPARE_NEVER + tests->depth_compare);
    for (unsigned side = 0; side < 2; side++) {
        const struct compiler_stencil *stencil = &tests->stencil[side];
        if (tests->stencil_test)
            PUT_AT(3D_STENCIL_ENABLE, side, true, operations[stencil->fail],
                   operations[stencil->depth_fail], operations[stencil->pass],
                   NOUVEAU_COMPARE_NEVER + stencil->compare);
        else
            PUT_AT(3D_STENCIL_ENABLE, side, false);
    }
    return words;
}

static uint32_t factor(enum compiler_blend_factor which)
{
    static const uint32_t factors[] = {
        NOUVEAU_FACTOR_ZERO,           NOUVEAU_FACTOR_SOURCE_COLOR,  NOUVEAU_FACTOR_SOURCE_ALPHA,
        NOUVEAU_FACTOR_TARGET_COLOR,   NOUVEAU_FACTOR_TARGET_ALPHA,  NOUVEAU_FACTOR_CONSTANT_COLOR,
        NOUVEAU_FACTOR_CONSTANT_ALPHA, NOUVEAU_FACTOR_ALPHA_SATURATE};
    return factors[which / 2] + which % 2;
}

/* The targets that blend share one function, that of the first. */
static uint32_t *put_blends(uint32_t *words, const struct device_pipeline *pipeline)
{
    static const uint32_t equations[] = {NOUVEAU_EQUATION_ADD, NOUVEAU_EQUATION_SUBTRACT,
                                         NOUVEAU_EQUATION_REVERSE_SUBTRACT,
                                         NOUVEAU_EQUATION_MINIMUM, NOUVEAU_EQUATION_MAXIMUM};
    const struct compiler_color_target *first = NULL;
    uint32_t blends[COMPILER_MAX_TARGETS] = {0}, masks[COMPILER_MAX_TARGETS] = {0};
    uint32_t written = code_of(pipeline, COMPILER_FRAGMENT)->fragment.color_mask;
    for (unsigned i = COMPILER_MAX_TARGETS; i--;) {
        const struct compiler_color_target *target = &pipeline->state.targets[i];
        if (!target->format || !(written & 1U << i))
            continue;
        util_for_each_bit (channel, target->write_mask)
            masks[i] |= 1U << 4 * channel;
        blends[i] = target->blend && util_format_info(target->format)->type <= UTIL_SFLOAT;
        first = blends[i] ? target : first;
    }
    words = nouveau_put(words, AT(3D_BLEND_ENABLE, 0), blends, COMPILER_MAX_TARGETS);
    words = nouveau_put(words, AT(3D_COLOR_MASK, 0), masks, COMPILER_MAX_TARGETS);
    if (first) {
        PUT(3D_BLEND_EQUATION, equations[first->color.op], factor(first->color.source),
            factor(first->color.target), equations[first->alpha.op], factor(first->alpha.source));
        PUT_AT(3D_BLEND_TARGET, 1, factor(first->alpha.target));
    }
    return PUT(3D_MULTISAMPLE_CTRL,
               PACK(3D_MULTISAMPLE_CTRL_ALPHA_TO_COVERAGE, pipeline->state.alpha_to_coverage));
}

static void add_stage(struct nouveau_pipeline *prepared, const struct device_pipeline *pipeline,
                      enum compiler_stage which)
{
#define GRAPHICS(start, units)                                                                     \
    {                                                                                              \
        AT(start, 0), AT(3D_BIND_TIC, units), AT(3D_BIND_TSC, units)                               \
    }
    static const uint32_t places[COMPILER_STAGE_COUNT][3] = {
        [COMPILER_VERTEX] = GRAPHICS(3D_VP_START, VERTEX_UNITS),
        [COMPILER_FRAGMENT] = GRAPHICS(3D_FP_START, FRAGMENT_UNITS),
        [COMPILER_GEOMETRY] = GRAPHICS(3D_GP_START, GEOMETRY_UNITS),
        [COMPILER_COMPUTE] = {AT(COMPUTE_START, 0), AT(COMPUTE_BIND_TIC, 0),
                              AT(COMPUTE_BIND_TSC, 0)}};
    const struct nouveau_shader *shader = pipeline->variants[which]->code;
    const struct compiler_tesla_code *code = shader->code;
    struct nouveau_stage *stage = &prepared->stages[prepared->stage_count++];
    *stage =
        (struct nouveau_stage){*shader, places[which][0], places[which][1], places[which][2], {0}};
    for (uint32_t i = 0; i < code->sampler_count; i++)
        stage->samplers[i] = nouveau_describe_sampler(
            pipeline->state.samplers[code->samplers[i].sampler],
            code->samplers[i].compares && pipeline->state.samplers[code->samplers[i].view].format);
    prepared->counts_vertices |= code->vertex.vertex_id;
    prepared->sampler_count += code->sampler_count;
    for (unsigned kind = 0; kind < NOUVEAU_SCRATCH_KINDS; kind++)
        prepared->scratch_logs[kind] =
            UTIL_MAX(prepared->scratch_logs[kind], nouveau_scratch_log(code, kind));
}

void *nouveau_prepare(const struct drm_device *device, const struct device_pipeline *pipeline)
{
    struct nouveau_pipeline *prepared = calloc(1, sizeof(*prepared));
    if (!prepared)
        return NULL;
    for (unsigned stage = 0; stage < COMPILER_STAGE_COUNT; stage++)
        if (pipeline->variants[stage])
            add_stage(prepared, pipeline, stage);
    if (pipeline->variants[COMPILER_COMPUTE])
        return prepared;

    uint32_t *ends[NOUVEAU_RUNS];
    ends[NOUVEAU_PROGRAM] = put_program(prepared->words, nouveau_device(device), pipeline);
    if (!ends[NOUVEAU_PROGRAM]) {
        free(prepared);
        return NULL;
    }
    ends[NOUVEAU_FORMATS] = put_formats(ends[NOUVEAU_PROGRAM], pipeline);
    ends[NOUVEAU_TESTS] = put_tests(ends[NOUVEAU_FORMATS], &pipeline->state.depth_stencil);
    ends[NOUVEAU_BLENDS] = put_blends(ends[NOUVEAU_TESTS], pipeline);
    for (unsigned run = 0; run < NOUVEAU_RUNS; run++) {
        const uint32_t *start = prepared->words + prepared->starts[run];
        prepared->starts[run + 1] = (uint32_t)(ends[run] - prepared->words);
        prepared->hashes[run] = util_hash(start, (size_t)(ends[run] - start) * sizeof(*start));
    }
    assert(prepared->starts[NOUVEAU_RUNS] <= NOUVEAU_PIPELINE_WORDS);
    return prepared;
}
