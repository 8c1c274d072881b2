/* The IR arrives optimised, so LLVM only turns slots into phis and generates code. */
#include "compiler/llvm/compile.h"

#include "compiler/llvm/emitter.h"
#include "compiler/llvm/phases.h"
#include "util/error.h"
#include "util/log.h"
#include "util/thread.h"

#include <stdio.h>
#include <string.h>

/* Past these a kernel is interpreted. LLVM cannot report that its memory ran out. */
enum { MAX_SCRATCH_BYTES = 1 << 30, MAX_COST = 200000 };

/* LLVM recurses along chains of values, with some hundred bytes of stack for each instruction, and
 * the caller may have little. So all but small kernels get a stack of their own. */
enum { SMALL_KERNEL = 512, STACK_BYTES = 8 << 20, STACK_BYTES_PER_INSTRUCTION = 256 };

struct compilation {
    struct llvm_request *request;
    struct llvm_session session;
    struct util_error *error;
    bool compiled;
};

static void add_attribute(struct llvm_emitter *emitter, int place, const char *name,
                          const char *value)
{
    LLVMContextRef context = emitter->session->context;
    llvm.AddAttributeAtIndex(
        emitter->function, (LLVMAttributeIndex)place,
        value ? llvm.CreateStringAttribute(context, name, strlen(name), value, strlen(value))
              : llvm.CreateEnumAttribute(context,
                                         llvm.GetEnumAttributeKindForName(name, strlen(name)), 0));
}

static void begin_function(struct llvm_emitter *emitter)
{
    LLVMContextRef context = emitter->session->context;
    emitter->i1 = llvm.IntTypeInContext(context, 1);
    emitter->i8 = llvm.IntTypeInContext(context, 8);
    emitter->i16 = llvm.IntTypeInContext(context, 16);
    emitter->i32 = llvm.IntTypeInContext(context, 32);
    emitter->i64 = llvm.IntTypeInContext(context, 64);
    emitter->f32 = llvm.FloatTypeInContext(context);
    emitter->pointer = llvm.PointerTypeInContext(context, 0);

    LLVMTypeRef parameters[] = {emitter->pointer, emitter->pointer, emitter->pointer};
    LLVMTypeRef type = llvm.FunctionType(emitter->i32, parameters, UTIL_COUNT(parameters), false);
    emitter->function = llvm.AddFunction(emitter->session->module, "kernel", type);
    add_attribute(emitter, UTIL_COUNT(parameters), "noalias", NULL);
    add_attribute(emitter, LLVMAttributeFunctionIndex, "nounwind", NULL);
    add_attribute(emitter, LLVMAttributeFunctionIndex, "no-jump-tables", "true");
    /* Without a frame pointer LLVM does not align the stack, and spills straddle cache lines. */
    add_attribute(emitter, LLVMAttributeFunctionIndex, "frame-pointer", "all");
    add_attribute(emitter, LLVMAttributeFunctionIndex, "probe-stack", "inline-asm");
    if (emitter->target->isa == COMPILER_ISA_AVX512)
        add_attribute(emitter, LLVMAttributeFunctionIndex, "prefer-vector-width", "512");

    emitter->entry = llvm.AppendBasicBlockInContext(context, emitter->function, "");
    llvm.PositionBuilderAtEnd(emitter->builder, emitter->entry);
}

static bool is_access(const struct ir_instr *instr)
{
    return instr->op == IR_OP_LOAD_VARIABLE || instr->op == IR_OP_STORE_VARIABLE;
}

/* Returns the bytes of the shader's own variables. */
static uint32_t place_arrays(struct llvm_emitter *emitter, const struct ir_shader *kernel)
{
    bool *placed = UTIL_NEW_ARRAY(emitter->arena, bool, kernel->variables.count);
    uint64_t size = 0;
    ir_walk (instr, ir_main(kernel)) {
        if (!is_access(instr) || instr->flags & IR_KEEP || placed[instr->variable->index])
            continue;
        const struct ir_variable *variable = instr->variable;
        placed[variable->index] = true;
        emitter->variable_offsets[variable->index] = (uint32_t)size;
        size += (uint64_t)variable->length * variable->type.count * emitter->lanes * 4;
        if (size > MAX_SCRATCH_BYTES)
            util_fail(UTIL_LIMIT, "the shader's arrays need more than %d bytes", MAX_SCRATCH_BYTES);
    }
    return (uint32_t)size;
}

/*
 * The variables between phases share one record for each element, so that they spread over the
 * cache's sets. A row is used again once the phase that last reads it is over. Returns the record's
 * bytes.
 */
static uint32_t place_record(struct llvm_emitter *emitter, const struct ir_shader *kernel)
{
    uint32_t count = kernel->variables.count, rows = 0;
    const struct ir_instr **last_loads =
        UTIL_NEW_ARRAY(emitter->arena, const struct ir_instr *, count);
    const struct ir_block **freed_in =
        UTIL_NEW_ARRAY(emitter->arena, const struct ir_block *, count);
    ir_walk (instr, ir_main(kernel)) {
        if (instr->op == IR_OP_LOAD_VARIABLE)
            last_loads[instr->variable->index] = instr;
    }
    ir_walk (instr, ir_main(kernel)) {
        if (!is_access(instr) || !(instr->flags & IR_KEEP))
            continue;
        uint32_t *offset = &emitter->variable_offsets[instr->variable->index], row = 0;
        if (instr == last_loads[instr->variable->index])
            freed_in[*offset / (emitter->lanes * 4)] = instr->block;
        if (instr->op == IR_OP_LOAD_VARIABLE)
            continue;
        while (row < rows && (!freed_in[row] || freed_in[row] == instr->block))
            row++;
        rows += row == rows;
        freed_in[row] = NULL;
        *offset = row * emitter->lanes * 4;
    }
    return rows * emitter->lanes * 4;
}

static _Noreturn void fail_with(const char *what, char *message)
{
    char cause[200];
    snprintf(cause, sizeof(cause), "%s", message ? message : "no cause was given");
    llvm.DisposeMessage(message);
    util_fail(UTIL_INTERNAL, "%s: %s", what, cause);
}

static void verify(struct llvm_session *session)
{
#ifdef NDEBUG
    if (!util_debug_enabled(UTIL_DEBUG_VALIDATE))
        return;
#endif
    char *message = NULL;
    if (llvm.VerifyModule(session->module, LLVMReturnStatusAction, &message))
        fail_with("the emitter made invalid LLVM IR", message);
    llvm.DisposeMessage(message);
}

static void optimize(struct llvm_session *session)
{
    LLVMPassBuilderOptionsRef options = llvm.CreatePassBuilderOptions();
    LLVMErrorRef error = llvm.RunPasses(session->module, "mem2reg", NULL, options);
    llvm.DisposePassBuilderOptions(options);
    if (error) {
        llvm.ConsumeError(error);
        util_fail(UTIL_INTERNAL, "LLVM could not run its passes");
    }
    if (util_debug_enabled(UTIL_DEBUG_LLVM)) {
        char *text = llvm.PrintModuleToString(session->module);
        util_debug(UTIL_DEBUG_LLVM, "%s", text);
        llvm.DisposeMessage(text);
    }
}

/* Generating code changes the module. */
static void generate(struct llvm_session *session, LLVMModuleRef module, LLVMCodeGenFileType type,
                     struct util_text *output)
{
    char *message = NULL;
    LLVMMemoryBufferRef buffer;
    llvm.SetTargetMachineAsmVerbosity(session->machine, type == LLVMAssemblyFile);
    bool failed =
        llvm.TargetMachineEmitToMemoryBuffer(session->machine, module, type, &message, &buffer);
    util_text_append(output, llvm.GetBufferStart(buffer), llvm.GetBufferSize(buffer));
    llvm.DisposeMemoryBuffer(buffer);
    if (failed || session->failed)
        fail_with("LLVM could not generate code", message);
    if (output->failed)
        util_fail(UTIL_OUT_OF_MEMORY, "there is no memory for the kernel's code");
}

static void compile(void *data)
{
    struct compilation *compilation = data;
    struct llvm_request *request = compilation->request;
    struct llvm_session *session = &compilation->session;
    const struct ir_shader *kernel = request->kernel;
    struct util_arena *arena = util_arena_create();
    struct llvm_emitter emitter = {
        .target = request->target,
        .layout = request->layout,
        .session = session,
        .builder = session->builder,
        .lanes = kernel->properties.lanes,
        .facts = llvm_analyze(kernel, arena),
        .values = UTIL_NEW_ARRAY(arena, struct llvm_value, kernel->instr_count),
        .variable_offsets = UTIL_NEW_ARRAY(arena, uint32_t, kernel->variables.count),
        .arena = arena,
    };
    const struct llvm_facts *first = &emitter.facts[ir_main(kernel)->first->index];
    if (first->inside[0].cost + first->inside[1].cost + first->after.cost > MAX_COST)
        util_fail(UTIL_LIMIT, "the kernel has more than about %d instructions", MAX_COST);
    begin_function(&emitter);
    emitter.batch_offset = place_arrays(&emitter, kernel);
    emitter.batch_stride = place_record(&emitter, kernel);
    request->scratch_bytes = emitter.batch_offset + LLVM_BATCH * emitter.batch_stride;
    llvm_emit_body(&emitter, kernel, emitter.batch_offset);
    util_arena_destroy(arena);

    verify(session);
    optimize(session);
    if (request->assembly)
        generate(session, llvm.CloneModule(session->module), LLVMAssemblyFile, request->assembly);
    generate(session, session->module, LLVMObjectFile, request->object);
}

static void *compile_under_guard(void *data)
{
    struct compilation *compilation = data;
    compilation->compiled = util_try(compile, compilation, compilation->error);
    return NULL;
}

bool llvm_compile(struct llvm_request *request, struct util_error *error)
{
    struct compilation compilation = {.request = request, .error = error};
    if (!llvm_session_begin(&compilation.session, request->target->isa, error))
        return false;
    size_t size = 0;
    ir_walk (instr, ir_main(request->kernel))
        size++;
    if (size <= SMALL_KERNEL)
        compile_under_guard(&compilation);
    else if (!util_thread_call(STACK_BYTES + size * STACK_BYTES_PER_INSTRUCTION,
                               compile_under_guard, &compilation))
        util_refuse(error, UTIL_OUT_OF_MEMORY, "there is no thread for LLVM");
    llvm_session_end(&compilation.session);
    return compilation.compiled;
}
