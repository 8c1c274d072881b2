/*
 * What the files of the sampler share.
 *
 * Every lane's address must be valid whatever its coordinates hold, so each index ends in an
 * unsigned minimum, or comes from a float that was clamped in a way that also catches NaN.
 */
#pragma once

#include "compiler/sampler/sampler.h"

/* A slot's sampler_texture, loaded at the start of the kernel. */
struct sampler_fields {
    struct ir_ref texels, second_row;
    struct ir_ref size[3], samples, last_level;
    struct ir_ref row_stride, layer_stride, chain_offset, chain_span;
};

/* One texture instruction on its way to becoming loads. */
struct sampler_tap {
    struct ir_builder *builder;
    const struct sampler_fields *fields;
    const struct util_format_info *format;
    struct compiler_sampler state; /* with the view's format, and only the filters that apply */
    struct ir_texture texture;
    struct ir_ref sources[IR_SOURCE_COUNT];
    bool has_quads;

    /* Set by sampler_locate(). A cube has become two axes and a layer. */
    unsigned axes;
    struct ir_ref coords[3];
    struct ir_ref layer; /* a valid one, or absent; a seamless cube's leaves out the face */
    struct ir_ref direction, face; /* of a cube */
    struct ir_ref is_nearest;      /* for each lane; only where the two filters differ */
};

/* One level, which may differ between lanes. */
struct sampler_mip {
    struct ir_ref size[3];
    struct ir_ref offset; /* in bytes, with the layer's; absent means 0 */
};

/* Reads and filters one level, and returns how many values that gave. */
typedef unsigned sampler_filter_function(const struct sampler_tap *tap,
                                         const struct sampler_mip *mip, bool is_first,
                                         struct ir_ref values[2]);

static inline bool sampler_is_cube(const struct sampler_tap *tap)
{
    return tap->texture.target == COMPILER_TARGET_CUBE ||
           tap->texture.target == COMPILER_TARGET_CUBE_ARRAY;
}

static inline bool sampler_is_linear(const struct compiler_sampler *state)
{
    return state->min_filter == COMPILER_LINEAR || state->mag_filter == COMPILER_LINEAR;
}

/* coordinates.c */
void sampler_locate(struct sampler_tap *tap);
/* The face that a direction meets, and where, from 0 to 1. */
struct ir_ref sampler_project(struct ir_builder *b, struct ir_ref direction,
                              struct ir_ref coords[2]);
/* The level of detail in 256ths, as a float that is not clamped. */
struct ir_ref sampler_level_of_detail(const struct sampler_tap *tap);
/* `level` is valid, or absent for level 0. */
struct sampler_mip sampler_select_mip(const struct sampler_tap *tap, struct ir_ref level);
/* Wraps a coordinate into the range 0 to 1, or leaves it to be clamped. */
struct ir_ref sampler_fold(struct ir_builder *b, struct ir_ref coord, enum compiler_wrap wrap);
/* The texel that a nearest filter takes, for any wrap but to the border. */
struct ir_ref sampler_nearest_index(struct ir_builder *b, struct ir_ref coord, struct ir_ref size,
                                    enum compiler_wrap wrap);
/* Moves the position, in texels, of each lane that wants a nearest filter to its texel's centre. */
struct ir_ref sampler_snap(const struct sampler_tap *tap, struct ir_ref position);
/* The byte offset of a texel, from as many valid indices as the tap has axes. */
struct ir_ref sampler_address(const struct sampler_tap *tap, const struct sampler_mip *mip,
                              const struct ir_ref indices[3]);

/* general.c: any format, target and wrap, in floats. The value is the colour. */
sampler_filter_function sampler_filter_general;
struct ir_ref sampler_mix_floats(const struct sampler_tap *tap, struct ir_ref from,
                                 struct ir_ref to, struct ir_ref weight);
struct ir_ref sampler_gather(const struct sampler_tap *tap);
struct ir_ref sampler_fetch(const struct sampler_tap *tap);

/* packed.c: 8-bit channels in fixed point. A nearest filter's value is the texel, and a linear
 * one's are the even and the odd halves. */
sampler_filter_function sampler_filter_packed;
/* The fraction of a position in 256ths, as a weight for sampler_mix_halves(). */
struct ir_ref sampler_weight(struct ir_builder *b, struct ir_ref position);
struct ir_ref sampler_mix_halves(struct ir_builder *b, struct ir_ref from, struct ir_ref to,
                                 struct ir_ref weight);
void sampler_split_bytes(struct ir_builder *b, struct ir_ref word, struct ir_ref halves[2]);
struct ir_ref sampler_join_halves(struct ir_builder *b, const struct ir_ref halves[2]);
/* The four texels of a linear filter: left and right, then the same one row on. */
void sampler_load_pairs(const struct sampler_tap *tap, struct ir_ref offset,
                        struct ir_ref texels[4]);
void sampler_load_square_rows(const struct sampler_tap *tap, struct ir_ref first,
                              struct ir_ref stride, struct ir_ref texels[4]);
/* The weights are the fractions of the positions, which are in 256ths. */
void sampler_blend_texels(struct ir_builder *b, const struct ir_ref texels[4],
                          const struct ir_ref positions[2], struct ir_ref halves[2]);

/* group.c. If the tap, which takes the packed path, is the first of a convolution, this filters all
 * of its taps, and fills their entries. The table is by instruction. */
struct sampler_filtered {
    unsigned count;
    struct ir_ref values[2];
};
void sampler_filter_group(const struct sampler_tap *tap, struct ir_instr *instr,
                          struct sampler_filtered *filtered);

/*
 * A branch that all lanes take together, so its results are valid in all of them: begin, build what
 * happens if any lane has the condition, else, build the rest, end. `values` receives the results.
 */
struct ir_instr *sampler_begin_if_any(struct ir_builder *b, struct ir_ref condition);
void sampler_begin_else(struct ir_builder *b, struct ir_instr *branch, unsigned count,
                        const struct ir_ref *values);
void sampler_end_if(struct ir_builder *b, struct ir_instr *branch, unsigned count,
                    struct ir_ref *values);
