/* Writes the text form. It copes with invalid IR, because that is when it is needed most. */
#include "compiler/ir/syntax.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool ir_printer_init(struct ir_printer *printer, const struct ir_shader *shader,
                     struct util_text *text)
{
    *printer = (struct ir_printer){text, calloc(shader->instr_count + 1, sizeof(uint32_t)),
                                   shader->instr_count};
    if (!printer->numbers) {
        text->failed = true;
        return false;
    }
    uint32_t count = 0;
    for (unsigned i = 0; i < shader->functions.count; i++) {
        ir_walk (instr, shader->functions.items[i]->body) {
            if (instr->type.base != IR_VOID && instr->index < printer->count)
                printer->numbers[instr->index] = ++count;
        }
    }
    return true;
}

void ir_printer_finish(struct ir_printer *printer)
{
    free(printer->numbers);
}

static const char *word_for(const char *const *words, unsigned value)
{
    return value < ir_word_count(words) ? words[value] : "?";
}

static void print_type(struct util_text *text, struct ir_type type)
{
    util_text_printf(text, "%s", word_for(ir_base_words, type.base));
    if (type.count != 1)
        util_text_printf(text, "%u", type.count);
}

static void print_fields(struct util_text *text, const struct ir_field *fields, const void *object)
{
    for (const struct ir_field *field = fields; field->name; field++) {
        uint32_t value = ir_field_get(field, object);
        if (!value && field->kind != IR_FIELD_ALWAYS)
            continue;
        util_text_printf(text, " %s", field->name);
        if (field->words)
            util_text_printf(text, "=%s", word_for(field->words, value));
        else if (field->kind == IR_FIELD_SIGNED)
            util_text_printf(text, "=%d", (int32_t)value);
        else if (field->kind != IR_FIELD_FLAG)
            util_text_printf(text, "=%u", value);
    }
}

static void print_name(struct util_text *text, const char *name)
{
    if (!name)
        return;
    util_text_printf(text, " \"");
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        bool plain = *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';
        util_text_printf(text, plain ? "%c" : "\\%02x", *at);
    }
    util_text_printf(text, "\"");
}

/* The fewest digits that read back as the same value; the bits, for what is not finite. */
static void print_float(struct util_text *text, union ir_scalar value)
{
    if (!isfinite(value.f)) {
        util_text_printf(text, "0x%08x", value.u);
        return;
    }
    char digits[32];
    for (int precision = 6; precision <= 9; precision++) {
        snprintf(digits, sizeof(digits), "%.*g", precision, value.f);
        char *comma = strchr(digits, ',');
        if (comma)
            *comma = '.';
        if (ir_read_float(digits, NULL) == value.f)
            break;
    }
    util_text_printf(text, "%s%s", digits, strpbrk(digits, ".e") ? "" : ".0");
}

static void print_constant(struct util_text *text, const struct ir_instr *instr)
{
    for (unsigned i = 0; i < instr->type.count && i < 4; i++) {
        union ir_scalar value = instr->constant[i];
        util_text_printf(text, i ? ", " : " ");
        if (instr->type.base == IR_FLOAT)
            print_float(text, value);
        else if (instr->type.base == IR_BOOL && value.u <= 1)
            util_text_printf(text, value.u ? "true" : "false");
        else
            util_text_printf(text, value.i > -65535 && value.i < 65535 ? "%d" : "0x%08x", value.i);
    }
}

static void print_value(const struct ir_printer *printer, const struct ir_instr *instr)
{
    if (instr && instr->index < printer->count && printer->numbers[instr->index])
        util_text_printf(printer->text, "%%%u", printer->numbers[instr->index] - 1);
    else
        util_text_printf(printer->text, "%%?");
}

static void print_ref(const struct ir_printer *printer, struct ir_ref ref)
{
    print_value(printer, ref.instr);
    bool whole = ref.instr && ref.count == ref.instr->type.count;
    char letters[5] = {0};
    for (unsigned i = 0; i < ref.count && i < 4; i++) {
        whole = whole && ref.swizzle[i] == i;
        letters[i] = "xyzw?"[UTIL_MIN(ref.swizzle[i], 4)];
    }
    if (!whole)
        util_text_printf(printer->text, ".%s", letters);
}

void ir_print_instr(const struct ir_printer *printer, const struct ir_instr *instr)
{
    struct util_text *text = printer->text;
    if (instr->type.base != IR_VOID) {
        print_value(printer, instr);
        util_text_printf(text, " = ");
        print_type(text, instr->type);
        util_text_printf(text, " ");
    }
    util_text_printf(text, "%s", ir_op_infos[instr->op].name);

    if (instr->op == IR_OP_CONSTANT)
        print_constant(text, instr);
    else if (instr->op == IR_OP_CALL && instr->function)
        util_text_printf(text, " @%u", instr->function->index);
    else if ((instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE) &&
             instr->variable)
        util_text_printf(text, " $%u,", instr->variable->index);

    for (unsigned i = 0; i < instr->source_count; i++) {
        util_text_printf(text, i ? ", " : " ");
        for (unsigned role = 0; instr->op == IR_OP_TEXTURE && role < IR_SOURCE_COUNT; role++) {
            if (instr->texture.sources[role] == (int)i)
                util_text_printf(text, "%s=", ir_source_words[role]);
        }
        print_ref(printer, instr->sources[i]);
    }

    /* The place of a parameter or result says what its position is. */
    if (instr->op != IR_OP_PARAMETER && instr->op != IR_OP_RESULT)
        print_fields(text, ir_op_fields(instr->op), instr);
    if (instr->precision != IR_HIGH)
        util_text_printf(text, " %s", word_for(ir_precision_words, instr->precision));
    util_text_printf(text, "%s%s%s", instr->flags & IR_EXACT ? " exact" : "",
                     instr->flags & IR_KEEP ? " keep" : "", instr->flags & IR_HALF ? " half" : "");
}

static void print_block(const struct ir_printer *printer, const struct ir_block *block, int indent)
{
    util_text_printf(printer->text, " {\n");
    ir_for_each_instr (instr, block) {
        util_text_printf(printer->text, "%*s", indent + 4, "");
        ir_print_instr(printer, instr);
        if (ir_block_count(instr))
            print_block(printer, instr->blocks[0], indent + 4);
        if (instr->op == IR_OP_IF) {
            util_text_printf(printer->text, " else");
            print_block(printer, instr->blocks[1], indent + 4);
        }
        util_text_printf(printer->text, "\n");
    }
    util_text_printf(printer->text, "%*s}", indent, "");
}

static void print_ports(struct util_text *text, const char *word, const struct ir_port *ports,
                        unsigned count)
{
    for (unsigned slot = 0; slot < count; slot++) {
        util_text_printf(text, "%s %u", word, slot);
        print_fields(text, ir_port_fields, &ports[slot]);
        util_text_printf(text, "\n");
    }
}

void ir_print(const struct ir_shader *shader, struct util_text *text)
{
    struct ir_printer printer;
    if (!ir_printer_init(&printer, shader, text))
        return;
    util_text_printf(text, "%s", word_for(compiler_stage_names, shader->stage));
    print_fields(text, ir_property_fields, &shader->properties);
    util_text_printf(text, "\n");
    print_ports(text, "input", shader->inputs, shader->input_count);
    print_ports(text, "output", shader->outputs, shader->output_count);

    for (unsigned i = 0; i < shader->variables.count; i++) {
        const struct ir_variable *variable = shader->variables.items[i];
        util_text_printf(text, "variable $%u ", variable->index);
        print_type(text, variable->type);
        print_name(text, variable->name);
        print_fields(text, ir_variable_fields + (variable->length == 1), variable);
        util_text_printf(text, "\n");
    }
    for (unsigned i = 0; i < shader->functions.count; i++) {
        const struct ir_function *function = shader->functions.items[i];
        if (i == 0) {
            util_text_printf(text, "main");
        } else {
            util_text_printf(text, "function @%u", function->index);
            print_name(text, function->name);
        }
        print_block(&printer, function->body, 0);
        util_text_printf(text, "\n");
    }
    ir_printer_finish(&printer);
}
