/* Vector kernels on arrays of codes, each of which is `width` (2 or 4) bytes wide.
 *
 * All take O(count) time. Outputs need FC_PADDING elements beyond the last valid one. A range
 * [low, high) wraps around modulo 2^32 if `high` is below `low`.
 */
#pragma once
#include "dispatch.h"

FC_INLINE uint32_t fc_load_code(const void *codes, int width, int64_t index) {
    return width == 2 ? ((const uint16_t *)codes)[index] : ((const uint32_t *)codes)[index];
}

#define FC_TEMPLATE "kernels_template.h"
#include "instantiate.h"

/* Copies IDs of 1, 2, 4 or 8 bytes to `codes`. `eos`, unless negative, becomes limit + 1, and any
 * other ID above `limit` becomes `limit`. */
static inline void fc_clamp_ids(const void *ids, int id_width, int64_t count, uint32_t limit,
                                int64_t eos, void *codes, int width) {
    FC_DISPATCH(clamp_ids, ids, id_width, count, limit, eos, codes, width);
}

/* Writes the indices of the codes in [low, high), and returns their number. */
static inline int64_t fc_find_in_range(const void *codes, int width, int64_t count, uint32_t low,
                                       uint32_t high, uint32_t *indices) {
    return FC_DISPATCH(find_in_range, codes, width, count, low, high, indices);
}

/* Writes the codes below `limit` to `keys`, and returns their number. Unless `prefixes` is NULL,
 * code i is ORed with the maximum of prefixes[0] to prefixes[i]. */
static inline int64_t fc_filter_codes(const void *codes, int width, int64_t count, uint32_t limit,
                                      const uint32_t *prefixes, uint32_t *keys) {
    return FC_DISPATCH(filter_range, codes, width, count, 0, limit, prefixes, keys);
}

/* Writes the codes other than `code` to `kept`, and returns their number. */
static inline int64_t fc_drop_code(const void *codes, int width, int64_t count, uint32_t code,
                                   uint32_t *kept) {
    return FC_DISPATCH(filter_range, codes, width, count, code + 1, code, NULL, kept);
}

/* Writes the distinct values of `sorted` and their counts, and returns their number. `sorted` is
 * readable for FC_PADDING elements past `count`. */
static inline int64_t fc_run_length_encode(const uint32_t *sorted, int64_t count, int32_t *values,
                                           int64_t *counts) {
    return FC_DISPATCH(run_length_encode, sorted, count, values, counts);
}

/* Writes the indices and counts of the non-zero entries of `table`, sets those entries to zero,
 * and returns their number. `table` is zero for FC_PADDING elements past `count`. */
static inline int64_t fc_drain_table(uint32_t *table, int64_t count, int32_t *indices,
                                     int64_t *counts) {
    return FC_DISPATCH(drain_table, table, count, indices, counts);
}

/* Writes the start and the end offset of each token, and returns the number of offsets.
 * `separators` is a byte set, as for match_bytes in scalar.h. */
static inline int64_t fc_find_token_boundaries(const uint8_t *text, int64_t count,
                                               const uint8_t *separators, uint32_t *offsets) {
    return FC_DISPATCH(find_token_boundaries, text, count, separators, offsets);
}

/* Writes the offset of each byte that is in `byte_set`, and returns their number. */
static inline int64_t fc_find_bytes(const uint8_t *text, int64_t count, const uint8_t *byte_set,
                                    uint32_t *offsets) {
    return FC_DISPATCH(find_bytes, text, count, byte_set, offsets);
}

/* As fc_find_bytes, for the bytes that are 1 in an array of flags. */
static inline int64_t fc_find_flags(const uint8_t *flags, int64_t count, uint32_t *offsets) {
    static const uint8_t flag_set[16] = {0, 1};
    return fc_find_bytes(flags, count, flag_set, offsets);
}
