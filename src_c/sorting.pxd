# Sorts 32-bit keys, such as the codes of one row.
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy, memset


cdef extern from "simd/sort.h" nogil:
    int fc_get_lane_count()
    bint fc_network_sort(uint32_t* keys, int64_t count)

cdef enum:
    MAX_INSERTION_SORT_KEYS = 24
    MAX_DIGIT_BITS = 11


cdef inline int64_t get_sort_batch_size() noexcept nogil:
    """Return the number of keys that are sorted most cheaply at once, per key."""
    return 16 * fc_get_lane_count() if fc_get_lane_count() > 1 else 2048


cdef inline void insertion_sort(uint32_t* keys, int64_t count) noexcept nogil:
    """Sort in O(count^2) time with no branch on the keys, which is fastest for a few of them."""
    cdef int64_t i, j
    cdef uint32_t key
    for i in range(1, count):
        key, keys[i] = keys[i], 0xFFFFFFFFU
        for j in range(i, 0, -1):
            keys[j] = max(keys[j - 1], min(key, keys[j]))
        keys[0] = min(keys[0], key)


cdef inline void radix_sort(uint32_t* keys, uint32_t* scratch, int64_t count,
                            int bits) noexcept nogil:
    """Sort in O(count) time for each digit, from the least significant one."""
    cdef uint32_t bucket_starts[1 << MAX_DIGIT_BITS]
    cdef int max_digit_bits = 6 if count < 96 else 8 if count < 768 else MAX_DIGIT_BITS
    bits = min(bits, 32)
    cdef int pass_count = (bits + max_digit_bits - 1) // max_digit_bits
    cdef int digit_bits = (bits + pass_count - 1) // pass_count, shift = 0
    cdef uint32_t total, digit, digit_mask = (1 << digit_bits) - 1
    cdef uint32_t* source = keys
    cdef uint32_t* target = scratch
    cdef int64_t i
    while shift < bits:
        memset(bucket_starts, 0, 4 << digit_bits)
        for i in range(count):
            bucket_starts[(source[i] >> shift) & digit_mask] += 1
        total = 0
        for digit in range(digit_mask + 1):
            bucket_starts[digit], total = total, total + bucket_starts[digit]
        for i in range(count):
            digit = (source[i] >> shift) & digit_mask
            target[bucket_starts[digit]] = source[i]
            bucket_starts[digit] += 1
        source, target = target, source
        shift += digit_bits
    if source != keys:
        memcpy(keys, source, 4 * count)


cdef inline void sort_codes(uint32_t* keys, uint32_t* scratch, int64_t count,
                            int bits) noexcept nogil:
    """Sort `keys`, which are below 2**bits, in place.

    Both arrays have `count + FC_PADDING` elements. The network's cost per key grows with `count`,
    so radix sort takes over at a size that depends on the vector width.
    """
    cdef int64_t lane_count = fc_get_lane_count()
    if count <= 64 * lane_count * lane_count and fc_network_sort(keys, count):
        return
    if count <= MAX_INSERTION_SORT_KEYS:
        insertion_sort(keys, count)
    else:
        radix_sort(keys, scratch, count, bits)
