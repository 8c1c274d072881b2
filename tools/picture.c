#include "tools/picture.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>

bool tool_write_png(const char *path, struct tool_picture picture)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = picture.width,
                       .height = picture.height,
                       .format = PNG_FORMAT_RGBA};
    /* libpng's own opening would delete a file that failed. */
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    bool written = png_image_write_to_stdio(&image, file, 0, picture.pixels,
                                            -(png_int_32)picture.width * 4, NULL);
    return fclose(file) == 0 && written;
}

struct tool_picture tool_read_png(const char *path)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_file(&image, path))
        return (struct tool_picture){0};
    image.format = PNG_FORMAT_RGBA;
    uint8_t *pixels = calloc(image.height, (size_t)image.width * 4);
    if (pixels && png_image_finish_read(&image, NULL, pixels, -(png_int_32)image.width * 4, NULL))
        return (struct tool_picture){image.width, image.height, pixels};
    png_image_free(&image);
    free(pixels);
    return (struct tool_picture){0};
}
