/*
 * Precision inference. Arithmetic keeps the precision that the program asked for. An operation that
 * only picks or moves a float commutes with rounding, so it needs no more precision than its
 * sources have, and no more than its readers use.
 */
#include "compiler/passes/optimize.h"

static bool commutes_with_rounding(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_MOV:
    case IR_OP_VECTOR:
    case IR_OP_SELECT:
    case IR_OP_FNEG:
    case IR_OP_FABS:
    case IR_OP_FSAT:
    case IR_OP_FMIN:
    case IR_OP_FMAX:
        return instr->type.base == IR_FLOAT && !(instr->flags & IR_EXACT);
    default:
        return false;
    }
}

static bool relax(struct ir_instr *instr, unsigned precision)
{
    if (precision <= instr->precision)
        return false;
    instr->precision = precision;
    return true;
}

static unsigned source_precision(const struct ir_ref *source)
{
    if (source->instr->type.base != IR_FLOAT)
        return IR_LOW;
    if (source->instr->op != IR_OP_CONSTANT)
        return source->instr->precision;
    /* Multiples of 1/256 up to 2 are exact in every precision. */
    for (unsigned i = 0; i < source->count; i++) {
        float scaled = source->instr->constant[source->swizzle[i]].f * 256;
        if (!(scaled > -512 && scaled < 512) || scaled != (float)(int)scaled)
            return IR_HIGH;
    }
    return IR_LOW;
}

static unsigned reader_precision(const struct ir_shader *shader, const struct ir_instr *reader)
{
    if (reader->op == IR_OP_STORE_OUTPUT)
        return shader->outputs[reader->port.slot].precision;
    bool computes_float =
        reader->type.base == IR_FLOAT && (ir_has(reader, IR_ALU) || reader->op == IR_OP_VECTOR);
    return computes_float ? reader->precision : IR_HIGH;
}

/* `needs` has a bit for each precision at which a value is read. */
static bool infer_from_readers(struct ir_shader *shader, struct ir_block *block, uint8_t *needs)
{
    bool changed = false;
    ir_for_each_instr_reverse (instr, block) {
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            changed |= infer_from_readers(shader, instr->blocks[i], needs);
        if (commutes_with_rounding(instr) && needs[instr->index])
            changed |= relax(instr, __builtin_ctz(needs[instr->index]));
        ir_for_each_source (source, instr)
            needs[source->instr->index] |= 1 << reader_precision(shader, instr);
    }
    return changed;
}

bool pass_infer_precision(struct ir_shader *shader)
{
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        if (!commutes_with_rounding(instr))
            continue;
        unsigned precision = IR_LOW;
        ir_for_each_source (source, instr) {
            unsigned given = source_precision(source);
            precision = UTIL_MIN(precision, given);
        }
        changed |= relax(instr, precision);
    }
    struct util_arena *arena = util_arena_create();
    uint8_t *needs = UTIL_NEW_ARRAY(arena, uint8_t, shader->instr_count);
    changed |= infer_from_readers(shader, ir_main(shader), needs);
    util_arena_destroy(arena);
    return changed;
}
