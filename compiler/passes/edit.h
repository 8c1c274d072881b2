/* Questions about control flow, and edits to it, that several passes share. All need a guard. */
#pragma once

#include "compiler/ir/builder.h"

typedef UTIL_ARRAY(struct ir_instr *) pass_instr_list;

/* The results of an if or loop, and the parameters of a loop. The body may remove them. */
#define pass_for_each_of(instr, first, opcode)                                                     \
    for (struct ir_instr *instr = (first), *instr##_next;                                          \
         (instr) && (instr)->op == (opcode) && (instr##_next = (instr)->next, true);               \
         (instr) = instr##_next)
#define pass_for_each_result(instr, construct)                                                     \
    pass_for_each_of (instr, (construct)->next, IR_OP_RESULT)
#define pass_for_each_parameter(instr, loop)                                                       \
    pass_for_each_of (instr, (loop)->blocks[0]->first, IR_OP_PARAMETER)

/* The first instruction after an if or loop and its results. */
struct ir_instr *pass_after_results(const struct ir_instr *construct);

/* The terminators of kind `op` that belong to a construct: YIELD, BREAK or CONTINUE. */
pass_instr_list pass_find_jumps(struct util_arena *arena, const struct ir_instr *construct,
                                enum ir_op op);
bool pass_is_inside(const struct ir_instr *instr, const struct ir_instr *construct);

/* Appends `extra` zeroed sources, and returns the first. */
struct ir_ref *pass_add_sources(struct ir_shader *shader, struct ir_instr *instr, unsigned extra);
/* A PARAMETER or RESULT at the cursor. */
struct ir_ref pass_emit_merge(struct ir_builder *builder, enum ir_op op, struct ir_type type,
                              unsigned position);
/* A break whose results nobody will look at. */
void pass_emit_empty_break(struct ir_builder *builder, const struct ir_instr *loop);

void pass_move(struct ir_instr *instr, struct ir_block *block, struct ir_instr *before);
/* Moves `first` and all that follows it in its block. */
void pass_move_rest(struct ir_instr *first, struct ir_block *block, struct ir_instr *before);
/* Replaces the construct's results with what the jump passes, and removes the jump. */
void pass_forward_results(struct ir_instr *construct, struct ir_instr *jump);

/* A table by instruction index that grows as instructions are made. Initialise `arena` and `size`,
 * the bytes in an entry. */
struct pass_table {
    struct util_arena *arena;
    size_t size;
    char *entries;
    uint32_t capacity;
};

/* Zero at first. The address holds until the next call. */
void *pass_table_entry(struct pass_table *table, const struct ir_instr *instr);

/*
 * Copies the instructions from `first` up to the terminator of their block, to the cursor. `copies`
 * is a table of ir_ref. It receives each copy, and says what stands for a value in the copy.
 */
void pass_copy_code(struct ir_builder *builder, struct pass_table *copies, struct ir_instr *first);
struct ir_ref pass_copied(struct pass_table *copies, struct ir_ref ref);

struct ir_ref pass_follow_copies(struct ir_ref ref);

/* The same components, read from where they were computed, past any moves and vectors. */
static inline struct ir_ref pass_origin(struct ir_ref ref)
{
    const struct ir_instr *instr = ref.instr;
    if (instr->replacement.instr || instr->op == IR_OP_MOV || instr->op == IR_OP_VECTOR)
        return pass_follow_copies(ref);
    return ref;
}

/* Equal references, or constants with equal bits. */
bool pass_same_value(struct ir_ref a, struct ir_ref b);
bool pass_is_splat(struct ir_ref ref);
/* A rough count of scalar operations, leaving out any blocks that the instruction holds. */
unsigned pass_cost(const struct ir_instr *instr);
