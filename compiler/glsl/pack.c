/*
 * The packing that every implementation must accept. Wide variables go first, and long ones before
 * short. Those of two columns or more fill the rows from the top while whole rows are free; after
 * that a vec2 takes the lowest place left, and a float the tightest.
 */
#include "compiler/glsl/link.h"

#include <stdlib.h>

struct grid {
    uint8_t *used; /* a mask of columns for each row */
    unsigned rows;
};

/* A mat2 is counted as two whole rows. */
static unsigned width_of(const struct glsl_packed *item)
{
    return item->type->columns == 2 ? 4 : item->type->rows;
}

static unsigned height_of(const struct glsl_packed *item)
{
    return item->elements * item->type->columns;
}

/* mat4, mat2, vec4, mat3, vec3, vec2, float. */
static int compare_items(const void *left, const void *right)
{
    const struct glsl_packed *a = *(struct glsl_packed *const *)left;
    const struct glsl_packed *b = *(struct glsl_packed *const *)right;
    if (width_of(a) != width_of(b))
        return width_of(a) > width_of(b) ? -1 : 1;
    if (a->type->columns != b->type->columns)
        return a->type->columns > b->type->columns ? -1 : 1;
    if (a->elements != b->elements)
        return a->elements > b->elements ? -1 : 1;
    return a < b ? -1 : a > b;
}

static bool place_pair(const struct grid *grid, struct glsl_packed *item)
{
    unsigned free_runs[2] = {0, 0};
    for (unsigned row = grid->rows; row--;) {
        for (unsigned half = 0; half < 2; half++) {
            free_runs[half] = grid->used[row] & 3U << 2 * half ? 0 : free_runs[half] + 1;
            if (free_runs[half] == height_of(item)) {
                item->row = row;
                item->column = 2 * half;
                return true;
            }
        }
    }
    return false;
}

static bool place_single(const struct grid *grid, struct glsl_packed *item)
{
    unsigned best = UINT32_MAX;
    for (unsigned column = 0; column < 4; column++) {
        for (unsigned row = 0, run = 0; row <= grid->rows; row++) {
            if (row < grid->rows && !(grid->used[row] & 1U << column)) {
                run++;
                continue;
            }
            if (run >= height_of(item) && run < best) {
                best = run;
                item->row = row - run;
                item->column = column;
            }
            run = 0;
        }
    }
    return best != UINT32_MAX;
}

bool glsl_pack(struct util_arena *scratch, struct glsl_packed *items, unsigned count, unsigned rows)
{
    /* Where there is room, each has rows of its own, and so keeps its own precision. */
    uint64_t total = 0;
    for (unsigned i = 0; i < count; i++) {
        items[i].row = (uint32_t)total;
        items[i].column = 0;
        total += height_of(&items[i]);
    }
    if (total <= rows)
        return true;

    struct glsl_packed **order = UTIL_NEW_ARRAY(scratch, struct glsl_packed *, count);
    for (unsigned i = 0; i < count; i++)
        order[i] = &items[i];
    qsort(order, count, sizeof(*order), compare_items);

    struct grid grid = {UTIL_NEW_ARRAY(scratch, uint8_t, rows), rows};
    for (unsigned i = 0, top = 0; i < count; i++) {
        struct glsl_packed *item = order[i];
        unsigned width = width_of(item), height = height_of(item);
        if (width > 1 && top + height <= rows) {
            item->row = top;
            top += height;
        } else if (width == 2 && place_pair(&grid, item)) {
            top = rows;
        } else if (width > 1 || !place_single(&grid, item)) {
            return false;
        }
        for (unsigned row = item->row; row < item->row + height; row++)
            grid.used[row] |= ((1U << width) - 1) << item->column;
    }
    return true;
}
