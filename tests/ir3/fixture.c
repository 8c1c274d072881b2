#include "tests/ir3/fixture.h"

struct compiler_adreno_key key;
struct compiler_adreno_code *code;
struct harness harness;

void gpu_reset(void)
{
    compiler_adreno_destroy(code);
    code = NULL;
    key = (struct compiler_adreno_key){0};
    harness = (struct harness){
        .uniforms = {.buffers = {{fixture.uniforms, sizeof(fixture.uniforms)}}, .y_scale = 1}};
}

bool gpu_compile(const char *model, enum compiler_stage stage)
{
    harness.model = model;
    key.stage = stage;
    key.generation = harness_generation(model);
    struct compiler_adreno_key reduced = key;
    compiler_adreno_key_reduce(fixture.program, &reduced);
    compiler_adreno_destroy(code);
    code = compiler_adreno_compile(fixture.program, &reduced, NULL, &fixture.error);
    if (code)
        compiler_adreno_disassemble(code, &fixture.listing);
    return code;
}

const char *gpu_run(void)
{
    return harness_run(&harness, key.stage, code);
}

float gpu_result(unsigned lane, unsigned component)
{
    struct compiler_adreno_registers registers =
        key.stage == COMPILER_VERTEX ? code->vertex.position : code->fragment.colors[0];
    assert_int_equal(registers.count, 4);
    return harness_output(&harness, registers, component, lane).f;
}
