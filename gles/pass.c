/* GL has no render passes. This file finds where they begin and end, and what they may skip. */
#include "gles/context.h"

#include <stdlib.h>

enum { ALL_CHANNELS = 0xf };

static bool same_image(struct device_image a, struct device_image b)
{
    return a.resource == b.resource && a.level == b.level && a.layer == b.layer;
}

static bool same_target(const struct gles_target *a, const struct gles_target *b)
{
    for (unsigned point = 0; point < GLES_ATTACHMENT_POINTS; point++)
        if (!same_image(a->images[point], b->images[point]))
            return false;
    return same_image(a->resolve, b->resolve) && a->width == b->width && a->height == b->height;
}

/* Copies depth or stencil between two images, and keeps the destination's other aspect. */
static enum device_result copy_aspect(struct gles_context *context, struct device_image to,
                                      struct device_image from, uint32_t aspect)
{
    const struct gles_target *target = &context->pass.target;
    struct device_rect rect = {0, 0, target->width, target->height};
    size_t count = (size_t)target->width * target->height;
    uint32_t *words = calloc(count, 2 * sizeof(*words));
    if (!words)
        return DEVICE_OUT_OF_MEMORY;
    struct util_pixels kept = {words, rect.width * 4, UTIL_FORMAT_Z24S8}, copied = kept;
    copied.data = words + count;

    enum device_result result = device_read_image(context->queue, to, rect, kept);
    if (result == DEVICE_OK)
        result = device_read_image(context->queue, from, rect, copied);
    if (result == DEVICE_OK) {
        uint32_t mask = aspect == DEVICE_DEPTH ? 0x00ffffff : 0xff000000;
        for (size_t i = 0; i < count; i++)
            words[i] = (words[i] & ~mask) | (words[count + i] & mask);
        result = device_write_image(context->queue, to, rect, kept);
    }
    free(words);
    return result;
}

/* Copies the aspects that are not skipped into the merged image, or back out of it. */
static enum device_result exchange_merged(struct gles_context *context, bool inward,
                                          uint32_t skipped)
{
    struct device_image merged = {context->pass.merged, 0, 0};
    enum device_result result = DEVICE_OK;
    for (unsigned point = GLES_DEPTH_POINT; point <= GLES_STENCIL_POINT; point++) {
        struct device_image image = context->pass.target.images[point];
        uint32_t aspect = point == GLES_DEPTH_POINT ? DEVICE_DEPTH : DEVICE_STENCIL;
        if (result == DEVICE_OK && !(skipped & aspect))
            result = copy_aspect(context, inward ? merged : image, inward ? image : merged, aspect);
    }
    return result;
}

static enum device_result merge(struct gles_context *context, uint32_t undefined)
{
    struct gles_pass *pass = &context->pass;
    gles_message(context, GLES_MESSAGE_MERGED_DEPTH_STENCIL,
                 "separate depth and stencil images are copied for each pass; "
                 "GL_DEPTH24_STENCIL8_OES is faster");
    struct device_resource_desc desc = {
        .target = COMPILER_TARGET_2D,
        .format = UTIL_FORMAT_Z24S8,
        .width = pass->target.width,
        .height = pass->target.height,
        .usage = DEVICE_USE_RENDER,
    };
    pass->merged = device_resource_create(context->device, &desc);
    return pass->merged ? exchange_merged(context, true, undefined) : DEVICE_OUT_OF_MEMORY;
}

/* Aspects that a surface's format has and its config does not, so that nobody can read them. */
static uint32_t hidden_aspects(const struct gles_target *target)
{
    if (!target->is_surface)
        return 0;
    return (target->visual.depth_bits ? 0 : DEVICE_DEPTH) |
           (target->visual.stencil_bits ? 0 : DEVICE_STENCIL);
}

static void forget_pass(struct gles_context *context)
{
    gles_target_release(&context->pass.target);
    device_resource_unref(context->pass.merged);
    context->pass = (struct gles_pass){0};
    context->dirty |= GLES_DIRTY_FRAMEBUFFER;
}

static enum device_result begin_pass(struct gles_context *context, uint32_t undefined)
{
    const struct gles_target *target = &context->pass.target;
    struct device_image depth = target->images[GLES_DEPTH_POINT];
    struct device_image stencil = target->images[GLES_STENCIL_POINT];
    if (target->is_surface) {
        undefined |= context->surface_undefined | hidden_aspects(target);
        context->surface_undefined = 0;
    }
    context->pass.undefined = undefined;
    struct device_pass pass = {
        .width = target->width,
        .height = target->height,
        .colors = {target->images[GLES_COLOR_POINT]},
        .resolves = {target->resolve},
        .depth_stencil = depth.resource ? depth : stencil,
        .undefined = undefined,
        .damage = target->damage,
    };
    if (depth.resource && stencil.resource && !same_image(depth, stencil)) {
        enum device_result result = merge(context, undefined);
        if (result != DEVICE_OK)
            return result;
        pass.depth_stencil = (struct device_image){context->pass.merged, 0, 0};
    }
    return device_begin_pass(context->queue, &pass);
}

/* Discarding an aspect that is not attached must not harm a packed image's other half. */
static uint32_t attached_aspects(const struct gles_target *target)
{
    return (target->visual.color_format ? DEVICE_COLOR : 0) |
           (target->visual.depth_bits ? DEVICE_DEPTH : 0) |
           (target->visual.stencil_bits ? DEVICE_STENCIL : 0);
}

static enum device_result open_pass(struct gles_context *context, struct gles_target target,
                                    uint32_t undefined)
{
    context->pass.target = target;
    enum device_result result = begin_pass(context, undefined);
    if (result != DEVICE_OK) {
        forget_pass(context);
        return result;
    }
    context->pass.open = true;
    context->dirty |= GLES_DIRTY_FRAGMENT | GLES_DIRTY_DYNAMIC;
    context->translated.changes = DEVICE_CHANGED_ALL;
    return DEVICE_OK;
}

enum device_result gles_pass_clear(struct gles_context *context, const struct device_clear *clear)
{
    struct gles_pass *pass = &context->pass;
    struct device_clear *all = &pass->clear;
    pass->discarded &= ~clear->aspects;
    pass->stays |= (uint32_t)clear->rect.width < pass->target.width ||
                   (uint32_t)clear->rect.height < pass->target.height ||
                   (clear->aspects & DEVICE_COLOR && clear->color_mask != ALL_CHANNELS) ||
                   (clear->aspects & DEVICE_STENCIL && clear->stencil_mask != UINT8_MAX);
    *all = (struct device_clear){
        .aspects = all->aspects | clear->aspects,
        .rect = clear->rect,
        .color = clear->aspects & DEVICE_COLOR ? clear->color : all->color,
        .depth = clear->aspects & DEVICE_DEPTH ? clear->depth : all->depth,
        .stencil = clear->aspects & DEVICE_STENCIL ? clear->stencil : all->stencil,
        .color_mask = ALL_CHANNELS,
        .stencil_mask = UINT8_MAX,
    };
    return device_clear(context->queue, clear);
}

/*
 * Programs often clear the window, draw to a texture, and come back. A tiler would store the
 * cleared window and load it again, so the clear is dropped here and made when it is needed.
 */
static enum device_result leave_pass(struct gles_context *context)
{
    struct gles_pass *pass = &context->pass;
    if (!pass->open || !pass->target.is_surface || pass->stays || !pass->clear.aspects ||
        pass->discarded)
        return gles_pass_end(context, 0);
    context->postponed = *pass;
    *pass = (struct gles_pass){0};
    return device_end_pass(context->queue, context->postponed.clear.aspects |
                                               hidden_aspects(&context->postponed.target));
}

enum device_result gles_pass_resume(struct gles_context *context)
{
    if (!context->postponed.open)
        return DEVICE_OK;
    struct gles_pass postponed = context->postponed;
    context->postponed = (struct gles_pass){0};
    enum device_result ended = gles_pass_end(context, 0);
    enum device_result result = open_pass(context, postponed.target, postponed.undefined);
    if (result == DEVICE_OK)
        result = gles_pass_clear(context, &postponed.clear);
    context->dirty |= GLES_DIRTY_FRAMEBUFFER;
    return ended != DEVICE_OK ? ended : result;
}

bool gles_pass_update(struct gles_context *context, uint32_t undefined)
{
    struct gles_translated *translated = &context->translated;
    uint32_t epoch = context->share->image_epoch;
    if (epoch != translated->image_epoch) {
        translated->image_epoch = epoch;
        context->dirty |= GLES_DIRTY_TEXTURES | (context->framebuffer ? GLES_DIRTY_FRAMEBUFFER : 0);
    }
    if (!(context->dirty & GLES_DIRTY_FRAMEBUFFER))
        return true;

    struct gles_target target;
    if (!gles_target_acquire(context, false, &target))
        return false;
    if (target.is_surface)
        gles_check_device(context, gles_pass_resume(context));
    if (context->pass.open && same_target(&context->pass.target, &target)) {
        gles_target_release(&target);
    } else {
        gles_check_device(context,
                          target.is_surface ? gles_pass_end(context, 0) : leave_pass(context));
        if (!gles_check_device(context,
                               open_pass(context, target, undefined & attached_aspects(&target))))
            return false;
    }
    context->dirty &= ~GLES_DIRTY_FRAMEBUFFER;
    return true;
}

enum device_result gles_pass_end(struct gles_context *context, uint32_t discard)
{
    struct gles_pass *pass = &context->pass;
    if (!pass->open)
        return DEVICE_OK;
    discard |= pass->discarded | hidden_aspects(&pass->target);
    enum device_result result = device_end_pass(context->queue, discard);
    if (result == DEVICE_OK && pass->merged)
        result = exchange_merged(context, false, discard);
    forget_pass(context);
    return result;
}

enum device_result gles_pass_settle(struct gles_context *context)
{
    return context->pass.discarded || context->pass.merged ? gles_pass_end(context, 0) : DEVICE_OK;
}

static uint32_t named_aspect(GLenum name, bool surface)
{
    if (name == (surface ? GL_COLOR_EXT : GL_COLOR_ATTACHMENT0))
        return DEVICE_COLOR;
    if (name == (surface ? GL_DEPTH_EXT : GL_DEPTH_ATTACHMENT))
        return DEVICE_DEPTH;
    return name == (surface ? GL_STENCIL_EXT : GL_STENCIL_ATTACHMENT) ? DEVICE_STENCIL : 0;
}

/* Before a pass's draws a discard saves a load, and after them a store. */
void gles_discard_framebuffer(struct gles_context *context, GLenum target, GLsizei numAttachments,
                              const GLenum *attachments)
{
    if (!gles_check_enum(context, target == GL_FRAMEBUFFER, "target", target) ||
        !gles_check_not_negative(context, "numAttachments", numAttachments))
        return;
    uint32_t aspects = 0;
    for (GLsizei i = 0; attachments && i < numAttachments; i++) {
        uint32_t aspect = named_aspect(attachments[i], !context->framebuffer);
        if (!gles_check_enum(context, aspect, "attachment of this framebuffer", attachments[i]))
            return;
        aspects |= aspect;
    }
    if (aspects && gles_check_framebuffer_status(context, target) == GL_FRAMEBUFFER_COMPLETE &&
        gles_pass_update(context, aspects))
        context->pass.discarded |= aspects & attached_aspects(&context->pass.target);
}
