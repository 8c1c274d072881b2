/*
 * The shader processor has no interlocks, so a missing delay slot or flag gives wrong values only
 * now and then. These checks follow every path instead, by the rules of Mesa's ir3_delay.c and
 * ir3_legalize.c.
 */
#include "tools/vgpu/adreno/shader.h"

/* What may be true before a step. */
struct facts {
    struct adreno_set written, needs_ss, needs_sy, being_read;
    uint64_t input_open, input_ended, reached;
};

static unsigned category_of(const struct adreno_step *step)
{
    return ir3_opcodes[step->in.opcode].category;
}

static unsigned successors(const struct adreno_program *program, unsigned index, unsigned next[2])
{
    const struct adreno_step *step = &program->steps[index];
    unsigned count = 0;
    if (step->in.opcode != IR3_END && step->in.opcode != IR3_JUMP)
        next[count++] = index + 1;
    if (ir3_opcodes[step->in.opcode].flags & IR3_BRANCHES)
        next[count++] = step->target;
    return count;
}

const char *adreno_slot_name(unsigned slot, char text[static 16])
{
    if (slot == IR3_A0 || slot / 4 == IR3_P0 / 4)
        snprintf(text, 16, "%s.%c", slot == IR3_A0 ? "a0" : "p0", "xyzw"[slot % 4]);
    else
        snprintf(text, 16, "%sr%u.%c", slot >= ADRENO_HALF ? "h" : "", slot % ADRENO_HALF / 4,
                 "xyzw"[slot % 4]);
    return text;
}

static void wait_for_flags(struct facts *facts, const struct adreno_step *step)
{
    if (step->in.ss)
        facts->needs_ss = facts->being_read = (struct adreno_set){0};
    if (step->in.sy)
        facts->needs_sy = (struct adreno_set){0};
}

static void apply(struct facts *facts, const struct adreno_step *step)
{
    const struct ir3_instruction *in = &step->in;
    unsigned category = category_of(step);
    wait_for_flags(facts, step);
    for (unsigned i = 0; i < step->write_count; i++) {
        adreno_add(&facts->written, step->writes[i]);
        if (category >= 4)
            adreno_add(category == 4 || in->opcode == IR3_LDLV ? &facts->needs_ss
                                                               : &facts->needs_sy,
                       step->writes[i]);
    }
    for (unsigned i = 0; category >= 4 && i < step->read_count; i++)
        adreno_add(&facts->being_read, step->reads[i]);
    if (in->destination.kind == IR3_RELATIVE_REGISTER)
        for (unsigned number = 0; number < IR3_REGISTERS; number++)
            adreno_add(&facts->written, adreno_slot(number, in->destination.half));
    if (in->opcode == IR3_BARY_F || in->opcode == IR3_LDLV) {
        facts->input_open = !in->end_input;
        facts->input_ended = in->end_input;
    }
}

static bool merge(struct facts *into, const struct facts *from)
{
    unsigned char *bytes = (unsigned char *)into, added = 0;
    for (size_t i = 0; i < sizeof(*into); i++) {
        added |= ((const unsigned char *)from)[i] & ~bytes[i];
        bytes[i] |= ((const unsigned char *)from)[i];
    }
    return added;
}

static void check_flags(struct adreno *gpu, struct adreno_program *program, struct facts facts,
                        const struct adreno_step *step)
{
    const struct ir3_instruction *in = &step->in;
    wait_for_flags(&facts, step);
    for (unsigned i = 0; i < step->read_count + step->write_count; i++) {
        bool reads = i < step->read_count;
        unsigned slot = reads ? step->reads[i] : step->writes[i - step->read_count];
        if (adreno_has(&facts.needs_ss, slot) || adreno_has(&facts.needs_sy, slot))
            adreno_fail(gpu, "%s is %s without %s for its pending result", ADRENO_SLOT_NAME(slot),
                        reads ? "read" : "written",
                        adreno_has(&facts.needs_ss, slot) ? "(ss)" : "(sy)");
        if (!reads && slot != IR3_A0 && adreno_has(&facts.being_read, slot))
            adreno_fail(gpu, "%s is written without (ss), while it may still be read",
                        ADRENO_SLOT_NAME(slot));
        if (reads && !adreno_has(&facts.written, slot))
            adreno_add(&program->inputs, slot);
    }
    if ((in->opcode == IR3_BARY_F || in->opcode == IR3_LDLV) && facts.input_ended)
        adreno_fail(gpu, "a varying is read after (ei)");
    if ((ir3_opcodes[in->opcode].flags & IR3_BRANCHES) &&
        !program->steps[step->target].in.jump_target)
        adreno_fail(gpu, "the branch's target lacks (jp)");
    if (in->opcode != IR3_END)
        return;
    if (facts.input_open)
        adreno_fail(gpu, "the last read of a varying lacks (ei)");
    for (size_t i = 0; i < UTIL_COUNT(program->pending.bits); i++)
        program->pending.bits[i] |= facts.needs_ss.bits[i] | facts.needs_sy.bits[i];
}

struct result {
    struct adreno *gpu;
    enum msm_stage stage;
    const struct adreno_program *program;
    unsigned slot;
};

/* Follows a result of the arithmetic unit until it is ready. Each call adds to `elapsed`. */
static void check_delay(const struct result *result, unsigned index, unsigned elapsed)
{
    for (unsigned next[2]; elapsed < IR3_DELAY_TO_OTHERS; index = next[0]) {
        const struct adreno_step *step = &result->program->steps[index];
        unsigned category = category_of(step);
        bool arithmetic = category >= 1 && category <= 3 && result->slot != IR3_A0;
        for (unsigned i = 0; i < step->read_count; i++) {
            unsigned delay = !arithmetic            ? IR3_DELAY_TO_OTHERS
                             : i == step->late_read ? IR3_DELAY_TO_LATE_ADDEND
                                                    : IR3_DELAY_TO_ARITHMETIC;
            if (step->reads[i] != result->slot || elapsed >= delay)
                continue;
            adreno_stand_at(result->gpu, result->stage, step);
            adreno_fail(result->gpu, "%s is read after %u of its %u delay slots",
                        ADRENO_SLOT_NAME(result->slot), elapsed, delay);
        }
        for (unsigned i = 0; i < step->write_count; i++)
            if (step->writes[i] == result->slot)
                return;
        elapsed += category <= 3 ? step->cycles : 0;
        unsigned count = successors(result->program, index, next);
        if (count == 0)
            return;
        if (count == 2)
            check_delay(result, next[1], elapsed);
    }
}

void adreno_check_hazards(struct adreno *gpu, enum msm_stage stage, struct adreno_program *program)
{
    struct facts *before = vgpu_scratch(gpu->job, program->step_count * sizeof(*before));
    before[0].reached = true;
    for (bool changed = true; changed;) {
        changed = false;
        for (unsigned index = 0, next[2]; index < program->step_count; index++) {
            struct facts after = before[index];
            apply(&after, &program->steps[index]);
            for (unsigned i = successors(program, index, next); after.reached && i--;)
                changed |= merge(&before[next[i]], &after) && next[i] <= index;
        }
    }
    for (unsigned index = 0; index < program->step_count; index++) {
        const struct adreno_step *step = &program->steps[index];
        if (!before[index].reached)
            continue;
        adreno_stand_at(gpu, stage, step);
        check_flags(gpu, program, before[index], step);
        if (step->write_count && category_of(step) <= 3)
            check_delay(&(struct result){gpu, stage, program, step->writes[0]}, index + 1,
                        step->cycles - 1);
    }
}
