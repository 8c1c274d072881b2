/*
 * The machine instructions of the Mali-400's geometry processor. In each, six scalar units work on
 * three loaded vectors and on the results of the last two instructions, and four results can be
 * stored. One layout serves the encoder and the decoder. All functions are pure.
 */
#pragma once

#include "util/text.h"

#define GPIR_WORDS 4
#define GPIR_MAX_INSTRUCTIONS 512
#define GPIR_REGISTERS 16     /* vectors; there are as many attributes, and varyings */
#define GPIR_MAX_UNIFORMS 304 /* vectors, with the temporaries */
#define GPIR_REGISTER_DELAY 3 /* a stored register can be loaded this many instructions later */
#define GPIR_MEMORY_DELAY 4   /* the same for a temporary or an address register */

enum gpir_unit_kind { GPIR_ADDER, GPIR_MULTIPLIER, GPIR_PASSER, GPIR_COMPLEX, GPIR_UNIT_KINDS };

enum gpir_opcode {
#define GPIR_OPCODE(unit, name, ...) GPIR_##name,
#include "compiler/gpir/opcodes.def"
#undef GPIR_OPCODE
    GPIR_OPCODE_COUNT
};

struct gpir_opcode_info {
    char text[14];
    uint8_t kind, number, sources; /* more than two sources take both multipliers */
};

extern const struct gpir_opcode_info gpir_opcodes[GPIR_OPCODE_COUNT];

/* Numbered as a store names them. */
enum gpir_unit {
    GPIR_ADD_0,
    GPIR_ADD_1,
    GPIR_MUL_0,
    GPIR_MUL_1,
    GPIR_PASS_UNIT,
    GPIR_COMPLEX_UNIT = 6,
    GPIR_NO_UNIT,
};

enum gpir_source {
    GPIR_FIRST_LOAD = 0,  /* four components of an attribute or a register */
    GPIR_SECOND_LOAD = 4, /* of a register */
    GPIR_UNIFORM = 12,
    GPIR_LAST = 16, /* plus a unit up to GPIR_PASS_UNIT: its result in the last instruction */
    GPIR_UNUSED = 21,
    GPIR_LAST_COMPLEX = 22,
    GPIR_IDENTITY = 22, /* as the second source of an adder it is 0, and of a multiplier, 1 */
    GPIR_EARLIER_PASS = 23,
    GPIR_EARLIER = 24, /* plus a unit up to GPIR_MUL_1: its result two instructions ago */
    GPIR_LAST_FIRST_LOAD = 28,
    GPIR_SOURCE_COUNT = 32,
};

#define GPIR_NO_OFFSET 7

/* Of two components: x and y, or z and w. */
struct gpir_store {
    bool varying, temporary; /* otherwise a register; a temporary is at the store address */
    uint32_t index;
};

struct gpir_instruction {
    enum gpir_opcode opcodes[GPIR_UNIT_KINDS];
    enum gpir_source sources[GPIR_NO_UNIT][2]; /* a unit whose first is unused is idle */
    bool negate[GPIR_PASS_UNIT][2];            /* a multiplier can negate only its second */
    uint32_t first_load, second_load, uniform;
    bool loads_attribute;    /* the first load does */
    uint32_t uniform_offset; /* address register 1 to 3, or GPIR_NO_OFFSET */
    enum gpir_unit stored[4];
    struct gpir_store stores[2];
    bool branches; /* if the pass unit's result is not 0 */
    uint32_t target;
};

/* An instruction that does nothing, to start from. */
struct gpir_instruction gpir_nop(void);

enum gpir_opcode gpir_unit_opcode(const struct gpir_instruction *instruction, enum gpir_unit unit);

/* Lists the sources that a unit reads, and returns how many. It is 0 if the unit has no result. */
unsigned gpir_unit_sources(const struct gpir_instruction *instruction, enum gpir_unit unit,
                           enum gpir_source sources[4]);

static inline bool gpir_is_identity(enum gpir_source source, unsigned position)
{
    return source == GPIR_IDENTITY && position == 1;
}

/* Both return NULL, or say what is wrong. Whatever decodes encodes to the same words again. */
const char *gpir_encode(const struct gpir_instruction *instruction, uint32_t words[GPIR_WORDS]);
const char *gpir_decode(const uint32_t words[GPIR_WORDS], struct gpir_instruction *instruction);

/* Appends the instruction without a newline. */
void gpir_print(struct util_text *text, const struct gpir_instruction *instruction);

/* Appends a numbered line for each of `count` instructions. */
void gpir_disassemble(struct util_text *text, const uint32_t *words, size_t count);
