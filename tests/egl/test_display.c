/* The vendor as libglvnd sees it, displays, devices, configs and debug messages. */
#include "tests/egl/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static EGLDisplay surfaceless(void)
{
    return open_display(EGL_PLATFORM_SURFACELESS_MESA, NULL);
}

static void assert_has_words(const char *text, const char *words)
{
    char padded[2048], word[64];
    assert_non_null(text);
    snprintf(padded, sizeof(padded), " %s ", text);
    for (int length; *words; words += length + (words[length] == ' ')) {
        length = (int)strcspn(words, " ");
        snprintf(word, sizeof(word), " %.*s ", length, words);
        if (!strstr(padded, word))
            fail_msg("%sis missing", word + 1);
    }
}

/* This must run first. */
TEST(loading_costs_nothing)
{
    unsigned files = count_entries("/proc/self/fd"), threads = count_entries("/proc/self/task");
    assert_non_null(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL));
    assert_true(count_mappings("libEGL_drmshader") > 0);
    assert_int_equal(count_mappings("libLLVM"), 0);
    assert_int_equal(count_entries("/proc/self/task"), threads);
    assert_int_equal(count_entries("/proc/self/fd"), files);
}

TEST(other_platforms_are_declined)
{
    assert_refused(eglGetPlatformDisplay(EGL_PLATFORM_X11_KHR, NULL, NULL), EGL_BAD_PARAMETER);
    assert_refused(eglGetPlatformDisplay(EGL_PLATFORM_GBM_KHR, NULL, NULL), EGL_BAD_PARAMETER);
    assert_refused(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL,
                                         (const EGLAttrib[]){EGL_WIDTH, 1, EGL_NONE}),
                   EGL_BAD_ATTRIBUTE);
}

TEST(extensions_that_clients_need_are_there)
{
    assert_has_words(eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS),
                     "EGL_EXT_client_extensions EGL_EXT_platform_base EGL_KHR_debug "
                     "EGL_MESA_platform_surfaceless EGL_EXT_device_enumeration "
                     "EGL_EXT_platform_device");
    EGLDisplay display = surfaceless();
    assert_has_words(eglQueryString(display, EGL_EXTENSIONS),
                     "EGL_KHR_create_context EGL_KHR_surfaceless_context EGL_EXT_buffer_age "
                     "EGL_KHR_no_config_context EGL_KHR_get_all_proc_addresses EGL_KHR_wait_sync "
                     "EGL_KHR_swap_buffers_with_damage EGL_KHR_partial_update EGL_KHR_fence_sync "
                     "EGL_KHR_image_base EGL_KHR_gl_texture_2D_image "
                     "EGL_EXT_create_context_robustness");
    eglTerminate(display);
}

TEST(stubs_route_errors)
{
    PFNEGLDESTROYSYNCKHRPROC destroy = FUNCTION(PFNEGLDESTROYSYNCKHRPROC, "eglDestroySyncKHR");
    EGLDisplay display = surfaceless();
    assert_refused(destroy(&display, NULL), EGL_BAD_DISPLAY);
    assert_refused(destroy(display, NULL), EGL_BAD_PARAMETER);
    assert_int_equal(eglGetError(), EGL_SUCCESS);
    assert_null(eglGetProcAddress("eglNoSuchFunctionEXT"));
    eglTerminate(display);
    assert_refused(destroy(display, NULL), EGL_NOT_INITIALIZED);
}

TEST(a_display_can_be_initialised_again)
{
    EGLDisplay display = surfaceless();
    assert_ptr_equal(surfaceless(), display);
    EGLContext context = create_context(display, NULL);
    assert_true(eglTerminate(display));
    assert_true(eglTerminate(display));
    assert_refused(eglQueryString(display, EGL_VENDOR), EGL_NOT_INITIALIZED);
    surfaceless();
    assert_ptr_not_equal(create_context(display, NULL), context);
    assert_refused(eglDestroyContext(display, context), EGL_BAD_CONTEXT);
    eglTerminate(display);
}

TEST(a_missing_device_is_no_fallback)
{
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    setenv("DRMSHADER_DEVICE", "nothing", true);
    EGLBoolean initialised = eglInitialize(display, NULL, NULL);
    unsetenv("DRMSHADER_DEVICE");
    assert_refused(initialised, EGL_NOT_INITIALIZED);
}

TEST(the_listed_device_gives_a_display)
{
    EGLDeviceEXT devices[4];
    EGLint count = 0;
    assert_true(FUNCTION(PFNEGLQUERYDEVICESEXTPROC, "eglQueryDevicesEXT")(4, devices, &count));
    assert_int_equal(count, 1);
    PFNEGLQUERYDEVICESTRINGEXTPROC query =
        FUNCTION(PFNEGLQUERYDEVICESTRINGEXTPROC, "eglQueryDeviceStringEXT");
    assert_has_words(query(devices[0], EGL_EXTENSIONS), "EGL_MESA_device_software");
    assert_refused(query(&count, EGL_EXTENSIONS), EGL_BAD_DEVICE_EXT);

    EGLDisplay display = open_display(EGL_PLATFORM_DEVICE_EXT, devices[0]);
    EGLAttrib device = 0;
    assert_true(FUNCTION(PFNEGLQUERYDISPLAYATTRIBEXTPROC,
                         "eglQueryDisplayAttribEXT")(display, EGL_DEVICE_EXT, &device));
    assert_int_equal(device, (EGLAttrib)devices[0]);
    assert_true(eglMakeCurrent(display, NULL, NULL, create_context(display, NULL)));
    assert_memory_equal(glGetString(GL_RENDERER), "drmshader ", strlen("drmshader "));
    eglReleaseThread();
    eglTerminate(display);
}

#define ES2_PBUFFER EGL_RENDERABLE_TYPE, EGL_OPENGL_ES2_BIT, EGL_SURFACE_TYPE, EGL_PBUFFER_BIT

static EGLConfig first_choice(EGLDisplay display, const EGLint *wishes)
{
    EGLConfig config = NULL;
    EGLint count = -1;
    assert_true(eglChooseConfig(display, wishes, &config, 1, &count));
    assert_int_equal(count, config != NULL);
    return config;
}

TEST(configs_sort_as_section_3_4_says)
{
    EGLDisplay display = surfaceless();
    assert_ptr_equal(first_choice(display, INTS(ES2_PBUFFER)), find_config(display, 16, 0, 0, 0));
    assert_ptr_equal(first_choice(display, INTS(ES2_PBUFFER, EGL_RED_SIZE, 1, EGL_DEPTH_SIZE, 1)),
                     find_config(display, 24, 16, 0, 0));
    assert_ptr_equal(first_choice(display, INTS(ES2_PBUFFER, EGL_ALPHA_SIZE, 1, EGL_STENCIL_SIZE, 1,
                                                EGL_SAMPLES, 2)),
                     find_config(display, 32, 24, 8, 4));
    EGLConfig wanted = find_config(display, 32, 24, 0, 0);
    EGLint id = config_value(display, wanted, EGL_CONFIG_ID);
    assert_ptr_equal(first_choice(display, INTS(EGL_CONFIG_ID, id, EGL_RED_SIZE, 99)), wanted);
    assert_null(first_choice(display, INTS(ES2_PBUFFER, EGL_SAMPLES, 5)));
    assert_null(first_choice(display, INTS(EGL_RENDERABLE_TYPE, EGL_OPENGL_ES2_BIT)));

    assert_non_null(first_choice(display, INTS(EGL_SURFACE_TYPE, EGL_PBUFFER_BIT)));
    assert_null(first_choice(display, INTS(ES2_PBUFFER, EGL_RENDERABLE_TYPE, EGL_OPENGL_ES_BIT)));

    EGLint count = 77;
    assert_refused(eglChooseConfig(display, INTS(EGL_WIDTH, 1), NULL, 0, &count),
                   EGL_BAD_ATTRIBUTE);
    assert_refused(eglChooseConfig(display, INTS(EGL_RED_SIZE, -2), NULL, 0, &count),
                   EGL_BAD_ATTRIBUTE);
    assert_refused(eglGetConfigAttrib(display, &count, EGL_RED_SIZE, &count), EGL_BAD_CONFIG);
    assert_int_equal(count, 77);
    eglTerminate(display);
}

static char last_message[512];

static void on_message(EGLenum error, const char *command, EGLint type, EGLLabelKHR thread,
                       EGLLabelKHR object, const char *message)
{
    snprintf(last_message, sizeof(last_message), "%#x %s %d %s %s: %s", error, command,
             type == EGL_DEBUG_MSG_ERROR_KHR, (const char *)thread, (const char *)object, message);
}

TEST(debug_messages_give_the_cause)
{
    PFNEGLDEBUGMESSAGECONTROLKHRPROC control =
        FUNCTION(PFNEGLDEBUGMESSAGECONTROLKHRPROC, "eglDebugMessageControlKHR");
    PFNEGLLABELOBJECTKHRPROC label = FUNCTION(PFNEGLLABELOBJECTKHRPROC, "eglLabelObjectKHR");
    EGLDisplay display = surfaceless();
    EGLContext context = create_context(display, NULL);
    assert_int_equal(label(NULL, EGL_OBJECT_THREAD_KHR, NULL, "main"), EGL_SUCCESS);
    assert_int_equal(label(display, EGL_OBJECT_DISPLAY_KHR, display, "screen"), EGL_SUCCESS);
    assert_int_equal(label(display, EGL_OBJECT_CONTEXT_KHR, context, "scene"), EGL_SUCCESS);
    assert_int_equal(label(display, EGL_OBJECT_SURFACE_KHR, context, "no"), EGL_BAD_PARAMETER);
    assert_int_equal(control(on_message, NULL), EGL_SUCCESS);

    EGLint value;
    assert_refused(eglQueryContext(display, context, 0x99, &value), EGL_BAD_ATTRIBUTE);
    assert_string_equal(last_message,
                        "0x3004 eglQueryContext 1 main scene: a context has no attribute 0x99");
    eglCreateContext(display, NULL, NULL, INTS(EGL_CONTEXT_MAJOR_VERSION, 3));
    assert_string_equal(last_message, "0x3009 eglCreateContext 1 main screen: "
                                      "OpenGL ES 3.0 is not supported, only 2.0");

    control(on_message, (const EGLAttrib[]){EGL_DEBUG_MSG_ERROR_KHR, EGL_FALSE, EGL_NONE});
    last_message[0] = '\0';
    assert_refused(eglQueryContext(display, context, 0x99, &value), EGL_BAD_ATTRIBUTE);
    assert_string_equal(last_message, "");
    control(NULL, NULL);
    eglTerminate(display);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_costs_nothing),
        cmocka_unit_test(other_platforms_are_declined),
        cmocka_unit_test(extensions_that_clients_need_are_there),
        cmocka_unit_test(stubs_route_errors),
        cmocka_unit_test(a_display_can_be_initialised_again),
        cmocka_unit_test(a_missing_device_is_no_fallback),
        cmocka_unit_test(the_listed_device_gives_a_display),
        cmocka_unit_test(configs_sort_as_section_3_4_says),
        cmocka_unit_test(debug_messages_give_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
