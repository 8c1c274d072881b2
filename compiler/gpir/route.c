/*
 * Brings a value to a reader: from a unit of the last two instructions, else by a load, else by a
 * move in a unit that one of those two instructions left idle.
 */
#include "compiler/gpir/table.h"

static int bypass(struct gpir_table *table, uint32_t key, unsigned time, bool is_second)
{
    for (unsigned age = 1; key && age <= 2 && time >= table->start + age; age++) {
        const struct gpir_word *word = gpir_word_at(table, time - age);
        for (unsigned unit = 0; unit <= GPIR_PASS_UNIT; unit++) {
            if (word->holds[unit] != key)
                continue;
            if (age == 2)
                return unit == GPIR_PASS_UNIT ? GPIR_EARLIER_PASS : (int)(GPIR_EARLIER + unit);
            if (gpir_unit_opcode(&word->code, unit) != GPIR_COMPLEX1)
                return (int)(GPIR_LAST + unit);
        }
        if (age == 1 && !is_second && word->holds[GPIR_COMPLEX_UNIT] == key)
            return GPIR_LAST_COMPLEX;
    }
    return GPIR_NO_SOURCE;
}

/* The loads that a reader sees, in the order in which they are best spent. */
static const struct {
    uint8_t source, age, unit;
} ports[] = {{GPIR_SECOND_LOAD, 0, 1}, {GPIR_LAST_FIRST_LOAD, 1, 0}, {GPIR_FIRST_LOAD, 0, 0}};

/* `lane` counts attributes or registers, and has its value from `ready` on. */
static int load_vector(struct gpir_table *table, bool is_attribute, unsigned lane, unsigned ready,
                       unsigned time)
{
    int best = -1;
    for (unsigned i = is_attribute; i < UTIL_COUNT(ports); i++) {
        if (time < UTIL_MAX(ready, table->start) + ports[i].age)
            continue;
        const struct gpir_word *word = gpir_word_at(table, time - ports[i].age);
        const struct gpir_instruction *code = &word->code;
        if (!word->loads[ports[i].unit])
            best = best < 0 ? (int)i : best;
        else if (ports[i].unit
                     ? code->second_load == lane / 4
                     : code->first_load == lane / 4 && code->loads_attribute == is_attribute)
            return (int)(ports[i].source + lane % 4);
    }
    if (best < 0)
        return GPIR_NO_SOURCE;
    struct gpir_word *word = gpir_change_word(table, time - ports[best].age);
    word->loads[ports[best].unit] = true;
    *(ports[best].unit ? &word->code.second_load : &word->code.first_load) = lane / 4;
    word->code.loads_attribute |= is_attribute;
    return (int)(ports[best].source + lane % 4);
}

static int load_register(struct gpir_table *table, struct gpir_node *node, unsigned time)
{
    if (!node->progress.home)
        return GPIR_NO_SOURCE;
    unsigned index = node->progress.home - 1;
    struct gpir_lane *lane = &table->lanes[index];
    int source = load_vector(table, false, index, lane->ready, time);
    if (source == GPIR_NO_SOURCE)
        return source;
    if (time > lane->idle)
        GPIR_CHANGE(table, lane)->idle = time;
    if (!node->progress.loaded)
        GPIR_CHANGE(table, &node->progress)->loaded = true;
    return source;
}

static int load_word(struct gpir_table *table, uint32_t index, const struct gpir_node *address,
                     unsigned time)
{
    const struct gpir_word *word = gpir_word_at(table, time);
    uint32_t offset = address ? address->index + 1 : GPIR_NO_OFFSET;
    if (!word->loads_uniform) {
        struct gpir_word *changed = gpir_change_word(table, time);
        changed->loads_uniform = true;
        changed->code.uniform = index / 4;
        changed->code.uniform_offset = offset;
    }
    bool same =
        !word->step_count && word->code.uniform == index / 4 && word->code.uniform_offset == offset;
    return same ? (int)(GPIR_UNIFORM + index % 4) : GPIR_NO_SOURCE;
}

/* The CPU fills the file, so an instruction can have any four constants in its vector. */
static int load_constant(struct gpir_table *table, uint32_t step, unsigned time)
{
    if (table->places)
        return load_word(table, table->places[step] - 1, NULL, time);
    const struct gpir_word *word = gpir_word_at(table, time);
    for (int i = 0; i < word->step_count; i++) {
        if (word->steps[i] == step)
            return GPIR_UNIFORM + i;
    }
    if (word->step_count == 4 || (word->loads_uniform && !word->step_count))
        return GPIR_NO_SOURCE;
    struct gpir_word *changed = gpir_change_word(table, time);
    changed->loads_uniform = true;
    changed->steps[changed->step_count] = step;
    return GPIR_UNIFORM + changed->step_count++;
}

static int load(struct gpir_table *table, struct gpir_value value, unsigned time)
{
    if (value.kind == GPIR_ATTRIBUTE)
        return load_vector(table, true, value.index, 0, time);
    if (value.kind == GPIR_CONSTANT)
        return load_constant(table, value.index, time);
    if (value.kind == GPIR_RESULT && !value.node->in_memory)
        return load_register(table, value.node, time);
    if (time < table->floor)
        return GPIR_NO_SOURCE;
    return value.kind == GPIR_RESULT ? load_word(table, value.node->index, NULL, time)
                                     : load_word(table, value.index, value.node, time);
}

/* Changes nothing when it fails. */
static int reach(struct gpir_table *table, struct gpir_value value, unsigned time, bool is_second)
{
    int source = bypass(table, gpir_key(value), time, is_second);
    return source == GPIR_NO_SOURCE ? load(table, value, time) : source;
}

/* With `routes`, the source may come through a further move. */
static enum gpir_unit move(struct gpir_table *table, struct gpir_value value, unsigned time,
                           bool complex_too, uint32_t key, bool routes)
{
    static const enum gpir_opcode moves[] = {GPIR_MOV, GPIR_PASS, GPIR_ADD, GPIR_MUL};
    const struct gpir_word *word = gpir_word_at(table, time);
    for (unsigned i = value.negate ? 2 : !complex_too; i < UTIL_COUNT(moves); i++) {
        enum gpir_unit unit = gpir_free_unit(word, moves[i]);
        if (unit == GPIR_NO_UNIT)
            continue;
        int source = (routes ? gpir_route : reach)(table, value, time, false);
        if (source == GPIR_NO_SOURCE)
            break;
        struct gpir_instruction *code =
            &gpir_occupy(table, time, unit, moves[i], (int[]){source, GPIR_IDENTITY}, key)->code;
        if (unit < GPIR_PASS_UNIT) {
            code->negate[unit][0] = moves[i] == GPIR_ADD && value.negate;
            code->negate[unit][1] = moves[i] == GPIR_ADD || value.negate;
        }
        return unit;
    }
    return GPIR_NO_UNIT;
}

enum gpir_unit gpir_move(struct gpir_table *table, struct gpir_value value, unsigned time,
                         bool complex_too, uint32_t key)
{
    return move(table, value, time, complex_too, key, true);
}

int gpir_route(struct gpir_table *table, struct gpir_value value, unsigned time, bool is_second)
{
    value.negate = false;
    int source = reach(table, value, time, is_second);
    for (unsigned age = 1; source == GPIR_NO_SOURCE && age <= 2 && time >= table->start + age;
         age++) {
        enum gpir_unit unit =
            move(table, value, time - age, age == 1 && !is_second, gpir_key(value), false);
        if (unit == GPIR_PASS_UNIT && age == 2)
            source = GPIR_EARLIER_PASS;
        else if (unit != GPIR_NO_UNIT)
            source = (int)((age == 1 ? GPIR_LAST : GPIR_EARLIER) + unit);
    }
    return source;
}
