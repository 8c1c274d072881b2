#include "compiler/ir/dot.h"

#include "compiler/ir/syntax.h"

/* The length of the well-formed UTF-8 sequence at `at`, with its code point; or 0. */
static unsigned decode(const unsigned char *at, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned length = *at < 0x80 ? 1 : *at < 0xc0 ? 0 : *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4;
    *code = *at & (length == 1 ? 0x7f : 0xff >> length);
    for (unsigned i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (at[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code < 0xe000;
    return *code < least[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

/* Graphviz gives a meaning to quotes, backslashes and entities, and wants valid UTF-8. */
static void print_label(struct util_text *text, const char *label)
{
    util_text_printf(text, "label=\"");
    for (const char *at = label; *at;) {
        uint32_t code;
        unsigned length = decode((const unsigned char *)at, &code);
        if (!length || code < ' ')
            util_text_printf(text, "?");
        else if (code == '"' || code == '\\')
            util_text_printf(text, "\\%c", *at);
        else if (code == '&')
            util_text_printf(text, "&amp;");
        else
            util_text_append(text, at, length);
        at += UTIL_MAX(length, 1);
    }
    util_text_printf(text, "\"");
}

static void print_nodes(const struct ir_printer *printer, struct util_text *text,
                        const struct ir_block *block, const char *label)
{
    util_text_printf(text, "subgraph cluster_%u {\n", block->first->index);
    print_label(text, label);
    util_text_printf(text, ";\n");
    ir_for_each_instr (instr, block) {
        ir_print_instr(printer, instr);
        util_text_printf(text, "n%u [", instr->index);
        print_label(text, util_text_string(printer->text));
        util_text_printf(text, "%s];\n", ir_has(instr, IR_EFFECT) ? ", style=filled" : "");
        text->failed |= printer->text->failed;
        util_text_finish(printer->text);
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            print_nodes(printer, text, instr->blocks[i],
                        instr->op == IR_OP_LOOP ? "loop" : (i ? "else" : "then"));
    }
    util_text_printf(text, "}\n");
}

/* Control flow joins the instructions that keep their order. The rest hang on their uses. */
static void print_flow(struct util_text *text, const struct ir_instr *from,
                       const struct ir_instr *to, const char *attributes)
{
    while (!ir_has(to, IR_EFFECT))
        to = to->next;
    util_text_printf(text, "n%u -> n%u [penwidth=2.5%s];\n", from->index, to->index, attributes);
}

static void print_edges(struct util_text *text, const struct ir_instr *instr)
{
    const struct ir_instr *receiver = ir_receiver(instr);
    const char *back = instr->op == IR_OP_CONTINUE ? ", constraint=false" : "";
    if (receiver) {
        print_flow(text, instr, receiver, back);
    } else if (instr->op == IR_OP_IF) {
        print_flow(text, instr, instr->blocks[0]->first, ", label=true");
        print_flow(text, instr, instr->blocks[1]->first, ", label=false");
    } else if (ir_has(instr, IR_EFFECT) && instr->next) {
        print_flow(text, instr, instr->next, "");
    }
    if (instr->op == IR_OP_CALL)
        print_flow(text, instr, instr->function->body->first, ", style=dashed");

    ir_for_each_source (source, instr) {
        util_text_printf(text, "n%u -> n%u [color=steelblue%s];\n", source->instr->index,
                         (receiver ? receiver : instr)->index, back);
        receiver = receiver ? receiver->next : NULL;
    }
}

void ir_print_dot(const struct ir_shader *shader, const char *title, struct util_text *text)
{
    struct util_text line = {0};
    struct ir_printer printer;
    if (!ir_printer_init(&printer, shader, &line)) {
        text->failed = true;
        return;
    }
    util_text_printf(text, "digraph shader {\n");
    print_label(text, title ? title : compiler_stage_names[shader->stage]);
    util_text_printf(text, ";\nlabelloc=t;\nnode [shape=box, fontname=monospace];\n");
    for (unsigned i = 0; i < shader->functions.count; i++) {
        const struct ir_function *function = shader->functions.items[i];
        print_nodes(&printer, text, function->body, function->name ? function->name : "function");
    }
    for (unsigned i = 0; i < shader->functions.count; i++) {
        ir_walk (instr, shader->functions.items[i]->body)
            print_edges(text, instr);
    }
    util_text_printf(text, "}\n");
    ir_printer_finish(&printer);
}
