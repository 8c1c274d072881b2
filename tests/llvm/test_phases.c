/*
 * A loop that is split into phases writes what the whole loop wrote. Seeded kernels have a fragment
 * kernel's shape, and their iterations hit the same few rows, so any change of order shows.
 */
#include "compiler/llvm/cut.h"
#include "compiler/llvm/phases.h"
#include "tests/llvm/harness.h"

enum { KERNELS = 80, ROWS = 4, ROW_BYTES = IR_MAX_LANES * 4, MAX_ITERATIONS = 70 };

/* At the offsets that the kernels name, with pointers of either size. */
struct input {
    _Alignas(8) uint32_t *depth;
    _Alignas(8) uint32_t *color;
    _Alignas(8) uint32_t bytes;
    uint32_t words[MAX_ITERATIONS + 64];
};

struct generator {
    uint64_t seed;
    struct util_text text;
    unsigned count;
};

#define WRITE(...) util_text_printf(&generator->text, __VA_ARGS__)

static unsigned any_value(struct generator *generator)
{
    unsigned back = harness_random(&generator->seed) % 4 ? 2 : generator->count;
    return generator->count - 1 - harness_random(&generator->seed) % back;
}

static void write_step(struct generator *generator)
{
    unsigned a = generator->count - 1, b = any_value(generator), n = generator->count;
    switch (harness_random(&generator->seed) % 12) {
    case 0:
        WRITE("%%t%u = int iand %%v%u, %%k.w\n%%u%u = int2 load %%in, %%t%u offset=20\n"
              "%%v%u = int ixor %%u%u.x, %%u%u.y\n",
              n, a, n, n, n, n, n);
        break;
    case 1:
        WRITE("%%t%u = int first_lane %%v%u\n%%c%u = bool ilt %%t%u, %%zero\n"
              "if %%c%u {\n%%u%u = int imul %%v%u, %%odd\nyield %%u%u\n} else {\nyield %%v%u\n}\n"
              "%%v%u = int result\n",
              n, b, n, n, n, n, a, n, a, n);
        break;
    case 2:
        WRITE("%%t%u = int3 vector %%v%u, %%word, %%v%u\n%%u%u = int3 imul %%t%u.zyx, %%t%u.yxx\n"
              "%%v%u = int iadd %%u%u.x, %%v%u\n",
              n, a, b, n, n, n, n, n, a);
        break;
    case 3:
        WRITE("%%t%u = int to_bits %%real.y\n%%v%u = int iadd %%v%u, %%t%u\n", n, n, a, n);
        break;
    case 4:
        WRITE("%%v%u = int select %%low, %%v%u, %%v%u\n", n, a, b);
        break;
    default:
        WRITE("%%t%u = int imul %%v%u, %%odd\n%%v%u = int iadd %%t%u, %%v%u\n", n, a, n, n, b);
    }
    generator->count++;
}

/* With `late_depth` the filter's memory is written after it too, as in a shader that discards. */
static void write_kernel(struct generator *generator, bool filter, bool late_depth)
{
    WRITE("%%zero = int constant 0\n%%k = int4 constant 4, %d, 7, 127\n%%lane = int lane\n"
          "%%odd = int constant 0x2545f491\n%%depth = pointer load %%in, %%zero\n"
          "%%color = pointer load %%in, %%zero offset=8\n%%end = int load %%in, %%zero offset=16\n"
          "loop %%zero keep {\n%%at = int parameter\n%%word = int load %%in, %%at offset=20\n"
          "%%real = float2 load %%in, %%at offset=24\n%%row = int iand %%word, %%k.y\n"
          "%%low = bool ilt %%word, %%zero\n%%v0 = int iadd %%word, %%lane\n"
          "%%v1 = int imul %%v0, %%odd\n",
          (ROWS - 1) * ROW_BYTES);
    generator->count = 2;
    if (filter) {
        WRITE("%%old = int load_lanes %%depth, %%row\n%%new = int iadd %%old, %%v1\n"
              "store_lanes %%depth, %%row, %%new\n%%test = int first_lane %%new\n"
              "%%passes = bool ilt %%test, %%zero\nif %%passes keep {\n");
    }
    for (unsigned left = 30 + harness_random(&generator->seed) % 40; left; left--)
        write_step(generator);
    WRITE("%%under = int load_lanes %%color, %%row\n%%scaled = int imul %%under, %%odd\n"
          "%%blend = int iadd %%scaled, %%v%u\nstore_lanes %%color, %%row, %%blend\n%s%s",
          generator->count - 1, late_depth ? "store_lanes %depth, %row, %blend\n" : "",
          filter ? "yield\n} else {\nyield\n}\n" : "");
    WRITE("%%next = int iadd %%at, %%k.x\n%%done = bool uge %%next, %%end\n"
          "if %%done {\nbreak\n} else {\nyield\n}\ncontinue %%next\n}");
}

static bool was_split;

static void split(void *shader)
{
    was_split = llvm_split_phases(shader);
    ir_validate(shader, "llvm_split_phases");
}

static void check(uint64_t seed, const struct harness_form *form)
{
    bool filter = seed % 3, late_depth = filter && seed % 8 == 0;
    struct generator generator = {.seed = seed};
    write_kernel(&generator, filter, late_depth);
    struct harness_kernel whole, phased;
    harness_kernel_init(&whole, harness_parse("", generator.text.data, form->lanes), NULL);
    struct ir_shader *shader = harness_parse("", generator.text.data, form->lanes);
    struct util_error error;
    if (!util_try(split, shader, &error))
        fail_msg("%s", error.message);
    assert_int_equal(was_split, !late_depth);
    harness_kernel_init(&phased, shader, form);

    static const unsigned counts[] = {1, 2, LLVM_BATCH, LLVM_BATCH + 1, MAX_ITERATIONS};
    for (size_t i = 0; i < UTIL_COUNT(counts); i++) {
        uint32_t tiles[3][2][ROWS * IR_MAX_LANES] = {0};
        struct input input = {.bytes = counts[i] * 4};
        for (size_t word = 0; word < UTIL_COUNT(input.words); word++)
            input.words[word] = harness_random(&generator.seed);
        for (unsigned run = 0; run < 3; run++) {
            input.depth = tiles[run][0];
            input.color = tiles[run][1];
            assert_true(run == 2 ? harness_run(&phased, &input, NULL)
                                 : harness_interpret(run ? &phased : &whole, &input, NULL));
            assert_memory_equal(tiles[run], tiles[0], sizeof(tiles[0]));
        }
    }
    harness_kernel_finish(&whole);
    harness_kernel_finish(&phased);
    util_text_finish(&generator.text);
}

static void test_phases_change_nothing(UTIL_UNUSED void **state)
{
    const struct harness_form *form = harness_forms();
    for (uint64_t seed = 0; seed < KERNELS; seed++) {
        check(seed, form);
        form = form[1].lanes ? form + 1 : harness_forms();
    }
}

/* The first shortest path, through 2 and 5, blocks both others until its flow is taken back. */
static void cut_graph(UTIL_UNUSED void *data)
{
    static const uint32_t edges[][3] = {{0, 6, 9}, {6, 3, 9}, {0, 2, 1}, {3, 5, 1}, {2, 4, 9},
                                        {2, 5, 9}, {5, 1, 1}, {4, 7, 9}, {7, 1, 9}};
    struct util_arena *arena = util_arena_create();
    for (uint32_t limit = 1; limit <= 2; limit++) {
        struct llvm_graph graph;
        llvm_graph_init(&graph, arena, 8);
        for (size_t i = 0; i < UTIL_COUNT(edges); i++)
            llvm_graph_connect(&graph, edges[i][0], edges[i][1], edges[i][2]);
        const bool *with_source = llvm_graph_cut(&graph, limit);
        if (limit == 1)
            assert_null(with_source);
        else
            assert_memory_equal(with_source, ((bool[]){1, 0, 0, 1, 0, 0, 1, 0}), 8);
    }
    util_arena_destroy(arena);
}

static void test_minimum_cut(UTIL_UNUSED void **state)
{
    assert_true(util_try(cut_graph, NULL, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_phases_change_nothing),
        cmocka_unit_test(test_minimum_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
