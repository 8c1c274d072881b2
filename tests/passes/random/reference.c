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

/* The Mali's vertex processor has no sine, and a short polynomial stands in. */
#define POLYNOMIAL_SINE 0x1p-17

struct format {
    /* Two units in the last place for each operation: ours and the target's, with room to regroup.
     * The interpreter's own is nothing beside a half's. */
    double rounding, approximation;
    double flushed; /* what a result may lose for being small */
    /* A bound above this fraction of the value, or of 1, would let real faults pass. */
    double loosest;
    double largest, largest_integer; /* that a float holds, with room to compute */
    double short_limit, short_steps; /* to a unit */
};

static const struct format single = {0x1p-22, 0x1p-20, 0, 0x1p-7, INFINITY, 0x1p20, 64, 16};
static const struct format half = {0x1p-10, 0x1p-9, 0x1p-14, 0x1p-4, 0x1p13, 1024, 8, 4};

const float random_texels[RANDOM_TEXTURES][4][4] = {
    {{0, 1, 0.5f, 0.25f}, {1, 0.5f, 0.75f, 0}, {0.25f, 0, 1, 0.5f}, {0.75f, 0.25f, 0, 1}},
    {{0.5f, 0, 0.25f, 1}, {0, 0.75f, 1, 0.5f}, {1, 0.25f, 0.5f, 0}, {0.25f, 1, 0, 0.75f}},
};

struct number {
    double value, error;
    const struct format *format;
};

typedef double quad_errors[IR_QUAD][4];

struct tracker {
    const struct random_program *program;
    struct random_reference *reference;
    quad_errors *values;
    quad_errors (*variables)[RANDOM_LONGEST_ARRAY];
    const struct format *format;
    unsigned first_lane;
};

/* Sums and products of these are exact in any order. */
static bool is_short(struct number x)
{
    return x.error == 0 && fabs(x.value) < x.format->short_limit &&
           x.value * x.format->short_steps == floor(x.value * x.format->short_steps);
}

static double rounding_of(struct number a, struct number b, double size)
{
    return is_short(a) && is_short(b) ? 0 : a.format->rounding * size + a.format->flushed;
}

static struct number add(struct number a, struct number b)
{
    double rounding = rounding_of(a, b, fabs(a.value) + fabs(b.value));
    return (struct number){a.value + b.value, a.error + b.error + rounding, a.format};
}

static struct number negate(struct number a)
{
    return (struct number){-a.value, a.error, a.format};
}

static struct number multiply(struct number a, struct number b)
{
    double product = a.value * b.value;
    double rounding = rounding_of(a, b, fabs(product));
    return (struct number){
        product, fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error + rounding,
        a.format};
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
    struct number a = sources[0], b = sources[1], c = sources[2], one = {1, 0, a.format};
    double size = fabs(result), approximation = a.format->approximation;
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
        return a.error + approximation * (1 + fabs(a.value));
    case IR_OP_FLOG2:
        return spread(op, a, b) + approximation * (1 + size);
    case IR_OP_FPOW:
        return spread(op, a, b) +
               approximation * size * (1 + fabs(b.value) * (1 + fabs(log2(a.value))));
    case IR_OP_FDIV:
        return b.error >= fabs(b.value) ? INFINITY : spread(op, a, b) + approximation * size;
    case IR_OP_FSQRT:
    case IR_OP_FRCP:
    case IR_OP_FRSQ:
    case IR_OP_FEXP2:
        return spread(op, a, b) + approximation * size;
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
                           tracker->values[ref.instr->index][lane][ref.swizzle[component]],
                           tracker->format};
}

static double half_error(double value)
{
    if (fabs(value) < half.flushed)
        return fabs(value);
    return fabs(value - util_half_to_float(util_float_to_half(fminf((float)value, 65504))));
}

static double arithmetic_error(const struct tracker *tracker, const struct ir_machine *machine,
                               const struct ir_instr *instr, unsigned component, unsigned lane)
{
    struct ir_ref self = ir_whole((struct ir_instr *)instr);
    double result = read_number(tracker, machine, self, component, lane).value;
    bool reduces = ir_has(instr, IR_REDUCES);
    const struct format *format = tracker->format;
    struct number total = {0, 0, format}, sources[3] = {total, total, total};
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
        !(fabs(result) < (instr->type.base == IR_INT ? format->largest_integer : format->largest)))
        return INFINITY;
    bool is_certain = sources[0].error + sources[1].error + sources[2].error == 0;
    if (instr->flags & IR_EXACT && (format == &single || (is_certain && half_error(result) == 0)))
        return 0;
    if (!isfinite(result))
        return INFINITY;
    if (tracker->program->params.floats_only &&
        (instr->op == IR_OP_FSIN || instr->op == IR_OP_FCOS))
        return inexact_error(instr->op, sources, result) + POLYNOMIAL_SINE;
    double error =
        instr->op == IR_OP_FDOT ? total.error : inexact_error(instr->op, sources, result);
    return error > 0 && fabs(result) < format->flushed + error ? error + format->flushed : error;
}

static double derivative_error(const struct tracker *tracker, const struct ir_machine *machine,
                               const struct ir_instr *instr, unsigned component)
{
    double error = 0;
    for (unsigned lane = 0; lane < IR_QUAD; lane++) {
        struct number x = read_number(tracker, machine, instr->sources[0], component, lane);
        if (tracker->reference->uncertain[tracker->first_lane + lane])
            return INFINITY;
        bool exact = instr->flags & IR_EXACT && x.format == &single;
        error += x.error + (exact ? 0 : rounding_of(x, x, fabs(x.value)));
    }
    return error;
}

static void sample(void *data UTIL_UNUSED, const struct ir_instr *instr, unsigned lane,
                   const union ir_scalar sources[IR_QUAD][IR_SOURCE_COUNT][4],
                   union ir_scalar result[4])
{
    bool projects = instr->texture.sources[IR_SOURCE_PROJECTOR] >= 0;
    float divisor = projects ? sources[lane][IR_SOURCE_PROJECTOR][0].f : 1, weights[2][2];
    for (unsigned axis = 0; axis < 2; axis++) {
        float texel = 2 * sources[lane][IR_SOURCE_COORD][axis].f / divisor - 0.5f;
        weights[axis][1] = fminf(fmaxf(texel, 0), 1);
        weights[axis][0] = 1 - weights[axis][1];
    }
    for (unsigned k = 0; k < 4 * 4; k++)
        result[k % 4].f += weights[0][k / 4 % 2] * weights[1][k / 8] *
                           random_texels[instr->texture.view][k / 4][k % 4];
}

/* A texel is half a unit wide, and differs from the next by at most 1. */
static double lookup_error(const struct tracker *tracker, const struct ir_machine *machine,
                           const struct ir_instr *instr, unsigned lane)
{
    struct ir_ref sources[IR_SOURCE_COUNT];
    double error = half.rounding;
    ir_texture_sources(instr, sources);
    for (unsigned axis = 0; axis < 2; axis++) {
        struct number x[3] = {0};
        x[0] = read_number(tracker, machine, sources[IR_SOURCE_COORD], axis, lane);
        if (sources[IR_SOURCE_PROJECTOR].instr) {
            x[1] = read_number(tracker, machine, sources[IR_SOURCE_PROJECTOR], 0, lane);
            x[0].error = inexact_error(IR_OP_FDIV, x, x[0].value / x[1].value);
        }
        error += 2 * x[0].error;
    }
    return error;
}

static void observe_lane(struct tracker *tracker, const struct ir_machine *machine,
                         const struct ir_instr *instr, unsigned lane)
{
    struct random_reference *reference = tracker->reference;
    double *errors = tracker->values[instr->index][lane], *stored = NULL;
    const struct ir_ref *sources = instr->sources;
    bool in_half = tracker->format == &half;
    bool *uncertain =
        in_half ? &reference->uncertain[tracker->first_lane + lane] : &reference->ill_conditioned;
    bool is_access = instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE;
    if (is_access || instr->op == IR_OP_IF || instr->op == IR_OP_DISCARD ||
        instr->op == IR_OP_LOAD_UNIFORM)
        *uncertain |= read_number(tracker, machine, sources[0], 0, lane).error != 0;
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
            bool is_loose = !is_access && x.error != 0 &&
                            !(x.error < x.format->loosest * fmax(1, fabs(x.value)));
            reference->ill_conditioned |= is_loose && !in_half;
            stored[i] = is_loose ? INFINITY : x.error;
            reference->values += !is_access;
            reference->skipped += !is_access && (is_loose || *uncertain);
        }
    }
    for (unsigned i = 0; i < instr->type.count; i++) {
        if (stored)
            errors[i] = stored[i];
        else if (instr->op == IR_OP_VECTOR)
            errors[i] = read_number(tracker, machine, sources[i], 0, lane).error;
        else if (instr->op == IR_OP_CONSTANT && instr->type.base == IR_FLOAT && in_half)
            errors[i] = half_error(instr->constant[i].f);
        else if (instr->op == IR_OP_TEXTURE)
            errors[i] = lookup_error(tracker, machine, instr, lane);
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
    complete.texture = sample;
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
        .format = program->params.half ? &half : &single,
        .first_lane = RANDOM_LANES - IR_QUAD,
    };
    memset(reference, 0, sizeof(*reference));
    struct ir_environment environment = {.data = &tracker, .observe = observe};
    random_interpret(shader, program, &environment, &reference->results);
    unsigned certain = 0;
    for (unsigned lane = 0; lane < RANDOM_LANES; lane++)
        certain += !reference->uncertain[lane];
    if (program->params.half)
        reference->ill_conditioned =
            !certain || (reference->values && reference->skipped == reference->values);
    util_arena_destroy(arena);
}

bool random_agrees(const struct random_program *program, const struct random_reference *reference,
                   const struct random_results *results, struct util_text *difference)
{
    for (unsigned lane = 0; lane < RANDOM_LANES; lane++) {
        if (reference->uncertain[lane])
            continue;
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
            bool is_close = program->params.exact && !program->params.half
                                ? isnan(got.f) && isnan(expected.f)
                                : fabs((double)got.f - expected.f) <= bound;
            is_close |= program->params.floats_only && got.f == expected.f;
            if (got.u == expected.u || isinf(bound) || (slot < RANDOM_PORTS - 1 && is_close))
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
