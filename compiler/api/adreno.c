#include "compiler/api/adreno.h"

#include "compiler/ir3/compile.h"

#include <stdio.h>
#include <string.h>

void compiler_adreno_key_reduce(const struct compiler_program *program,
                                struct compiler_adreno_key *key)
{
    const struct ir_shader *shader = program->stages[key->stage];
    bool is_fragment = key->stage == COMPILER_FRAGMENT, reads_color = false, follows_state = false;
    uint8_t targets = 0;
    for (uint32_t i = 0; is_fragment && shader && i < shader->input_count; i++) {
        reads_color |= shader->inputs[i].semantic == IR_SEMANTIC_COLOR;
        follows_state |= shader->inputs[i].interpolation == IR_INTERPOLATE_COLOR;
    }
    for (uint32_t i = 0; is_fragment && shader && i < shader->output_count; i++) {
        const struct ir_port *port = &shader->outputs[i];
        if (port->semantic == IR_SEMANTIC_COLOR && port->index < COMPILER_MAX_TARGETS)
            targets |= 1u << port->index;
    }
    key->half_targets &= targets;
    /* Only what leads to a half output is computed in half registers. */
    key->variant.half = key->variant.half && key->half_targets;
    key->variant.binning = key->variant.binning && !is_fragment;
    key->variant.flat = key->variant.flat && follows_state;
    key->variant.two_side = key->variant.two_side && reads_color;
    for (unsigned slot = 0; slot < COMPILER_MAX_SAMPLERS; slot++) {
        if (!(program->samplers_read[key->stage] >> slot & 1))
            key->variant.clamp[slot] = 0;
    }
}

struct job {
    const struct compiler_program *program;
    const struct compiler_adreno_key *key;
    const struct compiler_options *options;
    struct ir3_code *code;
};

static void compile(void *data)
{
    struct job *job = data;
    const struct compiler_adreno_key *key = job->key;
    if (key->generation != 3 && key->generation != 4)
        util_fail(UTIL_INVALID, "there is no back end for a%uxx", key->generation);
    if (key->stage > COMPILER_FRAGMENT)
        util_fail(UTIL_INVALID, "only vertex and fragment shaders are compiled for Adreno");
    if (!job->program->stages[key->stage])
        util_fail(UTIL_INVALID, "the program has no such stage");
    job->code = ir3_compile(job->program, key, job->options);
}

struct compiler_adreno_code *compiler_adreno_compile(const struct compiler_program *program,
                                                     const struct compiler_adreno_key *key,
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
        snprintf(error->message, sizeof(error->message), "the %s shader does not fit a%uxx: %.200s",
                 key->stage == COMPILER_VERTEX ? "vertex" : "fragment", key->generation,
                 cause.message);
    return NULL;
}

void compiler_adreno_destroy(struct compiler_adreno_code *code)
{
    if (code)
        util_arena_destroy(UTIL_CONTAINER(code, struct ir3_code, public)->arena);
}

void compiler_adreno_constants(const struct compiler_adreno_code *code,
                               const struct compiler_uniforms *uniforms, uint32_t *words)
{
    const struct backend_recipe *recipe = &UTIL_CONTAINER(code, struct ir3_code, public)->recipe;
    backend_follow_recipe(recipe, uniforms, words);
    for (uint32_t i = recipe->table_words + recipe->words.count; i < 4 * code->constant_count; i++)
        words[i] = 0;
}

void compiler_adreno_disassemble(const struct compiler_adreno_code *code, struct util_text *text)
{
    ir3_disassemble(text, code->words, code->word_count);
}
