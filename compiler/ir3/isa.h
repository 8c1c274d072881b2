/*
 * The machine instructions of Adreno a3xx and a4xx. One layout serves the encoder and the decoder,
 * and the printer writes the syntax of freedreno's tools. All functions are pure.
 */
#pragma once

#include "util/text.h"

enum ir3_opcode {
#define IR3_OPCODE(name, ...) IR3_##name,
#include "compiler/ir3/opcodes.def"
#undef IR3_OPCODE
    IR3_OPCODE_COUNT
};

enum ir3_opcode_flag {
    IR3_FLOAT = 1 << 0,
    IR3_SIGNED = 1 << 1,
    IR3_BITWISE = 1 << 2, /* `negate` inverts the bits */
    IR3_COMPARES = 1 << 3,
    IR3_HALF_SOURCES = 1 << 4,
    IR3_LATE_ADDEND = 1 << 5, /* the third source is read two cycles after the others */
    IR3_BRANCHES = 1 << 6,
    IR3_TEXTURE = 1 << 7,
    IR3_SAMPLER = 1 << 8,
    IR3_STORES = 1 << 9,
};

struct ir3_opcode_info {
    char text[10];
    uint8_t category, number, sources;
    uint16_t flags;
};

extern const struct ir3_opcode_info ir3_opcodes[IR3_OPCODE_COUNT];

/* A register's or constant's number is 4 * index + component. */
#define IR3_REGISTERS (48 * 4) /* of each size; the two files do not overlap */
#define IR3_A0 (61 * 4)        /* a half register */
#define IR3_P0 (62 * 4)
#define IR3_NO_REGISTER (63 * 4)

/* Instruction slots that must lie between a result of categories 1 to 3 and its use. */
#define IR3_DELAY_TO_ARITHMETIC 3
#define IR3_DELAY_TO_LATE_ADDEND 1
#define IR3_DELAY_TO_OTHERS 6 /* flow, special functions, textures, memory; and any use of a0 */

enum ir3_type { IR3_F16, IR3_F32, IR3_U16, IR3_U32, IR3_S16, IR3_S32, IR3_U8, IR3_S8 };

static inline bool ir3_type_is_half(enum ir3_type type)
{
    return type != IR3_F32 && type != IR3_U32 && type != IR3_S32;
}

enum ir3_condition { IR3_LT, IR3_LE, IR3_GT, IR3_GE, IR3_EQ, IR3_NE };

enum ir3_rounding { IR3_ROUND_ZERO, IR3_ROUND_EVEN, IR3_ROUND_UP, IR3_ROUND_DOWN };

enum ir3_operand_kind {
    IR3_REGISTER,
    IR3_CONSTANT,
    IR3_IMMEDIATE,   /* 32 bits in a move; a signed integer of 11 bits in categories 2 and 4 */
    IR3_FLOAT_TABLE, /* an index into ir3_float_table; categories 2 and 4 */
    IR3_RELATIVE_REGISTER, /* the value is added to a0.x; only a move has such a destination */
    IR3_RELATIVE_CONSTANT,
};

#define IR3_FLOAT_TABLE_SIZE 12
extern const float ir3_float_table[IR3_FLOAT_TABLE_SIZE];

struct ir3_operand {
    enum ir3_operand_kind kind;
    int32_t value;
    bool half; /* must agree among the sources, and with the opcode or type if that gives a size */
    bool negate, absolute;
    bool increment; /* (r): the next register or constant at each repeat, as for the destination */
};

struct ir3_instruction {
    enum ir3_opcode opcode;
    struct ir3_operand destination, sources[3];
    bool ss, sy;      /* wait for special functions, or for textures and loads; no (ss) above 4 */
    bool jump_target; /* (jp): threads that branched apart may meet here */
    bool unlock;      /* (ul): the last use of a0 */
    bool saturate;
    bool end_input;  /* (ei): the last read of a varying */
    unsigned repeat; /* more executions: up to 7 for a nop, and 3 in categories 1 to 4 */
    unsigned nops;   /* up to 3 after it, in categories 2 and 3, if there is no repeat or (r) */
    enum ir3_condition condition;
    enum ir3_type type;        /* of the result of a move or texture, or of memory */
    enum ir3_type source_type; /* of a move */
    enum ir3_rounding rounding;
    int32_t offset; /* of a branch, in instructions from itself; of memory, in bytes */
    unsigned count; /* of values in memory */

    unsigned write_mask, texture, sampler;
    bool three_d, array, shadow, has_offset, projected;
    bool indirect; /* (s2en): the third source is two half registers, sampler and texture */
};

/* Both return NULL, or say what is wrong. Every word that decodes encodes to itself again. */
const char *ir3_encode(const struct ir3_instruction *instruction, uint64_t *word);
const char *ir3_decode(uint64_t word, struct ir3_instruction *instruction);

/* Appends the instruction without a newline. */
void ir3_print(struct util_text *text, const struct ir3_instruction *instruction);

/* Appends a numbered line for each word, up to the padding after the last `end`. */
void ir3_disassemble(struct util_text *text, const uint64_t *words, size_t count);
