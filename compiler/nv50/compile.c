/* The whole pipeline for one stage. */
#include "compiler/nv50/compile.h"

#include "compiler/passes/edit.h"
#include "compiler/passes/passes.h"

enum { WARP = 32, MAX_THREADS = 512 };

static struct backend_instr *transfer(struct backend_program *program, uint32_t number,
                                      uint32_t word, bool stores)
{
    const struct nv50_context *context = UTIL_CONTAINER(program, struct nv50_context, program);
    struct nv50_node *node =
        nv50_node_create(program->arena, stores ? NV50_STORE_LOCAL : NV50_LOAD_LOCAL);
    node->machine.parts[NV50_TYPE] = NV50_LOCAL_32;
    node->machine.parts[NV50_OFFSET] = context->array_bytes + 4 * word;
    if (stores) {
        node->base.flags = BACKEND_EFFECT;
        nv50_set_register(node, 1, backend_single(number));
    } else {
        node->base.result = backend_single(number);
    }
    return &node->base;
}

/* The last register that an instruction can name stays undeclared, and so reads as 0. A block's
 * threads share one processor's registers, in whole pairs of warps. */
static unsigned register_limit(const struct nv50_context *context)
{
    unsigned limit = (context->uses_halves ? NV50_REGISTERS / 2 : NV50_REGISTERS) - 1;
    if (context->key->max_registers)
        limit = UTIL_MIN(limit, context->key->max_registers);
    if (context->shader->stage != COMPILER_COMPUTE)
        return limit;
    const uint32_t *size = context->shader->properties.block_size;
    uint64_t threads = (uint64_t)UTIL_MIN(size[0], UINT16_MAX) * UTIL_MIN(size[1], UINT16_MAX) *
                       UTIL_MIN(size[2], UINT16_MAX);
    if (threads > MAX_THREADS)
        util_fail(UTIL_LIMIT, "its block has over %d threads", MAX_THREADS);
    unsigned available = context->key->chipset >= 0xa0 ? 16384 : 8192;
    return UTIL_MIN(limit,
                    available / UTIL_ALIGN(threads ? (unsigned)threads : MAX_THREADS, 2 * WARP));
}

static void allocate_registers(struct nv50_context *context)
{
    struct backend_program *program = &context->program;
    struct compiler_tesla_code *code = &context->code->public;
    context->target = (struct backend_target){
        .files = {[NV50_GENERAL_FILE] = {"registers", register_limit(context), 1},
                  [NV50_FLAGS_FILE] = {"condition registers", NV50_FLAG_REGISTERS, 4},
                  [NV50_ADDRESS_FILE] = {"address registers", NV50_ADDRESS_REGISTERS, 4}},
        .transfer = transfer,
    };
    code->registers =
        UTIL_MAX(NV50_FEWEST_REGISTERS, code->stage == COMPILER_FRAGMENT ? code->result_count : 0);
    if (context->level)
        backend_schedule_tightly(program, code->registers);
    const struct backend_file *full = backend_allocate_or_spill(program);
    if (full)
        util_fail(UTIL_LIMIT, "it needs more than the GPU's %u %s", full->size, full->name);
    code->registers = UTIL_MAX(code->registers, program->used[NV50_GENERAL_FILE]);
    code->spills = program->spilled;
    code->local_bytes = UTIL_ALIGN(context->array_bytes + 4 * program->spilled, 16);
    if (code->local_bytes > COMPILER_TESLA_LOCAL_BYTES)
        util_fail(UTIL_LIMIT, "it needs %u bytes of local memory, and a thread has %d",
                  code->local_bytes, COMPILER_TESLA_LOCAL_BYTES);
}

static bool has_unit_w(const struct compiler_program *program)
{
    const struct ir_shader *vertex = program->stages[COMPILER_VERTEX];
    if (!vertex || program->stages[COMPILER_GEOMETRY])
        return false;
    ir_for_each_instr (instr, ir_main(vertex)) {
        if (instr->op != IR_OP_STORE_OUTPUT ||
            vertex->outputs[instr->port.slot].semantic != IR_SEMANTIC_POSITION ||
            instr->port.component + instr->sources[0].count != 4)
            continue;
        struct ir_ref w = pass_origin(ir_channel(instr->sources[0], 3 - instr->port.component));
        return ir_is_constant(w) && ir_constant_at(w, 0).f == 1;
    }
    return false;
}

/* Returns false if the constants do not fit. */
static bool generate(struct nv50_context *context, const struct compiler_program *program,
                     bool computes_uniforms)
{
    struct nv50_code *code = context->code;
    const struct backend_recipe *recipe = &context->uniforms.recipe;
    *code = (struct nv50_code){.public.stage = context->shader->stage, .arena = code->arena};
    context->program =
        (struct backend_program){.arena = context->arena, .target = &context->target};
    context->array_bytes = context->nodes.count = 0;
    backend_uniforms_init(&context->uniforms, context->arena, context->shader,
                          program->uniform_slots, computes_uniforms);
    if (recipe->table_words > COMPILER_TESLA_CONSTANTS)
        return false;
    nv50_select(context);
    if (recipe->table_words + recipe->words.count > COMPILER_TESLA_CONSTANTS)
        return false;
    backend_coalesce(&context->program);
    if (context->shader->stage == COMPILER_VERTEX)
        nv50_forward_results(context);
    allocate_registers(context);
    nv50_lay_out(context);
    nv50_assemble(context);
    code->public.constant_count = recipe->table_words + recipe->words.count;
    return backend_finish_recipe(&context->uniforms, code->arena, &code->recipe);
}

struct nv50_code *nv50_compile(const struct compiler_program *program,
                               const struct compiler_tesla_key *key,
                               const struct compiler_options *options)
{
    struct ir_shader *shader = ir_shader_clone(program->stages[key->stage]);
    pass_specialize(shader, &key->variant, options);
    nv50_lower(shader, key, program->level, options);

    struct util_arena *arena = util_arena_create();
    struct nv50_code *code = UTIL_NEW(arena, struct nv50_code);
    code->arena = arena;
    struct nv50_context context = {
        .arena = shader->arena,
        .key = key,
        .shader = shader,
        .level = program->level,
        .affine = program->level && has_unit_w(program),
        .is_last = key->stage == COMPILER_GEOMETRY || !program->stages[COMPILER_GEOMETRY],
        .code = code,
    };
    if (!generate(&context, program, true) && !generate(&context, program, false))
        util_fail(UTIL_LIMIT,
                  "its uniforms and numbers are more than the GPU's %d words, or more than %d of "
                  "them are outside arrays that it indexes",
                  COMPILER_TESLA_CONSTANTS, BACKEND_MAX_STEPS);
    ir_shader_destroy(shader);
    return code;
}
