/* Texturing and pixel formats as IR, for kernels. Runs under a guard. */
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/sampler/texture.h"

/*
 * Replaces each texture instruction of a kernel with loads and arithmetic, specialised by
 * `samplers`. Argument 0 holds, at `table_offset`, a pointer to one sampler_texture for each slot.
 */
void sampler_lower(struct ir_shader *shader, const struct compiler_sampler *samplers,
                   int32_t table_offset);

/* A pixel is one word, with unused high bits ignored and written as 0, or two or four words. */
struct ir_ref sampler_unpack(struct ir_builder *builder, enum util_format format,
                             struct ir_ref words);
/* Clamps and rounds as util_format_pack() does. */
struct ir_ref sampler_pack(struct ir_builder *builder, enum util_format format,
                           struct ir_ref color);
