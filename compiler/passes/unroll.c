/*
 * Unrolls loops whose number of iterations is known, if the result is small.
 *
 * The number comes from running the loop on constants alone, until a break is certain. The body is
 * then repeated that often inside the loop itself, which now runs once, so its breaks keep their
 * meaning. The simplifier decides them, and pass_remove_single_loops() takes the shell away.
 */
#include "compiler/passes/edit.h"
#include "compiler/passes/optimize.h"

enum {
    MAX_ITERATIONS = 64,
    MAX_COST = 600,
    /* Unrolling turns run-time indices into constant ones, which is worth more code. */
    MAX_INDEXING_COST = 2400,
    /* No loop is unrolled in a shader that has made this many instructions. */
    MAX_SHADER_SIZE = 1 << 16,
};

struct known {
    union ir_scalar values[4];
    bool valid;
};

struct unroller {
    struct ir_shader *shader;
    struct util_arena *arena;
    struct pass_table known, copies;
};

/* A break that is certain: in which iteration, counted from 1, and under which if. */
struct loop_exit {
    unsigned iteration;
    struct ir_instr *branch;
    bool condition;
};

static struct known read_known(struct unroller *unroller, const struct ir_instr *loop,
                               struct ir_ref ref)
{
    struct known result = {0};
    const union ir_scalar *values = ref.instr->constant;
    if (!ir_is_constant(ref)) {
        const struct known *known = pass_table_entry(&unroller->known, ref.instr);
        if (ref.instr->block != loop->blocks[0] || !known->valid)
            return result;
        values = known->values;
    }
    for (unsigned i = 0; i < ref.count; i++)
        result.values[i] = values[ref.swizzle[i]];
    result.valid = true;
    return result;
}

static struct known evaluate(struct unroller *unroller, const struct ir_instr *loop,
                             const struct ir_instr *instr)
{
    struct known result = {0};
    bool is_vector = instr->op == IR_OP_VECTOR;
    if (!is_vector && (!ir_has(instr, IR_ALU) || ir_has(instr, IR_APPROXIMATE)))
        return result;
    union ir_scalar sources[4][4] = {0};
    for (unsigned i = 0; i < instr->source_count; i++) {
        struct known source = read_known(unroller, loop, instr->sources[i]);
        if (!source.valid)
            return result;
        for (unsigned channel = 0; channel < 4; channel++)
            sources[i][channel] = source.values[channel];
        result.values[i] = source.values[0];
    }
    if (!is_vector)
        ir_evaluate_vector(instr->op, instr->sources[0].count, (const union ir_scalar(*)[4])sources,
                           result.values);
    result.valid = true;
    return result;
}

static struct loop_exit find_exit(struct unroller *unroller, const struct ir_instr *loop,
                                  unsigned limit)
{
    const struct ir_block *body = loop->blocks[0];
    struct known *passed = UTIL_NEW_ARRAY(unroller->arena, struct known, loop->source_count);
    for (unsigned iteration = 1; iteration <= limit; iteration++) {
        const struct ir_instr *sender = iteration == 1 ? loop : body->last;
        for (unsigned i = 0; i < loop->source_count; i++)
            passed[i] = read_known(unroller, loop, sender->sources[i]);

        ir_for_each_instr (instr, body) {
            struct known value = instr->op == IR_OP_PARAMETER ? passed[instr->position]
                                                              : evaluate(unroller, loop, instr);
            *(struct known *)pass_table_entry(&unroller->known, instr) = value;
            if (instr->op != IR_OP_IF)
                continue;
            value = read_known(unroller, loop, instr->sources[0]);
            if (value.valid && instr->blocks[!value.values[0].u]->last->op == IR_OP_BREAK)
                return (struct loop_exit){iteration, instr, value.values[0].u};
        }
    }
    return (struct loop_exit){0};
}

static unsigned affordable_iterations(const struct ir_instr *loop)
{
    unsigned cost = 1, budget = MAX_COST;
    ir_walk (instr, loop->blocks[0]) {
        cost += pass_cost(instr);
        if ((instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE ||
             instr->op == IR_OP_LOAD_UNIFORM) &&
            !ir_is_constant(instr->sources[0]))
            budget = MAX_INDEXING_COST;
        /* Likewise a filter's taps, which the CPU then addresses together. */
        if (instr->op == IR_OP_TEXTURE)
            budget = MAX_INDEXING_COST;
    }
    /* The last one usually ends at its first test. */
    return UTIL_MIN(budget / cost, MAX_ITERATIONS) + 1;
}

static void unroll(struct unroller *unroller, struct ir_instr *loop, struct loop_exit exit)
{
    struct ir_block *body = loop->blocks[0];
    struct ir_block *unrolled = UTIL_NEW(unroller->shader->arena, struct ir_block);
    unrolled->parent = loop;
    struct ir_builder builder = {.shader = unroller->shader, .block = unrolled};
    struct ir_instr *first = ir_builder_at_start(unroller->shader, body).before;
    struct pass_table *copies = &unroller->copies;

    for (unsigned iteration = 0; iteration < exit.iteration; iteration++) {
        for (unsigned i = 0; iteration && i < loop->source_count; i++)
            loop->sources[i] = pass_copied(copies, body->last->sources[i]);
        pass_for_each_parameter (parameter, loop) {
            *(struct ir_ref *)pass_table_entry(copies, parameter) =
                loop->sources[parameter->position];
        }
        pass_copy_code(&builder, copies, first);
    }
    pass_emit_empty_break(&builder, loop);

    /* That break must stay out of reach, however the condition is rewritten later. */
    struct ir_instr *last_test = ((struct ir_ref *)pass_table_entry(copies, exit.branch))->instr;
    builder.before = last_test;
    last_test->sources[0] = ir_bool(&builder, exit.condition);
    loop->blocks[0] = unrolled;
    loop->source_count = 0;
}

static bool try_unroll(struct unroller *unroller, struct ir_instr *loop)
{
    if (loop->flags & IR_KEEP || loop->blocks[0]->last->op != IR_OP_CONTINUE ||
        unroller->shader->instr_count > MAX_SHADER_SIZE ||
        pass_find_jumps(unroller->arena, loop, IR_OP_CONTINUE).count != 1)
        return false;
    struct loop_exit exit = find_exit(unroller, loop, affordable_iterations(loop));
    if (exit.branch)
        unroll(unroller, loop, exit);
    return exit.branch;
}

/* A loop around an unrolled one waits for the next round, when its true size is known. */
static bool unroll_block(struct unroller *unroller, struct ir_block *block)
{
    bool changed = false;
    ir_for_each_instr (instr, block) {
        bool inner = false;
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            inner |= unroll_block(unroller, instr->blocks[i]);
        changed |= inner || (instr->op == IR_OP_LOOP && try_unroll(unroller, instr));
    }
    return changed;
}

bool pass_unroll_loops(struct ir_shader *shader)
{
    struct util_arena *arena = util_arena_create();
    struct unroller unroller = {
        .shader = shader,
        .arena = arena,
        .known = {.arena = arena, .size = sizeof(struct known)},
        .copies = {.arena = arena, .size = sizeof(struct ir_ref)},
    };
    bool changed = unroll_block(&unroller, ir_main(shader));
    util_arena_destroy(arena);
    return changed;
}
