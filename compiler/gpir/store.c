/*
 * Stores, and with them the allocation of registers. An instruction stores two pairs of components,
 * each to one register, output or temporary, and only what its own units give.
 */
#include "compiler/gpir/table.h"

struct request {
    struct gpir_value value;
    struct gpir_node *owner; /* takes a lane if it has none; NULL for an output */
    uint32_t output;
    struct gpir_value address; /* of a temporary */
};

static bool accepts(const struct gpir_word *word, unsigned component, struct gpir_store store)
{
    const struct gpir_store *present = &word->code.stores[component / 2];
    if (word->code.stored[component] != GPIR_NO_UNIT)
        return false;
    return word->code.stored[component ^ 1] == GPIR_NO_UNIT ||
           (present->index == store.index && present->varying == store.varying &&
            present->temporary == store.temporary);
}

/* The registers of results that will be read together with this one. */
static uint32_t companions(const struct gpir_node *node)
{
    uint32_t registers = 0;
    for (const struct gpir_edge *edge = node->edges; edge; edge = edge->next) {
        gpir_for_each_source (source, edge->to) {
            if (!edge->to->progress.done && source->kind == GPIR_RESULT &&
                source->node->progress.home)
                registers |= 1u << (source->node->progress.home - 1) / 4;
        }
    }
    return registers;
}

/* An instruction loads few registers, so what is born together or read together shares one. */
static int choose_lane(struct gpir_table *table, const struct gpir_node *node, unsigned time)
{
    const struct gpir_word *word = gpir_word_at(table, time);
    uint32_t wanted = companions(node);
    int best = -1, best_score = -1;
    /* All the registers that were never used are alike. */
    unsigned lanes = UTIL_MIN(4 * (table->marks.registers_used + 1), GPIR_LANES);
    for (unsigned lane = 0; lane < lanes; lane++) {
        if (table->marks.taken >> lane & 1 || table->lanes[lane].idle > time ||
            !accepts(word, lane % 4, (struct gpir_store){.index = lane / 4}))
            continue;
        bool shares_pair = word->code.stored[lane % 4 ^ 1] != GPIR_NO_UNIT;
        bool leaves_pair = !(table->marks.taken >> (lane ^ 1) & 1);
        int score = 8 * (int)(wanted >> lane / 4 & 1) + 4 * shares_pair +
                    2 * (lane / 4 == table->marks.last_register) + leaves_pair;
        if (score > best_score) {
            best = (int)lane;
            best_score = score;
        }
    }
    return best;
}

static bool set_store_address(struct gpir_table *table, struct gpir_value address, unsigned time)
{
    const struct gpir_word *word = gpir_word_at(table, time);
    if (gpir_free_unit(word, GPIR_SET_STORE_ADDRESS) == GPIR_NO_UNIT)
        return word->store_address && word->store_address == gpir_key(address);
    int source = gpir_route(table, address, time, false);
    if (source == GPIR_NO_SOURCE)
        return false;
    gpir_occupy(table, time, GPIR_COMPLEX_UNIT, GPIR_SET_STORE_ADDRESS, &source, 0)->store_address =
        gpir_key(address);
    return true;
}

static enum gpir_unit unit_with(const struct gpir_word *word, uint32_t key)
{
    for (unsigned unit = 0; key && unit < GPIR_NO_UNIT; unit++) {
        if (word->holds[unit] == key && gpir_unit_opcode(&word->code, unit) != GPIR_COMPLEX1)
            return unit;
    }
    return GPIR_NO_UNIT;
}

static void occupy_lane(struct gpir_table *table, struct gpir_node *owner, unsigned lane,
                        unsigned time)
{
    struct gpir_marks *marks = GPIR_CHANGE(table, &table->marks);
    marks->taken |= UINT64_C(1) << lane;
    marks->last_register = lane / 4;
    marks->registers_used = UTIL_MAX(marks->registers_used, lane / 4 + 1);
    *GPIR_CHANGE(table, &table->lanes[lane]) =
        (struct gpir_lane){time + GPIR_REGISTER_DELAY, time + 1};
    struct gpir_progress *progress = GPIR_CHANGE(table, &owner->progress);
    progress->home = lane + 1;
    progress->stored = time;
}

/* Returns 4 * vector + component, or -1. */
static int destination(struct gpir_table *table, const struct request *request, unsigned time)
{
    const struct gpir_node *owner = request->owner;
    if (!owner)
        return (int)request->output;
    if (owner->in_memory)
        return (int)(owner->index % 4);
    if (owner->progress.home)
        return table->lanes[owner->progress.home - 1].idle > time ? -1 : owner->progress.home - 1;
    return choose_lane(table, owner, time);
}

static bool store_at(struct gpir_table *table, const struct request *request, unsigned time,
                     bool moves)
{
    const struct gpir_word *word = gpir_word_at(table, time);
    uint32_t key = gpir_key(request->value);
    enum gpir_unit unit = unit_with(word, key);
    if (moves != (unit == GPIR_NO_UNIT))
        return false;
    int place = destination(table, request, time);
    struct gpir_store store = {!request->owner, request->owner && request->owner->in_memory,
                               (unsigned)place / 4};
    if (place < 0 || !accepts(word, place % 4, store) ||
        (store.temporary && !set_store_address(table, request->address, time)))
        return false;
    /* What is only on its way to an output may use the complex unit, whose results do not last. */
    if (moves)
        unit = gpir_move(table, request->value, time, request->value.kind != GPIR_RESULT, key);
    if (moves && unit == GPIR_NO_UNIT)
        unit = gpir_move(table, request->value, time, true, key);
    if (unit == GPIR_NO_UNIT)
        return false;

    struct gpir_instruction *code = &gpir_change_word(table, time)->code;
    code->stored[place % 4] = unit;
    code->stores[place % 4 / 2] = store;
    if (store.temporary && time + GPIR_MEMORY_DELAY > table->marks.memory_end)
        GPIR_CHANGE(table, &table->marks)->memory_end = time + GPIR_MEMORY_DELAY;
    if (!store.temporary && !store.varying)
        occupy_lane(table, request->owner, place, time);
    return true;
}

/* A unit that has the value already is better than a move. */
static int store_within(struct gpir_table *table, const struct request *request, unsigned first,
                        unsigned last)
{
    uint32_t mark = gpir_mark(table);
    for (unsigned moves = 0; moves < 2; moves++) {
        for (unsigned time = first; time <= last; time++) {
            if (store_at(table, request, time, moves))
                return (int)time;
            gpir_undo(table, mark);
        }
    }
    return -1;
}

int gpir_store(struct gpir_table *table, const struct gpir_node *node, unsigned first,
               unsigned last)
{
    table->floor = node->progress.floor;
    struct request request = {node->sources[0], node->variable, node->index, node->sources[1]};
    return store_within(table, &request, UTIL_MAX(first, node->progress.earliest), last);
}

bool gpir_save(struct gpir_table *table, struct gpir_node *node, unsigned last)
{
    unsigned first = gpir_result_time(node);
    struct request request = {.value = gpir_result(node), .owner = node};
    return store_within(table, &request, first, UTIL_MIN(first + 2, last)) >= 0;
}

void gpir_release(struct gpir_table *table, struct gpir_node *node)
{
    struct gpir_progress *progress = GPIR_CHANGE(table, &node->progress);
    if (--progress->uses || !progress->home)
        return;
    unsigned lane = progress->home - 1;
    progress->home = 0;
    GPIR_CHANGE(table, &table->marks)->taken &= ~(UINT64_C(1) << lane);
    GPIR_CHANGE(table, &table->lanes[lane])->ready = 0;
    if (progress->loaded || node->kind != GPIR_NODE_OPERATION)
        return;
    struct gpir_instruction *code = &gpir_change_word(table, progress->stored)->code;
    code->stored[lane % 4] = GPIR_NO_UNIT;
    if (code->stored[lane % 4 ^ 1] == GPIR_NO_UNIT)
        code->stores[lane % 4 / 2] = (struct gpir_store){0};
}
