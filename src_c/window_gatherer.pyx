"""Gathers, for each word, the other words of its boolean windows."""
cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from common cimport fc_prefetch_write, frequency_t, get_buffer_address
from fastcount._native.code_sequence cimport CodeSequence
from fastcount._native.intervals cimport cover_interval
from fastcount._native.window_scanner cimport (
    Occurrence, TermQueue, WindowScanner, list_overlaps, push_term,
)

cdef enum Output:
    NARROW_SIZES
    WIDE_SIZES
    SLOTS
    DENSE_ROW

cdef uint64_t WEIGHT_BITS = 0xFFFFFFFF00000000ULL


cdef inline void store_slot(void* slots, int width, int64_t index, uint64_t slot) noexcept nogil:
    if width == 8:
        (<uint64_t*>slots)[index] = slot
    elif width == 4:
        (<uint32_t*>slots)[index] = <uint32_t>slot
    else:
        (<uint16_t*>slots)[index] = <uint16_t>slot


@cython.final
cdef class WindowGatherer(WindowScanner):
    """A `Gatherer` whose rows are terms of one word, and whose slots are `term | weight << 32`.

    If every document is one window, all weights are 1, and a `slot_width` of 2 or 4 bytes instead
    of 8 omits them. `row_mask` is None, or has a byte for each term: 1 to gather its row.

    A range of n positions gives a row at most 2n slots, and one more for each term of a window
    that is already open. A call costs O(positions + slots).
    """
    cdef TermQueue all_terms, row_terms
    cdef const uint8_t* row_mask
    cdef Output output_kind
    cdef void* output
    cdef uint32_t* cursors
    cdef int64_t slot_count
    cdef int slot_width

    def __init__(self, CodeSequence sequence, int64_t chunk_tokens, int64_t window_size, terms,
                 int slot_width, row_mask=None):
        super().__init__(sequence, chunk_tokens, window_size, terms)
        self.slot_width = slot_width
        self.all_terms, self.row_terms = self.create_queue(), self.create_queue()
        if row_mask is not None:
            self.buffers.append(row_mask)
            self.row_mask = <const uint8_t*>get_buffer_address(row_mask)

    def add_row_sizes(self, int64_t start, int64_t stop, frequency_t[::1] sizes):
        self.output = &sizes[0]
        self.output_kind = NARROW_SIZES if frequency_t is uint32_t else WIDE_SIZES
        with nogil:
            self.scan_range(start, stop, 0, <uint32_t>self.term_count)

    def scatter(self, int64_t start, int64_t stop, uint32_t low, uint32_t high,
                uint32_t[::1] cursors, buffer):
        self.output, self.output_kind = get_buffer_address(buffer), SLOTS
        self.cursors, self.slot_count = &cursors[0], len(buffer)
        with nogil:
            self.scan_range(start, stop, low, high)

    def add_row(self, int64_t start, int64_t stop, uint32_t row, int64_t[::1] counts):
        """Add the weights of one row to `counts`, which has an element for each term."""
        self.output, self.output_kind = &counts[0], DENSE_ROW
        with nogil:
            self.scan_range(start, stop, row, row + 1)

    cdef void reset_state(self) noexcept nogil:
        WindowScanner.reset_state(self)
        self.all_terms.length = self.row_terms.length = 0

    cdef void process_chunk(self) noexcept nogil:
        cdef int64_t index, begin, occurrence_count = self.find_occurrences()
        if not occurrence_count:
            return
        self.compact_queue(&self.all_terms)
        self.compact_queue(&self.row_terms)
        # Local copies stay in registers.
        cdef TermQueue all_terms = self.all_terms, row_terms = self.row_terms
        cdef int64_t* covered_until = self.covered_until
        cdef uint32_t low = self.low, row_count = self.high - self.low
        cdef const uint8_t* row_mask = self.row_mask
        cdef bint is_row, is_replaying = self.is_replaying
        cdef Occurrence occurrence
        for index in range(occurrence_count):
            occurrence = self.occurrences[index]
            begin = cover_interval(covered_until, occurrence.term, occurrence.begin, occurrence.end)
            if begin >= occurrence.end:
                continue
            if not is_replaying and row_terms.entries[row_terms.length - 1].end > begin:
                self.emit_to_earlier_rows(
                    occurrence.term, list_overlaps(&row_terms, covered_until, begin, self.overlaps))
            is_row = occurrence.term - low < row_count
            if is_row and (row_mask == NULL or row_mask[occurrence.term]):
                if not is_replaying:
                    self.emit_to_own_row(
                        occurrence.term,
                        list_overlaps(&all_terms, covered_until, begin, self.overlaps))
                push_term(&row_terms, occurrence.term, occurrence.end)
            push_term(&all_terms, occurrence.term, occurrence.end)
        self.all_terms, self.row_terms = all_terms, row_terms

    cdef inline void emit_to_own_row(self, uint32_t row, int64_t count) noexcept nogil:
        """Append the first `count` of `overlaps` to `row`."""
        cdef const uint64_t* overlaps = self.overlaps
        cdef void* output = self.output
        cdef int slot_width = self.slot_width
        cdef int64_t index, cursor
        if self.output_kind == SLOTS:
            cursor = self.cursors[row - self.low]
            if cursor + count <= self.slot_count:  # false only if the IDs changed during the job
                for index in range(count):
                    store_slot(output, slot_width, cursor + index, overlaps[index])
                self.cursors[row - self.low] += <uint32_t>count
                fc_prefetch_write(<char*>output + (cursor + count) * slot_width + 64)
        elif self.output_kind == NARROW_SIZES:
            (<uint32_t*>output)[row] += <uint32_t>count
        elif self.output_kind == WIDE_SIZES:
            (<int64_t*>output)[row] += count
        else:
            for index in range(count):
                (<int64_t*>output)[<uint32_t>overlaps[index]] += overlaps[index] >> 32

    cdef inline void emit_to_earlier_rows(self, uint32_t term, int64_t count) noexcept nogil:
        """Append `term` to the row of each of the first `count` of `overlaps`."""
        cdef const uint64_t* overlaps = self.overlaps
        cdef Output output_kind = self.output_kind
        cdef void* output = self.output
        cdef uint32_t* cursors = self.cursors
        cdef uint32_t row, cursor, low = self.low
        cdef int64_t index, slot_count = self.slot_count
        cdef int slot_width = self.slot_width
        for index in range(count):
            row = <uint32_t>overlaps[index]
            if output_kind == SLOTS:
                cursor = cursors[row - low]
                if cursor < slot_count:
                    store_slot(output, slot_width, cursor, (overlaps[index] & WEIGHT_BITS) | term)
                    cursors[row - low] = cursor + 1
            elif output_kind == NARROW_SIZES:
                (<uint32_t*>output)[row] += 1
            elif output_kind == WIDE_SIZES:
                (<int64_t*>output)[row] += 1
            else:
                (<int64_t*>output)[term] += overlaps[index] >> 32
