/* The whole pipeline for one stage, and what it tries when a shader does not fit. */
#include "compiler/ir3/compile.h"

#include "compiler/passes/optimize.h"

#include <string.h>

static const struct backend_target target = {
    .files =
        {
            [IR3_FULL_FILE] = {"full registers", IR3_REGISTERS, 4, 8},
            [IR3_HALF_FILE] = {"half registers", IR3_REGISTERS, 4, 4},
            [IR3_ADDRESS_FILE] = {"address registers", 1, 1, 0},
            [IR3_PREDICATE_FILE] = {"predicates", 1, 1, 0},
        },
    .delay = ir3_delay,
};

static void clear_code(struct compiler_adreno_code *code)
{
    const struct compiler_adreno_registers none = {.first = COMPILER_ADRENO_NO_REGISTER};
    memset(code, 0, sizeof(*code));
    for (unsigned i = 0; i < COMPILER_MAX_ATTRIBUTES; i++)
        code->vertex.attributes[i] = none;
    for (unsigned i = 0; i < COMPILER_ADRENO_VARYINGS; i++)
        code->vertex.varyings[i].registers = none;
    for (unsigned i = 0; i < COMPILER_ADRENO_BARYCENTRICS; i++)
        code->fragment.barycentrics[i] = none;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        code->fragment.colors[i] = none;
    code->vertex.vertex_id = code->vertex.instance_id = none;
    code->vertex.position = code->vertex.point_size = none;
    code->fragment.coord = code->fragment.face = code->fragment.depth = none;
    code->fragment.point_coord = -1;
}

static void allocate_registers(struct backend_program *program)
{
    backend_schedule(program, false);
    if (!backend_allocate(program))
        return;
    backend_schedule(program, true);
    const struct backend_file *file = backend_allocate(program);
    if (file) {
        unsigned needed = program->used[file - target.files];
        util_fail(UTIL_LIMIT,
                  "it needs %s%u vectors of %s, and the GPU has %u; use fewer or shorter arrays, "
                  "or keep fewer values at once",
                  needed > 2u * file->size ? "over " : "", UTIL_MIN(needed, 2u * file->size) / 4,
                  file->name, file->size / 4);
    }
}

static void describe_registers(const struct ir3_context *context)
{
    const struct backend_program *program = &context->program;
    for (uint32_t i = 0; i < context->bindings.count; i++) {
        const struct ir3_binding *binding = &context->bindings.items[i];
        struct backend_span span = binding->is_output ? program->outputs.items[binding->index]
                                                      : program->inputs.items[binding->index];
        *binding->registers = (struct compiler_adreno_registers){
            .first = backend_place(program, span),
            .count = binding->registers->count,
            .half = program->registers.items[span.first].file == IR3_HALF_FILE,
        };
    }
    context->code->full_registers = UTIL_MAX(program->used[IR3_FULL_FILE] / 4, 1);
    context->code->half_registers = program->used[IR3_HALF_FILE] / 4;
}

/* Returns false if the constants do not fit. */
static bool generate(struct ir3_context *context, const struct compiler_program *program,
                     struct ir3_code *code)
{
    clear_code(context->code);
    context->program = (struct backend_program){.arena = context->arena, .target = &target};
    context->bindings.count = 0;
    backend_uniforms_init(&context->uniforms, context->arena, context->shader,
                          program->uniform_slots, !context->frugal);
    if (context->uniforms.recipe.table_words > 4 * COMPILER_ADRENO_CONSTANTS)
        return false;
    ir3_select(context);
    backend_coalesce(&context->program);
    allocate_registers(&context->program);
    describe_registers(context);
    ir3_finish_flow(context);
    ir3_resolve_hazards(context);
    return ir3_assemble(context, code->arena) &&
           backend_finish_recipe(&context->uniforms, code->arena, &code->recipe);
}

static uint64_t outputs_but_colors(const struct ir_shader *shader)
{
    uint64_t slots = 0;
    for (uint32_t slot = 0; slot < shader->output_count; slot++)
        slots |= (uint64_t)(shader->outputs[slot].semantic != IR_SEMANTIC_COLOR) << slot;
    return slots;
}

struct ir3_code *ir3_compile(const struct compiler_program *program,
                             const struct compiler_adreno_key *key,
                             const struct compiler_options *options)
{
    struct ir_shader *shader = ir_shader_clone(program->stages[key->stage]);
    pass_specialize(shader, &key->variant, options);
    if (key->no_color)
        PASS_RUN(shader, options, pass_keep_outputs, outputs_but_colors(shader));
    ir3_lower(shader, key->generation, program->level, options);
    struct ir3_varyings varyings = {0};
    if (key->stage == COMPILER_FRAGMENT || !key->variant.binning)
        ir3_place_varyings(shader->arena, program, &varyings);

    struct util_arena *arena = util_arena_create();
    struct ir3_code *code = UTIL_NEW(arena, struct ir3_code);
    code->arena = arena;
    struct ir3_context context = {
        .arena = shader->arena,
        .key = key,
        .shader = shader,
        .varyings = &varyings,
        .code = &code->public,
    };
    while (!generate(&context, program, code)) {
        const struct backend_recipe *recipe = &context.uniforms.recipe;
        if (context.frugal)
            util_fail(UTIL_LIMIT, "it reads %u vectors of uniforms, and the GPU has %d",
                      UTIL_DIVIDE_UP(recipe->table_words + recipe->words.count, 4),
                      COMPILER_ADRENO_CONSTANTS);
        context.frugal = true;
    }
    code->public.location_count = varyings.locations;
    ir_shader_destroy(shader);
    return code;
}
