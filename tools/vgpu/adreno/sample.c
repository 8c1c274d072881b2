/* The texture instructions, and derivatives. */
#include "tools/vgpu/adreno/shader.h"

#include <math.h>

#define LOD_ONE 256 /* getlod gives fixed point */
#define MAX_LAYER 4096.0f

struct request {
    struct adreno_thread *thread;
    const struct ir3_instruction *in;
    struct vgpu_texture *texture;
    const struct vgpu_sampler *sampler;
    unsigned dimensions; /* of the coordinate */
    float coords[3][ADRENO_LANES];
};

static uint32_t bits_of(const struct request *request, unsigned source, unsigned index,
                        unsigned lane)
{
    const struct ir3_operand *operand = &request->in->sources[source];
    return request->thread->registers[adreno_slot(operand->value + index, operand->half)][lane].u;
}

static float float_of(const struct request *request, unsigned source, unsigned index, unsigned lane)
{
    union vgpu_value value = {.u = bits_of(request, source, index, lane)};
    return request->in->sources[source].half ? vgpu_from_half(value.u) : value.f;
}

static int integer_of(const struct request *request, unsigned source, unsigned index, unsigned lane)
{
    uint32_t bits = bits_of(request, source, index, lane);
    return request->in->sources[source].half ? (int16_t)bits : (int32_t)bits;
}

static float divided(const struct request *request, unsigned index, unsigned lane)
{
    const struct ir3_instruction *in = request->in;
    float value = float_of(request, 0, index, lane);
    if (in->projected)
        value /= float_of(request, 0, request->dimensions + in->shadow + in->array, lane);
    return value;
}

/* Derivatives are coarse: one pair for the quad, from its first row and column. */
static float computed_lod(const struct request *request, unsigned lane)
{
    float coord[3] = {0}, dx[3] = {0}, dy[3] = {0};
    bool given = request->in->opcode == IR3_SAMGQ;
    if (!given && request->thread->stage == MSM_VERTEX_STAGE)
        return 0;
    for (unsigned i = 0; i < request->dimensions; i++) {
        const float *quad = request->coords[i] + (lane & ~3u);
        coord[i] = given ? request->coords[i][lane] : quad[0];
        dx[i] = given ? float_of(request, 0, ADRENO_GRADIENTS_START + i, lane) : quad[1] - quad[0];
        dy[i] = given ? float_of(request, 0, ADRENO_GRADIENTS_START + request->dimensions + i, lane)
                      : quad[2] - quad[0];
    }
    return vgpu_texture_lod(request->texture, request->sampler, coord, dx, dy);
}

static void filter(const struct request *request, unsigned lane, float lod,
                   union vgpu_value result[4])
{
    const struct ir3_instruction *in = request->in;
    unsigned offsets = in->has_offset ? request->dimensions : 0;
    struct vgpu_lookup lookup = {.lod = lod,
                                 .shadow = in->shadow,
                                 .gather = in->opcode >= IR3_GATHER4R,
                                 .gather_channel = (in->opcode - IR3_GATHER4R) % 4};
    for (unsigned i = 0; i < request->dimensions; i++) {
        lookup.coord[i] = request->coords[i][lane];
        lookup.offset[i] = i < offsets ? integer_of(request, 1, i, lane) : 0;
    }
    if (in->opcode == IR3_SAMB || in->opcode == IR3_SAML)
        lookup.lod += float_of(request, 1, offsets, lane);
    if (in->shadow)
        lookup.reference = divided(request, request->dimensions, lane);
    if (in->array) {
        /* a3xx rounds the layer, and a4xx truncates it. */
        float layer = float_of(request, 0, request->dimensions + in->shadow, lane) +
                      (request->thread->gpu->generation == MSM_A3XX ? 0.5f : 0);
        lookup.layer = (int)UTIL_CLAMP(layer, 0, MAX_LAYER);
    }
    vgpu_texture_sample(request->thread->gpu->job, request->texture, request->sampler, &lookup,
                        result);
}

static void fetch(const struct request *request, unsigned lane, union vgpu_value result[4])
{
    const struct ir3_instruction *in = request->in;
    unsigned offsets = in->has_offset ? request->dimensions : 0;
    int level = in->opcode == IR3_ISAML ? integer_of(request, 1, offsets, lane) : 0;
    int position[3] = {0};
    for (unsigned i = 0; i < request->dimensions; i++) {
        position[i] = integer_of(request, 0, i, lane);
        /* a3xx takes coordinates in level 0. */
        if (request->thread->gpu->generation == MSM_A3XX)
            position[i] >>= level & 31;
        position[i] =
            (int)((unsigned)position[i] + (i < offsets ? integer_of(request, 1, i, lane) : 0));
    }
    if (in->array)
        position[2] = integer_of(request, 0, request->dimensions, lane);
    vgpu_texture_fetch(request->thread->gpu->job, request->texture, position, level, result);
}

/* a3xx reports the layers and the levels less one, as its descriptor holds them. */
static void query(const struct request *request, unsigned lane, union vgpu_value result[4])
{
    const struct vgpu_texture *texture = request->texture;
    const struct vgpu_level *base = texture->levels;
    unsigned less = request->thread->gpu->generation == MSM_A3XX;
    if (request->in->opcode == IR3_GETINFO) {
        result[2].u = texture->level_count - less;
        return;
    }
    unsigned level = integer_of(request, 0, 0, lane) & 31;
    result[0].u = UTIL_MAX(base->width >> level, 1);
    result[1].u = UTIL_MAX(base->height >> level, 1);
    result[2].u = UTIL_MAX(base->depth >> level, 1);
    result[3].u = base->depth / (texture->cube ? 6 : 1) - less;
}

static void derive(const struct request *request, unsigned lane, union vgpu_value result[4])
{
    unsigned first = lane & ~3u, other = first + (request->in->opcode == IR3_DSX ? 1 : 2);
    util_for_each_bit (i, request->in->write_mask)
        result[i].f = float_of(request, 0, i, other) - float_of(request, 0, i, first);
}

static unsigned prepare(struct request *request)
{
    struct adreno_thread *thread = request->thread;
    const struct ir3_instruction *in = request->in;
    unsigned flags = ir3_opcodes[in->opcode].flags, lane = __builtin_ctzll(thread->active);
    unsigned index = in->indirect ? bits_of(request, 2, 1, lane) : in->texture;
    if (in->opcode == IR3_ISAMM || in->opcode == IR3_GETBUF)
        adreno_fail(thread->gpu, "the opcode is not simulated");
    if (in->projected && (in->three_d || thread->gpu->generation == MSM_A4XX) &&
        !(thread->gpu->generation == MSM_A3XX && adreno_texture(thread, index)->cube))
        adreno_fail(thread->gpu, "only a3xx projects, and not for a 3D texture");
    if (!(flags & IR3_TEXTURE))
        return 0;
    struct vgpu_texture *texture = request->texture = adreno_texture(thread, index);
    if (!(flags & IR3_SAMPLER) || in->opcode <= IR3_ISAML)
        return index;
    request->sampler =
        adreno_sampler(thread, in->indirect ? bits_of(request, 2, 0, lane) : in->sampler, texture);
    for (unsigned i = 0; i < request->dimensions; i++)
        for (lane = 0; lane < thread->lane_count; lane++)
            request->coords[i][lane] = divided(request, i, lane);
    return index;
}

void adreno_sample(struct adreno_thread *thread, const struct ir3_instruction *in)
{
    struct request request = {.thread = thread, .in = in, .dimensions = in->three_d ? 3 : 2};
    _Alignas(32) adreno_lanes results[4] = {{{0}}};
    enum ir3_opcode opcode = in->opcode;
    unsigned index = prepare(&request);
    bool implicit = opcode == IR3_SAM || opcode == IR3_SAMB || opcode == IR3_GETLOD;
    uint64_t quad_of_lod = UINT64_MAX;
    float lod = 0;
    adreno_for_each_lane (lane, thread->active) {
        union vgpu_value texel[4] = {{0}};
        if (request.sampler && (opcode == IR3_SAMGQ || (implicit && lane / 4 != quad_of_lod)))
            lod = computed_lod(&request, lane);
        quad_of_lod = lane / 4;
        if (!request.texture) {
            derive(&request, lane, texel);
        } else if (opcode == IR3_GETSIZE || opcode == IR3_GETINFO) {
            query(&request, lane, texel);
        } else if (!request.sampler) {
            fetch(&request, lane, texel);
        } else if (opcode == IR3_GETLOD) {
            float level = UTIL_CLAMP(lod, request.sampler->min_lod, request.sampler->max_lod);
            texel[0].i = (int)(fminf(level, (float)request.texture->level_count - 1) * LOD_ONE);
            texel[1].i = (int)(UTIL_CLAMP(lod, -128, 128) * LOD_ONE);
        } else {
            filter(&request, lane, lod, texel);
        }
        for (unsigned i = 0; i < 4; i++)
            results[i][lane].u = in->type == IR3_F16 ? vgpu_to_half(texel[i].f) : texel[i].u;
    }
    if (request.texture)
        adreno_check_texture_cache(thread, index);
    util_for_each_bit (i, in->destination.value == IR3_NO_REGISTER ? 0 : in->write_mask)
        adreno_store(thread, adreno_slot(in->destination.value + i, in->destination.half),
                     results[i]);
}
