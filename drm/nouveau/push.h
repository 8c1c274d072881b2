/*
 * Writing methods. The macros append at `words`, a local pointer, and all that they need of the
 * description is known at compile time.
 */
#pragma once

#include "drm/nouveau/description.h"

#include <string.h>

enum {
    NOUVEAU_SUBCHANNEL_ANY = 3,
    NOUVEAU_SUBCHANNEL_3D = 3,
    NOUVEAU_SUBCHANNEL_2D = 4,
    NOUVEAU_SUBCHANNEL_M2MF = 5,
    NOUVEAU_SUBCHANNEL_COMPUTE = 6,
    NOUVEAU_LONGEST_PACKET = 2047, /* words that a plain header can count */
    NOUVEAU_LONG_PACKET = 3,
};

enum {
#define METHOD(...)
#define BITS(record, name, word, low, high)                                                        \
    NOUVEAU_LOW_##record##_##name = (low), NOUVEAU_WORD_##record##_##name = (word),
#define FIELD(engine, method, name, low, high) NOUVEAU_LOW_##engine##_##method##_##name = (low),
#include "drm/nouveau/descriptors.def"
#include "drm/nouveau/methods.def"
#undef METHOD
#undef FIELD
#undef BITS
};

enum {
#define METHOD(engine, name, offset, count, stride, ...)                                           \
    NOUVEAU_AT_##engine##_##name =                                                                 \
        NOUVEAU_SUBCHANNEL_##engine << NOUVEAU_LOW_PACKET_SUBCHANNEL | (offset),                   \
    NOUVEAU_STRIDE_##engine##_##name = (stride),
#define FIELD(...)
#include "drm/nouveau/methods.def"
#undef METHOD
#undef FIELD
};

#define PACK(field, value) ((uint32_t)(value) << NOUVEAU_LOW_##field)
#define FLAG(field) PACK(field, 1)
/* Sets a field of `descriptor`, which starts as zeros. */
#define DESCRIBE(field, value) (descriptor[NOUVEAU_WORD_##field] |= PACK(field, value))

#define AT(method, index) ((uint32_t)(NOUVEAU_AT_##method + (int)(index)*NOUVEAU_STRIDE_##method))
/* Writes this method and those that follow it. */
#define PUT_TO(place, ...)                                                                         \
    (words = nouveau_put(words, place, (const uint32_t[]){__VA_ARGS__},                            \
                         sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)))
#define PUT_AT(method, index, ...) PUT_TO(AT(method, index), __VA_ARGS__)
#define PUT(method, ...) PUT_AT(method, 0, __VA_ARGS__)
/* The two words of an address. */
#define ADDRESS(address) (uint32_t)((address) >> 32), (uint32_t)(address)

static inline __attribute__((always_inline)) uint32_t *
nouveau_put(uint32_t *words, uint32_t place, const uint32_t *values, uint32_t count)
{
    *words++ = place | PACK(PACKET_COUNT, count);
    memcpy(words, values, count * sizeof(*words));
    return words + count;
}

/* Gives `count` methods in a row one value. */
static inline uint32_t *nouveau_fill(uint32_t *words, uint32_t place, uint32_t value,
                                     uint32_t count)
{
    *words++ = place | PACK(PACKET_COUNT, count);
    while (count--)
        *words++ = value;
    return words;
}

/* Starts a packet whose `count` words all go to one method. */
static inline uint32_t *nouveau_repeat(uint32_t *words, uint32_t place, uint32_t count)
{
    if (count <= NOUVEAU_LONGEST_PACKET) {
        *words++ = place | PACK(PACKET_COUNT, count) | FLAG(PACKET_SAME_METHOD);
    } else {
        *words++ = place | PACK(PACKET_LONG, NOUVEAU_LONG_PACKET);
        *words++ = count;
    }
    return words;
}
