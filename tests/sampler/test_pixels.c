/* sampler_pack() and sampler_unpack() against the conversions in C, for every format. */
#include "tests/sampler/harness.h"

#include <math.h>
#include <string.h>

enum { LANES = 8, BLOCKS = 100 };

struct trial {
    enum util_format format;
    bool packs;
    struct compiler_kernel *kernel;
    struct test_rows rows;
};

static void build(void *data)
{
    struct trial *trial = data;
    const struct util_format_info *info = util_format_info(trial->format);
    struct ir_shader *shader = ir_shader_create(COMPILER_FRAGMENT);
    shader->properties.lanes = LANES;
    struct ir_builder builder = ir_builder_at_end(shader, ir_main(shader)), *b = &builder;
    enum ir_base base = util_format_is_integer(info) ? IR_INT : IR_FLOAT;
    test_store_rows(b, trial->packs
                           ? sampler_pack(b, trial->format, test_load_rows(b, base, 0, 4))
                           : sampler_unpack(b, trial->format, test_load_rows(b, IR_INT, 0, 4)));
    trial->kernel = test_compile(shader, NULL, TEST_INTERPRETER);
}

static void assert_colors_close(const struct util_format_info *info, const union util_color *got,
                                const union util_color *wanted, bool rounds_to_one)
{
    for (unsigned i = 0; i < 4; i++) {
        if (got->u[i] == wanted->u[i] ||
            (info->type == UTIL_SFLOAT && isnan(got->f[i]) && isnan(wanted->f[i])))
            continue;
        /* The ends of the range are exact, and the rest within a float's rounding. */
        if (info->type != UTIL_UNORM || (i == 1 && info->stencil_bits) || wanted->f[i] == 0 ||
            (wanted->f[i] == 1 && !rounds_to_one) || !(fabsf(got->f[i] - wanted->f[i]) <= 0x1p-23f))
            fail_msg("%s, channel %u: %#x is not %#x", info->name, i, got->u[i], wanted->u[i]);
    }
}

static void check_lane(const struct trial *trial, unsigned lane)
{
    const struct util_format_info *info = util_format_info(trial->format);
    union util_color in, out, wanted;
    for (unsigned i = 0; i < 4; i++) {
        in.u[i] = trial->rows.in[i][lane].u;
        out.u[i] = trial->rows.out[i][lane].u;
    }
    if (!trial->packs) {
        util_format_unpack(trial->format, &in, &wanted);
        /* With 32 bits, values just below the end are 1 as a float, too. */
        assert_colors_close(info, &out, &wanted, info->depth_bits == 32 && in.u[0] != UINT32_MAX);
        return;
    }
    uint32_t words[4] = {0};
    util_format_pack(trial->format, &in, words);
    if (info->depth_bits < 16) {
        assert_memory_equal(out.u, words, UTIL_ALIGN(info->bytes, 4u));
        return;
    }
    /* A float's product can be a step off in so many bits. */
    uint32_t mask = UINT32_MAX >> (32 - info->depth_bits);
    assert_int_equal(out.u[0] & ~mask, words[0] & ~mask);
    assert_true(fabs((double)(out.u[0] & mask) - (words[0] & mask)) <= 1);
}

static union ir_scalar random_word(bool is_color)
{
    static const float edges[] = {0, 1, -1, 2, INFINITY, -INFINITY, 65520, 1e-7f};
    if (is_color)
        return (union ir_scalar){.f = random_below(4) ? random_between(-0.1f, 1.1f)
                                                      : edges[random_below(UTIL_COUNT(edges))]};
    uint32_t bits = random_below(UINT32_MAX) >> (random_below(2) ? 0 : random_below(32));
    return (union ir_scalar){.u = random_below(2) ? bits : ~bits};
}

static void check_formats(bool packs)
{
    random_seed(1);
    for (enum util_format format = 1; format < UTIL_FORMAT_COUNT; format++) {
        const struct util_format_info *info = util_format_info(format);
        struct trial trial = {.format = format, .packs = packs};
        test_guarded(build, &trial);
        for (unsigned block = 0; block < BLOCKS; block++) {
            for (unsigned i = 0; i < 4 * LANES; i++)
                trial.rows.in[i % 4][i / 4] = random_word(packs && info->type <= UTIL_SFLOAT);
            test_run(trial.kernel, NULL, &trial.rows);
            for (unsigned lane = 0; lane < LANES; lane++)
                check_lane(&trial, lane);
        }
        compiler_kernel_destroy(trial.kernel);
    }
}

static void packing_agrees(UTIL_UNUSED void **state)
{
    check_formats(true);
}

static void unpacking_agrees(UTIL_UNUSED void **state)
{
    check_formats(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packing_agrees),
        cmocka_unit_test(unpacking_agrees),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
