/* What the two halves of the parser share. Words are matched in either case. */
#pragma once

#include "compiler/tgsi/tgsi.h"

/* It always stands at the start of a token, or at the end of the text. */
struct tgsi_parser {
    struct tgsi_program *program;
    const char *at, *end, *line_start;
    uint32_t line;
    uint32_t previous_line; /* of the token before */
};

#define TGSI_REFUSE(parser, position, ...)                                                         \
    TGSI_FAIL((parser)->program, position, UTIL_INVALID, __VA_ARGS__)

void tgsi_scan_init(struct tgsi_parser *parser, struct tgsi_program *program, const char *text,
                    size_t length);
struct tgsi_position tgsi_here(const struct tgsi_parser *parser);
/* A word is letters, digits and underscores. The length is 0 if the token is none. */
size_t tgsi_word_length(const struct tgsi_parser *parser);
void tgsi_advance(struct tgsi_parser *parser, size_t length);

/* "expected WHAT, not TOKEN", and "KIND TOKEN is not supported". */
_Noreturn void tgsi_expected(struct tgsi_parser *parser, const char *what);
_Noreturn void tgsi_unsupported(struct tgsi_parser *parser, const char *kind);

/* A whole word, or punctuation. */
bool tgsi_accept(struct tgsi_parser *parser, const char *token);
void tgsi_expect(struct tgsi_parser *parser, const char *token);
/* Takes the name of a row of a table whose first member is `const char *name`, or returns NULL. */
#define TGSI_ACCEPT_ROW(parser, table)                                                             \
    tgsi_accept_row(parser, table, UTIL_COUNT(table), sizeof((table)[0]))
const void *tgsi_accept_row(struct tgsi_parser *parser, const void *rows, size_t count,
                            size_t size);

/* Decimal. One over `limit` fails with UTIL_LIMIT, and a message about `what`. */
uint32_t tgsi_parse_number(struct tgsi_parser *parser, uint32_t limit, const char *what);
union ir_scalar tgsi_parse_scalar(struct tgsi_parser *parser, enum ir_base base);
/* The letters after a dot. Returns how many there are, or 0 if there is no dot. */
unsigned tgsi_parse_letters(struct tgsi_parser *parser, uint8_t components[4]);
uint8_t tgsi_parse_mask(struct tgsi_parser *parser);

enum tgsi_file tgsi_parse_file(struct tgsi_parser *parser);
const char *tgsi_file_name(enum tgsi_file file);
bool tgsi_accept_target(struct tgsi_parser *parser, struct tgsi_target *target);

/* Takes a DCL, IMM or PROPERTY line, if one is next. */
bool tgsi_accept_declaration(struct tgsi_parser *parser);
/* After the word PROPERTY. */
void tgsi_parse_property(struct tgsi_parser *parser);
