/* Many taps around one coordinate, which the sampler lowers together. */
#include "tests/sampler/reference.h"

#include <float.h>
#include <math.h>

enum { MAX_TAPS = 40, BLOCKS = 60, ROW_CHOSEN = 2 };

struct trial {
    unsigned seed, lanes, taps;
    enum test_runner runner;
    struct reference_request request;
    float offsets[MAX_TAPS][2];
    struct compiler_kernel *kernel;
    struct sampler_texture table;
    struct test_rows rows;
};

/* The same sum in each of the forms that the optimiser leaves. */
static struct ir_ref add_offset(struct ir_builder *b, struct ir_ref coord, const float *values,
                                unsigned tap)
{
    struct ir_type type = IR_TYPE(IR_FLOAT, 2);
    struct ir_ref offset =
        ir_constant(b, type, (union ir_scalar[]){{.f = values[0]}, {.f = values[1]}});
    if (random_below(2)) {
        struct ir_builder once = ir_builder_at_start(b->shader, ir_main(b->shader));
        struct ir_ref uniforms = ir_load(&once, IR_TYPE(IR_POINTER, 1), ir_argument(&once, 0),
                                         IR_NONE, offsetof(struct kernel_draw, uniforms));
        offset = ir_load(&once, type, uniforms, IR_NONE, (int32_t)(tap * sizeof(float[2])));
    }
    switch (random_below(4)) {
    case 0:
        return ir_fadd(b, coord, offset);
    case 1:
        return ir_fadd(b, offset, coord);
    case 2:
        return ir_fsub(b, coord, ir_fneg(b, offset));
    default:
        return ir_fmad(b, ir_fmul(b, offset, ir_float(b, 0.5f)), ir_float(b, 2), coord);
    }
}

/* Each lane stores the tap that it names. */
static void build(void *data)
{
    struct trial *trial = data;
    struct ir_shader *shader = ir_shader_create(COMPILER_FRAGMENT);
    shader->properties.lanes = (uint8_t)trial->lanes;
    struct ir_builder builder = ir_builder_at_end(shader, ir_main(shader)), *b = &builder;
    ir_begin_if(b, ir_bool(b, true));
    struct ir_ref coord = test_load_rows(b, IR_FLOAT, 0, 2);
    struct ir_ref chosen = test_load_rows(b, IR_INT, ROW_CHOSEN, 1);
    struct ir_ref color = ir_zero(b, IR_TYPE(IR_FLOAT, 4));
    for (unsigned tap = 0; tap < trial->taps; tap++) {
        struct ir_ref sources[IR_SOURCE_COUNT] = {add_offset(b, coord, trial->offsets[tap], tap)};
        struct ir_ref texel = ir_texture(b, IR_FLOAT, (struct ir_texture){0}, sources);
        color = ir_select(b, ir_ieq(b, chosen, ir_int(b, tap)), texel, color);
    }
    test_store_rows(b, color);
    struct compiler_sampler samplers[COMPILER_MAX_SAMPLERS] = {trial->request.state};
    trial->kernel = test_compile(shader, samplers, trial->runner);
}

static void check_lane(const struct trial *trial, unsigned lane)
{
    struct reference_request request = trial->request;
    for (unsigned axis = 0; axis < 2; axis++)
        request.coord[axis] = (double)trial->rows.in[axis][lane].f +
                              trial->offsets[trial->rows.in[ROW_CHOSEN][lane].u][axis];
    /* Rounding the position twice moves a linear filter's result, or a nearest one's texel. */
    const double shift = 1.1 / 256, margin = request.state.mag_filter ? 2 * shift : 1e-6;
    for (unsigned corner = 0; corner < 4; corner++) {
        double color[4], worst = 0;
        for (unsigned axis = 0; axis < 2 && !request.state.mag_filter; axis++)
            request.shift[axis] = corner >> axis & 1 ? shift : -shift;
        reference_sample(&request, 0, color);
        for (unsigned i = 0; i < 4; i++)
            worst = fmax(worst, fabs(trial->rows.out[i][lane].f - color[i]));
        if (worst <= margin)
            return;
    }
    fail_msg("seed %u, runner %d: lane %u is wrong", trial->seed, trial->runner, lane);
}

static void check_block(struct trial *trial, const float sizes[2])
{
    static const float worst[] = {NAN, INFINITY, -INFINITY, FLT_MAX, -1e9f, 0};
    bool centred = random_below(2);
    for (unsigned axis = 0; axis < 2; axis++) {
        float start = random_between(-4, sizes[axis]), step = axis && random_below(2) ? -1 : 1;
        start = centred ? floorf(start) + 0.5f : start;
        step *= random_below(8) ? 1 : random_between(0, 2);
        for (unsigned lane = 0; lane < trial->lanes; lane++) {
            unsigned place = (lane >> axis & 1) | (lane >> axis >> 1 & 2);
            trial->rows.in[axis][lane].f = (start + step * (float)place) / sizes[axis];
            trial->rows.in[ROW_CHOSEN][lane].u = random_below(trial->taps);
        }
    }
    struct kernel_draw draw = {.uniforms = trial->offsets, .textures = &trial->table};
    test_run(trial->kernel, &draw, &trial->rows);
    for (unsigned lane = 0; lane < trial->lanes; lane++)
        check_lane(trial, lane);

    /* The block now takes another branch, which the other lanes must not show. */
    struct test_rows before = trial->rows;
    trial->rows.in[random_below(2)][0].f = worst[random_below(UTIL_COUNT(worst))];
    test_run(trial->kernel, &draw, &trial->rows);
    for (unsigned i = 0; i < 4; i++)
        assert_memory_equal(&before.out[i][1], &trial->rows.out[i][1],
                            (trial->lanes - 1) * sizeof(float));
}

static void run_trials(enum test_runner runner, unsigned count)
{
    for (unsigned seed = runner * 100000; count--; seed++) {
        random_seed(seed);
        struct test_texture texture = {.format = UTIL_FORMAT_R8G8B8A8 + random_below(6),
                                       .image = {.layers = 1, .level_count = 1}};
        texture.image.width = 1 + random_below(60);
        texture.image.height = 1 + random_below(60);
        test_texture_init(&texture, random_below(2));
        uint8_t filter = (uint8_t)random_below(2), wrap = COMPILER_WRAP_CLAMP_TO_EDGE;
        struct trial trial = {
            .seed = seed,
            .runner = runner,
            .request = {.texture = &texture,
                        .state = {.format = texture.format,
                                  .wrap = {wrap, wrap},
                                  .min_filter = filter,
                                  .mag_filter = filter}},
        };
        trial.lanes = 4u << random_below(3);
        trial.taps = 3 + random_below(runner == TEST_INTERPRETER ? MAX_TAPS - 2 : 4);
        sampler_texture_init(&trial.table, &texture.image);

        float sizes[] = {(float)texture.image.width, (float)texture.image.height};
        bool whole = random_below(2);
        for (unsigned i = 0; i < 2 * trial.taps; i++) {
            float texels = random_between(-3, 3);
            trial.offsets[i / 2][i % 2] = (whole ? roundf(texels) : texels) / sizes[i % 2];
        }
        test_guarded(build, &trial);
        for (unsigned block = 0; block < BLOCKS; block++)
            check_block(&trial, sizes);
        compiler_kernel_destroy(trial.kernel);
        test_texture_finish(&texture);
    }
}

static void the_interpreter_agrees(UTIL_UNUSED void **state)
{
    run_trials(TEST_INTERPRETER, 150);
}

static void both_layouts_agree(UTIL_UNUSED void **state)
{
    run_trials(TEST_SOA, 10);
    run_trials(TEST_AOS, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interpreter_agrees),
        cmocka_unit_test(both_layouts_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
