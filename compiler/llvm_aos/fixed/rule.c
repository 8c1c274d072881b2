/* Whether narrowing pays. */
#include "compiler/llvm_aos/fixed/internal.h"

bool aos_narrowing_pays(const struct ir_shader *shader, const struct compiler_sampler *samplers,
                        enum util_format format)
{
    struct ir_shader *narrowed = fixed_narrow_copy(shader, samplers, format);
    bool pays = narrowed;
    ir_shader_destroy(narrowed);
    return pays;
}
