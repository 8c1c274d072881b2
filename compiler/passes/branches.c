/* The steps of pass_simplify() that work on ifs, loops, and the values that leave them. */
#include "compiler/passes/simplify.h"

/* Puts a branch's code after its if. Code that this leaves unreachable is removed. */
static void move_out(struct ir_instr *branch, struct ir_block *side)
{
    if (side->last->op == IR_OP_YIELD) {
        pass_forward_results(branch, side->last);
    } else {
        while (branch->next)
            ir_instr_remove(branch->next);
    }
    pass_move_rest(side->first, branch->block, branch->next);
}

bool pass_take_known_branch(struct ir_instr *branch)
{
    struct ir_ref *condition = &branch->sources[0];
    if (condition->instr->op == IR_OP_BNOT) {
        struct ir_block *first = branch->blocks[0];
        branch->blocks[0] = branch->blocks[1];
        branch->blocks[1] = first;
        *condition = ir_channel(condition->instr->sources[0], condition->swizzle[0]);
        return true;
    }
    if (!ir_is_constant(*condition))
        return false;
    move_out(branch, branch->blocks[!ir_constant_at(*condition, 0).u]);
    ir_instr_remove(branch);
    return true;
}

/* When one branch jumps away, the other may as well follow the if. */
bool pass_unnest_branch(struct pass_simplifier *simplifier, struct ir_instr *branch)
{
    /* A kernel's loads rely on the branch that they stand in. */
    if (simplifier->shader->properties.lanes || branch->flags & IR_KEEP)
        return false;
    enum ir_op first = branch->blocks[0]->last->op, second = branch->blocks[1]->last->op;
    if (first == IR_OP_YIELD && second == IR_OP_YIELD)
        return false;
    bool move_first = first == IR_OP_YIELD || (first == IR_OP_CONTINUE && second != IR_OP_YIELD);
    struct ir_block *side = branch->blocks[!move_first];
    if (side->first->op == IR_OP_YIELD && !side->first->source_count)
        return false;
    move_out(branch, side);
    struct ir_builder builder = ir_builder_at_end(simplifier->shader, side);
    ir_emit(&builder, IR_OP_YIELD, IR_TYPE(IR_VOID, 0), 0, NULL);
    return true;
}

/* The one value from outside the construct that all of `senders` pass to a merge, if there is one.
 * A parameter that is passed to itself does not count. */
static struct ir_ref only_value(const pass_instr_list *senders, struct ir_instr *merge,
                                const struct ir_instr *construct)
{
    struct ir_ref only = IR_NONE;
    for (unsigned i = 0; i < senders->count; i++) {
        struct ir_ref value = pass_origin(senders->items[i]->sources[merge->position]);
        if (ir_ref_equal(value, ir_whole(merge)))
            continue;
        if (only.instr ? !pass_same_value(only, value) : pass_is_inside(value.instr, construct))
            return IR_NONE;
        if (!only.instr)
            only = value;
    }
    return only;
}

static bool remove_trivial(const pass_instr_list *senders, struct ir_instr *first, enum ir_op op,
                           const struct ir_instr *construct)
{
    unsigned count = 0;
    bool changed = false;
    pass_for_each_of (merge, first, op) {
        struct ir_ref value = only_value(senders, merge, construct);
        if (value.instr) {
            ir_replace(merge, value);
            changed = true;
            continue;
        }
        for (unsigned i = 0; i < senders->count; i++)
            senders->items[i]->sources[count] = senders->items[i]->sources[merge->position];
        merge->position = count++;
    }
    for (unsigned i = 0; i < senders->count; i++)
        senders->items[i]->source_count = count;
    return changed;
}

bool pass_remove_trivial_merges(struct pass_simplifier *simplifier, struct ir_instr *construct)
{
    bool is_loop = construct->op == IR_OP_LOOP, changed = false;
    if (is_loop && construct->source_count) {
        pass_instr_list senders = pass_find_jumps(simplifier->arena, construct, IR_OP_CONTINUE);
        UTIL_PUSH(simplifier->arena, senders, construct);
        changed = remove_trivial(&senders, construct->blocks[0]->first, IR_OP_PARAMETER, construct);
        simplifier->stale |= changed;
    }
    if (construct->next->op == IR_OP_RESULT) {
        pass_instr_list senders =
            pass_find_jumps(simplifier->arena, construct, is_loop ? IR_OP_BREAK : IR_OP_YIELD);
        changed |= remove_trivial(&senders, construct->next, IR_OP_RESULT, construct);
    }
    return changed;
}
