/* How long the first pixel takes: of a new program, and of a new process. */
#include "tools/bench/workloads/workload.h"

#include <stdio.h>

enum { PROGRAMS = 40 };

static void draw_and_read(void)
{
    static const float corners[] = {-0.5F, -0.5F, 0, 0.5F, -0.5F, 0, 0, 0.5F, 0};
    static const float normals[] = {0, 0, 1, 0.5F, 0, 1, 0, 0.5F, 1};
    glVertexAttribPointer(POSITION, 3, GL_FLOAT, GL_FALSE, 0, corners);
    glVertexAttribPointer(COORD, 2, GL_FLOAT, GL_FALSE, sizeof(float[3]), corners);
    glVertexAttribPointer(COLOR, 3, GL_FLOAT, GL_FALSE, 0, normals);
    for (GLuint location = POSITION; location <= COLOR; location++)
        glEnableVertexAttribArray(location);
    glClear(GL_COLOR_BUFFER_BIT);
    glDrawArrays(GL_TRIANGLES, 0, 3);
    GLint viewport[4];
    uint8_t pixel[4];
    glGetIntegerv(GL_VIEWPORT, viewport);
    glReadPixels(viewport[2] / 2, viewport[3] / 2, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
    if (pixel[0] == 0 || pixel[3] != 255)
        bench_fail("the triangle is missing");
}

void measure_triangle(void)
{
    bench_program("attribute vec4 position; void main() { gl_Position = position; }",
                  "void main() { gl_FragColor = vec4(1, 0.5, 0, 1); }");
    draw_and_read();
}

/* Each program has constants of its own in both stages, so that no cache knows it. */
void measure_compiles(void)
{
    static const float identity[16] = {[0] = 1, [5] = 1, [10] = 1, [15] = 1};
    bench_texture(256, 256, GL_RGBA, GL_LINEAR_MIPMAP_LINEAR, 1);
    printf("\"compiles\": [");
    for (int i = 0; i < PROGRAMS; i++) {
        char vertex[1024], fragment[1024];
        snprintf(vertex, sizeof(vertex),
                 "attribute vec4 position; attribute vec2 coord; attribute vec3 color;"
                 "uniform mat4 model, projection; varying vec2 uv; varying vec3 normal, eye;"
                 "void main() { vec4 p = model * position; gl_Position = projection * p;"
                 "normal = (model * vec4(color, 0)).xyz; eye = vec3(0, 0, 3) - p.xyz;"
                 "uv = coord * %d.5; }",
                 i + 2);
        snprintf(fragment, sizeof(fragment),
                 "precision mediump float; varying vec2 uv; varying vec3 normal, eye;"
                 "uniform sampler2D s0; uniform vec4 light; void main() {"
                 "vec3 n = normalize(normal), h = normalize(light.xyz + normalize(eye));"
                 "float diffuse = max(dot(n, light.xyz), 0.0);"
                 "float shine = pow(max(dot(n, h), 0.0), light.w);"
                 "gl_FragColor = vec4(texture2D(s0, uv).rgb * (0.%d + diffuse) + shine, 1); }",
                 i + 110);

        double start = bench_milliseconds();
        GLuint program = bench_program(vertex, fragment);
        glUniformMatrix4fv(glGetUniformLocation(program, "model"), 1, GL_FALSE, identity);
        glUniformMatrix4fv(glGetUniformLocation(program, "projection"), 1, GL_FALSE, identity);
        bench_uniform(program, "light", 0.6F, 0, 0.8F, 20);
        draw_and_read();
        printf("%s%.4f", i ? ", " : "", bench_milliseconds() - start);
    }
    printf("], ");
}
