/*
 * Vertex programs. The processor has no interlocks, so a result that is read too early or too late
 * is garbage on silicon. Loading a program finds such reads within each run of straight code, and
 * complex functions whose steps are out of order. Temporaries and addresses are checked as it runs.
 */
#include "tools/vgpu/mali/geometry.h"

#include <math.h>
#include <string.h>

/* In registers and outputs that were not written. Mesa may read them for undefined values. */
#define POISON 12345.0f

/* Sources, and after them the constants that an identity stands for. */
enum { ZERO = GPIR_SOURCE_COUNT, ONE, VALUES };

/* What a result is. Only a whole one is a number that a program may use. */
enum form { WHOLE, BEFORE_EXP2, PARTIAL, PARTIAL_EXP2, PARTIAL_LOG2, SECOND, BEFORE_POSTLOG2 };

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

static enum form check_source(struct vgpu_job *job, struct mali_gp_program *program,
                              const struct timing *timing, uint32_t position,
                              enum gpir_source source)
{
    struct mali_gp_step *step = &program->steps[position];
    if (source < GPIR_UNIFORM) {
        check_load(job, program, timing, position, source);
        return WHOLE;
    }
    if (source < GPIR_LAST) {
        step->reads_uniform = true;
        if (step->instruction.uniform_offset != GPIR_NO_OFFSET)
            vgpu_cover("gp load with an address register");
        program->uniform_count = UTIL_MAX(program->uniform_count, step->instruction.uniform + 1);
        return WHOLE;
    }
    uint32_t age = source >= GPIR_EARLIER_PASS && source < GPIR_LAST_FIRST_LOAD ? 2 : 1;
    if (source == GPIR_UNUSED || position < timing->start + age)
        vgpu_violation(job, "a source is unused, or comes from before a branch or its target");
    if (source >= GPIR_LAST_FIRST_LOAD) {
        check_load(job, program, timing, position - 1, source);
        return WHOLE;
    }
    enum gpir_unit unit = source == GPIR_EARLIER_PASS ? GPIR_PASS_UNIT : source % 8;
    const struct mali_gp_step *producer = step - age;
    if (!producer->counts[unit] || (age == 1 && producer->opcodes[unit] == GPIR_COMPLEX1))
        vgpu_violation(job, "a source has no result from instruction %u", position - age);
    return producer->forms[unit];
}

/* Follows the sequences of opcodes.def. A move passes any part on, but for the one that Mesa never
 * moves. */
static enum form check_forms(struct vgpu_job *job, enum gpir_opcode opcode, const enum form in[4],
                             bool is_move)
{
    enum form wanted[4] = {WHOLE}, result = WHOLE;
    if (is_move && in[0] != BEFORE_POSTLOG2)
        return in[0];
    if (opcode == GPIR_PREEXP2) {
        result = BEFORE_EXP2;
    } else if (opcode >= GPIR_EXP2 && opcode <= GPIR_RCP) {
        wanted[0] = opcode == GPIR_EXP2 ? BEFORE_EXP2 : WHOLE;
        result = opcode == GPIR_EXP2 ? PARTIAL_EXP2 : opcode == GPIR_LOG2 ? PARTIAL_LOG2 : PARTIAL;
    } else if (opcode == GPIR_COMPLEX2) {
        wanted[0] = wanted[1] = in[0] == BEFORE_EXP2 ? BEFORE_EXP2 : WHOLE;
        result = SECOND;
    } else if (opcode == GPIR_COMPLEX1) {
        wanted[0] = wanted[2] = in[0] == PARTIAL_EXP2 || in[0] == PARTIAL_LOG2 ? in[0] : PARTIAL;
        wanted[1] = SECOND;
        wanted[3] = in[0] == PARTIAL_EXP2 ? BEFORE_EXP2 : WHOLE;
        result = in[0] == PARTIAL_LOG2 ? BEFORE_POSTLOG2 : WHOLE;
    } else if (opcode == GPIR_POSTLOG2) {
        wanted[0] = BEFORE_POSTLOG2;
    }
    if (memcmp(in, wanted, sizeof(wanted)) != 0)
        vgpu_violation(job, "%s reads the wrong part of a complex function's sequence",
                       gpir_opcodes[opcode].text);
    return result;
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
        if (!count)
            continue;
        if (opcode == GPIR_CLAMP)
            vgpu_violation(job, "%s is not simulated", gpir_opcodes[opcode].text);
        vgpu_cover("gp opcode %s", gpir_opcodes[opcode].text);
        step->writes_memory |= opcode >= GPIR_SET_STORE_ADDRESS;
        enum form forms[4] = {WHOLE};
        bool is_move = opcode == GPIR_PASS || opcode == GPIR_MOV;
        for (unsigned i = 0; i < count; i++) {
            bool identity =
                (opcode == GPIR_ADD || opcode == GPIR_MUL) && gpir_is_identity(sources[i], i);
            step->sources[unit][i] = !identity ? sources[i] : opcode == GPIR_ADD ? ZERO : ONE;
            is_move |= identity;
            if (!identity)
                forms[i] = check_source(job, program, timing, position, sources[i]);
        }
        step->forms[unit] = check_forms(job, opcode, forms, is_move);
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
        if (!step->counts[unit] || step->opcodes[unit] == GPIR_COMPLEX1 ||
            step->opcodes[unit] >= GPIR_SET_STORE_ADDRESS)
            vgpu_violation(job, "a store's unit has no result in this instruction");
        if (step->forms[unit] != WHOLE)
            vgpu_violation(job, "a part of a complex function's sequence is stored");
        if (store->temporary && (store->varying || store->index || step->instruction.branches))
            vgpu_violation(job, "a store to a temporary has another place too, or a branch");
        if (store->temporary && (!step->counts[GPIR_COMPLEX_UNIT] ||
                                 step->opcodes[GPIR_COMPLEX_UNIT] != GPIR_SET_STORE_ADDRESS))
            vgpu_violation(job, "a store to a temporary has no address in its instruction");
        if (store->temporary)
            vgpu_cover("gp store to a temporary");
        else if (!store->varying)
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
    program->uses_memory = false;
    for (uint32_t i = 0; i < count; i++) {
        struct gpir_instruction *instruction = &program->steps[i].instruction;
        const uint32_t *words = program->words + (size_t)i * GPIR_WORDS;
        uint32_t again[GPIR_WORDS];
        stand_at(job, program, i);
        program->steps[i].reads_uniform = program->steps[i].writes_memory = false;
        const char *error = gpir_decode(words, instruction);
        if (error)
            vgpu_violation(job, "%s", error);
        if (gpir_encode(instruction, again) || memcmp(again, words, sizeof(again)) != 0)
            vgpu_violation(job, "the instruction does not encode to itself again");
        if (instruction->branches && instruction->target > count)
            vgpu_violation(job, "the branch leaves the program");
        if (instruction->uniform_offset != GPIR_NO_OFFSET && instruction->uniform_offset - 1 > 2)
            vgpu_violation(job, "loads have address registers 1 to 3");
        program->uses_memory |= instruction->uniform_offset != GPIR_NO_OFFSET;
        if (instruction->branches)
            starts[i + 1] = starts[instruction->target] = true;
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct mali_gp_step *step = &program->steps[i];
        stand_at(job, program, i);
        timing.start = starts[i] ? i : timing.start;
        check_units(job, program, &timing, i);
        check_stores(job, step, &timing, i);
        program->uses_memory |= step->writes_memory;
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

static bool same_number(float a, float b)
{
    return a == b || (isnan(a) && isnan(b));
}

/* Returns false if the parts of a complex function were given different arguments. */
static bool run_units(const struct mali_gp_step *step, const float values[VALUES],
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
        if (step->opcodes[unit] == GPIR_COMPLEX1 &&
            !(same_number(a, values[sources[2]]) && same_number(b, values[sources[3]])))
            return false;
    }
    return true;
}

/* Times are counted in instructions run. An address register that was never set has time 0. */
struct memory {
    uint32_t addresses[4], address_ready[4];
    uint32_t ready[GPIR_MAX_UNIFORMS][4];
};

static void load_memory(struct vgpu_job *job, const struct mali_gp_step *step,
                        const struct mali_gp_vertex *vertex, const struct memory *memory,
                        uint32_t now, float loaded[4])
{
    uint32_t index = step->instruction.uniform, offset = step->instruction.uniform_offset;
    if (offset != GPIR_NO_OFFSET) {
        if (!memory->address_ready[offset] || memory->address_ready[offset] > now)
            vgpu_violation(job, "address register %u is used before it has been set", offset);
        index += memory->addresses[offset];
    }
    if (index >= vertex->uniform_count)
        vgpu_violation(job, "the load is of uniform %u, of %u", index, vertex->uniform_count);
    memcpy(loaded, vertex->uniforms[index], sizeof(vertex->uniforms[index]));
    for (unsigned i = 0; i < 4 * GPIR_NO_UNIT; i++) {
        unsigned component = step->sources[i / 4][i % 4] - (unsigned)GPIR_UNIFORM;
        if (i % 4 < step->counts[i / 4] && component < 4 && memory->ready[index][component] > now)
            vgpu_violation(job, "a temporary is loaded before its store has finished");
    }
}

static void write_memory(struct vgpu_job *job, const struct mali_gp_step *step,
                         struct mali_gp_vertex *vertex, struct memory *memory, uint32_t now,
                         const float results[GPIR_NO_UNIT])
{
    unsigned which = step->opcodes[GPIR_COMPLEX_UNIT] - GPIR_SET_STORE_ADDRESS;
    float address = results[GPIR_COMPLEX_UNIT];
    if (!(address >= 0 && address < (float)vertex->uniform_count && address == floorf(address)))
        vgpu_violation(job, "%g is not the address of one of %u uniforms", address,
                       vertex->uniform_count);
    memory->addresses[which] = (uint32_t)address;
    memory->address_ready[which] = now + GPIR_MEMORY_DELAY;
    for (unsigned i = 0; i < 4; i++) {
        enum gpir_unit unit = step->instruction.stored[i];
        if (unit != GPIR_NO_UNIT && step->instruction.stores[i / 2].temporary) {
            vertex->uniforms[memory->addresses[0]][i] = results[unit];
            memory->ready[memory->addresses[0]][i] = now + GPIR_MEMORY_DELAY;
        }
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

    struct memory memory;
    if (program->uses_memory)
        memset(&memory, 0, sizeof(memory));

    uint32_t steps = 0;
    for (uint32_t position = 0; position < program->count; steps++) {
        const struct mali_gp_step *step = &program->steps[position++];
        const struct gpir_instruction *instruction = &step->instruction;
        if (steps == MALI_MAX_STEPS)
            vgpu_hang(job, "a vertex program does not end");
        vgpu_watch(job);
        memcpy(&values[GPIR_LAST_FIRST_LOAD], &values[GPIR_FIRST_LOAD], vector);
        memcpy(&values[GPIR_FIRST_LOAD],
               (instruction->loads_attribute ? vertex->attributes
                                             : registers)[instruction->first_load],
               vector);
        memcpy(&values[GPIR_SECOND_LOAD], registers[instruction->second_load], vector);
        if (step->reads_uniform && program->uses_memory)
            load_memory(job, step, vertex, &memory, steps, &values[GPIR_UNIFORM]);
        else if (step->reads_uniform)
            memcpy(&values[GPIR_UNIFORM], vertex->uniforms[instruction->uniform], vector);

        if (!run_units(step, values, results))
            vgpu_violation(job, "the parts of a complex function have different arguments");
        if (step->writes_memory)
            write_memory(job, step, vertex, &memory, steps, results);

        memcpy(&values[GPIR_EARLIER], &values[GPIR_LAST], vector);
        values[GPIR_EARLIER_PASS] = values[GPIR_LAST + GPIR_PASS_UNIT];
        memcpy(&values[GPIR_LAST], results, sizeof(results));
        for (unsigned i = 0; i < 4; i++) {
            const struct gpir_store *store = &instruction->stores[i / 2];
            if (instruction->stored[i] != GPIR_NO_UNIT && !store->temporary)
                (store->varying ? vertex->outputs : registers)[store->index][i] =
                    results[instruction->stored[i]];
        }
        if (instruction->branches && results[GPIR_PASS_UNIT] != 0)
            position = instruction->target;
    }
    job->counters.vertex_instructions += steps;
}
