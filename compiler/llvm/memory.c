/*
 * Loads and stores, and variables. A variable is rows of one word for each lane, by element and
 * then by component, so a uniform index reaches whole vectors.
 */
#include "compiler/llvm/emitter.h"

#include <string.h>

enum { WORD_BYTES = 4 };

static LLVMValueRef advance(struct llvm_emitter *emitter, LLVMValueRef pointer, LLVMValueRef bytes)
{
    if (llvm.IsNull(bytes))
        return pointer;
    return llvm.BuildGEP2(emitter->builder, emitter->i8, pointer, &bytes, 1, "");
}

static LLVMValueRef advance_by(struct llvm_emitter *emitter, LLVMValueRef pointer, int32_t bytes)
{
    return advance(emitter, pointer, llvm_int(emitter, bytes));
}

static LLVMValueRef load(struct llvm_emitter *emitter, LLVMTypeRef type, LLVMValueRef address,
                         bool constant)
{
    static const char invariant[] = "invariant.load";
    LLVMContextRef context = emitter->session->context;
    LLVMValueRef value = llvm.BuildLoad2(emitter->builder, type, address, "");
    llvm.SetAlignment(value, 1);
    if (constant) {
        llvm.SetMetadata(value, llvm.GetMDKindIDInContext(context, invariant, strlen(invariant)),
                         llvm.MDNodeInContext(context, NULL, 0));
    }
    return value;
}

static void store(struct llvm_emitter *emitter, LLVMValueRef value, LLVMValueRef address)
{
    llvm.SetAlignment(llvm.BuildStore(emitter->builder, value, address), 1);
}

/* The memory is this thread's, and a blend is much faster than AMD's masked store. */
static void store_masked(struct llvm_emitter *emitter, LLVMValueRef value, LLVMValueRef address,
                         LLVMValueRef mask)
{
    if (mask)
        value =
            llvm_select(emitter, mask, value, load(emitter, llvm.TypeOf(value), address, false));
    store(emitter, value, address);
}

/* One address for each lane. Offsets leave the vector in pairs, which halves the slow moves. */
static void lane_addresses(struct llvm_emitter *emitter, LLVMValueRef base, LLVMValueRef offsets,
                           LLVMValueRef addresses[IR_MAX_LANES])
{
    LLVMValueRef pairs =
        llvm_bitcast(emitter, offsets, llvm.VectorType(emitter->i64, emitter->lanes / 2));
    for (unsigned lane = 0; lane < emitter->lanes; lane += 2) {
        LLVMValueRef pair = llvm_extract(emitter, pairs, lane / 2);
        LLVMValueRef high = llvm_binary(emitter, LLVMAShr, pair, llvm_int_like(emitter, pair, 32));
        addresses[lane] =
            advance(emitter, base, llvm_convert(emitter, LLVMTrunc, pair, emitter->i32));
        addresses[lane + 1] = advance(emitter, base, high);
    }
}

static LLVMValueRef hardware_gather(struct llvm_emitter *emitter, LLVMValueRef base,
                                    LLVMValueRef offsets)
{
    LLVMTypeRef words = llvm.TypeOf(offsets);
    bool wide = emitter->lanes == 16;
    LLVMValueRef all = llvm.ConstAllOnes(wide ? llvm_shaped(emitter->i1, offsets) : words);
    LLVMValueRef arguments[] = {llvm.ConstNull(words), base, offsets, all,
                                llvm.ConstInt(wide ? emitter->i32 : emitter->i8, 1, false)};
    const char *name = wide                  ? "llvm.x86.avx512.mask.gather.dpi.512"
                       : emitter->lanes == 8 ? "llvm.x86.avx2.gather.d.d.256"
                                             : "llvm.x86.avx2.gather.d.d";
    return llvm_call(emitter, name, words, arguments, UTIL_COUNT(arguments));
}

/* Loads one element of a vector from each address, in the order given. */
static LLVMValueRef load_elements(struct llvm_emitter *emitter, LLVMTypeRef element,
                                  const LLVMValueRef *addresses, unsigned count, bool constant)
{
    LLVMValueRef vector = llvm.GetPoison(llvm.VectorType(element, count));
    for (unsigned i = 0; i < count; i++)
        vector = llvm_insert(emitter, vector, load(emitter, element, addresses[i], constant), i);
    return vector;
}

static bool gathers_in_hardware(const struct llvm_emitter *emitter)
{
    return emitter->target->fast_gather && emitter->lanes <= emitter->target->native_lanes;
}

static LLVMValueRef gather_variable(struct llvm_emitter *emitter, LLVMValueRef base,
                                    LLVMValueRef offsets)
{
    if (gathers_in_hardware(emitter))
        return hardware_gather(emitter, base, offsets);
    LLVMValueRef addresses[IR_MAX_LANES];
    lane_addresses(emitter, base, offsets, addresses);
    return load_elements(emitter, emitter->i32, addresses, emitter->lanes, false);
}

/* Two vectors take the first and the last two lanes of each quad, and one shuffle parts them. */
static void gather_pairs(struct llvm_emitter *emitter, const struct ir_instr *instr,
                         const LLVMValueRef *addresses)
{
    static const uint8_t patterns[2][4] = {{0, 2, 4, 6}, {1, 3, 5, 7}};
    LLVMTypeRef type = llvm_part_type(emitter, instr->type.base, LLVM_CHANNEL);
    LLVMValueRef halves[2];
    for (unsigned half = 0; half < 2; half++) {
        LLVMValueRef chosen[IR_MAX_LANES / 2];
        for (unsigned i = 0; i < emitter->lanes / 2; i++)
            chosen[i] = addresses[i / 2 * 4 + half * 2 + i % 2];
        LLVMTypeRef pair = llvm.DoubleTypeInContext(emitter->session->context);
        halves[half] = llvm_bitcast(
            emitter, load_elements(emitter, pair, chosen, emitter->lanes / 2, true), type);
    }
    for (unsigned i = 0; i < 2; i++) {
        llvm_define(emitter, instr, LLVM_CHANNEL + i,
                    llvm_shuffle_quads(emitter, halves[0], halves[1], patterns[i]));
    }
}

/* Memory holds pixels already. A use that wants channels transposes them. */
static void gather_pixels(struct llvm_emitter *emitter, const struct ir_instr *instr,
                          const LLVMValueRef *addresses)
{
    LLVMTypeRef type = llvm.VectorType(llvm_part_type(emitter, instr->type.base, LLVM_SCALAR), 4);
    for (unsigned pixel = 0; pixel < 4; pixel++) {
        LLVMValueRef quads[IR_MAX_LANES / 4];
        for (unsigned i = 0; i < emitter->lanes / 4; i++)
            quads[i] = load(emitter, type, addresses[4 * i + pixel], true);
        llvm_define(emitter, instr, LLVM_PIXEL + pixel,
                    llvm_concatenate(emitter, quads, emitter->lanes / 4));
    }
}

/* Where the first component of a variable's element is. `offsets` is NULL if that is one row. */
struct place {
    LLVMValueRef base, offsets;
};

static struct place find_element(struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    const struct ir_variable *variable = instr->variable;
    LLVMValueRef scratch = llvm.GetParam(emitter->function, 2);
    uint32_t start = emitter->variable_offsets[variable->index];
    bool divergent = llvm_divergence(emitter->facts, instr->sources[0]);
    LLVMValueRef index = llvm_fetch(emitter, instr->sources[0], divergent ? LLVM_CHANNEL : 0);
    uint32_t stride = variable->type.count * emitter->lanes * WORD_BYTES;
    if (instr->flags & IR_KEEP) {
        index = llvm_convert(emitter, LLVMZExt, index, emitter->i64);
        start += emitter->batch_offset;
        stride = emitter->batch_stride;
    } else {
        LLVMValueRef both[] = {index, llvm_int_like(emitter, index, variable->length - 1)};
        index = llvm_intrinsic(emitter, "umin", both, 2);
    }
    LLVMValueRef offset =
        llvm_binary(emitter, LLVMMul, index, llvm_int_like(emitter, index, stride));
    if (!divergent)
        return (struct place){advance_by(emitter, advance(emitter, scratch, offset), start), NULL};
    uint32_t columns[IR_MAX_LANES];
    for (unsigned lane = 0; lane < emitter->lanes; lane++)
        columns[lane] = start + lane * WORD_BYTES;
    LLVMValueRef column = llvm_int_vector(emitter, columns, emitter->lanes);
    return (struct place){scratch, llvm_binary(emitter, LLVMAdd, offset, column)};
}

/* Offsets that an earlier phase left in memory are read from there, one by one. */
static void load_addresses(struct llvm_emitter *emitter, LLVMValueRef base, struct ir_ref offsets,
                           LLVMValueRef addresses[IR_MAX_LANES])
{
    const struct ir_instr *origin = llvm_origin(offsets, 0).instr;
    if (origin->op != IR_OP_LOAD_VARIABLE || !(origin->flags & IR_KEEP)) {
        lane_addresses(emitter, base, llvm_channel(emitter, offsets, 0), addresses);
        return;
    }
    LLVMValueRef row = find_element(emitter, origin).base;
    for (unsigned lane = 0; lane < emitter->lanes; lane++) {
        LLVMValueRef word = advance_by(emitter, row, lane * WORD_BYTES);
        addresses[lane] = advance(emitter, base, load(emitter, emitter->i32, word, false));
    }
}

static LLVMValueRef base_address(struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    return advance_by(emitter, llvm_fetch(emitter, instr->sources[0], 0), instr->memory.offset);
}

/* The constant is added last, where it becomes the instruction's displacement. */
static LLVMValueRef uniform_address(struct llvm_emitter *emitter, const struct ir_instr *instr,
                                    int32_t extra)
{
    LLVMValueRef pointer = llvm_fetch(emitter, instr->sources[0], 0);
    pointer = advance(emitter, pointer, llvm_fetch(emitter, instr->sources[1], 0));
    return advance_by(emitter, pointer, (int32_t)((uint32_t)instr->memory.offset + extra));
}

static void emit_load(struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    const struct llvm_facts *facts = &emitter->facts[instr->index];
    if (!facts->divergent) {
        LLVMTypeRef type = llvm_part_type(emitter, instr->type.base, LLVM_SCALAR);
        util_for_each_bit (i, facts->used) {
            LLVMValueRef address = uniform_address(emitter, instr, i * WORD_BYTES);
            llvm_define(emitter, instr, LLVM_SCALAR + i, load(emitter, type, address, true));
        }
        return;
    }
    LLVMValueRef base = base_address(emitter, instr), addresses[IR_MAX_LANES] = {0};
    unsigned first = (unsigned)__builtin_ctz(facts->used);
    if (facts->used != 1u << first) {
        load_addresses(emitter, base, instr->sources[1], addresses);
        (facts->used < 1 << 2 ? gather_pairs : gather_pixels)(emitter, instr, addresses);
        return;
    }
    LLVMValueRef words;
    base = advance_by(emitter, base, first * WORD_BYTES);
    if (gathers_in_hardware(emitter)) {
        words = hardware_gather(emitter, base, llvm_channel(emitter, instr->sources[1], 0));
    } else {
        load_addresses(emitter, base, instr->sources[1], addresses);
        words = load_elements(emitter, emitter->i32, addresses, emitter->lanes, true);
    }
    llvm_define(
        emitter, instr, LLVM_CHANNEL + first,
        llvm_bitcast(emitter, words, llvm_part_type(emitter, instr->type.base, LLVM_CHANNEL)));
}

static LLVMValueRef load_rows(struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    unsigned width = emitter->lanes == 4 ? 2 : 4, height = emitter->lanes / width;
    LLVMValueRef address = uniform_address(emitter, instr, 0), rows[4];
    for (unsigned y = 0; y < height; y++) {
        rows[y] = load(emitter, llvm.VectorType(emitter->i32, width), address, true);
        address = advance(emitter, address, llvm_fetch(emitter, instr->sources[2], 0));
    }
    uint32_t indices[IR_MAX_LANES];
    for (unsigned lane = 0; lane < emitter->lanes; lane++) {
        unsigned x = (lane & 1) | (lane >> 1 & 2), y = (lane >> 1 & 1) | (lane >> 2 & 2);
        indices[lane] = y * width + x;
    }
    return llvm_shuffle(emitter, llvm_concatenate(emitter, rows, height), NULL, indices,
                        emitter->lanes);
}

static void load_variable(struct llvm_emitter *emitter, const struct ir_instr *instr)
{
    struct place place = find_element(emitter, instr);
    if (!emitter->facts[instr->index].divergent) {
        LLVMTypeRef scalar = llvm_part_type(emitter, instr->type.base, LLVM_SCALAR);
        llvm_define(emitter, instr, LLVM_SCALAR, load(emitter, scalar, place.base, false));
        return;
    }
    LLVMTypeRef words = llvm_part_type(emitter, IR_INT, LLVM_CHANNEL);
    LLVMTypeRef type = llvm_part_type(emitter, instr->type.base, LLVM_CHANNEL);
    util_for_each_bit (i, emitter->facts[instr->index].used) {
        LLVMValueRef row = advance_by(emitter, place.base, i * emitter->lanes * WORD_BYTES);
        LLVMValueRef value = place.offsets ? gather_variable(emitter, row, place.offsets)
                                           : load(emitter, words, row, false);
        if (instr->type.base == IR_BOOL && type != words)
            value = llvm_to_predicate(emitter, value);
        llvm_define(emitter, instr, LLVM_CHANNEL + i, llvm_bitcast(emitter, value, type));
    }
}

static void store_variable(struct llvm_emitter *emitter, const struct ir_instr *instr,
                           LLVMValueRef mask)
{
    struct place place = find_element(emitter, instr);
    if (instr->flags & IR_KEEP && !llvm_divergence(emitter->facts, instr->sources[1])) {
        store(emitter, llvm_fetch(emitter, instr->sources[1], LLVM_SCALAR), place.base);
        return;
    }
    for (unsigned i = 0; i < instr->sources[1].count; i++) {
        LLVMValueRef row = advance_by(emitter, place.base, i * emitter->lanes * WORD_BYTES);
        LLVMValueRef value = llvm_channel(emitter, instr->sources[1], i);
        bool bits = instr->variable->type.base == IR_BOOL && emitter->target->predicates;
        value = llvm_convert(emitter, bits ? LLVMSExt : LLVMBitCast, value, emitter->i32);
        if (!place.offsets) {
            store_masked(emitter, value, row, mask);
            continue;
        }
        if (mask)
            value = llvm_select(emitter, mask, value, gather_variable(emitter, row, place.offsets));
        LLVMValueRef addresses[IR_MAX_LANES];
        lane_addresses(emitter, row, place.offsets, addresses);
        for (unsigned lane = 0; lane < emitter->lanes; lane++)
            store(emitter, llvm_extract(emitter, value, lane), addresses[lane]);
    }
}

void llvm_emit_memory(struct llvm_emitter *emitter, const struct ir_instr *instr, LLVMValueRef mask)
{
    switch (instr->op) {
    case IR_OP_LOAD:
        emit_load(emitter, instr);
        break;
    case IR_OP_LOAD_ROWS:
        llvm_define(emitter, instr, LLVM_CHANNEL,
                    llvm_bitcast(emitter, load_rows(emitter, instr),
                                 llvm_part_type(emitter, instr->type.base, LLVM_CHANNEL)));
        break;
    case IR_OP_LOAD_LANES:
        llvm_define(emitter, instr, LLVM_CHANNEL,
                    load(emitter, llvm_part_type(emitter, instr->type.base, LLVM_CHANNEL),
                         uniform_address(emitter, instr, 0), false));
        break;
    case IR_OP_STORE_LANES: {
        LLVMValueRef value = llvm_channel(emitter, instr->sources[2], 0);
        store_masked(emitter, value, uniform_address(emitter, instr, 0), mask);
        break;
    }
    case IR_OP_LOAD_VARIABLE:
        load_variable(emitter, instr);
        break;
    default:
        store_variable(emitter, instr, mask);
    }
}
