/* The path for every format, target and wrap: each texel is loaded, decoded and filtered alone. */
#include "compiler/sampler/internal.h"

/* The one or two texels that a filter takes along an axis. */
struct span {
    struct ir_ref index[2];
    struct ir_ref inside[2]; /* absent where there is no border */
    struct ir_ref weight;    /* of the second */
};

static bool is_seamless(const struct sampler_tap *tap)
{
    return sampler_is_cube(tap) && tap->state.seamless_cube;
}

static struct ir_ref both(struct ir_builder *b, struct ir_ref first, struct ir_ref second)
{
    if (first.instr && second.instr)
        return ir_band(b, first, second);
    return first.instr ? first : second;
}

static struct ir_ref modulo(struct ir_builder *b, struct ir_ref whole, struct ir_ref period)
{
    struct ir_ref turns = ir_ffloor(b, ir_fdiv(b, ir_fadd(b, whole, ir_float(b, 0.5f)), period));
    return ir_fsub(b, whole, ir_fmul(b, turns, period));
}

/* `whole` is a texel's number, as a float. */
static struct ir_ref wrap_index(struct ir_builder *b, struct ir_ref whole, struct ir_ref size,
                                enum compiler_wrap wrap, struct ir_ref *inside)
{
    struct ir_ref extent = ir_i2f(b, size), zero = ir_float(b, 0), one = ir_float(b, 1);
    if (wrap == COMPILER_WRAP_REPEAT) {
        whole = modulo(b, whole, extent);
    } else if (wrap == COMPILER_WRAP_MIRROR) {
        struct ir_ref period = ir_fadd(b, extent, extent);
        whole = modulo(b, whole, period);
        whole = ir_fmin(b, whole, ir_fsub(b, ir_fsub(b, period, one), whole));
    } else if (wrap == COMPILER_WRAP_CLAMP_TO_BORDER) {
        *inside = ir_band(b, ir_fge(b, whole, zero), ir_flt(b, whole, extent));
    }
    struct ir_ref index = ir_f2i(b, ir_fmin(b, ir_fmax(b, whole, zero), extent));
    return ir_umin(b, index, ir_isub(b, size, ir_int(b, 1)));
}

static struct span find_span(const struct sampler_tap *tap, const struct sampler_mip *mip,
                             unsigned axis, bool linear)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref position = tap->coords[axis], size = mip->size[axis];
    struct ir_ref offset = tap->sources[IR_SOURCE_OFFSET];
    enum compiler_wrap wrap = tap->state.wrap[axis];
    bool normalized = tap->texture.target != COMPILER_TARGET_RECTANGLE;
    struct span span = {0};
    if (!linear && !offset.instr && normalized && wrap != COMPILER_WRAP_CLAMP_TO_BORDER) {
        span.index[0] = sampler_nearest_index(b, position, size, wrap);
        return span;
    }

    if (normalized)
        position = ir_fmul(b, position, ir_i2f(b, size));
    if (linear)
        position = ir_fsub(b, sampler_snap(tap, position), ir_float(b, 0.5f));
    struct ir_ref whole = ir_ffloor(b, position);
    span.weight = ir_fsat(b, ir_fsub(b, position, whole));
    if (offset.instr && axis < offset.count)
        whole = ir_fadd(b, whole, ir_i2f(b, ir_channel(offset, axis)));
    for (unsigned i = 0; i <= linear; i++) {
        if (i)
            whole = ir_fadd(b, whole, ir_float(b, 1));
        span.index[i] =
            is_seamless(tap) && linear ? whole : wrap_index(b, whole, size, wrap, &span.inside[i]);
    }
    return span;
}

/* A texel may lie one step beyond its face. The direction through its centre then meets the
 * neighbour's texel; at a corner it meets one of the two. Takes floats, leaves valid indices, and
 * returns the face. */
static struct ir_ref cross_edge(const struct sampler_tap *tap, const struct sampler_mip *mip,
                                struct ir_ref indices[2])
{
    struct ir_builder *b = tap->builder;
    struct ir_ref one = ir_float(b, 1), on_face[2];
    for (unsigned axis = 0; axis < 2; axis++) {
        struct ir_ref twice = ir_fmad(b, indices[axis], ir_float(b, 2), one);
        on_face[axis] = ir_fsub(b, ir_fdiv(b, twice, ir_i2f(b, mip->size[axis])), one);
    }
    struct ir_ref pair = ir_ushr(b, tap->face, ir_int(b, 1));
    struct ir_ref on_x = ir_ieq(b, pair, ir_int(b, 0)), on_y = ir_ieq(b, pair, ir_int(b, 1));
    struct ir_ref negative = ir_i2f(b, ir_iand(b, tap->face, ir_int(b, 1)));
    struct ir_ref sign = ir_fmad(b, negative, ir_float(b, -2), one);
    struct ir_ref across = ir_fmul(b, on_face[0], sign), down = ir_fmul(b, on_face[1], sign);
    struct ir_ref direction[3];
    direction[0] = ir_select(b, on_x, sign, ir_select(b, on_y, on_face[0], across));
    direction[1] = ir_select(b, on_y, sign, ir_fneg(b, on_face[1]));
    direction[2] = ir_select(b, on_y, down, sign);
    direction[2] = ir_select(b, on_x, ir_fneg(b, across), direction[2]);

    struct ir_ref face = sampler_project(b, ir_vector(b, 3, direction), on_face);
    for (unsigned axis = 0; axis < 2; axis++)
        indices[axis] =
            sampler_nearest_index(b, on_face[axis], mip->size[axis], COMPILER_WRAP_CLAMP_TO_EDGE);
    return face;
}

static struct ir_ref compare(const struct sampler_tap *tap, struct ir_ref depth)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref reference = tap->sources[IR_SOURCE_COMPARE];
    if (tap->format->type == UTIL_UNORM)
        reference = ir_fsat(b, reference);
    if (depth.instr->type.base != IR_FLOAT)
        depth = ir_u2f(b, depth);
    struct ir_ref passes = ir_bool(b, false);
    if (tap->state.compare & COMPILER_LESS)
        passes = ir_flt(b, reference, depth);
    if (tap->state.compare & COMPILER_EQUAL)
        passes = ir_bor(b, passes, ir_feq(b, reference, depth));
    if (tap->state.compare & COMPILER_GREATER)
        passes = ir_bor(b, passes, ir_flt(b, depth, reference));
    return ir_splat(ir_b2f(b, passes), 4);
}

/* Outside, the texel's bits are zeros: a format without alpha has an opaque border, as in GL. */
static struct ir_ref load_texel(const struct sampler_tap *tap, struct ir_ref offset,
                                struct ir_ref inside)
{
    struct ir_builder *b = tap->builder;
    struct ir_type type = IR_TYPE(IR_INT, UTIL_DIVIDE_UP(tap->format->bytes, 4));
    struct ir_ref words = ir_load(b, type, tap->fields->texels, offset, 0);
    if (inside.instr)
        words = ir_select(b, inside, words, ir_zero(b, type));
    struct ir_ref color = sampler_unpack(b, tap->state.format, words);
    if (tap->sources[IR_SOURCE_COMPARE].instr)
        return compare(tap, ir_channel(color, 0));
    if (!tap->format->depth_bits && !tap->format->stencil_bits)
        return color;
    struct ir_ref depth = ir_channel(color, 0);
    struct ir_ref other = tap->state.depth_as_luminance ? depth : ir_float(b, 0);
    return ir_vector(b, 4, (struct ir_ref[]){depth, other, other, ir_float(b, 1)});
}

/* Bit i of `corner` chooses the texel along axis i. */
static struct ir_ref load_corner(const struct sampler_tap *tap, const struct sampler_mip *mip,
                                 const struct span *spans, unsigned corner, bool linear)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref indices[3] = {0}, inside = IR_NONE;
    for (unsigned axis = 0; axis < tap->axes; axis++) {
        indices[axis] = spans[axis].index[corner >> axis & 1];
        inside = both(b, inside, spans[axis].inside[corner >> axis & 1]);
    }
    if (!is_seamless(tap))
        return load_texel(tap, sampler_address(tap, mip, indices), inside);

    struct ir_ref layer = linear ? cross_edge(tap, mip, indices) : tap->face;
    if (tap->layer.instr)
        layer = ir_iadd(b, layer, tap->layer);
    layer = ir_umin(b, layer, ir_isub(b, tap->fields->size[2], ir_int(b, 1)));
    struct ir_ref start = ir_imul(b, layer, tap->fields->layer_stride);
    return load_texel(tap, ir_iadd(b, start, sampler_address(tap, mip, indices)), IR_NONE);
}

struct ir_ref sampler_mix_floats(const struct sampler_tap *tap, struct ir_ref from,
                                 struct ir_ref to, struct ir_ref weight)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref mixed = ir_fmad(b, ir_fsub(b, to, from), weight, from);
    if (tap->format->type != UTIL_SFLOAT)
        return mixed;
    /* An infinite texel that has no weight must not show. */
    return ir_select(b, ir_feq(b, weight, ir_float(b, 0)), from, mixed);
}

unsigned sampler_filter_general(const struct sampler_tap *tap, const struct sampler_mip *mip,
                                UTIL_UNUSED bool is_first, struct ir_ref values[2])
{
    bool linear = sampler_is_linear(&tap->state);
    struct span spans[3] = {0};
    for (unsigned axis = 0; axis < tap->axes; axis++)
        spans[axis] = find_span(tap, mip, axis, linear);

    struct ir_ref texels[8] = {0};
    unsigned count = linear ? 1u << tap->axes : 1;
    for (unsigned corner = 0; corner < count; corner++)
        texels[corner] = load_corner(tap, mip, spans, corner, linear);
    for (unsigned axis = 0; count > 1; axis++) {
        count /= 2;
        for (size_t i = 0; i < count; i++)
            texels[i] =
                sampler_mix_floats(tap, texels[2 * i], texels[2 * i + 1], spans[axis].weight);
    }
    values[0] = texels[0];
    return 1;
}

struct ir_ref sampler_gather(const struct sampler_tap *tap)
{
    static const uint8_t corners[4] = {2, 3, 1, 0};
    struct sampler_mip mip = sampler_select_mip(tap, IR_NONE);
    struct span spans[3] = {0};
    for (unsigned axis = 0; axis < tap->axes; axis++)
        spans[axis] = find_span(tap, &mip, axis, true);
    struct ir_ref parts[4];
    for (unsigned i = 0; i < 4; i++)
        parts[i] =
            ir_channel(load_corner(tap, &mip, spans, corners[i], true), tap->texture.component % 4);
    return ir_vector(tap->builder, 4, parts);
}

/* Returns a valid index, and takes the lanes in which it was not valid out of `inside`. */
static struct ir_ref check_index(struct ir_builder *b, struct ir_ref index, struct ir_ref last,
                                 struct ir_ref *inside)
{
    struct ir_ref valid = ir_umin(b, index, last);
    *inside = both(b, *inside, ir_ieq(b, valid, index));
    return valid;
}

struct ir_ref sampler_fetch(const struct sampler_tap *tap)
{
    struct ir_builder *b = tap->builder;
    const struct sampler_fields *fields = tap->fields;
    struct ir_ref coord = tap->sources[IR_SOURCE_COORD], offset = tap->sources[IR_SOURCE_OFFSET];
    struct ir_ref level = tap->sources[IR_SOURCE_LOD], sample = tap->sources[IR_SOURCE_SAMPLE];
    struct ir_ref inside = IR_NONE, one = ir_int(b, 1), indices[3] = {0};
    if (level.instr)
        level = check_index(b, level, fields->last_level, &inside);

    struct sampler_tap located = *tap;
    /* A cube's faces are fetched as layers. */
    if (coord.count > tap->axes &&
        (ir_target_is_array(tap->texture.target) || sampler_is_cube(tap)))
        located.layer =
            check_index(b, ir_channel(coord, tap->axes), ir_isub(b, fields->size[2], one), &inside);
    if (sample.instr) {
        sample = check_index(b, sample, ir_isub(b, fields->samples, one), &inside);
        located.layer = located.layer.instr
                            ? ir_iadd(b, ir_imul(b, located.layer, fields->samples), sample)
                            : sample;
    }
    located.state.seamless_cube = false;
    struct sampler_mip mip = sampler_select_mip(&located, level);
    for (unsigned axis = 0; axis < tap->axes; axis++) {
        struct ir_ref index = ir_channel(coord, axis);
        if (offset.instr && axis < offset.count)
            index = ir_iadd(b, index, ir_channel(offset, axis));
        indices[axis] = check_index(b, index, ir_isub(b, mip.size[axis], one), &inside);
    }
    struct ir_ref color = load_texel(tap, sampler_address(tap, &mip, indices), IR_NONE);
    return ir_select(b, inside, color, ir_zero(b, ir_ref_type(color)));
}
