#include "util/field.h"

#include <math.h>

void util_field_set(struct util_field field, uint32_t *words, uint32_t value)
{
    unsigned index = field.low / 32, low = field.low % 32;
    uint64_t mask = (uint64_t)util_field_mask(field) << low;
    uint64_t bits = (uint64_t)(value >> field.shift) << low & mask;
    words[index] = (words[index] & ~(uint32_t)mask) | (uint32_t)bits;
    if (mask >> 32)
        words[index + 1] = (words[index + 1] & ~(uint32_t)(mask >> 32)) | (uint32_t)(bits >> 32);
}

uint32_t util_field_to_fixed(struct util_field field, unsigned point, bool is_signed, float value)
{
    double range = (double)(UINT64_C(1) << field.width), lowest = is_signed ? -range / 2 : 0;
    double scaled = isnan(value) ? 0 : value * (double)(UINT64_C(1) << point);
    return (uint32_t)llround(UTIL_CLAMP(scaled, lowest, lowest + range - 1)) &
           util_field_mask(field);
}

float util_field_from_fixed(struct util_field field, unsigned point, bool is_signed, uint32_t bits)
{
    int64_t sign = is_signed ? (INT64_C(1) << field.width) / 2 : 0;
    return (float)((bits ^ sign) - sign) / (float)(1 << point);
}

void util_codec_fail(struct util_codec *codec, const char *error)
{
    if (!codec->error)
        codec->error = error;
}

void util_codec_number(struct util_codec *codec, uint32_t *value, unsigned width)
{
    struct util_field field = {.low = codec->position, .width = width};
    codec->position += width;
    if (codec->input)
        *value = util_field_get(field, codec->input);
    else if (util_field_fits(field, *value))
        util_field_set(field, codec->output, *value);
    else
        util_codec_fail(codec, "a value does not fit its field");
}

void util_codec_signed(struct util_codec *codec, int32_t *value, unsigned width)
{
    uint32_t sign = 1u << (width - 1), bits = ((uint32_t)*value + sign) ^ sign;
    util_codec_number(codec, &bits, width);
    *value = (int32_t)((bits ^ sign) - sign);
}

void util_codec_flag(struct util_codec *codec, bool *value)
{
    uint32_t bit = *value;
    util_codec_number(codec, &bit, 1);
    *value = bit;
}

void util_codec_constant(struct util_codec *codec, uint32_t value, unsigned width)
{
    uint32_t found = value;
    util_codec_number(codec, &found, width);
    if (found != value)
        util_codec_fail(codec, "bits of unknown meaning have an unusual value");
}
