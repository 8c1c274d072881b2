/* The IR's arithmetic in the machine's. */
#include "compiler/ppir/select.h"

#include <math.h>

static struct ppir_vector add(struct ppir_graph *graph, struct ppir_vector a, struct ppir_vector b)
{
    return ppir_binary(graph, PPIR_ADD, a, b);
}

static struct ppir_vector subtract(struct ppir_graph *graph, struct ppir_vector a,
                                   struct ppir_vector b)
{
    return ppir_binary(graph, PPIR_ADD, a, ppir_negate(graph, b));
}

static struct ppir_vector multiply(struct ppir_graph *graph, struct ppir_vector a,
                                   struct ppir_vector b)
{
    return ppir_binary(graph, PPIR_MUL, a, b);
}

static struct ppir_vector weigh(struct ppir_graph *graph, struct ppir_vector a,
                                struct ppir_vector b, struct ppir_vector weight)
{
    a = multiply(graph, a, subtract(graph, ppir_number(graph, 1), weight));
    return add(graph, a, multiply(graph, b, weight));
}

static struct ppir_vector interpolate(struct ppir_graph *graph, const struct ppir_vector *in)
{
    if (graph->exact || ppir_is_uniform(in[2]))
        return weigh(graph, in[0], in[1], in[2]);
    return add(graph, multiply(graph, subtract(graph, in[1], in[0]), in[2]), in[0]);
}

/* An instruction has one condition. Only mix() gives GLSL ES 1.00 more, and it multiplies too. */
static struct ppir_vector choose(struct ppir_graph *graph, const struct ppir_vector *in)
{
    unsigned conditions = 1;
    for (unsigned i = 1; i < in[0].count; i++)
        conditions += !ppir_same_scalar(in[0].lanes[i], in[0].lanes[i - 1]);
    if (conditions > 2 && !graph->exact)
        return weigh(graph, in[2], in[1], in[0]);
    return ppir_choose(graph, in[0], in[1], in[2]);
}

/* An angle that is already scaled by a uniform needs no second product. */
static struct ppir_vector to_turns(struct ppir_graph *graph, struct ppir_vector angle)
{
    struct ppir_vector factor = ppir_repeat(ppir_number(graph, 1).lanes[0], angle.count);
    for (unsigned i = 0; i < angle.count && !graph->exact; i++) {
        const struct ppir_operation *product = ppir_producer(graph, angle.lanes[i]);
        unsigned lane = angle.lanes[i].index % 4;
        if (product && product->action.opcode == PPIR_MUL &&
            product->sources[1].lanes[lane].kind == PPIR_STEP) {
            angle.lanes[i] = product->sources[0].lanes[lane];
            factor.lanes[i] = product->sources[1].lanes[lane];
        }
    }
    factor = multiply(graph, factor, ppir_number(graph, (float)(0.5 / M_PI)));
    return multiply(graph, angle, factor);
}

static struct ppir_vector sign(struct ppir_graph *graph, struct ppir_vector a)
{
    struct ppir_vector zero = ppir_number(graph, 0), above = ppir_binary(graph, PPIR_GT, a, zero);
    return subtract(graph, above, ppir_binary(graph, PPIR_GT, zero, a));
}

/* Up from the floor if the fraction is over a half, or is a half and the floor is odd. */
static struct ppir_vector round_to_even(struct ppir_graph *graph, struct ppir_vector a)
{
    struct ppir_vector half = ppir_number(graph, 0.5f), floor = ppir_unary(graph, PPIR_FLOOR, a);
    struct ppir_vector fraction = ppir_unary(graph, PPIR_FRACT, a);
    struct ppir_vector odd = ppir_unary(graph, PPIR_FRACT, multiply(graph, floor, half));
    fraction = add(graph, fraction, multiply(graph, odd, ppir_number(graph, 0x1p-10f)));
    return add(graph, floor, ppir_binary(graph, PPIR_GT, fraction, half));
}

static struct ppir_vector expand(struct ppir_graph *graph, const struct ir_instr *instr,
                                 const struct ppir_vector *in)
{
    /* PPIR_MOV, which is 0, stands for none. */
    static const uint8_t direct[IR_OP_COUNT] = {
        [IR_OP_FFLOOR] = PPIR_FLOOR, [IR_OP_FCEIL] = PPIR_CEIL, [IR_OP_FFRACT] = PPIR_FRACT,
        [IR_OP_FSQRT] = PPIR_SQRT,   [IR_OP_FRCP] = PPIR_RCP,   [IR_OP_FRSQ] = PPIR_RSQRT,
        [IR_OP_FEXP2] = PPIR_EXP2,   [IR_OP_FLOG2] = PPIR_LOG2, [IR_OP_FRSQ_ESTIMATE] = PPIR_RSQRT,
        [IR_OP_FADD] = PPIR_ADD,     [IR_OP_FMUL] = PPIR_MUL,   [IR_OP_FMIN] = PPIR_MIN,
        [IR_OP_FMAX] = PPIR_MAX,     [IR_OP_FGE] = PPIR_GE,     [IR_OP_FEQ] = PPIR_EQ,
        [IR_OP_FNE] = PPIR_NE};
    if (direct[instr->op])
        return instr->source_count == 1 ? ppir_unary(graph, direct[instr->op], in[0])
                                        : ppir_binary(graph, direct[instr->op], in[0], in[1]);
    switch (instr->op) {
    case IR_OP_SELECT:
        return choose(graph, in);
    case IR_OP_FNEG:
        return ppir_negate(graph, in[0]);
    case IR_OP_FABS:
        return ppir_absolute(graph, in[0]);
    case IR_OP_FSAT:
        return ppir_modify(graph, PPIR_SATURATE, in[0]);
    case IR_OP_FTRUNC:
        return ppir_modify(graph, PPIR_TRUNCATE, in[0]);
    case IR_OP_FSIGN:
        return sign(graph, in[0]);
    case IR_OP_FROUND:
        return round_to_even(graph, in[0]);
    case IR_OP_FSIN:
    case IR_OP_FCOS:
        return ppir_unary(graph, instr->op == IR_OP_FSIN ? PPIR_SIN : PPIR_COS,
                          to_turns(graph, in[0]));
    case IR_OP_FSUB:
        return subtract(graph, in[0], in[1]);
    case IR_OP_FDIV:
        return multiply(graph, in[0], ppir_unary(graph, PPIR_RCP, in[1]));
    case IR_OP_FPOW:
        return ppir_unary(graph, PPIR_EXP2,
                          multiply(graph, ppir_unary(graph, PPIR_LOG2, in[0]), in[1]));
    case IR_OP_FLDEXP:
        return multiply(graph, in[0], ppir_unary(graph, PPIR_EXP2, in[1]));
    case IR_OP_FDOT:
        return ppir_sum(graph, multiply(graph, in[0], in[1]));
    case IR_OP_FMAD:
        return add(graph, multiply(graph, in[0], in[1]), in[2]);
    case IR_OP_FLERP:
        return interpolate(graph, in);
    case IR_OP_FLT:
        return ppir_binary(graph, PPIR_GT, in[1], in[0]);
    default:
        util_fail(UTIL_LIMIT, "it uses `%s`, and the GPU has only floats",
                  ir_op_infos[instr->op].name);
    }
}

/* After pass_lower_to_floats(), these only change a value's type. */
static bool only_retypes(enum ir_op op)
{
    return op == IR_OP_MOV || op == IR_OP_B2F || op == IR_OP_I2F || op == IR_OP_F2I;
}

struct ppir_vector ppir_select_arithmetic(struct ppir_selector *selector,
                                          const struct ir_instr *instr)
{
    struct ppir_vector in[3] = {0}, result = {.count = instr->type.count};
    if (!ir_has(instr, IR_ALU))
        util_fail(UTIL_LIMIT, "it uses `%s`, which the GPU lacks", ir_op_infos[instr->op].name);
    for (unsigned k = 0; k < instr->source_count; k++)
        in[k] = ppir_read(selector, instr->sources[k]);
    if (only_retypes(instr->op))
        return in[0];
    bool precomputed = !ir_has(instr, IR_REDUCES);
    for (unsigned i = 0; i < result.count && precomputed; i++) {
        struct ppir_scalar sources[3] = {in[0].lanes[i], in[1].lanes[i], in[2].lanes[i]};
        precomputed = ppir_precompute(selector->graph, instr->op, sources, &result.lanes[i]);
    }
    return precomputed ? result : expand(selector->graph, instr, in);
}
