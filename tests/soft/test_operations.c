/* Blending, masks, depth and stencil, against the specification's formulas. */
#include "tests/soft/scene.h"

#include <math.h>

static struct scene scene;
static struct picture observed;

static double factor(unsigned which, unsigned channel, const float *source, const float *old)
{
    const float *constant = scene.bindings.dynamic.blend_color;
    if (which == COMPILER_FACTOR_SOURCE_ALPHA_SATURATE)
        return channel == 3 ? 1 : fminf(source[3], 1 - old[3]);
    const double values[] = {0,      source[channel],   source[3],  old[channel],
                             old[3], constant[channel], constant[3]};
    return which & 1 ? 1 - values[which / 2] : values[which / 2];
}

static double blend(struct compiler_blend state, unsigned channel, const float *source,
                    const float *old)
{
    double a = source[channel] * factor(state.source, channel, source, old);
    double b = old[channel] * factor(state.target, channel, source, old);
    const double results[] = {a + b, a - b, b - a, fminf(source[channel], old[channel]),
                              fmaxf(source[channel], old[channel])};
    return fmin(fmax(results[state.op], 0), 1);
}

static struct compiler_blend random_blend(void)
{
    struct compiler_blend state = {(uint8_t)random_int(0, 4), (uint8_t)random_int(0, 14),
                                   (uint8_t)random_int(0, 13)};
    if (state.source < COMPILER_FACTOR_SOURCE_ALPHA_SATURATE && random_int(0, 2) == 0)
        return (struct compiler_blend){COMPILER_BLEND_ADD, state.source, state.source ^ 1};
    return state;
}

static void check_blending(enum util_format format)
{
    struct compiler_color_target *target = &scene.state.targets[0];
    target->blend = true;
    target->color = random_blend();
    target->alpha = random_int(0, 1) ? target->color : random_blend();
    target->write_mask = random_int(0, 2) ? 15 : (uint8_t)random_int(0, 15);
    union util_color source, old;
    for (unsigned i = 0; i < 4; i++) {
        source.f[i] = (float)random_int(0, 255) / 255;
        old.f[i] = random_float(0, 1);
        scene.bindings.dynamic.blend_color[i] = (float)random_int(0, 255) / 255;
    }
    uint32_t stored[4];
    util_format_pack(format, &old, stored);
    util_format_unpack(format, stored, &old);
    scene_clear(&scene, old.f, 0, 0);
    scene_fill(&scene, 0, source.f);
    scene_read(&scene, &observed);

    for (unsigned i = 0; i < 4; i++) {
        unsigned bits = util_format_info(format)->channels[i].bits;
        double wanted = bits && target->write_mask >> i & 1
                            ? blend(i == 3 ? target->alpha : target->color, i, source.f, old.f)
                            : old.f[i];
        double tolerance = bits && bits < 8 ? 0.51 + 128.0 / ((1 << bits) - 1) : 1.01;
        assert_near(observed.pixels[HEIGHT - 1][WIDTH - 1] >> 8 * i & 255, wanted * 255, tolerance);
    }
}

static void blending_follows_its_equations(void **state UTIL_UNUSED)
{
    static const enum util_format formats[] = {
        UTIL_FORMAT_R8G8B8A8, UTIL_FORMAT_B8G8R8X8, UTIL_FORMAT_A8R8G8B8,          UTIL_FORMAT_R8,
        UTIL_FORMAT_B5G6R5,   UTIL_FORMAT_A4B4G4R4, UTIL_FORMAT_R16G16B16A16_FLOAT};
    for (size_t i = 0; i < UTIL_COUNT(formats); i++) {
        scene_begin(&scene, NULL, formats[i], 1);
        for (size_t skipped = 0; skipped < i * 1000; skipped++)
            random_int(0, 1);
        for (int round = 0; round < (i < 3 ? 40 : 10); round++)
            check_blending(formats[i]);
        scene_end(&scene);
    }
}

static bool passes(unsigned function, uint32_t value, uint32_t stored)
{
    return function & (value < stored ? 1 : value == stored ? 2 : 4);
}

static uint8_t operate(unsigned op, int stencil, int reference)
{
    const int results[] = {
        stencil,  0,           reference,  UTIL_MIN(stencil + 1, 255), UTIL_MAX(stencil - 1, 0),
        ~stencil, stencil + 1, stencil - 1};
    return (uint8_t)results[op];
}

static void check_depth_stencil(bool discards)
{
    static const uint8_t bytes[] = {0, 1, 0x5a, 254, 255, 255};
    struct compiler_depth_stencil *state = &scene.state.depth_stencil;
    struct device_dynamic_state *dynamic = &scene.bindings.dynamic;
    uint32_t depth = (uint32_t)random_int(0, 2), old_depth = (uint32_t)random_int(0, 2);
    uint8_t stencil = bytes[random_int(0, 5)];
    bool back = dynamic->front_clockwise = random_int(0, 1);
    bool discarded = discards && random_int(0, 1);
    scene_clear(&scene, NULL, (float)old_depth / 2, stencil);
    for (unsigned face = 0; face < 2; face++) {
        dynamic->stencil[face].reference = bytes[random_int(0, 5)];
        dynamic->stencil[face].compare_mask = bytes[random_int(0, 5)];
        dynamic->stencil[face].write_mask = bytes[random_int(0, 5)];
    }
    scene_fill(&scene, (float)depth - 1, (float[]){1, discarded, 0, 0});

    uint8_t reference = dynamic->stencil[back].reference,
            mask = dynamic->stencil[back].compare_mask;
    struct compiler_stencil ops = state->stencil[back];
    bool stencil_passed =
        !state->stencil_test || passes(ops.compare, reference & mask, stencil & mask);
    bool depth_passed = !state->depth_test || passes(state->depth_compare, depth, old_depth);
    bool drawn = stencil_passed && depth_passed && !discarded;
    unsigned op = !stencil_passed ? ops.fail : depth_passed ? ops.pass : ops.depth_fail;
    if (state->stencil_test && !discarded)
        stencil ^= (stencil ^ operate(op, stencil, reference)) & dynamic->stencil[back].write_mask;
    static const uint32_t depth_bits[] = {0, 0x800000, 0xffffff};
    uint32_t word =
        (uint32_t)stencil << 24 |
        depth_bits[drawn && state->depth_test && state->depth_write ? depth : old_depth];

    scene_read(&scene, &observed);
    assert_int_equal(observed.pixels[70][70], drawn ? 255 : 0);
    scene_read_depth(&scene, &observed);
    assert_int_equal(observed.pixels[70][70], word);
}

static void depth_and_stencil_follow_their_rules(void **unused UTIL_UNUSED)
{
    scene_begin(&scene, NULL, UTIL_FORMAT_R8G8B8A8, 1);
    for (int round = 0; round < 80; round++) {
        if (round == 40)
            scene_use(
                &scene, NULL,
                "varying highp vec4 v; void main() { if (v.y > 0.5) discard; gl_FragColor = v; }");
        struct compiler_depth_stencil *state = &scene.state.depth_stencil;
        *state = (struct compiler_depth_stencil){.depth_test = random_int(0, 3) > 0,
                                                 .depth_compare = (uint8_t)random_int(0, 7),
                                                 .depth_write = random_int(0, 3) > 0,
                                                 .stencil_test = random_int(0, 3) > 0};
        for (unsigned face = 0; face < 2; face++)
            state->stencil[face] =
                (struct compiler_stencil){(uint8_t)random_int(0, 7), (uint8_t)random_int(0, 7),
                                          (uint8_t)random_int(0, 7), (uint8_t)random_int(0, 7)};
        for (int i = 0; i < 12; i++)
            check_depth_stencil(round >= 40);
    }
    scene_end(&scene);
}

/* Without their way out, the discarded half of these lanes would spend the loop budget. */
static void a_discarded_fragment_leaves_its_loops(void **state UTIL_UNUSED)
{
    scene_begin(&scene, NULL, UTIL_FORMAT_R8G8B8A8, 1);
    scene_use(&scene, NULL,
              "precision highp float; void main() { float n = floor(gl_FragCoord.x) - 5.0;"
              "if (n < 0.0) discard; while (n != 0.0) n -= 1.0; gl_FragColor = vec4(1.0 + n); }");
    scene_fill(&scene, 0, (float[4]){0});
    scene_read(&scene, &observed);
    assert_int_equal(observed.pixels[9][4], 0);
    assert_int_equal(observed.pixels[9][5], UINT32_MAX);
    scene_end(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blending_follows_its_equations),
        cmocka_unit_test(depth_and_stencil_follow_their_rules),
        cmocka_unit_test(a_discarded_fragment_leaves_its_loops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
