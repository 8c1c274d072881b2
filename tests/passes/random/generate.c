/*
 * The generator. A program assigns expression trees to a few variables and arrays, under ifs, loops
 * and calls with every kind of jump. All the variables reach the outputs.
 */
#include "compiler/ir/builder.h"
#include "tests/passes/random/random.h"

#include <math.h>

enum { MAX_DEPTH = 3, MAX_RECENT = 64, MAX_FUNCTIONS = 2 };
enum { FLOATS, MORE_FLOATS, INTEGERS, BOOLEANS, ARRAY, VARIABLE_COUNT };

struct generator {
    uint64_t state;
    struct random_params params;
    struct ir_builder builder;
    struct ir_variable *variables[VARIABLE_COUNT];
    struct ir_ref recent[MAX_RECENT]; /* values that are visible at the cursor */
    unsigned recent_count, depth, loops, family;
    int statements_left;
    bool in_function, may_have_discarded;
};

uint32_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15u;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93u;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93u;
    return (uint32_t)(mixed >> 32);
}

static unsigned below(struct generator *generator, size_t limit)
{
    return random_next(&generator->state) % limit;
}

/* `plainness` is how many ordinary values there are for each that rewrites look for. */
static union ir_scalar scalar(struct generator *generator, enum ir_base base, unsigned plainness)
{
    static const float floats[] = {0, 1, -1, 0.5f, 2, 3, 4, -0.0f, INFINITY, -INFINITY, NAN, 1e30f};
    static const uint32_t words[] = {0,  0,  1,   1,          2,          3,          8,  16,
                                     24, 31, 255, 0x00010001, 0x03020100, 0x80000000, ~0u};
    enum { TAME_FLOATS = 7 };
    bool exact = generator->params.exact && !generator->params.floats_only;
    bool special = below(generator, plainness + 1) == 0;
    uint32_t bits = random_next(&generator->state);
    if (base == IR_BOOL)
        return (union ir_scalar){.u = bits & 1};
    if (base == IR_INT && generator->params.floats_only)
        return (union ir_scalar){.i = special ? (int32_t)(bits % 3) : (int32_t)bits >> 28};
    if (base == IR_INT && special)
        return (union ir_scalar){.u = words[bits % UTIL_COUNT(words)]};
    if (base == IR_INT)
        return (union ir_scalar){.i = (int32_t)bits >> (below(generator, 2) ? 28 : bits % 24)};
    if (special && (exact || plainness == 1))
        return (union ir_scalar){.f = floats[bits % (exact ? UTIL_COUNT(floats) : TAME_FLOATS)]};
    if (generator->params.half) {
        int shift = generator->params.exact ? 27 : 22;
        return (union ir_scalar){.f = ldexpf((float)((int32_t)bits >> shift), shift - 30)};
    }
    return (union ir_scalar){.f = (float)(int32_t)bits * 0x1p-30f};
}

static struct ir_ref constant(struct generator *generator, struct ir_type type)
{
    union ir_scalar values[4] = {scalar(generator, type.base, 1)};
    bool splat = below(generator, 4);
    for (unsigned i = 1; i < type.count; i++)
        values[i] = splat ? values[0] : scalar(generator, type.base, 1);
    return ir_constant(&generator->builder, type, values);
}

static struct ir_ref swizzled(struct generator *generator, struct ir_ref value, unsigned count)
{
    uint8_t swizzle[4];
    unsigned kind = below(generator, 4), first = below(generator, value.count);
    for (unsigned i = 0; i < count; i++)
        swizzle[i] = kind == 0   ? first
                     : kind == 1 ? below(generator, value.count)
                                 : i % value.count;
    return ir_swizzle(value, count, swizzle);
}

static struct ir_ref expression(struct generator *generator, struct ir_type type, unsigned depth);

/* Gives an integer from 0 to `mask`. */
static struct ir_ref masked(struct generator *generator, struct ir_ref value, uint32_t mask)
{
    struct ir_builder *builder = &generator->builder;
    if (!generator->params.floats_only)
        return ir_iand(builder, value, ir_int(builder, mask));
    value = ir_iabs(builder, value);
    return ir_imin(builder, value, ir_int(builder, mask));
}

/* Sometimes out of range, which the IR clamps. */
static struct ir_ref element(struct generator *generator)
{
    struct ir_builder *builder = &generator->builder;
    if (below(generator, 2))
        return ir_int(builder, below(generator, 4));
    struct ir_ref index = expression(generator, IR_TYPE(IR_INT, 1), 0);
    return below(generator, 4) ? masked(generator, index, 3) : index;
}

static struct ir_ref leaf(struct generator *generator, struct ir_type type)
{
    struct ir_builder *builder = &generator->builder;
    struct ir_variable **variables = generator->variables;
    struct ir_type wide = IR_TYPE(type.base, 4);
    bool is_float = type.base == IR_FLOAT;
    unsigned kind = below(generator, 12);
    for (unsigned i = generator->recent_count; kind < 2 && i--;) {
        if (generator->recent[i].instr->type.base == type.base && below(generator, 2))
            return generator->recent[i];
    }
    if (kind < 4)
        return constant(generator, type);
    if (type.base == IR_BOOL)
        return ir_get(builder, variables[BOOLEANS]);
    if (kind == 4 && variables[ARRAY]->type.base == type.base)
        return ir_load_element(builder, variables[ARRAY], element(generator));
    if (kind < 8)
        return ir_get(builder, variables[is_float ? below(generator, 2) : INTEGERS]);
    if (kind < 10)
        return ir_load_input(builder, wide, is_float ? below(generator, 2) : RANDOM_PORTS - 1, 0);
    if (!is_float)
        return ir_load_uniform(builder, wide, 0, RANDOM_UNIFORMS - 1, 1, IR_NONE);
    return ir_load_uniform(builder, wide, 0, 0, RANDOM_UNIFORMS - 1, element(generator));
}

static bool shows_bits(enum ir_op op)
{
    return op == IR_OP_TO_BITS || op == IR_OP_FROM_BITS || op == IR_OP_TO_HALF ||
           op == IR_OP_FROM_HALF;
}

/* Rewrites need related operations to meet, so half of a tree comes from one family. */
static const enum ir_op families[][4] = {
    {IR_OP_FADD, IR_OP_FMUL, IR_OP_FSUB, IR_OP_FNEG},
    {IR_OP_FMUL, IR_OP_FMUL, IR_OP_FDIV, IR_OP_FSQRT},
    {IR_OP_FMIN, IR_OP_FMAX, IR_OP_FSAT, IR_OP_FABS},
    {IR_OP_FSAT, IR_OP_FMUL, IR_OP_FADD, IR_OP_FMAX},
    {IR_OP_IADD, IR_OP_ISUB, IR_OP_IMUL, IR_OP_INEG},
    {IR_OP_ISHL, IR_OP_USHR, IR_OP_IAND, IR_OP_IOR},
    {IR_OP_SHUFFLE_8, IR_OP_IAND, IR_OP_UMIN, IR_OP_IMAX},
    {IR_OP_SELECT, IR_OP_BNOT, IR_OP_FLT, IR_OP_INE},
};

static bool suits_floats(enum ir_op op, bool exact)
{
    switch (op) {
    case IR_OP_FSQRT:
        return !exact;
    case IR_OP_FROUND:
    case IR_OP_FLDEXP:
    case IR_OP_INOT ... IR_OP_HIGHEST_BIT:
    case IR_OP_IMUL_HIGH:
    case IR_OP_UMUL_HIGH:
    case IR_OP_UDIV:
    case IR_OP_UREM:
    case IR_OP_UMIN ... IR_OP_USHR:
    case IR_OP_ULT:
    case IR_OP_UGE:
    case IR_OP_U2F:
    case IR_OP_F2I_ROUND:
    case IR_OP_F2U:
        return false;
    default:
        return op < IR_OP_TO_BITS;
    }
}

static enum ir_op choose_op(struct generator *generator, struct ir_type type)
{
    for (bool related = below(generator, 2);; related = related && below(generator, 4)) {
        enum ir_op op = related ? families[generator->family][below(generator, 4)]
                                : below(generator, IR_OP_COUNT);
        const struct ir_op_info *info = &ir_op_infos[op];
        if ((info->result != type.base && info->result != IR_ANY) ||
            (info->properties & IR_REDUCES && type.count > 1))
            continue;
        if (generator->params.for_gpu &&
            ((op >= IR_OP_ADD_SAT_8 && op <= IR_OP_USHR_16) ||
             ((op == IR_OP_FDIV || op == IR_OP_FSQRT) && generator->params.exact)))
            continue;
        if (generator->params.floats_only && !suits_floats(op, generator->params.exact))
            continue;
        if (generator->params.exact ? !(info->properties & IR_APPROXIMATE) : !shows_bits(op))
            return op;
    }
}

static struct ir_ref clamped(struct ir_builder *builder, struct ir_ref value, float limit)
{
    value = ir_fmax(builder, value, ir_float(builder, -limit));
    return ir_fmin(builder, value, ir_float(builder, limit));
}

static struct ir_ref positive(struct ir_builder *builder, struct ir_ref value)
{
    value = ir_fabs(builder, value);
    return ir_fadd(builder, value, ir_float(builder, 0.3f));
}

/* Keeps sources where the IR defines the result. */
static void stay_defined(struct generator *generator, enum ir_op op, struct ir_ref *sources)
{
    struct ir_builder *builder = &generator->builder;
    switch (op) {
    case IR_OP_F2I:
    case IR_OP_F2I_ROUND:
    case IR_OP_TO_BITS:
    case IR_OP_TO_HALF:
        sources[0] = clamped(builder, sources[0], 70000);
        break;
    case IR_OP_FROM_BITS:
        sources[0] = ir_ior(builder, sources[0], ir_int(builder, 0x3e000000));
        break;
    case IR_OP_IDIV:
    case IR_OP_IREM:
        if (generator->params.floats_only) {
            struct ir_ref is_zero = ir_ieq(builder, sources[1], ir_int(builder, 0));
            sources[1] = ir_select(builder, is_zero, ir_int(builder, 3), sources[1]);
        }
        break;
    case IR_OP_FLDEXP:
        sources[1] = masked(generator, sources[1], 3);
        break;
    case IR_OP_SHUFFLE_8:
        sources[1] = ir_int(builder, random_next(&generator->state) & 0x03830307);
        break;
    case IR_OP_ISHL_16:
    case IR_OP_ISHR_16:
    case IR_OP_USHR_16:
        sources[1] = ir_int(builder, below(generator, 16));
        break;
    default:
        break;
    }
}

/* Keeps sources where a small error stays small, and seldom exactly on a step. */
static void stay_well_conditioned(struct generator *generator, enum ir_op op,
                                  struct ir_ref *sources)
{
    struct ir_builder *builder = &generator->builder;
    switch (op) {
    case IR_OP_FPOW:
        sources[1] = ir_is_constant(sources[1]) ? sources[1] : clamped(builder, sources[1], 2);
        sources[0] = positive(builder, clamped(builder, sources[0], 2));
        break;
    case IR_OP_FSQRT:
    case IR_OP_FRSQ:
    case IR_OP_FRSQ_ESTIMATE:
    case IR_OP_FRCP:
    case IR_OP_FLOG2:
        sources[0] = positive(builder, sources[0]);
        break;
    case IR_OP_FDIV:
        sources[1] = positive(builder, sources[1]);
        break;
    case IR_OP_FEXP2:
    case IR_OP_FSIN:
    case IR_OP_FCOS:
        sources[0] = clamped(builder, sources[0], 4);
        break;
    case IR_OP_I2F:
    case IR_OP_U2F:
        sources[0] = masked(generator, sources[0], 7);
        break;
    case IR_OP_FSIGN ... IR_OP_FFRACT:
    case IR_OP_FLT ... IR_OP_FNE:
    case IR_OP_F2I ... IR_OP_F2U:
        sources[0] = ir_fadd(builder, sources[0], ir_float(builder, 0.1372f));
        break;
    default:
        break;
    }
}

static struct ir_ref operation(struct generator *generator, struct ir_type type, unsigned depth)
{
    enum ir_op op = choose_op(generator, type);
    const struct ir_op_info *info = &ir_op_infos[op];
    unsigned width = info->properties & IR_REDUCES ? 1 + below(generator, 4) : type.count;
    enum ir_base first_base = info->sources[0] == IR_ANY ? type.base : info->sources[0];
    struct ir_ref first = expression(generator, IR_TYPE(first_base, width), depth - 1);
    struct ir_ref sources[3] = {first, first, first};
    for (unsigned i = 1; i < info->source_count; i++) {
        enum ir_base base = info->sources[i] == IR_ANY ? type.base : info->sources[i];
        unsigned less = below(generator, 2) ? 1 : depth;
        sources[i] = i == 1 && !below(generator, 3)
                         ? constant(generator, IR_TYPE(base, width))
                         : expression(generator, IR_TYPE(base, width), depth - less);
    }
    if (!generator->params.exact)
        stay_well_conditioned(generator, op, sources);
    stay_defined(generator, op, sources);
    return ir_alu(&generator->builder, op, sources);
}

static bool quads_are_whole(const struct generator *generator)
{
    return generator->params.stage == COMPILER_FRAGMENT && !generator->depth &&
           !generator->in_function && !generator->may_have_discarded;
}

static struct ir_ref lookup(struct generator *generator, unsigned depth)
{
    struct ir_ref sources[IR_SOURCE_COUNT] = {0};
    uint8_t slot = below(generator, RANDOM_TEXTURES);
    sources[IR_SOURCE_COORD] = expression(generator, IR_TYPE(IR_FLOAT, 2), depth);
    if (!below(generator, 4))
        sources[IR_SOURCE_PROJECTOR] =
            positive(&generator->builder, expression(generator, IR_TYPE(IR_FLOAT, 1), 0));
    if (!below(generator, 4)) {
        unsigned kind = below(generator, 2) ? IR_SOURCE_BIAS : IR_SOURCE_LOD;
        sources[kind] = expression(generator, IR_TYPE(IR_FLOAT, 1), 0);
    }
    return ir_texture(&generator->builder, IR_FLOAT,
                      (struct ir_texture){.view = slot, .sampler = slot}, sources);
}

static struct ir_ref expression(struct generator *generator, struct ir_type type, unsigned depth)
{
    struct ir_builder *builder = &generator->builder;
    struct ir_ref value;
    unsigned kind = below(generator, 24);
    if (!depth) {
        value = leaf(generator, type);
        if (value.count != type.count || !below(generator, 4))
            value = swizzled(generator, value, type.count);
    } else if (kind == 0 && type.base == IR_FLOAT && quads_are_whole(generator)) {
        value = expression(generator, type, depth - 1);
        value = ir_derivative(builder,
                              (generator->params.fine_derivatives ? IR_OP_DDX_FINE : IR_OP_DDX) +
                                  below(generator, generator->params.for_gpu ? 2 : 4),
                              value);
    } else if (kind > 21 && type.base == IR_FLOAT && generator->params.half) {
        value = swizzled(generator, lookup(generator, depth - 1), type.count);
    } else if (kind < 3) {
        value = expression(generator, IR_TYPE(type.base, 1 + below(generator, 4)), depth);
        value = swizzled(generator, value, type.count);
    } else {
        value = operation(generator, type, depth);
    }
    if (generator->recent_count < MAX_RECENT)
        generator->recent[generator->recent_count++] = value;
    return value;
}

static struct ir_ref condition(struct generator *generator)
{
    return expression(generator, IR_TYPE(IR_BOOL, 1), 1 + below(generator, 2));
}

/* Writes some or all of a variable's components. */
static void assignment(struct generator *generator)
{
    struct ir_builder *builder = &generator->builder;
    unsigned which = below(generator, VARIABLE_COUNT + 2) % VARIABLE_COUNT;
    struct ir_variable *variable = generator->variables[which];
    unsigned width = variable->type.count, count = 1 + below(generator, width);
    unsigned first = below(generator, width - count + 1), depth = 1 + below(generator, 3);
    struct ir_ref value = expression(generator, IR_TYPE(variable->type.base, count), depth);
    struct ir_ref index = which == ARRAY ? element(generator) : IR_NONE;
    struct ir_ref old = ir_load_element(builder, variable, index);
    if (variable->type.base != IR_BOOL && below(generator, 2)) {
        struct ir_ref sources[3] = {ir_channels(old, first, count), value};
        value = ir_alu(builder, variable->type.base == IR_INT ? IR_OP_IADD : IR_OP_FADD, sources);
    }
    struct ir_ref parts[3] = {ir_channels(old, 0, first), value,
                              ir_channels(old, first + count, width - first - count)};
    ir_store_element(builder, variable, index,
                     count < width ? ir_vector(builder, 3, parts) : value);
}

static void statement(struct generator *generator);

static void block(struct generator *generator, unsigned count, bool may_jump)
{
    unsigned visible = generator->recent_count;
    generator->depth++;
    while (count--)
        statement(generator);
    unsigned jump = may_jump ? below(generator, 6) : 6;
    if (jump < 3 && generator->in_function)
        ir_jump(&generator->builder, IR_OP_RETURN);
    else if (jump >= 2 && jump < 5 && generator->loops)
        ir_jump(&generator->builder, jump == 3 ? IR_OP_CONTINUE : IR_OP_BREAK);
    generator->depth--;
    generator->recent_count = visible;
}

static void branch(struct generator *generator)
{
    struct ir_builder *builder = &generator->builder;
    struct ir_instr *instr = ir_begin_if(builder, condition(generator));
    block(generator, below(generator, 3), true);
    ir_begin_else(builder, instr);
    if (below(generator, 2))
        block(generator, 1, true);
    ir_end(builder, instr);
}

static void loop(struct generator *generator)
{
    struct ir_builder *builder = &generator->builder;
    struct ir_ref limit = below(generator, 2)
                              ? ir_int(builder, below(generator, 4))
                              : masked(generator, expression(generator, IR_TYPE(IR_INT, 1), 0), 3);
    struct ir_variable *counter = ir_local(builder, ir_int(builder, 0));
    struct ir_instr *instr = ir_begin_loop(builder);
    struct ir_ref count = ir_get(builder, counter);
    ir_jump_if(builder, IR_OP_BREAK, ir_ige(builder, count, limit));
    ir_set(builder, counter, ir_iadd(builder, count, ir_int(builder, 1)));

    unsigned visible = generator->recent_count;
    if (visible < MAX_RECENT)
        generator->recent[generator->recent_count++] = count;
    generator->loops++;
    block(generator, 1 + below(generator, 3), !below(generator, 8));
    generator->loops--;
    generator->recent_count = visible;
    ir_end(builder, instr);
}

static void statement(struct generator *generator)
{
    struct ir_builder *builder = &generator->builder;
    const struct ir_shader *shader = builder->shader;
    /* A function calls only those that were finished before it. */
    unsigned callable = shader->functions.count - 1 - generator->in_function;
    bool may_nest = generator->statements_left-- > 0 && generator->depth < MAX_DEPTH;
    unsigned kind = below(generator, 32);
    generator->family = below(generator, UTIL_COUNT(families));
    builder->precision = below(generator, 8) ? IR_HIGH : IR_MEDIUM;
    if (kind < 8 && may_nest) {
        branch(generator);
    } else if (kind < 12 && may_nest) {
        loop(generator);
    } else if (kind >= 12 && kind < 15 && callable) {
        ir_call(builder, shader->functions.items[1 + below(generator, callable)]);
    } else if (kind == 18 && shader->stage == COMPILER_FRAGMENT && !generator->in_function) {
        ir_discard(builder, condition(generator));
        generator->may_have_discarded = true;
    } else {
        assignment(generator);
    }
}

static void fill_function(struct generator *generator, struct ir_block *body, unsigned statements)
{
    generator->builder = ir_builder_at_end(generator->builder.shader, body);
    generator->builder.flags = generator->params.exact ? IR_EXACT : 0;
    generator->in_function = body != ir_main(generator->builder.shader);
    generator->recent_count = 0;
    for (generator->statements_left = (int)statements; generator->statements_left > 0;)
        statement(generator);
    /* Something for an early return to skip. */
    if (generator->in_function)
        assignment(generator);
}

/* The array and the booleans reach the outputs too. */
static void store_outputs(struct generator *generator)
{
    struct ir_builder *builder = &generator->builder;
    struct ir_variable **variables = generator->variables;
    bool floats = variables[ARRAY]->type.base == IR_FLOAT;
    for (unsigned slot = 0; slot < RANDOM_PORTS; slot++) {
        struct ir_ref value = ir_get(builder, variables[slot]);
        if (slot == (floats ? MORE_FLOATS : INTEGERS)) {
            struct ir_ref extra = ir_load_element(builder, variables[ARRAY], element(generator));
            value = (floats ? ir_fsub : ir_isub)(builder, value, ir_channel(extra, 0));
        }
        if (slot == INTEGERS) {
            struct ir_ref flags = ir_b2i(builder, ir_get(builder, variables[BOOLEANS]));
            flags = swizzled(generator, flags, value.count);
            value = (generator->params.floats_only ? ir_iadd : ir_ixor)(builder, value, flags);
        }
        ir_store_output(builder, slot, 0, value);
    }
}

static void declare(struct generator *generator)
{
    struct ir_builder *builder = &generator->builder;
    struct ir_shader *shader = builder->shader;
    for (unsigned i = 0; i < RANDOM_PORTS; i++) {
        bool is_position = i == 0 && shader->stage == COMPILER_VERTEX;
        bool is_flat = i == RANDOM_PORTS - 1 && shader->stage == COMPILER_FRAGMENT;
        struct ir_port input = {.index = i};
        input.interpolation = is_flat ? IR_INTERPOLATE_FLAT : IR_INTERPOLATE_PERSPECTIVE;
        ir_add_input(shader, input);
        ir_add_output(shader, (struct ir_port){is_position ? IR_SEMANTIC_POSITION : 0, .index = i});
    }
    const uint8_t bases[] = {IR_FLOAT, IR_FLOAT, IR_INT, IR_BOOL,
                             below(generator, 3) ? IR_FLOAT : IR_INT};
    for (unsigned i = 0; i < VARIABLE_COUNT; i++) {
        struct ir_type type = IR_TYPE(bases[i], 1 + below(generator, i <= INTEGERS ? 4 : 2));
        unsigned length = i == ARRAY ? 3 : 1;
        /* Long enough that a back end keeps it in memory. */
        if (i == ARRAY && generator->params.floats_only && below(generator, 2))
            length = RANDOM_LONGEST_ARRAY;
        struct ir_variable *variable = ir_variable_create(shader, NULL, type, length);
        generator->variables[i] = variable;
        for (unsigned k = 0; k < length && (i == ARRAY || below(generator, 4)); k++) {
            unsigned slot = type.base == IR_INT ? RANDOM_PORTS - 1 : i % 2;
            struct ir_ref value =
                i <= INTEGERS ? ir_load_input(builder, type, slot, 0) : constant(generator, type);
            ir_store_element(builder, variable, ir_int(builder, k), value);
        }
    }
}

static void put_inputs_in_planes(struct random_program *program)
{
    for (unsigned k = 0; k < RANDOM_LANES * RANDOM_PORTS; k++) {
        random_ports *quad = program->inputs + (size_t)(k / RANDOM_PORTS / 4) * 4;
        unsigned port = k % RANDOM_PORTS, i = k / RANDOM_PORTS % 4;
        if (port < RANDOM_PORTS - 1)
            quad[3][port][i].f = quad[1][port][i].f + quad[2][port][i].f - quad[0][port][i].f;
        else
            quad[3][port][i].i = quad[1][port][i].i + quad[2][port][i].i - quad[0][port][i].i;
    }
}

void random_generate(struct random_program *program, struct random_params params)
{
    struct ir_shader *shader = ir_shader_create(params.stage);
    struct generator generator = {.state = (uint64_t)params.seed << 32, .params = params};
    struct ir_builder *builder = &generator.builder;
    *program = (struct random_program){.params = params, .shader = shader};
    *builder = ir_builder_at_end(shader, ir_main(shader));
    declare(&generator);

    unsigned left = params.statements;
    for (unsigned i = 0; i < MAX_FUNCTIONS && !below(&generator, 3); i++) {
        fill_function(&generator, ir_function_create(shader, NULL)->body, left / 3 + 1);
        left -= left / 3;
    }
    fill_function(&generator, ir_main(shader), left);
    if (shader->functions.count > 1)
        ir_call(builder, shader->functions.items[shader->functions.count - 1]);
    store_outputs(&generator);

    for (unsigned i = 0; i < 4; i++) {
        for (unsigned slot = 0; slot < RANDOM_UNIFORMS; slot++)
            program->uniforms[slot][i] =
                scalar(&generator, slot < RANDOM_UNIFORMS - 1 ? IR_FLOAT : IR_INT, 7);
        for (unsigned k = 0; k < RANDOM_LANES * RANDOM_PORTS; k++) {
            unsigned slot = k % RANDOM_PORTS;
            program->inputs[k / RANDOM_PORTS][slot][i] =
                scalar(&generator, slot < RANDOM_PORTS - 1 ? IR_FLOAT : IR_INT, 5);
        }
    }
    if (params.half)
        put_inputs_in_planes(program);
}
