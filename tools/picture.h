/* PNG files. Pixels are rows of RGBA8, from the bottom. Failure sets errno. */
#pragma once

#include "util/format/format.h"

struct tool_picture {
    uint32_t width, height;
    uint8_t *pixels;
};

/* What pixels of a format are converted to for a picture. Integers are clamped, not scaled. */
static inline enum util_format tool_picture_format(enum util_format format)
{
    return util_format_info(format)->type >= UTIL_UINT ? UTIL_FORMAT_R8G8B8A8_UINT
                                                       : UTIL_FORMAT_R8G8B8A8;
}

bool tool_write_png(const char *path, struct tool_picture picture);

/* The caller frees the pixels, which are NULL after a failure. */
struct tool_picture tool_read_png(const char *path);
