from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fastcount._native.intervals cimport IntervalScanner


cdef struct Occurrence:
    # The windows that contain it, each identified by its first position in the sequence.
    int64_t begin
    int64_t end
    uint32_t term


cdef struct QueueEntry:
    int64_t end
    uint32_t term


cdef struct TermQueue:
    # Recent terms by non-decreasing `end`. An entry is stale once its term's union ends later.
    QueueEntry* entries  # entries[-1] is a sentinel that ends at 0
    int64_t length
    int64_t max_live_count


cdef class WindowScanner(IntervalScanner):
    cdef int64_t window_size, term_count, max_term_length, max_occurrence_count
    cdef Occurrence* occurrences  # of the current chunk, by their last position
    cdef uint64_t* overlaps  # output of list_overlaps
    cdef const uint8_t* _code_mask  # NULL if every code is a term
    cdef uint16_t* _flags  # `_code_mask` at each position of the chunk
    cdef const int32_t* _first_terms
    cdef const int32_t* _next_terms
    cdef const int32_t* _term_codes
    cdef const int64_t* _term_offsets
    cdef char* _context_codes

    cdef TermQueue create_queue(self) except *
    cdef void compact_queue(self, TermQueue* queue) noexcept nogil
    cdef int64_t find_occurrences(self) noexcept nogil
    cdef int64_t count_later_windows(self) noexcept nogil
    cdef int64_t _select_positions(self) noexcept nogil
    cdef bint _matches_term(self, int32_t term, int64_t position) noexcept nogil


cdef inline void push_term(TermQueue* queue, uint32_t term, int64_t end) noexcept nogil:
    queue.entries[queue.length] = QueueEntry(end, term)
    queue.length += 1


cdef inline int64_t list_overlaps(const TermQueue* queue, const int64_t* covered_until,
                                  int64_t begin, uint64_t* overlaps) noexcept nogil:
    """Write `term | window_count << 32` for each queued term that covers windows from `begin`.

    Return the number of terms. The cost is the number of entries that end after `begin`.
    """
    cdef const QueueEntry* entry = queue.entries + queue.length - 1
    cdef int64_t count = 0
    while entry.end > begin:
        overlaps[count] = entry.term | <uint64_t>(entry.end - begin) << 32
        count += covered_until[entry.term] == entry.end
        entry -= 1
    return count


cdef inline void add_overlaps(const TermQueue* queue, const int64_t* covered_until, int64_t begin,
                              int64_t* counts) noexcept nogil:
    """Add to `counts[term]` each window count that `list_overlaps` would write."""
    cdef const QueueEntry* next_entry = queue.entries + queue.length - 1
    cdef QueueEntry entry = next_entry[0]
    while entry.end > begin:
        counts[entry.term] += (entry.end - begin) * (covered_until[entry.term] == entry.end)
        next_entry -= 1
        entry = next_entry[0]
