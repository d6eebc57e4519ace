"""The union of one interval for each occurrence of a term.

A trigger covers the positions after its occurrences, and a word covers the windows that contain
its occurrences. Either union is built in one scan, from the end of each term's last interval.
"""
from libc.stdint cimport int64_t, uint32_t

from common cimport allocate_scratch
from fastcount._native.code_sequence cimport ChunkReader, CodeSequence


cdef class IntervalScanner:
    """One thread's scan over `term_count` unions.

    Subclasses define `reset_state` and `process_chunk`. An occurrence affects at most
    `context_before` later positions of its document.
    """

    def __init__(self, CodeSequence sequence, int64_t chunk_tokens, int64_t term_count,
                 int64_t context_before, int64_t context_after):
        self.sequence, self.buffers = sequence, []
        self.reader = ChunkReader(sequence, chunk_tokens, context_before, context_after)
        self.covered_until = <int64_t*>allocate_scratch(self.buffers, 8 * term_count)

    cdef void scan_range(self, int64_t start, int64_t stop, uint32_t low,
                         uint32_t high) noexcept nogil:
        """Process the positions from `start` to `stop` for the rows from `low` to `high`.

        Unless this continues the previous scan, the context before `start` is replayed first.
        """
        cdef bint is_contiguous = start == self.reader.start + self.reader.length
        if not is_contiguous or low != self.low or high != self.high:
            self.low, self.high, self.is_replaying = low, high, True
            self.reset_state()
            self._process_range(self.reader.find_document_start(start), start)
        self.is_replaying = False
        self._process_range(start, stop)

    cdef void reset_state(self) noexcept nogil:
        """Clear `covered_until` and all other state that depends on earlier positions."""

    cdef void process_chunk(self) noexcept nogil:
        """Process the current chunk of `reader`."""

    cdef void _process_range(self, int64_t start, int64_t stop) noexcept nogil:
        while start < stop:
            self.reader.load_chunk(start, stop)
            self.process_chunk()
            start += self.reader.length
