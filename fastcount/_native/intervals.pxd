from libc.stdint cimport int64_t, uint32_t

from fastcount._native.code_sequence cimport ChunkReader, CodeSequence


cdef class IntervalScanner:
    cdef CodeSequence sequence
    cdef ChunkReader reader
    cdef list buffers
    cdef int64_t* covered_until  # by term: the end of its last interval
    cdef uint32_t low, high  # the rows of the current scan
    cdef bint is_replaying  # true while chunks only restore the state, and give no output

    cdef void scan_range(self, int64_t start, int64_t stop, uint32_t low,
                         uint32_t high) noexcept nogil
    cdef void reset_state(self) noexcept nogil
    cdef void process_chunk(self) noexcept nogil
    cdef void _process_range(self, int64_t start, int64_t stop) noexcept nogil


cdef inline int64_t cover_interval(int64_t* covered_until, uint32_t term, int64_t begin,
                                   int64_t end) noexcept nogil:
    """Add [begin, end) to the union of `term`, and return where its uncovered part begins.

    The intervals of a term must arrive with non-decreasing `begin` and `end`.
    """
    begin = max(begin, covered_until[term])
    covered_until[term] = end
    return begin
