"""The base class of the kernels that count gathered n-grams by sorting one column at a time.

A record is the `stride` codes that follow the row's word, and a group is a run of records that are
equal before some column. A small group is sorted as 32-bit keys of a code and a record index, and a
large one by a histogram of its codes. Codes are compared exactly: no hash stands for an n-gram.
"""
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from common cimport (
    allocate_scratch, code_t, compute_bit_count, fc_prefetch, frequency_t, get_buffer_address,
)
from records cimport copy_record
from sorting cimport sort_codes

import numpy as np

cdef enum:
    PREFETCH_DISTANCE = 24  # in records
    CLAMP_BATCH_SLOTS = 2048


cdef class GroupCounter:
    """One thread's scratch memory for counting rows of up to `max_row_records` records."""

    def __init__(self, uint32_t code_count, int width, int stride, int64_t max_row_records,
                 int64_t min_count):
        self.code_count, self.min_count = code_count, min_count
        self.width, self.stride, self.record_bytes = width, stride, stride * width
        self.code_bits = compute_bit_count(code_count)
        self.index_bits = min(32 - self.code_bits, MAX_INDEX_BITS)
        cdef int64_t max_groups = min(max_row_records + stride, <int64_t>code_count * stride)
        self.buffers = []
        self.keys = <uint32_t*>allocate_scratch(self.buffers, 4 * KEYS_PER_COLUMN * stride)
        self.run_bounds = <uint32_t*>allocate_scratch(self.buffers, 4 * KEYS_PER_COLUMN * stride)
        self.spare_keys = <uint32_t*>allocate_scratch(
            self.buffers, 4 * max(min(max_groups, <int64_t>code_count), KEYS_PER_COLUMN))
        self.group_stack = <uint32_t*>allocate_scratch(self.buffers, 4 * max_groups)
        self.spare_records = <char*>allocate_scratch(
            self.buffers, max_row_records * self.record_bytes)
        self.histogram = np.zeros(code_count, np.uint32)

    def partition_group(self, code_t[::1] records, int column):
        """Sort one group by `column`, in place, and return the size of each run of equal codes.

        Runs shorter than `min_count` are dropped, and the others move to the start of `records`.
        """
        cdef int64_t run_count, count = records.shape[0] // self.stride
        cdef code_t* spare = <code_t*>self.spare_records
        with nogil:
            clamp_codes(&records[0], records.shape[0], self.code_count)
            memcpy(spare, &records[0], count * self.record_bytes)
            run_count = partition_records(self, spare, &records[0], count, column)
        sizes = np.empty(run_count, np.uint32)
        memcpy(get_buffer_address(sizes), self.group_stack, 4 * run_count)
        return sizes

    def count_groups(self, code_t[::1] records, const frequency_t[::1] group_sizes, int column,
                     int32_t first_row, tuple key_columns, int64_t[::1] counts,
                     int64_t[::1] context_counts=None):
        """Write the distinct n-grams of consecutive groups in order, and return their number.

        If `column` is 0, the groups are the rows from `first_row`. Otherwise they all belong to
        that row, and are in order. `records` is overwritten.
        Outputs: the `stride + 1` int32 `key_columns`, `counts`, and, if `min_count` exceeds 1,
        `context_counts`: the records that share each entry's context. Each has capacity for the
        entries that can result, and FC_PADDING more (`context_counts`: none).
        Cost: O(n log n) for groups of at most 4,096
        records, and linear for larger ones, in each column that a repeated prefix reaches.
        """
        cdef int64_t group, size, clamp_count, start = 0, clamped_count = 0
        for index in range(self.stride + 1):
            self.key_columns[index] = <int32_t*>get_buffer_address(key_columns[index])
        self.counts, self.entry_count = &counts[0], 0
        self.context_counts = NULL
        if context_counts is not None and context_counts.shape[0]:  # empty if no entry can result
            self.context_counts = &context_counts[0]
        with nogil:
            for group in range(group_sizes.shape[0]):
                size = group_sizes[group]
                self.row = first_row + (0 if column else <int32_t>group)
                if start + size * self.stride > clamped_count:
                    clamp_count = min(size * self.stride + CLAMP_BATCH_SLOTS,
                                      records.shape[0] - clamped_count)
                    clamp_codes(&records[clamped_count], clamp_count, self.code_count)
                    clamped_count += clamp_count
                if size >= self.min_count:
                    self.count_group(&records[start], size, column)
                start += size * self.stride
        return self.entry_count

    cdef void count_group(self, void* records, int64_t count, int column) noexcept nogil:
        """Append the entries of one group of `min_count` or more records. Subclasses define it."""


cdef inline void clamp_codes(code_t* codes, int64_t count, uint32_t code_count) noexcept nogil:
    """Make every slot a valid code: if the IDs change during a job, some are never written."""
    cdef code_t max_code = <code_t>(code_count - 1)
    cdef int64_t index
    for index in range(count):
        codes[index] = min(codes[index], max_code)


cdef int64_t build_histogram(GroupCounter self, const code_t* codes, int64_t count) noexcept nogil:
    """Count one column, and list its codes that reach `min_count`, in order, at `group_stack`.

    Returns their number. The caller resets their entries of the histogram.
    """
    cdef int64_t index, distinct_count = 0, kept_count = 0, stride = self.stride
    cdef uint32_t* histogram = &self.histogram[0]
    cdef uint32_t* distinct = self.group_stack
    cdef uint32_t code, frequency, is_kept
    for index in range(count):
        if code_t is uint32_t and index + PREFETCH_DISTANCE < count:
            fc_prefetch(histogram + codes[(index + PREFETCH_DISTANCE) * stride])
        code = codes[index * stride]
        frequency = histogram[code]
        histogram[code] = frequency + 1
        distinct[distinct_count] = code
        distinct_count += frequency == 0
    if self.min_count > 1:
        for code in distinct[:distinct_count]:
            is_kept = histogram[code] >= self.min_count
            histogram[code] *= is_kept
            distinct[kept_count] = code
            kept_count += is_kept
        distinct_count = kept_count
    sort_codes(distinct, self.spare_keys, distinct_count, self.code_bits)
    return distinct_count


cdef int64_t partition_records(GroupCounter self, const code_t* records, code_t* output,
                               int64_t count, int column) noexcept nogil:
    """Copy the records to `output` in the order of `column`, without runs below `min_count`.

    Returns the number of runs, whose sizes it leaves at `group_stack`.
    """
    cdef int64_t index, run_count = build_histogram(self, records + column, count)
    cdef uint32_t* histogram = &self.histogram[0]
    cdef uint32_t* runs = self.group_stack
    cdef uint32_t code, cursor = 1
    for code in runs[:run_count]:
        histogram[code], cursor = cursor, cursor + histogram[code]
    if self.stride == 2:  # a constant stride makes each copy one instruction
        move_records(records, output, count, 2, column, histogram)
    else:
        move_records(records, output, count, self.stride, column, histogram)
    cursor = 1
    for index in range(run_count):
        code = runs[index]
        runs[index], cursor = histogram[code] - cursor, histogram[code]
        histogram[code] = 0
    return run_count


cdef inline void move_records(const code_t* records, code_t* output, int64_t count, int64_t stride,
                              int column, uint32_t* cursors) noexcept nogil:
    """Copy each record to its code's cursor, which is an index plus 1.

    A cursor of 0 drops the record: it wraps around to the last index, which is then unused.
    """
    cdef uint32_t code, cursor, last_index = <uint32_t>(count - 1)
    cdef int64_t index
    for index in range(count):
        if index + PREFETCH_DISTANCE < count:
            code = records[(index + PREFETCH_DISTANCE) * stride + column]
            fc_prefetch(output + cursors[code] * stride)
        code = records[index * stride + column]
        cursor = cursors[code]
        cursors[code] = cursor + (cursor != 0)
        copy_record(output + min(<uint32_t>(cursor - 1), last_index) * stride,
                    records + index * stride, stride * sizeof(code_t))


cdef void write_large_context(GroupCounter self, code_t* records, int64_t count) noexcept nogil:
    """Append the entries of a group that differs only in its last column."""
    cdef int column = self.stride - 1
    cdef uint32_t code
    cdef int64_t distinct_count = build_histogram(self, records + column, count)
    for code in self.group_stack[:distinct_count]:
        records[column] = <code_t>code
        write_entry(self, records, self.histogram[code], count)
        self.histogram[code] = 0
