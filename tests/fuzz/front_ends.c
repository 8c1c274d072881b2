/* The fuzzers of shader text. The input's hash makes the choices, so that it stays plain text. */
#include "compiler/ir/ir.h"
#include "compiler/passes/program.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static struct compiler_options choose_options(uint64_t choice)
{
    return (struct compiler_options){.level = UTIL_MIN((unsigned)(choice >> 61), 2U)};
}

static bool finish(struct compiler_program *program, uint64_t choice)
{
    if (program)
        fuzz_back_ends(program, choice);
    compiler_program_unref(program);
    return program != NULL;
}

/* A vertex and a fragment shader, or one that is the vertex shader if it names gl_Position. */
bool fuzz_glsl(const uint8_t *data, size_t size)
{
    struct compiler_text parts[2];
    unsigned count = fuzz_split(data, size, parts, 2);
    unsigned first = count == 1 && !memmem(data, size, "gl_Position", strlen("gl_Position"));
    uint64_t choice = util_hash(data, size);
    const struct compiler_limits *limits = &fuzz_device()->caps.shader;
    struct compiler_shader *shaders[2] = {0};
    struct util_text log = {0};
    enum util_status status = UTIL_OK;
    for (unsigned i = 0; i < count && status == UTIL_OK; i++)
        status = compiler_shader_create(first + i, parts[i].data, parts[i].length, limits, &log,
                                        &shaders[first + i]);
    struct compiler_link_params params = {.vertex = shaders[COMPILER_VERTEX],
                                          .fragment = shaders[COMPILER_FRAGMENT],
                                          .limits = limits,
                                          .options = choose_options(choice)};
    struct compiler_program *program = NULL;
    if (status == UTIL_OK)
        status = compiler_program_link(&params, &log, &program);
    fuzz_check(status, util_text_string(&log));
    util_text_finish(&log);
    compiler_shader_unref(shaders[COMPILER_VERTEX]);
    compiler_shader_unref(shaders[COMPILER_FRAGMENT]);
    return finish(program, choice);
}

bool fuzz_tgsi(const uint8_t *data, size_t size)
{
    struct compiler_text parts[COMPILER_STAGE_COUNT];
    unsigned count = fuzz_split(data, size, parts, UTIL_COUNT(parts));
    uint64_t choice = util_hash(data, size);
    struct compiler_options options = choose_options(choice);
    struct compiler_program *program = NULL;
    struct util_text log = {0};
    enum util_status status = compiler_program_from_tgsi(parts, count, &options, &log, &program);
    fuzz_check(status, util_text_string(&log));
    util_text_finish(&log);
    return finish(program, choice);
}

struct ir_job {
    struct compiler_text text;
    struct compiler_options options;
    struct ir_shader *shader;
    struct compiler_program *program;
};

static void read_ir(void *data)
{
    struct ir_job *job = data;
    job->shader = ir_parse(job->text.data, job->text.length);
    ir_validate(job->shader, "parsing");
}

static void print_and_read_again(void *data)
{
    struct ir_job *job = data;
    struct util_text first = {0}, second = {0};
    ir_print(job->shader, &first);
    struct ir_shader *again = ir_parse(first.data, first.length);
    ir_print(again, &second);
    if (strcmp(first.data, second.data) != 0)
        fuzz_fail("this:\n%s\nreads back as:\n%s", first.data, second.data);
    ir_shader_destroy(again);
    util_text_finish(&first);
    util_text_finish(&second);
}

static void optimize_ir(void *data)
{
    struct ir_job *job = data;
    struct compiler_program *program = pass_program_create();
    program->stages[job->shader->stage] = ir_shader_clone(job->shader);
    program->sampler_count = COMPILER_MAX_SAMPLERS;
    for (unsigned i = 0; i < COMPILER_MAX_UNIFORM_BUFFERS; i++)
        program->uniform_slots[i] = 16;
    pass_program_finish(program, &job->options);
    job->program = program;
}

bool fuzz_ir(const uint8_t *data, size_t size)
{
    uint64_t choice = util_hash(data, size);
    struct ir_job job = {.text = {(const char *)data, size}, .options = choose_options(choice)};
    struct util_error error;
    if (!util_try(read_ir, &job, &error))
        return false;
    if (!util_try(print_and_read_again, &job, &error))
        fuzz_fail("what was printed cannot be read: %s", error.message);
    /* A kernel is what the back ends make, and never what they are given. */
    if (!job.shader->properties.lanes && !util_try(optimize_ir, &job, &error))
        fuzz_check(error.status, error.message);
    ir_shader_destroy(job.shader);
    finish(job.program, choice);
    return true;
}
