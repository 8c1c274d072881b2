/*
 * From a kernel to LLVM's IR: what the emitter's files share, and what a lane layout supplies.
 *
 * A value is held in parts. A component that is uniform is one scalar. The others are in vectors as
 * wide as the kernel, and the layout chooses between two forms of those:
 *
 *   channel c   component c of every lane
 *   pixel j     the four components of lanes j, 4 + j, 8 + j ..., each in 128 bits of its own
 *
 * Arithmetic and control flow work part by part, and never ask which form a part has. A boolean
 * scalar is an i1. A boolean vector has words of 0 or ~0, unless the target has mask registers.
 *
 * Everything here runs under a guard.
 */
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/llvm/analysis.h"
#include "compiler/llvm/library.h"

enum llvm_part { LLVM_SCALAR = 0, LLVM_CHANNEL = 4, LLVM_PIXEL = 8, LLVM_PART_COUNT = 12 };

struct llvm_value {
    /* Those that were computed, and those that were derived from them because a use asked. */
    LLVMValueRef parts[LLVM_PART_COUNT];
    LLVMBasicBlockRef block;
};

struct llvm_emitter {
    const struct llvm_target *target;
    const struct llvm_layout *layout;
    struct llvm_session *session;
    LLVMBuilderRef builder;
    LLVMValueRef function;
    LLVMBasicBlockRef entry; /* holds the stack slots */
    unsigned lanes;
    const struct llvm_facts *facts;
    struct llvm_value *values;
    uint32_t *variable_offsets;          /* in the scratch memory */
    uint32_t batch_offset, batch_stride; /* of the variables between phases */
    struct util_arena *arena;
    LLVMTypeRef i1, i8, i16, i32, i64, f32, pointer;
};

struct llvm_layout {
    /* The parts, as a mask, that hold some divergent components of a value with `count`. */
    unsigned (*parts)(unsigned count, unsigned components);
    /* One of those parts of a swizzled source. */
    LLVMValueRef (*swizzle)(struct llvm_emitter *emitter, struct ir_ref ref, unsigned part);
    /* The same, where each lane of a quad takes the value of the one that `lanes` names. */
    LLVMValueRef (*quad_read)(struct llvm_emitter *emitter, struct ir_ref ref, unsigned part,
                              const uint8_t lanes[4]);
    /* A boolean for each lane, arranged like that part. */
    LLVMValueRef (*mask)(struct llvm_emitter *emitter, LLVMValueRef lanes, unsigned part);
};

/* build.c: operations on LLVM's values, scalar or vector alike. */

/* 1 for a scalar. */
unsigned llvm_width(LLVMValueRef value);
/* `element`, or a vector of them, as `model` is. */
LLVMTypeRef llvm_shaped(LLVMTypeRef element, LLVMValueRef model);
LLVMValueRef llvm_int(struct llvm_emitter *emitter, int32_t value);
/* Constants of the type and shape of `model`. */
LLVMValueRef llvm_int_like(struct llvm_emitter *emitter, LLVMValueRef model, int64_t value);
LLVMValueRef llvm_float_like(struct llvm_emitter *emitter, LLVMValueRef model, double value);
LLVMValueRef llvm_int_vector(struct llvm_emitter *emitter, const uint32_t *values, unsigned count);

LLVMValueRef llvm_binary(struct llvm_emitter *emitter, LLVMOpcode op, LLVMValueRef a,
                         LLVMValueRef b);
/* To `element` in the shape of the value. */
LLVMValueRef llvm_convert(struct llvm_emitter *emitter, LLVMOpcode op, LLVMValueRef value,
                          LLVMTypeRef element);
LLVMValueRef llvm_bitcast(struct llvm_emitter *emitter, LLVMValueRef value, LLVMTypeRef type);
LLVMValueRef llvm_extract(struct llvm_emitter *emitter, LLVMValueRef vector, unsigned index);
LLVMValueRef llvm_insert(struct llvm_emitter *emitter, LLVMValueRef vector, LLVMValueRef element,
                         unsigned index);
LLVMValueRef llvm_splat(struct llvm_emitter *emitter, LLVMValueRef scalar, unsigned width);
/* `b` may be NULL. */
LLVMValueRef llvm_shuffle(struct llvm_emitter *emitter, LLVMValueRef a, LLVMValueRef b,
                          const uint32_t *indices, unsigned count);
/* The same shuffle in each group of four. Indices from 4 up name elements of `b`. */
LLVMValueRef llvm_shuffle_quads(struct llvm_emitter *emitter, LLVMValueRef a, LLVMValueRef b,
                                const uint8_t pattern[4]);
/* Joins a power of two of equal vectors, and overwrites `pieces`. */
LLVMValueRef llvm_concatenate(struct llvm_emitter *emitter, LLVMValueRef *pieces, unsigned count);
/* Channels to pixels, or back. */
void llvm_transpose(struct llvm_emitter *emitter, const LLVMValueRef in[4], LLVMValueRef out[4]);

LLVMValueRef llvm_call(struct llvm_emitter *emitter, const char *name, LLVMTypeRef result,
                       LLVMValueRef *arguments, unsigned count);
/* An overloaded intrinsic such as "sqrt", whose result has the type of its first argument. */
LLVMValueRef llvm_intrinsic(struct llvm_emitter *emitter, const char *name, LLVMValueRef *arguments,
                            unsigned count);

/* Between booleans as they are held, and what LLVM's comparisons give and its selects take. */
LLVMValueRef llvm_to_boolean(struct llvm_emitter *emitter, LLVMValueRef predicate);
LLVMValueRef llvm_to_predicate(struct llvm_emitter *emitter, LLVMValueRef boolean);
LLVMValueRef llvm_not(struct llvm_emitter *emitter, LLVMValueRef value);
LLVMValueRef llvm_select(struct llvm_emitter *emitter, LLVMValueRef boolean, LLVMValueRef a,
                         LLVMValueRef b);
/* An i1: is any lane true? */
LLVMValueRef llvm_any(struct llvm_emitter *emitter, LLVMValueRef boolean);

/* A place on the stack. */
LLVMValueRef llvm_slot(struct llvm_emitter *emitter, LLVMTypeRef type);

/* values.c: the parts of the IR's values. */

LLVMTypeRef llvm_part_type(struct llvm_emitter *emitter, enum ir_base base, unsigned part);
/* The parts that the instruction must compute, as a mask. */
unsigned llvm_parts(const struct llvm_emitter *emitter, const struct ir_instr *instr);
void llvm_define(struct llvm_emitter *emitter, const struct ir_instr *instr, unsigned part,
                 LLVMValueRef value);
/* Any part of a source. The scalar of a divergent component is that of lane 0. */
LLVMValueRef llvm_fetch(struct llvm_emitter *emitter, struct ir_ref ref, unsigned part);
LLVMValueRef llvm_channel(struct llvm_emitter *emitter, struct ir_ref ref, unsigned component);
/*
 * A derived part is built in the block that defines the value, so that it reaches every use and no
 * loop repeats it. This moves the builder there, and returns the block to come back to.
 */
LLVMBasicBlockRef llvm_visit(struct llvm_emitter *emitter, const struct ir_instr *instr);
void llvm_resume(struct llvm_emitter *emitter, LLVMBasicBlockRef block);
/* Constants, copies, and operations that look across lanes. */
void llvm_emit_value(struct llvm_emitter *emitter, const struct ir_instr *instr);

/* arithmetic.c */

void llvm_emit_arithmetic(struct llvm_emitter *emitter, const struct ir_instr *instr);

/* native.c: arithmetic that is one instruction on x86, and several in portable form. */

/* Returns NULL for any other operation. */
LLVMValueRef llvm_native(struct llvm_emitter *emitter, enum ir_op op, LLVMValueRef a,
                         LLVMValueRef b);

/* memory.c */

/* `mask` has the active lanes, or is NULL if all are. */
void llvm_emit_memory(struct llvm_emitter *emitter, const struct ir_instr *instr,
                      LLVMValueRef mask);

/* control.c */

/* Emits the function's body from the builder's block on, with `zeroed_bytes` of scratch cleared
 * first. */
void llvm_emit_body(struct llvm_emitter *emitter, const struct ir_shader *kernel,
                    uint32_t zeroed_bytes);
