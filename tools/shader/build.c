/* From the sections of a file to a linked program. */
#include "compiler/glsl/tree.h"
#include "tools/shader/source.h"

#include <string.h>

static const char tgsi_passthrough[] = "VERT\n"
                                       "DCL IN[0]\n"
                                       "DCL IN[1]\n"
                                       "DCL OUT[0], POSITION\n"
                                       "DCL OUT[1], GENERIC[0]\n"
                                       "MOV OUT[0], IN[0]\n"
                                       "MOV OUT[1], IN[1]\n"
                                       "END\n";

/* A vertex shader that gives each of the fragment shader's varyings the texture coordinate. */
static void write_passthrough(struct util_text *text, const struct compiler_shader *fragment)
{
    struct util_text body = {0};
    for (unsigned i = 0; fragment && i < fragment->globals.count; i++) {
        const struct glsl_variable *variable = fragment->globals.items[i];
        const struct glsl_type *type = variable->type;
        if (variable->storage != GLSL_VARYING)
            continue;
        util_text_printf(text, "%svarying %s %s;\n", variable->invariant ? "invariant " : "",
                         type->name, variable->name);
        if (type->base == GLSL_FLOAT && type->columns == 1)
            util_text_printf(&body, "%s = %s(piglit_texcoord);\n", variable->name, type->name);
    }
    if (fragment)
        util_text_printf(text, "invariant gl_Position, gl_PointSize;\n");
    util_text_printf(text,
                     "attribute vec4 piglit_vertex, piglit_texcoord;\n"
                     "void main() {\ngl_Position = piglit_vertex;\n%s}\n",
                     util_text_string(&body));
    util_text_finish(&body);
}

static struct compiler_shader *compile_glsl(struct source *source, enum compiler_stage stage,
                                            struct compiler_text text,
                                            const struct compiler_limits *limits)
{
    struct util_text log = {0};
    struct compiler_shader *shader;
    compiler_shader_create(stage, text.data, text.length, limits, &log, &shader);
    source_report_log(source, &source->sections[stage], &log);
    util_text_finish(&log);
    return shader;
}

static enum source_build build_glsl(struct source *source, const struct compiler_limits *limits,
                                    const struct compiler_options *options, bool passthrough,
                                    struct compiler_program **program)
{
    struct compiler_shader *shaders[2] = {0};
    struct util_text text = {0}, log = {0};
    enum source_build result = SOURCE_BUILT;
    for (unsigned stage = 0; stage < 2; stage++) {
        const struct source_section *section = &source->sections[stage];
        if (!section->data)
            continue;
        shaders[stage] = compile_glsl(
            source, stage, (struct compiler_text){section->data, section->length}, limits);
        if (!shaders[stage])
            result = SOURCE_COMPILE_ERROR;
    }
    if (result == SOURCE_BUILT && passthrough) {
        write_passthrough(&text, source->has_passthrough ? NULL : shaders[COMPILER_FRAGMENT]);
        shaders[COMPILER_VERTEX] =
            compile_glsl(source, COMPILER_VERTEX,
                         (struct compiler_text){util_text_string(&text), text.length}, limits);
        if (!shaders[COMPILER_VERTEX])
            result = SOURCE_COMPILE_ERROR;
    }

    static const struct compiler_binding bindings[] = {{"piglit_vertex", 0},
                                                       {"piglit_texcoord", 1}};
    struct compiler_link_params params = {.vertex = shaders[COMPILER_VERTEX],
                                          .fragment = shaders[COMPILER_FRAGMENT],
                                          .bindings = bindings,
                                          .binding_count = UTIL_COUNT(bindings),
                                          .limits = limits,
                                          .options = *options};
    if (result == SOURCE_BUILT && compiler_program_link(&params, &log, program) != UTIL_OK)
        result = SOURCE_LINK_ERROR;
    source_report_log(source, NULL, &log);
    util_text_finish(&log);
    util_text_finish(&text);
    compiler_shader_unref(shaders[COMPILER_VERTEX]);
    compiler_shader_unref(shaders[COMPILER_FRAGMENT]);
    return result;
}

/* The log of a whole program does not say which text is wrong, so each is tried alone. */
static bool check_tgsi(struct source *source, enum compiler_stage stage)
{
    const struct source_section *section = &source->sections[stage];
    struct util_text log = {0};
    struct compiler_program *program;
    compiler_program_from_tgsi(&(struct compiler_text){section->data, section->length}, 1,
                               &(struct compiler_options){0}, &log, &program);
    source_report_log(source, section, &log);
    bool valid = program && (program->stages[stage] || !source->is_script);
    if (program && !valid)
        source_report(source, section->first_line - 1, 0, "error: the text is of another stage");
    compiler_program_unref(program);
    util_text_finish(&log);
    return valid;
}

static enum source_build build_tgsi(struct source *source, const struct compiler_options *options,
                                    bool passthrough, struct compiler_program **program)
{
    struct compiler_text texts[COMPILER_STAGE_COUNT];
    unsigned count = 0;
    bool valid = true;
    if (passthrough)
        texts[count++] = (struct compiler_text){tgsi_passthrough, strlen(tgsi_passthrough)};
    for (unsigned stage = 0; stage < COMPILER_STAGE_COUNT; stage++) {
        const struct source_section *section = &source->sections[stage];
        if (!section->data)
            continue;
        texts[count++] = (struct compiler_text){section->data, section->length};
        if (source->is_script || passthrough)
            valid &= check_tgsi(source, stage);
    }
    if (!valid)
        return SOURCE_COMPILE_ERROR;

    struct util_text log = {0};
    compiler_program_from_tgsi(texts, count, options, &log, program);
    bool alone = !source->is_script && !passthrough;
    source_report_log(source, alone ? &source->sections[SOURCE_FRAGMENT] : NULL, &log);
    util_text_finish(&log);
    return *program ? SOURCE_BUILT : alone ? SOURCE_COMPILE_ERROR : SOURCE_LINK_ERROR;
}

enum source_build source_build(struct source *source, const struct compiler_limits *limits,
                               const struct compiler_options *options, bool drawable,
                               struct compiler_program **program)
{
    bool passthrough =
        source->has_passthrough || (drawable && !source->sections[SOURCE_VERTEX].data &&
                                    !source->sections[SOURCE_COMPUTE].data);
    *program = NULL;
    return source->is_tgsi ? build_tgsi(source, options, passthrough, program)
                           : build_glsl(source, limits, options, passthrough, program);
}
