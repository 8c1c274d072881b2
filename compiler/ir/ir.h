/*
 * The IR: typed SSA, with vectors of one to four components and structured control flow.
 *
 * A function is a block; a block is a list of instructions; an `if` or a `loop` holds blocks. A
 * value is visible after its instruction, in its own block and the blocks inside that. Values leave
 * a block only through its terminator, so there are no phis, and one walk in order meets every
 * definition before its uses. docs/ir.md has the text form.
 *
 * A shader owns all of its memory in one arena. Every function here runs under util_try(), and
 * fails through it. A shader that no thread changes may be read and cloned by many.
 */
#pragma once

#include "compiler/api/state.h"
#include "util/arena.h"
#include "util/text.h"

enum {
    IR_MAX_INSTRUCTIONS = 1 << 20, /* created in one shader, removed ones included */
    IR_MAX_NESTING = 200,          /* of blocks */
    IR_MAX_PORTS = 64,
    IR_MAX_LANES = 16,
    /* Iterations of all its loops that one run of a shader may take on the CPU. */
    IR_LOOP_BUDGET = 1 << 22,
};

enum ir_base { IR_VOID, IR_BOOL, IR_INT, IR_FLOAT, IR_POINTER, IR_ANY };

/* The least that the program asked for. Computing with more is always right. */
enum ir_precision { IR_HIGH, IR_MEDIUM, IR_LOW };

struct ir_type {
    uint8_t base; /* enum ir_base */
    uint8_t count;
};

#define IR_TYPE(base, count) ((struct ir_type){(base), (uint8_t)(count)})

/* One component. A boolean is 0 or 1 in `u`. */
union ir_scalar {
    uint32_t u;
    int32_t i;
    float f;
};

enum ir_op {
#define IR_ALU1(NAME, ...) IR_OP_##NAME,
#define IR_ALU2 IR_ALU1
#define IR_ALU3 IR_ALU1
#define IR_OTHER IR_ALU1
#include "compiler/ir/ops_alu.def"
#include "compiler/ir/ops_other.def"
#undef IR_ALU1
#undef IR_ALU2
#undef IR_ALU3
#undef IR_OTHER
    IR_OP_COUNT
};

enum ir_property {
    IR_ALU = 1 << 0,         /* listed in ops_alu.def */
    IR_COMMUTATIVE = 1 << 1, /* in the first two sources */
    IR_REDUCES = 1 << 2,     /* sources of any one width give a scalar */
    IR_APPROXIMATE = 1 << 3,
    IR_EFFECT = 1 << 4,     /* kept though unused, and kept in order */
    IR_PINNED = 1 << 5,     /* may go if unused, but is never moved or merged */
    IR_CROSS_LANE = 1 << 6, /* reads other lanes, so never moves into control flow */
    IR_GUARDED = 1 << 7,    /* never made to run where an if would have skipped it */
    IR_TERMINATOR = 1 << 8,
};

struct ir_op_info {
    const char *name;
    uint16_t properties;
    /* For arithmetic only: */
    uint8_t source_count, result, sources[3];
};

extern const struct ir_op_info ir_op_infos[IR_OP_COUNT];

/* Some components of a value: a source of an instruction, and what the builder passes around. */
struct ir_ref {
    struct ir_instr *instr;
    uint8_t count;
    uint8_t swizzle[4]; /* entries past `count` are 0 */
};

enum ir_system_value {
    IR_SYSTEM_FRAGMENT_COORD, /* float4: window x and y, depth, 1/w */
    IR_SYSTEM_FRONT_FACING,   /* bool */
    IR_SYSTEM_POINT_COORD,    /* float2, with t growing towards row 0 */
    IR_SYSTEM_VERTEX_ID,      /* int, with the base vertex added */
    IR_SYSTEM_INSTANCE_ID,
    IR_SYSTEM_BASE_VERTEX,
    IR_SYSTEM_PRIMITIVE_ID,
    IR_SYSTEM_SAMPLE_MASK,
    IR_SYSTEM_INVOCATION_ID,
    IR_SYSTEM_THREAD_ID, /* int3, as are the rest */
    IR_SYSTEM_BLOCK_ID,
    IR_SYSTEM_BLOCK_SIZE,
    IR_SYSTEM_GRID_SIZE,
    IR_SYSTEM_COUNT
};

enum ir_semantic {
    IR_SEMANTIC_GENERIC, /* for a vertex input, the index is the attribute's location */
    IR_SEMANTIC_POSITION,
    IR_SEMANTIC_POINT_SIZE,
    IR_SEMANTIC_COLOR, /* for a fragment output, the index is the render target */
    IR_SEMANTIC_BACK_COLOR,
    IR_SEMANTIC_FOG,
    IR_SEMANTIC_TEXCOORD,
    IR_SEMANTIC_EDGE_FLAG,
    IR_SEMANTIC_CLIP_VERTEX,
    IR_SEMANTIC_CLIP_DISTANCE,
    IR_SEMANTIC_LAYER,
    IR_SEMANTIC_VIEWPORT_INDEX,
    IR_SEMANTIC_PRIMITIVE_ID,
    IR_SEMANTIC_DEPTH, /* fragment outputs, in component 0 */
    IR_SEMANTIC_STENCIL,
    IR_SEMANTIC_SAMPLE_MASK,
    IR_SEMANTIC_COUNT
};

enum ir_interpolation {
    IR_INTERPOLATE_PERSPECTIVE,
    IR_INTERPOLATE_LINEAR,
    IR_INTERPOLATE_FLAT,
    IR_INTERPOLATE_COLOR, /* perspective, unless the variant has flat shading */
};

/* An input or output of four untyped words. Stages meet by semantic and index, and an input that
 * no output meets reads (0, 0, 0, 1). */
struct ir_port {
    uint8_t semantic, index, interpolation, precision;
    bool centroid, invariant;
};

/* An array of vectors, private to a lane and visible in every function. */
struct ir_variable {
    const char *name; /* may be NULL */
    struct ir_type type;
    uint8_t precision;
    uint32_t length;
    uint32_t index; /* in the shader's `variables` */
};

enum ir_texture_op {
    IR_TEXTURE_SAMPLE,    /* the level comes from LOD, else DDX and DDY, else the quad and BIAS */
    IR_TEXTURE_FETCH,     /* integer coordinates, and an integer LOD or SAMPLE */
    IR_TEXTURE_GATHER,    /* one component of the four texels that a linear filter would take */
    IR_TEXTURE_SIZE,      /* int4 at an integer LOD: the sizes, layers next, and levels in w */
    IR_TEXTURE_QUERY_LOD, /* float2: the level that is used, and the unclamped one */
};

enum ir_texture_source {
    IR_SOURCE_COORD, /* as many components as the target has, the layer last */
    IR_SOURCE_PROJECTOR,
    IR_SOURCE_COMPARE,
    IR_SOURCE_BIAS,
    IR_SOURCE_LOD,
    IR_SOURCE_DDX,
    IR_SOURCE_DDY,
    IR_SOURCE_OFFSET,
    IR_SOURCE_SAMPLE,
    IR_SOURCE_COUNT
};

/* The result has four components but for QUERY_LOD. A comparison's result is in all four. Outside a
 * fragment shader, SAMPLE always has a LOD or derivatives. */
struct ir_texture {
    uint8_t op;            /* enum ir_texture_op */
    uint8_t target;        /* enum compiler_target */
    uint8_t view, sampler; /* slots; the same in GLSL */
    uint8_t component;     /* for GATHER */
    uint8_t packed;        /* in kernels: SAMPLE with an int4 result that sampler_lower() defines */
    int8_t sources[IR_SOURCE_COUNT]; /* where each is among the instruction's, or -1 */
};

enum ir_atomic {
    IR_ATOMIC_ADD,
    IR_ATOMIC_FADD,
    IR_ATOMIC_AND,
    IR_ATOMIC_OR,
    IR_ATOMIC_XOR,
    IR_ATOMIC_IMIN,
    IR_ATOMIC_IMAX,
    IR_ATOMIC_UMIN,
    IR_ATOMIC_UMAX,
    IR_ATOMIC_EXCHANGE,
    IR_ATOMIC_COMPARE_EXCHANGE,
    IR_ATOMIC_INCREMENT_WRAP,
    IR_ATOMIC_DECREMENT_WRAP,
};

enum ir_flag {
    IR_EXACT = 1 << 0, /* no inexact rewrite may touch it */
    /* On a loop: the driver's own, which is never unrolled, has no budget, and renews the budget
     * on each iteration. On an if: it stays a branch. */
    IR_KEEP = 1 << 1,
    IR_HALF = 1 << 2, /* a target may compute this float in 16 bits */
};

struct ir_instr {
    struct ir_instr *previous, *next;
    struct ir_block *block;
    uint16_t op; /* enum ir_op */
    struct ir_type type;
    uint8_t precision;
    uint8_t flags;  /* enum ir_flag */
    uint32_t index; /* unique in the shader and below its `instr_count`, for side tables */
    uint32_t source_count;
    struct ir_ref *sources;
    struct ir_ref replacement; /* see ir_replace() */
    /* Unused bytes are 0, so that two instructions can be compared by `immediate`. */
    union {
        uint32_t immediate[4];
        union ir_scalar constant[4];
        struct ir_block *blocks[2];
        uint32_t position;
        struct ir_function *function;
        struct ir_variable *variable;
        struct {
            uint8_t slot, component; /* the first component that is read or written */
        } port;
        uint8_t system; /* enum ir_system_value */
        /* The first components of 16-byte slot `base` + element, which is clamped, as unsigned, to
         * `length`. A length of 0 means the rest of the buffer. */
        struct {
            uint32_t buffer, base, length;
        } uniform;
        struct ir_texture texture;
        struct {
            uint8_t slot, atomic;
            bool shared; /* the block's memory, and no slot */
        } buffer;
        uint8_t quad_lanes[4];
        struct {
            int32_t offset;
        } memory;
    };
};

struct ir_block {
    struct ir_instr *first, *last;
    struct ir_instr *parent; /* the if or loop; NULL for a function's body */
};

/* Arguments and results travel in variables. Calls never recurse. */
struct ir_function {
    const char *name;
    struct ir_block *body;
    uint32_t index; /* in the shader's `functions` */
};

enum ir_primitive { IR_POINTS, IR_LINES, IR_TRIANGLES, IR_LINES_ADJACENCY, IR_TRIANGLES_ADJACENCY };

/*
 * A vertex or fragment shader stores each output component at most once, in the body of main and
 * outside any if or loop, and main has no other return than its last instruction. Front ends keep
 * outputs in variables and call the program's own main, to that end.
 */
struct ir_shader {
    struct util_arena *arena;
    enum compiler_stage stage;
    uint32_t instr_count;
    UTIL_ARRAY(struct ir_function *) functions; /* main is first */
    UTIL_ARRAY(struct ir_variable *) variables;
    uint32_t input_count, output_count;
    struct ir_port inputs[IR_MAX_PORTS], outputs[IR_MAX_PORTS];
    struct ir_properties {
        /* Not 0 in a kernel. Its lanes are a block of 2x2, 4x2 or 4x4 pixels, made of quads in
         * row-major order. */
        uint8_t lanes;
        bool color_broadcast;      /* colour 0 goes to every render target */
        bool origin_upper_left;    /* the fragment's y counts from the last row */
        bool integer_pixel_center; /* and is not offset by a half */
        bool window_space_position;
        uint8_t input_primitive, output_primitive; /* enum ir_primitive */
        uint32_t max_vertices, invocations;
        uint32_t block_size[3], shared_bytes;
    } properties;
};

/* A new shader has a main that only returns. */
struct ir_shader *ir_shader_create(enum compiler_stage stage);
struct ir_shader *ir_shader_clone(const struct ir_shader *shader);
/* Accepts NULL, and needs no guard. */
void ir_shader_destroy(struct ir_shader *shader);

struct ir_function *ir_function_create(struct ir_shader *shader, const char *name);
struct ir_variable *ir_variable_create(struct ir_shader *shader, const char *name,
                                       struct ir_type type, uint32_t length);

struct ir_type ir_system_type(enum ir_system_value which);
/* How many coordinates a target has before any layer. A cube has three. */
unsigned ir_target_dimensions(enum compiler_target target);
bool ir_target_is_array(enum compiler_target target);
unsigned ir_primitive_vertices(enum ir_primitive primitive);

/* These return the new port's slot. */
unsigned ir_add_input(struct ir_shader *shader, struct ir_port port);
unsigned ir_add_output(struct ir_shader *shader, struct ir_port port);
/* Returns the slot, or -1. */
int ir_find_port(const struct ir_port *ports, unsigned count, enum ir_semantic semantic,
                 unsigned index);

/* An instruction in no block, with zeroed sources. An if or loop has empty blocks. */
struct ir_instr *ir_instr_create(struct ir_shader *shader, enum ir_op op, struct ir_type type,
                                 unsigned source_count);
/* Puts it before `before`, or at the end if that is NULL. */
void ir_instr_insert(struct ir_block *block, struct ir_instr *before, struct ir_instr *instr);
/* Takes it out of its block, and sets `block` to NULL. It stays readable, and may be inserted
 * again. */
void ir_instr_remove(struct ir_instr *instr);
/* How many ifs and loops stand around the block. */
unsigned ir_block_depth(const struct ir_block *block);
/* The if that a yield leaves, or the loop of a break or continue. NULL for anything else. */
struct ir_instr *ir_jump_target(const struct ir_instr *instr);
/* Where a loop, yield, break or continue sends control. Its sources go to the parameters or results
 * that start there. NULL for anything else. */
struct ir_instr *ir_receiver(const struct ir_instr *instr);

/*
 * There are no lists of uses. ir_replace() removes an instruction and leaves a forwarding address
 * of the same type and width. A pass calls ir_resolve_sources() on each instruction that it meets
 * on its way forward, or ir_resolve_all() at its end.
 */
void ir_replace(struct ir_instr *instr, struct ir_ref replacement);
struct ir_ref ir_resolve(struct ir_ref ref);
void ir_resolve_sources(struct ir_instr *instr);
void ir_resolve_all(struct ir_shader *shader);

/* The next instruction in the order of the text: into an if or loop, and out at its end. */
struct ir_instr *ir_walk_next(const struct ir_instr *instr, const struct ir_block *root);

static inline struct ir_block *ir_main(const struct ir_shader *shader)
{
    return shader->functions.items[0]->body;
}

static inline bool ir_has(const struct ir_instr *instr, unsigned properties)
{
    return ir_op_infos[instr->op].properties & properties;
}

static inline unsigned ir_block_count(const struct ir_instr *instr)
{
    return instr->op == IR_OP_IF ? 2 : instr->op == IR_OP_LOOP;
}

#define ir_for_each_instr(instr, block)                                                            \
    for (struct ir_instr *instr = (block)->first; instr; (instr) = (instr)->next)
#define ir_for_each_instr_reverse(instr, block)                                                    \
    for (struct ir_instr *instr = (block)->last, *instr##_previous;                                \
         (instr) && (instr##_previous = (instr)->previous, true); (instr) = instr##_previous)
/* In these two, the body may remove the instruction (in ir_walk, unless it holds blocks). What it
 * inserts before the instruction is not visited. */
#define ir_for_each_instr_safe(instr, block)                                                       \
    for (struct ir_instr *instr = (block)->first, *instr##_next;                                   \
         (instr) && (instr##_next = (instr)->next, true); (instr) = instr##_next)
#define ir_walk(instr, root)                                                                       \
    for (struct ir_instr *instr = (root)->first, *instr##_next;                                    \
         (instr) && (instr##_next = ir_walk_next(instr, root), true); (instr) = instr##_next)
#define ir_for_each_source(source, instr)                                                          \
    for (struct ir_ref *source = (instr)->sources;                                                 \
         (source) < (instr)->sources + (instr)->source_count; (source)++)

/* One component of an arithmetic operation that does not reduce. Needs no guard. */
union ir_scalar ir_evaluate(enum ir_op op, const union ir_scalar sources[3]);
/* Any arithmetic operation, on sources of `count` components. Needs no guard. */
void ir_evaluate_vector(enum ir_op op, unsigned count, const union ir_scalar sources[3][4],
                        union ir_scalar result[4]);
/* For each arithmetic operation, ir_evaluate() over a multiple of four lanes. All three sources
 * must be readable, and `result` may be one of them. */
typedef void ir_lanes_function(unsigned lanes, const union ir_scalar *a, const union ir_scalar *b,
                               const union ir_scalar *c, union ir_scalar *result);
extern ir_lanes_function *const ir_evaluate_lanes[];

/* Fails with UTIL_INTERNAL, and a message that names `pass`, if the shader breaks a rule. */
void ir_validate(const struct ir_shader *shader, const char *pass);

/* Values are numbered in order, so equal programs print equally. */
void ir_print(const struct ir_shader *shader, struct util_text *text);
/* Reads what ir_print() writes. Fails with UTIL_INVALID and the line. */
struct ir_shader *ir_parse(const char *text, size_t length);
