/* The instructions that use textures. */
#include "tools/vgpu/tesla/shader.h"

#include <math.h>

#define QUERY_ONE 256
#define QUERY_LIMIT 127
#define CUBE_FACES 6

/* The arguments are the coordinates, a layer, a reference, and last the bias or level. */
struct request {
    const struct nv50_instruction *instruction;
    struct tesla_texture *image;
    struct vgpu_lookup lookup;
    unsigned coordinate_count;
    tesla_row arguments[5], level;
};

static float quad_lod(const struct request *request, unsigned first_lane)
{
    enum nv50_opcode opcode = request->instruction->opcode;
    /* A quad has one bias or level, which is why Mesa splits one whose pixels disagree. */
    bool has_level = opcode == NV50_SAMPLE_BIAS || opcode == NV50_SAMPLE_LEVEL;
    float given = has_level ? request->level[first_lane].f : 0;
    float coord[3], dx[3], dy[3];
    if (opcode == NV50_SAMPLE_LEVEL)
        return given;
    float corners[3][3] = {{0}};
    for (unsigned pixel = 0; pixel < 3; pixel++)
        for (unsigned i = 0; i < request->coordinate_count; i++)
            corners[pixel][i] = request->arguments[i][(first_lane & ~3u) + pixel].f;
    /* Programs scale each direction to its own face, so a quad across an edge is brought to one. */
    for (unsigned pixel = 0; request->image->texture.cube && pixel < 3; pixel++) {
        int major = vgpu_cube_face(corners[first_lane % 4 % 3]) / 2;
        float scale = 1 / fabsf(corners[pixel][major]);
        for (unsigned i = 0; isfinite(scale) && i < 3; i++)
            corners[pixel][i] *= scale;
    }
    for (unsigned i = 0; i < 3; i++) {
        coord[i] = corners[first_lane % 4 % 3][i];
        dx[i] = corners[1][i] - corners[0][i];
        dy[i] = corners[2][i] - corners[0][i];
    }
    return given +
           vgpu_texture_lod(&request->image->texture, &request->image->sampler, coord, dx, dy);
}

static void query_level(const struct request *request, union vgpu_value result[4])
{
    const struct vgpu_sampler *sampler = &request->image->sampler;
    float lod = UTIL_CLAMP(request->lookup.lod + sampler->bias, -QUERY_LIMIT, QUERY_LIMIT);
    float level = UTIL_CLAMP(lod, sampler->min_lod, sampler->max_lod);
    level =
        sampler->mipmap ? UTIL_CLAMP(level, 0, (float)request->image->texture.level_count - 1) : 0;
    if (sampler->mipmap == VGPU_MIPMAP_NEAREST)
        level = ceilf(level + 0.5f) - 1;
    result[0].i = (int32_t)lrintf(level * QUERY_ONE);
    result[1].i = (int32_t)lrintf(lod * QUERY_ONE);
}

static void prepare_cube(const struct request *request, unsigned lane, union vgpu_value result[4])
{
    const float direction[3] = {request->arguments[0][lane].f, request->arguments[1][lane].f,
                                request->arguments[2][lane].f};
    int face = vgpu_cube_face(direction);
    float coord[2];
    vgpu_project_on_face(face, direction, coord);
    result[0].f = coord[0];
    result[1].f = coord[1];
    result[2].u =
        CUBE_FACES * UTIL_MIN(request->arguments[3][lane].u, request->image->layers - 1) + face;
}

static void look_up(struct vgpu_job *job, struct request *request, unsigned lane,
                    union vgpu_value result[4])
{
    struct tesla_texture *image = request->image;
    struct vgpu_texture *texture = &image->texture;
    struct vgpu_lookup *lookup = &request->lookup;
    unsigned count = request->coordinate_count;
    lookup->layer = image->array ? request->arguments[count][lane].i : 0;
    if (request->instruction->opcode == NV50_TEXTURE_SIZE) {
        const struct vgpu_level *level =
            &texture->levels[UTIL_MIN(request->level[lane].u, texture->level_count - 1)];
        result[0].u = level->width;
        result[1].u = texture->dimensions == 1 ? image->layers : level->height;
        result[2].u = texture->dimensions == 3 ? level->depth : image->layers;
        result[3].u = texture->level_count;
    } else if (request->instruction->opcode == NV50_QUERY_LEVEL) {
        query_level(request, result);
    } else if (request->instruction->opcode == NV50_PREPARE_CUBE) {
        prepare_cube(request, lane, result);
    } else if (request->instruction->opcode == NV50_FETCH) {
        int position[3] = {0, 0, lookup->layer};
        for (unsigned i = 0; i < count; i++)
            position[i] = (int)(request->arguments[i][lane].u + (unsigned)lookup->offset[i]);
        vgpu_texture_fetch(job, texture, position, request->level[lane].i, result);
    } else {
        for (unsigned i = 0; i < count; i++)
            lookup->coord[i] = request->arguments[i][lane].f;
        lookup->reference = request->arguments[count + image->array][lane].f;
        vgpu_texture_sample(job, texture, &image->sampler, lookup, result);
    }
}

void tesla_sample(struct tesla_warp *warp, const struct nv50_instruction *instruction,
                  uint32_t lanes)
{
    const uint32_t *parts = instruction->parts;
    struct request request = {.instruction = instruction,
                              .image = tesla_open_texture(warp, parts[NV50_TEXTURE])};
    struct vgpu_texture *texture = &request.image->texture;
    bool filters = instruction->opcode < NV50_PREPARE_CUBE, cube = texture->cube;
    /* After PREPARE_CUBE, an array of cubes is read as an array of faces. */
    if (filters && cube != parts[NV50_CUBE] && !(cube && request.image->array))
        tesla_violation(warp->gpu, "only one of the instruction and the texture is for a cube");
    texture->cube &= !filters || parts[NV50_CUBE];
    request.coordinate_count = texture->cube ? 3 : texture->dimensions;
    if (filters)
        tesla_open_sampler(warp, parts[NV50_SAMPLER], request.image);
    request.lookup.shadow = request.image->compares;
    request.lookup.gather = instruction->opcode == NV50_GATHER;
    for (unsigned i = 0; i < 3; i++)
        request.lookup.offset[i] = (int)((parts[NV50_TEXEL_OFFSETS] >> (8 - 4 * i) & 15) ^ 8) - 8;
    for (unsigned i = 0; i <= parts[NV50_LAST_ARGUMENT]; i++)
        memcpy(request.arguments[i], tesla_read_register(warp, parts[NV50_DEST] + i),
               sizeof(tesla_row));
    memcpy(request.level, request.arguments[parts[NV50_LAST_ARGUMENT]], sizeof(tesla_row));

    union vgpu_value *targets[4];
    uint32_t number = parts[NV50_DEST];
    util_for_each_bit (channel, parts[NV50_MASK])
        targets[channel] = tesla_register(warp, number++);
    unsigned quad = TESLA_LANES;
    util_for_each_bit (lane, lanes) {
        union vgpu_value result[4] = {{0}};
        if (filters && quad != lane / 4) {
            bool implicit = instruction->opcode != NV50_SAMPLE_LEVEL;
            quad = lane / 4;
            request.lookup.lod =
                implicit && warp->program->stage != TESLA_FRAGMENT && !parts[NV50_ALL_DERIVATIVES]
                    ? 0
                    : quad_lod(&request, lane);
        }
        look_up(warp->gpu->job, &request, lane, result);
        util_for_each_bit (channel, parts[NV50_MASK])
            targets[channel][lane] = result[channel];
    }
    texture->cube = cube;
}
