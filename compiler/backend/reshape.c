/*
 * Forms that suit a processor with vectors, and not a GPU that runs one word at a time:
 *
 * - A uniform added to a sum of products. Added first, it turns the first product into a
 *   multiply-add, and is no instruction of its own.
 * - A high power, which the optimiser made a chain of products. Each waits for the last, and a
 *   logarithm and an exponential are done sooner.
 * - A chain of four booleans. As two pairs, it waits once less.
 *
 * None looks at how often a value is used, so a position is the same in the binning shader.
 */
#include "compiler/backend/reshape.h"

#include "compiler/passes/range.h"

enum { MAX_TERMS = 4, SHORTEST_POWER_CHAIN = 5, MAX_EXPONENT = 1 << 12 };

struct facts {
    bool uniform;
    /* The value is base^exponent, through a chain of `depth` products. */
    struct ir_ref base;
    uint32_t exponent, depth;
};

struct reshaper {
    struct ir_shader *shader;
    struct pass_table facts;
    struct pass_ranges ranges;
};

static struct facts *facts_of(struct reshaper *reshaper, const struct ir_instr *instr)
{
    return pass_table_entry(&reshaper->facts, instr);
}

static bool is_loose(const struct ir_instr *instr, enum ir_op op)
{
    return instr->op == op && instr->type.count == 1 && !(instr->flags & IR_EXACT);
}

static bool add_uniform_first(struct reshaper *reshaper, struct ir_instr *sum, unsigned side)
{
    const struct ir_instr *terms[MAX_TERMS] = {sum->sources[!side].instr};
    unsigned count = 1;
    if (!facts_of(reshaper, sum->sources[side].instr)->uniform ||
        facts_of(reshaper, terms[0])->uniform)
        return false;
    for (; count < MAX_TERMS && is_loose(terms[count - 1], IR_OP_FMAD); count++)
        terms[count] = terms[count - 1]->sources[2].instr;
    if (!is_loose(terms[count - 1], IR_OP_FMUL))
        return false;

    struct ir_builder builder = ir_builder_before(reshaper->shader, sum);
    struct ir_ref total = sum->sources[side];
    while (count--) {
        builder.precision = UTIL_MIN(sum->precision, terms[count]->precision);
        builder.flags = sum->flags & terms[count]->flags;
        total = ir_fmad(&builder, terms[count]->sources[0], terms[count]->sources[1], total);
    }
    ir_replace(sum, total);
    return true;
}

static struct facts as_power(struct reshaper *reshaper, struct ir_ref value)
{
    struct facts facts = *facts_of(reshaper, value.instr);
    return facts.depth ? facts : (struct facts){.base = value, .exponent = 1};
}

/* Each product of a chain may be replaced. Those that only fed the next are then dead. */
static bool shorten_power(struct reshaper *reshaper, struct ir_instr *product)
{
    struct facts a = as_power(reshaper, product->sources[0]);
    struct facts b = as_power(reshaper, product->sources[1]);
    struct facts power = {false, a.base, a.exponent + b.exponent, UTIL_MAX(a.depth, b.depth) + 1};
    if (!ir_ref_equal(a.base, b.base) || power.exponent > MAX_EXPONENT)
        return false;
    if (product->op == IR_OP_FMUL)
        *facts_of(reshaper, product) = power;
    if (power.depth < SHORTEST_POWER_CHAIN ||
        (power.exponent % 2 && !(pass_range_of(&reshaper->ranges, power.base, 0).low >= 0)))
        return false;
    struct ir_builder builder = ir_builder_before(reshaper->shader, product);
    struct ir_ref logarithm = ir_flog2(&builder, ir_fabs(&builder, power.base));
    struct ir_ref value =
        ir_fexp2(&builder, ir_fmul(&builder, logarithm, ir_float(&builder, (float)power.exponent)));
    *facts_of(reshaper, value.instr) = power;
    ir_replace(product,
               product->op == IR_OP_FMUL ? value : ir_fadd(&builder, value, product->sources[2]));
    return true;
}

static bool pair_booleans(struct reshaper *reshaper, struct ir_instr *last)
{
    const struct ir_instr *middle = last->sources[0].instr;
    if (middle->op != last->op || middle->type.count != 1 ||
        middle->sources[0].instr->op != last->op || last->sources[1].instr->op == last->op ||
        middle->sources[1].instr->op == last->op)
        return false;
    struct ir_builder builder = ir_builder_before(reshaper->shader, last);
    last->sources[1] =
        ir_alu(&builder, last->op, (struct ir_ref[3]){middle->sources[1], last->sources[1]});
    last->sources[0] = middle->sources[0];
    return true;
}

bool backend_reshape_arithmetic(struct ir_shader *shader)
{
    struct reshaper reshaper = {.shader = shader,
                                .facts = {.arena = shader->arena, .size = sizeof(struct facts)}};
    pass_ranges_init(&reshaper.ranges, shader->arena);
    bool changed = false;
    ir_walk (instr, ir_main(shader)) {
        bool uniform =
            instr->op == IR_OP_CONSTANT || instr->op == IR_OP_LOAD_UNIFORM || ir_has(instr, IR_ALU);
        ir_for_each_source (source, instr) {
            *source = pass_origin(*source);
            uniform = uniform && facts_of(&reshaper, source->instr)->uniform;
        }
        facts_of(&reshaper, instr)->uniform = uniform;
        if (!uniform && is_loose(instr, IR_OP_FADD))
            changed |=
                add_uniform_first(&reshaper, instr, 0) || add_uniform_first(&reshaper, instr, 1);
        else if (!uniform && (is_loose(instr, IR_OP_FMUL) || is_loose(instr, IR_OP_FMAD)))
            changed |= shorten_power(&reshaper, instr);
        else if (!uniform && (is_loose(instr, IR_OP_BAND) || is_loose(instr, IR_OP_BOR)))
            changed |= pair_booleans(&reshaper, instr);
    }
    return changed;
}
