/* Linking: the rules that hold between the two stages, and the order of the work. */
#include "compiler/glsl/link.h"

#include "compiler/passes/program.h"

#include <string.h>

const struct glsl_variable *glsl_counterpart(const struct glsl_linker *linker,
                                             const struct glsl_variable *variable)
{
    const struct glsl_variable *other =
        util_map_get(&linker->vertex_globals, variable->name, strlen(variable->name));
    return other && other->storage == variable->storage ? other : NULL;
}

static void check_same_type(const char *kind, const struct glsl_variable *vertex,
                            const struct glsl_variable *fragment)
{
    if (glsl_types_link(vertex->type, fragment->type, false))
        return;
    if (strcmp(vertex->type->name, fragment->type->name) == 0)
        util_fail(UTIL_INVALID, "the two shaders give the %s `%s` different members", kind,
                  vertex->name);
    util_fail(UTIL_INVALID,
              "the %s `%s` is `%s` in the vertex shader, but `%s` in the fragment shader", kind,
              vertex->name, vertex->type->name, fragment->type->name);
}

/* Precision matters only where both use it: many programs share one header between stages whose
 * defaults differ. Without highp, mediump is as near as a fragment shader can come to it. */
static void check_uniform(const struct glsl_variable *vertex, const struct glsl_variable *fragment,
                          const struct compiler_limits *limits)
{
    bool nearest = !limits->fragment_high_precision && vertex->precision == GLSL_HIGHP &&
                   fragment->precision == GLSL_MEDIUMP;
    check_same_type("uniform", vertex, fragment);
    if (vertex->used && fragment->used &&
        ((vertex->precision != fragment->precision && !nearest) ||
         !glsl_types_link(vertex->type, fragment->type, true)))
        util_fail(UTIL_INVALID, "the two shaders give the uniform `%s` different precisions",
                  vertex->name);
}

static void check_varying(const struct glsl_variable *vertex, const struct glsl_variable *fragment,
                          bool invariant_all)
{
    check_same_type("varying", vertex, fragment);
    if (vertex->invariant != fragment->invariant && !(fragment->invariant && invariant_all))
        util_fail(UTIL_INVALID, "the varying `%s` is invariant in only one of the shaders",
                  vertex->name);
}

static void check_invariant_input(const struct compiler_link_params *params,
                                  enum glsl_special input, enum glsl_special output)
{
    const struct glsl_variable *read = params->fragment->specials[input];
    const struct glsl_variable *written = params->vertex->specials[output];
    if (read->invariant && !written->invariant && !params->vertex->invariant_all)
        util_fail(UTIL_INVALID, "%s is invariant, so %s must be too", read->name, written->name);
}

static void check_stages_match(struct glsl_linker *linker)
{
    const struct compiler_shader *vertex = linker->params->vertex;
    const struct compiler_shader *fragment = linker->params->fragment;
    for (unsigned i = 0; i < vertex->globals.count; i++) {
        struct glsl_variable *variable = vertex->globals.items[i];
        if (variable->storage == GLSL_UNIFORM || variable->storage == GLSL_VARYING)
            *util_map_slot(&linker->vertex_globals, variable->name, strlen(variable->name)) =
                variable;
    }
    for (unsigned i = 0; i < fragment->globals.count; i++) {
        const struct glsl_variable *variable = fragment->globals.items[i];
        const struct glsl_variable *other = glsl_counterpart(linker, variable);
        if (other && variable->storage == GLSL_UNIFORM)
            check_uniform(other, variable, linker->params->limits);
        else if (other)
            check_varying(other, variable, vertex->invariant_all);
        else if (variable->storage == GLSL_VARYING && variable->used)
            util_fail(UTIL_INVALID,
                      "the fragment shader reads the varying `%s`, which the vertex shader lacks",
                      variable->name);
    }
    check_invariant_input(linker->params, GLSL_FRAG_COORD, GLSL_POSITION);
    check_invariant_input(linker->params, GLSL_POINT_COORD, GLSL_POINT_SIZE);
}

static void emit_stage(struct glsl_linker *linker, enum compiler_stage stage,
                       const struct compiler_shader *shader)
{
    struct compiler_program *program = linker->program;
    size_t length = shader ? shader->length : SIZE_MAX;
    util_digest_add(&program->digest, &length, sizeof(length));
    if (!shader)
        return;
    util_digest_add(&program->digest, shader->source, shader->length);
    if (shader->stage != stage)
        util_fail(UTIL_INVALID, "a %s shader was given as the %s shader",
                  glsl_stage_name(shader->stage), glsl_stage_name(stage));
    if (!shader->main)
        util_fail(UTIL_INVALID, "the %s shader has no main", glsl_stage_name(stage));

    struct glsl_emitter *emitter = &linker->stages[stage];
    *emitter = (struct glsl_emitter){
        .scratch = linker->scratch, .shader = shader, .uniforms = &linker->uniforms};
    glsl_emit_functions(emitter);
    program->stages[stage] = emitter->builder.shader;
}

static void link_program(void *data)
{
    struct glsl_linker *linker = data;
    const struct compiler_link_params *params = linker->params;
    if (!params->vertex && !params->fragment)
        util_fail(UTIL_INVALID, "the program has no shaders");
    struct compiler_program *program = linker->program = pass_program_create();
    linker->scratch = linker->vertex_globals.arena = util_arena_create();
    linker->uniforms = (struct glsl_uniforms){
        .program = program, .limits = params->limits, .by_name = {.arena = linker->scratch}};

    if (params->vertex && params->fragment && params->vertex->stage == COMPILER_VERTEX &&
        params->fragment->stage == COMPILER_FRAGMENT)
        check_stages_match(linker);
    emit_stage(linker, COMPILER_VERTEX, params->vertex);
    emit_stage(linker, COMPILER_FRAGMENT, params->fragment);
    glsl_finish_uniforms(&linker->uniforms);
    if (params->vertex)
        glsl_link_attributes(linker);
    glsl_link_interface(linker);
    util_arena_destroy(linker->scratch);

    for (unsigned i = 0; i < program->attribute_count; i++)
        util_digest_add(&program->digest, &program->attributes[i].slot, sizeof(uint32_t));
    util_digest_add(&program->digest, params->limits, sizeof(*params->limits));
    util_digest_add(&program->digest, &params->options.level, sizeof(params->options.level));
    pass_program_finish(program, &params->options);
}

enum util_status compiler_program_link(const struct compiler_link_params *params,
                                       struct util_text *log, struct compiler_program **program)
{
    struct glsl_linker linker = {.params = params};
    struct util_error error;
    bool linked = util_try(link_program, &linker, &error);
    *program = linked ? linker.program : NULL;
    return linked ? UTIL_OK : glsl_log_failure(log, &error);
}
