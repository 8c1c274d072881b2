#include "compiler/passes/edit.h"

#include <string.h>

struct ir_instr *pass_after_results(const struct ir_instr *construct)
{
    struct ir_instr *instr = construct->next;
    while (instr->op == IR_OP_RESULT)
        instr = instr->next;
    return instr;
}

static void find_loop_jumps(struct util_arena *arena, const struct ir_block *block, enum ir_op op,
                            pass_instr_list *jumps)
{
    ir_for_each_instr (instr, block) {
        if (instr->op == IR_OP_IF) {
            find_loop_jumps(arena, instr->blocks[0], op, jumps);
            find_loop_jumps(arena, instr->blocks[1], op, jumps);
        } else if (instr->op == op) {
            UTIL_PUSH(arena, *jumps, instr);
        }
    }
}

pass_instr_list pass_find_jumps(struct util_arena *arena, const struct ir_instr *construct,
                                enum ir_op op)
{
    pass_instr_list jumps = {0};
    if (construct->op == IR_OP_LOOP) {
        find_loop_jumps(arena, construct->blocks[0], op, &jumps);
        return jumps;
    }
    for (unsigned i = 0; i < 2; i++) {
        if (construct->blocks[i]->last->op == op)
            UTIL_PUSH(arena, jumps, construct->blocks[i]->last);
    }
    return jumps;
}

bool pass_is_inside(const struct ir_instr *instr, const struct ir_instr *construct)
{
    do
        instr = instr->block->parent;
    while (instr && instr != construct);
    return instr;
}

struct ir_ref *pass_add_sources(struct ir_shader *shader, struct ir_instr *instr, unsigned extra)
{
    unsigned count = instr->source_count;
    if (extra) {
        struct ir_ref *sources = UTIL_NEW_ARRAY(shader->arena, struct ir_ref, count + extra);
        memcpy(sources, instr->sources, count * sizeof(*sources));
        instr->sources = sources;
        instr->source_count += extra;
    }
    return instr->sources + count;
}

struct ir_ref pass_emit_merge(struct ir_builder *builder, enum ir_op op, struct ir_type type,
                              unsigned position)
{
    struct ir_instr *instr = ir_emit(builder, op, type, 0, NULL);
    instr->position = position;
    return ir_whole(instr);
}

void pass_emit_empty_break(struct ir_builder *builder, const struct ir_instr *loop)
{
    unsigned count = 0;
    pass_for_each_result (result, loop)
        count++;
    struct ir_instr *jump =
        ir_instr_create(builder->shader, IR_OP_BREAK, IR_TYPE(IR_VOID, 0), count);
    pass_for_each_result (result, loop)
        jump->sources[result->position] = ir_zero(builder, result->type);
    ir_instr_insert(builder->block, builder->before, jump);
}

void pass_move(struct ir_instr *instr, struct ir_block *block, struct ir_instr *before)
{
    ir_instr_remove(instr);
    ir_instr_insert(block, before, instr);
}

void pass_move_rest(struct ir_instr *first, struct ir_block *block, struct ir_instr *before)
{
    for (struct ir_instr *instr = first, *next; instr; instr = next) {
        next = instr->next;
        pass_move(instr, block, before);
    }
}

void pass_forward_results(struct ir_instr *construct, struct ir_instr *jump)
{
    pass_for_each_result (result, construct)
        ir_replace(result, jump->sources[result->position]);
    ir_instr_remove(jump);
}

void *pass_table_entry(struct pass_table *table, const struct ir_instr *instr)
{
    if (instr->index >= table->capacity) {
        uint32_t capacity = instr->index * 2 + 64;
        char *entries = util_arena_alloc(table->arena, capacity, table->size);
        if (table->capacity)
            memcpy(entries, table->entries, table->capacity * table->size);
        table->entries = entries;
        table->capacity = capacity;
    }
    return table->entries + instr->index * table->size;
}

struct ir_ref pass_copied(struct pass_table *copies, struct ir_ref ref)
{
    ref = ir_resolve(ref);
    const struct ir_ref *copy = pass_table_entry(copies, ref.instr);
    return copy->instr ? ir_swizzle(*copy, ref.count, ref.swizzle) : ref;
}

static void copy_instr(struct ir_builder *builder, struct pass_table *copies,
                       const struct ir_instr *instr)
{
    struct ir_instr *copy = ir_emit(builder, instr->op, instr->type, instr->source_count, NULL);
    copy->precision = instr->precision;
    copy->flags = instr->flags;
    for (unsigned i = 0; i < instr->source_count; i++)
        copy->sources[i] = pass_copied(copies, instr->sources[i]);
    *(struct ir_ref *)pass_table_entry(copies, instr) = ir_whole(copy);

    if (!ir_block_count(instr))
        memcpy(copy->immediate, instr->immediate, sizeof(copy->immediate));
    for (unsigned i = 0; i < ir_block_count(instr); i++) {
        struct ir_builder inner = {.shader = builder->shader, .block = copy->blocks[i]};
        ir_for_each_instr (child, instr->blocks[i])
            copy_instr(&inner, copies, child);
    }
}

void pass_copy_code(struct ir_builder *builder, struct pass_table *copies, struct ir_instr *first)
{
    for (const struct ir_instr *instr = first; instr->next; instr = instr->next)
        copy_instr(builder, copies, instr);
}

struct ir_ref pass_follow_copies(struct ir_ref ref)
{
    for (;;) {
        if (ref.instr->replacement.instr)
            ref = ir_resolve(ref);
        const struct ir_instr *instr = ref.instr;
        if (instr->op == IR_OP_MOV) {
            ref = ir_swizzle(instr->sources[0], ref.count, ref.swizzle);
            continue;
        }
        if (instr->op != IR_OP_VECTOR)
            return ref;

        struct ir_ref origin = {.count = ref.count};
        for (unsigned i = 0; i < ref.count; i++) {
            struct ir_ref part = ir_resolve(instr->sources[ref.swizzle[i]]);
            if (i && part.instr != origin.instr)
                return ref;
            origin.instr = part.instr;
            origin.swizzle[i] = part.swizzle[0];
        }
        if (!origin.instr)
            return ref;
        ref = origin;
    }
}

bool pass_same_value(struct ir_ref a, struct ir_ref b)
{
    if (!ir_is_constant(a) || !ir_is_constant(b))
        return ir_ref_equal(a, b);
    if (a.count != b.count || a.instr->type.base != b.instr->type.base)
        return false;
    for (unsigned i = 0; i < a.count; i++) {
        if (ir_constant_at(a, i).u != ir_constant_at(b, i).u)
            return false;
    }
    return true;
}

bool pass_is_splat(struct ir_ref ref)
{
    for (unsigned i = 1; i < ref.count; i++) {
        if (ref.swizzle[i] != ref.swizzle[0] &&
            !(ir_is_constant(ref) && ir_constant_at(ref, i).u == ir_constant_at(ref, 0).u))
            return false;
    }
    return true;
}

unsigned pass_cost(const struct ir_instr *instr)
{
    unsigned width = ir_has(instr, IR_REDUCES) ? instr->sources[0].count : instr->type.count;
    switch (instr->op) {
    case IR_OP_CONSTANT:
    case IR_OP_VECTOR:
    case IR_OP_MOV:
    case IR_OP_PARAMETER:
    case IR_OP_RESULT:
    case IR_OP_YIELD:
        return 0;
    case IR_OP_LOAD_UNIFORM:
        return ir_is_constant(instr->sources[0]) ? 0 : 4 * width;
    case IR_OP_FDIV:
    case IR_OP_FRCP:
    case IR_OP_FSQRT:
    case IR_OP_FRSQ:
        return 4 * width;
    case IR_OP_FEXP2:
    case IR_OP_FLOG2:
    case IR_OP_FSIN:
    case IR_OP_FCOS:
    case IR_OP_IDIV:
    case IR_OP_IREM:
    case IR_OP_UDIV:
    case IR_OP_UREM:
        return 12 * width;
    case IR_OP_FPOW:
        return 24 * width;
    case IR_OP_TEXTURE:
        return 60;
    default:
        return UTIL_MAX(width, 1);
    }
}
