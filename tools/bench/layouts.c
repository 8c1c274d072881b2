/*
 * Times fragment kernels alone, in each layout, on a 512x512 image that covers the screen. This is
 * the measurement behind the rule that chooses a layout. An argument keeps only the workloads whose
 * name contains it.
 */
#include "compiler/compiler.h"
#include "compiler/sampler/texture.h"
#include "util/clock.h"
#include "util/log.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 512, ROUNDS = 25, TEXTURES = 3, MAX_WORDS = 16, LAYOUTS = 3 };
enum filter { NEAREST, LINEAR, TRILINEAR };
enum mapping { ONE_TO_ONE, SHIFTED, ROTATED };

struct workload {
    const char *name, *body;
    enum filter filter;
    enum mapping mapping;
    bool blends;
};

#define TAPS(across, down)                                                                         \
    "vec4 sum = vec4(0.0); for (int y = 0; y < " #down "; y++) for (int x = 0; x < " #across       \
    "; x++) sum += texture2D(a, at + vec2(x, y) / 512.0) * (0.9 + 0.01 * float(x));"               \
    "gl_FragColor = vec4(sum.rgb / float(" #across " * " #down "), 1.0);"

static const struct workload workloads[] = {
    {"copy, nearest", "gl_FragColor = A;", NEAREST, ONE_TO_ONE, false},
    {"copy, linear", "gl_FragColor = A;", LINEAR, ONE_TO_ONE, false},
    {"copy, trilinear", "gl_FragColor = A;", TRILINEAR, ONE_TO_ONE, false},
    {"window, blended", "gl_FragColor = A * level.x;", LINEAR, ONE_TO_ONE, true},
    {"window, shifted", "gl_FragColor = A * level.x;", LINEAR, SHIFTED, true},
    {"sprite, nearest", "gl_FragColor = A * color;", NEAREST, ROTATED, true},
    {"sprite, linear", "gl_FragColor = A * color;", LINEAR, ROTATED, true},
    {"sprite, trilinear", "gl_FragColor = A * color;", TRILINEAR, ROTATED, true},
    {"glyphs", "gl_FragColor = level * A.a;", LINEAR, ONE_TO_ONE, true},
    {"cross-fade", "gl_FragColor = mix(A, B, level.x);", LINEAR, ONE_TO_ONE, false},
    {"wipe", "gl_FragColor = mix(A, B, color.x);", LINEAR, ONE_TO_ONE, false},
    {"grey", "gl_FragColor = vec4(vec3(dot(A.rgb, vec3(0.3, 0.59, 0.11))), A.a);", LINEAR,
     ONE_TO_ONE, false},
    {"YUV",
     "float y = 1.164 * (A.r - 0.0625), u = B.r - 0.5, v = C.r - 0.5;"
     "gl_FragColor = vec4(y + 1.596 * v, y - 0.392 * u - 0.813 * v, y + 2.017 * u, 1.0);",
     LINEAR, ONE_TO_ONE, false},
    {"colour matrix", "gl_FragColor = mat4(level, level.yzwx, level.zwxy, level.wxyz) * 0.3 * A;",
     LINEAR, ONE_TO_ONE, false},
    {"15 taps, nearest", TAPS(5, 3), NEAREST, ONE_TO_ONE, false},
    {"11 taps, linear", TAPS(11, 1), LINEAR, SHIFTED, false},
    {"two textures, tinted", "gl_FragColor = A * color + B * level;", LINEAR, ONE_TO_ONE, true},
    {"scale and bias", "gl_FragColor = A * color + color.wzyx * level;", LINEAR, ONE_TO_ONE, true},
    {"lit", "gl_FragColor = A * (0.2 + max(dot(normalize(color.xyz), level.xyz), 0.0) * 0.5);",
     LINEAR, ROTATED, false},
    {"lit, with highlight",
     "vec3 n = normalize(color.xyz); float d = max(dot(n, level.xyz) * 0.5, 0.0);"
     "gl_FragColor = A * level * d + level.wzyx * pow(d, 20.0);",
     LINEAR, ROTATED, false},
    {"normal map",
     "vec3 n = normalize(B.xyz * 2.0 - 1.0 + color.xyz);"
     "gl_FragColor = vec4(A.rgb * max(dot(n, level.xyz), 0.0) + pow(abs(n.z), 20.0), 1.0);",
     LINEAR, ROTATED, false},
};

static const char vertex_source[] =
    "attribute vec4 position, tint; varying vec2 at; varying vec4 color;"
    "void main() { gl_Position = position; at = position.xy; color = tint; }";

static const char fragment_head[] = "#define A texture2D(a, at)\n"
                                    "#define B texture2D(b, at)\n"
                                    "#define C texture2D(c, at)\n"
                                    "precision mediump float; uniform sampler2D a, b, c;"
                                    "uniform vec4 level; varying vec2 at; varying vec4 color;";

static _Noreturn void stop(const char *message)
{
    fprintf(stderr, "layouts: %s\n", message);
    exit(1);
}

static struct compiler_program *link_program(const char *body)
{
    static const struct compiler_limits limits = {16, 16, 256, 256, 16, 16, 32, 1, 0, 1};
    char source[1024];
    snprintf(source, sizeof(source), "%s void main() { %s }", fragment_head, body);
    struct util_text log = {0};
    struct compiler_shader *vertex, *fragment;
    struct compiler_program *program;
    if (compiler_shader_create(COMPILER_VERTEX, vertex_source, strlen(vertex_source), &limits, &log,
                               &vertex) ||
        compiler_shader_create(COMPILER_FRAGMENT, source, strlen(source), &limits, &log,
                               &fragment) ||
        compiler_program_link(
            &(struct compiler_link_params){vertex, fragment, .limits = &limits, .options.level = 2},
            &log, &program))
        stop(util_text_string(&log));
    compiler_shader_unref(vertex);
    compiler_shader_unref(fragment);
    util_text_finish(&log);
    return program;
}

static struct compiler_kernel *compile(const struct compiler_program *program,
                                       const struct workload *workload,
                                       struct compiler_kernel_key *key, enum compiler_layout layout)
{
    compiler_kernel_key_init(key, COMPILER_FRAGMENT);
    key->layout = layout;
    if (util_debug_enabled(UTIL_DEBUG_WIDE))
        key->lanes = 16;
    key->depth_stencil = (struct compiler_depth_stencil){0};
    uint8_t wrap =
        workload->mapping == ROTATED ? COMPILER_WRAP_REPEAT : COMPILER_WRAP_CLAMP_TO_EDGE;
    for (unsigned i = 0; i < TEXTURES; i++)
        key->samplers[i] = (struct compiler_sampler){.format = UTIL_FORMAT_R8G8B8A8,
                                                     .wrap = {wrap, wrap},
                                                     .min_filter = workload->filter != NEAREST,
                                                     .mag_filter = workload->filter != NEAREST,
                                                     .mipmap = workload->filter == TRILINEAR
                                                                   ? COMPILER_MIPMAP_LINEAR
                                                                   : COMPILER_MIPMAP_NONE};
    struct compiler_blend over = {COMPILER_BLEND_ADD, COMPILER_FACTOR_ONE,
                                  COMPILER_FACTOR_INVERSE_SOURCE_ALPHA};
    key->targets[0] =
        (struct compiler_color_target){UTIL_FORMAT_B8G8R8A8, 15, workload->blends, over, over};
    struct util_error error;
    struct compiler_kernel *kernel = compiler_kernel_create(
        &(struct compiler_kernel_params){program, key, .options.level = 2}, &error);
    if (!kernel)
        stop(error.message);
    return kernel;
}

static void make_texture(struct sampler_texture *texture)
{
    struct sampler_image image = {.width = SIZE, .height = SIZE, .layers = 1, .level_count = 10};
    size_t bytes = sampler_image_layout(&image, 4) + 2 * (size_t)SAMPLER_PADDING;
    uint8_t *memory = aligned_alloc(64, bytes);
    if (!memory)
        stop("out of memory");
    for (size_t i = 0; i < bytes; i++)
        memory[i] = (uint8_t)(i * 2654435761u >> 13);
    image.texels = memory + SAMPLER_PADDING;
    sampler_texture_init(texture, &image);
}

/* Even words of the varyings grow with the first weight, and odd ones with the second. */
static void make_primitive(struct kernel_primitive *primitive, enum mapping mapping, unsigned words)
{
    float step = 1.0f / (SIZE * KERNEL_PIXEL), start = mapping == SHIFTED ? 0.3f / SIZE : 0;
    float along = mapping == ROTATED ? 1.2f * step : step,
          across = mapping == ROTATED ? step / 2 : 0;
    *primitive = (struct kernel_primitive){
        .q = {1, 0, 0}, .q_scale = 1, .weights = {{start, along, across}, {start, -across, along}}};
    for (unsigned word = 0; word < words; word++) {
        primitive->varyings[word] = 0;
        primitive->varyings[words + word] = (float)(word % 2 == 0);
        primitive->varyings[2 * words + word] = (float)(word % 2);
    }
}

/* One list of blocks for each tile, in the order of a tile's memory. */
static void make_blocks(struct kernel_block *blocks, unsigned lanes)
{
    for (unsigned pixel = 0; pixel < SIZE * SIZE; pixel += lanes) {
        unsigned tile = pixel / (KERNEL_TILE * KERNEL_TILE),
                 at = pixel % (KERNEL_TILE * KERNEL_TILE);
        unsigned x = tile % (SIZE / KERNEL_TILE) * KERNEL_TILE + at / 16 % (KERNEL_TILE / 4) * 4;
        unsigned y = tile / (SIZE / KERNEL_TILE) * KERNEL_TILE + at / 16 / (KERNEL_TILE / 4) * 4;
        *blocks++ = (struct kernel_block){
            .place = ((1u << lanes) - 1) | at * 4 << KERNEL_PLACE_SHIFT,
            .x = (int32_t)((x + (at >> 1 & 2)) * KERNEL_PIXEL + KERNEL_PIXEL / 2),
            .y = (int32_t)((y + (at >> 2 & 2)) * KERNEL_PIXEL + KERNEL_PIXEL / 2)};
    }
}

static double cpu_nanoseconds(void)
{
    return (double)util_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

static void measure(const struct workload *workload, const struct sampler_texture *textures)
{
    static _Alignas(64) char tile[KERNEL_PLANE_BYTES], scratch[1 << 16];
    static struct kernel_block blocks[SIZE * SIZE / 4];
    static const float uniforms[] = {0.75f, 0.5f, 0.4f, 0.8f};
    struct compiler_program *program = link_program(workload->body);
    struct compiler_kernel_key key;
    struct compiler_kernel *kernels[LAYOUTS];
    for (unsigned layout = 0; layout < LAYOUTS; layout++) {
        kernels[layout] = compile(program, workload, &key, layout);
        if (compiler_kernel_info(kernels[layout])->interpreted)
            stop("a kernel was not compiled");
        if (compiler_kernel_info(kernels[layout])->scratch_bytes > sizeof(scratch))
            stop("a kernel needs too much scratch memory");
    }
    struct kernel_interface interface;
    compiler_kernel_interface(program, &interface);
    struct kernel_primitive *primitive = malloc(sizeof(*primitive) + sizeof(float[3 * MAX_WORDS]));
    if (!primitive)
        stop("out of memory");
    make_primitive(primitive, workload->mapping, interface.varying_count);
    make_blocks(blocks, key.lanes);

    struct kernel_draw draw = {&(struct kernel_state){.height = SIZE}, uniforms, textures, NULL};
    struct kernel_fragment_job job = {.blocks = blocks,
                                      .primitives = primitive,
                                      .colors = {tile},
                                      .bytes = SIZE * SIZE / key.lanes * sizeof(*blocks)};
    double best[LAYOUTS] = {INFINITY, INFINITY, INFINITY};
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (unsigned layout = 0; layout < LAYOUTS; layout++) {
            double start = cpu_nanoseconds();
            compiler_kernel_run(kernels[layout], &draw, &job, scratch);
            best[layout] = fmin(best[layout], (cpu_nanoseconds() - start) / (SIZE * SIZE));
        }
    }
    const struct compiler_kernel_info *chosen = compiler_kernel_info(kernels[COMPILER_LAYOUT_AUTO]);
    printf("%-21s %6.2f %6.2f %-6s %6.2f %-4s %8.2f\n", workload->name, best[COMPILER_LAYOUT_SOA],
           best[COMPILER_LAYOUT_AOS],
           compiler_kernel_info(kernels[COMPILER_LAYOUT_AOS])->fixed_point ? "fixed" : "float",
           best[COMPILER_LAYOUT_AUTO], chosen->layout == COMPILER_LAYOUT_AOS ? "AoS" : "SoA",
           best[COMPILER_LAYOUT_SOA] / best[COMPILER_LAYOUT_AUTO]);
    for (unsigned layout = 0; layout < LAYOUTS; layout++)
        compiler_kernel_destroy(kernels[layout]);
    compiler_program_unref(program);
    free(primitive);
}

int main(int count, char **arguments)
{
    static struct sampler_texture textures[TEXTURES];
    for (unsigned i = 0; i < TEXTURES; i++)
        make_texture(&textures[i]);
    printf("nanoseconds a pixel      SoA    AoS        chosen      speed-up\n");
    for (size_t i = 0; i < UTIL_COUNT(workloads); i++) {
        if (count < 2 || strstr(workloads[i].name, arguments[1]))
            measure(&workloads[i], textures);
    }
    return 0;
}
