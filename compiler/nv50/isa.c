#include "compiler/nv50/isa.h"

#include "util/field.h"

#include <string.h>

#define MAX_FIELDS 24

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

static bool decode_as(const struct form *form, const uint32_t words[2],
                      struct nv50_instruction *instruction)
{
    uint32_t rest[2] = {words[0], words[1]};
    *instruction = nv50_instruction(form->opcode, form->size);
    for (const struct util_field *field = form->fields; field->width; field++) {
        uint32_t *part = &instruction->parts[field->type];
        *part &= ~(util_field_mask(*field) << field->shift);
        *part |= util_field_get(*field, words);
        util_field_set(*field, rest, 0);
    }
    /* The two bits together are the mark of an immediate. */
    return rest[0] == form->words[0] && rest[1] == form->words[1] &&
           !(instruction->parts[NV50_JOIN] && instruction->parts[NV50_EXIT]);
}

bool nv50_decode(const uint32_t *words, struct nv50_instruction *instruction)
{
    uint32_t both[2] = {words[0], nv50_word_count(words[0]) == 2 ? words[1] : 0};
    for (const struct form *form = forms; form < forms + UTIL_COUNT(forms); form++)
        if ((both[0] & form->words[0]) == form->words[0] && decode_as(form, both, instruction))
            return true;
    return false;
}

bool nv50_encode(const struct nv50_instruction *instruction, uint32_t words[2])
{
    for (const struct form *form = forms; form < forms + UTIL_COUNT(forms); form++) {
        if (form->opcode != instruction->opcode || form->size != instruction->size)
            continue;
        memcpy(words, form->words, sizeof(form->words));
        for (const struct util_field *field = form->fields; field->width; field++)
            util_field_set(*field, words, instruction->parts[field->type]);
        /* Whatever found no room is missing when it is read back. */
        struct nv50_instruction check;
        return decode_as(form, words, &check) &&
               !memcmp(check.parts, instruction->parts, sizeof(check.parts));
    }
    return false;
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
