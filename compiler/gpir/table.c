#include "compiler/gpir/table.h"

#include <string.h>

/* An entry of the journal is the old bytes, their address and their size. */
void *gpir_remember(struct gpir_table *table, void *object, size_t size)
{
    uint32_t cells = UTIL_DIVIDE_UP(size, sizeof(uint64_t));
    while (table->journal.count + cells + 2 > table->journal.capacity)
        table->journal.items = util_arena_grow(table->program->arena, table->journal.items,
                                               &table->journal.capacity, sizeof(uint64_t));
    uint64_t *entry = table->journal.items + table->journal.count;
    memcpy(entry, object, size);
    memcpy(&entry[cells], &object, sizeof(object));
    entry[cells + 1] = size;
    table->journal.count += cells + 2;
    return object;
}

uint32_t gpir_mark(struct gpir_table *table)
{
    return table->newest_mark = table->journal.count;
}

void gpir_undo(struct gpir_table *table, uint32_t mark)
{
    table->newest_mark = mark;
    while (table->journal.count > mark) {
        const uint64_t *end = table->journal.items + table->journal.count;
        size_t size = (size_t)end[-1];
        void *object;
        memcpy(&object, &end[-2], sizeof(object));
        table->journal.count -= UTIL_DIVIDE_UP(size, sizeof(uint64_t)) + 2;
        memcpy(object, table->journal.items + table->journal.count, size);
    }
}

const struct gpir_word *gpir_word_at(struct gpir_table *table, unsigned time)
{
    if (!table->words[time]) {
        table->words[time] = UTIL_NEW(table->program->arena, struct gpir_word);
        table->words[time]->code = gpir_nop();
    }
    return table->words[time];
}

struct gpir_word *gpir_change_word(struct gpir_table *table, unsigned time)
{
    gpir_word_at(table, time);
    if (time >= table->marks.length)
        GPIR_CHANGE(table, &table->marks)->length = time + 1;
    /* Words are large, and one entry after the newest mark is enough. */
    struct gpir_word *word = table->words[time];
    if (word->recorded <= table->newest_mark) {
        GPIR_CHANGE(table, word);
        word->recorded = table->journal.count;
    }
    return word;
}

uint32_t gpir_key(struct gpir_value value)
{
    if (value.kind == GPIR_RESULT)
        return value.node->number << 2 | GPIR_RESULT;
    return value.kind == GPIR_MEMORY ? 0 : value.index << 2 | value.kind;
}

enum gpir_unit gpir_free_unit(const struct gpir_word *word, enum gpir_opcode opcode)
{
    const struct gpir_opcode_info *info = &gpir_opcodes[opcode];
    enum gpir_unit first = 2 * info->kind;
    unsigned busy = word->busy >> first & 3;
    if (info->kind >= GPIR_PASSER || info->sources > 2)
        return busy ? GPIR_NO_UNIT : first;
    /* Products leave the first multiplier to the last, because complex2 needs it. */
    if (opcode == GPIR_COMPLEX2)
        return busy & 1 ? GPIR_NO_UNIT : first;
    if (opcode == GPIR_MUL)
        return busy == 3 ? GPIR_NO_UNIT : busy & 2 ? GPIR_MUL_0 : GPIR_MUL_1;
    if (busy == 3 || (busy && word->code.opcodes[GPIR_ADDER] != opcode))
        return GPIR_NO_UNIT;
    return busy ? GPIR_ADD_1 : GPIR_ADD_0;
}

struct gpir_word *gpir_occupy(struct gpir_table *table, unsigned time, enum gpir_unit unit,
                              enum gpir_opcode opcode, const int *sources, uint32_t key)
{
    struct gpir_word *word = gpir_change_word(table, time);
    if (unit != GPIR_MUL_1)
        word->code.opcodes[unit / 2] = opcode;
    for (unsigned i = 0; i < gpir_opcodes[opcode].sources; i++) {
        word->code.sources[unit + i / 2][i % 2] = sources[i];
        word->busy |= 1u << (unit + i / 2);
    }
    word->holds[unit] = key;
    return word;
}
