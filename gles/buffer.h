/* Buffers and vertex arrays. */
#pragma once

#include "device/device.h"
#include "gles/object.h"

struct gles_buffer {
    struct gles_object object;
    struct device_resource *resource; /* NULL while the size is 0 */
    size_t size;
    GLenum usage;
    bool mapped;
    void *mapping;
};

struct gles_attribute {
    struct gles_buffer *buffer;
    const void *pointer;
    /* The pointer is an address. It is not once its buffer has been deleted. */
    bool in_memory;
    GLint size;
    GLenum type;
    GLsizei stride;
    bool enabled, normalized;
    /* The same, in the device's terms. */
    struct compiler_attribute format;
    uint32_t step;
};

/* Belongs to one context. */
struct gles_vertex_array {
    struct gles_object object;
    struct gles_attribute attributes[COMPILER_MAX_ATTRIBUTES];
    struct gles_buffer *elements;
};

extern const struct gles_class gles_vertex_array_class;
