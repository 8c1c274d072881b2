/* Builds the graph. What depends only on uniforms becomes a step of the recipe instead. */
#include "compiler/ppir/graph.h"

#include <string.h>

/* All that says what one lane computes. */
struct lane {
    uint32_t block;
    uint16_t opcode;
    uint8_t modifier, test;
    struct ppir_scalar sources[PPIR_SOURCES];
};

struct ppir_operation *ppir_producer(const struct ppir_graph *graph, struct ppir_scalar scalar)
{
    bool plain = scalar.kind == PPIR_VALUE && !scalar.absolute && !scalar.negate;
    return plain ? graph->operations.items[scalar.index / 4] : NULL;
}

struct ppir_operation *ppir_append(struct ppir_graph *graph, unsigned opcode, unsigned count)
{
    struct ppir_operation *operation = UTIL_NEW(graph->arena, struct ppir_operation);
    operation->action.opcode = opcode;
    operation->number = graph->operations.count;
    operation->count = count;
    operation->exact = graph->exact;
    operation->block = ppir_current_block(graph);
    UTIL_PUSH(graph->arena, graph->operations, operation);
    return operation;
}

struct ppir_vector ppir_results(const struct ppir_operation *operation)
{
    struct ppir_vector results = {.count = operation->count};
    for (unsigned i = 0; i < operation->count; i++)
        results.lanes[i] = (struct ppir_scalar){4 * operation->number + i, .kind = PPIR_VALUE};
    return results;
}

/* ---- Uniforms ---- */

static uint32_t add_step(struct ppir_graph *graph, enum ir_op op, uint32_t a, uint32_t b)
{
    return backend_add_step(&graph->uniforms, (struct backend_step){op, .operands = {a, b}});
}

static struct ppir_scalar step_scalar(uint32_t step)
{
    return (struct ppir_scalar){step, .kind = PPIR_STEP};
}

struct ppir_vector ppir_number(struct ppir_graph *graph, float value)
{
    union ir_scalar number = {.f = value};
    return ppir_repeat(step_scalar(backend_add_number(&graph->uniforms, number.u)), 1);
}

bool ppir_is_number(const struct ppir_graph *graph, struct ppir_scalar scalar, float value)
{
    union ir_scalar number;
    return scalar.kind == PPIR_STEP &&
           backend_is_number(&graph->uniforms, scalar.index, &number.u) && number.f == value;
}

struct ppir_vector ppir_driver_value(struct ppir_graph *graph, enum backend_driver_value which)
{
    return ppir_repeat(step_scalar(add_step(graph, IR_OP_LOAD_SYSTEM, which, 0)), 1);
}

static const struct backend_step *step_of(const struct ppir_graph *graph, struct ppir_scalar scalar)
{
    return &graph->uniforms.recipe.steps.items[scalar.index];
}

struct ppir_scalar ppir_from_step(struct ppir_graph *graph, uint32_t step, enum ir_base base)
{
    if (base == IR_INT || base == IR_BOOL)
        step = add_step(graph, base == IR_INT ? IR_OP_I2F : IR_OP_B2F, step, 0);
    return step_scalar(step);
}

uint32_t ppir_to_step(struct ppir_graph *graph, struct ppir_scalar scalar, enum ir_base base)
{
    const struct backend_step *step = step_of(graph, scalar);
    if (base != IR_INT && base != IR_BOOL)
        return scalar.index;
    if (step->op == (base == IR_INT ? IR_OP_I2F : IR_OP_B2F))
        return step->operands[0];
    if (base == IR_INT)
        return add_step(graph, IR_OP_F2I, scalar.index, 0);
    return add_step(graph, IR_OP_FNE, scalar.index, backend_add_number(&graph->uniforms, 0));
}

bool ppir_precompute(struct ppir_graph *graph, enum ir_op op, const struct ppir_scalar *sources,
                     struct ppir_scalar *result)
{
    const struct ir_op_info *info = &ir_op_infos[op];
    for (unsigned i = 0; i < info->source_count; i++) {
        if (sources[i].kind != PPIR_STEP ||
            (graph->frugal && step_of(graph, sources[i])->op != IR_OP_CONSTANT))
            return false;
    }
    struct backend_step step = {.op = op};
    for (unsigned i = 0; i < info->source_count; i++)
        step.operands[i] = ppir_to_step(graph, sources[i], info->sources[i]);
    *result = ppir_from_step(graph, backend_add_step(&graph->uniforms, step), info->result);
    return true;
}

static bool precompute_lane(struct ppir_graph *graph, const struct lane *lane,
                            struct ppir_scalar *result)
{
    /* IR_OP_MOV, which is 0, stands for none. */
    static const uint8_t equivalents[PPIR_OPCODE_COUNT] = {
        [PPIR_MUL] = IR_OP_FMUL,   [PPIR_ADD] = IR_OP_FADD,     [PPIR_NE] = IR_OP_FNE,
        [PPIR_GE] = IR_OP_FGE,     [PPIR_EQ] = IR_OP_FEQ,       [PPIR_MIN] = IR_OP_FMIN,
        [PPIR_MAX] = IR_OP_FMAX,   [PPIR_FRACT] = IR_OP_FFRACT, [PPIR_FLOOR] = IR_OP_FFLOOR,
        [PPIR_CEIL] = IR_OP_FCEIL, [PPIR_RCP] = IR_OP_FRCP,     [PPIR_SQRT] = IR_OP_FSQRT,
        [PPIR_RSQRT] = IR_OP_FRSQ, [PPIR_EXP2] = IR_OP_FEXP2,   [PPIR_LOG2] = IR_OP_FLOG2};
    struct ppir_scalar sources[3] = {lane->sources[0], lane->sources[1]};
    enum ir_op op = equivalents[lane->opcode];
    if (sources[0].kind != PPIR_STEP)
        return false;
    if (lane->opcode == PPIR_SELECT && lane->test == PPIR_MOV) {
        op = IR_OP_SELECT;
        sources[0] = lane->sources[2];
        memcpy(&sources[1], lane->sources, 2 * sizeof(*sources));
    } else if (lane->opcode == PPIR_GT) {
        op = IR_OP_FLT;
        sources[0] = lane->sources[1];
        sources[1] = lane->sources[0];
    } else if (lane->modifier == PPIR_POSITIVE) {
        op = IR_OP_FMAX;
        sources[1] = ppir_number(graph, 0).lanes[0];
    } else if (lane->modifier) {
        op = lane->modifier == PPIR_SATURATE ? IR_OP_FSAT : IR_OP_FTRUNC;
    }
    return op && ppir_precompute(graph, op, sources, result);
}

/* ---- Modifiers ---- */

static struct ppir_scalar negated(struct ppir_graph *graph, struct ppir_scalar scalar)
{
    if (scalar.kind != PPIR_STEP) {
        scalar.negate = !scalar.negate;
        return scalar;
    }
    const struct backend_step *step = step_of(graph, scalar);
    return step_scalar(step->op == IR_OP_FNEG ? step->operands[0]
                                              : add_step(graph, IR_OP_FNEG, scalar.index, 0));
}

struct ppir_vector ppir_negate(struct ppir_graph *graph, struct ppir_vector a)
{
    for (unsigned i = 0; i < a.count; i++)
        a.lanes[i] = negated(graph, a.lanes[i]);
    return a;
}

static bool is_sign(const struct ppir_graph *graph, struct ppir_scalar scalar)
{
    return scalar.kind == PPIR_STEP && step_of(graph, scalar)->op == IR_OP_LOAD_SYSTEM &&
           step_of(graph, scalar)->operands[0] == BACKEND_Y_SCALE;
}

struct ppir_vector ppir_absolute(struct ppir_graph *graph, struct ppir_vector a)
{
    for (unsigned i = 0; i < a.count; i++) {
        struct ppir_scalar *lane = &a.lanes[i];
        const struct ppir_operation *product = ppir_producer(graph, *lane);
        if (product && product->action.opcode == PPIR_MUL &&
            is_sign(graph, product->sources[1].lanes[lane->index % 4]))
            *lane = product->sources[0].lanes[lane->index % 4];
        if (lane->kind == PPIR_STEP)
            lane->index = add_step(graph, IR_OP_FABS, lane->index, 0);
        lane->absolute = lane->kind != PPIR_STEP;
        lane->negate = false;
    }
    return a;
}

/* ---- Arithmetic ---- */

static bool is_comparison(unsigned opcode)
{
    return opcode >= PPIR_NE && opcode <= PPIR_EQ;
}

static bool is_boolean(const struct ppir_graph *graph, struct ppir_scalar scalar)
{
    const struct ppir_operation *producer = ppir_producer(graph, scalar);
    if (scalar.kind == PPIR_STEP)
        return step_of(graph, scalar)->op == IR_OP_B2F || ppir_is_number(graph, scalar, 0) ||
               ppir_is_number(graph, scalar, 1);
    return producer && producer->booleans >> scalar.index % 4 & 1;
}

static bool gives_boolean(const struct ppir_graph *graph, const struct lane *lane)
{
    bool picks =
        lane->opcode == PPIR_MIN || lane->opcode == PPIR_MAX || lane->opcode == PPIR_SELECT;
    return is_comparison(lane->opcode) ||
           (picks && is_boolean(graph, lane->sources[0]) && is_boolean(graph, lane->sources[1]));
}

/* Gives the opcode and sources of a condition that this block computed and a multiplier can. */
static bool look_into(const struct ppir_graph *graph, struct ppir_scalar condition,
                      struct lane *lane)
{
    const struct ppir_operation *producer = ppir_producer(graph, condition);
    if (!producer || producer->block != ppir_current_block(graph) ||
        producer->action.opcode < PPIR_NE || producer->action.opcode > PPIR_MAX)
        return false;
    lane->opcode = producer->action.opcode;
    for (unsigned i = 0; i < 2; i++)
        lane->sources[i] = producer->sources[i].lanes[condition.index % 4];
    return true;
}

static void swap_sources(struct lane *lane)
{
    struct ppir_scalar first = lane->sources[0];
    lane->sources[0] = lane->sources[1];
    lane->sources[1] = first;
}

static void invert(struct ppir_graph *graph, struct ppir_scalar condition, struct lane *lane)
{
    static const uint8_t opposites[] = {
        [PPIR_NE] = PPIR_EQ, [PPIR_GT] = PPIR_GE, [PPIR_GE] = PPIR_GT, [PPIR_EQ] = PPIR_NE};
    if (look_into(graph, condition, lane) && is_comparison(lane->opcode)) {
        lane->opcode = opposites[lane->opcode];
        if (!ppir_commutes(lane->opcode))
            swap_sources(lane);
        return;
    }
    lane->opcode = PPIR_EQ;
    lane->sources[0] = condition;
    lane->sources[1] = ppir_number(graph, 0).lanes[0];
}

/* One form for equal values, with any uniform second, and in as many units as possible. */
static void normalize(struct ppir_graph *graph, struct lane *lane)
{
    struct ppir_scalar *a = &lane->sources[0], *b = &lane->sources[1];
    if (ppir_commutes(lane->opcode) && a->kind == PPIR_STEP)
        swap_sources(lane);
    if (lane->opcode == PPIR_MUL && a->negate && b->kind == PPIR_STEP) {
        a->negate = false;
        *b = negated(graph, *b);
    }
    if (lane->opcode == PPIR_MUL && is_boolean(graph, *a) && is_boolean(graph, *b) &&
        b->kind != PPIR_STEP)
        lane->opcode = PPIR_MIN;
    else if (lane->opcode == PPIR_ADD && a->negate && ppir_is_number(graph, *b, 1) &&
             is_boolean(graph, negated(graph, *a)))
        invert(graph, negated(graph, *a), lane);
    else if (lane->opcode == PPIR_EQ && ppir_is_number(graph, *b, 0) && is_boolean(graph, *a))
        invert(graph, *a, lane);
}

static bool keeps_first(const struct ppir_graph *graph, const struct lane *lane)
{
    struct ppir_scalar a = lane->sources[0], b = lane->sources[1];
    switch (lane->opcode) {
    case PPIR_MUL:
        return ppir_is_number(graph, b, 1);
    case PPIR_ADD:
        return ppir_is_number(graph, b, 0);
    case PPIR_NE:
        return ppir_is_number(graph, b, 0) && is_boolean(graph, a);
    case PPIR_SELECT:
        return ppir_same_scalar(a, b);
    default:
        return false;
    }
}

static struct ppir_scalar add_lane(struct ppir_graph *graph, const struct lane *lane,
                                   struct ppir_operation **open)
{
    struct ppir_scalar **known =
        (struct ppir_scalar **)util_map_slot(&graph->known, lane, sizeof(*lane));
    if (*known) {
        ppir_producer(graph, **known)->exact |= graph->exact;
        return **known;
    }
    if (!*open || (*open)->action.opcode != lane->opcode || (*open)->action.test != lane->test) {
        *open = ppir_append(graph, lane->opcode, 0);
        (*open)->action.test = lane->test;
    }
    struct ppir_operation *operation = *open;
    unsigned index = operation->count++;
    for (unsigned i = 0; i < PPIR_SOURCES && lane->sources[i].kind; i++)
        operation->sources[i].lanes[operation->sources[i].count++] = lane->sources[i];
    operation->modifiers[index] = lane->modifier;
    operation->booleans |= gives_boolean(graph, lane) << index;
    struct ppir_scalar result = {4 * operation->number + index, .kind = PPIR_VALUE};
    *known = util_arena_copy(graph->arena, &result, sizeof(result));
    return result;
}

/* A lane that changes nothing stays beside others that do: it is free there, and a move is not. */
static struct ppir_vector add_lanes(struct ppir_graph *graph, struct lane *lanes, unsigned count)
{
    struct ppir_vector result = {.count = count};
    bool works = false;
    for (unsigned i = 0; i < count; i++) {
        lanes[i].block = graph->blocks.count;
        if (precompute_lane(graph, &lanes[i], &result.lanes[i]))
            continue;
        normalize(graph, &lanes[i]);
        if (lanes[i].opcode == PPIR_MUL && ppir_is_number(graph, lanes[i].sources[1], 0))
            result.lanes[i] = lanes[i].sources[1];
        else
            works |= !keeps_first(graph, &lanes[i]) && lanes[i].sources[1].kind == PPIR_STEP;
    }
    struct ppir_operation *open = NULL;
    for (unsigned i = 0; i < count; i++) {
        if (result.lanes[i].kind)
            continue;
        bool idle = keeps_first(graph, &lanes[i]) && !works;
        result.lanes[i] = idle ? lanes[i].sources[0] : add_lane(graph, &lanes[i], &open);
    }
    return result;
}

static struct ppir_scalar lane_of(const struct ppir_vector *vector, unsigned lane)
{
    return vector->lanes[vector->count == 1 ? 0 : lane];
}

static struct ppir_vector operate(struct ppir_graph *graph, enum ppir_opcode opcode,
                                  enum ppir_modifier modifier, const struct ppir_vector *a,
                                  const struct ppir_vector *b)
{
    struct lane lanes[4];
    unsigned count = UTIL_MAX(a->count, b->count);
    for (unsigned i = 0; i < count; i++)
        lanes[i] = (struct lane){
            .opcode = opcode, .modifier = modifier, .sources = {lane_of(a, i), lane_of(b, i)}};
    return add_lanes(graph, lanes, count);
}

struct ppir_vector ppir_modify(struct ppir_graph *graph, enum ppir_modifier modifier,
                               struct ppir_vector a)
{
    return operate(graph, PPIR_MOV, modifier, &a, &(struct ppir_vector){0});
}

struct ppir_vector ppir_unary(struct ppir_graph *graph, enum ppir_opcode opcode,
                              struct ppir_vector a)
{
    return operate(graph, opcode, PPIR_PLAIN, &a, &(struct ppir_vector){0});
}

static bool is_zero(const struct ppir_graph *graph, const struct ppir_vector *vector)
{
    for (unsigned i = 0; i < vector->count; i++) {
        if (!ppir_is_number(graph, vector->lanes[i], 0))
            return false;
    }
    return true;
}

struct ppir_vector ppir_binary(struct ppir_graph *graph, enum ppir_opcode opcode,
                               struct ppir_vector a, struct ppir_vector b)
{
    if (opcode == PPIR_MAX && a.count >= b.count && is_zero(graph, &b))
        return ppir_modify(graph, PPIR_POSITIVE, a);
    if (opcode == PPIR_MAX && b.count >= a.count && is_zero(graph, &a))
        return ppir_modify(graph, PPIR_POSITIVE, b);
    return operate(graph, opcode, PPIR_PLAIN, &a, &b);
}

/* The condition must pass through the scalar multiplier, which may as well compute it. */
struct ppir_vector ppir_choose(struct ppir_graph *graph, struct ppir_vector condition,
                               struct ppir_vector a, struct ppir_vector b)
{
    struct lane lanes[4];
    unsigned count = UTIL_MAX(UTIL_MAX(a.count, b.count), condition.count);
    for (unsigned i = 0; i < count; i++) {
        struct lane test = {.opcode = PPIR_MOV, .sources = {lane_of(&condition, i)}};
        look_into(graph, test.sources[0], &test);
        lanes[i] = (struct lane){
            .opcode = PPIR_SELECT,
            .test = test.opcode,
            .sources = {lane_of(&a, i), lane_of(&b, i), test.sources[0], test.sources[1]}};
    }
    return add_lanes(graph, lanes, count);
}

struct ppir_vector ppir_sum(struct ppir_graph *graph, struct ppir_vector terms)
{
    struct ppir_vector rest = {0}, total = ppir_number(graph, 0);
    for (unsigned i = 0; i < terms.count; i++) {
        if (terms.lanes[i].kind == PPIR_STEP)
            total = ppir_binary(graph, PPIR_ADD, ppir_lane(terms, i), total);
        else
            rest.lanes[rest.count++] = terms.lanes[i];
    }
    if (rest.count == 2) {
        rest = ppir_binary(graph, PPIR_ADD, ppir_lane(rest, 0), ppir_lane(rest, 1));
    } else if (rest.count > 2) {
        struct ppir_operation *sum = ppir_append(graph, rest.count == 3 ? PPIR_SUM3 : PPIR_SUM4, 1);
        sum->sources[0] = rest;
        rest = ppir_results(sum);
    }
    return rest.count ? ppir_binary(graph, PPIR_ADD, rest, total) : total;
}

static bool has_modifier(struct ppir_scalar scalar)
{
    return scalar.absolute || scalar.negate;
}

void ppir_append_test(struct ppir_graph *graph, unsigned opcode, struct ppir_scalar condition)
{
    static const uint8_t relations[] = {[PPIR_NE] = PPIR_LESS | PPIR_GREATER,
                                        [PPIR_GT] = PPIR_GREATER,
                                        [PPIR_GE] = PPIR_GREATER | PPIR_EQUAL,
                                        [PPIR_EQ] = PPIR_EQUAL};
    struct lane test = {0};
    if (!look_into(graph, condition, &test) || !is_comparison(test.opcode) ||
        has_modifier(test.sources[0]) || has_modifier(test.sources[1]))
        test = (struct lane){.opcode = PPIR_NE,
                             .sources = {condition, ppir_number(graph, 0).lanes[0]}};
    struct ppir_operation *operation = ppir_append(graph, opcode, 0);
    operation->action.test = relations[test.opcode];
    /* The unit takes an unordered pair for greater, so NaN must not be asked about that way. */
    if (!ppir_commutes(test.opcode)) {
        swap_sources(&test);
        operation->action.test ^= PPIR_LESS | PPIR_GREATER;
    }
    for (unsigned i = 0; i < 2; i++)
        operation->sources[i] = ppir_repeat(test.sources[i], 1);
}
