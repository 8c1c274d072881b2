#include "tests/ir3/harness.h"

#include <string.h>

unsigned harness_generation(const char *model)
{
    return model[1] - '0';
}

static void add_registers(struct adreno_set *set, struct compiler_adreno_registers registers)
{
    for (unsigned i = 0; i < registers.count; i++)
        adreno_add(set, adreno_slot(registers.first + i, registers.half));
}

static void set_input(struct core_run *run, struct compiler_adreno_registers registers,
                      unsigned lane, const union ir_scalar *values)
{
    add_registers(&run->inputs, registers);
    for (unsigned i = 0; i < registers.count; i++)
        run->registers[adreno_slot(registers.first + i, registers.half)][lane].u = values[i].u;
}

static void set_up_vertices(struct harness *harness, const struct compiler_adreno_code *code)
{
    struct core_run *run = &harness->run;
    run->stage = MSM_VERTEX_STAGE;
    run->lanes = HARNESS_QUADS;
    for (unsigned lane = 0; lane < run->lanes; lane++) {
        for (size_t i = 0; i < COMPILER_MAX_ATTRIBUTES; i++)
            set_input(run, code->vertex.attributes[i], lane, &harness->inputs[lane][4 * i]);
        set_input(run, code->vertex.vertex_id, lane, &(union ir_scalar){.u = lane});
        set_input(run, code->vertex.instance_id, lane, &(union ir_scalar){0});
    }
    add_registers(&run->outputs, code->vertex.position);
    add_registers(&run->outputs, code->vertex.point_size);
    for (unsigned i = 0; i < code->vertex.varying_count; i++)
        add_registers(&run->outputs, code->vertex.varyings[i].registers);
}

static void set_up_fragments(struct harness *harness, const struct compiler_adreno_code *code)
{
    struct core_run *run = &harness->run;
    run->stage = MSM_FRAGMENT_STAGE;
    run->lanes = ADRENO_LANES;
    for (unsigned lane = 0; lane < run->lanes; lane++) {
        unsigned x = lane / 4 * 2 + lane % 2, y = lane / 2 % 2;
        union ir_scalar coord[4] = {{.u = 16 * x + 8}, {.u = 16 * y + 8}, {.f = 0.5f}, {.f = 1}};
        union ir_scalar weights[2] = {{.f = 0.25f}, {.f = 0.5f}};
        set_input(run, code->fragment.coord, lane, coord);
        set_input(run, code->fragment.face, lane,
                  &(union ir_scalar){.u = harness->back_facing ? UINT16_MAX : 0});
        for (unsigned i = 0; i < COMPILER_ADRENO_BARYCENTRICS; i++)
            set_input(run, code->fragment.barycentrics[i], lane, weights);
    }
    for (unsigned i = 0; i < 3 * HARNESS_QUADS; i++)
        memcpy(run->corners[i / 3][i % 3].varyings, harness->inputs[i / 3],
               sizeof(harness->inputs[0]));
    for (unsigned i = 0; i < HARNESS_WORDS; i++)
        run->flat[i] = code->fragment.flat >> i & 1;
    for (unsigned i = 0; i < COMPILER_MAX_TARGETS; i++)
        add_registers(&run->outputs, code->fragment.colors[i]);
    add_registers(&run->outputs, code->fragment.depth);
}

const char *harness_run(struct harness *harness, enum compiler_stage stage,
                        const struct compiler_adreno_code *code)
{
    static uint32_t constants[4 * COMPILER_ADRENO_CONSTANTS];
    compiler_adreno_constants(code, &harness->uniforms, constants);
    struct core_run *run = &harness->run;
    run->model = harness->model;
    run->code = code->words;
    run->code_count = code->word_count;
    run->constants = constants;
    run->constant_count = 4 * code->constant_count;
    run->footprint[0] = code->full_registers;
    run->footprint[1] = code->half_registers;
    run->inputs = run->outputs = (struct adreno_set){0};
    if (stage == COMPILER_VERTEX)
        set_up_vertices(harness, code);
    else
        set_up_fragments(harness, code);
    return core_execute(run);
}

union ir_scalar harness_output(const struct harness *harness,
                               struct compiler_adreno_registers registers, unsigned component,
                               unsigned lane)
{
    unsigned slot = adreno_slot(registers.first + component, registers.half);
    union ir_scalar value[3] = {{.u = harness->run.registers[slot][lane].u}};
    return registers.half ? ir_evaluate(IR_OP_FROM_HALF, value) : value[0];
}
