/* Triangle setup, for eight triangles at once: culling, bounds and planes. */
#include "soft/simd/vector.h"

enum { HEAD_GROUPS = offsetof(struct kernel_primitive, corner_w) / sizeof(int4) };

struct triangles {
    int8 x[3], y[3];
    float8 z[3], q[3];
    float8 weights[2][3]; /* only for pieces of a clipped triangle */
    int8 id;
};

/* The first words of eight kernel_primitives, transposed in groups of four. */
struct heads {
    _Alignas(32) int8 groups[HEAD_GROUPS][4];
};

void SOFT_ROUTINE(gather_vertices)(const struct soft_geometry *geometry, uint32_t count)
{
    size_t size = geometry->vertex_bytes, batch_bytes = kernel_batch_bytes(geometry->varying_count);
    const char *batches = geometry->batches;
    char *vertices = geometry->vertices;
    for (size_t first = 0; first < count; first += 8) {
        const char *from = batches + first / KERNEL_BATCH * batch_bytes + first % KERNEL_BATCH * 4;
        char *to = vertices + first * size;
        for (const char *end = to + size; to < end; to += sizeof(int4)) {
            int8 rows[4];
            SOFT_UNROLL
            for (size_t i = 0; i < 4; i++, from += KERNEL_ROW_BYTES)
                rows[i] = *(const int8 *)from;
            transpose(rows);
            SOFT_UNROLL
            for (size_t i = 0; i < 4; i++) {
                *(int4 *)(to + i * size) = low_half(rows[i]);
                *(int4 *)(to + (i + 4) * size) = high_half(rows[i]);
            }
        }
    }
}

SOFT_INLINE float8 to_float(int8 value)
{
    return __builtin_convertvector(value, float8);
}

SOFT_INLINE double4 to_double(int4 value)
{
#ifdef __AVX2__
    return (double4)_mm256_cvtepi32_pd((__m128i)value);
#else
    return __builtin_convertvector(value, double4);
#endif
}

/* a * b - c * d, exact before its one rounding, so that its sign is the rasteriser's. */
SOFT_INLINE int4 determinant(int4 a, int4 b, int4 c, int4 d)
{
    return (int4) __builtin_convertvector(to_double(a) * to_double(b) - to_double(c) * to_double(d),
                                          float4);
}

/* How the share of the second and third corner grows with x and y. */
struct gradients {
    float8 x[2], y[2];
};

SOFT_INLINE void make_plane(const struct gradients *shares, float8 first, float8 second,
                            float8 third, float8 plane[3])
{
    second -= first;
    third -= first;
    plane[0] = first;
    plane[1] = second * shares->x[0] + third * shares->x[1];
    plane[2] = second * shares->y[0] + third * shares->y[1];
}

SOFT_INLINE void make_planes(const struct soft_dynamic *dynamic, const struct triangles *in,
                             const struct gradients *shares, bool clipped, float8 planes[4][3])
{
    make_plane(shares, in->z[0], in->z[1], in->z[2], planes[0]);
    if (dynamic->offset_factor != 0 || dynamic->offset_constant != 0) {
        float8 slope =
            (float8)maximum((int8)planes[0][1] & INT32_MAX, (int8)planes[0][2] & INT32_MAX);
        planes[0][0] += slope * (dynamic->offset_factor * KERNEL_PIXEL) + dynamic->offset_constant;
    }

    const float8 q[] = {(float8){0} + 1, in->q[1] / in->q[0], in->q[2] / in->q[0]};
    make_plane(shares, q[0], q[1], q[2], planes[1]);
    SOFT_UNROLL
    for (unsigned i = 0; i < 2; i++) {
        float8 *plane = planes[2 + i];
        if (clipped) {
            const float8 *weights = in->weights[i];
            make_plane(shares, weights[0], weights[1] * q[1], weights[2] * q[2], plane);
        } else {
            plane[0] = (float8){0};
            plane[1] = q[i + 1] * shares->x[i];
            plane[2] = q[i + 1] * shares->y[i];
        }
    }
}

/* Returns the lanes of `wanted` that face the right way and may cover a sample. */
SOFT_INLINE uint32_t set_up(const struct soft_geometry *geometry, const struct triangles *in,
                            uint32_t wanted, bool clipped, struct heads *out)
{
    const struct soft_dynamic *dynamic = geometry->dynamic;
    const int8 *x = in->x, *y = in->y;
    int8 x1 = x[1] - x[0], y1 = y[1] - y[0], x2 = x[2] - x[0], y2 = y[2] - y[0];
    int8 area = join(determinant(low_half(x1), low_half(y2), low_half(x2), low_half(y1)),
                     determinant(high_half(x1), high_half(y2), high_half(x2), high_half(y1)));
    int8 clockwise = area >> 31, back = dynamic->front_clockwise ? ~clockwise : clockwise;
    int8 dropped = (area & INT32_MAX) - 1;
    if (dynamic->cull & DEVICE_CULL_BACK)
        dropped |= back;
    if (dynamic->cull & DEVICE_CULL_FRONT)
        dropped |= ~back;

    /* Left and lower edges own the samples on them. */
    int32_t first_sample = KERNEL_PIXEL / 2 - (geometry->multisample ? 96 : 0);
    int8 low[2], high[2];
    SOFT_UNROLL
    for (unsigned i = 0; i < 2; i++) {
        const int8 *axis = i ? y : x;
        low[i] = (minimum(axis[0], minimum(axis[1], axis[2])) + first_sample - 1) >>
                 KERNEL_SUBPIXEL_BITS;
        high[i] = (maximum(axis[0], maximum(axis[1], axis[2])) - first_sample - 1) >>
                  KERNEL_SUBPIXEL_BITS;
        low[i] = maximum(low[i], splat(dynamic->in_view.low[i]));
        high[i] = minimum(high[i], splat(dynamic->in_view.high[i]));
        dropped |= high[i] - low[i];
    }
    wanted &= ~signs(dropped);
    if (!wanted)
        return 0;

    float8 inverse = 1 / (float8)area, planes[4][3];
    struct gradients shares = {{to_float(y2) * inverse, to_float(-y1) * inverse},
                               {to_float(-x2) * inverse, to_float(x1) * inverse}};
    make_planes(dynamic, in, &shares, clipped, planes);

    int8 words[HEAD_GROUPS][4] = {
        {x[0], y[0], choose(clockwise, x[2], x[1]), choose(clockwise, y[2], y[1])},
        {choose(clockwise, x[1], x[2]), choose(clockwise, y[1], y[2]), low[0] | low[1] << 16,
         high[0] | high[1] << 16},
        {x[0], y[0], in->id << KERNEL_ID_SHIFT | (back & KERNEL_BACK_FACING), (int8)in->q[0]},
        {(int8)planes[0][0], (int8)planes[0][1], (int8)planes[0][2], (int8)planes[1][0]},
        {(int8)planes[1][1], (int8)planes[1][2], (int8)planes[2][0], (int8)planes[2][1]},
        {(int8)planes[2][2], (int8)planes[3][0], (int8)planes[3][1], (int8)planes[3][2]},
    };
    SOFT_UNROLL
    for (unsigned group = 0; group < HEAD_GROUPS; group++) {
        transpose(words[group]);
        SOFT_UNROLL
        for (unsigned i = 0; i < 4; i++)
            out->groups[group][i] = words[group][i];
    }
    return wanted;
}

SOFT_INLINE void add_triangle(struct soft_geometry *geometry, const struct heads *heads,
                              unsigned lane, struct soft_corners corners)
{
    struct kernel_primitive *primitive = soft_new_primitive(geometry);
    if (!primitive)
        return;
    const int4 *from = (const int4 *)&heads->groups[0][lane % 4] + lane / 4;
    SOFT_UNROLL
    for (size_t group = 0; group < HEAD_GROUPS; group++)
        ((int4 *)primitive)[group] = from[group * 8];
    soft_add_primitive(geometry, primitive, corners);
}

void SOFT_ROUTINE(set_up_triangles)(struct soft_geometry *geometry,
                                    const struct soft_corners *corners, uint32_t count,
                                    uint32_t first_id)
{
    for (uint32_t first = 0; first < count; first += 8, corners += 8) {
        struct triangles in;
        in.id = (int8){0, 1, 2, 3, 4, 5, 6, 7} + (int32_t)(first_id + first);
        int8 any_outside = {0}, all_beyond = splat(-1);
        SOFT_UNROLL
        for (unsigned corner = 0; corner < 3; corner++) {
            int8 rows[4];
            SOFT_UNROLL
            for (unsigned i = 0; i < 4; i++)
                rows[i] = join(*(const int4 *)soft_vertex(geometry, corners[i].slots[corner]),
                               *(const int4 *)soft_vertex(geometry, corners[i + 4].slots[corner]));
            transpose(rows);
            /* Only KERNEL_OUTSIDE has its sign bit set and the next one clear. */
            int8 outside =
                (rows[KERNEL_VERTEX_X] & ~(int8)((unsigned8)rows[KERNEL_VERTEX_X] << 1)) >> 31;
            in.x[corner] = rows[KERNEL_VERTEX_X] & ~outside;
            in.y[corner] = rows[KERNEL_VERTEX_Y];
            in.z[corner] = (float8)rows[KERNEL_VERTEX_Z];
            in.q[corner] = (float8)rows[KERNEL_VERTEX_Q];
            any_outside |= outside;
            all_beyond &= outside & rows[KERNEL_VERTEX_Y];
        }

        uint32_t present = count - first >= 8 ? 0xff : (1U << (count - first)) - 1;
        uint32_t outside = signs(any_outside), clipped = present & outside & signs(all_beyond - 1);
        struct heads heads;
        uint32_t kept = set_up(geometry, &in, present & ~outside, false, &heads);
        util_for_each_bit (lane, kept | clipped) {
            if (UTIL_UNLIKELY(clipped >> lane & 1))
                soft_clip_triangle(geometry, corners[lane], first_id + first + lane);
            else
                add_triangle(geometry, &heads, lane, corners[lane]);
        }
    }
}

_Static_assert(SOFT_MAX_CORNERS - 2 <= 8, "a polygon's fan must fit one vector");

void SOFT_ROUTINE(set_up_polygon)(struct soft_geometry *geometry, const struct soft_corner *polygon,
                                  unsigned count, struct soft_corners corners, uint32_t id)
{
    struct triangles in = {.id = splat((int32_t)id)};
    for (unsigned lane = 0; lane < count - 2; lane++) {
        for (unsigned i = 0; i < 3; i++) {
            const struct soft_corner *corner = &polygon[i ? lane + i : 0];
            in.x[i][lane] = corner->x;
            in.y[i][lane] = corner->y;
            in.z[i][lane] = corner->z;
            in.q[i][lane] = corner->q;
            in.weights[0][i][lane] = corner->weights[0];
            in.weights[1][i][lane] = corner->weights[1];
        }
    }
    struct heads heads;
    util_for_each_bit (lane, set_up(geometry, &in, (1U << (count - 2)) - 1, true, &heads))
        add_triangle(geometry, &heads, lane, corners);
}
