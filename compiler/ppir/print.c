/* Prints machine instructions: the slots in their order, separated by semicolons. */
#include "compiler/ppir/isa.h"
#include "util/format/format.h"

static void print_source(struct util_text *text, const struct ppir_source *source, bool vector,
                         const char *chained)
{
    static const char pipeline[][9] = {"^const0", "^const1", "^sampler", "^uniform"};
    const char *bar = source->absolute ? "|" : "";
    util_text_printf(text, " %s%s", source->negate ? "-" : "", bar);
    if (chained)
        util_text_printf(text, "%s", chained);
    else if (source->number >= PPIR_CONSTANT_0)
        util_text_printf(text, "%s", pipeline[source->number % 4]);
    else
        util_text_printf(text, "$%u", source->number);
    if (vector ? source->swizzle != PPIR_IDENTITY : !chained)
        for (unsigned i = 0; i < (vector ? 4 : 1); i++)
            util_text_printf(text, "%s%c", i ? "" : ".", "xyzw"[source->swizzle >> 2 * i & 3]);
    util_text_printf(text, "%s", bar);
}

static void print_scalar(struct util_text *text, const char *before,
                         const struct ppir_source *source)
{
    util_text_printf(text, "%s", before);
    print_source(text, source, false, NULL);
}

static void print_destination(struct util_text *text, uint32_t number, uint32_t mask)
{
    util_text_printf(text, " $%u%s", number, mask == 15 ? "" : ".");
    util_for_each_bit (i, mask == 15 ? 0 : mask & 15)
        util_text_printf(text, "%c", "xyzw"[i]);
}

static void print_element(struct util_text *text, int32_t index, uint32_t size)
{
    int32_t first = index * (int32_t)size;
    util_text_printf(text, " %d", first >> 2);
    if (size < 4)
        util_text_printf(text, ".%.*s", (int)size, &"xyzw"[first & 3]);
}

static void print_varying(struct util_text *text, const struct ppir_varying *varying)
{
    static const char names[16][14] = {
        [PPIR_VARYING] = "varying",           [PPIR_VARYING_OVER_Z] = "varying/z",
        [PPIR_VARYING_OVER_W] = "varying/w",  [PPIR_REGISTER] = "coord",
        [PPIR_REGISTER_OVER_Z] = "coord/z",   [PPIR_REGISTER_OVER_W] = "coord/w",
        [PPIR_VARYING_CUBE] = "varying.cube", [PPIR_REGISTER_CUBE] = "coord.cube",
        [PPIR_FRAGMENT_COORD] = "fragcoord",  [PPIR_POINT_COORD] = "pointcoord",
        [PPIR_FRONT_FACING] = "frontfacing"};
    util_text_printf(text, "%s", names[varying->input % 16]);
    if (varying->destination == PPIR_NOWHERE)
        util_text_printf(text, " ^discard");
    else
        print_destination(text, varying->destination, varying->mask);
    if (ppir_input_is_register(varying->input)) {
        print_source(text, &varying->source, true, NULL);
    } else if (varying->input < PPIR_FRAGMENT_COORD) {
        print_element(text, (int32_t)varying->index, varying->size);
        if (varying->source.number != PPIR_NOWHERE)
            print_scalar(text, " +", &varying->source);
    }
}

static void print_sampler(struct util_text *text, const struct ppir_sampler *sampler)
{
    util_text_printf(text, "texture%s %u", sampler->cube ? ".cube" : "", sampler->index);
    if (sampler->has_offset)
        print_scalar(text, " +", &sampler->offset);
    if (sampler->has_lod)
        print_scalar(text, sampler->explicit_lod ? " lod" : " bias", &sampler->lod);
}

static void print_access(struct util_text *text, const struct ppir_access *access, bool stores)
{
    util_text_printf(text, "%s", stores ? "store" : access->temporary ? "load" : "uniform");
    print_element(text, access->index, access->size);
    if (access->has_offset)
        print_scalar(text, " +", &access->offset);
    if (stores)
        print_scalar(text, " from", &access->value);
}

static void print_alu(struct util_text *text, const struct ppir_alu *alu, enum ppir_slot slot)
{
    static const char units[PPIR_ALUS][5] = {"vmul", "fmul", "vadd", "fadd", "comb"};
    static const char modifiers[][7] = {"", ".sat", ".pos", ".trunc"};
    const char *unit = units[slot - PPIR_SLOT_VECTOR_MULTIPLY];
    bool vector = ppir_slot_is_vector(slot);
    util_text_printf(text, "%s%s.%s", ppir_opcodes[alu->opcode].text, modifiers[alu->modifier],
                     unit);
    if (alu->mask)
        print_destination(text, alu->destination, alu->mask);
    else
        util_text_printf(text, " ^%s", unit);
    const char *chained = vector ? "^vmul" : "^fmul";
    for (unsigned i = 0; i < ppir_opcodes[alu->opcode].sources; i++)
        print_source(text, &alu->sources[i], vector, i == 0 && alu->chained ? chained : NULL);
}

static void print_branch(struct util_text *text, const struct ppir_branch *branch)
{
    static const char conditions[][7] = {".never", ".lt", ".eq", ".le", ".gt", ".ne", ".ge", ""};
    unsigned condition = branch->less + 2 * branch->equal + 4 * branch->greater;
    if (branch->discard) {
        util_text_printf(text, "discard");
        return;
    }
    util_text_printf(text, "branch%s", conditions[condition]);
    for (unsigned i = 0; i < 2 && *conditions[condition]; i++)
        print_scalar(text, "", &branch->sources[i]);
    util_text_printf(text, " %+d", branch->offset);
}

static void print_constant(struct util_text *text, unsigned index, const uint32_t halves[4])
{
    util_text_printf(text, "const%u", index);
    for (unsigned i = 0; i < 4; i++)
        util_text_printf(text, " %.5g", util_half_to_float((uint16_t)halves[i]));
}

void ppir_print(struct util_text *text, const struct ppir_instruction *instruction)
{
    const char *separator = "";
    util_for_each_bit (slot, instruction->slots) {
        util_text_printf(text, "%s", separator);
        separator = "; ";
        if (slot == PPIR_SLOT_VARYING)
            print_varying(text, &instruction->varying);
        else if (slot == PPIR_SLOT_SAMPLER)
            print_sampler(text, &instruction->sampler);
        else if (slot == PPIR_SLOT_LOAD)
            print_access(text, &instruction->load, false);
        else if (slot <= PPIR_SLOT_COMBINE)
            print_alu(text, &instruction->alus[slot - PPIR_SLOT_VECTOR_MULTIPLY], slot);
        else if (slot == PPIR_SLOT_STORE)
            print_access(text, &instruction->store, true);
        else if (slot == PPIR_SLOT_BRANCH)
            print_branch(text, &instruction->branch);
        else
            print_constant(text, slot - PPIR_SLOT_CONSTANT_0,
                           instruction->constants[slot - PPIR_SLOT_CONSTANT_0]);
    }
    util_text_printf(text, "%s%s%s", instruction->slots ? "" : "nop",
                     instruction->sync ? "; sync" : "", instruction->stop ? "; stop" : "");
}

void ppir_disassemble(struct util_text *text, const uint32_t *words, size_t count)
{
    for (size_t position = 0; position < count;) {
        struct ppir_instruction instruction;
        const char *error = ppir_decode(words + position, count - position, &instruction);
        util_text_printf(text, "%4zu: ", position);
        if (error) {
            util_text_printf(text, "%08x: %s\n", words[position], error);
            return;
        }
        ppir_print(text, &instruction);
        util_text_printf(text, "\n");
        position += ppir_length(instruction.slots);
    }
}
