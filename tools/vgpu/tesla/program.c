/* The code cache, and the control flow of a warp. */
#include "tools/vgpu/tesla/draw.h"

#define STACK_DEPTH 1024
#define MAX_STEPS (1u << 24)

void tesla_open_program(struct tesla *gpu, struct tesla_program *program, enum tesla_stage stage)
{
    bool vertex = stage == TESLA_VERTEX;
    uint64_t address = tesla_address(gpu, vertex ? NOUVEAU_3D_VP_ADDRESS : NOUVEAU_3D_FP_ADDRESS);
    program->stage = stage;
    program->code = vgpu_span(gpu->job, address, VGPU_READ, "code");
    program->start = tesla_get(gpu, vertex ? NOUVEAU_3D_VP_START : NOUVEAU_3D_FP_START);
    program->register_count =
        tesla_get(gpu, vertex ? NOUVEAU_3D_VP_REGISTERS : NOUVEAU_3D_FP_REGISTERS);
    program->output_count = vertex ? tesla_get(gpu, NOUVEAU_3D_VP_RESULTS) : 0;
    program->input_count = program->banks_open = program->textures_open = 0;
    program->zero_wins = tesla_field(gpu, NOUVEAU_3D_ARITHMETIC_ZERO_WINS);
    if (program->register_count > NV50_REGISTERS || program->output_count > TESLA_SLOTS)
        tesla_violation(gpu, "the program declares too many registers or results");
}

static void find_widths(struct tesla_operation *operation)
{
    const struct nv50_instruction *instruction = &operation->instruction;
    bool narrow = !instruction->parts[NV50_WIDE];
    switch (instruction->opcode) {
    case NV50_MULTIPLY:
    case NV50_MULTIPLY_ADD:
        operation->narrow_sources = true;
        break;
    case NV50_LOGIC:
        narrow &= instruction->size == NV50_LONG;
        /* fall through */
    case NV50_MOVE:
    case NV50_ADD:
    case NV50_DIFFERENCE_ADD ... NV50_SHIFT_RIGHT:
        operation->narrow_sources = operation->narrow_result = narrow;
        break;
    case NV50_INTEGER_TO_INTEGER ... NV50_FLOAT_TO_FLOAT:
        operation->narrow_sources = !(instruction->parts[NV50_TYPE] & NV50_FROM_WIDE);
        operation->narrow_result = narrow;
        break;
    default:
        break;
    }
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
    if (operation->address == address && !memcmp(words, operation->words, sizeof(words))) {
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
    find_widths(operation);
    gpu->opcodes_used[instruction->opcode] = true;
    operation->address = address;
    return operation;
}

/* Threads that wait, and where they go on. The kind is the opcode that made the entry. */
struct entry {
    enum nv50_opcode kind;
    uint32_t lanes, position;
};

struct flow {
    struct tesla *gpu;
    uint32_t lanes, position;
    unsigned depth;
    struct entry stack[STACK_DEPTH];
};

static void push(struct flow *flow, enum nv50_opcode kind, uint32_t lanes, uint32_t position)
{
    if (flow->depth == STACK_DEPTH)
        tesla_violation(flow->gpu, "the stack of control flow overflows");
    flow->stack[flow->depth++] = (struct entry){kind, lanes, position};
}

/* Stops threads until the nearest entry of this kind. If there is none, they have ended. */
static bool leave(struct flow *flow, uint32_t lanes, enum nv50_opcode kind)
{
    flow->lanes &= ~lanes;
    for (unsigned i = flow->depth; i--;) {
        if (flow->stack[i].kind == kind)
            return true;
        flow->stack[i].lanes &= ~lanes;
    }
    return false;
}

static uint32_t whole_quads(uint32_t lanes)
{
    return ((lanes | lanes >> 1 | lanes >> 2 | lanes >> 3) & 0x11111111) * 0xf;
}

static void step(struct tesla_warp *warp, struct flow *flow,
                 const struct tesla_operation *operation)
{
    const uint32_t *parts = operation->instruction.parts;
    uint32_t lanes = flow->lanes;
    if (operation->passing_flags != UINT16_MAX)
        tesla_for_lanes (lane)
            if (!(operation->passing_flags >> warp->flags[parts[NV50_FLAGS_IN]][lane].u & 1))
                lanes &= ~(1u << lane);
    flow->position += 4 * nv50_word_count(operation->words[0]);
    switch (operation->instruction.opcode) {
    case NV50_NOP:
        break;
    case NV50_DISCARD:
        if (warp->program->stage != TESLA_FRAGMENT ||
            !tesla_field(warp->gpu, NOUVEAU_3D_FP_CONTROL_DISCARDS))
            tesla_violation(warp->gpu, "FP_CONTROL does not allow a discard");
        /* A pixel goes on for the derivatives of the others in its quad. */
        warp->discarded |= lanes;
        leave(flow, ~whole_quads(~warp->discarded), NV50_NOP);
        break;
    case NV50_BRANCH:
        /* Discarded pixels keep no loop going by themselves. */
        if (parts[NV50_TARGET] < flow->position && !(lanes & ~warp->discarded)) {
            leave(flow, lanes, NV50_NOP);
            break;
        }
        if (!lanes)
            break;
        if (lanes != flow->lanes)
            push(flow, NV50_BRANCH, flow->lanes & ~lanes, flow->position);
        flow->lanes = lanes;
        flow->position = parts[NV50_TARGET];
        break;
    case NV50_CALL:
        push(flow, NV50_RETURN_AT, lanes, flow->position);
        flow->position = parts[NV50_TARGET];
        break;
    case NV50_RETURN_AT:
    case NV50_BREAK_AT:
    case NV50_JOIN_AT:
        push(flow, operation->instruction.opcode, lanes, parts[NV50_TARGET]);
        break;
    case NV50_RETURN:
        leave(flow, lanes, NV50_RETURN_AT);
        break;
    case NV50_BREAK:
        if (!leave(flow, lanes, NV50_BREAK_AT))
            tesla_violation(warp->gpu, "there is no loop to leave");
        break;
    case NV50_QUADS_ON:
        push(flow, NV50_QUADS_ON, lanes, 0);
        flow->lanes = whole_quads(lanes);
        break;
    case NV50_QUADS_OFF:
        if (!flow->depth || flow->stack[flow->depth - 1].kind != NV50_QUADS_ON)
            tesla_violation(warp->gpu, "there is no quadon to undo");
        flow->lanes = flow->stack[--flow->depth].lanes;
        break;
    default:
        if (lanes)
            tesla_execute(warp, operation, lanes & parts[NV50_LANES] * 0x11111111);
    }
    if (parts[NV50_EXIT])
        leave(flow, flow->lanes, NV50_NOP);
}

uint64_t tesla_run_warp(struct tesla_warp *warp, uint32_t lanes)
{
    struct flow flow;
    uint64_t count = 0;
    flow.gpu = warp->gpu;
    flow.lanes = lanes;
    flow.position = warp->program->start;
    flow.depth = 0;
    warp->discarded = 0;
    for (uint32_t steps = 0; flow.lanes || flow.depth; steps++) {
        bool joined = false;
        if (steps == MAX_STEPS)
            vgpu_hang(warp->gpu->job, "a program does not end");
        if (!flow.lanes) {
            const struct entry *entry = &flow.stack[--flow.depth];
            flow.lanes = entry->lanes;
            flow.position = entry->position;
            joined = entry->kind == NV50_JOIN_AT;
            if (!flow.lanes)
                continue;
        }
        const struct tesla_operation *operation =
            tesla_fetch(warp->gpu, warp->program, flow.position);
        if (operation->instruction.parts[NV50_JOIN] && !joined) {
            if (!leave(&flow, flow.lanes, NV50_JOIN_AT))
                tesla_violation(warp->gpu, "there is no joinat for this join");
            continue;
        }
        count += (unsigned)__builtin_popcount(flow.lanes);
        step(warp, &flow, operation);
    }
    warp->gpu->operation = NULL;
    return count;
}
