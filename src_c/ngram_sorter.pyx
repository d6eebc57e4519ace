"""Counts all n-grams of any order: sorts the records in place, then measures the equal runs.

The sort stops where a prefix is unique, so its cost depends on how much of the text repeats.
"""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memcpy

from common cimport code_t, compute_bit_count
from fastcount._native.group_counter cimport (
    KEYS_PER_COLUMN, MAX_INDEX_BITS, GroupCounter, build_histogram, find_runs, partition_records,
)
from records cimport copy_record, records_differ
from sorting cimport sort_codes

cdef enum:
    OUTPUT_BATCH_ENTRIES = 512  # stay in the first-level cache


@cython.final
cdef class NgramSorter(GroupCounter):
    """The counter for a `min_count` of 1."""

    cdef void count_group(self, void* records, int64_t count, int column) noexcept nogil:
        if self.width == 2:
            sort_group(self, <uint16_t*>records, count, column)
            write_distinct(self, <uint16_t*>records, count)
        else:
            sort_group(self, <uint32_t*>records, count, column)
            write_distinct(self, <uint32_t*>records, count)


cdef inline void sort_group(NgramSorter self, code_t* records, int64_t count,
                            int column) noexcept nogil:
    if count <= 2:
        if count == 2:
            order_two(records, self.stride, column)
    elif column == self.stride - 1:
        sort_last_column(self, records + column, count)
    elif count <= 1 << self.index_bits:
        sort_small_group(self, records, count, column)
    else:
        sort_large_group(self, records, count, column)


cdef inline void order_two(code_t* records, int stride, int first_column) noexcept nogil:
    """Swap two records if they are out of order, without a branch on the data."""
    cdef int column
    cdef int64_t order = 0
    cdef code_t left, right, difference, swap_mask
    for column in range(first_column, stride):
        left, right = records[column], records[stride + column]
        order = 2 * order + (left > right) - (left < right)
    swap_mask = <code_t>(-(order > 0))
    for column in range(first_column, stride):
        difference = (records[column] ^ records[stride + column]) & swap_mask
        records[column] ^= difference
        records[stride + column] ^= difference


cdef void sort_last_column(NgramSorter self, code_t* codes, int64_t count) noexcept nogil:
    cdef int64_t index, stride = self.stride
    cdef uint32_t* keys = self.keys + (stride - 1) * KEYS_PER_COLUMN
    cdef uint32_t code
    if count <= 1 << MAX_INDEX_BITS:
        for index in range(count):
            keys[index] = codes[index * stride]
        sort_codes(keys, self.spare_keys, count, self.code_bits)
        for index in range(count):
            codes[index * stride] = <code_t>keys[index]
        return
    count = build_histogram(self, codes, count)
    for code in self.group_stack[:count]:
        for index in range(self.histogram[code]):
            codes[index * stride] = <code_t>code
        codes += self.histogram[code] * stride
        self.histogram[code] = 0


cdef void sort_small_group(NgramSorter self, code_t* records, int64_t count,
                           int column) noexcept nogil:
    cdef int64_t index, run, stride = self.stride
    cdef int size = self.record_bytes, index_bits = min(compute_bit_count(count), self.index_bits)
    cdef uint32_t* keys = self.keys + column * KEYS_PER_COLUMN
    cdef uint32_t* bounds = self.run_bounds + column * KEYS_PER_COLUMN
    cdef code_t* spare = <code_t*>self.spare_records
    cdef uint32_t code, differences = 0, index_mask = (1 << index_bits) - 1
    for index in range(count):
        code = records[index * stride + column]
        differences |= code ^ records[column]
        keys[index] = code << index_bits | <uint32_t>index
    if differences == 0:
        sort_group(self, records, count, column + 1)
        return
    memcpy(spare, records, count * size)
    sort_codes(keys, self.spare_keys, count, self.code_bits + index_bits)
    for index in range(count):
        copy_record(records + index * stride, spare + (keys[index] & index_mask) * stride, size)
    count = find_runs(keys, count, index_mask, bounds)
    for run in range(0, count, 2):
        sort_group(self, records + bounds[run] * stride, bounds[run + 1] - bounds[run], column + 1)


cdef void sort_large_group(NgramSorter self, code_t* records, int64_t count,
                           int column) noexcept nogil:
    cdef uint32_t* run_sizes = self.group_stack
    cdef uint32_t run_size
    memcpy(self.spare_records, records, count * self.record_bytes)
    count = partition_records(self, <code_t*>self.spare_records, records, count, column)
    self.group_stack += count
    for run_size in run_sizes[:count]:
        sort_group(self, records, run_size, column + 1)
        records += <int64_t>run_size * self.stride
    self.group_stack = run_sizes


cdef inline void write_distinct(NgramSorter self, const code_t* records,
                                int64_t count) noexcept nogil:
    """Append an entry for each run of equal records."""
    cdef int64_t starts[OUTPUT_BATCH_ENTRIES + 2]
    cdef int64_t index, entry, start_count, stop = 1, stride = self.stride
    cdef int column, size = self.record_bytes
    cdef int32_t row = self.row
    cdef int32_t* output
    starts[0] = 0
    while stop <= count:
        start_count = 1
        for index in range(stop, min(stop + OUTPUT_BATCH_ENTRIES, count)):
            starts[start_count] = index
            start_count += records_differ(records + (index - 1) * stride, records + index * stride,
                                          size)
        stop += OUTPUT_BATCH_ENTRIES
        starts[start_count] = count
        start_count -= stop <= count  # the last run may continue in the next batch
        output = self.key_columns[0] + self.entry_count
        for entry in range(start_count):
            output[entry] = row
            self.counts[self.entry_count + entry] = starts[entry + 1] - starts[entry]
        for column in range(stride):
            output = self.key_columns[column + 1] + self.entry_count
            for entry in range(start_count):
                output[entry] = records[starts[entry] * stride + column]
        self.entry_count += start_count
        starts[0] = starts[start_count]
