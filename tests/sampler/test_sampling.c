/* Random texture instructions, state and coordinates, against the reference. */
#include "tests/sampler/reference.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum row {
    ROW_COORD = 0,
    ROW_DDX = 4,
    ROW_DDY = 7,
    ROW_OFFSET = 10,
    ROW_LOD = 13, /* or the bias, or the sample */
    ROW_COMPARE,
    ROW_ACTIVE,
};

enum detail { FROM_QUAD, FROM_BIAS, FROM_LOD, FROM_DERIVATIVES, DETAIL_COUNT };
enum { SLOT = 3, BLOCKS = 24 };

struct trial {
    unsigned seed, lanes, dimensions, coord_count;
    enum test_runner runner;
    enum ir_texture_op op;
    enum detail detail;
    enum ir_base base;
    bool offsets, branches, cube, multisample;
    unsigned component;
    struct test_texture texture;
    struct reference_request request;
    struct compiler_kernel *kernel;
    struct sampler_texture table[SLOT + 1];
    struct test_rows rows;
};

static unsigned compared_lanes, skipped_lanes;

static enum util_format random_format(bool hot)
{
    for (;;) {
        enum util_format format = 1 + random_below(hot ? UTIL_FORMAT_L8A8 : UTIL_FORMAT_COUNT - 1);
        unsigned bytes = util_format_info(format)->bytes;
        if (!(bytes & (bytes - 1)) && format != UTIL_FORMAT_S8)
            return format;
    }
}

static void choose_image(struct trial *trial)
{
    enum compiler_target target = trial->request.target;
    struct sampler_image *image = &trial->texture.image;
    image->width = random_below(2) ? 1u << random_below(6) : 1 + random_below(40);
    image->height = trial->cube ? image->width : trial->dimensions > 1 ? 1 + random_below(40) : 1;
    image->layers =
        target == COMPILER_TARGET_3D || ir_target_is_array(target) ? 1 + random_below(5) : 1;
    image->layers *= trial->cube ? 6 : 1;
    image->samples = trial->multisample ? 4 : 1;
    unsigned largest =
        image->width | image->height | (target == COMPILER_TARGET_3D ? image->layers : 1);
    bool flat = trial->multisample || target == COMPILER_TARGET_RECTANGLE ||
                target == COMPILER_TARGET_BUFFER;
    image->level_count = flat ? 1 : 32 - (unsigned)__builtin_clz(largest);
    if (flat)
        trial->request.state.mipmap = COMPILER_MIPMAP_NONE;
    test_texture_init(&trial->texture, random_below(4));
    sampler_texture_init(&trial->table[SLOT], image);
}

/* A hot trial is one that OpenGL ES 2.0 could ask of an 8-bit texture. */
static void choose(struct trial *trial, bool hot)
{
    enum compiler_target target = hot ? random_below(4) == 0 : random_below(COMPILER_TARGET_COUNT);
    trial->lanes = 4u << random_below(3);
    trial->cube = target == COMPILER_TARGET_CUBE || target == COMPILER_TARGET_CUBE_ARRAY;
    trial->multisample = target >= COMPILER_TARGET_2D_MULTISAMPLE;
    trial->dimensions = ir_target_dimensions(target);
    trial->coord_count = trial->dimensions + ir_target_is_array(target);
    trial->op = hot || random_below(2) ? IR_TEXTURE_SAMPLE : random_below(IR_TEXTURE_QUERY_LOD + 1);
    if ((trial->multisample || target == COMPILER_TARGET_BUFFER) && trial->op != IR_TEXTURE_SIZE)
        trial->op = IR_TEXTURE_FETCH;
    if ((trial->op == IR_TEXTURE_FETCH && trial->cube) ||
        (trial->op == IR_TEXTURE_GATHER && trial->dimensions != 2 && !trial->cube))
        trial->op = IR_TEXTURE_SAMPLE;
    trial->detail = trial->op == IR_TEXTURE_SAMPLE ? random_below(DETAIL_COUNT) : FROM_QUAD;
    trial->offsets = !hot && !trial->cube && trial->op <= IR_TEXTURE_GATHER && !random_below(3);
    trial->branches = !random_below(4);
    trial->component = trial->op == IR_TEXTURE_GATHER ? random_below(4) : 0;

    trial->texture.format = random_format(hot);
    const struct util_format_info *info = util_format_info(trial->texture.format);
    trial->base = util_format_is_integer(info) ? IR_INT : IR_FLOAT;
    struct compiler_sampler state = {.format = trial->texture.format};
    for (unsigned axis = 0; axis < 3; axis++)
        state.wrap[axis] = (uint8_t)random_below(hot ? 3 : 4);
    if (trial->base == IR_FLOAT) {
        state.min_filter = (uint8_t)random_below(2);
        state.mag_filter = random_below(3) ? state.min_filter : !state.min_filter;
    }
    state.mipmap = (uint8_t)random_below(trial->base == IR_FLOAT ? 3 : 2);
    state.compare = (uint8_t)random_below(8);
    state.seamless_cube = !hot && random_below(2);
    state.depth_as_luminance = (uint8_t)random_below(2);
    trial->request = (struct reference_request){
        .texture = &trial->texture,
        .state = state,
        .target = target,
        .compares = info->depth_bits && random_below(2) &&
                    (trial->op == IR_TEXTURE_SAMPLE || trial->op == IR_TEXTURE_GATHER)};
    if (trial->op >= IR_TEXTURE_SIZE)
        trial->base = trial->op == IR_TEXTURE_SIZE ? IR_INT : IR_FLOAT;
    choose_image(trial);
}

static void build(void *data)
{
    struct trial *trial = data;
    struct ir_shader *shader = ir_shader_create(COMPILER_FRAGMENT);
    shader->properties.lanes = (uint8_t)trial->lanes;
    struct ir_builder builder = ir_builder_at_end(shader, ir_main(shader)), *b = &builder;
    bool integers = trial->op == IR_TEXTURE_FETCH || trial->op == IR_TEXTURE_SIZE;
    enum ir_base base = integers ? IR_INT : IR_FLOAT;

    struct ir_ref sources[IR_SOURCE_COUNT] = {0};
    if (trial->op != IR_TEXTURE_SIZE)
        sources[IR_SOURCE_COORD] = test_load_rows(b, base, ROW_COORD, trial->coord_count);
    if (trial->op == IR_TEXTURE_FETCH && trial->multisample)
        sources[IR_SOURCE_SAMPLE] = test_load_rows(b, base, ROW_LOD, 1);
    else if (integers || trial->detail == FROM_LOD)
        sources[IR_SOURCE_LOD] = test_load_rows(b, base, ROW_LOD, 1);
    if (trial->detail == FROM_BIAS)
        sources[IR_SOURCE_BIAS] = test_load_rows(b, base, ROW_LOD, 1);
    if (trial->detail == FROM_DERIVATIVES) {
        sources[IR_SOURCE_DDX] = test_load_rows(b, base, ROW_DDX, trial->dimensions);
        sources[IR_SOURCE_DDY] = test_load_rows(b, base, ROW_DDY, trial->dimensions);
    }
    if (trial->offsets)
        sources[IR_SOURCE_OFFSET] = test_load_rows(b, IR_INT, ROW_OFFSET, trial->dimensions);
    if (trial->request.compares)
        sources[IR_SOURCE_COMPARE] = test_load_rows(b, base, ROW_COMPARE, 1);

    if (trial->branches)
        ir_begin_if(b, ir_ine(b, test_load_rows(b, IR_INT, ROW_ACTIVE, 1), ir_int(b, 0)));
    struct ir_texture texture = {.op = trial->op,
                                 .target = trial->request.target,
                                 .view = SLOT,
                                 .sampler = SLOT,
                                 .component = (uint8_t)trial->component};
    test_store_rows(b, ir_texture(b, trial->base, texture, sources));
    struct compiler_sampler samplers[COMPILER_MAX_SAMPLERS] = {[SLOT] = trial->request.state};
    trial->kernel = test_compile(shader, samplers, trial->runner);
}

/* A plane through the block: one texel to a pixel in half of the cases, for the paths that load
 * rows, and otherwise at any scale and angle. */
static void fill_coordinates(struct trial *trial)
{
    bool regular = !trial->cube && random_below(2), centred = random_below(2);
    float spread = exp2f(random_between(-8, 0));
    for (unsigned axis = 0; axis < trial->coord_count; axis++) {
        float size = axis < 3 ? (float)reference_size(&trial->request, 0, axis) : 1;
        float start = random_between(trial->cube ? -1 : -1.5f, trial->cube ? 1 : 2.5f);
        float dx = random_between(-spread, spread), dy = random_between(-spread, spread);
        if (regular) {
            start = random_between(-0.1f, 1);
            start = centred ? (floorf(start * size) + 0.5f) / size : start;
            dx = (float)(axis == 0) / size;
            dy = (float)(axis == 1) / (random_below(2) ? size : -size);
        }
        float scale = axis >= trial->dimensions                            ? 3
                      : trial->request.target == COMPILER_TARGET_RECTANGLE ? size
                                                                           : 1;
        for (unsigned lane = 0; lane < trial->lanes; lane++) {
            unsigned x = (lane & 1) | (lane >> 1 & 2), y = (lane >> 1 & 1) | (lane >> 2 & 2);
            trial->rows.in[ROW_COORD + axis][lane].f = (start + dx * x + dy * y) * scale;
            if (trial->op == IR_TEXTURE_FETCH)
                trial->rows.in[ROW_COORD + axis][lane].i =
                    (int)random_below(axis < trial->dimensions ? (unsigned)size + 2 : 6) - 1;
        }
    }
}

static void fill(struct trial *trial)
{
    fill_coordinates(trial);
    union ir_scalar(*in)[IR_MAX_LANES] = trial->rows.in;
    float spread = exp2f(random_between(-8, 0));
    for (unsigned lane = 0; lane < trial->lanes; lane++) {
        for (unsigned i = 0; i < 6; i++)
            in[ROW_DDX + i][lane].f = random_between(-spread, spread);
        for (unsigned i = 0; i < 3; i++)
            in[ROW_OFFSET + i][lane].i = trial->offsets ? (int)random_below(7) - 3 : 0;
        in[ROW_LOD][lane].f = random_between(-2, 5);
        if (trial->op == IR_TEXTURE_FETCH || trial->op == IR_TEXTURE_SIZE)
            in[ROW_LOD][lane].u = random_below(trial->multisample && trial->op == IR_TEXTURE_FETCH
                                                   ? 5
                                                   : trial->texture.image.level_count +
                                                         (trial->op == IR_TEXTURE_FETCH));
        in[ROW_COMPARE][lane].f = random_between(-0.1f, 1.1f);
        in[ROW_ACTIVE][lane].u = !trial->branches || random_below(3);
    }
}

static double lane_lod(const struct trial *trial, const struct reference_request *request,
                       unsigned lane)
{
    const union ir_scalar(*in)[IR_MAX_LANES] = trial->rows.in;
    if (trial->detail == FROM_LOD)
        return in[ROW_LOD][lane].f;
    double dx[3] = {0}, dy[3] = {0};
    for (unsigned axis = 0; axis < trial->dimensions; axis++) {
        const union ir_scalar *quad = &in[ROW_COORD + axis][lane & ~3u];
        bool given = trial->detail == FROM_DERIVATIVES;
        dx[axis] = given ? in[ROW_DDX + axis][lane].f : quad[1].f - quad[0].f;
        dy[axis] = given ? in[ROW_DDY + axis][lane].f : quad[2].f - quad[0].f;
    }
    return reference_lod(request, dx, dy) + (trial->detail == FROM_BIAS ? in[ROW_LOD][lane].f : 0);
}

static void expect_fetch(const struct trial *trial, const struct reference_request *request,
                         unsigned lane, double color[4])
{
    const struct sampler_image *image = &trial->texture.image;
    unsigned number = trial->rows.in[ROW_LOD][lane].u, level = trial->multisample ? 0 : number;
    bool inside = number < (trial->multisample ? image->samples : image->level_count);
    int place[3] = {0};
    for (unsigned i = 0; i < trial->coord_count; i++) {
        bool layer = i == trial->dimensions;
        int index = trial->rows.in[ROW_COORD + i][lane].i + (layer ? 0 : request->offset[i]);
        inside &= (unsigned)index < (layer ? image->layers : reference_size(request, level, i));
        place[layer ? 2 : i] = index;
    }
    if (trial->multisample)
        place[2] = place[2] * (int)image->samples + (int)number;
    if (inside)
        reference_texel(request, level, place, color);
}

/* One of the results that rounding of the position and the level of detail allows. */
static bool expect(const struct trial *trial, const struct reference_request *request,
                   unsigned lane, double lod_shift, double color[4])
{
    const struct sampler_image *image = &trial->texture.image;
    unsigned axes = trial->cube ? 2 : trial->dimensions, mipmap = request->state.mipmap;
    memset(color, 0, 4 * sizeof(*color));
    switch (trial->op) {
    case IR_TEXTURE_SAMPLE:
        return reference_sample(request, lane_lod(trial, request, lane) + lod_shift, color);
    case IR_TEXTURE_GATHER:
        return reference_gather(request, trial->component, color);
    case IR_TEXTURE_FETCH:
        expect_fetch(trial, request, lane, color);
        return true;
    case IR_TEXTURE_SIZE:
        for (unsigned axis = 0; axis < axes; axis++)
            color[axis] = reference_size(request, trial->rows.in[ROW_LOD][lane].u, axis);
        if (ir_target_is_array(request->target))
            color[axes] = image->layers / (trial->cube ? 6.0 : 1.0);
        color[3] = image->level_count;
        return true;
    default:
        color[1] = lane_lod(trial, request, lane) + lod_shift;
        color[0] =
            mipmap == COMPILER_MIPMAP_NONE ? 0 : UTIL_CLAMP(color[1], 0, image->level_count - 1);
        color[0] = mipmap == COMPILER_MIPMAP_NEAREST ? ceil(color[0] + 0.5) - 1 : color[0];
        return true;
    }
}

static bool is_within(const struct trial *trial, unsigned lane, const double low[4],
                      const double high[4])
{
    bool is_signed = util_format_info(trial->texture.format)->type == UTIL_SINT, within = true;
    /* Two levels round their positions apart, which the grid does not follow. */
    double steps = trial->request.state.mipmap == COMPILER_MIPMAP_LINEAR ? 0.6 : 0.15;
    double margin = trial->base == IR_FLOAT ? steps / 255 : 0;
    for (unsigned i = 0; i < (trial->op == IR_TEXTURE_QUERY_LOD ? 2 : 4); i++) {
        union ir_scalar word = trial->rows.out[i][lane];
        double got = trial->base == IR_FLOAT ? word.f : is_signed ? (double)word.i : word.u;
        /* Coordinates that do not change have a level of detail of minus infinity. */
        within &= isinf(low[i]) ? got < -30 : got >= low[i] - margin && got <= high[i] + margin;
    }
    return within;
}

/* Widens the range over a grid of the errors that are allowed, until it holds the result. */
static void check_lane(const struct trial *trial, unsigned lane)
{
    const double position_error = 0.0022, lod_error = 0.007; /* half of 1/256, and a little */
    static const double steps[] = {0, -1, 1, -0.5, 0.5, -0.25, 0.25, -0.75, 0.75};
    const unsigned count = UTIL_COUNT(steps);
    struct reference_request request = trial->request;
    for (unsigned i = 0; i < trial->coord_count; i++)
        request.coord[i] = trial->rows.in[ROW_COORD + i][lane].f;
    for (unsigned i = 0; i < 3; i++)
        request.offset[i] = trial->rows.in[ROW_OFFSET + i][lane].i;
    request.compared = trial->rows.in[ROW_COMPARE][lane].f;

    double low[4], high[4], color[4];
    for (unsigned point = 0; point < count * count * count * count; point++) {
        request.shift[0] = steps[point / count % count] * position_error;
        request.shift[1] = steps[point / count / count % count] * position_error;
        request.shift[2] = steps[point / count / count / count] * position_error;
        if (!expect(trial, &request, lane, steps[point % count] * lod_error, color)) {
            skipped_lanes++;
            return;
        }
        for (unsigned i = 0; i < 4; i++) {
            low[i] = point ? fmin(low[i], color[i]) : color[i];
            high[i] = point ? fmax(high[i], color[i]) : color[i];
        }
        if (is_within(trial, lane, low, high)) {
            compared_lanes++;
            return;
        }
    }
    fail_msg("seed %u, runner %d, op %d, target %d, %s, lane %u: red is %g, and may be %g to %g",
             trial->seed, trial->runner, trial->op, request.target,
             util_format_info(trial->texture.format)->name, lane, trial->rows.out[0][lane].f,
             low[0], high[0]);
}

/* The first quad keeps its values, and the others get the worst. Its results must not change,
 * though the block now takes other branches, and nothing may be read out of bounds. */
static void spoil_neighbours(struct trial *trial)
{
    static const float values[] = {NAN,  -NAN,   INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 0x1p31f,
                                   1e7f, -1e-9f, -0.0f,    0,         1,       -1,       FLT_MIN};
    struct test_rows before = trial->rows;
    unsigned first = trial->lanes > 4 ? 4 : 0;
    for (unsigned row = 0; row < ROW_ACTIVE; row++) {
        for (unsigned lane = first; lane < trial->lanes; lane++) {
            if (random_below(2))
                trial->rows.in[row][lane].f = values[random_below(UTIL_COUNT(values))];
        }
    }
    test_run(trial->kernel, &(struct kernel_draw){.textures = trial->table}, &trial->rows);
    for (unsigned i = 0; first && i < 4; i++)
        assert_memory_equal(before.out[i], trial->rows.out[i], first * sizeof(union ir_scalar));
}

static void run_trials(enum test_runner runner, bool hot, unsigned count)
{
    compared_lanes = skipped_lanes = 0;
    for (unsigned seed = runner * 100000; count--; seed++) {
        random_seed(2 * seed + hot);
        struct trial trial = {.seed = seed, .runner = runner};
        choose(&trial, hot);
        test_guarded(build, &trial);
        for (unsigned block = 0; block < BLOCKS; block++) {
            fill(&trial);
            test_run(trial.kernel, &(struct kernel_draw){.textures = trial.table}, &trial.rows);
            for (unsigned lane = block % 3; lane < trial.lanes; lane += 3) {
                if (trial.rows.in[ROW_ACTIVE][lane].u)
                    check_lane(&trial, lane);
            }
            spoil_neighbours(&trial);
        }
        compiler_kernel_destroy(trial.kernel);
        test_texture_finish(&trial.texture);
    }
    assert_true(skipped_lanes * 20 < compared_lanes);
}

static void the_interpreter_agrees(UTIL_UNUSED void **state)
{
    run_trials(TEST_INTERPRETER, true, 800);
    run_trials(TEST_INTERPRETER, false, 1500);
}

static void both_layouts_agree(UTIL_UNUSED void **state)
{
    for (enum test_runner runner = TEST_SOA; runner < TEST_RUNNER_COUNT; runner++) {
        run_trials(runner, true, 50);
        run_trials(runner, false, 50);
    }
}

static void levels_never_overlap(UTIL_UNUSED void **state)
{
    random_seed(1);
    for (unsigned i = 0; i < 2000; i++) {
        struct sampler_image image = {.width = 1 + random_below(2u << random_below(12)),
                                      .height = 1 + random_below(2u << random_below(12)),
                                      .layers = 1};
        image.level_count = 32 - (unsigned)__builtin_clz(image.width | image.height);
        unsigned bytes = 1u << random_below(5);
        size_t total = sampler_image_layout(&image, bytes);
        size_t stride = (size_t)image.levels[0].row_stride, free_column = 0;
        for (unsigned level = 0; level < image.level_count; level++) {
            size_t row = (size_t)image.levels[level].offset / stride;
            size_t column = (size_t)image.levels[level].offset % stride;
            size_t end = column + UTIL_MAX(image.width >> level, 1) * bytes;
            assert_int_equal(row, level ? image.height : 0);
            assert_true(column >= free_column && end <= stride);
            assert_true((row + UTIL_MAX(image.height >> level, 1) + 1) * stride <= total);
            free_column = level ? end : 0;
        }
    }
}

static void a_texture_of_2_gigabytes_is_refused(UTIL_UNUSED void **state)
{
    struct sampler_image image = {.width = 16384, .height = 8192, .layers = 1, .level_count = 1};
    assert_true(sampler_image_layout(&image, 8));
    assert_false(sampler_image_layout(&image, 16));
    image.width = image.height = image.layers = UINT32_MAX;
    assert_false(sampler_image_layout(&image, 16));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_never_overlap),
        cmocka_unit_test(a_texture_of_2_gigabytes_is_refused),
        cmocka_unit_test(the_interpreter_agrees),
        cmocka_unit_test(both_layouts_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
