/* Reading the image back: to compare it with what a test expects, or to save it. */
#include "tools/picture.h"
#include "tools/shader/script.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct probe {
    struct device_resource *resource;
    struct device_rect rect;
    unsigned channels;
    union util_color expected;
};

/* Returns tightly packed rows, which the caller frees, or NULL. */
static char *read_pixels(struct script *script, struct device_resource *resource,
                         struct device_rect rect, enum util_format format)
{
    /* A read does not say whether the drawing before it was lost. */
    if (!script_check(script, device_flush(script->queue, NULL)))
        return NULL;
    size_t stride = (size_t)rect.width * util_format_info(format)->bytes;
    char *data = malloc(stride * (size_t)rect.height);
    struct util_pixels pixels = {data, (ptrdiff_t)stride, format};
    struct device_image image = {.resource = resource};
    if (script_check(script, data ? device_read_image(script->queue, image, rect, pixels)
                                  : DEVICE_OUT_OF_MEMORY))
        return data;
    free(data);
    return NULL;
}

static bool matches(const struct script *script, const struct probe *probe,
                    const union util_color *observed)
{
    for (unsigned i = 0; i < probe->channels; i++) {
        float expected = probe->expected.f[i];
        if (observed->u[i] == probe->expected.u[i])
            continue;
        if (script_is_integer(probe->resource->desc.format) ||
            !(isnan(expected) ? isnan(observed->f[i])
                              : fabsf(observed->f[i] - expected) <= script->tolerance[i]))
            return false;
    }
    return true;
}

static void print_color(struct util_text *text, const struct probe *probe,
                        const union util_color *color)
{
    unsigned type = util_format_info(probe->resource->desc.format)->type;
    for (unsigned i = 0; i < probe->channels; i++) {
        if (type == UTIL_UINT)
            util_text_printf(text, " %u", color->u[i]);
        else if (type == UTIL_SINT)
            util_text_printf(text, " %d", color->i[i]);
        else
            util_text_printf(text, " %.*g", type == UTIL_SFLOAT ? 9 : 4, color->f[i]);
    }
}

static void compare(struct script *script, const struct probe *probe)
{
    enum util_format format = probe->resource->desc.format;
    char *pixels = read_pixels(script, probe->resource, probe->rect, format);
    size_t width = (size_t)probe->rect.width, count = width * (size_t)probe->rect.height, wrong = 0;
    struct util_text text = {0};
    for (size_t i = 0; pixels && i < count; i++) {
        union util_color observed;
        util_format_unpack(format, pixels + i * util_format_info(format)->bytes, &observed);
        if (matches(script, probe, &observed) || wrong++)
            continue;
        util_text_printf(&text, "at (%zu, %zu), expected", (size_t)probe->rect.x + i % width,
                         (size_t)probe->rect.y + i / width);
        print_color(&text, probe, &probe->expected);
        util_text_printf(&text, ", observed");
        print_color(&text, probe, &observed);
    }
    if (wrong && count > 1)
        util_text_printf(&text, " (%zu of %zu pixels differ)", wrong, count);
    if (wrong)
        script_fail(script, "%s", util_text_string(&text));
    util_text_finish(&text);
    free(pixels);
}

/* A number of pixels from `least` to `most`, or a fraction of `size`. */
static int32_t read_distance(struct words *words, bool relative, uint32_t size, int32_t least,
                             int32_t most)
{
    if (!relative)
        return words_integer(words, least, most);
    float fraction = words_float(words);
    if (!(fraction >= 0 && fraction <= 1))
        words_fail(words, "expected a number from 0 to 1");
    int32_t pixels = words->failed ? 0 : (int32_t)(fraction * (float)size);
    return UTIL_CLAMP(pixels, least, most);
}

static void run_probe(struct script *script, bool relative)
{
    static const unsigned channels[] = {4, 3, 1};
    struct words *words = &script->words;
    bool all = !relative && words_accept(words, "all"), area = !all && words_accept(words, "rect");
    struct probe probe = {.rect = script->clear.rect,
                          .channels = channels[words_choice(words, "rgba rgb depth")]};
    probe.resource = probe.channels == 1 ? script->depth : script->color;

    struct device_rect *rect = &probe.rect;
    if (!all) {
        rect->x = read_distance(words, relative, script->width, 0, rect->width - 1);
        rect->y = read_distance(words, relative, script->height, 0, rect->height - 1);
        rect->width =
            area ? read_distance(words, relative, script->width, 1, rect->width - rect->x) : 1;
        rect->height =
            area ? read_distance(words, relative, script->height, 1, rect->height - rect->y) : 1;
    }
    for (unsigned i = 0; i < probe.channels; i++)
        probe.expected.u[i] = words_bits(words, !script_is_integer(probe.resource->desc.format));
    /* Many of piglit's files give an alpha to a probe that ignores it. */
    if (probe.channels == 3 && !words_at_end(words))
        words_float(words);
    if (words_finish_line(words))
        compare(script, &probe);
}

void script_probe(struct script *script)
{
    run_probe(script, false);
}

void script_relative_probe(struct script *script)
{
    run_probe(script, true);
}

bool script_write_png(struct script *script, const char *path)
{
    char *pixels =
        read_pixels(script, script->color, script->clear.rect, tool_picture_format(script->format));
    if (!pixels)
        return true;
    bool written = tool_write_png(
        path, (struct tool_picture){script->width, script->height, (uint8_t *)pixels});
    if (!written)
        script_fail(script, "cannot write %s: %s", path, strerror(errno));
    free(pixels);
    return written;
}
