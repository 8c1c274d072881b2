/* Which variant a pipeline's state needs, and compiling it into GPU memory. */
#include "drm/msm/msm.h"
#include "util/log.h"

#include <stdlib.h>

/* The shader processor fetches ahead of the last instruction. */
enum { PREFETCHED_BYTES = 128 };

/* A half has eleven bits of precision, which is enough for a channel of eight. */
static bool fits_halves(enum util_format format)
{
    const struct util_format_info *info = util_format_info(format);
    return info->channels[0].bits <= (info->type == UTIL_SFLOAT ? 16 : 8) &&
           info->type <= UTIL_SFLOAT;
}

static void make_key(const struct device_program *program, enum compiler_stage stage,
                     const struct device_pipeline_state *state, void *result)
{
    struct compiler_adreno_key *key = result;
    *key = (struct compiler_adreno_key){
        .stage = stage,
        .generation = msm_device(drm_device(program->device))->generation == MSM_A3XX ? 3 : 4,
        .variant = drm_variant_key(state, stage == COMPILER_FRAGMENT),
        .no_color = state->depth_format != UTIL_FORMAT_NONE,
    };
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++) {
        key->half_targets |= (uint8_t)(fits_halves(state->targets[i].format) << i);
        key->no_color &= !state->targets[i].format || !state->targets[i].write_mask;
    }
    compiler_adreno_key_reduce(program->source, key);
}

static bool build(const struct device_program *program, const struct compiler_adreno_key *key,
                  struct msm_shader *shader, struct util_error *error)
{
    shader->code =
        compiler_adreno_compile(program->source, key, &(struct compiler_options){0}, error);
    if (!shader->code)
        return false;
    util_debug(UTIL_DEBUG_VARIANTS, "%s shader%s%s%s: %u instructions, %u + %u registers",
               key->stage == COMPILER_VERTEX ? "vertex" : "fragment",
               key->variant.binning ? ", binning" : "", key->variant.flat ? ", flat" : "",
               key->variant.two_side ? ", two sides" : "", shader->code->instructions,
               shader->code->full_registers, shader->code->half_registers);
    shader->memory = drm_code_create(program, shader->code->words,
                                     shader->code->word_count * sizeof(uint64_t), PREFETCHED_BYTES);
    return shader->memory;
}

static void destroy(void *code)
{
    struct msm_variant *variant = code;
    compiler_adreno_destroy(variant->full.code);
    compiler_adreno_destroy(variant->binning.code);
    drm_memory_unref(variant->full.memory);
    drm_memory_unref(variant->binning.memory);
    free(variant);
}

static void *compile(const struct device_program *program, const void *wanted,
                     struct util_error *error)
{
    struct compiler_adreno_key key = *(const struct compiler_adreno_key *)wanted;
    struct msm_variant *variant = calloc(1, sizeof(*variant));
    if (!variant)
        return NULL;
    bool built = build(program, &key, &variant->full, error);
    key.variant.binning = true;
    if (built && (key.stage != COMPILER_VERTEX || build(program, &key, &variant->binning, error)))
        return variant;
    destroy(variant);
    return NULL;
}

/* Compiles the usual variants, which the first draw then finds. */
static enum device_result check(struct device_program *program, struct util_text *log)
{
    static const struct device_pipeline_state usual = {.targets[0].format = UTIL_FORMAT_R8G8B8A8};
    enum device_result result = DEVICE_OK;
    for (int stage = COMPILER_VERTEX; result == DEVICE_OK && stage <= COMPILER_FRAGMENT; stage++)
        result = device_variant_check(device_program_compile(program, stage, &usual), log);
    return result;
}

const struct device_compiler_impl msm_compiler_impl = {sizeof(struct compiler_adreno_key), make_key,
                                                       compile, destroy, check};
