/*
 * Spilling. A group that goes to memory is stored after each write and loaded before each read,
 * through registers that live for that one instruction. The groups that free the most for the
 * fewest transfers go first, and only if they are live where too much is.
 */
#include "compiler/backend/liveness.h"

#include <stdlib.h>

/* A group that lives no longer than this many positions for each access frees nothing. */
enum { SHORTEST_GAP = 4, LOOP_WEIGHT_SHIFT = 2, DEEPEST_WEIGHED_LOOP = 4 };

struct victim {
    uint32_t first;
    float worth;
};

struct spiller {
    struct backend_program *program;
    uint32_t original_count; /* registers from here on are the spiller's own */
    uint32_t *words;         /* for each of the others, one more than its word of memory, or 0 */
};

static int compare_victims(const void *left, const void *right)
{
    const struct victim *a = left, *b = right;
    if (a->worth != b->worth)
        return a->worth > b->worth ? -1 : 1;
    return a->first < b->first ? -1 : 1;
}

static struct backend_span *span_at(struct backend_instr *instr, unsigned index)
{
    return index < BACKEND_SOURCES ? &instr->sources[index] : &instr->result;
}

/* By group. What the hardware itself reads or writes must stay, and weighs 0. */
static float *weigh_accesses(const struct backend_program *program)
{
    const struct backend_register *registers = program->registers.items;
    float *weights = UTIL_NEW_ARRAY(program->arena, float, program->registers.count);
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        const struct backend_block *block = program->blocks.items[i];
        unsigned shift = LOOP_WEIGHT_SHIFT * UTIL_MIN(block->loop_depth, DEEPEST_WEIGHED_LOOP);
        for (uint32_t k = 0; k < block->instrs.count; k++) {
            for (unsigned index = 0; index <= BACKEND_SOURCES; index++) {
                const struct backend_span *span = span_at(block->instrs.items[k], index);
                if (span->count)
                    weights[registers[span->first].group] += (float)(span->count << shift);
            }
        }
    }
    for (uint32_t i = 0; i < program->inputs.count; i++)
        weights[registers[program->inputs.items[i].first].group] = 0;
    for (uint32_t i = 0; i < program->outputs.count; i++)
        weights[registers[program->outputs.items[i].first].group] = 0;
    return weights;
}

/* Adds the group to the pressure, and returns how many positions it covers. */
static uint32_t press(const struct backend_program *program, const struct backend_ranges *ranges,
                      uint32_t first, int *pressure, int change, int *peak)
{
    uint32_t covered = 0;
    for (uint32_t i = 0; i < program->registers.items[first].group_size; i++) {
        const struct backend_segment *segment = ranges->segments[first + i];
        for (; segment; segment = segment->next) {
            for (uint32_t at = segment->start; at < segment->end; at++)
                *peak = UTIL_MAX(*peak, pressure[at]), pressure[at] += change;
            covered += segment->end - segment->start;
        }
    }
    return covered;
}

/* Returns whether it found any. */
static bool choose_victims(struct spiller *spiller, int allowed)
{
    struct backend_program *program = spiller->program;
    struct backend_ranges ranges = backend_find_ranges(program, false);
    int *pressure = UTIL_NEW_ARRAY(program->arena, int, ranges.length), peak = 0;
    const float *weights = weigh_accesses(program);
    UTIL_ARRAY(struct victim) victims = {0};
    for (uint32_t first = 0; first < program->registers.count; first++) {
        const struct backend_register *entry = &program->registers.items[first];
        if (entry->group != first || entry->file)
            continue;
        uint32_t covered = press(program, &ranges, first, pressure, 1, &peak);
        if (first < spiller->original_count && weights[first] > 0 &&
            covered > SHORTEST_GAP * entry->group_size)
            UTIL_PUSH(program->arena, victims,
                      (struct victim){first, (float)covered / weights[first]});
    }
    if (victims.count)
        qsort(victims.items, victims.count, sizeof(struct victim), compare_victims);

    uint32_t before = program->spilled;
    for (uint32_t i = 0; i < victims.count; i++) {
        uint32_t first = victims.items[i].first;
        peak = 0;
        press(program, &ranges, first, pressure, 0, &peak);
        if (peak <= allowed)
            continue;
        press(program, &ranges, first, pressure, -1, &peak);
        for (uint32_t k = 0; k < program->registers.items[first].group_size; k++)
            spiller->words[first + k] = ++program->spilled;
    }
    return program->spilled != before;
}

static bool is_spilled(const struct spiller *spiller, struct backend_span span)
{
    return span.count && span.first < spiller->original_count && spiller->words[span.first];
}

/* Spans that start together stay together, so a result that must lie on a source still does. */
static void rename_spans(struct backend_program *program, struct backend_instr *instr,
                         uint32_t first)
{
    unsigned count = 0;
    for (unsigned i = 0; i <= BACKEND_SOURCES; i++) {
        if (span_at(instr, i)->first == first)
            count = UTIL_MAX(count, span_at(instr, i)->count);
    }
    unsigned alignment = program->registers.items[program->registers.items[first].group].alignment;
    uint32_t fresh = backend_add_registers(program, 0, count).first;
    while (1u << alignment >= 2 * count)
        alignment--;
    program->registers.items[fresh].alignment = alignment;
    for (unsigned i = 0; i <= BACKEND_SOURCES; i++) {
        if (span_at(instr, i)->count && span_at(instr, i)->first == first)
            span_at(instr, i)->first = fresh;
    }
}

static void transfer(const struct spiller *spiller, struct backend_block *block,
                     struct backend_span old, struct backend_span now, bool stores)
{
    struct backend_program *program = spiller->program;
    if (!is_spilled(spiller, old))
        return;
    backend_for_each_register (number, old) {
        struct backend_instr *instr = program->target->transfer(
            program, now.first + number - old.first, spiller->words[number] - 1, stores);
        UTIL_PUSH(program->arena, block->instrs, instr);
    }
}

static void rewrite_block(const struct spiller *spiller, struct backend_block *block)
{
    struct backend_instr **instrs = block->instrs.items;
    uint32_t count = block->instrs.count;
    block->instrs.items = NULL;
    block->instrs.count = block->instrs.capacity = 0;
    for (uint32_t i = 0; i < count; i++) {
        struct backend_instr *instr = instrs[i], old = *instr;
        for (unsigned k = 0; k <= BACKEND_SOURCES; k++) {
            if (is_spilled(spiller, *span_at(instr, k)))
                rename_spans(spiller->program, instr, span_at(instr, k)->first);
        }
        for (unsigned k = 0; k < BACKEND_SOURCES; k++) {
            bool loaded = false;
            for (unsigned earlier = 0; earlier < k; earlier++)
                loaded |= old.sources[earlier].first == old.sources[k].first &&
                          old.sources[earlier].count >= old.sources[k].count;
            if (!loaded)
                transfer(spiller, block, old.sources[k], instr->sources[k], false);
        }
        UTIL_PUSH(spiller->program->arena, block->instrs, instr);
        transfer(spiller, block, old.result, instr->result, true);
    }
}

const struct backend_file *backend_allocate_or_spill(struct backend_program *program)
{
    const struct backend_file *first = program->target->files, *full = backend_allocate(program);
    if (full != first)
        return full;
    struct spiller spiller = {program, program->registers.count,
                              UTIL_NEW_ARRAY(program->arena, uint32_t, program->registers.count)};
    /* Groups leave gaps and transfers need registers, so each round leaves more room. */
    for (int room = 2; full == first && room < 2 * first->size; room *= 2) {
        if (!choose_victims(&spiller, first->size - room))
            continue;
        for (uint32_t i = 0; i < program->blocks.count; i++)
            rewrite_block(&spiller, program->blocks.items[i]);
        backend_find_liveness(program);
        full = backend_allocate(program);
    }
    return full;
}
