/* Copies: of bytes by the M2MF engine, which also tiles them, and of pixels by the 2D engine. */
#include "drm/nouveau/nouveau.h"

enum { MOST_LINES = 2047, LONGEST_LINE = 1 << 17 };
enum { M2MF_SOURCE, M2MF_TARGET };
enum { BLIT_TARGET, BLIT_SOURCE };

/* One end of a copy, with `x` in bytes. */
struct side {
    struct nouveau_surface surface;
    uint32_t x, y;
};

static struct side rows_at(uint64_t address, uint32_t stride)
{
    return (struct side){.surface = {.address = address, .stride = stride, .linear = true}};
}

static void copy_lines(struct nouveau_queue *queue, struct side to, struct side from,
                       uint32_t length, uint32_t count)
{
    const struct side *sides[] = {[M2MF_SOURCE] = &from, [M2MF_TARGET] = &to};
    for (uint32_t done = 0; done < count; done += MOST_LINES) {
        uint32_t *words = nouveau_reserve(queue, NOUVEAU_ROOM);
        uint64_t addresses[2];
        for (unsigned i = 0; i < 2; i++) {
            const struct nouveau_surface *surface = &sides[i]->surface;
            uint32_t x = sides[i]->x, y = sides[i]->y + done;
            addresses[i] = surface->address;
            if (surface->linear) {
                addresses[i] += (uint64_t)y * surface->stride + x;
                PUT_AT(M2MF_LINEAR, i, true);
            } else {
                PUT_AT(M2MF_LINEAR, i, false, surface->tile_mode, surface->stride, surface->height,
                       surface->depth, surface->z,
                       PACK(M2MF_POSITION_X, x) | PACK(M2MF_POSITION_Y, y));
            }
        }
        PUT(M2MF_ADDRESS_HIGH, (uint32_t)(addresses[0] >> 32), (uint32_t)(addresses[1] >> 32));
        PUT(M2MF_ADDRESS_LOW, (uint32_t)addresses[0], (uint32_t)addresses[1], from.surface.stride,
            to.surface.stride, length, UTIL_MIN(count - done, MOST_LINES),
            FLAG(M2MF_FORMAT_SOURCE_STEP) | FLAG(M2MF_FORMAT_TARGET_STEP), 0);
        queue->cursor = words;
    }
}

void nouveau_copy_bytes(struct nouveau_queue *queue, uint64_t to, uint64_t from, size_t size)
{
    for (size_t done = 0; done < size; done += LONGEST_LINE)
        copy_lines(queue, rows_at(to + done, 0), rows_at(from + done, 0),
                   (uint32_t)UTIL_MIN(size - done, (size_t)LONGEST_LINE), 1);
}

void nouveau_emit_zeros(struct nouveau_queue *queue, const struct drm_memory *memory)
{
    uint64_t zeros = nouveau_device(queue->base.device)->zeros->address;
    for (size_t done = 0; done < memory->size; done += NOUVEAU_ZERO_BYTES)
        nouveau_copy_bytes(queue, memory->address + done, zeros,
                           UTIL_MIN(memory->size - done, (size_t)NOUVEAU_ZERO_BYTES));
}

/* A position has 16 bits, so a block that lies further right is reached through the address. */
static struct side corner_of(const struct nouveau_surface *surface, uint32_t byte, uint32_t y)
{
    struct side side = {*surface, byte, y};
    if (!surface->linear && byte > UINT16_MAX) {
        const uint32_t mode[2] = {surface->tile_mode};
        side.x = byte % NOUVEAU_GROUP_BYTES;
        side.surface.address += (uint64_t)(byte - side.x) * NOUVEAU_GROUP_ROWS
                                << (nouveau_unpack(NOUVEAU_TILE_MODE_Y, mode) +
                                    nouveau_unpack(NOUVEAU_TILE_MODE_Z, mode));
    }
    return side;
}

void nouveau_copy_rows(struct nouveau_queue *queue, const struct nouveau_surface *to, int32_t x,
                       int32_t y, const struct nouveau_surface *from, struct device_rect rect)
{
    uint32_t bytes = util_format_info(from->format)->bytes;
    copy_lines(queue, corner_of(to, (uint32_t)x * bytes, (uint32_t)y),
               corner_of(from, (uint32_t)rect.x * bytes, (uint32_t)rect.y),
               (uint32_t)rect.width * bytes, (uint32_t)rect.height);
}

/* One sample of each pixel: the engine cannot skip tiled bytes, so they are merged in rows. */
static void write_samples(struct nouveau_queue *queue, const struct nouveau_surface *image,
                          const struct nouveau_surface *rows, struct device_rect rect,
                          uint32_t sample)
{
    uint32_t bytes = util_format_info(image->format)->bytes;
    struct device_rect all = {2 * rect.x, 2 * rect.y, 2 * rect.width, 2 * rect.height};
    struct nouveau_surface merged = *rows;
    merged.stride = UTIL_ALIGN((uint32_t)all.width * bytes, 4);
    merged.address =
        drm_allocate(&queue->base, (size_t)merged.stride * (size_t)all.height, 64).address;
    nouveau_copy_rows(queue, &merged, 0, 0, image, all);
    for (uint64_t y = 0; y < (uint64_t)rect.height; y++) {
        uint64_t first = (2 * y + sample / 2) * merged.stride + (uint64_t)(sample % 2) * bytes;
        copy_lines(queue, rows_at(merged.address + first, 2 * bytes),
                   rows_at(rows->address + y * rows->stride, bytes), bytes, (uint32_t)rect.width);
    }
    nouveau_copy_rows(queue, image, all.x, all.y, &merged,
                      (struct device_rect){0, 0, all.width, all.height});
}

/* Copies run in order with each other, but may overtake draws. */
static void begin_copy(struct nouveau_queue *queue)
{
    if (!queue->job.copied)
        nouveau_serialize(queue);
    queue->job.copied = true;
    nouveau_check_limits(queue);
}

void nouveau_transfer(struct drm_queue *base, const struct drm_region *image, uint64_t rows,
                      uint32_t stride, bool to_image)
{
    struct nouveau_queue *queue = nouveau_queue(base);
    struct nouveau_surface surface = nouveau_surface(&image->image, image->layer);
    struct nouveau_surface plain = {
        .address = rows, .stride = stride, .linear = true, .format = surface.format};
    struct device_rect rect = image->rect;
    uint32_t samples = image->image.resource->base.desc.samples;
    begin_copy(queue);
    if (!to_image)
        nouveau_copy_rows(queue, &plain, 0, 0, &surface, rect);
    else if (samples > 1)
        write_samples(queue, &surface, &plain, rect, image->layer % samples);
    else
        nouveau_copy_rows(queue, &surface, rect.x, rect.y, &plain,
                          (struct device_rect){0, 0, rect.width, rect.height});
}

static uint32_t *put_surface(uint32_t *words, unsigned which, const struct nouveau_surface *surface)
{
    return PUT_AT(2D_FORMAT, which, nouveau_format(surface->format)->target, surface->linear,
                  surface->tile_mode, surface->depth, surface->z, surface->stride, surface->width,
                  surface->height, ADDRESS(surface->address));
}

bool nouveau_copy(struct drm_queue *base, const struct drm_region *to,
                  const struct drm_region *from, bool flip)
{
    struct nouveau_queue *queue = nouveau_queue(base);
    struct nouveau_surface target = nouveau_surface(&to->image, to->layer);
    struct nouveau_surface source = nouveau_surface(&from->image, from->layer);
    struct device_rect rect = from->rect;
    if (rect.width != to->rect.width || rect.height != to->rect.height) {
        /* Mesa has found that the 2D engine does not scale reliably. */
        const struct util_format_info *info = util_format_info(target.format);
        if (flip || target.depth * source.depth > 1 || !nouveau_format(target.format)->target ||
            info->depth_bits || info->type >= UTIL_UINT)
            return false;
        nouveau_draw_copy(queue, &target, to->rect, &source, rect);
        return true;
    }
    if (target.format == source.format && !flip) {
        begin_copy(queue);
        nouveau_copy_rows(queue, &target, to->rect.x, to->rect.y, &source, rect);
        return true;
    }
    /* The 2D engine reads only a volume's first slice. */
    if (!nouveau_format(target.format)->converts || !nouveau_format(source.format)->converts ||
        source.z)
        return false;
    begin_copy(queue);
    uint32_t *words = put_surface(nouveau_reserve(queue, NOUVEAU_ROOM), BLIT_TARGET, &target);
    words = put_surface(words, BLIT_SOURCE, &source);
    PUT(2D_BLIT_CONTROL, 0);
    PUT(2D_BLIT_ORIGIN, (uint32_t)to->rect.x, (uint32_t)to->rect.y, (uint32_t)to->rect.width,
        (uint32_t)to->rect.height);
    PUT(2D_BLIT_STEP_FRACTION, 0, 1, 0, flip ? UINT32_MAX : 1);
    PUT(2D_BLIT_SOURCE_FRACTION, 0, (uint32_t)rect.x, 0,
        (uint32_t)(flip ? rect.y + rect.height - 1 : rect.y));
    queue->cursor = words;
    return true;
}
