/* From a shader's coordinates to a face, a layer, a level of detail and a texel's address. */
#include "compiler/sampler/internal.h"

/* Which face a direction meets. */
struct face_choice {
    struct ir_ref on_x, on_y;
    struct ir_ref sign; /* the sign bit of the major axis */
};

static struct ir_ref flip(struct ir_builder *b, struct ir_ref value, struct ir_ref sign)
{
    return ir_from_bits(b, ir_ixor(b, ir_to_bits(b, value), sign));
}

static struct ir_ref major_axis(struct ir_builder *b, const struct face_choice *face,
                                struct ir_ref v)
{
    return ir_select(b, face->on_x, ir_channel(v, 0),
                     ir_select(b, face->on_y, ir_channel(v, 1), ir_channel(v, 2)));
}

static struct face_choice choose_face(struct ir_builder *b, struct ir_ref direction)
{
    struct ir_ref size = ir_fabs(b, direction);
    struct ir_ref x = ir_channel(size, 0), y = ir_channel(size, 1), z = ir_channel(size, 2);
    struct face_choice face;
    face.on_x = ir_fge(b, x, ir_fmax(b, y, z));
    face.on_y = ir_band(b, ir_bnot(b, face.on_x), ir_fge(b, y, z));
    face.sign = ir_iand(b, ir_to_bits(b, major_axis(b, &face, direction)), ir_int(b, INT32_MIN));
    return face;
}

/* A vector in the face's frame: sc, tc and |ma| of the specification's table. */
static void to_face(struct ir_builder *b, const struct face_choice *face, struct ir_ref v,
                    struct ir_ref result[3])
{
    struct ir_ref x = ir_channel(v, 0), y = ir_channel(v, 1), z = ir_channel(v, 2);
    struct ir_ref across = flip(b, ir_select(b, face->on_x, ir_fneg(b, z), x), face->sign);
    result[0] = ir_select(b, face->on_y, x, across);
    result[1] = ir_select(b, face->on_y, flip(b, z, face->sign), ir_fneg(b, y));
    result[2] = flip(b, major_axis(b, face, v), face->sign);
}

struct ir_ref sampler_project(struct ir_builder *b, struct ir_ref direction,
                              struct ir_ref coords[2])
{
    struct face_choice face = choose_face(b, direction);
    struct ir_ref local[3], half = ir_float(b, 0.5f);
    to_face(b, &face, direction, local);
    struct ir_ref scale = ir_fdiv(b, half, local[2]);
    for (unsigned axis = 0; axis < 2; axis++)
        coords[axis] = ir_fmad(b, local[axis], scale, half);
    struct ir_ref pair =
        ir_select(b, face.on_x, ir_int(b, 0), ir_select(b, face.on_y, ir_int(b, 2), ir_int(b, 4)));
    return ir_ior(b, pair, ir_ushr(b, face.sign, ir_int(b, 31)));
}

static struct ir_ref clamp_to_index(struct ir_builder *b, struct ir_ref position,
                                    struct ir_ref size)
{
    struct ir_ref last = ir_i2f(b, ir_isub(b, size, ir_int(b, 1)));
    return ir_f2i(b, ir_fmin(b, ir_fmax(b, position, ir_float(b, 0)), last));
}

void sampler_locate(struct sampler_tap *tap)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref coord = tap->sources[IR_SOURCE_COORD], layers = tap->fields->size[2];
    unsigned dimensions = ir_target_dimensions(tap->texture.target);
    for (unsigned axis = 0; axis < tap->axes; axis++)
        tap->coords[axis] = ir_channel(coord, axis);

    if (ir_target_is_array(tap->texture.target) && coord.count > dimensions) {
        struct ir_ref count = layers;
        if (sampler_is_cube(tap))
            count = ir_umax(b, ir_udiv(b, layers, ir_int(b, 6)), ir_int(b, 1));
        struct ir_ref nearest = ir_fadd(b, ir_channel(coord, dimensions), ir_float(b, 0.5f));
        tap->layer = clamp_to_index(b, nearest, count);
    }
    if (!sampler_is_cube(tap))
        return;
    tap->direction = ir_channels(coord, 0, 3);
    tap->face = sampler_project(b, tap->direction, tap->coords);
    if (tap->layer.instr)
        tap->layer = ir_imul(b, tap->layer, ir_int(b, 6));
    if (!tap->state.seamless_cube) {
        struct ir_ref layer = tap->layer.instr ? ir_iadd(b, tap->layer, tap->face) : tap->face;
        tap->layer = ir_umin(b, layer, ir_isub(b, layers, ir_int(b, 1)));
    }
}

static struct ir_ref from_quad(struct ir_builder *b, struct ir_ref value, uint8_t lane)
{
    return ir_quad_read(b, value, (const uint8_t[4]){lane, lane, lane, lane});
}

/* The square of a step's length in texels of level 0. On a cube the step is a direction's. */
static struct ir_ref squared_step(const struct sampler_tap *tap, struct ir_ref step)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref parts[3], sum = IR_NONE;
    for (unsigned axis = 0; axis < tap->axes; axis++)
        parts[axis] = ir_channel(step, axis);
    if (sampler_is_cube(tap)) {
        /* The derivative of sc / (2 |ma|). */
        struct face_choice face = choose_face(b, tap->direction);
        struct ir_ref local[3], half = ir_float(b, 0.5f);
        to_face(b, &face, tap->direction, local);
        to_face(b, &face, step, parts);
        struct ir_ref scale = ir_fdiv(b, half, local[2]);
        struct ir_ref growth = ir_fmul(b, ir_fmul(b, parts[2], scale), ir_float(b, -2));
        for (unsigned axis = 0; axis < 2; axis++)
            parts[axis] = ir_fmul(b, ir_fmad(b, local[axis], growth, parts[axis]), scale);
    }
    for (unsigned axis = 0; axis < tap->axes; axis++) {
        struct ir_ref part = parts[axis];
        if (tap->texture.target != COMPILER_TARGET_RECTANGLE)
            part = ir_fmul(b, part, ir_i2f(b, tap->fields->size[axis]));
        sum = sum.instr ? ir_fmad(b, part, part, sum) : ir_fmul(b, part, part);
    }
    return sum;
}

/* The square of the specification's scale factor. */
static struct ir_ref squared_scale(const struct sampler_tap *tap)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref dx = tap->sources[IR_SOURCE_DDX], dy = tap->sources[IR_SOURCE_DDY];
    struct ir_ref coord =
        ir_channels(tap->sources[IR_SOURCE_COORD], 0, ir_target_dimensions(tap->texture.target));
    if (!dx.instr && sampler_is_cube(tap)) {
        dx = ir_derivative(b, IR_OP_DDX, coord);
        dy = ir_derivative(b, IR_OP_DDY, coord);
    }
    if (dx.instr) {
        struct ir_ref across = squared_step(tap, dx);
        return ir_fmax(b, across, squared_step(tap, dy));
    }
    /* Lanes 1 and 2 of a quad work out the two directions at once. */
    struct ir_ref steps = squared_step(tap, ir_fsub(b, coord, from_quad(b, coord, 0)));
    struct ir_ref across = from_quad(b, steps, 1);
    return ir_fmax(b, across, from_quad(b, steps, 2));
}

/* 128 log2(value), to within 1. A float's bits are its logarithm's chords, and a parabola that is 0
 * at each power of two makes up the rest. */
static struct ir_ref scaled_logarithm(struct ir_builder *b, struct ir_ref value)
{
    const float bulge = 128 * 0.3466f;
    struct ir_ref bits = ir_to_bits(b, value);
    struct ir_ref fraction = ir_i2f(b, ir_iand(b, bits, ir_int(b, 0x7fffff)));
    struct ir_ref chord = ir_i2f(b, ir_isub(b, bits, ir_int(b, 127 << 23)));
    struct ir_ref slope =
        ir_fmad(b, fraction, ir_float(b, -bulge * 0x1p-46f), ir_float(b, bulge * 0x1p-23f));
    return ir_fmad(b, fraction, slope, ir_fmul(b, chord, ir_float(b, 0x1p-16f)));
}

struct ir_ref sampler_level_of_detail(const struct sampler_tap *tap)
{
    struct ir_builder *b = tap->builder;
    struct ir_ref lod = tap->sources[IR_SOURCE_LOD], bias = tap->sources[IR_SOURCE_BIAS];
    if (lod.instr)
        lod = ir_fmul(b, lod, ir_float(b, 256));
    else if (tap->has_quads || tap->sources[IR_SOURCE_DDX].instr)
        lod = scaled_logarithm(b, squared_scale(tap));
    else
        lod = ir_float(b, 0);
    return bias.instr ? ir_fmad(b, bias, ir_float(b, 256), lod) : lod;
}

static struct ir_ref pixels_to_bytes(const struct sampler_tap *tap, struct ir_ref pixels)
{
    unsigned shift = (unsigned)__builtin_ctz(tap->format->bytes);
    return shift ? ir_ishl(tap->builder, pixels, ir_int(tap->builder, shift)) : pixels;
}

struct sampler_mip sampler_select_mip(const struct sampler_tap *tap, struct ir_ref level)
{
    struct ir_builder *b = tap->builder;
    const struct sampler_fields *fields = tap->fields;
    struct sampler_mip mip = {.size = {fields->size[0], fields->size[1], fields->size[2]}};
    if (level.instr) {
        struct ir_ref one = ir_int(b, 1);
        for (unsigned axis = 0; axis < tap->axes; axis++)
            mip.size[axis] = ir_umax(b, ir_ushr(b, mip.size[axis], level), one);
        /* The first sum is the same for a whole draw. */
        struct ir_ref end = ir_isub(b, ir_ushr(b, fields->chain_span, one), one);
        end = ir_iadd(b, fields->chain_offset, pixels_to_bytes(tap, end));
        struct ir_ref back = ir_isub(b, level, ir_ushr(b, fields->chain_span, level));
        struct ir_ref start = ir_iadd(b, end, pixels_to_bytes(tap, back));
        mip.offset = ir_select(b, ir_ieq(b, level, ir_int(b, 0)), ir_int(b, 0), start);
    }
    if (tap->layer.instr && !(sampler_is_cube(tap) && tap->state.seamless_cube)) {
        struct ir_ref start = ir_imul(b, tap->layer, fields->layer_stride);
        mip.offset = mip.offset.instr ? ir_iadd(b, mip.offset, start) : start;
    }
    return mip;
}

struct ir_ref sampler_fold(struct ir_builder *b, struct ir_ref coord, enum compiler_wrap wrap)
{
    if (wrap == COMPILER_WRAP_REPEAT)
        return ir_ffract(b, coord);
    if (wrap != COMPILER_WRAP_MIRROR)
        return coord;
    /* The distance to the nearest even number. */
    struct ir_ref pairs = ir_fround(b, ir_fmul(b, coord, ir_float(b, 0.5f)));
    return ir_fabs(b, ir_fmad(b, pairs, ir_float(b, -2), coord));
}

/*
 * A position on the line between two texels belongs to the later one. This much of a texel keeps
 * rounding in the interpolation from choosing, and so two triangles from disagreeing along an edge.
 */
static struct ir_ref tie_margin(struct ir_builder *b)
{
    return ir_float(b, 0x1p-10f);
}

struct ir_ref sampler_nearest_index(struct ir_builder *b, struct ir_ref coord, struct ir_ref size,
                                    enum compiler_wrap wrap)
{
    struct ir_ref position =
        ir_fmad(b, sampler_fold(b, coord, wrap), ir_i2f(b, size), tie_margin(b));
    if (wrap == COMPILER_WRAP_CLAMP_TO_EDGE)
        return clamp_to_index(b, position, size);
    return ir_umin(b, ir_f2i(b, position), ir_isub(b, size, ir_int(b, 1)));
}

struct ir_ref sampler_snap(const struct sampler_tap *tap, struct ir_ref position)
{
    struct ir_builder *b = tap->builder;
    if (!tap->is_nearest.instr)
        return position;
    struct ir_ref whole = ir_ffloor(b, ir_fadd(b, position, tie_margin(b)));
    struct ir_ref centre = ir_fadd(b, whole, ir_float(b, 0.5f));
    return ir_select(b, tap->is_nearest, centre, position);
}

struct ir_ref sampler_address(const struct sampler_tap *tap, const struct sampler_mip *mip,
                              const struct ir_ref indices[3])
{
    struct ir_builder *b = tap->builder;
    struct ir_ref offset = pixels_to_bytes(tap, indices[0]);
    if (mip->offset.instr)
        offset = ir_iadd(b, offset, mip->offset);
    if (tap->axes > 1)
        offset = ir_iadd(b, offset, ir_imul(b, indices[1], tap->fields->row_stride));
    if (tap->axes > 2)
        offset = ir_iadd(b, offset, ir_imul(b, indices[2], tap->fields->layer_stride));
    return offset;
}
