#include "compiler/llvm/target.h"

#include <pthread.h>

static struct {
    enum compiler_isa isa;
    bool fast_gather;
} host;

#ifdef __x86_64__
#include <cpuid.h>

enum { IS_X86 = true };

static bool has_all(unsigned word, unsigned bits)
{
    return (word & bits) == bits;
}

/* AVX2 and AVX-512 stand for the psABI's levels 3 and 4. The C compiler's tests include that the
 * kernel saves the registers. */
static void examine_host(void)
{
    unsigned unused, basic = 0, extended = 0, leaf7 = 0;
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return;
    /* Each of these traps in a virtual machine, so the helpers that check the leaf are avoided. */
    __cpuid(1, unused, unused, basic, unused);
    __cpuid(0x80000001, unused, unused, extended, unused);
    if (!has_all(basic, bit_F16C | bit_MOVBE | bit_POPCNT) || !has_all(extended, bit_LZCNT))
        return;
    bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512vl");
    host.isa = wide ? COMPILER_ISA_AVX512 : COMPILER_ISA_AVX2;

    /* AMD's gathers are microcode, and Intel's became so on the cores that Gather Data Sampling
     * affects. SERIALIZE came with the first cores that it does not. */
    if (__builtin_cpu_is("intel")) {
        __cpuid_count(7, 0, unused, unused, unused, leaf7);
        host.fast_gather = has_all(leaf7, bit_SERIALIZE);
    }
}
#else
enum { IS_X86 = false };

static void examine_host(void)
{
}
#endif

enum compiler_isa llvm_host_isa(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, examine_host);
    return host.isa;
}

struct llvm_target llvm_target_for(enum compiler_isa isa)
{
    llvm_host_isa();
    if (!IS_X86)
        return (struct llvm_target){.native_lanes = 4};
    return (struct llvm_target){
        .isa = isa,
        .native_lanes = 4 << isa,
        .x86 = true,
        .fused = isa >= COMPILER_ISA_AVX2,
        .rounds = isa >= COMPILER_ISA_AVX2,
        .predicates = isa == COMPILER_ISA_AVX512,
        .fast_gather = isa >= COMPILER_ISA_AVX2 && host.fast_gather,
    };
}
