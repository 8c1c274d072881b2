#include "compiler/passes/rules.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const struct rule_text {
    enum pass_rewrites kind;
    const char *pattern, *replacement;
} texts[] = {
#define EXACT(pattern, replacement) {PASS_EXACT, pattern, replacement},
#define INEXACT(pattern, replacement) {PASS_INEXACT, pattern, replacement},
#define FUSE(pattern, replacement) {PASS_FUSE, pattern, replacement},
#include "compiler/passes/rules.def"
};

static bool one_bit(union ir_scalar value)
{
    return __builtin_popcount(value.u) == 1;
}

/* Two of these add up to less than a word. */
static bool small_shift(union ir_scalar value)
{
    return value.u < 16;
}

static bool power_of_two(union ir_scalar value)
{
    int exponent;
    return fabsf(frexpf(value.f, &exponent)) == 0.5f && abs(exponent) < 120;
}

/* Up to here, repeated squaring is cheaper than a logarithm and an exponential. */
static bool small_whole(union ir_scalar value)
{
    return value.f >= 2 && value.f <= 256 && value.f == floorf(value.f);
}

static bool small_even(union ir_scalar value)
{
    return small_whole(value) && (int)value.f % 2 == 0;
}

static bool positive(union ir_scalar value)
{
    return value.f > 0 && isfinite(value.f);
}

static const struct {
    const char *name;
    bool (*test)(union ir_scalar value);
} tests[] = {
    {"one_bit", one_bit},         {"small_shift", small_shift}, {"power_of_two", power_of_two},
    {"small_whole", small_whole}, {"small_even", small_even},   {"positive", positive},
};

static struct {
    struct pass_node nodes[UTIL_COUNT(texts) * 8];
    unsigned node_count;
    struct pass_rule rules[UTIL_COUNT(texts)];
    const struct pass_rule *first[IR_OP_COUNT];
    const char *faulty;
} table;

static bool is_word(const char *text, size_t length, const char *word)
{
    return text[0] == word[0] && strncmp(text, word, length) == 0 && !word[length];
}

/* Not strtof(), whose decimal point is the program's locale's. */
static bool parse_number(struct pass_node *node, const char *text, const char *end)
{
    char *stop;
    long whole = strtol(text, &stop, 0);
    node->id = IR_INT;
    node->literal.u = (uint32_t)whole;
    if (*stop != '.')
        return stop == end;
    node->id = IR_FLOAT;
    node->literal.f = ((float)labs(whole) + (float)(stop[1] - '0') / 10) * (*text == '-' ? -1 : 1);
    return stop + 2 == end;
}

static bool parse_leaf(struct pass_node *node, const char *text, size_t length)
{
    node->kind = PASS_NODE_LITERAL;
    if (is_word(text, length, "true") || is_word(text, length, "false")) {
        node->id = IR_BOOL;
        node->literal.u = *text == 't';
        return true;
    }
    if (*text == '-' || (*text >= '0' && *text <= '9'))
        return parse_number(node, text, text + length);

    bool constant = *text == '#';
    node->kind = constant ? PASS_NODE_CONSTANT : PASS_NODE_VALUE;
    node->id = (uint8_t)(text[constant] - 'a');
    for (unsigned i = 0; constant && length > 3 && i < UTIL_COUNT(tests); i++) {
        if (is_word(text + 3, length - 3, tests[i].name))
            node->test = tests[i].test;
    }
    return node->id < PASS_RULE_VARIABLES && (length == 1u + constant || node->test);
}

static const struct pass_node *parse(const char **text)
{
    if (table.node_count == UTIL_COUNT(table.nodes))
        return NULL;
    struct pass_node *node = &table.nodes[table.node_count++];
    *text += **text == ' ';
    bool is_operation = **text == '(';
    const char *word = *text + is_operation;
    size_t length = strcspn(word, " )");
    *text = word + length;
    node->size = 1;
    if (!is_operation)
        return length && parse_leaf(node, word, length) ? node : NULL;

    while (node->id < IR_OP_COUNT && !is_word(word, length, ir_op_infos[node->id].name))
        node->id++;
    if (node->id == IR_OP_COUNT ||
        (ir_op_infos[node->id].properties & (IR_ALU | IR_REDUCES)) != IR_ALU)
        return NULL;
    for (unsigned i = 0; i < ir_op_infos[node->id].source_count; i++) {
        const struct pass_node *source = parse(text);
        if (!source)
            return NULL;
        node->size += source->size;
    }
    return *(*text)++ == ')' ? node : NULL;
}

static const struct pass_node *parse_whole(const char *text)
{
    const struct pass_node *node = parse(&text);
    return node && !*text ? node : NULL;
}

static uint64_t find_needs(const struct pass_node *pattern)
{
    uint64_t needs = 0;
    const struct pass_node *node = pattern + 1;
    for (; node < pattern + pattern->size; node += node->size) {
        if (node->kind != PASS_NODE_VALUE)
            needs |= pass_op_bit(node->kind == PASS_NODE_OPERATION ? node->id : IR_OP_CONSTANT);
    }
    return needs;
}

static void parse_rules(void)
{
    for (size_t i = UTIL_COUNT(texts); i--;) {
        struct pass_rule *rule = &table.rules[i];
        rule->kind = texts[i].kind;
        rule->pattern = parse_whole(texts[i].pattern);
        rule->replacement = parse_whole(texts[i].replacement);
        if (!rule->pattern || !rule->replacement || rule->pattern->kind != PASS_NODE_OPERATION) {
            table.faulty = texts[i].pattern;
            continue;
        }
        rule->needs = find_needs(rule->pattern);
        rule->next = table.first[rule->pattern->id];
        table.first[rule->pattern->id] = rule;
    }
}

const struct pass_rule *pass_rules_for(enum ir_op op)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, parse_rules);
    return table.first[op];
}

const char *pass_faulty_rule(void)
{
    pass_rules_for(IR_OP_MOV);
    return table.faulty;
}
