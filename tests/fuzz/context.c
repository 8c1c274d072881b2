#include "tests/fuzz/context.h"

/* More than a tile, and no multiple of a block. */
enum { WIDTH = 67, HEIGHT = 13 };

static bool acquire(struct gles_drawable *drawable, struct gles_frame *frame)
{
    *frame = UTIL_CONTAINER(drawable, struct fuzz_context, drawable)->frame;
    return true;
}

static void get_size(struct gles_drawable *drawable UTIL_UNUSED, uint32_t *width, uint32_t *height)
{
    *width = WIDTH;
    *height = HEIGHT;
}

static bool find_image(void *data, void *handle, struct device_image *image)
{
    const struct fuzz_context *context = data;
    if (!handle || !context->image.resource)
        return false;
    *image = context->image;
    device_resource_ref(image->resource);
    return true;
}

static struct device_resource *create_attachment(enum util_format format, uint32_t samples)
{
    struct device_resource_desc desc = {.format = format,
                                        .width = WIDTH,
                                        .height = HEIGHT,
                                        .samples = samples,
                                        .usage = DEVICE_USE_RENDER};
    struct device_resource *resource = device_resource_create(fuzz_device(), &desc);
    if (!resource)
        fuzz_fail("the surface cannot be made");
    return resource;
}

void fuzz_context_init(struct fuzz_context *context, unsigned choice)
{
    enum util_format color = choice & 1 ? UTIL_FORMAT_B5G6R5 : UTIL_FORMAT_B8G8R8A8;
    uint32_t samples = choice & 2 ? fuzz_device()->caps.max_samples : 1;
    *context = (struct fuzz_context){
        .drawable = {acquire, get_size, color, UTIL_FORMAT_Z24S8, 24, 8, samples},
        .frame = {.width = WIDTH,
                  .height = HEIGHT,
                  .color = create_attachment(color, samples),
                  .resolve = samples > 1 ? create_attachment(color, 1) : NULL,
                  .depth_stencil = create_attachment(UTIL_FORMAT_Z24S8, samples)},
    };
    for (unsigned i = 0; i < UTIL_COUNT(context->contexts); i++) {
        context->contexts[i] = gles_context_create(&(struct gles_context_params){
            .device = fuzz_device(),
            .share = context->contexts[0],
            .debug = i,
            .lose_context_on_reset = true,
            .find_image = find_image,
            .data = context,
        });
        if (!context->contexts[i])
            fuzz_fail("the context cannot be made");
    }
    gles_make_current(context->contexts[0], &context->drawable, &context->drawable);
}

void fuzz_context_finish(struct fuzz_context *context)
{
    gles_make_current(NULL, NULL, NULL);
    for (unsigned i = 0; i < UTIL_COUNT(context->contexts); i++)
        gles_context_destroy(context->contexts[i]);
    device_resource_unref(context->image.resource);
    device_resource_unref(context->frame.color);
    device_resource_unref(context->frame.resolve);
    device_resource_unref(context->frame.depth_stencil);
}
