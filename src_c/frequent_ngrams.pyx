"""Counts the n-grams of any order that reach a `min_count` above 1.

Only prefixes that reach `min_count` are followed to the next column, and most records never move.
"""
cimport cython
from libc.stdint cimport int64_t, uint16_t, uint32_t

from common cimport code_t
from fastcount._native.group_counter cimport (
    KEYS_PER_COLUMN, GroupCounter, find_runs, partition_records, write_entry, write_large_context,
)
from records cimport records_differ
from sorting cimport sort_codes


@cython.final
cdef class FrequentNgramFinder(GroupCounter):
    """The counter for a `min_count` of 2 or more."""

    cdef void count_group(self, void* records, int64_t count, int column) noexcept nogil:
        if self.width == 2:
            write_frequent(self, <uint16_t*>records, <uint16_t*>self.spare_records, count, column)
        else:
            write_frequent(self, <uint32_t*>records, <uint32_t*>self.spare_records, count, column)


cdef void write_frequent(FrequentNgramFinder self, code_t* records, code_t* spare, int64_t count,
                         int column) noexcept nogil:
    """Append the entries of a group. `spare` holds as many records; both are overwritten."""
    cdef uint32_t* runs = self.group_stack
    cdef uint32_t run_size
    cdef int64_t run_count
    if count <= 1 << self.index_bits:
        write_frequent_indexed(self, records, NULL, count, column)
    elif column == self.stride - 1:
        write_large_context(self, records, count)
    else:
        run_count = partition_records(self, records, spare, count, column)
        self.group_stack += run_count
        for run_size in runs[:run_count]:
            write_frequent(self, spare, records, run_size, column + 1)
            spare += <int64_t>run_size * self.stride
        self.group_stack = runs


cdef void write_frequent_indexed(FrequentNgramFinder self, const code_t* records,
                                 const uint32_t* indices, int64_t count, int column) noexcept nogil:
    """Append the entries of a small group, without moving its records.

    The group is given by the low bits of `indices`, or is the first `count` records if it is NULL.
    """
    cdef int64_t position, run, run_size, bound_count, stride = self.stride
    cdef int index_bits = self.index_bits
    cdef uint32_t index, index_mask = (1 << index_bits) - 1
    cdef uint32_t* keys = self.keys + column * KEYS_PER_COLUMN
    cdef uint32_t* bounds = self.run_bounds + column * KEYS_PER_COLUMN
    cdef const code_t* first = records + (indices[0] & index_mask if indices else 0) * stride
    if count == 2:
        index = indices[1] & index_mask if indices else 1
        if not records_differ(first, records + index * stride, self.record_bytes):
            write_entry(self, first, 2, 2)
        return
    for position in range(count):
        index = indices[position] & index_mask if indices else <uint32_t>position
        keys[position] = <uint32_t>records[index * stride + column] << index_bits | index
    sort_codes(keys, self.spare_keys, count, self.code_bits + index_bits)
    bound_count = find_runs(keys, count, index_mask, bounds)
    for run in range(0, bound_count, 2):
        run_size = bounds[run + 1] - bounds[run]
        if run_size < self.min_count:
            continue
        if column == stride - 1:
            write_entry(self, records + (keys[bounds[run]] & index_mask) * stride, run_size, count)
        else:
            write_frequent_indexed(self, records, keys + bounds[run], run_size, column + 1)
