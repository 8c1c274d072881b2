/*
 * Takes phases off the end of the loop, one at a time. Each ends where its longest chain is near
 * REACH, at the cut that fewest values cross.
 *
 * Phases reorder the steps of different iterations. So all that touches writable memory keeps its
 * order in one phase: the first if it stands before the filter, else the last. No memory may be
 * touched in both.
 */
#include "compiler/llvm/phases_plan.h"

#include "compiler/llvm/cut.h"

enum {
    /* In cycles. From 42 to 60 measured alike on Zen 3; shorter phases take longer to compile. */
    REACH = 52,
    LEAST_REACH_PERCENT = 30,
    /* Weights in a cut. A vector must be stored and loaded; the rest are cheaper. */
    VECTOR_WEIGHT = 3,
    MAX_CUT_WEIGHT = 20 * VECTOR_WEIGHT,
    /* These bound the time spent here. */
    MAX_PHASES = 24,
    MAX_COST = 5000,
};

struct planner {
    struct llvm_plan *plan;
    struct util_arena *arena;
    uint32_t instr_count;
    uint32_t *depths; /* within an if or loop, by instruction index */
};

static struct llvm_member *member_of(const struct llvm_plan *plan, const struct ir_instr *instr)
{
    while (instr->op == IR_OP_RESULT && plan->members[instr->index].in_loop)
        instr = instr->previous;
    return &plan->members[instr->index];
}

/* Visits a step and all that it holds. */
#define for_each_within(instr, step)                                                               \
    for (const struct ir_instr *instr = (step); instr != (step)->next;                             \
         instr = ir_walk_next(instr, NULL))

/* In cycles, near enough for the x86 cores of the last ten years. */
static unsigned own_latency(const struct planner *planner, const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_LOAD:
        return planner->plan->facts[instr->index].divergent ? 18 : 0;
    case IR_OP_LOAD_ROWS:
    case IR_OP_FSQRT:
        return 14;
    case IR_OP_FDIV:
    case IR_OP_FRCP:
        return 11;
    case IR_OP_FDOT:
        return 4 * instr->sources[0].count;
    case IR_OP_FLERP:
        return 11;
    case IR_OP_FIRST_LANE:
    case IR_OP_ANY_LANE:
        return 6;
    case IR_OP_FADD:
    case IR_OP_FSUB:
    case IR_OP_FMUL:
    case IR_OP_FMAD:
    case IR_OP_FFLOOR:
    case IR_OP_FRSQ_ESTIMATE:
    case IR_OP_I2F:
    case IR_OP_F2I:
    case IR_OP_F2I_ROUND:
    case IR_OP_IMUL:
    case IR_OP_MUL_16:
    case IR_OP_UMUL_HIGH_16:
    case IR_OP_IMUL_ROUND_16:
    case IR_OP_DDX:
    case IR_OP_DDY:
        return 4;
    case IR_OP_TO_BITS:
    case IR_OP_FROM_BITS:
    case IR_OP_VECTOR:
    case IR_OP_MOV:
        return 0;
    default:
        return ir_has(instr, IR_ALU | IR_CROSS_LANE);
    }
}

/* An if or a loop takes as long as the longest chain inside it. */
static unsigned latency(const struct planner *planner, const struct ir_instr *step)
{
    unsigned longest = 0;
    for_each_within (instr, step) {
        unsigned depth = instr->op == IR_OP_RESULT ? longest : 0;
        for (unsigned i = 0; instr != step && i < instr->source_count; i++) {
            if (!planner->plan->members[instr->sources[i].instr->index].in_loop)
                depth = UTIL_MAX(depth, planner->depths[instr->sources[i].instr->index]);
        }
        planner->depths[instr->index] = depth + own_latency(planner, instr);
        longest = UTIL_MAX(longest, planner->depths[instr->index]);
    }
    return longest;
}

static bool is_access(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_LANES || instr->op == IR_OP_STORE_LANES ||
           instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE;
}

static const void *memory_of(const struct ir_instr *access)
{
    bool variable = access->op == IR_OP_LOAD_VARIABLE || access->op == IR_OP_STORE_VARIABLE;
    return variable ? (const void *)access->variable : access->sources[0].instr;
}

/* Is the memory touched in the block, or with `written`, is it stored to? */
static bool touches(const struct ir_block *block, const void *memory, bool written)
{
    ir_walk (instr, block) {
        if (is_access(instr) && memory_of(instr) == memory &&
            (!written || ir_has(instr, IR_EFFECT)))
            return true;
    }
    return false;
}

static void add_operands(struct planner *planner, struct llvm_member *user,
                         const struct ir_instr *instr)
{
    ir_for_each_source (source, instr) {
        for (unsigned i = 0; i < source->count; i++) {
            struct ir_instr *operand = llvm_origin(*source, i).instr;
            if (planner->plan->members[operand->index].in_loop)
                UTIL_PUSH(planner->arena, user->operands, operand);
        }
    }
}

#define for_each_operand(operand, member)                                                          \
    for (struct ir_instr **operand = (member)->operands.items;                                     \
         operand < (member)->operands.items + (member)->operands.count; operand++)

/* Returns false if the step cannot be part of a phase. */
static bool add_step(struct planner *planner, struct ir_instr *step, bool before_filter)
{
    struct llvm_plan *plan = planner->plan;
    struct llvm_member *member = &plan->members[step->index];
    member->in_loop = true;
    if (step->op == IR_OP_PARAMETER)
        member->first = true;
    if (step->op == IR_OP_PARAMETER || step->op == IR_OP_RESULT || step->op == IR_OP_VECTOR ||
        step->op == IR_OP_MOV)
        return true;
    const struct llvm_facts *facts = &planner->plan->facts[step->index];
    if (step->op == IR_OP_IF && (facts->inside[0].jumps || facts->inside[1].jumps))
        return false;
    for_each_within (instr, step) {
        if (instr->op == IR_OP_RETURN)
            return false;
        add_operands(planner, member, instr);
        if (!is_access(instr))
            continue;
        bool ordered =
            instr->op != IR_OP_LOAD_LANES || touches(plan->loop->blocks[0], memory_of(instr), true);
        if (ordered && before_filter && touches(plan->filter->blocks[0], memory_of(instr), false))
            return false;
        member->first |= ordered && before_filter;
        member->last |= ordered && !before_filter;
    }
    for_each_operand (operand, member)
        member->last |= member_of(plan, *operand)->last;
    member->latency = latency(planner, step);
    UTIL_PUSH(planner->arena, plan->steps, step);
    return true;
}

static bool only_does(const struct ir_block *block, enum ir_op op)
{
    return block->first->op == op && !block->first->source_count;
}

static bool find_shape(struct llvm_plan *plan, const struct ir_shader *kernel)
{
    const struct llvm_facts *facts = plan->facts;
    plan->loop = ir_main(kernel)->last->previous;
    if (!plan->loop || plan->loop->op != IR_OP_LOOP || !(plan->loop->flags & IR_KEEP) ||
        facts[plan->loop->index].masked)
        return false;
    const struct ir_block *body = plan->loop->blocks[0];
    struct ir_instr *exit = body->last->previous;
    if (body->last->op != IR_OP_CONTINUE || !exit || exit->op != IR_OP_IF ||
        !only_does(exit->blocks[0], IR_OP_BREAK) || !only_does(exit->blocks[1], IR_OP_YIELD))
        return false;
    plan->exit = exit;
    /* Only the arithmetic that advances the loop follows the filter. */
    struct ir_instr *filter = exit->previous;
    while (filter && ir_has(filter, IR_ALU))
        filter = filter->previous;
    if (filter && filter->op == IR_OP_IF && !facts[filter->index].masked &&
        only_does(filter->blocks[1], IR_OP_YIELD) && filter->blocks[0]->last->op == IR_OP_YIELD &&
        facts[filter->index].inside[0].cost >= facts[plan->loop->index].inside[0].cost / 4)
        plan->filter = filter;
    return true;
}

static bool add_steps(struct planner *planner)
{
    struct llvm_plan *plan = planner->plan;
    bool before_filter = plan->filter;
    for (struct ir_instr *step = plan->loop->blocks[0]->first; step != plan->exit;
         step = step->next) {
        if (step != plan->filter) {
            if (!add_step(planner, step, before_filter))
                return false;
            continue;
        }
        before_filter = false;
        for (struct ir_instr *inner = step->blocks[0]->first; inner->next; inner = inner->next) {
            if (!add_step(planner, inner, false))
                return false;
        }
    }
    return true;
}

/* Marks all that the filter, the exit and the effects before the filter need. Returns false if some
 * of it must be last. */
static bool mark_first(struct planner *planner)
{
    struct llvm_plan *plan = planner->plan;
    struct llvm_member control = {0};
    add_operands(planner, &control, plan->exit);
    add_operands(planner, &control, plan->exit->next);
    if (plan->filter)
        add_operands(planner, &control, plan->filter);
    for_each_operand (operand, &control)
        member_of(plan, *operand)->first = true;
    for (uint32_t i = plan->steps.count; i-- > 0;) {
        struct llvm_member *member = &plan->members[plan->steps.items[i]->index];
        if (member->first && member->last)
            return false;
        for_each_operand (operand, member)
            member_of(plan, *operand)->first |= member->first;
    }
    return true;
}

static bool is_open(const struct llvm_member *member)
{
    return !member->first && !member->assigned;
}

/* Finds the chain from each open step to the end of its phase, and returns the longest. */
static unsigned measure_heights(struct llvm_plan *plan)
{
    unsigned longest = 0;
    for (uint32_t i = 0; i < plan->steps.count; i++)
        plan->members[plan->steps.items[i]->index].height = 0;
    for (uint32_t i = plan->steps.count; i-- > 0;) {
        struct llvm_member *member = &plan->members[plan->steps.items[i]->index];
        if (!is_open(member))
            continue;
        unsigned height = member->height + member->latency;
        longest = UTIL_MAX(longest, height);
        for_each_operand (operand, member)
            member_of(plan, *operand)->height = UTIL_MAX(member_of(plan, *operand)->height, height);
    }
    return longest;
}

/* A step is one node, and its value a second, so that the value is paid for once. */
static uint32_t step_node(const struct llvm_plan *plan, const struct ir_instr *instr)
{
    return 2 + 2 * (uint32_t)(member_of(plan, instr) - plan->members);
}

static uint32_t value_node(const struct ir_instr *instr)
{
    return 3 + 2 * instr->index;
}

static void connect_value(const struct llvm_plan *plan, struct llvm_graph *graph,
                          const struct ir_instr *instr)
{
    const struct llvm_facts *facts = &plan->facts[instr->index];
    const struct llvm_member *member = &plan->members[instr->index];
    unsigned weight = facts->divergent && !member->stored ? VECTOR_WEIGHT : 1;
    llvm_graph_connect(graph, step_node(plan, instr), value_node(instr),
                       llvm_is_repeated(plan, instr) ? 0
                                                     : weight * __builtin_popcount(facts->used));
}

/* Returns which steps stand before the latest phase that is still open, or NULL for none. */
static const bool *find_cut(struct planner *planner, unsigned reach, struct util_arena *arena)
{
    const struct llvm_plan *plan = planner->plan;
    struct llvm_graph graph;
    llvm_graph_init(&graph, arena, 2 + 2 * planner->instr_count);
    for (uint32_t i = 0; i < plan->steps.count; i++) {
        const struct ir_instr *step = plan->steps.items[i];
        const struct llvm_member *member = &plan->members[step->index];
        uint32_t node = step_node(plan, step);
        if (member->assigned)
            continue;
        for (const struct ir_instr *value = step; value == step || value->op == IR_OP_RESULT;
             value = value->next)
            connect_value(plan, &graph, value);
        if (member->last || (!member->first && member->height < reach * LEAST_REACH_PERCENT / 100))
            llvm_graph_connect(&graph, node, LLVM_CUT_SINK, LLVM_UNCUTTABLE);
        else if (member->first || member->height + member->latency / 2 > reach)
            llvm_graph_connect(&graph, LLVM_CUT_SOURCE, node, LLVM_UNCUTTABLE);
        for_each_operand (operand, member) {
            llvm_graph_connect(&graph, value_node(*operand), node, LLVM_UNCUTTABLE);
            llvm_graph_connect(&graph, node, step_node(plan, *operand), LLVM_UNCUTTABLE);
        }
    }
    return llvm_graph_cut(&graph, MAX_CUT_WEIGHT);
}

/* Returns how many phases it made of the open steps. They are numbered from the last. */
static unsigned assign_phases(struct planner *planner)
{
    struct llvm_plan *plan = planner->plan;
    for (unsigned count = 0;; count++) {
        unsigned longest = measure_heights(plan), assigned = 0;
        struct util_arena *arena = util_arena_create();
        const bool *before = NULL;
        /* Where no cut is cheap, there is enough to do at once, and the phase may be longer. */
        for (unsigned reach = REACH; !before && count < MAX_PHASES && reach + REACH / 5 < longest;
             reach += reach / 2)
            before = find_cut(planner, reach, arena);
        for (uint32_t i = 0; i < plan->steps.count; i++) {
            struct llvm_member *member = &plan->members[plan->steps.items[i]->index];
            if (!is_open(member) || (before && before[step_node(plan, plan->steps.items[i])]))
                continue;
            member->assigned = true;
            member->phase = count;
            assigned++;
            for_each_operand (operand, member)
                plan->members[(*operand)->index].stored = true;
        }
        util_arena_destroy(arena);
        if (!before)
            return count + (assigned > 0);
    }
}

bool llvm_plan_phases(struct llvm_plan *plan, const struct ir_shader *kernel,
                      struct util_arena *arena)
{
    *plan = (struct llvm_plan){.members =
                                   UTIL_NEW_ARRAY(arena, struct llvm_member, kernel->instr_count),
                               .facts = llvm_analyze(kernel, arena)};
    struct planner planner = {plan, arena, kernel->instr_count,
                              UTIL_NEW_ARRAY(arena, uint32_t, kernel->instr_count)};
    if (!find_shape(plan, kernel) || plan->facts[plan->loop->index].inside[0].cost > MAX_COST ||
        !add_steps(&planner))
        return false;
    if (!mark_first(&planner))
        return false;
    unsigned count = assign_phases(&planner);
    if (count < 2)
        return false;
    plan->phase_count = count + (plan->filter != NULL);
    ir_walk (instr, plan->loop->blocks[0]) {
        struct llvm_member *member = &plan->members[instr->index];
        if (instr->op == IR_OP_RESULT)
            member->phase = plan->members[instr->previous->index].phase;
        else
            member->phase = member->assigned ? plan->phase_count - 1 - member->phase : 0;
    }
    return true;
}
