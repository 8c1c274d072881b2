/*
 * Invariant motion. An instruction without effects moves to just before the outermost loop that
 * none of its sources is inside, from under any ifs on the way. In a kernel, that computes what is
 * the same for a draw or a primitive once for each.
 *
 * An IR_GUARDED load never leaves a branch, but it does pass the breaks and continues before it.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/optimize.h"

struct hoister {
    uint8_t *depths; /* how many constructs stand around each value */
    /* The constructs around the walk's place. path[d] stands at depth d. */
    struct ir_instr *path[IR_MAX_NESTING + 1];
    bool changed;
};

/* `branch_depth` is the depth of the innermost branch around the block, or 0. */
static void hoist_block(struct hoister *hoister, struct ir_block *block, unsigned depth,
                        unsigned branch_depth)
{
    ir_for_each_instr_safe (instr, block) {
        for (unsigned i = 0; i < ir_block_count(instr); i++) {
            hoister->path[depth] = instr;
            hoist_block(hoister, instr->blocks[i], depth + 1,
                        instr->op == IR_OP_IF ? depth + 1 : branch_depth);
        }

        unsigned target = depth;
        if (!ir_has(instr, IR_EFFECT | IR_PINNED)) {
            target = ir_has(instr, IR_GUARDED) ? branch_depth : 0;
            ir_for_each_source (source, instr)
                target = UTIL_MAX(target, hoister->depths[source->instr->index]);
            while (target < depth && hoister->path[target]->op != IR_OP_LOOP)
                target++;
        }
        hoister->depths[instr->index] = target;
        if (target < depth) {
            pass_move(instr, hoister->path[target]->block, hoister->path[target]);
            hoister->changed = true;
        }
    }
}

bool pass_hoist_invariants(struct ir_shader *shader)
{
    struct util_arena *arena = util_arena_create();
    struct hoister hoister = {.depths = UTIL_NEW_ARRAY(arena, uint8_t, shader->instr_count)};
    hoist_block(&hoister, ir_main(shader), 0, 0);
    util_arena_destroy(arena);
    return hoister.changed;
}
