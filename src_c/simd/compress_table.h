/* For instruction sets that compress with a shuffle: byte k of entry `mask` is the index of the
 * k-th set bit of `mask`. */
#pragma once
#include <stdint.h>

#define FC_INDEX_BYTE(mask, bit) \
    ((uint64_t)((mask) >> bit & 1) * bit << 8 * __builtin_popcount((mask) & ((1 << bit) - 1)))
#define FC_ENTRY(mask) \
    (FC_INDEX_BYTE(mask, 1) | FC_INDEX_BYTE(mask, 2) | FC_INDEX_BYTE(mask, 3) \
     | FC_INDEX_BYTE(mask, 4) | FC_INDEX_BYTE(mask, 5) | FC_INDEX_BYTE(mask, 6) \
     | FC_INDEX_BYTE(mask, 7))
#define FC_ENTRIES_4(m) FC_ENTRY(m), FC_ENTRY(m + 1), FC_ENTRY(m + 2), FC_ENTRY(m + 3)
#define FC_ENTRIES_16(m) \
    FC_ENTRIES_4(m), FC_ENTRIES_4(m + 4), FC_ENTRIES_4(m + 8), FC_ENTRIES_4(m + 12)
#define FC_ENTRIES_64(m) \
    FC_ENTRIES_16(m), FC_ENTRIES_16(m + 16), FC_ENTRIES_16(m + 32), FC_ENTRIES_16(m + 48)

static const uint64_t fc_compress_table[256] = {
    FC_ENTRIES_64(0), FC_ENTRIES_64(64), FC_ENTRIES_64(128), FC_ENTRIES_64(192)};
