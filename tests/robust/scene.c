#include "tests/robust/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough tiles for a second thread. */
enum { WIDTH = 70, HEIGHT = 66, LARGEST_TEXTURE = 64, OFF_SCREEN = 33 };
#define WHITE 0xffffffffu
#define YELLOW 0xffffff00u

static const float corners[] = {-1, -1, 3, -1, -1, 3};

static bool initialize(struct scene *scene)
{
    scene->display = eglGetPlatformDisplay(scene->connection ? EGL_PLATFORM_WAYLAND_KHR
                                                             : EGL_PLATFORM_SURFACELESS_MESA,
                                           scene->connection, NULL);
    return scene->display && eglInitialize(scene->display, NULL, NULL);
}

static bool make_context(struct scene *scene)
{
    scene->context = eglCreateContext(scene->display, EGL_NO_CONFIG_KHR, scene->share,
                                      INTS(EGL_CONTEXT_MAJOR_VERSION, 2,
                                           EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
                                           EGL_LOSE_CONTEXT_ON_RESET));
    return scene->context;
}

static bool make_surface(struct scene *scene)
{
    EGLConfig config;
    EGLint count = 0;
    eglChooseConfig(scene->display,
                    INTS(EGL_ALPHA_SIZE, 8, EGL_DEPTH_SIZE, 1, EGL_RENDERABLE_TYPE,
                         EGL_OPENGL_ES2_BIT, EGL_SURFACE_TYPE,
                         scene->window ? EGL_WINDOW_BIT : EGL_PBUFFER_BIT),
                    &config, 1, &count);
    if (count && scene->window)
        scene->surface =
            eglCreatePlatformWindowSurface(scene->display, config, scene->window, NULL);
    else if (count)
        scene->surface = eglCreatePbufferSurface(
            scene->display, config,
            INTS(EGL_WIDTH, WIDTH + scene->variety % 31, EGL_HEIGHT, HEIGHT));
    return scene->surface;
}

static bool make_current(struct scene *scene)
{
    return eglMakeCurrent(scene->display, scene->surface, scene->surface, scene->context) &&
           eglSwapInterval(scene->display, 0);
}

static bool compile(GLuint *shader, GLenum stage, const char *source)
{
    GLint compiled = 0;
    if (!*shader)
        *shader = glCreateShader(stage);
    glShaderSource(*shader, 1, &source, NULL);
    glCompileShader(*shader);
    glGetShaderiv(*shader, GL_COMPILE_STATUS, &compiled);
    return compiled;
}

static bool compile_shaders(struct scene *scene)
{
    char fragment[256];
    snprintf(
        fragment, sizeof(fragment),
        "precision mediump float; uniform sampler2D image; uniform vec4 zero; varying vec4 v;\n"
        "void main() { gl_FragColor = v * texture2D(image, v.xy) + zero * %u.5; }",
        scene->variety % 10000);
    return compile(&scene->shaders[0], GL_VERTEX_SHADER,
                   "#define PASS(to, from) to = from\n"
                   "attribute vec4 corner, tint; varying vec4 v;\n"
                   "void main() { PASS(gl_Position, corner); PASS(v, tint); }") &&
           compile(&scene->shaders[1], GL_FRAGMENT_SHADER, fragment);
}

static bool is_linked(const struct scene *scene)
{
    GLint linked = 0;
    glGetProgramiv(scene->program, GL_LINK_STATUS, &linked);
    if (linked)
        glUseProgram(scene->program);
    return linked;
}

static bool link_shaders(struct scene *scene)
{
    if (!scene->program && (scene->program = glCreateProgram())) {
        glAttachShader(scene->program, scene->shaders[0]);
        glAttachShader(scene->program, scene->shaders[1]);
    }
    glBindAttribLocation(scene->program, 0, "corner");
    glBindAttribLocation(scene->program, 1, "tint");
    glLinkProgram(scene->program);
    return is_linked(scene);
}

/* Whether the name was made, and is bound. */
static bool bind_new(void (*generate)(GLsizei, GLuint *), void (*bind)(GLenum, GLuint),
                     GLboolean (*exists)(GLuint), GLenum target, GLuint *name)
{
    if (!*name)
        generate(1, name);
    bind(target, *name);
    return exists(*name);
}

static bool fill_buffers(struct scene *scene)
{
    if (!bind_new(glGenBuffers, glBindBuffer, glIsBuffer, GL_ELEMENT_ARRAY_BUFFER,
                  &scene->buffers[0]) ||
        !bind_new(glGenBuffers, glBindBuffer, glIsBuffer, GL_ARRAY_BUFFER, &scene->buffers[1]))
        return false;
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, 6, (const GLushort[]){0, 1, 2}, GL_STATIC_DRAW);
    glBufferData(GL_ARRAY_BUFFER, 12, (const uint32_t[]){WHITE, WHITE, WHITE}, GL_STATIC_DRAW);
    glVertexAttribPointer(1, 4, GL_UNSIGNED_BYTE, GL_TRUE, 0, NULL);
    glBindBuffer(GL_ARRAY_BUFFER, 0);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, corners);
    glBindBuffer(GL_ARRAY_BUFFER, scene->buffers[1]);
    glEnableVertexAttribArray(0);
    glEnableVertexAttribArray(1);
    return true;
}

static void define_texture(GLsizei size, uint8_t blue)
{
    uint8_t texels[LARGEST_TEXTURE * LARGEST_TEXTURE][4];
    for (size_t i = 0; i < UTIL_COUNT(texels); i++)
        memcpy(texels[i], (uint8_t[]){255, 255, blue, 255}, 4);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, size, size, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
}

static bool fill_texture(struct scene *scene)
{
    if (!bind_new(glGenTextures, glBindTexture, glIsTexture, GL_TEXTURE_2D, &scene->textures[0]))
        return false;
    define_texture(4 << scene->variety % 4, 255);
    glGenerateMipmap(GL_TEXTURE_2D);
    scene->color = WHITE;
    return true;
}

bool scene_draws(struct scene *scene)
{
    glEnable(GL_DEPTH_TEST);
    clear_to(RED);
    glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_SHORT, NULL);
    return read_pixel(1, 1) == scene->color;
}

static bool draws_in_color(struct scene *scene, uint32_t color)
{
    scene->color = color;
    return scene_draws(scene);
}

static bool draw_without_mipmaps(struct scene *scene)
{
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    return scene_draws(scene);
}

static bool replace_texture(struct scene *scene UTIL_UNUSED)
{
    define_texture(LARGEST_TEXTURE, 0);
    return true;
}

static bool draw_new_texture(struct scene *scene)
{
    return draws_in_color(scene, YELLOW);
}

static bool replace_buffer(struct scene *scene UTIL_UNUSED)
{
    uint8_t cyan[2048][4];
    for (size_t i = 0; i < UTIL_COUNT(cyan); i++)
        memcpy(cyan[i], (uint8_t[]){0, 255, 255, 255}, 4);
    glBufferData(GL_ARRAY_BUFFER, sizeof(cyan), cyan, GL_DYNAMIC_DRAW);
    return true;
}

static bool draw_new_buffer(struct scene *scene)
{
    return draws_in_color(scene, GREEN);
}

static bool update_what_is_in_use(struct scene *scene)
{
    glDrawArrays(GL_LINE_LOOP, 0, 3);
    glBufferSubData(GL_ARRAY_BUFFER, 64, 4, "more");
    glTexSubImage2D(GL_TEXTURE_2D, 0, 20, 20, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, "more");
    return scene_draws(scene);
}

static bool draw_and_copy_off_screen(struct scene *scene)
{
    if (!bind_new(glGenTextures, glBindTexture, glIsTexture, GL_TEXTURE_2D, &scene->textures[1]) ||
        !bind_new(glGenFramebuffers, glBindFramebuffer, glIsFramebuffer, GL_FRAMEBUFFER,
                  &scene->framebuffer) ||
        !bind_new(glGenRenderbuffers, glBindRenderbuffer, glIsRenderbuffer, GL_RENDERBUFFER,
                  &scene->depth))
        return false;
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, OFF_SCREEN, OFF_SCREEN, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 NULL);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT16, OFF_SCREEN, OFF_SCREEN);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, scene->textures[1],
                           0);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, scene->depth);
    glBindTexture(GL_TEXTURE_2D, scene->textures[0]);
    bool drawn = scene_draws(scene);
    if (drawn)
        glCopyTexImage2D(GL_TEXTURE_2D, 0, GL_RGB, 0, 0, 8, 8, 0);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    return drawn;
}

static bool share_image(struct scene *scene)
{
    EGLImage image = eglCreateImage(scene->display, scene->context, EGL_GL_TEXTURE_2D,
                                    (EGLClientBuffer)(uintptr_t)scene->textures[1], NULL);
    if (!image)
        return false;
    FUNCTION(PFNGLEGLIMAGETARGETTEXTURE2DOESPROC, "glEGLImageTargetTexture2DOES")
    (GL_TEXTURE_2D, image);
    return eglDestroyImage(scene->display, image);
}

static bool load_binary(struct scene *scene)
{
    char binary[1024];
    GLsizei size = 0;
    GLenum format = 0;
    if (!is_linked(scene) && !link_shaders(scene))
        return false;
    FUNCTION(PFNGLGETPROGRAMBINARYOESPROC, "glGetProgramBinaryOES")
    (scene->program, sizeof(binary), &size, &format, binary);
    FUNCTION(PFNGLPROGRAMBINARYOESPROC, "glProgramBinaryOES")(scene->program, format, binary, size);
    return is_linked(scene);
}

static bool annotate(struct scene *scene)
{
    glEnable(GL_DEBUG_OUTPUT_KHR);
    FUNCTION(PFNGLOBJECTLABELKHRPROC, "glObjectLabelKHR")
    (GL_TEXTURE, scene->textures[0], -1, "label");
    FUNCTION(PFNGLPUSHDEBUGGROUPKHRPROC, "glPushDebugGroupKHR")
    (GL_DEBUG_SOURCE_APPLICATION_KHR, 1, -1, "group");
    FUNCTION(PFNGLDEBUGMESSAGECONTROLKHRPROC, "glDebugMessageControlKHR")
    (GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, 0, NULL, GL_TRUE);
    return true;
}

static bool wait_for_fence(struct scene *scene)
{
    glDrawArrays(GL_TRIANGLES, 0, 3);
    EGLSync sync = eglCreateSync(scene->display, EGL_SYNC_FENCE, NULL);
    return sync &&
           eglClientWaitSync(scene->display, sync, 0, EGL_FOREVER) == EGL_CONDITION_SATISFIED &&
           eglDestroySync(scene->display, sync);
}

static bool swap(struct scene *scene)
{
    glDrawArrays(GL_TRIANGLES, 0, 3);
    return eglSwapBuffers(scene->display, scene->surface);
}

static const struct {
    const char *name;
    bool (*run)(struct scene *scene);
    bool replaces;
} steps[] = {
#define STEP(function, replaces)                                                                   \
    {                                                                                              \
#function, function, replaces                                                              \
    }
    STEP(initialize, false),
    STEP(make_context, false),
    STEP(make_surface, false),
    STEP(make_current, false),
    STEP(compile_shaders, false),
    STEP(link_shaders, false),
    STEP(fill_buffers, false),
    STEP(fill_texture, false),
    STEP(scene_draws, false),
    STEP(draw_without_mipmaps, false),
    STEP(replace_texture, true),
    STEP(draw_new_texture, false),
    STEP(replace_buffer, true),
    STEP(draw_new_buffer, false),
    STEP(update_what_is_in_use, true),
    STEP(draw_and_copy_off_screen, false),
    STEP(share_image, true),
    STEP(load_binary, true),
    STEP(annotate, true),
    STEP(wait_for_fence, true),
    STEP(swap, true),
    STEP(scene_draws, false),
};

const unsigned scene_step_count = UTIL_COUNT(steps);
const char *const scene_outcome_names[] = {"right", "no display", "out of memory", "lost", "wrong"};

const char *scene_step_name(unsigned step)
{
    return steps[step].name;
}

enum scene_outcome scene_step(struct scene *scene, unsigned step)
{
    bool right = steps[step].run(scene);
    EGLint egl_error = eglGetError();
    GLenum error = glGetError();
    if (FUNCTION(PFNGLGETGRAPHICSRESETSTATUSEXTPROC, "glGetGraphicsResetStatusEXT")() ||
        egl_error == EGL_CONTEXT_LOST)
        return SCENE_LOST;
    if (error == GL_OUT_OF_MEMORY || egl_error == EGL_BAD_ALLOC)
        return SCENE_NO_MEMORY;
    if (egl_error == EGL_NOT_INITIALIZED && step == 0)
        return SCENE_NO_DISPLAY;
    if (right && !error && egl_error == EGL_SUCCESS)
        return SCENE_RIGHT;
    fprintf(stderr, "step %u, %s, is wrong, with GL error %#x and EGL error %#x\n", step,
            steps[step].name, error, (unsigned)egl_error);
    return SCENE_WRONG;
}

bool scene_is_intact(struct scene *scene, unsigned step)
{
    return !steps[step].replaces || (scene_draws(scene) && glGetError() == GL_NO_ERROR);
}

enum scene_outcome scene_begin(struct scene *scene)
{
    enum scene_outcome outcome = SCENE_RIGHT;
    for (unsigned step = 0; step < scene_step_count && outcome == SCENE_RIGHT; step++)
        outcome = scene_step(scene, step);
    return outcome;
}

void scene_end(struct scene *scene)
{
    /* Otherwise the context takes its objects with it. */
    if (scene->share && eglGetCurrentContext() == scene->context) {
        glDeleteProgram(scene->program);
        glDeleteShader(scene->shaders[0]);
        glDeleteShader(scene->shaders[1]);
        glDeleteBuffers(2, scene->buffers);
        glDeleteTextures(2, scene->textures);
        glDeleteRenderbuffers(1, &scene->depth);
    }
    eglReleaseThread();
    if (scene->surface)
        eglDestroySurface(scene->display, scene->surface);
    if (scene->context)
        eglDestroyContext(scene->display, scene->context);
    if (scene->display && !scene->keeps_display)
        eglTerminate(scene->display);
    *scene = (struct scene){.connection = scene->connection,
                            .window = scene->window,
                            .share = scene->share,
                            .keeps_display = scene->keeps_display,
                            .variety = scene->variety};
}

enum scene_outcome scene_run(struct scene *scene)
{
    enum scene_outcome outcome = scene_begin(scene);
    scene_end(scene);
    return outcome;
}
