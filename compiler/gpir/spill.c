/*
 * Spilling. One walk in order keeps the live results, and where there are too many, gives up the
 * one that lives longest. That one becomes a variable in a temporary, which its readers load
 * directly.
 */
#include "compiler/gpir/program.h"

static void assign_in_memory(struct gpir_program *program, struct gpir_node *assignment)
{
    uint32_t vector = assignment->variable->index / 4;
    assignment->sources[assignment->source_count++] = gpir_number(program, (float)vector);
    program->spills++;
}

static void spill(struct gpir_program *program, struct gpir_node *result)
{
    result->in_memory = true;
    result->index = program->memory_words++;
    for (struct gpir_node *other = result->assignments; other; other = other->next_assignment)
        assign_in_memory(program, other);
}

/* Readers point to the node, so it becomes the variable, and a new node takes over its work. */
static struct gpir_node *split(struct gpir_program *program, struct gpir_node *node,
                               struct gpir_node *previous)
{
    struct gpir_node *work = gpir_node_create(program, node->block, GPIR_NODE_OPERATION);
    work->opcode = node->opcode;
    work->variable = node->variable;
    gpir_for_each_source (source, node)
        work->sources[source - node->sources] = *source;
    work->source_count = node->source_count;
    gpir_insert(work, previous);
    work->next = node->next;
    node->kind = GPIR_NODE_VARIABLE;

    struct gpir_node *assignment =
        gpir_assignment_create(program, node->block, node, gpir_result(work));
    assign_in_memory(program, assignment);
    gpir_insert(assignment, work);
    return assignment;
}

/* Returns how many results are live afterwards. */
static unsigned admit(struct gpir_program *program, struct gpir_node **live, unsigned count,
                      struct gpir_node *result, unsigned lanes)
{
    unsigned kept = 0, longest = 0;
    live[count++] = result;
    for (unsigned i = 0; i < count; i++) {
        if (live[i]->end <= result->start)
            continue;
        live[kept] = live[i];
        longest = live[kept]->end > live[longest]->end ? kept : longest;
        kept++;
    }
    if (kept > lanes) {
        spill(program, live[longest]);
        live[longest] = live[--kept];
    }
    return kept;
}

void gpir_spill(struct gpir_program *program, unsigned lanes)
{
    struct gpir_node *live[GPIR_LANES + 1];
    unsigned count = 0;
    gpir_for_each_block (block, program) {
        gpir_for_each_node (node, block) {
            struct gpir_node *result = node->kind == GPIR_NODE_ASSIGN ? node->variable : node;
            if (!result->in_memory && result->start == node->start)
                count = admit(program, live, count, result, lanes);
        }
    }
    gpir_for_each_block (block, program) {
        struct gpir_node *previous = NULL;
        for (struct gpir_node *node = block->first; node; node = previous->next)
            previous = node->in_memory ? split(program, node, previous) : node;
    }
    program->memory_words = UTIL_ALIGN(program->memory_words, 4);
}
