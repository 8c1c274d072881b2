/* The life of a context, and what EGL asks of it. */
#include "gles/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Thread_local struct gles_context *gles_current;

/* Separated by spaces. The caller frees it. */
static char *list_extensions(const struct device_caps *caps)
{
    struct util_text text = {0};
#define SAMPLES(format) (caps->formats[UTIL_FORMAT_##format] & DEVICE_USE_SAMPLE)
#define RENDERS(format) (caps->formats[UTIL_FORMAT_##format] & DEVICE_USE_RENDER)
#define COMPILES(extension) (caps->shader.extensions & COMPILER_##extension)
#define EXTENSION(name, condition)                                                                 \
    if (condition)                                                                                 \
        util_text_printf(&text, "%s%s", text.length ? " " : "", "GL_" #name);
#include "gles/extensions.def"
    if (text.failed)
        util_text_finish(&text);
    return text.data;
}

static struct gles_share *join_share(struct gles_context *other)
{
    struct gles_share *share = other ? other->share : calloc(1, sizeof(*share));
    if (!share)
        return NULL;
    if (!other)
        share->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    share->references++;
    return share;
}

static void leave_share(struct gles_share *share)
{
    if (--share->references)
        return;
    gles_names_finish(&share->buffers);
    gles_names_finish(&share->textures);
    gles_names_finish(&share->renderbuffers);
    gles_names_finish(&share->programs);
    pthread_mutex_destroy(&share->lock);
    free(share);
}

static bool create_default_objects(struct gles_context *context)
{
    for (unsigned kind = 0; kind < GLES_TEXTURE_KINDS; kind++) {
        context->default_textures[kind] = gles_texture_create_default(kind);
        if (!context->default_textures[kind])
            return false;
        for (unsigned unit = 0; unit < GLES_MAX_TEXTURE_UNITS; unit++)
            context->textures[unit][kind] = gles_object_ref(context->default_textures[kind]);
    }
    context->default_vertex_array = gles_object_create(&gles_vertex_array_class);
    context->vertex_array = gles_object_ref(context->default_vertex_array);
    return context->vertex_array != NULL;
}

struct gles_context *gles_context_create(const struct gles_context_params *params)
{
    struct gles_context *context = calloc(1, sizeof(*context));
    if (!context)
        return NULL;
    context->share = join_share(params->share);
    if (!context->share) {
        free(context);
        return NULL;
    }
    context->params = *params;
    context->device = params->device;
    context->caps = &params->device->caps;
    context->dirty = GLES_DIRTY_ALL;
    context->debug.enabled = params->debug;
    snprintf(context->renderer, sizeof(context->renderer), "drmshader %s", params->device->name);
    gles_state_init(&context->state);
    for (unsigned i = 0; i < COMPILER_MAX_ATTRIBUTES; i++)
        context->attribute_values[i][3] = 1;

    context->queue = device_queue_create(params->device);
    context->extensions = list_extensions(context->caps);
    if (!context->queue || !context->extensions || !create_default_objects(context)) {
        gles_context_destroy(context);
        return NULL;
    }
    return context;
}

void gles_context_destroy(struct gles_context *context)
{
    device_queue_destroy(context->queue);
    gles_translated_release(context);
    gles_use_program(context, 0);
    for (unsigned kind = 0; kind < GLES_TEXTURE_KINDS; kind++) {
        for (unsigned unit = 0; unit < GLES_MAX_TEXTURE_UNITS; unit++)
            gles_object_unref(context->textures[unit][kind]);
        gles_object_unref(context->default_textures[kind]);
    }
    gles_object_unref(context->framebuffer);
    gles_object_unref(context->renderbuffer);
    gles_object_unref(context->array_buffer);
    gles_object_unref(context->vertex_array);
    gles_object_unref(context->default_vertex_array);
    gles_names_finish(&context->framebuffers);
    gles_names_finish(&context->vertex_arrays);
    leave_share(context->share);
    gles_debug_finish(&context->debug);
    free(context->translated.uniform_copy);
    free(context->extensions);
    free(context);
}

void gles_make_current(struct gles_context *context, struct gles_drawable *draw,
                       struct gles_drawable *read)
{
    struct gles_context *previous = gles_enter("eglMakeCurrent");
    if (previous) {
        gles_check_device(previous, gles_pass_resume(previous));
        gles_check_device(previous, gles_pass_end(previous, 0));
        gles_check_device(previous, device_flush(previous->queue, NULL));
        previous->draw = previous->read = NULL;
        previous->surface_undefined = 0;
    }
    gles_current = context;
    if (!context)
        return;
    context->draw = draw;
    context->read = read;
    context->dirty = GLES_DIRTY_ALL;
    context->translated.changes = DEVICE_CHANGED_ALL;
    if (draw && !context->had_surface) {
        uint32_t width, height;
        draw->size(draw, &width, &height);
        context->state.viewport = context->state.scissor =
            (struct device_rect){0, 0, width, height};
        context->had_surface = true;
    }
}

void gles_forget_current(void)
{
    gles_current = NULL;
}

/* The flush happens even after a failure, because the caller waits for its fence. */
static enum device_result flush_after(struct gles_context *context, enum device_result earlier,
                                      struct device_fence **fence)
{
    enum device_result result = device_flush(context->queue, fence);
    if (earlier != DEVICE_OK)
        result = earlier;
    if (result == DEVICE_LOST)
        gles_check_device(context, result);
    return result;
}

enum device_result gles_flush(struct gles_context *context, struct device_fence **fence)
{
    context->pass.stays |= context->pass.open;
    return flush_after(context, gles_pass_settle(context), fence);
}

enum device_result gles_end_frame(struct gles_context *context, uint32_t discard,
                                  struct device_fence **fence)
{
    enum device_result resumed = gles_pass_resume(context);
    enum device_result ended =
        gles_pass_end(context, context->pass.target.is_surface ? discard : 0);
    context->surface_undefined = 0;
    return flush_after(context, resumed != DEVICE_OK ? resumed : ended, fence);
}

void gles_gl_flush(struct gles_context *context)
{
    gles_check_device(context, gles_flush(context, NULL));
}

void gles_finish(struct gles_context *context)
{
    struct device_fence *fence = NULL;
    gles_check_device(context, gles_flush(context, &fence));
    device_fence_wait(fence, UINT64_MAX);
    /* The wait may have met a GPU's reset. */
    if (fence)
        gles_check_device(context, device_flush(context->queue, NULL));
    device_fence_unref(fence);
}

GLenum gles_get_graphics_reset_status(struct gles_context *context)
{
    if (!context->lost || context->loss_reported || !context->params.lose_context_on_reset)
        return GL_NO_ERROR;
    /* A device loses only the queue whose work failed, and there is no recovery to wait for. */
    context->loss_reported = true;
    return GL_GUILTY_CONTEXT_RESET_EXT;
}
