/*
 * Convolutions: taps of one texture at one coordinate, plus offsets that hold for a whole draw.
 *
 * The coordinate and each offset are rounded to 256ths of a texel apart, and added as integers. One
 * test then shows for all the taps that a block's texels lie side by side and away from the edges.
 * What is left of each tap's addressing is scalar. Every branch reads at the same positions.
 */
#include "compiler/passes/edit.h"
#include "compiler/sampler/internal.h"

#include <string.h>

enum {
    MIN_TAPS = 3,
    MAX_TAPS = 32, /* their results are all alive at once */
    SEARCH_LENGTH = 1000,
    MAX_DEPTH = 6,
};

struct group {
    const struct sampler_tap *tap; /* the first */
    bool linear;
    unsigned count;
    struct ir_instr *members[MAX_TAPS];
    struct ir_ref offsets[MAX_TAPS][2];
    struct ir_ref position[2], last[2]; /* of the common coordinate, and the largest valid one */
    struct ir_ref values[2 * MAX_TAPS];
};

static struct ir_ref source_of(struct ir_ref scalar, unsigned which)
{
    struct ir_ref source = ir_resolve(scalar.instr->sources[which]);
    return pass_origin(ir_channel(source, scalar.swizzle[0]));
}

/* Is it arithmetic on constants, and on what a kernel loads before its loop? */
static bool is_per_draw(struct ir_ref scalar, unsigned depth)
{
    const struct ir_instr *instr = scalar.instr;
    if (instr->op == IR_OP_CONSTANT || instr->op == IR_OP_ARGUMENT)
        return true;
    bool is_load = instr->op == IR_OP_LOAD && !instr->block->parent;
    if (depth == MAX_DEPTH || !(is_load || (ir_has(instr, IR_ALU) && !ir_has(instr, IR_REDUCES))))
        return false;
    for (unsigned i = 0; i < instr->source_count; i++) {
        if (!is_per_draw(is_load ? ir_resolve(instr->sources[i]) : source_of(scalar, i), depth + 1))
            return false;
    }
    return true;
}

/* The original may stand after the first tap. */
static struct ir_ref copy_per_draw(struct ir_builder *b, struct ir_ref scalar)
{
    if (ir_is_constant(scalar))
        return ir_constant(b, ir_ref_type(scalar), &scalar.instr->constant[scalar.swizzle[0]]);
    if (!ir_has(scalar.instr, IR_ALU))
        return scalar;
    struct ir_ref sources[3] = {0};
    for (unsigned i = 0; i < scalar.instr->source_count; i++)
        sources[i] = copy_per_draw(b, source_of(scalar, i));
    return ir_alu(b, scalar.instr->op, sources);
}

/* Returns the part of a coordinate that varies. With a builder, adds the rest to `offset`. */
static struct ir_ref split(struct ir_builder *b, const struct ir_instr *instr, unsigned axis,
                           struct ir_ref *offset)
{
    struct ir_ref coord = ir_resolve(instr->sources[instr->texture.sources[IR_SOURCE_COORD]]);
    coord = pass_origin(ir_channel(coord, axis));
    for (;;) {
        enum ir_op op = coord.instr->op;
        if (op != IR_OP_FADD && op != IR_OP_FSUB && op != IR_OP_FMAD)
            return coord;
        struct ir_ref left = source_of(coord, 0), right = source_of(coord, 1);
        bool fixed_left = is_per_draw(left, 0), fixed_right = is_per_draw(right, 0);
        if (op == IR_OP_FMAD && fixed_left && fixed_right) {
            if (b) {
                left = copy_per_draw(b, left);
                *offset = ir_fmad(b, left, copy_per_draw(b, right), *offset);
            }
            coord = source_of(coord, 2);
        } else if (op != IR_OP_FMAD && (fixed_right || (op == IR_OP_FADD && fixed_left))) {
            if (b)
                *offset = ir_alu(
                    b, op,
                    (struct ir_ref[]){*offset, copy_per_draw(b, fixed_right ? right : left)});
            coord = fixed_right ? left : right;
        } else {
            return coord;
        }
    }
}

static bool may_lead(const struct sampler_tap *tap, const struct ir_instr *instr)
{
    return tap->has_quads && instr->block->parent && tap->texture.target == COMPILER_TARGET_2D &&
           tap->format->bytes == 4 && tap->state.mipmap == COMPILER_MIPMAP_NONE &&
           tap->state.min_filter == tap->state.mag_filter &&
           tap->state.wrap[0] == COMPILER_WRAP_CLAMP_TO_EDGE &&
           tap->state.wrap[1] == COMPILER_WRAP_CLAMP_TO_EDGE;
}

static void find_members(struct group *group, struct ir_instr *first, const struct ir_ref base[2])
{
    unsigned left = SEARCH_LENGTH;
    for (struct ir_instr *instr = first; instr && left-- && group->count < MAX_TAPS;
         instr = instr->next) {
        if (instr->op != IR_OP_TEXTURE)
            continue;
        struct ir_texture texture = instr->texture;
        texture.packed = first->texture.packed;
        if (!memcmp(&texture, &first->texture, sizeof(texture)) &&
            ir_ref_equal(split(NULL, instr, 0, NULL), base[0]) &&
            ir_ref_equal(split(NULL, instr, 1, NULL), base[1]))
            group->members[group->count++] = instr;
    }
}

/* The limit keeps every sum from wrapping. A float so far out has no fraction left anyway. */
static struct ir_ref to_position(struct ir_builder *b, struct ir_ref value)
{
    value = ir_fmin(b, ir_fmax(b, value, ir_float(b, -0x1p29f)), ir_float(b, 0x1p29f));
    return ir_f2i_round(b, value);
}

static void find_positions(struct group *group, const struct ir_ref base[2])
{
    struct ir_builder *b = group->tap->builder;
    for (unsigned axis = 0; axis < 2; axis++) {
        struct ir_ref extent = ir_ishl(b, group->tap->fields->size[axis], ir_int(b, 8));
        struct ir_ref scale = ir_i2f(b, extent), start = ir_float(b, group->linear ? -128 : 0);
        group->last[axis] = ir_isub(b, extent, ir_int(b, group->linear ? 256 : 1));
        group->position[axis] = to_position(b, ir_fmad(b, base[axis], scale, start));
        for (unsigned i = 0; i < group->count; i++) {
            struct ir_ref offset = ir_float(b, 0);
            split(b, group->members[i], axis, &offset);
            group->offsets[i][axis] = to_position(b, ir_fmul(b, offset, scale));
        }
    }
}

/* Not 0 in a lane where some tap is beyond an edge. */
static struct ir_ref find_edges(const struct group *group)
{
    struct ir_builder *b = group->tap->builder;
    struct ir_ref signs = ir_int(b, 0);
    for (unsigned axis = 0; axis < 2; axis++) {
        struct ir_ref least = group->offsets[0][axis], most = least;
        for (unsigned i = 1; i < group->count; i++) {
            least = ir_imin(b, least, group->offsets[i][axis]);
            most = ir_imax(b, most, group->offsets[i][axis]);
        }
        struct ir_ref room = ir_isub(b, group->last[axis], most);
        signs = ir_ior(b, signs, ir_iadd(b, group->position[axis], least));
        signs = ir_ior(b, signs, ir_isub(b, room, group->position[axis]));
    }
    return ir_ushr(b, signs, ir_int(b, 31));
}

static struct ir_ref address(const struct group *group, const struct ir_ref positions[2])
{
    struct ir_builder *b = group->tap->builder;
    struct ir_ref indices[3] = {0};
    for (unsigned axis = 0; axis < 2; axis++)
        indices[axis] = ir_ishr(b, positions[axis], ir_int(b, 8));
    return sampler_address(group->tap, &(struct sampler_mip){0}, indices);
}

static void load_scattered(struct group *group)
{
    const struct sampler_tap *tap = group->tap;
    struct ir_builder *b = tap->builder;
    for (size_t i = 0; i < group->count; i++) {
        struct ir_ref positions[2], texels[4];
        for (unsigned axis = 0; axis < 2; axis++) {
            struct ir_ref sum = ir_iadd(b, group->position[axis], group->offsets[i][axis]);
            positions[axis] = ir_imin(b, ir_imax(b, sum, ir_int(b, 0)), group->last[axis]);
        }
        struct ir_ref offset = address(group, positions);
        if (group->linear) {
            sampler_load_pairs(tap, offset, texels);
            sampler_blend_texels(b, texels, positions, &group->values[2 * i]);
        } else {
            group->values[i] = ir_load(b, IR_TYPE(IR_INT, 1), tap->fields->texels, offset, 0);
        }
    }
}

/* `corner` is the first lane's position. All lanes have its fractions. */
static void load_rows(struct group *group, const struct ir_ref corner[2], struct ir_ref stride,
                      bool filters)
{
    const struct sampler_tap *tap = group->tap;
    struct ir_builder *b = tap->builder;
    for (size_t i = 0; i < group->count; i++) {
        struct ir_ref firsts[2], positions[2], texels[4];
        for (unsigned axis = 0; axis < 2; axis++) {
            firsts[axis] = ir_iadd(b, corner[axis], group->offsets[i][axis]);
            positions[axis] = ir_iadd(b, group->position[axis], group->offsets[i][axis]);
        }
        struct ir_ref offset = address(group, firsts);
        sampler_load_square_rows(tap, offset, stride, texels);
        if (filters)
            sampler_blend_texels(b, texels, positions, &group->values[2 * i]);
        else if (group->linear)
            sampler_split_bytes(b, texels[0], &group->values[2 * i]);
        else
            group->values[i] = texels[0];
    }
}

static void load_all(struct group *group)
{
    struct ir_builder *b = group->tap->builder;
    unsigned count = group->count << group->linear;
    struct ir_ref corner[2], place[2], eight = ir_int(b, 8);
    for (unsigned axis = 0; axis < 2; axis++)
        corner[axis] = ir_first_lane(b, group->position[axis]);
    struct ir_ref below = ir_quad_read(b, group->position[1], (const uint8_t[4]){2, 2, 2, 2});
    struct ir_ref rows = ir_ishr(b, ir_isub(b, ir_first_lane(b, below), corner[1]), eight);

    sampler_lane_place(b, place);
    struct ir_ref steps[] = {ir_ishl(b, place[0], eight),
                             ir_imul(b, ir_ishl(b, place[1], eight), rows)};
    struct ir_ref mismatch = find_edges(group);
    for (unsigned axis = 0; axis < 2; axis++) {
        struct ir_ref moved = ir_isub(b, group->position[axis], steps[axis]);
        mismatch = ir_ior(b, mismatch, ir_ixor(b, moved, corner[axis]));
    }
    struct ir_instr *scattered = sampler_begin_if_any(b, ir_ine(b, mismatch, ir_int(b, 0)));
    load_scattered(group);
    sampler_begin_else(b, scattered, count, group->values);

    struct ir_ref stride = ir_imul(b, rows, group->tap->fields->row_stride);
    if (group->linear) {
        struct ir_ref fractions = ir_int(b, 0);
        for (unsigned i = 0; i < 2 * group->count; i++)
            fractions = ir_ior(b, fractions, group->offsets[i / 2][i % 2]);
        fractions = ir_ior(b, fractions, ir_ior(b, corner[0], corner[1]));
        fractions = ir_iand(b, fractions, ir_int(b, 255));
        struct ir_instr *between = sampler_begin_if_any(b, ir_ine(b, fractions, ir_int(b, 0)));
        load_rows(group, corner, stride, true);
        sampler_begin_else(b, between, count, group->values);
        load_rows(group, corner, stride, false);
        sampler_end_if(b, between, count, group->values);
    } else {
        load_rows(group, corner, stride, false);
    }
    sampler_end_if(b, scattered, count, group->values);
}

void sampler_filter_group(const struct sampler_tap *tap, struct ir_instr *instr,
                          struct sampler_filtered *filtered)
{
    if (!may_lead(tap, instr))
        return;
    struct group group = {.tap = tap, .linear = sampler_is_linear(&tap->state)};
    struct ir_ref base[] = {split(NULL, instr, 0, NULL), split(NULL, instr, 1, NULL)};
    find_members(&group, instr, base);
    if (group.count < MIN_TAPS)
        return;
    find_positions(&group, base);
    load_all(&group);
    for (size_t i = 0; i < group.count; i++) {
        struct sampler_filtered *result = &filtered[group.members[i]->index];
        result->count = 1 + group.linear;
        memcpy(result->values, &group.values[i * result->count],
               result->count * sizeof(struct ir_ref));
    }
}
