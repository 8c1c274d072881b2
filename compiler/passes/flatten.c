/*
 * Turns an if whose branches are cheap and harmless into straight code and selects. Such code gives
 * the same results when it runs for nothing, and a discard takes the condition along.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/optimize.h"

/* About what it costs to test the lanes, keep a mask and mispredict now and then. */
enum { MAX_COST = 16 };

static bool is_worth_flattening(const struct ir_instr *branch)
{
    if (branch->flags & IR_KEEP)
        return false;
    unsigned cost = 0;
    for (unsigned side = 0; side < 2; side++) {
        ir_for_each_instr (instr, branch->blocks[side]) {
            if (instr->op != IR_OP_YIELD && instr->op != IR_OP_DISCARD &&
                ir_has(instr, IR_EFFECT | IR_PINNED | IR_GUARDED | IR_CROSS_LANE))
                return false;
            cost += pass_cost(instr);
            if (cost > MAX_COST)
                return false;
        }
    }
    return true;
}

static void flatten(struct ir_shader *shader, struct ir_instr *branch)
{
    struct ir_builder builder = ir_builder_before(shader, branch);
    struct ir_ref condition = branch->sources[0];
    for (unsigned side = 0; side < 2; side++) {
        struct ir_block *block = branch->blocks[side];
        while (block->first != block->last) {
            struct ir_instr *instr = block->first;
            if (instr->op == IR_OP_DISCARD) {
                struct ir_ref taken = side ? ir_bnot(&builder, condition) : condition;
                instr->sources[0] = ir_band(&builder, taken, instr->sources[0]);
            }
            pass_move(instr, branch->block, branch);
        }
    }
    pass_for_each_result (result, branch) {
        builder.precision = result->precision;
        ir_replace(result, ir_select(&builder, condition,
                                     branch->blocks[0]->last->sources[result->position],
                                     branch->blocks[1]->last->sources[result->position]));
    }
    ir_instr_remove(branch);
}

static bool flatten_block(struct ir_shader *shader, struct ir_block *block)
{
    bool changed = false;
    for (struct ir_instr *instr = block->first, *next; instr; instr = next) {
        ir_resolve_sources(instr);
        next = ir_block_count(instr) ? pass_after_results(instr) : instr->next;
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            changed |= flatten_block(shader, instr->blocks[i]);
        if (instr->op == IR_OP_IF && is_worth_flattening(instr)) {
            flatten(shader, instr);
            changed = true;
        }
    }
    return changed;
}

bool pass_flatten_branches(struct ir_shader *shader)
{
    return flatten_block(shader, ir_main(shader));
}
