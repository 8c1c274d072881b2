/* The slots and symbols of active uniforms. A uniform's slots follow the order of its vectors. */
#include "compiler/glsl/link.h"

#include <string.h>

static _Noreturn void too_many_vectors(enum compiler_stage stage, unsigned limit)
{
    util_fail(UTIL_INVALID, "the %s shader's uniforms do not fit in %u vectors",
              glsl_stage_name(stage), limit);
}

static unsigned vector_limit(const struct compiler_limits *limits, enum compiler_stage stage)
{
    return stage == COMPILER_VERTEX ? limits->vertex_uniform_vectors
                                    : limits->fragment_uniform_vectors;
}

static void add_symbols(struct glsl_uniforms *uniforms, const char *name,
                        const struct glsl_type *type)
{
    struct compiler_program *program = uniforms->program;
    struct util_arena *scratch = uniforms->by_name.arena;
    const struct glsl_type *element = glsl_innermost(type);
    if (element->base == GLSL_STRUCT) {
        for (unsigned i = 0; i < type->length; i++) {
            if (type->base == GLSL_ARRAY)
                add_symbols(uniforms, util_arena_printf(scratch, "%s[%u]", name, i), element);
            else
                add_symbols(uniforms,
                            util_arena_printf(scratch, "%s.%s", name, type->members[i].name),
                            type->members[i].type);
        }
        return;
    }

    uint32_t *next = type->size.samplers ? &program->sampler_count : &program->uniform_slots[0];
    struct compiler_symbol symbol = {
        .name = util_arena_string(program->arena, name, strlen(name)),
        .kind = element->base,
        .rows = element->rows,
        .columns = element->columns,
        .array_length = type->length,
        .slot = *next,
    };
    for (unsigned i = 0; i < type->size.samplers; i++)
        uniforms->sampler_kinds[symbol.slot + i] = element->base;
    *next += type->size.vectors;
    UTIL_PUSH(program->arena, uniforms->symbols, symbol);
}

static struct glsl_uniform *add_uniform(struct glsl_uniforms *uniforms,
                                        const struct compiler_shader *shader,
                                        const struct glsl_variable *variable)
{
    struct compiler_program *program = uniforms->program;
    struct glsl_extent size = variable->type->size;
    uint32_t slot_count = size.vectors - size.samplers;
    struct glsl_uniform *uniform = UTIL_NEW(uniforms->by_name.arena, struct glsl_uniform);
    *uniform = (struct glsl_uniform){.first_slot = program->uniform_slots[0],
                                     .first_sampler = program->sampler_count,
                                     .first_symbol = uniforms->symbols.count};
    if (slot_count > 4 * vector_limit(uniforms->limits, shader->stage))
        too_many_vectors(shader->stage, vector_limit(uniforms->limits, shader->stage));
    if (program->sampler_count + size.samplers > COMPILER_MAX_SAMPLERS)
        util_fail(UTIL_INVALID, "the program uses more than %u samplers",
                  UTIL_MIN(uniforms->limits->combined_samplers, COMPILER_MAX_SAMPLERS));

    if (variable == shader->specials[GLSL_DEPTH_RANGE]) {
        program->depth_range_slot = (int32_t)uniform->first_slot;
        program->uniform_slots[0] += slot_count;
    } else {
        add_symbols(uniforms, variable->name, variable->type);
    }
    uniform->symbol_count = uniforms->symbols.count - uniform->first_symbol;
    return uniform;
}

const struct glsl_uniform *glsl_use_uniform(struct glsl_uniforms *uniforms,
                                            const struct compiler_shader *shader,
                                            const struct glsl_variable *variable)
{
    void **entry = util_map_slot(&uniforms->by_name, variable->name, strlen(variable->name));
    if (!*entry)
        *entry = add_uniform(uniforms, shader, variable);
    const struct glsl_uniform *uniform = *entry;

    for (unsigned i = 0; i < variable->type->size.samplers; i++)
        uniforms->samplers_used[shader->stage] |= 1U << (uniform->first_sampler + i);
    for (unsigned i = 0; i < uniform->symbol_count; i++) {
        const struct compiler_symbol *symbol = &uniforms->symbols.items[uniform->first_symbol + i];
        if (symbol->kind > COMPILER_BOOL)
            continue;
        struct glsl_packed item = {.type = symbol->columns > 1
                                               ? glsl_matrix_type(symbol->columns)
                                               : glsl_vector_type(symbol->kind, symbol->rows),
                                   .elements = UTIL_MAX(symbol->array_length, 1)};
        UTIL_PUSH(uniforms->by_name.arena, uniforms->packed[shader->stage], item);
    }
    unsigned limit = vector_limit(uniforms->limits, shader->stage);
    if (uniforms->packed[shader->stage].count > 4 * limit)
        too_many_vectors(shader->stage, limit);
    return uniform;
}

void glsl_finish_uniforms(struct glsl_uniforms *uniforms)
{
    const struct compiler_limits *limits = uniforms->limits;
    unsigned combined = 0;
    for (unsigned stage = COMPILER_VERTEX; stage <= COMPILER_FRAGMENT; stage++) {
        if (!glsl_pack(uniforms->by_name.arena, uniforms->packed[stage].items,
                       uniforms->packed[stage].count, vector_limit(limits, stage)))
            too_many_vectors(stage, vector_limit(limits, stage));
        unsigned samplers = (unsigned)__builtin_popcount(uniforms->samplers_used[stage]);
        unsigned limit =
            stage == COMPILER_VERTEX ? limits->vertex_samplers : limits->fragment_samplers;
        if (samplers > limit)
            util_fail(UTIL_INVALID, "the %s shader uses %u samplers, and the limit is %u",
                      glsl_stage_name(stage), samplers, limit);
        combined += samplers;
    }
    if (combined > limits->combined_samplers)
        util_fail(UTIL_INVALID, "the program uses more than %u samplers",
                  limits->combined_samplers);
    uniforms->program->uniforms = uniforms->symbols.items;
    uniforms->program->uniform_count = uniforms->symbols.count;
}
