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
    key->gpu.variant = drm_variant_key(state, stage == COMPILER_FRAGMENT);
    util_for_each_bit (slot, program->source->samplers_read[stage]) {
        const struct compiler_sampler *sampler = &state->samplers[slot];
        key->gpu.variant.clamp[slot] &= ~lima_border_axes(sampler);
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
                  struct lima_variant *variant, struct util_error *error)
{
    const struct compiler_mali_code *code = variant->code =
        compiler_mali_compile(program->source, key, &(struct compiler_options){0}, error);
    if (!code)
        return;
    util_debug(UTIL_DEBUG_VARIANTS, "%s shader: %u instructions, %u registers",
               key->stage == COMPILER_VERTEX ? "vertex" : "fragment", code->instructions,
               code->registers);
    variant->memory =
        drm_code_create(program, code->words, code->word_count * sizeof(*code->words), 0);
}

static void *compile(const struct device_program *program, const void *wanted,
                     struct util_error *error)
{
    const struct key *key = wanted;
    struct lima_variant *variant = calloc(1, sizeof(*variant));
    if (!variant)
        return NULL;
    if (key->on_cpu)
        variant->kernel = compiler_kernel_create(
            &(struct compiler_kernel_params){
                .program = program->source, .key = &key->cpu, .use_cache = true},
            error);
    else
        build(program, &key->gpu, variant, error);
    if (variant->kernel || variant->memory)
        return variant;
    destroy(variant);
    return NULL;
}

/* Compiles the usual variants, which the first draw then finds. */
static enum device_result check(struct device_program *program, struct util_text *log)
{
    static const struct device_pipeline_state usual = {0};
    const struct device_variant *variant =
        device_program_compile(program, COMPILER_FRAGMENT, &usual);
    enum device_result result = device_variant_check(variant, log);
    if (result != DEVICE_OK)
        return result;
    const char *reason = NULL;
    if (program->source->samplers_read[COMPILER_VERTEX])
        reason = "a Mali's vertex processor cannot sample textures";
    else if (util_debug_enabled(UTIL_DEBUG_CPU_VERTICES))
        reason = "DRMSHADER_DEBUG asks for that";
    else
        variant = device_program_compile(program, COMPILER_VERTEX, &usual);
    result = device_variant_check(variant, NULL);
    if (result == DEVICE_DOES_NOT_FIT)
        reason = variant->error.message;
    if (result == DEVICE_OUT_OF_MEMORY || (reason && !(program->cpu_vertices = strdup(reason))))
        return DEVICE_OUT_OF_MEMORY;
    return DEVICE_OK;
}

const struct device_compiler_impl lima_compiler_impl = {sizeof(struct key), make_key, compile,
                                                        destroy, check};
