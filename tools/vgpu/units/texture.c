#include "tools/vgpu/units/texture.h"

#include <math.h>

#define BORDER (-1)
#define FAR_AWAY 16777216.0f
#define ETC1_BLOCK_BYTES 8

/* Which axis of a direction gives each face's s and t, and with what sign. */
static const struct {
    int8_t s_axis, s_sign, t_axis, t_sign;
} faces[6] = {{2, -1, 1, -1}, {2, 1, 1, -1}, {0, 1, 2, 1},
              {0, 1, 2, -1},  {0, 1, 1, -1}, {0, -1, 1, -1}};

/* One lookup in one level. */
struct footprint {
    struct vgpu_job *job;
    struct vgpu_texture *texture;
    const struct vgpu_sampler *sampler;
    const struct vgpu_lookup *lookup;
    float coord[3];
    int layer, face;
};

int vgpu_cube_face(const float direction[3])
{
    float x = fabsf(direction[0]), y = fabsf(direction[1]), z = fabsf(direction[2]);
    int axis = z >= x && z >= y ? 2 : y >= x ? 1 : 0;
    return 2 * axis + (direction[axis] < 0);
}

void vgpu_project_on_face(int face, const float direction[3], float coord[2])
{
    float scale = 0.5f / fabsf(direction[face / 2]);
    coord[0] = direction[faces[face].s_axis] * (float)faces[face].s_sign * scale + 0.5f;
    coord[1] = direction[faces[face].t_axis] * (float)faces[face].t_sign * scale + 0.5f;
}

float vgpu_texture_lod(const struct vgpu_texture *texture, const struct vgpu_sampler *sampler,
                       const float coord[3], const float dx[3], const float dy[3])
{
    const struct vgpu_level *base = texture->levels;
    float size[3] = {(float)base->width, (float)base->height, (float)base->depth}, longest = 0;
    for (unsigned direction = 0; direction < 2; direction++) {
        const float *step = direction ? dy : dx;
        float on_face[3] = {0}, squared = 0;
        if (texture->cube) {
            int face = vgpu_cube_face(coord), major = face / 2;
            int axes[2] = {faces[face].s_axis, faces[face].t_axis};
            for (unsigned i = 0; i < 2; i++)
                on_face[i] = (step[axes[i]] - coord[axes[i]] * step[major] / coord[major]) /
                             (2 * coord[major]);
            step = on_face;
        }
        for (unsigned i = 0; i < texture->dimensions && i < 3; i++) {
            float texels = sampler->unnormalized ? step[i] : step[i] * size[i];
            squared += texels * texels;
        }
        longest = UTIL_MAX(longest, squared);
    }
    return 0.5f * log2f(longest);
}

static inline void read_texel(struct vgpu_job *job, const struct vgpu_texture *texture,
                              struct vgpu_level *level, uint32_t x, uint32_t y, uint32_t z,
                              union vgpu_value texel[4])
{
    bool compressed = vgpu_format_is_compressed(&texture->format);
    unsigned bytes = texture->format.number == VGPU_ETC1 ? ETC1_BLOCK_BYTES
                                                         : vgpu_format_bytes(&texture->format);
    uint32_t column = compressed ? x / 4 : x, row = compressed ? y / 4 : y;
    uint64_t offset = texture->offset ? texture->offset(texture, level, column, row, z)
                                      : z * level->layer_pitch + row * level->row_pitch +
                                            (uint64_t)column * bytes;
    if (!level->memory.data)
        level->memory = vgpu_span(job, level->address, VGPU_READ, "texture");
    const uint8_t *data = vgpu_span_at(job, &level->memory, offset, bytes);
    job->counters.texels++;
    job->counters.bytes_read += bytes;
    if (compressed)
        vgpu_unpack_block(&texture->format, data, x % 4, y % 4, texel);
    else
        vgpu_unpack(&texture->format, data, texel);
}

static inline int wrap(enum vgpu_wrap mode, int index, int size)
{
    if (index >= 0 && index < size)
        return index;
    if (mode == VGPU_REPEAT)
        return (index % size + size) % size;
    if (mode == VGPU_MIRROR) {
        index = (index % (2 * size) + 2 * size) % (2 * size);
        return index < size ? index : 2 * size - 1 - index;
    }
    if (mode >= VGPU_MIRROR_CLAMP_TO_EDGE && index < 0)
        index = -1 - index;
    if (mode == VGPU_CLAMP_TO_EDGE || mode == VGPU_MIRROR_CLAMP_TO_EDGE)
        return UTIL_CLAMP(index, 0, size - 1);
    return index >= 0 && index < size ? index : BORDER;
}

/* Moves a texel that lies just off a face to the face beside it. */
static int cross_edge(int face, int size, int position[2])
{
    float direction[3], coord[2];
    direction[face / 2] = face % 2 ? (float)-size : (float)size;
    direction[faces[face].s_axis] = (float)(faces[face].s_sign * (2 * position[0] + 1 - size));
    direction[faces[face].t_axis] = (float)(faces[face].t_sign * (2 * position[1] + 1 - size));
    face = vgpu_cube_face(direction);
    vgpu_project_on_face(face, direction, coord);
    for (unsigned i = 0; i < 2; i++)
        position[i] = UTIL_CLAMP((int)(coord[i] * (float)size), 0, size - 1);
    return face;
}

static inline void read_tap(const struct footprint *footprint, struct vgpu_level *level,
                            bool seamless, int position[3], union vgpu_value texel[4])
{
    const struct vgpu_texture *texture = footprint->texture;
    int face = footprint->face;
    if (seamless &&
        ((uint32_t)position[0] >= level->width || (uint32_t)position[1] >= level->width))
        face = cross_edge(face, (int)level->width, position);
    if ((position[0] | position[1] | position[2]) < 0)
        memcpy(texel, footprint->sampler->border, 4 * sizeof(*texel));
    else
        read_texel(footprint->job, texture, level, position[0], position[1],
                   position[2] + footprint->layer + face, texel);
    if (footprint->lookup->shadow) {
        float reference = footprint->lookup->reference;
        if (texture->format.number != VGPU_FLOAT)
            reference = UTIL_CLAMP(reference, 0.0f, 1.0f);
        texel[0].f = vgpu_compare(footprint->sampler->compare, reference, texel[0].f);
        texel[1] = texel[2] = texel[0];
    }
}

static union vgpu_value swizzled(const struct vgpu_texture *texture,
                                 const union vgpu_value texel[4], unsigned channel)
{
    unsigned source = texture->swizzle[channel];
    if (source < 4)
        return texel[source];
    if (vgpu_format_is_integer(&texture->format))
        return (union vgpu_value){.u = source == VGPU_SWIZZLE_ONE};
    return (union vgpu_value){.f = source == VGPU_SWIZZLE_ONE};
}

/* The usual case: four texels of bytes, none of them the border. */
static bool filter_bytes(const struct footprint *footprint, const struct vgpu_level *level,
                         int index[3][2], const float fraction[3], union vgpu_value result[4])
{
    const struct vgpu_texture *texture = footprint->texture;
    if (!vgpu_format_is_four_bytes(&texture->format) || texture->dimensions != 2 ||
        !level->memory.data || footprint->lookup->shadow || footprint->lookup->gather ||
        (index[0][0] | index[0][1] | index[1][0] | index[1][1]) < 0)
        return false;
    float sum[4] = {0};
    for (unsigned tap = 0; tap < 4; tap++) {
        float weight =
            (tap & 1 ? fraction[0] : 1 - fraction[0]) * (tap & 2 ? fraction[1] : 1 - fraction[1]);
        uint32_t x = index[0][tap % 2], y = index[1][tap / 2],
                 z = footprint->layer + footprint->face;
        uint64_t offset = texture->offset
                              ? texture->offset(texture, level, x, y, z)
                              : z * level->layer_pitch + y * level->row_pitch + UINT64_C(4) * x;
        const uint8_t *texel = vgpu_span_at(footprint->job, &level->memory, offset, 4);
        for (unsigned i = 0; i < 4; i++)
            sum[i] += weight * (float)texel[i];
    }
    for (unsigned i = 0; i < 4; i++)
        result[texture->format.channel[i]].f = sum[i] / 255;
    footprint->job->counters.texels += 4;
    footprint->job->counters.bytes_read += 16;
    return true;
}

static void filter(const struct footprint *footprint, struct vgpu_level *level, bool linear,
                   union vgpu_value result[4])
{
    /* Taps 0 to 3 are the texels (0, 0), (1, 0), (0, 1) and (1, 1). */
    static const uint8_t gather_order[4] = {3, 2, 0, 1};
    const struct vgpu_texture *texture = footprint->texture;
    const struct vgpu_sampler *sampler = footprint->sampler;
    const struct vgpu_lookup *lookup = footprint->lookup;
    int size[3] = {(int)level->width, (int)level->height, (int)level->depth}, index[3][2] = {{0}};
    float fraction[3] = {0};
    bool seamless = texture->cube && sampler->seamless && linear;
    unsigned dimensions = UTIL_MIN(texture->dimensions, 3);
    for (unsigned i = 0; i < dimensions; i++) {
        enum vgpu_wrap mode = sampler->wrap[i];
        float extent = (float)size[i];
        float u = footprint->coord[i] * (sampler->unnormalized ? 1 : extent);
        u = UTIL_CLAMP(u, -FAR_AWAY, FAR_AWAY) + (float)lookup->offset[i];
        if (mode == VGPU_CLAMP || mode == VGPU_MIRROR_CLAMP)
            u = UTIL_CLAMP(mode == VGPU_CLAMP ? u : fabsf(u), 0, extent - (linear ? 0 : 0.5f));
        if (texture->cube && sampler->seamless)
            mode = VGPU_CLAMP_TO_EDGE;
        u -= linear ? 0.5f : 0;
        int whole = (int)u - (u < (float)(int)u);
        fraction[i] = u - (float)whole;
        for (int tap = 0; tap <= linear; tap++)
            index[i][tap] = seamless ? whole + tap : wrap(mode, whole + tap, size[i]);
    }
    if (!linear) {
        read_tap(footprint, level, false, (int[]){index[0][0], index[1][0], index[2][0]}, result);
        return;
    }
    if (!seamless && filter_bytes(footprint, level, index, fraction, result))
        return;
    memset(result, 0, 4 * sizeof(*result));
    for (unsigned tap = 0; tap < 1u << dimensions; tap++) {
        union vgpu_value texel[4];
        int position[3];
        float weight = 1;
        for (unsigned i = 0; i < 3; i++) {
            position[i] = index[i][tap >> i & 1];
            weight *= tap >> i & 1 ? fraction[i] : 1 - fraction[i];
        }
        if (weight == 0 && !lookup->gather)
            continue;
        read_tap(footprint, level, seamless, position, texel);
        if (lookup->gather)
            result[gather_order[tap % 4]] = swizzled(texture, texel, lookup->gather_channel);
        else
            for (unsigned i = 0; i < 4; i++)
                result[i].f += weight * texel[i].f;
    }
}

bool vgpu_texture_unit_is_broken;

void vgpu_texture_sample(struct vgpu_job *job, struct vgpu_texture *texture,
                         const struct vgpu_sampler *sampler, const struct vgpu_lookup *lookup,
                         union vgpu_value result[4])
{
    struct footprint footprint = {
        job, texture, sampler, lookup, {lookup->coord[0], lookup->coord[1], lookup->coord[2]},
        0,   0};
    int layers = texture->dimensions == 3 ? 1 : (int)texture->levels[0].depth;
    if (texture->cube) {
        footprint.face = vgpu_cube_face(lookup->coord);
        vgpu_project_on_face(footprint.face, lookup->coord, footprint.coord);
        footprint.layer = 6 * UTIL_CLAMP(lookup->layer, 0, layers / 6 - 1);
    } else {
        footprint.layer = UTIL_CLAMP(lookup->layer, 0, layers - 1);
    }
    if (lookup->gather) {
        filter(&footprint, texture->levels, true, result);
        return;
    }

    bool filterable = !vgpu_format_is_integer(&texture->format);
    float lod = UTIL_CLAMP(lookup->lod + sampler->bias, sampler->min_lod, sampler->max_lod);
    bool linear = filterable && (lod > 0 ? sampler->minify_linear : sampler->magnify_linear);
    lod = sampler->mipmap ? UTIL_CLAMP(lod, 0, (float)(texture->level_count - 1)) : 0;
    if (sampler->mipmap == VGPU_MIPMAP_NEAREST || !filterable)
        lod = ceilf(lod + 0.5f) - 1;
    unsigned level = (unsigned)lod;
    union vgpu_value texel[4], next[4];
    filter(&footprint, &texture->levels[level], linear, texel);
    if (lod > (float)level) {
        filter(&footprint, &texture->levels[level + 1], linear, next);
        for (unsigned i = 0; i < 4; i++)
            texel[i].f += (next[i].f - texel[i].f) * (lod - (float)level);
    }
    for (unsigned i = 0; i < 4; i++)
        result[i] = swizzled(texture, texel, vgpu_texture_unit_is_broken && i % 2 == 0 ? 2 - i : i);
}

void vgpu_texture_fetch(struct vgpu_job *job, struct vgpu_texture *texture, const int position[3],
                        int level, union vgpu_value result[4])
{
    union vgpu_value texel[4] = {{0}};
    if ((unsigned)level < texture->level_count) {
        struct vgpu_level *image = &texture->levels[level];
        if ((uint32_t)position[0] < image->width && (uint32_t)position[1] < image->height &&
            (uint32_t)position[2] < image->depth)
            read_texel(job, texture, image, position[0], position[1], position[2], texel);
    }
    for (unsigned i = 0; i < 4; i++)
        result[i] = swizzled(texture, texel, i);
}
