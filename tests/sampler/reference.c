#include "tests/sampler/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For each face, the axes of sc, tc and ma, counted from 1, with their signs. */
static const int faces[6][3] = {{-3, -2, 1}, {3, -2, -1}, {1, 3, 2},
                                {1, -3, -2}, {1, -2, 3},  {-1, -2, -3}};

static bool is_cube(const struct reference_request *request)
{
    return request->target == COMPILER_TARGET_CUBE || request->target == COMPILER_TARGET_CUBE_ARRAY;
}

static unsigned axis_count(const struct reference_request *request)
{
    unsigned dimensions = ir_target_dimensions(request->target);
    return is_cube(request) ? 2 : UTIL_MIN(dimensions, 3);
}

static double along(const double vector[3], int axis)
{
    return axis > 0 ? vector[axis - 1] : -vector[-axis - 1];
}

static int face_of(const double direction[3])
{
    int best = 0;
    for (int face = 1; face < 6; face++) {
        if (along(direction, faces[face][2]) > along(direction, faces[best][2]))
            best = face;
    }
    return best;
}

static double on_face(const double direction[3], int face, unsigned axis)
{
    return (along(direction, faces[face][axis]) / along(direction, faces[face][2]) + 1) / 2;
}

unsigned reference_size(const struct reference_request *request, unsigned level, unsigned axis)
{
    const struct sampler_image *image = &request->texture->image;
    unsigned size = axis == 0 ? image->width : axis == 1 ? image->height : image->layers;
    return UTIL_MAX(size >> level, 1);
}

double reference_lod(const struct reference_request *request, const double dx[3],
                     const double dy[3])
{
    double scale = 0;
    for (unsigned i = 0; i < 2; i++) {
        const double *step = i ? dy : dx, tiny = 1e-6;
        double moved[3], squares = 0;
        for (unsigned axis = 0; axis < 3; axis++)
            moved[axis] = request->coord[axis] + tiny * step[axis];
        for (unsigned axis = 0; axis < axis_count(request); axis++) {
            double slope = step[axis];
            if (is_cube(request)) {
                int face = face_of(request->coord);
                slope = (on_face(moved, face, axis) - on_face(request->coord, face, axis)) / tiny;
            }
            if (request->target != COMPILER_TARGET_RECTANGLE)
                slope *= reference_size(request, 0, axis);
            squares += slope * slope;
        }
        scale = fmax(scale, sqrt(squares));
    }
    return log2(scale);
}

static void decode(const struct reference_request *request, const void *pixel, double color[4])
{
    const struct util_format_info *info = util_format_info(request->texture->format);
    union util_color value;
    util_format_unpack(request->texture->format, pixel, &value);
    for (unsigned i = 0; i < 4; i++)
        color[i] = info->type == UTIL_UINT   ? (double)value.u[i]
                   : info->type == UTIL_SINT ? (double)value.i[i]
                                             : value.f[i];
    if (info->depth_bits)
        color[1] = color[2] = request->state.depth_as_luminance ? color[0] : 0;
    if (request->compares) {
        double compared =
            info->type == UTIL_UNORM ? UTIL_CLAMP(request->compared, 0, 1) : request->compared;
        unsigned outcome = compared < color[0]    ? COMPILER_LESS
                           : compared == color[0] ? COMPILER_EQUAL
                                                  : COMPILER_GREATER;
        color[0] = color[1] = color[2] = color[3] = (request->state.compare & outcome) != 0;
    }
}

void reference_texel(const struct reference_request *request, unsigned level, const int place[3],
                     double color[4])
{
    const struct sampler_image *image = &request->texture->image;
    const struct sampler_level *rows = &image->levels[level];
    decode(request,
           (const char *)image->texels + rows->offset + place[2] * rows->layer_stride +
               place[1] * rows->row_stride +
               place[0] * util_format_info(request->texture->format)->bytes,
           color);
}

/* Returns -1 for the border. */
static int wrap(int index, int size, enum compiler_wrap mode)
{
    int turn = (index % (2 * size) + 2 * size) % (2 * size);
    switch (mode) {
    case COMPILER_WRAP_REPEAT:
        return turn % size;
    case COMPILER_WRAP_MIRROR:
        return turn < size ? turn : 2 * size - 1 - turn;
    case COMPILER_WRAP_CLAMP_TO_EDGE:
        return UTIL_CLAMP(index, 0, size - 1);
    default:
        return index >= 0 && index < size ? index : -1;
    }
}

/* Folds a texel that lies beyond its face over the edge, on a cube from -size to size. */
static int fold_over_edge(int face, int size, int place[3])
{
    double point[3], local[] = {2 * place[0] + 1 - size, 2 * place[1] + 1 - size, size - 1};
    for (unsigned i = 0; i < 3; i++)
        point[abs(faces[face][i]) - 1] =
            (faces[face][i] > 0 ? 1 : -1) * UTIL_CLAMP(local[i], -size, size);
    face = face_of(point);
    for (unsigned axis = 0; axis < 2; axis++)
        place[axis] = ((int)along(point, faces[face][axis]) + size - 1) / 2;
    return face;
}

static bool wrapped_texel(const struct reference_request *request, unsigned level, int place[3],
                          bool linear, double color[4])
{
    unsigned axes = axis_count(request), dimensions = ir_target_dimensions(request->target);
    int face = is_cube(request) ? face_of(request->coord) : 0, per_layer = is_cube(request) ? 6 : 1;
    bool seamless = is_cube(request) && request->state.seamless_cube;
    if (seamless && linear) {
        int size = (int)reference_size(request, level, 0);
        int outside = (place[0] < 0 || place[0] >= size) + (place[1] < 0 || place[1] >= size);
        if (outside == 2)
            return false;
        if (outside)
            face = fold_over_edge(face, size, place);
    }
    for (unsigned axis = 0; axis < axes; axis++) {
        place[axis] = wrap(place[axis], (int)reference_size(request, level, axis),
                           seamless ? COMPILER_WRAP_CLAMP_TO_EDGE : request->state.wrap[axis]);
        if (place[axis] < 0) {
            decode(request, (const uint32_t[4]){0}, color);
            return true;
        }
    }
    place[2] += face;
    if (ir_target_is_array(request->target)) {
        int count = (int)request->texture->image.layers / per_layer;
        place[2] += per_layer * wrap((int)floor(request->coord[dimensions] + 0.5), count,
                                     COMPILER_WRAP_CLAMP_TO_EDGE);
    }
    reference_texel(request, level, place, color);
    return true;
}

/* One of the texels that a filter takes, and its weight. */
static bool corner_texel(const struct reference_request *request, unsigned level, bool linear,
                         unsigned corner, double *weight, double color[4])
{
    int place[3] = {0};
    *weight = 1;
    for (unsigned axis = 0; axis < axis_count(request); axis++) {
        double position = is_cube(request) ? on_face(request->coord, face_of(request->coord), axis)
                                           : request->coord[axis];
        if (request->target != COMPILER_TARGET_RECTANGLE)
            position *= reference_size(request, level, axis);
        position += request->offset[axis] + request->shift[axis] - (linear ? 0.5 : 0);
        unsigned far = corner >> axis & 1;
        place[axis] = (int)floor(position) + (int)far;
        if (linear)
            *weight *= far ? position - floor(position) : 1 - (position - floor(position));
    }
    return wrapped_texel(request, level, place, linear, color);
}

static bool add_level(const struct reference_request *request, unsigned level, bool linear,
                      double share, double sum[4])
{
    for (unsigned corner = 0; corner < (linear ? 1u << axis_count(request) : 1); corner++) {
        double weight, color[4];
        if (!corner_texel(request, level, linear, corner, &weight, color))
            return false;
        for (unsigned i = 0; i < 4; i++)
            sum[i] += share * weight * color[i];
    }
    return true;
}

bool reference_sample(const struct reference_request *request, double lod, double color[4])
{
    const struct compiler_sampler *state = &request->state;
    memset(color, 0, 4 * sizeof(*color));
    bool later = state->mag_filter == COMPILER_LINEAR && state->min_filter == COMPILER_NEAREST &&
                 state->mipmap != COMPILER_MIPMAP_NONE;
    if (lod <= (later ? 0.5 : 0))
        return add_level(request, 0, state->mag_filter, 1, color);
    if (state->mipmap == COMPILER_MIPMAP_NONE)
        return add_level(request, 0, state->min_filter, 1, color);
    lod = fmin(lod, request->texture->image.level_count - 1);
    if (state->mipmap == COMPILER_MIPMAP_NEAREST)
        return add_level(request, (unsigned)ceil(lod + 0.5) - 1, state->min_filter, 1, color);
    double share = lod - floor(lod);
    return add_level(request, (unsigned)floor(lod), state->min_filter, 1 - share, color) &&
           add_level(request, (unsigned)ceil(lod), state->min_filter, share, color);
}

bool reference_gather(const struct reference_request *request, unsigned component, double color[4])
{
    /* (i0, j1), (i1, j1), (i1, j0), (i0, j0) */
    for (unsigned i = 0; i < 4; i++) {
        double weight, texel[4];
        if (!corner_texel(request, 0, true, (i == 1 || i == 2) | (i < 2) << 1, &weight, texel))
            return false;
        color[i] = texel[component];
    }
    return true;
}
