/* The rewrites of rules.def as trees. They are parsed once, and any thread may read them. */
#pragma once

#include "compiler/passes/optimize.h"

enum { PASS_RULE_VARIABLES = 4 };

enum pass_node_kind { PASS_NODE_OPERATION, PASS_NODE_VALUE, PASS_NODE_CONSTANT, PASS_NODE_LITERAL };

/* Trees are stored in prefix order: an operation's sources follow it. */
struct pass_node {
    uint8_t kind;
    uint8_t size; /* of the subtree, in nodes */
    uint8_t id;   /* the opcode, the variable's number, or a literal's enum ir_base */
    union ir_scalar literal;
    bool (*test)(union ir_scalar value); /* that a constant must pass, or NULL */
};

struct pass_rule {
    enum pass_rewrites kind;
    const struct pass_node *pattern, *replacement;
    uint64_t needs;               /* pass_op_bit() of each kind of source that it asks for */
    const struct pass_rule *next; /* for the same opcode */
};

/* Several operations share a bit, so this can only rule a match out. */
static inline uint64_t pass_op_bit(unsigned op)
{
    return UINT64_C(1) << op % 64;
}

/* The first rule whose pattern starts with `op`, or NULL. */
const struct pass_rule *pass_rules_for(enum ir_op op);
/* The text of a rule that is malformed and was left out, or NULL. */
const char *pass_faulty_rule(void);
