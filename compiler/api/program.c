#include "compiler/api/program.h"

#include "compiler/ir/ir.h"

#include <stdatomic.h>

struct compiler_program *compiler_program_ref(struct compiler_program *program)
{
    if (program)
        atomic_fetch_add_explicit(&program->references, 1, memory_order_relaxed);
    return program;
}

void compiler_program_unref(struct compiler_program *program)
{
    if (!program || atomic_fetch_sub_explicit(&program->references, 1, memory_order_acq_rel) != 1)
        return;
    for (unsigned stage = 0; stage < COMPILER_STAGE_COUNT; stage++)
        ir_shader_destroy(program->stages[stage]);
    util_arena_destroy(program->arena);
}
