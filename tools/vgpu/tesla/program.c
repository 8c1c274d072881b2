/* A program's state, and the code cache, which holds instructions ready to run. */
#include "tools/vgpu/tesla/draw.h"

#define WARPS_OF_A_PROCESSOR 32
#define LOCAL_UNIT_BYTES 8
#define STACK_UNIT_ENTRIES 4
#define STACK_ENTRY_BYTES 8
#define MAX_SIZE_LOG 16

/*
 * How many units of local memory or of stack each warp has. It is 0 unless the submit lists room
 * for all warps. The method after the address is the logarithm of that number.
 */
static uint32_t units_of_a_warp(const struct tesla *gpu, enum nouveau_method method,
                                uint32_t unit_bytes)
{
    if (!tesla_is_written(gpu, method, 1) || !tesla_is_written(gpu, method + 1, 0))
        return 0;
    uint32_t units = 1u << UTIL_MIN(tesla_get(gpu, method + 1), MAX_SIZE_LOG);
    uint64_t address = tesla_address(gpu, method), clusters = 1;
    while (clusters < (uint64_t)__builtin_popcount(gpu->model->units & UINT16_MAX))
        clusters *= 2;
    uint64_t warps = clusters * __builtin_popcount(gpu->model->units >> 24) * WARPS_OF_A_PROCESSOR;
    const struct vgpu_binding *buffer = vgpu_binding_at(gpu->job, address);
    bool fits = buffer && buffer->access & VGPU_WRITE &&
                address + warps * units * unit_bytes <= buffer->address + buffer->size;
    return fits ? units : 0;
}

void tesla_open_program(struct tesla *gpu, struct tesla_program *program, enum tesla_stage stage)
{
    static const struct {
        uint16_t address, start, registers;
    } all[] = {{NOUVEAU_3D_VP_ADDRESS, NOUVEAU_3D_VP_START, NOUVEAU_3D_VP_REGISTERS},
               {NOUVEAU_3D_GP_ADDRESS, NOUVEAU_3D_GP_START, NOUVEAU_3D_GP_REGISTERS},
               {NOUVEAU_3D_FP_ADDRESS, NOUVEAU_3D_FP_START, NOUVEAU_3D_FP_REGISTERS}},
      *methods;
    bool computes = stage == TESLA_COMPUTE, vertex = stage == TESLA_VERTEX;
    methods = &all[tesla_bindings_of(stage)];
    program->stage = stage;
    program->code = vgpu_span(gpu->job, tesla_address(gpu, methods->address), VGPU_READ, "code");
    program->start = tesla_get(gpu, methods->start);
    program->register_count = tesla_get(gpu, methods->registers);
    program->output_count =
        stage >= TESLA_FRAGMENT
            ? 0
            : tesla_get(gpu, vertex ? NOUVEAU_3D_VP_RESULTS : NOUVEAU_3D_GP_RESULTS);
    program->input_count = program->banks_open = program->textures_open = program->globals_open = 0;
    program->zero_wins = !computes && tesla_field(gpu, NOUVEAU_3D_ARITHMETIC_ZERO_WINS);
    program->local_bytes =
        LOCAL_UNIT_BYTES *
        units_of_a_warp(gpu, computes ? NOUVEAU_COMPUTE_LOCAL_ADDRESS : NOUVEAU_3D_LOCAL_ADDRESS,
                        LOCAL_UNIT_BYTES * TESLA_LANES);
    program->stack_entries =
        STACK_UNIT_ENTRIES *
        units_of_a_warp(gpu, computes ? NOUVEAU_COMPUTE_STACK_ADDRESS : NOUVEAU_3D_STACK_ADDRESS,
                        STACK_UNIT_ENTRIES * STACK_ENTRY_BYTES);
    if (program->register_count > NV50_REGISTERS ||
        program->output_count > (vertex ? TESLA_SLOTS : TESLA_RESULTS))
        tesla_violation(gpu, "the program declares too many registers or results");
}

void tesla_close_program(struct tesla *gpu, const struct tesla_program *program,
                         const struct vgpu_ranges *targets)
{
    util_for_each_bit (unit, program->textures_open) {
        const struct tesla_texture *image = &program->textures[unit];
        for (unsigned i = 0; i < image->texture.level_count; i++) {
            const struct vgpu_level *level = &image->texture.levels[i];
            if (level->memory.data &&
                !vgpu_ranges_overlap(targets, level->address, image->sizes[i])) {
                tesla_cache_read(gpu, TESLA_TEXEL_CACHE, level->address, image->sizes[i]);
                vgpu_ranges_add(&gpu->sampled, level->address, image->sizes[i]);
            }
        }
    }
    util_for_each_bit (bank, program->globals_open) {
        const struct tesla_global *global = &program->globals[bank];
        if (global->written && global->surface.linear)
            tesla_cache_write(gpu, global->surface.memory.address,
                              UTIL_MIN(global->limit, global->surface.memory.size));
    }
}

static struct tesla_source find_source(const struct tesla_operation *operation, char letter,
                                       bool narrow)
{
    const struct nv50_instruction *instruction = &operation->instruction;
    const uint32_t *parts = instruction->parts;
    bool immediate = instruction->size == NV50_WITH_IMMEDIATE;
    bool shared = operation->stage == TESLA_COMPUTE && parts[NV50_A_IS_INPUT];
    /* Beside an immediate, the bit for an input has to stand for a vertex too. */
    bool vertex = parts[NV50_A_IS_VERTEX] ||
                  (operation->stage == TESLA_GEOMETRY && immediate && parts[NV50_ADDRESS]);
    if (letter == 's' || letter == 'm')
        letter = (char)(instruction->size == NV50_LONG ? 'c' : letter == 's' ? 'b' : 'd');
    struct tesla_source source = {TESLA_FROM_REGISTER,
                                  parts[letter == 'd' ? NV50_DEST : NV50_A + letter - 'a'],
                                  parts[NV50_ADDRESS], narrow};
    if (immediate && letter == (instruction->opcode == NV50_MOVE ? 'a' : 'b')) {
        source.file = TESLA_FROM_NUMBER;
        source.number = parts[NV50_IMMEDIATE] & (narrow ? 0xffff : UINT32_MAX);
    } else if (letter == 'b' &&
               (parts[NV50_B_IS_NUMBER] || instruction->opcode == NV50_TO_ADDRESS)) {
        source.file = TESLA_FROM_NUMBER;
    } else if (letter == 'a' && (vertex || parts[NV50_A_IS_INPUT])) {
        source.file = vertex ? TESLA_FROM_VERTEX : shared ? TESLA_FROM_SHARED : TESLA_FROM_INPUT;
    } else if ((letter == 'b' && parts[NV50_B_IS_CONSTANT]) ||
               (letter == 'c' && parts[NV50_C_IS_CONSTANT])) {
        source.file = TESLA_FROM_CONSTANT;
        source.address = shared || vertex ? 0 : source.address;
    }
    return source;
}

static void find_sources(struct tesla_operation *operation)
{
    const uint32_t *parts = operation->instruction.parts;
    enum nv50_opcode opcode = operation->instruction.opcode;
    bool narrow = nv50_find_halves(&operation->instruction, &operation->narrow_result);
    for (const char *letter = nv50_opcodes[opcode].operands; *letter; letter++) {
        bool unused = opcode == NV50_INTERPOLATE
                          ? !parts[NV50_PERSPECTIVE]
                          : opcode == NV50_ATOMIC && *letter == 'c' &&
                                parts[NV50_FUNCTION] != NV50_ATOMIC_COMPARE_EXCHANGE;
        if (strchr("abcgsm", *letter) && !unused)
            operation->sources[operation->source_count++] =
                find_source(operation, (char)(*letter == 'g' ? 'a' : *letter),
                            *letter == 'm' ? operation->narrow_result : narrow);
    }
}

/* Which stages and chipsets have an instruction: envytools, "Tesla CUDA ISA". */
static void check_available(const struct tesla *gpu, const struct tesla_operation *operation)
{
    const struct nv50_instruction *instruction = &operation->instruction;
    const uint32_t *parts = instruction->parts;
    enum tesla_stage stage = operation->stage, only = stage;
    uint32_t chipset = 0;
    switch (instruction->opcode) {
    case NV50_LOAD_SHARED:
    case NV50_REDUCE:
    case NV50_ATOMIC:
        chipset = 0x84;
        /* fall through */
    case NV50_STORE_SHARED ... NV50_STORE_GLOBAL:
    case NV50_BARRIER:
        only = TESLA_COMPUTE;
        break;
    case NV50_EMIT:
    case NV50_RESTART:
        only = TESLA_GEOMETRY;
        break;
    case NV50_INTERPOLATE:
    case NV50_DISCARD:
        only = TESLA_FRAGMENT;
        break;
    case NV50_GATHER ... NV50_PREPARE_CUBE:
        chipset = 0xa3;
        break;
    default:
        break;
    }
    bool input_with_immediate = parts[NV50_A_IS_INPUT] && instruction->size == NV50_WITH_IMMEDIATE;
    if (only != stage || (parts[NV50_A_IS_VERTEX] && stage != TESLA_GEOMETRY) ||
        (input_with_immediate && stage == TESLA_VERTEX))
        tesla_violation(gpu, "a %s program has no such instruction", tesla_stage_names[stage]);
    if (gpu->model->chipset < (parts[NV50_LOCK] ? 0xa0 : chipset))
        tesla_violation(gpu, "nv%x has no such instruction", gpu->model->chipset);
}

const struct tesla_operation *tesla_fetch(struct tesla *gpu, const struct tesla_program *program,
                                          uint32_t position)
{
    uint64_t address = program->code.address + position;
    size_t line = position / 4 + program->stage * TESLA_CACHED_OPERATIONS / 4;
    struct tesla_operation *operation = &gpu->draw->code_cache[line % TESLA_CACHED_OPERATIONS];
    uint32_t words[2] = {0}, again[2];
    memcpy(words, vgpu_span_at(gpu->job, &program->code, position, 4), 4);
    if (nv50_word_count(words[0]) == 2)
        memcpy(words, vgpu_span_at(gpu->job, &program->code, position, 8), 8);
    if (operation->address == address && operation->stage == program->stage &&
        words[0] == operation->words[0] && words[1] == operation->words[1]) {
        operation->code_flushes = gpu->code_flushes;
        return gpu->operation = operation;
    }

    gpu->operation = NULL;
    if (operation->address == address && operation->code_flushes == gpu->code_flushes)
        tesla_violation(gpu, "the code at 0x%x changed without CODE_CB_FLUSH", position);
    if (position % (4 * nv50_word_count(words[0])))
        tesla_violation(gpu, "the instruction at 0x%x is not aligned", position);
    *operation = (struct tesla_operation){.code_flushes = gpu->code_flushes,
                                          .words = {words[0], words[1]},
                                          .position = position,
                                          .stage = program->stage};
    const struct nv50_instruction *instruction = &operation->instruction;
    if (!nv50_decode(words, &operation->instruction) ||
        nv50_condition_holds(instruction->parts[NV50_CONDITION], 0) < 0)
        tesla_violation(gpu, "the instruction %08x %08x at 0x%x is unknown", words[0], words[1],
                        position);
    gpu->operation = operation;
    if (!nv50_encode(instruction, again) || memcmp(words, again, sizeof(words)) != 0)
        tesla_violation(gpu, "encoding the instruction again gives other bits");
    for (unsigned flags = 0; flags < 16; flags++)
        if (nv50_condition_holds(instruction->parts[NV50_CONDITION], flags))
            operation->passing_flags |= 1 << flags;
    check_available(gpu, operation);
    find_sources(operation);
    if (gpu->job->covers)
        tesla_cover_instruction(instruction);
    operation->address = address;
    return operation;
}
