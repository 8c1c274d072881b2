/*
 * Copies a tile from GMEM to memory. The real layout of GMEM is not known, and no driver can see
 * it, so here a buffer is linear with the width of the bin.
 */
#include "tools/vgpu/adreno/draw.h"

struct vgpu_span adreno_gmem(struct adreno *gpu, uint32_t base, const char *what)
{
    if (base >= gpu->model->gmem_size || base % 4)
        adreno_fail(gpu, "the %s at 0x%x is outside GMEM's 0x%x bytes", what, base,
                    gpu->model->gmem_size);
    return (struct vgpu_span){gpu->gmem + base, base, gpu->model->gmem_size - base, what};
}

static void average(const struct vgpu_format *format, uint8_t *pixel, const uint8_t *samples,
                    unsigned count, unsigned mask)
{
    union vgpu_value sum[4], value[4];
    vgpu_unpack(format, samples, sum);
    for (unsigned sample = 1; sample < count; sample++) {
        vgpu_unpack(format, samples + sample * vgpu_format_bytes(format), value);
        for (unsigned i = 0; i < 4; i++)
            sum[i].f += (value[i].f - sum[i].f) / (float)(sample + 1);
    }
    vgpu_pack(format, pixel, sum, mask);
}

static void copy_row(struct adreno *gpu, const struct vgpu_format *format, uint8_t *to,
                     const uint8_t *from, unsigned width, unsigned samples)
{
    unsigned bytes = vgpu_format_bytes(format);
    unsigned mask = adreno_field(gpu, MSM_RB_COPY_DEST_INFO_COMPONENT_ENABLE);
    bool to_float = adreno_field(gpu, MSM_RB_COPY_CONTROL_DEPTH32_RESOLVE) && bytes == 4;
    bool one_sample = vgpu_format_is_integer(format) ||
                      adreno_field(gpu, MSM_RB_COPY_CONTROL_MODE) == MSM_COPY_DEPTH_STENCIL;
    if (samples == 1 && mask == 15 && !to_float) {
        memcpy(to, from, width * bytes);
        return;
    }
    for (unsigned x = 0; x < width; x++, to += bytes, from += bytes * samples) {
        uint32_t depth;
        if (to_float) {
            memcpy(&depth, from, sizeof(depth));
            memcpy(to, &(float){(float)(depth / (double)UINT32_MAX)}, sizeof(float));
        } else {
            average(format, to, from, one_sample ? 1 : samples, mask);
        }
    }
}

void adreno_resolve(void *context, const struct vgpu_rectangle *box)
{
    struct adreno *gpu = ((struct adreno_draw *)context)->gpu;
    uint32_t swap = adreno_field(gpu, MSM_RB_COPY_DEST_INFO_SWAP);
    struct vgpu_format format =
        adreno_format(gpu, MSM_AS_COLOR, adreno_field(gpu, MSM_RB_COPY_DEST_INFO_FORMAT), swap);
    uint32_t base = adreno_field(gpu, MSM_RB_COPY_CONTROL_GMEM_BASE);
    struct vgpu_span tile = adreno_gmem(gpu, base, "tile in GMEM");
    if (adreno_field(gpu, MSM_RB_COPY_CONTROL_MODE) == MSM_COPY_NONE ||
        adreno_field(gpu, MSM_RB_COPY_DEST_INFO_TILE_MODE) != MSM_TILE_LINEAR)
        adreno_fail(gpu, "only a resolve to a linear buffer is simulated");
    /* Mesa gives both the same swap, so nobody knows which of the two the hardware applies. */
    uint32_t drawn = gpu->submit.gmem_swaps[base / ADRENO_GMEM_PAGE];
    if (drawn && drawn != swap + 1)
        adreno_fail(gpu, "the tile is resolved with another swap than it was drawn with");

    unsigned samples = 1u << adreno_field(gpu, MSM_RB_COPY_CONTROL_MSAA_RESOLVE);
    uint32_t bytes = vgpu_format_bytes(&format), width = box->x1 - box->x0;
    int bin_width =
        (int)adreno_either(gpu, MSM_RB_RENDER_CONTROL_BIN_WIDTH, MSM_RB_MODE_CONTROL_WIDTH);
    int left = box->x0 - (int)adreno_field(gpu, MSM_RB_WINDOW_OFFSET_X);
    int top = box->y0 - (int)adreno_field(gpu, MSM_RB_WINDOW_OFFSET_Y);
    uint64_t pitch = adreno_field(gpu, MSM_RB_COPY_DEST_PITCH_PITCH);
    if (left < 0 || top < 0 || left + (int)width > bin_width || (uint64_t)box->x1 * bytes > pitch)
        adreno_fail(gpu, "the resolved rectangle is outside the bin, or the destination's rows");
    uint64_t address = adreno_field(gpu, MSM_RB_COPY_DEST_BASE_ADDRESS) + box->y0 * pitch +
                       (uint64_t)box->x0 * bytes;
    for (int row = 0; row < box->y1 - box->y0; row++) {
        const uint8_t *from = vgpu_span_at(
            gpu->job, &tile, ((uint64_t)(top + row) * bin_width + left) * bytes * samples,
            width * bytes * samples);
        copy_row(gpu, &format,
                 vgpu_memory(gpu->job, address + row * pitch, width * bytes, VGPU_WRITE,
                             "resolve's destination"),
                 from, width, samples);
        gpu->job->counters.bytes_resolved += width * bytes;
    }
    adreno_cache_write(gpu, address, (box->y1 - box->y0 - 1) * pitch + width * bytes);
}
