/* Three dimensions, and shaders that mostly compute. */
#include "tools/bench/workloads/workload.h"

#include <GLES2/gl2ext.h>
#include <math.h>
#include <stdlib.h>

enum { GRID = 250, LAYERS = 24 };

static GLuint program;

static void add_depth(const struct frame *frame)
{
    GLuint depth;
    glGenRenderbuffers(1, &depth);
    glBindRenderbuffer(GL_RENDERBUFFER, depth);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT24_OES, frame->width, frame->height);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
    glEnable(GL_DEPTH_TEST);
}

static void prepare_divergent(const struct frame *frame UTIL_UNUSED)
{
    program = bench_program(
        NULL, "precision highp float; varying vec2 uv; uniform vec4 time;"
              "float field(vec3 p) { vec2 cell = mod(p.xz, 4.0) - 2.0;"
              "return min(length(vec3(cell, p.y)) - 1.0, p.y + 1.0); }"
              "void main() { vec3 ray = normalize(vec3((uv - vec2(0.5, 0.8)) * vec2(1.8, 1), 1));"
              "vec3 eye = vec3(0, 2, time.x); float t = 0.0, steps = 0.0;"
              "for (int i = 0; i < 48; i++) { float d = field(eye + ray * t);"
              "if (d < 0.01 || t > 30.0) break; t += d; steps += 1.0; }"
              "gl_FragColor = vec4(exp(-0.1 * t), steps / 48.0, 0.4, 1); }");
}

/* Ray marching, where neighbouring pixels leave their loop at different times. */
static void draw_whole(const struct frame *frame)
{
    bench_uniform(program, "time", (float)(frame->number % 40) / 10, 0, 0, 0);
    bench_rectangle(program, frame, 0, 0, (float)frame->width, (float)frame->height);
}

/* MULTIPLY_ADDS, in eight independent chains. */
static void prepare_arithmetic(const struct frame *frame UTIL_UNUSED)
{
    program = bench_program(
        NULL,
        "precision highp float; varying vec2 uv; uniform vec4 time, factor;"
        "void main() { vec4 a = uv.xyxy + vec4(0, 0, 0.1, 0.2), b = a + 0.3;"
        "for (int i = 0; i < 64; i++) { a = a * factor.x + factor.y; b = b * factor.z + factor.w; }"
        "gl_FragColor = a * b; }");
    bench_uniform(program, "factor", 0.995F, 0.001F, 0.99F, 0.004F);
}

static void prepare_mesh(const struct frame *frame)
{
    program = bench_program(
        "attribute vec3 position, color; uniform vec4 turn; varying vec2 uv; varying vec3 normal;"
        "void main() { mat2 spin = mat2(turn.x, turn.y, -turn.y, turn.x);"
        "vec3 p = vec3(spin * position.xy, position.z); uv = position.xy * 3.0;"
        "normal = vec3(spin * color.xy, color.z); float w = 1.5 + 0.7 * p.y - 0.7 * p.z;"
        "gl_Position = vec4(1.9 * p.x, 2.2 * (p.y + p.z) + 0.3 + turn.z, w - 0.4, w); }",
        "precision mediump float; varying vec2 uv; varying vec3 normal; uniform sampler2D s0;"
        "void main() { float light = max(dot(normalize(normal), vec3(0.5, 0.3, 0.81)), 0.0);"
        "gl_FragColor = vec4(texture2D(s0, uv).rgb * (0.3 + light), 1); }");
    bench_texture(1024, 1024, GL_RGBA, GL_LINEAR_MIPMAP_LINEAR, 1);
    add_depth(frame);
    glEnable(GL_CULL_FACE);

    enum { SIDE = GRID + 1 };
    float(*vertices)[6] = bench_allocate(sizeof(*vertices) * SIDE * SIDE);
    uint16_t(*cells)[6] = bench_allocate(sizeof(*cells) * GRID * GRID);
    for (int i = 0; i < SIDE * SIDE; i++) {
        int column = i % SIDE, row = i / SIDE;
        float x = (float)column * 2 / GRID - 1, y = (float)row * 2 / GRID - 1;
        const float vertex[] = {x,
                                y,
                                0.08F * sinf(9 * x) * cosf(7 * y),
                                -0.72F * cosf(9 * x) * cosf(7 * y),
                                0.56F * sinf(9 * x) * sinf(7 * y),
                                1};
        const int cell[] = {i, i + 1, i + SIDE, i + SIDE, i + 1, i + SIDE + 1};
        for (int j = 0; j < 6; j++) {
            vertices[i][j] = vertex[j];
            if (column < GRID && row < GRID)
                cells[row * GRID + column][j] = (uint16_t)cell[j];
        }
    }
    bench_buffer(GL_ARRAY_BUFFER, vertices, sizeof(*vertices) * SIDE * SIDE);
    bench_buffer(GL_ELEMENT_ARRAY_BUFFER, cells, sizeof(*cells) * GRID * GRID);
    bench_attribute(POSITION, 3, GL_FLOAT, sizeof(*vertices), 0);
    bench_attribute(COLOR, 3, GL_FLOAT, sizeof(*vertices), sizeof(float[3]));
    free(vertices);
    free(cells);
}

/* A landscape of 125,000 triangles that turns. */
static void draw_mesh(const struct frame *frame)
{
    float angle = (float)frame->number * 0.37F;
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    for (int i = 0; i < frame->scale; i++) {
        bench_uniform(program, "turn", cosf(angle), sinf(angle), (float)i * 0.01F, 0);
        glDrawElements(GL_TRIANGLES, 6 * GRID * GRID, GL_UNSIGNED_SHORT, NULL);
    }
}

static void prepare_overdraw(const struct frame *frame)
{
    program = bench_program(
        "attribute vec2 position; uniform vec4 place, tilt; varying vec2 uv; void main() {"
        "uv = position; gl_Position = vec4(place.xy + position * place.zw,"
        "dot(tilt.xyz, vec3(position, 1)), 1); }",
        "precision mediump float; varying vec2 uv; uniform sampler2D s0; uniform vec4 tint;"
        "void main() { vec2 light = uv - 0.5;"
        "gl_FragColor = texture2D(s0, uv) * tint / (1.0 + 3.0 * dot(light, light)); }");
    bench_texture(512, 512, GL_RGBA, GL_LINEAR, 1);
    add_depth(frame);
}

/* Large walls that cut through each other, in no order. */
static void draw_overdraw(const struct frame *frame)
{
    float width = (float)frame->width, height = (float)frame->height;
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    for (int i = 0; i < LAYERS; i++) {
        uint32_t seed = 8 * (uint32_t)(i + frame->number % 4 * LAYERS);
        bench_uniform(program, "tilt", bench_random(seed) * 0.4F - 0.2F,
                      bench_random(seed + 1) * 0.4F - 0.2F, bench_random(seed + 2) - 0.5F, 0);
        bench_uniform(program, "tint", bench_random(seed + 3), 1, bench_random(seed + 4), 1);
        bench_rectangle(program, frame, floorf(bench_random(seed + 5) * width / 4),
                        floorf(bench_random(seed + 6) * height / 4), width * 0.75F, height * 0.75F);
    }
}

const struct workload workload_divergent = {"divergent", prepare_divergent, draw_whole};
const struct workload workload_arithmetic = {"arithmetic", prepare_arithmetic, draw_whole};
const struct workload workload_mesh = {"mesh", prepare_mesh, draw_mesh};
const struct workload workload_overdraw = {"overdraw", prepare_overdraw, draw_overdraw};
