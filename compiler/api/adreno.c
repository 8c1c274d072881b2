#include "compiler/api/adreno.h"

#include "compiler/backend/stage.h"
#include "compiler/ir3/compile.h"

#include <string.h>

void compiler_adreno_key_reduce(const struct compiler_program *program,
                                struct compiler_adreno_key *key)
{
    const struct ir_shader *shader = program->stages[key->stage];
    bool is_fragment = key->stage == COMPILER_FRAGMENT;
    uint8_t targets = 0;
    for (uint32_t i = 0; is_fragment && shader && i < shader->output_count; i++) {
        const struct ir_port *port = &shader->outputs[i];
        if (port->semantic == IR_SEMANTIC_COLOR && port->index < COMPILER_MAX_TARGETS)
            targets |= 1u << port->index;
    }
    key->no_color = key->no_color && targets;
    key->half_targets &= key->no_color ? 0 : targets;
    /* Only what leads to a half output is computed in half registers. */
    key->variant.half = key->variant.half && key->half_targets;
    backend_reduce_variant(program, key->stage, &key->variant);
}

static void *compile(const struct compiler_program *program, const void *data,
                     const struct compiler_options *options)
{
    const struct compiler_adreno_key *key = data;
    if (key->generation != 3 && key->generation != 4)
        util_fail(UTIL_INVALID, "there is no back end for a%uxx", key->generation);
    if (key->stage > COMPILER_FRAGMENT)
        util_fail(UTIL_INVALID, "only vertex and fragment shaders are compiled for Adreno");
    return &ir3_compile(program, key, options)->public;
}

struct compiler_adreno_code *compiler_adreno_compile(const struct compiler_program *program,
                                                     const struct compiler_adreno_key *key,
                                                     const struct compiler_options *options,
                                                     struct util_error *error)
{
    return backend_compile_stage(compile, key->generation == 3 ? "a3xx" : "a4xx", program,
                                 key->stage, key, options, error);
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
    size_t filled = recipe->table_words + recipe->words.count;
    if (filled < (size_t)4 * code->constant_count)
        memset(words + filled, 0, ((size_t)4 * code->constant_count - filled) * sizeof(*words));
}

bool compiler_adreno_same_constants(const struct compiler_adreno_code *a,
                                    const struct compiler_adreno_code *b)
{
    return backend_same_recipe(&UTIL_CONTAINER(a, struct ir3_code, public)->recipe,
                               &UTIL_CONTAINER(b, struct ir3_code, public)->recipe);
}

void compiler_adreno_disassemble(const struct compiler_adreno_code *code, struct util_text *text)
{
    ir3_disassemble(text, code->words, code->word_count);
}
