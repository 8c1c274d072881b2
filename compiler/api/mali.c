#include "compiler/api/mali.h"

#include "compiler/gpir/compile.h"
#include "compiler/gpir/isa.h"
#include "compiler/ppir/compile.h"

#include <stdio.h>
#include <string.h>

void compiler_mali_key_reduce(const struct compiler_program *program, struct compiler_mali_key *key)
{
    const struct ir_shader *shader = program->stages[key->stage];
    bool is_fragment = key->stage == COMPILER_FRAGMENT, reads_color = false, follows_state = false;
    for (uint32_t i = 0; is_fragment && shader && i < shader->input_count; i++) {
        reads_color |= shader->inputs[i].semantic == IR_SEMANTIC_COLOR;
        follows_state |= shader->inputs[i].interpolation == IR_INTERPOLATE_COLOR;
    }
    /* Each processor has one precision, and the tiler takes the whole vertex shader's results. */
    key->variant.half = key->variant.binning = false;
    key->variant.flat = key->variant.flat && follows_state;
    key->variant.two_side = key->variant.two_side && reads_color;
    for (unsigned slot = 0; slot < COMPILER_MAX_SAMPLERS; slot++) {
        if (!(program->samplers_read[key->stage] >> slot & 1))
            key->channels[slot] = key->variant.clamp[slot] = 0;
    }
}

struct job {
    const struct compiler_program *program;
    const struct compiler_mali_key *key;
    const struct compiler_options *options;
    struct backend_mali_code *code;
};

static void compile(void *data)
{
    struct job *job = data;
    if (job->key->stage > COMPILER_FRAGMENT)
        util_fail(UTIL_INVALID, "only vertex and fragment shaders are compiled for Mali");
    if (!job->program->stages[job->key->stage])
        util_fail(UTIL_INVALID, "the program has no such stage");
    struct util_arena *arena = util_arena_create(), *scratch = util_arena_create();
    struct backend_mali_code *code = job->code = UTIL_NEW(arena, struct backend_mali_code);
    code->arena = arena;
    code->stage = job->key->stage;
    backend_mali_place_varyings(scratch, job->program, &code->public.varyings);
    util_arena_destroy(scratch);
    if (code->stage == COMPILER_VERTEX)
        gpir_compile(job->program, job->key, job->options, code);
    else
        ppir_compile(job->program, job->key, job->options, code);
}

struct compiler_mali_code *compiler_mali_compile(const struct compiler_program *program,
                                                 const struct compiler_mali_key *key,
                                                 const struct compiler_options *options,
                                                 struct util_error *error)
{
    struct job job = {program, key, options, NULL};
    struct util_error cause;
    if (util_try(compile, &job, &cause))
        return &job.code->public;
    if (error)
        *error = cause;
    if (error && cause.status == UTIL_LIMIT)
        snprintf(error->message, sizeof(error->message),
                 "the %s shader does not fit the Mali-400: %.200s",
                 key->stage == COMPILER_VERTEX ? "vertex" : "fragment", cause.message);
    return NULL;
}

static const struct backend_mali_code *whole(const struct compiler_mali_code *code)
{
    return UTIL_CONTAINER(code, struct backend_mali_code, public);
}

void compiler_mali_destroy(struct compiler_mali_code *code)
{
    if (code)
        util_arena_destroy(whole(code)->arena);
}

void compiler_mali_vertex_constants(const struct compiler_mali_code *code,
                                    const struct compiler_uniforms *uniforms, uint32_t *words)
{
    const struct backend_recipe *recipe = &whole(code)->recipe;
    backend_follow_recipe(recipe, uniforms, words);
    for (uint32_t i = recipe->table_words + recipe->words.count; i < 4 * code->constant_count; i++)
        words[i] = 0;
}

void compiler_mali_fragment_constants(const struct compiler_mali_code *code,
                                      const struct compiler_uniforms *uniforms, uint16_t *halves)
{
    uint32_t words[4 * COMPILER_MALI_FRAGMENT_CONSTANTS];
    compiler_mali_vertex_constants(code, uniforms, words);
    for (uint32_t i = 0; i < 4 * code->constant_count; i++)
        halves[i] = ppir_to_half(words[i]);
}

void compiler_mali_disassemble(const struct compiler_mali_code *code, struct util_text *text)
{
    if (whole(code)->stage == COMPILER_VERTEX)
        gpir_disassemble(text, code->words, code->instructions);
    else
        ppir_disassemble(text, code->words, code->word_count);
}
