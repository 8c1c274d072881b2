/* What a draw on a GPU gives to the functions that fill a stage's file of constants. */
#pragma once

#include "compiler/api/state.h"

struct compiler_uniforms {
    struct compiler_uniform_buffer {
        const void *data;
        size_t size; /* in bytes; what lies past it reads as 0 */
    } buffers[COMPILER_MAX_UNIFORM_BUFFERS];
    /* A fragment's y is the hardware's * y_scale + y_offset: 1 and 0, or -1 and the height where
     * the picture is drawn upside down. The scale also applies to derivatives in y. */
    float y_scale, y_offset;
    float height;        /* of the render target, for shaders that count rows from the last */
    int32_t base_vertex; /* is added to the hardware's vertex number */
    /* Where the vertex shader applies the viewport: window = clip / w * scale + offset. */
    float viewport_scale[3], viewport_offset[3];
    /* The bytes of each of a compute program's buffers, up to the last that it uses; or NULL. */
    const uint32_t *storage_sizes;
};
