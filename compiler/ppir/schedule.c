/*
 * Packs each block into instructions, from its end. Going backwards, a lookup or load is placed
 * after its readers, when it is known whether they can all take it from the pipeline register, and
 * a value is made as late as it can be.
 *
 * An instruction takes the most urgent node that still fits, until none does. Whether one fits is
 * decided by seating all the members again, so an early choice of unit never keeps a node out.
 */
#include "compiler/ppir/compile.h"

#include <string.h>

enum { MAX_MEMBERS = 10 };

#define SLOT(name) (1u << PPIR_SLOT_##name)
#define VECTOR_SLOTS (SLOT(VECTOR_MULTIPLY) | SLOT(VECTOR_ADD))
#define SCALAR_SLOTS (SLOT(SCALAR_MULTIPLY) | SLOT(SCALAR_ADD))

struct member {
    struct ppir_node *node;
    uint16_t choices;
    uint8_t slot;
    /* The edges to it from the members before it, which are later in the program. */
    uint8_t link_count;
    struct link {
        uint8_t member, kind, source;
    } links[4 * MAX_MEMBERS];
};

struct word {
    struct member members[MAX_MEMBERS + 1];
    unsigned count;
    unsigned reserved; /* slots that are not any member's `slot`, but taken */
    struct ppir_pool pool;
    const struct ppir_node *select; /* whose condition the scalar multiplier gives */
};

/* Words count from 1, and from the block's end. */
struct progress {
    uint32_t waiting; /* followers that are not placed */
    uint32_t word, tried, piped_word;
    uint8_t kept, piped; /* lanes read from a register; and from the pipeline, in `piped_word` */
};

struct scheduler {
    struct ppir_program *program;
    struct ppir_policy policy;
    struct ppir_block *block;
    struct progress *progress; /* by position */
    uint8_t *live;             /* by register: a mask of cells */
    uint64_t *ready; /* a bit for each position that is not placed, but whose followers are */
    int pressure;
    uint32_t number, left; /* of this word; one more than the last position that is not placed */
    struct word word;
};

static bool takes_pipeline(const struct ppir_node *reader, const struct ppir_edge *edge)
{
    unsigned opcode = reader->action.opcode;
    return edge->kind == PPIR_READS && edge->source < PPIR_SOURCES &&
           ppir_is_fetch(edge->earlier) && reader->sources[edge->source].producer &&
           (opcode < PPIR_OPCODE_COUNT || opcode >= PPIR_DISCARD);
}

/* ---- Seating ---- */

static bool is_in_order(const struct word *word, const struct member *member, enum ppir_slot slot)
{
    for (unsigned i = 0; i < member->link_count; i++) {
        struct link link = member->links[i];
        const struct member *later = &word->members[link.member];
        unsigned mine = link.kind == PPIR_OVERWRITES
                            ? ppir_read_point(member->node, slot, link.source)
                            : ppir_write_point(slot);
        unsigned theirs = link.kind == PPIR_READS
                              ? ppir_read_point(later->node, later->slot, link.source)
                              : ppir_write_point(later->slot);
        if (mine + (link.kind == PPIR_READS || link.kind == PPIR_REPLACES) > theirs)
            return false;
    }
    return true;
}

/* Late and narrow units first. Recursion is as deep as the word has members. */
static bool seat(struct word *word, unsigned index, unsigned count, unsigned taken)
{
    if (index == count)
        return true;
    struct member *member = &word->members[index];
    unsigned before = member->slot;
    for (unsigned free = member->choices & ~taken; free;) {
        unsigned slot = 31 - __builtin_clz(free);
        free &= ~(1u << slot);
        member->slot = slot;
        if (is_in_order(word, member, slot) && seat(word, index + 1, count, taken | 1u << slot))
            return true;
    }
    member->slot = before;
    return false;
}

static bool link_member(const struct word *word, struct member *member)
{
    member->link_count = 0;
    for (unsigned m = 0; m < word->count; m++) {
        const struct ppir_node *later = word->members[m].node;
        for (uint32_t i = 0; i < later->edges.count; i++) {
            const struct ppir_edge *edge = &later->edges.items[i];
            if (edge->earlier != member->node || takes_pipeline(later, edge))
                continue;
            if (member->link_count == UTIL_COUNT(member->links))
                return false;
            member->links[member->link_count++] = (struct link){m, edge->kind, edge->source};
        }
    }
    return true;
}

static bool same_condition(const struct ppir_node *a, const struct ppir_node *b)
{
    bool same = a->action.test == b->action.test;
    for (unsigned k = 2; k < PPIR_SOURCES; k++) {
        const struct ppir_operand *x = &a->sources[k], *y = &b->sources[k];
        same = same && x->immediate == y->immediate && x->items[0] == y->items[0] &&
               x->absolute == y->absolute && x->negate == y->negate;
    }
    return same;
}

static unsigned lanes_to_keep(const struct scheduler *scheduler, const struct ppir_node *node)
{
    const struct progress *progress = &scheduler->progress[node->position];
    if (!ppir_is_fetch(node))
        return (1u << node->count) - 1;
    return node->escaping | progress->kept |
           (progress->piped_word == scheduler->number ? 0 : progress->piped);
}

static bool try_node(struct scheduler *scheduler, struct ppir_node *node)
{
    struct word *word = &scheduler->word;
    struct member *member = &word->members[word->count];
    struct ppir_pool pool = word->pool;
    unsigned opcode = node->action.opcode, written = lanes_to_keep(scheduler, node), extra = 0;
    member->node = node;
    member->choices = node->slots;
    if (ppir_is_fetch(node) && written) {
        extra = node->slots;
        member->choices = VECTOR_SLOTS | (written & (written - 1) ? 0 : SCALAR_SLOTS);
    }
    if (opcode == PPIR_SAMPLE)
        extra |= SLOT(VARYING);
    if (opcode == PPIR_SELECT && !(word->select && same_condition(word->select, node)))
        extra |= SLOT(SCALAR_MULTIPLY);
    if (extra & word->reserved || (opcode == PPIR_LOAD && pool.counts[PPIR_BANK_UNIFORM]))
        return false;
    pool.loads |= opcode == PPIR_LOAD;
    for (unsigned k = 0; k < PPIR_SOURCES; k++) {
        if (node->sources[k].immediate &&
            !ppir_pool_add(&pool, scheduler->program->uniforms, &node->sources[k]))
            return false;
    }
    unsigned taken = word->reserved | extra, seats = 0;
    for (unsigned m = 0; m < word->count; m++)
        seats |= 1u << word->members[m].slot;
    if (!link_member(word, member) ||
        !((!(seats & taken) && seat(word, word->count, word->count + 1, seats | taken)) ||
          seat(word, 0, word->count + 1, taken)))
        return false;
    word->count++;
    word->reserved |= extra;
    word->pool = pool;
    word->select = opcode == PPIR_SELECT ? node : word->select;
    node->written = written;
    return true;
}

/* ---- Pressure ---- */

static int set_live(struct scheduler *scheduler, uint32_t number, unsigned cells)
{
    /* The cell beside three others is seldom of use. */
    static const int8_t room[16] = {0, 1, 1, 2, 1, 2, 2, 4, 1, 2, 2, 4, 2, 4, 4, 4};
    int growth = room[cells] - room[scheduler->live[number]];
    scheduler->live[number] = cells;
    return growth;
}

static unsigned mask_of(const uint32_t *cells, unsigned count)
{
    unsigned mask = 0;
    for (unsigned i = 0; i < count; i++)
        mask |= 1u << cells[i] % 4;
    return mask;
}

/* Returns by how much more is alive before the node than after it. */
static int pass_node(struct scheduler *scheduler, const struct ppir_node *node, bool for_good)
{
    uint32_t numbers[PPIR_SOURCES + 1], count = 0;
    uint8_t before[PPIR_SOURCES + 1];
    int growth = 0;
    for (unsigned k = 0; k <= PPIR_SOURCES; k++) {
        const uint32_t *cells = k ? node->sources[k - 1].items : node->results;
        unsigned mask = mask_of(cells, k ? ppir_cells_read(&node->sources[k - 1]) : node->count);
        if (!mask)
            continue;
        numbers[count] = cells[0] / 4;
        unsigned old = before[count] = scheduler->live[numbers[count]];
        growth += set_live(scheduler, numbers[count++], k ? old | mask : old & ~mask);
    }
    while (!for_good && count--)
        scheduler->live[numbers[count]] = before[count];
    return growth;
}

/* ---- Choosing ---- */

static uint32_t urgency(const struct scheduler *scheduler, const struct ppir_node *node)
{
    if (node->action.opcode == PPIR_BRANCH)
        return UINT32_MAX;
    /* Now it needs no move. */
    if (ppir_is_fetch(node) && !lanes_to_keep(scheduler, node))
        return UINT32_MAX - 1;
    return scheduler->policy.by_depth ? node->depth : 0;
}

static void make_ready(struct scheduler *scheduler, uint32_t position)
{
    scheduler->ready[position / 64] |= UINT64_C(1) << position % 64;
}

/* The last ready position from `first` and before `end`, or -1. */
static int64_t last_ready(const struct scheduler *scheduler, uint32_t first, uint32_t end)
{
    for (; end > first; end = (end - 1) / 64 * 64) {
        uint64_t bits = scheduler->ready[(end - 1) / 64] << (63 - (end - 1) % 64);
        if (bits)
            return end - __builtin_clzll(bits) > first ? (int64_t)end - 1 - __builtin_clzll(bits)
                                                       : -1;
    }
    return -1;
}

static struct ppir_node *next_candidate(struct scheduler *scheduler)
{
    struct ppir_node *const *nodes = scheduler->block->nodes.items, *best = NULL;
    uint32_t most = 0, deepest = 0, left = scheduler->left;
    uint32_t first = left - UTIL_MIN(UTIL_MAX(scheduler->policy.window, 1u), left);
    for (int64_t i = left; (i = last_ready(scheduler, first, (uint32_t)i)) >= 0;) {
        deepest = UTIL_MAX(deepest, nodes[i]->depth);
        if (scheduler->progress[i].tried == scheduler->number)
            continue;
        /* The sooner a pixel leaves, the less is done for it. */
        if (nodes[i]->action.opcode == PPIR_DISCARD && deepest > nodes[i]->depth + PPIR_POINTS)
            continue;
        uint32_t here = urgency(scheduler, nodes[i]);
        if (!best || here > most) {
            best = nodes[i];
            most = here;
        }
    }
    return best;
}

static void note_placed(struct scheduler *scheduler, const struct ppir_node *node)
{
    scheduler->pressure += pass_node(scheduler, node, true);
    scheduler->progress[node->position].word = scheduler->number;
    scheduler->ready[node->position / 64] &= ~(UINT64_C(1) << node->position % 64);
    while (scheduler->left && scheduler->progress[scheduler->left - 1].word)
        scheduler->left--;
    for (uint32_t i = 0; i < node->edges.count; i++) {
        const struct ppir_edge *edge = &node->edges.items[i];
        struct progress *earlier = &scheduler->progress[edge->earlier->position];
        if (!--earlier->waiting)
            make_ready(scheduler, edge->earlier->position);
        if (!takes_pipeline(node, edge)) {
            earlier->kept |= edge->lanes;
            continue;
        }
        if (earlier->piped_word != scheduler->number)
            earlier->kept |= earlier->piped;
        earlier->piped |= edge->lanes;
        earlier->piped_word = scheduler->number;
    }
}

static void fill_word(struct scheduler *scheduler)
{
    for (struct ppir_node *node; (node = next_candidate(scheduler));) {
        scheduler->progress[node->position].tried = scheduler->number;
        if (node->position + 1 != scheduler->left &&
            scheduler->pressure + 4 * PPIR_SOURCES > scheduler->policy.pressure) {
            int growth = pass_node(scheduler, node, false);
            if (growth > 0 && scheduler->pressure + growth > scheduler->policy.pressure)
                continue;
        }
        if (!try_node(scheduler, node))
            continue;
        note_placed(scheduler, node);
        if (!scheduler->policy.window)
            return;
    }
}

/* A product that only the adder beside it reads needs no register. */
static void chain(const struct scheduler *scheduler, struct ppir_node *node)
{
    for (unsigned k = 0; k <= ppir_commutes(node->action.opcode); k++) {
        struct ppir_node *product = node->sources[k].producer;
        if (product && !ppir_is_fetch(product) && product->readers == 1 && !product->escaping &&
            scheduler->progress[product->position].word == scheduler->number &&
            product->slot + 2 == node->slot) {
            node->sources[k].piped = true;
            product->written = 0;
            return;
        }
    }
}

static void finish_word(struct scheduler *scheduler)
{
    const struct word *word = &scheduler->word;
    for (unsigned m = 0; m < word->count; m++)
        word->members[m].node->slot = word->members[m].slot;
    for (unsigned m = 0; m < word->count; m++) {
        struct ppir_node *node = word->members[m].node;
        for (uint32_t i = 0; i < node->edges.count; i++) {
            const struct ppir_edge *edge = &node->edges.items[i];
            if (takes_pipeline(node, edge) &&
                scheduler->progress[edge->earlier->position].word == scheduler->number)
                node->sources[edge->source].piped = true;
        }
        if (node->slot == PPIR_SLOT_VECTOR_ADD || node->slot == PPIR_SLOT_SCALAR_ADD) {
            if (!ppir_is_fetch(node))
                chain(scheduler, node);
        }
    }
    UTIL_PUSH(scheduler->program->arena, scheduler->program->pools, word->pool);
}

static void schedule_block(struct scheduler *scheduler, struct ppir_block *block)
{
    scheduler->block = block;
    scheduler->left = block->nodes.count;
    scheduler->number = 0;
    scheduler->pressure = 0;
    ppir_for_each_node (node, block) {
        scheduler->progress[node->position] = (struct progress){.waiting = node->followers};
        if (!node->followers)
            make_ready(scheduler, node->position);
        for (unsigned k = 0; k < PPIR_SOURCES; k++)
            node->sources[k].piped = false;
    }
    for (uint32_t i = 0; i < block->live_out.count; i++) {
        uint32_t cell = block->live_out.items[i];
        scheduler->pressure +=
            set_live(scheduler, cell / 4, scheduler->live[cell / 4] | 1u << cell % 4);
    }
    block->first_word = scheduler->program->pools.count;
    while (scheduler->left || (!scheduler->number && block->needs_word)) {
        struct word *word = &scheduler->word;
        /* Nothing shows what an instruction does that both branches and stops. */
        word->reserved = !scheduler->number++ && block->ending != PPIR_FALLS ? SLOT(BRANCH) : 0;
        word->count = 0;
        word->pool = (struct ppir_pool){0};
        word->select = NULL;
        fill_word(scheduler);
        if (!word->count && !word->reserved)
            util_fail(UTIL_INTERNAL, "a node fits no instruction");
        finish_word(scheduler);
    }
    block->word_count = scheduler->number;
    ppir_for_each_node (node, block) {
        node->word =
            block->first_word + block->word_count - scheduler->progress[node->position].word;
        for (unsigned k = 0; k < PPIR_SOURCES; k++) {
            if (node->sources[k].count && !node->sources[k].immediate)
                scheduler->live[node->sources[k].items[0] / 4] = 0;
        }
    }
    for (uint32_t i = 0; i < block->live_out.count; i++)
        scheduler->live[block->live_out.items[i] / 4] = 0;
}

uint64_t ppir_schedule(struct ppir_program *program, struct util_arena *scratch,
                       struct ppir_policy policy)
{
    uint32_t longest = 0;
    for (uint32_t b = 0; b < program->blocks.count; b++)
        longest = UTIL_MAX(longest, program->blocks.items[b]->nodes.count);
    struct scheduler scheduler = {
        .program = program,
        .policy = policy,
        .progress = UTIL_NEW_ARRAY(scratch, struct progress, longest),
        .ready = UTIL_NEW_ARRAY(scratch, uint64_t, longest / 64 + 1),
        .live = UTIL_NEW_ARRAY(scratch, uint8_t, program->registers.count),
    };
    uint64_t cost = 0;
    program->pools.count = 0;
    for (uint32_t b = 0; b < program->blocks.count; b++) {
        struct ppir_block *block = program->blocks.items[b];
        schedule_block(&scheduler, block);
        cost += (uint64_t)block->word_count * ppir_block_weight(block);
    }
    return cost;
}
