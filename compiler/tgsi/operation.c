/* Sends an instruction to the file for its shape. The IR names its samplers, views and buffers by
 * constants, so an index into one of those files first becomes a branch for each register. */
#include "compiler/ir/syntax.h"
#include "compiler/tgsi/translator.h"

void tgsi_require_stage(const struct tgsi_translator *translator, enum compiler_stage stage)
{
    if (translator->builder.shader->stage != stage)
        util_fail(UTIL_INVALID, "%s is only for %s shaders", tgsi_info(translator)->name,
                  compiler_stage_names[stage]);
}

static bool is_indirect_resource(const struct tgsi_operand *operand)
{
    return operand->file > TGSI_FILE_CONSTANT && operand->index.indirect;
}

/* `operand` is part of the current instruction. */
static void branch_on_index(struct tgsi_translator *translator, struct tgsi_operand *operand)
{
    struct ir_builder *builder = &translator->builder;
    struct tgsi_index original = operand->index, relative = original;
    relative.offset -= (int32_t)operand->first;
    struct ir_ref index = tgsi_read_index(translator, &relative);
    index = ir_umin(builder, index, ir_int(builder, operand->count - 1));
    for (uint32_t i = 0; i < operand->count; i++) {
        if (!tgsi_register_at(translator, operand->file, operand->first + i)->declared)
            continue;
        operand->index = (struct tgsi_index){.offset = (int32_t)(operand->first + i)};
        struct ir_instr *branch = ir_begin_if(builder, ir_ieq(builder, index, ir_int(builder, i)));
        tgsi_translate_operation(translator);
        ir_end(builder, branch);
    }
    operand->index = original;
}

void tgsi_translate_operation(struct tgsi_translator *translator)
{
    struct tgsi_instruction *instruction = translator->instruction;
    for (unsigned i = 0; i <= instruction->source_count; i++) {
        struct tgsi_operand *operand = i ? &instruction->sources[i - 1] : &instruction->destination;
        if (is_indirect_resource(operand)) {
            branch_on_index(translator, operand);
            return;
        }
    }
    enum tgsi_shape shape = tgsi_info(translator)->shape;
    if (shape == TGSI_MEMORY)
        tgsi_translate_memory(translator);
    else if (shape == TGSI_TEXTURE || shape == TGSI_VIEW)
        tgsi_translate_texture(translator);
    else
        tgsi_translate_arithmetic(translator);
}
