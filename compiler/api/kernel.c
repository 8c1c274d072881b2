/* From a program and a key to a kernel: from the disk cache, from LLVM, or interpreted. */
#include "compiler/api/kernel.h"

#include "compiler/ir/interpreter.h"
#include "compiler/kernel/kernel.h"
#include "compiler/llvm/compile.h"
#include "compiler/llvm/float_mode.h"
#include "compiler/llvm/listing.h"
#include "compiler/llvm/loader.h"
#include "compiler/llvm/lower.h"
#include "compiler/llvm/phases.h"
#include "compiler/llvm_aos/fixed/fixed.h"
#include "compiler/llvm_aos/layout.h"
#include "compiler/llvm_soa/layout.h"
#include "compiler/passes/passes.h"
#include "util/clock.h"
#include "util/disk_cache.h"
#include "util/error.h"
#include "util/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct compiler_kernel {
    struct compiler_kernel_info info;
    struct llvm_code code;
    struct ir_shader *shader; /* instead of the code, if it is interpreted */
};

/* What stands before the object in the cache. */
struct cache_header {
    uint32_t layout, fixed_point, scratch_bytes;
};

struct creation {
    const struct compiler_kernel_params *params;
    const struct ir_shader *source; /* instead of a program */
    struct llvm_target target;
    struct compiler_kernel *kernel;
    struct util_text entry; /* for the cache: a header and an object */
};

enum compiler_isa compiler_host_isa(void)
{
    return llvm_host_isa();
}

const char *compiler_isa_name(enum compiler_isa isa)
{
    return llvm_processor.isa_names[isa];
}

int compiler_isa_named(const char *name)
{
    for (int isa = 0; isa <= COMPILER_ISA_AVX512 && llvm_processor.isa_names[isa]; isa++)
        if (!strcmp(name, llvm_processor.isa_names[isa]))
            return isa;
    return -1;
}

const char *compiler_isa_choices(void)
{
    return compiler_isa_name(COMPILER_ISA_AVX2) ? "sse2, avx2 or avx512"
                                                : compiler_isa_name(COMPILER_ISA_BASELINE);
}

static bool is_interpreted(const struct compiler_kernel_key *key)
{
    return key->interpret || util_debug_enabled(UTIL_DEBUG_INTERPRET);
}

/* Vertex kernels have enough independent work, and measured no faster in phases. */
static bool has_phases(const struct compiler_kernel_key *key)
{
    return key->stage == COMPILER_FRAGMENT && !util_debug_enabled(UTIL_DEBUG_NO_PHASES);
}

static struct util_digest cache_name(const struct creation *creation)
{
    struct util_digest digest = creation->params->program->digest;
    util_digest_add(&digest, creation->params->key, sizeof(*creation->params->key));
    util_digest_add(&digest, &creation->target, sizeof(creation->target));
    util_digest_add(&digest, &(bool){has_phases(creation->params->key)}, sizeof(bool));
    return digest;
}

static bool load(struct compiler_kernel *kernel, const char *entry, size_t size,
                 struct util_error *error)
{
    struct cache_header header;
    if (size < sizeof(header) ||
        !llvm_code_load(&kernel->code, entry + sizeof(header), size - sizeof(header), error))
        return false;
    memcpy(&header, entry, sizeof(header));
    kernel->info.layout = header.layout;
    kernel->info.fixed_point = header.fixed_point;
    kernel->info.scratch_bytes = header.scratch_bytes;
    kernel->info.bytes = kernel->code.entry_bytes;
    return true;
}

static bool load_from_cache(struct creation *creation)
{
    const struct compiler_kernel_params *params = creation->params;
    if (!params->use_cache || params->assembly || params->object || params->options.observe ||
        is_interpreted(params->key))
        return false;
    struct util_digest name = cache_name(creation);
    size_t size;
    char *entry = util_disk_cache_get(&name, &size);
    creation->kernel->info.cached = entry && load(creation->kernel, entry, size, NULL);
    free(entry);
    return creation->kernel->info.cached;
}

/* Blend, depth and mask state have no say in this, so they never change a colour. */
static bool may_narrow(const struct compiler_kernel_key *key)
{
    for (unsigned i = 1; i < COMPILER_MAX_TARGETS; i++) {
        if (key->targets[i].format != UTIL_FORMAT_NONE)
            return false;
    }
    const struct util_format_info *format = util_format_info(key->targets[0].format);
    return key->stage == COMPILER_FRAGMENT && format->bytes == 4 && format->type == UTIL_UNORM &&
           format->channels[0].bits == 8;
}

static struct ir_shader *make_kernel(struct creation *creation)
{
    const struct compiler_kernel_params *params = creation->params;
    const struct compiler_kernel_key *key = params->key;
    struct compiler_kernel_info *info = &creation->kernel->info;
    info->layout = key->layout == COMPILER_LAYOUT_AOS ? COMPILER_LAYOUT_AOS : COMPILER_LAYOUT_SOA;
    if (creation->source) {
        ir_validate(creation->source, "the caller");
        if (!creation->source->properties.lanes)
            util_fail(UTIL_INVALID, "the shader is not a kernel: it has no lanes");
        return ir_shader_clone(creation->source);
    }

    struct ir_shader *shader = kernel_specialize(params->program, key, &params->options);
    enum util_format format = key->targets[0].format;
    if (may_narrow(key) && key->layout != COMPILER_LAYOUT_SOA &&
        (key->layout == COMPILER_LAYOUT_AOS || aos_narrowing_pays(shader, key->samplers, format))) {
        info->fixed_point = PASS_RUN(shader, &params->options, aos_narrow, key->samplers, format);
        if (info->fixed_point)
            info->layout = COMPILER_LAYOUT_AOS;
    }
    kernel_lower(shader, params->program, key, info->fixed_point, &params->options);
    return shader;
}

static void print_ir(const struct ir_shader *shader)
{
    if (!util_debug_enabled(UTIL_DEBUG_IR))
        return;
    struct util_text text = {0};
    ir_print(shader, &text);
    util_debug(UTIL_DEBUG_IR, "%s", util_text_string(&text));
    util_text_finish(&text);
}

#ifdef LLVM_LIBRARY
/* IR from a test is only lowered, so that the emitter sees what was written. */
static void prepare(const struct creation *creation, struct ir_shader *shader, bool in_pixels)
{
    const struct compiler_options *options = &creation->params->options;
    bool changed = PASS_RUN(shader, options, llvm_lower_math, &creation->target);
    if (creation->source)
        return;
    if (!in_pixels)
        changed |= PASS_RUN(shader, options, pass_scalarize);
    if (changed) {
        pass_clean_up(shader, options);
        /* A rewrite may have put a lowered operation together again. */
        PASS_RUN(shader, options, llvm_lower_math, &creation->target);
    }
    if (!in_pixels && has_phases(creation->params->key))
        PASS_RUN(shader, options, llvm_split_phases);
}

/* Fills the entry, and what the caller asked for. */
static bool compile(struct creation *creation, struct ir_shader *shader, struct util_error *error)
{
    const struct compiler_kernel_params *params = creation->params;
    struct compiler_kernel_info *info = &creation->kernel->info;
    /* Beside a packed colour, what is left in floats is faster in channels. */
    bool in_pixels = params->key->layout == COMPILER_LAYOUT_AOS && !info->fixed_point;
    prepare(creation, shader, in_pixels);
    print_ir(shader);

    struct cache_header header = {info->layout, info->fixed_point, 0};
    util_text_append(&creation->entry, (const char *)&header, sizeof(header));
    if (creation->entry.failed)
        util_fail(UTIL_OUT_OF_MEMORY, "out of memory");
    size_t listed = params->assembly ? params->assembly->length : 0;
    struct llvm_request request = {
        .kernel = shader,
        .target = &creation->target,
        .layout = in_pixels ? &aos_layout : &soa_layout,
        .object = &creation->entry,
        .assembly = params->assembly,
    };
    if (!llvm_compile(&request, error))
        return false;
    header.scratch_bytes = request.scratch_bytes;
    memcpy(creation->entry.data, &header, sizeof(header));
    if (params->assembly)
        llvm_count_listing(params->assembly->data + listed, info);
    if (params->object) {
        util_text_append(params->object, creation->entry.data + sizeof(header),
                         creation->entry.length - sizeof(header));
    }
    return true;
}
#else
static bool compile(UTIL_UNUSED struct creation *creation, struct ir_shader *shader,
                    struct util_error *error)
{
    print_ir(shader);
    *error = (struct util_error){UTIL_INVALID, "this build has no LLVM"};
    llvm_code_give_up(error->message);
    return false;
}
#endif

static bool compile_and_load(struct creation *creation, struct ir_shader *shader)
{
    const struct compiler_kernel_params *params = creation->params;
    struct util_error error = {0};
    if (compile(creation, shader, &error) &&
        load(creation->kernel, creation->entry.data, creation->entry.length, &error)) {
        if (params->use_cache) {
            struct util_digest name = cache_name(creation);
            util_disk_cache_put(&name, creation->entry.data, creation->entry.length);
        }
        return true;
    }
    if ((params->assembly || params->object) &&
        creation->entry.length <= sizeof(struct cache_header))
        util_fail(error.status, "%s", error.message);
    util_debug(UTIL_DEBUG_VARIANTS, "interpreting a kernel: %s", error.message);
    return false;
}

static void build(void *data)
{
    struct creation *creation = data;
    struct compiler_kernel *kernel = creation->kernel;
    struct ir_shader *shader = make_kernel(creation);
    const struct compiler_kernel_params *params = creation->params;
    if (is_interpreted(params->key) ||
        (llvm_code_given_up() && !params->assembly && !params->object))
        print_ir(shader);
    else if (compile_and_load(creation, shader)) {
        ir_shader_destroy(shader);
        return;
    }
    /* A copy has no gaps among its values, and so needs less scratch memory. */
    kernel->shader = ir_shader_clone(shader);
    ir_shader_destroy(shader);
    kernel->info.interpreted = true;
    kernel->info.scratch_bytes = ir_kernel_scratch_bytes(kernel->shader);
}

static void report(const struct creation *creation, double time)
{
    const struct compiler_kernel_info *info = &creation->kernel->info;
    char name[64];
    snprintf(name, sizeof(name), "%s_%s%s_%08x",
             creation->params->key->stage == COMPILER_VERTEX ? "vertex" : "fragment",
             info->layout == COMPILER_LAYOUT_AOS ? "aos" : "soa", info->fixed_point ? "_fixed" : "",
             creation->source ? 0 : (unsigned)cache_name(creation).low);
    const char *origin = info->interpreted ? "interpreted" : info->cached ? "cached" : "compiled";
    util_debug(UTIL_DEBUG_VARIANTS, "kernel %s: %s, %u bytes, %.2f ms", name, origin, info->bytes,
               time);
    if (util_debug_enabled(UTIL_DEBUG_PERF) && !info->interpreted)
        llvm_code_announce(&creation->kernel->code, name);
}

static struct compiler_kernel *create(const struct compiler_kernel_params *params,
                                      const struct ir_shader *source, struct util_error *error)
{
    struct creation creation = {
        .params = params,
        .source = source,
        .target = llvm_target_for(UTIL_MIN(params->key->isa, COMPILER_ISA_AVX512)),
        .kernel = calloc(1, sizeof(struct compiler_kernel)),
    };
    if (!creation.kernel) {
        util_refuse(error, UTIL_OUT_OF_MEMORY, "there is no memory for a kernel");
        return NULL;
    }
    int64_t start = util_now();
    bool built = load_from_cache(&creation) || util_try(build, &creation, error);
    util_text_finish(&creation.entry);
    if (!built) {
        free(creation.kernel);
        return NULL;
    }
    report(&creation, (double)(util_now() - start) / 1e6);
    return creation.kernel;
}

struct compiler_kernel *compiler_kernel_create(const struct compiler_kernel_params *params,
                                               struct util_error *error)
{
    return create(params, NULL, error);
}

struct compiler_kernel *compiler_kernel_from_ir(const struct ir_shader *shader,
                                                const struct compiler_kernel_key *key,
                                                struct util_error *error)
{
    return create(&(struct compiler_kernel_params){.key = key}, shader, error);
}

void compiler_kernel_destroy(struct compiler_kernel *kernel)
{
    if (!kernel)
        return;
    llvm_code_unload(&kernel->code);
    ir_shader_destroy(kernel->shader);
    free(kernel);
}

const struct compiler_kernel_info *compiler_kernel_info(const struct compiler_kernel *kernel)
{
    return &kernel->info;
}

uint32_t compiler_kernel_mode_enter(void)
{
    return llvm_float_mode_enter();
}

void compiler_kernel_mode_leave(uint32_t saved)
{
    llvm_float_mode_leave(saved);
}

bool compiler_kernel_run(const struct compiler_kernel *kernel, const struct kernel_draw *draw,
                         const void *job, void *scratch)
{
    uint32_t saved = llvm_float_mode_enter();
    bool within_budget = kernel->shader
                             ? ir_run_kernel(kernel->shader, (const void *[2]){draw, job}, scratch)
                             : kernel->code.entry(draw, job, scratch);
    llvm_float_mode_leave(saved);
    return within_budget;
}
