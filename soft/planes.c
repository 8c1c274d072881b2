#include "soft/planes.h"

#include "soft/simd/routines.h"

#include <string.h>

static soft_solid *find_solid(const struct soft_surface *surface, struct device_rect rect)
{
    if (!surface->solids)
        return NULL;
    return &surface->solids[(uint32_t)rect.y / KERNEL_TILE * soft_tiles(surface->width) +
                            (uint32_t)rect.x / KERNEL_TILE];
}

static bool holds(const struct soft_surface *surface, struct device_rect rect, uint32_t word)
{
    const soft_solid *solid = find_solid(surface, rect);
    return solid && *solid == word;
}

static char *corner(const struct soft_surface *surface, struct device_rect rect, uint32_t sample)
{
    return surface->pixels + sample * surface->sample_stride + rect.y * surface->stride +
           (ptrdiff_t)rect.x * surface->bytes;
}

static bool is_empty(const uint32_t bits[4])
{
    return !(bits[0] | bits[1] | bits[2] | bits[3]);
}

static bool includes(const uint32_t bits[4], const uint32_t more[4], const uint32_t wanted[4])
{
    uint32_t missing = 0;
    for (unsigned i = 0; i < 4; i++)
        missing |= wanted[i] & ~(bits[i] | more[i]);
    return !missing;
}

void soft_planes_begin(struct soft_planes *planes)
{
    const struct soft_attachment *attachment = planes->attachment;
    const struct soft_fill *load = &attachment->load;
    planes->changed = !is_empty(load->mask);
    memcpy(planes->value, load->value, sizeof(planes->value));
    if (includes(load->mask, attachment->undefined, attachment->meaning)) {
        planes->content = planes->changed ? SOFT_SOLID : SOFT_UNDEFINED;
        return;
    }

    const soft_solid *solid = find_solid(&attachment->surface, planes->rect);
    planes->content = solid && *solid != SOFT_MIXED ? SOFT_SOLID : SOFT_IN_MEMORY;
    if (planes->content == SOFT_SOLID)
        planes->value[0] = (uint32_t)*solid;
    soft_planes_clear(planes, load, &(struct soft_bounds){{0, 0}, {INT32_MAX, INT32_MAX}});
}

bool soft_planes_are_current(const struct soft_attachment *attachment, struct device_rect rect)
{
    const struct soft_fill *load = &attachment->load;
    bool solid = includes(load->mask, attachment->undefined, attachment->meaning);
    if (attachment->resolve.pixels && !(solid && holds(&attachment->resolve, rect, load->value[0])))
        return false;
    return !attachment->store || is_empty(load->mask) ||
           (solid && holds(&attachment->surface, rect, load->value[0]));
}

void soft_planes_make_resident(struct soft_planes *planes, bool replaced)
{
    const struct soft_surface *surface = &planes->attachment->surface;
    enum soft_content content = planes->content;
    planes->content = SOFT_RESIDENT;
    if (content == SOFT_RESIDENT || replaced)
        return;
    for (uint32_t sample = 0; sample < surface->samples; sample++) {
        uint32_t *words = planes->words + (size_t)sample * surface->words * SOFT_PLANE_WORDS;
        if (content == SOFT_IN_MEMORY) {
            planes->routines->load(words, corner(surface, planes->rect, sample), surface,
                                   planes->rect);
            continue;
        }
        /* What is undefined is filled too, so that no other image's pixels show. */
        for (size_t i = 0; i < surface->words; i++)
            planes->routines->fill(words + i * SOFT_PLANE_WORDS, planes->value[i],
                                   (size_t)UTIL_ALIGN(planes->rect.height, 4) * KERNEL_TILE);
    }
}

void soft_planes_clear(struct soft_planes *planes, const struct soft_fill *fill,
                       const struct soft_bounds *bounds)
{
    if (is_empty(fill->mask))
        return;
    planes->changed = true;
    struct device_rect rect = planes->rect;
    int32_t left = UTIL_MAX(bounds->low[0] - rect.x, 0), low = UTIL_MAX(bounds->low[1] - rect.y, 0);
    int32_t right = UTIL_MIN(bounds->high[0] - rect.x, rect.width - 1);
    int32_t high = UTIL_MIN(bounds->high[1] - rect.y, rect.height - 1);
    bool whole = !left && !low && right == rect.width - 1 && high == rect.height - 1;
    if (whole && (planes->content == SOFT_SOLID || planes->content == SOFT_UNDEFINED ||
                  includes(fill->mask, fill->mask, planes->attachment->meaning))) {
        planes->content = SOFT_SOLID;
        for (unsigned i = 0; i < 4; i++)
            planes->value[i] ^= (planes->value[i] ^ fill->value[i]) & fill->mask[i];
        return;
    }

    soft_planes_make_resident(planes, false);
    const struct soft_surface *surface = &planes->attachment->surface;
    for (size_t plane = 0; plane < (size_t)surface->words * surface->samples; plane++) {
        uint32_t *words = planes->words + plane * SOFT_PLANE_WORDS;
        uint32_t mask = fill->mask[plane % surface->words],
                 value = fill->value[plane % surface->words];
        for (int32_t y = low; y <= high; y++) {
            for (int32_t x = left; x <= right; x++) {
                uint32_t *word = &words[soft_word_index((uint32_t)x, (uint32_t)y)];
                *word ^= (*word ^ value) & mask;
            }
        }
    }
}

static void fill_memory(const struct soft_planes *planes, const struct soft_surface *surface)
{
    struct device_rect rect = planes->rect;
    for (uint32_t sample = 0; sample < surface->samples; sample++) {
        char *first = corner(surface, rect, sample);
        if (surface->bytes == 4) {
            for (int32_t y = 0; y < rect.height; y++)
                planes->routines->fill(first + y * surface->stride, planes->value[0],
                                       (size_t)rect.width);
            continue;
        }
        for (int32_t x = 0; x < rect.width; x++)
            memcpy(first + (size_t)x * surface->bytes, planes->value, surface->bytes);
        for (int32_t y = 1; y < rect.height; y++)
            memcpy(first + y * surface->stride, first, (size_t)rect.width * surface->bytes);
    }
}

static void store(const struct soft_planes *planes, const struct soft_surface *surface)
{
    struct device_rect rect = planes->rect;
    soft_solid result = SOFT_MIXED, *solid = find_solid(surface, rect);
    if (planes->content == SOFT_SOLID) {
        if (holds(surface, rect, planes->value[0]))
            return;
        fill_memory(planes, surface);
        /* A pass may be smaller than its attachment. */
        if ((rect.width == KERNEL_TILE || (uint32_t)(rect.x + rect.width) == surface->width) &&
            (rect.height == KERNEL_TILE || (uint32_t)(rect.y + rect.height) == surface->height))
            result = planes->value[0];
    } else {
        for (uint32_t sample = 0; sample < surface->samples; sample++)
            planes->routines->store(planes->words +
                                        (size_t)sample * surface->words * SOFT_PLANE_WORDS,
                                    corner(surface, rect, sample), surface, rect);
    }
    if (solid && *solid != result)
        *solid = result;
}

/* Leaves the mean of the samples in the first one's planes. */
static void average(const struct soft_planes *planes)
{
    const struct soft_surface *surface = &planes->attachment->surface;
    const struct util_format_info *format = util_format_info(surface->format);
    if (util_format_is_integer(format) || surface->samples == 1)
        return;
    if (format->channels[0].bits == 8) {
        planes->routines->average_bytes(planes->words);
        return;
    }
    for (uint32_t *pixel = planes->words; pixel < planes->words + SOFT_PLANE_WORDS; pixel++) {
        union util_color mean = {0}, color;
        uint32_t words[4];
        for (size_t sample = 0; sample < KERNEL_MAX_SAMPLES; sample++) {
            for (size_t i = 0; i < surface->words; i++)
                words[i] = pixel[(sample * surface->words + i) * SOFT_PLANE_WORDS];
            util_format_unpack(surface->format, words, &color);
            for (unsigned i = 0; i < 4; i++)
                mean.f[i] += color.f[i] / KERNEL_MAX_SAMPLES;
        }
        util_format_pack(surface->format, &mean, words);
        for (size_t i = 0; i < surface->words; i++)
            pixel[i * SOFT_PLANE_WORDS] = words[i];
    }
}

void soft_planes_end(struct soft_planes *planes)
{
    const struct soft_attachment *attachment = planes->attachment;
    if (planes->changed && attachment->store)
        store(planes, &attachment->surface);
    if (!attachment->resolve.pixels || planes->content == SOFT_UNDEFINED)
        return;
    if (planes->content != SOFT_SOLID) {
        soft_planes_make_resident(planes, false);
        average(planes);
    }
    store(planes, &attachment->resolve);
}
