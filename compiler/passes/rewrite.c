/*
 * Applies the rules of rules.def. They speak of one component; a pattern is matched through
 * swizzles, for all the components of the instruction at once.
 */
#include "compiler/passes/rules.h"
#include "compiler/passes/simplify.h"

struct match {
    struct ir_ref variables[PASS_RULE_VARIABLES];
    uint8_t precision, flags; /* the strictest of the operations that matched */
};

static bool match_constant(const struct pass_node *node, struct ir_ref ref)
{
    bool is_literal = node->kind == PASS_NODE_LITERAL;
    if (!ir_is_constant(ref) || (is_literal && ref.instr->type.base != node->id))
        return false;
    for (unsigned i = 0; i < ref.count; i++) {
        union ir_scalar value = ir_constant_at(ref, i);
        if (is_literal ? value.u != node->literal.u : node->test && !node->test(value))
            return false;
    }
    return true;
}

static bool match_node(const struct pass_node *node, struct ir_ref ref, struct match *match);

static bool match_sources(const struct pass_node *node, struct ir_ref ref, unsigned swapped,
                          struct match *match)
{
    node++;
    for (unsigned i = 0; i < ref.instr->source_count; i++, node += node->size) {
        struct ir_ref source = ref.instr->sources[i < 2 ? i ^ swapped : i];
        if (!match_node(node, pass_origin(ir_swizzle(source, ref.count, ref.swizzle)), match))
            return false;
    }
    match->precision = UTIL_MIN(match->precision, ref.instr->precision);
    match->flags |= ref.instr->flags & IR_EXACT;
    return true;
}

static bool match_node(const struct pass_node *node, struct ir_ref ref, struct match *match)
{
    if (node->kind == PASS_NODE_OPERATION) {
        if (ref.instr->op != node->id)
            return false;
        struct match before = *match;
        if (match_sources(node, ref, 0, match))
            return true;
        *match = before;
        return ir_has(ref.instr, IR_COMMUTATIVE) && match_sources(node, ref, 1, match);
    }
    if (node->kind != PASS_NODE_VALUE && !match_constant(node, ref))
        return false;
    if (node->kind == PASS_NODE_LITERAL)
        return true;
    struct ir_ref *variable = &match->variables[node->id];
    if (variable->instr)
        return pass_same_value(*variable, ref);
    *variable = ref;
    return true;
}

static struct ir_ref build(struct ir_builder *builder, const struct pass_node *node,
                           const struct match *match, unsigned width)
{
    if (node->kind == PASS_NODE_LITERAL)
        return ir_splat(ir_constant(builder, IR_TYPE(node->id, 1), &node->literal), width);
    if (node->kind != PASS_NODE_OPERATION)
        return match->variables[node->id];
    struct ir_ref sources[3];
    const struct pass_node *source = node + 1;
    for (unsigned i = 0; i < ir_op_infos[node->id].source_count; i++, source += source->size)
        sources[i] = build(builder, source, match, width);
    return ir_alu(builder, node->id, sources);
}

bool pass_rewrite(struct pass_simplifier *simplifier, struct ir_instr *instr)
{
    if (!ir_has(instr, IR_ALU))
        return false;
    /* Most rules need a kind of source that the instruction does not have. */
    uint64_t has = 0;
    ir_for_each_source (source, instr)
        has |= pass_op_bit(source->instr->op);
    for (const struct pass_rule *rule = pass_rules_for(instr->op); rule; rule = rule->next) {
        if (rule->needs & ~has || rule->kind > simplifier->rewrites)
            continue;
        struct match match = {.precision = IR_LOW};
        if (!match_node(rule->pattern, ir_whole(instr), &match) ||
            (rule->kind != PASS_EXACT && match.flags & IR_EXACT))
            continue;
        struct ir_builder builder = ir_builder_before(simplifier->shader, instr);
        builder.precision = match.precision;
        builder.flags = match.flags;
        ir_replace(instr, build(&builder, rule->replacement, &match, instr->type.count));
        return true;
    }
    return false;
}
