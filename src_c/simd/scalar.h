/* The primitives on a vector of one lane. Their comments specify every instruction set.
 *
 * A lane is a uint32_t. A mask has bit i set for lane i. No address needs to be aligned.
 */
#pragma once

#define FC_ISA scalar
#define FC_LANE_COUNT_scalar 1
#define FC_TARGET_scalar
typedef uint32_t FC_VECTOR;

FC_PRIMITIVE FC_VECTOR FC(load)(const uint32_t *source) { return *source; }
FC_PRIMITIVE FC_VECTOR FC(load_uint16)(const uint16_t *source) { return *source; }
FC_PRIMITIVE void FC(store)(void *target, FC_VECTOR v) { *(uint32_t *)target = v; }
FC_PRIMITIVE void FC(store_int64)(int64_t *target, FC_VECTOR v) { *target = v; }

FC_PRIMITIVE FC_VECTOR FC(broadcast)(uint32_t value) { return value; }
FC_PRIMITIVE FC_VECTOR FC(broadcast_last_lane)(FC_VECTOR v) { return v; }
/* Lane i is i. */
FC_PRIMITIVE FC_VECTOR FC(get_lane_indices)(void) { return 0; }

FC_PRIMITIVE FC_VECTOR FC(add)(FC_VECTOR a, FC_VECTOR b) { return a + b; }
FC_PRIMITIVE FC_VECTOR FC(subtract)(FC_VECTOR a, FC_VECTOR b) { return a - b; }
FC_PRIMITIVE FC_VECTOR FC(bitwise_or)(FC_VECTOR a, FC_VECTOR b) { return a | b; }
FC_PRIMITIVE FC_VECTOR FC(shift_left_16)(FC_VECTOR v) { return v << 16; }
FC_PRIMITIVE FC_VECTOR FC(min)(FC_VECTOR a, FC_VECTOR b) { return a < b ? a : b; }
FC_PRIMITIVE FC_VECTOR FC(max)(FC_VECTOR a, FC_VECTOR b) { return a < b ? b : a; }
/* Lane i is the maximum of lanes 0 to i. */
FC_PRIMITIVE FC_VECTOR FC(compute_prefix_max)(FC_VECTOR v) { return v; }

/* Masks of the lanes where a < b, and where a != b. */
FC_PRIMITIVE unsigned FC(compare_less)(FC_VECTOR a, FC_VECTOR b) { return a < b; }
FC_PRIMITIVE unsigned FC(compare_not_equal)(FC_VECTOR a, FC_VECTOR b) { return a != b; }
FC_PRIMITIVE int FC(count_lanes)(unsigned mask) { return (int)mask; }
/* The index of the last lane of `mask` plus one, or 0. */
FC_PRIMITIVE int FC(get_bit_length)(unsigned mask) { return (int)mask; }

/* Moves the lanes of `mask` to the front, in order. The other lanes are unspecified. */
FC_PRIMITIVE FC_VECTOR FC(compress)(FC_VECTOR v, unsigned mask) { (void)mask; return v; }
/* Lane 0 is `first`, and lane i + 1 is lane i of v. */
FC_PRIMITIVE FC_VECTOR FC(shift_lanes_up)(FC_VECTOR v, uint32_t first) { (void)v; return first; }

/* Bit i is set if text[i], of 64 bytes, is in a set of ASCII bytes.
 * Byte b is in the set if bit b / 16 of byte_set[b % 16] is set. */
FC_PRIMITIVE uint64_t FC(match_bytes)(const uint8_t *text, const uint8_t *byte_set) {
    uint64_t matches = 0;
    for (int i = 0; i < 64; i++)
        matches |= (uint64_t)(byte_set[text[i] & 15] >> (text[i] >> 4) & 1) << i;
    return matches;
}

/* Instruction sets with several lanes also have these, for the sorting network. `pattern` and
 * `bit` are compile-time constants.
 *
 *   permute_xor(v, pattern)         Lane i is lane i ^ pattern of v.
 *   blend(a, b, bit)                Lane i is from b if i & bit, and otherwise from a.
 */
#undef FC_ISA
