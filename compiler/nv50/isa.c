#include "compiler/nv50/isa.h"

#include "util/field.h"

#include <string.h>

#define MAX_FIELDS 26
#define BOTH_BITS 3
#define SHORT_CONSTANTS 32

const struct nv50_opcode_info nv50_opcodes[NV50_OPCODE_COUNT] = {
#define OPCODE(name, text, operands) {text, operands},
#include "compiler/nv50/opcodes.def"
};

static const struct form {
    uint8_t opcode, size;
    uint32_t words[2];
    struct util_field fields[MAX_FIELDS]; /* `type` is the part; a width of 0 ends the list */
} forms[] = {
/* clang-format off */
#define UPPER(part, low, width, shift) {low, width, shift, NV50_##part, 0}
#define AT(part, low, width) {low, width, 0, NV50_##part, 0}
#define FORM(opcode, size, first, second, ...)                                                     \
    {NV50_##opcode, NV50_##size, {first, second}, {__VA_ARGS__}},
/* clang-format on */
#include "compiler/nv50/forms.def"
};

struct nv50_instruction nv50_instruction(enum nv50_opcode opcode, enum nv50_size size)
{
    return (struct nv50_instruction){
        opcode, size, {[NV50_CONDITION] = NV50_ALWAYS, [NV50_LANES] = NV50_ALL_LANES}};
}

/* The part that says whether a long instruction's second source is a constant. */
static enum nv50_part second_constant(enum nv50_opcode opcode)
{
    return strchr(nv50_opcodes[opcode].operands, 's') ? NV50_C_IS_CONSTANT : NV50_B_IS_CONSTANT;
}

/*
 * Two bits that would each choose a source together mean a vertex. A long instruction then has a
 * constant unless the bit for an input is set. A short one keeps a constant's bank on top of B.
 */
static void read_form(const struct form *form, const uint32_t words[2],
                      struct nv50_instruction *instruction)
{
    uint32_t *parts = instruction->parts;
    *instruction = nv50_instruction(form->opcode, form->size);
    for (const struct util_field *field = form->fields; field->width; field++) {
        parts[field->type] &= ~(util_field_mask(*field) << field->shift);
        parts[field->type] |= util_field_get(*field, words);
    }
    parts[NV50_A_IS_VERTEX] = parts[NV50_A_IS_VERTEX] == BOTH_BITS;
    if (parts[NV50_A_IS_VERTEX]) {
        parts[NV50_B_IS_CONSTANT] = parts[NV50_C_IS_CONSTANT] = false;
        parts[second_constant(form->opcode)] = !parts[NV50_A_IS_INPUT];
        parts[NV50_A_IS_INPUT] = false;
    } else if (form->size == NV50_SHORT && parts[NV50_B_IS_CONSTANT]) {
        parts[NV50_BANK] = parts[NV50_B] / SHORT_CONSTANTS;
        parts[NV50_B] %= SHORT_CONSTANTS;
    }
}

static void write_form(const struct form *form, struct nv50_instruction instruction,
                       uint32_t words[2])
{
    uint32_t *parts = instruction.parts;
    if (parts[NV50_A_IS_VERTEX]) {
        parts[NV50_A_IS_INPUT] = !parts[second_constant(form->opcode)];
        parts[NV50_B_IS_CONSTANT] = parts[NV50_C_IS_CONSTANT] = true;
        parts[NV50_A_IS_VERTEX] = BOTH_BITS;
    } else if (form->size == NV50_SHORT && parts[NV50_B_IS_CONSTANT]) {
        parts[NV50_B] += parts[NV50_BANK] * SHORT_CONSTANTS;
    }
    memcpy(words, form->words, sizeof(form->words));
    for (const struct util_field *field = form->fields; field->width; field++)
        util_field_set(*field, words, parts[field->type]);
}

/* The two bits together are the mark of an immediate. */
static bool has_one_ending(const struct nv50_instruction *instruction)
{
    return !instruction->parts[NV50_JOIN] || !instruction->parts[NV50_EXIT];
}

bool nv50_decode(const uint32_t *words, struct nv50_instruction *instruction)
{
    uint32_t both[2] = {words[0], nv50_word_count(words[0]) == 2 ? words[1] : 0}, again[2];
    for (const struct form *form = forms; form < forms + UTIL_COUNT(forms); form++) {
        if ((both[0] & form->words[0]) != form->words[0] ||
            (both[1] & form->words[1]) != form->words[1])
            continue;
        read_form(form, both, instruction);
        write_form(form, *instruction, again);
        if (!memcmp(both, again, sizeof(both)) && has_one_ending(instruction))
            return true;
    }
    return false;
}

bool nv50_encode(const struct nv50_instruction *instruction, uint32_t words[2])
{
    for (const struct form *form = forms; form < forms + UTIL_COUNT(forms); form++) {
        if (form->opcode != instruction->opcode || form->size != instruction->size)
            continue;
        /* Whatever found no room is missing when it is read back. */
        struct nv50_instruction check;
        write_form(form, *instruction, words);
        read_form(form, words, &check);
        return has_one_ending(&check) &&
               !memcmp(check.parts, instruction->parts, sizeof(check.parts));
    }
    return false;
}

bool nv50_find_halves(const struct nv50_instruction *instruction, bool *result)
{
    bool narrow = !instruction->parts[NV50_WIDE];
    *result = false;
    switch (instruction->opcode) {
    case NV50_MULTIPLY:
    case NV50_MULTIPLY_ADD:
        return true;
    case NV50_LOGIC:
        narrow &= instruction->size == NV50_LONG;
        /* fall through */
    case NV50_MOVE:
    case NV50_ADD:
    case NV50_DIFFERENCE_ADD ... NV50_SHIFT_RIGHT:
        return *result = narrow;
    case NV50_LOAD_CONSTANT_PART:
    case NV50_LOAD_SHARED:
        *result = narrow;
        return false;
    case NV50_STORE_SHARED:
        return narrow;
    case NV50_INTEGER_TO_INTEGER ... NV50_FLOAT_TO_FLOAT:
        *result = narrow;
        return !(instruction->parts[NV50_TYPE] & NV50_FROM_WIDE);
    default:
        return false;
    }
}

int nv50_condition_holds(unsigned condition, unsigned flags)
{
    bool zero = flags & NV50_ZERO, sign = flags & NV50_SIGN;
    bool carry = flags & NV50_CARRY, overflow = flags & NV50_OVERFLOW;
    /* Zero with sign stands for NaN. Each upper half is the lower one, negated and reversed. */
    const bool orders[] = {false,
                           (sign && !zero) != overflow,
                           zero && !sign,
                           sign != (zero || overflow),
                           !zero && sign == overflow,
                           !zero,
                           sign == overflow,
                           !zero || !sign};
    const bool singles[] = {overflow, carry, !zero && carry, sign};
    if (condition < 16)
        return condition < 8 ? orders[condition] : !orders[15 - condition];
    if (condition < 20)
        return singles[condition - 16];
    return condition >= 28 && condition < 32 ? !singles[31 - condition] : -1;
}
