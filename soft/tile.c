#include "soft/tile.h"

#include "soft/geometry.h"
#include "soft/planes.h"
#include "soft/simd/routines.h"

/* Planes that are a multiple of 4096 bytes apart would confuse the processor's store buffer. */
enum { SKEW = 576 };
/* How many blocks of a shader with loops run between two looks at the watchdog. */
enum { WATCHED_BLOCKS = 64, WATCHED_BLOCKS_INTERPRETED = 1 };
enum { WATCHED_RUNS = 16 };

struct tile {
    struct soft_raster raster;
    struct soft_planes planes[SOFT_ATTACHMENTS];
    struct kernel_fragment_job job;
    const struct soft_shading *shading;
    struct soft_thread *thread;
    bool lost;
};

static struct device_rect tile_rect(const struct soft_pass *pass, uint32_t index)
{
    uint32_t x = index % pass->columns * KERNEL_TILE, y = index / pass->columns * KERNEL_TILE;
    return (struct device_rect){(int32_t)x, (int32_t)y,
                                (int32_t)UTIL_MIN(pass->desc.width - x, (uint32_t)KERNEL_TILE),
                                (int32_t)UTIL_MIN(pass->desc.height - y, (uint32_t)KERNEL_TILE)};
}

bool soft_tile_is_current(const struct soft_pass *pass, uint32_t index)
{
    struct device_rect rect = tile_rect(pass, index);
    util_for_each_bit (i, pass->present) {
        if (!soft_planes_are_current(&pass->attachments[i], rect))
            return false;
    }
    return true;
}

static bool run_kernel(struct tile *tile)
{
    const struct soft_shading *shading = tile->shading;
    const struct compiler_kernel *kernel = shading->pipeline->variants[COMPILER_FRAGMENT]->code;
    void *scratch = tile->thread->kernel.data;
    if (!shading->pipeline->program->interface.fragment_loops)
        return compiler_kernel_run(kernel, &shading->kernel, &tile->job, scratch);

    uint32_t step =
        kernel_block_bytes(tile->raster.samples) *
        (compiler_kernel_info(kernel)->interpreted ? WATCHED_BLOCKS_INTERPRETED : WATCHED_BLOCKS);
    struct kernel_fragment_job part = tile->job;
    for (uint32_t done = 0; done < tile->job.bytes; done += step) {
        part.blocks = (const char *)tile->job.blocks + done;
        part.bytes = UTIL_MIN(tile->job.bytes - done, step);
        if (!compiler_kernel_run(kernel, &shading->kernel, &part, scratch) ||
            util_watchdog_expired(&tile->thread->watchdog))
            return false;
    }
    return true;
}

static void shade_blocks(struct soft_raster *raster)
{
    struct tile *tile = UTIL_CONTAINER(raster, struct tile, raster);
    const struct soft_shading *shading = tile->shading;
    tile->job.bytes = (uint32_t)(raster->end - raster->blocks);
    tile->job.primitives = raster->primitives;
    if (tile->job.bytes && !tile->lost) {
        util_for_each_bit (i, shading->reads) {
            if (tile->planes[i].content != SOFT_RESIDENT)
                soft_planes_make_resident(&tile->planes[i], shading->opaque && raster->covered);
            tile->planes[i].changed |= shading->writes >> i & 1;
        }
        tile->lost = !run_kernel(tile);
    }
    raster->end = raster->blocks;
    raster->covered = false;
}

static bool begin(struct tile *tile, const struct soft_queue *queue, struct soft_thread *thread,
                  uint32_t index)
{
    const struct soft_pass *pass = &queue->pass;
    size_t bytes = SOFT_LIST_BYTES;
    util_for_each_bit (i, pass->present)
        bytes += soft_planes_bytes(&pass->attachments[i]) + SKEW;
    char *memory = soft_scratch_reserve(&thread->tile, bytes);
    if (!memory)
        return false;

    struct device_rect rect = tile_rect(pass, index);
    util_for_each_bit (i, pass->present) {
        tile->planes[i] = (struct soft_planes){.attachment = &pass->attachments[i],
                                               .routines = queue->device->routines,
                                               .rect = rect,
                                               .words = (uint32_t *)memory};
        soft_planes_begin(&tile->planes[i]);
        *(i == SOFT_DEPTH ? &tile->job.depth_stencil : &tile->job.colors[i]) = memory;
        memory += soft_planes_bytes(&pass->attachments[i]) + SKEW;
    }
    tile->raster = (struct soft_raster){.rect = rect,
                                        .samples = pass->samples,
                                        .blocks = memory,
                                        .end = memory,
                                        .flush = shade_blocks};
    tile->job.blocks = memory;
    tile->thread = thread;
    tile->shading = NULL;
    tile->lost = false;
    return true;
}

/* Another core may have written the runs. This one was asked for a step earlier. */
static void prefetch(const struct soft_run *run)
{
    if (!run)
        return;
    __builtin_prefetch(run->next);
    __builtin_prefetch(run->shading);
    for (unsigned i = 0; i < UTIL_MIN(run->count, SOFT_PREFETCH_AHEAD); i++) {
        for (size_t offset = 0; offset <= 128; offset += 64)
            __builtin_prefetch((const char *)run->primitives[i] + offset);
    }
}

enum device_result soft_render_tile(const struct soft_queue *queue, struct soft_thread *thread,
                                    uint32_t index, const struct soft_run *runs)
{
    struct tile tile;
    if (!begin(&tile, queue, thread, index))
        return DEVICE_OUT_OF_MEMORY;
    uint32_t count = 0;
    for (const struct soft_run *run = runs; run && !tile.lost; run = run->next) {
        if (++count % WATCHED_RUNS == 0)
            tile.lost = util_watchdog_expired(&thread->watchdog);
        prefetch(run->next);
        if (run->shading != tile.shading) {
            shade_blocks(&tile.raster);
            tile.shading = run->shading;
        }
        if (!run->shading) {
            util_for_each_bit (i, queue->pass.present)
                soft_planes_clear(&tile.planes[i], &run->clear->fills[i], &run->clear->bounds);
            continue;
        }
        tile.raster.lanes = run->shading->lanes;
        tile.raster.sample_mask = run->shading->dynamic->sample_mask;
        tile.raster.primitive_bytes =
            soft_primitive_bytes(run->shading->pipeline->program->interface.varying_count);
        queue->device->routines->rasterize(&tile.raster, run->primitives, run->count);
    }
    shade_blocks(&tile.raster);
    util_for_each_bit (i, queue->pass.present)
        soft_planes_end(&tile.planes[i]);
    return tile.lost ? DEVICE_LOST : DEVICE_OK;
}
