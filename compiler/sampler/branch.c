/* Branches that all lanes take together. They yield values directly: a store to a variable would
 * leave out the lanes that are not active, and those go on to form addresses. */
#include "compiler/sampler/internal.h"

struct ir_instr *sampler_begin_if_any(struct ir_builder *b, struct ir_ref condition)
{
    struct ir_instr *branch = ir_begin_if(b, ir_any_lane(b, condition));
    branch->flags = IR_KEEP;
    return branch;
}

static void yield(struct ir_builder *b, unsigned count, const struct ir_ref *values)
{
    ir_emit(b, IR_OP_YIELD, IR_TYPE(IR_VOID, 0), count, values)->flags = 0;
    ir_instr_remove(b->block->last);
}

void sampler_begin_else(struct ir_builder *b, struct ir_instr *branch, unsigned count,
                        const struct ir_ref *values)
{
    yield(b, count, values);
    ir_begin_else(b, branch);
}

void sampler_end_if(struct ir_builder *b, struct ir_instr *branch, unsigned count,
                    struct ir_ref *values)
{
    yield(b, count, values);
    ir_end(b, branch);
    for (unsigned i = 0; i < count; i++) {
        struct ir_instr *result = ir_emit(b, IR_OP_RESULT, ir_ref_type(values[i]), 0, NULL);
        result->position = i;
        values[i] = ir_whole(result);
    }
}
