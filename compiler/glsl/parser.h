/*
 * Parsing and checking, in one pass by recursive descent. Everything here runs under a guard, and
 * an error unwinds to the statement or declaration that it stands in.
 */
#pragma once

#include "compiler/glsl/limits.h"
#include "compiler/glsl/tree.h"

/* What a name means in one scope. Exactly one of the last three is set. */
struct glsl_symbol {
    struct glsl_name *name;
    struct glsl_symbol *hidden;   /* its meaning further out */
    struct glsl_symbol *previous; /* the symbol that was declared before this one */
    unsigned level;
    struct glsl_variable *variable;
    const struct glsl_type *type;
    struct glsl_function *function;
};

enum { GLSL_BUILTIN_LEVEL, GLSL_GLOBAL_LEVEL };

/* A copy of this is all that it takes to return to an outer scope. */
struct glsl_scope {
    struct glsl_symbol *newest;
    unsigned level;
    uint8_t precisions[GLSL_VOID]; /* the defaults, by enum glsl_base */
};

struct glsl_parser {
    struct compiler_shader *shader;
    struct util_arena *arena;   /* the shader's */
    struct util_arena *scratch; /* ends with parsing */
    struct glsl_log *log;
    const struct compiler_limits *limits;
    struct util_map names;
    struct ir_shader *folder; /* where constant expressions are worked out */

    const struct glsl_token *token; /* the next one */
    struct glsl_scope scope;
    struct glsl_function *function; /* whose body is being read */
    /* The variable whose initializer is being read, which is declared even if that is wrong. */
    struct glsl_variable *initialized;
    const struct glsl_token *initialized_name;
    unsigned loop_depth, statement_depth, expression_depth;
    uint32_t vectors; /* in all variables */
};

struct glsl_statements {
    struct glsl_statement *first, *last;
};

/* A type as a declaration gives it. */
struct glsl_specifier {
    const struct glsl_type *type;
    uint8_t precision; /* the one that was written */
    struct glsl_location at;
};

struct glsl_operands {
    const struct glsl_expression **items;
    uint32_t count, capacity;
};

/* parser.c */
void glsl_parse(struct glsl_parser *parser, struct glsl_token *tokens);
bool glsl_accept(struct glsl_parser *parser, enum glsl_token_kind kind);
const struct glsl_token *glsl_expect(struct glsl_parser *parser, enum glsl_token_kind kind);
_Noreturn void glsl_expected(struct glsl_parser *parser, const char *what);
/* Counts a level of nesting, which the caller takes back. */
void glsl_nest(struct glsl_parser *parser, unsigned *depth, const char *what);
/* Runs `parse`. After an error, it moves on to the end of the statement or declaration. */
void glsl_parse_or_skip(struct glsl_parser *parser, struct glsl_statements *list,
                        void (*parse)(struct glsl_parser *parser, struct glsl_statements *list));

/* scope.c */
void glsl_declare_builtins(struct glsl_parser *parser);
/* Returns what glsl_leave_scope() needs. */
struct glsl_scope glsl_enter_scope(struct glsl_parser *parser);
void glsl_leave_scope(struct glsl_parser *parser, struct glsl_scope outer);
struct glsl_symbol *glsl_declare(struct glsl_parser *parser, const struct glsl_token *name);
/* A variable that is in no scope yet. `name` may be NULL. */
struct glsl_variable *glsl_new_variable(struct glsl_parser *parser, const struct glsl_token *name,
                                        const struct glsl_type *type, unsigned precision);
/* Equal names give the same pointer. */
const char *glsl_keep_name(struct glsl_parser *parser, const struct glsl_token *name);
_Noreturn void glsl_undeclared(struct glsl_parser *parser, const struct glsl_token *name);
/* Checks that the token may use what an extension adds. */
void glsl_use_extension(struct glsl_parser *parser, const struct glsl_token *token,
                        unsigned extension);

/* specifier.c */
/* The type that a token names, or NULL. */
const struct glsl_type *glsl_named_type(const struct glsl_token *token);
bool glsl_is_precision(const struct glsl_token *token);
struct glsl_specifier glsl_parse_specifier(struct glsl_parser *parser);
/* Reads `[size]` if that comes next. */
const struct glsl_type *glsl_parse_array(struct glsl_parser *parser, const struct glsl_type *type);
/* The precision that was written, or else the default. */
unsigned glsl_resolve_precision(struct glsl_parser *parser, const struct glsl_specifier *specifier);

/* declaration.c */
bool glsl_at_declaration(const struct glsl_parser *parser);
void glsl_parse_declaration(struct glsl_parser *parser, struct glsl_statements *list);

/* function.c */
/* Reads a prototype or definition from the parenthesis after its name. */
void glsl_parse_function(struct glsl_parser *parser, const struct glsl_specifier *result,
                         const struct glsl_token *name);
/* Puts the shader's functions in order, and refuses recursion and too much inlining. */
void glsl_order_functions(struct glsl_parser *parser);

/* statement.c */
struct glsl_statement *glsl_append(struct glsl_parser *parser, struct glsl_statements *list,
                                   enum glsl_statement_kind kind);
/* Reads statements in braces, in the current scope. */
const struct glsl_statement *glsl_parse_block(struct glsl_parser *parser);

/* expression.c */
const struct glsl_expression *glsl_parse_expression(struct glsl_parser *parser);
/* One with no comma at its top. */
const struct glsl_expression *glsl_parse_assignment(struct glsl_parser *parser);

/* check.c */
/* A node with the highest precision of its operands. */
struct glsl_expression *glsl_node(struct glsl_parser *parser, enum glsl_expression_kind kind,
                                  struct glsl_location at, const struct glsl_type *type,
                                  unsigned count, const struct glsl_expression *const *operands);
const struct glsl_expression *glsl_scalar_literal(struct glsl_parser *parser,
                                                  struct glsl_location at, enum glsl_base base,
                                                  union ir_scalar value);
/* Turns the node into a literal if all its operands are. */
const struct glsl_expression *glsl_fold(struct glsl_parser *parser, struct glsl_expression *node);
void glsl_check_writable(struct glsl_parser *parser, const struct glsl_expression *target);
/* Checks that a variable of this type may be given the value. */
void glsl_check_copy(struct glsl_parser *parser, struct glsl_location at,
                     const struct glsl_type *type, const struct glsl_expression *value);
void glsl_check_condition(struct glsl_parser *parser, const struct glsl_expression *condition);
const struct glsl_expression *glsl_check_unary(struct glsl_parser *parser,
                                               const struct glsl_token *op, bool postfix,
                                               const struct glsl_expression *operand);
const struct glsl_expression *glsl_check_binary(struct glsl_parser *parser,
                                                const struct glsl_token *op,
                                                const struct glsl_expression *left,
                                                const struct glsl_expression *right);
const struct glsl_expression *glsl_check_assignment(struct glsl_parser *parser,
                                                    const struct glsl_token *op,
                                                    const struct glsl_expression *target,
                                                    const struct glsl_expression *value);
const struct glsl_expression *glsl_check_conditional(struct glsl_parser *parser,
                                                     struct glsl_location at,
                                                     const struct glsl_expression *operands[3]);

/* access.c */
const struct glsl_expression *glsl_check_name(struct glsl_parser *parser,
                                              const struct glsl_token *name);
const struct glsl_expression *glsl_check_field(struct glsl_parser *parser,
                                               const struct glsl_expression *operand,
                                               const struct glsl_token *name);
const struct glsl_expression *glsl_check_index(struct glsl_parser *parser,
                                               const struct glsl_expression *operand,
                                               const struct glsl_expression *index);

/* call.c */
const struct glsl_expression *glsl_check_call(struct glsl_parser *parser,
                                              const struct glsl_token *name,
                                              const struct glsl_operands *arguments);
/* The built-in of this name and stage that takes these types, and its result; or NULL. */
const struct glsl_builtin *glsl_find_builtin(const struct glsl_parser *parser,
                                             const struct glsl_token *name, unsigned count,
                                             const struct glsl_type *const *types,
                                             const struct glsl_type **result);
/* The overload of the name that takes these types, or NULL. */
struct glsl_function *glsl_find_function(const struct glsl_token *name, unsigned count,
                                         const struct glsl_type *const *types);
