#include "compiler/gpir/program.h"

struct gpir_node *gpir_node_create(struct gpir_program *program, struct gpir_block *block,
                                   enum gpir_node_kind kind)
{
    struct gpir_node *node = UTIL_NEW(program->arena, struct gpir_node);
    UTIL_PUSH(program->arena, program->nodes, node);
    node->number = program->nodes.count;
    node->block = block;
    node->kind = kind;
    node->source_count = kind != GPIR_NODE_VARIABLE;
    return node;
}

void gpir_insert(struct gpir_node *node, struct gpir_node *previous)
{
    struct gpir_node **link = previous ? &previous->next : &node->block->first;
    node->next = *link;
    *link = node;
    if (!node->next)
        node->block->last = node;
}

struct gpir_node *gpir_assignment_create(struct gpir_program *program, struct gpir_block *block,
                                         struct gpir_node *variable, struct gpir_value value)
{
    struct gpir_node *node = gpir_node_create(program, block, GPIR_NODE_ASSIGN);
    node->sources[0] = value;
    node->variable = variable;
    node->next_assignment = variable->assignments;
    variable->assignments = node;
    return node;
}

struct gpir_value gpir_number(struct gpir_program *program, float number)
{
    uint32_t step = backend_add_number(&program->uniforms, (union ir_scalar){.f = number}.u);
    return (struct gpir_value){.index = step, .kind = GPIR_CONSTANT};
}

uint32_t gpir_constant_words(const struct gpir_program *program)
{
    return program->uniforms.recipe.table_words + program->uniforms.recipe.words.count;
}

void gpir_pad_constants(struct gpir_program *program, uint32_t words)
{
    while (gpir_constant_words(program) < words) {
        uint32_t zero = gpir_number(program, 0).index;
        UTIL_PUSH(program->arena, program->uniforms.recipe.words, zero);
    }
}

unsigned gpir_latency(const struct gpir_node *node)
{
    if (!gpir_is_complex(node))
        return 1;
    return node->opcode == GPIR_EXP2 || node->opcode == GPIR_LOG2 ? 4 : 3;
}
