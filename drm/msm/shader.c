/* Which variant a pipeline's state needs, and compiling it into GPU memory. */
#include "drm/msm/msm.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>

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
        .variant = {.half = stage == COMPILER_FRAGMENT,
                    .flat = state->flat,
                    .two_side = state->two_side},
    };
    memcpy(key->variant.clamp, state->clamp, sizeof(state->clamp));
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        key->half_targets |= (uint8_t)(fits_halves(state->targets[i].format) << i);
    compiler_adreno_key_reduce(program->source, key);
}

static bool build(const struct device_program *program, const struct compiler_adreno_key *key,
                  struct msm_shader *shader)
{
    struct util_error error;
    shader->code =
        compiler_adreno_compile(program->source, key, &(struct compiler_options){0}, &error);
    if (!shader->code) {
        util_debug(UTIL_DEBUG_DEVICE, "a variant did not compile: %s", error.message);
        return false;
    }
    util_debug(UTIL_DEBUG_VARIANTS, "%s shader%s%s%s: %u instructions, %u + %u registers",
               key->stage == COMPILER_VERTEX ? "vertex" : "fragment",
               key->variant.binning ? ", binning" : "", key->variant.flat ? ", flat" : "",
               key->variant.two_side ? ", two sides" : "", shader->code->instructions,
               shader->code->full_registers, shader->code->half_registers);
    size_t size = shader->code->word_count * sizeof(uint64_t);
    shader->memory = drm_memory_create(drm_device(program->device), size + PREFETCHED_BYTES,
                                       DRM_KIND_CODE, DRM_MEMORY_ZEROED);
    if (shader->memory)
        memcpy(shader->memory->bytes, shader->code->words, size);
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

static void *compile(const struct device_program *program, const void *wanted)
{
    struct compiler_adreno_key key = *(const struct compiler_adreno_key *)wanted;
    struct msm_variant *variant = calloc(1, sizeof(*variant));
    if (!variant)
        return NULL;
    bool built = build(program, &key, &variant->full);
    key.variant.binning = true;
    if (built && (key.stage != COMPILER_VERTEX || build(program, &key, &variant->binning)))
        return variant;
    destroy(variant);
    return NULL;
}

/* Compiles the usual variants, which the first draw then finds. Only a failure is compiled again,
 * for its message. */
static enum device_result check(struct device_program *program, struct util_text *log)
{
    static const struct device_pipeline_state usual = {.targets[0].format = UTIL_FORMAT_R8G8B8A8};
    for (int stage = COMPILER_VERTEX; stage <= COMPILER_FRAGMENT; stage++) {
        if (device_program_compile(program, stage, &usual))
            continue;
        struct compiler_adreno_key key;
        struct util_error error = {.status = UTIL_OUT_OF_MEMORY};
        make_key(program, stage, &usual, &key);
        compiler_adreno_destroy(
            compiler_adreno_compile(program->source, &key, &(struct compiler_options){0}, &error));
        if (error.status == UTIL_OUT_OF_MEMORY || error.status == UTIL_OK)
            return DEVICE_OUT_OF_MEMORY;
        util_text_printf(log, "error: %s\n", error.message);
        return DEVICE_DOES_NOT_FIT;
    }
    return DEVICE_OK;
}

const struct device_compiler_impl msm_compiler_impl = {sizeof(struct compiler_adreno_key), make_key,
                                                       compile, destroy, check};
