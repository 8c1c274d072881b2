/* The table of built-in functions, and their definitions in the IR's arithmetic. */
#include "compiler/glsl/builtin.h"

#include <math.h>

#define DEFINE(name)                                                                               \
    static struct ir_ref emit_##name(struct glsl_emitter *emitter,                                 \
                                     const struct glsl_builtin_call *call)
#define OP(NAME, ...) GLSL_ALU(emitter, NAME, __VA_ARGS__)
#define NUMBER(value) ir_float(&emitter->builder, (float)(value))
#define X (call->arguments[0])
#define Y (call->arguments[1])
#define Z (call->arguments[2])

static struct ir_ref polynomial(struct glsl_emitter *emitter, struct ir_ref x, unsigned count,
                                const float *coefficients)
{
    struct ir_ref sum = NUMBER(coefficients[count - 1]);
    for (unsigned i = count - 1; i--;)
        sum = OP(FMAD, sum, x, NUMBER(coefficients[i]));
    return sum;
}

/* `mirror - value` where the condition holds. */
static struct ir_ref mirror_if(struct glsl_emitter *emitter, struct ir_ref condition, double mirror,
                               struct ir_ref value)
{
    return OP(SELECT, condition, OP(FSUB, NUMBER(mirror), value), value);
}

static struct ir_ref is_negative(struct glsl_emitter *emitter, struct ir_ref x)
{
    return OP(FLT, x, NUMBER(0));
}

/* The angle of (x, y), neither being negative. The series is a minimax fit to atan(t) / t on
 * [0, 1], and the angle is good to about 1e-6. */
static struct ir_ref first_quadrant(struct glsl_emitter *emitter, struct ir_ref y, struct ir_ref x)
{
    static const float series[] = {1,
                                   -0.333316589F,
                                   0.199627022F,
                                   -0.139765722F,
                                   0.0979420769F,
                                   -0.0577732124F,
                                   0.023039871F,
                                   -0.00435533228F};
    struct ir_ref t = OP(FDIV, OP(FMIN, x, y), OP(FMAX, OP(FMAX, x, y), NUMBER(0x1p-126)));
    struct ir_ref ratio = polynomial(emitter, OP(FMUL, t, t), UTIL_COUNT(series), series);
    return mirror_if(emitter, OP(FLT, x, y), M_PI_2, OP(FMUL, t, ratio));
}

/* acos(|x|), by a minimax fit to acos(t) / sqrt(1 - t). It is good to about 1e-6. */
static struct ir_ref acos_of_magnitude(struct glsl_emitter *emitter, struct ir_ref x)
{
    static const float series[] = {(float)M_PI_2, -0.214594231F,  0.0888658586F, -0.0493160721F,
                                   0.0279865492F, -0.0122027963F, 0.00267933638F};
    struct ir_ref t = OP(FABS, x);
    struct ir_ref root = OP(FSQRT, OP(FSUB, NUMBER(1), t));
    return OP(FMUL, root, polynomial(emitter, t, UTIL_COUNT(series), series));
}

DEFINE(asin)
{
    struct ir_ref angle = OP(FSUB, NUMBER(M_PI_2), acos_of_magnitude(emitter, X));
    return mirror_if(emitter, is_negative(emitter, X), 0, angle);
}

DEFINE(acos)
{
    struct ir_ref angle = acos_of_magnitude(emitter, X);
    return mirror_if(emitter, is_negative(emitter, X), M_PI, angle);
}

DEFINE(atan)
{
    struct ir_ref run = call->count == 2 ? OP(FABS, Y) : NUMBER(1);
    struct ir_ref angle = first_quadrant(emitter, OP(FABS, X), run);
    if (call->count == 2)
        angle = mirror_if(emitter, is_negative(emitter, Y), M_PI, angle);
    return mirror_if(emitter, is_negative(emitter, X), 0, angle);
}

DEFINE(radians)
{
    return OP(FMUL, X, NUMBER(M_PI / 180));
}

DEFINE(degrees)
{
    return OP(FMUL, X, NUMBER(180 / M_PI));
}

DEFINE(tan)
{
    struct ir_ref sine = OP(FSIN, X);
    return OP(FDIV, sine, OP(FCOS, X));
}

DEFINE(exp)
{
    return OP(FEXP2, OP(FMUL, X, NUMBER(M_LOG2E)));
}

DEFINE(log)
{
    struct ir_ref binary = OP(FLOG2, X);
    return OP(FMUL, binary, NUMBER(M_LN2));
}

DEFINE(mod)
{
    return OP(FSUB, X, OP(FMUL, Y, OP(FFLOOR, OP(FDIV, X, Y))));
}

DEFINE(clamp)
{
    return OP(FMIN, OP(FMAX, X, Y), Z);
}

DEFINE(step)
{
    return OP(B2F, OP(FGE, Y, X));
}

DEFINE(smoothstep)
{
    struct ir_ref width = OP(FSUB, Y, X);
    struct ir_ref t = OP(FSAT, OP(FDIV, OP(FSUB, Z, X), width));
    struct ir_ref square = OP(FMUL, t, t);
    return OP(FMUL, square, OP(FMAD, t, NUMBER(-2), NUMBER(3)));
}

static struct ir_ref dot(struct glsl_emitter *emitter, struct ir_ref a, struct ir_ref b)
{
    return a.count == 1 ? OP(FMUL, a, b) : OP(FDOT, a, b);
}

static struct ir_ref length(struct glsl_emitter *emitter, struct ir_ref x)
{
    return x.count == 1 ? OP(FABS, x) : OP(FSQRT, OP(FDOT, x, x));
}

DEFINE(dot)
{
    return dot(emitter, X, Y);
}

DEFINE(length)
{
    return length(emitter, X);
}

DEFINE(distance)
{
    return length(emitter, OP(FSUB, X, Y));
}

DEFINE(cross)
{
    static const uint8_t next[] = {1, 2, 0}, last[] = {2, 0, 1};
    struct ir_ref forward = OP(FMUL, ir_swizzle(X, 3, next), ir_swizzle(Y, 3, last));
    return OP(FSUB, forward, OP(FMUL, ir_swizzle(X, 3, last), ir_swizzle(Y, 3, next)));
}

DEFINE(normalize)
{
    return X.count == 1 ? OP(FSIGN, X) : OP(FMUL, X, OP(FRSQ, OP(FDOT, X, X)));
}

DEFINE(faceforward)
{
    struct ir_ref facing = is_negative(emitter, dot(emitter, Z, Y));
    return OP(SELECT, facing, X, OP(FNEG, X));
}

DEFINE(reflect)
{
    struct ir_ref along = dot(emitter, Y, X);
    return OP(FMAD, OP(FMUL, along, NUMBER(-2)), Y, X);
}

DEFINE(refract)
{
    struct ir_ref one = NUMBER(1), cosine = dot(emitter, Y, X);
    struct ir_ref sine_squared = OP(FSUB, one, OP(FMUL, cosine, cosine));
    struct ir_ref k = OP(FSUB, one, OP(FMUL, OP(FMUL, Z, Z), sine_squared));
    struct ir_ref bend = OP(FMUL, OP(FMAD, Z, cosine, OP(FSQRT, k)), Y);
    struct ir_ref refracted = OP(FSUB, OP(FMUL, Z, X), bend);
    struct ir_ref reflected = is_negative(emitter, k);
    return OP(SELECT, reflected, NUMBER(0), refracted);
}

DEFINE(comparison)
{
    return glsl_compare(emitter, call->builtin->op, X, Y);
}

DEFINE(derivative)
{
    return ir_derivative(&emitter->builder, call->builtin->op, X);
}

DEFINE(fwidth)
{
    struct ir_ref across = OP(FABS, ir_derivative(&emitter->builder, IR_OP_DDX_FINE, X));
    return OP(FADD, across, OP(FABS, ir_derivative(&emitter->builder, IR_OP_DDY_FINE, X)));
}

enum {
    VERTEX = 1 << COMPILER_VERTEX,
    FRAGMENT = 1 << COMPILER_FRAGMENT,
    DERIVATIVES = COMPILER_OES_STANDARD_DERIVATIVES,
    TEXTURE_LOD = COMPILER_EXT_SHADER_TEXTURE_LOD,
    PROJECTIVE = GLSL_LOOKUP_PROJECTIVE,
    LOD = GLSL_LOOKUP_LOD,
    GRADIENT = GLSL_LOOKUP_GRADIENT,
};

#define DIRECT(name, signatures, OPCODE) #name, signatures, NULL, IR_OP_##OPCODE, 0, 0
#define DEFINED(name, signatures) #name, signatures, emit_##name, 0, 0, 0
#define COMPARISON(name, signatures, KIND) #name, signatures, emit_comparison, TOKEN_##KIND, 0, 0
#define LOOKUP(name, signatures, ...) #name, signatures, glsl_emit_lookup, __VA_ARGS__

const struct glsl_builtin glsl_builtins[] = {
    {DEFINED(radians, "g=g")},
    {DEFINED(degrees, "g=g")},
    {DIRECT(sin, "g=g", FSIN)},
    {DIRECT(cos, "g=g", FCOS)},
    {DEFINED(tan, "g=g")},
    {DEFINED(asin, "g=g")},
    {DEFINED(acos, "g=g")},
    {DEFINED(atan, "g=g g=gg")},
    {DIRECT(pow, "g=gg", FPOW)},
    {DEFINED(exp, "g=g")},
    {DEFINED(log, "g=g")},
    {DIRECT(exp2, "g=g", FEXP2)},
    {DIRECT(log2, "g=g", FLOG2)},
    {DIRECT(sqrt, "g=g", FSQRT)},
    {DIRECT(inversesqrt, "g=g", FRSQ)},
    {DIRECT(abs, "g=g", FABS)},
    {DIRECT(sign, "g=g", FSIGN)},
    {DIRECT(floor, "g=g", FFLOOR)},
    {DIRECT(ceil, "g=g", FCEIL)},
    {DIRECT(fract, "g=g", FFRACT)},
    {DEFINED(mod, "g=gg g=g1")},
    {DIRECT(min, "g=gg g=g1", FMIN)},
    {DIRECT(max, "g=gg g=g1", FMAX)},
    {DEFINED(clamp, "g=ggg g=g11")},
    {DIRECT(mix, "g=ggg g=gg1", FLERP)},
    {DEFINED(step, "g=gg g=1g")},
    {DEFINED(smoothstep, "g=ggg g=11g")},
    {DEFINED(length, "1=g")},
    {DEFINED(distance, "1=gg")},
    {DEFINED(dot, "1=gg")},
    {DEFINED(cross, "3=33")},
    {DEFINED(normalize, "g=g")},
    {DEFINED(faceforward, "g=ggg")},
    {DEFINED(reflect, "g=gg")},
    {DEFINED(refract, "g=gg1")},
    {DIRECT(matrixCompMult, "m=mm", FMUL)},
    {COMPARISON(lessThan, "b=vv b=ii", LESS)},
    {COMPARISON(lessThanEqual, "b=vv b=ii", LESS_EQUAL)},
    {COMPARISON(greaterThan, "b=vv b=ii", GREATER)},
    {COMPARISON(greaterThanEqual, "b=vv b=ii", GREATER_EQUAL)},
    {COMPARISON(equal, "b=vv b=ii b=bb", EQUAL)},
    {COMPARISON(notEqual, "b=vv b=ii b=bb", NOT_EQUAL)},
    {DIRECT(any, "B=b", BANY)},
    {DIRECT(all, "B=b", BALL)},
    {DIRECT(not, "b=b", BNOT)},

    {LOOKUP(texture2D, "4=S2 4=E2", 0, 0, 0)},
    {LOOKUP(texture2D, "4=S21", 0, FRAGMENT, 0)},
    {LOOKUP(texture2DProj, "4=S3 4=S4 4=E3 4=E4", PROJECTIVE, 0, 0)},
    {LOOKUP(texture2DProj, "4=S31 4=S41", PROJECTIVE, FRAGMENT, 0)},
    {LOOKUP(textureCube, "4=C3", 0, 0, 0)},
    {LOOKUP(textureCube, "4=C31", 0, FRAGMENT, 0)},
    {LOOKUP(texture2DLod, "4=S21", LOD, VERTEX, 0)},
    {LOOKUP(texture2DProjLod, "4=S31 4=S41", PROJECTIVE | LOD, VERTEX, 0)},
    {LOOKUP(textureCubeLod, "4=C31", LOD, VERTEX, 0)},

    {LOOKUP(texture2DLodEXT, "4=S21", LOD, FRAGMENT, TEXTURE_LOD)},
    {LOOKUP(texture2DProjLodEXT, "4=S31 4=S41", PROJECTIVE | LOD, FRAGMENT, TEXTURE_LOD)},
    {LOOKUP(textureCubeLodEXT, "4=C31", LOD, FRAGMENT, TEXTURE_LOD)},
    {LOOKUP(texture2DGradEXT, "4=S222", GRADIENT, 0, TEXTURE_LOD)},
    {LOOKUP(texture2DProjGradEXT, "4=S322 4=S422", PROJECTIVE | GRADIENT, 0, TEXTURE_LOD)},
    {LOOKUP(textureCubeGradEXT, "4=C333", GRADIENT, 0, TEXTURE_LOD)},

    {"dFdx", "g=g", emit_derivative, IR_OP_DDX_FINE, FRAGMENT, DERIVATIVES},
    {"dFdy", "g=g", emit_derivative, IR_OP_DDY_FINE, FRAGMENT, DERIVATIVES},
    {"fwidth", "g=g", emit_fwidth, 0, FRAGMENT, DERIVATIVES},
    {0},
};

const struct ir_ref *glsl_emit_builtin(struct glsl_emitter *emitter,
                                       const struct glsl_expression *node,
                                       const struct ir_ref *const *arguments)
{
    struct glsl_builtin_call call = {.builtin = node->builtin,
                                     .first_type = node->operands[0]->type,
                                     .count = node->operand_count};
    struct ir_ref *result = glsl_new_value(emitter, node->type);
    for (unsigned column = 0; column < node->type->columns; column++) {
        for (unsigned i = 0; i < call.count; i++)
            call.arguments[i] = arguments[i][column];
        result[column] = call.builtin->emit ? call.builtin->emit(emitter, &call)
                                            : glsl_alu(emitter, call.builtin->op, call.arguments);
    }
    return result;
}
