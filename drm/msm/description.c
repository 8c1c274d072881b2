#include "drm/msm/description.h"

#include "util/format/format.h"

#include <assert.h>
#include <string.h>

const uint8_t msm_field_owners[MSM_FIELD_COUNT] = {
#define FIELD(owner, ...) MSM_##owner,
#include "drm/msm/expand.def"
};

const uint8_t msm_formats[MSM_FORMAT_COUNT][MSM_FORMAT_USES][MSM_GENERATIONS] = {
#define NO MSM_NO_FORMAT
#define FORMAT(name, kind, x, y, z, w, vertex3, vertex4, texture3, texture4, color3, color4)       \
    {{vertex3, vertex4}, {texture3, texture4}, {color3, color4}},
#include "drm/msm/formats.def"
};

bool msm_fits(enum msm_generation generation, enum msm_field field, uint32_t value)
{
    return util_field_fits(msm_fields[field][generation], value);
}

uint32_t msm_pack(enum msm_generation generation, enum msm_field field, uint32_t value)
{
    struct util_field layout = msm_fields[field][generation];
    assert(layout.type < MSM_IS_FIXED && msm_fits(generation, field, value));
    return msm_place(layout, value);
}

uint32_t msm_pack_float(enum msm_generation generation, enum msm_field field, float value)
{
    struct util_field layout = msm_fields[field][generation];
    uint32_t bits;
    assert(layout.type >= MSM_IS_FIXED || !layout.width);
    if (layout.type == MSM_IS_FLOAT) {
        memcpy(&bits, &value, sizeof(bits));
    } else if (layout.type == MSM_IS_HALF) {
        bits = util_float_to_half(value);
    } else {
        bits = util_field_to_fixed(layout, layout.detail, layout.type == MSM_IS_FIXED, value);
    }
    return (bits & util_field_mask(layout)) << layout.low;
}

float msm_unpack_float(enum msm_generation generation, enum msm_field field, uint32_t word)
{
    struct util_field layout = msm_fields[field][generation];
    uint32_t bits = msm_unpack(generation, field, word);
    float value;
    if (layout.type == MSM_IS_FLOAT) {
        memcpy(&value, &bits, sizeof(value));
        return value;
    }
    if (layout.type == MSM_IS_HALF)
        return util_half_to_float((uint16_t)bits);
    return util_field_from_fixed(layout, layout.detail, layout.type == MSM_IS_FIXED, bits);
}
