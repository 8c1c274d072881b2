/*
 * Removes loops that never repeat, which inlining and unrolling leave behind.
 *
 * Where one branch of an if breaks, the rest of the block moves into the other branch. Both then
 * end with the loop's results, and yield them instead. The same lanes run each instruction as did
 * before. A loop in which a branch only sometimes breaks would need a flag, and stays.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/optimize.h"

/* Each early break nests the rest one level deeper. */
enum { MAX_DEPTH = 24 };

static bool holds_jump(const struct ir_block *block, enum ir_op op)
{
    ir_for_each_instr (instr, block) {
        if (instr->op == op || (instr->op == IR_OP_IF && (holds_jump(instr->blocks[0], op) ||
                                                          holds_jump(instr->blocks[1], op))))
            return true;
    }
    return false;
}

static unsigned height(const struct ir_instr *instr)
{
    unsigned tallest = 0;
    for (unsigned i = 0; i < ir_block_count(instr); i++) {
        ir_for_each_instr (child, instr->blocks[i]) {
            unsigned levels = 1 + height(child);
            tallest = UTIL_MAX(tallest, levels);
        }
    }
    return tallest;
}

/* The branch of an if that ends with a break, or -1. */
static int breaking_side(const struct ir_instr *instr)
{
    for (int side = 0; instr->op == IR_OP_IF && side < 2; side++) {
        if (instr->blocks[side]->last->op == IR_OP_BREAK)
            return side;
    }
    return -1;
}

static bool can_nest(const struct ir_block *block, unsigned depth, bool nested)
{
    ir_for_each_instr (instr, block) {
        int side = breaking_side(instr);
        if (nested && depth + height(instr) > MAX_DEPTH)
            return false;
        if (side >= 0) {
            const struct ir_block *other = instr->blocks[!side];
            if (other->last->op != IR_OP_YIELD || holds_jump(other, IR_OP_BREAK) ||
                !can_nest(instr->blocks[side], ++depth, true))
                return false;
            nested = true;
        } else if (instr->op == IR_OP_IF && (holds_jump(instr->blocks[0], IR_OP_BREAK) ||
                                             holds_jump(instr->blocks[1], IR_OP_BREAK))) {
            return false;
        }
    }
    return block->last->op == IR_OP_BREAK;
}

/* Leaves the block's terminator as its only break. */
static void nest(struct ir_shader *shader, struct ir_block *block, const struct ir_instr *loop)
{
    struct ir_instr *branch = block->first;
    while (branch && breaking_side(branch) < 0)
        branch = branch->next;
    if (!branch)
        return;
    struct ir_block *other = branch->blocks[!breaking_side(branch)];
    pass_forward_results(branch, other->last);
    pass_move_rest(branch->next, other, NULL);
    for (unsigned side = 0; side < 2; side++) {
        nest(shader, branch->blocks[side], loop);
        branch->blocks[side]->last->op = IR_OP_YIELD;
    }

    struct ir_builder builder = {.shader = shader, .block = block};
    struct ir_instr *jump =
        ir_instr_create(shader, IR_OP_BREAK, IR_TYPE(IR_VOID, 0), other->last->source_count);
    pass_for_each_result (result, loop) {
        builder.precision = result->precision;
        jump->sources[result->position] =
            pass_emit_merge(&builder, IR_OP_RESULT, result->type, result->position);
    }
    ir_instr_insert(block, NULL, jump);
}

static void remove_loop(struct ir_shader *shader, struct ir_instr *loop)
{
    struct ir_block *body = loop->blocks[0];
    pass_for_each_parameter (parameter, loop)
        ir_replace(parameter, loop->sources[parameter->position]);
    nest(shader, body, loop);
    pass_forward_results(loop, body->last);
    pass_move_rest(body->first, loop->block, loop);
    ir_instr_remove(loop);
}

static bool remove_in_block(struct ir_shader *shader, struct ir_block *block, unsigned depth)
{
    bool changed = false;
    for (struct ir_instr *instr = block->first, *next; instr; instr = next) {
        next = ir_block_count(instr) ? pass_after_results(instr) : instr->next;
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            changed |= remove_in_block(shader, instr->blocks[i], depth + 1);
        if (instr->op == IR_OP_LOOP && !(instr->flags & IR_KEEP) &&
            !holds_jump(instr->blocks[0], IR_OP_CONTINUE) &&
            can_nest(instr->blocks[0], depth, false)) {
            remove_loop(shader, instr);
            changed = true;
        }
    }
    return changed;
}

bool pass_remove_single_loops(struct ir_shader *shader)
{
    bool changed = remove_in_block(shader, ir_main(shader), 0);
    if (changed)
        ir_resolve_all(shader);
    return changed;
}
