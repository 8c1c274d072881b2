/* Prints machine instructions. */
#include "compiler/ir3/isa.h"
#include "util/format/format.h"

#include <inttypes.h>
#include <string.h>

static const char types[][4] = {"f16", "f32", "u16", "u32", "s16", "s32", "u8", "s8"};

static const char *when(bool condition, const char *text)
{
    return condition ? text : "";
}

static void print_place(struct util_text *text, const struct ir3_operand *operand)
{
    int32_t value = operand->value;
    bool constant = operand->kind == IR3_CONSTANT || operand->kind == IR3_RELATIVE_CONSTANT;
    const char *half = when(operand->half, "h");
    char file = constant ? 'c' : 'r', component = "xyzw"[value & 3];
    if (operand->kind >= IR3_RELATIVE_REGISTER && value == 0)
        util_text_printf(text, "%s%c<a0.x>", half, file);
    else if (operand->kind >= IR3_RELATIVE_REGISTER)
        util_text_printf(text, "%s%c<a0.x + %d>", half, file, value);
    else if (!constant && value >= IR3_A0 && value < IR3_NO_REGISTER)
        util_text_printf(text, "%s.%c", value < IR3_P0 ? "a0" : "p0", component);
    else
        util_text_printf(text, "%s%c%d.%c", half, file, value / 4, component);
}

static void print_source(struct util_text *text, const struct ir3_operand *source)
{
    static const char modifiers[][9] = {"", "(neg)", "(abs)", "(absneg)"};
    static const char floats[IR3_FLOAT_TABLE_SIZE][11] = {
        "0.0",  "0.5",       "1.0",     "2.0",        "e",        "pi",
        "1/pi", "1/log2(e)", "log2(e)", "1/log2(10)", "log2(10)", "4.0"};
    util_text_printf(text, ", %s%s", modifiers[source->negate + 2 * source->absolute],
                     when(source->increment, "(r)"));
    if (source->kind == IR3_IMMEDIATE)
        util_text_printf(text, source->half ? "h(%d)" : "%d", source->value);
    else if (source->kind == IR3_FLOAT_TABLE)
        util_text_printf(text, "%s(%s)", when(source->half, "h"), floats[source->value]);
    else
        print_place(text, source);
}

static void print_immediate(struct util_text *text, enum ir3_type type, int32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof(number));
    if (type == IR3_F16) {
        util_text_printf(text, ", h(%g)", util_half_to_float((uint16_t)bits));
    } else if (type == IR3_F32) {
        util_text_printf(text, ", (%.9g)", number);
    } else {
        util_text_printf(text, type == IR3_U32 && (uint32_t)bits > 4096 ? ", 0x%08x" : ", %d",
                         bits);
    }
}

static void print_move(struct util_text *text, const struct ir3_instruction *in)
{
    static const char roundings[][15] = {"", "(even)", "(pos_infinity)", "(neg_infinity)"};
    bool same = in->type == in->source_type;
    if (same && in->type == IR3_S16 && in->destination.value == IR3_A0)
        util_text_printf(text, "mova ");
    else
        util_text_printf(text, "%s.%s%s ", same ? "mov" : "cov", types[in->source_type],
                         types[in->type]);
    util_text_printf(text, "%s", roundings[in->rounding]);
    print_place(text, &in->destination);
    if (in->sources[0].kind == IR3_IMMEDIATE)
        print_immediate(text, in->source_type, in->sources[0].value);
    else
        print_source(text, in->sources);
}

static void print_flow(struct util_text *text, const struct ir3_instruction *in)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    if (info->sources) {
        util_text_printf(text, " %s", when(in->sources[0].negate, "!"));
        print_place(text, in->sources);
    }
    if (info->flags & IR3_BRANCHES)
        util_text_printf(text, "%s #%d", when(info->sources, ","), in->offset);
}

static void print_texture(struct util_text *text, const struct ir3_instruction *in)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    util_text_printf(text, "%s%s%s%s%s%s (%s)(", when(in->three_d, ".3d"), when(in->array, ".a"),
                     when(in->has_offset, ".o"), when(in->projected, ".p"), when(in->shadow, ".s"),
                     when(in->indirect, ".s2en"), types[in->type]);
    util_for_each_bit (component, in->write_mask)
        util_text_append(text, &"xyzw"[component], 1);
    util_text_printf(text, ")");
    print_place(text, &in->destination);
    for (unsigned i = 0; i < (in->has_offset ? 2 : info->sources); i++)
        print_source(text, &in->sources[i]);
    if (in->indirect) {
        print_source(text, &in->sources[2]);
        return;
    }
    if (info->flags & IR3_SAMPLER)
        util_text_printf(text, ", s#%u", in->sampler);
    if (info->flags & IR3_TEXTURE)
        util_text_printf(text, ", t#%u", in->texture);
}

static void print_memory(struct util_text *text, const struct ir3_instruction *in)
{
    util_text_printf(text, ".%s ", types[in->type]);
    if (in->opcode != IR3_STG) {
        print_place(text, &in->destination);
        util_text_printf(text, ", ");
    }
    if (in->opcode == IR3_LDLV) {
        util_text_printf(text, "l[%d]", in->offset);
    } else {
        util_text_printf(text, "g[");
        print_place(text, in->sources);
        if (in->offset)
            util_text_printf(text, "%+d", in->offset);
        util_text_printf(text, "]");
    }
    if (in->opcode == IR3_STG)
        print_source(text, &in->sources[1]);
    util_text_printf(text, ", %u", in->count);
}

void ir3_print(struct util_text *text, const struct ir3_instruction *instruction)
{
    static const char conditions[][4] = {".lt", ".le", ".gt", ".ge", ".eq", ".ne"};
    const struct ir3_instruction *in = instruction;
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    util_text_printf(text, "%s%s%s%s", when(in->sy, "(sy)"), when(in->ss, "(ss)"),
                     when(in->jump_target, "(jp)"), when(in->saturate, "(sat)"));
    if (in->repeat || in->nops)
        util_text_printf(text, in->repeat ? "(rpt%u)" : "(nop%u) ", in->repeat + in->nops);
    util_text_printf(text, "%s%s", when(in->unlock, "(ul)"), when(info->category != 1, info->text));
    if (info->category == 0) {
        print_flow(text, in);
    } else if (info->category == 1) {
        print_move(text, in);
    } else if (info->category == 5) {
        print_texture(text, in);
    } else if (info->category == 6) {
        print_memory(text, in);
    } else {
        util_text_printf(text, "%s %s", when(info->flags & IR3_COMPARES, conditions[in->condition]),
                         when(in->end_input, "(ei)"));
        print_place(text, &in->destination);
        for (unsigned i = 0; i < info->sources; i++)
            print_source(text, &in->sources[i]);
    }
}

void ir3_disassemble(struct util_text *text, const uint64_t *words, size_t count)
{
    while (count > 1 && words[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++) {
        struct ir3_instruction instruction;
        const char *error = ir3_decode(words[i], &instruction);
        util_text_printf(text, "%4zu  %016" PRIx64 "  ", i, words[i]);
        if (error)
            util_text_printf(text, "; %s", error);
        else
            ir3_print(text, &instruction);
        util_text_printf(text, "\n");
    }
}
