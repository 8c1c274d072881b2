/*
 * Reads a section of a script as lines of words. Brackets and commas count as spaces, and # starts
 * a comment. The first mistake is reported, and from then on every word reads as 0.
 */
#pragma once

#include "tools/shader/source.h"

struct words {
    struct source *source;
    const char *cursor, *line_start, *line_end, *section_end;
    const char *word; /* the last that was read */
    unsigned line;    /* 0 if the section is not in the file */
    bool failed;
};

struct words words_open(struct source *source, enum source_part part);
/* Moves to the next line that has a word. Returns false at the end, or after a mistake. */
bool words_next_line(struct words *words);
bool words_at_end(struct words *words);
/* Returns false after a mistake, which a word that is left over is too. */
bool words_finish_line(struct words *words);

/* Reports an error, and quotes the current line if there is one. A column of 0 gives no caret. */
void words_report(const struct words *words, unsigned column, const char *format, va_list arguments)
    UTIL_PRINTF(3, 0);

/* Reports a mistake at the last word. */
void words_fail(struct words *words, const char *format, ...) UTIL_PRINTF(2, 3);

/* Takes these words, which spaces separate, if all of them come next. */
bool words_accept(struct words *words, const char *phrase);
/* The next word, which is not terminated. */
struct compiler_text words_next(struct words *words, const char *what);
/* The next word's place among `choices`, which spaces separate. Case does not matter. */
unsigned words_choice(struct words *words, const char *choices);
enum util_format words_format(struct words *words);

int32_t words_integer(struct words *words, int32_t least, int32_t most);
/* 0x and eight digits are the bits of a float. */
float words_float(struct words *words);
/* A float, or an integer of either sign, as its 32 bits. */
uint32_t words_bits(struct words *words, bool is_float);
