/* Prints an instruction as its predicate, opcode, operands, and the modifiers that are set. */
#include "compiler/nv50/isa.h"

static const char part_names[NV50_PART_COUNT][16] = {
#define X(name) [NV50_##name] = #name,
    NV50_MODIFIER_PARTS(X)
#undef X
};

static const char condition_names[32][7] = {
    "never", "lt",  "eq",  "le",     "gt", "ne", "ge", "num", "nan",       "ltu", "equ", "leu",
    "gtu",   "neu", "geu", "always", "o",  "c",  "a",  "s",   [28] = "ns", "na",  "nc",  "no"};

static void print_source(struct util_text *text, const uint32_t *parts, uint32_t number,
                         bool constant, bool half)
{
    if (!constant)
        util_text_printf(text, "r%u", number >> half);
    else if (parts[NV50_ADDRESS] && !parts[NV50_A_IS_VERTEX])
        util_text_printf(text, "c%u[a%u + %u]", parts[NV50_BANK], parts[NV50_ADDRESS],
                         number >> half);
    else
        util_text_printf(text, "c%u[%u]", parts[NV50_BANK], number >> half);
    if (half)
        util_text_printf(text, number % 2 ? "h" : "l");
}

static void print_operand(struct util_text *text, const struct nv50_instruction *instruction,
                          char letter)
{
    const uint32_t *parts = instruction->parts;
    bool half_result, half = nv50_find_halves(instruction, &half_result);
    half = letter == 'd' || letter == 'm' ? half_result : half;
    if (letter == 's' || letter == 'm')
        letter = (char)(instruction->size == NV50_LONG ? 'c' : letter == 's' ? 'b' : 'd');
    if (instruction->size == NV50_WITH_IMMEDIATE &&
        letter == (instruction->opcode == NV50_MOVE ? 'a' : 'b')) {
        util_text_printf(text, "0x%x", parts[NV50_IMMEDIATE]);
        return;
    }
    switch (letter) {
    case 'd':
        if (!parts[NV50_DEST_IS_OUTPUT])
            print_source(text, parts, parts[NV50_DEST], false, half);
        else if (parts[NV50_DEST] == NV50_NO_OUTPUT)
            util_text_printf(text, "none");
        else
            util_text_printf(text, half ? "out%u (half)" : "out%u", parts[NV50_DEST]);
        break;
    case 'r':
        util_text_printf(text, "a%u", parts[NV50_DEST]);
        break;
    case 'a':
        if (parts[NV50_A_IS_VERTEX])
            util_text_printf(text, "vertex[a%u + %u]", parts[NV50_ADDRESS], parts[NV50_A]);
        else if (parts[NV50_A_IS_INPUT] && parts[NV50_ADDRESS] && !parts[NV50_B_IS_CONSTANT] &&
                 !parts[NV50_C_IS_CONSTANT])
            util_text_printf(text, "in[a%u + %u]", parts[NV50_ADDRESS], parts[NV50_A]);
        else if (parts[NV50_A_IS_INPUT])
            util_text_printf(text, "in%u", parts[NV50_A]);
        else
            print_source(text, parts, parts[NV50_A], false, half);
        break;
    case 'g':
        util_text_printf(text, "g%u[r%u]", parts[NV50_BANK], parts[NV50_A]);
        break;
    case 'b':
        if (parts[NV50_B_IS_NUMBER] || instruction->opcode == NV50_TO_ADDRESS)
            util_text_printf(text, "%u", parts[NV50_B]);
        else
            print_source(text, parts, parts[NV50_B], parts[NV50_B_IS_CONSTANT], half);
        break;
    case 'c':
        print_source(text, parts, parts[NV50_C], parts[NV50_C_IS_CONSTANT], half);
        break;
    case 'o':
        if (instruction->opcode == NV50_LOAD_CONSTANT ||
            instruction->opcode == NV50_LOAD_CONSTANT_PART)
            print_source(text, parts, parts[NV50_OFFSET], true, false);
        else if (parts[NV50_ADDRESS])
            util_text_printf(text, "[a%u + %u]", parts[NV50_ADDRESS], parts[NV50_OFFSET]);
        else
            util_text_printf(text, "[%u]", parts[NV50_OFFSET]);
        break;
    default:
        util_text_printf(text, "0x%x", parts[NV50_TARGET]);
    }
}

void nv50_print(struct util_text *text, const struct nv50_instruction *instruction)
{
    const uint32_t *parts = instruction->parts;
    const struct nv50_opcode_info *info = &nv50_opcodes[instruction->opcode];
    const struct nv50_instruction plain = nv50_instruction(instruction->opcode, instruction->size);
    if (parts[NV50_CONDITION] != NV50_ALWAYS || parts[NV50_FLAGS_IN])
        util_text_printf(text, "(%s f%u) ", condition_names[parts[NV50_CONDITION] % 32],
                         parts[NV50_FLAGS_IN]);
    util_text_printf(text, "%s", info->text);
    for (const char *letter = info->operands; *letter; letter++) {
        if (*letter == 'a' && instruction->opcode == NV50_INTERPOLATE && !parts[NV50_PERSPECTIVE])
            continue;
        util_text_printf(text, letter == info->operands ? " " : ", ");
        print_operand(text, instruction, *letter);
    }
    if (parts[NV50_SETS_FLAGS] || parts[NV50_FLAGS_OUT])
        util_text_printf(text, " -> f%u", parts[NV50_FLAGS_OUT]);
    for (unsigned part = 0; part < NV50_PART_COUNT; part++)
        if (*part_names[part] && part != NV50_WIDE && parts[part] != plain.parts[part])
            util_text_printf(text, parts[part] == 1 && !plain.parts[part] ? " %s" : " %s=%u",
                             part_names[part], parts[part]);
}
