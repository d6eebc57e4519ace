/* The primitives of scalar.h on eight lanes of AVX2. */
#pragma once
#include <immintrin.h>

#include "compress_table.h"

#define FC_ISA avx2
#define FC_LANE_COUNT_avx2 8
#define FC_TARGET_avx2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
typedef __m256i FC_VECTOR;

FC_PRIMITIVE __m256i FC(load)(const uint32_t *source) {
    return _mm256_loadu_si256((const __m256i *)source);
}

FC_PRIMITIVE __m256i FC(load_uint16)(const uint16_t *source) {
    return _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)source));
}

FC_PRIMITIVE void FC(store)(void *target, __m256i v) { _mm256_storeu_si256((__m256i *)target, v); }

FC_PRIMITIVE void FC(store_int64)(int64_t *target, __m256i v) {
    FC(store)(target, _mm256_cvtepu32_epi64(_mm256_castsi256_si128(v)));
    FC(store)(target + 4, _mm256_cvtepu32_epi64(_mm256_extracti128_si256(v, 1)));
}

FC_PRIMITIVE __m256i FC(broadcast)(uint32_t value) { return _mm256_set1_epi32((int)value); }

FC_PRIMITIVE __m256i FC(broadcast_last_lane)(__m256i v) {
    return _mm256_permutevar8x32_epi32(v, FC(broadcast)(7));
}

FC_PRIMITIVE __m256i FC(get_lane_indices)(void) { return _mm256_set_epi32(7, 6, 5, 4, 3, 2, 1, 0); }
FC_PRIMITIVE __m256i FC(add)(__m256i a, __m256i b) { return _mm256_add_epi32(a, b); }
FC_PRIMITIVE __m256i FC(subtract)(__m256i a, __m256i b) { return _mm256_sub_epi32(a, b); }
FC_PRIMITIVE __m256i FC(bitwise_or)(__m256i a, __m256i b) { return _mm256_or_si256(a, b); }
FC_PRIMITIVE __m256i FC(shift_left_16)(__m256i v) { return _mm256_slli_epi32(v, 16); }
FC_PRIMITIVE __m256i FC(min)(__m256i a, __m256i b) { return _mm256_min_epu32(a, b); }
FC_PRIMITIVE __m256i FC(max)(__m256i a, __m256i b) { return _mm256_max_epu32(a, b); }

FC_PRIMITIVE __m256i FC(compute_prefix_max)(__m256i v) {
    v = FC(max)(v, _mm256_slli_si256(v, 4));
    v = FC(max)(v, _mm256_slli_si256(v, 8));
    __m256i half_maxima = _mm256_shuffle_epi32(v, 0xFF);
    return FC(max)(v, _mm256_permute2x128_si256(half_maxima, half_maxima, 0x08));
}

FC_PRIMITIVE unsigned FC(compare_not_equal)(__m256i a, __m256i b) {
    return FC_ALL_LANES ^ _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(a, b)));
}

FC_PRIMITIVE unsigned FC(compare_less)(__m256i a, __m256i b) {
    return FC(compare_not_equal)(FC(max)(a, b), a);
}

FC_PRIMITIVE int FC(count_lanes)(unsigned mask) { return __builtin_popcount(mask); }
FC_PRIMITIVE int FC(get_bit_length)(unsigned mask) { return 31 - __builtin_clz(2 * mask + 1); }

FC_PRIMITIVE __m256i FC(compress)(__m256i v, unsigned mask) {
    __m128i indices = _mm_loadl_epi64((const __m128i *)&fc_compress_table[mask]);
    return _mm256_permutevar8x32_epi32(v, _mm256_cvtepu8_epi32(indices));
}

FC_PRIMITIVE __m256i FC(shift_lanes_up)(__m256i v, uint32_t first) {
    return _mm256_alignr_epi8(v, _mm256_permute2x128_si256(FC(broadcast)(first), v, 0x20), 12);
}

FC_PRIMITIVE uint64_t FC(match_bytes)(const uint8_t *text, const uint8_t *byte_set) {
    const __m256i rows = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)byte_set));
    const __m256i bits = _mm256_set1_epi64x((int64_t)0x8040201008040201ULL);
    uint64_t matches = 0;
    FC_UNROLL for (int offset = 0; offset < 64; offset += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(text + offset));
        __m256i high_nibbles = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(15));
        __m256i bit = _mm256_shuffle_epi8(bits, high_nibbles);
        __m256i row = _mm256_shuffle_epi8(rows, bytes); /* zero for a byte above 127 */
        __m256i is_member = _mm256_cmpeq_epi8(_mm256_and_si256(row, bit), bit);
        matches |= (uint64_t)(uint32_t)_mm256_movemask_epi8(is_member) << offset;
    }
    return matches;
}

FC_PRIMITIVE __m256i FC(permute_xor)(__m256i v, int pattern) {
    if (pattern & 4) v = _mm256_permute2x128_si256(v, v, 0x01);
    return (pattern & 3) == 1 ? _mm256_shuffle_epi32(v, 0xB1)
        : (pattern & 3) == 2  ? _mm256_shuffle_epi32(v, 0x4E)
        : (pattern & 3) == 3  ? _mm256_shuffle_epi32(v, 0x1B)
                              : v;
}

FC_PRIMITIVE __m256i FC(blend)(__m256i a, __m256i b, int bit) {
    return bit == 1 ? _mm256_blend_epi32(a, b, 0xAA)
        : bit == 2  ? _mm256_blend_epi32(a, b, 0xCC)
                    : _mm256_blend_epi32(a, b, 0xF0);
}

#undef FC_ISA
