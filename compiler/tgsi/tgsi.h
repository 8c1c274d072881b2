/*
 * The TGSI front end. One stage's text is parsed into a tgsi_program, which is then translated to
 * IR. Everything runs under a guard, and a failure leaves its position in the program's `where`.
 */
#pragma once

#include "compiler/ir/ir.h"

enum {
    TGSI_MAX_BYTES = 4 << 20,
    TGSI_MAX_INSTRUCTIONS = 16384,
    TGSI_MAX_REGISTERS = 4096, /* temporaries, immediates, or slots of one constant buffer */
    TGSI_MAX_NESTING = 64,
    TGSI_MAX_CALL_DEPTH = 32,
    TGSI_MAX_SOURCES = 5,
    /* The text does not say how much a program uses. */
    TGSI_SHARED_BYTES = 32768,
};

enum tgsi_opcode {
#define TGSI_OP(NAME, ...) TGSI_OP_##NAME,
#include "compiler/tgsi/opcodes.def"
#undef TGSI_OP
    TGSI_OP_COUNT
};

enum tgsi_shape {
    /* Arithmetic that reads the components that it writes, or the first one to four. */
    TGSI_EACH,
    TGSI_SCALAR,
    TGSI_PAIR,
    TGSI_TRIPLE,
    TGSI_WHOLE,
    TGSI_CONTROL,
    TGSI_TEXTURE, /* names its target */
    TGSI_VIEW,    /* takes the target from a view's declaration */
    TGSI_MEMORY,
};

struct tgsi_opcode_info {
    const char *name, *result, *sources;
    enum tgsi_shape shape;
    enum ir_op op; /* IR_OP_COUNT if it has none */
};

extern const struct tgsi_opcode_info tgsi_opcode_infos[TGSI_OP_COUNT];

enum tgsi_file {
    TGSI_FILE_TEMPORARY,
    TGSI_FILE_OUTPUT,
    TGSI_FILE_ADDRESS,
    TGSI_FILE_NULL, /* the last that can be written */
    TGSI_FILE_INPUT,
    TGSI_FILE_SYSTEM,
    TGSI_FILE_IMMEDIATE,
    TGSI_FILE_CONSTANT, /* the last that holds values */
    TGSI_FILE_SAMPLER,
    TGSI_FILE_VIEW,
    TGSI_FILE_BUFFER,
    TGSI_FILE_MEMORY,
    TGSI_FILE_COUNT
};

struct tgsi_position {
    uint32_t line, column;
};

struct tgsi_target {
    uint8_t target; /* enum compiler_target */
    bool shadow;
};

/* Where an input or system value comes from. */
enum tgsi_origin {
    TGSI_FROM_PORT,
    TGSI_FROM_SYSTEM,
    TGSI_FROM_FACE_SIGN,      /* 1.0 or -1.0 */
    TGSI_FROM_VERTEX_NO_BASE, /* the vertex id less the base vertex */
};

struct tgsi_register {
    bool declared;
    uint32_t array;    /* the id of its array, or 0 */
    enum ir_base base; /* of an immediate, or of a view's texels */
    uint8_t origin;    /* enum tgsi_origin */
    uint8_t slot;      /* a port's, or an enum ir_system_value */
    struct tgsi_target target;
    union ir_scalar values[4];

    /* The translation's. The register is either an element of `memory` or four scalars. */
    uint8_t written_as_float, written_as_int; /* masks of components */
    bool written_in_parts;
    struct ir_variable *components[4], *memory;
    uint32_t element;
};

/* `offset`, plus a component of another register if it is indirect. */
struct tgsi_index {
    int32_t offset;
    bool indirect;
    uint8_t file, component;
    uint32_t address;
};

struct tgsi_operand {
    struct tgsi_position position;
    enum tgsi_file file;
    struct tgsi_index index;
    struct tgsi_index outer; /* a constant buffer, or a geometry shader's vertex */
    uint32_t first, count;   /* the registers that an indirect index can reach */
    uint8_t swizzle[4], mask;
    bool negate, absolute;
};

enum tgsi_saturate { TGSI_NO_SATURATE, TGSI_SATURATE, TGSI_SATURATE_SIGNED };

struct tgsi_instruction {
    struct tgsi_position position;
    enum tgsi_opcode opcode;
    enum tgsi_saturate saturate;
    bool precise;
    uint32_t label, callee; /* its own number, and the one that a CAL names */
    struct tgsi_target target;
    struct tgsi_operand destination, *sources; /* texel offsets follow the sources */
    uint32_t source_count, offset_count;
};

struct tgsi_program {
    struct util_arena *arena; /* for all but the shader */
    struct tgsi_position where;
    struct ir_shader *shader; /* the parser fills in its ports and properties */
    bool zero_wins;           /* 0 times anything is 0 */
    UTIL_ARRAY(struct tgsi_register) files[TGSI_FILE_COUNT]; /* but constants */
    uint32_t constant_slots[COMPILER_MAX_UNIFORM_BUFFERS];
    UTIL_ARRAY(struct tgsi_instruction) instructions;
};

#define TGSI_FAIL(program, position, ...) ((program)->where = (position), util_fail(__VA_ARGS__))

/* The caller sets `arena` and zeroes the rest. Each register that an operand names is declared. */
void tgsi_parse(struct tgsi_program *program, const char *text, size_t length);
/* Writes the functions of the program's shader. */
void tgsi_translate(struct tgsi_program *program);
