/*
 * Inexact rewrites that look at how a value is used, and so stay out of the invariant slice.
 *
 * Sums and products are regrouped so that uniform operands meet, and can be computed once for a
 * draw, and so that scalars meet before they are spread over a vector. A division by a uniform, or
 * of a vector by a scalar, becomes a multiplication. A vector that is normalised only for dot
 * products has those scaled instead.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/liveness.h"
#include "compiler/passes/optimize.h"

#include <math.h>

struct facts {
    uint8_t uses;       /* up to 3 */
    bool is_read_whole; /* by something other than a dot product */
    bool uniform;
    bool fixed; /* it must be computed as written */
};

struct regrouper {
    struct ir_shader *shader;
    struct pass_table facts;
};

static struct facts *facts_of(struct regrouper *regrouper, const struct ir_instr *instr)
{
    return pass_table_entry(&regrouper->facts, instr);
}

static bool is_uniform(struct regrouper *regrouper, struct ir_ref ref)
{
    return facts_of(regrouper, ref.instr)->uniform;
}

/* People expect floor(x / n) to step exactly at the multiples of n. */
static bool magnifies_rounding(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_FFLOOR:
    case IR_OP_FCEIL:
    case IR_OP_FTRUNC:
    case IR_OP_FROUND:
    case IR_OP_FFRACT:
    case IR_OP_F2I:
    case IR_OP_F2I_ROUND:
    case IR_OP_F2U:
    case IR_OP_FLT:
    case IR_OP_FGE:
    case IR_OP_FEQ:
    case IR_OP_FNE:
        return true;
    default:
        return false;
    }
}

static void gather_facts(struct regrouper *regrouper)
{
    struct ir_shader *shader = regrouper->shader;
    const uint8_t *slice = pass_find_invariant_slice(regrouper->facts.arena, shader);
    ir_walk (instr, ir_main(shader)) {
        bool uniform = ir_has(instr, IR_ALU) || instr->op == IR_OP_CONSTANT ||
                       instr->op == IR_OP_VECTOR || instr->op == IR_OP_LOAD_UNIFORM;
        ir_for_each_source (source, instr) {
            struct facts *facts = facts_of(regrouper, source->instr);
            facts->uses += facts->uses < 3;
            facts->is_read_whole |= instr->op != IR_OP_FDOT;
            facts->fixed |= magnifies_rounding(instr);
            uniform &= facts->uniform;
        }
        *facts_of(regrouper, instr) = (struct facts){
            .uniform = uniform,
            .fixed = slice[instr->index] || instr->flags & IR_EXACT,
        };
    }
}

/* The scalar operations that combining two operands takes in each lane. */
static unsigned pair_cost(struct regrouper *regrouper, struct ir_ref a, struct ir_ref b)
{
    if (is_uniform(regrouper, a) && is_uniform(regrouper, b))
        return 0;
    return pass_is_splat(a) && pass_is_splat(b) ? 1 : a.count;
}

static struct ir_ref combine(struct regrouper *regrouper, struct ir_builder *builder, enum ir_op op,
                             struct ir_ref a, struct ir_ref b)
{
    unsigned width = a.count;
    bool uniform = is_uniform(regrouper, a) && is_uniform(regrouper, b);
    bool scalar = pass_is_splat(a) && pass_is_splat(b);
    struct ir_ref sources[3] = {scalar ? ir_channel(a, 0) : a, scalar ? ir_channel(b, 0) : b};
    struct ir_ref result = ir_alu(builder, op, sources);
    *facts_of(regrouper, result.instr) =
        (struct facts){.uses = 1, .is_read_whole = true, .uniform = uniform};
    return scalar ? ir_splat(result, width) : result;
}

static void replace(struct regrouper *regrouper, struct ir_instr *instr, struct ir_ref value)
{
    struct facts facts = *facts_of(regrouper, instr);
    *facts_of(regrouper, value.instr) = facts;
    ir_replace(instr, value);
}

/* Constants far from 1 are there to force rounding, overflow or underflow. */
static bool is_moderate(struct ir_ref ref)
{
    for (unsigned i = 0; ir_is_constant(ref) && i < ref.count; i++) {
        float size = fabsf(ir_constant_at(ref, i).f);
        if (size != 0 && !(size > 0x1p-20f && size < 0x1p20f))
            return false;
    }
    return true;
}

/* (a op b) op c becomes a op (b op c). */
static bool regroup_operands(struct regrouper *regrouper, struct ir_instr *instr)
{
    for (unsigned choice = 0; choice < 4; choice++) {
        struct ir_ref pair = instr->sources[choice & 1], c = instr->sources[!(choice & 1)];
        const struct ir_instr *inner = pair.instr;
        struct facts facts = *facts_of(regrouper, inner);
        if (inner->op != instr->op || facts.uses != 1 || facts.fixed ||
            inner->block != instr->block)
            continue;
        struct ir_ref a = ir_swizzle(inner->sources[choice >> 1], pair.count, pair.swizzle);
        struct ir_ref b = ir_swizzle(inner->sources[!(choice >> 1)], pair.count, pair.swizzle);
        if (pair_cost(regrouper, b, c) >= pair_cost(regrouper, a, b) || !is_moderate(b) ||
            !is_moderate(c))
            continue;
        struct ir_builder builder = ir_builder_before(regrouper->shader, instr);
        builder.precision = UTIL_MIN(instr->precision, inner->precision);
        struct ir_ref group = combine(regrouper, &builder, instr->op, b, c);
        replace(regrouper, instr, combine(regrouper, &builder, instr->op, a, group));
        return true;
    }
    return false;
}

static bool divide_once(struct regrouper *regrouper, struct ir_instr *instr)
{
    struct ir_ref dividend = instr->sources[0], divisor = instr->sources[1];
    bool is_shared = divisor.count > 1 && pass_is_splat(divisor) && !pass_is_splat(dividend);
    if ((!is_uniform(regrouper, divisor) && !is_shared) || !is_moderate(divisor))
        return false;
    struct ir_builder builder = ir_builder_before(regrouper->shader, instr);
    struct ir_ref one = ir_splat(ir_float(&builder, 1), divisor.count);
    facts_of(regrouper, one.instr)->uniform = true;
    struct ir_ref reciprocal = combine(regrouper, &builder, IR_OP_FDIV, one, divisor);
    struct ir_ref product = combine(regrouper, &builder, IR_OP_FMUL, dividend, reciprocal);
    replace(regrouper, instr, product);
    regroup_operands(regrouper, product.instr);
    return true;
}

/* Returns which source of `ref` is the factor that normalises the other, or -1. */
static int find_normalizer(struct ir_ref ref)
{
    for (int side = 0; ref.instr->op == IR_OP_FMUL && side < 2; side++) {
        struct ir_ref factor = ref.instr->sources[side], vector = ref.instr->sources[!side];
        if (factor.instr->op != IR_OP_FRSQ || !pass_is_splat(factor))
            continue;
        const struct ir_instr *square = factor.instr->sources[0].instr;
        if (square->op == IR_OP_FDOT && ir_ref_equal(square->sources[0], vector) &&
            ir_ref_equal(square->sources[1], vector))
            return side;
    }
    return -1;
}

static bool is_short(struct ir_ref ref)
{
    for (unsigned i = 0; ir_is_constant(ref) && i < ref.count; i++) {
        if (!(fabsf(ir_constant_at(ref, i).f) <= 1))
            return false;
    }
    return ir_is_constant(ref) || find_normalizer(ref) >= 0;
}

/* The vector's square did not overflow, so neither does its product with a short one. */
static bool normalize_after_dot(struct regrouper *regrouper, struct ir_instr *dot)
{
    if (!is_short(dot->sources[0]) || !is_short(dot->sources[1]))
        return false;
    struct ir_ref sources[2], factors[2];
    unsigned count = 0;
    for (unsigned i = 0; i < 2; i++) {
        sources[i] = dot->sources[i];
        const struct ir_instr *product = sources[i].instr;
        struct facts facts = *facts_of(regrouper, product);
        int side = find_normalizer(sources[i]);
        if (side < 0 || facts.fixed || facts.uniform || facts.is_read_whole ||
            facts.uses >= UTIL_MIN(sources[i].count, 3) || product->block != dot->block ||
            product->precision < dot->precision)
            continue;
        factors[count++] = ir_channel(product->sources[side], 0);
        sources[i] = ir_swizzle(product->sources[!side], sources[i].count, sources[i].swizzle);
    }
    if (!count)
        return false;
    struct ir_builder builder = ir_builder_before(regrouper->shader, dot);
    struct ir_ref result = ir_fdot(&builder, sources[0], sources[1]);
    while (count--)
        result = ir_fmul(&builder, result, factors[count]);
    replace(regrouper, dot, result);
    return true;
}

bool pass_regroup(struct ir_shader *shader)
{
    struct regrouper regrouper = {shader, {util_arena_create(), sizeof(struct facts), NULL, 0}};
    gather_facts(&regrouper);
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        ir_resolve_sources(instr);
        struct facts facts = *facts_of(&regrouper, instr);
        if (facts.fixed || facts.uniform)
            continue;
        if (instr->op == IR_OP_FDOT)
            changed |= normalize_after_dot(&regrouper, instr);
        else if (instr->op == IR_OP_FDIV)
            changed |= divide_once(&regrouper, instr);
        else if (instr->op == IR_OP_FADD || instr->op == IR_OP_FMUL)
            changed |= regroup_operands(&regrouper, instr);
    }
    util_arena_destroy(regrouper.facts.arena);
    return changed;
}
