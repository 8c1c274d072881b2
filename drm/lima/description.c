#include "drm/lima/description.h"

#include <assert.h>
#include <string.h>

const uint8_t lima_field_owners[LIMA_FIELD_COUNT] = {
#define FIELD(record, name, layout) LIMA_##record,
#include "drm/lima/expand.def"
};

const uint8_t lima_record_words[LIMA_RECORD_COUNT] = {
#define RECORD(name, words) words,
#include "drm/lima/expand.def"
};

void lima_start(uint32_t *words, enum lima_record record)
{
    for (unsigned word = 0; word < lima_record_words[record]; word++)
        words[word] = lima_fixed_bits(record, word);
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
