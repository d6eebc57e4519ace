"""Adds the rows of several sorted tables, for any number of key columns.

The entries of one output row are gathered, ordered through 64-bit items (a key in the high half,
the entry's index in the low half), and summed. Inputs whose codes keep their order arrive as sorted
runs, which are merged in linear time. Other inputs go through the vector sorting network if
they are short, and are otherwise radix-sorted.
"""
from libc.math cimport rint
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from common cimport FC_PADDING, compute_bit_count, fc_prefetch
from sorting cimport MAX_DIGIT_BITS, sort_codes

import numpy as np

ctypedef fused count_t:
    int64_t
    double

cdef enum:
    MAX_KEY_COUNT = 8
    MAX_PACKED_SORT_ITEMS = 2048
    MIN_RADIX_SORT_ITEMS = 64
    MAX_MERGED_RUNS = 8
    PREFETCH_SEGMENTS = 8


cdef inline int64_t find_run_end(const uint64_t* items, int64_t start,
                                 int64_t item_count) noexcept nogil:
    cdef int64_t end = min(start + 1, item_count)
    while end < item_count and items[end - 1] < items[end]:
        end += 1
    return end


cdef inline void merge_runs(const uint64_t* left, const uint64_t* middle, const uint64_t* end,
                            uint64_t* output) noexcept nogil:
    """Merge the sorted ranges from `left` to `middle` and from `middle` to `end`."""
    cdef const uint64_t* right = middle
    cdef int64_t takes_right
    while left < middle and right < end:
        takes_right = right[0] < left[0]
        output[0] = min(left[0], right[0])
        output += 1
        right += takes_right
        left += 1 - takes_right
    memcpy(output, left, 8 * (middle - left))
    memcpy(output + (middle - left), right, 8 * (end - right))


cdef int64_t merge_run_pairs(const uint64_t* items, int64_t item_count,
                             uint64_t* output) noexcept nogil:
    """Merge neighbouring sorted runs, and return the number of runs written."""
    cdef int64_t middle, end, start = 0, run_count = 0
    while start < item_count:
        middle = find_run_end(items, start, item_count)
        end = find_run_end(items, middle, item_count)
        merge_runs(items + start, items + middle, items + end, output + start)
        start = end
        run_count += 1
    return run_count


cdef void sort_by_digit(const uint64_t* items, int64_t item_count, int shift, int digit_bits,
                        uint64_t* output) noexcept nogil:
    cdef uint32_t cursors[1 << MAX_DIGIT_BITS]
    cdef uint32_t digit, position = 0, digit_mask = (1 << digit_bits) - 1
    cdef int64_t i
    memset(cursors, 0, 4 << digit_bits)
    for i in range(item_count):
        cursors[(items[i] >> shift) & digit_mask] += 1
    for digit in range(digit_mask + 1):
        cursors[digit], position = position, position + cursors[digit]
    for i in range(item_count):
        digit = (items[i] >> shift) & digit_mask
        output[cursors[digit]] = items[i]
        cursors[digit] += 1


cdef void sort_packed(const uint64_t* items, int64_t item_count, int index_bits, int key_bits,
                      uint64_t* output) noexcept nogil:
    """Sort items whose key and position fit in 32 bits together."""
    cdef uint32_t packed[MAX_PACKED_SORT_ITEMS + FC_PADDING]
    cdef uint32_t spare[MAX_PACKED_SORT_ITEMS + FC_PADDING]
    cdef uint32_t i
    for i in range(item_count):
        packed[i] = <uint32_t>(items[i] >> 32) << index_bits | i
    sort_codes(packed, spare, item_count, key_bits + index_bits)
    for i in range(item_count):
        output[i] = items[packed[i] & ((1 << index_bits) - 1)]


cdef void sort_items(uint64_t* items, int64_t item_count, uint64_t* scratch) noexcept nogil:
    """Sort items whose low halves are increasing. `scratch` has as many entries."""
    cdef uint64_t* source = items
    cdef uint64_t all_bits = items[0]
    cdef int64_t i, run_count = 1
    cdef int key_bits, index_bits, pass_count, digit_bits
    for i in range(1, item_count):
        run_count += items[i] < items[i - 1]
        all_bits |= items[i]
    if run_count == 1:
        return
    key_bits, index_bits = compute_bit_count((all_bits >> 32) + 1), compute_bit_count(item_count)
    if run_count > 2 and item_count <= MAX_PACKED_SORT_ITEMS and key_bits + index_bits <= 32:
        sort_packed(items, item_count, index_bits, key_bits, scratch)
        source = scratch
    elif run_count > MAX_MERGED_RUNS and item_count >= MIN_RADIX_SORT_ITEMS:
        digit_bits = min(index_bits, MAX_DIGIT_BITS)
        pass_count = (key_bits + digit_bits - 1) // digit_bits
        digit_bits = (key_bits + pass_count - 1) // pass_count
        for i in range(pass_count):
            sort_by_digit(source, item_count, 32 + i * digit_bits, digit_bits, scratch)
            source, scratch = scratch, source
    else:
        while run_count > 1:
            run_count = merge_run_pairs(source, item_count, scratch)
            source, scratch = scratch, source
    if source != items:
        memcpy(items, source, 8 * item_count)


cdef void sort_entries(uint64_t* items, int64_t item_count, int32_t** keys, int key_count,
                       uint64_t* scratch) noexcept nogil:
    """Order the entry indices in the low halves of `items` by `key_count` columns."""
    cdef int64_t i, start = 0
    cdef uint32_t index
    for i in range(item_count):
        index = <uint32_t>items[i]
        items[i] = <uint64_t>keys[0][index] << 32 | index
    sort_items(items, item_count, scratch)
    if key_count == 1:
        return
    for i in range(1, item_count + 1):
        if i == item_count or items[i] >> 32 != items[start] >> 32:
            if i - start > 1:
                sort_entries(items + start, i - start, keys + 1, key_count - 1, scratch)
            start = i


cdef inline int64_t sum_entries(const uint64_t* items, int64_t item_count, int32_t** keys,
                                int key_count, const count_t* counts, int32_t** output_keys,
                                count_t* output_counts, int64_t output_size) noexcept nogil:
    """Append the sum of each run of equal keys, and return the new output size."""
    cdef int64_t i, last = output_size - 1
    cdef uint32_t index, previous_index = <uint32_t>items[0]
    cdef int column, is_new
    cdef count_t total = 0
    for i in range(item_count):
        index, is_new = <uint32_t>items[i], i == 0
        for column in range(key_count):
            is_new |= keys[column][index] != keys[column][previous_index]
        last += is_new
        for column in range(key_count):
            output_keys[column][last] = keys[column][index]
        total = total * (1 - is_new) + counts[index]
        output_counts[last] = total
        previous_index = index
    return last + 1


cdef inline int64_t sum_pair_entries(const uint64_t* items, int64_t item_count,
                                     const count_t* counts, int32_t* output_keys,
                                     count_t* output_counts, int64_t output_size) noexcept nogil:
    """As `sum_entries` for one key column, which the high halves of `items` hold."""
    cdef int64_t i, last = output_size - 1
    cdef uint32_t key, previous_key = ~<uint32_t>(items[0] >> 32)
    cdef count_t total = 0
    for i in range(item_count):
        key = items[i] >> 32
        last += key != previous_key
        total = total * (key == previous_key) + counts[<uint32_t>items[i]]
        output_keys[last], output_counts[last] = <int32_t>key, total
        previous_key = key
    return last + 1


def merge_rows(const int64_t[:, ::1] addresses, const int64_t[:, ::1] segments, double scale,
               int64_t max_row_entries, list output_keys, count_t[::1] output_counts):
    """Write the sums of some rows, sorted by key, and return the number of entries written.

    addresses: (input blocks, key count + 1). For each block, the address of its int32 map to
        output codes, of each key column after w1, and of its counts.
    segments: (segments, 4), sorted by the first column. Each is a run of one w1 in one block: its
        output code, the block's index, and its start and length.
    scale: if not 0, floating-point counts are added as integer multiples of 1 / scale.
    max_row_entries: at least the summed segment lengths of any row, and below 2^32.
    output_keys, output_counts: outputs. One int32 array for each key column, and the counts. Each
        has at least as many entries as all segments together.
    """
    cdef int column, key_count = len(output_keys) - 1  # without w1
    cdef uint64_t[:, ::1] item_buffer = np.empty((2, max_row_entries), np.uint64)
    cdef int32_t[:, ::1] key_buffer = np.empty((key_count, max_row_entries), np.int32)
    cdef count_t[::1] count_buffer = np.empty(max_row_entries, output_counts.base.dtype)
    cdef uint64_t* items = &item_buffer[0, 0]
    cdef count_t* counts = &count_buffer[0]
    cdef int32_t* keys[MAX_KEY_COUNT]
    cdef int32_t* outputs[MAX_KEY_COUNT]
    cdef int32_t[::1] output_column, output_rows = output_keys[0]
    for column in range(key_count):
        output_column = output_keys[column + 1]
        keys[column], outputs[column] = &key_buffer[column, 0], &output_column[0]

    cdef const int32_t* code_map
    cdef const int32_t* source_keys
    cdef const count_t* source_counts
    cdef int64_t i, row, block, start, length, entry_count, row_start, later
    cdef int64_t segment = 0, size = 0
    with nogil:
        while segment < segments.shape[0]:
            row, entry_count = segments[segment, 0], 0
            while segment < segments.shape[0] and segments[segment, 0] == row:
                # Renumbered rows lie anywhere in their blocks.
                later = min(segment + PREFETCH_SEGMENTS, segments.shape[0] - 1)
                block, start = segments[later, 1], segments[later, 2]
                fc_prefetch(<const int32_t*>addresses[block, 1] + start)
                fc_prefetch(<const count_t*>addresses[block, key_count + 1] + start)
                block = segments[segment, 1]
                start, length = segments[segment, 2], segments[segment, 3]
                code_map = <const int32_t*>addresses[block, 0]
                for column in range(key_count):
                    source_keys = <const int32_t*>addresses[block, column + 1] + start
                    for i in range(length):
                        keys[column][entry_count + i] = code_map[source_keys[i]]
                source_counts = <const count_t*>addresses[block, key_count + 1] + start
                memcpy(counts + entry_count, source_counts, length * sizeof(count_t))
                entry_count += length
                segment += 1

            if count_t is double:
                if scale:
                    for i in range(entry_count):
                        counts[i] = rint(counts[i] * scale)
            for i in range(entry_count):
                items[i] = i
            if key_count:
                sort_entries(items, entry_count, keys, key_count, &item_buffer[1, 0])
            row_start = size
            if key_count == 1:
                size = sum_pair_entries(items, entry_count, counts, outputs[0], &output_counts[0],
                                        size)
            else:
                size = sum_entries(items, entry_count, keys, key_count, counts, outputs,
                                   &output_counts[0], size)
            for i in range(row_start, size):
                output_rows[i] = <int32_t>row

        if count_t is double:
            if scale:
                for i in range(size):
                    output_counts[i] /= scale
    return size
