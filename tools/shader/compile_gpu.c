#include "tools/shader/compile_gpu.h"

#include "util/error.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef DRMSHADER_COMPILES_ADRENO
static bool generate_adreno(const struct compile_gpu *gpu, const struct compiler_program *program,
                            enum compiler_stage stage, const struct compiler_variant_key *variant,
                            const struct compiler_options *options, bool listing,
                            struct compile_code *code, struct util_error *error)
{
    struct compiler_adreno_key key = {stage, gpu->generation, variant->half ? UINT8_MAX : 0,
                                      *variant, false};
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

#ifdef DRMSHADER_COMPILES_TESLA
static bool generate_tesla(const struct compile_gpu *gpu, const struct compiler_program *program,
                           enum compiler_stage stage, const struct compiler_variant_key *variant,
                           const struct compiler_options *options, bool listing,
                           struct compile_code *code, struct util_error *error)
{
    struct compiler_tesla_key key = {stage, gpu->generation, .variant = *variant};
    compiler_tesla_key_reduce(program, &key);
    struct compiler_tesla_code *tesla = compiler_tesla_compile(program, &key, options, error);
    if (!tesla)
        return false;
    uint32_t *words = calloc(tesla->word_count, sizeof(*words));
    code->instructions = tesla->instructions;
    code->registers = tesla->registers;
    code->spills = tesla->spills;
    code->bytes = tesla->word_count * sizeof(*words);
    snprintf(code->remarks, sizeof(code->remarks), ", %u constants, %u bytes of local memory",
             tesla->constant_count, tesla->local_bytes);
    snprintf(code->members, sizeof(code->members), ", \"constants\": %u, \"local_bytes\": %u",
             tesla->constant_count, tesla->local_bytes);
    bool made = words;
    if (made) {
        compiler_tesla_place(tesla, 0, words);
        util_text_append(&code->object, (const char *)words, code->bytes);
    } else {
        util_refuse(error, UTIL_OUT_OF_MEMORY, "out of memory");
    }
    if (listing)
        compiler_tesla_disassemble(tesla, &code->assembly);
    free(words);
    compiler_tesla_destroy(tesla);
    return made;
}
#endif

#ifdef DRMSHADER_COMPILES_MALI
static bool generate_mali(const struct compile_gpu *gpu UTIL_UNUSED,
                          const struct compiler_program *program, enum compiler_stage stage,
                          const struct compiler_variant_key *variant,
                          const struct compiler_options *options, bool listing,
                          struct compile_code *code, struct util_error *error)
{
    struct compiler_mali_key key = {.stage = stage, .variant = *variant};
    compiler_mali_key_reduce(program, &key);
    struct compiler_mali_code *mali = compiler_mali_compile(program, &key, options, error);
    if (!mali)
        return false;
    code->instructions = mali->instructions;
    code->registers = mali->registers;
    code->spills = mali->spills;
    code->bytes = mali->word_count * sizeof(*mali->words);
    snprintf(code->remarks, sizeof(code->remarks), ", %u constants, %u varyings",
             mali->constant_count, mali->varyings.count);
    snprintf(code->members, sizeof(code->members), ", \"constants\": %u, \"varyings\": %u",
             mali->constant_count, mali->varyings.count);
    util_text_append(&code->object, (const char *)mali->words, code->bytes);
    if (listing)
        compiler_mali_disassemble(mali, &code->assembly);
    compiler_mali_destroy(mali);
    return true;
}
#endif

const struct compile_gpu compile_gpus[] = {
#ifdef DRMSHADER_COMPILES_TESLA
    {"nv50", 0x50, .generate = generate_tesla, .has_all_stages = true},
    {"nva0", 0xa0, .generate = generate_tesla, .has_all_stages = true},
    {"nva5", 0xa5, .generate = generate_tesla, .has_all_stages = true},
#endif
#ifdef DRMSHADER_COMPILES_ADRENO
    {"a307", 3, .generate = generate_adreno},
    {"a320", 3, .generate = generate_adreno},
    {"a420", 4, .generate = generate_adreno},
#endif
#ifdef DRMSHADER_COMPILES_MALI
    {"mali400", .generate = generate_mali},
    {"mali450", .generate = generate_mali},
#endif
    {0},
};
