#include "drm/lima/description.h"

#include <assert.h>
#include <string.h>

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

const struct util_field lima_fields[LIMA_FIELD_COUNT] = {
#define FIELD(record, name, layout) layout,
#include "drm/lima/expand.def"
};

const uint8_t lima_field_owners[LIMA_FIELD_COUNT] = {
#define FIELD(record, name, layout) LIMA_##record,
#include "drm/lima/expand.def"
};

const uint8_t lima_record_words[LIMA_RECORD_COUNT] = {
#define RECORD(name, words) words,
#include "drm/lima/expand.def"
};

static const struct {
    uint8_t record, word;
    uint32_t bits;
} fixed_bits[] = {
#define FIXED(record, word, bits) {LIMA_##record, word, bits},
#include "drm/lima/expand.def"
};

void lima_start(uint32_t *words, enum lima_record record)
{
    memset(words, 0, lima_record_words[record] * sizeof(*words));
    for (size_t i = 0; i < UTIL_COUNT(fixed_bits); i++)
        if (fixed_bits[i].record == record)
            words[fixed_bits[i].word] |= fixed_bits[i].bits;
}

void lima_pack(uint32_t *words, enum lima_field field, uint32_t value)
{
    assert(lima_fields[field].type < LIMA_IS_SIGNED && util_field_fits(lima_fields[field], value));
    util_field_set(lima_fields[field], words, value);
}

void lima_pack_float(uint32_t *words, enum lima_field field, float value)
{
    struct util_field layout = lima_fields[field];
    uint32_t bits;
    assert(layout.type >= LIMA_IS_SIGNED);
    if (layout.type == LIMA_IS_FLOAT)
        memcpy(&bits, &value, sizeof(bits));
    else
        bits = util_field_to_fixed(layout, layout.detail, layout.type == LIMA_IS_SIGNED, value);
    util_field_set(layout, words, bits);
}

float lima_unpack_float(const uint32_t *words, enum lima_field field)
{
    struct util_field layout = lima_fields[field];
    uint32_t bits = util_field_get(layout, words);
    float value;
    if (layout.type != LIMA_IS_FLOAT)
        return util_field_from_fixed(layout, layout.detail, layout.type == LIMA_IS_SIGNED, bits);
    memcpy(&value, &bits, sizeof(value));
    return value;
}
