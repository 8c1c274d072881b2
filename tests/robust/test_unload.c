/* A program that loads and unloads libEGL, as a plug-in does. It is not linked with it. */
#include "tests/egl/support.h"

#include <dlfcn.h>

#define EGL(name, ...) ((__typeof__(&egl##name))dlsym(library, "egl" #name))(__VA_ARGS__)
#define GL(name, ...) ((__typeof__(&gl##name))EGL(GetProcAddress, "gl" #name))(__VA_ARGS__)

static void attach(void *library, GLuint program, GLenum stage, const char *source)
{
    GLuint shader = GL(CreateShader, stage);
    GL(ShaderSource, shader, 1, &source, NULL);
    GL(CompileShader, shader);
    GL(AttachShader, program, shader);
}

static void load_draw_and_unload(bool terminates)
{
    void *library = dlopen("libEGL.so.1", RTLD_NOW);
    assert_non_null(library);
    EGLDisplay display = EGL(GetPlatformDisplay, EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    EGLConfig config;
    EGLint count;
    assert_true(EGL(Initialize, display, NULL, NULL));
    assert_true(
        EGL(ChooseConfig, display,
            INTS(EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_ES2_BIT),
            &config, 1, &count));
    EGLSurface surface =
        EGL(CreatePbufferSurface, display, config, INTS(EGL_WIDTH, 200, EGL_HEIGHT, 200));
    assert_true(EGL(MakeCurrent, display, surface, surface,
                    EGL(CreateContext, display, config, NULL, INTS(EGL_CONTEXT_MAJOR_VERSION, 2))));
    GLuint program = GL(CreateProgram);
    attach(library, program, GL_VERTEX_SHADER,
           "void main() { gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 4.0; }");
    attach(library, program, GL_FRAGMENT_SHADER,
           "void main() { gl_FragColor = vec4(0, 1, 0, 1); }");
    GL(LinkProgram, program);
    GL(UseProgram, program);
    GL(Clear, GL_COLOR_BUFFER_BIT);
    GL(DrawArrays, GL_POINTS, 0, 1);
    uint8_t pixel[4];
    GL(ReadPixels, 100, 100, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, pixel);
    assert_memory_equal(pixel, "\0\377\0\377", 4);

    /* This leaves a compile running in the background. */
    GL(LinkProgram, program);
    if (terminates)
        assert_true(EGL(ReleaseThread) && EGL(Terminate, display));
    assert_int_equal(dlclose(library), 0);
    assert_null(dlopen("libEGL.so.1", RTLD_NOW | RTLD_NOLOAD));
}

/* The last check is that the process then exits normally. */
TEST(the_library_comes_and_goes)
{
    for (unsigned round = 0; round < 4; round++)
        load_draw_and_unload(round % 2 == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_library_comes_and_goes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
