/* Which variant a pipeline's state needs, and where its vertex shader runs. */
#include "drm/lima/lima.h"
#include "util/log.h"

#include <stdlib.h>

struct key {
    uint8_t on_cpu;
    struct compiler_mali_key gpu;
    struct compiler_kernel_key cpu;
};

_Static_assert(sizeof(struct key) <= DEVICE_MAX_KEY_BYTES, "a key must fit");

static void make_key(const struct device_program *program, enum compiler_stage stage,
                     const struct device_pipeline_state *state, void *result)
{
    struct key *key = result;
    *key = (struct key){.on_cpu = stage == COMPILER_VERTEX && program->cpu_vertices};
    if (key->on_cpu) {
        struct device_pipeline_state stored = *state;
        for (unsigned slot = 0; slot < COMPILER_MAX_SAMPLERS; slot++)
            stored.samplers[slot].format = lima_formats[state->samplers[slot].format].storage;
        device_vertex_key(program, &stored, &key->cpu);
        return;
    }
    key->gpu.stage = stage;
    key->gpu.variant = (struct compiler_variant_key){
        .half = stage == COMPILER_FRAGMENT, .flat = state->flat, .two_side = state->two_side};
    memcpy(key->gpu.variant.clamp, state->clamp, sizeof(state->clamp));
    util_for_each_bit (slot, program->source->samplers_read[stage]) {
        const struct compiler_sampler *sampler = &state->samplers[slot];
        bool red = util_format_info(sampler->format)->depth_bits && !sampler->depth_as_luminance;
        key->gpu.channels[slot] = red ? COMPILER_MALI_RED : lima_formats[sampler->format].channels;
    }
    compiler_mali_key_reduce(program->source, &key->gpu);
}

static void destroy(void *code)
{
    struct lima_variant *variant = code;
    compiler_mali_destroy(variant->code);
    drm_memory_unref(variant->memory);
    if (variant->kernel)
        compiler_kernel_destroy(variant->kernel);
    free(variant);
}

static void build(const struct device_program *program, const struct compiler_mali_key *key,
                  struct lima_variant *variant)
{
    const struct compiler_mali_code *code = variant->code =
        compiler_mali_compile(program->source, key, &(struct compiler_options){0}, &variant->error);
    if (!code)
        return;
    util_debug(UTIL_DEBUG_VARIANTS, "%s shader: %u instructions, %u registers",
               key->stage == COMPILER_VERTEX ? "vertex" : "fragment", code->instructions,
               code->registers);
    size_t size = code->word_count * sizeof(*code->words);
    variant->memory = drm_memory_create(drm_device(program->device), size, DRM_KIND_CODE, 0);
    if (variant->memory)
        memcpy(variant->memory->bytes, code->words, size);
    else
        variant->error.status = UTIL_OUT_OF_MEMORY;
}

/* A shader that does not fit keeps its variant, for the message. */
static void *compile(const struct device_program *program, const void *wanted)
{
    const struct key *key = wanted;
    struct lima_variant *variant = calloc(1, sizeof(*variant));
    if (!variant)
        return NULL;
    if (key->on_cpu)
        variant->kernel = compiler_kernel_create(
            &(struct compiler_kernel_params){
                .program = program->source, .key = &key->cpu, .use_cache = true},
            &variant->error);
    else
        build(program, &key->gpu, variant);
    if (variant->kernel || variant->memory)
        return variant;
    util_debug(UTIL_DEBUG_DEVICE, "a variant did not compile: %s", variant->error.message);
    if (variant->error.status != UTIL_OUT_OF_MEMORY)
        return variant;
    destroy(variant);
    return NULL;
}

/* Compiles the usual variants, which the first draw then finds. */
static enum device_result check(struct device_program *program, struct util_text *log)
{
    static const struct device_pipeline_state usual = {0};
    const struct lima_variant *variant = device_program_compile(program, COMPILER_FRAGMENT, &usual);
    if (variant && !variant->code) {
        util_text_printf(log, "error: %s\n", variant->error.message);
        return DEVICE_DOES_NOT_FIT;
    }
    const char *reason = NULL;
    if (program->source->samplers_read[COMPILER_VERTEX])
        reason = "a Mali's vertex processor cannot sample textures";
    else if (util_debug_enabled(UTIL_DEBUG_CPU_VERTICES))
        reason = "DRMSHADER_DEBUG asks for that";
    else if (variant && (variant = device_program_compile(program, COMPILER_VERTEX, &usual)))
        reason = variant->code ? NULL : variant->error.message;
    if (!variant || (reason && !(program->cpu_vertices = strdup(reason))))
        return DEVICE_OUT_OF_MEMORY;
    return DEVICE_OK;
}

const struct device_compiler_impl lima_compiler_impl = {sizeof(struct key), make_key, compile,
                                                        destroy, check};
