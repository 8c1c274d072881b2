/* Reads the GPU's state, and refuses what was never written or is not understood. */
#include "compiler/ir3/isa.h"
#include "tools/vgpu/adreno/adreno.h"

#include <inttypes.h>

struct adreno *adreno_begin(struct vgpu_job *job)
{
    struct adreno *gpu = job->gpu;
    gpu->job = job;
    gpu->model = job->model->details;
    gpu->generation = gpu->model->generation;
    memset(&gpu->submit, 0, sizeof(gpu->submit));
    return gpu;
}

static bool has_named_values(struct util_field layout)
{
    return layout.type == MSM_IS_ENUM || layout.type == MSM_IS_FORMAT;
}

void adreno_inspect(struct adreno *gpu, enum msm_register name, uint32_t word)
{
    enum msm_field first, end;
    adreno_fields_of(name, &first, &end);
    uint32_t unknown = first == end ? 0 : word;
    gpu->used_registers[name] = true;
    for (enum msm_field field = first; field < end; field++) {
        struct util_field layout = msm_fields[field][gpu->generation];
        uint32_t value = msm_unpack(gpu->generation, field, word);
        unknown &= ~(value >> layout.shift << layout.low);
        if (layout.type == MSM_IS_ENUM && !adreno_value_text(gpu->generation, field, value))
            adreno_fail(gpu, "%s.%s has the unknown value %u", adreno_register_text(name),
                        adreno_field_text(field), value);
        if (has_named_values(layout))
            gpu->used_values[field][value / 64] |= UINT64_C(1) << value % 64;
        else if (value != (layout.type == MSM_IS_REGID ? IR3_NO_REGISTER : 0))
            gpu->used_values[field][0] = 1;
    }
    if (unknown)
        adreno_fail(gpu, "%s has the unknown bits 0x%08x", adreno_register_text(name), unknown);
}

void adreno_list_coverage(const struct adreno *gpu)
{
    for (unsigned name = 0; name < MSM_REGISTER_COUNT; name++)
        if (gpu->used_registers[name] && msm_offset(gpu->generation, name, 0))
            vgpu_cover("register %s", adreno_register_text(name));
    for (unsigned field = 0; field < MSM_FIELD_COUNT; field++) {
        const char *owner = adreno_register_text(msm_field_owners[field]), *text;
        for (unsigned value = 0; value < 128; value++) {
            if (!(gpu->used_values[field][value / 64] >> value % 64 & 1))
                continue;
            if (!has_named_values(msm_fields[field][gpu->generation]))
                vgpu_cover("field %s.%s", owner, adreno_field_text(field));
            else if ((text = adreno_value_text(gpu->generation, field, value)))
                vgpu_cover("field %s.%s=%s", owner, adreno_field_text(field), text);
        }
    }
}

uint32_t adreno_register(struct adreno *gpu, enum msm_register name, unsigned index)
{
    uint32_t offset = msm_offset(gpu->generation, name, index);
    if (!gpu->submit.written[offset])
        adreno_fail(gpu, "%s[%u] is needed, but this submit never wrote it",
                    adreno_register_text(name), index);
    return gpu->registers[offset];
}

static bool exists(const struct adreno *gpu, enum msm_field field)
{
    return msm_fields[field][gpu->generation].width &&
           msm_offset(gpu->generation, msm_field_owners[field], 0);
}

uint32_t adreno_field_at(struct adreno *gpu, enum msm_field field, unsigned index)
{
    if (!exists(gpu, field))
        return 0;
    return msm_unpack(gpu->generation, field, adreno_register(gpu, msm_field_owners[field], index));
}

float adreno_float_at(struct adreno *gpu, enum msm_field field, unsigned index)
{
    if (!exists(gpu, field))
        return 0;
    return msm_unpack_float(gpu->generation, field,
                            adreno_register(gpu, msm_field_owners[field], index));
}

const uint32_t *adreno_loaded(struct adreno *gpu, enum adreno_table table, enum msm_stage stage,
                              uint32_t first, uint32_t count)
{
    static const char *const names[ADRENO_TABLES] = {"code", "constants", "samplers", "textures",
                                                     "level addresses"};
    const struct adreno_words *words = &gpu->submit.tables[table][stage];
    if (first > ADRENO_TABLE_WORDS || count > ADRENO_TABLE_WORDS - first ||
        memchr(words->written + first, false, count))
        adreno_fail(gpu, "words %u to %u of the %s shader's %s are needed, but were never loaded",
                    first, first + count - 1, adreno_stage_name(stage), names[table]);
    return words->values + first;
}

struct vgpu_format adreno_format(struct adreno *gpu, enum msm_format_use use, uint32_t number,
                                 uint32_t swap)
{
    static const struct vgpu_format formats[MSM_FORMAT_COUNT] = {
#define FORMAT(name, kind, x, y, z, w, ...) {.number = VGPU_##kind, .bits = {x, y, z, w}},
#include "drm/msm/formats.def"
    };
    static const uint8_t orders[][4] = {[MSM_SWAP_WZYX] = {0, 1, 2, 3},
                                        [MSM_SWAP_WXYZ] = {2, 1, 0, 3},
                                        [MSM_SWAP_ZYXW] = {3, 0, 1, 2},
                                        [MSM_SWAP_XYZW] = {3, 2, 1, 0}};
    static const char *const uses[MSM_FORMAT_USES] = {"vertex", "texture", "colour"};
    for (unsigned i = 0; i < MSM_FORMAT_COUNT; i++) {
        if (msm_formats[i][use][gpu->generation] != number)
            continue;
        struct vgpu_format format = formats[i];
        memcpy(format.channel, orders[swap], sizeof(format.channel));
        if (i == MSM_FORMAT_X8Z24_UNORM)
            format.channel[1] = VGPU_PADDING;
        /* a3xx stores the shader's first output as alpha. */
        if (i == MSM_FORMAT_A8_UNORM && gpu->generation == MSM_A4XX)
            format.channel[0] = 3;
        return format;
    }
    adreno_fail(gpu, "the %s format 0x%02x is unknown, or not simulated", uses[use], number);
}

void adreno_cache_write(struct adreno *gpu, uint64_t address, uint64_t size)
{
    vgpu_ranges_add(&gpu->submit.stale, address, size);
}

void adreno_cache_read(struct adreno *gpu, uint64_t address, uint64_t size, const char *what)
{
    if (!gpu->submit.cache_invalidated)
        adreno_fail(gpu, "the %s is read through UCHE, which this submit never invalidated", what);
    if (vgpu_ranges_overlap(&gpu->submit.stale, address, size))
        adreno_fail(gpu,
                    "the GPU wrote the %s at 0x%08" PRIx64 ", and UCHE was not invalidated since",
                    what, address);
}
