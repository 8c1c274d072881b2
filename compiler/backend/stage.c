#include "compiler/backend/stage.h"

#include "compiler/ir/ir.h"

#include <stdio.h>

void backend_reduce_variant(const struct compiler_program *program, enum compiler_stage stage,
                            struct compiler_variant_key *variant)
{
    const struct ir_shader *shader = program->stages[stage];
    bool reads_color = false, follows_state = false;
    for (uint32_t i = 0; stage == COMPILER_FRAGMENT && shader && i < shader->input_count; i++) {
        reads_color |= shader->inputs[i].semantic == IR_SEMANTIC_COLOR;
        follows_state |= shader->inputs[i].interpolation == IR_INTERPOLATE_COLOR;
    }
    variant->binning = variant->binning && stage == COMPILER_VERTEX;
    variant->flat = variant->flat && follows_state;
    variant->two_side = variant->two_side && reads_color;
    for (unsigned slot = 0; slot < COMPILER_MAX_SAMPLERS; slot++) {
        if (!(program->samplers_read[stage] >> slot & 1))
            variant->clamp[slot] = 0;
    }
}

void backend_find_written(const struct ir_shader *shader, uint8_t *masks)
{
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_STORE_OUTPUT)
            masks[instr->port.slot] |= ((1u << instr->sources[0].count) - 1)
                                       << instr->port.component;
    }
}

struct job {
    backend_compiler *compile;
    const struct compiler_program *program;
    unsigned stage;
    const void *key;
    const struct compiler_options *options;
    void *code;
};

static void run(void *data)
{
    struct job *job = data;
    if (job->stage >= COMPILER_STAGE_COUNT || !job->program->stages[job->stage])
        util_fail(UTIL_INVALID, "the program has no such stage");
    job->code = job->compile(job->program, job->key, job->options);
}

void *backend_compile_stage(backend_compiler *compile, const char *gpu,
                            const struct compiler_program *program, unsigned stage, const void *key,
                            const struct compiler_options *options, struct util_error *error)
{
    struct job job = {compile, program, stage, key, options, NULL};
    struct util_error cause;
    if (util_try(run, &job, &cause))
        return job.code;
    if (error)
        *error = cause;
    if (error && cause.status == UTIL_LIMIT)
        snprintf(error->message, sizeof(error->message), "the %s shader does not fit %.16s: %.200s",
                 compiler_stage_names[stage], gpu, cause.message);
    return NULL;
}
