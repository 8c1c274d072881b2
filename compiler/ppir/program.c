#include "compiler/ppir/program.h"

#include "compiler/backend/uniforms.h"

#include <string.h>

uint32_t ppir_add_register(struct ppir_program *program, bool pinned)
{
    UTIL_PUSH(program->arena, program->registers, (struct ppir_register){.pinned = pinned});
    return 4 * (program->registers.count - 1);
}

struct ppir_node *ppir_node_create(struct ppir_program *program, struct ppir_action action)
{
    struct ppir_node *node = UTIL_NEW(program->arena, struct ppir_node);
    node->action = action;
    return node;
}

void ppir_add_result(struct ppir_program *program, struct ppir_node *node, uint32_t cell)
{
    node->results[node->count++] = cell;
    program->registers.items[cell / 4].cells |= 1u << cell % 4;
}

/* Returns how many steps the bank then holds, which may be too many. */
static unsigned unite(const struct ppir_pool *pool, enum ppir_bank bank,
                      const struct ppir_operand *operand, uint32_t steps[8])
{
    unsigned count = pool->counts[bank];
    memcpy(steps, pool->steps[bank], sizeof(pool->steps[bank]));
    for (unsigned i = 0; i < operand->count; i++) {
        unsigned place = 0;
        while (place < count && steps[place] != operand->items[i])
            place++;
        steps[place] = operand->items[i];
        count += place == count;
    }
    return count;
}

bool ppir_pool_add(struct ppir_pool *pool, const struct backend_uniforms *uniforms,
                   const struct ppir_operand *operand)
{
    unsigned bank = PPIR_BANK_CONSTANT_0;
    uint32_t steps[8], bits;
    for (unsigned i = 0; i < operand->count; i++) {
        if (!backend_is_number(uniforms, operand->items[i], &bits))
            bank = PPIR_BANK_UNIFORM;
    }
    for (; bank < (pool->loads ? PPIR_BANK_UNIFORM : PPIR_BANKS); bank++) {
        unsigned count = unite(pool, bank, operand, steps);
        if (count <= 4) {
            memcpy(pool->steps[bank], steps, sizeof(pool->steps[bank]));
            pool->counts[bank] = count;
            return true;
        }
    }
    return false;
}
