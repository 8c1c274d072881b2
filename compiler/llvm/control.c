/*
 * Control flow. What is uniform becomes branches. A masked if runs both arms, and a masked loop
 * runs until no lane continues; either way a jump only takes its lanes out of the mask. Parameters
 * and results travel in stack slots, which LLVM turns into phis.
 */
#include "compiler/ir/interpreter.h"
#include "compiler/llvm/emitter.h"

/* Work that is worth the risk of a mispredicted branch to skip. */
enum { SKIP_COST = 24 };

struct loop {
    const struct ir_instr *instr;
    LLVMBasicBlockRef start, exit;
    bool masked;
    bool plain;           /* its only continue ends its body */
    bool budgeted;        /* it or a loop around it spends the budget */
    LLVMValueRef waiting; /* a slot: the lanes of the next iteration */
};

/* An arm of a masked if, or a masked loop's body. With no lane left, it may skip to its end. */
struct region {
    const struct ir_block *block;
    LLVMBasicBlockRef end; /* made when it is first needed */
};

struct lanes {
    LLVMValueRef mask; /* NULL for all */
    bool some;         /* it is known that one is active */
};

struct control {
    struct llvm_emitter *emitter;
    LLVMBuilderRef builder;
    struct llvm_value **slots; /* by the index of a parameter or result */
    /* Slots, or NULL if no loop has a budget. The allowance becomes 0 when the budget runs out. */
    LLVMValueRef budget, allowance;
    struct lanes lanes;
    struct loop *loop;
    struct region region;
};

static void emit_block(struct control *control, const struct ir_block *block);

static const struct llvm_facts *facts_of(const struct control *control,
                                         const struct ir_instr *instr)
{
    return &control->emitter->facts[instr->index];
}

static LLVMBasicBlockRef new_block(struct control *control)
{
    struct llvm_emitter *emitter = control->emitter;
    return llvm.AppendBasicBlockInContext(emitter->session->context, emitter->function, "");
}

static void go_to(struct control *control, LLVMBasicBlockRef block)
{
    if (!llvm.GetBasicBlockTerminator(llvm.GetInsertBlock(control->builder)))
        llvm.BuildBr(control->builder, block);
}

/* Falls into the block, unless the current one has ended. */
static void enter(struct control *control, LLVMBasicBlockRef block)
{
    go_to(control, block);
    llvm.MoveBasicBlockAfter(block, llvm.GetInsertBlock(control->builder));
    llvm.PositionBuilderAtEnd(control->builder, block);
}

static void go_on_if(struct control *control, LLVMValueRef condition, LLVMBasicBlockRef otherwise)
{
    LLVMBasicBlockRef next = new_block(control);
    llvm.BuildCondBr(control->builder, condition, next, otherwise);
    enter(control, next);
}

static LLVMValueRef get(struct control *control, LLVMValueRef slot)
{
    return llvm.BuildLoad2(control->builder, llvm.GetAllocatedType(slot), slot, "");
}

static void set(struct control *control, LLVMValueRef slot, LLVMValueRef value)
{
    llvm.BuildStore(control->builder, value, slot);
}

static LLVMValueRef new_slot(struct control *control, LLVMValueRef value)
{
    LLVMValueRef slot = llvm_slot(control->emitter, llvm.TypeOf(value));
    set(control, slot, value);
    return slot;
}

static LLVMValueRef no_lanes(struct control *control)
{
    return llvm.ConstNull(llvm_part_type(control->emitter, IR_BOOL, LLVM_CHANNEL));
}

static LLVMValueRef active_lanes(struct control *control)
{
    return control->lanes.mask ? control->lanes.mask
                               : llvm_not(control->emitter, no_lanes(control));
}

static void add_active_lanes(struct control *control, LLVMValueRef slot)
{
    set(control, slot,
        llvm_binary(control->emitter, LLVMOr, get(control, slot), active_lanes(control)));
}

static LLVMBasicBlockRef region_end(struct control *control)
{
    if (!control->region.end)
        control->region.end = new_block(control);
    return control->region.end;
}

static void skip_if_idle(struct control *control)
{
    if (!control->lanes.some)
        go_on_if(control, llvm_any(control->emitter, control->lanes.mask), region_end(control));
    control->lanes.some = true;
}

static bool worth_skipping(struct llvm_extent extent)
{
    return extent.guarded || extent.cost > SKIP_COST;
}

/* They start as 0, so that idle lanes never hold LLVM's undefined value. */
static void declare(struct control *control, const struct ir_instr *instr, enum ir_op op)
{
    struct llvm_emitter *emitter = control->emitter;
    for (; instr->op == op; instr = instr->next) {
        struct llvm_value *slots = UTIL_NEW(emitter->arena, struct llvm_value);
        control->slots[instr->index] = slots;
        util_for_each_bit (part, llvm_parts(emitter, instr)) {
            LLVMTypeRef type = llvm_part_type(emitter, instr->type.base, part);
            slots->parts[part] = new_slot(control, llvm.ConstNull(type));
        }
    }
}

/* Sends the sources of `from` to the run that starts at `to`: in the lanes of `mask`, or in all. */
static void send(struct control *control, const struct ir_instr *from, const struct ir_instr *to,
                 LLVMValueRef mask)
{
    struct llvm_emitter *emitter = control->emitter;
    for (unsigned i = 0; i < from->source_count; i++, to = to->next) {
        util_for_each_bit (part, llvm_parts(emitter, to)) {
            LLVMValueRef slot = control->slots[to->index]->parts[part];
            LLVMValueRef value = llvm_fetch(emitter, from->sources[i], part);
            if (mask && part >= LLVM_CHANNEL) {
                value = llvm_select(emitter, emitter->layout->mask(emitter, mask, part), value,
                                    get(control, slot));
            }
            set(control, slot, value);
        }
    }
}

static void receive(struct control *control, const struct ir_instr *instr)
{
    util_for_each_bit (part, llvm_parts(control->emitter, instr)) {
        llvm_define(control->emitter, instr, part,
                    get(control, control->slots[instr->index]->parts[part]));
    }
}

/* Emits one arm and its yield. Returns whether lanes left it by a jump and others may go on. */
static bool emit_arm(struct control *control, const struct ir_block *arm, LLVMValueRef blend,
                     LLVMValueRef survivors)
{
    LLVMValueRef before = control->lanes.mask;
    emit_block(control, arm);
    if (arm->last->op != IR_OP_YIELD)
        return false;
    send(control, arm->last, arm->parent->next, blend);
    if (survivors)
        add_active_lanes(control, survivors);
    return control->lanes.mask != before;
}

/* These two return whether the mask after the if differs from the one before. */
static bool emit_branches(struct control *control, const struct ir_instr *instr,
                          LLVMValueRef survivors)
{
    struct lanes lanes = control->lanes;
    LLVMBasicBlockRef arms[2] = {new_block(control), new_block(control)}, end = new_block(control);
    llvm.BuildCondBr(control->builder, llvm_fetch(control->emitter, instr->sources[0], 0), arms[0],
                     arms[1]);
    bool changed = false;
    for (unsigned i = 0; i < 2; i++) {
        enter(control, arms[i]);
        control->lanes = lanes;
        changed |= emit_arm(control, instr->blocks[i], NULL, survivors);
        go_to(control, end);
    }
    enter(control, end);
    return changed;
}

static bool emit_masked_arms(struct control *control, const struct ir_instr *instr,
                             LLVMValueRef survivors)
{
    struct llvm_emitter *emitter = control->emitter;
    struct region outer = control->region;
    LLVMValueRef mask = control->lanes.mask;
    LLVMValueRef condition = llvm_channel(emitter, instr->sources[0], 0);
    for (unsigned i = 0; i < 2; i++) {
        struct llvm_extent extent = facts_of(control, instr)->inside[i];
        LLVMValueRef taken = i ? llvm_not(emitter, condition) : condition;
        control->lanes =
            (struct lanes){mask ? llvm_binary(emitter, LLVMAnd, mask, taken) : taken, false};
        control->region = (struct region){instr->blocks[i], NULL};
        if (worth_skipping(extent) || (instr->flags & IR_KEEP && extent.cost))
            skip_if_idle(control);
        bool second = i && instr->blocks[0]->last->op == IR_OP_YIELD;
        emit_arm(control, instr->blocks[i], second ? taken : NULL, survivors);
        if (control->region.end)
            enter(control, control->region.end);
    }
    control->region = outer;
    return survivors != NULL;
}

static void emit_if(struct control *control, const struct ir_instr *instr)
{
    const struct llvm_facts *facts = facts_of(control, instr);
    struct lanes lanes = control->lanes;
    struct loop *loop = control->loop;
    bool jumps = loop && loop->masked && (facts->inside[0].jumps || facts->inside[1].jumps);
    LLVMValueRef survivors = jumps ? new_slot(control, no_lanes(control)) : NULL;
    declare(control, instr->next, IR_OP_RESULT);
    bool changed = facts->masked ? emit_masked_arms(control, instr, survivors)
                                 : emit_branches(control, instr, survivors);
    control->lanes = lanes;
    if (!jumps || !changed)
        return;
    control->lanes = (struct lanes){get(control, survivors), false};
    /* A plain loop must test its lanes once anyway, and is best left at its last break. */
    bool last = loop->plain && instr->block == loop->instr->blocks[0] && !facts->after.jumps;
    if (last || worth_skipping(facts->after))
        skip_if_idle(control);
}

static void repeat(struct control *control)
{
    struct llvm_emitter *emitter = control->emitter;
    struct loop *loop = control->loop;
    if (loop->instr->flags & IR_KEEP) {
        go_to(control, loop->start);
        return;
    }
    uint32_t cost =
        1 + facts_of(control, loop->instr)->inside[0].cost / IR_INSTRUCTIONS_PER_ITERATION;
    LLVMValueRef left =
        llvm_binary(emitter, LLVMSub, get(control, control->budget), llvm_int(emitter, cost));
    set(control, control->budget, left);
    LLVMValueRef spent =
        llvm.BuildICmp(control->builder, LLVMIntSLE, left, llvm_int(emitter, 0), "");
    go_on_if(control, spent, loop->start);
    set(control, control->allowance, llvm_int(emitter, 0));
    go_to(control, loop->exit);
}

static void emit_jump(struct control *control, const struct ir_instr *jump)
{
    struct loop *loop = control->loop;
    if (!loop)
        util_fail(UTIL_INVALID, "a jump is in no loop");
    bool breaks = jump->op == IR_OP_BREAK;
    bool blends = loop->masked && (breaks || facts_of(control, loop->instr)->continue_count > 1);
    send(control, jump, breaks ? loop->instr->next : loop->instr->blocks[0]->first,
         blends ? control->lanes.mask : NULL);
    if (!loop->masked) {
        if (breaks)
            go_to(control, loop->exit);
        else
            repeat(control);
        return;
    }
    if (!breaks)
        add_active_lanes(control, loop->waiting);
    if (!breaks && loop->plain) {
        skip_if_idle(control);
        repeat(control);
    } else if (jump->block != control->region.block) {
        go_to(control, region_end(control));
    }
}

static void emit_masked_body(struct control *control, struct loop *loop)
{
    struct region outer = control->region;
    control->region = (struct region){loop->instr->blocks[0], loop->plain ? loop->exit : NULL};
    control->lanes = (struct lanes){get(control, loop->waiting), true};
    set(control, loop->waiting, no_lanes(control));
    emit_block(control, control->region.block);
    if (!loop->plain) {
        if (control->region.end)
            enter(control, control->region.end);
        go_on_if(control, llvm_any(control->emitter, get(control, loop->waiting)), loop->exit);
        repeat(control);
    }
    control->region = outer;
}

static void emit_loop(struct control *control, const struct ir_instr *instr)
{
    const struct llvm_facts *facts = facts_of(control, instr);
    const struct ir_block *body = instr->blocks[0];
    struct lanes lanes = control->lanes;
    struct loop *outer = control->loop;
    struct loop loop = {
        .instr = instr,
        .start = new_block(control),
        .exit = new_block(control),
        .masked = facts->masked,
        .plain = facts->continue_count == 1 && body->last->op == IR_OP_CONTINUE,
        .budgeted = !(instr->flags & IR_KEEP) || (outer && outer->budgeted),
        .waiting = facts->masked ? new_slot(control, active_lanes(control)) : NULL,
    };
    declare(control, body->first, IR_OP_PARAMETER);
    declare(control, instr->next, IR_OP_RESULT);
    send(control, instr, body->first, NULL);
    enter(control, loop.start);
    if (control->budget && !loop.budgeted)
        set(control, control->budget, get(control, control->allowance));

    control->loop = &loop;
    if (loop.masked)
        emit_masked_body(control, &loop);
    else
        emit_block(control, body);
    control->loop = outer;
    control->lanes = lanes;
    enter(control, loop.exit);
}

static void emit_return(struct control *control)
{
    struct llvm_emitter *emitter = control->emitter;
    if (control->lanes.mask)
        util_fail(UTIL_INVALID, "only some of a kernel's lanes return");
    LLVMValueRef allowance =
        control->budget ? get(control, control->allowance) : llvm_int(emitter, 1);
    LLVMValueRef within =
        llvm.BuildICmp(control->builder, LLVMIntNE, allowance, llvm_int(emitter, 0), "");
    llvm.BuildRet(control->builder, llvm_convert(emitter, LLVMZExt, within, emitter->i32));
}

static void emit_instr(struct control *control, const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_IF:
        emit_if(control, instr);
        break;
    case IR_OP_LOOP:
        emit_loop(control, instr);
        break;
    case IR_OP_PARAMETER:
    case IR_OP_RESULT:
        receive(control, instr);
        break;
    case IR_OP_YIELD:
        break;
    case IR_OP_BREAK:
    case IR_OP_CONTINUE:
        emit_jump(control, instr);
        break;
    case IR_OP_RETURN:
        emit_return(control);
        break;
    case IR_OP_LOAD:
    case IR_OP_LOAD_ROWS:
    case IR_OP_LOAD_LANES:
    case IR_OP_STORE_LANES:
    case IR_OP_LOAD_VARIABLE:
    case IR_OP_STORE_VARIABLE:
        llvm_emit_memory(control->emitter, instr, control->lanes.mask);
        break;
    default:
        if (ir_has(instr, IR_ALU) && instr->op != IR_OP_MOV)
            llvm_emit_arithmetic(control->emitter, instr);
        else
            llvm_emit_value(control->emitter, instr);
    }
}

static void emit_block(struct control *control, const struct ir_block *block)
{
    ir_for_each_instr (instr, block) {
        if (facts_of(control, instr)->used || ir_has(instr, IR_EFFECT))
            emit_instr(control, instr);
    }
}

/* A loop of its own, because LLVM's memset may become a call. */
static void clear_scratch(struct control *control, uint32_t bytes)
{
    struct llvm_emitter *emitter = control->emitter;
    LLVMValueRef left = new_slot(control, llvm_int(emitter, (int32_t)bytes));
    LLVMBasicBlockRef start = new_block(control);
    enter(control, start);
    LLVMValueRef offset = llvm_binary(emitter, LLVMSub, get(control, left),
                                      llvm_int(emitter, (int32_t)emitter->lanes * 4));
    set(control, left, offset);
    LLVMValueRef scratch = llvm.GetParam(emitter->function, 2);
    set(control, llvm.BuildGEP2(control->builder, emitter->i8, scratch, &offset, 1, ""),
        llvm.ConstNull(llvm_part_type(emitter, IR_INT, LLVM_CHANNEL)));
    go_on_if(control, llvm.BuildICmp(control->builder, LLVMIntEQ, offset, llvm_int(emitter, 0), ""),
             start);
}

void llvm_emit_body(struct llvm_emitter *emitter, const struct ir_shader *kernel,
                    uint32_t zeroed_bytes)
{
    struct control control = {
        .emitter = emitter,
        .builder = emitter->builder,
        .slots = UTIL_NEW_ARRAY(emitter->arena, struct llvm_value *, kernel->instr_count),
        .lanes = {NULL, true},
    };
    ir_walk (instr, ir_main(kernel)) {
        if (instr->op == IR_OP_LOOP && !(instr->flags & IR_KEEP) && !control.budget) {
            control.budget = new_slot(&control, llvm_int(emitter, IR_LOOP_BUDGET));
            control.allowance = new_slot(&control, llvm_int(emitter, IR_LOOP_BUDGET));
        }
    }
    if (zeroed_bytes)
        clear_scratch(&control, zeroed_bytes);
    emit_block(&control, ir_main(kernel));
}
