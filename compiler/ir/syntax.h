/* The words of the text form. The printer and the parser both work from these tables. */
#pragma once

#include "compiler/ir/ir.h"

enum ir_field_kind {
    IR_FIELD_OPTIONAL, /* `name=value`, left out when it is 0 */
    IR_FIELD_ALWAYS,
    IR_FIELD_SIGNED,
    IR_FIELD_FLAG, /* the name alone */
};

/* A member of a structure. A list of them ends with a NULL name, as does a list of words. */
struct ir_field {
    const char *name;
    uint16_t offset;
    uint8_t size, kind;
    const char *const *words; /* for the values of an enum; NULL for a number */
};

extern const char *const ir_base_words[], *const ir_precision_words[];
extern const char *const ir_source_words[];
extern const struct ir_field ir_property_fields[], ir_port_fields[], ir_variable_fields[];

/* The members of an instruction's union that are numbers. Never NULL. */
const struct ir_field *ir_op_fields(enum ir_op op);

uint32_t ir_field_get(const struct ir_field *field, const void *object);
void ir_field_set(const struct ir_field *field, void *object, uint32_t value);
unsigned ir_word_count(const char *const *words);

/* strtof(), whatever the locale. */
float ir_read_float(const char *text, char **end);

/* Numbers the values of a shader in the order of its text. */
struct ir_printer {
    struct util_text *text;
    uint32_t *numbers; /* by index: one more than the value's number, or 0 */
    uint32_t count;
};

/* Needs no guard. Returns false, and marks the text as failed, if memory ran out. */
bool ir_printer_init(struct ir_printer *printer, const struct ir_shader *shader,
                     struct util_text *text);
void ir_printer_finish(struct ir_printer *printer);
/* Without its blocks or the end of its line. */
void ir_print_instr(const struct ir_printer *printer, const struct ir_instr *instr);
