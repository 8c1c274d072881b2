/*
 * The expected results. While the interpreter runs a program, an observer keeps for each value a
 * bound on how far a right compiler may be from it. An infinite bound means "anything". Integers
 * and booleans are either certain or anything.
 */
#include "compiler/ir/builder.h"
#include "compiler/ir/interpreter.h"
#include "tests/passes/random/random.h"

#include <math.h>
#include <string.h>

/* Two units in the last place for each operation: ours and the target's, with room to regroup. */
#define ROUNDING 0x1p-22
#define APPROXIMATION 0x1p-20
/* The Mali's vertex processor has no sine, and a short polynomial stands in. */
#define POLYNOMIAL_SINE 0x1p-17
/* A bound above this fraction of the value, or of 1, would let real faults pass. */
#define LOOSEST 0x1p-7
/* A float holds integers up to here, with room to divide them. */
#define LARGEST_FLOAT_INTEGER 0x1p20

struct number {
    double value, error;
};

typedef double quad_errors[IR_QUAD][4];

struct tracker {
    const struct random_program *program;
    struct random_reference *reference;
    quad_errors *values;
    quad_errors (*variables)[RANDOM_LONGEST_ARRAY];
    unsigned first_lane;
};

/* Sums and products of these are exact in any order. */
static bool is_short(struct number x)
{
    return x.error == 0 && fabs(x.value) < 64 && x.value * 16 == floor(x.value * 16);
}

static struct number add(struct number a, struct number b)
{
    double rounding = is_short(a) && is_short(b) ? 0 : ROUNDING * (fabs(a.value) + fabs(b.value));
    return (struct number){a.value + b.value, a.error + b.error + rounding};
}

static struct number negate(struct number a)
{
    return (struct number){-a.value, a.error};
}

static struct number multiply(struct number a, struct number b)
{
    double product = a.value * b.value;
    double rounding = is_short(a) && is_short(b) ? 0 : ROUNDING * fabs(product);
    return (struct number){product, fabs(a.value) * b.error + fabs(b.value) * a.error +
                                        a.error * b.error + rounding};
}

/* The float just outside one end of the interval. */
static float end_of(struct number x, int side)
{
    float end = (float)(x.value + side * x.error);
    return x.error == 0 ? end : nextafterf(end, (float)side * INFINITY);
}

/* How much an operation that is monotonic in each source varies over their intervals. */
static double spread(enum ir_op op, struct number a, struct number b)
{
    union ir_scalar middle =
        ir_evaluate(op, (union ir_scalar[3]){{.f = (float)a.value}, {.f = (float)b.value}});
    double widest = 0;
    for (unsigned corner = 0; corner < 4; corner++) {
        union ir_scalar sources[3] = {{.f = end_of(a, corner & 1 ? 1 : -1)},
                                      {.f = end_of(b, corner & 2 ? 1 : -1)}};
        union ir_scalar here = ir_evaluate(op, sources);
        if (ir_op_infos[op].result != IR_FLOAT ? here.u != middle.u : !isfinite(here.f))
            return INFINITY;
        if (ir_op_infos[op].result == IR_FLOAT)
            widest = fmax(widest, fabs((double)here.f - middle.f));
    }
    return widest;
}

static double inexact_error(enum ir_op op, const struct number *sources, double result)
{
    struct number a = sources[0], b = sources[1], c = sources[2], one = {1, 0};
    double size = fabs(result);
    switch (op) {
    case IR_OP_MOV:
    case IR_OP_FNEG:
    case IR_OP_FABS:
        return a.error;
    case IR_OP_FADD:
    case IR_OP_FSUB:
        return add(a, b).error;
    case IR_OP_FMUL:
        return multiply(a, b).error;
    case IR_OP_FMAD:
        return add(multiply(a, b), c).error;
    case IR_OP_FLERP:
        return add(multiply(a, add(one, negate(c))), multiply(b, c)).error;
    case IR_OP_FLDEXP:
        return ldexp(a.error, (int)b.value);
    case IR_OP_FFRACT:
        return spread(IR_OP_FFLOOR, a, b) > 0 ? INFINITY : add(a, one).error;
    case IR_OP_FEQ:
    case IR_OP_FNE:
        return a.error + b.error > 0 && fabs(a.value - b.value) <= a.error + b.error ? INFINITY : 0;
    case IR_OP_FSIN:
    case IR_OP_FCOS:
        return a.error + APPROXIMATION * (1 + fabs(a.value));
    case IR_OP_FLOG2:
        return spread(op, a, b) + APPROXIMATION * (1 + size);
    case IR_OP_FPOW:
        return spread(op, a, b) +
               APPROXIMATION * size * (1 + fabs(b.value) * (1 + fabs(log2(a.value))));
    case IR_OP_FDIV:
        return b.error >= fabs(b.value) ? INFINITY : spread(op, a, b) + APPROXIMATION * size;
    case IR_OP_FSQRT:
    case IR_OP_FRCP:
    case IR_OP_FRSQ:
    case IR_OP_FEXP2:
        return spread(op, a, b) + APPROXIMATION * size;
    case IR_OP_FRSQ_ESTIMATE:
        return spread(op, a, b) + 0x1p-11 * size;
    default:
        return ir_op_infos[op].sources[0] == IR_FLOAT ? spread(op, a, b) : 0;
    }
}

static struct number read_number(const struct tracker *tracker, const struct ir_machine *machine,
                                 struct ir_ref ref, unsigned component, unsigned lane)
{
    union ir_scalar value = ir_machine_read(machine, ref, component, lane);
    return (struct number){ref.instr->type.base == IR_FLOAT ? (double)value.f : (double)value.i,
                           tracker->values[ref.instr->index][lane][ref.swizzle[component]]};
}

static double arithmetic_error(const struct tracker *tracker, const struct ir_machine *machine,
                               const struct ir_instr *instr, unsigned component, unsigned lane)
{
    struct ir_ref self = ir_whole((struct ir_instr *)instr);
    double result = read_number(tracker, machine, self, component, lane).value;
    bool reduces = ir_has(instr, IR_REDUCES);
    struct number sources[3] = {0}, total = {0};
    for (unsigned i = 0; i < (reduces ? instr->sources[0].count : 1); i++) {
        for (unsigned k = 0; k < instr->source_count; k++)
            sources[k] = read_number(tracker, machine, instr->sources[k], component + i, lane);
        if (instr->op == IR_OP_SELECT && sources[0].error == 0)
            return sources[sources[0].value != 0 ? 1 : 2].error;
        if (!isfinite(sources[0].error + sources[1].error + sources[2].error))
            return INFINITY;
        total = add(total, multiply(sources[0], sources[1]));
    }
    /* A target may flush denormals. */
    if (instr->type.base == IR_FLOAT && fpclassify((float)result) == FP_SUBNORMAL)
        return INFINITY;
    if (tracker->program->params.floats_only &&
        !(fabs(result) < (instr->type.base == IR_INT ? LARGEST_FLOAT_INTEGER : INFINITY)))
        return INFINITY;
    if (instr->flags & IR_EXACT)
        return 0;
    if (!isfinite(result))
        return INFINITY;
    if (tracker->program->params.floats_only &&
        (instr->op == IR_OP_FSIN || instr->op == IR_OP_FCOS))
        return inexact_error(instr->op, sources, result) + POLYNOMIAL_SINE;
    return instr->op == IR_OP_FDOT ? total.error : inexact_error(instr->op, sources, result);
}

static double derivative_error(const struct tracker *tracker, const struct ir_machine *machine,
                               const struct ir_instr *instr, unsigned component)
{
    double error = 0;
    for (unsigned lane = 0; lane < IR_QUAD; lane++) {
        struct number x = read_number(tracker, machine, instr->sources[0], component, lane);
        error += x.error + (instr->flags & IR_EXACT || is_short(x) ? 0 : ROUNDING * fabs(x.value));
    }
    return error;
}

static void observe_lane(struct tracker *tracker, const struct ir_machine *machine,
                         const struct ir_instr *instr, unsigned lane)
{
    struct random_reference *reference = tracker->reference;
    double *errors = tracker->values[instr->index][lane], *stored = NULL;
    const struct ir_ref *sources = instr->sources;
    bool is_access = instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE;
    if (is_access || instr->op == IR_OP_IF || instr->op == IR_OP_DISCARD ||
        instr->op == IR_OP_LOAD_UNIFORM)
        reference->ill_conditioned |= read_number(tracker, machine, sources[0], 0, lane).error != 0;
    if (is_access) {
        uint32_t element = ir_machine_read(machine, sources[0], 0, lane).u;
        element = UTIL_MIN(element, instr->variable->length - 1);
        stored = tracker->variables[instr->variable->index][element][lane];
    } else if (instr->op == IR_OP_STORE_OUTPUT) {
        stored = reference->bounds[tracker->first_lane + lane][instr->port.slot];
    }

    if (stored && instr->type.base == IR_VOID) {
        struct ir_ref value = sources[instr->source_count - 1];
        for (unsigned i = 0; i < value.count; i++) {
            struct number x = read_number(tracker, machine, value, i, lane);
            stored[i] = x.error;
            if (!is_access && x.error != 0 && !(x.error < LOOSEST * fmax(1, fabs(x.value))))
                reference->ill_conditioned = true;
        }
    }
    for (unsigned i = 0; i < instr->type.count; i++) {
        if (stored)
            errors[i] = stored[i];
        else if (instr->op == IR_OP_VECTOR)
            errors[i] = read_number(tracker, machine, sources[i], 0, lane).error;
        else if (ir_has(instr, IR_CROSS_LANE))
            errors[i] = derivative_error(tracker, machine, instr, i);
        else if (ir_has(instr, IR_ALU))
            errors[i] = arithmetic_error(tracker, machine, instr, i, lane);
    }
}

static void observe(void *data, const struct ir_machine *machine, const struct ir_instr *instr,
                    uint32_t active)
{
    struct tracker *tracker = data;
    const struct ir_shader *shader = tracker->program->shader;
    if (instr == ir_main(shader)->first) {
        tracker->first_lane = (tracker->first_lane + IR_QUAD) % RANDOM_LANES;
        memset(tracker->variables, 0, shader->variables.count * sizeof(*tracker->variables));
    }
    util_for_each_bit (lane, active)
        observe_lane(tracker, machine, instr, lane);
}

void random_interpret(const struct ir_shader *shader, const struct random_program *program,
                      const struct ir_environment *environment, struct random_results *results)
{
    struct ir_environment complete = environment ? *environment : (struct ir_environment){0};
    complete.uniforms[0].slots = program->uniforms;
    complete.uniforms[0].count = RANDOM_UNIFORMS;
    memset(results, 0, sizeof(*results));
    for (unsigned first = 0; first < RANDOM_LANES; first += IR_QUAD) {
        struct ir_invocation quad[IR_QUAD] = {0};
        random_ports inputs[IR_QUAD];
        for (unsigned lane = 0; lane < IR_QUAD; lane++) {
            for (unsigned slot = 0; slot < shader->input_count; slot++)
                memcpy(inputs[lane][slot],
                       program->inputs[first + lane][shader->inputs[slot].index],
                       sizeof(inputs[0][0]));
            quad[lane].inputs = (const union ir_scalar(*)[4])inputs[lane];
        }
        if (!ir_run(shader, &complete, quad, IR_QUAD))
            util_fail(UTIL_INTERNAL, "a loop did not end");
        for (unsigned lane = 0; lane < IR_QUAD; lane++) {
            results->discarded[first + lane] = quad[lane].discarded;
            for (unsigned slot = 0; slot < shader->output_count; slot++)
                memcpy(results->outputs[first + lane][shader->outputs[slot].index],
                       quad[lane].outputs[slot], sizeof(inputs[0][0]));
        }
    }
}

void random_find_reference(const struct random_program *program, struct random_reference *reference)
{
    struct util_arena *arena = util_arena_create();
    const struct ir_shader *shader = program->shader;
    struct tracker tracker = {
        .program = program,
        .reference = reference,
        .values = UTIL_NEW_ARRAY(arena, quad_errors, shader->instr_count),
        .variables = util_arena_alloc(arena, shader->variables.count, sizeof(*tracker.variables)),
        .first_lane = RANDOM_LANES - IR_QUAD,
    };
    memset(reference, 0, sizeof(*reference));
    struct ir_environment environment = {.data = &tracker, .observe = observe};
    random_interpret(shader, program, &environment, &reference->results);
    util_arena_destroy(arena);
}

bool random_agrees(const struct random_program *program, const struct random_reference *reference,
                   const struct random_results *results, struct util_text *difference)
{
    for (unsigned lane = 0; lane < RANDOM_LANES; lane++) {
        if (results->discarded[lane] != reference->results.discarded[lane]) {
            util_text_printf(difference, "lane %u is %sdiscarded", lane,
                             results->discarded[lane] ? "" : "not ");
            return false;
        }
        for (unsigned k = 0; k < RANDOM_PORTS * 4 && !results->discarded[lane]; k++) {
            unsigned slot = k / 4, i = k % 4;
            union ir_scalar got = results->outputs[lane][slot][i];
            union ir_scalar expected = reference->results.outputs[lane][slot][i];
            double bound = reference->bounds[lane][slot][i];
            bool is_close = program->params.exact ? isnan(got.f) && isnan(expected.f)
                                                  : fabs((double)got.f - expected.f) <= bound;
            is_close |= program->params.floats_only && got.f == expected.f;
            if (got.u == expected.u || (slot < RANDOM_PORTS - 1 && is_close))
                continue;
            util_text_printf(difference,
                             "lane %u, output %u.%c is %.9g (0x%08x), not %.9g (0x%08x) within %g",
                             lane, slot, "xyzw"[i], got.f, got.u, expected.f, expected.u, bound);
            return false;
        }
    }
    return true;
}

bool random_prepare_for_gpu(struct ir_shader *shader, const struct random_program *program,
                            uint8_t written[RANDOM_PORTS])
{
    bool derives = false, discards = false;
    memset(written, 0, RANDOM_PORTS);
    ir_walk (instr, ir_main(shader)) {
        derives |= ir_has(instr, IR_CROSS_LANE);
        discards |= instr->op == IR_OP_DISCARD;
        if (instr->op == IR_OP_STORE_OUTPUT)
            written[shader->outputs[instr->port.slot].index] |=
                ((1u << instr->sources[0].count) - 1) << instr->port.component;
    }
    if (!derives && !discards && program->params.seed % 8 >= 6)
        shader->stage = COMPILER_VERTEX;
    for (unsigned i = 0; shader->stage == COMPILER_FRAGMENT && i < shader->output_count; i++)
        shader->outputs[i].semantic = IR_SEMANTIC_COLOR;
    /* Infinities and -0 do not survive interpolation. */
    for (unsigned i = 0; program->params.exact && i < shader->input_count; i++)
        shader->inputs[i].interpolation = IR_INTERPOLATE_FLAT;
    return derives;
}
