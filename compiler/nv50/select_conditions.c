/* Comparisons, condition registers and predicated choices. */
#include "compiler/nv50/select.h"

enum { LONGEST_CHAIN = 16 };

struct nv50_value nv50_compare(struct nv50_selector *selector, enum ir_op op, struct nv50_value a,
                               struct nv50_value b)
{
    static const uint8_t compares[] = {
        [IR_OP_FLT] = NV50_LESS,  [IR_OP_FGE] = NV50_GREATER | NV50_EQUAL,
        [IR_OP_FEQ] = NV50_EQUAL, [IR_OP_FNE] = NV50_LESS | NV50_GREATER | NV50_UNORDERED,
        [IR_OP_ILT] = NV50_LESS,  [IR_OP_IGE] = NV50_GREATER | NV50_EQUAL,
        [IR_OP_ULT] = NV50_LESS,  [IR_OP_UGE] = NV50_GREATER | NV50_EQUAL,
        [IR_OP_IEQ] = NV50_EQUAL, [IR_OP_INE] = NV50_LESS | NV50_GREATER,
    };
    return nv50_emit(selector,
                     (struct nv50_operation){
                         op <= IR_OP_FNE ? NV50_FLOAT_SET : NV50_SET, .compare = compares[op],
                         .is_signed = op == IR_OP_ILT || op == IR_OP_IGE, .sources = {a, b}});
}

static void set_flags(struct nv50_selector *selector, struct nv50_operation operation,
                      uint32_t flags, unsigned when)
{
    struct nv50_node *node = nv50_append_operation(selector, operation);
    node->base.result = backend_single(flags);
    nv50_predicate(node, (struct nv50_condition){flags, when});
}

/* One operation whose result is not 0 if the boolean is true. */
static struct nv50_operation test_of(struct nv50_selector *selector, struct nv50_value boolean)
{
    const struct nv50_operation *definition = nv50_definition(selector, boolean);
    if (nv50_is_comparison(definition)) {
        struct nv50_operation operation = *definition;
        if (boolean.invert)
            nv50_invert_comparison(&operation);
        return operation;
    }
    if (definition && definition->opcode == NV50_LOGIC && !boolean.invert && boolean.sole)
        return *definition;
    unsigned compare = boolean.invert ? NV50_EQUAL : NV50_LESS | NV50_GREATER;
    boolean.invert = false;
    return (struct nv50_operation){NV50_SET, .compare = compare,
                                   .sources = {boolean, nv50_integer(selector, 0)}};
}

/* The second half of an `and` or `or` runs only where the first has not decided it, and overwrites
 * the same flags. That saves the instruction that would join them. */
static void test_chain(struct nv50_selector *selector, struct nv50_value boolean, uint32_t flags,
                       unsigned depth)
{
    const struct nv50_operation *definition = nv50_movable_definition(selector, boolean);
    if (definition && definition->opcode == NV50_LOGIC && definition->function != NV50_XOR &&
        depth < LONGEST_CHAIN) {
        struct nv50_value sides[2] = {definition->sources[0], definition->sources[1]};
        bool both = (definition->function == NV50_AND) != boolean.invert;
        for (unsigned i = 2; i--;) {
            if (!nv50_is_comparison(nv50_movable_definition(selector, sides[i])))
                continue;
            sides[0].invert ^= boolean.invert;
            sides[1].invert ^= boolean.invert;
            test_chain(selector, sides[!i], flags, depth + 1);
            set_flags(selector, test_of(selector, sides[i]), flags,
                      both ? NV50_NOT_ZERO : NV50_IS_ZERO);
            return;
        }
    }
    set_flags(selector, test_of(selector, boolean), flags, NV50_ALWAYS);
}

/* A sum or product that is only compared with 0 sets the flags itself. A comparison's bits are the
 * code of the condition. Returns that, or NV50_NEVER. */
static unsigned test_sign(struct nv50_selector *selector, struct nv50_value boolean, uint32_t flags)
{
    const struct nv50_operation *test = nv50_movable_definition(selector, boolean);
    uint32_t bits;
    if (!test || test->opcode != NV50_FLOAT_SET || nv50_is_modified(test->sources[0]) ||
        !nv50_is_number(selector, test->sources[1], &bits) || bits)
        return NV50_NEVER;
    const struct nv50_operation *sum = nv50_movable_definition(selector, test->sources[0]);
    unsigned code = test->compare;
    if (!sum || sum->opcode < NV50_FLOAT_ADD || sum->opcode > NV50_FLOAT_MULTIPLY_ADD ||
        sum->saturate)
        return NV50_NEVER;
    set_flags(selector, *sum, flags, NV50_ALWAYS);
    return code;
}

uint32_t nv50_scratch_flags(struct nv50_selector *selector)
{
    struct nv50_holding *entries = selector->held.flags;
    struct nv50_value nothing = {.number = selector->time + 1};
    bool found;
    return selector->first_flags +
           (nv50_find_holding(selector, entries, NV50_FLAG_REGISTERS, nothing, NULL, &found) -
            entries);
}

struct nv50_condition nv50_condition(struct nv50_selector *selector, struct nv50_value boolean)
{
    struct nv50_holding *entries = selector->held.flags;
    bool inverted = boolean.invert, found;
    struct nv50_condition condition = {0};
    uint32_t bits;
    boolean.invert = false;
    if (nv50_is_number(selector, boolean, &bits)) {
        condition.code = bits ? NV50_ALWAYS : NV50_NEVER;
        return inverted ? nv50_opposite(condition) : condition;
    }
    struct nv50_holding *entry =
        nv50_find_holding(selector, entries, NV50_FLAG_REGISTERS, boolean, NULL, &found);
    condition.flags = selector->first_flags + (entry - entries);
    if (!found) {
        /* If it has other readers they are mostly conditions too, which then find it here. */
        boolean.sole = true;
        entry->detail = test_sign(selector, boolean, condition.flags);
    }
    if (!found && entry->detail == NV50_NEVER) {
        test_chain(selector, boolean, condition.flags, 0);
        entry->detail = NV50_NOT_ZERO;
    }
    condition.code = entry->detail;
    return inverted ? nv50_opposite(condition) : condition;
}

/* The instructions that it takes to start from `base`, and overwrite that with `other`. */
static unsigned choice_cost(struct nv50_selector *selector, struct nv50_value base,
                            struct nv50_value other)
{
    bool free_base = base.kind == NV50_IN_REGISTER && base.last && !nv50_is_modified(base);
    return !free_base + !nv50_movable_definition(selector, other);
}

struct nv50_value nv50_choose(struct nv50_selector *selector, struct nv50_value boolean,
                              struct nv50_value if_true, struct nv50_value if_false)
{
    struct nv50_condition condition = nv50_condition(selector, boolean);
    struct nv50_value base = if_false, other = if_true;
    if (choice_cost(selector, other, base) < choice_cost(selector, base, other)) {
        base = if_true;
        other = if_false;
        condition = nv50_opposite(condition);
    }
    struct nv50_value result = nv50_in_register(nv50_new_register(selector));
    struct nv50_operation operation = nv50_operation_for(selector, other);
    nv50_copy(selector, result.number, base);
    /* The base's own register then ends at the copy, and the two can be one. */
    for (struct nv50_value *source = operation.sources; source < operation.sources + 3; source++) {
        if (source->kind == NV50_IN_REGISTER && !nv50_is_modified(*source) &&
            nv50_same_value(*source, base))
            source->number = result.number;
    }
    struct nv50_node *node = nv50_append_operation(selector, operation);
    node->base.result = backend_single(result.number);
    nv50_predicate(node, condition);
    result.sole = result.last = true;
    return result;
}
