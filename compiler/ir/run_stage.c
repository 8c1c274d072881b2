/* Runs shaders that are not kernels: the operations of a stage's interface, and a compute grid. */
#include "compiler/ir/machine.h"

#include <string.h>

struct stage {
    struct ir_machine machine;
    const struct ir_shader *shader;
    struct ir_invocation *invocations;
    uint32_t emitted[IR_QUAD];
    struct ir_buffer shared;
};

static union ir_scalar source(const struct stage *stage, const struct ir_instr *instr,
                              unsigned index, unsigned component, unsigned lane)
{
    return ir_machine_source(&stage->machine, instr, index, component)[lane];
}

static const union ir_scalar *find_input(const struct stage *stage, const struct ir_instr *instr,
                                         unsigned lane)
{
    const struct ir_shader *shader = stage->shader;
    unsigned vertex = 0;
    if (instr->source_count)
        vertex = UTIL_MIN(source(stage, instr, 0, 0, lane).u,
                          ir_primitive_vertices(shader->properties.input_primitive) - 1);
    const union ir_scalar(*inputs)[4] = stage->invocations[lane].inputs;
    return inputs ? &inputs[vertex * shader->input_count + instr->port.slot][instr->port.component]
                  : NULL;
}

static const union ir_scalar *find_uniform(const struct stage *stage, const struct ir_instr *instr,
                                           unsigned lane)
{
    const struct ir_environment *environment = stage->machine.environment;
    uint32_t base = instr->uniform.base, count = environment->uniforms[instr->uniform.buffer].count;
    if (base >= count)
        return NULL;
    uint32_t length = instr->uniform.length ? instr->uniform.length : count - base;
    uint32_t element = UTIL_MIN(source(stage, instr, 0, 0, lane).u, length - 1);
    return element < count - base
               ? environment->uniforms[instr->uniform.buffer].slots[base + element]
               : NULL;
}

static void sample(const struct stage *stage, const struct ir_instr *instr, unsigned lane,
                   union ir_scalar result[4])
{
    union ir_scalar sources[IR_QUAD][IR_SOURCE_COUNT][4] = {0};
    for (unsigned role = 0; role < IR_SOURCE_COUNT; role++) {
        int place = (int)instr->texture.sources[role];
        for (unsigned i = 0; place >= 0 && i < instr->sources[place].count; i++) {
            for (unsigned other = 0; other < IR_QUAD; other++)
                sources[other][role][i] = source(stage, instr, (unsigned)place, i, other);
        }
    }
    const struct ir_environment *environment = stage->machine.environment;
    if (environment->texture)
        environment->texture(environment->data, instr, lane, sources, result);
}

static union ir_scalar combine(enum ir_atomic atomic, union ir_scalar old, union ir_scalar value,
                               union ir_scalar compared)
{
    static const enum ir_op ops[] = {
        [IR_ATOMIC_ADD] = IR_OP_IADD,  [IR_ATOMIC_FADD] = IR_OP_FADD, [IR_ATOMIC_AND] = IR_OP_IAND,
        [IR_ATOMIC_OR] = IR_OP_IOR,    [IR_ATOMIC_XOR] = IR_OP_IXOR,  [IR_ATOMIC_IMIN] = IR_OP_IMIN,
        [IR_ATOMIC_IMAX] = IR_OP_IMAX, [IR_ATOMIC_UMIN] = IR_OP_UMIN, [IR_ATOMIC_UMAX] = IR_OP_UMAX,
    };
    switch (atomic) {
    case IR_ATOMIC_EXCHANGE:
        return value;
    case IR_ATOMIC_COMPARE_EXCHANGE:
        return old.u == compared.u ? value : old;
    case IR_ATOMIC_INCREMENT_WRAP:
        return (union ir_scalar){.u = old.u >= value.u ? 0 : old.u + 1};
    case IR_ATOMIC_DECREMENT_WRAP:
        return (union ir_scalar){.u = old.u == 0 || old.u > value.u ? value.u : old.u - 1};
    default:
        return ir_evaluate(ops[atomic], (union ir_scalar[3]){old, value});
    }
}

static void access_buffer(const struct stage *stage, const struct ir_instr *instr, unsigned lane,
                          union ir_scalar result[4])
{
    struct ir_buffer buffer = {0};
    if (instr->buffer.shared)
        buffer = stage->shared;
    else if (instr->buffer.slot < IR_MAX_BUFFERS)
        buffer = stage->machine.environment->buffers[instr->buffer.slot];
    if (instr->op == IR_OP_BUFFER_SIZE) {
        result[0].u = buffer.size;
        return;
    }

    unsigned count = instr->op == IR_OP_BUFFER_STORE ? instr->sources[1].count : instr->type.count;
    uint64_t offset = source(stage, instr, 0, 0, lane).u;
    for (unsigned i = 0; buffer.data && i < count && offset + 4 <= buffer.size; i++, offset += 4) {
        char *place = (char *)buffer.data + offset;
        memcpy(&result[i], place, 4);
        if (instr->op == IR_OP_BUFFER_LOAD)
            continue;
        union ir_scalar value = source(stage, instr, 1, i, lane);
        if (instr->op == IR_OP_BUFFER_ATOMIC)
            value = combine(instr->buffer.atomic, result[0], value,
                            source(stage, instr, instr->source_count - 1, 0, lane));
        memcpy(place, &value, 4);
    }
}

static void run_in_lane(struct stage *stage, const struct ir_instr *instr, unsigned lane)
{
    const struct ir_environment *environment = stage->machine.environment;
    struct ir_invocation *invocation = &stage->invocations[lane];
    union ir_scalar computed[4] = {0};
    const union ir_scalar *result = computed;
    switch (instr->op) {
    case IR_OP_LOAD_INPUT:
        result = find_input(stage, instr, lane);
        break;
    case IR_OP_LOAD_SYSTEM:
        result = invocation->system[instr->system];
        break;
    case IR_OP_LOAD_UNIFORM:
        result = find_uniform(stage, instr, lane);
        break;
    case IR_OP_TEXTURE:
        sample(stage, instr, lane, computed);
        break;
    case IR_OP_STORE_OUTPUT:
        for (unsigned i = 0; i < instr->sources[0].count; i++)
            invocation->outputs[instr->port.slot][instr->port.component + i] =
                source(stage, instr, 0, i, lane);
        break;
    case IR_OP_DISCARD:
        invocation->discarded |= source(stage, instr, 0, 0, lane).u;
        stage->machine.discarded |= (uint32_t)invocation->discarded << lane;
        break;
    case IR_OP_EMIT_VERTEX:
        if (stage->emitted[lane]++ < stage->shader->properties.max_vertices &&
            environment->emit_vertex)
            environment->emit_vertex(environment->data, invocation);
        break;
    case IR_OP_END_PRIMITIVE:
        if (environment->end_primitive)
            environment->end_primitive(environment->data, invocation);
        break;
    default:
        access_buffer(stage, instr, lane, computed);
    }
    for (unsigned i = 0; result && i < instr->type.count; i++)
        ir_machine_row(&stage->machine, instr, i)[lane].u =
            instr->type.base == IR_BOOL ? result[i].u != 0 : result[i].u;
}

static void run_stage_op(struct ir_machine *machine, const struct ir_instr *instr)
{
    util_for_each_bit (lane, machine->active)
        run_in_lane(UTIL_CONTAINER(machine, struct stage, machine), instr, lane);
}

static void start(struct stage *stage, const struct ir_environment *environment, unsigned count,
                  void *memory)
{
    ir_machine_init(&stage->machine, stage->shader, IR_QUAD, (1u << count) - 1, memory);
    stage->machine.run_stage_op = run_stage_op;
    stage->machine.environment = environment;
}

bool ir_run(const struct ir_shader *shader, const struct ir_environment *environment,
            struct ir_invocation *invocations, unsigned count)
{
    if (count < 1 || count > IR_QUAD || shader->properties.lanes)
        util_fail(UTIL_INVALID, "ir_run() takes one to four invocations, and no kernel");
    struct util_arena *arena = util_arena_create();
    struct stage stage = {.shader = shader, .invocations = invocations};
    start(&stage, environment, count,
          util_arena_alloc(arena, 1, ir_machine_bytes(shader, IR_QUAD)));
    for (unsigned lane = 0; lane < count; lane++)
        invocations[lane].discarded = false;
    while (stage.machine.next)
        ir_machine_run(&stage.machine);
    util_arena_destroy(arena);
    return !stage.machine.exhausted;
}

static void set_system(struct ir_invocation *invocation, enum ir_system_value position,
                       enum ir_system_value extent, uint64_t number, const uint32_t size[3])
{
    for (unsigned axis = 0; axis < 3; number /= size[axis++]) {
        invocation->system[position][axis].u = (uint32_t)(number % size[axis]);
        invocation->system[extent][axis].u = size[axis];
    }
}

/* Each quad of threads runs to its next barrier in turn, so none passes one before all reach it. */
static bool run_block(struct stage *stages, unsigned count)
{
    for (bool running = true; running;) {
        running = false;
        for (unsigned i = 0; i < count; i++) {
            ir_machine_run(&stages[i].machine);
            if (stages[i].machine.exhausted)
                return false;
            running = running || stages[i].machine.next;
        }
    }
    return true;
}

static uint64_t volume(const uint32_t size[3])
{
    uint64_t product;
    return __builtin_mul_overflow((uint64_t)size[0] * size[1], size[2], &product) ? UINT64_MAX
                                                                                  : product;
}

bool ir_run_compute(const struct ir_shader *shader, const struct ir_environment *environment,
                    const uint32_t grid[3])
{
    uint32_t size[3];
    for (unsigned axis = 0; axis < 3; axis++)
        size[axis] = UTIL_MAX(shader->properties.block_size[axis], 1);
    if (volume(size) > IR_MAX_BLOCK_THREADS)
        util_fail(UTIL_LIMIT, "a block has more than %d threads", IR_MAX_BLOCK_THREADS);
    unsigned threads = (unsigned)volume(size), quads = UTIL_DIVIDE_UP(threads, IR_QUAD);

    struct util_arena *arena = util_arena_create();
    struct stage *stages = UTIL_NEW_ARRAY(arena, struct stage, quads);
    struct ir_invocation *invocations = UTIL_NEW_ARRAY(arena, struct ir_invocation, threads);
    size_t bytes = UTIL_ALIGN(ir_machine_bytes(shader, IR_QUAD), 16);
    char *memory = util_arena_alloc(arena, quads, bytes);
    uint32_t shared_bytes = shader->properties.shared_bytes;
    struct ir_buffer shared = {util_arena_alloc(arena, shared_bytes + (size_t)1, 1), shared_bytes};

    bool within_budget = true;
    for (uint64_t block = 0; within_budget && block < volume(grid); block++) {
        memset(shared.data, 0, shared.size);
        for (unsigned i = 0; i < threads; i++) {
            set_system(&invocations[i], IR_SYSTEM_THREAD_ID, IR_SYSTEM_BLOCK_SIZE, i, size);
            set_system(&invocations[i], IR_SYSTEM_BLOCK_ID, IR_SYSTEM_GRID_SIZE, block, grid);
        }
        for (unsigned i = 0; i < quads; i++) {
            stages[i] = (struct stage){
                .shader = shader, .invocations = &invocations[i * IR_QUAD], .shared = shared};
            start(&stages[i], environment, UTIL_MIN(threads - i * IR_QUAD, IR_QUAD),
                  memory + i * bytes);
        }
        within_budget = run_block(stages, quads);
    }
    util_arena_destroy(arena);
    return within_budget;
}
