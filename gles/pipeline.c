/* Translates GL's state into the device's, as far as it is dirty. */
#include "gles/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int index_of(const GLenum *names, size_t count, GLenum name)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] == name)
            return (int)i;
    return -1;
}

int gles_translate_compare(GLenum function)
{
    return function >= GL_NEVER && function <= GL_ALWAYS ? (int)(function - GL_NEVER) : -1;
}

int gles_translate_stencil_op(GLenum op)
{
    static const GLenum names[] = {
        [COMPILER_STENCIL_KEEP] = GL_KEEP,
        [COMPILER_STENCIL_ZERO] = GL_ZERO,
        [COMPILER_STENCIL_REPLACE] = GL_REPLACE,
        [COMPILER_STENCIL_INCREMENT] = GL_INCR,
        [COMPILER_STENCIL_DECREMENT] = GL_DECR,
        [COMPILER_STENCIL_INVERT] = GL_INVERT,
        [COMPILER_STENCIL_INCREMENT_WRAP] = GL_INCR_WRAP,
        [COMPILER_STENCIL_DECREMENT_WRAP] = GL_DECR_WRAP,
    };
    return index_of(names, UTIL_COUNT(names), op);
}

int gles_translate_blend_op(GLenum equation)
{
    static const GLenum names[] = {
        [COMPILER_BLEND_ADD] = GL_FUNC_ADD,
        [COMPILER_BLEND_SUBTRACT] = GL_FUNC_SUBTRACT,
        [COMPILER_BLEND_REVERSE_SUBTRACT] = GL_FUNC_REVERSE_SUBTRACT,
        [COMPILER_BLEND_MIN] = GL_MIN_EXT,
        [COMPILER_BLEND_MAX] = GL_MAX_EXT,
    };
    return index_of(names, UTIL_COUNT(names), equation);
}

int gles_translate_blend_factor(GLenum factor)
{
    static const GLenum names[] = {
        [COMPILER_FACTOR_ZERO] = GL_ZERO,
        [COMPILER_FACTOR_ONE] = GL_ONE,
        [COMPILER_FACTOR_SOURCE_COLOR] = GL_SRC_COLOR,
        [COMPILER_FACTOR_INVERSE_SOURCE_COLOR] = GL_ONE_MINUS_SRC_COLOR,
        [COMPILER_FACTOR_SOURCE_ALPHA] = GL_SRC_ALPHA,
        [COMPILER_FACTOR_INVERSE_SOURCE_ALPHA] = GL_ONE_MINUS_SRC_ALPHA,
        [COMPILER_FACTOR_TARGET_COLOR] = GL_DST_COLOR,
        [COMPILER_FACTOR_INVERSE_TARGET_COLOR] = GL_ONE_MINUS_DST_COLOR,
        [COMPILER_FACTOR_TARGET_ALPHA] = GL_DST_ALPHA,
        [COMPILER_FACTOR_INVERSE_TARGET_ALPHA] = GL_ONE_MINUS_DST_ALPHA,
        [COMPILER_FACTOR_CONSTANT_COLOR] = GL_CONSTANT_COLOR,
        [COMPILER_FACTOR_INVERSE_CONSTANT_COLOR] = GL_ONE_MINUS_CONSTANT_COLOR,
        [COMPILER_FACTOR_CONSTANT_ALPHA] = GL_CONSTANT_ALPHA,
        [COMPILER_FACTOR_INVERSE_CONSTANT_ALPHA] = GL_ONE_MINUS_CONSTANT_ALPHA,
        [COMPILER_FACTOR_SOURCE_ALPHA_SATURATE] = GL_SRC_ALPHA_SATURATE,
    };
    return index_of(names, UTIL_COUNT(names), factor);
}

/* Sets a part of the pipeline's state, and forgets the pipeline only if that differs. */
#define UPDATE(translated, field, value)                                                           \
    do {                                                                                           \
        __typeof__((translated)->state.field) new_value = (value);                                 \
        if (memcmp(&(translated)->state.field, &new_value, sizeof(new_value)) != 0) {              \
            (translated)->state.field = new_value;                                                 \
            (translated)->pipeline = NULL;                                                         \
        }                                                                                          \
    } while (0)

/* Returns whether the holder changed. */
static bool hold(struct device_resource **holder, struct device_resource *resource)
{
    if (*holder == resource)
        return false;
    device_resource_unref(*holder);
    *holder = device_resource_ref(resource);
    return true;
}

static struct compiler_blend translate_blend(const struct gles_blend *blend)
{
    return (struct compiler_blend){gles_translate_blend_op(blend->equation),
                                   gles_translate_blend_factor(blend->source),
                                   gles_translate_blend_factor(blend->target)};
}

/* What is switched off stays zero, so that it tells no two pipelines apart. */
static void translate_fragment(const struct gles_state *state, const struct gles_visual *visual,
                               struct gles_translated *translated)
{
    struct compiler_color_target color = {visual->color_format, state->color_mask, 0, {0}, {0}};
    if (state->blend) {
        color.blend = true;
        color.color = translate_blend(&state->blend_rgb);
        color.alpha = translate_blend(&state->blend_alpha);
    }
    struct compiler_depth_stencil tests = {0};
    if (state->depth_test && visual->depth_bits) {
        tests.depth_test = true;
        tests.depth_compare = gles_translate_compare(state->depth_function);
        tests.depth_write = state->depth_write;
    }
    tests.stencil_test = state->stencil_test && visual->stencil_bits;
    for (unsigned side = 0; tests.stencil_test && side < 2; side++) {
        const struct gles_stencil_face *face = &state->stencil[side];
        tests.stencil[side] = (struct compiler_stencil){
            gles_translate_compare(face->function), gles_translate_stencil_op(face->fail),
            gles_translate_stencil_op(face->depth_fail), gles_translate_stencil_op(face->pass)};
    }
    UPDATE(translated, targets[0],
           visual->color_format ? color : (struct compiler_color_target){0});
    UPDATE(translated, depth_stencil, tests);
    UPDATE(translated, depth_format, visual->depth_stencil_format);
    UPDATE(translated, samples, visual->samples);
    UPDATE(translated, alpha_to_coverage, state->alpha_to_coverage && visual->samples > 1);
}

struct device_rect gles_scissored(const struct gles_context *context)
{
    const struct gles_target *target = &context->pass.target;
    if (!context->state.scissor_test)
        return (struct device_rect){0, 0, target->width, target->height};
    struct device_rect rect = context->state.scissor;
    gles_clip_rect(&rect, target->width, target->height);
    return rect;
}

static uint8_t sample_mask(const struct gles_state *state, uint32_t samples)
{
    unsigned all = (1u << samples) - 1;
    if (samples == 1 || !state->sample_coverage)
        return UINT8_MAX;
    unsigned mask = (1u << lroundf(state->coverage_value * (float)samples)) - 1;
    return state->coverage_invert ? all & ~mask : mask;
}

static void translate_dynamic(struct gles_context *context)
{
    const struct gles_state *state = &context->state;
    const struct gles_visual *visual = &context->pass.target.visual;
    struct device_dynamic_state *dynamic = &context->translated.bindings.dynamic;
    *dynamic = (struct device_dynamic_state){
        .viewport = state->viewport,
        .scissor = gles_scissored(context),
        .depth_near = state->depth_range[0],
        .depth_far = state->depth_range[1],
        .offset_factor = state->polygon_offset ? state->offset_factor : 0,
        .offset_units = state->polygon_offset ? state->offset_units : 0,
        .line_width = UTIL_CLAMP(state->line_width, 1, context->caps->max_line_width),
        .front_clockwise = state->front_face == GL_CW,
        .sample_mask = sample_mask(state, visual->samples),
    };
    /* A unit is a step of the depth image, which may be coarser than the merged one. */
    if (context->pass.merged && visual->depth_bits == 16)
        dynamic->offset_units *= 256;
    if (state->cull_face)
        dynamic->cull = (state->cull_mode != GL_BACK ? DEVICE_CULL_FRONT : 0) |
                        (state->cull_mode != GL_FRONT ? DEVICE_CULL_BACK : 0);
    bool unclamped = gles_storage_is_float(visual->color_format);
    for (unsigned i = 0; i < 4; i++)
        dynamic->blend_color[i] =
            unclamped ? state->blend_color[i] : UTIL_CLAMP(state->blend_color[i], 0, 1);
    for (unsigned side = 0; side < 2; side++) {
        dynamic->stencil[side].reference = UTIL_CLAMP(state->stencil[side].reference, 0, UINT8_MAX);
        dynamic->stencil[side].compare_mask = state->stencil[side].compare_mask;
        dynamic->stencil[side].write_mask = state->stencil[side].write_mask;
    }
    context->translated.changes |= DEVICE_CHANGED_DYNAMIC;
}

static bool translate_attributes(struct gles_context *context)
{
    static const struct compiler_attribute constant = {.rate = COMPILER_PER_DRAW, .count = 4};
    static const float nothing[4] = {0, 0, 0, 1};
    struct gles_translated *translated = &context->translated;
    const struct gles_vertex_array *array = context->vertex_array;
    uint32_t read = context->executable->linked->attributes_read;

    util_for_each_bit (i, translated->held_attributes & ~read) {
        hold(&translated->bindings.attributes[i].data.buffer, NULL);
        UPDATE(translated, attributes[i], (struct compiler_attribute){0});
    }
    translated->held_attributes = read;
    translated->changes |= DEVICE_CHANGED_ATTRIBUTES;
    util_for_each_bit (i, read) {
        const struct gles_attribute *attribute = &array->attributes[i];
        const struct gles_buffer *buffer = attribute->enabled ? attribute->buffer : NULL;
        if (!gles_check(context, !buffer || !buffer->mapped, GL_INVALID_OPERATION,
                        "the buffer of attribute %u is mapped", i))
            return false;
        /* An array with nothing behind it reads as one that has ended. */
        bool fetched = buffer ? buffer->size != 0 : attribute->enabled && attribute->in_memory;
        struct device_data *data = &translated->bindings.attributes[i].data;
        hold(&data->buffer, buffer ? buffer->resource : NULL);
        data->offset = data->buffer ? (size_t)attribute->pointer : 0;
        data->memory = data->buffer         ? NULL
                       : fetched            ? attribute->pointer
                       : attribute->enabled ? nothing
                                            : context->attribute_values[i];
        translated->bindings.attributes[i].stride = fetched ? attribute->step : 0;
        UPDATE(translated, attributes[i], fetched ? attribute->format : constant);
    }
    hold(&translated->indices, array->elements ? array->elements->resource : NULL);
    translated->has_index_buffer = array->elements != NULL;
    translated->index_buffer_mapped = array->elements && array->elements->mapped;
    return true;
}

static uint8_t translate_wrap(GLenum wrap)
{
    return wrap == GL_REPEAT          ? COMPILER_WRAP_REPEAT
           : wrap == GL_CLAMP_TO_EDGE ? COMPILER_WRAP_CLAMP_TO_EDGE
                                      : COMPILER_WRAP_MIRROR;
}

static struct compiler_sampler translate_sampler(const struct gles_texture *texture)
{
    const struct gles_format *format = texture->images[0][0].format;
    GLenum min = texture->min_filter;
    bool linear =
        min == GL_LINEAR || min == GL_LINEAR_MIPMAP_NEAREST || min == GL_LINEAR_MIPMAP_LINEAR;
    bool between_levels = min == GL_NEAREST_MIPMAP_LINEAR || min == GL_LINEAR_MIPMAP_LINEAR;
    return (struct compiler_sampler){
        .format = format->storage,
        .wrap = {translate_wrap(texture->wrap_s), translate_wrap(texture->wrap_t)},
        .min_filter = linear ? COMPILER_LINEAR : COMPILER_NEAREST,
        .mag_filter = texture->mag_filter == GL_LINEAR ? COMPILER_LINEAR : COMPILER_NEAREST,
        .mipmap = between_levels                       ? COMPILER_MIPMAP_LINEAR
                  : gles_texture_uses_mipmaps(texture) ? COMPILER_MIPMAP_NEAREST
                                                       : COMPILER_MIPMAP_NONE,
        .depth_as_luminance = !gles_format_is_color(format),
    };
}

static uint32_t samplers_read(const struct gles_executable *executable)
{
    const uint32_t *read = executable->linked->samplers_read;
    return read[COMPILER_VERTEX] | read[COMPILER_FRAGMENT];
}

static struct gles_texture *sampled_texture(const struct gles_context *context,
                                            const struct gles_executable *executable, uint32_t slot)
{
    return context->textures[executable->sampler_units[slot]][executable->sampler_kinds[slot]];
}

static bool translate_textures(struct gles_context *context)
{
    struct gles_translated *translated = &context->translated;
    const struct gles_executable *executable = context->executable;
    int conflict = gles_sampler_conflict(executable);
    if (!gles_check(context, conflict < 0, GL_INVALID_OPERATION,
                    "samplers of two types use texture unit %d", conflict))
        return false;

    uint32_t read = samplers_read(executable);
    util_for_each_bit (slot, translated->held_textures & ~read) {
        hold(&translated->bindings.textures[slot].resource, NULL);
        UPDATE(translated, samplers[slot], (struct compiler_sampler){0});
    }
    translated->held_textures = read;
    translated->has_shadow = false;
    util_for_each_bit (slot, read) {
        struct gles_texture *texture = sampled_texture(context, executable, slot);
        struct device_resource *resource;
        if (!gles_check_device(context, gles_texture_prepare(context, texture, &resource)))
            return false;
        if (hold(&translated->bindings.textures[slot].resource, resource))
            translated->changes |= DEVICE_CHANGED_TEXTURES;
        translated->has_shadow |= resource && resource == texture->shadow;
        UPDATE(translated, samplers[slot],
               resource ? translate_sampler(texture) : (struct compiler_sampler){0});
    }
    return true;
}

static bool translate_objects(struct gles_context *context)
{
    GLES_LOCKED(context);
    if (context->dirty & GLES_DIRTY_ATTRIBUTES && !translate_attributes(context))
        return false;
    return !(context->dirty & GLES_DIRTY_TEXTURES) || translate_textures(context);
}

static bool translate_program(struct gles_context *context)
{
    const struct gles_executable *executable = context->executable;
    struct gles_translated *translated = &context->translated;
    size_t size = executable->linked->uniform_slots[0] * sizeof(*executable->values);
    bool copied = executable->linked->depth_range_slot >= 0;
    free(translated->uniform_copy);
    translated->uniform_copy = copied ? malloc(size) : NULL;
    translated->bindings.uniforms[0].data = copied ? translated->uniform_copy : executable->values;
    translated->bindings.uniforms[0].size = size;
    translated->pipeline = NULL;
    translated->changes |= DEVICE_CHANGED_UNIFORMS | DEVICE_CHANGED_TEXTURES;
    context->dirty |= GLES_DIRTY_TEXTURES;
    if (executable->linked->attributes_read != translated->held_attributes)
        context->dirty |= GLES_DIRTY_ATTRIBUTES;
    return gles_check_memory(context, translated->bindings.uniforms[0].data);
}

static bool find_pipeline(struct gles_context *context)
{
    struct gles_translated *translated = &context->translated;
    bool recompiled = false;
    translated->pipeline =
        device_pipeline_get(context->executable->code, &translated->state, &recompiled);
    if (recompiled)
        gles_message(context, GLES_MESSAGE_RECOMPILED,
                     "program %u is recompiled, because a format or the sampler, depth, stencil or "
                     "blend state differs from its earlier draws",
                     context->program->base.object.name);
    if (!translated->pipeline)
        context->dirty |= GLES_DIRTY_FRAGMENT; /* so that the next draw tries again */
    return gles_check_memory(context, translated->pipeline);
}

bool gles_translate(struct gles_context *context)
{
    struct gles_translated *translated = &context->translated;
    if (!gles_pass_update(context, 0) || !context->executable)
        return false;
    uint32_t epoch = context->share->buffer_epoch;
    if (epoch != translated->buffer_epoch) {
        translated->buffer_epoch = epoch;
        context->dirty |= GLES_DIRTY_ATTRIBUTES;
    }
    if (context->dirty & GLES_DIRTY_PROGRAM && !translate_program(context))
        return false;
    /* Gathering a texture may move an attachment, or end the pass. */
    if (context->dirty & (GLES_DIRTY_ATTRIBUTES | GLES_DIRTY_TEXTURES)) {
        if (!translate_objects(context))
            return false;
        context->dirty &= ~(GLES_DIRTY_ATTRIBUTES | GLES_DIRTY_TEXTURES);
        if (!gles_pass_update(context, 0))
            return false;
    }
    if (context->dirty & GLES_DIRTY_FRAGMENT)
        translate_fragment(&context->state, &context->pass.target.visual, translated);
    if (context->dirty & GLES_DIRTY_DYNAMIC)
        translate_dynamic(context);
    if (!translated->pipeline && !find_pipeline(context))
        return false;
    /* Nothing says when a shadow's source changes, so it is copied for every draw. */
    context->dirty =
        (context->dirty & GLES_DIRTY_TEXTURES) | (translated->has_shadow ? GLES_DIRTY_TEXTURES : 0);
    return true;
}

void gles_translated_release(struct gles_context *context)
{
    struct gles_translated *translated = &context->translated;
    util_for_each_bit (i, translated->held_attributes)
        hold(&translated->bindings.attributes[i].data.buffer, NULL);
    util_for_each_bit (slot, translated->held_textures)
        hold(&translated->bindings.textures[slot].resource, NULL);
    hold(&translated->indices, NULL);
    translated->changes |= DEVICE_CHANGED_TEXTURES;
    context->dirty |= GLES_DIRTY_ATTRIBUTES | GLES_DIRTY_TEXTURES;
}

/* The present state, with the commonest choice wherever the program has set nothing up yet. */
void gles_guess_state(struct gles_context *context, const struct gles_executable *executable,
                      struct device_pipeline_state *state)
{
    static const struct compiler_sampler common_sampler = {
        .format = UTIL_FORMAT_R8G8B8A8,
        .wrap = {COMPILER_WRAP_CLAMP_TO_EDGE, COMPILER_WRAP_CLAMP_TO_EDGE},
        .min_filter = COMPILER_LINEAR,
        .mag_filter = COMPILER_LINEAR,
    };
    GLES_LOCKED(context);
    struct gles_translated guess = {0};
    struct gles_visual visual = gles_current_visual(context, false);
    if (!visual.color_format && !visual.depth_stencil_format)
        visual.color_format = UTIL_FORMAT_R8G8B8A8;
    translate_fragment(&context->state, &visual, &guess);
    *state = guess.state;

    const struct compiler_program *linked = executable->linked;
    for (uint32_t i = 0; i < linked->attribute_count; i++) {
        const struct compiler_symbol *symbol = &linked->attributes[i];
        for (uint32_t column = 0; column < symbol->columns; column++)
            state->attributes[symbol->slot + column].count = symbol->rows;
    }
    util_for_each_bit (slot, samplers_read(executable)) {
        const struct gles_texture *texture = sampled_texture(context, executable, slot);
        state->samplers[slot] =
            gles_texture_sampled_levels(texture) ? translate_sampler(texture) : common_sampler;
    }
}
