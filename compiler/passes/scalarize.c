/*
 * Splits vector operations into one for each component. A vector instruction gathers the parts for
 * the readers that still need them together: textures, stores and variables.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/liveness.h"
#include "compiler/passes/optimize.h"

#include <string.h>

static struct ir_ref part(struct ir_ref ref, unsigned channel)
{
    return pass_origin(ir_channel(ref, channel));
}

static struct ir_ref split_reduction(struct ir_builder *builder, const struct ir_instr *instr)
{
    struct ir_ref a = instr->sources[0], b = instr->sources[instr->source_count - 1];
    bool is_dot = instr->op == IR_OP_FDOT;
    struct ir_ref total = is_dot ? ir_fmul(builder, part(a, 0), part(b, 0)) : part(a, 0);
    for (unsigned i = 1; i < a.count; i++) {
        if (is_dot)
            total = ir_fmad(builder, part(a, i), part(b, i), total);
        else
            total = (instr->op == IR_OP_BALL ? ir_band : ir_bor)(builder, total, part(a, i));
    }
    return total;
}

static struct ir_ref split_components(struct ir_builder *builder, const struct ir_instr *instr)
{
    struct ir_ref parts[4];
    for (unsigned i = 0; i < instr->type.count; i++) {
        struct ir_instr *scalar = ir_emit(builder, instr->op, IR_TYPE(instr->type.base, 1),
                                          instr->source_count, instr->sources);
        memcpy(scalar->immediate, instr->immediate, sizeof(scalar->immediate));
        if (instr->op == IR_OP_LOAD_INPUT) {
            scalar->port.component += i;
        } else {
            ir_for_each_source (source, scalar)
                *source = part(*source, i);
        }
        parts[i] = ir_whole(scalar);
    }
    return ir_vector(builder, instr->type.count, parts);
}

static bool split_merges(struct ir_shader *shader, struct ir_instr *first, enum ir_op op)
{
    struct ir_instr *after = first;
    while (after->op == op)
        after = after->next;
    struct ir_builder vectors = ir_builder_before(shader, after);
    unsigned position = 0;
    bool changed = false;
    pass_for_each_of (merge, first, op) {
        if (merge->type.count == 1) {
            merge->position = position++;
            continue;
        }
        struct ir_builder builder = ir_builder_before(shader, merge);
        struct ir_ref parts[4];
        for (unsigned i = 0; i < merge->type.count; i++)
            parts[i] = pass_emit_merge(&builder, op, IR_TYPE(merge->type.base, 1), position++);
        vectors.precision = merge->precision;
        ir_replace(merge, ir_vector(&vectors, merge->type.count, parts));
        changed = true;
    }
    return changed;
}

static void split_passed_values(struct ir_shader *shader, struct ir_instr *instr)
{
    const struct ir_ref *values = instr->sources;
    unsigned count = instr->source_count, total = 0;
    for (unsigned i = 0; i < count; i++)
        total += values[i].count;
    if (total == count)
        return;
    instr->source_count = 0;
    struct ir_ref *scalars = pass_add_sources(shader, instr, total);
    for (unsigned i = 0; i < count; i++) {
        for (unsigned channel = 0; channel < values[i].count; channel++)
            *scalars++ = part(values[i], channel);
    }
}

static bool scalarize_block(struct ir_shader *shader, struct ir_block *block)
{
    bool changed = split_merges(shader, block->first, IR_OP_PARAMETER);
    for (struct ir_instr *instr = block->first, *next; instr; instr = next) {
        ir_for_each_source (source, instr)
            *source = pass_origin(*source);
        if (instr->op == IR_OP_LOOP || ir_has(instr, IR_TERMINATOR))
            split_passed_values(shader, instr);
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            changed |= scalarize_block(shader, instr->blocks[i]);
        if (ir_block_count(instr))
            changed |= split_merges(shader, instr->next, IR_OP_RESULT);
        next = instr->next;

        struct ir_builder builder = ir_builder_before(shader, instr);
        builder.flags = instr->flags;
        if (ir_has(instr, IR_REDUCES))
            ir_replace(instr, split_reduction(&builder, instr));
        else if (instr->type.count > 1 &&
                 (pass_is_componentwise(instr) || instr->op == IR_OP_LOAD_INPUT))
            ir_replace(instr, split_components(&builder, instr));
        changed |= !instr->block;
    }
    return changed;
}

bool pass_scalarize(struct ir_shader *shader)
{
    if (!scalarize_block(shader, ir_main(shader)))
        return false;
    pass_remove_dead_code(shader);
    return true;
}
