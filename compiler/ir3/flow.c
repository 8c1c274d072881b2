/* Turns the edges between blocks into as few branches and jumps as their order allows. */
#include "compiler/ir3/compile.h"

/* A loop of empty blocks has no end to find. */
enum { MAX_HOPS = 64 };

static struct backend_block *past_empty_blocks(struct backend_block *block)
{
    for (unsigned i = 0; i < MAX_HOPS && block && !block->instrs.count && block->successors[0]; i++)
        block = block->successors[0];
    return block;
}

static void drop_unreachable_blocks(struct backend_program *program)
{
    uint32_t count = program->blocks.count;
    bool *reached = UTIL_NEW_ARRAY(program->arena, bool, count);
    UTIL_ARRAY(struct backend_block *) pending = {0};
    reached[0] = reached[count - 1] = true;
    UTIL_PUSH(program->arena, pending, program->blocks.items[0]);
    while (pending.count) {
        const struct backend_block *block = pending.items[--pending.count];
        for (unsigned i = 0; i < 2; i++) {
            struct backend_block *next = block->successors[i];
            if (next && !reached[next->index]) {
                reached[next->index] = true;
                UTIL_PUSH(program->arena, pending, next);
            }
        }
    }
    program->blocks.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (reached[i])
            backend_append_block(program, program->blocks.items[i]);
    }
}

static void end_block(struct backend_program *program, struct backend_block *block)
{
    struct backend_block **successors = block->successors;
    if (!successors[0]) {
        UTIL_PUSH(program->arena, block->instrs, &ir3_node_create(program->arena, IR3_END)->base);
        return;
    }
    if (successors[1]) {
        struct ir3_instruction *branch =
            &ir3_node(block->instrs.items[block->instrs.count - 1])->machine;
        if (successors[1]->index == block->index + 1) {
            struct backend_block *taken = successors[0];
            successors[0] = successors[1];
            successors[1] = taken;
            branch->sources[0].negate ^= true;
        }
        branch->offset = (int32_t)successors[1]->index;
    }
    if (successors[0]->index != block->index + 1) {
        struct ir3_node *jump = ir3_node_create(program->arena, IR3_JUMP);
        jump->machine.offset = (int32_t)successors[0]->index;
        UTIL_PUSH(program->arena, block->instrs, &jump->base);
    }
}

/* A killed fragment runs on, and might never leave a loop (Mesa's ir3_legalize.c). */
static void leave_after_kills(struct backend_program *program, struct backend_block *block,
                              uint32_t exit)
{
    __typeof__(block->instrs) old = block->instrs;
    block->instrs = (__typeof__(block->instrs)){0};
    for (uint32_t i = 0; i < old.count; i++) {
        UTIL_PUSH(program->arena, block->instrs, old.items[i]);
        if (ir3_node(old.items[i])->machine.opcode != IR3_KILL)
            continue;
        struct ir3_node *branch = ir3_node_create(program->arena, IR3_BR);
        branch->base.sources[0] = old.items[i]->sources[0];
        branch->machine.offset = (int32_t)exit;
        UTIL_PUSH(program->arena, block->instrs, &branch->base);
    }
}

void ir3_finish_flow(struct ir3_context *context)
{
    struct backend_program *program = &context->program;
    /* The end gets a block of its own, which killed fragments can branch to. */
    struct backend_block *exit = UTIL_NEW(program->arena, struct backend_block);
    program->blocks.items[program->blocks.count - 1]->successors[0] = exit;
    backend_append_block(program, exit);
    for (uint32_t i = program->blocks.count; i--;) {
        struct backend_block **successors = program->blocks.items[i]->successors;
        successors[0] = past_empty_blocks(successors[0]);
        successors[1] = past_empty_blocks(successors[1]);
    }
    drop_unreachable_blocks(program);

    bool loop_ahead = false;
    for (uint32_t i = program->blocks.count; i--;) {
        struct backend_block *block = program->blocks.items[i];
        end_block(program, block);
        for (unsigned k = 0; k < 2; k++)
            loop_ahead |= block->successors[k] && block->successors[k]->index <= i;
        if (loop_ahead && context->code->fragment.discards)
            leave_after_kills(program, block, exit->index);
    }
}
