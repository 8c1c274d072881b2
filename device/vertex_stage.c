/*
 * Vertices are shaded in runs, by the kernel that the CPU device would use. Each run's attributes
 * are gathered first, because a kernel reads a little past an element.
 */
#include "device/vertex_stage.h"

#include "util/log.h"

#include <stdlib.h>
#include <string.h>

enum { RUN = 4 * KERNEL_BATCH, ELEMENT_BYTES = 16, ALIGNMENT = 64 };

void device_vertex_key(const struct device_program *program,
                       const struct device_pipeline_state *state, struct compiler_kernel_key *key)
{
    compiler_kernel_key_init(key, COMPILER_VERTEX);
    key->interpret = util_debug_enabled(UTIL_DEBUG_INTERPRET);
    memcpy(key->variant.clamp, state->clamp, sizeof(state->clamp));
    memcpy(key->samplers, state->samplers, sizeof(key->samplers));
    memcpy(key->attributes, state->attributes, sizeof(key->attributes));
    compiler_kernel_key_reduce(program->source, key);
}

void device_vertex_stage_finish(struct device_vertex_stage *stage)
{
    free(stage->scratch);
    for (unsigned slot = 0; slot < COMPILER_MAX_SAMPLERS; slot++)
        free(stage->texels[slot]);
}

bool device_vertex_texture(struct device_vertex_stage *stage, uint32_t slot,
                           const struct device_resource_desc *desc, enum util_format format)
{
    struct sampler_image image = {.width = desc->width,
                                  .height = desc->height,
                                  .layers = desc->layers,
                                  .samples = 1,
                                  .level_count = desc->levels};
    size_t bytes = sampler_image_layout(&image, util_format_info(format)->bytes);
    free(stage->texels[slot]);
    stage->texels[slot] = bytes ? calloc(1, bytes + (size_t)2 * SAMPLER_PADDING) : NULL;
    if (!stage->texels[slot])
        return false;
    image.texels = (char *)stage->texels[slot] + SAMPLER_PADDING;
    sampler_texture_init(&stage->textures[slot], &image);
    return true;
}

struct util_pixels device_vertex_texels(const struct device_vertex_stage *stage, uint32_t slot,
                                        uint32_t level, uint32_t layer)
{
    const struct sampler_level *place = &stage->textures[slot].image.levels[level];
    char *texels = (char *)stage->texels[slot] + SAMPLER_PADDING + place->offset;
    return (struct util_pixels){.data = texels + (ptrdiff_t)layer * place->layer_stride,
                                .stride = place->row_stride};
}

/* The parts of the scratch memory. */
struct areas {
    char *elements, *batches, *kernel, *uniforms;
};

static bool find_areas(struct device_vertex_stage *stage, const struct device_vertex_work *work,
                       struct areas *areas)
{
    const struct kernel_interface *interface = &work->program->interface;
    size_t batches = (size_t)COMPILER_MAX_ATTRIBUTES * RUN * ELEMENT_BYTES;
    size_t kernel =
        batches + (size_t)kernel_batch_bytes(interface->varying_count) * RUN / KERNEL_BATCH;
    size_t uniforms =
        kernel + UTIL_ALIGN(compiler_kernel_info(work->kernel)->scratch_bytes, ALIGNMENT);
    size_t end = uniforms + interface->uniform_offsets[COMPILER_MAX_UNIFORM_BUFFERS] + ALIGNMENT;
    if (end > stage->scratch_bytes) {
        free(stage->scratch);
        stage->scratch = calloc(1, end + ALIGNMENT);
        stage->scratch_bytes = stage->scratch ? end : 0;
        if (!stage->scratch)
            return false;
    }
    char *start = stage->scratch + -(uintptr_t)stage->scratch % ALIGNMENT;
    *areas = (struct areas){start, start + batches, start + kernel, start + uniforms};
    return true;
}

static void gather(const struct device_vertex_work *work, uint32_t first, uint32_t count,
                   char *elements, struct kernel_attribute *table)
{
    util_for_each_bit (i, work->program->source->attributes_read) {
        char *to = elements + (size_t)i * RUN * ELEMENT_BYTES;
        size_t stride = work->arrays[i].stride, bytes = compiler_attribute_bytes(work->formats[i]);
        for (size_t vertex = 0; vertex < count; vertex++)
            memcpy(to + vertex * ELEMENT_BYTES, work->arrays[i].bytes + (first + vertex) * stride,
                   bytes);
        bool moves = work->formats[i].rate == COMPILER_PER_VERTEX;
        table[i] = (struct kernel_attribute){to, ELEMENT_BYTES, moves ? first : 0, count - 1};
    }
}

/* `lane` points at the vertex's word in the first row of its batch. */
static void store_vertex(const struct device_vertex_work *work, const float *lane, size_t index)
{
    const float *varyings = lane + (size_t)KERNEL_VERTEX_HEAD * KERNEL_BATCH;
    const float *tail = varyings + (size_t)work->program->interface.varying_count * KERNEL_BATCH;
    const float *clip = tail + (size_t)KERNEL_VERTEX_POSITION * KERNEL_BATCH;
    float inverse = 1 / clip[(size_t)3 * KERNEL_BATCH];
    for (size_t i = 0; i < 3; i++)
        work->positions[index][i] =
            clip[i * KERNEL_BATCH] * inverse * work->uniforms->viewport_scale[i] +
            work->uniforms->viewport_offset[i];
    work->positions[index][3] = inverse;
    if (work->point_sizes)
        work->point_sizes[index] = UTIL_CLAMP(tail[(size_t)KERNEL_VERTEX_POINT_SIZE * KERNEL_BATCH],
                                              1.0F, work->program->device->caps.max_point_size);

    char record[DEVICE_MAX_VARYING_BYTES];
    memset(record, 0, work->varying_stride);
    for (uint32_t i = 0; i < work->layout_count; i++) {
        struct device_varying place = work->layout[i];
        float value =
            place.word < 0 ? (float)place.constant : varyings[(size_t)place.word * KERNEL_BATCH];
        if (place.half)
            memcpy(record + place.offset, &(uint16_t){util_float_to_half(value)}, sizeof(uint16_t));
        else
            memcpy(record + place.offset, &value, sizeof(value));
    }
    memcpy(work->varyings + index * work->varying_stride, record, work->varying_stride);
}

enum device_result device_shade_vertices(struct device_vertex_stage *stage,
                                         const struct device_vertex_work *work)
{
    /* The kernel's own window positions are integers, and are not used. */
    static const struct kernel_state no_viewport;
    const struct kernel_interface *interface = &work->program->interface;
    struct areas areas;
    if (!find_areas(stage, work, &areas))
        return DEVICE_OUT_OF_MEMORY;
    for (unsigned i = 0; i < COMPILER_MAX_UNIFORM_BUFFERS; i++)
        device_copy_uniforms(interface, i, work->uniforms->buffers[i].data,
                             work->uniforms->buffers[i].size, areas.uniforms);
    struct kernel_attribute attributes[COMPILER_MAX_ATTRIBUTES];
    struct kernel_draw draw = {&no_viewport, areas.uniforms, stage->textures, attributes};
    size_t batch_bytes = kernel_batch_bytes(interface->varying_count);
    for (uint32_t done = 0, count; done < work->count; done += count) {
        _Alignas(ALIGNMENT) uint32_t indices[RUN];
        count = UTIL_MIN(work->count - done, (uint32_t)RUN);
        for (uint32_t i = 0; i < RUN; i++)
            indices[i] = work->first + done + UTIL_MIN(i, count - 1);
        gather(work, work->first + done, count, areas.elements, attributes);
        struct kernel_vertex_job job = {indices, areas.batches, count, work->instance, 0};
        if (!compiler_kernel_run(work->kernel, &draw, &job, areas.kernel))
            return DEVICE_LOST;
        for (uint32_t i = 0; i < count; i++) {
            const void *batch = areas.batches + i / KERNEL_BATCH * batch_bytes;
            store_vertex(work, (const float *)batch + i % KERNEL_BATCH, done + i);
        }
    }
    return DEVICE_OK;
}
