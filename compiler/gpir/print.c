/* Prints machine instructions. `^a0` is the first adder's last result, and `^^a0` the one before.
 */
#include "compiler/gpir/isa.h"

static const char units[GPIR_NO_UNIT][3] = {"a0", "a1", "m0", "m1", "p", "?", "c"};

static void print_source(struct util_text *text, const struct gpir_instruction *instruction,
                         enum gpir_source source)
{
    char component = "xyzw"[source % 4];
    if (source < GPIR_SECOND_LOAD)
        util_text_printf(text, "%s%u.%c", instruction->loads_attribute ? "in" : "$",
                         instruction->first_load, component);
    else if (source < GPIR_UNIFORM)
        util_text_printf(text, "$%u.%c", instruction->second_load, component);
    else if (source < GPIR_LAST && instruction->uniform_offset == GPIR_NO_OFFSET)
        util_text_printf(text, "u%u.%c", instruction->uniform, component);
    else if (source < GPIR_LAST)
        util_text_printf(text, "u[%u+address%u].%c", instruction->uniform,
                         instruction->uniform_offset, component);
    else if (source == GPIR_UNUSED)
        util_text_printf(text, "unused");
    else if (source <= GPIR_LAST_COMPLEX)
        util_text_printf(text, "^%s", units[source - GPIR_LAST]);
    else if (source < GPIR_LAST_FIRST_LOAD)
        util_text_printf(text, "^^%s",
                         units[source == GPIR_EARLIER_PASS ? GPIR_PASS_UNIT : source % 4]);
    else
        util_text_printf(text, "^load.%c", component);
}

static void separate(struct util_text *text, size_t start)
{
    if (text->length > start)
        util_text_printf(text, "; ");
}

void gpir_print(struct util_text *text, const struct gpir_instruction *instruction)
{
    size_t start = text->length;
    for (unsigned unit = 0; unit < GPIR_NO_UNIT; unit++) {
        enum gpir_source sources[4];
        unsigned count = gpir_unit_sources(instruction, unit, sources);
        if (!count)
            continue;
        separate(text, start);
        util_text_printf(text, "%s.%s", gpir_opcodes[gpir_unit_opcode(instruction, unit)].text,
                         units[unit]);
        for (unsigned i = 0; i < count; i++) {
            bool negate = unit < GPIR_PASS_UNIT && instruction->negate[unit + i / 2][i % 2];
            util_text_printf(text, " %s", negate ? "-" : "");
            if (count == 2 && gpir_is_identity(sources[i], i))
                util_text_printf(text, "%d", unit >= GPIR_MUL_0);
            else
                print_source(text, instruction, sources[i]);
        }
    }
    for (unsigned i = 0; i < 4; i++) {
        const struct gpir_store *store = &instruction->stores[i / 2];
        if (instruction->stored[i] >= GPIR_NO_UNIT)
            continue;
        separate(text, start);
        if (store->temporary)
            util_text_printf(text, "u[address]");
        else
            util_text_printf(text, "%s%u", store->varying ? "out" : "$", store->index);
        util_text_printf(text, ".%c = %s", "xyzw"[i], units[instruction->stored[i]]);
    }
    if (instruction->branches) {
        separate(text, start);
        util_text_printf(text, "branch %u", instruction->target);
    }
    if (text->length == start)
        util_text_printf(text, "nop");
}

void gpir_disassemble(struct util_text *text, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++, words += GPIR_WORDS) {
        struct gpir_instruction instruction;
        const char *error = gpir_decode(words, &instruction);
        util_text_printf(text, "%4zu: ", i);
        if (error)
            util_text_printf(text, "%08x %08x %08x %08x: %s", words[0], words[1], words[2],
                             words[3], error);
        else
            gpir_print(text, &instruction);
        util_text_printf(text, "\n");
    }
}
