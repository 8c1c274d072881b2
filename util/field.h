/*
 * Bit fields of hardware words, for the descriptions of GPUs. Bits count from the lowest of the
 * first word, and a field of up to 32 bits may lie across two words. All functions are pure.
 */
#pragma once

#include "util/macros.h"

/* ---- Fields from a table: registers, commands and descriptors ---- */

struct util_field {
    uint16_t low;
    uint8_t width;        /* 0: there is no such field; it packs to nothing and unpacks as 0 */
    uint8_t shift;        /* the value loses this many low bits, which must be 0 */
    uint8_t type, detail; /* how to read the value; the table's own */
};

static inline uint32_t util_field_mask(struct util_field field)
{
    return (uint32_t)((UINT64_C(1) << field.width) - 1);
}

static inline uint32_t util_field_get(struct util_field field, const uint32_t *words)
{
    unsigned index = field.low / 32, low = field.low % 32;
    uint32_t bits = words[index] >> low;
    if (low + field.width > 32)
        bits |= words[index + 1] << (32 - low);
    return (bits & util_field_mask(field)) << field.shift;
}

static inline bool util_field_fits(struct util_field field, uint32_t value)
{
    return !field.width || (value >> field.shift & util_field_mask(field)) << field.shift == value;
}

/* A value that does not fit is cut, and cannot reach another field. */
void util_field_set(struct util_field field, uint32_t *words, uint32_t value);

/* The bits of a fixed-point field. Rounds, and clamps to the field's range; NaN gives 0. */
uint32_t util_field_to_fixed(struct util_field field, unsigned point, bool is_signed, float value);
float util_field_from_fixed(struct util_field field, unsigned point, bool is_signed, uint32_t bits);

/* ---- Fields in sequence: instructions ---- */

/* One function that names the fields in order is both the encoder and the decoder. */
struct util_codec {
    const uint32_t *input; /* if set, it decodes */
    uint32_t *output;
    unsigned position;
    const char *error; /* the first one */
};

void util_codec_fail(struct util_codec *codec, const char *error);
void util_codec_number(struct util_codec *codec, uint32_t *value, unsigned width);
void util_codec_signed(struct util_codec *codec, int32_t *value, unsigned width);
void util_codec_flag(struct util_codec *codec, bool *value);

/* Bits that have one known value. Decoding any other fails, so nothing is lost in decoding. */
void util_codec_constant(struct util_codec *codec, uint32_t value, unsigned width);
