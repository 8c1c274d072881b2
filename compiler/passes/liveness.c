/*
 * Marks from the roots, with a work list, so cycles through a loop's parameters that feed nothing
 * stay unmarked. An instruction is queued again only for a new component, at most five times.
 */
#include "compiler/passes/liveness.h"

#include "compiler/passes/edit.h"
#include "compiler/passes/optimize.h"

struct marker {
    struct util_arena *arena;
    uint8_t *live;
    /* Of a parameter or result, its construct. Of a construct, its first jump; of a jump, the next
     * one. Of a store to a variable, the next one. */
    struct ir_instr **links;
    struct ir_instr **stores; /* the first to each variable */
    pass_instr_list work;
    uint64_t outputs;
    bool effects;
};

bool pass_is_componentwise(const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_DDX:
    case IR_OP_DDY:
    case IR_OP_DDX_FINE:
    case IR_OP_DDY_FINE:
    case IR_OP_QUAD_READ:
        return true;
    default:
        return ir_has(instr, IR_ALU) && !ir_has(instr, IR_REDUCES);
    }
}

static void mark(struct marker *marker, struct ir_instr *instr, unsigned components)
{
    uint8_t *live = &marker->live[instr->index];
    if ((components | PASS_LIVE) & ~*live) {
        *live |= components | PASS_LIVE;
        UTIL_PUSH(marker->arena, marker->work, instr);
    }
}

static void mark_source(struct marker *marker, const struct ir_ref *source, unsigned components)
{
    unsigned read = 0;
    for (unsigned i = 0; i < source->count; i++)
        read |= (components >> i & 1) << source->swizzle[i];
    if (read)
        mark(marker, source->instr, read);
}

static void chain(struct marker *marker, struct ir_instr **head, struct ir_instr *instr)
{
    marker->links[instr->index] = *head;
    *head = instr;
}

static bool can_end(const struct marker *marker, const struct ir_instr *loop)
{
    const struct ir_instr *jump = marker->links[loop->index];
    while (jump && jump->op != IR_OP_BREAK)
        jump = marker->links[jump->index];
    return jump;
}

static void find_roots(struct marker *marker, const struct ir_block *block, struct ir_instr *loop)
{
    struct ir_instr *construct = block->parent;
    ir_for_each_instr (instr, block) {
        switch (instr->op) {
        case IR_OP_IF:
            construct = instr;
            find_roots(marker, instr->blocks[0], loop);
            find_roots(marker, instr->blocks[1], loop);
            break;
        case IR_OP_LOOP:
            construct = instr;
            find_roots(marker, instr->blocks[0], instr);
            if (marker->effects && !can_end(marker, instr))
                mark(marker, instr, 0);
            break;
        case IR_OP_PARAMETER:
        case IR_OP_RESULT:
            marker->links[instr->index] = construct;
            break;
        case IR_OP_YIELD:
            chain(marker, &marker->links[block->parent->index], instr);
            break;
        case IR_OP_BREAK:
        case IR_OP_CONTINUE:
            if (loop)
                chain(marker, &marker->links[loop->index], instr);
            break;
        case IR_OP_STORE_VARIABLE:
            chain(marker, &marker->stores[instr->variable->index], instr);
            break;
        case IR_OP_STORE_OUTPUT:
            if (marker->outputs >> instr->port.slot & 1)
                mark(marker, instr, 0);
            break;
        default:
            if (marker->effects && ir_has(instr, IR_EFFECT))
                mark(marker, instr, 0);
        }
    }
}

static void mark_merge(struct marker *marker, const struct ir_instr *merge, unsigned components)
{
    bool is_parameter = merge->op == IR_OP_PARAMETER;
    struct ir_instr *construct = marker->links[merge->index];
    mark(marker, construct, 0);
    if (is_parameter)
        mark_source(marker, &construct->sources[merge->position], components);
    for (const struct ir_instr *jump = marker->links[construct->index]; jump;
         jump = marker->links[jump->index]) {
        if ((jump->op == IR_OP_CONTINUE) == is_parameter)
            mark_source(marker, &jump->sources[merge->position], components);
    }
}

static void mark_dependencies(struct marker *marker, struct ir_instr *instr)
{
    unsigned components = marker->live[instr->index] & PASS_COMPONENTS;
    if (instr->block->parent)
        mark(marker, instr->block->parent, 0);

    switch (instr->op) {
    case IR_OP_PARAMETER:
    case IR_OP_RESULT:
        mark_merge(marker, instr, components);
        return;
    case IR_OP_LOOP:
        for (const struct ir_instr *jump = marker->links[instr->index]; jump;
             jump = marker->links[jump->index])
            mark(marker, jump->block->parent, 0);
        return;
    case IR_OP_VECTOR:
        util_for_each_bit (i, components)
            mark_source(marker, &instr->sources[i], 1);
        return;
    case IR_OP_LOAD_VARIABLE: {
        struct ir_instr **store = &marker->stores[instr->variable->index];
        for (; *store; *store = marker->links[(*store)->index])
            mark(marker, *store, 0);
        break;
    }
    default:
        break;
    }
    if (!pass_is_componentwise(instr))
        components = PASS_COMPONENTS;
    ir_for_each_source (source, instr)
        mark_source(marker, source, components);
}

uint8_t *pass_find_live(struct util_arena *arena, const struct ir_shader *shader, uint64_t outputs,
                        bool effects)
{
    struct marker marker = {
        .arena = arena,
        .live = UTIL_NEW_ARRAY(arena, uint8_t, shader->instr_count),
        .links = UTIL_NEW_ARRAY(arena, struct ir_instr *, shader->instr_count),
        .stores = UTIL_NEW_ARRAY(arena, struct ir_instr *, shader->variables.count),
        .outputs = outputs,
        .effects = effects,
    };
    find_roots(&marker, ir_main(shader), NULL);
    while (marker.work.count)
        mark_dependencies(&marker, marker.work.items[--marker.work.count]);
    return marker.live;
}

static uint64_t invariant_outputs(const struct ir_shader *shader, bool declared_only)
{
    uint64_t slots = 0;
    for (unsigned slot = 0; slot < shader->output_count; slot++) {
        const struct ir_port *port = &shader->outputs[slot];
        bool implied =
            port->semantic == IR_SEMANTIC_POSITION || port->semantic == IR_SEMANTIC_DEPTH;
        slots |= (uint64_t)(port->invariant || (implied && !declared_only)) << slot;
    }
    return slots;
}

uint8_t *pass_find_invariant_slice(struct util_arena *arena, const struct ir_shader *shader)
{
    return pass_find_live(arena, shader, invariant_outputs(shader, false), false);
}

bool pass_protect_invariants(struct ir_shader *shader)
{
    uint64_t outputs = invariant_outputs(shader, true);
    if (!outputs)
        return false;
    struct util_arena *arena = util_arena_create();
    const uint8_t *live = pass_find_live(arena, shader, outputs, false);
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        if (live[instr->index] && ir_has(instr, IR_ALU) && !(instr->flags & IR_EXACT)) {
            instr->flags |= IR_EXACT;
            changed = true;
        }
    }
    util_arena_destroy(arena);
    return changed;
}
