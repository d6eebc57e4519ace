"""Finds the occurrences of terms, each with the interval of boolean windows that contain it.

The windows of a term are the union of those intervals. When an occurrence extends the union by
[begin, end), every term that occurred earlier covers a prefix of that range, so two terms share
`covered_until[other] - begin` of its windows. No window is visited on its own.
"""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from common cimport allocate_scratch, code_t, fc_find_in_range, fc_load_code, get_buffer_address
from fastcount._native.code_sequence cimport CodeSequence, DocumentRange
from fastcount._native.intervals cimport IntervalScanner


cdef class WindowScanner(IntervalScanner):
    """The base of the kernels that count windows of `window_size` positions.

    `terms` is an `engine.terms.TermIndex`. No term is longer than `window_size`.
    """

    def __init__(self, CodeSequence sequence, int64_t chunk_tokens, int64_t window_size, terms):
        super().__init__(sequence, chunk_tokens, terms.term_count, window_size, window_size)
        self.window_size, self.term_count = window_size, terms.term_count
        self.max_term_length = terms.max_term_length
        self.buffers.append(terms)
        # At most one term of each length ends at a position.
        self.max_occurrence_count = chunk_tokens * min(self.max_term_length, self.term_count)
        self.occurrences = <Occurrence*>allocate_scratch(
            self.buffers, self.max_occurrence_count * sizeof(Occurrence))
        self.overlaps = <uint64_t*>allocate_scratch(self.buffers, 8 * get_queue_capacity(self))
        if terms.code_mask is not None:
            self._code_mask = <const uint8_t*>get_buffer_address(terms.code_mask)
            self._flags = <uint16_t*>allocate_scratch(self.buffers, 2 * chunk_tokens)
            self._first_terms = <const int32_t*>get_buffer_address(terms.first_terms)
        if self.max_term_length > 1:
            self._next_terms = <const int32_t*>get_buffer_address(terms.next_terms)
            self._term_codes = <const int32_t*>get_buffer_address(terms.term_codes)
            self._term_offsets = <const int64_t*>get_buffer_address(terms.term_offsets)
            self._context_codes = <char*>allocate_scratch(
                self.buffers, (chunk_tokens + self.max_term_length) * sequence.width)

    cdef void reset_state(self) noexcept nogil:
        memset(self.covered_until, 0, 8 * self.term_count)

    cdef TermQueue create_queue(self) except *:
        """Return an empty queue for terms of one word."""
        cdef QueueEntry* entries = <QueueEntry*>allocate_scratch(
            self.buffers, (get_queue_capacity(self) + 1) * sizeof(QueueEntry))
        entries[0] = QueueEntry(0, 0)
        return TermQueue(entries + 1, 0, min(self.window_size, self.term_count))

    cdef void compact_queue(self, TermQueue* queue) noexcept nogil:
        """Ensure capacity for the current chunk, which has occurrences, in amortized O(1) each."""
        if queue.length <= 2 * queue.max_live_count:
            return
        cdef int64_t index = queue.length, kept_count = 0
        cdef QueueEntry entry
        while queue.entries[index - 1].end > self.occurrences[0].begin:
            index -= 1
        for index in range(index, queue.length):
            entry = queue.entries[index]
            queue.entries[kept_count] = entry
            kept_count += self.covered_until[entry.term] == entry.end
        queue.length = min(kept_count, queue.max_live_count)  # more only if the IDs changed

    cdef int64_t find_occurrences(self) noexcept nogil:
        """Fill `occurrences` from the current chunk, and return their number. O(positions)."""
        cdef int64_t position_count = self._select_positions(), count = 0
        cdef int64_t chunk_start = self.reader.start, window_size = self.window_size
        cdef int64_t index, position, first_position, begin, last_window
        cdef const DocumentRange* document = self.reader.documents
        cdef const uint32_t* selected = self.reader.selected
        cdef const char* codes = self.reader.codes
        cdef const int32_t* first_terms = self._first_terms
        cdef Occurrence* occurrences = self.occurrences
        cdef bint has_phrases = self.max_term_length > 1
        cdef int width = self.sequence.width
        cdef int32_t term
        if has_phrases:
            self.sequence.load_codes(chunk_start - self.max_term_length,
                                     self.max_term_length + self.reader.length, self._context_codes)
        for index in range(position_count):
            position = selected[index]
            while document.end <= position:
                document += 1
            begin = chunk_start + max(position + 1 - window_size, document.begin)
            last_window = max(document.end - window_size, document.begin)
            term = fc_load_code(codes, width, position)
            if first_terms != NULL:
                term = first_terms[term]
            if not has_phrases:
                occurrences[count] = Occurrence(
                    begin, chunk_start + min(position, last_window) + 1, term)
                count += 1
                continue
            while term >= 0:
                first_position = position + 1 - (
                    self._term_offsets[term + 1] - self._term_offsets[term])
                if first_position >= document.begin and self._matches_term(term, first_position):
                    occurrences[count] = Occurrence(
                        begin, chunk_start + min(first_position, last_window) + 1, term)
                    count += 1
                term = self._next_terms[term]
        return count

    cdef int64_t count_later_windows(self) noexcept nogil:
        """Return how many windows end in the chunk and are not the first of their document."""
        cdef const DocumentRange* documents = self.reader.documents
        cdef int64_t index, first_end, length = self.reader.length, count = 0
        for index in range(self.reader.document_count):
            first_end = max(documents[index].begin + self.window_size, 0)
            count += max(min(documents[index].end, length) - first_end, 0)
        return count

    cdef int64_t _select_positions(self) noexcept nogil:
        """Write the positions where a term may end to `reader.selected`; return their number."""
        if self._code_mask == NULL:
            return self.reader.select_rows(0, self.sequence.code_count, NULL)
        cdef int64_t length = self.reader.length
        if self.sequence.width == 2:
            look_up_flags(<const uint16_t*>self.reader.codes, length, self._code_mask, self._flags)
        else:
            look_up_flags(<const uint32_t*>self.reader.codes, length, self._code_mask, self._flags)
        return fc_find_in_range(self._flags, 2, length, 1, 2, self.reader.selected)

    cdef bint _matches_term(self, int32_t term, int64_t position) noexcept nogil:
        """Return whether the codes of `term` start at `position` of the chunk."""
        cdef int64_t offset, index = position + self.max_term_length
        for offset in range(self._term_offsets[term], self._term_offsets[term + 1]):
            if (fc_load_code(self._context_codes, self.sequence.width, index)
                    != <uint32_t>self._term_codes[offset]):
                return False
            index += 1
        return True


cdef inline int64_t get_queue_capacity(WindowScanner scanner) noexcept:
    return 2 * min(scanner.window_size, scanner.term_count) + scanner.reader.capacity


cdef inline void look_up_flags(const code_t* codes, int64_t length, const uint8_t* code_mask,
                               uint16_t* flags) noexcept nogil:
    """Write `code_mask[code]` for each code.

    Unlike a loop that appends the selected positions, no store address depends on a lookup.
    """
    cdef int64_t group, lane, index
    for group in range(length // 8):  # the compiler unrolls the inner loop
        for lane in range(8):
            flags[8 * group + lane] = code_mask[codes[8 * group + lane]]
    for index in range(length - length % 8, length):
        flags[index] = code_mask[codes[index]]
