/* Cuts an area into few and square bins that fit GMEM, and groups them into the binner's pipes. */
#include "drm/msm/msm.h"

enum {
    PLANE_ALIGNMENT = 0x4000,
    LARGEST_SIDE = 992, /* VSC_BIN_SIZE holds 31 units */
    BIN_COST = 512,     /* against a pixel of its edges, where triangles are drawn twice */
    MOST_PIPE_BINS = 32,
    LONGEST_PIPE_SIDE = 15,
};

static uint32_t side_for(uint32_t length, uint32_t count)
{
    return UTIL_ALIGN(UTIL_DIVIDE_UP(length, count), (uint32_t)MSM_BIN_ALIGNMENT);
}

/* Returns the bytes that a bin of that size needs. */
static uint32_t place_planes(struct msm_bins *bins, uint32_t width, uint32_t height)
{
    uint32_t end = 0;
    for (unsigned plane = 0; plane < MSM_PLANES; plane++) {
        bins->bases[plane] = bins->bytes[plane] ? UTIL_ALIGN(end, (uint32_t)PLANE_ALIGNMENT) : 0;
        if (bins->bytes[plane])
            end = bins->bases[plane] + bins->bytes[plane] * width * height;
    }
    return end;
}

/* Each pipe has one stream, which all its bins read, so small pipes are best. */
static void plan_pipes(struct msm_bins *bins)
{
    uint32_t smallest = MOST_PIPE_BINS + 1;
    bins->pipe_width = bins->pipe_height = 0;
    for (uint32_t across = 1; across <= MSM_PIPES; across++) {
        uint32_t width = UTIL_DIVIDE_UP(bins->columns, across);
        uint32_t height = UTIL_DIVIDE_UP(bins->rows, MSM_PIPES / across);
        if (width * height < smallest && UTIL_MAX(width, height) <= LONGEST_PIPE_SIDE) {
            smallest = width * height;
            bins->pipe_width = width;
            bins->pipe_height = height;
        }
    }
}

void msm_plan_bins(struct msm_bins *bins, uint32_t gmem_bytes)
{
    uint32_t area_width = (uint32_t)bins->area.width, area_height = (uint32_t)bins->area.height;
    uint64_t best = UINT64_MAX;
    uint32_t height = UTIL_MIN(side_for(area_height, 1), (uint32_t)LARGEST_SIDE);
    uint32_t widest = UTIL_MIN(side_for(area_width, 1), (uint32_t)LARGEST_SIDE);
    for (uint32_t width = MSM_BIN_ALIGNMENT; width <= widest; width += MSM_BIN_ALIGNMENT) {
        while (height && place_planes(bins, width, height) > gmem_bytes)
            height -= MSM_BIN_ALIGNMENT;
        if (!height)
            break;
        uint32_t columns = UTIL_DIVIDE_UP(area_width, width);
        uint32_t rows = UTIL_DIVIDE_UP(area_height, height);
        uint64_t cost = (uint64_t)columns * rows *
                        (BIN_COST + side_for(area_width, columns) + side_for(area_height, rows));
        if (cost < best) {
            best = cost;
            bins->columns = columns;
            bins->rows = rows;
        }
    }
    bins->width = side_for(area_width, bins->columns);
    bins->height = side_for(area_height, bins->rows);
    place_planes(bins, bins->width, bins->height);
    plan_pipes(bins);
}

struct device_rect msm_pipe_rect(const struct msm_bins *bins, uint32_t pipe)
{
    uint32_t across = UTIL_DIVIDE_UP(bins->columns, bins->pipe_width);
    uint32_t x = pipe % across * bins->pipe_width, y = pipe / across * bins->pipe_height;
    if (y >= bins->rows)
        return (struct device_rect){0};
    return (struct device_rect){(int32_t)x, (int32_t)y,
                                (int32_t)UTIL_MIN(bins->pipe_width, bins->columns - x),
                                (int32_t)UTIL_MIN(bins->pipe_height, bins->rows - y)};
}
