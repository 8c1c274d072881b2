/* What the parts of the translation to IR share. */
#pragma once

#include "compiler/ir/builder.h"
#include "compiler/tgsi/tgsi.h"

struct tgsi_translator {
    struct tgsi_program *program;
    struct ir_builder builder;
    struct tgsi_instruction *instruction;
};

/* Decides where each register lives, and fills the tables that are indexed at run time. */
void tgsi_place_registers(struct tgsi_translator *translator);
/* Copies the output registers to the shader's ports. */
void tgsi_store_outputs(struct tgsi_translator *translator);

/* The components in `mask`, after the swizzle and the modifiers, side by side. */
struct ir_ref tgsi_read(struct tgsi_translator *translator, const struct tgsi_operand *operand,
                        unsigned mask, enum ir_base base);
struct ir_ref tgsi_read_index(struct tgsi_translator *translator, const struct tgsi_index *index);
/* The type that the destination's register is kept in. */
enum ir_base tgsi_destination_base(const struct tgsi_translator *translator);
/* Saturates and writes the destination: from a value with a component for each that is in the mask,
 * or from one with four or one. */
void tgsi_write_packed(struct tgsi_translator *translator, struct ir_ref value);
void tgsi_write(struct tgsi_translator *translator, struct ir_ref value);
/* Gives false if the operand is not a plain immediate. */
bool tgsi_immediate(const struct tgsi_translator *translator, const struct tgsi_operand *operand,
                    uint32_t *first_component);

/* TGSI's integer form of a boolean: ~0 or 0. */
struct ir_ref tgsi_truth(struct ir_builder *builder, struct ir_ref condition);

/* Fails, and names the opcode, in any other stage. */
void tgsi_require_stage(const struct tgsi_translator *translator, enum compiler_stage stage);

/* Each translates the current instruction. Samplers, views and buffers are direct by now. */
void tgsi_translate_arithmetic(struct tgsi_translator *translator);
void tgsi_translate_texture(struct tgsi_translator *translator);
void tgsi_translate_memory(struct tgsi_translator *translator);
/* Any but control flow. */
void tgsi_translate_operation(struct tgsi_translator *translator);

static inline const struct tgsi_opcode_info *tgsi_info(const struct tgsi_translator *translator)
{
    return &tgsi_opcode_infos[translator->instruction->opcode];
}

static inline struct tgsi_register *tgsi_register_at(const struct tgsi_translator *translator,
                                                     enum tgsi_file file, uint32_t index)
{
    return &translator->program->files[file].items[index];
}

/* The current instruction's. */
static inline struct ir_ref tgsi_source(struct tgsi_translator *translator, unsigned source,
                                        unsigned mask, enum ir_base base)
{
    return tgsi_read(translator, &translator->instruction->sources[source], mask, base);
}
