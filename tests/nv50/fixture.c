#include "tests/nv50/fixture.h"

struct compiler_tesla_key key;
struct compiler_tesla_code *code;
struct harness harness;

void gpu_reset(void)
{
    compiler_tesla_destroy(code);
    code = NULL;
    key = (struct compiler_tesla_key){0};
    harness = (struct harness){
        .uniforms = {.buffers = {{fixture.uniforms, sizeof(fixture.uniforms)}}, .y_scale = 1},
        .lanes = TESLA_LANES};
}

bool gpu_compile(const char *model, enum compiler_stage stage)
{
    harness.model = model;
    key.stage = stage;
    key.chipset = harness_chipset(model);
    struct compiler_tesla_key reduced = key;
    compiler_tesla_key_reduce(fixture.program, &reduced);
    compiler_tesla_destroy(code);
    code = compiler_tesla_compile(fixture.program, &reduced, NULL, &fixture.error);
    if (code)
        compiler_tesla_disassemble(code, &fixture.listing);
    return code;
}

const char *gpu_run(void)
{
    return harness_run(&harness, code);
}

float gpu_result(unsigned lane, unsigned component)
{
    return harness_output(&harness, code, IR_SEMANTIC_POSITION, 0, component, lane).f;
}
