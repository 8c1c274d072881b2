/*
 * A discard only sets a variable, so its lane runs on as a helper. Such a lane leaves each later
 * loop at once: a shader may rely on a discard to end one, or to keep bad values out of one.
 */
#include "compiler/kernel/lowering.h"

static bool holds_discard(const struct ir_block *block)
{
    ir_walk (instr, block) {
        if (instr->op == IR_OP_DISCARD)
            return true;
    }
    return false;
}

static void leave_if_set(struct ir_shader *shader, struct ir_instr *loop,
                         struct ir_variable *variable)
{
    unsigned count = 0;
    for (const struct ir_instr *result = loop->next; result->op == IR_OP_RESULT;
         result = result->next)
        count++;

    struct ir_builder builder = ir_builder_at_start(shader, loop->blocks[0]);
    struct ir_instr *leave = ir_instr_create(shader, IR_OP_BREAK, IR_TYPE(IR_VOID, 0), count);
    const struct ir_instr *result = loop->next;
    for (unsigned i = 0; i < count; i++, result = result->next)
        leave->sources[i] = ir_zero(&builder, result->type);
    struct ir_block *taken = ir_begin_if(&builder, ir_get(&builder, variable))->blocks[0];
    ir_instr_remove(taken->last);
    ir_instr_insert(taken, NULL, leave);
}

struct ir_variable *kernel_lower_discards(struct kernel_lowering *lowering)
{
    if (!holds_discard(lowering->stage))
        return NULL;
    struct ir_variable *discarded = ir_local(&lowering->each, ir_bool(&lowering->each, false));
    bool seen = false;
    ir_walk (instr, lowering->stage) {
        if (instr->op == IR_OP_LOOP && (seen || holds_discard(instr->blocks[0]))) {
            leave_if_set(lowering->shader, instr, discarded);
        } else if (instr->op == IR_OP_DISCARD) {
            struct ir_builder builder = ir_builder_before(lowering->shader, instr);
            ir_set(&builder, discarded,
                   ir_bor(&builder, ir_get(&builder, discarded), instr->sources[0]));
            ir_instr_remove(instr);
            seen = true;
        }
    }
    return discarded;
}
