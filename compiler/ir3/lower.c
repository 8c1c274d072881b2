/* The order of the lowerings, and the arithmetic that Adreno lacks. */
#include "compiler/backend/expand.h"
#include "compiler/ir3/compile.h"
#include "compiler/passes/passes.h"

#include <math.h>

/* Selects beat the address register, and its nine slots of delay, only up to here. */
enum { LONGEST_SELECTED_ARRAY = 2 };

/* The hardware is accurate only from -pi to pi (Mesa's ir3_nir_trig.py). */
static struct ir_ref reduce_angle(struct ir_builder *builder, struct ir_ref angle)
{
    struct ir_ref turns = ir_fmul(builder, angle, ir_float(builder, (float)(0.5 / M_PI)));
    turns = ir_fround(builder, turns);
    return ir_fmad(builder, turns, ir_float(builder, (float)(-2 * M_PI)), angle);
}

static struct ir_ref expansion(struct ir_builder *builder, const struct ir_instr *instr,
                               const void *data UTIL_UNUSED)
{
    if (instr->op == IR_OP_FSIN)
        return ir_fsin(builder, reduce_angle(builder, instr->sources[0]));
    if (instr->op == IR_OP_FCOS)
        return ir_fcos(builder, reduce_angle(builder, instr->sources[0]));
    return backend_common_expansion(builder, instr);
}

/* a4xx has no sam.p, and on a3xx it fails for 3D textures (Mesa's ir3_nir.c). */
static bool hardware_projects(const struct ir_shader *shader, unsigned generation)
{
    ir_walk (instr, ir_main(shader)) {
        const struct ir_texture *texture = &instr->texture;
        if (instr->op == IR_OP_TEXTURE && texture->sources[IR_SOURCE_PROJECTOR] >= 0 &&
            (generation != 3 || texture->sources[IR_SOURCE_DDX] >= 0 ||
             (texture->target != COMPILER_TARGET_2D &&
              texture->target != COMPILER_TARGET_RECTANGLE)))
            return false;
    }
    return true;
}

void ir3_lower(struct ir_shader *shader, unsigned generation, unsigned level,
               const struct compiler_options *options)
{
    if (!hardware_projects(shader, generation))
        PASS_RUN(shader, options, pass_lower_projection);
    backend_lower_to_scalars(shader, expansion, LONGEST_SELECTED_ARRAY, level, options);
}
