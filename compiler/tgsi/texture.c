/* TGSI's texture opcodes: which component of which operand is what, for each opcode and target. */
#include "compiler/tgsi/translator.h"

struct lookup {
    struct tgsi_translator *translator;
    struct ir_texture texture;
    enum ir_base base;
    struct ir_ref sources[IR_SOURCE_COUNT];
    /* The TEX family fills the components of its first operand and then, if `words` is over 4,
     * those of its second. */
    unsigned next, words;
};

static _Noreturn void refuse_target(const struct lookup *lookup)
{
    util_fail(UTIL_INVALID, "%s does not work on this target", tgsi_info(lookup->translator)->name);
}

static struct ir_ref take(struct lookup *lookup, unsigned earliest)
{
    unsigned word = UTIL_MAX(lookup->next, earliest);
    if (word >= lookup->words)
        refuse_target(lookup);
    lookup->next = word + 1;
    return tgsi_source(lookup->translator, word / 4, 1u << word % 4, IR_FLOAT);
}

static bool is_multisample(enum compiler_target target)
{
    return target == COMPILER_TARGET_2D_MULTISAMPLE ||
           target == COMPILER_TARGET_2D_MULTISAMPLE_ARRAY;
}

static bool is_cube(enum compiler_target target)
{
    return target == COMPILER_TARGET_CUBE || target == COMPILER_TARGET_CUBE_ARRAY;
}

static unsigned dimension_mask(const struct lookup *lookup)
{
    return (1u << ir_target_dimensions(lookup->texture.target)) - 1;
}

static enum ir_texture_op texture_op(enum tgsi_opcode opcode)
{
    switch (opcode) {
    case TGSI_OP_TXF:
    case TGSI_OP_TXF_LZ:
    case TGSI_OP_SAMPLE_I:
    case TGSI_OP_SAMPLE_I_MS:
        return IR_TEXTURE_FETCH;
    case TGSI_OP_TG4:
    case TGSI_OP_GATHER4:
        return IR_TEXTURE_GATHER;
    case TGSI_OP_TXQ:
    case TGSI_OP_SVIEWINFO:
        return IR_TEXTURE_SIZE;
    case TGSI_OP_LODQ:
    case TGSI_OP_LOD:
        return IR_TEXTURE_QUERY_LOD;
    default:
        return IR_TEXTURE_SAMPLE;
    }
}

static void read_coordinates(struct lookup *lookup, bool shadow)
{
    enum ir_texture_op op = lookup->texture.op;
    /* Mesa's blitter fetches from a cube, whose faces it numbers like layers. */
    if (op == IR_TEXTURE_FETCH && is_cube(lookup->texture.target))
        lookup->texture.target = COMPILER_TARGET_2D_ARRAY;
    enum compiler_target target = lookup->texture.target;
    unsigned dimensions = ir_target_dimensions(target);
    if ((op != IR_TEXTURE_FETCH && (is_multisample(target) || target == COMPILER_TARGET_BUFFER)) ||
        (op == IR_TEXTURE_GATHER && dimensions != 2 && !is_cube(target)))
        refuse_target(lookup);

    lookup->next = dimensions + ir_target_is_array(target);
    lookup->sources[IR_SOURCE_COORD] = tgsi_source(lookup->translator, 0, (1u << lookup->next) - 1,
                                                   op == IR_TEXTURE_FETCH ? IR_INT : IR_FLOAT);
    if (shadow && (op == IR_TEXTURE_SAMPLE || op == IR_TEXTURE_GATHER))
        lookup->sources[IR_SOURCE_COMPARE] = take(lookup, 2);
}

static void read_fetch_level(struct lookup *lookup, enum tgsi_opcode opcode)
{
    struct tgsi_translator *translator = lookup->translator;
    enum compiler_target target = lookup->texture.target;
    bool one_level = target == COMPILER_TARGET_BUFFER || target == COMPILER_TARGET_RECTANGLE;
    struct ir_ref *place =
        &lookup->sources[is_multisample(target) ? IR_SOURCE_SAMPLE : IR_SOURCE_LOD];
    if (opcode == TGSI_OP_SAMPLE_I_MS && !is_multisample(target))
        refuse_target(lookup);
    if (opcode == TGSI_OP_SAMPLE_I_MS)
        *place = tgsi_source(translator, 2, 1, IR_INT);
    else if (opcode == TGSI_OP_TXF_LZ || one_level)
        *place = ir_int(&translator->builder, 0);
    else
        *place = tgsi_source(translator, 0, 8, IR_INT);
}

static void read_arguments(struct lookup *lookup)
{
    struct tgsi_translator *translator = lookup->translator;
    const struct tgsi_instruction *instruction = translator->instruction;
    struct ir_ref *sources = lookup->sources;
    uint32_t component = 0;
    switch (instruction->opcode) {
    case TGSI_OP_TXP:
        sources[IR_SOURCE_PROJECTOR] = take(lookup, 3);
        break;
    case TGSI_OP_TXB:
    case TGSI_OP_TXB2:
        sources[IR_SOURCE_BIAS] = take(lookup, instruction->opcode == TGSI_OP_TXB ? 3 : 4);
        break;
    case TGSI_OP_TXL:
    case TGSI_OP_TXL2:
        sources[IR_SOURCE_LOD] = take(lookup, instruction->opcode == TGSI_OP_TXL ? 3 : 4);
        break;
    case TGSI_OP_SAMPLE_B:
        sources[IR_SOURCE_BIAS] = tgsi_source(translator, 3, 1, IR_FLOAT);
        break;
    case TGSI_OP_SAMPLE_L:
        sources[IR_SOURCE_LOD] = instruction->source_count > 3
                                     ? tgsi_source(translator, 3, 1, IR_FLOAT)
                                     : take(lookup, 3);
        break;
    case TGSI_OP_TXD:
    case TGSI_OP_SAMPLE_D:
        for (unsigned i = 0; i < 2; i++)
            sources[IR_SOURCE_DDX + i] =
                tgsi_source(translator, (instruction->opcode == TGSI_OP_TXD ? 1 : 3) + i,
                            dimension_mask(lookup), IR_FLOAT);
        break;
    case TGSI_OP_SAMPLE_C:
    case TGSI_OP_SAMPLE_C_LZ:
        sources[IR_SOURCE_COMPARE] = tgsi_source(translator, 3, 1, IR_FLOAT);
        break;
    case TGSI_OP_TG4:
        if (!sources[IR_SOURCE_COMPARE].instr &&
            (!tgsi_immediate(translator, &instruction->sources[1], &component) || component > 3))
            util_fail(UTIL_INVALID, "the component of TG4 must be an immediate from 0 to 3");
        lookup->texture.component = (uint8_t)component;
        break;
    case TGSI_OP_GATHER4:
        lookup->texture.component = instruction->sources[2].swizzle[0];
        break;
    default:
        break;
    }
}

/* Without a quad the level of detail is 0, and a bias is all that is left of it. */
static void fix_level(struct lookup *lookup, enum tgsi_opcode opcode)
{
    struct ir_builder *builder = &lookup->translator->builder;
    struct ir_ref *sources = lookup->sources;
    bool level_zero = opcode == TGSI_OP_TEX_LZ || opcode == TGSI_OP_SAMPLE_C_LZ;
    if (sources[IR_SOURCE_LOD].instr || sources[IR_SOURCE_DDX].instr ||
        (builder->shader->stage == COMPILER_FRAGMENT && !level_zero))
        return;
    sources[IR_SOURCE_LOD] =
        sources[IR_SOURCE_BIAS].instr ? sources[IR_SOURCE_BIAS] : ir_float(builder, 0);
    sources[IR_SOURCE_BIAS] = IR_NONE;
}

/* A gather may have four offsets, and then takes the texel at the corner of each footprint. */
static struct ir_ref emit_with_offsets(struct lookup *lookup)
{
    struct tgsi_translator *translator = lookup->translator;
    enum ir_texture_op op = lookup->texture.op;
    unsigned count = translator->instruction->offset_count;
    if (count && (is_cube(lookup->texture.target) || op > IR_TEXTURE_GATHER ||
                  (count != 1 && (count != 4 || op != IR_TEXTURE_GATHER))))
        util_fail(UTIL_INVALID, "%s cannot take these offsets", tgsi_info(translator)->name);
    struct ir_ref corners[4];
    for (unsigned i = 0; i < 4; i++) {
        if (count)
            lookup->sources[IR_SOURCE_OFFSET] =
                tgsi_source(translator, translator->instruction->source_count + i,
                            dimension_mask(lookup), IR_INT);
        struct ir_ref texels =
            ir_texture(&translator->builder, lookup->base, lookup->texture, lookup->sources);
        if (count < 4)
            return texels;
        corners[i] = ir_channel(texels, 3);
    }
    return ir_vector(&translator->builder, 4, corners);
}

/* Returns whether the coordinates hold a value to compare. */
static bool bind(struct lookup *lookup)
{
    const struct tgsi_translator *translator = lookup->translator;
    const struct tgsi_instruction *instruction = translator->instruction;
    struct ir_texture *texture = &lookup->texture;
    bool named = tgsi_info(translator)->shape == TGSI_TEXTURE;
    texture->view =
        (uint8_t)instruction->sources[named ? instruction->source_count - 1 : 1].index.offset;
    texture->sampler = texture->view;
    if (!named && instruction->source_count > 2 &&
        instruction->sources[2].file == TGSI_FILE_SAMPLER)
        texture->sampler = (uint8_t)instruction->sources[2].index.offset;

    /* Older programs declare no views, and sample floats. */
    struct tgsi_register view = {0};
    if (texture->view < translator->program->files[TGSI_FILE_VIEW].count)
        view = *tgsi_register_at(translator, TGSI_FILE_VIEW, texture->view);
    bool shadow = named && instruction->target.shadow;
    texture->target = named ? instruction->target.target : view.target.target;
    char result = *tgsi_info(translator)->result;
    lookup->base =
        result == 'i' || (result == 'a' && view.base == IR_INT && !shadow) ? IR_INT : IR_FLOAT;
    return shadow;
}

void tgsi_translate_texture(struct tgsi_translator *translator)
{
    struct ir_builder *builder = &translator->builder;
    enum tgsi_opcode opcode = translator->instruction->opcode;
    enum ir_texture_op op = texture_op(opcode);
    bool two_operands = opcode == TGSI_OP_TEX2 || opcode == TGSI_OP_TXB2 ||
                        opcode == TGSI_OP_TXL2 || opcode == TGSI_OP_TG4;
    struct lookup lookup = {translator, .texture.op = op, .words = two_operands ? 8 : 4};
    bool shadow = bind(&lookup);
    if (op == IR_TEXTURE_SIZE)
        lookup.sources[IR_SOURCE_LOD] = tgsi_source(translator, 0, 1, IR_INT);
    else
        read_coordinates(&lookup, shadow);
    read_arguments(&lookup);
    if (op == IR_TEXTURE_FETCH)
        read_fetch_level(&lookup, opcode);
    else if (op == IR_TEXTURE_SAMPLE)
        fix_level(&lookup, opcode);

    struct ir_ref result = emit_with_offsets(&lookup);
    if (op == IR_TEXTURE_QUERY_LOD) {
        tgsi_require_stage(translator, COMPILER_FRAGMENT);
        result = ir_vector(builder, 2,
                           (struct ir_ref[]){result, ir_zero(builder, IR_TYPE(IR_FLOAT, 2))});
    }
    if (tgsi_info(translator)->shape == TGSI_VIEW && op != IR_TEXTURE_SIZE)
        result = ir_swizzle(result, 4, translator->instruction->sources[1].swizzle);
    tgsi_write(translator, result);
}
