/*
 * The hot path: two axes and 8-bit channels, filtered in 16-bit fixed point.
 *
 * A position has eight bits of fraction. Uniform branches choose only how the same texels are
 * loaded, or skip arithmetic that would change nothing, so a pixel never depends on its neighbours.
 */
#include "compiler/sampler/internal.h"

/* Patterns for SHUFFLE_8 that copy the first byte. */
#define TO_LOW_BYTES 0x80008000
#define TO_HIGH_BYTES 0x00800080

/* A lane's place along one axis, for a linear filter. */
struct place {
    struct ir_ref position; /* in 256ths from the first texel's centre; may be out of range */
    struct ir_ref valid;    /* the same, but no further than the last texel's centre */
};

/* Where a block's texels would be if they lay side by side, as its pixels do. */
struct rows {
    struct ir_ref first, stride;
    struct ir_ref mismatch; /* not 0 in a lane whose texel is elsewhere */
};

void sampler_split_bytes(struct ir_builder *b, struct ir_ref word, struct ir_ref halves[2])
{
    halves[0] = ir_ishl_16(b, word, ir_int(b, 8));
    halves[1] = ir_iand(b, word, ir_int(b, 0xff00ff00));
}

struct ir_ref sampler_join_halves(struct ir_builder *b, const struct ir_ref halves[2])
{
    struct ir_ref half = ir_int(b, 0x00800080);
    struct ir_ref even = ir_ushr_16(b, ir_add_16(b, halves[0], half), ir_int(b, 8));
    return ir_ior(b, even, ir_iand(b, ir_add_16(b, halves[1], half), ir_int(b, 0xff00ff00)));
}

/* Exact where the weight is 0 or the two are equal. */
struct ir_ref sampler_mix_halves(struct ir_builder *b, struct ir_ref from, struct ir_ref to,
                                 struct ir_ref weight)
{
    struct ir_ref kept = ir_sub_16(b, from, ir_umul_high_16(b, from, weight));
    return ir_add_16(b, kept, ir_umul_high_16(b, to, weight));
}

struct ir_ref sampler_weight(struct ir_builder *b, struct ir_ref position)
{
    return ir_shuffle_8(b, position, ir_int(b, TO_HIGH_BYTES));
}

static bool may_be_rows(const struct sampler_tap *tap, bool is_first)
{
    return is_first && tap->has_quads && tap->format->bytes == 4 && !sampler_is_cube(tap);
}

void sampler_lane_place(struct ir_builder *b, struct ir_ref place[2])
{
    struct ir_ref one = ir_int(b, 1), two = ir_int(b, 2);
    for (unsigned axis = 0; axis < 2; axis++) {
        struct ir_ref bits = ir_ushr(b, ir_lane(b), ir_int(b, axis));
        place[axis] = ir_ior(b, ir_iand(b, bits, one), ir_iand(b, ir_ushr(b, bits, one), two));
    }
}

/* The stride is taken from the offsets, so an image that is upside down qualifies too. */
static struct rows match_rows(struct ir_builder *b, struct ir_ref offset)
{
    struct ir_ref place[2];
    sampler_lane_place(b, place);
    struct rows rows = {.first = ir_first_lane(b, offset)};
    struct ir_ref below = ir_quad_read(b, offset, (const uint8_t[4]){2, 2, 2, 2});
    rows.stride = ir_isub(b, ir_first_lane(b, below), rows.first);
    struct ir_ref expected = ir_iadd(b, ir_imul(b, place[1], rows.stride), rows.first);
    rows.mismatch = ir_ixor(b, ir_isub(b, offset, ir_ishl(b, place[0], ir_int(b, 2))), expected);
    return rows;
}

static struct ir_ref is_set(struct ir_builder *b, struct ir_ref bits)
{
    return ir_ine(b, bits, ir_int(b, 0));
}

static struct ir_ref load_word(const struct sampler_tap *tap, struct ir_ref offset)
{
    return ir_load(tap->builder, IR_TYPE(IR_INT, 1), tap->fields->texels, offset, 0);
}

static struct ir_ref filter_nearest(const struct sampler_tap *tap, const struct sampler_mip *mip,
                                    bool is_first)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref indices[3] = {0};
    for (unsigned axis = 0; axis < 2; axis++)
        indices[axis] =
            sampler_nearest_index(b, tap->coords[axis], mip->size[axis], tap->state.wrap[axis]);
    struct ir_ref offset = sampler_address(tap, mip, indices);
    if (!may_be_rows(tap, is_first))
        return load_word(tap, offset);

    struct rows rows = match_rows(b, offset);
    struct ir_instr *scattered = sampler_begin_if_any(b, is_set(b, rows.mismatch));
    struct ir_ref word = load_word(tap, offset);
    sampler_begin_else(b, scattered, 1, &word);
    word = ir_load_rows(b, tap->fields->texels, rows.first, rows.stride, 0);
    sampler_end_if(b, scattered, 1, &word);
    return word;
}

static struct place find_place(const struct sampler_tap *tap, const struct sampler_mip *mip,
                               unsigned axis)
{
    struct ir_builder *b = tap->builder;
    enum compiler_wrap wrap = tap->state.wrap[axis];
    struct ir_ref extent = ir_ishl(b, mip->size[axis], ir_int(b, 8));
    struct ir_ref last = ir_isub(b, extent, ir_int(b, 256));
    struct ir_ref coord = sampler_fold(b, tap->coords[axis], wrap), scale;
    if (tap->is_nearest.instr) {
        coord = sampler_snap(tap, ir_fmul(b, coord, ir_i2f(b, mip->size[axis])));
        scale = ir_float(b, 256);
    } else {
        scale = ir_i2f(b, extent);
    }
    struct ir_ref position = ir_fmad(b, coord, scale, ir_float(b, -128));
    if (wrap == COMPILER_WRAP_REPEAT) {
        position = ir_f2i_round(b, position);
        return (struct place){position, ir_umin(b, position, last)};
    }
    position = ir_fmin(b, ir_fmax(b, position, ir_float(b, 0)), ir_i2f(b, last));
    position = ir_f2i_round(b, position);
    return (struct place){position, position};
}

/* Is a lane between the last texel and the first? Absent if neither axis repeats. */
static struct ir_ref find_seam(const struct sampler_tap *tap, const struct place places[2])
{
    struct ir_ref seam = IR_NONE;
    for (unsigned axis = 0; axis < 2; axis++) {
        if (tap->state.wrap[axis] != COMPILER_WRAP_REPEAT)
            continue;
        struct ir_ref beyond = ir_ixor(tap->builder, places[axis].position, places[axis].valid);
        seam = seam.instr ? ir_ior(tap->builder, seam, beyond) : beyond;
    }
    return seam;
}

static void load_across_seam(const struct sampler_tap *tap, const struct sampler_mip *mip,
                             const struct place places[2], struct ir_ref texels[4])
{
    struct ir_builder *b = tap->builder;
    struct ir_ref indices[2][2], one = ir_int(b, 1);
    for (unsigned axis = 0; axis < 2; axis++) {
        struct ir_ref size = mip->size[axis], last = ir_isub(b, size, one);
        struct ir_ref first = ir_ishr(b, places[axis].position, ir_int(b, 8));
        struct ir_ref next = ir_iadd(b, first, one);
        /* The size becomes 0 here. As unsigned, -1 becomes the last index below. */
        if (tap->state.wrap[axis] == COMPILER_WRAP_REPEAT) {
            first = ir_umin(b, first, ir_isub(b, first, size));
            next = ir_umin(b, next, ir_isub(b, next, size));
        }
        indices[axis][0] = ir_umin(b, first, last);
        indices[axis][1] = ir_umin(b, next, last);
    }
    for (unsigned i = 0; i < 4; i++) {
        struct ir_ref corner[3] = {indices[0][i % 2], indices[1][i / 2]};
        texels[i] = load_word(tap, sampler_address(tap, mip, corner));
    }
}

/* Past the last column or row lies some other memory of the texture, which gets no weight. */
void sampler_load_pairs(const struct sampler_tap *tap, struct ir_ref offset,
                        struct ir_ref texels[4])
{
    struct ir_builder *b = tap->builder;
    unsigned bytes = tap->format->bytes;
    for (size_t row = 0; row < 2; row++) {
        struct ir_ref pair =
            ir_load(b, IR_TYPE(IR_INT, bytes == 4 ? 2 : 1),
                    row ? tap->fields->second_row : tap->fields->texels, offset, 0);
        texels[2 * row] = ir_channel(pair, 0);
        texels[2 * row + 1] =
            bytes == 4 ? ir_channel(pair, 1) : ir_ushr(b, pair, ir_int(b, 8 * bytes));
    }
}

void sampler_load_square_rows(const struct sampler_tap *tap, struct ir_ref first,
                              struct ir_ref stride, struct ir_ref texels[4])
{
    for (int i = 0; i < 4; i++)
        texels[i] =
            ir_load_rows(tap->builder, i / 2 ? tap->fields->second_row : tap->fields->texels, first,
                         stride, i % 2 * 4);
}

static void load_neighbours(const struct sampler_tap *tap, struct ir_ref offset,
                            const struct rows *rows, struct ir_ref texels[4])
{
    struct ir_builder *b = tap->builder;
    if (!rows->mismatch.instr) {
        sampler_load_pairs(tap, offset, texels);
        return;
    }
    struct ir_instr *scattered = sampler_begin_if_any(b, is_set(b, rows->mismatch));
    sampler_load_pairs(tap, offset, texels);
    sampler_begin_else(b, scattered, 4, texels);
    sampler_load_square_rows(tap, rows->first, rows->stride, texels);
    sampler_end_if(b, scattered, 4, texels);
}

void sampler_blend_texels(struct ir_builder *b, const struct ir_ref texels[4],
                          const struct ir_ref positions[2], struct ir_ref halves[2])
{
    struct ir_ref right = ir_shuffle_8(b, positions[0], ir_int(b, TO_LOW_BYTES));
    struct ir_ref left = ir_sub_16(b, ir_int(b, 0x01000100), right);
    struct ir_ref down = sampler_weight(b, positions[1]);
    for (unsigned odd = 0; odd < 2; odd++) {
        struct ir_ref parts[4];
        for (unsigned i = 0; i < 4; i++) {
            struct ir_ref bytes = odd ? ir_ushr_16(b, texels[i], ir_int(b, 8))
                                      : ir_iand(b, texels[i], ir_int(b, 0x00ff00ff));
            parts[i] = ir_mul_16(b, bytes, i % 2 ? right : left);
        }
        struct ir_ref top = ir_add_16(b, parts[0], parts[1]);
        halves[odd] = sampler_mix_halves(b, top, ir_add_16(b, parts[2], parts[3]), down);
    }
}

static void filter_linear(const struct sampler_tap *tap, const struct sampler_mip *mip,
                          bool is_first, struct ir_ref halves[2])
{
    struct ir_builder *b = tap->builder;
    struct place places[2];
    struct ir_ref indices[3] = {0}, texels[4];
    for (unsigned axis = 0; axis < 2; axis++) {
        places[axis] = find_place(tap, mip, axis);
        indices[axis] = ir_ushr(b, places[axis].valid, ir_int(b, 8));
    }
    struct ir_ref offset = sampler_address(tap, mip, indices), seam = find_seam(tap, places);

    struct rows rows = {0};
    struct ir_instr *filtered = NULL;
    if (may_be_rows(tap, is_first)) {
        rows = match_rows(b, offset);
        struct ir_ref fractions = ir_ior(b, places[0].position, places[1].position);
        struct ir_ref work = ir_ior(b, rows.mismatch, ir_iand(b, fractions, ir_int(b, 255)));
        filtered = sampler_begin_if_any(b, is_set(b, seam.instr ? ir_ior(b, work, seam) : work));
    }

    struct ir_instr *wrapped = NULL;
    if (seam.instr) {
        wrapped = sampler_begin_if_any(b, is_set(b, seam));
        load_across_seam(tap, mip, places, texels);
        sampler_begin_else(b, wrapped, 4, texels);
    }
    load_neighbours(tap, offset, &rows, texels);
    if (wrapped)
        sampler_end_if(b, wrapped, 4, texels);
    sampler_blend_texels(b, texels, (struct ir_ref[]){places[0].position, places[1].position},
                         halves);

    if (filtered) {
        sampler_begin_else(b, filtered, 2, halves);
        sampler_split_bytes(b, ir_load_rows(b, tap->fields->texels, rows.first, rows.stride, 0),
                            halves);
        sampler_end_if(b, filtered, 2, halves);
    }
}

unsigned sampler_filter_packed(const struct sampler_tap *tap, const struct sampler_mip *mip,
                               bool is_first, struct ir_ref values[2])
{
    if (sampler_is_linear(&tap->state)) {
        filter_linear(tap, mip, is_first, values);
        return 2;
    }
    values[0] = filter_nearest(tap, mip, is_first);
    if (tap->state.mipmap != COMPILER_MIPMAP_LINEAR)
        return 1;
    sampler_split_bytes(tap->builder, values[0], values);
    return 2;
}
