"""Counts records of two codes, as in 3-grams, with no branch for each context.

A key packs a context and a last word into 32 bits, so one vector sort and one run-length encoding
serve many contexts. The context is its code where both fit, and else its rank within a batch.
"""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from common cimport allocate_scratch, code_t, fc_find_in_range, fc_run_length_encode
from fastcount._native.group_counter cimport (
    KEYS_PER_COLUMN, MAX_INDEX_BITS, GroupCounter, partition_records, write_entry,
    write_large_context,
)
from sorting cimport get_sort_batch_size, sort_codes

cdef enum:
    MAX_KEYS = 1 << MAX_INDEX_BITS
    MAX_PACKED_CODE_BITS = 16


@cython.final
cdef class TrigramSorter(GroupCounter):
    """The counter for a `stride` of 2, with any `min_count`."""
    cdef int64_t batch_size
    cdef uint32_t* context_codes  # by rank
    cdef uint32_t* context_starts  # by the context part of a key
    cdef uint32_t* context_ends
    cdef uint32_t* distinct_keys
    cdef int64_t* distinct_counts

    def __init__(self, code_count, width, stride, max_row_records, min_count):
        super().__init__(code_count, width, stride, max_row_records, min_count)
        self.batch_size = min(get_sort_batch_size(), 1 << self.index_bits)
        self.context_codes = <uint32_t*>allocate_scratch(self.buffers, 4 * MAX_KEYS)
        self.context_starts = <uint32_t*>allocate_scratch(self.buffers, 4 << MAX_PACKED_CODE_BITS)
        self.context_ends = <uint32_t*>allocate_scratch(self.buffers, 4 << MAX_PACKED_CODE_BITS)
        self.distinct_keys = <uint32_t*>allocate_scratch(self.buffers, 4 * KEYS_PER_COLUMN)
        self.distinct_counts = <int64_t*>allocate_scratch(self.buffers, 8 * KEYS_PER_COLUMN)

    cdef void count_group(self, void* records, int64_t count, int column) noexcept nogil:
        if self.width == 2:
            write_group(self, <uint16_t*>records, count, column)
        else:
            write_group(self, <uint32_t*>records, count, column)


cdef inline void write_group(TrigramSorter self, code_t* records, int64_t count,
                             int column) noexcept nogil:
    cdef code_t* spare = <code_t*>self.spare_records
    cdef uint32_t* keys = self.keys
    cdef int code_bits = self.code_bits
    cdef int64_t index, run_count
    if count == 1:
        write_entry(self, records, 1, 1)
    elif count <= MAX_KEYS and code_bits <= MAX_PACKED_CODE_BITS:
        for index in range(count):
            keys[index] = <uint32_t>records[2 * index] << code_bits | records[2 * index + 1]
        write_keys(self, count, 2 * code_bits, NULL)
    elif column == 1:
        write_contexts(self, records, count)
    elif count <= 1 << self.index_bits:
        write_contexts(self, spare, sort_by_context(self, records, spare, count))
    else:
        run_count, count = partition_records(self, records, spare, count, 0), 0
        for index in range(run_count):
            count += self.group_stack[index]
        write_contexts(self, spare, count)


cdef inline int64_t sort_by_context(TrigramSorter self, const code_t* records, code_t* output,
                                    int64_t count) noexcept nogil:
    """Copy a small group to `output` in the order of its first column, and return its size.

    With a `min_count` above 1, records whose context is unique are dropped.
    """
    cdef uint32_t* keys = self.keys
    cdef int index_bits = self.index_bits
    cdef uint32_t source, index_mask = (1 << index_bits) - 1
    cdef int64_t index, kept_count = 0
    cdef bint equals_next, equals_previous = False, keeps_all = self.min_count == 1
    for index in range(count):
        keys[index] = <uint32_t>records[2 * index] << index_bits | <uint32_t>index
    sort_codes(keys, self.spare_keys, count, self.code_bits + index_bits)
    keys[count] = ~keys[count - 1]
    for index in range(count):
        source = keys[index] & index_mask
        output[2 * kept_count] = records[2 * source]
        output[2 * kept_count + 1] = records[2 * source + 1]
        equals_next = (keys[index] ^ keys[index + 1]) <= index_mask
        kept_count += keeps_all | equals_previous | equals_next
        equals_previous = equals_next
    return kept_count


cdef void write_contexts(TrigramSorter self, code_t* records, int64_t count) noexcept nogil:
    """Append the entries of records that are sorted by context, a batch of contexts at a time."""
    cdef uint32_t* keys = self.keys
    cdef uint32_t* context_codes = self.context_codes
    cdef uint32_t rank, context, previous_context
    cdef int code_bits = self.code_bits
    cdef int64_t index, size
    while count:
        size = find_batch_end(records, count, self.batch_size)
        if size > MAX_KEYS:
            write_large_context(self, records, size)
        else:
            rank, previous_context = 0, records[0]
            for index in range(size):
                context = records[2 * index]
                rank += context != previous_context
                context_codes[rank] = previous_context = context
                keys[index] = rank << code_bits | records[2 * index + 1]
            write_keys(self, size, code_bits + (self.index_bits if rank else 0), context_codes)
        records += 2 * size
        count -= size


cdef inline int64_t find_batch_end(const code_t* records, int64_t count,
                                   int64_t batch_size) noexcept nogil:
    """Return the size of the leading contexts that fit `batch_size`, or else of the first one."""
    cdef int64_t end = batch_size
    if count <= batch_size:
        return count
    if records[2 * end] == records[0]:
        while end < count and records[2 * end] == records[0]:
            end += 1
    else:
        while records[2 * end] == records[2 * end - 2]:
            end -= 1
    return end


cdef inline void write_keys(TrigramSorter self, int64_t count, int key_bits,
                            const uint32_t* context_codes) noexcept nogil:
    """Sort `keys` and append their entries. `context_codes` is NULL if keys hold the codes."""
    cdef int64_t index, first = self.entry_count
    cdef int32_t* rows = self.key_columns[0] + first
    cdef int32_t* contexts = self.key_columns[1] + first
    cdef uint32_t* last_words = <uint32_t*>self.key_columns[2] + first
    cdef int code_bits = self.code_bits
    cdef int32_t row = self.row
    cdef uint32_t code_mask = (<uint32_t>1 << code_bits) - 1
    if count < self.min_count:
        return
    sort_codes(self.keys, self.spare_keys, count, key_bits)
    if self.min_count == 1:
        count = fc_run_length_encode(self.keys, count, <int32_t*>last_words, self.counts + first)
    else:
        count = select_frequent_keys(self, count, last_words)
    for index in range(count):
        rows[index] = row
        contexts[index] = last_words[index] >> code_bits
        last_words[index] &= code_mask
    if context_codes != NULL:
        for index in range(count):
            contexts[index] = context_codes[contexts[index]]
    self.entry_count += count


cdef inline int64_t select_frequent_keys(TrigramSorter self, int64_t count,
                                         uint32_t* selected) noexcept nogil:
    """Write the sorted keys that reach `min_count` and both their counts; return their number."""
    cdef const uint32_t* keys = self.distinct_keys
    cdef const int64_t* key_counts = self.distinct_counts
    cdef int64_t* counts = self.counts + self.entry_count
    cdef int64_t* context_counts = self.context_counts + self.entry_count
    cdef uint32_t* context_starts = self.context_starts
    cdef uint32_t* context_ends = self.context_ends
    cdef uint32_t context, start = <uint32_t>count, end = 0
    cdef int code_bits = self.code_bits
    cdef int64_t index, selected_count
    count = fc_run_length_encode(self.keys, count, <int32_t*>keys, self.distinct_counts)
    # Each count is scanned as two 32-bit halves, of which the upper one is 0.
    selected_count = fc_find_in_range(key_counts, 4, 2 * count, <uint32_t>self.min_count,
                                      MAX_KEYS + 1, self.spare_keys)
    if selected_count == 0:
        return 0
    for index in range(count):  # the last store for each context is the one that remains
        end += <uint32_t>key_counts[index]
        context_ends[keys[index] >> code_bits] = end
        start -= <uint32_t>key_counts[count - 1 - index]
        context_starts[keys[count - 1 - index] >> code_bits] = start
    for index in range(selected_count):
        selected[index] = keys[self.spare_keys[index] // 2]
        counts[index] = key_counts[self.spare_keys[index] // 2]
        context = selected[index] >> code_bits
        context_counts[index] = context_ends[context] - context_starts[context]
    return selected_count
