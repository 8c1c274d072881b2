/* Creating the CPU device: the user's choices, the limits, and keys for kernels. */
#include "soft/device.h"

#include "soft/queue.h"
#include "soft/resource.h"
#include "soft/simd/routines.h"
#include "soft/soft.h"
#include "util/error.h"
#include "util/log.h"
#include "util/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Past this, more threads mostly wait for each other. DRMSHADER_THREADS may still ask for them. */
enum { MOST_DEFAULT_THREADS = 16 };

static const char *const layout_names[] = {"auto", "aos", "soa"};

_Static_assert(sizeof(struct compiler_kernel_key) <= DEVICE_MAX_KEY_BYTES, "a key must fit");

static void make_key(const struct device_program *program, enum compiler_stage stage,
                     const struct device_pipeline_state *state, void *result)
{
    const struct soft_device *device = soft_device(program->device);
    struct compiler_kernel_key *key = result;
    *key = (struct compiler_kernel_key){
        .stage = stage,
        .layout = device->layout,
        .isa = device->isa,
        .lanes = device->lanes,
        .interpret = util_debug_enabled(UTIL_DEBUG_INTERPRET),
        .variant = {.flat = state->flat, .two_side = state->two_side},
        .samples = state->samples,
        .alpha_to_coverage = state->alpha_to_coverage,
        .depth_format = state->depth_format,
        .depth_stencil = state->depth_stencil,
    };
    /* Iterations wait for each other, and the processor cannot look past a loop's end for other
     * work. Two vectors at once give it some. */
    if (stage == COMPILER_FRAGMENT && program->interface.fragment_loops)
        key->lanes = UTIL_MIN(2 * key->lanes, 16);
    memcpy(key->variant.clamp, state->clamp, sizeof(state->clamp));
    memcpy(key->samplers, state->samplers, sizeof(key->samplers));
    memcpy(key->attributes, state->attributes, sizeof(key->attributes));
    memcpy(key->targets, state->targets, sizeof(key->targets));
    compiler_kernel_key_reduce(program->source, key);
}

static void *compile(const struct device_program *program, const void *key,
                     struct util_error *error)
{
    return compiler_kernel_create(
        &(struct compiler_kernel_params){.program = program->source, .key = key, .use_cache = true},
        error);
}

static void destroy_code(void *code)
{
    compiler_kernel_destroy(code);
}

static void destroy(struct device *base)
{
    struct soft_device *device = soft_device(base);
    util_pool_destroy(device->base.pool);
    free(device);
}

static const struct device_impl impl = {
    .destroy = destroy,
    .compiler = &(const struct device_compiler_impl){sizeof(struct compiler_kernel_key), make_key,
                                                     compile, destroy_code, NULL},
    .queue = &soft_queue_impl,
    .resource = &soft_resource_impl,
};

static void describe(struct device_caps *caps)
{
    *caps = (struct device_caps){
        .shader = {.vertex_attributes = COMPILER_MAX_ATTRIBUTES,
                   .varying_vectors = 16,
                   .vertex_uniform_vectors = 1024,
                   .fragment_uniform_vectors = 1024,
                   .vertex_samplers = 16,
                   .fragment_samplers = 16,
                   .combined_samplers = COMPILER_MAX_SAMPLERS,
                   .draw_buffers = 1,
                   .extensions = COMPILER_OES_STANDARD_DERIVATIVES |
                                 COMPILER_EXT_SHADER_TEXTURE_LOD | COMPILER_OES_EGL_IMAGE_EXTERNAL,
                   .fragment_high_precision = 1},
        .max_texture_size = KERNEL_MAX_SIZE,
        .max_viewport_size = KERNEL_MAX_SIZE,
        .modifier_count = 1,
        .texture_targets = (1 << COMPILER_TARGET_COUNT) - 1,
        .max_samples = KERNEL_MAX_SAMPLES,
        .subpixel_bits = KERNEL_SUBPIXEL_BITS,
        .max_point_size = SOFT_MAX_POINT_SIZE,
        .max_line_width = SOFT_MAX_LINE_WIDTH,
    };
    for (unsigned format = UTIL_FORMAT_NONE + 1; format < UTIL_FORMAT_COUNT; format++) {
        const struct util_format_info *info = util_format_info(format);
        bool luminance =
            info->channels[2].bits && info->channels[2].shift == info->channels[0].shift;
        if (info->bytes % 3)
            caps->formats[format] = DEVICE_USE_SAMPLE | (luminance ? 0 : DEVICE_USE_RENDER);
    }
    caps->formats[UTIL_FORMAT_R8] |= DEVICE_USE_BUFFER;
}

static bool choose(const char *value, const char *const *names, size_t count, uint8_t *choice)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(value, names[i]) == 0) {
            *choice = (uint8_t)i;
            return true;
        }
    }
    return false;
}

static bool read_environment(struct soft_device *device, struct util_error *error)
{
    const char *value = util_environment("DRMSHADER_LAYOUT");
    if (value && !choose(value, layout_names, UTIL_COUNT(layout_names), &device->layout))
        return util_refuse(error, UTIL_INVALID, "DRMSHADER_LAYOUT is '%s', and not aos or soa",
                           value);

    value = util_environment("DRMSHADER_ISA");
    int isa = value ? compiler_isa_named(value) : (int)compiler_host_isa();
    if (isa < 0)
        return util_refuse(error, UTIL_INVALID, "DRMSHADER_ISA is '%s', and not %s", value,
                           compiler_isa_choices());
    device->isa = (uint8_t)isa;
    if (device->isa > compiler_host_isa())
        return util_refuse(error, UTIL_INVALID, "DRMSHADER_ISA is '%s', which this processor lacks",
                           value);
    device->lanes = util_debug_enabled(UTIL_DEBUG_WIDE) ? 16 : (uint8_t)(4 << device->isa);

    device->threads = UTIL_MIN(util_processor_count(), (unsigned)MOST_DEFAULT_THREADS);
    return util_environment_number("DRMSHADER_THREADS", 1, UTIL_MAX_THREADS, &device->threads,
                                   error) &&
           util_watchdog_seconds(&device->watchdog_seconds, error);
}

struct device *soft_device_create(struct util_error *error)
{
    struct soft_device chosen = {.base.impl = &impl, .routines = &soft_routines_baseline};
    if (!read_environment(&chosen, error))
        return NULL;
#ifdef __x86_64__
    if (chosen.isa >= COMPILER_ISA_AVX2)
        chosen.routines = &soft_routines_avx2;
#endif
    chosen.base.compiles_in_background = chosen.threads > 1;
    describe(&chosen.base.caps);
    snprintf(chosen.base.name, sizeof(chosen.base.name), "cpu (%s, %u lanes, %u thread%s)",
             compiler_isa_name(chosen.isa), chosen.lanes, chosen.threads,
             chosen.threads > 1 ? "s" : "");

    struct soft_device *device = malloc(sizeof(*device));
    chosen.base.pool = device ? util_pool_create(chosen.threads) : NULL;
    if (!chosen.base.pool) {
        free(device);
        util_refuse(error, UTIL_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }
    *device = chosen;
    return &device->base;
}
