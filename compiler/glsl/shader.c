/* From the text of one stage to its checked tree. */
#include "compiler/glsl/parser.h"
#include "compiler/glsl/preprocessor.h"

#include <stdatomic.h>
#include <string.h>

struct compilation {
    enum compiler_stage stage;
    const char *source;
    size_t length;
    const struct compiler_limits *limits;
    struct glsl_log log;
    struct compiler_shader *shader;
};

static struct glsl_token *preprocess(struct glsl_parser *parser)
{
    struct compiler_shader *shader = parser->shader;
    const char *start = shader->source;
    if (strncmp(start, "\xef\xbb\xbf", 3) == 0)
        start += 3;
    /* Some programs count the terminator in the length that they give. */
    const char *end = shader->source + shader->length;
    while (end > start && !end[-1])
        end--;

    struct glsl_preprocessor *preprocessor = UTIL_NEW(parser->scratch, struct glsl_preprocessor);
    preprocessor->lexer = (struct glsl_lexer){.log = parser->log,
                                              .names = &parser->names,
                                              .cursor = start,
                                              .end = end,
                                              .line_start = start,
                                              .line = 1};
    preprocessor->log = parser->log;
    preprocessor->arena = parser->scratch;
    preprocessor->limits = parser->limits;
    struct glsl_token *tokens = glsl_preprocess(preprocessor).items;
    shader->invariant_all = preprocessor->invariant_all;
    return tokens;
}

static void compile(void *data)
{
    struct compilation *compilation = data;
    if (compilation->stage != COMPILER_VERTEX && compilation->stage != COMPILER_FRAGMENT)
        util_fail(UTIL_INVALID, "GLSL ES 1.00 has only vertex and fragment shaders");
    if (compilation->length > GLSL_MAX_SOURCE_BYTES)
        glsl_over_limit(&compilation->log, (struct glsl_location){0, 1, 1}, "bytes of source",
                        GLSL_MAX_SOURCE_BYTES);

    struct util_arena *arena = util_arena_create(), *scratch = util_arena_create();
    struct compiler_shader *shader = UTIL_NEW(arena, struct compiler_shader);
    shader->arena = arena;
    atomic_init(&shader->references, 1);
    shader->stage = compilation->stage;
    shader->source = util_arena_string(arena, compilation->source, compilation->length);
    shader->length = compilation->length;

    struct glsl_parser parser = {.shader = shader,
                                 .arena = arena,
                                 .scratch = scratch,
                                 .log = &compilation->log,
                                 .limits = compilation->limits,
                                 .names = {.arena = scratch},
                                 .folder = ir_shader_create(shader->stage)};
    glsl_parse(&parser, preprocess(&parser));
    ir_shader_destroy(parser.folder);
    util_arena_destroy(scratch);
    compilation->shader = shader;
}

enum util_status compiler_shader_create(enum compiler_stage stage, const char *source,
                                        size_t length, const struct compiler_limits *limits,
                                        struct util_text *log, struct compiler_shader **shader)
{
    struct compilation compilation = {stage, source, length, limits, {.text = log}, NULL};
    struct util_error error;
    bool compiled = util_try(compile, &compilation, &error);
    *shader = compilation.shader;
    return compiled ? UTIL_OK : glsl_log_failure(log, &error);
}

struct compiler_shader *compiler_shader_ref(struct compiler_shader *shader)
{
    if (shader)
        atomic_fetch_add(&shader->references, 1);
    return shader;
}

void compiler_shader_unref(struct compiler_shader *shader)
{
    if (shader && atomic_fetch_sub(&shader->references, 1) == 1)
        util_arena_destroy(shader->arena);
}

const char *compiler_shader_source(const struct compiler_shader *shader, size_t *length)
{
    if (length)
        *length = shader->length;
    return shader->source;
}
