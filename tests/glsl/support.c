#include "tests/glsl/support.h"

#include <string.h>

const struct compiler_limits support_limits = {
    .vertex_attributes = 8,
    .varying_vectors = 8,
    .vertex_uniform_vectors = 128,
    .fragment_uniform_vectors = 16,
    .vertex_samplers = 2,
    .fragment_samplers = 8,
    .combined_samplers = 8,
    .draw_buffers = 1,
    .extensions = COMPILER_OES_STANDARD_DERIVATIVES | COMPILER_EXT_SHADER_TEXTURE_LOD |
                  COMPILER_OES_EGL_IMAGE_EXTERNAL,
    .fragment_high_precision = 1,
};

enum util_status support_compile(enum compiler_stage stage, const char *source,
                                 struct util_text *log)
{
    struct compiler_shader *shader;
    enum util_status status =
        compiler_shader_create(stage, source, strlen(source), &support_limits, log, &shader);
    assert_true((status == UTIL_OK) == (shader != NULL));
    compiler_shader_unref(shader);
    return status;
}

struct compiler_program *support_link(const char *vertex, const char *fragment,
                                      const struct compiler_binding *bindings,
                                      unsigned binding_count, struct util_text *log)
{
    const char *sources[] = {vertex, fragment};
    struct compiler_shader *shaders[2] = {0};
    for (unsigned stage = 0; stage < 2; stage++) {
        if (sources[stage] && compiler_shader_create(stage, sources[stage], strlen(sources[stage]),
                                                     &support_limits, log, &shaders[stage]))
            fail_msg("%s\n%s", sources[stage], util_text_string(log));
    }
    struct compiler_link_params params = {shaders[0],    shaders[1],      bindings,
                                          binding_count, &support_limits, {.level = 2}};
    struct compiler_program *program;
    enum util_status status = compiler_program_link(&params, log, &program);
    assert_true(program ? status == UTIL_OK : status == UTIL_INVALID);
    compiler_shader_unref(shaders[0]);
    compiler_shader_unref(shaders[1]);
    return program;
}

void support_check_cases(enum compiler_stage stage, const char *prefix, const char *suffix,
                         const struct support_case *cases, size_t count)
{
    unsigned wrong = 0;
    for (size_t i = 0; i < count; i++) {
        struct util_text source = {0}, log = {0};
        util_text_printf(&source, "%s%s%s", prefix, cases[i].source, suffix);
        enum util_status status = support_compile(stage, util_text_string(&source), &log);
        if (cases[i].error
                ? status != UTIL_INVALID || !strstr(util_text_string(&log), cases[i].error)
                : status != UTIL_OK) {
            print_error("%s\n  expected: %s\n  log: %s\n", cases[i].source,
                        cases[i].error ? cases[i].error : "success", util_text_string(&log));
            wrong++;
        }
        util_text_finish(&source);
        util_text_finish(&log);
    }
    assert_int_equal(wrong, 0);
}
