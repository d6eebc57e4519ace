/* Vector kernels on pair keys: 32-bit values with w2 in the low `shift` bits and w1 above them.
 *
 * All take O(count) time. Outputs need FC_PADDING elements beyond the last valid one.
 */
#pragma once
#include "kernels.h"

/* The key of a position without a context. No pair has it, since w2 is below 2^shift - 1. */
#define FC_NO_KEY UINT32_MAX

#define FC_TEMPLATE "pair_keys_template.h"
#include "instantiate.h"

/* Writes (w1[i] - first_row) << shift | w2[i], modulo 2^32, or FC_NO_KEY if w2[i] is not below
 * `code_count`. The codes are `width` bytes wide. */
static inline void fc_pack_keys(const void *w1, const void *w2, int width, int64_t count,
                                uint32_t first_row, int shift, uint32_t code_count,
                                uint32_t *keys) {
    FC_DISPATCH(pack_keys, w1, w2, width, count, first_row, shift, code_count, keys);
}

/* Replaces each key in `w2` by its low `shift` bits, and writes `first_row` plus its other bits
 * to `w1`. */
static inline void fc_unpack_keys(int32_t *w1, int32_t *w2, int64_t count, uint32_t first_row,
                                  int shift) {
    FC_DISPATCH(unpack_keys, w1, w2, count, first_row, shift);
}

/* Moves the keys below `pivot` to the front of `keys`, and the others to `upper_keys`. Returns the
 * number of the former. `keys` is readable and writable for FC_PADDING elements past `count`. */
static inline int64_t fc_split_keys(uint32_t *keys, int64_t count, uint32_t pivot,
                                    uint32_t *upper_keys) {
    return FC_DISPATCH(split_keys, keys, count, pivot, upper_keys);
}

/* Writes w1[i] << 16 | w2[i] where w1[i] is in [low, high) and w2[i] is below `code_count`, and
 * returns the number of those keys. */
static inline int64_t fc_select_keys(const uint16_t *w1, const uint16_t *w2, int64_t count,
                                     uint32_t low, uint32_t high, uint32_t code_count,
                                     uint32_t *keys) {
    return FC_DISPATCH(select_keys, w1, w2, count, low, high, code_count, keys);
}
