"""The base of the row accumulators: it iterates over gathered rows and writes a sorted block."""
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memset

from common cimport (
    FC_PADDING, allocate_scratch, compute_bit_count, fc_filter_codes, fc_load_code, fill_column,
    frequency_t, get_buffer_address,
)
from pair_keys cimport fc_unpack_keys

OUTPUT_PADDING = FC_PADDING


cdef class Accumulator:
    """One thread's counter of rows of codes. Codes from `code_count` upward are ignored.

    A slot of `width` 2 or 4 is a code, and `weights` is None or has a positive integer for each
    slot of a record. A slot of `width` 8 is `code | weight << 32`. No call has more than
    `max_slots` slots.
    """

    def __init__(self, uint32_t code_count, int width, weights, int64_t max_slots):
        self.buffers = []
        self.code_count, self.width = code_count, width
        self.code_bits = compute_bit_count(code_count)
        self.is_weighted = weights is not None or width == 8
        if weights is not None:
            self.weights = weights
        cdef int64_t batch_size = min(max_slots, BATCH_SIZE)
        cdef int64_t max_distinct = min(max_slots, max(<int64_t>code_count, BATCH_SIZE))
        self.codes = <uint32_t*>allocate_scratch(self.buffers, 4 * batch_size)
        self.row_prefixes = <uint32_t*>allocate_scratch(self.buffers, 4 * batch_size)
        memset(self.row_prefixes, 0, 4 * (batch_size + FC_PADDING))
        self.code_weights = <int64_t*>allocate_scratch(self.buffers, 8 * batch_size)
        self.distinct_codes = <uint32_t*>allocate_scratch(self.buffers, 4 * max_distinct)
        self.sort_scratch = <uint32_t*>allocate_scratch(self.buffers, 4 * max_distinct)

    cdef int64_t load_batch(self, const char* row, int64_t start,
                            int64_t slot_count) noexcept nogil:
        """Load at most BATCH_SIZE slots from `start` into `codes` and `code_weights`, without gaps.

        Returns the number of codes loaded.
        """
        cdef int64_t i, kept_count = 0, count = min(slot_count - start, BATCH_SIZE)
        cdef uint32_t code, code_count = self.code_count
        cdef uint32_t* codes = self.codes
        cdef int64_t* code_weights = self.code_weights
        cdef int width = self.width
        row += start * width
        if not self.is_weighted:
            return fc_filter_codes(row, width, count, code_count, NULL, codes)
        if width == 8:
            for i in range(count):
                code = <uint32_t>(<const uint64_t*>row)[i]
                codes[kept_count], code_weights[kept_count] = code, (<const uint64_t*>row)[i] >> 32
                kept_count += code < code_count
            return kept_count
        cdef const int64_t* weights = &self.weights[0]
        cdef int64_t stride = self.weights.shape[0], column = start % stride
        for i in range(count):
            code = fc_load_code(row, width, i)
            codes[kept_count], code_weights[kept_count] = code, weights[column]
            kept_count += code < code_count
            column = 0 if column + 1 == stride else column + 1
        return kept_count

    cdef int64_t count_row(self, const char* row, int64_t slot_count, int32_t* w2,
                           int64_t* counts) noexcept nogil:
        """Write a row's distinct codes in order, with their counts, and return their number."""
        return 0

    cdef int64_t count_group(self, int64_t key_count, int key_bits, int32_t* keys,
                             int64_t* counts) noexcept nogil:
        """As `count_row`, for the packed keys in `codes`, which are below 2**key_bits."""
        return 0

    def count_rows(self, slots, const frequency_t[::1] sizes, int64_t stride, int32_t first_row,
                   int32_t[::1] w1, int32_t[::1] w2, int64_t[::1] counts):
        """Count consecutive rows, of which row i has `sizes[i] * stride` slots.

        `w1`, `w2` and `counts` are outputs with capacity for every possible entry and
        OUTPUT_PADDING more. Returns the number of entries. Cost: O(len(sizes) + len(slots)), plus
        sorting each row's distinct codes.
        """
        cdef const char* source = <const char*>get_buffer_address(slots)
        cdef int64_t slot_count, group_start, group_limit, added_count, row = 0, entry_count = 0
        cdef int64_t max_group_rows = <int64_t>1 << (31 - self.code_bits)
        cdef int64_t max_group_slots = self.max_group_slots
        cdef uint32_t* prefixes = self.row_prefixes
        cdef int shift = self.code_bits
        with nogil:
            while row < sizes.shape[0]:
                # Most rows are short. With the row packed into the key, they share one sort.
                group_start, slot_count = row, 0
                group_limit = min(row + max_group_rows, sizes.shape[0])
                while (row < group_limit
                       and slot_count + <int64_t>sizes[row] * stride <= max_group_slots):
                    prefixes[slot_count] = <uint32_t>(row - group_start) << shift
                    slot_count += <int64_t>sizes[row] * stride
                    row += 1
                if row == group_start:
                    slot_count = <int64_t>sizes[row] * stride
                    added_count = self.count_row(source, slot_count, &w2[entry_count],
                                                 &counts[entry_count])
                    fill_column(&w1[entry_count], added_count, first_row + row)
                    row += 1
                else:
                    added_count = 0
                    if slot_count:
                        added_count = fc_filter_codes(source, self.width, slot_count,
                                                      self.code_count, prefixes, self.codes)
                    memset(prefixes, 0, 4 * (<size_t><uint32_t>slot_count + 1))
                    if added_count:
                        added_count = self.count_group(
                            added_count, shift + compute_bit_count(row - group_start),
                            &w2[entry_count], &counts[entry_count])
                    fc_unpack_keys(&w1[entry_count], &w2[entry_count], added_count,
                                   first_row + group_start, shift)
                source += slot_count * self.width
                entry_count += added_count
        return entry_count
