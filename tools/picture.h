/* PNG files. Pixels are rows of RGBA8, from the bottom. Failure sets errno. */
#pragma once

#include "util/macros.h"

struct tool_picture {
    uint32_t width, height;
    uint8_t *pixels;
};

bool tool_write_png(const char *path, struct tool_picture picture);

/* The caller frees the pixels, which are NULL after a failure. */
struct tool_picture tool_read_png(const char *path);
