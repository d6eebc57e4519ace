"""The `tiles` strategy: counts the packed keys of each tile within the cache."""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t

from common cimport (
    FC_PADDING, allocate_scratch, fc_drain_table, fc_filter_codes, frequency_t, get_buffer_address,
    increment_counts,
)
from pair_keys cimport FC_NO_KEY, count_keys, fc_unpack_keys

import numpy as np

cdef enum:
    BATCH_SIZE = 1024
    MAX_COUNTERS = 1 << 18  # in the direct table of a tile of several rows
    MAX_COUNTERS_PER_KEY = 4  # a sparser tile is sorted


@cython.final
cdef class TileAccumulator:
    """One thread's `Accumulator` for the slots that a `TileGatherer` wrote."""
    cdef const int32_t[::1] first_rows
    cdef int shift
    cdef uint32_t code_count
    cdef list buffers
    cdef uint32_t* counters  # all zero between tiles
    cdef uint32_t* keys
    cdef uint32_t* scratch
    cdef int64_t counter_capacity, key_capacity

    def __init__(self, first_rows, int shift):
        self.first_rows, self.shift = first_rows, shift
        self.code_count = self.first_rows[self.first_rows.shape[0] - 1]
        self.buffers = [None, None]

    cdef int reserve_counters(self, int64_t counter_count) except -1:
        self.buffers[0] = np.zeros(counter_count + FC_PADDING, np.uint32)
        self.counters = <uint32_t*>get_buffer_address(self.buffers[0])
        self.counter_capacity = counter_count
        return 0

    cdef int reserve_keys(self, int64_t key_count) except -1:
        owner = self.buffers[1] = []
        self.key_capacity = key_count + key_count // 4
        self.keys = <uint32_t*>allocate_scratch(owner, 4 * self.key_capacity)
        self.scratch = <uint32_t*>allocate_scratch(owner, 4 * self.key_capacity)
        return 0

    cdef inline int64_t get_counter_count(self, int64_t tile, int64_t key_count) noexcept nogil:
        """Return the size of the tile's direct table, or 0 if its keys are to be sorted."""
        cdef int64_t row_count = self.first_rows[tile + 1] - self.first_rows[tile]
        cdef int64_t counter_count = ((row_count - 1) << self.shift) + self.code_count
        if counter_count > MAX_COUNTERS_PER_KEY * key_count:
            return 0
        return counter_count if row_count == 1 or counter_count <= MAX_COUNTERS else 0

    def count_rows(self, const uint32_t[::1] slots, const frequency_t[::1] sizes, int64_t stride,
                   int64_t first_tile, int32_t[::1] w1, int32_t[::1] w2, int64_t[::1] counts):
        """Count consecutive tiles, of which tile i has `sizes[i] * stride` keys.

        `w1`, `w2` and `counts` are outputs of `len(slots) + OUTPUT_PADDING` elements. Returns the
        number of entries. Cost: O(keys) for a dense tile, and O(keys * log(entries)) otherwise.
        """
        cdef int64_t i, key_count, counter_count, max_counters = 0, max_sorted_keys = 0
        for i in range(sizes.shape[0]):
            key_count = <int64_t>sizes[i] * stride
            counter_count = self.get_counter_count(first_tile + i, key_count)
            max_counters = max(max_counters, counter_count)
            max_sorted_keys = max(max_sorted_keys, 0 if counter_count else key_count)
        if max_counters > self.counter_capacity:
            self.reserve_counters(max_counters)
        if max_sorted_keys > self.key_capacity:
            self.reserve_keys(max_sorted_keys)
        cdef int64_t offset = 0, entry_count = 0
        with nogil:
            for i in range(sizes.shape[0]):
                key_count = <int64_t>sizes[i] * stride
                if key_count:
                    entry_count += self.count_tile(first_tile + i, &slots[offset], key_count,
                                                   &w1[entry_count], &w2[entry_count],
                                                   &counts[entry_count])
                offset += key_count
        return entry_count

    cdef int64_t count_tile(self, int64_t tile, const uint32_t* slots, int64_t key_count,
                            int32_t* w1, int32_t* w2, int64_t* counts) noexcept nogil:
        cdef uint32_t first_row = self.first_rows[tile]
        cdef uint32_t row_count = self.first_rows[tile + 1] - first_row
        cdef int64_t entry_count, counter_count = self.get_counter_count(tile, key_count)
        if counter_count:
            self.add_to_counters(slots, key_count, first_row << self.shift, counter_count)
            entry_count = fc_drain_table(self.counters, counter_count, w2, counts)
            fc_unpack_keys(w1, w2, entry_count, first_row, self.shift)
        else:
            key_count = fc_filter_codes(slots, 4, key_count, FC_NO_KEY, NULL, self.keys)
            entry_count = count_keys(self.keys, self.scratch, key_count, w2, counts)
            # Keys omit the high bits of w1, which are the same throughout a tile.
            fc_unpack_keys(w1, w2, entry_count, first_row & ~(FC_NO_KEY >> self.shift), self.shift)
        return validate_entries(w1, w2, entry_count, first_row, row_count, self.code_count)

    cdef void add_to_counters(self, const uint32_t* slots, int64_t key_count, uint32_t first_key,
                              uint32_t counter_count) noexcept nogil:
        cdef uint32_t indices[BATCH_SIZE]
        cdef int64_t i, count, start = 0
        while start < key_count:
            count = min(key_count - start, BATCH_SIZE)
            for i in range(count):
                indices[i] = min(slots[start + i] - first_key, counter_count)
            increment_counts(self.counters, <const uint32_t*>indices, count)
            start += count
        self.counters[counter_count] = 0  # received FC_NO_KEY


cdef inline int64_t validate_entries(const int32_t* w1, const int32_t* w2, int64_t entry_count,
                                     uint32_t first_row, uint32_t row_count,
                                     uint32_t code_count) noexcept nogil:
    """Return `entry_count`, or 0 if an entry is outside the tile because the IDs changed."""
    cdef int64_t i
    cdef uint32_t is_foreign = 0
    for i in range(entry_count):
        is_foreign |= (<uint32_t>w1[i] - first_row >= row_count) | (<uint32_t>w2[i] >= code_count)
    return 0 if is_foreign else entry_count
