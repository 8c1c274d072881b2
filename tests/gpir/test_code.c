/* GLSL through the vertex compiler and the simulator: results, lengths and limits. */
#include "tests/backend/glsl.h"
#include "tests/gpir/harness.h"

#include <math.h>
#include <string.h>

static struct harness harness;
static struct compiler_program *program;
static union ir_scalar uniforms[4 * 1024];
static struct util_error error;

static int finish(void **state UTIL_UNUSED)
{
    util_arena_destroy(harness.code.arena);
    compiler_program_unref(program);
    program = NULL;
    memset(uniforms, 0, sizeof(uniforms));
    harness = (struct harness){
        .uniforms = {.buffers = {{uniforms, sizeof(uniforms)}}, .viewport_scale = {1, 1, 1}}};
    return 0;
}

static void compile_program(void *data UTIL_UNUSED)
{
    harness_compile(&harness, program);
}

/* The attribute p is at location 0, and the varying v is output 0. */
static bool try_shader(const char *declarations, const char *body)
{
    struct util_text text = {0};
    finish(NULL);
    util_text_printf(&text, "attribute vec4 p; varying vec4 v; %s\nvoid main() { %s }",
                     declarations, body);
    program = test_link_glsl(text.data, "varying vec4 v; void main() { gl_FragColor = v; }");
    util_text_finish(&text);
    if (util_try(compile_program, NULL, &error))
        return true;
    harness.code.arena = NULL;
    return false;
}

static void compile(const char *declarations, const char *body)
{
    if (!try_shader(declarations, body))
        fail_msg("%s", error.message);
}

static void assert_refused(const char *declarations, const char *body, const char *cause)
{
    assert_false(try_shader(declarations, body));
    assert_int_equal(error.status, UTIL_LIMIT);
    if (!strstr(error.message, cause))
        fail_msg("`%s` is not in: %s", cause, error.message);
}

static union ir_scalar *uniform(const char *name)
{
    return uniforms + (size_t)4 * test_find_slot(program->uniforms, program->uniform_count, name);
}

static const float *run(float x, float y, float z, float w)
{
    memcpy(harness.attributes[0], (float[]){x, y, z, w}, sizeof(harness.attributes[0]));
    const char *violation = harness_load(&harness);
    /* The second vertex finds the temporaries as the first left them. */
    for (unsigned i = 0; i < 2 && !violation; i++)
        violation = harness_run(&harness);
    if (violation)
        fail_msg("%s", violation);
    return harness.vertex.outputs[0];
}

static void assert_vector(const float *got, float x, float y, float z, float w)
{
    if (got[0] != x || got[1] != y || got[2] != z || got[3] != w)
        fail_msg("(%g, %g, %g, %g) is not (%g, %g, %g, %g)", got[0], got[1], got[2], got[3], x, y,
                 z, w);
}

static const float *position(void)
{
    return harness.vertex.outputs[harness.code.public.vertex.position];
}

static void set_viewport(void)
{
    memcpy(harness.uniforms.viewport_scale, (float[]){64, -32, 0.5f}, 3 * sizeof(float));
    memcpy(harness.uniforms.viewport_offset, (float[]){100, 32, 0.5f}, 3 * sizeof(float));
}

static void the_position_goes_through_the_viewport(void **state UTIL_UNUSED)
{
    compile("", "gl_Position = p; v = p;");
    set_viewport();
    run(1, 2, -2, 4);
    assert_vector(position(), 116, 16, 0.25f, 0.25f);

    compile("", "gl_Position = vec4(p.xy, 0.0, 2.0); v = p;");
    set_viewport();
    run(1, 2, -2, 4);
    assert_vector(position(), 132, 0, 0.5f, 0.5f);
}

static void the_viewport_joins_the_matrix(void **state UTIL_UNUSED)
{
    compile("uniform mat4 m;", "gl_Position = m * vec4(p.xyz, 1.0); v = p;");
    set_viewport();
    for (unsigned i = 0; i < 16; i++)
        uniform("m")[i].f = (float)i;
    run(1, -2, 1, 0);
    assert_float_equal(position()[3], 1.0f / 15, 1e-7);
    assert_float_equal(position()[0], 12.0f / 15 * 64 + 100, 1e-4);
    assert_float_equal(position()[1], 13.0f / 15 * -32 + 32, 1e-4);
    assert_float_equal(position()[2], 14.0f / 15 * 0.5f + 0.5f, 1e-6);
    /* Twelve products, the reciprocal's three slots and three more: 9 instructions, and one to add.
     */
    assert_in_range(harness.code.public.instructions, 10, 12);
}

static void a_position_does_not_depend_on_the_other_outputs(void **state UTIL_UNUSED)
{
    static const char *const bodies[] = {
        "gl_Position = m * p * 1.7 + 0.3; v = p;",
        "gl_Position = m * p * 1.7 + 0.3; v = m * p + gl_Position;",
        "vec4 q = m * p; v = q; for (float i = 0.0; i < p.x; i++) v *= q; gl_Position = q * 1.7 + "
        "0.3;",
    };
    float first[4];
    for (unsigned k = 0; k < UTIL_COUNT(bodies); k++) {
        compile("uniform mat4 m;", bodies[k]);
        set_viewport();
        harness.uniforms.viewport_scale[0] = 333.5f;
        for (unsigned i = 0; i < 16; i++)
            uniform("m")[i].f = sinf((float)i + 1);
        run(1.1f, 2.3f, -0.7f, 0.9f);
        if (!k)
            memcpy(first, position(), sizeof(first));
        assert_memory_equal(position(), first, sizeof(first));
    }
}

static void the_point_size_is_clamped(void **state UTIL_UNUSED)
{
    static const float sizes[][2] = {{-3, 1}, {7.5f, 7.5f}, {4000, COMPILER_MALI_POINT_SIZE}};
    compile("", "gl_Position = v = p; gl_PointSize = p.x;");
    assert_int_equal(harness.code.public.vertex.output_count, 3);
    for (unsigned i = 0; i < UTIL_COUNT(sizes); i++) {
        run(sizes[i][0], 0, 0, 1);
        assert_true(harness.vertex.outputs[harness.code.public.vertex.point_size][0] ==
                    sizes[i][1]);
    }
    compile("", "gl_Position = v = p;");
    assert_int_equal(harness.code.public.vertex.point_size, COMPILER_MALI_NONE);
}

static void arithmetic_on_uniforms_leaves_the_shader(void **state UTIL_UNUSED)
{
    compile("uniform vec4 a; uniform int n;", "v = p * sqrt(a) * float(n / 2) + exp2(a);");
    assert_in_range(harness.code.public.instructions, 3, 4);
    memcpy(uniform("a"), (float[]){0, 1, 4, 9}, 4 * sizeof(float));
    uniform("n")->i = 7;
    assert_vector(run(1, 2, 3, 4), 1, 8, 34, 548);
}

static void attributes_are_numbered_without_gaps(void **state UTIL_UNUSED)
{
    compile("attribute mat4 m;", "v = m[3] + m[1];");
    unsigned first = test_find_slot(program->attributes, program->attribute_count, "m");
    assert_int_equal(harness.code.public.vertex.attribute_count, 2);
    assert_int_equal(harness.code.public.vertex.attributes[0], first + 1);
    assert_int_equal(harness.code.public.vertex.attributes[1], first + 3);
}

static void functions_are_right_at_their_edges(void **state UTIL_UNUSED)
{
    compile("", "v = vec4(sqrt(p.x), pow(p.x, p.y), sin(p.x), sign(p.x));");
    assert_vector(run(0, 2.5f, 0, 0), 0, 0, 0, 0);

    compile("", "v = vec4(sin(p.x), cos(p.x), 0.0, 0.0);");
    for (int i = -2000; i <= 2000; i++) {
        float angle = (float)i / 311;
        const float *got = run(angle, 0, 0, 0);
        assert_float_equal(got[0], sinf(angle), 8e-6);
        assert_float_equal(got[1], cosf(angle), 8e-6);
    }
}

/* The product of n and the rounded 1 / n is under 1 for many n, the first of which is 41. */
static void integers_divide_exactly(void **state UTIL_UNUSED)
{
    compile("", "v = vec4(ivec4(p.x, -p.x, p.y, -p.y) / int(p.z));");
    for (int n = 1; n < 300; n++)
        assert_vector(run((float)(7 * n), (float)(7 * n - 1), (float)n, 0), 7, -7, 6, -6);
}

static void loops_rotate_their_values(void **state UTIL_UNUSED)
{
    compile("", "v = p; for (int i = 0; i < int(p.w); i++) { v.xyz = vec3(v.y, -v.z, v.x); }");
    assert_vector(run(1, 2, 3, 0), 1, 2, 3, 0);
    assert_vector(run(1, 2, 3, 4), -2, 3, -1, 4);
}

static void uniform_arrays_are_indexed_within_their_bounds(void **state UTIL_UNUSED)
{
    compile("uniform vec4 a[64], b[64], c[64], d[64];",
            "v = a[int(p.x)] + b[int(p.y)] * c[int(p.z)] - d[int(p.w)] * a[int(p.y)].x;");
    for (unsigned i = 0; i < 256; i++)
        uniform("a")[i].f = uniform("b")[i].f = uniform("c")[i].f = uniform("d")[i].f = (float)i;
    assert_vector(run(1, 2, 3, 0), 100, 114, 130, 148);
    assert_vector(run(64, 0, 1e9f, -1), 252, 506, 762, 1020);
}

static void indexed_integers_become_floats(void **state UTIL_UNUSED)
{
    compile("struct item { ivec2 n; float f; bool b; }; uniform item s[3];",
            "item t = s[int(p.x)]; float a[5]; a[int(p.y)] = t.f; v = vec4(t.n, a[1], t.b);");
    uniform("s[2].n")[0].i = -5;
    uniform("s[2].n")[1].i = 70000;
    uniform("s[2].f")->f = 0.25f;
    uniform("s[2].b")->u = 1;
    assert_vector(run(2, 1, 0, 0), -5, 70000, 0.25f, 1);
    assert_vector(run(1, 1, 0, 0), 0, 0, 0, 0);
}

static void local_arrays_start_as_zero_for_each_vertex(void **state UTIL_UNUSED)
{
    compile("", "vec4 a[40]; a[7] = p; a[int(p.x)] += p; v = a[int(p.y)];");
    assert_vector(run(39, 39, 1, 2), 39, 39, 1, 2);
    assert_vector(run(7, 7, 1, 2), 14, 14, 2, 4);
    assert_vector(run(3, 4, 1, 2), 0, 0, 0, 0);
    assert_refused("", "vec4 a[400]; a[int(p.x)] = p; v = a[int(p.y)];", "arrays that it indexes");
}

static void values_spill_to_temporaries(void **state UTIL_UNUSED)
{
    enum { COUNT = 20 };
    struct util_text body = {0};
    for (unsigned i = 0; i < COUNT; i++)
        util_text_printf(&body, "vec4 a%u = p + %u.0;", i, i);
    util_text_printf(&body, "for (float i = 0.0; i < p.x; i++) {");
    for (unsigned i = 0; i < COUNT; i++)
        util_text_printf(&body, "a%u += a%u;", i, (i + 1) % COUNT);
    util_text_printf(&body, "} v = a0 + a7;");
    compile("", body.data);
    util_text_finish(&body);
    assert_true(harness.code.public.spills > 0);

    const float *got = run(3, 1, 2, 5);
    for (unsigned k = 0; k < 4; k++) {
        float a[COUNT];
        for (unsigned i = 0; i < COUNT; i++)
            a[i] = harness.attributes[0][k] + (float)i;
        for (unsigned i = 0; i < 3 * COUNT; i++)
            a[i % COUNT] += a[(i + 1) % COUNT];
        assert_true(got[k] == a[0] + a[7]);
    }
}

/* Beside the table there is room for each number once, but not for a vector to each instruction. */
static void constants_are_packed_densely_if_they_must_be(void **state UTIL_UNUSED)
{
    struct util_text body = {0};
    float wanted = 5;
    util_text_printf(&body, "v = a[int(p.x)]; float x = p.y, y = p.z;");
    for (unsigned i = 0; i < 150; i++) {
        unsigned low = i % 13 + 2, high = i % 11 + 20, step = i % 7 + 40;
        util_text_printf(&body, "v.x += max(x, %u.0) * %u.0; x = min(y, %u.0); y = x + 1.0;", low,
                         step, high);
    }
    compile("uniform vec4 a[294];", body.data);
    util_text_finish(&body);
    assert_in_range(harness.code.public.constant_count, 295, GPIR_MAX_UNIFORMS);
    uniform("a")[4 * 293].f = wanted;
    float x = 3, y = 1;
    for (unsigned i = 0; i < 150; i++) {
        wanted += fmaxf(x, (float)(i % 13 + 2)) * (float)(i % 7 + 40);
        x = fminf(y, (float)(i % 11 + 20));
        y = x + 1;
    }
    assert_true(run(293, 3, 1, 0)[0] == wanted);
    assert_refused("uniform vec4 a[304];", "v = a[int(p.x)];", "more than the GPU's 304 vectors");
}

static bool try_chain(unsigned length)
{
    struct util_text body = {0};
    util_text_printf(&body, "v = p;");
    for (unsigned i = 0; i < length; i++)
        util_text_printf(&body, i % 2 ? "v.x += p.y;" : "v.x *= p.z;");
    bool fits = try_shader("", body.data);
    util_text_finish(&body);
    return fits;
}

static void what_does_not_fit_is_refused_with_its_cause(void **state UTIL_UNUSED)
{
    assert_true(try_chain(GPIR_MAX_INSTRUCTIONS));
    assert_int_equal(harness.code.public.instructions, GPIR_MAX_INSTRUCTIONS);
    assert_vector(run(1, 2, 1, 0), 513, 2, 1, 0);
    assert_false(try_chain(GPIR_MAX_INSTRUCTIONS + 1));
    assert_int_equal(error.status, UTIL_LIMIT);
    assert_string_equal(error.message, "it needs more than the GPU's 512 instructions");
    assert_refused("uniform sampler2D s;", "v = texture2DLod(s, p.xy, 0.0);", "samples a texture");
    assert_refused("", "v = p; for (;;) v += p;", "never ends");
}

typedef bool spoiler(struct gpir_instruction *instruction);

/* Changes the first instruction that the function accepts, and expects the simulator to object. */
static void assert_noticed(const char *body, spoiler *spoil, const char *cause)
{
    compile("", body);
    uint32_t *words = (uint32_t *)harness.code.public.words;
    struct gpir_instruction instruction;
    for (;; words += GPIR_WORDS) {
        assert_true(words < harness.code.public.words + harness.code.public.word_count);
        assert_null(gpir_decode(words, &instruction));
        if (spoil(&instruction))
            break;
    }
    assert_null(gpir_encode(&instruction, words));
    memcpy(harness.attributes[0], (float[]){1, 2, 3, 4}, sizeof(harness.attributes[0]));
    const char *violation = harness_load(&harness);
    violation = violation ? violation : harness_run(&harness);
    if (!violation || !strstr(violation, cause))
        fail_msg("expected `%s`, but got `%s`", cause, violation ? violation : "");
}

static bool replace(struct gpir_instruction *instruction, enum gpir_opcode old,
                    enum gpir_opcode new)
{
    enum gpir_opcode *opcode = &instruction->opcodes[gpir_opcodes[old].kind];
    if (*opcode != old)
        return false;
    *opcode = new;
    return true;
}

#define SPOILER(name, old, new)                                                                    \
    static bool name(struct gpir_instruction *instruction)                                         \
    {                                                                                              \
        return replace(instruction, old, new);                                                     \
    }
SPOILER(drop_preexp2, GPIR_PREEXP2, GPIR_PASS)
SPOILER(drop_postlog2, GPIR_POSTLOG2, GPIR_PASS)
SPOILER(drop_complex2, GPIR_COMPLEX2, GPIR_MUL)
SPOILER(drop_store_address, GPIR_SET_STORE_ADDRESS, GPIR_MOV)
SPOILER(set_another_address, GPIR_SET_ADDRESS_1, GPIR_SET_ADDRESS_2)

static bool mix_arguments(struct gpir_instruction *instruction)
{
    if (instruction->opcodes[GPIR_MULTIPLIER] != GPIR_COMPLEX1)
        return false;
    instruction->sources[GPIR_MUL_1][1] ^= 1;
    return true;
}

static void the_simulator_notices_broken_sequences(void **state UTIL_UNUSED)
{
    static const char array[] = "vec4 a[9]; a[int(p.x)] = p; v = a[int(p.y)];";
    assert_noticed("v = vec4(exp2(p.x));", drop_preexp2, "exp2 reads the wrong part");
    assert_noticed("v = vec4(log2(p.x));", drop_postlog2, "mov reads the wrong part");
    assert_noticed("v = vec4(1.0 / p.x);", drop_complex2, "complex1 reads the wrong part");
    assert_noticed("v = vec4(1.0 / p.x);", mix_arguments, "different arguments");
    assert_noticed(array, drop_store_address, "has no address");
    assert_noticed(array, set_another_address, "used before it has been set");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_position_goes_through_the_viewport),
        cmocka_unit_test(the_viewport_joins_the_matrix),
        cmocka_unit_test(a_position_does_not_depend_on_the_other_outputs),
        cmocka_unit_test(the_point_size_is_clamped),
        cmocka_unit_test(arithmetic_on_uniforms_leaves_the_shader),
        cmocka_unit_test(attributes_are_numbered_without_gaps),
        cmocka_unit_test(functions_are_right_at_their_edges),
        cmocka_unit_test(integers_divide_exactly),
        cmocka_unit_test(loops_rotate_their_values),
        cmocka_unit_test(uniform_arrays_are_indexed_within_their_bounds),
        cmocka_unit_test(indexed_integers_become_floats),
        cmocka_unit_test(local_arrays_start_as_zero_for_each_vertex),
        cmocka_unit_test(values_spill_to_temporaries),
        cmocka_unit_test(constants_are_packed_densely_if_they_must_be),
        cmocka_unit_test(what_does_not_fit_is_refused_with_its_cause),
        cmocka_unit_test(the_simulator_notices_broken_sequences),
    };
    return cmocka_run_group_tests(tests, NULL, finish);
}
