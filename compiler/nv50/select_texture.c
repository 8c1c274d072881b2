/*
 * Lookups and derivatives. A lookup takes up to four arguments in consecutive registers, and leaves
 * the components that it was asked for in the same ones. A quad has one bias or level.
 */
#include "compiler/backend/placement.h"
#include "compiler/nv50/select.h"

enum { MAX_ARGUMENTS = 4 };

/* A function of QUAD for each pixel, the first highest. */
#define QUAD_FUNCTIONS(a, b, c, d) (NV50_##a << 6 | NV50_##b << 4 | NV50_##c << 2 | NV50_##d)

struct lookup {
    struct nv50_selector *selector;
    enum nv50_opcode opcode;
    unsigned unit, mask, offsets;
    bool is_cube;
    unsigned count;
    struct nv50_value arguments[MAX_ARGUMENTS + 2]; /* a bias or level is the last */
};

static unsigned find_unit(struct compiler_tesla_code *code, const struct ir_texture *texture)
{
    struct compiler_tesla_sampler wanted = {texture->view, texture->sampler, texture->target,
                                            texture->sources[IR_SOURCE_COMPARE] >= 0};
    bool filters = texture->op != IR_TEXTURE_SIZE && texture->op != IR_TEXTURE_FETCH;
    for (unsigned i = 0; i < code->sampler_count; i++) {
        const struct compiler_tesla_sampler *unit = &code->samplers[i];
        if (unit->view == wanted.view && unit->sampler == wanted.sampler &&
            unit->target == wanted.target && (unit->compares == wanted.compares || !filters))
            return i;
    }
    if (code->sampler_count == COMPILER_TESLA_SAMPLERS)
        util_fail(UTIL_LIMIT, "it reads more than the GPU's %d textures", COMPILER_TESLA_SAMPLERS);
    code->samplers[code->sampler_count] = wanted;
    return code->sampler_count++;
}

static struct nv50_node *append_quad(struct nv50_selector *selector, unsigned partner,
                                     unsigned functions, struct nv50_value theirs,
                                     struct nv50_value own)
{
    struct backend_span spans[2] = {nv50_register_of(selector, theirs)};
    if (own.kind)
        spans[1] = nv50_register_of(selector, own);
    struct nv50_node *node = nv50_append(selector, NV50_QUAD);
    node->base.flags = BACKEND_FENCED;
    node->machine.parts[NV50_PARTNER] = partner;
    node->machine.parts[NV50_FUNCTION] = functions;
    nv50_set_register(node, 0, spans[0]);
    if (own.kind)
        nv50_set_register(node, 1, spans[1]);
    else
        node->operands[1].kind = NV50_ZERO_OPERAND;
    return node;
}

static struct backend_span gather_arguments(const struct lookup *lookup)
{
    struct backend_span group = nv50_new_group(
        lookup->selector, UTIL_MAX(lookup->count, (unsigned)__builtin_popcount(lookup->mask)));
    for (unsigned i = 0; i < lookup->count; i++)
        nv50_copy(lookup->selector, group.first + i, lookup->arguments[i]);
    return group;
}

/* Fills `results` with a register for each bit of the mask. */
static void look_up(const struct lookup *lookup, struct backend_span group,
                    struct nv50_value *results)
{
    struct nv50_selector *selector = lookup->selector;
    struct nv50_node *node = nv50_append(selector, lookup->opcode);
    uint32_t *parts = node->machine.parts;
    node->base.flags = BACKEND_FENCED;
    node->base.queue = 1;
    node->base.sources[0] = node->base.result = group;
    node->base.sources[0].count = lookup->count;
    node->base.result.count = __builtin_popcount(lookup->mask);
    parts[NV50_TEXTURE] = parts[NV50_SAMPLER] = lookup->unit;
    parts[NV50_MASK] = lookup->mask;
    parts[NV50_LAST_ARGUMENT] = lookup->count - 1;
    parts[NV50_CUBE] = lookup->is_cube;
    parts[NV50_TEXEL_OFFSETS] = lookup->offsets;
    for (unsigned i = 0; i < node->base.result.count; i++) {
        results[i] = nv50_in_register(nv50_new_register(selector));
        nv50_copy(selector, results[i].number, nv50_in_register(group.first + i));
    }
}

/* A quad around one pixel's coordinate, with that pixel's gradients between its neighbours. */
static struct nv50_value spread(struct nv50_selector *selector, unsigned pixel,
                                struct nv50_value value, const struct nv50_value *gradients)
{
    static const uint8_t steps[2][2] = {
        {QUAD_FUNCTIONS(ONLY_C, A_PLUS_C, ONLY_C, A_PLUS_C),
         QUAD_FUNCTIONS(C_MINUS_A, ONLY_C, C_MINUS_A, ONLY_C)},
        {QUAD_FUNCTIONS(ONLY_C, ONLY_C, A_PLUS_C, A_PLUS_C),
         QUAD_FUNCTIONS(C_MINUS_A, C_MINUS_A, ONLY_C, ONLY_C)},
    };
    value =
        nv50_define(selector, append_quad(selector, pixel,
                                          QUAD_FUNCTIONS(A_PLUS_C, A_PLUS_C, A_PLUS_C, A_PLUS_C),
                                          value, NV50_NONE));
    for (unsigned axis = 0; gradients && axis < 2; axis++)
        value = nv50_define(selector, append_quad(selector, pixel, steps[axis][pixel >> axis & 1],
                                                  gradients[axis], value));
    return value;
}

/* The whole quad looks up with each pixel's bias or gradients in turn, and that pixel keeps the
 * result. */
static void look_up_for_each_pixel(struct lookup *lookup, const struct ir_ref *gradients,
                                   struct nv50_value *results)
{
    struct nv50_selector *selector = lookup->selector;
    unsigned dimensions = gradients[0].instr ? gradients[0].count : 0;
    struct nv50_value steps[3][2] = {0}, round[4] = {0};
    for (unsigned i = 0; i < 2 * dimensions; i++)
        steps[i / 2][i % 2] = nv50_read(selector, gradients[i % 2], i / 2);
    for (unsigned i = 0; i < lookup->count; i++)
        lookup->arguments[i].sole = false;
    for (unsigned pixel = 0; pixel < 4; pixel++) {
        struct lookup own = *lookup;
        struct nv50_value *bias = &own.arguments[own.count - 1];
        for (unsigned i = 0; i < dimensions; i++)
            own.arguments[i] = spread(selector, pixel, own.arguments[i], steps[i]);
        if (!dimensions)
            *bias = spread(selector, pixel, *bias, NULL);
        look_up(&own, gather_arguments(&own), pixel ? round : results);
        for (int i = 0; pixel && i < __builtin_popcount(lookup->mask); i++) {
            struct nv50_node *node = nv50_append(selector, NV50_MOVE);
            node->machine.parts[NV50_LANES] = 1u << pixel;
            nv50_set_register(node, 0, backend_single(round[i].number));
            node->base.result = backend_single(results[i].number);
            node->base.sources[NV50_KEPT_SOURCE] = node->base.result;
        }
    }
}

/* Threads that have the first pixel's level go to the lookup, then those with the second's, and so
 * on. Only the last pixel can be left after three. */
static void look_up_with_each_level(const struct lookup *lookup, struct nv50_value *results)
{
    struct nv50_selector *selector = lookup->selector;
    struct nv50_block *body = nv50_new_block(selector), *exit = nv50_new_block(selector);
    struct backend_span group = gather_arguments(lookup);
    struct nv50_value level = nv50_in_register(group.first + lookup->count - 1);
    struct nv50_condition same[3];
    for (unsigned pixel = 0; pixel < 3; pixel++) {
        same[pixel] = (struct nv50_condition){nv50_scratch_flags(selector), NV50_IS_ZERO};
        append_quad(selector, pixel, QUAD_FUNCTIONS(C_MINUS_A, C_MINUS_A, C_MINUS_A, C_MINUS_A),
                    level, level)
            ->base.result = backend_single(same[pixel].flags);
    }
    nv50_push(selector, NV50_JOIN_AT, exit);
    for (unsigned pixel = 0; pixel < 3; pixel++) {
        struct nv50_block *next = pixel < 2 ? nv50_new_block(selector) : body;
        nv50_branch(selector, same[pixel], body, next);
        selector->block->splits = true;
        nv50_enter(selector, next);
    }
    look_up(lookup, group, results);
    body->base.successors[0] = &exit->base;
    nv50_meet(selector, exit);
}

void nv50_count_arguments(struct nv50_selector *selector)
{
    ir_walk (instr, ir_main(selector->context->shader)) {
        for (uint32_t k = 0; instr->op == IR_OP_TEXTURE && k < instr->source_count; k++) {
            for (unsigned i = 0; i < instr->sources[k].count; i++) {
                struct ir_ref origin = pass_origin(ir_channel(instr->sources[k], i));
                selector->selected[origin.instr->index].lookups[origin.swizzle[0]]++;
            }
        }
    }
}

/* Each lookup overwrites its arguments, so one that several share must be copied for each.
 * Computing it again from one register costs the same, and keeps only that register. */
static struct nv50_value read_argument(struct nv50_selector *selector, struct ir_ref origin)
{
    struct nv50_value value = nv50_read(selector, origin, 0);
    const struct nv50_operation *operation = nv50_definition(selector, value);
    uint32_t index = origin.instr->index, component = origin.swizzle[0];
    if (!operation || value.sole || nv50_is_modified(value) || operation->sources[2].kind ||
        operation->sources[1].kind != NV50_UNIFORM ||
        selector->selected[index].lookups[component] != selector->uses[index][component])
        return value;
    return nv50_emit(selector, *operation);
}

static void add_arguments(struct lookup *lookup, struct ir_ref source)
{
    for (unsigned i = 0; source.instr && i < source.count; i++)
        lookup->arguments[lookup->count++] =
            read_argument(lookup->selector, pass_origin(ir_channel(source, i)));
}

static void add_offsets(struct lookup *lookup, struct ir_ref offset)
{
    for (unsigned i = 0; offset.instr && i < offset.count; i++) {
        struct nv50_value value = nv50_read(lookup->selector, offset, i);
        uint32_t bits;
        bool fits = nv50_is_number(lookup->selector, value, &bits) && bits + 8 < 16;
        if (fits && !lookup->is_cube)
            lookup->offsets |= (bits & 15) << (8 - 4 * i);
        else if (lookup->opcode == NV50_FETCH)
            lookup->arguments[i] = NV50_COMPUTE(lookup->selector, ADD, lookup->arguments[i], value);
        else
            util_fail(UTIL_LIMIT,
                      "a texel offset must be a constant from -8 to 7, and not on a cube");
    }
}

/* A cube array's direction and layer are four arguments. As a 2D array's they are three. */
static void flatten_cube_array(struct lookup *lookup)
{
    struct lookup preparation = *lookup;
    preparation.opcode = NV50_PREPARE_CUBE;
    preparation.count = 4;
    preparation.mask = 7;
    look_up(&preparation, gather_arguments(&preparation), lookup->arguments);
    for (unsigned i = 4; i < lookup->count; i++)
        lookup->arguments[i - 1] = lookup->arguments[i];
    lookup->count--;
    lookup->is_cube = false;
}

static enum nv50_opcode opcode_of(const struct ir_texture *texture)
{
    static const uint8_t opcodes[] = {[IR_TEXTURE_FETCH] = NV50_FETCH,
                                      [IR_TEXTURE_GATHER] = NV50_GATHER,
                                      [IR_TEXTURE_SIZE] = NV50_TEXTURE_SIZE,
                                      [IR_TEXTURE_QUERY_LOD] = NV50_QUERY_LEVEL};
    if (texture->op != IR_TEXTURE_SAMPLE)
        return opcodes[texture->op];
    return texture->sources[IR_SOURCE_LOD] >= 0    ? NV50_SAMPLE_LEVEL
           : texture->sources[IR_SOURCE_BIAS] >= 0 ? NV50_SAMPLE_BIAS
                                                   : NV50_SAMPLE;
}

/* The size's components that the target has: its sides, its layers, and the levels. */
static unsigned size_mask(enum compiler_target target)
{
    bool is_cube = target == COMPILER_TARGET_CUBE || target == COMPILER_TARGET_CUBE_ARRAY;
    return 8 | ((1u << (ir_target_dimensions(target) - is_cube + ir_target_is_array(target))) - 1);
}

static void run_lookup(struct lookup *lookup, const struct ir_instr *instr,
                       struct nv50_value *results)
{
    struct nv50_selector *selector = lookup->selector;
    enum compiler_target target = instr->texture.target;
    struct ir_ref sources[IR_SOURCE_COUNT];
    ir_texture_sources(instr, sources);
    struct ir_ref level = sources[sources[IR_SOURCE_LOD].instr ? IR_SOURCE_LOD : IR_SOURCE_BIAS];
    bool filters = lookup->opcode != NV50_FETCH && lookup->opcode != NV50_TEXTURE_SIZE;
    lookup->is_cube =
        filters && (target == COMPILER_TARGET_CUBE || target == COMPILER_TARGET_CUBE_ARRAY);
    add_arguments(lookup, sources[IR_SOURCE_COORD]);
    add_offsets(lookup, sources[IR_SOURCE_OFFSET]);
    add_arguments(lookup, sources[IR_SOURCE_COMPARE]);
    add_arguments(lookup, level);
    if (!filters && !level.instr)
        lookup->arguments[lookup->count++] = nv50_integer(selector, 0);
    if (lookup->count > MAX_ARGUMENTS && target == COMPILER_TARGET_CUBE_ARRAY)
        flatten_cube_array(lookup);
    bool has_gradients = sources[IR_SOURCE_DDX].instr;
    if (lookup->count > MAX_ARGUMENTS ||
        (has_gradients &&
         (target == COMPILER_TARGET_CUBE_ARRAY || selector->code->stage != COMPILER_FRAGMENT)))
        util_fail(UTIL_LIMIT,
                  "a comparison in a cube or 2D array cannot have this level of detail");

    bool differs =
        filters && level.instr && selector->spreads[level.instr->index] == BACKEND_IN_NONE;
    if (has_gradients || (differs && lookup->opcode == NV50_SAMPLE_BIAS))
        look_up_for_each_pixel(lookup, sources + IR_SOURCE_DDX, results);
    else if (differs)
        look_up_with_each_level(lookup, results);
    else
        look_up(lookup, gather_arguments(lookup), results);
}

void nv50_select_texture(struct nv50_selector *selector, const struct ir_instr *instr)
{
    const struct ir_texture *texture = &instr->texture;
    struct nv50_value *values = selector->selected[instr->index].values, results[4] = {0};
    struct lookup lookup = {selector, opcode_of(texture),
                            .unit = find_unit(selector->code, texture)};
    bool one_result = texture->op == IR_TEXTURE_SAMPLE && texture->sources[IR_SOURCE_COMPARE] >= 0;
    if (texture->op == IR_TEXTURE_GATHER && texture->component)
        util_fail(UTIL_LIMIT, "the GPU gathers only the first component");
    for (unsigned i = 0; i < instr->type.count; i++) {
        values[i] = nv50_integer(selector, 0);
        lookup.mask |= (selector->uses[instr->index][i] != 0) << (one_result ? 0 : i);
    }
    if (texture->op == IR_TEXTURE_SIZE)
        lookup.mask &= size_mask(texture->target);
    if (!lookup.mask)
        return;
    run_lookup(&lookup, instr, results);
    struct nv50_value *next = results;
    util_for_each_bit (i, one_result ? 15 : lookup.mask) {
        values[i] = one_result ? results[0] : *next++;
        if (texture->op != IR_TEXTURE_QUERY_LOD)
            continue;
        values[i] =
            nv50_emit(selector, (struct nv50_operation){NV50_INTEGER_TO_FLOAT,
                                                        .type = NV50_FROM_WIDE | NV50_FROM_SIGNED,
                                                        .sources = {values[i]}});
        values[i] =
            NV50_COMPUTE(selector, FLOAT_MULTIPLY, values[i], nv50_float(selector, 1.0f / 256));
    }
}

/* Each row and each column has its own difference, which GLSL allows for the coarse forms too. */
struct nv50_value nv50_select_derivative(struct nv50_selector *selector,
                                         const struct ir_instr *instr, unsigned channel)
{
    struct nv50_value value = nv50_read(selector, instr->sources[0], channel);
    if (instr->op == IR_OP_DDX || instr->op == IR_OP_DDX_FINE)
        return nv50_define(selector,
                           append_quad(selector, NV50_ACROSS,
                                       QUAD_FUNCTIONS(A_MINUS_C, C_MINUS_A, A_MINUS_C, C_MINUS_A),
                                       value, value));
    value = nv50_define(selector,
                        append_quad(selector, NV50_ABOVE_OR_BELOW,
                                    QUAD_FUNCTIONS(A_MINUS_C, A_MINUS_C, C_MINUS_A, C_MINUS_A),
                                    value, value));
    return NV50_COMPUTE(selector, FLOAT_MULTIPLY, value,
                        nv50_driver_value(selector, BACKEND_Y_SCALE));
}
