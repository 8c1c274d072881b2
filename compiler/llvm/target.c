#include "compiler/llvm/target.h"

#include "compiler/llvm/relocate.h"

#include <pthread.h>

static struct {
    enum compiler_isa isa;
    bool fast_gather, scalar;
} host;

#ifdef __x86_64__
#include <cpuid.h>

const struct llvm_processor llvm_processor = {"X86",
                                              "x86_64-unknown-linux-gnu",
                                              {"x86-64", "x86-64-v3", "x86-64-v4"},
                                              {"sse2", "avx2", "avx512"}};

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
#elif defined(__arm__)
#include <sys/auxv.h>

const struct llvm_processor llvm_processor = {
    "ARM", "armv7a-unknown-linux-gnueabihf", {"generic"}, {"neon"}};

/* Debian's armhf does not require NEON, and Tegra 2 lacks it. */
static void examine_host(void)
{
    host.scalar = !(getauxval(AT_HWCAP) & HWCAP_ARM_NEON);
}
#else
#ifdef __aarch64__
const struct llvm_processor llvm_processor = {
    "AArch64", "aarch64-unknown-linux-gnu", {"generic"}, {"neon"}};
#else
const struct llvm_processor llvm_processor = {.isa_names = {"baseline"}};
#endif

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

const char *llvm_target_features(void)
{
    llvm_host_isa();
    if (LLVM_ELF_MACHINE != EM_ARM)
        return "";
    return host.scalar ? "+vfp3d16,-neon,-d32" : "+neon";
}

struct llvm_target llvm_target_for(enum compiler_isa isa)
{
    llvm_host_isa();
    if (LLVM_ELF_MACHINE == EM_AARCH64)
        return (struct llvm_target){.native_lanes = 4, .fused = true, .rounds = true};
    if (LLVM_ELF_MACHINE != EM_X86_64)
        return (struct llvm_target){.native_lanes = 4, .scalar = host.scalar};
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
