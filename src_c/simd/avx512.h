/* The primitives of scalar.h on sixteen lanes of AVX-512. */
#pragma once
#include <immintrin.h>

#define FC_ISA avx512
#define FC_LANE_COUNT_avx512 16
#define FC_TARGET_avx512 \
    __attribute__((target("avx512f,avx512bw,avx512vl,avx512dq,bmi,bmi2,popcnt")))
typedef __m512i FC_VECTOR;

FC_PRIMITIVE __m512i FC(load)(const uint32_t *source) { return _mm512_loadu_si512(source); }

FC_PRIMITIVE __m512i FC(load_uint16)(const uint16_t *source) {
    return _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)source));
}

FC_PRIMITIVE void FC(store)(void *target, __m512i v) { _mm512_storeu_si512(target, v); }

FC_PRIMITIVE void FC(store_int64)(int64_t *target, __m512i v) {
    FC(store)(target, _mm512_cvtepu32_epi64(_mm512_castsi512_si256(v)));
    FC(store)(target + 8, _mm512_cvtepu32_epi64(_mm512_extracti64x4_epi64(v, 1)));
}

FC_PRIMITIVE __m512i FC(broadcast)(uint32_t value) { return _mm512_set1_epi32((int)value); }

FC_PRIMITIVE __m512i FC(broadcast_last_lane)(__m512i v) {
    return _mm512_permutexvar_epi32(FC(broadcast)(15), v);
}

FC_PRIMITIVE __m512i FC(get_lane_indices)(void) {
    return _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
}

FC_PRIMITIVE __m512i FC(add)(__m512i a, __m512i b) { return _mm512_add_epi32(a, b); }
FC_PRIMITIVE __m512i FC(subtract)(__m512i a, __m512i b) { return _mm512_sub_epi32(a, b); }
FC_PRIMITIVE __m512i FC(bitwise_or)(__m512i a, __m512i b) { return _mm512_or_si512(a, b); }
FC_PRIMITIVE __m512i FC(shift_left_16)(__m512i v) { return _mm512_slli_epi32(v, 16); }
FC_PRIMITIVE __m512i FC(min)(__m512i a, __m512i b) { return _mm512_min_epu32(a, b); }
FC_PRIMITIVE __m512i FC(max)(__m512i a, __m512i b) { return _mm512_max_epu32(a, b); }

FC_PRIMITIVE __m512i FC(compute_prefix_max)(__m512i v) {
    const __m512i zero = _mm512_setzero_si512();
    v = FC(max)(v, _mm512_alignr_epi32(v, zero, 15));
    v = FC(max)(v, _mm512_alignr_epi32(v, zero, 14));
    v = FC(max)(v, _mm512_alignr_epi32(v, zero, 12));
    return FC(max)(v, _mm512_alignr_epi32(v, zero, 8));
}

FC_PRIMITIVE unsigned FC(compare_less)(__m512i a, __m512i b) {
    return _mm512_cmplt_epu32_mask(a, b);
}

FC_PRIMITIVE unsigned FC(compare_not_equal)(__m512i a, __m512i b) {
    return _mm512_cmpneq_epi32_mask(a, b);
}

FC_PRIMITIVE int FC(count_lanes)(unsigned mask) { return __builtin_popcount(mask); }
FC_PRIMITIVE int FC(get_bit_length)(unsigned mask) { return 31 - __builtin_clz(2 * mask + 1); }

/* Merging into v avoids a false dependency, and a compressing store is slow on Zen 4. */
FC_PRIMITIVE __m512i FC(compress)(__m512i v, unsigned mask) {
    return _mm512_mask_compress_epi32(v, (__mmask16)mask, v);
}

FC_PRIMITIVE __m512i FC(shift_lanes_up)(__m512i v, uint32_t first) {
    return _mm512_alignr_epi32(v, FC(broadcast)(first), 15);
}

FC_PRIMITIVE uint64_t FC(match_bytes)(const uint8_t *text, const uint8_t *byte_set) {
    const __m512i rows = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)byte_set));
    const __m512i bits = _mm512_set1_epi64((int64_t)0x8040201008040201ULL);
    __m512i bytes = _mm512_loadu_si512(text);
    __m512i high_nibbles = _mm512_and_si512(_mm512_srli_epi16(bytes, 4), _mm512_set1_epi8(15));
    __m512i row = _mm512_shuffle_epi8(rows, bytes); /* zero for a byte above 127 */
    return _mm512_test_epi8_mask(row, _mm512_shuffle_epi8(bits, high_nibbles));
}

FC_PRIMITIVE __m512i FC(permute_xor)(__m512i v, int pattern) {
    __m512i indices = _mm512_xor_si512(FC(get_lane_indices)(), FC(broadcast)(pattern));
    return pattern == 1 ? _mm512_shuffle_epi32(v, _MM_PERM_CDAB)
        : pattern == 2  ? _mm512_shuffle_epi32(v, _MM_PERM_BADC)
        : pattern == 3  ? _mm512_shuffle_epi32(v, _MM_PERM_ABCD)
                        : _mm512_permutexvar_epi32(indices, v);
}

FC_PRIMITIVE __m512i FC(blend)(__m512i a, __m512i b, int bit) {
    __mmask16 b_lanes = bit == 1 ? 0xAAAA : bit == 2 ? 0xCCCC : bit == 4 ? 0xF0F0 : 0xFF00;
    return _mm512_mask_mov_epi32(a, b_lanes, b);
}

#undef FC_ISA
