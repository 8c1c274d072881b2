/* Shades a draw's vertices on the CPU, into the arrays that the vertex processor would write. */
#include "device/dma_buf.h"
#include "drm/lima/lima.h"

#include <stdlib.h>

struct lima_cpu_vertices {
    struct device_vertex_stage stage;
    /* What each slot's copy was made from. A version is that of one resource only. */
    struct {
        uint64_t version, last_write;
    } copies[COMPILER_MAX_SAMPLERS];
};

void lima_cpu_vertices_destroy(struct lima_cpu_vertices *cpu)
{
    if (cpu)
        device_vertex_stage_finish(&cpu->stage);
    free(cpu);
}

static void copy_image(const struct drm_resource *resource, uint32_t level, char *image,
                       struct util_pixels rows)
{
    const struct device_resource_desc *desc = &resource->base.desc;
    uint32_t width = device_level_size(desc->width, level);
    uint32_t height = device_level_size(desc->height, level);
    rows.format = resource->layout.format;
    if (resource->layout.tiling)
        lima_copy_tiled(resource, level, image,
                        (struct device_rect){0, 0, (int32_t)width, (int32_t)height}, rows, false);
    else
        util_format_convert(
            rows, (struct util_pixels){image, resource->layout.levels[level].stride, rows.format},
            width, height);
}

/* Every job that writes the texture has been submitted. Others may write a dma-buf at any time. */
static bool copy_texture(struct lima_queue *queue, uint32_t slot, struct drm_resource *resource,
                         struct drm_memory *memory)
{
    struct lima_cpu_vertices *cpu = queue->cpu;
    const struct device_resource_desc *desc = &resource->base.desc;
    uint64_t version = resource->version, last_write = memory->last_write;
    int dma_buf = memory->buffer->dma_buf;
    if (cpu->copies[slot].version == version && cpu->copies[slot].last_write == last_write &&
        dma_buf < 0)
        return true;
    cpu->copies[slot].version = 0;
    if (!memory->bytes || !device_vertex_texture(&cpu->stage, slot, desc, resource->layout.format))
        return false;
    drm_job_wait(queue->base.device, last_write, UINT64_MAX);
    device_dma_buf_begin(dma_buf, false);
    for (uint32_t level = 0; level < desc->levels; level++) {
        for (uint32_t layer = 0; layer < desc->layers; layer++) {
            size_t offset = drm_image_offset((struct device_image){&resource->base, level, layer});
            copy_image(resource, level, memory->bytes + resource->offset + offset,
                       device_vertex_texels(&cpu->stage, slot, level, layer));
        }
    }
    device_dma_buf_end(dma_buf, false);
    cpu->copies[slot].version = version;
    cpu->copies[slot].last_write = last_write;
    return true;
}

static bool copy_textures(struct lima_queue *queue, const struct drm_draw_call *call)
{
    bool copied = true;
    util_for_each_bit (slot, call->pipeline->program->source->samplers_read[COMPILER_VERTEX]) {
        if (!call->textures[slot].resource)
            continue;
        struct drm_resource *resource = (struct drm_resource *)call->textures[slot].resource;
        struct drm_memory *memory = drm_resource_memory(resource);
        copied = copied && copy_texture(queue, slot, resource, memory);
        drm_memory_unref(memory);
    }
    return copied;
}

void lima_shade_on_cpu(struct lima_queue *queue, const struct drm_draw_call *call,
                       const struct lima_shaded *shaded, uint32_t first, uint32_t count,
                       uint32_t instance)
{
    const struct lima_pipeline *pipeline = queue->bound.pipeline;
    struct device_vertex_work work = {
        .program = call->pipeline->program,
        .kernel = pipeline->vertex->kernel,
        .formats = call->pipeline->state.attributes,
        .uniforms = &call->uniforms,
        .first = first,
        .count = count,
        .instance = instance,
        .positions = (void *)shaded->bytes,
        .varyings = shaded->bytes + (shaded->varyings - shaded->positions),
        .layout = pipeline->layout,
        .layout_count = pipeline->layout_count,
        .varying_stride = pipeline->varying_stride,
    };
    if (shaded->point_sizes)
        work.point_sizes = (void *)(shaded->bytes + (shaded->point_sizes - shaded->positions));
    util_for_each_bit (i, work.program->source->attributes_read) {
        work.arrays[i].bytes = call->attributes[i].data.bytes;
        work.arrays[i].stride = call->attributes[i].stride;
    }
    if (!queue->cpu)
        queue->cpu = calloc(1, sizeof(*queue->cpu));
    enum device_result result = queue->cpu && copy_textures(queue, call)
                                    ? device_shade_vertices(&queue->cpu->stage, &work)
                                    : DEVICE_OUT_OF_MEMORY;
    if (result == DEVICE_LOST)
        drm_queue_lose(&queue->base);
    queue->base.batch.failed |= result != DEVICE_OK;
}
