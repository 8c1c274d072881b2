/* The order of the lowerings, and the arithmetic that Tesla lacks. */
#include "compiler/backend/expand.h"
#include "compiler/backend/placement.h"
#include "compiler/nv50/compile.h"
#include "compiler/passes/edit.h"
#include "compiler/passes/passes.h"

/* Local memory is not cached, so selects beat it for this many elements. */
enum { LONGEST_SELECTED_ARRAY = 4, UNIFORM_SEARCH_DEPTH = 4 };

static const uint32_t bit_groups[] = {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff};

/* Each round adds or swaps neighbouring groups of bits, twice as wide as in the last. */
static struct ir_ref fold_bits(struct ir_builder *builder, struct ir_ref value, bool reverses)
{
    for (unsigned i = 0; i < UTIL_COUNT(bit_groups); i++) {
        struct ir_ref mask = ir_int(builder, bit_groups[i]), width = ir_int(builder, 1 << i);
        struct ir_ref low = ir_iand(builder, value, mask);
        struct ir_ref high = ir_iand(builder, ir_ushr(builder, value, width), mask);
        value = ir_iadd(builder, high, reverses ? ir_ishl(builder, low, width) : low);
    }
    return value;
}

/* With the bit below the highest cleared, the conversion cannot round up to the next exponent. */
static struct ir_ref highest_bit(struct ir_builder *builder, struct ir_ref value)
{
    struct ir_ref below = ir_inot(builder, ir_ushr(builder, value, ir_int(builder, 1)));
    struct ir_ref bits = ir_to_bits(builder, ir_u2f(builder, ir_iand(builder, value, below)));
    struct ir_ref exponent = ir_ushr(builder, bits, ir_int(builder, 23));
    exponent = ir_iadd(builder, exponent, ir_int(builder, -127));
    return ir_imax(builder, exponent, ir_int(builder, -1));
}

static bool looks_uniform(struct ir_ref value, unsigned depth)
{
    const struct ir_instr *instr = pass_origin(value).instr;
    if (!depth || (instr->op != IR_OP_LOAD_UNIFORM && !ir_has(instr, IR_ALU)))
        return instr->op == IR_OP_CONSTANT;
    ir_for_each_source (source, instr) {
        if (!looks_uniform(*source, depth - 1))
            return false;
    }
    return true;
}

/* Every form gives the ends exactly. An instruction reads one constant, so the shortest depends on
 * which sources are uniform. */
static struct ir_ref blend(struct ir_builder *builder, const struct ir_instr *instr)
{
    const struct ir_ref *in = instr->sources;
    if (!looks_uniform(in[2], UNIFORM_SEARCH_DEPTH) && !looks_uniform(in[0], UNIFORM_SEARCH_DEPTH))
        return backend_common_expansion(builder, instr);
    struct ir_ref weights[2] = {ir_fsub(builder, ir_float(builder, 1), in[2]), in[2]};
    unsigned first =
        looks_uniform(in[2], UNIFORM_SEARCH_DEPTH) && looks_uniform(in[1], UNIFORM_SEARCH_DEPTH);
    return ir_fmad(builder, in[!first], weights[!first],
                   ir_fmul(builder, in[first], weights[first]));
}

static struct ir_ref expansion(struct ir_builder *builder, const struct ir_instr *instr,
                               const void *data UTIL_UNUSED)
{
    switch (instr->op) {
    case IR_OP_FSQRT:
        return ir_frcp(builder, ir_frsq(builder, instr->sources[0]));
    case IR_OP_FLERP:
        return blend(builder, instr);
    case IR_OP_BIT_COUNT:
    case IR_OP_BIT_REVERSE:
        builder->precision = IR_HIGH;
        return fold_bits(builder, instr->sources[0], instr->op == IR_OP_BIT_REVERSE);
    case IR_OP_HIGHEST_BIT:
        return highest_bit(builder, instr->sources[0]);
    default:
        return backend_common_expansion(builder, instr);
    }
}

void nv50_lower(struct ir_shader *shader, const struct compiler_tesla_key *key, unsigned level,
                const struct compiler_options *options)
{
    PASS_RUN(shader, options, pass_lower_projection);
    PASS_RUN(shader, options, nv50_lower_textures, key);
    backend_lower_to_scalars(shader, expansion, LONGEST_SELECTED_ARRAY, level, options);
    if (level >= 1)
        PASS_RUN(shader, options, backend_sink);
}
