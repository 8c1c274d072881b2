/* The names in drm/msm's description, which the driver itself does not need. */
#include "tools/vgpu/adreno/adreno.h"

static const char *const register_names[MSM_REGISTER_COUNT] = {
#define REGISTER(name, ...) #name,
#include "drm/msm/expand.def"
};

static const char *const field_names[MSM_FIELD_COUNT] = {
#define FIELD(owner, name, ...) #name,
#include "drm/msm/expand.def"
};

static const char *const format_names[MSM_FORMAT_COUNT] = {
#define FORMAT(name, ...) #name,
#include "drm/msm/formats.def"
};

static const char *const value_names[][128] = {
#define SET(name)
#define VALUE(set, name, number) [MSM_VALUES_OF_##set][number] = #name,
#include "drm/msm/values.def"
};

struct adreno_register_name adreno_register_at(enum msm_generation generation, uint32_t offset)
{
    static struct {
        uint8_t name_plus_one, index;
    } map[MSM_GENERATIONS][ADRENO_OFFSETS];
    static bool filled[MSM_GENERATIONS];
    for (unsigned name = 0; !filled[generation] && name < MSM_REGISTER_COUNT; name++) {
        for (uint32_t index = 0, at; (at = msm_offset(generation, name, index)); index++) {
            map[generation][at].name_plus_one = name + 1;
            map[generation][at].index = index;
        }
    }
    filled[generation] = true;
    if (offset >= ADRENO_OFFSETS || !map[generation][offset].name_plus_one)
        return (struct adreno_register_name){MSM_REGISTER_COUNT, 0};
    return (struct adreno_register_name){map[generation][offset].name_plus_one - 1,
                                         map[generation][offset].index};
}

const char *adreno_register_text(enum msm_register name)
{
    return register_names[name];
}

const char *adreno_field_text(enum msm_field field)
{
    return field_names[field];
}

void adreno_fields_of(enum msm_register name, enum msm_field *first, enum msm_field *end)
{
    const uint8_t *owner = memchr(msm_field_owners, (int)name, MSM_FIELD_COUNT);
    *first = *end = owner ? owner - msm_field_owners : MSM_FIELD_COUNT;
    while (*end < MSM_FIELD_COUNT && msm_field_owners[*end] == name)
        ++*end;
}

const char *adreno_value_text(enum msm_generation generation, enum msm_field field, uint32_t value)
{
    struct util_field layout = msm_fields[field][generation];
    if (layout.type == MSM_IS_ENUM && value < UTIL_COUNT(value_names[0]))
        return value_names[layout.detail][value];
    for (unsigned i = 0; layout.type == MSM_IS_FORMAT && i < MSM_FORMAT_COUNT; i++)
        if (msm_formats[i][layout.detail][generation] == value)
            return format_names[i];
    return NULL;
}
