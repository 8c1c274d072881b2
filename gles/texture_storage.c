/* Where the images of a texture are kept, and when they are complete. texture.h has the idea. */
#include "gles/context.h"

uint32_t gles_texture_faces(const struct gles_texture *texture)
{
    return texture->kind == GLES_TEXTURE_CUBE ? GLES_CUBE_FACES : 1;
}

uint32_t gles_level_count(uint32_t width, uint32_t height)
{
    return 32 - (uint32_t)__builtin_clz(width | height | 1);
}

bool gles_texture_uses_mipmaps(const struct gles_texture *texture)
{
    return texture->min_filter != GL_NEAREST && texture->min_filter != GL_LINEAR;
}

static bool is_level_of(const struct gles_image *image, uint32_t level, uint32_t width,
                        uint32_t height)
{
    return image->width == device_level_size(width, level) &&
           image->height == device_level_size(height, level);
}

bool gles_texture_is_consistent(const struct gles_texture *texture, uint32_t levels)
{
    const struct gles_image *base = &texture->images[0][0];
    for (uint32_t face = 0; face < gles_texture_faces(texture); face++) {
        for (uint32_t level = 0; level < levels; level++) {
            const struct gles_image *image = &texture->images[face][level];
            if (image->format != base->format ||
                !is_level_of(image, level, base->width, base->height))
                return false;
        }
    }
    return true;
}

uint32_t gles_texture_sampled_levels(const struct gles_texture *texture)
{
    const struct gles_image *base = &texture->images[0][0];
    uint32_t levels =
        gles_texture_uses_mipmaps(texture) ? gles_level_count(base->width, base->height) : 1;
    return gles_texture_is_consistent(texture, levels) ? levels : 0;
}

static struct device_resource *create_resource(struct device *device,
                                               const struct gles_image *image, uint32_t faces,
                                               uint32_t levels, uint32_t usage)
{
    struct device_resource_desc desc = {
        .target = faces > 1 ? COMPILER_TARGET_CUBE : COMPILER_TARGET_2D,
        .format = image->format->storage,
        .width = image->width,
        .height = image->height,
        .layers = faces,
        .levels = levels,
        .usage = usage & device->caps.formats[image->format->storage],
    };
    return device_resource_create(device, &desc);
}

/* As far as the device allows it for the format. */
static bool has_usage(const struct device_resource *resource, uint32_t usage)
{
    return !(usage & resource->device->caps.formats[resource->desc.format] & ~resource->desc.usage);
}

static bool has_place_for(const struct device_resource *resource,
                          const struct gles_texture *texture, struct gles_place place,
                          const struct gles_image *image)
{
    const struct device_resource_desc *desc = &resource->desc;
    return image->format && desc->format == image->format->storage &&
           (desc->target == COMPILER_TARGET_CUBE) == (texture->kind == GLES_TEXTURE_CUBE) &&
           place.level < desc->levels && is_level_of(image, place.level, desc->width, desc->height);
}

static enum device_result copy_whole(struct device_queue *queue, struct device_image to,
                                     const struct gles_image *image)
{
    if (!image->written)
        return DEVICE_OK;
    return device_copy_image(queue, to, 0, 0, image->storage,
                             (struct device_rect){0, 0, image->width, image->height});
}

void gles_image_replace(struct gles_context *context, struct gles_image *image,
                        struct gles_image replacement)
{
    device_resource_unref(image->storage.resource);
    *image = replacement;
    context->share->image_epoch++;
}

bool gles_image_allocate(struct device *device, struct gles_image *image, uint32_t usage)
{
    bool empty = !image->width || !image->height;
    image->storage =
        (struct device_image){empty ? NULL : create_resource(device, image, 1, 1, usage), 0, 0};
    return empty || image->storage.resource;
}

/* An export may use a queue of its own, on a thread that has no say over the context's pass. */
static enum device_result settle(struct gles_context *context, struct device_queue *queue)
{
    return queue == context->queue ? gles_pass_settle(context) : DEVICE_OK;
}

enum device_result gles_image_require_usage(struct gles_context *context,
                                            struct device_queue *queue, struct gles_image *image,
                                            uint32_t usage)
{
    if (has_usage(image->storage.resource, usage))
        return DEVICE_OK;
    struct gles_image moved = *image;
    if (!gles_image_allocate(context->device, &moved, usage))
        return DEVICE_OUT_OF_MEMORY;
    moved.sibling = moved.imported = false;
    enum device_result result = settle(context, queue);
    if (result == DEVICE_OK)
        result = copy_whole(queue, moved.storage, image);
    if (result == DEVICE_OK)
        gles_image_replace(context, image, moved);
    else
        device_resource_unref(moved.storage.resource);
    return result;
}

bool gles_texture_allocate(struct gles_context *context, const struct gles_texture *texture,
                           struct gles_place place, struct gles_image *image)
{
    uint32_t faces = gles_texture_faces(texture);
    for (uint32_t face = 0; face < faces; face++) {
        const struct gles_image *base = &texture->images[face][0];
        struct device_resource *resource = base->storage.resource;
        if (resource && !base->sibling && has_place_for(resource, texture, place, image) &&
            has_usage(resource, texture->usage)) {
            image->storage =
                (struct device_image){device_resource_ref(resource), place.level, place.face};
            return true;
        }
    }
    if (place.level || !image->width || !image->height)
        return gles_image_allocate(context->device, image, texture->usage);

    uint32_t levels =
        gles_texture_uses_mipmaps(texture) ? gles_level_count(image->width, image->height) : 1;
    image->storage = (struct device_image){
        create_resource(context->device, image, faces, levels, texture->usage), 0, place.face};
    return image->storage.resource != NULL;
}

/* Whether level 0 is where a device looks for it. Only that of an EGLImage may not be. */
static bool base_is_in_place(const struct gles_texture *texture)
{
    const struct gles_image *base = &texture->images[0][0];
    return !base->storage.level && !base->storage.layer &&
           has_place_for(base->storage.resource, texture, (struct gles_place){0, 0}, base);
}

static bool is_gathered(const struct gles_texture *texture, uint32_t levels)
{
    const struct device_resource *home = texture->images[0][0].storage.resource;
    for (uint32_t face = 0; face < gles_texture_faces(texture); face++)
        for (uint32_t level = 0; level < levels; level++)
            if (texture->images[face][level].storage.resource != home)
                return false;
    return base_is_in_place(texture) && has_usage(home, texture->usage);
}

/* Moves every image that has a place in `home`. Nothing moves unless all were copied. */
static enum device_result move_images(struct gles_context *context, struct device_queue *queue,
                                      struct gles_texture *texture, struct device_resource *home)
{
    uint32_t faces = gles_texture_faces(texture), moving[GLES_CUBE_FACES] = {0};
    for (uint32_t face = 0; face < faces; face++) {
        for (uint32_t level = 0; level < home->desc.levels; level++) {
            const struct gles_image *image = &texture->images[face][level];
            if (image->storage.resource == home ||
                !has_place_for(home, texture, (struct gles_place){face, level}, image))
                continue;
            enum device_result result =
                copy_whole(queue, (struct device_image){home, level, face}, image);
            if (result != DEVICE_OK)
                return result;
            moving[face] |= 1u << level;
        }
    }
    for (uint32_t face = 0; face < faces; face++) {
        util_for_each_bit (level, moving[face]) {
            struct gles_image moved = texture->images[face][level];
            moved.storage = (struct device_image){device_resource_ref(home), level, face};
            moved.sibling = moved.imported = false;
            gles_image_replace(context, &texture->images[face][level], moved);
        }
    }
    return DEVICE_OK;
}

enum device_result gles_texture_gather(struct gles_context *context, struct device_queue *queue,
                                       struct gles_texture *texture, uint32_t levels)
{
    if (is_gathered(texture, levels))
        return DEVICE_OK;
    enum device_result result = settle(context, queue);
    if (result != DEVICE_OK)
        return result;

    const struct gles_image *base = &texture->images[0][0];
    struct device_resource *home = base->storage.resource;
    if (!base->sibling && base_is_in_place(texture) && home->desc.levels >= levels &&
        has_usage(home, texture->usage))
        device_resource_ref(home);
    else
        home = create_resource(context->device, base, gles_texture_faces(texture), levels,
                               texture->usage);
    result = home ? move_images(context, queue, texture, home) : DEVICE_OUT_OF_MEMORY;
    device_resource_unref(home);
    return result;
}

enum device_result gles_texture_prepare(struct gles_context *context, struct gles_texture *texture,
                                        struct device_resource **resource)
{
    *resource = NULL;
    uint32_t levels = gles_texture_sampled_levels(texture);
    if (!levels)
        return DEVICE_OK;

    const struct gles_image *base = &texture->images[0][0];
    if (base->sibling && levels == 1 && !base_is_in_place(texture)) {
        if (!texture->shadow)
            texture->shadow = create_resource(context->device, base, 1, 1, DEVICE_USE_SAMPLE);
        *resource = texture->shadow;
        return *resource ? copy_whole(context->queue, (struct device_image){*resource, 0, 0}, base)
                         : DEVICE_OUT_OF_MEMORY;
    }
    enum device_result result = gles_texture_gather(context, context->queue, texture, levels);
    *resource = base->storage.resource;
    return result;
}
