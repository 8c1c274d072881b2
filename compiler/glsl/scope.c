/* Names and their scopes, and the built-in variables and constants of chapter 7. */
#include "compiler/glsl/builtin.h"
#include "compiler/glsl/parser.h"
#include "compiler/glsl/preprocessor.h"

#include <string.h>

struct glsl_scope glsl_enter_scope(struct glsl_parser *parser)
{
    struct glsl_scope outer = parser->scope;
    parser->scope.level++;
    return outer;
}

void glsl_leave_scope(struct glsl_parser *parser, struct glsl_scope outer)
{
    for (struct glsl_symbol *symbol = parser->scope.newest; symbol != outer.newest;
         symbol = symbol->previous)
        symbol->name->symbol = symbol->hidden;
    parser->scope = outer;
}

const char *glsl_keep_name(struct glsl_parser *parser, const struct glsl_token *name)
{
    const char *text = name->name->text;
    if (parser->scope.level != GLSL_BUILTIN_LEVEL && strncmp(text, "gl_", 3) == 0)
        glsl_error(parser->log, name->at, "`%s`: names that start with gl_ are reserved", text);
    if (!name->name->kept)
        name->name->kept = util_arena_string(parser->arena, text, strlen(text));
    return name->name->kept;
}

struct glsl_symbol *glsl_declare(struct glsl_parser *parser, const struct glsl_token *name)
{
    struct glsl_symbol *hidden = name->name->symbol;
    if (hidden && hidden->level == parser->scope.level)
        glsl_error(parser->log, name->at, "`%s` is already declared in this scope",
                   name->name->text);
    struct glsl_symbol *symbol = UTIL_NEW(parser->scratch, struct glsl_symbol);
    symbol->name = name->name;
    symbol->hidden = hidden;
    symbol->previous = parser->scope.newest;
    symbol->level = parser->scope.level;
    name->name->symbol = parser->scope.newest = symbol;
    return symbol;
}

struct glsl_variable *glsl_new_variable(struct glsl_parser *parser, const struct glsl_token *name,
                                        const struct glsl_type *type, unsigned precision)
{
    struct glsl_location at = (name ? name : parser->token)->at;
    if (glsl_innermost(type)->base == GLSL_VOID)
        glsl_error(parser->log, at, "a variable cannot have the type void");
    parser->vectors += type->size.vectors;
    if (parser->vectors > GLSL_MAX_SHADER_VECTORS)
        glsl_over_limit(parser->log, at, "vectors in all variables", GLSL_MAX_SHADER_VECTORS);

    struct glsl_variable *variable = UTIL_NEW(parser->arena, struct glsl_variable);
    variable->name = name ? glsl_keep_name(parser, name) : "";
    variable->type = type;
    variable->precision = (uint8_t)precision;
    variable->index = parser->shader->variable_count++;
    if (parser->scope.level <= GLSL_GLOBAL_LEVEL)
        UTIL_PUSH(parser->arena, parser->shader->globals, variable);
    return variable;
}

void glsl_use_extension(struct glsl_parser *parser, const struct glsl_token *token,
                        unsigned extension)
{
    if (extension & ~token->enabled)
        glsl_error(parser->log, token->at, "`%s` needs `#extension %s : enable`", token->name->text,
                   glsl_extension_name(extension));
    if (extension & token->warned)
        glsl_warning(parser->log, token->at, "`%s` uses the extension %s", token->name->text,
                     glsl_extension_name(extension));
}

void glsl_undeclared(struct glsl_parser *parser, const struct glsl_token *name)
{
    if (name->name->suspect)
        util_fail(UTIL_INVALID, "%s", "");
    if (name->name->type)
        glsl_use_extension(parser, name, COMPILER_OES_EGL_IMAGE_EXTERNAL);
    glsl_error(parser->log, name->at, "`%s` is not declared", name->name->text);
}

static struct glsl_token token_for(struct glsl_parser *parser, const char *text)
{
    return (struct glsl_token){.name = glsl_intern(&parser->names, text, strlen(text))};
}

static struct glsl_variable *declare_variable(struct glsl_parser *parser, const char *name,
                                              enum glsl_storage storage,
                                              const struct glsl_type *type, unsigned precision)
{
    struct glsl_token token = token_for(parser, name);
    struct glsl_variable *variable = glsl_new_variable(parser, &token, type, precision);
    variable->storage = storage;
    variable->read_only = storage != GLSL_OUTPUT;
    glsl_declare(parser, &token)->variable = variable;
    return variable;
}

static void declare_constants(struct glsl_parser *parser)
{
    const struct compiler_limits *limits = parser->limits;
    const struct {
        const char *name;
        uint32_t value;
    } constants[] = {
        {"gl_MaxVertexAttribs", limits->vertex_attributes},
        {"gl_MaxVertexUniformVectors", limits->vertex_uniform_vectors},
        {"gl_MaxVaryingVectors", limits->varying_vectors},
        {"gl_MaxVertexTextureImageUnits", limits->vertex_samplers},
        {"gl_MaxCombinedTextureImageUnits", limits->combined_samplers},
        {"gl_MaxTextureImageUnits", limits->fragment_samplers},
        {"gl_MaxFragmentUniformVectors", limits->fragment_uniform_vectors},
        {"gl_MaxDrawBuffers", limits->draw_buffers},
    };
    for (unsigned i = 0; i < UTIL_COUNT(constants); i++) {
        const struct glsl_expression *value = glsl_scalar_literal(
            parser, parser->token->at, GLSL_INT, (union ir_scalar){.u = constants[i].value});
        declare_variable(parser, constants[i].name, GLSL_CONST, value->type, GLSL_MEDIUMP)->value =
            value;
    }
}

static void declare_depth_range(struct glsl_parser *parser)
{
    static const char *const names[] = {"near", "far", "diff"};
    struct glsl_member *members = UTIL_NEW_ARRAY(parser->arena, struct glsl_member, 3);
    for (unsigned i = 0; i < 3; i++) {
        struct glsl_token name = token_for(parser, names[i]);
        members[i] = (struct glsl_member){.name = glsl_keep_name(parser, &name),
                                          .type = glsl_vector_type(GLSL_FLOAT, 1),
                                          .precision = GLSL_HIGHP};
    }
    const struct glsl_type *type =
        glsl_struct_type(parser->arena, "gl_DepthRangeParameters", members, 3);
    struct glsl_token token = token_for(parser, type->name);
    glsl_declare(parser, &token)->type = type;
    parser->shader->specials[GLSL_DEPTH_RANGE] =
        declare_variable(parser, "gl_DepthRange", GLSL_UNIFORM, type, GLSL_NO_PRECISION);
}

static void declare_stage_variables(struct glsl_parser *parser)
{
    /* The specification gives gl_FragCoord medium precision, which cannot address a wide window. */
    static const struct {
        const char *name;
        uint8_t stage, storage, base, rows, precision;
    } variables[] = {
        [GLSL_POSITION] = {"gl_Position", COMPILER_VERTEX, GLSL_OUTPUT, GLSL_FLOAT, 4, GLSL_HIGHP},
        {"gl_PointSize", COMPILER_VERTEX, GLSL_OUTPUT, GLSL_FLOAT, 1, GLSL_MEDIUMP},
        {"gl_FragCoord", COMPILER_FRAGMENT, GLSL_SYSTEM, GLSL_FLOAT, 4, GLSL_HIGHP},
        {"gl_FrontFacing", COMPILER_FRAGMENT, GLSL_SYSTEM, GLSL_BOOL, 1, GLSL_NO_PRECISION},
        {"gl_PointCoord", COMPILER_FRAGMENT, GLSL_SYSTEM, GLSL_FLOAT, 2, GLSL_MEDIUMP},
        {"gl_FragColor", COMPILER_FRAGMENT, GLSL_OUTPUT, GLSL_FLOAT, 4, GLSL_MEDIUMP},
        {"gl_FragData", COMPILER_FRAGMENT, GLSL_OUTPUT, GLSL_FLOAT, 4, GLSL_MEDIUMP},
    };
    for (unsigned i = 0; i < UTIL_COUNT(variables); i++) {
        if (variables[i].stage != parser->shader->stage)
            continue;
        const struct glsl_type *type = glsl_vector_type(variables[i].base, variables[i].rows);
        if (i == GLSL_FRAG_DATA)
            type = glsl_array_type(parser->arena, type, UTIL_MAX(parser->limits->draw_buffers, 1));
        parser->shader->specials[i] = declare_variable(
            parser, variables[i].name, variables[i].storage, type, variables[i].precision);
    }
}

void glsl_declare_builtins(struct glsl_parser *parser)
{
    bool vertex = parser->shader->stage == COMPILER_VERTEX;
    uint8_t *precisions = parser->scope.precisions;
    precisions[GLSL_FLOAT] = vertex ? GLSL_HIGHP : GLSL_NO_PRECISION;
    precisions[GLSL_INT] = vertex ? GLSL_HIGHP : GLSL_MEDIUMP;
    precisions[GLSL_SAMPLER_2D] = precisions[GLSL_SAMPLER_CUBE] = GLSL_LOWP;
    precisions[GLSL_SAMPLER_EXTERNAL] = GLSL_LOWP;

    declare_constants(parser);
    declare_depth_range(parser);
    declare_stage_variables(parser);
    for (const struct glsl_builtin *builtin = glsl_builtins; builtin->name; builtin++) {
        struct glsl_name *name = util_map_get(&parser->names, builtin->name, strlen(builtin->name));
        if (name && !name->builtin)
            name->builtin = builtin;
    }
}
