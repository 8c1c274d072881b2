/*
 * The machine instructions of Tesla's programs. An instruction is an opcode, a size and the values
 * of its parts. One table, forms.def, says where each part lies, and serves the encoder, the
 * decoder and the printer. All functions are pure.
 */
#pragma once

#include "util/text.h"

enum nv50_opcode {
#define OPCODE(name, text, operands) NV50_##name,
#include "compiler/nv50/opcodes.def"
#undef OPCODE
    NV50_OPCODE_COUNT
};

/* An instruction of 8 bytes must lie at a multiple of 8, so short ones come in pairs. */
enum nv50_size {
    NV50_SHORT,          /* 4 bytes: registers below 64, and no predicate */
    NV50_WITH_IMMEDIATE, /* 8 bytes: the same, and the last source is NV50_IMMEDIATE */
    NV50_LONG,
};

#define NV50_OPERAND_PARTS(X)                                                                      \
    X(DEST)                                                                                        \
    X(DEST_IS_OUTPUT)                                                                              \
    X(A)                                                                                           \
    X(B)                                                                                           \
    X(C)                                                                                           \
    X(A_IS_INPUT)  /* in a compute program it is shared memory: see nv50_shared_source() */        \
    X(A_IS_VERTEX) /* geometry: word A of the vertex whose base is in ADDRESS */                   \
    X(B_IS_CONSTANT)                                                                               \
    X(C_IS_CONSTANT)                                                                               \
    X(B_IS_NUMBER)                                                                                 \
    X(BANK)    /* of constants or global memory, or a barrier's number */                          \
    X(ADDRESS) /* a register that is added to a constant's offset, or to OFFSET; 0 is none */      \
    X(OFFSET)  /* in bytes in local memory, else in units of what is accessed */                   \
    X(IMMEDIATE)                                                                                   \
    X(TARGET)    /* in bytes from the start of the stage's code segment */                         \
    X(CONDITION) /* on FLAGS_IN, under which a thread takes part */                                \
    X(FLAGS_IN)                                                                                    \
    X(FLAGS_OUT)                                                                                   \
    X(SETS_FLAGS)

#define NV50_MODIFIER_PARTS(X)                                                                     \
    X(JOIN) /* wait for the other threads before the instruction */                                \
    X(EXIT) /* end after it */                                                                     \
    X(WIDE) /* 32 bits; otherwise numbers of registers count halves */                             \
    X(SIGNED)                                                                                      \
    X(NEGATE_A) /* bitwise in logic; an integer addition with both negated adds the carry */       \
    X(NEGATE_B)                                                                                    \
    X(ABSOLUTE_A)                                                                                  \
    X(ABSOLUTE_B)                                                                                  \
    X(SATURATE)                                                                                    \
    X(ROUND)                                                                                       \
    X(COMPARE) /* bits for less, equal, greater and unordered */                                   \
    X(FUNCTION)                                                                                    \
    X(TYPE)  /* of a conversion's source, or of what is loaded or stored */                        \
    X(LANES) /* which pixels of each quad take part */                                             \
    X(PARTNER)                                                                                     \
    X(FLAT)                                                                                        \
    X(CENTROID)                                                                                    \
    X(PERSPECTIVE) /* multiply by A */                                                             \
    X(TEXTURE)                                                                                     \
    X(SAMPLER)                                                                                     \
    X(LAST_ARGUMENT) /* arguments and results both lie from DEST upwards */                        \
    X(MASK)                                                                                        \
    X(CUBE)                                                                                        \
    X(TEXEL_OFFSETS) /* 4 bits each, with z lowest */                                              \
    X(LIVE_ONLY)                                                                                   \
    X(ALL_DERIVATIVES)                                                                             \
    X(LOCK) /* a load takes the word's lock, and sets SIGN if it got it; a store gives it back */

enum nv50_part {
#define X(name) NV50_##name,
    NV50_OPERAND_PARTS(X) NV50_MODIFIER_PARTS(X)
#undef X
        NV50_PART_COUNT
};

#define NV50_REGISTERS 128
#define NV50_NO_OUTPUT 127 /* a result that is dropped */
#define NV50_FACE_INPUT 255
#define NV50_ALWAYS 15
#define NV50_ALL_LANES 15

enum nv50_flag { NV50_ZERO = 1, NV50_SIGN = 2, NV50_CARRY = 4, NV50_OVERFLOW = 8 };
enum nv50_rounding { NV50_TO_NEAREST, NV50_DOWN, NV50_UP, NV50_TO_ZERO };
enum nv50_logic { NV50_AND, NV50_OR, NV50_XOR, NV50_SECOND };

/* Bits of a conversion's TYPE. With both of the first two, it is the low byte of 32 bits. */
enum nv50_source_type { NV50_FROM_WIDE = 1, NV50_FROM_BYTE = 2, NV50_FROM_SIGNED = 4 };

/* The TYPE of an access to local or global memory. */
enum nv50_local_type {
    NV50_LOCAL_U8,
    NV50_LOCAL_S8,
    NV50_LOCAL_U16,
    NV50_LOCAL_S16,
    NV50_LOCAL_64,
    NV50_LOCAL_128,
    NV50_LOCAL_32,
    NV50_LOCAL_S32,
};

/* The TYPE of a read of shared memory or of part of a constant, and that of a store. */
enum nv50_shared_type { NV50_SHARED_U8, NV50_SHARED_U16, NV50_SHARED_S16, NV50_SHARED_32 };
enum nv50_store_type { NV50_STORE_16, NV50_STORE_8, NV50_STORE_32 };

enum nv50_atomic {
    NV50_ATOMIC_ADD,
    NV50_ATOMIC_EXCHANGE,
    NV50_ATOMIC_COMPARE_EXCHANGE, /* stores C if it finds B */
    NV50_ATOMIC_INCREMENT = 4,    /* these two wrap at B */
    NV50_ATOMIC_DECREMENT,
    NV50_ATOMIC_MAXIMUM,
    NV50_ATOMIC_MINIMUM,
    NV50_ATOMIC_AND = 10,
    NV50_ATOMIC_OR,
    NV50_ATOMIC_XOR,
};

/* The FUNCTION of FROM_SPECIAL. The stride is what one more word adds to a vertex's base. */
enum nv50_special { NV50_PHYSICAL_ID, NV50_CLOCK, NV50_VERTEX_STRIDE = 3, NV50_SAMPLE_ID = 8 };

/* A geometry program's inputs are the bases of its vertices, and then this. */
#define NV50_PRIMITIVE_ID_INPUT 6

/* Shared memory starts with these, of 16 bits each. A thread starts with z << 26 | y << 16 | x. */
enum nv50_shared_header {
    NV50_HEADER_GRID_ID = 0,
    NV50_HEADER_BLOCK_SIZE = 2, /* x, y and z */
    NV50_HEADER_GRID_SIZE = 8,  /* x and y */
    NV50_HEADER_BLOCK_ID = 12,
    NV50_HEADER_PARAMETERS = 16, /* words */
};

/* QUAD has one for each pixel, the first highest. It takes A from PARTNER and C from itself. */
enum nv50_quad_function { NV50_A_PLUS_C, NV50_C_MINUS_A, NV50_A_MINUS_C, NV50_ONLY_C };
enum nv50_partner { NV50_ACROSS = 4, NV50_ABOVE_OR_BELOW }; /* or a pixel, 0 to 3 */

struct nv50_instruction {
    enum nv50_opcode opcode;
    enum nv50_size size;
    uint32_t parts[NV50_PART_COUNT];
};

struct nv50_opcode_info {
    char text[12];
    char operands[5]; /* see opcodes.def */
};

extern const struct nv50_opcode_info nv50_opcodes[NV50_OPCODE_COUNT];

/* An instruction that all threads run, with all other parts 0. */
struct nv50_instruction nv50_instruction(enum nv50_opcode opcode, enum nv50_size size);

static inline unsigned nv50_word_count(uint32_t first_word)
{
    return 1 + (first_word & 1);
}

/* Where the type starts in an A that names shared memory. The offset, in units, lies below it. */
static inline unsigned nv50_shared_source(enum nv50_size size)
{
    return size == NV50_LONG ? 5 : 4;
}

/* False if any bit is of unknown meaning. The second word of a short instruction is not read. */
bool nv50_decode(const uint32_t *words, struct nv50_instruction *instruction);

/* False if the opcode lacks that size or a part that is set, or if a value does not fit. */
bool nv50_encode(const struct nv50_instruction *instruction, uint32_t words[2]);

/* Returns whether the sources are halves of registers, and gives the same for the result. An addend
 * has the width of the result. */
bool nv50_find_halves(const struct nv50_instruction *instruction, bool *result);

/* Whether the condition holds for these flags: 1 or 0, or -1 if there is no such condition. */
int nv50_condition_holds(unsigned condition, unsigned flags);

void nv50_print(struct util_text *text, const struct nv50_instruction *instruction);
