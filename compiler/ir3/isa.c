/*
 * The layout of an instruction. Each function moves fields between the struct and the word, in
 * whichever direction the codec runs, so the encoder and the decoder cannot disagree.
 */
#include "compiler/ir3/isa.h"

const struct ir3_opcode_info ir3_opcodes[IR3_OPCODE_COUNT] = {
#define IR3_OPCODE(name, ...) {__VA_ARGS__},
#include "compiler/ir3/opcodes.def"
#undef IR3_OPCODE
};

const float ir3_float_table[IR3_FLOAT_TABLE_SIZE] = {
    0.0f,        0.5f,        1.0f,        2.0f,        2.71828183f, 3.14159265f,
    0.31830989f, 0.69314718f, 1.44269504f, 0.30103000f, 3.32192809f, 4.0f};

/* Where each category keeps its opcode. */
static const struct {
    uint8_t low, width;
} opcode_fields[8] = {{55, 4}, {57, 2}, {53, 6}, {55, 4}, {53, 6}, {54, 5}, {54, 5}, {55, 4}};

/* The bits of a source of categories 2 to 4 that tell its kind, and what is left for its value. */
static const struct {
    uint16_t tag;
    uint8_t width;
    bool is_signed;
} source_forms[] = {
    [IR3_REGISTER] = {0x0000, 8, false},          [IR3_CONSTANT] = {0x1000, 11, false},
    [IR3_IMMEDIATE] = {0x2000, 11, true},         [IR3_FLOAT_TABLE] = {0x2800, 10, false},
    [IR3_RELATIVE_REGISTER] = {0x0800, 10, true}, [IR3_RELATIVE_CONSTANT] = {0x0c00, 10, true},
};

struct codec {
    bool encoding;
    uint64_t word;
    const char *error;
};

static void require(struct codec *codec, bool condition, const char *error)
{
    if (!condition && !codec->error)
        codec->error = error;
}

static int64_t transfer(struct codec *codec, unsigned low, unsigned width, bool is_signed,
                        int64_t value)
{
    uint64_t mask = (UINT64_C(1) << width) - 1, sign = is_signed ? UINT64_C(1) << (width - 1) : 0;
    if (codec->encoding)
        codec->word |= ((uint64_t)value & mask) << low;
    int64_t stored = (int64_t)(((codec->word >> low & mask) ^ sign) - sign);
    require(codec, !codec->encoding || stored == value, "a value does not fit its field");
    return stored;
}

#define FIELD(low, width, member) ((member) = transfer(codec, low, width, false, member))
#define SIGNED(low, width, member) ((member) = transfer(codec, low, width, true, member))
#define FLAG(bit, member) FIELD(bit, 1, member)

/* Bits that the rest of the instruction decides. The decoder checks them by encoding again. */
static void fixed(struct codec *codec, unsigned low, uint64_t bits)
{
    codec->word |= codec->encoding ? bits << low : 0;
}

static void sized(struct codec *codec, struct ir3_operand *operand, bool half)
{
    require(codec, !codec->encoding || operand->half == half || operand->kind == IR3_IMMEDIATE,
            "an operand has the wrong size");
    operand->half = half;
}

static void plain_register(struct codec *codec, unsigned low, struct ir3_operand *operand,
                           bool half)
{
    require(codec, operand->kind == IR3_REGISTER, "an operand must be a register");
    FIELD(low, 8, operand->value);
    sized(codec, operand, half);
}

static enum ir3_operand_kind kind_of(uint32_t bits)
{
    if (bits & 0x2000)
        return bits & 0x0800 ? IR3_FLOAT_TABLE : IR3_IMMEDIATE;
    if (bits & 0x1000)
        return IR3_CONSTANT;
    if (bits & 0x0800)
        return bits & 0x0400 ? IR3_RELATIVE_CONSTANT : IR3_RELATIVE_REGISTER;
    return IR3_REGISTER;
}

static void tagged_value(struct codec *codec, unsigned low, struct ir3_operand *source)
{
    fixed(codec, low, source_forms[source->kind].tag);
    source->value = transfer(codec, low, source_forms[source->kind].width,
                             source_forms[source->kind].is_signed, source->value);
}

static void full_source(struct codec *codec, unsigned low, struct ir3_operand *source, bool half)
{
    if (!codec->encoding)
        source->kind = kind_of(codec->word >> low & 0x3fff);
    tagged_value(codec, low, source);
    if (source->kind == IR3_FLOAT_TABLE) {
        fixed(codec, low + 10, half);
        require(codec, source->value < IR3_FLOAT_TABLE_SIZE, "the table has no such float");
    }
    FLAG(low + 14, source->negate);
    FLAG(low + 15, source->absolute);
    sized(codec, source, half);
}

static void short_source(struct codec *codec, unsigned low, struct ir3_operand *source, bool half)
{
    if (!codec->encoding)
        source->kind = kind_of(codec->word >> low & 0x1fff);
    require(codec, source->kind != IR3_IMMEDIATE && source->kind != IR3_FLOAT_TABLE,
            "an instruction with three sources takes no immediate");
    tagged_value(codec, low, source);
    sized(codec, source, half);
}

/* Without a repeat, the (r) bits of the first two sources count nops. */
static void increments_or_nops(struct codec *codec, struct ir3_instruction *in, unsigned second_bit)
{
    if (in->repeat) {
        FLAG(43, in->sources[0].increment);
        FLAG(second_bit, in->sources[1].increment);
        return;
    }
    unsigned low = in->nops & 1, high = in->nops >> 1;
    FLAG(43, low);
    FLAG(second_bit, high);
    in->nops = low | high << 1;
}

/* What categories 2 to 4 share. The predicate has no size. */
static void arithmetic_result(struct codec *codec, struct ir3_instruction *in, bool half_sources)
{
    struct ir3_operand *result = &in->destination;
    bool converts = result->half != half_sources && result->value < IR3_P0;
    require(codec, result->kind == IR3_REGISTER, "the destination must be a register");
    FIELD(32, 8, result->value);
    FIELD(40, 2, in->repeat);
    FLAG(42, in->saturate);
    FLAG(44, in->ss);
    FLAG(45, in->unlock);
    FLAG(46, converts);
    result->half = converts != half_sources && result->value < IR3_P0;
}

static void flow(struct codec *codec, struct ir3_instruction *in)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    if (info->flags & IR3_BRANCHES)
        SIGNED(0, 32, in->offset);
    FIELD(40, 3, in->repeat);
    FLAG(44, in->ss);
    if (info->sources) {
        int32_t component = in->sources[0].value - IR3_P0;
        FLAG(52, in->sources[0].negate);
        in->sources[0].value = IR3_P0 + FIELD(53, 2, component);
    }
}

static void move(struct codec *codec, struct ir3_instruction *in)
{
    struct ir3_operand *source = in->sources;
    bool relative = in->destination.kind == IR3_RELATIVE_REGISTER;
    bool constant = source->kind == IR3_CONSTANT, immediate = source->kind == IR3_IMMEDIATE;
    require(codec, relative || in->destination.kind == IR3_REGISTER, "it cannot write there");
    require(codec, source->kind != IR3_FLOAT_TABLE, "a move does not read the table of floats");
    FIELD(32, 8, in->destination.value);
    FIELD(40, 2, in->repeat);
    FLAG(43, source->increment);
    FLAG(44, in->ss);
    FLAG(45, in->unlock);
    FIELD(46, 3, in->type);
    in->destination.kind = FLAG(49, relative) ? IR3_RELATIVE_REGISTER : IR3_REGISTER;
    FIELD(50, 3, in->source_type);
    FLAG(53, constant);
    FLAG(54, immediate);
    FIELD(55, 2, in->rounding);
    if (immediate) {
        source->kind = IR3_IMMEDIATE;
        SIGNED(0, 32, source->value);
    } else if (constant) {
        source->kind = IR3_CONSTANT;
        FIELD(0, 11, source->value);
    } else {
        if (!codec->encoding)
            source->kind = kind_of(codec->word & 0x0fff);
        tagged_value(codec, 0, source);
    }
    sized(codec, &in->destination, ir3_type_is_half(in->type));
    sized(codec, source, ir3_type_is_half(in->source_type));
}

/* Categories 2 and 4. */
static void two_sources(struct codec *codec, struct ir3_instruction *in)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    bool second_decides = info->sources == 2 && in->sources[0].kind == IR3_IMMEDIATE;
    bool full = !in->sources[second_decides].half;
    FLAG(52, full);
    for (unsigned i = 0; i < info->sources; i++)
        full_source(codec, 16 * i, &in->sources[i], !full);
    arithmetic_result(codec, in, !full);
    if (info->category == 4) {
        FLAG(43, in->sources[0].increment);
        return;
    }
    increments_or_nops(codec, in, 51);
    FLAG(47, in->end_input);
    if (info->flags & IR3_COMPARES)
        require(codec, FIELD(48, 3, in->condition) <= IR3_NE, "the condition is unknown");
}

static void three_sources(struct codec *codec, struct ir3_instruction *in)
{
    bool half = ir3_opcodes[in->opcode].flags & IR3_HALF_SOURCES;
    short_source(codec, 0, &in->sources[0], half);
    plain_register(codec, 47, &in->sources[1], half);
    short_source(codec, 16, &in->sources[2], half);
    FLAG(14, in->sources[0].negate);
    FLAG(29, in->sources[2].increment);
    FLAG(30, in->sources[1].negate);
    FLAG(31, in->sources[2].negate);
    arithmetic_result(codec, in, half);
    increments_or_nops(codec, in, 15);
}

static void texture(struct codec *codec, struct ir3_instruction *in)
{
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    bool full = !in->sources[0].half;
    FLAG(0, full);
    FIELD(40, 4, in->write_mask);
    FIELD(44, 3, in->type);
    FLAG(48, in->three_d);
    FLAG(49, in->array);
    FLAG(50, in->shadow);
    FLAG(51, in->indirect);
    FLAG(52, in->has_offset);
    FLAG(53, in->projected);
    plain_register(codec, 32, &in->destination, ir3_type_is_half(in->type));
    in->sources[0].half = !full;
    if (info->sources > 0)
        plain_register(codec, 1, &in->sources[0], !full);
    if (info->sources > 1 || in->has_offset)
        plain_register(codec, 9, &in->sources[1], !full);
    if (in->indirect) {
        plain_register(codec, 21, &in->sources[2], true);
        return;
    }
    if (info->flags & IR3_SAMPLER)
        FIELD(21, 4, in->sampler);
    if (info->flags & IR3_TEXTURE)
        FIELD(25, 7, in->texture);
}

static void memory(struct codec *codec, struct ir3_instruction *in)
{
    fixed(codec, 23, 1);
    FIELD(24, 8, in->count);
    FIELD(49, 3, in->type);
    if (in->opcode == IR3_STG) {
        int32_t low = in->offset & 0xff, high = in->offset >> 8;
        plain_register(codec, 41, &in->sources[0], false);
        plain_register(codec, 1, &in->sources[1], ir3_type_is_half(in->type));
        SIGNED(9, 5, high);
        in->offset = high * 256 + FIELD(32, 8, low);
        fixed(codec, 40, 1);
        return;
    }
    plain_register(codec, 32, &in->destination, ir3_type_is_half(in->type));
    SIGNED(1, 13, in->offset);
    fixed(codec, in->opcode == IR3_LDLV ? 22 : 0, 1);
    if (in->opcode == IR3_LDG)
        plain_register(codec, 14, &in->sources[0], false);
}

static void layout(struct codec *codec, struct ir3_instruction *in)
{
    static void (*const categories[])(struct codec *, struct ir3_instruction *) = {
        flow, move, two_sources, three_sources, two_sources, texture, memory};
    const struct ir3_opcode_info *info = &ir3_opcodes[in->opcode];
    fixed(codec, 61, info->category);
    fixed(codec, opcode_fields[info->category].low, info->number);
    FLAG(59, in->jump_target);
    FLAG(60, in->sy);
    categories[info->category](codec, in);
}

/* A flag for which the category has no bit must not vanish in silence. */
static bool keeps_flags(const struct ir3_instruction *wanted, const struct ir3_instruction *got)
{
    for (unsigned i = 0; i < 3; i++) {
        const struct ir3_operand *a = &wanted->sources[i], *b = &got->sources[i];
        if (a->negate != b->negate || a->absolute != b->absolute || a->increment != b->increment)
            return false;
    }
    return wanted->ss == got->ss && wanted->unlock == got->unlock &&
           wanted->saturate == got->saturate && wanted->end_input == got->end_input &&
           wanted->repeat == got->repeat && wanted->nops == got->nops;
}

const char *ir3_encode(const struct ir3_instruction *instruction, uint64_t *word)
{
    struct ir3_instruction copy = *instruction, back = {.opcode = instruction->opcode};
    struct codec codec = {.encoding = true};
    layout(&codec, &copy);
    *word = codec.word;
    layout(&(struct codec){.word = *word}, &back);
    require(&codec, keeps_flags(instruction, &back), "the instruction cannot have such a flag");
    return codec.error;
}

const char *ir3_decode(uint64_t word, struct ir3_instruction *instruction)
{
    unsigned category = word >> 61, opcode = 0;
    unsigned number =
        word >> opcode_fields[category].low & ((1 << opcode_fields[category].width) - 1);
    while (opcode < IR3_OPCODE_COUNT &&
           (ir3_opcodes[opcode].category != category || ir3_opcodes[opcode].number != number))
        opcode++;
    if (opcode == IR3_OPCODE_COUNT)
        return "the opcode is unknown";
    struct codec codec = {.word = word};
    uint64_t again;
    *instruction = (struct ir3_instruction){.opcode = opcode};
    layout(&codec, instruction);
    require(&codec, !ir3_encode(instruction, &again) && again == word,
            "bits of unknown meaning are set");
    return codec.error;
}
