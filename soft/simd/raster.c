/*
 * Finds the 4x4 blocks that a primitive covers in a tile. A small one has all its blocks tested. A
 * large one has a row of blocks classified at once, and only those on an edge tested.
 *
 * An edge function is exact in 64 bits. From pixel to pixel it moves in multiples of 256, so its
 * low bits can be dropped, and then a tile's worth of steps fits in 32.
 */
#include "soft/simd/vector.h"

enum { FULL = 0xffff, LARGE_WIDTH = 16 };

/* Not negative inside. */
struct edge {
    int32_t x, y;
    int32_t at_start[KERNEL_MAX_SAMPLES];
};

struct shape {
    struct edge edges[3];
    uint32_t left, low, right, high; /* in the tile, inclusive, from a multiple of 4 */
    uint64_t columns, rows;          /* a bit for each pixel that is within bounds */
    int4 block;                      /* the kernel_block of the first block, without coverage */
};

/* The lanes of a block that are in some of its columns or rows. */
#define SPREAD(bits, a, b, c, d)                                                                   \
    (((bits)&1 ? (a) : 0) | ((bits)&2 ? (b) : 0) | ((bits)&4 ? (c) : 0) | ((bits)&8 ? (d) : 0))
#define COLUMNS(bits) SPREAD(bits, 0x0505, 0x0a0a, 0x5050, 0xa0a0)
#define ROWS(bits) SPREAD(bits, 0x0033, 0x00cc, 0x3300, 0xcc00)
#define SIXTEEN(f)                                                                                 \
    f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
        f(15)
static const uint16_t column_lanes[] = {SIXTEEN(COLUMNS)}, row_lanes[] = {SIXTEEN(ROWS)};

/* What moves a kernel_block by some pixels, of which x and y are even. */
SOFT_INLINE int4 block_step(int32_t x, int32_t y)
{
    int32_t place = (int32_t)(soft_word_index((uint32_t)x, (uint32_t)y) * 4 << KERNEL_PLACE_SHIFT);
    return (int4){place, 0, x * KERNEL_PIXEL, y * KERNEL_PIXEL};
}

SOFT_INLINE int4 column_step(uint32_t blocks)
{
    return block_step(4, 0) * (int32_t)blocks;
}

/* Each vector is written whether or not it is wanted, to save a branch that cannot be predicted. */
SOFT_INLINE char *append(char *end, int4 block, const uint32_t *masks, unsigned lanes,
                         unsigned samples)
{
    SOFT_UNROLL
    for (unsigned lane = 0; lane < 16; lane += lanes) {
        uint32_t any = 0;
        for (unsigned sample = 0; sample < samples; sample++) {
            uint32_t mask = masks[sample] >> lane & ((1U << lanes) - 1);
            if (samples > 1)
                memcpy(end + sizeof(int4) + sample * sizeof(mask), &mask, sizeof(mask));
            any |= mask;
        }
        *(int4 *)end = (block + block_step(lane / 2 & 2, lane / 4 & 2)) | (int4){(int32_t)any};
        end += (size_t)(any != 0) * kernel_block_bytes(samples);
    }
    return end;
}

SOFT_INLINE struct edge make_edge(int32_t from_x, int32_t from_y, int32_t along_x, int32_t along_y,
                                  unsigned samples)
{
    struct edge edge = {.x = -along_y, .y = along_x};
    /* An edge owns the samples on it if it is a left edge, or a lower one. */
    int64_t disowned = (edge.x * (INT64_C(1) << 32) + edge.y) >> 63;
    int64_t value = disowned - (int64_t)edge.x * from_x - (int64_t)edge.y * from_y;
    for (unsigned i = 0; i < samples; i++) {
        int64_t here = value;
        if (samples > 1)
            here += (int64_t)edge.x * kernel_sample_positions[i][0] +
                    (int64_t)edge.y * kernel_sample_positions[i][1];
        here >>= KERNEL_SUBPIXEL_BITS;
        edge.at_start[i] = (int32_t)UTIL_MIN(UTIL_MAX(here, -(1 << 30)), 1 << 30);
    }
    return edge;
}

SOFT_INLINE uint64_t span(uint32_t first, uint32_t last)
{
    return (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
}

SOFT_INLINE void make_shape(const struct soft_raster *raster,
                            const struct kernel_primitive *primitive, int32_t offset,
                            unsigned samples, struct shape *shape)
{
    uint32_t left = (uint32_t)UTIL_MAX(primitive->low[0] - raster->rect.x, 0);
    uint32_t low = (uint32_t)UTIL_MAX(primitive->low[1] - raster->rect.y, 0);
    shape->right = (uint32_t)UTIL_MIN(primitive->high[0] - raster->rect.x, KERNEL_TILE - 1);
    shape->high = (uint32_t)UTIL_MIN(primitive->high[1] - raster->rect.y, KERNEL_TILE - 1);
    shape->columns = span(left, shape->right);
    shape->rows = span(low, shape->high);
    shape->left = left & ~3U;
    shape->low = low & ~3U;

    int32_t x = (raster->rect.x + (int32_t)shape->left) * KERNEL_PIXEL + KERNEL_PIXEL / 2;
    int32_t y = (raster->rect.y + (int32_t)shape->low) * KERNEL_PIXEL + KERNEL_PIXEL / 2;
    shape->block =
        (int4){(int32_t)(soft_word_index(shape->left, shape->low) * 4 << KERNEL_PLACE_SHIFT),
               offset, x - primitive->origin[0], y - primitive->origin[1]};

    const int32_t(*corners)[2] = primitive->corners;
    if (UTIL_UNLIKELY(primitive->flags & (KERNEL_LINE | KERNEL_POINT))) {
        /* A point's corners are all 0, and an edge of no length has everything inside it. */
        for (int i = 0, side = 1; i < 2; i++, side = -1)
            shape->edges[i] = make_edge(
                corners[i][0] - side * corners[2][0] - x, corners[i][1] - side * corners[2][1] - y,
                corners[!i][0] - corners[i][0], corners[!i][1] - corners[i][1], samples);
        shape->edges[2] = (struct edge){0};
        return;
    }
    SOFT_UNROLL
    for (unsigned i = 0; i < 3; i++)
        shape->edges[i] =
            make_edge(corners[i][0] - x, corners[i][1] - y, corners[(i + 1) % 3][0] - corners[i][0],
                      corners[(i + 1) % 3][1] - corners[i][1], samples);
}

/* An edge's growth from a block's first pixel to each of its first eight. */
SOFT_INLINE unsigned8 lane_values(const struct edge *edge)
{
    return (unsigned8)((int8){0, 1, 0, 1, 2, 3, 2, 3} * edge->x +
                       ((int8){0, 0, -1, -1, 0, 0, -1, -1} & edge->y));
}

/* `values` are the edges' at the first eight pixels' first sample. */
SOFT_INLINE char *test_block(char *end, const struct shape *shape, const unsigned8 values[3],
                             int4 block, uint32_t bounds, unsigned lanes, unsigned samples,
                             uint32_t sample_mask)
{
    uint32_t masks[KERNEL_MAX_SAMPLES];
    for (unsigned sample = 0; sample < samples; sample++) {
        unsigned8 lower = {0}, upper = {0};
        SOFT_UNROLL
        for (unsigned i = 0; i < 3; i++) {
            const struct edge *edge = &shape->edges[i];
            unsigned8 here =
                values[i] + ((uint32_t)edge->at_start[sample] - (uint32_t)edge->at_start[0]);
            lower |= here;
            upper |= here + (uint32_t)(2 * edge->y);
        }
        masks[sample] = ~(signs((int8)lower) | signs((int8)upper) << 8) & bounds;
        if (samples > 1 && !(sample_mask >> sample & 1))
            masks[sample] = 0;
    }
    return append(end, block, masks, lanes, samples);
}

SOFT_INLINE char *scan_small(char *end, const struct shape *shape, unsigned lanes, unsigned samples,
                             uint32_t sample_mask)
{
    unsigned8 row[3];
    SOFT_UNROLL
    for (unsigned i = 0; i < 3; i++)
        row[i] = lane_values(&shape->edges[i]) + (uint32_t)shape->edges[i].at_start[0];
    int4 row_block = shape->block;
    uint64_t rows = shape->rows >> shape->low;
    do {
        unsigned8 values[] = {row[0], row[1], row[2]};
        int4 block = row_block;
        uint32_t row_bounds = row_lanes[rows & 15];
        uint64_t columns = shape->columns >> shape->left;
        do {
            end = test_block(end, shape, values, block, row_bounds & column_lanes[columns & 15],
                             lanes, samples, sample_mask);
            SOFT_UNROLL
            for (unsigned i = 0; i < 3; i++)
                values[i] += (uint32_t)(4 * shape->edges[i].x);
            block += block_step(4, 0);
        } while (columns >>= 4);
        SOFT_UNROLL
        for (unsigned i = 0; i < 3; i++)
            row[i] += (uint32_t)(4 * shape->edges[i].y);
        row_block += block_step(0, 4);
    } while (rows >>= 4);
    return end;
}

/* An edge's least and greatest value in the first block, at any sample. */
SOFT_INLINE void extremes(const struct edge *edge, unsigned samples, int32_t *least, int32_t *most)
{
    *least = *most = edge->at_start[0];
    for (unsigned i = 1; i < samples; i++) {
        *least = UTIL_MIN(*least, edge->at_start[i]);
        *most = UTIL_MAX(*most, edge->at_start[i]);
    }
    *least += 3 * (UTIL_MIN(edge->x, 0) + UTIL_MIN(edge->y, 0));
    *most += 3 * (UTIL_MAX(edge->x, 0) + UTIL_MAX(edge->y, 0));
}

SOFT_INLINE char *scan_large(struct soft_raster *raster, char *end, const struct shape *shape,
                             unsigned lanes, unsigned samples)
{
    uint64_t columns = shape->columns >> shape->left;
    uint32_t count = (shape->right - shape->left) / 4 + 1, in_bounds = (1U << count) - 1;
    uint32_t cut = ((columns & 15) != 15) | ((shape->right & 3) != 3) << (count - 1);
    uint32_t full[KERNEL_MAX_SAMPLES];
    for (unsigned i = 0; i < samples; i++)
        full[i] = samples == 1 || raster->sample_mask >> i & 1 ? FULL : 0;
    unsigned8 least[3], most[3], within[3];
    SOFT_UNROLL
    for (unsigned i = 0; i < 3; i++) {
        int32_t low, high;
        extremes(&shape->edges[i], samples, &low, &high);
        unsigned8 along = (unsigned8){0, 4, 8, 12, 16, 20, 24, 28} * (uint32_t)shape->edges[i].x;
        least[i] = along + (uint32_t)low;
        most[i] = along + (uint32_t)high;
        within[i] = lane_values(&shape->edges[i]) + (uint32_t)shape->edges[i].at_start[0];
    }

    uint32_t inside_all_rows = in_bounds;
    int4 row_block = shape->block;
    for (uint64_t rows = shape->rows >> shape->low; rows; rows >>= 4) {
        unsigned8 partly[2] = {0}, wholly[2] = {0}; /* negative in blocks that are so outside */
        SOFT_UNROLL
        for (unsigned i = 0; i < 3; i++) {
            uint32_t half = (uint32_t)shape->edges[i].x * 32, up = (uint32_t)shape->edges[i].y * 4;
            partly[0] |= least[i];
            partly[1] |= least[i] + half;
            wholly[0] |= most[i];
            wholly[1] |= most[i] + half;
            least[i] += up;
            most[i] += up;
        }
        uint32_t touched = in_bounds & ~(signs((int8)wholly[0]) | signs((int8)wholly[1]) << 8);
        uint32_t inside = in_bounds & ~(signs((int8)partly[0]) | signs((int8)partly[1]) << 8);
        inside_all_rows &= inside;
        inside = (rows & 15) == 15 ? inside & ~cut : 0;

        /* The shape is convex, so these are next to each other. */
        if (inside) {
            int4 block = row_block + column_step((uint32_t)__builtin_ctz(inside));
            for (uint32_t left = inside; left; left &= left - 1, block += block_step(4, 0))
                end = append(end, block, full, lanes, samples);
        }
        util_for_each_bit (column, touched & ~inside) {
            int4 block = row_block + column_step(column);
            unsigned8 values[3];
            SOFT_UNROLL
            for (unsigned i = 0; i < 3; i++)
                values[i] = within[i] + 4 * column * (uint32_t)shape->edges[i].x;
            end = test_block(end, shape, values, block,
                             row_lanes[rows & 15] & column_lanes[columns >> 4 * column & 15], lanes,
                             samples, raster->sample_mask);
        }
        SOFT_UNROLL
        for (unsigned i = 0; i < 3; i++)
            within[i] += (uint32_t)(4 * shape->edges[i].y);
        row_block += block_step(0, 4);
    }
    raster->covered |= inside_all_rows == in_bounds &&
                       shape->columns == span(0, (uint32_t)raster->rect.width - 1) &&
                       shape->rows == span(0, (uint32_t)raster->rect.height - 1);
    return end;
}

SOFT_INLINE void rasterize(struct soft_raster *raster,
                           const struct kernel_primitive *const *primitives, uint32_t count,
                           unsigned lanes, unsigned samples)
{
    char *end = raster->end;
    for (uint32_t i = 0; i < count; i++) {
        /* Another core may have set the primitives up. */
        const char *ahead = (const char *)primitives[UTIL_MIN(i + SOFT_PREFETCH_AHEAD, count - 1)];
        for (size_t offset = 0; offset < raster->primitive_bytes + 48; offset += 64)
            __builtin_prefetch(ahead + offset);

        intptr_t offset = (intptr_t)primitives[i] - (intptr_t)raster->primitives;
        if (UTIL_UNLIKELY(end - raster->blocks >= SOFT_LIST_FULL || offset > 1 << 30 ||
                          offset < -(1 << 30))) {
            raster->end = end;
            raster->flush(raster);
            end = raster->end;
            raster->primitives = (const char *)primitives[i];
            offset = 0;
        }
        struct shape shape;
        make_shape(raster, primitives[i], (int32_t)offset, samples, &shape);
        if (shape.right - shape.left < LARGE_WIDTH)
            end = scan_small(end, &shape, lanes, samples, raster->sample_mask);
        else
            end = scan_large(raster, end, &shape, lanes, samples);
    }
    raster->end = end;
}

void SOFT_ROUTINE(rasterize)(struct soft_raster *raster,
                             const struct kernel_primitive *const *primitives, uint32_t count)
{
    if (raster->samples > 1)
        rasterize(raster, primitives, count, raster->lanes, KERNEL_MAX_SAMPLES);
    else if (raster->lanes == 4)
        rasterize(raster, primitives, count, 4, 1);
    else if (raster->lanes == 8)
        rasterize(raster, primitives, count, 8, 1);
    else
        rasterize(raster, primitives, count, 16, 1);
}
