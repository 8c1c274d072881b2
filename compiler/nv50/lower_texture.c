/* What the texture unit leaves to the program. The quirks are as in Mesa's nv50 lowering. */
#include "compiler/backend/expand.h"
#include "compiler/nv50/compile.h"

enum { LAST_LAYER = 511, MAX_SAMPLE_SHIFT = 3 };

struct lookup {
    struct ir_builder *builder;
    struct ir_texture texture;
    struct ir_ref sources[IR_SOURCE_COUNT];
    struct ir_ref coord, layer;
    bool is_cube;
};

static struct ir_ref largest_size(struct ir_builder *builder, struct ir_ref direction)
{
    struct ir_ref sizes = ir_fabs(builder, direction);
    return ir_fmax(builder, ir_fmax(builder, ir_channel(sizes, 0), ir_channel(sizes, 1)),
                   ir_channel(sizes, 2));
}

/* How a direction's point on its face moves, where the face spans 1. */
static struct ir_ref gradient_on_face(struct ir_builder *builder, struct ir_ref direction,
                                      struct ir_ref gradient)
{
    struct ir_ref largest = largest_size(builder, direction);
    struct ir_ref is_major = ir_fge(builder, ir_fabs(builder, direction), largest);
    struct ir_ref major = ir_channel(direction, 0), change = ir_channel(gradient, 0);
    for (unsigned i = 1; i < 3; i++) {
        major = ir_select(builder, ir_channel(is_major, i), ir_channel(direction, i), major);
        change = ir_select(builder, ir_channel(is_major, i), ir_channel(gradient, i), change);
    }
    struct ir_ref inverse = ir_frcp(builder, major);
    struct ir_ref shrink = ir_fneg(builder, ir_fmul(builder, change, inverse));
    return ir_fmul(builder, ir_fmad(builder, direction, shrink, gradient),
                   ir_fmul(builder, inverse, ir_float(builder, 0.5f)));
}

/* The unit takes no gradients. Their level is shorter to compute than four lookups that each spread
 * one thread's gradients over its quad, and needs no thread that a branch has switched off. */
static void gradients_to_level(struct lookup *lookup)
{
    struct ir_builder *builder = lookup->builder;
    struct ir_texture query = lookup->texture;
    struct ir_ref sources[IR_SOURCE_COUNT] = {[IR_SOURCE_LOD] = ir_int(builder, 0)}, squares[2];
    query.op = IR_TEXTURE_SIZE;
    struct ir_ref size = ir_texture(builder, IR_INT, query, sources);
    size = ir_i2f(builder, ir_channels(size, 0, lookup->is_cube ? 1 : lookup->coord.count));
    for (unsigned i = 0; i < 2; i++) {
        struct ir_ref gradient = lookup->sources[IR_SOURCE_DDX + i];
        if (lookup->is_cube)
            gradient = gradient_on_face(builder, lookup->coord, gradient);
        if (query.target != COMPILER_TARGET_RECTANGLE)
            gradient = ir_fmul(builder, gradient, size);
        squares[i] = ir_fdot(builder, gradient, gradient);
        lookup->sources[IR_SOURCE_DDX + i] = IR_NONE;
    }
    /* The floor keeps the level finite, so that it equals itself. */
    struct ir_ref square = ir_fmax(builder, squares[0], squares[1]);
    square = ir_fmax(builder, square, ir_float(builder, 0x1p-64f));
    lookup->sources[IR_SOURCE_LOD] =
        ir_fmul(builder, ir_flog2(builder, square), ir_float(builder, 0.5f));
}

/* A pixel's samples are texels: two across, then two down, then two more across. */
static struct ir_ref sample_shifts(struct ir_builder *builder, unsigned shift, unsigned count)
{
    const union ir_scalar shifts[4] = {{(shift + 1) / 2}, {shift / 2}};
    return ir_constant(builder, IR_TYPE(IR_INT, count), shifts);
}

static void address_sample(struct lookup *lookup, unsigned shift)
{
    struct ir_builder *builder = lookup->builder;
    struct ir_ref sample =
        ir_iand(builder, lookup->sources[IR_SOURCE_SAMPLE], ir_int(builder, (1 << shift) - 1));
    struct ir_ref upper = ir_ushr(builder, sample, ir_int(builder, 1));
    struct ir_ref place[2] = {ir_ior(builder, ir_iand(builder, sample, ir_int(builder, 1)),
                                     ir_iand(builder, upper, ir_int(builder, 2))),
                              ir_iand(builder, upper, ir_int(builder, 1))};
    lookup->coord = ir_ishl(builder, lookup->coord, sample_shifts(builder, shift, 2));
    lookup->coord = ir_iadd(builder, lookup->coord, ir_vector(builder, 2, place));
    lookup->sources[IR_SOURCE_SAMPLE] = IR_NONE;
    lookup->sources[IR_SOURCE_LOD] = ir_int(builder, 0);
}

/* Three coordinates and a reference leave no argument for a bias or level. Such a lookup gets its
 * level from gradients, which nv50_select_texture() spreads over a quad. */
static void keep_gradients(struct lookup *lookup)
{
    struct ir_builder *builder = lookup->builder;
    struct ir_ref *bias = &lookup->sources[IR_SOURCE_BIAS];
    for (unsigned i = 0; i < 2; i++) {
        struct ir_ref *gradient = &lookup->sources[IR_SOURCE_DDX + i];
        if (bias->instr)
            *gradient = ir_fmul(builder, ir_derivative(builder, IR_OP_DDX + i, lookup->coord),
                                ir_fexp2(builder, *bias));
        if (gradient->instr && lookup->is_cube)
            *gradient = ir_fmul(builder, gradient_on_face(builder, lookup->coord, *gradient),
                                ir_float(builder, 2));
    }
    *bias = IR_NONE;
}

static void prepare_filtering(struct lookup *lookup)
{
    struct ir_builder *builder = lookup->builder;
    if (lookup->sources[IR_SOURCE_COMPARE].instr && lookup->sources[IR_SOURCE_COORD].count >= 3)
        keep_gradients(lookup);
    else if (lookup->sources[IR_SOURCE_DDX].instr)
        gradients_to_level(lookup);
    if (lookup->is_cube)
        lookup->coord =
            ir_fmul(builder, lookup->coord, ir_frcp(builder, largest_size(builder, lookup->coord)));
    if (lookup->layer.instr) {
        struct ir_ref layer = ir_f2u(builder, ir_fround(builder, lookup->layer));
        lookup->layer = ir_from_bits(builder, ir_umin(builder, layer, ir_int(builder, LAST_LAYER)));
    }
}

static struct ir_ref lower_lookup(struct ir_builder *builder, const struct ir_instr *instr,
                                  const void *data)
{
    const struct compiler_tesla_key *key = data;
    if (instr->op != IR_OP_TEXTURE)
        return IR_NONE;
    enum compiler_target target = instr->texture.target;
    enum ir_texture_op op = instr->texture.op;
    struct lookup lookup = {.builder = builder, .texture = instr->texture};
    bool multisample = target >= COMPILER_TARGET_2D_MULTISAMPLE;
    unsigned shift = UTIL_MIN(key->sample_shifts[instr->texture.view], MAX_SAMPLE_SHIFT);
    if (key->chipset < 0xa3 && (op == IR_TEXTURE_GATHER || op == IR_TEXTURE_QUERY_LOD ||
                                target == COMPILER_TARGET_CUBE_ARRAY))
        util_fail(UTIL_LIMIT, "gathers, queries of the level and cube arrays need an nva5");
    lookup.is_cube = target == COMPILER_TARGET_CUBE || target == COMPILER_TARGET_CUBE_ARRAY;
    ir_texture_sources(instr, lookup.sources);
    builder->precision = IR_HIGH;
    if (multisample)
        lookup.texture.target =
            ir_target_is_array(target) ? COMPILER_TARGET_2D_ARRAY : COMPILER_TARGET_2D;
    if (op == IR_TEXTURE_SIZE && multisample) {
        lookup.sources[IR_SOURCE_LOD] = ir_int(builder, 0);
        return ir_ushr(builder, ir_texture(builder, IR_INT, lookup.texture, lookup.sources),
                       sample_shifts(builder, shift, 4));
    }
    if (op == IR_TEXTURE_SIZE || (!multisample && !lookup.is_cube && !ir_target_is_array(target) &&
                                  !lookup.sources[IR_SOURCE_DDX].instr))
        return IR_NONE;

    struct ir_ref *coord = &lookup.sources[IR_SOURCE_COORD];
    unsigned dimensions = ir_target_dimensions(target);
    lookup.coord = ir_channels(*coord, 0, dimensions);
    lookup.layer = coord->count > dimensions ? ir_channel(*coord, dimensions) : IR_NONE;
    if (multisample)
        address_sample(&lookup, shift);
    else if (op != IR_TEXTURE_FETCH)
        prepare_filtering(&lookup);
    *coord =
        ir_vector(builder, 1 + !!lookup.layer.instr, (struct ir_ref[]){lookup.coord, lookup.layer});
    builder->precision = instr->precision;
    return ir_texture(builder, instr->type.base, lookup.texture, lookup.sources);
}

bool nv50_lower_textures(struct ir_shader *shader, const struct compiler_tesla_key *key)
{
    return backend_expand(shader, lower_lookup, key);
}
