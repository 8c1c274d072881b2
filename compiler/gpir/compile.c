/* The whole pipeline, and what it tries when a shader does not fit. */
#include "compiler/gpir/compile.h"

#include "compiler/gpir/select.h"
#include "compiler/gpir/table.h"
#include "compiler/passes/passes.h"

/* Up to here selects are about as quick as temporaries, which no Mesa run has exercised. */
enum { LONGEST_SELECTED_ARRAY = 4 };

/* Lanes to spill down to. The first is enough for a schedule in order, and the second leaves room
 * for a shorter one. */
static const uint8_t spill_limits[] = {GPIR_LANES - 8, GPIR_LANES / 2};

static _Noreturn void refuse_constants(void)
{
    util_fail(UTIL_LIMIT,
              "its uniforms, numbers and temporaries need more than the GPU's %d vectors",
              GPIR_MAX_UNIFORMS);
}

static enum gpir_outcome attempt(struct gpir_table *table, struct gpir_program *program,
                                 bool is_dense)
{
    if (!gpir_begin_constants(program, is_dense))
        refuse_constants();
    gpir_find_dependencies(program);
    *table = (struct gpir_table){.program = program,
                                 .journal = {table->journal.items, 0, table->journal.capacity},
                                 .places = is_dense ? program->uniforms.places.items : NULL};
    return gpir_schedule(table);
}

static void schedule(struct gpir_table *table, struct gpir_program *program, bool is_dense)
{
    enum gpir_outcome outcome = attempt(table, program, is_dense);
    for (unsigned i = 0; outcome != GPIR_SCHEDULED && i < UTIL_COUNT(spill_limits); i++) {
        uint32_t spills = program->spills;
        if (outcome != GPIR_FAR_TOO_LONG)
            gpir_spill(program, spill_limits[i]);
        if (program->spills != spills)
            outcome = attempt(table, program, is_dense);
    }
    if (outcome == GPIR_OUT_OF_REGISTERS)
        util_fail(UTIL_INTERNAL, "the vertex scheduler ran out of registers after spilling");
    if (outcome != GPIR_SCHEDULED)
        util_fail(UTIL_LIMIT, "it needs more than the GPU's %d instructions",
                  GPIR_MAX_INSTRUCTIONS);
}

void gpir_compile(const struct compiler_program *source, const struct compiler_mali_key *key,
                  const struct compiler_options *options, struct backend_mali_code *code)
{
    struct ir_shader *shader = ir_shader_clone(source->stages[COMPILER_VERTEX]);
    pass_specialize(shader, &key->variant, options);
    PASS_RUN(shader, options, pass_lower_indirects, LONGEST_SELECTED_ARRAY);
    PASS_RUN(shader, options, pass_lower_to_floats);

    struct gpir_program program = {.arena = shader->arena};
    backend_uniforms_init(&program.uniforms, shader->arena, shader, source->uniform_slots, true);
    gpir_select(&program, shader, &code->public.varyings);
    gpir_prepare(&program);

    /* Enough for most shaders, which then need no fresh memory for it. */
    uint64_t journal[4096];
    struct gpir_table table;
    table.journal.items = journal;
    table.journal.capacity = UTIL_COUNT(journal);
    schedule(&table, &program, false);
    if (!gpir_gather_constants(&table))
        schedule(&table, &program, true);
    gpir_assemble(&table, code);
    if (!backend_finish_recipe(&program.uniforms, code->arena, &code->recipe))
        util_fail(UTIL_LIMIT, "it has more than %d operations on uniforms", BACKEND_MAX_STEPS);
    ir_shader_destroy(shader);
}
