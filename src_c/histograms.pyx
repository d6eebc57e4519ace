"""Counts of counts at each of several distances, without listing any pair.

One gather serves all the distances. No order is needed, so nothing is sorted.
"""
cimport cython
from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memset

from common cimport FC_PADDING, code_t, count_slots, fc_find_in_range, frequency_t

import numpy as np

cdef enum:
    BATCH_SIZE = 1024
    CLEARED_ENTRIES_PER_STORE = 8  # by memset, in the time of one random store
    MAX_SHORT_ROW_RECORDS = 16


@cython.final
cdef class HistogramAccumulator:
    """One thread's count histograms, one for each column of a record, for under 2**32 tokens.

    `histograms[column, n]` is the number of pairs whose count is n. A count of `bin_count` or more
    is appended to `large_counts` as (column, count).
    """
    cdef readonly object histograms
    cdef readonly list large_counts
    cdef int64_t[:, ::1] bins
    cdef uint32_t[::1] table  # zero for every word between rows
    cdef uint32_t[::1] repeated_codes  # scratch
    cdef uint32_t gap_code

    def __init__(self, uint32_t code_count, int64_t column_count, int64_t bin_count):
        self.bins = self.histograms = np.zeros((column_count, bin_count), np.int64)
        self.table = np.zeros(code_count + 1, np.uint32)
        self.repeated_codes = np.empty(code_count + 1, np.uint32)
        self.gap_code, self.large_counts = code_count, []

    def add_rows(self, const code_t[::1] slots, const frequency_t[::1] sizes, int64_t stride):
        """Add consecutive rows, of which row i has `sizes[i]` records of `stride` slots.

        Cost: O(len(sizes) + len(slots)).
        """
        cdef int64_t row, column, start = 0
        with nogil:
            for row in range(sizes.shape[0]):
                for column in range(stride if sizes[row] else 0):
                    if sizes[row] == 1:
                        self.bins[column, 1] += slots[start + column] < self.gap_code
                    elif sizes[row] < min(MAX_SHORT_ROW_RECORDS, self.bins.shape[1]):
                        add_short_column(self, &slots[start + column], sizes[row], stride, column)
                    else:
                        add_column(self, &slots[start + column], sizes[row], stride, column)
                start += <int64_t>sizes[row] * stride


cdef inline void add_short_column(HistogramAccumulator self, const code_t* slots,
                                  int64_t record_count, int64_t stride,
                                  int64_t column) noexcept nogil:
    """As `add_column`, for a row so short that every count has a bin."""
    cdef uint32_t* table = &self.table[0]
    cdef uint32_t code, count, gap_code = self.gap_code
    cdef int64_t* bins = &self.bins[column, 0]
    cdef int64_t i
    count_slots(table, slots, record_count, stride, gap_code)
    for i in range(record_count):
        code = min(<uint32_t>slots[i * stride], gap_code)
        count, table[code] = table[code], 0
        bins[count] += 1
    bins[0] = 0


cdef inline void add_column(HistogramAccumulator self, const code_t* slots, int64_t record_count,
                            int64_t stride, int64_t column) noexcept nogil:
    """Count one row at one distance, and add its counts to the bins.

    Most counts are 1, so only the codes that occur a second time are listed and read back.
    """
    cdef uint32_t codes[BATCH_SIZE]
    cdef uint32_t previous_counts[BATCH_SIZE]
    cdef uint32_t indices[BATCH_SIZE + FC_PADDING]
    cdef uint32_t* table = &self.table[0]
    cdef uint32_t* repeated_codes = &self.repeated_codes[0]
    cdef uint32_t code, count, first_count, gap_code = self.gap_code
    cdef int64_t* bins = &self.bins[column, 0]
    cdef int64_t i, batch_size, start = 0, repeated_count = 0
    cdef const code_t* batch
    table[gap_code] = 2  # so that a gap is never a first or second occurrence
    while start < record_count:
        batch, batch_size = slots + start * stride, min(record_count - start, BATCH_SIZE)
        for i in range(batch_size):
            codes[i] = min(<uint32_t>batch[i * stride], gap_code)
        for i in range(batch_size):
            code = codes[i]
            count = previous_counts[i] = table[code]
            table[code] = count + 1
        first_count = 0
        for i in range(batch_size):
            first_count += previous_counts[i] == 0
        bins[1] += first_count
        for i in range(fc_find_in_range(previous_counts, 4, batch_size, 1, 2, indices)):
            repeated_codes[repeated_count] = codes[indices[i]]
            repeated_count += 1
        start += batch_size
    bins[1] -= repeated_count
    for i in range(repeated_count):
        count = table[repeated_codes[i]]
        if count < self.bins.shape[1]:
            bins[count] += 1
        else:
            with gil:
                self.large_counts.append((column, count))
    if record_count * CLEARED_ENTRIES_PER_STORE > gap_code:
        memset(table, 0, 4 * <size_t>gap_code)
    elif record_count <= BATCH_SIZE:
        for i in range(record_count):
            table[codes[i]] = 0
    else:
        for i in range(record_count):
            table[min(<uint32_t>slots[i * stride], gap_code)] = 0
