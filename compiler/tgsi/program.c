/* From the texts of TGSI stages to a program. */
#include "compiler/passes/program.h"
#include "compiler/tgsi/tgsi.h"

struct job {
    const struct compiler_text *texts;
    unsigned count;
    const struct compiler_options *options;
    struct tgsi_program stage; /* out here, because its position outlives a failure */
    struct compiler_program *program;
};

static const struct tgsi_position start = {1, 1};

static void note_resources(struct compiler_program *program, const struct tgsi_program *stage)
{
    for (unsigned i = 0; i < COMPILER_MAX_UNIFORM_BUFFERS; i++)
        program->uniform_slots[i] = UTIL_MAX(program->uniform_slots[i], stage->constant_slots[i]);
    uint32_t slots =
        UTIL_MAX(stage->files[TGSI_FILE_SAMPLER].count, stage->files[TGSI_FILE_VIEW].count);
    program->sampler_count = UTIL_MAX(program->sampler_count, slots);
}

static void compile(void *data)
{
    struct job *job = data;
    struct compiler_program *program = pass_program_create();
    if (!job->count)
        util_fail(UTIL_INVALID, "the program has no stage");
    util_digest_add(&program->digest, "tgsi", 4);
    util_digest_add(&program->digest, &job->options->level, sizeof(job->options->level));

    for (unsigned i = 0; i < job->count; i++) {
        const struct compiler_text *text = &job->texts[i];
        struct tgsi_program *stage = &job->stage;
        *stage = (struct tgsi_program){.arena = util_arena_create(), .where = start};
        tgsi_parse(stage, text->data, text->length);
        tgsi_translate(stage);

        stage->where = start;
        if (program->stages[stage->shader->stage])
            util_fail(UTIL_INVALID, "the program has this stage twice");
        if (stage->shader->stage == COMPILER_COMPUTE && job->count > 1)
            util_fail(UTIL_INVALID, "a compute shader cannot be linked with another stage");
        program->stages[stage->shader->stage] = stage->shader;
        note_resources(program, stage);
        util_digest_add(&program->digest, &text->length, sizeof(text->length));
        util_digest_add(&program->digest, text->data, text->length);
        util_arena_destroy(stage->arena);
    }
    pass_program_finish(program, job->options);
    job->program = program;
}

enum util_status compiler_program_from_tgsi(const struct compiler_text *texts, unsigned count,
                                            const struct compiler_options *options,
                                            struct util_text *log,
                                            struct compiler_program **program)
{
    struct job job = {texts, count, options, .stage.where = start};
    struct util_error error;
    bool made = util_try(compile, &job, &error);
    *program = job.program;
    if (made)
        return UTIL_OK;
    util_text_printf(log, "0:%u(%u): error: %s\n", job.stage.where.line, job.stage.where.column,
                     error.message);
    return error.status;
}
