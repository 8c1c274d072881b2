#include "tests/llvm/harness.h"

#include "compiler/ir/interpreter.h"
#include "compiler/llvm/compile.h"
#include "compiler/llvm/float_mode.h"
#include "compiler/llvm/lower.h"
#include "compiler/llvm_aos/layout.h"
#include "compiler/llvm_soa/layout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FORMS = 32, GARBAGE = 0xa5 };

static struct harness_form forms[MAX_FORMS];
static unsigned form_count;

static void add_forms(const char *name, struct llvm_target target, unsigned lanes)
{
    for (unsigned aos = 0; aos < 2; aos++) {
        struct harness_form *form = &forms[form_count++];
        *form = (struct harness_form){"", target, aos ? &aos_layout : &soa_layout, lanes};
        snprintf(form->name, sizeof(form->name), "%s, %s, %u lanes", name, aos ? "AoS" : "SoA",
                 lanes);
    }
}

const struct harness_form *harness_forms(void)
{
    if (form_count)
        return forms;
    struct llvm_target target = llvm_target_for(COMPILER_ISA_BASELINE);
    add_forms(compiler_isa_name(COMPILER_ISA_BASELINE), target, 4);
    target.x86 = false;
    add_forms("portable", target, 8);
    if (llvm_host_isa() >= COMPILER_ISA_AVX2) {
        target = llvm_target_for(COMPILER_ISA_AVX2);
        target.fast_gather = false;
        add_forms("AVX2", target, 8);
        add_forms("AVX2", target, 16);
        /* What the emitter does for AVX-512 and for Intel's gathers, on any AVX2 host. */
        target.fast_gather = target.predicates = true;
        add_forms("AVX2 with predicates and gathers", target, 8);
    }
    if (llvm_host_isa() >= COMPILER_ISA_AVX512)
        add_forms("AVX-512", llvm_target_for(COMPILER_ISA_AVX512), 16);
    return forms;
}

struct job {
    const char *text;
    const struct llvm_target *target;
    const struct ir_shader *source;
    struct ir_shader *shader;
};

static void parse(void *data)
{
    struct job *job = data;
    job->shader = ir_parse(job->text, strlen(job->text));
    ir_validate(job->shader, "parsing");
}

static void lower(void *data)
{
    struct job *job = data;
    job->shader = ir_shader_clone(job->source);
    llvm_lower_math(job->shader, job->target);
    ir_validate(job->shader, "llvm_lower_math");
}

struct ir_shader *harness_parse(const char *variables, const char *body, unsigned lanes)
{
    struct util_text text = {0};
    util_text_printf(&text,
                     "fragment lanes=%u\n%s\nmain {\n%%in = pointer argument position=0\n"
                     "%%out = pointer argument position=1\n%s\nreturn\n}\n",
                     lanes, variables, body);
    struct job job = {.text = text.data};
    struct util_error error;
    if (!util_try(parse, &job, &error))
        fail_msg("%s, in\n%s", error.message, text.data);
    util_text_finish(&text);
    return job.shader;
}

uint32_t harness_compile(const struct ir_shader *shader, const struct harness_form *form,
                         struct util_text *object, struct util_text *assembly)
{
    /* Has the emitter's output verified in any build. */
    setenv("DRMSHADER_DEBUG", "validate", false);
    struct job job = {.source = shader, .target = &form->target};
    struct util_error error;
    if (!util_try(lower, &job, &error))
        fail_msg("%s: %s", form->name, error.message);
    struct llvm_request request = {job.shader, &form->target, form->layout, object, assembly, 0};
    if (!llvm_compile(&request, &error))
        fail_msg("%s: %s", form->name, error.message);
    ir_shader_destroy(job.shader);
    return request.scratch_bytes;
}

void harness_kernel_init(struct harness_kernel *kernel, struct ir_shader *shader,
                         const struct harness_form *form)
{
    struct util_text object = {0};
    struct util_error error;
    *kernel = (struct harness_kernel){.shader = shader};
    size_t bytes = form ? harness_compile(shader, form, &object, NULL) : 0;
    if (form && !llvm_code_load(&kernel->code, object.data, object.length, &error))
        fail_msg("%s: %s", form->name, error.message);
    util_text_finish(&object);
    bytes = UTIL_ALIGN(UTIL_MAX(bytes, ir_kernel_scratch_bytes(kernel->shader)), 64);
    kernel->scratch = aligned_alloc(64, bytes);
    assert_non_null(kernel->scratch);
    memset(kernel->scratch, GARBAGE, bytes);
}

void harness_kernel_finish(struct harness_kernel *kernel)
{
    ir_shader_destroy(kernel->shader);
    llvm_code_unload(&kernel->code);
    free(kernel->scratch);
}

bool harness_run(const struct harness_kernel *kernel, const void *in, void *out)
{
    uint32_t saved = llvm_float_mode_enter();
    bool within_budget = kernel->code.entry(in, out, kernel->scratch);
    llvm_float_mode_leave(saved);
    return within_budget;
}

bool harness_interpret(const struct harness_kernel *kernel, const void *in, void *out)
{
    uint32_t saved = llvm_float_mode_enter();
    bool within_budget = ir_run_kernel(kernel->shader, (const void *[]){in, out}, kernel->scratch);
    llvm_float_mode_leave(saved);
    return within_budget;
}

void harness_compare(const char *variables, const char *body, const struct harness_form *form,
                     const void *in, size_t words)
{
    struct harness_kernel kernel;
    harness_kernel_init(&kernel, harness_parse(variables, body, form->lanes), form);
    uint32_t *observed = malloc(2 * words * sizeof(*observed)), *expected = observed + words;
    assert_non_null(observed);
    memset(observed, GARBAGE, 2 * words * sizeof(*observed));
    assert_true(harness_run(&kernel, in, observed));
    assert_true(harness_interpret(&kernel, in, expected));
    for (size_t i = 0; i < words; i++) {
        if (observed[i] != expected[i]) {
            fputs(body, stderr);
            fail_msg("%s: word %zu is 0x%08x, not 0x%08x", form->name, i, observed[i], expected[i]);
        }
    }
    free(observed);
    harness_kernel_finish(&kernel);
}

uint32_t harness_random(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 32) ^ (uint32_t)(*state >> 49);
}
