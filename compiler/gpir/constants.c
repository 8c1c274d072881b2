/*
 * Lays out the file of constants: the tables that the shader indexes, its temporaries, and the
 * rest.
 *
 * An instruction loads one vector. Normally it may ask for any four words, and the vectors are made
 * to suit, with a word repeated where that is needed. If those are too many, the dense layout gives
 * each word one place first, and the scheduler has to make do.
 */
#include "compiler/gpir/table.h"

#include <string.h>

struct vector {
    uint32_t steps[4];
    unsigned count;
};

bool gpir_begin_constants(struct gpir_program *program, bool is_dense)
{
    struct backend_uniforms *uniforms = &program->uniforms;
    uniforms->recipe.words.count = program->fixed_words;
    gpir_pad_constants(program, program->memory_words);
    if (is_dense) {
        memset(uniforms->places.items, 0, uniforms->places.count * sizeof(uint32_t));
        gpir_for_each_block (block, program) {
            gpir_for_each_node (node, block) {
                gpir_for_each_source (source, node) {
                    if (source->kind == GPIR_CONSTANT)
                        backend_place_step(uniforms, source->index);
                }
            }
        }
    }
    return gpir_constant_words(program) <= 4 * GPIR_MAX_UNIFORMS;
}

static unsigned find(const struct vector *vector, uint32_t step)
{
    unsigned place = 0;
    while (place < vector->count && vector->steps[place] != step)
        place++;
    return place;
}

/* The vector that lacks the fewest of the word's steps and has room for those, or `count`. */
static uint32_t closest(const struct vector *vectors, uint32_t count, const struct gpir_word *word)
{
    uint32_t best = count;
    unsigned fewest = 5;
    for (uint32_t i = 0; i < count && fewest; i++) {
        unsigned missing = 0;
        for (unsigned k = 0; k < word->step_count && vectors[i].count + missing <= 4; k++)
            missing += find(&vectors[i], word->steps[k]) == vectors[i].count;
        if (missing < fewest && vectors[i].count + missing <= 4) {
            best = i;
            fewest = missing;
        }
    }
    return best;
}

static void use_vector(struct gpir_word *word, struct vector *vector)
{
    unsigned places[4];
    for (unsigned i = 0; i < word->step_count; i++) {
        places[i] = find(vector, word->steps[i]);
        if (places[i] == vector->count)
            vector->steps[vector->count++] = word->steps[i];
    }
    for (unsigned i = 0; i < 2 * GPIR_NO_UNIT; i++) {
        enum gpir_source *source = &word->code.sources[i / 2][i % 2];
        if (*source >= GPIR_UNIFORM && *source - GPIR_UNIFORM < word->step_count)
            *source = GPIR_UNIFORM + places[*source - GPIR_UNIFORM];
    }
}

bool gpir_gather_constants(struct gpir_table *table)
{
    struct gpir_program *program = table->program;
    struct vector *vectors = UTIL_NEW_ARRAY(program->arena, struct vector, table->marks.length);
    uint32_t count = 0, first = program->memory_words / 4;
    for (unsigned size = 4; size; size--) {
        for (unsigned time = 0; time < table->marks.length; time++) {
            if (gpir_word_at(table, time)->step_count != size)
                continue;
            struct gpir_word *word = table->words[time];
            uint32_t index = closest(vectors, count, word);
            count += index == count;
            use_vector(word, &vectors[index]);
            word->code.uniform = first + index;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        gpir_pad_constants(program, 4 * (first + i));
        for (unsigned k = 0; k < vectors[i].count; k++)
            UTIL_PUSH(program->arena, program->uniforms.recipe.words, vectors[i].steps[k]);
    }
    return first + count <= GPIR_MAX_UNIFORMS;
}
