/* Makes the selected program final: only live nodes, with their branches and address registers. */
#include "compiler/gpir/program.h"

static void add_branch(struct gpir_program *program, struct gpir_block *block)
{
    if (block->target && block->target->index == block->index + 1)
        block->target = NULL;
    if (!block->target)
        return;
    struct gpir_node *branch = gpir_node_create(program, block, GPIR_NODE_BRANCH);
    branch->sources[0] = block->condition.kind ? block->condition : gpir_number(program, 1);
    gpir_insert(branch, block->last);
}

static void mark(struct gpir_program *program, gpir_node_list *work, struct gpir_node *node)
{
    if (!node || node->live)
        return;
    node->live = true;
    UTIL_PUSH(program->arena, *work, node);
}

static void mark_live(struct gpir_program *program)
{
    gpir_node_list work = {0};
    for (uint32_t i = 0; i < program->nodes.count; i++) {
        struct gpir_node *node = program->nodes.items[i];
        if (node->kind == GPIR_NODE_OUTPUT || node->kind == GPIR_NODE_BRANCH)
            mark(program, &work, node);
    }
    while (work.count) {
        struct gpir_node *node = work.items[--work.count];
        gpir_for_each_source (source, node)
            mark(program, &work, source->node);
        mark(program, &work, node->variable);
        for (struct gpir_node *other = node->assignments; other; other = other->next_assignment)
            mark(program, &work, other);
    }
}

/* `set` has the block's address nodes that still hold, the one used longest ago first. */
static struct gpir_node *find_address(struct gpir_program *program, struct gpir_block *block,
                                      struct gpir_node **set, struct gpir_node *offset)
{
    unsigned found = GPIR_ADDRESS_REGISTERS - 1;
    while (found && set[found] && set[found]->sources[0].node != offset)
        found--;
    struct gpir_node *address = set[found];
    if (!address || address->sources[0].node != offset) {
        uint32_t index = address ? address->index : GPIR_ADDRESS_REGISTERS - 1 - found;
        address = gpir_node_create(program, block, GPIR_NODE_ADDRESS);
        address->sources[0] = gpir_result(offset);
        address->index = index;
        gpir_insert(address, block->last);
    }
    for (; found + 1 < GPIR_ADDRESS_REGISTERS; found++)
        set[found] = set[found + 1];
    return set[found] = address;
}

static void rebuild(struct gpir_program *program, struct gpir_block *block)
{
    struct gpir_node *addresses[GPIR_ADDRESS_REGISTERS] = {0}, *node = block->first;
    block->first = block->last = NULL;
    for (struct gpir_node *next; node; node = next) {
        next = node->next;
        if (!node->live)
            continue;
        gpir_for_each_source (source, node) {
            if (source->kind == GPIR_MEMORY && source->node)
                source->node = find_address(program, block, addresses, source->node);
        }
        gpir_insert(node, block->last);
    }
}

void gpir_prepare(struct gpir_program *program)
{
    gpir_for_each_block (block, program)
        add_branch(program, block);
    mark_live(program);
    gpir_for_each_block (block, program)
        rebuild(program, block);
}
