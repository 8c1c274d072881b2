/*
 * Value numbering. A value is visible in the rest of its block and the blocks inside that, so a
 * table that forgets a block's values at its end holds exactly those that may be reused. Constants
 * gather at the start of main, where all can see them.
 */
#include "compiler/passes/simplify.h"
#include "util/map.h"

#include <string.h>

struct pass_number {
    struct ir_instr *instr;
    uint32_t hash, next; /* entries are numbered from 1 */
};

void pass_numbering_init(struct pass_numbering *numbering, struct ir_shader *shader,
                         struct util_arena *arena)
{
    uint32_t size = 64;
    while (size < shader->instr_count)
        size *= 2;
    *numbering = (struct pass_numbering){
        .shader = shader,
        .arena = arena,
        .buckets = UTIL_NEW_ARRAY(arena, uint32_t, size),
        .mask = size - 1,
        .constants = UTIL_NEW(arena, struct util_map),
    };
    numbering->constants->arena = arena;
}

static uint32_t mix(uint32_t hash, uint32_t word)
{
    hash = (hash ^ word) * 0x9e3779b1u;
    return hash ^ hash >> 15;
}

static uint32_t hash_source(struct ir_ref ref)
{
    if (!ir_is_constant(ref)) {
        uint32_t swizzle;
        memcpy(&swizzle, ref.swizzle, sizeof(swizzle));
        return mix(mix(1, ref.instr->index), swizzle);
    }
    uint32_t hash = 2;
    for (unsigned i = 0; i < ref.count; i++)
        hash = mix(hash, ir_constant_at(ref, i).u);
    return hash;
}

static uint32_t hash_instr(const struct ir_instr *instr)
{
    uint32_t hash = instr->op;
    unsigned first = 0;
    if (ir_has(instr, IR_COMMUTATIVE)) {
        hash = mix(hash, hash_source(instr->sources[0]) + hash_source(instr->sources[1]));
        first = 2;
    }
    for (unsigned i = first; i < instr->source_count; i++)
        hash = mix(hash, hash_source(instr->sources[i]));
    for (unsigned i = 0; !ir_has(instr, IR_ALU) && i < UTIL_COUNT(instr->immediate); i++)
        hash = mix(hash, instr->immediate[i]);
    return hash;
}

static bool compute_the_same(const struct ir_instr *a, const struct ir_instr *b)
{
    if (a->op != b->op || a->type.base != b->type.base || a->type.count != b->type.count ||
        a->source_count != b->source_count ||
        memcmp(a->immediate, b->immediate, sizeof(a->immediate)) != 0)
        return false;
    unsigned swapped = ir_has(a, IR_COMMUTATIVE) && !pass_same_value(a->sources[0], b->sources[0]);
    for (unsigned i = 0; i < a->source_count; i++) {
        if (!pass_same_value(a->sources[i], b->sources[i < 2 ? i ^ swapped : i]))
            return false;
    }
    return true;
}

/* Merging unlike arithmetic would let other code change how a value is rewritten or rounded. A
 * kernel is past all such choices. */
static bool may_merge(const struct ir_shader *shader, const struct ir_instr *a,
                      const struct ir_instr *b)
{
    return shader->properties.lanes || !ir_has(a, IR_ALU) ||
           (a->flags == b->flags && a->precision == b->precision);
}

static bool number_constant(struct pass_numbering *numbering, struct ir_instr *instr)
{
    uint32_t key[5] = {(uint32_t)instr->type.base << 8 | instr->type.count};
    memcpy(key + 1, instr->immediate, sizeof(instr->immediate));
    void **slot = util_map_slot(numbering->constants, key, sizeof(key));
    if (*slot == instr)
        return false;
    if (*slot) {
        ir_replace(instr, ir_whole(*slot));
        return true;
    }
    *slot = instr;
    instr->precision = IR_HIGH;
    instr->flags = 0;
    struct ir_block *body = ir_main(numbering->shader);
    struct ir_instr *before =
        numbering->last_constant ? numbering->last_constant->next : body->first;
    if (before != instr)
        pass_move(instr, body, before);
    numbering->last_constant = instr;
    return false;
}

bool pass_number_value(struct pass_numbering *numbering, struct ir_instr *instr)
{
    if (instr->op == IR_OP_CONSTANT)
        return number_constant(numbering, instr);
    if (ir_has(instr, IR_EFFECT | IR_PINNED))
        return false;

    uint32_t hash = hash_instr(instr), *bucket = &numbering->buckets[hash & numbering->mask];
    for (uint32_t number = *bucket; number; number = numbering->entries.items[number - 1].next) {
        const struct pass_number *entry = &numbering->entries.items[number - 1];
        struct ir_instr *other = entry->instr;
        if (entry->hash == hash && compute_the_same(instr, other) &&
            may_merge(numbering->shader, instr, other)) {
            other->precision = UTIL_MIN(other->precision, instr->precision);
            ir_replace(instr, ir_whole(other));
            return true;
        }
    }
    UTIL_PUSH(numbering->arena, numbering->entries, (struct pass_number){instr, hash, *bucket});
    *bucket = numbering->entries.count;
    return false;
}

void pass_numbering_leave(struct pass_numbering *numbering, uint32_t count)
{
    while (numbering->entries.count > count) {
        const struct pass_number *entry = &numbering->entries.items[--numbering->entries.count];
        numbering->buckets[entry->hash & numbering->mask] = entry->next;
    }
}
