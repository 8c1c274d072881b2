/* The control flow of a warp: its stack, and the loop over instructions. */
#include "tools/vgpu/tesla/shader.h"

#define MAX_STEPS (1u << 24)

static void push(struct tesla_warp *warp, enum nv50_opcode kind, uint32_t lanes, uint32_t position)
{
    struct tesla_flow *flow = &warp->flow;
    if (flow->depth >= warp->program->stack_entries)
        tesla_objection(warp->gpu, "the stack of control flow has only %u entries",
                        warp->program->stack_entries);
    if (flow->depth == TESLA_STACK_ENTRIES)
        tesla_violation(warp->gpu, "the stack of control flow overflows");
    flow->stack[flow->depth++] = (struct tesla_entry){kind, lanes, position};
}

/* Stops threads until the nearest entry of this kind. If there is none, they have ended. */
static bool leave(struct tesla_flow *flow, uint32_t lanes, enum nv50_opcode kind)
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

static uint32_t passing_lanes(struct tesla_warp *warp, const struct tesla_operation *operation)
{
    if (operation->passing_flags == UINT16_MAX || !operation->passing_flags)
        return operation->passing_flags ? UINT32_MAX : 0;
    const union vgpu_value *flags =
        tesla_read_flags(warp, operation->instruction.parts[NV50_FLAGS_IN]);
    uint32_t lanes = 0;
    tesla_for_lanes (lane)
        lanes |= (operation->passing_flags >> flags[lane].u & 1u) << lane;
    return lanes;
}

static void step(struct tesla_warp *warp, const struct tesla_operation *operation)
{
    struct tesla_flow *flow = &warp->flow;
    const uint32_t *parts = operation->instruction.parts;
    uint32_t lanes = flow->lanes & passing_lanes(warp, operation);
    flow->position += 4 * nv50_word_count(operation->words[0]);
    switch (operation->instruction.opcode) {
    case NV50_NOP:
        break;
    case NV50_DISCARD:
        if (!tesla_field(warp->gpu, NOUVEAU_3D_FP_CONTROL_DISCARDS))
            tesla_violation(warp->gpu, "FP_CONTROL does not allow a discard");
        /* A pixel goes on for the derivatives of the others in its quad. */
        warp->discarded |= lanes;
        leave(flow, ~whole_quads(~warp->discarded), NV50_NOP);
        break;
    case NV50_EMIT:
    case NV50_RESTART:
        warp->emit(warp, lanes, operation->instruction.opcode == NV50_RESTART);
        break;
    case NV50_BARRIER:
        if (parts[NV50_BANK] >= warp->program->block->barrier_count)
            tesla_violation(warp->gpu, "BLOCK_ALLOCATION has no barrier %u", parts[NV50_BANK]);
        warp->barrier = parts[NV50_BANK] + 1;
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
            push(warp, NV50_BRANCH, flow->lanes & ~lanes, flow->position);
        flow->lanes = lanes;
        flow->position = parts[NV50_TARGET];
        break;
    case NV50_CALL:
        push(warp, NV50_RETURN_AT, lanes, flow->position);
        flow->position = parts[NV50_TARGET];
        break;
    case NV50_RETURN_AT:
    case NV50_BREAK_AT:
    case NV50_JOIN_AT:
        push(warp, operation->instruction.opcode, lanes, parts[NV50_TARGET]);
        break;
    case NV50_RETURN:
        leave(flow, lanes, NV50_RETURN_AT);
        break;
    case NV50_BREAK:
        if (!leave(flow, lanes, NV50_BREAK_AT))
            tesla_violation(warp->gpu, "there is no loop to leave");
        break;
    case NV50_QUADS_ON:
        push(warp, NV50_QUADS_ON, lanes, 0);
        flow->lanes = whole_quads(lanes);
        break;
    case NV50_QUADS_OFF:
        if (!flow->depth || flow->stack[flow->depth - 1].kind != NV50_QUADS_ON)
            tesla_violation(warp->gpu, "there is no quadon to undo");
        flow->lanes = flow->stack[--flow->depth].lanes;
        break;
    default:
        tesla_execute(warp, operation, lanes & parts[NV50_LANES] * 0x11111111);
    }
    if (parts[NV50_EXIT])
        leave(flow, flow->lanes, NV50_NOP);
}

uint64_t tesla_resume_warp(struct tesla_warp *warp)
{
    struct tesla_flow *flow = &warp->flow;
    uint64_t count = 0;
    warp->barrier = 0;
    while ((flow->lanes || flow->depth) && !warp->barrier) {
        bool joined = false;
        if (++flow->steps == MAX_STEPS)
            vgpu_hang(warp->gpu->job, "a program does not end");
        vgpu_watch(warp->gpu->job);
        if (!flow->lanes) {
            const struct tesla_entry *entry = &flow->stack[--flow->depth];
            flow->lanes = entry->lanes;
            flow->position = entry->position;
            joined = entry->kind == NV50_JOIN_AT;
            if (!flow->lanes)
                continue;
        }
        const struct tesla_operation *operation =
            tesla_fetch(warp->gpu, warp->program, flow->position);
        if (operation->instruction.parts[NV50_JOIN] && !joined) {
            if (!leave(flow, flow->lanes, NV50_JOIN_AT))
                tesla_violation(warp->gpu, "there is no joinat for this join");
            continue;
        }
        count +=
            flow->lanes == UINT32_MAX ? TESLA_LANES : (unsigned)__builtin_popcount(flow->lanes);
        step(warp, operation);
    }
    warp->gpu->operation = NULL;
    return count;
}

uint64_t tesla_run_warp(struct tesla_warp *warp, uint32_t lanes)
{
    warp->flow.lanes = lanes;
    warp->flow.position = warp->program->start;
    warp->flow.depth = warp->flow.steps = warp->discarded = 0;
    warp->written = (struct tesla_written){.registers[0] = warp->program->stage == TESLA_COMPUTE};
    return tesla_resume_warp(warp);
}
