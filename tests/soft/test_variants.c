/* What is compiled when, and what must be the same in every variant (OpenGL ES 2.0, appendix A). */
#include "tests/soft/scene.h"

static struct scene scene;

static unsigned variants_after_draw(void)
{
    scene_fill(&scene, 0, (float[4]){0});
    assert_int_equal(device_flush(scene.queue, NULL), DEVICE_OK);
    return device_program_variant_count(scene.program);
}

static void unrelated_state_compiles_nothing(void **unused UTIL_UNUSED)
{
    scene_begin(&scene, NULL, UTIL_FORMAT_R8G8B8A8, 1);
    assert_int_equal(variants_after_draw(), 2);

    struct device_pipeline_state *state = &scene.state;
    state->attributes[5] = (struct compiler_attribute){.type = COMPILER_ATTRIBUTE_INT8, .count = 2};
    state->attributes[0].mode = COMPILER_ATTRIBUTE_NORMALIZED; /* means nothing for floats */
    state->samplers[0] = (struct compiler_sampler){.format = UTIL_FORMAT_L8, .mipmap = 2};
    state->flat = state->two_side = state->alpha_to_coverage = true;
    state->depth_stencil.depth_compare = COMPILER_GREATER; /* with the tests off */
    state->depth_stencil.stencil[1].pass = COMPILER_STENCIL_INVERT;
    state->targets[0].color.source = COMPILER_FACTOR_TARGET_COLOR; /* with blending off */
    scene.bindings.dynamic.cull = DEVICE_CULL_FRONT;
    scene.bindings.dynamic.viewport.x = 7;
    scene.bindings.dynamic.offset_units = 3;
    assert_int_equal(variants_after_draw(), 2);

    state->targets[0].blend = true;
    state->targets[0].color = state->targets[0].alpha =
        (struct compiler_blend){COMPILER_BLEND_ADD, COMPILER_FACTOR_ONE, COMPILER_FACTOR_ZERO};
    assert_int_equal(variants_after_draw(), 2);
    scene_end(&scene);
}

static void earlier_state_compiles_nothing(void **unused UTIL_UNUSED)
{
    scene_begin(&scene, NULL, UTIL_FORMAT_R8G8B8A8, 1);
    struct device_pipeline_state states[4] = {scene.state};
    assert_int_equal(variants_after_draw(), 2);
    scene_add_colors(&scene);
    states[1] = scene.state;
    assert_int_equal(variants_after_draw(), 3);
    scene.state.attributes[1].count = 3;
    states[2] = scene.state;
    assert_int_equal(variants_after_draw(), 4);
    /* This pair of stages is new, though neither stage is. */
    states[3] = states[2];
    states[3].targets[0].blend = false;

    for (unsigned i = 0; i < 8; i++) {
        scene.state = states[3 - i % 4];
        bool recompiled;
        assert_non_null(device_pipeline_get(scene.program, &scene.state, &recompiled));
        assert_false(recompiled);
        assert_int_equal(variants_after_draw(), 4);
    }
    scene_end(&scene);
}

static const char transform[] =
    "attribute vec4 position, value; varying vec4 v; uniform mat4 m;"
    "void main() { vec4 p = m * position; p.xy += 0.1 * sin(p.zx * 7.0) * p.w;"
    "p.z *= inversesqrt(dot(p, p) + 1.0); gl_Position = p; v = value * p.z + p * 0.3; }";
static const char shade[] =
    "precision highp float; varying vec4 v;"
    "void main() { gl_FragColor = fract(v * 9.0 + pow(abs(v.yzwx), vec4(1.7))); }";
static const char tint[] =
    "precision lowp float; varying vec4 v;"
    "void main() { gl_FragColor = clamp(v, 0.0, 1.0) * vec4(.9, .5, .7, 1); }";

struct result {
    struct picture colors, depths;
};

/* The last triangle wins each pixel, unless `change` says otherwise. */
static void render(const char *setting, const char *fragment, void (*change)(void),
                   struct result *result)
{
    enum { COUNT = 3 * 700 };
    static struct vertex vertices[COUNT];
    static const float matrix[16] = {.9F, .1F, .2F, .1F, -.1F, .8F,  .3F, .2F,
                                     .1F, .2F, .9F, .3F, -.3F, -.3F, 0,   1};
    scene_begin(&scene, setting, UTIL_FORMAT_R8G8B8A8, 1);
    for (int i = 0; i < COUNT; i++) {
        for (int j = 0; j < 4; j++) {
            float near = i % 3 ? vertices[i - 1].position[j] : random_float(-1, 1);
            vertices[i].position[j] = j == 3 ? 1 : near + random_float(-0.3F, 0.3F);
            vertices[i].value[j] = random_float(0, 1);
        }
    }
    scene_use(&scene, transform, fragment);
    scene.bindings.uniforms[0].data = matrix;
    scene.bindings.uniforms[0].size = sizeof(matrix);
    scene.state.depth_stencil = (struct compiler_depth_stencil){
        .depth_test = true, .depth_compare = COMPILER_ALWAYS, .depth_write = true};
    if (change)
        change();
    scene_draw(&scene, DEVICE_TRIANGLES, vertices, COUNT);
    scene_read(&scene, &result->colors);
    scene_read_depth(&scene, &result->depths);
    scene_end(&scene);
}

static void blend_to_no_effect(void)
{
    struct compiler_color_target *target = &scene.state.targets[0];
    target->blend = true;
    target->color = target->alpha = (struct compiler_blend){
        COMPILER_BLEND_ADD, COMPILER_FACTOR_INVERSE_CONSTANT_COLOR, COMPILER_FACTOR_CONSTANT_ALPHA};
}

static void test_stencil_to_no_effect(void)
{
    scene.state.depth_stencil.stencil_test = true;
    for (unsigned face = 0; face < 2; face++)
        scene.state.depth_stencil.stencil[face].compare = COMPILER_EQUAL;
}

static void skip_depth(void)
{
    scene.state.depth_stencil.depth_test = false;
}

static void mask_all_but_green(void)
{
    scene.state.targets[0].write_mask = 2;
}

static void fetch_three_components(void)
{
    scene.state.attributes[0].count = 3;
}

static struct result expected, observed;

static void depth_is_the_same_in_every_layout_variant_and_program(void **state UTIL_UNUSED)
{
    render(NULL, shade, NULL, &expected);
    assert_int_not_equal(expected.depths.pixels[70][70], 0);
    const struct {
        const char *setting, *fragment;
        void (*change)(void);
    } cases[] = {
        {"DRMSHADER_LAYOUT=aos", shade, NULL},
        {"DRMSHADER_LAYOUT=soa", shade, NULL},
        {NULL, shade, test_stencil_to_no_effect},
        {NULL, shade, fetch_three_components},
        {NULL, shade, mask_all_but_green},
        /* No varying survives here, as in a binning shader. */
        {NULL, "void main() { gl_FragColor = vec4(1); }", NULL},
        {NULL, "varying highp vec4 v; void main() { if (v.x > 1e9) discard; }", NULL},
    };
    for (size_t i = 0; i < UTIL_COUNT(cases); i++) {
        render(cases[i].setting, cases[i].fragment, cases[i].change, &observed);
        assert_pictures_equal(&observed.depths, &expected.depths);
    }
}

static void blend_depth_and_mask_state_never_change_a_colour(void **state UTIL_UNUSED)
{
    static void (*const changes[])(void) = {blend_to_no_effect, test_stencil_to_no_effect,
                                            skip_depth};
    for (unsigned i = 0; i < 4; i++) {
        const char *setting = i & 1 ? "DRMSHADER_LAYOUT=aos" : NULL,
                   *fragment = i & 2 ? tint : shade;
        render(setting, fragment, NULL, &expected);
        for (size_t j = 0; j < UTIL_COUNT(changes); j++) {
            render(setting, fragment, changes[j], &observed);
            assert_pictures_equal(&observed.colors, &expected.colors);
        }
        render(setting, fragment, mask_all_but_green, &observed);
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++)
            expected.colors.pixels[pixel / WIDTH][pixel % WIDTH] &= 0xff00;
        assert_pictures_equal(&observed.colors, &expected.colors);
    }
}

static void pictures_are_the_same_for_any_number_of_threads(void **state UTIL_UNUSED)
{
    render("DRMSHADER_THREADS=1", shade, NULL, &expected);
    render("DRMSHADER_THREADS=7", shade, NULL, &observed);
    assert_pictures_equal(&observed.colors, &expected.colors);
    assert_pictures_equal(&observed.depths, &expected.depths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unrelated_state_compiles_nothing),
        cmocka_unit_test(earlier_state_compiles_nothing),
        cmocka_unit_test(depth_is_the_same_in_every_layout_variant_and_program),
        cmocka_unit_test(blend_depth_and_mask_state_never_change_a_colour),
        cmocka_unit_test(pictures_are_the_same_for_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
