/* The texture unit's instructions. What differs between the generations is as in Mesa's ir3. */
#include "compiler/ir3/select.h"

struct operand_list {
    struct ir3_value values[12];
    unsigned count;
};

struct access {
    struct ir3_selector *selector;
    const struct ir_instr *instr;
    struct ir_ref sources[IR_SOURCE_COUNT];
    unsigned generation, dimensions;
    bool is_array;
    struct operand_list operands[2];
};

static void push(struct operand_list *list, struct ir3_value value)
{
    list->values[list->count++] = value;
}

static bool has(const struct access *access, enum ir_texture_source source)
{
    return access->sources[source].instr;
}

/* What is absent is 0. */
static struct ir3_value read(const struct access *access, enum ir_texture_source source,
                             unsigned channel)
{
    if (!has(access, source) || channel >= access->sources[source].count)
        return ir3_integer(access->selector, 0);
    return ir3_read(access->selector, access->sources[source], channel);
}

static unsigned hardware_sampler(struct compiler_adreno_code *code,
                                 const struct ir_texture *texture)
{
    for (unsigned i = 0; i < code->sampler_count; i++) {
        if (code->samplers[i].view == texture->view &&
            code->samplers[i].sampler == texture->sampler)
            return i;
    }
    if (code->sampler_count == COMPILER_ADRENO_SAMPLERS)
        util_fail(UTIL_LIMIT, "it reads more than the GPU's %d textures", COMPILER_ADRENO_SAMPLERS);
    code->samplers[code->sampler_count] =
        (struct compiler_adreno_sampler){texture->view, texture->sampler};
    return code->sampler_count++;
}

/* Returns the first of four results. The operands are used up. */
static uint32_t emit(struct access *access, enum ir3_opcode opcode, enum ir3_type type)
{
    struct ir3_selector *selector = access->selector;
    struct backend_span groups[2] = {0};
    for (unsigned i = 0; i < 2; i++) {
        if (access->operands[i].count)
            groups[i] =
                ir3_gather(selector, access->operands[i].values, access->operands[i].count, false);
        access->operands[i].count = 0;
    }
    struct ir3_node *node = ir3_append(selector, opcode);
    node->base.flags |= BACKEND_MASKED;
    node->base.sources[0] = groups[0];
    node->base.sources[1] = groups[1];
    node->machine.type = type;
    node->machine.texture = hardware_sampler(selector->context->code, &access->instr->texture);
    node->machine.sampler = ir3_opcodes[opcode].flags & IR3_SAMPLER ? node->machine.texture : 0;
    node->machine.three_d = access->dimensions == 3 && opcode != IR3_GETINFO;
    node->machine.array = access->is_array && opcode != IR3_GETINFO;
    enum ir3_file file = ir3_type_is_half(type) ? IR3_HALF_FILE : IR3_FULL_FILE;
    ir3_set_result(selector, node, backend_add_registers(selector->program, file, 4));
    return node->base.result.first;
}

/* a3xx counts layers and levels from 0. */
static struct ir3_value counted(const struct access *access, uint32_t number)
{
    struct ir3_value value = ir3_in_register(number);
    if (access->generation == 3)
        return IR3_EMIT(access->selector, IR3_ADD_U, value, ir3_integer(access->selector, 1));
    return value;
}

static void select_size(struct access *access, struct ir3_value results[4])
{
    enum compiler_target target = access->instr->texture.target;
    bool is_cube = target == COMPILER_TARGET_CUBE || target == COMPILER_TARGET_CUBE_ARRAY;
    unsigned sizes = is_cube ? 2 : access->dimensions;
    if (target != COMPILER_TARGET_BUFFER)
        push(&access->operands[0], read(access, IR_SOURCE_LOD, 0));
    uint32_t first = emit(access, access->operands[0].count ? IR3_GETSIZE : IR3_GETBUF, IR3_U32);
    for (unsigned i = 0; i < 3; i++)
        results[i] = i < sizes ? ir3_in_register(first + i) : ir3_integer(access->selector, 0);
    if (access->is_array)
        results[sizes] = counted(access, first + 3);
    results[3] = counted(access, emit(access, IR3_GETINFO, IR3_U32) + 2);
}

static bool is_zero(struct ir_ref ref)
{
    return !ref.instr || (ir_is_constant(ref) && ir_constant_at(ref, 0).u == 0);
}

static void add_coordinates(struct access *access)
{
    struct ir3_selector *selector = access->selector;
    struct operand_list *list = &access->operands[0];
    bool fetches = access->instr->texture.op == IR_TEXTURE_FETCH;
    for (unsigned i = 0; i < access->dimensions; i++) {
        struct ir3_value value = read(access, IR_SOURCE_COORD, i);
        if (fetches && has(access, IR_SOURCE_OFFSET))
            value = IR3_EMIT(selector, IR3_ADD_U, value, read(access, IR_SOURCE_OFFSET, i));
        /* a3xx takes the coordinates of any level in texels of the first. */
        if (fetches && access->generation == 3 && !is_zero(access->sources[IR_SOURCE_LOD]))
            value = IR3_EMIT(selector, IR3_SHL_B, value, read(access, IR_SOURCE_LOD, 0));
        push(list, value);
    }
    /* A 1D texture is a 2D one of one row. */
    if (access->dimensions == 1)
        push(list, ir3_float(selector, fetches ? 0 : 0.5f));
    if (has(access, IR_SOURCE_COMPARE))
        push(list, read(access, IR_SOURCE_COMPARE, 0));
    if (access->is_array) {
        struct ir3_value layer = read(access, IR_SOURCE_COORD, access->dimensions);
        /* a4xx truncates the layer. */
        if (!fetches && access->generation == 4)
            layer = IR3_EMIT(selector, IR3_ADD_F, layer, ir3_float(selector, 0.5f));
        push(list, layer);
    }
    if (has(access, IR_SOURCE_PROJECTOR))
        push(list, read(access, IR_SOURCE_PROJECTOR, 0));
}

static void add_axes(struct access *access, struct operand_list *list,
                     enum ir_texture_source source)
{
    for (unsigned i = 0; i < UTIL_MAX(access->dimensions, 2); i++)
        push(list, read(access, source, i));
}

static enum ir3_opcode sample_opcode(const struct access *access)
{
    const struct ir_texture *texture = &access->instr->texture;
    if (texture->op == IR_TEXTURE_FETCH)
        return IR3_ISAML;
    if (texture->op == IR_TEXTURE_GATHER)
        return IR3_GATHER4R + texture->component;
    if (texture->op == IR_TEXTURE_QUERY_LOD)
        return IR3_GETLOD;
    if (has(access, IR_SOURCE_LOD))
        return IR3_SAML;
    if (has(access, IR_SOURCE_DDX))
        return IR3_SAMGQ;
    return has(access, IR_SOURCE_BIAS) ? IR3_SAMB : IR3_SAM;
}

/* A fragment must not be killed while its quad still needs it. */
static void use_quad(struct ir3_selector *selector)
{
    selector->last->base.flags |= BACKEND_FENCED;
    selector->context->code->fragment.needs_quads = true;
}

static void select_sample(struct access *access, struct ir3_value results[4])
{
    struct ir3_selector *selector = access->selector;
    const struct ir_instr *instr = access->instr;
    enum ir3_opcode opcode = sample_opcode(access);
    bool has_offset = has(access, IR_SOURCE_OFFSET) && opcode != IR3_ISAML;
    add_coordinates(access);
    if (opcode == IR3_SAMGQ) {
        while (access->operands[0].count < 4)
            push(&access->operands[0], ir3_float(selector, 0));
        add_axes(access, &access->operands[0], IR_SOURCE_DDX);
        add_axes(access, &access->operands[0], IR_SOURCE_DDY);
    }
    if (has_offset)
        add_axes(access, &access->operands[1], IR_SOURCE_OFFSET);
    if (ir3_opcodes[opcode].sources == 2)
        push(&access->operands[1],
             read(access, opcode == IR3_SAMB ? IR_SOURCE_BIAS : IR_SOURCE_LOD, 0));

    enum ir3_type type = selector->selected[instr->index].half ? IR3_F16 : IR3_F32;
    uint32_t first =
        emit(access, opcode, instr->type.base == IR_INT || opcode == IR3_GETLOD ? IR3_S32 : type);
    struct ir3_instruction *machine = &selector->last->machine;
    machine->shadow = has(access, IR_SOURCE_COMPARE);
    machine->has_offset = has_offset;
    machine->projected = has(access, IR_SOURCE_PROJECTOR);
    if (opcode == IR3_SAM || opcode == IR3_SAMB || opcode == IR3_GETLOD)
        use_quad(selector);
    bool one_result = machine->shadow && instr->texture.op == IR_TEXTURE_SAMPLE;
    for (unsigned i = 0; i < instr->type.count; i++) {
        results[i] = ir3_in_register(first + (one_result ? 0 : i));
        /* A level comes in 256ths. */
        if (opcode == IR3_GETLOD) {
            results[i] = ir3_convert(selector, IR3_S32, IR3_F32, results[i]);
            results[i] = IR3_EMIT(selector, IR3_MUL_F, results[i], ir3_float(selector, 1.0f / 256));
        }
    }
}

void ir3_select_texture(struct ir3_selector *selector, const struct ir_instr *instr)
{
    const struct ir_texture *texture = &instr->texture;
    struct access access = {
        .selector = selector,
        .instr = instr,
        .generation = selector->context->key->generation,
        .dimensions = ir_target_dimensions(texture->target),
        .is_array = ir_target_is_array(texture->target) && texture->op != IR_TEXTURE_QUERY_LOD,
    };
    if (texture->target >= COMPILER_TARGET_2D_MULTISAMPLE)
        util_fail(UTIL_LIMIT, "the GPU has no multisample textures");
    if (access.generation == 3 &&
        (texture->op == IR_TEXTURE_GATHER || texture->op == IR_TEXTURE_QUERY_LOD ||
         texture->target == COMPILER_TARGET_CUBE_ARRAY))
        util_fail(UTIL_LIMIT, "gathers, queries of the level and cube arrays need a4xx");
    ir_texture_sources(instr, access.sources);
    if (texture->op == IR_TEXTURE_SIZE)
        select_size(&access, selector->selected[instr->index].values);
    else
        select_sample(&access, selector->selected[instr->index].values);
}

/* The hardware takes one difference for a quad, which GLSL ES allows for the fine forms too. */
struct ir3_value ir3_select_derivative(struct ir3_selector *selector, const struct ir_instr *instr,
                                       unsigned channel)
{
    bool in_y = instr->op == IR_OP_DDY || instr->op == IR_OP_DDY_FINE;
    struct ir3_value value = ir3_read(selector, instr->sources[0], channel);
    struct backend_span source = ir3_gather(selector, &value, 1, false);
    struct ir3_node *node = ir3_append(selector, in_y ? IR3_DSY : IR3_DSX);
    node->machine.type = IR3_F32;
    ir3_set_source(selector, node, 0, source);
    use_quad(selector);
    value = ir3_define(selector, node, false);
    if (in_y)
        return IR3_EMIT(selector, IR3_MUL_F, value, ir3_driver_value(selector, BACKEND_Y_SCALE));
    return value;
}
