/* What runs the random programs: the interpreter after each kind of pass, and the CPU's layouts. */
#include "compiler/api/kernel.h"
#include "compiler/passes/edit.h"
#include "compiler/passes/passes.h"
#include "tests/passes/random/random.h"

#include <string.h>

static bool run_interpreter(struct ir_shader *const *shaders, const struct random_program *programs,
                            unsigned count, struct random_results *results)
{
    for (unsigned i = 0; i < count; i++)
        random_interpret(shaders[i], &programs[i], NULL, &results[i]);
    return true;
}

static bool run_lowered(struct ir_shader *const *shaders, const struct random_program *programs,
                        unsigned count, struct random_results *results)
{
    for (unsigned i = 0; i < count; i++) {
        PASS_RUN(shaders[i], NULL, pass_lower_indirects, 8);
        PASS_RUN(shaders[i], NULL, pass_lower_division);
        PASS_RUN(shaders[i], NULL, pass_scalarize);
        pass_clean_up(shaders[i], NULL);
    }
    return run_interpreter(shaders, programs, count, results);
}

/* One program's part of a kernel's first argument. */
struct memory {
    union ir_scalar inputs[RANDOM_PORTS][4][RANDOM_LANES], outputs[RANDOM_PORTS][4][RANDOM_LANES];
    uint32_t discarded[RANDOM_LANES];
    union ir_scalar uniforms[RANDOM_UNIFORMS][4];
};

struct wrapper {
    struct ir_ref memory, lane_offset;
    int32_t start;
    struct ir_variable *discarded;
};

#define PLACE(wrapper, member) ((wrapper)->start + (int32_t)offsetof(struct memory, member))

static void lower_interface(struct ir_builder *builder, const struct wrapper *wrapper,
                            struct ir_instr *instr)
{
    struct ir_ref memory = wrapper->memory, offset = wrapper->lane_offset, parts[4];
    int32_t row_bytes = RANDOM_LANES * 4;
    int32_t row = (instr->port.slot * 4 + instr->port.component) * row_bytes;
    if (instr->op == IR_OP_LOAD_INPUT) {
        for (int32_t i = 0; i < instr->type.count; i++)
            parts[i] = ir_load_lanes(builder, instr->type.base, memory, offset,
                                     PLACE(wrapper, inputs) + row + i * row_bytes);
        ir_replace(instr, ir_vector(builder, instr->type.count, parts));
    } else if (instr->op == IR_OP_LOAD_UNIFORM) {
        offset = ir_umin(builder, instr->sources[0], ir_int(builder, instr->uniform.length - 1));
        offset = ir_imul(builder, offset, ir_int(builder, 16));
        ir_replace(instr, ir_load(builder, instr->type, memory, offset,
                                  PLACE(wrapper, uniforms) + (int32_t)instr->uniform.base * 16));
    } else if (instr->op == IR_OP_STORE_OUTPUT) {
        for (int32_t i = 0; i < instr->sources[0].count; i++)
            ir_store_lanes(builder, memory, offset, PLACE(wrapper, outputs) + row + i * row_bytes,
                           ir_channel(instr->sources[0], i));
        ir_instr_remove(instr);
    } else if (instr->op == IR_OP_DISCARD) {
        ir_set(builder, wrapper->discarded,
               ir_bor(builder, ir_get(builder, wrapper->discarded), instr->sources[0]));
        ir_instr_remove(instr);
    }
}

/* Appends a loop over the lanes with a copy of the shader in it, as the CPU device's kernels have.
 */
static void append_program(struct ir_shader *kernel, struct ir_shader *shader, int32_t start)
{
    struct ir_builder builder = ir_builder_at_end(kernel, ir_main(kernel));
    struct wrapper wrapper = {.memory = ir_argument(&builder, 0), .start = start};
    struct ir_variable *offset = ir_local(&builder, ir_int(&builder, 0));
    struct ir_instr *loop = ir_begin_loop(&builder);
    loop->flags = IR_KEEP;
    wrapper.lane_offset = ir_get(&builder, offset);
    wrapper.discarded = ir_local(&builder, ir_bool(&builder, false));

    unsigned first_variable = kernel->variables.count;
    for (unsigned i = 0; i < shader->variables.count; i++) {
        const struct ir_variable *variable = shader->variables.items[i];
        ir_variable_create(kernel, NULL, variable->type, variable->length);
    }
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE)
            instr->variable = kernel->variables.items[first_variable + instr->variable->index];
    }
    struct pass_table copies = {.arena = shader->arena, .size = sizeof(struct ir_ref)};
    pass_copy_code(&builder, &copies, ir_main(shader)->first);
    ir_walk (instr, loop->blocks[0]) {
        ir_resolve_sources(instr);
        struct ir_builder here = ir_builder_before(kernel, instr);
        lower_interface(&here, &wrapper, instr);
    }

    ir_store_lanes(&builder, wrapper.memory, wrapper.lane_offset, PLACE(&wrapper, discarded),
                   ir_b2i(&builder, ir_get(&builder, wrapper.discarded)));
    struct ir_ref next =
        ir_iadd(&builder, wrapper.lane_offset, ir_int(&builder, kernel->properties.lanes * 4));
    ir_set(&builder, offset, next);
    ir_jump_if(&builder, IR_OP_BREAK, ir_ieq(&builder, next, ir_int(&builder, RANDOM_LANES * 4)));
}

static void execute(const struct compiler_kernel *code, const struct random_program *programs,
                    unsigned count, struct random_results *results, struct util_arena *arena)
{
    enum { WORDS = RANDOM_LANES * RANDOM_PORTS * 4, ALIGNMENT = 64 };
    struct memory *memory = UTIL_NEW_ARRAY(arena, struct memory, count);
    char *scratch =
        util_arena_alloc(arena, 1, compiler_kernel_info(code)->scratch_bytes + ALIGNMENT);
    for (unsigned k = 0; k < count * WORDS; k++) {
        unsigned i = k / WORDS, lane = k % RANDOM_LANES, word = k % WORDS / RANDOM_LANES;
        memory[i].inputs[word / 4][word % 4][lane] = programs[i].inputs[lane][word / 4][word % 4];
    }
    for (unsigned i = 0; i < count; i++)
        memcpy(memory[i].uniforms, programs[i].uniforms, sizeof(memory[i].uniforms));
    if (!compiler_kernel_run(code, (const void *)memory, NULL,
                             scratch + (-(uintptr_t)scratch & (ALIGNMENT - 1))))
        util_fail(UTIL_INTERNAL, "a loop did not end");
    for (unsigned k = 0; k < count * WORDS; k++) {
        unsigned i = k / WORDS, lane = k % RANDOM_LANES, word = k % WORDS / RANDOM_LANES;
        results[i].outputs[lane][word / 4][word % 4] = memory[i].outputs[word / 4][word % 4][lane];
        results[i].discarded[lane] = memory[i].discarded[lane];
    }
}

/* A batch is one kernel, which spreads LLVM's fixed cost. Its first seed chooses the vector width.
 */
static bool run_kernel(struct ir_shader *const *shaders, const struct random_program *programs,
                       unsigned count, struct random_results *results,
                       struct compiler_kernel_key key)
{
    unsigned choice = programs[0].params.seed / RANDOM_BATCH % 8;
    key.lanes = choice == 0 ? 16 : choice < 4 ? 4 : 8;
    key.isa = choice == 1 ? COMPILER_ISA_BASELINE : compiler_host_isa();
    struct ir_shader *kernel = ir_shader_create(COMPILER_FRAGMENT);
    kernel->properties.lanes = key.lanes;
    for (unsigned i = 0; i < count; i++)
        append_program(kernel, shaders[i], (int32_t)(i * sizeof(struct memory)));
    pass_clean_up(kernel, NULL);

    struct util_error error;
    struct compiler_kernel *code = compiler_kernel_from_ir(kernel, &key, &error);
    if (!code)
        util_fail(error.status, "%s", error.message);
    bool available = key.interpret || !compiler_kernel_info(code)->interpreted;
    execute(code, programs, count, results, kernel->arena);
    compiler_kernel_destroy(code);
    ir_shader_destroy(kernel);
    return available;
}

static bool run_interpreted_kernel(struct ir_shader *const *shaders,
                                   const struct random_program *programs, unsigned count,
                                   struct random_results *results)
{
    struct compiler_kernel_key key = {.interpret = true};
    return run_kernel(shaders, programs, count, results, key);
}

static bool run_aos(struct ir_shader *const *shaders, const struct random_program *programs,
                    unsigned count, struct random_results *results)
{
    struct compiler_kernel_key key = {.layout = COMPILER_LAYOUT_AOS};
    return run_kernel(shaders, programs, count, results, key);
}

static bool run_soa(struct ir_shader *const *shaders, const struct random_program *programs,
                    unsigned count, struct random_results *results)
{
    struct compiler_kernel_key key = {.layout = COMPILER_LAYOUT_SOA};
    return run_kernel(shaders, programs, count, results, key);
}

const struct random_target random_targets[] = {
    {"O0", 0, run_interpreter, .is_gpu = false},
    {"O1", 1, run_interpreter, .is_gpu = false},
    {"O2", 2, run_interpreter, .is_gpu = false},
    {"lowered", 2, run_lowered, .is_gpu = false},
    {"kernel", 2, run_interpreted_kernel, .is_gpu = false},
    {"aos", 2, run_aos, .is_gpu = false},
    {"soa", 2, run_soa, .is_gpu = false},
    {0},
};
