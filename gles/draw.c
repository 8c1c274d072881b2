/* Draws and clears. */
#include "gles/context.h"

#include <stdatomic.h>
#include <string.h>

_Static_assert(DEVICE_POINTS == GL_POINTS && DEVICE_TRIANGLE_FAN == GL_TRIANGLE_FAN,
               "topologies have GL's order");

static bool is_translated(const struct gles_context *context)
{
    const struct gles_share *share = context->share;
    return !context->dirty &&
           context->translated.image_epoch ==
               atomic_load_explicit(&share->image_epoch, memory_order_relaxed) &&
           context->translated.buffer_epoch ==
               atomic_load_explicit(&share->buffer_epoch, memory_order_relaxed);
}

/* Without a program, a draw does nothing and is no error. */
static bool prepare(struct gles_context *context, GLenum mode, GLsizei count)
{
    return gles_check_enum(context, mode <= GL_TRIANGLE_FAN, "mode", mode) &&
           gles_check_not_negative(context, "count", count) &&
           (is_translated(context) || gles_translate(context));
}

static void copy_uniforms(struct gles_context *context)
{
    struct gles_translated *translated = &context->translated;
    const float *range = context->state.depth_range;
    memcpy(translated->uniform_copy, context->executable->values,
           translated->bindings.uniforms[0].size);
    union util_color *slots =
        &translated->uniform_copy[context->executable->linked->depth_range_slot];
    slots[0].f[0] = range[0];
    slots[1].f[0] = range[1];
    slots[2].f[0] = range[1] - range[0];
    translated->changes |= DEVICE_CHANGED_UNIFORMS;
}

static void submit(struct gles_context *context, struct device_draw *draw)
{
    struct gles_translated *translated = &context->translated;
    const struct device_dynamic_state *dynamic = &translated->bindings.dynamic;
    if (!draw->count || !dynamic->scissor.width || !dynamic->viewport.width ||
        !dynamic->viewport.height)
        return;
    if (translated->uniform_copy &&
        translated->changes & (DEVICE_CHANGED_UNIFORMS | DEVICE_CHANGED_DYNAMIC))
        copy_uniforms(context);
    draw->pipeline = translated->pipeline;
    draw->bindings = &translated->bindings;
    draw->changes = translated->changes;
    context->pass.discarded = 0;
    context->pass.stays = true;
    enum device_result result = device_draw(context->queue, draw);
    translated->changes = result == DEVICE_OK ? 0 : DEVICE_CHANGED_ALL;
    if (result != DEVICE_OK)
        gles_check_device(context, result);
}

void gles_draw_arrays(struct gles_context *context, GLenum mode, GLint first, GLsizei count)
{
    if (!gles_check_not_negative(context, "first", first) || !prepare(context, mode, count))
        return;
    submit(context, &(struct device_draw){.topology = mode, .first = first, .count = count});
}

void gles_draw_elements(struct gles_context *context, GLenum mode, GLsizei count, GLenum type,
                        const void *indices)
{
    const struct gles_translated *translated = &context->translated;
    uint32_t size = type == GL_UNSIGNED_BYTE    ? 1
                    : type == GL_UNSIGNED_SHORT ? 2
                    : type == GL_UNSIGNED_INT   ? 4
                                                : 0;
    if (!gles_check_enum(context, size, "type", type) || !prepare(context, mode, count) ||
        !gles_check(context, !translated->index_buffer_mapped, GL_INVALID_OPERATION,
                    "the index buffer is mapped"))
        return;
    struct device_draw draw = {.topology = mode, .count = count, .index_size = size};
    if (translated->has_index_buffer)
        draw.indices = (struct device_data){translated->indices, (size_t)indices, NULL};
    else
        draw.indices.memory = indices;
    if (draw.indices.buffer || draw.indices.memory)
        submit(context, &draw);
}

void gles_clear(struct gles_context *context, GLbitfield mask)
{
    const GLbitfield known = GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT;
    if (!gles_check(context, !(mask & ~known), GL_INVALID_VALUE, "mask has unknown bits, 0x%X",
                    mask & ~known) ||
        !gles_pass_update(context, 0))
        return;

    const struct gles_state *state = &context->state;
    const struct gles_visual *visual = &context->pass.target.visual;
    struct device_clear clear = {
        .rect = gles_scissored(context),
        .depth = state->clear_depth,
        .stencil = state->clear_stencil,
        .color_mask = state->color_mask,
        .stencil_mask = state->stencil[0].write_mask,
    };
    memcpy(clear.color.f, state->clear_color, sizeof(clear.color.f));
    if (mask & GL_COLOR_BUFFER_BIT && visual->color_format && clear.color_mask)
        clear.aspects |= DEVICE_COLOR;
    if (mask & GL_DEPTH_BUFFER_BIT && visual->depth_bits && state->depth_write)
        clear.aspects |= DEVICE_DEPTH;
    if (mask & GL_STENCIL_BUFFER_BIT && visual->stencil_bits && clear.stencil_mask)
        clear.aspects |= DEVICE_STENCIL;
    if (!clear.aspects || !clear.rect.width)
        return;
    gles_check_device(context, gles_pass_clear(context, &clear));
}
