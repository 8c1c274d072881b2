/* A fragment's colour in packed fixed point, with its four channels side by side in one lane. */
#pragma once

#include "compiler/ir/builder.h"

/*
 * A fragment shader is narrowed before anything else is lowered, so the result depends on the
 * shader, its samplers and the target's channel order, and never on blend, depth or mask state.
 *
 * Where range and error analysis prove that colour 0 stays within GL's tolerance, this rewrites it,
 * and returns true. The shader then stores one IR_INT there: the finished pixel, in `format`, which
 * has four bytes and 8-bit channels. Alpha is in the fourth byte even if the format ignores it.
 */
bool aos_narrow(struct ir_shader *shader, const struct compiler_sampler *samplers,
                enum util_format format);

/* The measured rule: is the narrowed shader faster than floats in SoA? Changes nothing. */
bool aos_narrowing_pays(const struct ir_shader *shader, const struct compiler_sampler *samplers,
                        enum util_format format);
