/* Lists and counts a draw's programs. Registers are the vectors that it writes. */
#include "tools/vgpu/mali/geometry.h"
#include "tools/vgpu/mali/pixel.h"

void mali_list_vertex_program(struct vgpu_job *job, const struct mali_gp_program *program)
{
    unsigned registers = 0;
    for (uint32_t i = 0; i < program->count; i++) {
        const struct gpir_instruction *instruction = &program->steps[i].instruction;
        for (unsigned j = 0; j < 4; j++)
            if (instruction->stored[j] != GPIR_NO_UNIT && !instruction->stores[j / 2].varying)
                registers |= 1u << instruction->stores[j / 2].index;
    }
    struct vgpu_shader shader = {.stage = "vertex",
                                 .instructions = program->count,
                                 .bytes = program->count * GPIR_WORDS * sizeof(uint32_t),
                                 .registers = (float)__builtin_popcount(registers)};
    gpir_disassemble(&shader.listing, program->words, program->count);
    vgpu_list_shader(job, &shader);
}

static unsigned registers_written(const struct ppir_instruction *instruction)
{
    unsigned registers = 0;
    if (ppir_has(instruction, PPIR_SLOT_VARYING) &&
        instruction->varying.destination != PPIR_NOWHERE)
        registers |= 1u << instruction->varying.destination;
    for (unsigned i = 0; i < PPIR_ALUS; i++)
        if (ppir_has(instruction, PPIR_SLOT_VECTOR_MULTIPLY + i) && instruction->alus[i].mask)
            registers |= 1u << instruction->alus[i].destination;
    return registers;
}

void mali_list_fragment_program(struct vgpu_job *job)
{
    struct mali *gpu = job->gpu;
    uint32_t words[LIMA_STATE_WORDS], state = gpu->unlisted_state;
    gpu->unlisted_state = 0;
    if (!state)
        return;
    mali_read(job, LIMA_STATE, state, words);
    uint32_t address = lima_unpack(words, LIMA_STATE_PROGRAM);
    const struct mali_pp_program *program = mali_pp_load(job, address);
    struct vgpu_shader shader = {.stage = "fragment",
                                 .instructions = program->step_count,
                                 .bytes = program->length * sizeof(uint32_t)};
    unsigned registers = 0;
    for (uint32_t i = 0; i < program->step_count; i++) {
        registers |= registers_written(&program->steps[i].instruction);
        shader.spills += ppir_has(&program->steps[i].instruction, PPIR_SLOT_STORE);
    }
    shader.registers = (float)__builtin_popcount(registers);
    ppir_disassemble(&shader.listing, program->words, program->length);
    vgpu_list_shader(job, &shader);
}
