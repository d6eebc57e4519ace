/* Selects the instruction set at run time.
 *
 * A kernel is written once, in a template header, over the primitives that scalar.h documents.
 * instantiate.h compiles the template for each instruction set, and FC_DISPATCH calls the one in
 * use. No compiler flag depends on the build machine.
 */
#pragma once
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Kernels may write this many elements past the last valid one of an output array. */
#define FC_PADDING 256
#define FC_HASH_MULTIPLIER 0x9E3779B97F4A7C15ULL /* 2^64 divided by the golden ratio */

/* In ascending order, so that FASTCOUNT_SIMD is an upper bound. */
typedef enum { FC_SIMD_SCALAR, FC_SIMD_NEON, FC_SIMD_AVX2, FC_SIMD_AVX512 } fc_simd_level;

#if defined(__GNUC__)
#define FC_INLINE static inline __attribute__((always_inline))
#define FC_UNROLL _Pragma("GCC unroll 16")
#define FC_UNROLL_4 _Pragma("GCC unroll 4")
#define fc_prefetch(address) __builtin_prefetch(address)
#define fc_count_trailing_zeros(bits) __builtin_ctzll(bits)
#else
#include <intrin.h>
static __inline int fc_count_trailing_zeros(uint64_t bits) {
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (int)index;
}
#define FC_INLINE static __inline
#define FC_UNROLL
#define FC_UNROLL_4
#define fc_prefetch(address) ((void)0)
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define FC_HAS_X86
/* Requests exclusive ownership of the cache line, which saves a second round trip between cores. */
#define fc_prefetch_write(address) __asm__("prefetchw (%0)" : : "r"(address))
#else
#define fc_prefetch_write(address) fc_prefetch(address)
#endif

/* The return type of a second copy of a function, whose loops the compiler vectorises for AVX2. */
#ifdef FC_HAS_X86
#define FC_AVX2_VOID FC_TARGET_avx2 __attribute__((flatten)) void
#else
#define FC_AVX2_VOID void
#endif

#if defined(__GNUC__) && defined(__aarch64__)
#define FC_HAS_NEON
#endif

/* Within a template, FC(name) is fc_name_avx2 or the like, according to FC_ISA. */
#define FC_CONCATENATE_TOKENS(prefix, isa) prefix##isa
#define FC_CONCATENATE(prefix, isa) FC_CONCATENATE_TOKENS(prefix, isa)
#define FC(name) FC_CONCATENATE(fc_##name##_, FC_ISA)
#define FC_VECTOR FC(vector)
#define FC_LANE_COUNT FC_CONCATENATE(FC_LANE_COUNT_, FC_ISA)
#define FC_ALL_LANES ((1u << FC_LANE_COUNT) - 1)
#define FC_TARGET FC_CONCATENATE(FC_TARGET_, FC_ISA)
#define FC_PRIMITIVE FC_TARGET FC_INLINE   /* inlined into a kernel */
#define FC_KERNEL FC_TARGET static inline /* called through FC_DISPATCH */

#include "scalar.h"
#ifdef FC_HAS_X86
#include "avx2.h"
#include "avx512.h"
#endif
#ifdef FC_HAS_NEON
#include "neon.h"
#endif

static inline const char *fc_get_simd_name(int level) {
    static const char *const names[] = {"scalar", "neon", "avx2", "avx512"};
    return names[level];
}

static inline int fc_is_simd_supported(int level) {
#if defined(FC_HAS_X86)
    if (level == FC_SIMD_AVX512)
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")
            && __builtin_cpu_supports("avx512dq");
    if (level == FC_SIMD_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#elif defined(FC_HAS_NEON)
    if (level == FC_SIMD_NEON) return 1;
#endif
    return level == FC_SIMD_SCALAR;
}

static inline int fc_detect_simd_level(void) {
    const char *limit = getenv("FASTCOUNT_SIMD");
    int level = FC_SIMD_AVX512;
    for (int named = FC_SIMD_SCALAR; limit && named <= FC_SIMD_AVX512; named++)
        if (strcmp(limit, fc_get_simd_name(named)) == 0) level = named;
    while (!fc_is_simd_supported(level)) level--;
    return level;
}

/* The best supported level that FASTCOUNT_SIMD allows, detected on the first call. */
static inline fc_simd_level fc_get_simd_level(void) {
    static int level = -1;
    if (level < 0) level = fc_detect_simd_level();
    return (fc_simd_level)level;
}

/* The 32-bit lanes in a vector at that level: 1, 4, 8 or 16. */
static inline int fc_get_lane_count(void) {
    static const int lane_counts[] = {1, 4, 8, 16};
    return lane_counts[fc_get_simd_level()];
}

/* Calls FC(name) at the level in use. */
#if defined(FC_HAS_X86)
#define FC_DISPATCH(name, ...) \
    (fc_get_simd_level() == FC_SIMD_AVX512 ? fc_##name##_avx512(__VA_ARGS__) \
     : fc_get_simd_level() == FC_SIMD_AVX2 ? fc_##name##_avx2(__VA_ARGS__) \
                                           : fc_##name##_scalar(__VA_ARGS__))
#elif defined(FC_HAS_NEON)
#define FC_DISPATCH(name, ...) \
    (fc_get_simd_level() == FC_SIMD_NEON ? fc_##name##_neon(__VA_ARGS__) \
                                         : fc_##name##_scalar(__VA_ARGS__))
#else
#define FC_DISPATCH(name, ...) fc_##name##_scalar(__VA_ARGS__)
#endif
