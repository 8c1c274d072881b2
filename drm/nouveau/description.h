/*
 * The classes, methods, descriptors and memory layout of Tesla, from the .def files beside this
 * one. A driver packs with it; the virtual GPU and `drmshader decode` unpack.
 *
 *     NOUVEAU_3D_BEGIN             a method
 *     NOUVEAU_3D_BEGIN_PRIMITIVE   one of its fields
 *     NOUVEAU_TIC_WIDTH            a field of a descriptor
 *     NOUVEAU_PRIMITIVE_LINES      a value
 */
#pragma once

#include "util/field.h"

enum nouveau_engine {
    NOUVEAU_ENGINE_ANY,
    NOUVEAU_ENGINE_M2MF,
    NOUVEAU_ENGINE_2D,
    NOUVEAU_ENGINE_3D,
    NOUVEAU_ENGINE_COMPUTE,
    NOUVEAU_ENGINES
};

enum nouveau_method {
#define METHOD(engine, name, ...) NOUVEAU_##engine##_##name,
#define FIELD(...)
#include "drm/nouveau/methods.def"
#undef METHOD
#undef FIELD
    NOUVEAU_METHOD_COUNT
};

enum nouveau_field {
#define METHOD(...)
#define FIELD(engine, method, name, ...) NOUVEAU_##engine##_##method##_##name,
#define BITS(record, name, ...) NOUVEAU_##record##_##name,
#include "drm/nouveau/methods.def"

#include "drm/nouveau/descriptors.def"
#undef METHOD
#undef FIELD
#undef BITS
    NOUVEAU_FIELD_COUNT
};

enum nouveau_value {
#define VALUE(set, name, number) NOUVEAU_##set##_##name = (number),
#include "drm/nouveau/values.def"
#undef VALUE
};

#define NOUVEAU_METHOD_WORDS 2048 /* of each class */
#define NOUVEAU_DESCRIPTOR_WORDS 8
#define NOUVEAU_GROUP_BYTES 64u /* tiled memory is made of groups of this width and height */
#define NOUVEAU_GROUP_ROWS 4u

struct nouveau_method_layout {
    uint16_t offset;
    int16_t stride;
    uint8_t engine, count, first_chipset;
    bool starts_at_zero;
};

extern const struct nouveau_method_layout nouveau_methods[NOUVEAU_METHOD_COUNT];
extern const struct util_field nouveau_fields[NOUVEAU_FIELD_COUNT];
/* A field's method, or NOUVEAU_METHOD_COUNT if it belongs to a descriptor. */
extern const uint16_t nouveau_field_owners[NOUVEAU_FIELD_COUNT];

static inline uint32_t nouveau_offset(enum nouveau_method method, unsigned index)
{
    return (uint32_t)(nouveau_methods[method].offset + (int)index * nouveau_methods[method].stride);
}

static inline uint32_t nouveau_unpack(enum nouveau_field field, const uint32_t *words)
{
    return util_field_get(nouveau_fields[field], words);
}

/* The size of a block of tiled memory, as logarithms of its rows and slices. */
struct nouveau_block {
    uint8_t rows, slices;
};

/* Where a byte lies in tiled memory. Blocks are one group wide. */
static inline uint64_t nouveau_tiled_offset(struct nouveau_block block, uint32_t pitch,
                                            uint32_t height, uint32_t byte, uint32_t y, uint32_t z)
{
    uint64_t across = UTIL_DIVIDE_UP(pitch, NOUVEAU_GROUP_BYTES);
    uint64_t down = ((uint64_t)height + (1u << block.rows) - 1) >> block.rows;
    uint64_t index =
        ((z >> block.slices) * down + (y >> block.rows)) * across + byte / NOUVEAU_GROUP_BYTES;
    uint64_t slice = (index << block.slices) + (z & ((1u << block.slices) - 1));
    uint64_t row = (slice << block.rows) + (y & ((1u << block.rows) - 1));
    return row * NOUVEAU_GROUP_BYTES + byte % NOUVEAU_GROUP_BYTES;
}

/* The block that the texture unit takes for a level: the first level's, halved while it fits. */
struct nouveau_block nouveau_level_block(struct nouveau_block first, uint32_t height,
                                         uint32_t depth);

uint64_t nouveau_tiled_size(struct nouveau_block block, uint32_t pitch, uint32_t height,
                            uint32_t depth);
