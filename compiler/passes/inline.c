/*
 * Replaces every call with a copy of the function. Arguments and results travel in variables, so
 * only early returns need work: the body goes into a loop that runs once, and a return becomes a
 * break. A return from an inner loop also sets a flag, which is tested after that loop.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/optimize.h"

static bool returns_early(const struct ir_block *body)
{
    ir_walk (instr, body) {
        if (instr->op == IR_OP_RETURN && instr->block != body)
            return true;
    }
    return false;
}

/* Returns whether the block held a return. `loop` is the innermost around it. */
static bool returns_to_breaks(struct ir_shader *shader, struct ir_block *block,
                              const struct ir_instr *loop, struct ir_variable *returned)
{
    bool found = false;
    ir_for_each_instr_safe (instr, block) {
        if (instr->op == IR_OP_IF) {
            found |= returns_to_breaks(shader, instr->blocks[0], loop, returned);
            found |= returns_to_breaks(shader, instr->blocks[1], loop, returned);
        } else if (instr->op == IR_OP_LOOP &&
                   returns_to_breaks(shader, instr->blocks[0], instr, returned)) {
            struct ir_builder builder = ir_builder_before(shader, pass_after_results(instr));
            ir_begin_if(&builder, ir_get(&builder, returned));
            pass_emit_empty_break(&builder, loop);
            ir_instr_remove(builder.before);
            found = true;
        } else if (instr->op == IR_OP_RETURN) {
            struct ir_builder builder = ir_builder_before(shader, instr);
            ir_set(&builder, returned, ir_bool(&builder, true));
            pass_emit_empty_break(&builder, loop);
            ir_instr_remove(instr);
            found = true;
        }
    }
    return found;
}

static void remove_early_returns(struct ir_shader *shader, struct ir_block *body)
{
    struct ir_builder builder = ir_builder_at_start(shader, body);
    struct ir_variable *returned = ir_local(&builder, ir_bool(&builder, false));
    struct ir_instr *loop = ir_emit(&builder, IR_OP_LOOP, IR_TYPE(IR_VOID, 0), 0, NULL);
    pass_move_rest(loop->next, loop->blocks[0], NULL);
    builder.before = NULL;
    ir_emit(&builder, IR_OP_RETURN, IR_TYPE(IR_VOID, 0), 0, NULL);
    returns_to_breaks(shader, loop->blocks[0], loop, returned);
}

bool pass_inline(struct ir_shader *shader)
{
    if (shader->functions.count == 1)
        return false;
    for (unsigned i = 1; i < shader->functions.count; i++) {
        if (returns_early(shader->functions.items[i]->body))
            remove_early_returns(shader, shader->functions.items[i]->body);
    }

    /* The walk goes on into each copy, so a deep chain of calls needs no recursion. */
    struct pass_table copies = {.arena = util_arena_create(), .size = sizeof(struct ir_ref)};
    struct ir_block *body = ir_main(shader);
    for (struct ir_instr *instr = body->first; instr;) {
        if (instr->op != IR_OP_CALL) {
            instr = ir_walk_next(instr, body);
            continue;
        }
        struct ir_instr *call = instr;
        struct ir_builder builder = ir_builder_before(shader, call->next);
        pass_copy_code(&builder, &copies, call->function->body->first);
        instr = call->next;
        ir_instr_remove(call);
    }
    shader->functions.count = 1;
    util_arena_destroy(copies.arena);
    return true;
}
