/*
 * Arithmetic, written once for scalars and for vectors of either form. No input gives LLVM's poison
 * or undefined behaviour, and no flag lets it change a result.
 */
#include "compiler/llvm/emitter.h"

#define BINARY(op, a, b) llvm_binary(emitter, LLVM##op, a, b)
#define INTRINSIC(name, ...)                                                                       \
    llvm_intrinsic(emitter, name, (LLVMValueRef[]){__VA_ARGS__},                                   \
                   sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef))
#define ICMP(predicate, a, b) llvm.BuildICmp(emitter->builder, LLVMInt##predicate, a, b, "")
#define FCMP(predicate, a, b) llvm.BuildFCmp(emitter->builder, LLVMReal##predicate, a, b, "")
#define SELECT(predicate, a, b) llvm.BuildSelect(emitter->builder, predicate, a, b, "")
#define INT(model, value) llvm_int_like(emitter, model, value)
#define FLOAT(model, value) llvm_float_like(emitter, model, value)

static LLVMValueRef multiply_add(struct llvm_emitter *emitter, LLVMValueRef a, LLVMValueRef b,
                                 LLVMValueRef c)
{
    return emitter->target->fused ? INTRINSIC("fma", a, b, c) : BINARY(FAdd, BINARY(FMul, a, b), c);
}

static LLVMValueRef minimum(struct llvm_emitter *emitter, LLVMValueRef a, LLVMValueRef b)
{
    return SELECT(FCMP(OLT, a, b), a, b);
}

static LLVMValueRef maximum(struct llvm_emitter *emitter, LLVMValueRef a, LLVMValueRef b)
{
    return SELECT(FCMP(OGT, a, b), a, b);
}

static LLVMValueRef negate(struct llvm_emitter *emitter, LLVMValueRef a)
{
    return llvm.BuildFNeg(emitter->builder, a, "");
}

static LLVMValueRef sign(struct llvm_emitter *emitter, LLVMValueRef a)
{
    LLVMValueRef zero = FLOAT(a, 0);
    LLVMValueRef rest = SELECT(FCMP(OLT, a, zero), FLOAT(a, -1), zero);
    return SELECT(FCMP(OGT, a, zero), FLOAT(a, 1), rest);
}

static LLVMValueRef multiply_high(struct llvm_emitter *emitter, LLVMOpcode extend, LLVMValueRef a,
                                  LLVMValueRef b)
{
    a = llvm_convert(emitter, extend, a, emitter->i64);
    b = llvm_convert(emitter, extend, b, emitter->i64);
    LLVMValueRef high = BINARY(LShr, BINARY(Mul, a, b), INT(a, 32));
    return llvm_convert(emitter, LLVMTrunc, high, emitter->i32);
}

/* LLVM 19 turns a vector's high product by 1 into a shift by 32, and so into any value. */
static LLVMValueRef multiply_high_unsigned(struct llvm_emitter *emitter, LLVMValueRef a,
                                           LLVMValueRef b)
{
    LLVMValueRef is_small = ICMP(ULE, INTRINSIC("umin", a, b), INT(a, 1));
    return SELECT(is_small, INT(a, 0), multiply_high(emitter, LLVMZExt, a, b));
}

/* Vectors have no integer division, nor has ARMv7, but a quotient of doubles is exact enough. */
static LLVMValueRef quotient(struct llvm_emitter *emitter, bool is_signed, LLVMValueRef a,
                             LLVMValueRef b)
{
    if (emitter->target->x86 && (llvm_width(a) == 1 || llvm.IsConstant(b)))
        return llvm_binary(emitter, is_signed ? LLVMSDiv : LLVMUDiv, a, b);
    LLVMTypeRef f64 = llvm.DoubleTypeInContext(emitter->session->context);
    a = llvm_convert(emitter, is_signed ? LLVMSIToFP : LLVMUIToFP, a, f64);
    b = llvm_convert(emitter, is_signed ? LLVMSIToFP : LLVMUIToFP, b, f64);
    return llvm_convert(emitter, is_signed ? LLVMFPToSI : LLVMFPToUI, BINARY(FDiv, a, b),
                        emitter->i32);
}

static LLVMValueRef divide(struct llvm_emitter *emitter, enum ir_op op, LLVMValueRef a,
                           LLVMValueRef b)
{
    bool is_signed = op == IR_OP_IDIV || op == IR_OP_IREM;
    LLVMValueRef by_zero = ICMP(EQ, b, INT(b, 0));
    LLVMValueRef divisor = SELECT(by_zero, INT(b, 1), b), dividend = a;
    if (is_signed) {
        /* -a / 1 cannot overflow. */
        LLVMValueRef negates = ICMP(EQ, b, INT(b, -1));
        divisor = SELECT(negates, INT(b, 1), divisor);
        dividend = SELECT(negates, BINARY(Sub, INT(a, 0), a), a);
    }
    LLVMValueRef result = quotient(emitter, is_signed, dividend, divisor);
    if (op == IR_OP_IREM || op == IR_OP_UREM)
        result = BINARY(Sub, a, BINARY(Mul, result, b));
    return SELECT(by_zero, INT(a, -1), result);
}

static LLVMValueRef shift(struct llvm_emitter *emitter, LLVMOpcode op, LLVMValueRef a,
                          LLVMValueRef b)
{
    return llvm_binary(emitter, op, a, BINARY(And, b, INT(b, 31)));
}

static LLVMValueRef to_unsigned(struct llvm_emitter *emitter, LLVMValueRef a)
{
    LLVMValueRef positive = maximum(emitter, a, FLOAT(a, 0));
    LLVMValueRef limited = minimum(emitter, positive, FLOAT(a, 0x1.fffffep31));
    LLVMValueRef result = llvm_convert(emitter, LLVMFPToUI, limited, emitter->i32);
    return SELECT(FCMP(OGE, a, FLOAT(a, 0x1p32)), INT(result, -1), result);
}

static LLVMValueRef from_boolean(struct llvm_emitter *emitter, LLVMValueRef a, LLVMValueRef one)
{
    one = llvm_splat(emitter, one, llvm_width(a));
    return llvm_select(emitter, a, one, llvm.ConstNull(llvm.TypeOf(one)));
}

static LLVMValueRef to_half(struct llvm_emitter *emitter, LLVMValueRef a)
{
    a = llvm_convert(emitter, LLVMFPTrunc, a, llvm.HalfTypeInContext(emitter->session->context));
    a = llvm_convert(emitter, LLVMBitCast, a, emitter->i16);
    return llvm_convert(emitter, LLVMZExt, a, emitter->i32);
}

static LLVMValueRef from_half(struct llvm_emitter *emitter, LLVMValueRef a)
{
    a = llvm_convert(emitter, LLVMTrunc, a, emitter->i16);
    a = llvm_convert(emitter, LLVMBitCast, a, llvm.HalfTypeInContext(emitter->session->context));
    return llvm_convert(emitter, LLVMFPExt, a, emitter->f32);
}

/* clang-format off */
static LLVMValueRef operate(struct llvm_emitter *emitter, enum ir_op op, LLVMValueRef a,
                            LLVMValueRef b, LLVMValueRef c)
{
    LLVMValueRef no = llvm.ConstNull(emitter->i1);
    switch (op) {
    case IR_OP_SELECT: return llvm_select(emitter, a, b, c);

    case IR_OP_FNEG: return negate(emitter, a);
    case IR_OP_FABS: return INTRINSIC("fabs", a);
    case IR_OP_FSAT: return minimum(emitter, maximum(emitter, a, FLOAT(a, 0)), FLOAT(a, 1));
    case IR_OP_FSIGN: return sign(emitter, a);
    case IR_OP_FFLOOR: return INTRINSIC("floor", a);
    case IR_OP_FCEIL: return INTRINSIC("ceil", a);
    case IR_OP_FTRUNC: return INTRINSIC("trunc", a);
    case IR_OP_FROUND: return INTRINSIC("roundeven", a);
    case IR_OP_FSQRT: return INTRINSIC("sqrt", a);
    case IR_OP_FRCP: return BINARY(FDiv, FLOAT(a, 1), a);
    case IR_OP_FADD: return BINARY(FAdd, a, b);
    case IR_OP_FSUB: return BINARY(FSub, a, b);
    case IR_OP_FMUL: return BINARY(FMul, a, b);
    case IR_OP_FDIV: return BINARY(FDiv, a, b);
    case IR_OP_FMIN: return minimum(emitter, a, b);
    case IR_OP_FMAX: return maximum(emitter, a, b);
    case IR_OP_FMAD: return multiply_add(emitter, a, b, c);
    case IR_OP_FLERP:
        return multiply_add(emitter, b, c, BINARY(FMul, a, BINARY(FSub, FLOAT(c, 1), c)));
    case IR_OP_FLT: return llvm_to_boolean(emitter, FCMP(OLT, a, b));
    case IR_OP_FGE: return llvm_to_boolean(emitter, FCMP(OGE, a, b));
    case IR_OP_FEQ: return llvm_to_boolean(emitter, FCMP(OEQ, a, b));
    case IR_OP_FNE: return llvm_to_boolean(emitter, FCMP(UNE, a, b));

    case IR_OP_INEG: return BINARY(Sub, INT(a, 0), a);
    case IR_OP_IABS: return INTRINSIC("abs", a, no);
    case IR_OP_BIT_COUNT: return INTRINSIC("ctpop", a);
    case IR_OP_BIT_REVERSE: return INTRINSIC("bitreverse", a);
    case IR_OP_HIGHEST_BIT: return BINARY(Sub, INT(a, 31), INTRINSIC("ctlz", a, no));
    case IR_OP_IADD: return BINARY(Add, a, b);
    case IR_OP_ISUB: return BINARY(Sub, a, b);
    case IR_OP_IMUL: return BINARY(Mul, a, b);
    case IR_OP_IMUL_HIGH: return multiply_high(emitter, LLVMSExt, a, b);
    case IR_OP_UMUL_HIGH: return multiply_high_unsigned(emitter, a, b);
    case IR_OP_IDIV:
    case IR_OP_IREM:
    case IR_OP_UDIV:
    case IR_OP_UREM: return divide(emitter, op, a, b);
    case IR_OP_IMIN: return INTRINSIC("smin", a, b);
    case IR_OP_IMAX: return INTRINSIC("smax", a, b);
    case IR_OP_UMIN: return INTRINSIC("umin", a, b);
    case IR_OP_UMAX: return INTRINSIC("umax", a, b);
    case IR_OP_ISHL: return shift(emitter, LLVMShl, a, b);
    case IR_OP_ISHR: return shift(emitter, LLVMAShr, a, b);
    case IR_OP_USHR: return shift(emitter, LLVMLShr, a, b);
    case IR_OP_ILT: return llvm_to_boolean(emitter, ICMP(SLT, a, b));
    case IR_OP_IGE: return llvm_to_boolean(emitter, ICMP(SGE, a, b));
    case IR_OP_ULT: return llvm_to_boolean(emitter, ICMP(ULT, a, b));
    case IR_OP_UGE: return llvm_to_boolean(emitter, ICMP(UGE, a, b));
    case IR_OP_IEQ: return llvm_to_boolean(emitter, ICMP(EQ, a, b));
    case IR_OP_INE: return llvm_to_boolean(emitter, ICMP(NE, a, b));

    case IR_OP_INOT:
    case IR_OP_BNOT: return llvm_not(emitter, a);
    case IR_OP_IAND:
    case IR_OP_BAND: return BINARY(And, a, b);
    case IR_OP_IOR:
    case IR_OP_BOR: return BINARY(Or, a, b);
    case IR_OP_IXOR:
    case IR_OP_BXOR: return BINARY(Xor, a, b);

    case IR_OP_I2F: return llvm_convert(emitter, LLVMSIToFP, a, emitter->f32);
    case IR_OP_U2F: return llvm_convert(emitter, LLVMUIToFP, a, emitter->f32);
    case IR_OP_F2U: return to_unsigned(emitter, a);
    case IR_OP_B2F: return from_boolean(emitter, a, llvm.ConstReal(emitter->f32, 1));
    case IR_OP_B2I: return from_boolean(emitter, a, llvm_int(emitter, 1));
    case IR_OP_TO_BITS: return llvm_convert(emitter, LLVMBitCast, a, emitter->i32);
    case IR_OP_FROM_BITS: return llvm_convert(emitter, LLVMBitCast, a, emitter->f32);
    case IR_OP_TO_HALF: return to_half(emitter, a);
    case IR_OP_FROM_HALF: return from_half(emitter, a);

    default: return llvm_native(emitter, op, a, b);
    }
}
/* clang-format on */

/* Reductions go component by component in every layout, so that they round alike. */
static LLVMValueRef reduce(struct llvm_emitter *emitter, const struct ir_instr *instr,
                           unsigned part)
{
    LLVMValueRef result = NULL;
    for (unsigned i = 0; i < instr->sources[0].count; i++) {
        LLVMValueRef a = llvm_fetch(emitter, ir_channel(instr->sources[0], i), part);
        if (instr->op == IR_OP_FDOT) {
            LLVMValueRef b = llvm_fetch(emitter, ir_channel(instr->sources[1], i), part);
            result = i ? multiply_add(emitter, a, b, result) : BINARY(FMul, a, b);
        } else {
            LLVMOpcode op = instr->op == IR_OP_BALL ? LLVMAnd : LLVMOr;
            result = i ? llvm_binary(emitter, op, result, a) : a;
        }
    }
    return result;
}

static LLVMValueRef compute(struct llvm_emitter *emitter, const struct ir_instr *instr,
                            unsigned part)
{
    LLVMValueRef sources[3] = {0};
    for (unsigned i = 0; i < instr->source_count; i++)
        sources[i] = llvm_fetch(emitter, instr->sources[i], part);
    LLVMValueRef result = operate(emitter, instr->op, sources[0], sources[1], sources[2]);
    if (!result)
        util_fail(UTIL_INTERNAL, "`%s` was not lowered", ir_op_infos[instr->op].name);
    return result;
}

void llvm_emit_arithmetic(struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    util_for_each_bit (part, llvm_parts(emitter, instr)) {
        llvm_define(emitter, instr, part,
                    ir_has(instr, IR_REDUCES) ? reduce(emitter, instr, part)
                                              : compute(emitter, instr, part));
    }
}
