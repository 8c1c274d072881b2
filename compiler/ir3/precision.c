/*
 * Chooses the values that live in half registers, so that no conversion is ever an instruction.
 *
 * The sources of an instruction have one size, and most instructions give a result of that size.
 * Sums, products, varyings and texels can narrow their result for nothing. So a value is half if
 * all that it leads to is half, down to a half output. Texture coordinates and most conditions
 * keep their bits that way, which mediump does not promise but programs count on.
 */
#include "compiler/ir3/select.h"

struct link {
    struct link *next;
    uint32_t to;
};

struct sizer {
    struct ir3_selector *selector;
    /* By instruction, and then by output: if this one is full, so are those that it links to. */
    struct link **links;
    bool *full;
    bool *is_color; /* a texel, or a value that is stored */
    UTIL_ARRAY(uint32_t) pending;
};

static void make_full(struct sizer *sizer, uint32_t index)
{
    if (!sizer->full[index])
        UTIL_PUSH(sizer->selector->program->arena, sizer->pending, index);
    sizer->full[index] = true;
}

static void imply(struct sizer *sizer, uint32_t from, uint32_t to)
{
    struct link *link = UTIL_NEW(sizer->selector->program->arena, struct link);
    *link = (struct link){sizer->links[from], to};
    sizer->links[from] = link;
}

static void tie(struct sizer *sizer, uint32_t a, uint32_t b)
{
    imply(sizer, a, b);
    imply(sizer, b, a);
}

static bool narrows(const struct ir_shader *shader, const struct ir_instr *instr)
{
    switch (instr->op) {
    case IR_OP_FADD:
    case IR_OP_FSUB:
    case IR_OP_FMUL:
    case IR_OP_FMAD:
    case IR_OP_B2F:
        return true;
    case IR_OP_LOAD_INPUT:
        return instr->type.base == IR_FLOAT &&
               shader->inputs[instr->port.slot].interpolation != IR_INTERPOLATE_FLAT;
    case IR_OP_TEXTURE:
        return instr->type.base == IR_FLOAT && instr->texture.op == IR_TEXTURE_SAMPLE;
    default:
        return false;
    }
}

/* Its result, rounded, is the result of its rounded sources. */
static bool commutes_with_rounding(enum ir_op op)
{
    return op == IR_OP_FNEG || op == IR_OP_FABS || op == IR_OP_FSAT || op == IR_OP_FMIN ||
           op == IR_OP_FMAX;
}

static void constrain(struct sizer *sizer, const struct ir_instr *instr)
{
    const struct ir_shader *shader = sizer->selector->context->shader;
    bool is_store = instr->op == IR_OP_STORE_OUTPUT, may_narrow = narrows(shader, instr);
    bool keeps_size = commutes_with_rounding(instr->op) && !(instr->flags & IR_EXACT);
    bool compares = instr->op == IR_OP_FLT || instr->op == IR_OP_FGE || instr->op == IR_OP_FEQ ||
                    instr->op == IR_OP_FNE;
    bool half_sources = may_narrow && instr->flags & IR_HALF && instr->op != IR_OP_TEXTURE;
    if (!may_narrow && !keeps_size)
        make_full(sizer, instr->index);

    const struct ir_instr *previous = NULL;
    ir_for_each_source (source, instr) {
        for (unsigned i = 0; i < source->count; i++) {
            const struct ir_instr *origin = pass_origin(ir_channel(*source, i)).instr;
            if (is_store && origin->type.base != IR_FLOAT)
                make_full(sizer, shader->instr_count + instr->port.slot);
            if (sizer->selector->uniforms->is_uniform[origin->index])
                continue;
            if (previous)
                tie(sizer, previous->index, origin->index);
            previous = origin;
            if (is_store)
                tie(sizer, origin->index, shader->instr_count + instr->port.slot);
            else if (keeps_size)
                tie(sizer, origin->index, instr->index);
            else if (half_sources)
                imply(sizer, instr->index, origin->index);
            else if (!compares || !sizer->is_color[origin->index] || !(origin->flags & IR_HALF))
                make_full(sizer, origin->index);
        }
    }
}

/* A comparison of a half colour, as in an alpha test, needs a bound that may be half too. */
static void constrain_bounds(struct sizer *sizer, const struct ir_instr *instr)
{
    if (instr->type.base != IR_BOOL || instr->source_count != 2)
        return;
    for (unsigned i = 0; i < 2; i++) {
        if (!(pass_origin(instr->sources[i]).instr->flags & IR_HALF) &&
            !ir_is_constant(instr->sources[i]))
            make_full(sizer, pass_origin(instr->sources[!i]).instr->index);
    }
}

void ir3_choose_sizes(struct ir3_selector *selector)
{
    const struct ir3_context *context = selector->context;
    const struct ir_shader *shader = context->shader;
    if (shader->stage != COMPILER_FRAGMENT || !context->key->half_targets || context->frugal)
        return;
    uint32_t count = shader->instr_count + shader->output_count;
    struct sizer sizer = {
        .selector = selector,
        .links = UTIL_NEW_ARRAY(context->arena, struct link *, count),
        .is_color = UTIL_NEW_ARRAY(context->arena, bool, count),
        .full = UTIL_NEW_ARRAY(context->arena, bool, count),
    };
    for (uint32_t slot = 0; slot < shader->output_count; slot++) {
        const struct ir_port *port = &shader->outputs[slot];
        if (port->semantic != IR_SEMANTIC_COLOR || port->index >= COMPILER_MAX_TARGETS ||
            !(context->key->half_targets >> port->index & 1))
            make_full(&sizer, shader->instr_count + slot);
    }
    ir_walk (instr, ir_main(shader)) {
        sizer.is_color[instr->index] |= instr->op == IR_OP_TEXTURE;
        for (unsigned i = 0; instr->op == IR_OP_STORE_OUTPUT && i < instr->sources[0].count; i++)
            sizer.is_color[pass_origin(ir_channel(instr->sources[0], i)).instr->index] = true;
    }
    ir_walk (instr, ir_main(shader)) {
        if (instr->op == IR_OP_VECTOR || instr->op == IR_OP_MOV ||
            selector->uniforms->is_uniform[instr->index])
            continue;
        constrain(&sizer, instr);
        constrain_bounds(&sizer, instr);
    }
    while (sizer.pending.count) {
        const struct link *link = sizer.links[sizer.pending.items[--sizer.pending.count]];
        for (; link; link = link->next)
            make_full(&sizer, link->to);
    }
    for (uint32_t i = 0; i < shader->instr_count; i++)
        selector->selected[i].half = !sizer.full[i];
    for (uint32_t slot = 0; slot < shader->output_count; slot++)
        selector->half_outputs[slot] = !sizer.full[shader->instr_count + slot];
}
