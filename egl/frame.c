/* A surface's frames: getting their images at the first draw, and presenting them at a swap. */
#include "egl/context.h"

/* Keeps an image that has the right size already. */
static bool fit_image(struct device_resource **image, struct device *device,
                      enum util_format format, uint32_t width, uint32_t height, uint32_t samples)
{
    if (*image && (*image)->desc.width == width && (*image)->desc.height == height)
        return true;
    device_resource_unref(*image);
    struct device_resource_desc desc = {
        .target = COMPILER_TARGET_2D,
        .format = format,
        .width = width,
        .height = height,
        .samples = samples,
        .usage = DEVICE_USE_RENDER,
    };
    *image = device_resource_create(device, &desc);
    return *image;
}

/* Copies the last frame. After a resize the two share their top left corner, as on the screen. */
static bool preserve(struct egl_surface *surface, struct device_resource *to)
{
    struct device_resource *from = surface->image;
    if (!surface->copy_queue && !(surface->copy_queue = device_queue_create(to->device)))
        return false;
    int32_t width = (int32_t)UTIL_MIN(from->desc.width, to->desc.width);
    int32_t height = (int32_t)UTIL_MIN(from->desc.height, to->desc.height);
    struct device_rect rect = {0, (int32_t)from->desc.height - height, width, height};
    struct device_fence *fence = NULL;
    bool copied = device_copy_image(surface->copy_queue, (struct device_image){.resource = to}, 0,
                                    (int32_t)to->desc.height - height,
                                    (struct device_image){.resource = from}, rect) == DEVICE_OK &&
                  device_flush(surface->copy_queue, &fence) == DEVICE_OK;
    device_fence_wait(fence, UINT64_MAX);
    device_fence_unref(fence);
    return copied;
}

static enum winsys_result acquire_window_image(struct egl_surface *surface)
{
    struct winsys_image image;
    enum winsys_result result = surface->swapchain->impl->acquire(surface->swapchain, &image);
    if (result != WINSYS_OK)
        return result;
    struct device_resource *last = surface->image;
    surface->age = surface->config.samples ? 0 : image.age;
    if (surface->swap_behavior == EGL_BUFFER_PRESERVED && last && last != image.resource) {
        if (!preserve(surface, image.resource))
            return WINSYS_OUT_OF_MEMORY;
        surface->age = last->desc.width == image.resource->desc.width &&
                       last->desc.height == image.resource->desc.height;
    }
    surface->image = device_resource_ref(image.resource);
    device_resource_unref(last);
    return WINSYS_OK;
}

/* What a swap throws away. The window's own image is kept, since a program may rely on its age. */
static uint32_t transient_aspects(const struct egl_surface *surface)
{
    return DEVICE_DEPTH | DEVICE_STENCIL | (surface->config.samples ? DEVICE_COLOR : 0);
}

enum winsys_result egl_frame_begin(struct egl_surface *surface, struct device *device)
{
    if (surface->in_frame)
        return WINSYS_OK;
    const struct gles_drawable *drawable = &surface->drawable;
    if (surface->swapchain) {
        enum winsys_result result = acquire_window_image(surface);
        if (result != WINSYS_OK)
            return result;
        surface->undefined = transient_aspects(surface);
    } else if (!fit_image(&surface->image, device, drawable->color_format,
                          UTIL_MAX(surface->width, 1), UTIL_MAX(surface->height, 1), 1)) {
        return WINSYS_OUT_OF_MEMORY;
    }
    uint32_t width = surface->image->desc.width, height = surface->image->desc.height;
    if (drawable->samples > 1 && !fit_image(&surface->multisampled, device, drawable->color_format,
                                            width, height, drawable->samples))
        return WINSYS_OUT_OF_MEMORY;
    if (drawable->depth_stencil_format &&
        !fit_image(&surface->depth_stencil, device, drawable->depth_stencil_format, width, height,
                   drawable->samples))
        return WINSYS_OUT_OF_MEMORY;
    surface->in_frame = true;
    return WINSYS_OK;
}

static bool drawable_acquire(struct gles_drawable *drawable, struct gles_frame *frame)
{
    struct egl_surface *surface = UTIL_CONTAINER(drawable, struct egl_surface, drawable);
    if (egl_frame_begin(surface, surface->object.device) != WINSYS_OK)
        return false;
    *frame = (struct gles_frame){
        .width = surface->image->desc.width,
        .height = surface->image->desc.height,
        .color = surface->multisampled ? surface->multisampled : surface->image,
        .resolve = surface->multisampled ? surface->image : NULL,
        .depth_stencil = surface->depth_stencil,
        .undefined = surface->undefined,
        .damage = surface->damage,
    };
    surface->undefined = 0;
    return true;
}

static void drawable_size(struct gles_drawable *drawable, uint32_t *width, uint32_t *height)
{
    struct egl_surface *surface = UTIL_CONTAINER(drawable, struct egl_surface, drawable);
    *width = surface->width;
    *height = surface->height;
    if (surface->swapchain)
        surface->swapchain->impl->size(surface->swapchain, width, height);
}

void egl_frame_init(struct egl_surface *surface)
{
    surface->drawable = (struct gles_drawable){
        .acquire = drawable_acquire,
        .size = drawable_size,
        .color_format = surface->config.color_format,
        .depth_stencil_format = surface->config.depth_stencil_format,
        .depth_bits = (uint32_t)surface->config.depth,
        .stencil_bits = (uint32_t)surface->config.stencil,
        .samples = (uint32_t)UTIL_MAX(surface->config.samples, 1),
    };
}

void egl_frame_finish(struct egl_surface *surface)
{
    device_queue_destroy(surface->copy_queue);
    device_resource_unref(surface->image);
    device_resource_unref(surface->multisampled);
    device_resource_unref(surface->depth_stencil);
}

static bool check_drawn_to(struct egl_call *call, const struct egl_surface *surface, EGLint error)
{
    const struct egl_context *context = egl_current_context();
    return (context && context->draw == surface) ||
           egl_fail(call, error, "the surface is not this thread's draw surface");
}

bool egl_frame_age(struct egl_call *call, struct egl_surface *surface, EGLint *age)
{
    if (!check_drawn_to(call, surface, EGL_BAD_SURFACE) ||
        !egl_check_winsys(call, egl_frame_begin(surface, surface->object.device)))
        return false;
    surface->age_queried = true;
    *age = (EGLint)surface->age;
    return true;
}

static bool check_rectangles(struct egl_call *call, const EGLint *rects, EGLint count)
{
    return count == 0 || (count > 0 && rects) ||
           egl_fail(call, EGL_BAD_PARAMETER, "there are not %d rectangles", count);
}

/* The whole buffer keeps its contents. A GPU leaves out the tiles beyond the region's bounds. */
EGLBoolean egl_api_SetDamageRegionKHR(EGLDisplay handle, EGLSurface surface, EGLint *rects,
                                      EGLint count)
{
    EGL_CALL(call);
    struct egl_surface *window = egl_find_surface(&call, handle, surface);
    if (!window || !check_drawn_to(&call, window, EGL_BAD_MATCH))
        return EGL_FALSE;
    if (!window->swapchain || window->swap_behavior != EGL_BUFFER_DESTROYED)
        return egl_fail(&call, EGL_BAD_MATCH, "the surface is a pbuffer, or is preserved");
    if (window->damage_region_set)
        return egl_fail(&call, EGL_BAD_ACCESS, "this frame has its damage region already");
    if (!window->age_queried)
        return egl_fail(&call, EGL_BAD_ACCESS, "the buffer's age must be queried first");
    if (!check_rectangles(&call, rects, count))
        return EGL_FALSE;
    window->damage_region_set = true;
    int32_t largest = (int32_t)window->object.device->caps.max_texture_size;
    for (const EGLint *rect = rects; count--; rect += 4) {
        struct device_rect part =
            device_intersect((struct device_rect){rect[0], rect[1], rect[2], rect[3]},
                             (struct device_rect){0, 0, largest, largest});
        window->damage = device_unite(window->damage, part);
    }
    return EGL_TRUE;
}

static bool swap(struct egl_call *call, EGLDisplay display, EGLSurface handle, const EGLint *rects,
                 EGLint count)
{
    struct egl_surface *surface = egl_find_surface(call, display, handle);
    if (!surface || !check_drawn_to(call, surface, EGL_BAD_SURFACE) ||
        !check_rectangles(call, rects, count))
        return false;
    struct gles_context *gles = egl_current_context()->gles;
    if (!surface->swapchain)
        return egl_check_device(call, gles_flush(gles, NULL));

    /* A frame with no drawing is presented too: programs commit their window's state with it. */
    if (!egl_check_winsys(call, egl_frame_begin(surface, surface->object.device)))
        return false;
    struct winsys_present present = {
        .interval = (uint32_t)surface->interval, .damage = rects, .damage_count = (uint32_t)count};
    enum device_result drawn = gles_end_frame(gles, transient_aspects(surface), &present.fence);
    enum winsys_result shown = surface->swapchain->impl->present(surface->swapchain, &present);
    device_fence_unref(present.fence);
    surface->in_frame = surface->age_queried = surface->damage_region_set = false;
    surface->damage = (struct device_rect){0};
    return egl_check_device(call, drawn) && egl_check_winsys(call, shown);
}

EGLBoolean egl_api_SwapBuffers(EGLDisplay display, EGLSurface surface)
{
    EGL_CALL(call);
    return swap(&call, display, surface, NULL, 0);
}

EGLBoolean egl_api_SwapBuffersWithDamageEXT(EGLDisplay handle, EGLSurface surface,
                                            const EGLint *rects, EGLint count)
{
    EGL_CALL(call);
    return swap(&call, handle, surface, rects, count);
}

EGLBoolean egl_api_SwapBuffersWithDamageKHR(EGLDisplay handle, EGLSurface surface,
                                            const EGLint *rects, EGLint count)
{
    EGL_CALL(call);
    return swap(&call, handle, surface, rects, count);
}

EGLBoolean egl_api_SwapInterval(EGLDisplay display, EGLint interval)
{
    EGL_CALL(call);
    struct egl_context *context =
        egl_find_session(&call, display) ? egl_find_current_context(&call, EGL_BAD_CONTEXT) : NULL;
    if (!context)
        return EGL_FALSE;
    if (!context->draw)
        return egl_fail(&call, EGL_BAD_SURFACE, "the current context has no surface");
    context->draw->interval = UTIL_CLAMP(interval, 0, 1);
    return EGL_TRUE;
}
