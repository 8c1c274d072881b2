/* Texturing and pixel formats as IR, for kernels. Runs under a guard. */
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/sampler/texture.h"

/*
 * Replaces each texture instruction of a kernel with loads and arithmetic, specialised by
 * `samplers`. Argument 0 holds, at `table_offset`, a pointer to one sampler_texture for each slot.
 * No coordinate, in any lane, makes the result read outside a texture and its padding. A fetch out
 * of range gives zeros.
 */
void sampler_lower(struct ir_shader *shader, const struct compiler_sampler *samplers,
                   int32_t table_offset);

/*
 * May this instruction have `texture.packed` set? Its result is then the filtered texel in fixed
 * point, in the order of the texture's bytes. Bytes that hold no channel have any value.
 */
bool sampler_can_pack(const struct ir_instr *instr, const struct compiler_sampler *samplers);
/* Does it read one texel, so that the bytes are exact and the cheapest form? */
bool sampler_reads_one_texel(const struct ir_instr *instr, const struct compiler_sampler *samplers);

enum sampler_packed_component {
    SAMPLER_PACKED_BYTES, /* rounded */
    SAMPLER_PACKED_EVEN,  /* bytes 0 and 2 as halves, with eight bits of fraction */
    SAMPLER_PACKED_ODD,   /* bytes 1 and 3 */
};

/* The colour that the instruction would have given, from `packed`, its packed result. */
struct ir_ref sampler_packed_to_floats(struct ir_builder *builder, struct ir_ref packed,
                                       const struct compiler_sampler *samplers);

/* A lane's x and y in its block. */
void sampler_lane_place(struct ir_builder *b, struct ir_ref place[2]);

/* A pixel is one word, with unused high bits ignored and written as 0, or two or four words. The
 * colour has four components: integers for an integer format, else floats, in which stencil's
 * integer travels as bits. */
struct ir_ref sampler_unpack(struct ir_builder *builder, enum util_format format,
                             struct ir_ref words);
/* Clamps and rounds as util_format_pack() does. */
struct ir_ref sampler_pack(struct ir_builder *builder, enum util_format format,
                           struct ir_ref color);
