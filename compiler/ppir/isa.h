/*
 * The machine instructions of the Mali-400's pixel processor. An instruction is a control word and
 * any of twelve slots, which work in the order of the enum; the two multipliers work at once, and
 * so do the two adders. One layout serves the encoder and the decoder. All functions are pure.
 */
#pragma once

#include "util/text.h"

#define PPIR_MAX_WORDS 19
#define PPIR_REGISTERS 6 /* of four halves */

enum ppir_opcode {
#define PPIR_OPCODE(name, ...) PPIR_##name,
#include "compiler/ppir/opcodes.def"
#undef PPIR_OPCODE
    PPIR_OPCODE_COUNT
};

#define PPIR_NO_NUMBER 0xff

struct ppir_opcode_info {
    char text[7];
    uint8_t sources;
    uint8_t numbers[3]; /* in the multipliers, the adders and the combiner, or PPIR_NO_NUMBER */
};

extern const struct ppir_opcode_info ppir_opcodes[PPIR_OPCODE_COUNT];

enum ppir_slot {
    PPIR_SLOT_VARYING,
    PPIR_SLOT_SAMPLER,
    PPIR_SLOT_LOAD,
    PPIR_SLOT_VECTOR_MULTIPLY,
    PPIR_SLOT_SCALAR_MULTIPLY,
    PPIR_SLOT_VECTOR_ADD,
    PPIR_SLOT_SCALAR_ADD,
    PPIR_SLOT_COMBINE,
    PPIR_SLOT_STORE,
    PPIR_SLOT_BRANCH,
    PPIR_SLOT_CONSTANT_0, /* the constants are there from the start */
    PPIR_SLOT_CONSTANT_1,
    PPIR_SLOT_COUNT
};

#define PPIR_ALUS 5 /* from PPIR_SLOT_VECTOR_MULTIPLY */

/* Registers that hold a slot's result until the instruction ends. */
enum ppir_pipeline_register {
    PPIR_CONSTANT_0 = 12,
    PPIR_CONSTANT_1,
    PPIR_SAMPLED,
    PPIR_LOADED,
    PPIR_NOWHERE = PPIR_LOADED, /* as a varying's destination or offset */
};

#define PPIR_IDENTITY 0xe4

struct ppir_source {
    uint32_t number;  /* of the register */
    uint32_t swizzle; /* two bits for each component; a scalar has only the first */
    bool absolute, negate;
};

enum ppir_modifier { PPIR_PLAIN, PPIR_SATURATE, PPIR_POSITIVE, PPIR_TRUNCATE };

struct ppir_alu {
    enum ppir_opcode opcode;
    struct ppir_source sources[2];
    uint32_t destination, mask; /* a scalar unit's mask has at most one bit */
    enum ppir_modifier modifier;
    bool chained; /* an adder's first source is its multiplier's result, ^vmul or ^fmul */
};

enum ppir_input {
    PPIR_VARYING = 0,
    PPIR_VARYING_OVER_Z = 2,
    PPIR_VARYING_OVER_W = 3,
    PPIR_REGISTER = 4,
    PPIR_REGISTER_OVER_Z = 6,
    PPIR_REGISTER_OVER_W = 7,
    PPIR_VARYING_CUBE = 8,
    PPIR_REGISTER_CUBE = 9,
    PPIR_FRAGMENT_COORD = 11, /* y counts from the last row; w is not its reciprocal */
    PPIR_POINT_COORD = 12,    /* t falls as the row grows */
    PPIR_FRONT_FACING = 13,
};

static inline bool ppir_input_is_register(enum ppir_input input)
{
    return (input >= PPIR_REGISTER && input <= PPIR_REGISTER_OVER_W) || input == PPIR_REGISTER_CUBE;
}

/* The sampler takes its coordinate from this slot, before it is rounded to fp16. */
struct ppir_varying {
    enum ppir_input input;
    uint32_t size, index;      /* 1, 2 or 4 components; the index counts in that size */
    struct ppir_source source; /* the register, or a scalar added to the index, or PPIR_NOWHERE */
    uint32_t destination, mask;
};

struct ppir_sampler {
    uint32_t index;
    bool cube, has_lod, explicit_lod, has_offset; /* a level that is not explicit is a bias */
    struct ppir_source lod, offset;
};

/* A load of a uniform or temporary into PPIR_LOADED, or a store of a temporary. */
struct ppir_access {
    bool temporary, has_offset;
    uint32_t size; /* as for a varying */
    int32_t index;
    struct ppir_source offset, value;
};

struct ppir_branch {
    bool discard; /* if so, the rest is unused */
    bool less, equal, greater;
    struct ppir_source sources[2];
    int32_t offset; /* in words, from this instruction */
    uint32_t target_length;
};

struct ppir_instruction {
    uint32_t slots; /* a bit for each that is present */
    bool stop;
    bool sync; /* the pixels of a quad meet here, as textures and derivatives need */
    bool prefetch;
    uint32_t next_length;
    struct ppir_varying varying;
    struct ppir_sampler sampler;
    struct ppir_access load, store;
    struct ppir_alu alus[PPIR_ALUS];
    struct ppir_branch branch;
    uint32_t constants[2][4]; /* halves */
};

static inline bool ppir_has(const struct ppir_instruction *instruction, enum ppir_slot slot)
{
    return instruction->slots >> slot & 1;
}

static inline bool ppir_slot_is_vector(enum ppir_slot slot)
{
    return slot == PPIR_SLOT_VECTOR_MULTIPLY || slot == PPIR_SLOT_VECTOR_ADD;
}

/* In words, of an instruction with these slots. */
unsigned ppir_length(uint32_t slots);

/* Whether the instruction after this one may run next. */
bool ppir_falls_through(const struct ppir_instruction *instruction);

/*
 * Both return NULL, or say what is wrong. Whatever decodes encodes to the same words again.
 * `count` is how many words may be read.
 */
const char *ppir_encode(const struct ppir_instruction *instruction, uint32_t words[PPIR_MAX_WORDS]);
const char *ppir_decode(const uint32_t *words, size_t count, struct ppir_instruction *instruction);

/*
 * Programs state no length. This gives the words up to the last instruction that can be reached,
 * or up to and with the first word that does not decode.
 */
size_t ppir_program_length(const uint32_t *words, size_t count);

/* Appends the instruction without a newline. */
void ppir_print(struct util_text *text, const struct ppir_instruction *instruction);

/* Appends a line for each instruction, numbered by its first word. */
void ppir_disassemble(struct util_text *text, const uint32_t *words, size_t count);
