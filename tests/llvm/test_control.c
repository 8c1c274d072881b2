/*
 * Control flow against the interpreter. Seeded programs nest uniform and divergent ifs and loops,
 * with jumps, parameters, results, variables and stores at every depth.
 */
#include "compiler/ir/interpreter.h"
#include "compiler/llvm/analysis.h"
#include "tests/llvm/harness.h"

#include <stdlib.h>
#include <string.h>

enum { PROGRAMS = 300, ROWS = 24, MAX_VALUES = 512, MAX_DEPTH = 4, MAX_CARRIED = 3 };

struct value {
    unsigned name, count;
    bool uniform;
};

/* The widths of a loop's parameters or of results. A uniform one takes only uniform values. */
struct carried {
    unsigned length;
    struct value values[MAX_CARRIED];
};

struct loop {
    struct carried parameters, results;
    unsigned counter;
};

struct generator {
    uint64_t seed;
    struct util_text text;
    struct value values[MAX_VALUES]; /* those in sight */
    unsigned value_count, names, depth;
    const struct loop *loop;
};

#define WRITE(...) util_text_printf(&generator->text, __VA_ARGS__)

static unsigned below(struct generator *generator, unsigned limit)
{
    return harness_random(&generator->seed) % limit;
}

static const char *width(unsigned count)
{
    return (const char *[]){"", "", "2", "3", "4"}[count];
}

static struct value new_value(struct generator *generator, unsigned count, bool uniform)
{
    return (struct value){generator->names++, count, uniform};
}

static void show(struct generator *generator, struct value value)
{
    if (generator->value_count < MAX_VALUES)
        generator->values[generator->value_count++] = value;
}

/* Prefers what was made last. */
static void write_source(struct generator *generator, const char *before, unsigned count,
                         bool uniform)
{
    struct value value;
    do {
        unsigned reach = below(generator, 2) ? 4 : generator->value_count;
        value = generator->values[generator->value_count - 1 - below(generator, reach)];
    } while (uniform && !value.uniform);
    WRITE("%s%%v%u.", before, value.name);
    for (unsigned i = 0; i < count; i++)
        WRITE("%c", "xyzw"[below(generator, value.count)]);
}

static void write_carried(struct generator *generator, const char *before,
                          const struct carried *carried)
{
    for (unsigned i = 0; i < carried->length; i++)
        write_source(generator, i ? ", " : before, carried->values[i].count,
                     carried->values[i].uniform);
}

static struct carried new_carried(struct generator *generator)
{
    struct carried carried = {.length = below(generator, MAX_CARRIED + 1)};
    for (unsigned i = 0; i < carried.length; i++)
        carried.values[i] = new_value(generator, 1 + below(generator, 4), !below(generator, 3));
    return carried;
}

static void receive(struct generator *generator, const struct carried *carried, const char *op)
{
    for (unsigned i = 0; i < carried->length; i++) {
        WRITE("%%v%u = int%s %s\n", carried->values[i].name, width(carried->values[i].count), op);
        show(generator, carried->values[i]);
    }
}

static unsigned write_condition(struct generator *generator, unsigned count)
{
    unsigned name = generator->names++;
    bool uniform = !below(generator, 3);
    WRITE("%%m%u = int%s iand", name, width(count));
    write_source(generator, " ", count, uniform);
    WRITE(", %%bits.%c\n", "xyzw"[below(generator, 4)]);
    WRITE("%%c%u = bool%s %s %%m%u, %%zero\n", name, width(count),
          below(generator, 2) ? "ieq" : "ine", name);
    return name;
}

static void write_jump(struct generator *generator, bool breaks)
{
    const struct loop *loop = generator->loop;
    if (breaks) {
        WRITE("break");
        write_carried(generator, " ", &loop->results);
    } else {
        unsigned next = generator->names++;
        WRITE("%%v%u = int iadd %%v%u, %%bits.x\ncontinue %%v%u", next, loop->counter, next);
        write_carried(generator, ", ", &loop->parameters);
    }
    WRITE("\n");
}

static void write_statements(struct generator *generator);

static void write_if(struct generator *generator)
{
    struct carried results = new_carried(generator);
    WRITE("if %%c%u {\n", write_condition(generator, 1));
    for (unsigned arm = 0, seen = generator->value_count; arm < 2; arm++) {
        write_statements(generator);
        if (generator->loop && !below(generator, arm ? 8 : 3)) {
            write_jump(generator, below(generator, 3));
        } else {
            WRITE("yield");
            write_carried(generator, " ", &results);
        }
        WRITE(arm ? "\n}\n" : "\n} else {\n");
        generator->value_count = seen;
    }
    receive(generator, &results, "result");
}

static void write_loop(struct generator *generator)
{
    const struct loop *outer = generator->loop;
    struct loop loop = {.parameters = new_carried(generator)};
    loop.results = new_carried(generator);
    struct value counter = new_value(generator, 1, true);
    unsigned seen = generator->value_count;
    loop.counter = counter.name;
    WRITE("loop %%zero");
    write_carried(generator, ", ", &loop.parameters);
    WRITE(" {\n%%v%u = int parameter\n", counter.name);
    show(generator, counter);
    receive(generator, &loop.parameters, "parameter");
    generator->loop = &loop;
    WRITE("%%c%u = bool ige %%v%u, %%bits.z\nif %%c%u {\n", counter.name, counter.name,
          counter.name);
    write_jump(generator, true);
    WRITE("} else {\nyield\n}\n");
    write_statements(generator);
    write_jump(generator, !below(generator, 8));
    WRITE("}\n");
    generator->loop = outer;
    generator->value_count = seen;
    receive(generator, &loop.results, "result");
}

static void write_value(struct generator *generator)
{
    static const char *const operations[] = {"iadd", "ixor", "isub", "imul", "umin"};
    struct value value = new_value(generator, 1 + below(generator, 4), !below(generator, 4));
    unsigned kind = below(generator, 8);
    if (kind == 0) {
        unsigned condition = write_condition(generator, value.count);
        value.uniform = false;
        WRITE("%%v%u = int%s select %%c%u", value.name, width(value.count), condition);
        write_source(generator, ", ", value.count, false);
        write_source(generator, ", ", value.count, false);
    } else if (kind == 1 && value.count > 1) {
        WRITE("%%v%u = int%s vector", value.name, width(value.count));
        for (unsigned i = 0; i < value.count; i++)
            write_source(generator, i ? ", " : " ", 1, value.uniform || below(generator, 2));
    } else if (kind == 2) {
        value = (struct value){value.name, 3, false};
        WRITE("%%e%u = int iand", value.name);
        write_source(generator, " ", 1, below(generator, 2));
        WRITE(", %%bits.w\n%%v%u = int3 load_variable $array, %%e%u", value.name, value.name);
    } else {
        WRITE("%%v%u = int%s %s", value.name, width(value.count),
              operations[below(generator, UTIL_COUNT(operations))]);
        write_source(generator, " ", value.count, value.uniform);
        write_source(generator, ", ", value.count, value.uniform);
    }
    WRITE("\n");
    show(generator, value);
}

/* Adds to a row, so that a store in too many or too few lanes or iterations shows. */
static void write_store(struct generator *generator)
{
    unsigned name = generator->names++, offset = below(generator, ROWS) * 64;
    if (!below(generator, 3)) {
        WRITE("%%e%u = int iand", name);
        write_source(generator, " ", 1, below(generator, 2));
        WRITE(", %%bits.w\nstore_variable $array, %%e%u", name);
        write_source(generator, ", ", 3, false);
        WRITE("\n");
        return;
    }
    WRITE("%%o%u = int load_lanes %%out, %%zero offset=%u\n%%s%u = int iadd %%o%u", name, offset,
          name, name);
    write_source(generator, ", ", 1, false);
    WRITE("\nstore_lanes %%out, %%zero, %%s%u offset=%u\n", name, offset);
}

static void write_statements(struct generator *generator)
{
    generator->depth++;
    for (unsigned left = below(generator, 5) + (generator->depth == 1 ? 3 : 0); left; left--) {
        unsigned kind = below(generator, 12);
        bool nests = generator->depth <= MAX_DEPTH && generator->names < 80;
        if (kind < 4 && nests)
            write_if(generator);
        else if (kind < 6 && nests && (!generator->loop || kind == 4))
            write_loop(generator);
        else if (kind < 10)
            write_value(generator);
        else
            write_store(generator);
    }
    generator->depth--;
}

static void write_program(struct generator *generator)
{
    WRITE("%%zero = int constant 0\n%%bits = int4 constant 1, 2, 4, 7\n");
    for (unsigned i = 0; i < 6; i++) {
        struct value value = new_value(generator, i % 2 ? 4 : 1, i % 2);
        WRITE("%%v%u = %s %%in, %%zero offset=%u\n", value.name,
              i % 2 ? "int4 load" : "int load_lanes", i * 64);
        show(generator, value);
    }
    write_statements(generator);
    for (unsigned i = 0; i < 8; i++)
        write_store(generator);
}

/* Takes the number of programs from the command line. */
static void test_random_programs(void **state)
{
    const struct harness_form *form = harness_forms();
    for (unsigned long seed = 0; seed < *(unsigned long *)*state; seed++) {
        struct generator generator = {.seed = seed};
        uint32_t in[6 * IR_MAX_LANES];
        for (size_t i = 0; i < UTIL_COUNT(in); i++)
            in[i] = harness_random(&generator.seed);
        write_program(&generator);
        harness_compare("variable $array int3 length=6", generator.text.data, form, in,
                        ROWS * IR_MAX_LANES);
        util_text_finish(&generator.text);
        form = form[1].lanes ? form + 1 : harness_forms();
    }
}

/* `%limit` iterations of the driver's loop, each with a loop that lane 0 takes `%in[1]` times. */
static const char counted_loops[] =
    "%zero = int constant 0\n%one = int constant 1\n%limits = int2 load %in, %zero\n"
    "%lane = int lane\n%first = bool ieq %lane, %zero\n"
    "%steps = int select %first, %limits.y, %one\n"
    "loop %zero keep {\n%i = int parameter\n"
    "  loop %zero {\n%j = int parameter\n%done = bool uge %j, %steps\n"
    "    if %done {\nbreak %j\n} else {\nyield\n}\n"
    "    loop keep {\nbreak\n}\n"
    "    %j1 = int iadd %j, %one\ncontinue %j1\n}\n"
    "  %count = int result\nstore_lanes %out, %zero, %count\n"
    "  %i1 = int iadd %i, %one\n%end = bool uge %i1, %limits.x\n"
    "  if %end {\nbreak\n} else {\nyield\n}\ncontinue %i1\n}";

static void test_loop_budget(UTIL_UNUSED void **state)
{
    for (const struct harness_form *form = harness_forms(); form->lanes; form += 2) {
        struct harness_kernel kernel;
        uint32_t out[IR_MAX_LANES];
        harness_kernel_init(&kernel, harness_parse("", counted_loops, form->lanes), form);
        /* Each iteration of the driver's loop has the whole budget. */
        assert_true(harness_run(&kernel, (uint32_t[]){2, IR_LOOP_BUDGET - 1}, out));
        assert_int_equal(out[0], IR_LOOP_BUDGET - 1);
        assert_int_equal(out[1], 1);
        assert_false(harness_run(&kernel, (uint32_t[]){1, IR_LOOP_BUDGET}, out));
        /* Once it has run out it stays so, or this would take hours. */
        assert_false(harness_run(&kernel, (uint32_t[]){1000000, ~0u}, out));
        harness_kernel_finish(&kernel);
    }
}

static void test_a_long_body_spends_the_budget_sooner(UTIL_UNUSED void **state)
{
    enum { WEIGHT = 8 };
    struct util_text body = {0};
    util_text_printf(&body, "%%zero = int constant 0\n%%one = int constant 1\n"
                            "%%limit = int load %%in, %%zero\n%%lane = int lane\n"
                            "loop %%zero, %%lane {\n%%i = int parameter\n%%x0 = int parameter\n"
                            "%%done = bool uge %%i, %%limit\n"
                            "if %%done {\nbreak %%x0\n} else {\nyield\n}\n");
    unsigned count = WEIGHT * IR_INSTRUCTIONS_PER_ITERATION;
    for (unsigned i = 0; i < count; i++)
        util_text_printf(&body, "%%x%u = int %s %%x%u, %%i\n", i + 1, i % 2 ? "iadd" : "ixor", i);
    util_text_printf(&body,
                     "%%next = int iadd %%i, %%one\ncontinue %%next, %%x%u\n}\n"
                     "%%r = int result\nstore_lanes %%out, %%zero, %%r",
                     count);
    struct harness_kernel kernel;
    uint32_t out[IR_MAX_LANES];
    const struct harness_form *form = harness_forms();
    harness_kernel_init(&kernel, harness_parse("", body.data, form->lanes), form);
    assert_true(harness_run(&kernel, (uint32_t[]){1000}, out));
    assert_false(harness_run(&kernel, (uint32_t[]){IR_LOOP_BUDGET / WEIGHT}, out));
    harness_kernel_finish(&kernel);
    util_text_finish(&body);
}

/* The pointer is null, so the load must not run unless a lane takes its arm. */
static void test_loads_stay_in_their_arms(UTIL_UNUSED void **state)
{
    static const char body[] =
        "%zero = int constant 0\n%null = pointer load %in, %zero\n%lane = int lane\n"
        "%never = bool ilt %lane, %zero\n%always = bool bnot %never\n"
        "if %never {\n%a = int load %null, %zero\nyield %a\n} else {\nyield %lane\n}\n"
        "%r = int result\nstore_lanes %out, %zero, %r\n"
        "loop {\nif %always {\nbreak %lane\n} else {\nyield\n}\n"
        "%b = int load %null, %zero\nbreak %b\n}\n%s = int result\n"
        "store_lanes %out, %zero, %s offset=64";
    for (const struct harness_form *form = harness_forms(); form->lanes; form++)
        harness_compare("", body, form, &(void *){NULL}, 2 * IR_MAX_LANES);
}

static void check_counter(void *data)
{
    const struct ir_shader *shader = data;
    struct util_arena *arena = util_arena_create();
    const struct llvm_facts *facts = llvm_analyze(shader, arena);
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_LOOP)
            assert_int_equal(facts[instr->index].masked, !(instr->flags & IR_KEEP));
        if (instr->op == IR_OP_PARAMETER || instr->op == IR_OP_RESULT)
            assert_int_equal(facts[instr->index].divergent, instr->op == IR_OP_RESULT);
    }
    util_arena_destroy(arena);
}

static void test_a_masked_loop_keeps_its_counter_uniform(UTIL_UNUSED void **state)
{
    struct ir_shader *shader = harness_parse("", counted_loops, 4);
    assert_true(util_try(check_counter, shader, NULL));
    ir_shader_destroy(shader);
}

int main(int count, char **arguments)
{
    unsigned long programs = count > 1 ? strtoul(arguments[1], NULL, 10) : PROGRAMS;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(test_random_programs, &programs),
        cmocka_unit_test(test_loop_budget),
        cmocka_unit_test(test_a_long_body_spends_the_budget_sooner),
        cmocka_unit_test(test_loads_stay_in_their_arms),
        cmocka_unit_test(test_a_masked_loop_keeps_its_counter_uniform),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
