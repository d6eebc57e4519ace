"""Counts boolean windows directly in dense tables, in one scan."""
cimport cython
from libc.stdint cimport int64_t, uint32_t

from common cimport fc_prefetch_write
from fastcount._native.code_sequence cimport CodeSequence
from fastcount._native.intervals cimport cover_interval
from fastcount._native.window_scanner cimport (
    Occurrence, TermQueue, WindowScanner, add_overlaps, push_term,
)

cdef enum:
    PREFETCH_DISTANCE = 16  # occurrences


@cython.final
cdef class WindowTableCounter(WindowScanner):
    """One thread's counter. Use the same method for all of its calls.

    The totals are `term_count + 1` elements: the windows that contain each term, and then the
    number of windows that are not the first of their document.
    """
    cdef TermQueue queue
    cdef int64_t* totals
    cdef int64_t* pair_counts

    def __init__(self, CodeSequence sequence, int64_t chunk_tokens, int64_t window_size, terms):
        super().__init__(sequence, chunk_tokens, window_size, terms)
        self.queue = self.create_queue()

    def add_totals(self, int64_t start, int64_t stop, int64_t[::1] table):
        """Add the totals of the positions from `start` to `stop` to `table`. O(positions)."""
        self.pair_counts, self.totals = NULL, &table[0]
        with nogil:
            self.scan_range(start, stop, 0, 0)

    def add_pairs(self, int64_t start, int64_t stop, int64_t[::1] table):
        """Add to `table`, which has `term_count` rows of `term_count` counts and then the totals.

        Each term is one word. A shared window is added in the row of the term that entered it
        later. An occurrence costs the terms in its window since its term last occurred.
        """
        self.pair_counts, self.totals = &table[0], &table[self.term_count * self.term_count]
        with nogil:
            self.scan_range(start, stop, 0, 0)

    cdef void reset_state(self) noexcept nogil:
        WindowScanner.reset_state(self)
        self.queue.length = 0

    cdef void process_chunk(self) noexcept nogil:
        cdef int64_t occurrence_count = self.find_occurrences()
        if not self.is_replaying:
            self.totals[self.term_count] += self.count_later_windows()
        if self.pair_counts == NULL:
            self.count_totals(occurrence_count)
        elif occurrence_count:
            self.count_pairs(occurrence_count)

    cdef void count_totals(self, int64_t occurrence_count) noexcept nogil:
        cdef const Occurrence* occurrences = self.occurrences
        cdef int64_t* covered_until = self.covered_until
        cdef int64_t* totals = self.totals
        cdef int64_t index, begin, weight = not self.is_replaying
        cdef uint32_t later_term
        cdef Occurrence occurrence
        for index in range(occurrence_count):
            later_term = occurrences[min(index + PREFETCH_DISTANCE, occurrence_count - 1)].term
            fc_prefetch_write(covered_until + later_term)
            fc_prefetch_write(totals + later_term)
            occurrence = occurrences[index]
            begin = cover_interval(covered_until, occurrence.term, occurrence.begin, occurrence.end)
            totals[occurrence.term] += weight * (occurrence.end - begin)

    cdef void count_pairs(self, int64_t occurrence_count) noexcept nogil:
        self.compact_queue(&self.queue)
        cdef TermQueue queue = self.queue  # a local copy stays in registers
        cdef int64_t* covered_until = self.covered_until
        cdef int64_t* row
        cdef int64_t index, begin
        cdef Occurrence occurrence
        for index in range(occurrence_count):
            occurrence = self.occurrences[index]
            begin = cover_interval(covered_until, occurrence.term, occurrence.begin, occurrence.end)
            if begin >= occurrence.end:
                continue
            if not self.is_replaying:
                self.totals[occurrence.term] += occurrence.end - begin
                row = self.pair_counts + occurrence.term * self.term_count
                add_overlaps(&queue, covered_until, begin, row)
            push_term(&queue, occurrence.term, occurrence.end)
        self.queue = queue
