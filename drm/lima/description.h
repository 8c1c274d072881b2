/*
 * The commands, frames and descriptors of Mali-400 and Mali-450, from the .def files beside this
 * one. Each is a record of words. A driver packs with it; the virtual GPU and `drmshader decode`
 * unpack.
 *
 *     LIMA_STATE              a record, of LIMA_STATE_WORDS words
 *     LIMA_STATE_DEPTH_FUNC   one of its fields
 *     LIMA_FUNC_LESS          a value
 */
#pragma once

#include "util/field.h"

#include <assert.h>

enum lima_record {
#define RECORD(name, words) LIMA_##name,
#include "drm/lima/expand.def"
    LIMA_RECORD_COUNT
};

enum lima_record_size {
#define RECORD(name, words) LIMA_##name##_WORDS = (words),
#include "drm/lima/expand.def"
    LIMA_MAX_WORDS = LIMA_PP_FRAME_WORDS
};

enum lima_field {
#define FIELD(record, name, layout) LIMA_##record##_##name,
#include "drm/lima/expand.def"
    LIMA_FIELD_COUNT
};

enum lima_set {
#define SET(name) LIMA_VALUES_OF_##name,
#define VALUE(...)
#include "drm/lima/values.def"
#undef SET
#undef VALUE
};

enum lima_value {
#define SET(name)
#define VALUE(set, name, number) LIMA_##set##_##name = (number),
#include "drm/lima/values.def"
#undef SET
#undef VALUE
};

#define LIMA_TILE 16          /* pixels each way */
#define LIMA_SAMPLES 4        /* of each pixel in the tile */
#define LIMA_LIST_BYTES 512   /* the start of a block's polygon list; the rest is in the heap */
#define LIMA_STACK_BYTES 1024 /* for each vector of the stack, on each pixel processor */
#define LIMA_MAX_VARYINGS 12
#define LIMA_MAX_LEVELS 13

/* The TYPE and LAST_COMPONENT that mark two outputs of the vertex shader for the tiler. */
#define LIMA_TYPE_FOR_TILER 8
#define LIMA_TILER_POSITION 0 /* four floats: x, y and z in the window, and 1 / w */
#define LIMA_TILER_POINT_SIZE 1

enum lima_field_type {
    LIMA_IS_NUMBER,
    LIMA_IS_ADDRESS,
    LIMA_IS_ENUM,   /* `detail` is the set */
    LIMA_IS_SIGNED, /* `detail` is the number of bits after the point */
    LIMA_IS_UNSIGNED,
    LIMA_IS_FLOAT,
};

/* clang-format off */
#define LAYOUT(word, low, high, shift, type, detail)                                               \
    {32 * (word) + (low), (high) - (low) + 1, shift, type, detail}
#define BIT(word, bit)                   BITS(word, bit, bit)
#define BITS(word, low, high)            SHIFTED(word, low, high, 0)
#define SHIFTED(word, low, high, shift)  LAYOUT(word, low, high, shift, LIMA_IS_NUMBER, 0)
#define ADDRESS(word, shift)             PACKED_ADDRESS(word, shift, shift)
#define PACKED_ADDRESS(word, low, shift)                                                           \
    LAYOUT(word, low, (low) + 31 - (shift), shift, LIMA_IS_ADDRESS, 0)
#define ENUM(word, low, high, set)       LAYOUT(word, low, high, 0, LIMA_IS_ENUM, LIMA_VALUES_OF_##set)
#define SIGNED(word, low, high, point)   LAYOUT(word, low, high, 0, LIMA_IS_SIGNED, point)
#define UNSIGNED(word, low, high, point) LAYOUT(word, low, high, 0, LIMA_IS_UNSIGNED, point)
#define FLOAT(word)                      LAYOUT(word, 0, 31, 0, LIMA_IS_FLOAT, 0)
/* clang-format on */

/* Each file has the table, so that packing a known field is a shift and a mask. */
static const struct util_field lima_fields[LIMA_FIELD_COUNT] = {
#define FIELD(record, name, layout) layout,
#include "drm/lima/expand.def"
};

#undef LAYOUT
#undef BIT
#undef BITS
#undef SHIFTED
#undef ADDRESS
#undef PACKED_ADDRESS
#undef ENUM
#undef SIGNED
#undef UNSIGNED
#undef FLOAT

extern const uint8_t lima_field_owners[LIMA_FIELD_COUNT]; /* enum lima_record */
extern const uint8_t lima_record_words[LIMA_RECORD_COUNT];

#define LIMA_INLINE static inline __attribute__((always_inline))

/* A word of a record in which every field is 0. */
LIMA_INLINE uint32_t lima_fixed_bits(enum lima_record record, unsigned word)
{
    return 0
#define FIXED(owner, place, bits) | (record == LIMA_##owner && word == (place) ? (bits) : 0U)
#include "drm/lima/expand.def"
        ;
}

void lima_start(uint32_t *words, enum lima_record record);

/* The value must fit. That is asserted; without assertions, it cannot reach another field. */
LIMA_INLINE void lima_pack(uint32_t *words, enum lima_field field, uint32_t value)
{
    struct util_field layout = lima_fields[field];
    unsigned index = layout.low / 32, low = layout.low % 32;
    uint32_t mask = util_field_mask(layout), bits = value >> layout.shift & mask;
    assert(layout.type < LIMA_IS_SIGNED && util_field_fits(layout, value));
    words[index] = (words[index] & ~(mask << low)) | bits << low;
    if (low + layout.width > 32)
        words[index + 1] = (words[index + 1] & ~(mask >> (32 - low))) | bits >> (32 - low);
}

/* A record of two words as one number, the first word lowest: lima_command() | lima_bits()... */
LIMA_INLINE uint64_t lima_command(enum lima_record record)
{
    return lima_fixed_bits(record, 0) | (uint64_t)lima_fixed_bits(record, 1) << 32;
}

LIMA_INLINE uint64_t lima_bits(enum lima_field field, uint32_t value)
{
    struct util_field layout = lima_fields[field];
    assert(layout.low + layout.width <= 64 && util_field_fits(layout, value));
    return (uint64_t)(value >> layout.shift & util_field_mask(layout)) << layout.low;
}

/* For fixed-point and floating-point fields. Rounds, and clamps to the field's range. */
void lima_pack_float(uint32_t *words, enum lima_field field, float value);

static inline uint32_t lima_unpack(const uint32_t *words, enum lima_field field)
{
    return util_field_get(lima_fields[field], words);
}

float lima_unpack_float(const uint32_t *words, enum lima_field field);

/* Where a texture descriptor has the address of a level. */
static inline struct util_field lima_level_field(unsigned level)
{
    struct util_field field = lima_fields[LIMA_TEXTURE_LEVEL_0];
    field.low += level * field.width;
    return field;
}

/* A texel's place in its tile: from the top, each bit of y is followed by that bit of x ^ y. */
static inline uint32_t lima_tile_index(uint32_t x, uint32_t y)
{
    static const uint8_t spread[LIMA_TILE] = {0,  1,  4,  5,  16, 17, 20, 21,
                                              64, 65, 68, 69, 80, 81, 84, 85};
    return 2u * spread[y % LIMA_TILE] + spread[(x ^ y) % LIMA_TILE];
}
