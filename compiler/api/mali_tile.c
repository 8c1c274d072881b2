/* The fragment programs that a driver needs before any shader is compiled. */
#include "compiler/api/mali.h"
#include "compiler/ppir/isa.h"

#include <string.h>

enum { X_W_W_W = 0xfc };

uint32_t compiler_mali_tile_program(enum compiler_mali_tile_program which,
                                    uint32_t words[COMPILER_MALI_TILE_WORDS])
{
    bool copies = which != COMPILER_MALI_TILE_IDLE;
    struct ppir_instruction instruction = {
        .slots = 1U << PPIR_SLOT_VECTOR_MULTIPLY |
                 (copies ? 1U << PPIR_SLOT_VARYING | 1U << PPIR_SLOT_SAMPLER
                         : 1U << PPIR_SLOT_CONSTANT_0),
        .stop = true,
        .sync = copies,
        .varying = {.input = PPIR_VARYING,
                    .size = 2,
                    .source.number = PPIR_NOWHERE,
                    .destination = PPIR_NOWHERE,
                    .mask = 3},
        .alus[0] = {.opcode = PPIR_MOV,
                    .sources[0] = {.number = copies ? PPIR_SAMPLED : PPIR_CONSTANT_0,
                                   .swizzle = which == COMPILER_MALI_TILE_COPY_RED_GREEN
                                                  ? X_W_W_W
                                                  : PPIR_IDENTITY},
                    .mask = 15},
    };
    memset(words, 0, COMPILER_MALI_TILE_WORDS * sizeof(*words));
    ppir_encode(&instruction, words);
    return ppir_length(instruction.slots);
}
