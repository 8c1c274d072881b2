/*
 * Reads the text form. Beyond what the printer writes it takes comments after `#`, any names for
 * values, variables and functions, and a scalar where arithmetic wants a vector. It checks only the
 * syntax: ir_validate() does the rest.
 */
#include "compiler/ir/builder.h"
#include "compiler/ir/syntax.h"
#include "util/map.h"

#include <stdlib.h>
#include <string.h>

struct parser {
    struct ir_shader *shader;
    struct util_arena *scratch;
    struct util_map names; /* with their sigils */
    const char *at;
    unsigned line;
    const char *token; /* "\n" at the end of a line, and "" at the end of the text */
};

static _Noreturn void fail(const struct parser *parser, const char *expected)
{
    if (!*parser->token || *parser->token == '\n')
        util_fail(UTIL_INVALID, "line %u: expected %s before the end", parser->line, expected);
    util_fail(UTIL_INVALID, "line %u: expected %s, not '%.40s'", parser->line, expected,
              parser->token);
}

/* Moves on, and returns the token that was current. */
static const char *advance(struct parser *parser)
{
    const char *previous = parser->token, *at = parser->at;
    parser->line += *previous == '\n';
    at += strspn(at, " \t\r");
    if (*at == '#')
        at += strcspn(at, "\n");
    size_t length = strcspn(at, " \t\r\n#,={}");
    if (*at == '"') {
        length = 1 + strcspn(at + 1, "\"\n");
        length += at[length] == '"';
    } else if (!length && *at) {
        length = 1;
    }
    parser->token = util_arena_string(parser->scratch, at, length);
    parser->at = at + length;
    return previous;
}

static bool accept(struct parser *parser, const char *token)
{
    if (strcmp(parser->token, token) != 0)
        return false;
    advance(parser);
    return true;
}

static void expect(struct parser *parser, const char *token)
{
    if (!accept(parser, token))
        fail(parser, util_arena_printf(parser->scratch, "'%s'", token));
}

static void skip_empty_lines(struct parser *parser)
{
    while (*parser->token == '\n')
        advance(parser);
}

static void end_line(struct parser *parser)
{
    if (*parser->token && *parser->token != '\n')
        fail(parser, "the end of the line");
    skip_empty_lines(parser);
}

/* Returns -1 if the token is none of them. */
static int accept_word(struct parser *parser, const char *const *words)
{
    for (int i = 0; words[i]; i++) {
        if (accept(parser, words[i]))
            return i;
    }
    return -1;
}

static unsigned parse_word(struct parser *parser, const char *const *words, const char *expected)
{
    int value = accept_word(parser, words);
    if (value < 0)
        fail(parser, expected);
    return (unsigned)value;
}

static uint32_t parse_integer(struct parser *parser, int64_t low, int64_t high)
{
    char *end;
    long long value = strtoll(parser->token, &end, strchr(parser->token, 'x') ? 16 : 10);
    if (end == parser->token || *end || value < low || value > high)
        fail(parser, "an integer that fits");
    advance(parser);
    return (uint32_t)value;
}

static struct ir_type parse_type(struct parser *parser)
{
    for (uint8_t base = IR_BOOL; ir_base_words[base]; base++) {
        size_t length = strlen(ir_base_words[base]);
        if (strncmp(parser->token, ir_base_words[base], length) != 0)
            continue;
        const char *width = parser->token + length;
        if (!*width || (*width >= '2' && *width <= '4' && !width[1])) {
            advance(parser);
            return IR_TYPE(base, *width ? *width - '0' : 1);
        }
    }
    fail(parser, "a type");
}

static const char *parse_name(struct parser *parser)
{
    if (*parser->token != '"')
        return NULL;
    char *name = util_arena_alloc(parser->shader->arena, strlen(parser->token), 1), *out = name;
    for (const char *at = parser->token + 1; *at != '"'; at++) {
        if (!*at || (*at == '\\' && strspn(at + 1, "0123456789abcdef") < 2))
            fail(parser, "a whole string");
        if (*at == '\\') {
            *out++ = (char)strtoul((char[]){at[1], at[2], 0}, NULL, 16);
            at += 2;
        } else {
            *out++ = *at;
        }
    }
    advance(parser);
    return name;
}

static bool accept_field(struct parser *parser, const struct ir_field *fields, void *object)
{
    for (const struct ir_field *field = fields; field->name; field++) {
        if (!accept(parser, field->name))
            continue;
        uint32_t value = 1;
        if (field->kind != IR_FIELD_FLAG)
            expect(parser, "=");
        if (field->words)
            value = parse_word(parser, field->words, "one of the field's values");
        else if (field->kind == IR_FIELD_SIGNED)
            value = parse_integer(parser, INT32_MIN, INT32_MAX);
        else if (field->kind != IR_FIELD_FLAG)
            value = parse_integer(parser, 0, field->size == 1 ? UINT8_MAX : UINT32_MAX);
        ir_field_set(field, object, value);
        return true;
    }
    return false;
}

static void parse_fields(struct parser *parser, const struct ir_field *fields, void *object)
{
    while (accept_field(parser, fields, object)) {
    }
    end_line(parser);
}

static void define(struct parser *parser, const char *name, void *object)
{
    void **slot = util_map_slot(&parser->names, name, strlen(name));
    if (*slot)
        util_fail(UTIL_INVALID, "line %u: %.40s is defined twice", parser->line, name);
    *slot = object;
}

static void *look_up(struct parser *parser, char sigil, size_t length, const char *expected)
{
    void *object = util_map_get(&parser->names, parser->token, length);
    if (*parser->token != sigil || !object)
        fail(parser, expected);
    return object;
}

static struct ir_ref parse_ref(struct parser *parser)
{
    size_t length = strcspn(parser->token, ".");
    struct ir_ref ref = ir_whole(look_up(parser, '%', length, "a value that is defined"));
    if (parser->token[length]) {
        const char *letters = parser->token + length + 1;
        size_t count = strlen(letters);
        if (count < 1 || count > 4 || strspn(letters, "xyzw") != count)
            fail(parser, "a swizzle of one to four of x, y, z and w");
        ref = (struct ir_ref){.instr = ref.instr, .count = (uint8_t)count};
        for (size_t i = 0; i < count; i++)
            ref.swizzle[i] = (uint8_t)(letters[i] == 'w' ? 3 : letters[i] - 'x');
    }
    advance(parser);
    return ref;
}

static union ir_scalar parse_scalar(struct parser *parser, enum ir_base base)
{
    static const char *const truths[] = {"false", "true", NULL};
    if (base == IR_BOOL)
        return (union ir_scalar){.u = parse_word(parser, truths, "true or false")};
    if (base != IR_FLOAT || strncmp(parser->token, "0x", 2) == 0)
        return (union ir_scalar){.u = parse_integer(parser, INT32_MIN, UINT32_MAX)};
    char *end;
    float value = ir_read_float(parser->token, &end);
    if (end == parser->token || *end)
        fail(parser, "a number");
    advance(parser);
    return (union ir_scalar){.f = value};
}

static void parse_sources(struct parser *parser, struct ir_instr *instr)
{
    UTIL_ARRAY(struct ir_ref) sources = {0};
    if (instr->op == IR_OP_TEXTURE) {
        memset(instr->texture.sources, -1, sizeof(instr->texture.sources));
        for (int role; sources.count < IR_SOURCE_COUNT &&
                       (role = accept_word(parser, ir_source_words)) >= 0;) {
            expect(parser, "=");
            instr->texture.sources[role] = (int8_t)sources.count;
            UTIL_PUSH(parser->shader->arena, sources, parse_ref(parser));
            accept(parser, ",");
        }
    } else if (*parser->token == '%') {
        do
            UTIL_PUSH(parser->shader->arena, sources, parse_ref(parser));
        while (accept(parser, ","));
    }
    if (!sources.count)
        return;
    instr->sources = sources.items;
    instr->source_count = sources.count;
    ir_for_each_source (source, instr) {
        if (ir_has(instr, IR_ALU) && source->count == 1 && instr->type.count)
            *source = ir_splat(*source, instr->type.count);
    }
}

static void parse_operands(struct parser *parser, struct ir_instr *instr)
{
    if (instr->op == IR_OP_CONSTANT) {
        for (unsigned i = 0; i < instr->type.count; i++) {
            if (i)
                expect(parser, ",");
            instr->constant[i] = parse_scalar(parser, instr->type.base);
        }
    } else if (instr->op == IR_OP_CALL) {
        instr->function = look_up(parser, '@', strlen(parser->token), "a function");
        advance(parser);
    } else if (instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE) {
        instr->variable = look_up(parser, '$', strlen(parser->token), "a variable");
        advance(parser);
        expect(parser, ",");
    } else if ((instr->op == IR_OP_PARAMETER || instr->op == IR_OP_RESULT) && instr->previous &&
               instr->previous->op == instr->op) {
        instr->position = instr->previous->position + 1;
    }
    parse_sources(parser, instr);

    for (;;) {
        int precision = accept_word(parser, ir_precision_words);
        if (precision >= 0)
            instr->precision = (uint8_t)precision;
        else if (accept(parser, "exact"))
            instr->flags |= IR_EXACT;
        else if (accept(parser, "keep"))
            instr->flags |= IR_KEEP;
        else if (accept(parser, "half"))
            instr->flags |= IR_HALF;
        else if (!accept_field(parser, ir_op_fields(instr->op), instr))
            return;
    }
}

static enum ir_op parse_op(struct parser *parser)
{
    for (unsigned op = 0; op < IR_OP_COUNT; op++) {
        if (accept(parser, ir_op_infos[op].name))
            return op;
    }
    fail(parser, "an operation");
}

/* ir_instr_insert() limits the depth of this recursion. */
static void parse_block(struct parser *parser, struct ir_block *block)
{
    expect(parser, "{");
    end_line(parser);
    while (!accept(parser, "}")) {
        const char *name = NULL;
        struct ir_type type = IR_TYPE(IR_VOID, 0);
        if (*parser->token == '%') {
            name = advance(parser);
            expect(parser, "=");
            type = parse_type(parser);
        }
        struct ir_instr *instr = ir_instr_create(parser->shader, parse_op(parser), type, 0);
        ir_instr_insert(block, NULL, instr);
        parse_operands(parser, instr);
        if (name)
            define(parser, name, instr);
        for (unsigned i = 0; i < ir_block_count(instr); i++) {
            if (i)
                expect(parser, "else");
            parse_block(parser, instr->blocks[i]);
        }
        end_line(parser);
    }
}

static void parse_port(struct parser *parser, bool input)
{
    struct ir_shader *shader = parser->shader;
    struct ir_port port = {0};
    uint32_t slot = input ? shader->input_count : shader->output_count;
    expect(parser, util_arena_printf(parser->scratch, "%u", slot));
    parse_fields(parser, ir_port_fields, &port);
    (input ? ir_add_input : ir_add_output)(shader, port);
}

static void parse_variable(struct parser *parser)
{
    if (*parser->token != '$')
        fail(parser, "a name that starts with '$'");
    const char *name = advance(parser);
    struct ir_variable *variable = ir_variable_create(parser->shader, NULL, parse_type(parser), 1);
    define(parser, name, variable);
    variable->name = parse_name(parser);
    parse_fields(parser, ir_variable_fields, variable);
}

/* A call may come before its function. */
static void declare_functions(struct parser *parser)
{
    struct parser ahead = *parser;
    while (*ahead.token) {
        if (strcmp(advance(&ahead), "function") == 0 && *ahead.token == '@')
            define(&ahead, ahead.token, ir_function_create(ahead.shader, NULL));
    }
    parser->names = ahead.names;
}

static void parse_body(struct parser *parser, struct ir_function *function)
{
    ir_instr_remove(function->body->last);
    parse_block(parser, function->body);
    end_line(parser);
}

struct ir_shader *ir_parse(const char *text, size_t length)
{
    if (memchr(text, 0, length))
        util_fail(UTIL_INVALID, "the text has a zero byte");
    struct util_arena *scratch = util_arena_create();
    struct parser parser = {.scratch = scratch, .names = {.arena = scratch}, .token = "\n"};
    parser.at = util_arena_string(scratch, text, length);
    if (strncmp(parser.at, "\xef\xbb\xbf", 3) == 0)
        parser.at += 3;
    skip_empty_lines(&parser);
    parser.shader = ir_shader_create(parse_word(&parser, compiler_stage_names, "a stage"));
    parse_fields(&parser, ir_property_fields, &parser.shader->properties);
    declare_functions(&parser);

    while (!accept(&parser, "main")) {
        if (accept(&parser, "input"))
            parse_port(&parser, true);
        else if (accept(&parser, "output"))
            parse_port(&parser, false);
        else if (accept(&parser, "variable"))
            parse_variable(&parser);
        else
            fail(&parser, "input, output, variable or main");
    }
    parse_body(&parser, parser.shader->functions.items[0]);
    while (*parser.token) {
        expect(&parser, "function");
        struct ir_function *function =
            look_up(&parser, '@', strlen(parser.token), "a name that starts with '@'");
        advance(&parser);
        function->name = parse_name(&parser);
        parse_body(&parser, function);
    }
    util_arena_destroy(scratch);
    return parser.shader;
}
