/*
 * The registers, packets, descriptors and formats of Adreno a3xx and a4xx, from the .def files
 * beside this one. The driver packs with it; the virtual GPU and `drmshader decode` unpack.
 *
 *     MSM_RB_DEPTH_CONTROL         a register, or a word of a packet or descriptor
 *     MSM_RB_DEPTH_CONTROL_ZFUNC   one of its fields
 *     MSM_FUNC_LESS                a value
 *
 * A field that a generation lacks packs to nothing and unpacks as 0, so one emitter serves both.
 */
#pragma once

#include "util/field.h"

enum msm_generation { MSM_A3XX, MSM_A4XX, MSM_GENERATIONS };

enum msm_stage { MSM_VERTEX_STAGE, MSM_FRAGMENT_STAGE, MSM_STAGES };

enum msm_register {
#define REGISTER(name, ...) MSM_##name,
#include "drm/msm/expand.def"
    MSM_REGISTER_COUNT
};

enum msm_field {
#define FIELD(owner, name, ...) MSM_##owner##_##name,
#include "drm/msm/expand.def"
    MSM_FIELD_COUNT
};

enum msm_set {
#define SET(name) MSM_VALUES_OF_##name,
#define VALUE(...)
#include "drm/msm/values.def"
#undef SET
#undef VALUE
};

enum msm_value {
#define SET(name)
#define VALUE(set, name, number) MSM_##set##_##name = (number),
#include "drm/msm/values.def"
#undef SET
#undef VALUE
};

#define MSM_ROP_COPY 12
#define MSM_CONTEXT_REGISTERS 0x2000 /* from here on, a write need not wait for the GPU to idle */
#define MSM_A3XX_LEVEL_ADDRESSES 14  /* for each texture */
#define MSM_FIRST_VARYING 8          /* what SP_VS_VPC_DST adds to a location */
#define MSM_BORDER_COLOR_BYTES 64    /* for each sampler: halves at 0 and 16, words at 32 and 48 */
#define MSM_PIPES 8

struct msm_register_layout {
    uint16_t offset;
    uint8_t stride, count; /* a count of 0: the generation lacks it, or it is a word */
};

enum msm_field_type {
    MSM_IS_NUMBER,
    MSM_IS_ADDRESS,
    MSM_IS_REGID,
    MSM_IS_ENUM,   /* `detail` is the set */
    MSM_IS_FORMAT, /* `detail` is the use */
    MSM_IS_FIXED,  /* `detail` is the number of bits after the point */
    MSM_IS_UFIXED,
    MSM_IS_HALF,
    MSM_IS_FLOAT,
};

enum msm_format_use { MSM_AS_VERTEX, MSM_AS_TEXTURE, MSM_AS_COLOR, MSM_FORMAT_USES };

#include "drm/msm/layouts.def"

extern const uint8_t msm_field_owners[MSM_FIELD_COUNT]; /* enum msm_register */

/* 0 if the generation has no such register, or no such element of it. */
static UTIL_ALWAYS_INLINE uint32_t msm_offset(enum msm_generation generation,
                                              enum msm_register name, unsigned index)
{
    struct msm_register_layout a3xx = msm_registers[name][MSM_A3XX];
    struct msm_register_layout a4xx = msm_registers[name][MSM_A4XX];
    if (generation == MSM_A3XX)
        return index < a3xx.count ? a3xx.offset + index * a3xx.stride : 0;
    return index < a4xx.count ? a4xx.offset + index * a4xx.stride : 0;
}

bool msm_fits(enum msm_generation generation, enum msm_field field, uint32_t value);

/* The value must fit. That is asserted; without assertions, it cannot reach another field. */
uint32_t msm_pack(enum msm_generation generation, enum msm_field field, uint32_t value);

static UTIL_ALWAYS_INLINE uint32_t msm_place(struct util_field layout, uint32_t value)
{
    return (value >> layout.shift & util_field_mask(layout)) << layout.low;
}

/* The same, for a field that is a constant. */
static UTIL_ALWAYS_INLINE uint32_t msm_pack_named(enum msm_generation generation,
                                                  enum msm_field field, uint32_t value)
{
#ifdef NDEBUG
    return generation == MSM_A3XX ? msm_place(msm_fields[field][MSM_A3XX], value)
                                  : msm_place(msm_fields[field][MSM_A4XX], value);
#else
    return msm_pack(generation, field, value);
#endif
}

/* For fixed-point and floating-point fields. Rounds, and clamps to the field's range. */
uint32_t msm_pack_float(enum msm_generation generation, enum msm_field field, float value);

static inline uint32_t msm_unpack(enum msm_generation generation, enum msm_field field,
                                  uint32_t word)
{
    struct util_field layout = msm_fields[field][generation];
    return (word >> layout.low & util_field_mask(layout)) << layout.shift;
}

float msm_unpack_float(enum msm_generation generation, enum msm_field field, uint32_t word);

/* The header of a packet that writes `count` registers from `offset`. */
static inline uint32_t msm_register_packet(uint32_t offset, uint32_t count)
{
    return (count - 1) << 16 | offset;
}

/* The header of a command, MSM_CP_..., that has `count` words, at least one. */
static inline uint32_t msm_command_packet(enum msm_value opcode, uint32_t count)
{
    return 3u << 30 | (count - 1) << 16 | (uint32_t)opcode << 8;
}

/* One word that does nothing. Mesa puts it after each call of another stream. */
#define MSM_FILLER_PACKET (2u << 30)

/* ---- Formats ---- */

enum msm_format {
#define FORMAT(name, ...) MSM_FORMAT_##name,
#include "drm/msm/formats.def"
#undef FORMAT
    MSM_FORMAT_COUNT
};

#define MSM_NO_FORMAT 0xff

/* The number that goes into a FORMAT field, or MSM_NO_FORMAT. */
extern const uint8_t msm_formats[MSM_FORMAT_COUNT][MSM_FORMAT_USES][MSM_GENERATIONS];
