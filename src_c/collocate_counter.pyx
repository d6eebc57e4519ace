"""Counts the tokens in the spans of a node. Each counts once, at its nearest occurrence."""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from common cimport clip, fc_load_code, fc_prefetch, get_buffer_address
from fastcount._native.code_sequence cimport CodeSequence
from fastcount._native.node_search cimport NodePattern, NodeSearch, Occurrence

import numpy as np

ENTRY_FIELDS = (
    "left_count", "right_count", "document_count", "last_document", "first_document", "node_count",
    "code",
)

cdef enum:
    BATCH_TOKENS = 512


cdef struct Entry:  # with the layout of ENTRY_FIELDS
    int64_t side_counts[2]
    int64_t document_count
    int64_t last_document
    int64_t first_document
    int64_t node_count
    int64_t code


cdef struct SpanToken:
    uint32_t code
    uint32_t side  # 0 for the left, 1 for the right
    int64_t document


cdef struct Span:
    # The indices that count for one occurrence. If it overlaps the previous occurrence,
    # `left_start` lies inside the node.
    int64_t left_start
    int64_t right_stop


cdef inline int64_t compute_right_share(int64_t between, int64_t left,
                                        int64_t right) noexcept nogil:
    """Return how many of the tokens between two occurrences count for the first one."""
    return clip(max((between + 1) // 2, between - left), 0, min(right, max(between, 0)))


cdef inline Span assign_span(const Occurrence* occurrences, int64_t count, int64_t index,
                             int64_t left, int64_t right) noexcept nogil:
    cdef const Occurrence* current = occurrences + index
    cdef const Occurrence* other
    cdef Span span = Span(max(current.start - left, current.document_start),
                          min(current.stop + right, current.document_stop))
    if index > 0 and occurrences[index - 1].document == current.document:
        other = current - 1
        span.left_start = max(
            span.left_start,
            other.stop + compute_right_share(current.start - other.stop, left, right))
    if index + 1 < count and occurrences[index + 1].document == current.document:
        other = current + 1
        span.right_stop = current.stop + compute_right_share(
            other.start - current.stop, left, right)
    return span


@cython.final
cdef class CollocateCounter:
    """One thread's counts over one contiguous partition of the positions.

    Entries are appended as codes appear, so a rare node touches little of their memory. Tokens
    are counted in batches, so that their cache misses overlap.
    """

    cdef readonly NodeSearch search
    cdef readonly int64_t node_frequency
    cdef int64_t _left, _right, _entry_count, _batch_length
    cdef SpanToken _batch[BATCH_TOKENS]
    cdef object _entry_array
    cdef Entry* _entries
    cdef int32_t[::1] _entry_numbers  # one plus the index of each code's entry, or 0

    def __init__(self, CodeSequence sequence, NodePattern pattern, int64_t left, int64_t right):
        self.search = NodeSearch(sequence, pattern, left + right)
        self._left, self._right = left, right
        self._entry_numbers = np.zeros(sequence.code_count, np.int32)
        self._entry_array = np.empty(
            sequence.code_count, [(field, np.int64) for field in ENTRY_FIELDS])
        self._entries = <Entry*>get_buffer_address(self._entry_array)

    def get_entries(self):
        """Return a structured array with an entry for each code in a span or in the node."""
        return self._entry_array[:self._entry_count]

    def count_range(self, int64_t start, int64_t stop):
        """Count the occurrences that start in a range, which follows the previous call's range.

        Cost: O(stop - start), whatever the length of the spans.
        """
        cdef int64_t i
        with nogil:
            while start < stop:
                start = self.search.search_chunk(start, stop)
                for i in range(self.search.first_owned, self.search.stop_owned):
                    self._count_occurrence(i)
                self.node_frequency += self.search.stop_owned - self.search.first_owned
            self._flush_batch()

    cdef inline void _count_occurrence(self, int64_t index) noexcept nogil:
        cdef Occurrence occurrence = self.search.occurrences[index]
        cdef Span span = assign_span(self.search.occurrences, self.search.occurrence_count, index,
                                     self._left, self._right)
        cdef int64_t i
        self._append_tokens(span.left_start, occurrence.start, 0, occurrence.document)
        self._append_tokens(occurrence.stop, span.right_stop, 1, occurrence.document)
        for i in range(max(span.left_start, occurrence.start), occurrence.stop):
            self._find_entry(
                fc_load_code(self.search.codes, self.search.sequence.width, i)).node_count += 1

    cdef inline void _append_tokens(self, int64_t start, int64_t stop, uint32_t side,
                                    int64_t document) noexcept nogil:
        cdef const char* codes = self.search.codes
        cdef int width = self.search.sequence.width
        cdef uint32_t code, code_count = self.search.sequence.code_count
        cdef const int32_t* entry_numbers = &self._entry_numbers[0]
        cdef int64_t i, length = self._batch_length
        for i in range(start, stop):
            code = fc_load_code(codes, width, i)
            fc_prefetch(entry_numbers + code)
            self._batch[length] = SpanToken(code, side, document)
            length += code < code_count
            if length == BATCH_TOKENS:
                self._batch_length, length = length, 0
                self._flush_batch()
        self._batch_length = length

    cdef inline Entry* _find_entry(self, uint32_t code) noexcept nogil:
        cdef Entry* entry
        if not self._entry_numbers[code]:
            entry = self._entries + self._entry_count
            memset(entry, 0, sizeof(Entry))
            entry.code, entry.last_document = code, -1
            self._entry_count += 1
            self._entry_numbers[code] = self._entry_count
        return self._entries + self._entry_numbers[code] - 1

    cdef void _flush_batch(self) noexcept nogil:
        cdef Entry* entries[BATCH_TOKENS]
        cdef Entry* entry
        cdef int64_t i, document
        for i in range(self._batch_length):
            entries[i] = self._find_entry(self._batch[i].code)
            fc_prefetch(&entries[i].document_count)
        for i in range(self._batch_length):
            entry, document = entries[i], self._batch[i].document
            entry.side_counts[self._batch[i].side] += 1
            if not entry.document_count:
                entry.first_document = document
            entry.document_count += entry.last_document != document
            entry.last_document = document
        self._batch_length = 0


def count_positions(NodeSearch search, int64_t start, int64_t stop, int64_t left, int64_t right,
                    const int32_t[::1] row_of_code, int64_t[:, ::1] counts):
    """Add to `counts`, shape (rows, left + right), for the occurrences that start in a range.

    Its columns are the positions from `left` before the node to `right` after it. `row_of_code`
    has an entry for every code, including the reserved ones: its row, or -1. `search` must have a
    context of `left + right`. Cost: O(stop - start).
    """
    cdef int64_t index, i
    cdef int32_t row
    cdef int width = search.sequence.width
    cdef Occurrence occurrence
    cdef Span span
    with nogil:
        while start < stop:
            start = search.search_chunk(start, stop)
            for index in range(search.first_owned, search.stop_owned):
                occurrence = search.occurrences[index]
                span = assign_span(search.occurrences, search.occurrence_count, index, left, right)
                for i in range(span.left_start, occurrence.start):
                    row = row_of_code[fc_load_code(search.codes, width, i)]
                    if row >= 0:
                        counts[row, left + i - occurrence.start] += 1
                for i in range(occurrence.stop, span.right_stop):
                    row = row_of_code[fc_load_code(search.codes, width, i)]
                    if row >= 0:
                        counts[row, left + i - occurrence.stop] += 1
