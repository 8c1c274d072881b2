/*
 * One walk in order that applies every local simplification to each instruction before it goes on.
 * An instruction's sources are therefore final when it is met, and a chain of any length, in which
 * each step enables the next, collapses in one pass. This file has the walk and copy propagation.
 */
#include "compiler/passes/simplify.h"

static void propagate_copies(struct pass_simplifier *simplifier, struct ir_instr *instr)
{
    ir_for_each_source (source, instr) {
        const struct ir_instr *value = source->instr;
        if (value->replacement.instr || value->op == IR_OP_VECTOR) {
            *source = pass_origin(*source);
            simplifier->changed |= source->instr != value;
        }
    }
}

/* A move, or a vector of the components of one value. */
static bool remove_copy(struct ir_instr *instr)
{
    if (instr->op != IR_OP_MOV && instr->op != IR_OP_VECTOR)
        return false;
    struct ir_ref origin = pass_origin(ir_whole(instr));
    if (origin.instr == instr)
        return false;
    ir_replace(instr, origin);
    return true;
}

/* An operation that gives the same in every component becomes a scalar one. */
static bool narrow_splat(struct ir_shader *shader, struct ir_instr *instr)
{
    if (instr->type.count < 2 || !ir_has(instr, IR_ALU))
        return false;
    struct ir_ref scalars[3];
    for (unsigned i = 0; i < instr->source_count; i++) {
        if (!pass_is_splat(instr->sources[i]))
            return false;
        scalars[i] = ir_channel(instr->sources[i], 0);
    }
    struct ir_builder builder = ir_builder_before(shader, instr);
    builder.flags = instr->flags;
    ir_replace(instr, ir_splat(ir_alu(&builder, instr->op, scalars), instr->type.count));
    return true;
}

static void simplify_block(struct pass_simplifier *simplifier, struct ir_block *block);

static void simplify_construct(struct pass_simplifier *simplifier, struct ir_instr *construct)
{
    for (unsigned i = 0; i < ir_block_count(construct); i++)
        simplify_block(simplifier, construct->blocks[i]);
    if (construct->op == IR_OP_IF)
        simplifier->changed |= pass_unnest_branch(simplifier, construct);
    simplifier->changed |= pass_remove_trivial_merges(simplifier, construct);
}

static bool simplify_instr(struct pass_simplifier *simplifier, struct ir_instr *instr)
{
    if (instr->op == IR_OP_IF)
        return pass_take_known_branch(instr);
    return remove_copy(instr) || pass_fold(simplifier, instr) ||
           narrow_splat(simplifier->shader, instr) || pass_fold_by_range(simplifier, instr) ||
           pass_rewrite(simplifier, instr);
}

static void simplify_block(struct pass_simplifier *simplifier, struct ir_block *block)
{
    uint32_t visible = simplifier->numbering.entries.count;
    for (struct ir_instr *instr = block->first; instr;) {
        struct ir_instr *previous = instr->previous;
        propagate_copies(simplifier, instr);
        if (simplify_instr(simplifier, instr)) {
            simplifier->changed = true;
            instr = previous ? previous->next : block->first;
        } else if (ir_block_count(instr)) {
            simplify_construct(simplifier, instr);
            instr = instr->next;
        } else {
            struct ir_instr *next = instr->next;
            simplifier->changed |= pass_number_value(&simplifier->numbering, instr);
            instr = next;
        }
    }
    pass_numbering_leave(&simplifier->numbering, visible);
}

bool pass_simplify(struct ir_shader *shader, enum pass_rewrites rewrites)
{
    struct util_arena *arena = util_arena_create();
    struct pass_simplifier simplifier = {.shader = shader, .arena = arena, .rewrites = rewrites};
    pass_ranges_init(&simplifier.ranges, arena);
    pass_numbering_init(&simplifier.numbering, shader, arena);
    simplify_block(&simplifier, ir_main(shader));
    if (simplifier.stale)
        ir_resolve_all(shader);
    util_arena_destroy(arena);
    return simplifier.changed;
}
