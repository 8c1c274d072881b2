#include "drm/msm/description.h"

#include "util/format/format.h"

#include <assert.h>
#include <string.h>

/* clang-format off */
#define LAYOUT(low, high, shift, type, detail) {low, (high) - (low) + 1, shift, type, detail}
#define NONE                      {0, 0, 0, 0, 0}
#define BIT(bit)                  BITS(bit, bit)
#define BITS(low, high)           SHIFTED(low, high, 0)
#define SHIFTED(low, high, shift) LAYOUT(low, high, shift, MSM_IS_NUMBER, 0)
#define ADDRESS(low, high, shift) LAYOUT(low, high, shift, MSM_IS_ADDRESS, 0)
#define REGID(low)                LAYOUT(low, (low) + 7, 0, MSM_IS_REGID, 0)
#define ENUM(low, high, set)      LAYOUT(low, high, 0, MSM_IS_ENUM, MSM_VALUES_OF_##set)
#define FORMAT(low, high, use)    LAYOUT(low, high, 0, MSM_IS_FORMAT, MSM_AS_##use)
#define FIXED(low, high, point)   LAYOUT(low, high, 0, MSM_IS_FIXED, point)
#define UFIXED(low, high, point)  LAYOUT(low, high, 0, MSM_IS_UFIXED, point)
#define HALF(low)                 LAYOUT(low, (low) + 15, 0, MSM_IS_HALF, 0)
#define FLOAT                     LAYOUT(0, 31, 0, MSM_IS_FLOAT, 0)
/* clang-format on */

const struct msm_register_layout msm_registers[MSM_REGISTER_COUNT][MSM_GENERATIONS] = {
#define REGISTER(name, a3xx, a4xx) {{a3xx, 1, (a3xx) != 0}, {a4xx, 1, (a4xx) != 0}},
#define ARRAY(name, offset, stride, count, ...) {{offset, stride, count}, {__VA_ARGS__}},
#define WORD(name) {{0}},
#include "drm/msm/expand.def"
};

const struct util_field msm_fields[MSM_FIELD_COUNT][MSM_GENERATIONS] = {
#define FIELD(owner, name, layout) {layout, layout},
#define FIELDS(owner, name, a3xx, a4xx) {a3xx, a4xx},
#include "drm/msm/expand.def"
};

const uint8_t msm_field_owners[MSM_FIELD_COUNT] = {
#define FIELD(owner, ...) MSM_##owner,
#include "drm/msm/expand.def"
};

#undef FORMAT

const uint8_t msm_formats[MSM_FORMAT_COUNT][MSM_FORMAT_USES][MSM_GENERATIONS] = {
#define NO MSM_NO_FORMAT
#define FORMAT(name, kind, x, y, z, w, vertex3, vertex4, texture3, texture4, color3, color4)       \
    {{vertex3, vertex4}, {texture3, texture4}, {color3, color4}},
#include "drm/msm/formats.def"
};

static uint32_t place(struct util_field layout, uint32_t bits)
{
    return (bits & util_field_mask(layout)) << layout.low;
}

bool msm_fits(enum msm_generation generation, enum msm_field field, uint32_t value)
{
    return util_field_fits(msm_fields[field][generation], value);
}

uint32_t msm_pack(enum msm_generation generation, enum msm_field field, uint32_t value)
{
    struct util_field layout = msm_fields[field][generation];
    assert(layout.type < MSM_IS_FIXED && msm_fits(generation, field, value));
    return place(layout, value >> layout.shift);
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
    return place(layout, bits);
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
