#include "compiler/backend/placement.h"

#include "compiler/passes/edit.h"

struct analysis {
    const struct ir_shader *shader;
    uint8_t *spreads;
    bool again; /* a parameter or a loop was raised after it had been read */
};

static bool raise_to(struct analysis *analysis, const struct ir_instr *instr, unsigned spread)
{
    bool raised = spread > analysis->spreads[instr->index];
    if (raised)
        analysis->spreads[instr->index] = spread;
    return raised;
}

static unsigned own_spread(const struct ir_shader *shader, const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_LOAD_INPUT:
        return shader->stage == COMPILER_FRAGMENT &&
                       shader->inputs[instr->port.slot].interpolation == IR_INTERPOLATE_FLAT
                   ? BACKEND_IN_A_QUAD
                   : BACKEND_IN_NONE;
    case IR_OP_LOAD_SYSTEM:
        return instr->system >= IR_SYSTEM_BLOCK_ID       ? BACKEND_IN_ALL
               : instr->system == IR_SYSTEM_FRONT_FACING ? BACKEND_IN_A_QUAD
                                                         : BACKEND_IN_NONE;
    case IR_OP_LOAD_VARIABLE:
    case IR_OP_BUFFER_LOAD:
    case IR_OP_BUFFER_ATOMIC:
    case IR_OP_DDX ... IR_OP_DDY_FINE:
        return BACKEND_IN_NONE;
    default:
        return BACKEND_IN_ALL;
    }
}

/* `around` is the worst condition between the jump and the innermost loop. */
static void follow_jump(struct analysis *analysis, const struct ir_instr *jump, unsigned around)
{
    const struct ir_instr *construct = jump->op == IR_OP_LOOP ? jump : ir_jump_target(jump);
    const struct ir_instr *merge = ir_receiver(jump);
    if (jump->op == IR_OP_BREAK || jump->op == IR_OP_CONTINUE)
        analysis->again |= raise_to(analysis, construct, around);
    for (uint32_t i = 0; i < jump->source_count; i++, merge = merge->next) {
        unsigned spread = UTIL_MAX(analysis->spreads[jump->sources[i].instr->index],
                                   analysis->spreads[construct->index]);
        analysis->again |= raise_to(analysis, merge, spread) && jump->op == IR_OP_CONTINUE;
    }
}

static void analyse_block(struct analysis *analysis, const struct ir_block *block, unsigned around)
{
    ir_for_each_instr (instr, block) {
        if (ir_receiver(instr)) {
            follow_jump(analysis, instr, around);
        } else {
            raise_to(analysis, instr, own_spread(analysis->shader, instr));
            ir_for_each_source (source, instr)
                raise_to(analysis, instr, analysis->spreads[source->instr->index]);
        }
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            analyse_block(analysis, instr->blocks[i],
                          instr->op == IR_OP_IF ? UTIL_MAX(around, analysis->spreads[instr->index])
                                                : BACKEND_IN_ALL);
    }
}

const uint8_t *backend_find_spreads(struct util_arena *arena, const struct ir_shader *shader)
{
    enum { MAX_ROUNDS = 8 };
    struct analysis analysis = {shader, UTIL_NEW_ARRAY(arena, uint8_t, shader->instr_count), true};
    for (unsigned round = 0; analysis.again; round++) {
        /* A long chain of parameters would take a round for each. */
        ir_walk (instr, ir_main(shader)) {
            if (round != MAX_ROUNDS)
                break;
            if (instr->op == IR_OP_LOOP || instr->op == IR_OP_PARAMETER)
                raise_to(&analysis, instr, BACKEND_IN_NONE);
        }
        analysis.again = false;
        analyse_block(&analysis, ir_main(shader), BACKEND_IN_ALL);
    }
    return analysis.spreads;
}

uint32_t (*backend_count_uses(struct util_arena *arena, const struct ir_shader *shader))[4]
{
    uint32_t(*uses)[4] = util_arena_alloc(arena, shader->instr_count, sizeof(*uses));
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_VECTOR || instr->op == IR_OP_MOV)
            continue;
        ir_for_each_source (source, instr) {
            for (unsigned i = 0; i < source->count; i++) {
                struct ir_ref origin = pass_origin(ir_channel(*source, i));
                uses[origin.instr->index][origin.swizzle[0]]++;
            }
        }
    }
    return uses;
}

struct demand {
    struct ir_block *block; /* the innermost that holds every use */
    bool for_neighbours;    /* other threads of the quad read what is made of it */
};

struct sinker {
    const uint8_t *spreads;
    struct demand *demands;
    bool changed;
};

static struct ir_block *outer_block(const struct ir_block *block)
{
    return block->parent->block;
}

static struct ir_block *common_block(struct ir_block *a, struct ir_block *b)
{
    if (!a || a == b)
        return b;
    unsigned depth_a = ir_block_depth(a), depth_b = ir_block_depth(b);
    for (; depth_a > depth_b; depth_a--)
        a = outer_block(a);
    for (; depth_b > depth_a; depth_b--)
        b = outer_block(b);
    for (; a != b; b = outer_block(b))
        a = outer_block(a);
    return a;
}

/* Threads that skip a branch must still compute what their neighbours take a difference of. */
static struct ir_block *best_block(const struct sinker *sinker, const struct ir_instr *instr)
{
    const struct demand *demand = &sinker->demands[instr->index];
    struct ir_block *best = demand->block;
    for (struct ir_block *block = best; block != instr->block; block = outer_block(block)) {
        if (block->parent->op == IR_OP_LOOP ||
            (demand->for_neighbours && sinker->spreads[block->parent->index] != BACKEND_IN_ALL))
            best = outer_block(block);
    }
    return best;
}

static void sink_block(struct sinker *sinker, struct ir_block *block)
{
    ir_for_each_instr_reverse (instr, block) {
        struct demand *demand = &sinker->demands[instr->index];
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            sink_block(sinker, instr->blocks[i]);
        demand->for_neighbours |= ir_has(instr, IR_CROSS_LANE);
        if (demand->block && !ir_has(instr, IR_EFFECT | IR_PINNED | IR_GUARDED)) {
            struct ir_block *best = best_block(sinker, instr);
            if (best != block)
                pass_move(instr, best, best->first);
            sinker->changed |= best != block;
        }
        ir_for_each_source (source, instr) {
            struct demand *needed = &sinker->demands[source->instr->index];
            needed->block = common_block(needed->block, instr->block);
            needed->for_neighbours |= demand->for_neighbours;
        }
    }
}

/* Inputs cost nothing to keep until they are loaded, so they also pass the ifs and loops that do
 * not read them. */
static void delay_inputs(struct ir_shader *shader, struct util_arena *arena)
{
    bool *moved = UTIL_NEW_ARRAY(arena, bool, shader->instr_count);
    ir_walk (instr, ir_main(shader)) {
        ir_for_each_source (source, instr) {
            struct ir_instr *input = source->instr, *user = instr;
            if (input->op != IR_OP_LOAD_INPUT || moved[input->index])
                continue;
            while (user->block != input->block)
                user = user->block->parent;
            pass_move(input, user->block, user);
            moved[input->index] = true;
        }
    }
}

bool backend_sink(struct ir_shader *shader)
{
    struct util_arena *arena = util_arena_create();
    struct sinker sinker = {.spreads = backend_find_spreads(arena, shader),
                            .demands = UTIL_NEW_ARRAY(arena, struct demand, shader->instr_count)};
    sink_block(&sinker, ir_main(shader));
    delay_inputs(shader, arena);
    util_arena_destroy(arena);
    return sinker.changed;
}
