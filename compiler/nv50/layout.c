/*
 * From allocated blocks to one list of instructions. Short branches become predicates, joins that
 * the next join or the end makes needless go, and a loop's test moves to its bottom.
 */
#include "compiler/nv50/compile.h"

/* Predicated instructions take their time even where no thread runs them. A branch that threads
 * may disagree on costs a push and a join besides, and mostly runs both arms anyway. */
enum { MOST_PREDICATED = 4, MOST_PREDICATED_FOR_A_JOIN = 10, MAX_HOPS = 64 };

struct layout {
    struct nv50_block **blocks;
    uint32_t count;
};

static struct nv50_block *successor(const struct nv50_block *block, unsigned edge)
{
    return block->base.successors[edge] ? nv50_block(block->base.successors[edge]) : NULL;
}

static struct nv50_node *branch_of(const struct nv50_block *block)
{
    return successor(block, 1) ? nv50_node(block->base.instrs.items[block->base.instrs.count - 1])
                               : NULL;
}

static bool is_empty(const struct nv50_block *block)
{
    return !block->base.instrs.count && !block->meeting;
}

static void drop_idle(const struct backend_program *program, struct backend_block *block)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < block->instrs.count; i++) {
        struct backend_instr *instr = block->instrs.items[i];
        if (nv50_node(instr)->machine.opcode == NV50_NOP)
            continue;
        if (!(instr->flags & BACKEND_COPY) || program->registers.items[instr->result.first].file ||
            backend_place(program, instr->result) != backend_place(program, instr->sources[0]))
            block->instrs.items[kept++] = instr;
    }
    block->instrs.count = kept;
}

static void count_predecessors(const struct layout *layout)
{
    for (uint32_t i = 0; i < layout->count; i++)
        layout->blocks[i]->predecessors = i == 0;
    /* Only a loop leads backwards, and its start is reached from before it too. */
    for (uint32_t i = 0; i < layout->count; i++) {
        const struct nv50_block *block = layout->blocks[i];
        struct nv50_block *named[] = {successor(block, 0), successor(block, 1), block->meeting};
        for (unsigned k = 0; k < UTIL_COUNT(named) && block->predecessors; k++) {
            if (named[k])
                named[k]->predecessors++;
        }
    }
}

static bool can_predicate(const struct backend_program *program, const struct nv50_block *arm,
                          const struct nv50_node *branch)
{
    struct backend_span flags = branch->base.sources[NV50_FLAGS_SOURCE];
    if (!arm || arm->predecessors != 1 || arm->meeting || arm->joins || successor(arm, 1) ||
        !successor(arm, 0) || !flags.count)
        return false;
    for (uint32_t i = 0; i < arm->base.instrs.count; i++) {
        const struct nv50_node *node = nv50_node(arm->base.instrs.items[i]);
        struct backend_span result = node->base.result;
        if (node->machine.parts[NV50_CONDITION] != NV50_ALWAYS ||
            node->machine.opcode == NV50_BARRIER ||
            (result.count && program->registers.items[result.first].file == NV50_FLAGS_FILE &&
             backend_place(program, result) == backend_place(program, flags)))
            return false;
    }
    return true;
}

/* Moves the arm's instructions before the branch, which then leads where the arm did. */
static void predicate_arm(struct util_arena *arena, struct nv50_block *block, unsigned edge)
{
    struct nv50_block *arm = successor(block, edge);
    struct nv50_node *branch = branch_of(block);
    uint32_t code = branch->machine.parts[NV50_CONDITION];
    block->base.instrs.count--;
    for (uint32_t i = 0; i < arm->base.instrs.count; i++) {
        struct nv50_node *node = nv50_node(arm->base.instrs.items[i]);
        node->machine.parts[NV50_CONDITION] = edge ? code : NV50_ALWAYS - code;
        node->base.sources[NV50_FLAGS_SOURCE] = branch->base.sources[NV50_FLAGS_SOURCE];
        UTIL_PUSH(arena, block->base.instrs, &node->base);
    }
    UTIL_PUSH(arena, block->base.instrs, &branch->base);
    block->base.successors[edge] = arm->base.successors[0];
    block->breaks[edge] = arm->breaks[0];
}

static void predicate_arms(struct backend_program *program, struct nv50_block *block)
{
    const struct nv50_node *branch = branch_of(block);
    struct nv50_block *arms[2] = {successor(block, 0), successor(block, 1)};
    bool able[2];
    for (unsigned i = 0; i < 2; i++)
        able[i] = can_predicate(program, arms[i], branch);
    if (able[0] && able[1] && successor(arms[0], 0) == successor(arms[1], 0) &&
        arms[0]->base.instrs.count + arms[1]->base.instrs.count <=
            (block->meeting ? MOST_PREDICATED_FOR_A_JOIN : MOST_PREDICATED)) {
        predicate_arm(program->arena, block, 0);
        predicate_arm(program->arena, block, 1);
        if (block->meeting == successor(block, 0)) {
            block->meeting->joins = false;
            block->meeting = NULL;
        }
        return;
    }
    /* One short arm still saves the jump over the other, or the one around its own break. */
    unsigned edge =
        !able[0] || (able[1] && arms[1]->base.instrs.count < arms[0]->base.instrs.count);
    if (able[edge] && arms[edge]->base.instrs.count <= MOST_PREDICATED)
        predicate_arm(program->arena, block, edge);
}

/* Threads that would meet only to meet again, break or end at once need not meet. */
static void drop_needless_join(struct nv50_block *block)
{
    const struct nv50_block *next = block->meeting;
    for (unsigned hops = 0; is_empty(next) && hops < MAX_HOPS; hops++) {
        if (!successor(next, 0) || next->breaks[0] || successor(next, 0)->joins) {
            block->meeting->joins = false;
            block->meeting = NULL;
            return;
        }
        next = successor(next, 0);
    }
}

static void straighten(struct nv50_block *block)
{
    for (unsigned edge = 0; edge < 2 && successor(block, edge); edge++) {
        for (unsigned hops = 0; hops < MAX_HOPS && !block->breaks[edge]; hops++) {
            const struct nv50_block *next = successor(block, edge);
            if (!is_empty(next) || next->joins || !successor(next, 0))
                break;
            block->base.successors[edge] = next->base.successors[0];
            block->breaks[edge] = next->breaks[0];
        }
    }
    if (!block->splits && successor(block, 1) && successor(block, 0) == successor(block, 1) &&
        block->breaks[0] == block->breaks[1]) {
        block->base.successors[1] = NULL;
        block->base.instrs.count--;
    }
}

static void drop_unreached(struct layout *layout)
{
    uint32_t kept = 0;
    count_predecessors(layout);
    for (uint32_t i = 0; i < layout->count; i++) {
        layout->blocks[i]->base.index = kept;
        if (layout->blocks[i]->predecessors)
            layout->blocks[kept++] = layout->blocks[i];
    }
    layout->count = kept;
}

/* With its test last, a loop takes one branch for each round and not two. */
static void rotate_loops(const struct layout *layout)
{
    for (uint32_t end = 0; end + 1 < layout->count; end++) {
        struct nv50_block *last = layout->blocks[end], *header = successor(last, 0);
        if (!header || successor(last, 1) || last->breaks[0] || header->base.index >= end)
            continue;
        uint32_t start = header->base.index;
        unsigned leaves = successor(header, 1) == layout->blocks[end + 1];
        if (successor(header, leaves) != layout->blocks[end + 1] || header->breaks[leaves] ||
            header->meeting || successor(header, !leaves) != layout->blocks[start + 1])
            continue;
        for (uint32_t i = start; i <= end; i++) {
            layout->blocks[i] = i < end ? layout->blocks[i + 1] : header;
            layout->blocks[i]->base.index = i;
        }
    }
}

static struct nv50_node *add(struct nv50_context *context, enum nv50_opcode opcode,
                             struct nv50_block *target)
{
    struct nv50_node *node = nv50_node_create(context->arena, opcode);
    node->target = target;
    UTIL_PUSH(context->arena, context->nodes, node);
    return node;
}

/* Only arithmetic, moves and lookups carry an exit, and no lookup a join (as in Mesa). */
static bool carries(const struct nv50_node *node, enum nv50_part mark)
{
    enum nv50_opcode opcode = node->machine.opcode;
    return !node->machine.parts[NV50_JOIN] &&
           (opcode == NV50_MOVE || opcode == NV50_INTERPOLATE ||
            (opcode >= NV50_ADD && opcode <= (mark == NV50_EXIT ? NV50_FETCH : NV50_QUAD)));
}

static void add_exit(struct nv50_context *context, const struct nv50_block *block)
{
    uint32_t count = context->nodes.count;
    if (count == block->position || !carries(context->nodes.items[count - 1], NV50_EXIT))
        add(context, NV50_NOP, NULL);
    context->nodes.items[context->nodes.count - 1]->machine.parts[NV50_EXIT] = true;
}

static bool is_bare_end(const struct nv50_block *block)
{
    return !successor(block, 0) && is_empty(block) && !block->joins;
}

static void add_block(struct nv50_context *context, struct nv50_block *block,
                      const struct nv50_block *next)
{
    struct nv50_node *branch = branch_of(block);
    uint32_t count = block->base.instrs.count - !!branch;
    block->position = context->nodes.count;
    if (block->joins && (!count || !carries(nv50_node(block->base.instrs.items[0]), NV50_JOIN)))
        add(context, NV50_NOP, NULL);
    for (uint32_t i = 0; i < count; i++)
        UTIL_PUSH(context->arena, context->nodes, nv50_node(block->base.instrs.items[i]));
    if (block->joins)
        context->nodes.items[block->position]->machine.parts[NV50_JOIN] = true;
    if (block->meeting)
        add(context, block->push, block->meeting);

    /* A break goes first, so that the threads that stay are never on the stack. */
    unsigned rest =
        branch && !block->breaks[1] && (block->breaks[0] || successor(block, 1) == next);
    if (branch) {
        uint32_t *code = &branch->machine.parts[NV50_CONDITION];
        *code = rest ? NV50_ALWAYS - *code : *code;
        branch->machine.opcode = block->breaks[!rest] ? NV50_BREAK : NV50_BRANCH;
        branch->target = block->breaks[!rest] ? NULL : successor(block, !rest);
        UTIL_PUSH(context->arena, context->nodes, branch);
    }
    struct nv50_block *target = successor(block, rest);
    if (block->breaks[rest]) {
        add(context, NV50_BREAK, NULL);
    } else if (!target || is_bare_end(target)) {
        add_exit(context, block);
        if (target)
            target->predecessors--;
    } else if (target != next) {
        add(context, NV50_BRANCH, target);
    }
}

void nv50_lay_out(struct nv50_context *context)
{
    struct backend_program *program = &context->program;
    struct layout layout = {
        UTIL_NEW_ARRAY(context->arena, struct nv50_block *, program->blocks.count),
        program->blocks.count};
    for (uint32_t i = 0; i < layout.count; i++) {
        layout.blocks[i] = nv50_block(program->blocks.items[i]);
        drop_idle(program, program->blocks.items[i]);
    }
    count_predecessors(&layout);
    for (uint32_t i = layout.count; context->level && i--;) {
        struct nv50_block *block = layout.blocks[i];
        if (branch_of(block))
            predicate_arms(program, block);
        if (block->meeting && block->push == NV50_JOIN_AT)
            drop_needless_join(block);
    }
    for (uint32_t i = layout.count; i--;)
        straighten(layout.blocks[i]);
    drop_unreached(&layout);
    if (context->level >= 2)
        rotate_loops(&layout);
    for (uint32_t i = 0; i < layout.count; i++) {
        if (layout.blocks[i]->predecessors)
            add_block(context, layout.blocks[i],
                      i + 1 < layout.count ? layout.blocks[i + 1] : NULL);
    }
}
