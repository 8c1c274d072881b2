/* What stands behind the front ends. A back end may refuse a valid program, but must say why. */
#include "tests/fuzz/fuzz.h"
#include "tools/shader/compile_gpu.h"

static unsigned take(uint64_t *choice, unsigned count)
{
    unsigned taken = (unsigned)(*choice % count);
    *choice /= count;
    return taken;
}

static void compile_for_cpu(const struct compiler_program *program, enum compiler_stage stage,
                            const struct compiler_variant_key *variant, uint64_t choice)
{
    struct compiler_kernel_key key;
    compiler_kernel_key_init(&key, stage);
    key.variant = *variant;
    key.variant.binning = key.variant.half = false;
    key.layout = take(&choice, 3);
    key.lanes = 4 << take(&choice, 3);
    /* LLVM takes many times as long as all the rest. */
    key.interpret = take(&choice, 8) != 0;
    compiler_kernel_key_reduce(program, &key);
    struct util_error error = {0};
    struct compiler_kernel *kernel = compiler_kernel_create(
        &(struct compiler_kernel_params){.program = program, .key = &key}, &error);
    if (!kernel)
        fuzz_check(error.status, error.message);
    compiler_kernel_destroy(kernel);
}

static void compile_for_gpus(const struct compiler_program *program, enum compiler_stage stage,
                             const struct compiler_variant_key *variant, uint64_t choice)
{
    for (const struct compile_gpu *family = compile_gpus, *end; family->name; family = end) {
        for (end = family; end->generate == family->generate;)
            end++;
        const struct compile_gpu *gpu = family + take(&choice, (unsigned)(end - family));
        struct compile_code code = {0};
        struct util_error error = {0};
        if (!gpu->generate(gpu, program, stage, variant, &(struct compiler_options){0},
                           !take(&choice, 4), &code, &error))
            fuzz_check(error.status ? error.status : UTIL_INVALID, error.message);
        util_text_finish(&code.assembly);
        util_text_finish(&code.object);
    }
}

void fuzz_back_ends(const struct compiler_program *program, uint64_t choice)
{
    for (unsigned stage = 0; stage < COMPILER_STAGE_COUNT; stage++) {
        if (!program->stages[stage])
            continue;
        struct compiler_variant_key variant = {0};
        variant.binning = stage == COMPILER_VERTEX && !take(&choice, 4);
        variant.half = take(&choice, 2);
        variant.flat = take(&choice, 2);
        variant.two_side = take(&choice, 2);
        variant.clamp[0] = take(&choice, 4) ? 0 : 3;
        if (stage <= COMPILER_FRAGMENT)
            compile_for_cpu(program, stage, &variant, choice);
        compile_for_gpus(program, stage, &variant, choice >> 8);
    }
}
