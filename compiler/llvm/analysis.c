/*
 * Everything starts uniform, and divergence spreads until nothing changes. Values leave a block
 * only through its terminator, so control flow adds just three rules: the results of a masked if
 * diverge when both arms yield, those of a masked loop always do, and its parameters do when lanes
 * can continue with different values. A counter therefore stays a scalar in a loop that lanes leave
 * one by one.
 */
#include "compiler/llvm/analysis.h"

#include "compiler/ir/builder.h"

struct analysis {
    struct llvm_facts *facts;
    const struct ir_instr **stores; /* by variable: the only one, for those between phases */
    bool changed;
};

static unsigned all_of(const struct ir_instr *instr)
{
    return (1u << instr->type.count) - 1;
}

unsigned llvm_divergence(const struct llvm_facts *facts, struct ir_ref ref)
{
    unsigned mask = 0;
    for (unsigned i = 0; i < ref.count; i++)
        mask |= (facts[ref.instr->index].divergent >> ref.swizzle[i] & 1u) << i;
    return mask;
}

struct ir_ref llvm_origin(struct ir_ref ref, unsigned component)
{
    ref = ir_channel(ref, component);
    while (ref.instr->op == IR_OP_VECTOR || ref.instr->op == IR_OP_MOV) {
        const struct ir_ref *sources = ref.instr->sources;
        ref = ref.instr->op == IR_OP_VECTOR ? sources[ref.swizzle[0]]
                                            : ir_channel(sources[0], ref.swizzle[0]);
    }
    return ref;
}

static void diverge(struct analysis *analysis, const struct ir_instr *instr, unsigned mask)
{
    struct llvm_facts *facts = &analysis->facts[instr->index];
    mask &= all_of(instr);
    analysis->changed |= (mask & ~facts->divergent) != 0;
    facts->divergent |= mask;
}

/* From the sources of `from` to the run of parameters or results that starts at `to`. */
static void flow(struct analysis *analysis, const struct ir_instr *from, const struct ir_instr *to,
                 bool all)
{
    for (unsigned i = 0; i < from->source_count; i++, to = to->next)
        diverge(analysis, to, all ? ~0u : llvm_divergence(analysis->facts, from->sources[i]));
}

/* A `for` loop repeats its step before each continue, so one operation is looked through. */
static bool same_value(struct ir_ref a, struct ir_ref b)
{
    if (ir_ref_equal(a, b))
        return true;
    if (a.instr->op != b.instr->op || !ir_has(a.instr, IR_ALU))
        return false;
    for (unsigned i = 0; i < a.instr->source_count; i++) {
        if (!ir_ref_equal(a.instr->sources[i], b.instr->sources[i]))
            return false;
    }
    b.instr = a.instr;
    return ir_ref_equal(a, b);
}

static void visit_jump(struct analysis *analysis, const struct ir_instr *jump,
                       const struct ir_instr *loop, bool divergent)
{
    struct llvm_facts *facts = &analysis->facts[loop->index];
    analysis->changed |= divergent && !facts->masked;
    facts->masked |= divergent;
    if (jump->op == IR_OP_BREAK) {
        flow(analysis, jump, loop->next, facts->masked);
        return;
    }
    if (!facts->continue_count++)
        facts->first_continue = jump;
    const struct ir_instr *parameter = loop->blocks[0]->first;
    flow(analysis, jump, parameter, false);
    for (unsigned i = 0; facts->masked && i < jump->source_count; i++) {
        if (!same_value(jump->sources[i], facts->first_continue->sources[i]))
            diverge(analysis, parameter, ~0u);
        parameter = parameter->next;
    }
}

static unsigned value_divergence(const struct llvm_facts *facts, const struct ir_instr *instr)
{
    unsigned sources = 0;
    for (unsigned i = 0; i < instr->source_count; i++) {
        unsigned mask = llvm_divergence(facts, instr->sources[i]);
        sources |= instr->op == IR_OP_VECTOR ? mask << i : mask;
    }
    switch (instr->op) {
    case IR_OP_CONSTANT:
    case IR_OP_PARAMETER:
    case IR_OP_RESULT:
    case IR_OP_ARGUMENT:
    case IR_OP_FIRST_LANE:
    case IR_OP_ANY_LANE:
    case IR_OP_STORE_LANES:
        return 0;
    case IR_OP_LANE:
    case IR_OP_LANE_BIT:
    case IR_OP_LOAD_ROWS:
    case IR_OP_LOAD_LANES:
        return ~0u;
    case IR_OP_LOAD:
        return sources && instr->type.base != IR_POINTER ? ~0u : 0;
    case IR_OP_VECTOR:
    case IR_OP_QUAD_READ:
    case IR_OP_DDX:
    case IR_OP_DDY:
    case IR_OP_DDX_FINE:
    case IR_OP_DDY_FINE:
        return sources;
    default:
        if (!ir_has(instr, IR_ALU))
            util_fail(UTIL_INVALID, "a kernel cannot hold `%s`", ir_op_infos[instr->op].name);
        return sources && ir_has(instr, IR_REDUCES) ? 1 : sources;
    }
}

/* `divergent` says that a masked if stands between the block and `loop`. */
static void spread(struct analysis *analysis, const struct ir_block *block,
                   const struct ir_instr *loop, bool divergent)
{
    ir_for_each_instr (instr, block) {
        struct llvm_facts *facts = &analysis->facts[instr->index];
        const struct ir_instr *parent = block->parent;
        switch (instr->op) {
        case IR_OP_IF:
            facts->masked = llvm_divergence(analysis->facts, instr->sources[0]);
            for (unsigned arm = 0; arm < 2; arm++)
                spread(analysis, instr->blocks[arm], loop, divergent || facts->masked);
            break;
        case IR_OP_LOOP:
            facts->continue_count = 0;
            flow(analysis, instr, instr->blocks[0]->first, false);
            spread(analysis, instr->blocks[0], instr, false);
            break;
        case IR_OP_YIELD:
            flow(analysis, instr, parent->next,
                 analysis->facts[parent->index].masked &&
                     parent->blocks[0]->last->op == parent->blocks[1]->last->op);
            break;
        case IR_OP_BREAK:
        case IR_OP_CONTINUE:
            if (!loop)
                util_fail(UTIL_INVALID, "a jump is in no loop");
            visit_jump(analysis, instr, loop, divergent);
            break;
        case IR_OP_RETURN:
            break;
        case IR_OP_STORE_VARIABLE:
            analysis->stores[instr->variable->index] = instr;
            break;
        case IR_OP_LOAD_VARIABLE: {
            const struct ir_instr *store = analysis->stores[instr->variable->index];
            diverge(analysis, instr,
                    instr->flags & IR_KEEP && store
                        ? llvm_divergence(analysis->facts, store->sources[1])
                        : ~0u);
            break;
        }
        default:
            diverge(analysis, instr, value_divergence(analysis->facts, instr));
        }
    }
}

static void use(struct llvm_facts *facts, struct ir_ref ref, unsigned mask)
{
    for (unsigned i = 0; i < ref.count; i++)
        facts[ref.instr->index].used |= (mask >> i & 1) << ref.swizzle[i];
}

static void use_sources(struct llvm_facts *facts, const struct ir_instr *instr)
{
    unsigned used = facts[instr->index].used;
    if (!used && !ir_has(instr, IR_EFFECT))
        return;
    bool whole = ir_has(instr, IR_EFFECT | IR_REDUCES) ||
                 !(ir_has(instr, IR_ALU | IR_CROSS_LANE) || instr->op == IR_OP_VECTOR);
    for (unsigned i = 0; i < instr->source_count; i++)
        use(facts, instr->sources[i], whole ? ~0u : instr->op == IR_OP_VECTOR ? used >> i : used);
}

static unsigned cost_of(const struct ir_instr *instr, const struct llvm_facts *facts)
{
    unsigned components = (unsigned)__builtin_popcount(facts->used);
    switch (instr->op) {
    case IR_OP_CONSTANT:
    case IR_OP_VECTOR:
    case IR_OP_MOV:
    case IR_OP_RESULT:
        return 0;
    case IR_OP_FDIV:
    case IR_OP_FRCP:
    case IR_OP_FSQRT:
        return 6 * components;
    case IR_OP_IDIV:
    case IR_OP_IREM:
    case IR_OP_UDIV:
    case IR_OP_UREM:
    case IR_OP_LOAD_VARIABLE:
    case IR_OP_STORE_VARIABLE:
        return 20;
    default:
        return ir_has(instr, IR_REDUCES) ? instr->sources[0].count : components;
    }
}

/* Walks backwards, so that it meets every use before its definition. */
static struct llvm_extent measure(struct llvm_facts *table, const struct ir_block *block)
{
    struct llvm_extent extent = {0};
    ir_for_each_instr_reverse (instr, block) {
        struct llvm_facts *facts = &table[instr->index];
        if (instr->op == IR_OP_PARAMETER)
            facts->used = all_of(instr);
        facts->after = extent;
        for (unsigned i = 0; i < ir_block_count(instr); i++) {
            facts->inside[i] = measure(table, instr->blocks[i]);
            extent.cost += facts->inside[i].cost;
            extent.guarded |= facts->inside[i].guarded;
            extent.jumps |= facts->inside[i].jumps && instr->op == IR_OP_IF;
        }
        use_sources(table, instr);
        extent.cost += cost_of(instr, facts);
        extent.guarded |= ir_has(instr, IR_GUARDED) || instr->op == IR_OP_LOOP ||
                          instr->op == IR_OP_LOAD_LANES || instr->op == IR_OP_STORE_LANES;
        extent.jumps |= instr->op == IR_OP_BREAK ||
                        (instr->op == IR_OP_CONTINUE && block->parent->op == IR_OP_IF);
    }
    return extent;
}

struct llvm_facts *llvm_analyze(const struct ir_shader *kernel, struct util_arena *arena)
{
    struct analysis analysis = {
        UTIL_NEW_ARRAY(arena, struct llvm_facts, kernel->instr_count),
        UTIL_NEW_ARRAY(arena, const struct ir_instr *, kernel->variables.count), true};
    while (analysis.changed) {
        analysis.changed = false;
        spread(&analysis, ir_main(kernel), NULL, false);
    }
    measure(analysis.facts, ir_main(kernel));
    return analysis.facts;
}
