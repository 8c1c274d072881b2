#include "tests/backend/glsl.h"

#include <string.h>

struct compiler_program *test_link_glsl(const char *vertex, const char *fragment)
{
    static const struct compiler_limits limits = {16, 16, 1024, 1024, 32, 32, 32, 1, ~0u, 1};
    const char *sources[2] = {vertex, fragment};
    struct compiler_shader *shaders[2] = {0};
    struct util_text log = {0};
    struct compiler_program *program = NULL;
    for (unsigned stage = 0; stage < 2; stage++) {
        if (!sources[stage])
            continue;
        struct util_text text = {0};
        util_text_printf(&text,
                         "#extension GL_OES_standard_derivatives : enable\n"
                         "precision highp float;\n%s",
                         sources[stage]);
        compiler_shader_create(stage, text.data, text.length, &limits, &log, &shaders[stage]);
        util_text_finish(&text);
        if (!shaders[stage])
            fail_msg("%s", util_text_string(&log));
    }
    struct compiler_link_params params = {shaders[0], shaders[1], .limits = &limits,
                                          .options.level = 2};
    if (compiler_program_link(&params, &log, &program) != UTIL_OK)
        fail_msg("%s", util_text_string(&log));
    compiler_shader_unref(shaders[0]);
    compiler_shader_unref(shaders[1]);
    util_text_finish(&log);
    return program;
}

uint32_t test_find_slot(const struct compiler_symbol *symbols, uint32_t count, const char *name)
{
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(symbols[i].name, name) == 0)
            return symbols[i].slot;
    }
    fail_msg("there is no %s", name);
    return 0;
}

struct compiler_program *test_link_tgsi(const char *first, const char *second)
{
    struct compiler_text texts[] = {{first, strlen(first)}, {second, second ? strlen(second) : 0}};
    struct compiler_program *program = NULL;
    struct util_text log = {0};
    if (compiler_program_from_tgsi(texts, second ? 2 : 1, &(struct compiler_options){.level = 2},
                                   &log, &program) != UTIL_OK)
        fail_msg("%s", util_text_string(&log));
    util_text_finish(&log);
    return program;
}
