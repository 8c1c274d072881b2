#include "tools/shader/compile_gpu.h"

#include <stdio.h>

#ifdef DRMSHADER_COMPILES_ADRENO
static bool generate_adreno(const struct compile_gpu *gpu, const struct compiler_program *program,
                            enum compiler_stage stage, const struct compiler_variant_key *variant,
                            const struct compiler_options *options, bool listing,
                            struct compile_code *code, struct util_error *error)
{
    struct compiler_adreno_key key = {stage, gpu->generation, variant->half ? UINT8_MAX : 0,
                                      *variant};
    compiler_adreno_key_reduce(program, &key);
    struct compiler_adreno_code *adreno = compiler_adreno_compile(program, &key, options, error);
    if (!adreno)
        return false;
    code->instructions = adreno->instructions;
    code->registers = adreno->full_registers;
    code->bytes = adreno->word_count * sizeof(*adreno->words);
    snprintf(code->remarks, sizeof(code->remarks), ", %u half registers, %u constants",
             adreno->half_registers, adreno->constant_count);
    snprintf(code->members, sizeof(code->members), ", \"half_registers\": %u, \"constants\": %u",
             adreno->half_registers, adreno->constant_count);
    util_text_append(&code->object, (const char *)adreno->words, code->bytes);
    if (listing)
        compiler_adreno_disassemble(adreno, &code->assembly);
    compiler_adreno_destroy(adreno);
    return true;
}
#endif

const struct compile_gpu compile_gpus[] = {
#ifdef DRMSHADER_COMPILES_ADRENO
    {"a307", 3, generate_adreno},
    {"a320", 3, generate_adreno},
    {"a420", 4, generate_adreno},
#endif
    {0},
};
