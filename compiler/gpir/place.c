/* Puts one node into its units, and routes its sources there. */
#include "compiler/gpir/table.h"

static bool issue_simple(struct gpir_table *table, const struct gpir_node *node,
                         enum gpir_opcode opcode, unsigned time, uint32_t key)
{
    enum gpir_unit unit = gpir_free_unit(gpir_word_at(table, time), opcode);
    int sources[3];
    if (unit == GPIR_NO_UNIT)
        return false;
    for (unsigned i = 0; i < node->source_count; i++) {
        /* The machine's select has the value where the condition fails before the other two. */
        struct gpir_value source = node->sources[opcode == GPIR_SELECT ? (i + 2) % 3 : i];
        sources[i] = gpir_route(table, source, time, i == 1);
        if (sources[i] == GPIR_NO_SOURCE)
            return false;
    }
    struct gpir_instruction *code = &gpir_occupy(table, time, unit, opcode, sources, key)->code;
    for (unsigned i = 0; unit < GPIR_MUL_0 && i < node->source_count; i++)
        code->negate[unit][i] = node->sources[i].negate;
    if (opcode == GPIR_MUL)
        code->negate[unit][1] = node->sources[0].negate != node->sources[1].negate;
    code->branches |= node->kind == GPIR_NODE_BRANCH;
    return true;
}

static bool take(struct gpir_table *table, unsigned time, enum gpir_opcode opcode,
                 const int *sources, uint32_t key)
{
    enum gpir_unit unit = gpir_free_unit(gpir_word_at(table, time), opcode);
    if (unit != GPIR_NO_UNIT)
        gpir_occupy(table, time, unit, opcode, sources, key);
    return unit != GPIR_NO_UNIT;
}

/* The sequence of opcodes.def, with no gaps: only its last result may be moved or stored. */
static bool issue_complex(struct gpir_table *table, const struct gpir_node *node, unsigned time,
                          uint32_t key)
{
    bool has_before = node->opcode == GPIR_EXP2, has_after = node->opcode == GPIR_LOG2;
    unsigned core = time + has_before;
    if (gpir_free_unit(gpir_word_at(table, core), GPIR_COMPLEX2) == GPIR_NO_UNIT)
        return false;
    int first = gpir_route(table, node->sources[0], time, !has_before);
    if (first == GPIR_NO_SOURCE || (has_before && !take(table, time, GPIR_PREEXP2, &first, 0)))
        return false;
    if (has_before)
        first = GPIR_LAST + GPIR_PASS_UNIT;
    if (!take(table, core, node->opcode, &first, 0) ||
        !take(table, core, GPIR_COMPLEX2, (int[]){first, first}, 0))
        return false;
    int again =
        has_before ? GPIR_EARLIER_PASS : gpir_route(table, node->sources[0], core + 1, true);
    int parts[4] = {GPIR_LAST_COMPLEX, GPIR_LAST + GPIR_MUL_0, GPIR_LAST_COMPLEX, again};
    if (again == GPIR_NO_SOURCE ||
        !take(table, core + 1, GPIR_COMPLEX1, parts, has_after ? 0 : key))
        return false;
    return !has_after ||
           take(table, core + 3, GPIR_POSTLOG2, (int[]){GPIR_EARLIER + GPIR_MUL_0}, key);
}

unsigned gpir_result_time(const struct gpir_node *node)
{
    bool is_late = gpir_is_complex(node) && node->opcode != GPIR_LOG2;
    return node->progress.issued + gpir_latency(node) - 1 - is_late;
}

static bool issue(struct gpir_table *table, struct gpir_node *node, unsigned time)
{
    uint32_t key = gpir_key(gpir_result(node));
    if (node->kind == GPIR_NODE_ADDRESS)
        return issue_simple(table, node, GPIR_SET_ADDRESS_1 + node->index, time, 0);
    if (node->kind == GPIR_NODE_BRANCH)
        return issue_simple(table, node, GPIR_PASS, time, 0);
    if (gpir_is_complex(node))
        return issue_complex(table, node, time, key);
    if (node->opcode == GPIR_PASS)
        return gpir_move(table, node->sources[0], time, false, key) != GPIR_NO_UNIT;
    return issue_simple(table, node, node->opcode, time, key);
}

bool gpir_issue(struct gpir_table *table, struct gpir_node *node, unsigned time)
{
    uint32_t mark = gpir_mark(table);
    table->floor = node->progress.floor;
    if (issue(table, node, time))
        return true;
    gpir_undo(table, mark);
    return false;
}
