/*
 * Backward data flow. Only an instruction that is needed makes its sources live, so dead cycles go
 * with the rest of the dead code.
 */
#include "compiler/backend/liveness.h"

/* Far more than any GPU has. It bounds the memory that a hopeless shader takes. */
enum { MAX_LIVE = 2048 };

void backend_set_init(struct backend_set *set, const struct backend_program *program)
{
    set->members = UTIL_NEW_ARRAY(program->arena, uint32_t, program->registers.count);
    set->positions = UTIL_NEW_ARRAY(program->arena, uint32_t, program->registers.count);
    set->count = 0;
}

static void gather_successors(const struct backend_program *program,
                              const struct backend_block *block, struct backend_set *live)
{
    live->count = 0;
    for (unsigned i = 0; i < 2; i++) {
        const struct backend_block *next = block->successors[i];
        for (uint32_t k = 0; next && k < next->live_in.count; k++)
            backend_set_add(live, next->live_in.items[k]);
    }
    for (uint32_t i = 0; !block->successors[0] && i < program->outputs.count; i++) {
        backend_for_each_register (number, program->outputs.items[i])
            backend_set_add(live, number);
    }
}

/* Returns whether the instruction is needed. */
static bool step_back(struct backend_instr *instr, struct backend_set *live, bool trim)
{
    bool needed = instr->flags & BACKEND_EFFECT;
    backend_for_each_register (number, instr->result) {
        if (backend_set_remove(live, number))
            needed = true;
        else if (trim && instr->flags & BACKEND_MASKED)
            instr->result.skipped |= 1u << (number - instr->result.first);
    }
    for (unsigned i = 0; needed && i < BACKEND_SOURCES; i++) {
        backend_for_each_register (number, instr->sources[i])
            backend_set_add(live, number);
    }
    return needed;
}

static void record(struct util_arena *arena, backend_register_list *list,
                   const struct backend_set *live)
{
    if (live->count > MAX_LIVE)
        util_fail(UTIL_LIMIT, "it keeps over %d values at once, which no GPU has registers for",
                  MAX_LIVE);
    list->count = 0;
    for (uint32_t i = 0; i < live->count; i++)
        UTIL_PUSH(arena, *list, live->members[i]);
}

static void sweep(struct backend_block *block, struct backend_set *live)
{
    uint32_t count = block->instrs.count, first_kept = count;
    for (uint32_t i = count; i--;) {
        if (step_back(block->instrs.items[i], live, true))
            block->instrs.items[--first_kept] = block->instrs.items[i];
    }
    block->instrs.count -= first_kept;
    for (uint32_t i = 0; i < block->instrs.count; i++)
        block->instrs.items[i] = block->instrs.items[first_kept + i];
}

void backend_find_liveness(struct backend_program *program)
{
    struct backend_set live;
    backend_set_init(&live, program);
    for (uint32_t i = 0; i < program->blocks.count; i++)
        program->blocks.items[i]->live_in.count = 0;

    /* The sets only grow, so their sizes show a change. */
    for (bool changed = program->blocks.count > 1; changed;) {
        changed = false;
        for (uint32_t i = program->blocks.count; i--;) {
            struct backend_block *block = program->blocks.items[i];
            gather_successors(program, block, &live);
            for (uint32_t k = block->instrs.count; k--;)
                step_back(block->instrs.items[k], &live, false);
            changed |= live.count != block->live_in.count;
            record(program->arena, &block->live_in, &live);
        }
    }
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        struct backend_block *block = program->blocks.items[i];
        gather_successors(program, block, &live);
        record(program->arena, &block->live_out, &live);
        sweep(block, &live);
        record(program->arena, &block->live_in, &live);
    }
}

struct range_builder {
    struct util_arena *arena;
    struct backend_segment **segments;
    struct backend_set live;
};

/* Segments are met from the last to the first. */
static void cover(struct range_builder *builder, uint32_t number, uint32_t start, uint32_t end)
{
    struct backend_segment *first = builder->segments[number];
    if (first && first->start <= end) {
        first->start = start;
        first->end = UTIL_MAX(first->end, end);
        return;
    }
    struct backend_segment *segment = UTIL_NEW(builder->arena, struct backend_segment);
    *segment = (struct backend_segment){first, start, end, number};
    builder->segments[number] = segment;
}

/* Returns the position at which the block starts. */
static uint32_t cover_block(struct range_builder *builder, const struct backend_block *block,
                            uint32_t end, bool holds)
{
    uint32_t start = end - 2 * block->instrs.count - 1;
    builder->live.count = 0;
    for (uint32_t i = 0; i < block->live_out.count; i++) {
        backend_set_add(&builder->live, block->live_out.items[i]);
        cover(builder, block->live_out.items[i], start, end);
    }
    for (uint32_t i = block->instrs.count; i--;) {
        const struct backend_instr *instr = block->instrs.items[i];
        uint32_t write = start + 2 * i + 1;
        backend_for_each_register (number, instr->result) {
            if (backend_set_remove(&builder->live, number))
                builder->segments[number]->start = write;
            else
                cover(builder, number, write, write + 1);
        }
        uint32_t release =
            holds && instr->hold ? UTIL_MIN(write + 2 * instr->hold + 1, end) : write;
        for (unsigned k = 0; k < BACKEND_SOURCES; k++) {
            backend_for_each_register (number, instr->sources[k]) {
                backend_set_add(&builder->live, number);
                cover(builder, number, start, release);
            }
        }
    }
    return start;
}

struct backend_ranges backend_find_ranges(const struct backend_program *program, bool holds)
{
    struct range_builder builder = {
        .arena = program->arena,
        .segments =
            UTIL_NEW_ARRAY(program->arena, struct backend_segment *, program->registers.count),
    };
    backend_set_init(&builder.live, program);
    uint32_t length = 1;
    for (uint32_t i = 0; i < program->blocks.count; i++)
        length += 2 * program->blocks.items[i]->instrs.count + 1;

    uint32_t position = length;
    for (uint32_t i = program->blocks.count; i--;)
        position = cover_block(&builder, program->blocks.items[i], position, holds);
    for (uint32_t i = 0; i < program->inputs.count; i++) {
        backend_for_each_register (number, program->inputs.items[i])
            cover(&builder, number, 0, 1);
    }
    return (struct backend_ranges){builder.segments, length};
}
