/*
 * One picture that needs most of a GPU's state, for any EGL driver. Each draw has a count of its
 * own, by which it can be found in a capture.
 *
 * Prints "right", or what went wrong: "wrong", "no display", "out of memory" or "lost".
 */
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES2/gl2.h>
#include <GLES2/gl2ext.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1056, HEIGHT = 640, MOST_VERTICES = 120, SIDE = 16 };

static const char vertex_source[] =
    "attribute vec4 corner; attribute vec4 tint; varying vec4 color; varying vec2 place;"
    "uniform vec4 shift; void main() { gl_Position = corner + shift; gl_PointSize = 9.0;"
    "color = tint * tint; place = corner.xy; }";

static const char *const fragment_sources[] = {
    "void main() { gl_FragColor = color; }",
    "uniform sampler2D image; void main() { gl_FragColor = texture2D(image, place) * color; }",
    "uniform samplerCube image; void main() { gl_FragColor = textureCube(image, color.xyz); }",
    ("void main() { if (gl_FragCoord.z > 0.9) discard;"
     "gl_FragColor = gl_FrontFacing ? color : gl_FragCoord; }"),
    "void main() { gl_FragColor = vec4(gl_PointCoord, color.zw); }",
};

static void use_program(unsigned which)
{
    const char *sources[] = {vertex_source,
                             "precision highp float; varying vec4 color; varying vec2 place;",
                             fragment_sources[which]};
    GLuint program = glCreateProgram();
    for (int i = 0; i < 2; i++) {
        GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1 + i, sources + i, NULL);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glBindAttribLocation(program, 0, "corner");
    glBindAttribLocation(program, 1, "tint");
    glLinkProgram(program);
    glUseProgram(program);
}

/* Draw `number` has a small green triangle in that column, and more triangles without an area. */
static void draw(unsigned number, GLenum mode, GLenum index_type)
{
    GLint program = 0;
    glGetIntegerv(GL_CURRENT_PROGRAM, &program);
    glUniform4f(glGetUniformLocation(program, "shift"), (float)number / 8, 0, 0, 0);
    GLsizei count = 60 + 6 * (GLsizei)number;
    if (index_type)
        glDrawElements(mode, count, index_type, NULL);
    else
        glDrawArrays(mode, 0, count);
}

static void make_buffers(void)
{
    static struct {
        float corner[3];
        uint8_t tint[4];
    } vertices[MOST_VERTICES];
    static uint16_t indices[MOST_VERTICES];
    for (unsigned i = 0; i < MOST_VERTICES; i++) {
        vertices[i].corner[0] = i == 1 ? -0.9F : -1;
        vertices[i].corner[1] = i == 2 ? -0.9F : -1;
        memcpy(vertices[i].tint, "\0\377\0\377", 4);
        indices[i] = (uint16_t)i;
    }
    GLuint buffers[2];
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, sizeof(vertices), vertices, GL_STATIC_DRAW);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, sizeof(indices), indices, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 3, GL_FLOAT, GL_FALSE, sizeof(vertices[0]), NULL);
    glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, sizeof(vertices[0]), (void *)12);
    glEnableVertexAttribArray(0);
    glEnableVertexAttribArray(1);
}

static void make_images(void)
{
    static uint8_t white[SIDE * SIDE * 4];
    memset(white, UINT8_MAX, sizeof(white));
    for (int level = 0; SIDE >> level; level++) {
        int side = SIDE >> level;
        glTexImage2D(GL_TEXTURE_2D, level, GL_RGBA, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                     white);
        for (GLenum face = 0; face < 6; face++)
            glTexImage2D(GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, level, GL_RGB, side, side, 0,
                         GL_RGB, GL_UNSIGNED_SHORT_5_6_5, white);
    }
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_MIRRORED_REPEAT);
    GLuint framebuffer, planes[2];
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glGenRenderbuffers(2, planes);
    for (int i = 0; i < 2; i++) {
        glBindRenderbuffer(GL_RENDERBUFFER, planes[i]);
        glRenderbufferStorage(GL_RENDERBUFFER, i ? GL_DEPTH24_STENCIL8_OES : GL_RGBA8_OES, WIDTH,
                              HEIGHT);
    }
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, planes[0]);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, planes[1]);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_STENCIL_ATTACHMENT, GL_RENDERBUFFER, planes[1]);
}

static void draw_scene(void)
{
    glViewport(0, 0, WIDTH, HEIGHT);
    glDisable(GL_DITHER);
    glEnable(GL_DEPTH_TEST);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    use_program(0);
    draw(0, GL_TRIANGLES, 0);
    glFlush();

    glEnable(GL_BLEND);
    glBlendColor(1, 1, 0, 1);
    glBlendFuncSeparate(GL_CONSTANT_COLOR, GL_ONE_MINUS_SRC_ALPHA, GL_ONE, GL_DST_ALPHA);
    glEnable(GL_STENCIL_TEST);
    glStencilFuncSeparate(GL_FRONT, GL_GEQUAL, 3, 15);
    glStencilOp(GL_INVERT, GL_DECR, GL_INCR_WRAP);
    glEnable(GL_CULL_FACE);
    glEnable(GL_POLYGON_OFFSET_FILL);
    glPolygonOffset(1, 2);
    glDepthRangef(0.25F, 0.75F);
    draw(1, GL_TRIANGLES, GL_UNSIGNED_SHORT);
    glDisable(GL_BLEND);
    glDisable(GL_STENCIL_TEST);
    glDisable(GL_POLYGON_OFFSET_FILL);
    for (unsigned which = 1; which <= 3; which++) {
        use_program(which);
        draw(1 + which, GL_TRIANGLES, 0);
    }
    glLineWidth(3);
    draw(5, GL_LINE_LOOP, 0);
    use_program(4);
    draw(6, GL_POINTS, 0);
}

static const char *judge(void)
{
    uint8_t row[WIDTH][4] = {{0}};
    glReadPixels(0, 4, WIDTH, 1, GL_RGBA, GL_UNSIGNED_BYTE, row);
    PFNGLGETGRAPHICSRESETSTATUSEXTPROC reset_status =
        (PFNGLGETGRAPHICSRESETSTATUSEXTPROC)eglGetProcAddress("glGetGraphicsResetStatusEXT");
    if (reset_status())
        return "lost";
    for (GLenum error; (error = glGetError());)
        if (error == GL_OUT_OF_MEMORY)
            return "out of memory";
    for (size_t number = 0; number <= 4; number++)
        if (memcmp(row[number * WIDTH / 16 + 4], number == 3 ? "\377\377\377\377" : "\0\377\0\377",
                   4) != 0)
            return "wrong";
    return "right";
}

int main(void)
{
    static const EGLint robust[] = {EGL_CONTEXT_MAJOR_VERSION, 2,
                                    EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT,
                                    EGL_LOSE_CONTEXT_ON_RESET_EXT, EGL_NONE};
    static const EGLint plain[] = {EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL))
        return puts("no display") < 0;
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, NULL, robust);
    if (!context)
        context = eglCreateContext(display, EGL_NO_CONFIG_KHR, NULL, plain);
    if (!eglMakeCurrent(display, NULL, NULL, context))
        return EXIT_FAILURE;
    make_buffers();
    make_images();
    draw_scene();
    puts(judge());
    eglReleaseThread();
    eglTerminate(display);
    return EXIT_SUCCESS;
}
