/* KHR_debug. */
#include "tests/gles/fixture.h"

/* Returns the oldest message, or "" if there is none. */
static const char *next_message(GLenum *type)
{
    static char text[1024];
    text[0] = '\0';
    GL(GetDebugMessageLogKHR, 1, sizeof(text), NULL, type, NULL, NULL, NULL, text);
    return text;
}

static void insert(GLuint id, GLenum severity, const char *text)
{
    GL(DebugMessageInsertKHR, GL_DEBUG_SOURCE_APPLICATION_KHR, GL_DEBUG_TYPE_OTHER_KHR, id,
       severity, -1, text);
}

TEST(an_error_names_its_call_and_cause)
{
    assert_refused(GL_INVALID_VALUE, LineWidth, -1);
    assert_string_equal(next_message(NULL), "");
    GL(Enable, GL_DEBUG_OUTPUT_KHR);
    bind_framebuffer(0);
    assert_refused(GL_INVALID_FRAMEBUFFER_OPERATION, Clear, 0);
    GLenum type;
    assert_string_equal(next_message(&type),
                        "glClear: the framebuffer is incomplete: nothing is attached");
    assert_int_equal(type, GL_DEBUG_TYPE_ERROR_KHR);
    compile_shader(GL_VERTEX_SHADER, "void main() {\n missing; }");
    assert_non_null(strstr(next_message(NULL), "0:2"));
}

TEST(only_state_that_needs_new_code_warns_of_a_recompile)
{
    GL(Enable, GL_DEBUG_OUTPUT_KHR);
    use_fragment_shader(color_source);
    draw_quad(0);
    GL(Viewport, 1, 1, 2, 2);
    GL(BlendFunc, GL_ONE, GL_ONE);
    bind_texture(GL_TEXTURE_2D);
    draw_quad(0);
    assert_string_equal(next_message(NULL), "");
    GL(Enable, GL_BLEND);
    draw_quad(0);
    GLenum type;
    assert_non_null(strstr(next_message(&type), "recompiled"));
    assert_int_equal(type, GL_DEBUG_TYPE_PERFORMANCE_KHR);
}

TEST(a_group_has_its_own_filters)
{
    const GLenum any = GL_DONT_CARE, high = GL_DEBUG_SEVERITY_HIGH_KHR;
    GL(Enable, GL_DEBUG_OUTPUT_KHR);
    insert(1, GL_DEBUG_SEVERITY_LOW_KHR, "off by default");
    GL(PushDebugGroupKHR, GL_DEBUG_SOURCE_APPLICATION_KHR, 0, 5, "group and more");
    GL(DebugMessageControlKHR, any, any, any, 0, NULL, GL_FALSE);
    GL(DebugMessageControlKHR, GL_DEBUG_SOURCE_APPLICATION_KHR, GL_DEBUG_TYPE_OTHER_KHR, any, 1,
       (GLuint[]){2}, GL_TRUE);
    insert(1, high, "filtered");
    insert(2, high, "wanted");
    GL(PopDebugGroupKHR);
    insert(1, high, "outside");
    const char *expected[] = {"group", "wanted", "group", "outside", ""};
    for (size_t i = 0; i < UTIL_COUNT(expected); i++)
        assert_string_equal(next_message(NULL), expected[i]);
    assert_refused(GL_STACK_UNDERFLOW_KHR, PopDebugGroupKHR);
}

TEST(the_log_and_the_groups_have_limits)
{
    GL(Enable, GL_DEBUG_OUTPUT_KHR);
    for (GLint depth = get_integer(GL_MAX_DEBUG_GROUP_STACK_DEPTH_KHR); depth > 1; depth--) {
        GL(PushDebugGroupKHR, GL_DEBUG_SOURCE_APPLICATION_KHR, 0, -1, "deeper");
        insert(0, GL_DEBUG_SEVERITY_HIGH_KHR, "more");
    }
    assert_refused(GL_STACK_OVERFLOW_KHR, PushDebugGroupKHR, GL_DEBUG_SOURCE_APPLICATION_KHR, 0, -1,
                   "too deep");
    assert_int_equal(get_integer(GL_DEBUG_LOGGED_MESSAGES_KHR),
                     get_integer(GL_MAX_DEBUG_LOGGED_MESSAGES_KHR));
    char text[16];
    assert_int_equal(GL(GetDebugMessageLogKHR, 9, sizeof(text), NULL, NULL, NULL, NULL, NULL, text),
                     2);
    assert_memory_equal(text, "deeper\0more", 12);
}

static void ask_about_a_texture(GLenum source UTIL_UNUSED, GLenum type UTIL_UNUSED, GLuint id,
                                GLenum severity UTIL_UNUSED, GLsizei length UTIL_UNUSED,
                                const GLchar *message UTIL_UNUSED, const void *data)
{
    *(GLuint *)data = GL(IsTexture, 1) ? id : 0;
}

/* KHR_debug leaves this undefined, and programs do it anyway. */
TEST(a_callback_may_query)
{
    GLuint id = 0;
    GL(Enable, GL_DEBUG_OUTPUT_KHR);
    GL(DebugMessageCallbackKHR, ask_about_a_texture, &id);
    GL(BindTexture, GL_TEXTURE_2D, 1);
    assert_refused(GL_INVALID_OPERATION, BindTexture, GL_TEXTURE_CUBE_MAP, 1);
    assert_int_equal(id, GL_INVALID_OPERATION);
    assert_string_equal(next_message(NULL), "");
}

SUITE(debug, CASE(an_error_names_its_call_and_cause),
      CASE(only_state_that_needs_new_code_warns_of_a_recompile), CASE(a_group_has_its_own_filters),
      CASE(the_log_and_the_groups_have_limits), CASE(a_callback_may_query))
