#include "compiler/passes/program.h"

#include "compiler/passes/passes.h"

struct compiler_program *pass_program_create(void)
{
    struct util_arena *arena = util_arena_create();
    struct compiler_program *program = UTIL_NEW(arena, struct compiler_program);
    program->arena = arena;
    program->depth_range_slot = -1;
    program->references = 1;
    return program;
}

static void find_reads(struct compiler_program *program, const struct ir_shader *shader)
{
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_TEXTURE) {
            program->samplers_read[shader->stage] |=
                1u << instr->texture.view | 1u << instr->texture.sampler;
        } else if (instr->op == IR_OP_LOAD_INPUT && shader->stage == COMPILER_VERTEX) {
            unsigned location = shader->inputs[instr->port.slot].index;
            if (location < COMPILER_MAX_ATTRIBUTES)
                program->attributes_read |= 1u << location;
        }
    }
}

void pass_program_finish(struct compiler_program *program, const struct compiler_options *options)
{
    struct ir_shader **stages = program->stages;
    program->level = options->level;
    for (unsigned stage = 0; stage < COMPILER_STAGE_COUNT; stage++) {
        if (stages[stage])
            pass_finished(stages[stage], options, "front end", true);
    }

    bool linked =
        stages[COMPILER_VERTEX] && stages[COMPILER_FRAGMENT] && !stages[COMPILER_GEOMETRY];
    if (linked)
        pass_link(stages[COMPILER_VERTEX], stages[COMPILER_FRAGMENT], options);
    for (unsigned stage = 0; stage < COMPILER_STAGE_COUNT; stage++) {
        struct ir_shader *shader = stages[stage];
        if (!shader)
            continue;
        if (!linked)
            pass_optimize(shader, options);
        stages[stage] = ir_shader_clone(shader);
        ir_shader_destroy(shader);
        find_reads(program, stages[stage]);
    }
}
