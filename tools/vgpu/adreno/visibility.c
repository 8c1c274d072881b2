/*
 * The binning pass writes a stream for each pipe, and each tile of the pipe then follows it. Only
 * the hardware reads a stream, so its format here is our own: for each draw, runs of primitives
 * that touch the same bins, as a length and a mask, and then a length of 0. A number has seven bits
 * in each byte, and the top bit set in all bytes but its last.
 */
#include "tools/vgpu/adreno/draw.h"

#define MAX_BINS 32

void adreno_begin_binning(struct adreno *gpu)
{
    gpu->submit.visibility = (struct adreno_visibility){0};
}

void adreno_binner_begin(struct adreno_draw *draw)
{
    struct adreno *gpu = draw->gpu;
    struct adreno_binner *binner = &draw->binner;
    if (!adreno_field(gpu, MSM_VSC_BIN_CONTROL_BINNING_ENABLE) ||
        (gpu->generation == MSM_A3XX && !adreno_field(gpu, MSM_RB_LRZ_VSC_CONTROL_BINNING_ENABLE)))
        adreno_fail(gpu, "the binning pass runs without BINNING_ENABLE");
    *binner = (struct adreno_binner){0};
    for (unsigned i = 0; i < 2; i++) {
        binner->origin[i] = (int)adreno_field(gpu, MSM_RB_WINDOW_OFFSET_X + i);
        binner->size[i] = (int)adreno_field(gpu, MSM_VSC_BIN_SIZE_WIDTH + i);
        if (!binner->size[i])
            adreno_fail(gpu, "VSC_BIN_SIZE is empty");
    }
    for (unsigned i = 0; i < MSM_PIPES; i++) {
        int x = (int)adreno_field_at(gpu, MSM_VSC_PIPE_CONFIG_X, i);
        int y = (int)adreno_field_at(gpu, MSM_VSC_PIPE_CONFIG_Y, i);
        int width = (int)adreno_field_at(gpu, MSM_VSC_PIPE_CONFIG_W, i);
        int height = (int)adreno_field_at(gpu, MSM_VSC_PIPE_CONFIG_H, i);
        if (width * height > MAX_BINS)
            adreno_fail(gpu, "pipe %u has more than %d bins", i, MAX_BINS);
        if (!width || !height)
            continue;
        binner->pipes[i] = (struct vgpu_rectangle){x, y, x + width, y + height};
        binner->streams[i] = vgpu_span(gpu->job, adreno_register(gpu, MSM_VSC_PIPE_DATA_ADDRESS, i),
                                       VGPU_WRITE, "visibility stream");
        binner->streams[i].size =
            UTIL_MIN(binner->streams[i].size, adreno_register(gpu, MSM_VSC_PIPE_DATA_LENGTH, i));
    }
    gpu->submit.visibility.unflushed = true;
}

void adreno_bin_box(void *context, const struct vgpu_rectangle *box)
{
    struct adreno_binner *binner = &((struct adreno_draw *)context)->binner;
    struct vgpu_rectangle bins = {(box->x0 - binner->origin[0]) / binner->size[0],
                                  (box->y0 - binner->origin[1]) / binner->size[1],
                                  UTIL_DIVIDE_UP(box->x1 - binner->origin[0], binner->size[0]),
                                  UTIL_DIVIDE_UP(box->y1 - binner->origin[1], binner->size[1])};
    for (unsigned i = 0; i < MSM_PIPES; i++) {
        struct vgpu_rectangle pipe = binner->pipes[i], touched = vgpu_intersect(pipe, bins);
        for (int y = touched.y0; y < touched.y1; y++)
            for (int x = touched.x0; x < touched.x1; x++)
                binner->masks[i] |= 1u << ((y - pipe.y0) * (pipe.x1 - pipe.x0) + x - pipe.x0);
    }
}

static void put(struct adreno_draw *draw, unsigned pipe, uint32_t number)
{
    struct adreno *gpu = draw->gpu;
    do {
        *vgpu_span_at(gpu->job, &draw->binner.streams[pipe], gpu->submit.visibility.written[pipe]++,
                      1) = (number & 127) | (number > 127 ? 128 : 0);
        gpu->job->counters.bytes_written++;
    } while (number >>= 7);
}

static void end_run(struct adreno_draw *draw, unsigned pipe)
{
    if (!draw->binner.run_lengths[pipe])
        return;
    put(draw, pipe, draw->binner.run_lengths[pipe]);
    put(draw, pipe, draw->binner.run_masks[pipe]);
    draw->binner.run_lengths[pipe] = 0;
}

void adreno_bin_primitive(struct adreno_draw *draw)
{
    struct adreno_binner *binner = &draw->binner;
    for (unsigned i = 0; i < MSM_PIPES; i++) {
        if (binner->masks[i] != binner->run_masks[i])
            end_run(draw, i);
        binner->run_masks[i] = binner->masks[i];
        binner->run_lengths[i]++;
        binner->masks[i] = 0;
    }
}

void adreno_binner_end(struct adreno_draw *draw)
{
    struct adreno *gpu = draw->gpu;
    const uint32_t *sizes = gpu->submit.visibility.written;
    for (unsigned i = 0; i < MSM_PIPES; i++) {
        if (draw->binner.streams[i].data) {
            end_run(draw, i);
            put(draw, i, 0);
        }
    }
    memcpy(vgpu_memory(gpu->job, adreno_register(gpu, MSM_VSC_SIZE_ADDRESS, 0), 4 * MSM_PIPES,
                       VGPU_WRITE, "table of the streams' sizes"),
           sizes, 4 * MSM_PIPES);
}

void adreno_select_visibility(struct adreno *gpu, uint32_t address, uint32_t size_address)
{
    struct adreno_visibility *visibility = &gpu->submit.visibility;
    uint32_t size;
    if (visibility->unflushed)
        adreno_fail(gpu, "a visibility stream is read without CACHE_FLUSH after the binning pass");
    memcpy(&size, vgpu_memory(gpu->job, size_address, 4, VGPU_READ, "size of the stream"), 4);
    visibility->stream = vgpu_span(gpu->job, address, VGPU_READ, "visibility stream");
    visibility->stream.size = UTIL_MIN(visibility->stream.size, size);
    visibility->position = 0;
}

static uint32_t take(struct adreno *gpu)
{
    struct adreno_visibility *visibility = &gpu->submit.visibility;
    uint32_t number = 0, byte = 128;
    for (unsigned shift = 0; byte > 127 && shift < 32; shift += 7) {
        if (visibility->position >= visibility->stream.size)
            adreno_fail(gpu, "the draw uses visibility, but no stream has an entry for it");
        byte = visibility->stream.data[visibility->position++];
        number |= (byte & 127) << shift;
        gpu->job->counters.bytes_read++;
    }
    return number;
}

bool adreno_next_is_visible(struct adreno_draw *draw)
{
    struct adreno *gpu = draw->gpu;
    if (!draw->run_length) {
        uint32_t bin = adreno_field(gpu, MSM_PC_VSTREAM_CONTROL_N);
        if (!(draw->run_length = take(gpu)))
            adreno_fail(gpu, "the draw has more primitives than it had in the binning pass");
        if (bin >= adreno_field(gpu, MSM_PC_VSTREAM_CONTROL_SIZE))
            adreno_fail(gpu, "PC_VSTREAM_CONTROL names no bin of its pipe");
        draw->run_mask = take(gpu) >> bin;
    }
    draw->run_length--;
    return draw->run_mask & 1;
}

void adreno_visibility_end(struct adreno_draw *draw)
{
    if (draw->run_length || take(draw->gpu))
        adreno_fail(draw->gpu, "the draw has fewer primitives than it had in the binning pass");
}
