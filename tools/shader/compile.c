/* `drmshader compile`: what a shader becomes. */
#include "tools/shader/compile.h"

#include "compiler/ir/dot.h"
#include "compiler/passes/passes.h"
#include "soft/soft.h"
#include "tools/shader/progress.h"
#include "tools/shader/source.h"
#include "util/clock.h"

#include <errno.h>
#include <string.h>

struct job {
    const struct compile_request *request;
    struct source source;
    struct compiler_program *program;
    struct compiler_options options;
    struct compiler_kernel_key key;
    struct util_text output;
    unsigned stage_count;
    uint64_t shared_microseconds; /* each stage's share of the front end and the optimiser */
};

static uint64_t microseconds(void)
{
    return (uint64_t)util_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) / 1000;
}

/* A comment, in the IR's text and in assembly alike. */
static void print_heading(struct job *job, enum compiler_stage stage, const char *pass)
{
    util_text_append(&job->output, "# ", 2);
    for (const char *c = job->source.path; *c; c++)
        util_text_append(&job->output, (unsigned char)*c < ' ' ? "?" : c, 1);
    util_text_printf(&job->output, ": %s%s%s\n", compiler_stage_names[stage],
                     pass ? ", after " : "", pass ? pass : "");
}

static void flush_output(struct job *job)
{
    if (job->output.length) {
        progress_clear();
        fputs(job->output.data, stdout);
    }
    util_text_finish(&job->output);
}

static void print_pass(void *data, const char *pass, const struct ir_shader *shader)
{
    struct job *job = data;
    if (!(job->request->stages & 1U << shader->stage))
        return;
    print_heading(job, shader->stage, pass);
    ir_print(shader, &job->output);
    util_text_append(&job->output, "\n", 1);
    flush_output(job);
}

static void print_variant(void *data)
{
    struct job *job = data;
    struct ir_shader *shader = ir_shader_clone(job->program->stages[job->key.stage]);
    pass_specialize(shader, &job->key.variant, &job->options);
    if (job->request->dump == COMPILE_DUMP_DOT) {
        ir_print_dot(shader,
                     util_arena_printf(shader->arena, "%s: %s", job->source.path,
                                       compiler_stage_names[shader->stage]),
                     &job->output);
    } else {
        print_heading(job, shader->stage, NULL);
        ir_print(shader, &job->output);
    }
    ir_shader_destroy(shader);
}

static void print_stats(struct job *job, const struct compile_code *code, uint64_t time)
{
    const char *stage = compiler_stage_names[job->key.stage];
    progress_clear();
    if (job->request->json) {
        fputs("{\"file\": ", stdout);
        tool_print_json_string(stdout, job->source.path);
        printf(", \"stage\": \"%s\", \"target\": \"%s\", \"instructions\": %u, \"registers\": %u, "
               "\"bytes\": %u, \"spills\": %u, \"microseconds\": %llu%s}\n",
               stage, job->request->target, code->instructions, code->registers, code->bytes,
               code->spills, (unsigned long long)time, code->members);
    } else {
        printf("%s: %s, %s%s: %u instructions, %u registers, %u spills, %u bytes, %.1f ms\n",
               job->source.path, stage, job->request->target, code->remarks, code->instructions,
               code->registers, code->spills, code->bytes, (double)time / 1000);
    }
}

static enum tool_status write_object(struct job *job, const struct util_text *object)
{
    struct util_text path = {0};
    util_text_printf(&path, "%s", job->request->output);
    if (job->stage_count > 1)
        util_text_printf(&path, ".%s", compiler_stage_names[job->key.stage]);
    bool written = tool_save_text(object, util_text_string(&path));
    if (!written)
        source_report(&job->source, 0, 0, "error: cannot write %s: %s", util_text_string(&path),
                      strerror(errno));
    util_text_finish(&path);
    return written ? TOOL_SUCCESS : TOOL_USAGE;
}

/* Loading LLVM is no part of the time that a shader takes. */
static void warm_up(const struct job *job)
{
    static bool warm;
    if (!warm) {
        struct compiler_kernel_params params = {.program = job->program, .key = &job->key};
        struct util_error ignored;
        compiler_kernel_destroy(compiler_kernel_create(&params, &ignored));
    }
    warm = true;
}

static bool generate_kernel(const struct job *job, bool listing, struct compile_code *code,
                            struct util_error *error)
{
    struct compiler_kernel_params params = {
        .program = job->program,
        .key = &job->key,
        .options = job->options,
        .assembly = listing ? &code->assembly : NULL,
        .object = &code->object,
    };
    struct compiler_kernel *kernel = compiler_kernel_create(&params, error);
    if (!kernel)
        return false;
    const struct compiler_kernel_info *info = compiler_kernel_info(kernel);
    code->instructions = info->instructions;
    code->registers = info->registers;
    code->spills = info->spills;
    code->bytes = info->bytes;
    snprintf(code->remarks, sizeof(code->remarks), ", %u lanes%s", job->key.lanes,
             info->fixed_point ? ", fixed point" : "");
    snprintf(code->members, sizeof(code->members), ", \"lanes\": %u, \"fixed_point\": %s",
             job->key.lanes, info->fixed_point ? "true" : "false");
    compiler_kernel_destroy(kernel);
    return true;
}

static enum tool_status generate_code(struct job *job)
{
    const struct compile_request *request = job->request;
    const struct compile_gpu *gpu = request->gpu;
    bool counted = request->stats || request->json, listing = request->dump == COMPILE_DUMP_ASM;
    if (counted && !gpu)
        warm_up(job);
    struct compile_code code = {0};
    struct util_error error;
    uint64_t start = microseconds();
    bool made = gpu ? gpu->generate(gpu, job->program, job->key.stage, &job->key.variant,
                                    &job->options, listing, &code, &error)
                    : generate_kernel(job, listing || counted, &code, &error);
    uint64_t time = microseconds() - start + job->shared_microseconds;

    enum tool_status status = TOOL_FAILURE;
    if (!made)
        source_report(&job->source, 0, 0, "error: %s", error.message);
    else if (code.object.failed || code.assembly.failed)
        source_report(&job->source, 0, 0, "error: out of memory");
    else if (!code.object.length)
        source_report(&job->source, 0, 0, "error: with DRMSHADER_DEBUG=interpret there is no code");
    else
        status = request->output ? write_object(job, &code.object) : TOOL_SUCCESS;
    if (status == TOOL_SUCCESS && listing) {
        print_heading(job, job->key.stage, NULL);
        util_text_append(&job->output, code.assembly.data, code.assembly.length);
        flush_output(job);
    }
    if (status == TOOL_SUCCESS && counted)
        print_stats(job, &code, time);
    util_text_finish(&code.assembly);
    util_text_finish(&code.object);
    return status;
}

static enum tool_status compile_stage(struct job *job, enum compiler_stage stage)
{
    const struct compile_request *request = job->request;
    job->key = request->key;
    job->key.stage = stage;
    bool shows_variant = request->dump == COMPILE_DUMP_IR || request->dump == COMPILE_DUMP_DOT;
    struct util_error error;
    if (shows_variant && !util_try(print_variant, job, &error)) {
        source_report(&job->source, 0, 0, "error: %s", error.message);
        return TOOL_FAILURE;
    }
    flush_output(job);

    bool has_code = stage <= COMPILER_FRAGMENT || (request->gpu && request->gpu->has_all_stages);
    if (!request->stats && !request->output &&
        (shows_variant || (request->dump == COMPILE_DUMP_PASSES && !has_code)))
        return TOOL_SUCCESS;
    if (has_code)
        return generate_code(job);
    source_report(&job->source, 0, 0,
                  "error: %s has no code for a %s shader; --dump ir shows its IR", request->target,
                  compiler_stage_names[stage]);
    return TOOL_FAILURE;
}

static enum tool_status compile_source(struct job *job, const struct compiler_limits *limits)
{
    uint64_t start = microseconds();
    if (source_build(&job->source, limits, &job->options, false, &job->program) != SOURCE_BUILT)
        return TOOL_FAILURE;
    uint32_t present = 0;
    for (unsigned stage = 0; stage < COMPILER_STAGE_COUNT; stage++)
        present |= job->program->stages[stage] ? 1U << stage : 0;
    job->shared_microseconds = (microseconds() - start) / (unsigned)__builtin_popcount(present);
    job->stage_count = (unsigned)__builtin_popcount(present & job->request->stages);
    if (!job->stage_count) {
        source_report(&job->source, 0, 0, "error: it has no %s stage",
                      compiler_stage_names[__builtin_ctz(job->request->stages)]);
        return TOOL_FAILURE;
    }

    enum tool_status status = TOOL_SUCCESS;
    util_for_each_bit (stage, present & job->request->stages) {
        enum tool_status result = compile_stage(job, stage);
        status = UTIL_MAX(status, result);
    }
    return status;
}

static enum tool_status compile_file(const struct compile_request *request,
                                     const struct compiler_limits *limits, const char *path)
{
    struct job job = {.request = request, .options = {.level = request->level}};
    if (request->dump == COMPILE_DUMP_PASSES) {
        job.options.observe = print_pass;
        job.options.observer_data = &job;
    }
    enum tool_status status = source_load(&job.source, path);
    if (status == TOOL_SUCCESS)
        status = compile_source(&job, limits);

    if (job.source.messages.length) {
        progress_clear();
        fflush(stdout);
        fputs(job.source.messages.data, stderr);
    }
    if (request->json && status != TOOL_SUCCESS) {
        fputs("{\"file\": ", stdout);
        tool_print_json_string(stdout, path);
        fputs(", \"error\": ", stdout);
        tool_print_json_string(stdout, util_text_string(&job.source.errors));
        puts("}");
    }
    compiler_program_unref(job.program);
    source_finish(&job.source);
    return status;
}

int tool_compile(int argc, char **argv)
{
    struct compile_request request;
    enum tool_status status = compile_read_arguments(&request, argc, argv);
    if (status != TOOL_SUCCESS || request.help)
        return status;
    struct util_error error;
    struct device *device = soft_device_create(&error);
    if (!device)
        return tool_refuse("%s", error.message);

    int failed = 0;
    for (int i = 0; i < request.file_count; i++) {
        progress_show(i, request.file_count, request.files[i]);
        enum tool_status result = compile_file(&request, &device->caps.shader, request.files[i]);
        failed += result != TOOL_SUCCESS;
        status = UTIL_MAX(status, result);
    }
    progress_clear();
    fflush(stdout);
    if (request.file_count > 1)
        fprintf(stderr, "%d compiled, %d failed\n", request.file_count - failed, failed);
    device_destroy(device);
    return status;
}
