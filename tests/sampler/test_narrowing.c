/* Random colour arithmetic, narrowed, against the same arithmetic in floats. */
#include "compiler/llvm_aos/fixed/fixed.h"
#include "tests/sampler/harness.h"

#include <math.h>

enum { LANES = 8, TEXTURES = 3, INPUTS = 3, BLOCKS = 40 };

struct trial {
    unsigned seed;
    enum test_runner runner;
    enum ir_precision precision;
    enum util_format format;
    struct compiler_sampler samplers[COMPILER_MAX_SAMPLERS];
    struct compiler_kernel *floats, *narrowed;
};

static struct ir_ref random_swizzle(struct ir_ref value)
{
    uint8_t swizzle[4];
    unsigned kind = random_below(4), channel = random_below(4);
    for (uint8_t i = 0; i < 4; i++)
        swizzle[i] = (uint8_t)(kind == 0 ? random_below(4) : kind == 1 ? channel : i);
    return ir_swizzle(value, 4, swizzle);
}

static struct ir_ref random_operand(struct ir_builder *b)
{
    union ir_scalar values[4];
    for (unsigned i = 0; i < 4; i++)
        values[i].f = random_below(4) ? random_between(-0.7f, 1.3f) : (float)random_below(3);
    struct ir_ref input = ir_load_input(b, IR_TYPE(IR_FLOAT, 4), 1 + random_below(INPUTS - 1), 0);
    switch (random_below(7)) {
    case 0:
    case 1:
        return ir_constant(b, IR_TYPE(IR_FLOAT, 4), values);
    case 2:
        return random_below(3) ? input : ir_fsat(b, input);
    default:
        break;
    }
    uint8_t slot = (uint8_t)random_below(TEXTURES);
    struct ir_ref sources[IR_SOURCE_COUNT] = {
        [IR_SOURCE_COORD] = ir_load_input(b, IR_TYPE(IR_FLOAT, 2), 0, random_below(3))};
    return ir_texture(b, IR_FLOAT, (struct ir_texture){.view = slot, .sampler = slot}, sources);
}

static struct ir_ref random_value(struct ir_builder *b, unsigned depth)
{
    static const enum ir_op ops[] = {IR_OP_FADD, IR_OP_FSUB,  IR_OP_FMUL, IR_OP_FMUL, IR_OP_FMAD,
                                     IR_OP_FDOT, IR_OP_FLERP, IR_OP_FNEG, IR_OP_FSAT, IR_OP_FMIN,
                                     IR_OP_FMAX, IR_OP_FABS,  IR_OP_FDIV, IR_OP_MOV};
    if (!depth)
        return random_swizzle(random_operand(b));
    enum ir_op op = ops[random_below(UTIL_COUNT(ops))];
    struct ir_ref sources[3];
    for (unsigned i = 0; i < 3; i++)
        sources[i] = random_value(b, i ? random_below(depth) : depth - 1);
    if (op == IR_OP_FDIV)
        sources[1] = ir_float(b, random_between(0.5f, 4));
    if (op == IR_OP_MOV)
        return ir_vector(
            b, 2, (struct ir_ref[]){ir_channels(sources[0], 0, 3), ir_channel(sources[1], 3)});
    struct ir_ref value = ir_alu(b, op, sources);
    return value.count == 1 ? ir_splat(value, 4) : random_swizzle(value);
}

static struct ir_shader *begin_shader(struct ir_builder *builder, enum ir_precision precision)
{
    struct ir_shader *shader = ir_shader_create(COMPILER_FRAGMENT);
    for (unsigned i = 0; i < INPUTS; i++)
        ir_add_input(shader, (struct ir_port){.index = (uint8_t)i});
    ir_add_output(shader, (struct ir_port){.semantic = IR_SEMANTIC_COLOR});
    *builder = ir_builder_at_end(shader, ir_main(shader));
    builder->precision = precision;
    return shader;
}

static struct compiler_kernel *compile(struct ir_shader *shader, const struct trial *trial,
                                       enum test_runner runner)
{
    shader->properties.lanes = LANES;
    ir_walk (instr, ir_main(shader)) {
        struct ir_builder b = ir_builder_before(shader, instr);
        ir_resolve_sources(instr);
        if (instr->op == IR_OP_LOAD_INPUT) {
            unsigned row = 4u * instr->port.slot + instr->port.component;
            ir_replace(instr, test_load_rows(&b, IR_FLOAT, row, instr->type.count));
        } else if (instr->op == IR_OP_STORE_OUTPUT) {
            test_store_rows(&b, instr->sources[0]);
            ir_instr_remove(instr);
        }
    }
    return test_compile(shader, trial->samplers, runner);
}

static void build(void *data)
{
    struct trial *trial = data;
    struct ir_builder builder;
    struct ir_shader *shader = begin_shader(&builder, trial->precision);
    ir_store_output(&builder, 0, 0, random_value(&builder, random_below(4)));
    struct ir_shader *original = ir_shader_clone(shader);
    if (aos_narrow(shader, trial->samplers, trial->format))
        trial->narrowed = compile(shader, trial, trial->runner);
    else
        ir_shader_destroy(shader);
    trial->floats = compile(original, trial, TEST_INTERPRETER);
}

static void check_block(const struct trial *trial, const struct sampler_texture *table)
{
    /* Some inputs are at the ends of what fixed point holds, or far beyond. */
    static const float edges[] = {0, 1, -2, 2, 1.99996f, -1.99996f, 3, -100, 1e12f};
    struct test_rows floats, narrowed;
    for (unsigned i = 0; i < 4 * INPUTS * LANES; i++)
        floats.in[i / LANES][i % LANES].f = random_below(16) || i < 4 * LANES
                                                ? random_between(-0.5f, 1.5f)
                                                : edges[random_below(UTIL_COUNT(edges))];
    narrowed = floats;
    test_run(trial->floats, &(struct kernel_draw){.textures = table}, &floats);
    test_run(trial->narrowed, &(struct kernel_draw){.textures = table}, &narrowed);
    const struct util_format_info *info = util_format_info(trial->format);
    double bound = 0.5 + (trial->precision == IR_HIGH ? 0.125 : 0.49);
    for (unsigned i = 0; i < 4 * LANES; i++) {
        unsigned channel = i % 4, lane = i / 4;
        unsigned shift = info->channels[channel].bits ? info->channels[channel].shift : 24;
        double wanted = UTIL_CLAMP(floats.out[channel][lane].f, 0, 1) * 255.0;
        unsigned got = narrowed.out[0][lane].u >> shift & 255;
        bool huge = false;
        for (unsigned row = 0; row < 4 * INPUTS; row++)
            huge |= floats.in[row][lane].f > 1e6f;
        /* Floats lose everything beside a huge input, in ways that differ with fusing. */
        if (fabs(got - wanted) > bound && !(huge && trial->runner != TEST_INTERPRETER))
            fail_msg("seed %u, lane %u, channel %u: %u for %g", trial->seed, lane, channel, got,
                     wanted);
    }
}

static void run_trials(enum test_runner runner, unsigned count)
{
    static const enum util_format formats[] = {
        UTIL_FORMAT_R8G8B8A8, UTIL_FORMAT_B8G8R8A8, UTIL_FORMAT_R8G8B8X8, UTIL_FORMAT_B8G8R8X8,
        UTIL_FORMAT_A8R8G8B8, UTIL_FORMAT_A8B8G8R8, UTIL_FORMAT_L8,       UTIL_FORMAT_A8,
        UTIL_FORMAT_L8A8,     UTIL_FORMAT_R8G8,     UTIL_FORMAT_B5G6R5};
    unsigned narrowed = 0;
    for (unsigned i = 0; i < count; i++) {
        struct trial trial = {.seed = runner * 100000 + i, .runner = runner};
        random_seed(trial.seed);
        trial.precision = random_below(3);
        trial.format = formats[random_below(6)];
        struct test_texture textures[TEXTURES];
        struct sampler_texture table[TEXTURES];
        for (unsigned slot = 0; slot < TEXTURES; slot++) {
            textures[slot] = (struct test_texture){
                .image = {.width = 8, .height = 5, .layers = 1, .level_count = 4},
                .format = formats[random_below(UTIL_COUNT(formats))]};
            test_texture_init(&textures[slot], true);
            sampler_texture_init(&table[slot], &textures[slot].image);
            uint8_t filter = (uint8_t)random_below(2);
            trial.samplers[slot] = (struct compiler_sampler){.format = textures[slot].format,
                                                             .min_filter = filter,
                                                             .mag_filter = filter,
                                                             .mipmap = (uint8_t)random_below(3)};
        }
        test_guarded(build, &trial);
        for (unsigned block = 0; trial.narrowed && block < BLOCKS; block++)
            check_block(&trial, table);
        narrowed += trial.narrowed != NULL;
        compiler_kernel_destroy(trial.floats);
        if (trial.narrowed)
            compiler_kernel_destroy(trial.narrowed);
        for (unsigned slot = 0; slot < TEXTURES; slot++)
            test_texture_finish(&textures[slot]);
    }
    assert_in_range(narrowed, count / 3, count - 1);
}

static void the_error_is_within_the_bound(UTIL_UNUSED void **state)
{
    run_trials(TEST_INTERPRETER, 2000);
}

static void both_layouts_keep_the_bound(UTIL_UNUSED void **state)
{
    run_trials(TEST_SOA, 20);
    run_trials(TEST_AOS, 40);
}

/* (first texel - second texel) * gain + 0.5 */
struct difference {
    float gain;
    enum ir_precision precision;
    enum util_format texture, target;
    bool narrows;
};

static void narrow_difference(void *data)
{
    const struct difference *wanted = data;
    struct ir_builder builder, *b = &builder;
    struct ir_shader *shader = begin_shader(b, wanted->precision);
    struct ir_ref texels[2];
    for (unsigned i = 0; i < 2; i++) {
        struct ir_ref sources[IR_SOURCE_COUNT] = {ir_load_input(b, IR_TYPE(IR_FLOAT, 2), i, 0)};
        texels[i] = ir_texture(b, IR_FLOAT, (struct ir_texture){0}, sources);
    }
    struct ir_ref change = ir_fsub(b, texels[0], texels[1]);
    ir_store_output(b, 0, 0, ir_fmad(b, change, ir_float(b, wanted->gain), ir_float(b, 0.5f)));
    struct compiler_sampler samplers[COMPILER_MAX_SAMPLERS] = {{.format = wanted->texture}};
    uint32_t count = shader->instr_count;
    assert_int_equal(aos_narrowing_pays(shader, samplers, wanted->target), wanted->narrows);
    assert_int_equal(shader->instr_count, count);
    assert_int_equal(aos_narrow(shader, samplers, wanted->target), wanted->narrows);
    assert_int_equal(shader->instr_count != count, wanted->narrows);
    ir_shader_destroy(shader);
}

static void what_cannot_be_proven_is_left_alone(UTIL_UNUSED void **state)
{
    const enum util_format bytes = UTIL_FORMAT_R8G8B8A8;
    struct difference cases[] = {
        {1, IR_HIGH, bytes, bytes, true},
        {12.3f, IR_MEDIUM, bytes, bytes, true},
        {12.3f, IR_HIGH, bytes, bytes, false},
        {300, IR_LOW, bytes, bytes, false},
        {INFINITY, IR_LOW, bytes, bytes, false},
        {NAN, IR_LOW, bytes, bytes, false},
        {1, IR_LOW, UTIL_FORMAT_R16G16B16A16_FLOAT, bytes, false},
        {1, IR_LOW, bytes, UTIL_FORMAT_B5G6R5, false},
        {1, IR_LOW, bytes, UTIL_FORMAT_R8G8B8A8_UINT, false},
    };
    for (unsigned i = 0; i < UTIL_COUNT(cases); i++)
        test_guarded(narrow_difference, &cases[i]);
}

static enum compiler_layout chosen_layout(const char *color)
{
    static const struct compiler_limits limits = {16, 16, 256, 256, 16, 16, 32, 1, 0, 1};
    static const char vertex_source[] = "attribute vec4 p, q; varying vec4 at, tint;"
                                        "void main() { gl_Position = at = p; tint = q; }";
    struct util_text source = {0}, log = {0};
    util_text_printf(&source,
                     "precision mediump float; varying vec4 at, tint; uniform sampler2D image;"
                     "uniform float opacity; void main() { vec4 texel = texture2D(image, at.xy);"
                     "gl_FragColor = %s; }",
                     color);
    struct compiler_shader *vertex, *fragment;
    struct compiler_program *program;
    assert_false(compiler_shader_create(COMPILER_VERTEX, vertex_source, sizeof(vertex_source) - 1,
                                        &limits, &log, &vertex));
    assert_false(compiler_shader_create(COMPILER_FRAGMENT, source.data, source.length, &limits,
                                        &log, &fragment));
    struct compiler_link_params link = {vertex, fragment, .limits = &limits, .options.level = 2};
    assert_false(compiler_program_link(&link, &log, &program));

    struct compiler_kernel_key key;
    compiler_kernel_key_init(&key, COMPILER_FRAGMENT);
    key.interpret = true;
    key.targets[0].blend = true;
    key.targets[0].color = key.targets[0].alpha = (struct compiler_blend){
        COMPILER_BLEND_ADD, COMPILER_FACTOR_SOURCE_ALPHA, COMPILER_FACTOR_INVERSE_SOURCE_ALPHA};
    struct compiler_kernel *kernel = compiler_kernel_create(
        &(struct compiler_kernel_params){program, &key, .options.level = 2}, NULL);
    assert_non_null(kernel);
    struct compiler_kernel_info info = *compiler_kernel_info(kernel);
    assert_int_equal(info.fixed_point, info.layout == COMPILER_LAYOUT_AOS);
    compiler_kernel_destroy(kernel);
    compiler_program_unref(program);
    compiler_shader_unref(vertex);
    compiler_shader_unref(fragment);
    util_text_finish(&source);
    util_text_finish(&log);
    return info.layout;
}

static void blended_images_take_aos_and_lighting_soa(UTIL_UNUSED void **state)
{
    assert_int_equal(chosen_layout("texel"), COMPILER_LAYOUT_AOS);
    assert_int_equal(chosen_layout("texel.bgra * opacity"), COMPILER_LAYOUT_AOS);
    assert_int_equal(chosen_layout("texel * tint"), COMPILER_LAYOUT_AOS);
    assert_int_equal(chosen_layout("mix(texel, texture2D(image, at.zw), opacity)"),
                     COMPILER_LAYOUT_AOS);
    assert_int_equal(chosen_layout("texel * tint + pow(at, tint)"), COMPILER_LAYOUT_SOA);
    assert_int_equal(chosen_layout("sqrt(texel)"), COMPILER_LAYOUT_SOA);
    assert_int_equal(chosen_layout("tint"), COMPILER_LAYOUT_SOA);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_error_is_within_the_bound),
        cmocka_unit_test(both_layouts_keep_the_bound),
        cmocka_unit_test(blended_images_take_aos_and_lighting_soa),
        cmocka_unit_test(what_cannot_be_proven_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
