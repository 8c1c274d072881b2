/*
 * Removes the instructions, parameters, results and components that no effect depends on.
 *
 * A value that loses components keeps the others in order. Definitions come before uses, so the
 * same walk renumbers the swizzles of its readers.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/liveness.h"
#include "compiler/passes/optimize.h"

struct sweeper {
    const uint8_t *live;
    uint8_t *kept; /* the components that remain of each value that lost some; else 0 */
    struct util_arena *arena;
    bool changed;
};

/* For each position of a construct's parameters or results, the components that are read. */
struct merges {
    const uint8_t *results, *parameters;
};

static struct ir_ref select_components(struct ir_ref ref, unsigned components)
{
    struct ir_ref result = {.instr = ref.instr};
    util_for_each_bit (i, components)
        result.swizzle[result.count++] = ref.swizzle[i];
    return result;
}

static void renumber_sources(const struct sweeper *sweeper, struct ir_instr *instr)
{
    ir_for_each_source (source, instr) {
        unsigned kept = sweeper->kept[source->instr->index];
        for (unsigned i = 0; kept && i < source->count; i++)
            source->swizzle[i] = __builtin_popcount(kept & ((1u << source->swizzle[i]) - 1));
    }
}

/* Returns the components that are left, which for a load are consecutive. */
static unsigned drop_components(struct ir_instr *instr, unsigned read)
{
    unsigned first = __builtin_ctz(read), through_last = (2u << (31 - __builtin_clz(read))) - 1;
    switch (instr->op) {
    case IR_OP_PARAMETER:
    case IR_OP_RESULT:
        return read;
    case IR_OP_VECTOR:
        instr->source_count = 0;
        util_for_each_bit (i, read)
            instr->sources[instr->source_count++] = instr->sources[i];
        return read;
    case IR_OP_LOAD_UNIFORM:
        return through_last;
    case IR_OP_LOAD_INPUT:
        instr->port.component += first;
        return through_last >> first << first;
    case IR_OP_LOAD:
        instr->memory.offset += 4 * (int32_t)first;
        return through_last >> first << first;
    default:
        if (!pass_is_componentwise(instr))
            return (1u << instr->type.count) - 1;
        ir_for_each_source (source, instr)
            *source = select_components(*source, read);
        return read;
    }
}

static void shrink(struct sweeper *sweeper, struct ir_instr *instr)
{
    unsigned all = (1u << instr->type.count) - 1, read = sweeper->live[instr->index] & all;
    unsigned kept = read && read != all ? drop_components(instr, read) : all;
    if (kept != all) {
        sweeper->kept[instr->index] = kept;
        instr->type.count = __builtin_popcount(kept);
        sweeper->changed = true;
    }
}

/* Numbers the live merges that start at `first` anew, and returns what was read of each old one. */
static const uint8_t *renumber_merges(struct sweeper *sweeper, struct ir_instr *first,
                                      enum ir_op op)
{
    unsigned count = 0, position = 0;
    pass_for_each_of (merge, first, op)
        count++;
    uint8_t *read = UTIL_NEW_ARRAY(sweeper->arena, uint8_t, count);
    pass_for_each_of (merge, first, op) {
        read[merge->position] = sweeper->live[merge->index] & PASS_COMPONENTS;
        if (read[merge->position])
            merge->position = position++;
    }
    return read;
}

static void drop_passed_values(struct ir_instr *instr, const uint8_t *read)
{
    unsigned count = 0;
    for (unsigned i = 0; read && i < instr->source_count; i++) {
        if (read[i])
            instr->sources[count++] = select_components(instr->sources[i], read[i]);
    }
    instr->source_count = count;
}

static void sweep_block(struct sweeper *sweeper, struct ir_block *block, const uint8_t *yielded,
                        struct merges loop)
{
    ir_for_each_instr_safe (instr, block) {
        if (!sweeper->live[instr->index] && !ir_has(instr, IR_TERMINATOR)) {
            ir_instr_remove(instr);
            sweeper->changed = true;
            continue;
        }
        if (instr->op == IR_OP_IF) {
            const uint8_t *results = renumber_merges(sweeper, instr->next, IR_OP_RESULT);
            sweep_block(sweeper, instr->blocks[0], results, loop);
            sweep_block(sweeper, instr->blocks[1], results, loop);
        } else if (instr->op == IR_OP_LOOP) {
            struct merges inner = {
                renumber_merges(sweeper, instr->next, IR_OP_RESULT),
                renumber_merges(sweeper, instr->blocks[0]->first, IR_OP_PARAMETER),
            };
            drop_passed_values(instr, inner.parameters);
            sweep_block(sweeper, instr->blocks[0], NULL, inner);
        } else if (instr->op == IR_OP_YIELD) {
            drop_passed_values(instr, yielded);
        } else if (instr->op == IR_OP_BREAK) {
            drop_passed_values(instr, loop.results);
        } else if (instr->op == IR_OP_CONTINUE) {
            drop_passed_values(instr, loop.parameters);
        } else {
            shrink(sweeper, instr);
        }
        renumber_sources(sweeper, instr);
    }
}

bool pass_remove_dead_code(struct ir_shader *shader)
{
    struct util_arena *arena = util_arena_create();
    struct sweeper sweeper = {
        .live = pass_find_live(arena, shader, UINT64_MAX, true),
        .kept = UTIL_NEW_ARRAY(arena, uint8_t, shader->instr_count),
        .arena = arena,
    };
    sweep_block(&sweeper, ir_main(shader), NULL, (struct merges){0});
    util_arena_destroy(arena);
    return sweeper.changed;
}
