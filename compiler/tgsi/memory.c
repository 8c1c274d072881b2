/* TGSI's loads, stores, atomics and barriers, on buffers and shared memory. */
#include "compiler/tgsi/translator.h"

_Static_assert(TGSI_OP_ATOMDEC_WRAP - TGSI_OP_ATOMUADD == IR_ATOMIC_DECREMENT_WRAP,
               "the opcodes follow enum ir_atomic");

static struct ir_instr *emit_access(struct tgsi_translator *translator,
                                    const struct tgsi_operand *resource, struct ir_type type,
                                    unsigned source_count, const struct ir_ref *sources)
{
    struct ir_instr *instr =
        ir_emit(&translator->builder, tgsi_info(translator)->op, type, source_count, sources);
    instr->buffer.shared = resource->file == TGSI_FILE_MEMORY;
    instr->buffer.slot = (uint8_t)(instr->buffer.shared ? 0 : resource->index.offset);
    return instr;
}

static void load(struct tgsi_translator *translator, const struct tgsi_operand *resource)
{
    uint8_t swizzle[4] = {0};
    unsigned words = 0;
    util_for_each_bit (component, translator->instruction->destination.mask) {
        swizzle[component] = resource->swizzle[component];
        words = UTIL_MAX(words, swizzle[component] + 1u);
    }
    struct ir_ref offset = tgsi_source(translator, 1, 1, IR_INT);
    struct ir_type type = IR_TYPE(tgsi_destination_base(translator), words);
    tgsi_write(translator, ir_swizzle(ir_whole(emit_access(translator, resource, type, 1, &offset)),
                                      4, swizzle));
}

/* One store for each run of the mask. */
static void store(struct tgsi_translator *translator, const struct tgsi_operand *resource)
{
    struct ir_builder *builder = &translator->builder;
    struct ir_ref offset = tgsi_source(translator, 0, 1, IR_INT);
    for (unsigned left = resource->mask; left;) {
        unsigned first = (unsigned)__builtin_ctz(left), run = left & ~(left + (1u << first));
        struct ir_ref sources[2] = {ir_iadd(builder, offset, ir_int(builder, 4 * first))};
        sources[1] = tgsi_source(translator, 1, run, IR_FLOAT);
        emit_access(translator, resource, IR_TYPE(IR_VOID, 0), 2, sources);
        left &= ~run;
    }
}

static void atomic(struct tgsi_translator *translator, const struct tgsi_operand *resource)
{
    const struct tgsi_instruction *instruction = translator->instruction;
    enum ir_base base = instruction->opcode == TGSI_OP_ATOMFADD ? IR_FLOAT : IR_INT;
    struct ir_ref sources[3] = {tgsi_source(translator, 1, 1, IR_INT)};
    /* TGSI has the compared value before the new one, and the IR after it. */
    unsigned count = instruction->source_count - 1;
    for (unsigned i = 1; i < count; i++)
        sources[i] = tgsi_source(translator, count + 1 - i, 1, base);
    struct ir_instr *instr = emit_access(translator, resource, IR_TYPE(base, 1), count, sources);
    instr->buffer.atomic = (uint8_t)(instruction->opcode - TGSI_OP_ATOMUADD);
    tgsi_write(translator, ir_whole(instr));
}

void tgsi_translate_memory(struct tgsi_translator *translator)
{
    const struct tgsi_instruction *instruction = translator->instruction;
    enum ir_op op = tgsi_info(translator)->op;
    tgsi_require_stage(translator, COMPILER_COMPUTE);
    if (op == IR_OP_BUFFER_LOAD)
        load(translator, &instruction->sources[0]);
    else if (op == IR_OP_BUFFER_STORE)
        store(translator, &instruction->destination);
    else if (op == IR_OP_BUFFER_ATOMIC)
        atomic(translator, &instruction->sources[0]);
    else if (op == IR_OP_BUFFER_SIZE)
        tgsi_write(translator, ir_whole(emit_access(translator, &instruction->sources[0],
                                                    IR_TYPE(IR_INT, 1), 0, NULL)));
    else
        ir_emit(&translator->builder, op, IR_TYPE(IR_VOID, 0), 0, NULL);
}
