/*
 * Moves a uniform factor, typically an opacity, off the end of a chain of lookups, where it would
 * take an instruction of its own. It joins the weights of a weighted sum, or the varying that
 * tints a texel. Texels are small numbers, so the regrouping cannot overflow or cancel.
 */
#include "compiler/ppir/graph.h"

enum { MAX_TERMS = 32 };

/* The operation whose lane nothing else reads, if it may be regrouped. */
static struct ppir_operation *loose(const struct ppir_graph *graph, struct ppir_scalar scalar)
{
    struct ppir_operation *operation = ppir_producer(graph, scalar);
    return operation && !operation->exact && operation->uses[scalar.index % 4] == 1 &&
                   !(operation->absorbed >> scalar.index % 4 & 1)
               ? operation
               : NULL;
}

static bool is_texel(const struct ppir_graph *graph, struct ppir_scalar scalar)
{
    const struct ppir_operation *operation = ppir_producer(graph, scalar);
    return operation && operation->action.opcode == PPIR_SAMPLE;
}

/* Lists the weights if the scalar is a weighted sum of texels. Returns how many there are. */
static unsigned find_weights(const struct ppir_graph *graph, struct ppir_scalar sum,
                             struct ppir_scalar *weights[MAX_TERMS])
{
    struct ppir_scalar pending[MAX_TERMS] = {sum};
    unsigned count = 0;
    for (unsigned waiting = 1; waiting;) {
        struct ppir_scalar term = pending[--waiting];
        struct ppir_operation *operation = loose(graph, term);
        if (!operation || count + waiting + 2 > MAX_TERMS)
            return 0;
        struct ppir_scalar a = operation->sources[0].lanes[term.index % 4];
        struct ppir_scalar *b = &operation->sources[1].lanes[term.index % 4];
        if (operation->action.opcode == PPIR_ADD) {
            pending[waiting++] = a;
            pending[waiting++] = *b;
        } else if (operation->action.opcode == PPIR_MUL && is_texel(graph, a) &&
                   b->kind == PPIR_STEP) {
            weights[count++] = b;
        } else {
            return 0;
        }
    }
    return count;
}

static void scale_weights(struct ppir_graph *graph, struct ppir_operation *product)
{
    struct ppir_scalar *weights[4][MAX_TERMS];
    unsigned counts[4] = {0};
    for (unsigned lane = 0; lane < product->count; lane++) {
        counts[lane] = find_weights(graph, product->sources[0].lanes[lane], weights[lane]);
        if (!counts[lane])
            return;
    }
    for (unsigned lane = 0; lane < product->count; lane++) {
        for (unsigned i = 0; i < counts[lane]; i++) {
            struct ppir_scalar factors[3] = {*weights[lane][i], product->sources[1].lanes[lane]};
            ppir_precompute(graph, IR_OP_FMUL, factors, weights[lane][i]);
        }
        uint32_t sum = product->sources[0].lanes[lane].index;
        graph->operations.items[sum / 4]->uses[sum % 4] = product->uses[lane];
        product->absorbed |= 1u << lane;
    }
}

static bool scale_tint(const struct ppir_graph *graph, struct ppir_operation *product)
{
    struct ppir_operation *tint = loose(graph, product->sources[0].lanes[0]);
    if (!tint || tint->action.opcode != PPIR_MUL || tint->count != product->count)
        return false;
    unsigned side = tint->sources[0].lanes[0].kind == PPIR_INPUT;
    for (unsigned lane = 0; lane < product->count; lane++) {
        struct ppir_scalar tinted = product->sources[0].lanes[lane];
        if (loose(graph, tinted) != tint || tinted.index % 4 != lane ||
            !is_texel(graph, tint->sources[side].lanes[lane]) ||
            tint->sources[!side].lanes[lane].kind != PPIR_INPUT)
            return false;
    }
    struct ppir_vector texel = tint->sources[side];
    tint->sources[side] = product->sources[1];
    product->sources[1] = texel;
    return true;
}

void ppir_move_factors(struct ppir_graph *graph)
{
    for (uint32_t i = 0; i < graph->operations.count && !graph->frugal; i++) {
        struct ppir_operation *product = graph->operations.items[i];
        bool scales = product->action.opcode == PPIR_MUL && !product->exact;
        for (unsigned lane = 0; scales && lane < product->count; lane++)
            scales = product->uses[lane] && product->sources[1].lanes[lane].kind == PPIR_STEP;
        if (scales && !scale_tint(graph, product))
            scale_weights(graph, product);
    }
}
