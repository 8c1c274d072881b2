/* Turns machine code into steps, once for each shader, and ties it to the state of a draw. */
#include "tools/vgpu/adreno/shader.h"

#include "util/hash.h"

#include <stdlib.h>

#define MAX_INSTRUCTIONS 65536

static void add_reads(struct adreno *gpu, struct adreno_step *step,
                      const struct ir3_operand *operand, unsigned first, unsigned count)
{
    if (operand->kind >= IR3_RELATIVE_REGISTER)
        step->reads[step->read_count++] = IR3_A0;
    for (unsigned i = first; operand->kind == IR3_REGISTER && i < first + count; i++) {
        unsigned number = operand->value + i;
        if (number >= IR3_REGISTERS && (number < IR3_P0 || number >= IR3_NO_REGISTER || i))
            adreno_fail(gpu, "register %u cannot be read", number / 4);
        step->reads[step->read_count++] = adreno_slot(number, operand->half);
    }
}

static void add_writes(struct adreno *gpu, struct adreno_step *step, unsigned mask)
{
    const struct ir3_operand *operand = &step->in.destination;
    if (operand->kind == IR3_RELATIVE_REGISTER) {
        step->reads[step->read_count++] = IR3_A0;
        return;
    }
    bool arithmetic = ir3_opcodes[step->in.opcode].category <= 3;
    util_for_each_bit (i, operand->value == IR3_NO_REGISTER ? 0 : mask) {
        unsigned number = operand->value + i;
        bool special = (number == IR3_A0 && operand->half) || number / 4 == IR3_P0 / 4;
        if (number >= IR3_REGISTERS && !(special && arithmetic))
            adreno_fail(gpu, "register %u cannot be written so", number / 4);
        step->writes[step->write_count++] = adreno_slot(number, operand->half);
    }
}

static void list_texture_operands(struct adreno *gpu, struct adreno_step *step)
{
    const struct ir3_instruction *in = &step->in;
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    unsigned dimensions = in->three_d ? 3 : 2;
    if (info->flags & IR3_SAMPLER) {
        add_reads(gpu, step, &in->sources[0], 0,
                  dimensions + in->shadow + in->array + in->projected);
        if (in->opcode == IR3_SAMGQ && step->read_count > ADRENO_GRADIENTS_START)
            adreno_fail(gpu, "the coordinates leave no room for the gradients");
        if (in->opcode == IR3_SAMGQ)
            add_reads(gpu, step, &in->sources[0], ADRENO_GRADIENTS_START, 2 * dimensions);
        add_reads(gpu, step, &in->sources[1], 0,
                  (in->has_offset ? dimensions : 0) + info->sources - 1);
    } else if (info->flags & IR3_TEXTURE) {
        add_reads(gpu, step, &in->sources[0], 0, info->sources);
    } else {
        util_for_each_bit (i, in->write_mask)
            add_reads(gpu, step, &in->sources[0], i, 1);
    }
    if (in->indirect)
        add_reads(gpu, step, &in->sources[2], 0, 2);
    add_writes(gpu, step, in->write_mask);
}

static void list_operands(struct adreno *gpu, struct adreno_step *step)
{
    const struct ir3_instruction *in = &step->in;
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    step->late_read = ADRENO_MAX_READS;
    if (info->category == 5) {
        list_texture_operands(gpu, step);
    } else if (info->category == 6) {
        if (in->count < 1 || in->count > 4 || ir3_type_is_half(in->type))
            adreno_fail(gpu, "only 1 to 4 words of memory are simulated");
        for (unsigned i = 0; i < info->sources; i++)
            add_reads(gpu, step, &in->sources[i], 0, i ? in->count : 1);
        if (!(info->flags & IR3_STORES))
            add_writes(gpu, step, (1 << in->count) - 1);
    } else if (in->opcode == IR3_BARY_F) {
        if (in->sources[0].kind != IR3_IMMEDIATE || in->sources[1].kind != IR3_REGISTER ||
            in->sources[1].half)
            adreno_fail(gpu, "bary.f takes an immediate and two full registers");
        /* Without a destination, it only carries (ei). */
        if (in->destination.value != IR3_NO_REGISTER)
            add_reads(gpu, step, &in->sources[1], 0, 2);
        add_writes(gpu, step, 1);
    } else {
        for (unsigned i = 0; i < info->sources; i++) {
            if (i == 2 && (info->flags & IR3_LATE_ADDEND) && in->sources[i].kind == IR3_REGISTER)
                step->late_read = step->read_count;
            add_reads(gpu, step, &in->sources[i], 0, 1);
        }
        if (info->category)
            add_writes(gpu, step, 1);
    }
}

static unsigned executions(const struct ir3_instruction *in)
{
    return in->opcode == IR3_NOP ? 1 : 1 + in->repeat;
}

static void add_steps(struct adreno *gpu, struct adreno_program *program, struct adreno_step step)
{
    struct ir3_instruction *in = &step.in;
    if (in->repeat && ir3_opcodes[in->opcode].category == 0 && in->opcode != IR3_NOP)
        adreno_fail(gpu, "of the flow instructions, only nop repeats");
    /* Mesa doubts that a3xx has the nops that an instruction can carry. */
    step.cycles =
        1 + (in->opcode == IR3_NOP ? in->repeat : 0) + (gpu->generation == MSM_A4XX ? in->nops : 0);
    bool ends_input = in->end_input;
    for (unsigned left = executions(in); left--;) {
        struct adreno_step *added = &program->steps[program->step_count++];
        in->end_input = ends_input && !left;
        *added = step;
        list_operands(gpu, added);
        in->destination.value++;
        for (unsigned i = 0; i < 3; i++)
            in->sources[i].value += in->sources[i].increment;
        in->ss = in->sy = in->jump_target = false;
    }
}

static void summarize(struct adreno_program *program, const struct adreno_step *step)
{
    enum ir3_opcode opcode = step->in.opcode;
    program->kills |= opcode == IR3_KILL;
    program->reads_varyings |= opcode == IR3_BARY_F || opcode == IR3_LDLV;
    program->derives |= opcode == IR3_SAM || opcode == IR3_SAMB || opcode == IR3_GETLOD ||
                        opcode == IR3_DSX || opcode == IR3_DSY;
    for (unsigned i = 0; i < step->read_count + step->write_count; i++) {
        unsigned slot = i < step->read_count ? step->reads[i] : step->writes[i - step->read_count];
        unsigned *footprint = &program->footprint[slot / ADRENO_HALF];
        if (slot % ADRENO_HALF < IR3_REGISTERS)
            *footprint = UTIL_MAX(*footprint, slot % ADRENO_HALF + 1);
    }
}

/* Decodes up to the `end` that no branch passes. Returns the number of instructions. */
static size_t decode(struct adreno *gpu, enum msm_stage stage, const uint32_t *words, size_t count,
                     struct adreno_step *decoded)
{
    int64_t furthest = 0;
    for (size_t i = 0; i < count; i++) {
        struct adreno_step *step = &decoded[i];
        step->position = i;
        memcpy(&step->word, words + 2 * i, sizeof(step->word));
        adreno_stand_at(gpu, stage, step);
        const char *error = ir3_decode(step->word, &step->in);
        if (error)
            adreno_fail(gpu, "%s", error);
        int64_t target = (int64_t)i + step->in.offset;
        if (ir3_opcodes[step->in.opcode].flags & IR3_BRANCHES) {
            if (target < 0 || target >= (int64_t)count)
                adreno_fail(gpu, "the branch leaves the shader");
            furthest = UTIL_MAX(furthest, target);
        }
        if (step->in.opcode == IR3_END && furthest <= (int64_t)i)
            return i + 1;
    }
    adreno_fail(gpu, "the shader has no end within its length");
}

static struct adreno_program *find_program(struct adreno *gpu, enum msm_stage stage)
{
    size_t count, step_count = 0;
    const uint32_t *words = adreno_code(gpu, stage, adreno_code_is_buffered(gpu, stage), &count);
    if (count > MAX_INSTRUCTIONS)
        adreno_fail(gpu, "the shader is longer than %d instructions", MAX_INSTRUCTIONS);
    uint64_t hash = util_hash(words, 8 * count);
    /* The stages have halves of their own, so that one cannot evict the other within a draw. */
    struct adreno_program **entry = &gpu->programs[hash % (ADRENO_CACHED_PROGRAMS / 2) * 2 + stage];
    if (*entry && (*entry)->hash == hash && (*entry)->word_count == count)
        return *entry;

    struct adreno_step *decoded = vgpu_scratch(gpu->job, count * sizeof(*decoded));
    size_t length = decode(gpu, stage, words, count, decoded);
    unsigned *first_steps = vgpu_scratch(gpu->job, length * sizeof(*first_steps));
    for (size_t i = 0; i < length; i++) {
        first_steps[i] = step_count;
        step_count += executions(&decoded[i].in);
    }
    free(*entry);
    struct adreno_program *program = *entry =
        calloc(1, sizeof(*program) + step_count * (sizeof(*program->steps) + sizeof(uint64_t)));
    if (!program)
        adreno_fail(gpu, "the simulator is out of memory");
    program->word_count = SIZE_MAX; /* until it has passed */
    program->waiting = (uint64_t *)(program->steps + step_count);
    for (size_t i = 0; i < length; i++) {
        adreno_stand_at(gpu, stage, &decoded[i]);
        if (ir3_opcodes[decoded[i].in.opcode].flags & IR3_BRANCHES)
            decoded[i].target = first_steps[(int64_t)i + decoded[i].in.offset];
        add_steps(gpu, program, decoded[i]);
    }
    for (size_t i = 0; i < step_count; i++)
        summarize(program, &program->steps[i]);
    adreno_check_hazards(gpu, stage, program);
    adreno_stand_at(gpu, stage, NULL);
    program->hash = hash;
    program->word_count = count;
    return program;
}

void adreno_thread_begin(struct adreno *gpu, struct adreno_thread *thread, enum msm_stage stage)
{
    const char *name = adreno_stage_name(stage);
    struct adreno_program *program = find_program(gpu, stage);
    thread->gpu = gpu;
    thread->stage = stage;
    thread->program = program;
    thread->inputs = (struct adreno_set){0};
    thread->textures_ready = thread->samplers_ready = 0;
    thread->constant_count = adreno_field_at(gpu, MSM_HLSQ_STAGE_CONTROL_CONSTLENGTH, stage) *
                             (gpu->generation == MSM_A3XX ? 4 : 16);
    for (unsigned half = 0; half < 2; half++) {
        unsigned declared = 4 * adreno_field_at(gpu,
                                                half ? MSM_SP_CTRL0_HALFREGFOOTPRINT
                                                     : MSM_SP_CTRL0_FULLREGFOOTPRINT,
                                                stage);
        if (program->footprint[half] > declared || declared > IR3_REGISTERS)
            adreno_fail(gpu, "the %s shader uses %u %s registers, but declares %u", name,
                        UTIL_DIVIDE_UP(program->footprint[half], 4), half ? "half" : "full",
                        declared / 4);
        thread->footprint[half] = declared;
        for (unsigned number = 0; number < declared; number++)
            for (unsigned lane = 0; lane < ADRENO_LANES; lane++)
                thread->registers[adreno_slot(number, half)][lane].u =
                    half ? (uint16_t)ADRENO_RUBBISH : ADRENO_RUBBISH;
    }
    if (stage == MSM_VERTEX_STAGE && (program->kills || program->reads_varyings))
        adreno_fail(gpu, "the vertex shader kills, or reads varyings");
    if (stage == MSM_FRAGMENT_STAGE && program->derives &&
        !adreno_field_at(gpu, MSM_SP_CTRL0_PIXLODENABLE, stage))
        adreno_fail(gpu, "the fragment shader takes derivatives without SP_CTRL0.PIXLODENABLE");
}

void adreno_thread_list(const struct adreno_thread *thread)
{
    const struct adreno_program *program = thread->program;
    size_t count = program->steps[program->step_count - 1].position + 1;
    uint64_t *words = vgpu_scratch(thread->gpu->job, count * sizeof(*words));
    struct vgpu_shader shader = {.stage = adreno_stage_name(thread->stage),
                                 .bytes = count * sizeof(*words),
                                 .registers =
                                     (float)(2 * thread->footprint[0] + thread->footprint[1]) / 8};
    for (size_t i = 0; i < program->step_count; i++) {
        shader.instructions += program->steps[i].cycles;
        words[program->steps[i].position] = program->steps[i].word;
    }
    ir3_disassemble(&shader.listing, words, count);
    vgpu_list_shader(thread->gpu->job, &shader);
}

int adreno_thread_input(struct adreno_thread *thread, uint32_t number, bool half, unsigned count)
{
    if (number == IR3_NO_REGISTER)
        return -1;
    if (number + count > thread->footprint[half])
        adreno_fail(thread->gpu,
                    "an input of the %s shader, in register %u, is past those declared",
                    adreno_stage_name(thread->stage), (number + count - 1) / 4);
    for (unsigned i = 0; i < count; i++)
        adreno_add(&thread->inputs, adreno_slot(number + i, half));
    return (int)adreno_slot(number, half);
}

void adreno_thread_check_inputs(struct adreno_thread *thread)
{
    const struct adreno_program *program = thread->program;
    uint64_t missing = 0;
    for (size_t i = 0; i < UTIL_COUNT(program->inputs.bits); i++)
        missing |= program->inputs.bits[i] & ~thread->inputs.bits[i];
    for (const struct adreno_step *step = program->steps; missing; step++) {
        for (unsigned i = 0; i < step->read_count; i++) {
            unsigned slot = step->reads[i];
            if (!adreno_has(&program->inputs, slot) || adreno_has(&thread->inputs, slot))
                continue;
            adreno_stand_at(thread->gpu, thread->stage, step);
            adreno_fail(thread->gpu, "%s is read, but nothing has written it",
                        ADRENO_SLOT_NAME(slot));
        }
    }
}

unsigned adreno_thread_output(struct adreno_thread *thread, uint32_t number, bool half,
                              const char *what)
{
    if (number >= IR3_REGISTERS)
        adreno_fail(thread->gpu, "the %s is in no register", what);
    unsigned slot = adreno_slot(number, half);
    if (adreno_has(&thread->program->pending, slot))
        adreno_fail(thread->gpu, "the shader ends without (ss) or (sy) for the %s", what);
    return slot;
}
