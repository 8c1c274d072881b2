/* Decodes fragment programs, and checks what can be known before they run. */
#include "tools/vgpu/mali/pixel.h"

void mali_pp_stand_at(struct vgpu_job *job, const struct mali_pp_program *program,
                      uint32_t position)
{
    struct mali_place *place = mali_place(job);
    place->instruction = program->words + position;
    place->fragment = true;
    place->position = position;
    place->words_left = program->length - position;
}

static void check_register(struct vgpu_job *job, uint32_t number)
{
    if (number >= PPIR_REGISTERS)
        vgpu_violation(job, "$%u is past the %d registers", number, PPIR_REGISTERS);
}

/* A pipeline register must be filled in this instruction, and before the slot that reads it. */
static void check_source(struct vgpu_job *job, const struct ppir_instruction *instruction,
                         enum ppir_slot reader, const struct ppir_source *source)
{
    static const enum ppir_slot writers[] = {PPIR_SLOT_CONSTANT_0, PPIR_SLOT_CONSTANT_1,
                                             PPIR_SLOT_SAMPLER, PPIR_SLOT_LOAD};
    if (source->number < PPIR_CONSTANT_0) {
        check_register(job, source->number);
        return;
    }
    enum ppir_slot writer = writers[source->number - PPIR_CONSTANT_0];
    if (!ppir_has(instruction, writer) || (writer < PPIR_SLOT_CONSTANT_0 && writer >= reader))
        vgpu_violation(job, "a pipeline register is read, but no earlier slot fills it");
}

static void check_alu(struct vgpu_job *job, const struct ppir_instruction *instruction,
                      enum ppir_slot slot)
{
    const struct ppir_alu *alu = &instruction->alus[slot - PPIR_SLOT_VECTOR_MULTIPLY];
    vgpu_cover("pp opcode %s", ppir_opcodes[alu->opcode].text);
    for (unsigned i = alu->chained; i < ppir_opcodes[alu->opcode].sources; i++)
        check_source(job, instruction, slot, &alu->sources[i]);
    if (alu->mask)
        check_register(job, alu->destination);
    if ((alu->chained && !ppir_has(instruction, slot - 2)) ||
        (alu->opcode == PPIR_SELECT && !ppir_has(instruction, PPIR_SLOT_SCALAR_MULTIPLY)))
        vgpu_violation(job, "a multiplier's result is read, but the multiplier is idle");
    if ((alu->opcode == PPIR_DDX || alu->opcode == PPIR_DDY) && !instruction->sync)
        vgpu_violation(job, "a derivative lacks the sync flag");
}

static void check_varying(struct vgpu_job *job, const struct ppir_instruction *instruction)
{
    const struct ppir_varying *varying = &instruction->varying;
    vgpu_cover("pp input %u", varying->input);
    if (ppir_input_is_register(varying->input) || varying->source.number != PPIR_NOWHERE)
        check_source(job, instruction, PPIR_SLOT_VARYING, &varying->source);
    if (varying->destination != PPIR_NOWHERE)
        check_register(job, varying->destination);
}

static void check_sampler(struct vgpu_job *job, const struct ppir_instruction *instruction)
{
    if (!ppir_has(instruction, PPIR_SLOT_VARYING) || !instruction->sync)
        vgpu_violation(job, "a texture lookup needs a coordinate and the sync flag");
    if (instruction->sampler.has_lod)
        check_source(job, instruction, PPIR_SLOT_SAMPLER, &instruction->sampler.lod);
    if (instruction->sampler.has_offset)
        check_source(job, instruction, PPIR_SLOT_SAMPLER, &instruction->sampler.offset);
}

static void check_slot(struct vgpu_job *job, const struct ppir_instruction *instruction,
                       enum ppir_slot slot)
{
    const struct ppir_branch *branch = &instruction->branch;
    if (slot == PPIR_SLOT_VARYING) {
        check_varying(job, instruction);
    } else if (slot == PPIR_SLOT_SAMPLER) {
        check_sampler(job, instruction);
    } else if (slot == PPIR_SLOT_LOAD || slot == PPIR_SLOT_STORE) {
        const struct ppir_access *access =
            slot == PPIR_SLOT_LOAD ? &instruction->load : &instruction->store;
        if (access->has_offset)
            check_source(job, instruction, slot, &access->offset);
        check_source(job, instruction, slot, &access->value);
    } else if (slot <= PPIR_SLOT_COMBINE) {
        check_alu(job, instruction, slot);
    } else if (slot == PPIR_SLOT_BRANCH) {
        check_source(job, instruction, slot, &branch->sources[0]);
        check_source(job, instruction, slot, &branch->sources[1]);
    }
}

/* The processor fetches by these lengths, before it has seen the instruction. */
static void link_step(struct vgpu_job *job, struct mali_pp_program *program,
                      struct mali_pp_step *step)
{
    const struct ppir_instruction *instruction = &step->instruction;
    mali_pp_stand_at(job, program, step->position);
    if (ppir_falls_through(instruction) &&
        (step + 1 == program->steps + program->step_count || !instruction->prefetch ||
         instruction->next_length != ppir_length(step[1].instruction.slots)))
        vgpu_violation(job, "the length of the next instruction is missing or wrong");
    if (!ppir_has(instruction, PPIR_SLOT_BRANCH) || instruction->branch.discard)
        return;
    while (step->target < program->step_count &&
           program->steps[step->target].position != step->position + instruction->branch.offset)
        step->target++;
    if (step->target == program->step_count)
        vgpu_violation(job, "the branch does not lead to an instruction");
    if (instruction->branch.target_length !=
        ppir_length(program->steps[step->target].instruction.slots))
        vgpu_violation(job, "the branch has the wrong length for its target");
}

static void decode_step(struct vgpu_job *job, struct mali_pp_program *program,
                        struct mali_pp_step *step, size_t words_left)
{
    struct ppir_instruction *instruction = &step->instruction;
    const uint32_t *words = program->words + step->position;
    uint32_t again[PPIR_MAX_WORDS];
    mali_pp_stand_at(job, program, step->position);
    const char *error = ppir_decode(words, words_left, instruction);
    if (error)
        vgpu_violation(job, "%s", error);
    if (ppir_encode(instruction, again) ||
        memcmp(again, words, ppir_length(instruction->slots) * sizeof(*words)) != 0)
        vgpu_violation(job, "the instruction does not encode to itself again");
    util_for_each_bit (slot, instruction->slots)
        check_slot(job, instruction, slot);
    for (unsigned i = 0; i < 8; i++)
        step->constants[i / 4][i % 4] = vgpu_from_half(instruction->constants[i / 4][i % 4]);
    program->discards |= instruction->branch.discard;
}

struct mali_pp_program *mali_pp_load(struct vgpu_job *job, uint32_t address)
{
    struct vgpu_span span = vgpu_span(job, address, VGPU_READ, "fragment program");
    const uint32_t *words = (const uint32_t *)span.data;
    size_t room = span.size / sizeof(*words), length = ppir_program_length(words, room);
    /* Most instructions are longer than a word, and the pages that stay unused cost nothing. */
    struct mali_pp_program *program =
        vgpu_scratch(job, sizeof(*program) + length * sizeof(*program->steps));
    program->address = address;
    program->words = words;
    program->length = length;
    for (uint32_t position = 0; position < length;) {
        struct mali_pp_step *step = &program->steps[program->step_count++];
        step->position = position;
        decode_step(job, program, step, room - position);
        position += ppir_length(step->instruction.slots);
    }
    for (uint32_t i = 0; i < program->step_count; i++)
        link_step(job, program, &program->steps[i]);
    mali_place(job)->instruction = NULL;
    return program;
}
