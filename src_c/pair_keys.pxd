# Packs pairs into 32-bit keys and counts such keys. simd/pair_keys.h documents the primitives.
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from common cimport fc_get_lane_count, fc_run_length_encode
from sorting cimport sort_codes


cdef extern from "simd/pair_keys.h" nogil:
    const uint32_t FC_NO_KEY
    void fc_pack_keys(const void* w1, const void* w2, int width, int64_t count, uint32_t first_row,
                      int shift, uint32_t code_count, uint32_t* keys)
    void fc_unpack_keys(int32_t* w1, int32_t* w2, int64_t count, uint32_t first_row, int shift)
    int64_t fc_split_keys(uint32_t* keys, int64_t count, uint32_t pivot, uint32_t* upper_keys)
    int64_t fc_select_keys(const uint16_t* w1, const uint16_t* w2, int64_t count, uint32_t low,
                           uint32_t high, uint32_t code_count, uint32_t* keys)

cdef enum:
    LEAF_VECTORS = 32  # a range of at most this many vectors is sorted by the network
    MAX_SAMPLED_DEPTH = 48  # deeper pivots bisect the key range, which bounds the worst case


cdef inline uint32_t get_median(uint32_t a, uint32_t b, uint32_t c) noexcept nogil:
    return max(min(a, b), min(max(a, b), c))


cdef inline uint32_t sample_pivot(const uint32_t* keys, int64_t count) noexcept nogil:
    """Return the median of three medians of three evenly spaced keys."""
    cdef int64_t step = count // 9
    return get_median(get_median(keys[0], keys[3 * step], keys[6 * step]),
                      get_median(keys[step], keys[4 * step], keys[7 * step]),
                      get_median(keys[2 * step], keys[5 * step], keys[8 * step]))


cdef inline int64_t count_key_range(uint32_t* keys, uint32_t* scratch, int64_t count,
                                    uint32_t min_key, uint32_t max_key, int depth,
                                    int32_t* distinct_keys, int64_t* counts) noexcept nogil:
    """As `count_keys`, for keys from `min_key` to `max_key` inclusive."""
    cdef int64_t lower_count, entry_count = 0, leaf_size = LEAF_VECTORS * fc_get_lane_count()
    cdef uint32_t pivot
    while count > leaf_size and min_key < max_key:
        if depth < MAX_SAMPLED_DEPTH:
            # A pivot at the lower bound splits off that key alone, which then needs no sorting.
            pivot = max(sample_pivot(keys, count), min_key + 1)
        else:
            pivot = min_key + (max_key - min_key) // 2 + 1
        depth += 1
        lower_count = fc_split_keys(keys, count, pivot, scratch)
        count -= lower_count
        entry_count += count_key_range(keys, scratch + count, lower_count, min_key, pivot - 1,
                                       depth, distinct_keys + entry_count, counts + entry_count)
        keys, scratch, min_key = scratch, keys, pivot
    if count == 0:
        return entry_count
    if min_key == max_key:
        distinct_keys[entry_count], counts[entry_count] = <int32_t>min_key, count
        return entry_count + 1
    sort_codes(keys, scratch, count, 32)
    return entry_count + fc_run_length_encode(keys, count, distinct_keys + entry_count,
                                              counts + entry_count)


cdef inline int64_t count_keys(uint32_t* keys, uint32_t* scratch, int64_t count,
                               int32_t* distinct_keys, int64_t* counts) noexcept nogil:
    """Write the distinct `keys` in order, with their counts, and return their number.

    `keys` and `scratch` are overwritten. All arrays have `count + FC_PADDING` elements. This is a
    vector quicksort that stops at ranges of one key, so it costs O(count * log(distinct keys)).
    Without vector instructions it is a radix sort.
    """
    if fc_get_lane_count() > 1:
        return count_key_range(keys, scratch, count, 0, FC_NO_KEY, 0, distinct_keys, counts)
    sort_codes(keys, scratch, count, 32)
    return fc_run_length_encode(keys, count, distinct_keys, counts)
