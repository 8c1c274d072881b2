/*
 * Whether narrowing pays. It saves turning texels into floats and floats into a pixel, and it costs
 * a conversion and a range check for each float that differs between pixels. tools/bench/layouts.c
 * measures where the two meet, and docs/layouts.md has its figures.
 */
#include "compiler/llvm_aos/fixed/internal.h"

enum {
    CONVERSIONS_WITH_ONE_TEXEL = 4, /* a texel times a varying colour still gains a little */
    CONVERSIONS_WITH_MORE = 1,
};

bool aos_narrowing_pays(const struct ir_shader *shader, const struct compiler_sampler *samplers,
                        enum util_format format)
{
    struct fixed_counts counts;
    return fixed_try(shader, samplers, format, &counts) &&
           counts.conversions <=
               (counts.texels > 1 ? CONVERSIONS_WITH_MORE : CONVERSIONS_WITH_ONE_TEXEL);
}
