/* Checks the rules of ir.h and of the opcode tables: structure, visibility and types. */
#include "compiler/ir/builder.h"
#include "compiler/ir/syntax.h"

#include <stdio.h>
#include <string.h>

struct validator {
    const struct ir_shader *shader;
    const char *pass;
    const struct ir_function *function;
    const struct ir_instr *instr;    /* the one that is blamed */
    const struct ir_instr **visible; /* by index */
    bool *seen;
    uint8_t stored[IR_MAX_PORTS]; /* masks of components */
};

static _Noreturn void fail(const struct validator *validator, const char *rule)
{
    char place[100] = "";
    struct util_text text = {0};
    struct ir_printer printer;
    if (validator->instr && ir_printer_init(&printer, validator->shader, &text)) {
        ir_print_instr(&printer, validator->instr);
        snprintf(place, sizeof(place), ", at `%.90s`", util_text_string(&text));
        ir_printer_finish(&printer);
    }
    util_text_finish(&text);
    util_fail(UTIL_INTERNAL, "invalid IR after %s: %s%s", validator->pass, rule, place);
}

/* Every function that uses this has a `validator`. */
#define REQUIRE(condition, rule) ((condition) ? (void)0 : fail(validator, rule))

#define VOID IR_TYPE(IR_VOID, 0)
#define BOOL IR_TYPE(IR_BOOL, 1)
#define INT IR_TYPE(IR_INT, 1)
#define POINTER IR_TYPE(IR_POINTER, 1)
/* The result's type, then those of the sources. */
#define SIGNATURE(...)                                                                             \
    check_signature(validator, (struct ir_type[]){__VA_ARGS__},                                    \
                    UTIL_COUNT(((struct ir_type[]){__VA_ARGS__})) - 1)

static bool same_type(struct ir_type a, struct ir_type b)
{
    return a.base == b.base && a.count == b.count;
}

static bool is_data(struct ir_type type)
{
    return type.base >= IR_BOOL && type.base <= IR_FLOAT && type.count >= 1 && type.count <= 4;
}

static void check_signature(struct validator *validator, const struct ir_type *types, size_t count)
{
    const struct ir_instr *instr = validator->instr;
    REQUIRE(instr->source_count == count, "the number of sources is wrong");
    REQUIRE(same_type(instr->type, types[0]), "the result has the wrong type");
    for (unsigned i = 0; i < count; i++)
        REQUIRE(same_type(ir_ref_type(instr->sources[i]), types[i + 1]),
                "a source has the wrong type or width");
}

/* Returns the type, which must be one that memory can hold. */
static struct ir_type words(struct validator *validator, struct ir_type type)
{
    REQUIRE(type.base == IR_INT || type.base == IR_FLOAT, "the value must be an int or a float");
    return type;
}

static struct ir_type last_source(struct validator *validator)
{
    const struct ir_instr *instr = validator->instr;
    REQUIRE(instr->source_count, "a source is missing");
    return ir_ref_type(instr->sources[instr->source_count - 1]);
}

static void check_fields(struct validator *validator, const struct ir_field *fields,
                         const void *object)
{
    for (const struct ir_field *field = fields; field->name; field++)
        REQUIRE(!field->words || ir_field_get(field, object) < ir_word_count(field->words),
                "a field is outside its enum");
}

static void check_sources(struct validator *validator, const struct ir_instr *instr)
{
    ir_for_each_source (source, instr) {
        REQUIRE(source->instr, "a source is missing");
        REQUIRE(!source->instr->replacement.instr, "a source was replaced and is not resolved");
        REQUIRE(source->instr->index < validator->shader->instr_count &&
                    validator->visible[source->instr->index] == source->instr,
                "a source is not visible here");
        REQUIRE(source->count >= 1 && source->count <= 4, "a source has no components");
        for (unsigned i = 0; i < 4; i++)
            REQUIRE(source->swizzle[i] < (i < source->count ? source->instr->type.count : 1),
                    "a swizzle is out of range");
        bool address = source == instr->sources && ir_op_fields(instr->op)->kind == IR_FIELD_SIGNED;
        REQUIRE(address || source->instr->type.base != IR_POINTER, "a pointer is used as a value");
    }
}

static void check_arithmetic(struct validator *validator, const struct ir_instr *instr)
{
    const struct ir_op_info *info = &ir_op_infos[instr->op];
    unsigned width = last_source(validator).count;
    struct ir_type types[4] = {IR_TYPE(info->result, ir_has(instr, IR_REDUCES) ? 1 : width)};
    for (unsigned i = 0; i < info->source_count; i++)
        types[i + 1] = IR_TYPE(info->sources[i], width);
    for (unsigned i = 0; i <= info->source_count; i++)
        types[i].base = types[i].base == IR_ANY ? instr->type.base : types[i].base;
    check_signature(validator, types, info->source_count);

    bool shifts =
        instr->op == IR_OP_ISHL_16 || instr->op == IR_OP_ISHR_16 || instr->op == IR_OP_USHR_16;
    if (shifts || instr->op == IR_OP_SHUFFLE_8)
        REQUIRE(ir_is_constant(instr->sources[1]), "the second source must be a constant");
    for (unsigned i = 0; shifts && i < width; i++)
        REQUIRE(ir_constant_at(instr->sources[1], i).u < 16, "the shift must be below 16");
}

/* The sources of the instruction go to the run of `op` that starts at `first`. */
static void check_handover(struct validator *validator, const struct ir_instr *first, enum ir_op op)
{
    const struct ir_instr *instr = validator->instr;
    REQUIRE(instr->type.base == IR_VOID, "the result has the wrong type");
    ir_for_each_source (source, instr) {
        REQUIRE(first && first->op == op, "there are more sources than parameters or results");
        REQUIRE(same_type(first->type, ir_ref_type(*source)),
                "a source differs in type from its parameter or result");
        first = first->next;
    }
    REQUIRE(!first || first->op != op, "there are fewer sources than parameters or results");
}

static void check_position(struct validator *validator, const struct ir_instr *instr, bool opens)
{
    bool follows = instr->previous && instr->previous->op == instr->op;
    REQUIRE(follows || opens, "a parameter or result is out of place");
    REQUIRE(instr->position == (follows ? instr->previous->position + 1 : 0),
            "the position is out of order");
    REQUIRE(is_data(instr->type), "the result has the wrong type");
    SIGNATURE(instr->type);
}

/* Whether the rules on where outputs are stored, and on returning, hold for this shader. */
static bool has_single_exit(const struct ir_shader *shader)
{
    return shader->stage <= COMPILER_FRAGMENT && !shader->properties.lanes;
}

static void check_control(struct validator *validator, const struct ir_instr *instr)
{
    const struct ir_shader *shader = validator->shader;
    const struct ir_instr *parent = instr->block->parent;
    switch (instr->op) {
    case IR_OP_IF:
        SIGNATURE(VOID, BOOL);
        break;
    case IR_OP_LOOP:
        check_handover(validator, instr->blocks[0]->first, IR_OP_PARAMETER);
        break;
    case IR_OP_PARAMETER:
        check_position(validator, instr, !instr->previous && parent && parent->op == IR_OP_LOOP);
        break;
    case IR_OP_RESULT:
        check_position(validator, instr, instr->previous && ir_block_count(instr->previous));
        break;
    case IR_OP_YIELD:
        REQUIRE(parent && parent->op == IR_OP_IF, "only a branch of an if may yield");
        check_handover(validator, parent->next, IR_OP_RESULT);
        break;
    case IR_OP_BREAK:
    case IR_OP_CONTINUE:
        REQUIRE(ir_jump_target(instr), "the jump is in no loop");
        check_handover(validator, ir_receiver(instr),
                       instr->op == IR_OP_BREAK ? IR_OP_RESULT : IR_OP_PARAMETER);
        break;
    case IR_OP_RETURN:
        SIGNATURE(VOID);
        REQUIRE(!parent || validator->function->index || !has_single_exit(shader),
                "main returns early");
        break;
    default:
        SIGNATURE(VOID);
        REQUIRE(instr->function && instr->function->index < shader->functions.count &&
                    shader->functions.items[instr->function->index] == instr->function,
                "the function is not the shader's");
    }
}

static void check_texture(struct validator *validator, const struct ir_instr *instr)
{
    const struct ir_texture *texture = &instr->texture;
    enum ir_texture_op op = texture->op;
    unsigned dimensions = ir_target_dimensions(texture->target);
    uint8_t address = op == IR_TEXTURE_FETCH || op == IR_TEXTURE_SIZE ? IR_INT : IR_FLOAT;
    const struct ir_type types[IR_SOURCE_COUNT] = {
        [IR_SOURCE_COORD] = IR_TYPE(address, dimensions + ir_target_is_array(texture->target)),
        [IR_SOURCE_PROJECTOR] = IR_TYPE(IR_FLOAT, 1),
        [IR_SOURCE_COMPARE] = IR_TYPE(IR_FLOAT, 1),
        [IR_SOURCE_BIAS] = IR_TYPE(IR_FLOAT, 1),
        [IR_SOURCE_LOD] = IR_TYPE(address, 1),
        [IR_SOURCE_DDX] = IR_TYPE(IR_FLOAT, dimensions),
        [IR_SOURCE_DDY] = IR_TYPE(IR_FLOAT, dimensions),
        [IR_SOURCE_OFFSET] = IR_TYPE(IR_INT, dimensions),
        [IR_SOURCE_SAMPLE] = INT,
    };
    struct ir_type signature[IR_SOURCE_COUNT + 1] = {
        IR_TYPE(words(validator, instr->type).base, 4)};
    if (op == IR_TEXTURE_SIZE || op == IR_TEXTURE_QUERY_LOD)
        signature[0] = op == IR_TEXTURE_SIZE ? IR_TYPE(IR_INT, 4) : IR_TYPE(IR_FLOAT, 2);
    bool has[IR_SOURCE_COUNT];
    int count = 0;
    for (unsigned role = 0; role < IR_SOURCE_COUNT; role++) {
        int place = (int)texture->sources[role];
        has[role] = place >= 0;
        REQUIRE(place < IR_SOURCE_COUNT, "a texture source is out of range");
        if (has[role])
            signature[place + 1] = types[role];
        count += has[role];
    }
    check_signature(validator, signature, (size_t)count);
    REQUIRE(has[IR_SOURCE_COORD] == (op != IR_TEXTURE_SIZE), "only a size has no coordinates");
    REQUIRE(has[IR_SOURCE_DDX] == has[IR_SOURCE_DDY], "derivatives come in pairs");
    REQUIRE(op != IR_TEXTURE_SAMPLE || has[IR_SOURCE_LOD] || has[IR_SOURCE_DDX] ||
                validator->shader->stage == COMPILER_FRAGMENT ||
                validator->shader->properties.lanes,
            "outside a fragment shader, sampling needs a level or derivatives");
    REQUIRE(texture->view < COMPILER_MAX_SAMPLERS && texture->sampler < COMPILER_MAX_SAMPLERS &&
                texture->component < 4,
            "a slot or component is out of range");
}

static void check_variable(struct validator *validator, const struct ir_instr *instr)
{
    const struct ir_variable *variable = instr->variable;
    REQUIRE(variable && variable->index < validator->shader->variables.count &&
                validator->shader->variables.items[variable->index] == variable,
            "the variable is not the shader's");
    if (instr->op == IR_OP_LOAD_VARIABLE)
        SIGNATURE(variable->type, INT);
    else
        SIGNATURE(VOID, INT, variable->type);
}

static void check_port(struct validator *validator, const struct ir_instr *instr)
{
    const struct ir_shader *shader = validator->shader;
    bool input = instr->op == IR_OP_LOAD_INPUT;
    struct ir_type type = words(validator, input ? instr->type : last_source(validator));
    REQUIRE(instr->port.slot < (input ? shader->input_count : shader->output_count),
            "the port is not declared");
    REQUIRE(instr->port.component + type.count <= 4, "the components pass the end of the port");
    if (!input)
        SIGNATURE(VOID, type);
    else if (shader->stage == COMPILER_GEOMETRY)
        SIGNATURE(type, INT);
    else
        SIGNATURE(type);

    if (input || !has_single_exit(shader))
        return;
    unsigned mask = ((1u << type.count) - 1) << instr->port.component;
    REQUIRE(instr->block == ir_main(shader), "an output is stored outside the body of main");
    REQUIRE(!(validator->stored[instr->port.slot] & mask), "an output is stored twice");
    validator->stored[instr->port.slot] |= mask;
}

static void check_kernel_op(struct validator *validator, const struct ir_instr *instr)
{
    REQUIRE(validator->shader->properties.lanes, "only a kernel has this operation");
    switch (instr->op) {
    case IR_OP_ARGUMENT:
        SIGNATURE(POINTER);
        REQUIRE(instr->position < 2, "a kernel has two arguments");
        break;
    case IR_OP_LANE:
        SIGNATURE(INT);
        break;
    case IR_OP_LANE_BIT:
        SIGNATURE(BOOL, INT);
        break;
    case IR_OP_QUAD_READ:
        SIGNATURE(instr->type, instr->type);
        for (unsigned i = 0; i < 4; i++)
            REQUIRE(instr->quad_lanes[i] < 4, "a quad has four lanes");
        break;
    case IR_OP_FIRST_LANE:
        SIGNATURE(IR_TYPE(instr->type.base, 1), instr->type);
        break;
    case IR_OP_ANY_LANE:
        SIGNATURE(BOOL, BOOL);
        break;
    case IR_OP_LOAD:
        SIGNATURE(instr->type.base == IR_POINTER ? POINTER : words(validator, instr->type), POINTER,
                  INT);
        break;
    case IR_OP_LOAD_ROWS:
        SIGNATURE(INT, POINTER, INT, INT);
        break;
    case IR_OP_LOAD_LANES:
        SIGNATURE(IR_TYPE(words(validator, instr->type).base, 1), POINTER, INT);
        break;
    case IR_OP_STORE_LANES:
        SIGNATURE(VOID, POINTER, INT, IR_TYPE(words(validator, last_source(validator)).base, 1));
        break;
    default:
        fail(validator, "the validator has no rule for this operation");
    }
}

static void check_op(struct validator *validator, const struct ir_instr *instr)
{
    const struct ir_shader *shader = validator->shader;
    struct ir_type type = instr->type, scalar = IR_TYPE(type.base, 1);
    switch (instr->op) {
    case IR_OP_CONSTANT:
        REQUIRE(is_data(type), "the result has the wrong type");
        SIGNATURE(type);
        for (unsigned i = 0; i < 4; i++)
            REQUIRE(i < type.count ? type.base != IR_BOOL || instr->constant[i].u <= 1
                                   : !instr->constant[i].u,
                    "a constant has stray bits");
        break;
    case IR_OP_VECTOR:
        REQUIRE(is_data(type), "the result has the wrong type");
        check_signature(validator, (struct ir_type[]){type, scalar, scalar, scalar, scalar},
                        type.count);
        break;
    case IR_OP_IF ... IR_OP_CALL:
        check_control(validator, instr);
        break;
    case IR_OP_LOAD_VARIABLE:
    case IR_OP_STORE_VARIABLE:
        check_variable(validator, instr);
        break;
    case IR_OP_LOAD_INPUT:
    case IR_OP_STORE_OUTPUT:
        check_port(validator, instr);
        break;
    case IR_OP_LOAD_SYSTEM:
        SIGNATURE(ir_system_type(instr->system));
        break;
    case IR_OP_LOAD_UNIFORM:
        REQUIRE(is_data(type), "the result has the wrong type");
        SIGNATURE(type, INT);
        REQUIRE(instr->uniform.buffer < COMPILER_MAX_UNIFORM_BUFFERS, "the buffer is out of range");
        break;
    case IR_OP_TEXTURE:
        check_texture(validator, instr);
        break;
    case IR_OP_DISCARD:
        SIGNATURE(VOID, BOOL);
        REQUIRE(shader->stage == COMPILER_FRAGMENT, "only a fragment shader discards");
        break;
    case IR_OP_EMIT_VERTEX:
    case IR_OP_END_PRIMITIVE:
        SIGNATURE(VOID);
        REQUIRE(shader->stage == COMPILER_GEOMETRY, "only a geometry shader emits");
        break;
    case IR_OP_DDX ... IR_OP_DDY_FINE:
        SIGNATURE(IR_TYPE(IR_FLOAT, type.count), type);
        break;
    case IR_OP_BUFFER_LOAD:
        SIGNATURE(words(validator, type), INT);
        break;
    case IR_OP_BUFFER_STORE:
        SIGNATURE(VOID, INT, words(validator, last_source(validator)));
        break;
    case IR_OP_BUFFER_ATOMIC:
        check_signature(validator, (struct ir_type[]){words(validator, scalar), INT, type, type},
                        instr->buffer.atomic == IR_ATOMIC_COMPARE_EXCHANGE ? 3 : 2);
        break;
    case IR_OP_BUFFER_SIZE:
        SIGNATURE(INT);
        break;
    case IR_OP_BARRIER:
    case IR_OP_MEMORY_BARRIER:
        SIGNATURE(VOID);
        break;
    default:
        (ir_has(instr, IR_ALU) ? check_arithmetic : check_kernel_op)(validator, instr);
    }
}

static void check_block(struct validator *validator, const struct ir_block *block,
                        const struct ir_instr *parent, unsigned depth)
{
    validator->instr = parent;
    REQUIRE(block->parent == parent, "a block has the wrong parent");
    REQUIRE(depth <= IR_MAX_NESTING, "blocks are nested too deeply");
    REQUIRE(block->first, "a block is empty");
    const struct ir_instr *previous = NULL;
    ir_for_each_instr (instr, block) {
        /* The printer cannot follow broken links, so these blame no instruction. */
        validator->instr = NULL;
        REQUIRE(instr->op < IR_OP_COUNT, "an operation is unknown");
        REQUIRE(instr->block == block && instr->previous == previous &&
                    (instr->next || block->last == instr),
                "the links of a block are broken");
        REQUIRE(instr->index < validator->shader->instr_count && !validator->seen[instr->index],
                "an instruction's index is not unique");
        validator->seen[instr->index] = true;

        validator->instr = instr;
        REQUIRE(!instr->replacement.instr, "a replaced instruction is still in its block");
        REQUIRE(ir_has(instr, IR_TERMINATOR) == !instr->next,
                "a block must end with its only terminator");
        REQUIRE(is_data(instr->type) || same_type(instr->type, VOID) ||
                    same_type(instr->type, POINTER),
                "the result has no valid type");
        REQUIRE(instr->precision <= IR_LOW, "the precision is unknown");
        check_fields(validator, ir_op_fields(instr->op), instr);
        check_sources(validator, instr);
        check_op(validator, instr);
        for (unsigned i = 0; i < ir_block_count(instr); i++)
            check_block(validator, instr->blocks[i], instr, depth + 1);
        validator->visible[instr->index] = instr;
        previous = instr;
    }
    ir_for_each_instr (instr, block)
        validator->visible[instr->index] = NULL;
}

/* Takes away functions that nothing calls, one after another. Any that remain are in a cycle. */
static void check_calls(struct validator *validator, struct util_arena *scratch)
{
    const struct ir_shader *shader = validator->shader;
    uint32_t count = shader->functions.count, taken = 0;
    uint32_t *callers = UTIL_NEW_ARRAY(scratch, uint32_t, count);
    uint32_t *order = UTIL_NEW_ARRAY(scratch, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        ir_walk (instr, shader->functions.items[i]->body) {
            if (instr->op == IR_OP_CALL)
                callers[instr->function->index]++;
        }
    }
    REQUIRE(!callers[0], "main is called");
    for (uint32_t i = 0; i < count; i++) {
        if (!callers[i])
            order[taken++] = i;
    }
    for (uint32_t i = 0; i < taken; i++) {
        ir_walk (instr, shader->functions.items[order[i]]->body) {
            if (instr->op == IR_OP_CALL && !--callers[instr->function->index])
                order[taken++] = instr->function->index;
        }
    }
    REQUIRE(taken == count, "calls recurse");
}

static void check_declarations(struct validator *validator)
{
    const struct ir_shader *shader = validator->shader;
    unsigned lanes = shader->properties.lanes;
    REQUIRE(lanes == 0 || lanes == 4 || lanes == 8 || lanes == 16, "lanes must be 4, 8 or 16");
    check_fields(validator, ir_property_fields, &shader->properties);
    for (unsigned slot = 0; slot < shader->input_count; slot++)
        check_fields(validator, ir_port_fields, &shader->inputs[slot]);
    for (unsigned slot = 0; slot < shader->output_count; slot++)
        check_fields(validator, ir_port_fields, &shader->outputs[slot]);
    for (unsigned i = 0; i < shader->variables.count; i++) {
        const struct ir_variable *variable = shader->variables.items[i];
        REQUIRE(variable->index == i, "a variable has the wrong index");
        REQUIRE(is_data(variable->type) && variable->length, "a variable has no type or length");
    }
    for (unsigned i = 0; i < shader->functions.count; i++)
        REQUIRE(shader->functions.items[i]->index == i, "a function has the wrong index");
}

void ir_validate(const struct ir_shader *shader, const char *pass)
{
    struct util_arena *scratch = util_arena_create();
    struct validator validator = {
        .shader = shader,
        .pass = pass,
        .visible = UTIL_NEW_ARRAY(scratch, const struct ir_instr *, shader->instr_count),
        .seen = UTIL_NEW_ARRAY(scratch, bool, shader->instr_count),
    };
    check_declarations(&validator);
    for (unsigned i = 0; i < shader->functions.count; i++) {
        validator.function = shader->functions.items[i];
        check_block(&validator, validator.function->body, NULL, 0);
    }
    validator.instr = NULL;
    check_calls(&validator, scratch);
    util_arena_destroy(scratch);
}
