/* Lays out the blocks so that few instructions are spent on getting from one to another. */
#include "compiler/ppir/compile.h"

static struct ppir_block *next_block(const struct ppir_program *program,
                                     const struct ppir_block *block)
{
    return block->index + 1 < program->blocks.count ? program->blocks.items[block->index + 1]
                                                    : NULL;
}

/* Backwards, so that a forward edge finds its target already led past any empty blocks. */
static void skip_empty_blocks(struct ppir_program *program)
{
    for (uint32_t b = program->blocks.count; b--;) {
        struct ppir_block *block = program->blocks.items[b], **successors = block->successors;
        for (unsigned k = 0; k < 2 && successors[k]; k++) {
            if (successors[k]->index > b && !successors[k]->nodes.count &&
                successors[k]->successors[0])
                successors[k] = successors[k]->successors[0];
        }
        if (successors[1] && successors[0] == successors[1]) {
            successors[1] = NULL;
            block->nodes.count--;
        }
    }
}

/* Joins a block to the one before it if nothing else leads there, and drops those that nothing
 * leads to. Only a loop's own blocks lead back to it, so one pass in order finds them all. */
static void compact(struct ppir_program *program, struct util_arena *scratch)
{
    uint32_t count = program->blocks.count, kept = 0;
    uint32_t *entries = UTIL_NEW_ARRAY(scratch, uint32_t, count);
    entries[0] = 1;
    for (uint32_t b = 0; b < count; b++) {
        const struct ppir_block *block = program->blocks.items[b];
        for (unsigned k = 0; entries[b] && k < 2 && block->successors[k]; k++)
            entries[block->successors[k]->index]++;
    }
    for (uint32_t b = 0; b < count; b++) {
        struct ppir_block *block = program->blocks.items[b];
        struct ppir_block *last = kept ? program->blocks.items[kept - 1] : NULL;
        if (last && entries[b] == 1 && last->successors[0] == block && !last->successors[1]) {
            ppir_for_each_node (node, block)
                UTIL_PUSH(program->arena, last->nodes, node);
            last->successors[0] = block->successors[0];
            last->successors[1] = block->successors[1];
        } else if (entries[b] || b == count - 1) {
            block->index = kept;
            program->blocks.items[kept++] = block;
        }
    }
    program->blocks.count = kept;
}

/* A jump back to a block that only tests may as well make the test itself. */
static void repeat_test(struct ppir_program *program, struct ppir_block *block)
{
    const struct ppir_block *header = block->successors[0], *next = next_block(program, block);
    if (!header || block->successors[1] || header->index >= block->index ||
        header->nodes.count != 1 || !header->successors[1] ||
        (header->successors[0] != next && header->successors[1] != next))
        return;
    struct ppir_node *test =
        util_arena_copy(program->arena, header->nodes.items[0], sizeof(struct ppir_node));
    UTIL_PUSH(program->arena, block->nodes, test);
    block->successors[0] = header->successors[0];
    block->successors[1] = header->successors[1];
}

/* A branch leaves no room for a jump, so what it does not branch to must come next. */
static void fall_through(struct ppir_program *program)
{
    struct ppir_program old = *program;
    program->blocks.items = NULL;
    program->blocks.count = program->blocks.capacity = 0;
    for (uint32_t b = 0; b < old.blocks.count; b++) {
        struct ppir_block *block = old.blocks.items[b], *next = next_block(&old, block);
        block->index = program->blocks.count;
        UTIL_PUSH(program->arena, program->blocks, block);
        if (!block->successors[1] || block->successors[0] == next)
            continue;
        if (block->successors[1] == next) {
            block->nodes.items[block->nodes.count - 1]->action.test ^= PPIR_ALWAYS;
            block->successors[1] = block->successors[0];
            block->successors[0] = next;
            continue;
        }
        struct ppir_block *jump = UTIL_NEW(program->arena, struct ppir_block);
        *jump = (struct ppir_block){.successors = {block->successors[0]},
                                    .index = program->blocks.count,
                                    .loop_depth = block->loop_depth};
        block->successors[0] = jump;
        UTIL_PUSH(program->arena, program->blocks, jump);
    }
}

void ppir_straighten(struct ppir_program *program, struct util_arena *scratch)
{
    if (program->blocks.count == 1)
        return;
    skip_empty_blocks(program);
    compact(program, scratch);
    for (uint32_t b = 0; b < program->blocks.count; b++)
        repeat_test(program, program->blocks.items[b]);
    compact(program, scratch);
    fall_through(program);
}

void ppir_find_endings(struct ppir_program *program)
{
    struct ppir_block *exit = program->blocks.items[program->blocks.count - 1];
    exit->ending = PPIR_STOPS;
    exit->needs_word = program->blocks.count == 1;
    for (uint32_t b = 0; b + 1 < program->blocks.count; b++) {
        struct ppir_block *block = program->blocks.items[b], **successors = block->successors;
        if (successors[1])
            exit->needs_word |= successors[0] == exit || successors[1] == exit;
        if (!successors[1] && successors[0] == exit && !exit->nodes.count)
            block->ending = PPIR_STOPS;
        else
            block->ending = successors[0] == next_block(program, block) ? PPIR_FALLS : PPIR_JUMPS;
        block->needs_word = block->ending != PPIR_FALLS;
    }
}
