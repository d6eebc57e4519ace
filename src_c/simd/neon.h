/* The primitives of scalar.h on four lanes of AArch64 NEON. */
#pragma once
#include <arm_neon.h>

#include "compress_table.h"

#define FC_ISA neon
#define FC_LANE_COUNT_neon 4
#define FC_TARGET_neon
typedef uint32x4_t FC_VECTOR;

FC_PRIMITIVE uint32x4_t FC(load)(const uint32_t *source) { return vld1q_u32(source); }
FC_PRIMITIVE uint32x4_t FC(load_uint16)(const uint16_t *source) {
    return vmovl_u16(vld1_u16(source));
}

FC_PRIMITIVE void FC(store)(void *target, uint32x4_t v) { vst1q_u32((uint32_t *)target, v); }

FC_PRIMITIVE void FC(store_int64)(int64_t *target, uint32x4_t v) {
    vst1q_s64(target, vreinterpretq_s64_u64(vmovl_u32(vget_low_u32(v))));
    vst1q_s64(target + 2, vreinterpretq_s64_u64(vmovl_high_u32(v)));
}

FC_PRIMITIVE uint32x4_t FC(broadcast)(uint32_t value) { return vdupq_n_u32(value); }
FC_PRIMITIVE uint32x4_t FC(broadcast_last_lane)(uint32x4_t v) { return vdupq_laneq_u32(v, 3); }
FC_PRIMITIVE uint32x4_t FC(get_lane_indices)(void) { return (uint32x4_t){0, 1, 2, 3}; }
FC_PRIMITIVE uint32x4_t FC(add)(uint32x4_t a, uint32x4_t b) { return vaddq_u32(a, b); }
FC_PRIMITIVE uint32x4_t FC(subtract)(uint32x4_t a, uint32x4_t b) { return vsubq_u32(a, b); }
FC_PRIMITIVE uint32x4_t FC(bitwise_or)(uint32x4_t a, uint32x4_t b) { return vorrq_u32(a, b); }
FC_PRIMITIVE uint32x4_t FC(shift_left_16)(uint32x4_t v) { return vshlq_n_u32(v, 16); }
FC_PRIMITIVE uint32x4_t FC(min)(uint32x4_t a, uint32x4_t b) { return vminq_u32(a, b); }
FC_PRIMITIVE uint32x4_t FC(max)(uint32x4_t a, uint32x4_t b) { return vmaxq_u32(a, b); }

FC_PRIMITIVE uint32x4_t FC(compute_prefix_max)(uint32x4_t v) {
    const uint32x4_t zero = vdupq_n_u32(0);
    v = FC(max)(v, vextq_u32(zero, v, 3));
    return FC(max)(v, vextq_u32(zero, v, 2));
}

/* Converts lanes of all ones or all zeros to a mask. */
FC_PRIMITIVE unsigned FC(convert_to_mask)(uint32x4_t is_selected) {
    const uint32x4_t lane_bits = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(is_selected, lane_bits));
}

FC_PRIMITIVE unsigned FC(compare_less)(uint32x4_t a, uint32x4_t b) {
    return FC(convert_to_mask)(vcltq_u32(a, b));
}

FC_PRIMITIVE unsigned FC(compare_not_equal)(uint32x4_t a, uint32x4_t b) {
    return FC(convert_to_mask)(vmvnq_u32(vceqq_u32(a, b)));
}

/* Nibble `mask` of the constant is the number of bits in `mask`. */
FC_PRIMITIVE int FC(count_lanes)(unsigned mask) { return 0x4332322132212110ULL >> 4 * mask & 15; }
FC_PRIMITIVE int FC(get_bit_length)(unsigned mask) { return 31 - __builtin_clz(2 * mask + 1); }

FC_PRIMITIVE uint32x4_t FC(compress)(uint32x4_t v, unsigned mask) {
    uint32x4_t lanes = vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(fc_compress_table[mask]))));
    uint32x4_t byte_indices = vmlaq_n_u32(vdupq_n_u32(0x03020100), lanes, 0x04040404);
    return vreinterpretq_u32_u8(
        vqtbl1q_u8(vreinterpretq_u8_u32(v), vreinterpretq_u8_u32(byte_indices)));
}

FC_PRIMITIVE uint32x4_t FC(shift_lanes_up)(uint32x4_t v, uint32_t first) {
    return vextq_u32(vdupq_n_u32(first), v, 3);
}

FC_PRIMITIVE uint64_t FC(match_bytes)(const uint8_t *text, const uint8_t *byte_set) {
    const uint8x16_t rows = vld1q_u8(byte_set);
    const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201ULL));
    uint8x16_t matches[4];
    FC_UNROLL for (int i = 0; i < 4; i++) {
        uint8x16_t bytes = vld1q_u8(text + 16 * i);
        /* The index is out of range, which gives zero, for a byte above 127. */
        uint8x16_t row = vqtbl1q_u8(rows, vandq_u8(bytes, vdupq_n_u8(0x8F)));
        matches[i] = vandq_u8(vtstq_u8(row, vqtbl1q_u8(bits, vshrq_n_u8(bytes, 4))), bits);
    }
    uint8x16_t sums =
        vpaddq_u8(vpaddq_u8(matches[0], matches[1]), vpaddq_u8(matches[2], matches[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

FC_PRIMITIVE uint32x4_t FC(permute_xor)(uint32x4_t v, int pattern) {
    if (pattern & 2) v = vextq_u32(v, v, 2);
    return pattern & 1 ? vrev64q_u32(v) : v;
}

FC_PRIMITIVE uint32x4_t FC(blend)(uint32x4_t a, uint32x4_t b, int bit) {
    return vbslq_u32(vtstq_u32(FC(get_lane_indices)(), vdupq_n_u32(bit)), b, a);
}

#undef FC_ISA
