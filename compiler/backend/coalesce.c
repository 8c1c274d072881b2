/*
 * Lays the group at one end of a copy over the group at the other, so that both ends are one
 * register, if no two registers that then coincide hold different values at once.
 *
 * A register that is written once, by a copy of another such, has that one's value wherever it is
 * live. The two may therefore overlap.
 */
#include "compiler/backend/liveness.h"

/* Laying groups side by side beyond this would leave the file in pieces that nothing fits. */
enum { WIDEST_UNION = 4 };

/* The segments of the registers that coincide. Copies come in order, so a search starts where the
 * last one ended. */
struct web {
    struct backend_segment *first, *cursor;
};

/* A node of a union-find forest, for the group that starts at the register of its index. */
struct group {
    uint32_t parent;
    int32_t shift; /* of its first register from its parent's */
    /* Of a root, relative to its own first register: */
    int32_t low, high;
    int32_t aligned; /* the register that lies at a multiple of 1 << `alignment` */
    uint8_t alignment;
    struct web *webs;    /* from `low` up to `high` */
    bool queued;         /* an instruction with a queue reads several of them */
    uint32_t renumbered; /* one more than the new number of `low`, or 0 */
};

struct coalescer {
    struct backend_program *program;
    struct group *groups;
};

struct position {
    struct group *root;
    int32_t offset;
};

static struct position find(const struct coalescer *coalescer, uint32_t number)
{
    uint32_t first = coalescer->program->registers.items[number].group, root = first;
    int32_t shift = 0;
    for (; coalescer->groups[root].parent != root; root = coalescer->groups[root].parent)
        shift += coalescer->groups[root].shift;
    coalescer->groups[first].parent = root;
    coalescer->groups[first].shift = shift;
    return (struct position){&coalescer->groups[root], shift + (int32_t)(number - first)};
}

/* Returns the last segment that starts no later than `position`. The first must be such. */
static struct backend_segment *seek(struct web *web, uint32_t position)
{
    if (!web->cursor || web->cursor->start > position)
        web->cursor = web->first;
    while (web->cursor->next && web->cursor->next->start <= position)
        web->cursor = web->cursor->next;
    return web->cursor;
}

static bool interfere(struct web *ours, struct web *theirs)
{
    bool ours_first = ours->first->start <= theirs->first->start;
    const struct backend_segment *b = (ours_first ? theirs : ours)->first;
    const struct backend_segment *a = seek(ours_first ? ours : theirs, b->start);
    while (a && b) {
        if (a->start < b->end && b->start < a->end && a->value != b->value)
            return true;
        if (a->end < b->end)
            a = a->next;
        else
            b = b->next;
    }
    return false;
}

static struct web merge_webs(struct web ours, struct web theirs)
{
    if (!ours.first || !theirs.first)
        return ours.first ? ours : theirs;
    bool ours_first = ours.first->start <= theirs.first->start;
    struct web merged = ours_first ? ours : theirs;
    struct backend_segment *b = ours_first ? theirs.first : ours.first;
    struct backend_segment *last = seek(&merged, b->start), *a = last->next;
    while (b || (a && a->start < last->end)) {
        struct backend_segment **earlier = !b || (a && a->start < b->start) ? &a : &b;
        struct backend_segment *segment = *earlier;
        *earlier = segment->next;
        if (segment->start < last->end) {
            last->end = UTIL_MAX(last->end, segment->end);
        } else {
            last->next = segment;
            last = segment;
        }
    }
    last->next = a;
    return merged;
}

static struct web web_at(const struct group *root, int32_t offset)
{
    return offset >= root->low && offset < root->high ? root->webs[offset - root->low]
                                                      : (struct web){0};
}

/* Whether `b` can lie at `shift` in `a`, if `low` is then the first register of the two. */
static bool alignments_agree(const struct group *a, const struct group *b, int32_t shift,
                             int32_t low)
{
    return (a->aligned - b->aligned - shift) % (1 << UTIL_MIN(a->alignment, b->alignment)) == 0 &&
           (a->alignment != BACKEND_AT_START || a->aligned == low) &&
           (b->alignment != BACKEND_AT_START || b->aligned + shift == low);
}

static void try_to_join(struct coalescer *coalescer, const struct backend_instr *copy)
{
    struct position to = find(coalescer, copy->result.first);
    struct position from = find(coalescer, copy->sources[0].first);
    /* The older group stays the root, which keeps the trees flat. */
    struct group *a = UTIL_MIN(to.root, from.root), *b = UTIL_MAX(to.root, from.root);
    int32_t shift = a == to.root ? to.offset - from.offset : from.offset - to.offset;
    int32_t low = UTIL_MIN(a->low, b->low + shift), high = UTIL_MAX(a->high, b->high + shift);
    int32_t widest = UTIL_MAX(a->high - a->low, b->high - b->low);
    if (a == b || high - low > UTIL_MAX(widest, WIDEST_UNION) ||
        !alignments_agree(a, b, shift, low))
        return;
    for (int32_t offset = UTIL_MAX(a->low, b->low + shift);
         offset < UTIL_MIN(a->high, b->high + shift); offset++) {
        struct web *ours = &a->webs[offset - a->low], *theirs = &b->webs[offset - shift - b->low];
        if (!ours->first || !theirs->first)
            continue;
        /* Fetches that share one coordinate would have to take turns with the other. */
        if ((a->queued && b->queued && ours->first->value != theirs->first->value) ||
            interfere(ours, theirs))
            return;
    }
    struct web *webs = a->webs;
    if (low != a->low || high != a->high)
        webs = UTIL_NEW_ARRAY(coalescer->program->arena, struct web, high - low);
    for (int32_t offset = low; offset < high; offset++)
        webs[offset - low] = merge_webs(web_at(a, offset), web_at(b, offset - shift));
    a->webs = webs;
    a->low = low;
    a->high = high;
    a->queued |= b->queued;
    if (b->alignment > a->alignment) {
        a->alignment = b->alignment;
        a->aligned = b->aligned + shift;
    }
    b->parent = a->parent;
    b->shift = shift;
}

static void name_values(const struct backend_program *program, struct backend_segment **segments)
{
    uint32_t *writes = UTIL_NEW_ARRAY(program->arena, uint32_t, program->registers.count);
    for (uint32_t i = 0; i < program->inputs.count; i++) {
        backend_for_each_register (number, program->inputs.items[i])
            writes[number]++;
    }
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        const struct backend_block *block = program->blocks.items[i];
        for (uint32_t k = 0; k < block->instrs.count; k++) {
            backend_for_each_register (number, block->instrs.items[k]->result)
                writes[number]++;
        }
    }
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        const struct backend_block *block = program->blocks.items[i];
        for (uint32_t k = 0; k < block->instrs.count; k++) {
            const struct backend_instr *instr = block->instrs.items[k];
            uint32_t to = instr->result.first, from = instr->sources[0].first;
            if (!(instr->flags & BACKEND_COPY) || writes[to] != 1 || writes[from] != 1)
                continue;
            for (struct backend_segment *segment = segments[to]; segment; segment = segment->next)
                segment->value = segments[from]->value;
        }
    }
}

static void mark_queued_groups(const struct coalescer *coalescer, const struct backend_block *block)
{
    for (uint32_t i = 0; i < block->instrs.count; i++) {
        const struct backend_instr *instr = block->instrs.items[i];
        /* One that answers in place takes no turns: nothing else can read what it overwrites. */
        if (instr->queue && instr->sources[0].count > 1 &&
            instr->sources[0].first != instr->result.first)
            find(coalescer, instr->sources[0].first).root->queued = true;
    }
}

static void renumber_span(const struct coalescer *coalescer, struct backend_program *renumbered,
                          struct backend_span *span)
{
    if (!span->count)
        return;
    struct position position = find(coalescer, span->first);
    struct group *root = position.root;
    if (!root->renumbered) {
        unsigned file = coalescer->program->registers.items[span->first].file;
        root->renumbered =
            1 + backend_add_registers(renumbered, file, root->high - root->low).first;
        struct backend_register *first = &renumbered->registers.items[root->renumbered - 1];
        first->alignment = root->alignment;
        first->phase = (root->aligned - root->low) % (1 << root->alignment);
    }
    span->first = root->renumbered - 1 + (position.offset - root->low);
}

static void renumber(struct coalescer *coalescer)
{
    struct backend_program *program = coalescer->program, renumbered = {.arena = program->arena};
    for (uint32_t i = 0; i < program->inputs.count; i++)
        renumber_span(coalescer, &renumbered, &program->inputs.items[i]);
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        struct backend_block *block = program->blocks.items[i];
        uint32_t kept = 0;
        for (uint32_t k = 0; k < block->instrs.count; k++) {
            struct backend_instr *instr = block->instrs.items[k];
            renumber_span(coalescer, &renumbered, &instr->result);
            for (unsigned source = 0; source < BACKEND_SOURCES; source++)
                renumber_span(coalescer, &renumbered, &instr->sources[source]);
            if (!(instr->flags & BACKEND_COPY) || instr->result.first != instr->sources[0].first)
                block->instrs.items[kept++] = instr;
        }
        block->instrs.count = kept;
    }
    for (uint32_t i = 0; i < program->outputs.count; i++)
        renumber_span(coalescer, &renumbered, &program->outputs.items[i]);
    program->registers = renumbered.registers;
}

void backend_coalesce(struct backend_program *program)
{
    backend_find_liveness(program);
    struct backend_segment **segments = backend_find_ranges(program, false).segments;
    name_values(program, segments);
    struct web *webs = UTIL_NEW_ARRAY(program->arena, struct web, program->registers.count);
    struct coalescer coalescer = {
        program, UTIL_NEW_ARRAY(program->arena, struct group, program->registers.count)};
    for (uint32_t i = 0; i < program->registers.count; i++) {
        coalescer.groups[i] = (struct group){
            .parent = i, .high = program->registers.items[i].group_size, .webs = webs + i};
        coalescer.groups[i].alignment = program->registers.items[i].alignment;
        coalescer.groups[i].aligned = program->registers.items[i].phase;
        webs[i].first = segments[i];
    }

    /* The copies that run most often choose first. */
    unsigned deepest = 0;
    for (uint32_t i = 0; i < program->blocks.count; i++) {
        deepest = UTIL_MAX(deepest, program->blocks.items[i]->loop_depth);
        mark_queued_groups(&coalescer, program->blocks.items[i]);
    }
    for (unsigned depth = deepest + 1; depth--;) {
        for (uint32_t i = 0; i < program->blocks.count; i++) {
            const struct backend_block *block = program->blocks.items[i];
            for (uint32_t k = 0; block->loop_depth == depth && k < block->instrs.count; k++) {
                if (block->instrs.items[k]->flags & BACKEND_COPY)
                    try_to_join(&coalescer, block->instrs.items[k]);
            }
        }
    }
    renumber(&coalescer);
    backend_find_liveness(program);
}
