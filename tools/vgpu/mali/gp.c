/*
 * Vertex programs. The processor has no interlocks, so a result that is read too early or too late
 * is garbage on silicon. Loading a program finds such reads within each run of straight code.
 */
#include "tools/vgpu/mali/geometry.h"

#include <math.h>
#include <string.h>

/* In registers and outputs that were not written. Mesa may read them for undefined values. */
#define POISON 12345.0f

/* Sources, and after them the constants that an identity stands for. */
enum { ZERO = GPIR_SOURCE_COUNT, ONE, VALUES };

struct timing {
    uint32_t start;                     /* of the straight code */
    uint32_t stored[GPIR_REGISTERS][4]; /* the instruction, plus one */
};

static void stand_at(struct vgpu_job *job, const struct mali_gp_program *program, uint32_t position)
{
    struct mali_place *place = mali_place(job);
    place->instruction = program->words + (size_t)position * GPIR_WORDS;
    place->fragment = false;
    place->position = position;
    place->words_left = GPIR_WORDS;
}

static void check_load(struct vgpu_job *job, struct mali_gp_program *program,
                       const struct timing *timing, uint32_t position, enum gpir_source source)
{
    const struct gpir_instruction *instruction = &program->steps[position].instruction;
    bool second = source >= GPIR_SECOND_LOAD && source < GPIR_UNIFORM;
    uint32_t index = second ? instruction->second_load : instruction->first_load;
    if (!second && instruction->loads_attribute) {
        program->attributes |= 1u << index;
        program->last_attribute_load = UTIL_MAX(program->last_attribute_load, position);
        return;
    }
    uint32_t stored = timing->stored[index][source % 4];
    if (stored > timing->start && stored <= position && position < stored - 1 + GPIR_REGISTER_DELAY)
        vgpu_violation(job, "$%u.%c is loaded before its store in instruction %u has finished",
                       index, "xyzw"[source % 4], stored - 1);
}

static void check_source(struct vgpu_job *job, struct mali_gp_program *program,
                         const struct timing *timing, uint32_t position, enum gpir_source source)
{
    struct mali_gp_step *step = &program->steps[position];
    if (source < GPIR_UNIFORM) {
        check_load(job, program, timing, position, source);
        return;
    }
    if (source < GPIR_LAST) {
        step->reads_uniform = true;
        program->uniform_count = UTIL_MAX(program->uniform_count, step->instruction.uniform + 1);
        return;
    }
    uint32_t age = source >= GPIR_EARLIER_PASS && source < GPIR_LAST_FIRST_LOAD ? 2 : 1;
    if (source == GPIR_UNUSED || position < timing->start + age)
        vgpu_violation(job, "a source is unused, or comes from before a branch or its target");
    if (source >= GPIR_LAST_FIRST_LOAD) {
        check_load(job, program, timing, position - 1, source);
        return;
    }
    enum gpir_unit unit = source == GPIR_EARLIER_PASS ? GPIR_PASS_UNIT : source % 8;
    const struct mali_gp_step *producer = step - age;
    if (!producer->counts[unit] || (age == 1 && producer->opcodes[unit] == GPIR_COMPLEX1))
        vgpu_violation(job, "a source has no result from instruction %u", position - age);
}

static void check_units(struct vgpu_job *job, struct mali_gp_program *program,
                        const struct timing *timing, uint32_t position)
{
    struct mali_gp_step *step = &program->steps[position];
    for (unsigned unit = 0; unit < GPIR_NO_UNIT; unit++) {
        enum gpir_source sources[4];
        enum gpir_opcode opcode = gpir_unit_opcode(&step->instruction, unit);
        unsigned count = gpir_unit_sources(&step->instruction, unit, sources);
        step->counts[unit] = count;
        step->opcodes[unit] = opcode;
        if (count && (opcode == GPIR_CLAMP || opcode >= GPIR_SET_STORE_ADDRESS))
            vgpu_violation(job, "%s is not simulated", gpir_opcodes[opcode].text);
        if (count)
            vgpu_cover("gp opcode %s", gpir_opcodes[opcode].text);
        for (unsigned i = 0; i < count; i++) {
            bool identity =
                (opcode == GPIR_ADD || opcode == GPIR_MUL) && gpir_is_identity(sources[i], i);
            step->sources[unit][i] = !identity ? sources[i] : opcode == GPIR_ADD ? ZERO : ONE;
            if (!identity)
                check_source(job, program, timing, position, sources[i]);
        }
    }
}

static void check_stores(struct vgpu_job *job, const struct mali_gp_step *step,
                         struct timing *timing, uint32_t position)
{
    for (unsigned i = 0; i < 4; i++) {
        const struct gpir_store *store = &step->instruction.stores[i / 2];
        enum gpir_unit unit = step->instruction.stored[i];
        if (unit == GPIR_NO_UNIT)
            continue;
        if (!step->counts[unit] || step->opcodes[unit] == GPIR_COMPLEX1)
            vgpu_violation(job, "a store's unit has no result in this instruction");
        if (store->temporary)
            vgpu_violation(job, "temporaries are not simulated");
        if (!store->varying)
            timing->stored[store->index][i] = position + 1;
    }
}

void mali_gp_load(struct vgpu_job *job, struct mali_gp_program *program, uint32_t address,
                  uint32_t count)
{
    bool starts[GPIR_MAX_INSTRUCTIONS + 1] = {false};
    struct timing timing = {0};
    if (count < 1 || count > GPIR_MAX_INSTRUCTIONS)
        vgpu_violation(job, "a vertex program has 1 to %d instructions, not %u",
                       GPIR_MAX_INSTRUCTIONS, count);
    program->words = vgpu_memory(job, address, (uint64_t)count * GPIR_WORDS * sizeof(uint32_t),
                                 VGPU_READ, "vertex program");
    program->count = count;
    program->attributes = program->last_attribute_load = program->uniform_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct gpir_instruction *instruction = &program->steps[i].instruction;
        const uint32_t *words = program->words + (size_t)i * GPIR_WORDS;
        uint32_t again[GPIR_WORDS];
        stand_at(job, program, i);
        program->steps[i].reads_uniform = false;
        const char *error = gpir_decode(words, instruction);
        if (error)
            vgpu_violation(job, "%s", error);
        if (gpir_encode(instruction, again) || memcmp(again, words, sizeof(again)) != 0)
            vgpu_violation(job, "the instruction does not encode to itself again");
        if (instruction->branches && instruction->target > count)
            vgpu_violation(job, "the branch leaves the program");
        if (instruction->uniform_offset != GPIR_NO_OFFSET)
            vgpu_violation(job, "address registers are not simulated");
        if (instruction->branches)
            starts[i + 1] = starts[instruction->target] = true;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct mali_gp_step *step = &program->steps[i];
        stand_at(job, program, i);
        timing.start = starts[i] ? i : timing.start;
        check_units(job, program, &timing, i);
        check_stores(job, step, &timing, i);
        if (step->instruction.branches && !step->counts[GPIR_PASS_UNIT])
            vgpu_violation(job, "the branch has no condition");
    }
    mali_place(job)->instruction = NULL;
}

/* The complex unit gives the whole result here, so its helper operations only pass it on. */
static float operate(enum gpir_opcode opcode, float a, float b, float c)
{
    switch (opcode) {
    case GPIR_ADD:
        return a + b;
    case GPIR_MUL:
        return a * b;
    case GPIR_FLOOR:
        return floorf(a);
    case GPIR_SIGN:
        return (float)((a > 0) - (a < 0));
    case GPIR_GE:
        return a >= b;
    case GPIR_LT:
        return a < b;
    case GPIR_MIN:
        return fminf(a, b);
    case GPIR_MAX:
        return fmaxf(a, b);
    case GPIR_SELECT:
        return b != 0 ? c : a;
    case GPIR_COMPLEX2:
        return POISON;
    case GPIR_EXP2:
        return exp2f(a);
    case GPIR_LOG2:
        return log2f(a);
    case GPIR_RSQRT:
        return 1 / sqrtf(a);
    case GPIR_RCP:
        return 1 / a;
    default:
        return a;
    }
}

static void run_units(const struct mali_gp_step *step, const float values[VALUES],
                      float results[GPIR_NO_UNIT])
{
    for (unsigned unit = 0; unit < GPIR_NO_UNIT; unit++) {
        if (!step->counts[unit])
            continue;
        const uint8_t *sources = step->sources[unit];
        float a = values[sources[0]], b = values[sources[1]];
        if (unit < GPIR_PASS_UNIT) {
            a = step->instruction.negate[unit][0] ? -a : a;
            b = step->instruction.negate[unit][1] ? -b : b;
        }
        results[unit] = operate(step->opcodes[unit], a, b, values[sources[2]]);
    }
}

void mali_gp_run(struct vgpu_job *job, const struct mali_gp_program *program,
                 struct mali_gp_vertex *vertex)
{
    float registers[GPIR_REGISTERS][4], values[VALUES] = {[ONE] = 1}, results[GPIR_NO_UNIT] = {0};
    const size_t vector = sizeof(registers[0]);
    for (unsigned i = 0; i < GPIR_REGISTERS; i++)
        for (unsigned component = 0; component < 4; component++)
            registers[i][component] = vertex->outputs[i][component] = POISON;

    uint32_t steps = 0;
    for (uint32_t position = 0; position < program->count; steps++) {
        const struct mali_gp_step *step = &program->steps[position++];
        const struct gpir_instruction *instruction = &step->instruction;
        if (steps == MALI_MAX_STEPS)
            vgpu_hang(job, "a vertex program does not end");
        memcpy(&values[GPIR_LAST_FIRST_LOAD], &values[GPIR_FIRST_LOAD], vector);
        memcpy(&values[GPIR_FIRST_LOAD],
               (instruction->loads_attribute ? vertex->attributes
                                             : registers)[instruction->first_load],
               vector);
        memcpy(&values[GPIR_SECOND_LOAD], registers[instruction->second_load], vector);
        if (step->reads_uniform)
            memcpy(&values[GPIR_UNIFORM], vertex->uniforms[instruction->uniform], vector);

        run_units(step, values, results);

        memcpy(&values[GPIR_EARLIER], &values[GPIR_LAST], vector);
        values[GPIR_EARLIER_PASS] = values[GPIR_LAST + GPIR_PASS_UNIT];
        memcpy(&values[GPIR_LAST], results, sizeof(results));
        for (unsigned i = 0; i < 4; i++) {
            const struct gpir_store *store = &instruction->stores[i / 2];
            if (instruction->stored[i] != GPIR_NO_UNIT)
                (store->varying ? vertex->outputs : registers)[store->index][i] =
                    results[instruction->stored[i]];
        }
        if (instruction->branches && results[GPIR_PASS_UNIT] != 0)
            position = instruction->target;
    }
    job->counters.vertex_instructions += steps;
}
