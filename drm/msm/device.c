/* Which Adreno this is, what it can do, and the family's table. */
#include "drm/msm/msm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_GMEM = 128 << 10,
    LITERAL_VECTORS = 16, /* of a stage's constants, which are left to the compiler */
    LONGEST_STRIDE = 511,
};

static void describe(struct device_caps *caps)
{
    caps->shader.varying_vectors = COMPILER_ADRENO_VARYINGS - 1; /* gl_PointCoord takes one */
    caps->shader.vertex_uniform_vectors = COMPILER_ADRENO_CONSTANTS - LITERAL_VECTORS;
    caps->shader.fragment_uniform_vectors = COMPILER_ADRENO_CONSTANTS - LITERAL_VECTORS;
    caps->shader.vertex_samplers = COMPILER_ADRENO_SAMPLERS;
    caps->shader.fragment_samplers = COMPILER_ADRENO_SAMPLERS;
    caps->shader.extensions |= COMPILER_EXT_SHADER_TEXTURE_LOD;
    caps->shader.fragment_high_precision = 1;
    caps->max_texture_size = caps->max_viewport_size = MSM_MAX_SIZE;
    caps->max_point_size = MSM_MAX_POINT_SIZE;
    caps->max_line_width = 127;
    for (unsigned format = 0; format < UTIL_FORMAT_COUNT; format++)
        caps->formats[format] = msm_pixel_format(format)->usage;
}

static bool init(struct drm_device *base, struct util_error *error)
{
    struct msm_device *device = UTIL_CONTAINER(base, struct msm_device, base);
    uint64_t gpu_id, chip_id, gmem_bytes;
    int failure = msm_get_parameter(base, MSM_PARAM_GPU_ID, &gpu_id);
    if (!failure)
        failure = msm_get_parameter(base, MSM_PARAM_CHIP_ID, &chip_id);
    if (!failure)
        failure = msm_get_parameter(base, MSM_PARAM_GMEM_SIZE, &gmem_bytes);
    if (failure)
        return util_refuse(error, UTIL_INVALID, "the kernel does not say which Adreno it is: %s",
                           strerror(failure));
    if ((gpu_id != 307 && gpu_id != 320 && gpu_id != 420) || gmem_bytes < SMALLEST_GMEM)
        return util_refuse(error, UTIL_INVALID,
                           "it is an Adreno a%u, and only a307, a320 and a420 are supported",
                           (unsigned)gpu_id);
    device->generation = gpu_id < 400 ? MSM_A3XX : MSM_A4XX;
    device->gpu_id = (uint32_t)gpu_id;
    device->gmem_bytes = (uint32_t)gmem_bytes;
    device->needs_dummy_draws = device->generation == MSM_A3XX && (uint8_t)chip_id == 0;
    device->scratch = drm_memory_create(base, MSM_SCRATCH_BYTES, DRM_KIND_DATA, DRM_MEMORY_ZEROED);
    if (!device->scratch)
        return util_refuse(error, UTIL_INVALID, "the kernel gives no memory");
    snprintf(base->base.name, sizeof(base->base.name), "Adreno a%u", device->gpu_id);
    describe(&base->base.caps);
    return true;
}

static void finish(struct drm_device *device)
{
    drm_memory_unref(msm_device(device)->scratch);
}

static bool fetches(struct compiler_attribute format)
{
    return msm_vertex_format(format) != MSM_FORMAT_COUNT;
}

static void finish_queue(struct drm_queue *base)
{
    struct msm_queue *queue = msm_queue(base);
    msm_stream_finish(&queue->streams[MSM_RENDERING]);
    msm_stream_finish(&queue->streams[MSM_BINNING]);
    msm_stream_finish(&queue->job);
    msm_stream_finish(&queue->draw_words);
    msm_stream_finish(&queue->render_control_words);
    drm_memory_unref(queue->visibility);
}

const struct drm_family msm_family = {
    .driver = "msm",
    .device_size = sizeof(struct msm_device),
    .queue_size = sizeof(struct msm_queue),
    .listed_size = sizeof(struct drm_msm_gem_submit_bo),
    .compiler = &msm_compiler_impl,
    .init = init,
    .finish = finish,
    .create_buffer = msm_create_buffer,
    .locate_buffer = msm_locate_buffer,
    .submit = msm_submit,
    .wait = msm_wait,
    .count_resets = msm_count_resets,
    .lay_out = msm_lay_out,
    .index_sizes = 1 | 2 | 4,
    .topologies = UINT32_MAX,
    .max_stride = LONGEST_STRIDE,
    .fetches = fetches,
    .prepare = msm_prepare,
    .begin = msm_begin,
    .draw = msm_draw,
    .encode = msm_encode,
    .finish_queue = finish_queue,
};
