#include "compiler/api/mali.h"

#include "compiler/backend/stage.h"
#include "compiler/gpir/compile.h"
#include "compiler/gpir/isa.h"
#include "compiler/ppir/compile.h"

#include <string.h>

void compiler_mali_key_reduce(const struct compiler_program *program, struct compiler_mali_key *key)
{
    backend_reduce_variant(program, key->stage, &key->variant);
    /* Each processor has one precision, and the tiler takes the whole vertex shader's results. */
    key->variant.half = key->variant.binning = false;
    for (unsigned slot = 0; slot < COMPILER_MAX_SAMPLERS; slot++) {
        if (!(program->samplers_read[key->stage] >> slot & 1))
            key->channels[slot] = 0;
    }
}

static void *compile(const struct compiler_program *program, const void *data,
                     const struct compiler_options *options)
{
    const struct compiler_mali_key *key = data;
    if (key->stage > COMPILER_FRAGMENT)
        util_fail(UTIL_INVALID, "only vertex and fragment shaders are compiled for Mali");
    struct util_arena *arena = util_arena_create(), *scratch = util_arena_create();
    struct backend_mali_code *code = UTIL_NEW(arena, struct backend_mali_code);
    code->arena = arena;
    code->stage = key->stage;
    backend_mali_place_varyings(scratch, program, &code->public.varyings);
    util_arena_destroy(scratch);
    if (code->stage == COMPILER_VERTEX)
        gpir_compile(program, key, options, code);
    else
        ppir_compile(program, key, options, code);
    return &code->public;
}

struct compiler_mali_code *compiler_mali_compile(const struct compiler_program *program,
                                                 const struct compiler_mali_key *key,
                                                 const struct compiler_options *options,
                                                 struct util_error *error)
{
    return backend_compile_stage(compile, "the Mali-400", program, key->stage, key, options, error);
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
