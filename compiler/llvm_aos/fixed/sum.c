/* Rewrites a channel's arithmetic as a sum of terms. Only the order of rounding changes. */
#include "compiler/llvm_aos/fixed/internal.h"
#include "compiler/sampler/sampler.h"

#include <math.h>

/* A value that is used twice is expanded twice. This also limits the depth of recursion. */
enum { MAX_STEPS = 4000, MAX_DEPTH = 256 };

static bool has_fixed_form(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_MOV:
    case IR_OP_VECTOR:
    case IR_OP_FNEG:
    case IR_OP_FADD:
    case IR_OP_FSUB:
    case IR_OP_FMUL:
    case IR_OP_FMAD:
    case IR_OP_FDOT:
    case IR_OP_FLERP:
    case IR_OP_FSAT:
    case IR_OP_FMIN:
    case IR_OP_FMAX:
        return true;
    case IR_OP_FDIV:
        return ir_is_constant(instr->sources[1]);
    default:
        return false;
    }
}

static bool may_vary(const struct fixed_context *context, const struct ir_instr *instr)
{
    bool varies = !ir_has(instr, IR_ALU) && instr->op != IR_OP_CONSTANT &&
                  instr->op != IR_OP_VECTOR && instr->op != IR_OP_LOAD_UNIFORM;
    ir_for_each_source (source, instr)
        varies |= context->varying[source->instr->index] != 0;
    return varies;
}

void fixed_classify(struct fixed_context *context)
{
    ir_for_each_instr (instr, ir_main(context->builder.shader)) {
        bool narrowable = false;
        if (instr->op == IR_OP_TEXTURE) {
            narrowable = instr->type.base == IR_FLOAT && sampler_can_pack(instr, context->samplers);
        } else if (has_fixed_form(instr)) {
            ir_for_each_source (source, instr)
                narrowable |= context->narrowable[source->instr->index];
        }
        context->narrowable[instr->index] = narrowable;
        context->varying[instr->index] = may_vary(context, instr) ? 15 : 0;
    }
}

/* Where a value is being added. */
struct target {
    struct fixed_context *context;
    struct fixed_sum *sum;
    unsigned half, depth;
};

static bool same_operands(const struct fixed_part *a, const struct fixed_part *b)
{
    for (unsigned i = 0; i < 2; i++) {
        if (!ir_ref_equal(a->operands[i].plus, b->operands[i].plus) ||
            !ir_ref_equal(a->operands[i].minus, b->operands[i].minus))
            return false;
    }
    return a->low == b->low && a->high == b->high;
}

static void add_term(struct target to, enum fixed_kind kind, struct fixed_part part)
{
    struct fixed_term *partner = NULL;
    bool related = false;
    for (unsigned i = 0; i < to.sum->terms.count; i++) {
        struct fixed_term *term = &to.sum->terms.items[i];
        struct fixed_part *own = &term->halves[to.half], *other = &term->halves[!to.half];
        if (term->kind != kind)
            continue;
        if (own->operands[0].plus.instr) {
            if (!same_operands(own, &part))
                continue;
            own->coefficient += part.coefficient;
            return;
        }
        /* The halves of a texel's term come from one texel. */
        bool same = other->operands[0].plus.instr == part.operands[0].plus.instr;
        if (same ? !related : !partner && kind != FIXED_TEXEL) {
            partner = term;
            related = same;
        }
    }
    if (!partner) {
        UTIL_PUSH(to.context->arena, to.sum->terms, (struct fixed_term){.kind = kind});
        partner = &to.sum->terms.items[to.sum->terms.count - 1];
    }
    partner->halves[to.half] = part;
}

static void add_value(struct target to, struct ir_ref scalar, double coefficient);

static void add_operand(struct target to, struct fixed_operand operand, double coefficient)
{
    if (operand.plus.instr)
        add_value(to, operand.plus, coefficient);
    if (operand.minus.instr)
        add_value(to, operand.minus, -coefficient);
}

static bool is_constant(struct fixed_operand operand, double *value)
{
    if (!ir_is_constant(operand.plus) || (operand.minus.instr && !ir_is_constant(operand.minus)))
        return false;
    *value = ir_constant_at(operand.plus, 0).f;
    if (operand.minus.instr)
        *value -= ir_constant_at(operand.minus, 0).f;
    return true;
}

static struct fixed_operand just(struct ir_ref scalar)
{
    return (struct fixed_operand){.plus = scalar};
}

static void add_product(struct target to, struct fixed_operand a, struct fixed_operand b,
                        double coefficient)
{
    double factor;
    if (is_constant(a, &factor))
        add_operand(to, b, coefficient * factor);
    else if (is_constant(b, &factor))
        add_operand(to, a, coefficient * factor);
    else
        add_term(to, FIXED_PRODUCT, (struct fixed_part){coefficient, {a, b}, 0, 0});
}

/* min(a, b) is b + min(a - b, 0), and likewise the maximum. */
static void add_extreme(struct target to, bool minimum, struct ir_ref a, struct ir_ref b,
                        double coefficient)
{
    struct fixed_operand operand = {a, b};
    double bound = 0;
    if (is_constant(just(b), &bound))
        operand = just(a);
    else if (is_constant(just(a), &bound))
        operand = just(b);
    else
        add_value(to, b, coefficient);
    to.context->failed |= !isfinite(bound);
    add_term(to, FIXED_CLAMP,
             (struct fixed_part){
                 coefficient, {operand}, minimum ? -INFINITY : bound, minimum ? bound : INFINITY});
}

static void add_arithmetic(struct target to, struct ir_ref scalar, double coefficient)
{
    const struct ir_instr *instr = scalar.instr;
    struct ir_ref in[3];
    for (unsigned i = 0; i < 3; i++)
        in[i] = pass_origin(
            ir_channel(instr->sources[i < instr->source_count ? i : 0], scalar.swizzle[0]));
    switch (instr->op) {
    case IR_OP_FNEG:
        add_value(to, in[0], -coefficient);
        break;
    case IR_OP_FADD:
    case IR_OP_FSUB:
        add_value(to, in[0], coefficient);
        add_value(to, in[1], instr->op == IR_OP_FADD ? coefficient : -coefficient);
        break;
    case IR_OP_FDIV:
        add_value(to, in[0], coefficient / ir_constant_at(in[1], 0).f);
        break;
    case IR_OP_FMAD:
        add_value(to, in[2], coefficient);
        /* fall through */
    case IR_OP_FMUL:
        add_product(to, just(in[0]), just(in[1]), coefficient);
        break;
    case IR_OP_FDOT:
        for (unsigned i = 0; i < instr->sources[0].count; i++)
            add_product(to, just(pass_origin(ir_channel(instr->sources[0], i))),
                        just(pass_origin(ir_channel(instr->sources[1], i))), coefficient);
        break;
    case IR_OP_FLERP:
        add_value(to, in[0], coefficient);
        add_product(to, (struct fixed_operand){in[1], in[0]}, just(in[2]), coefficient);
        break;
    case IR_OP_FSAT:
        add_term(to, FIXED_CLAMP, (struct fixed_part){coefficient, {just(in[0])}, 0, 1});
        break;
    default:
        add_extreme(to, instr->op == IR_OP_FMIN, in[0], in[1], coefficient);
    }
}

static void add_value(struct target to, struct ir_ref scalar, double coefficient)
{
    struct fixed_context *context = to.context;
    context->failed |=
        ++context->steps > MAX_STEPS || ++to.depth > MAX_DEPTH || !(fabs(coefficient) < 1e6);
    if (context->failed)
        return;
    scalar = pass_origin(scalar);
    const struct ir_instr *instr = scalar.instr;
    struct fixed_part part = {coefficient, {just(scalar)}, 0, 0};
    if (ir_is_constant(scalar)) {
        to.sum->constant[to.half] += coefficient * ir_constant_at(scalar, 0).f;
        context->failed |= !(fabs(to.sum->constant[to.half]) < 1e6);
    } else if (!context->narrowable[instr->index]) {
        add_term(to, FIXED_LEAF, part);
    } else if (instr->op != IR_OP_TEXTURE) {
        context->precision = UTIL_MIN(context->precision, instr->precision);
        add_arithmetic(to, scalar, coefficient);
    } else {
        enum util_format format = context->samplers[instr->texture.view].format;
        if (util_format_info(format)->channels[scalar.swizzle[0]].bits)
            add_term(to, FIXED_TEXEL, part);
        else if (scalar.swizzle[0] == 3)
            to.sum->constant[to.half] += coefficient;
    }
}

struct fixed_sum fixed_expand(struct fixed_context *context, const struct fixed_operand operands[2])
{
    struct fixed_sum sum = {0};
    for (unsigned half = 0; half < 2; half++) {
        sum.used[half] = operands[half].plus.instr;
        add_operand((struct target){context, &sum, half, 0}, operands[half], 1);
    }
    return sum;
}
