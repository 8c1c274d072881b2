/* Which Mali this is, what it can do, and the family's table. */
#include "drm/lima/lima.h"
#include "util/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    UNIFORM_VECTORS = 256,
    MALI_400_PROCESSORS = 4,
    /* Mesa gives most Mali-450s twice as many, but not the one in Allwinner's H5. */
    MALI_400_BLOCKS = 512,
    MALI_450_BLOCKS = 2048,
    LONGEST_STRIDE = (1 << 21) - 1,
};

static void describe(struct device_caps *caps)
{
    caps->shader.varying_vectors = COMPILER_MALI_VARYINGS;
    caps->shader.vertex_uniform_vectors = UNIFORM_VECTORS;
    caps->shader.fragment_uniform_vectors = UNIFORM_VECTORS;
    caps->shader.vertex_samplers = COMPILER_MALI_SAMPLERS; /* on the CPU */
    caps->shader.fragment_samplers = COMPILER_MALI_SAMPLERS;
    caps->max_texture_size = caps->max_viewport_size = LIMA_MAX_SIZE;
    caps->max_samples = LIMA_SAMPLES;
    caps->lacks_flat_shading = true;
    caps->max_point_size = caps->max_line_width = LIMA_MAX_WIDTH;
    for (unsigned format = 0; format < UTIL_FORMAT_COUNT; format++)
        caps->formats[format] = lima_formats[format].usage;
    caps->modifiers[0] = LIMA_MODIFIER_TILED;
    caps->modifiers[1] = DEVICE_MODIFIER_LINEAR;
    caps->modifier_count = 2;
}

static bool make_constants(struct lima_device *device)
{
    size_t size =
        sizeof(struct lima_constants) + sizeof(uint32_t) * LIMA_LIST_SETS * device->max_blocks;
    device->constants = drm_memory_create(&device->base, size, DRM_KIND_CODE, DRM_MEMORY_ZEROED);
    if (!device->constants)
        return false;
    struct lima_constants *constants = (void *)device->constants->bytes;
    for (unsigned i = 0; i < COMPILER_MALI_TILE_PROGRAMS; i++) {
        uint32_t words[COMPILER_MALI_TILE_WORDS];
        device->program_lengths[i] = compiler_mali_tile_program(i, words);
        memcpy(constants->programs[i], words, sizeof(words));
    }
    memcpy(constants->corners, (uint8_t[]){0, 1, 2}, 3);

    /* Nobody knows what reads the frame's own state. These are Mesa's values. */
    uint32_t state[LIMA_STATE_WORDS] = {0};
    lima_pack(state, LIMA_STATE_MULTISAMPLE, 1);
    lima_pack(state, LIMA_STATE_SAMPLE_MASK, (1U << LIMA_SAMPLES) - 1);
    lima_pack(state, LIMA_STATE_PROGRAM, LIMA_CONSTANT(device, programs[COMPILER_MALI_TILE_IDLE]));
    lima_pack(state, LIMA_STATE_EARLY_DEPTH, 1);
    memcpy(constants->frame_state, state, sizeof(state));

    uint32_t *address = constants->list_addresses;
    for (unsigned i = 0; i < LIMA_LIST_SETS; i++) {
        struct drm_memory *lists = device->sets[i].lists = drm_memory_create(
            &device->base, (size_t)device->max_blocks * LIMA_LIST_BYTES, DRM_KIND_DATA, 0);
        if (!lists)
            return false;
        for (uint32_t block = 0; block < device->max_blocks; block++)
            *address++ = (uint32_t)lists->address + block * LIMA_LIST_BYTES;
    }
    return true;
}

static void finish(struct drm_device *base)
{
    struct lima_device *device = lima_device(base);
    drm_memory_unref(device->constants);
    for (unsigned i = 0; i < LIMA_LIST_SETS; i++)
        drm_memory_unref(device->sets[i].lists);
}

static bool init(struct drm_device *base, struct util_error *error)
{
    struct lima_device *device = lima_device(base);
    uint32_t model;
    int failure = lima_get_parameter(base, DRM_LIMA_PARAM_GPU_ID, &model);
    if (!failure)
        failure = lima_get_parameter(base, DRM_LIMA_PARAM_NUM_PP, &device->processors);
    if (failure)
        return util_refuse(error, UTIL_INVALID, "the kernel does not say which Mali it is: %s",
                           strerror(failure));
    device->is_450 = model == DRM_LIMA_PARAM_GPU_ID_MALI450;
    if ((!device->is_450 && model != DRM_LIMA_PARAM_GPU_ID_MALI400) || !device->processors ||
        device->processors > (device->is_450 ? LIMA_MAX_PROCESSORS : MALI_400_PROCESSORS))
        return util_refuse(error, UTIL_INVALID,
                           "it is Mali model %u with %u pixel processors, and only Mali-400 and "
                           "Mali-450 are supported",
                           model, device->processors);
    device->max_blocks = device->is_450 ? MALI_450_BLOCKS : MALI_400_BLOCKS;
    failure = lima_open_context(device);
    if (failure || !make_constants(device)) {
        finish(base);
        return util_refuse(error, UTIL_INVALID, "the kernel gives no context or memory: %s",
                           strerror(failure ? failure : ENOMEM));
    }
    snprintf(base->base.name, sizeof(base->base.name), "Mali-%u MP%u", device->is_450 ? 450 : 400,
             device->processors);
    describe(&base->base.caps);
    return true;
}

static bool fetches(struct compiler_attribute format UTIL_UNUSED)
{
    return true;
}

/* The frame's clear colour is in fixed point, even for a tile of halves. */
static bool clears_to(enum util_format format, const union util_color *color)
{
    for (unsigned i = 0; util_format_info(format)->type == UTIL_SFLOAT && i < 4; i++)
        if (color->f[i] != 0 && color->f[i] != 1)
            return false;
    return true;
}

static void finish_queue(struct drm_queue *base)
{
    struct lima_queue *queue = lima_queue(base);
    free(queue->vertex_stream.start);
    free(queue->tiler_stream.start);
    for (unsigned i = 0; i < LIMA_CACHED_STREAMS; i++)
        drm_memory_unref(queue->streams[i].memory);
    lima_cpu_vertices_destroy(queue->cpu);
}

const struct drm_family lima_family = {
    .driver = "lima",
    .device_size = sizeof(struct lima_device),
    .queue_size = sizeof(struct lima_queue),
    .listed_size = sizeof(struct drm_lima_gem_submit_bo),
    .compiler = &lima_compiler_impl,
    .init = init,
    .finish = finish,
    .create_buffer = lima_create_buffer,
    .locate_buffer = lima_locate_buffer,
    .submit = lima_submit,
    .wait = lima_wait,
    .count_resets = lima_count_resets,
    .lay_out = lima_lay_out,
    .copy_tiled = lima_copy_tiled,
    .clears_on_load = true,
    .clears_to = clears_to,
    .needs_index_range = true,
    .index_sizes = 1 | 2 | 4,
    .topologies = (2U << DEVICE_TRIANGLE_FAN) - 1,
    .max_stride = LONGEST_STRIDE,
    .fetches = fetches,
    .prepare = lima_prepare,
    .begin = lima_begin,
    .draw = lima_draw,
    .encode = lima_encode,
    .finish_queue = finish_queue,
};
