from libc.stdint cimport int32_t, int64_t, uint32_t

from fastcount._native.code_sequence cimport CodeSequence


cdef class NodePattern:
    cdef readonly int64_t max_length
    cdef uint32_t _min_first_code, _max_first_code, _min_first_id, _max_first_id
    cdef readonly const int32_t[::1] first_codes
    cdef const int32_t[::1] _alternatives, _element_codes
    cdef const int64_t[::1] _alternative_offsets, _element_offsets
    cdef int32_t[::1] _first_entries

    cdef int64_t match(self, const char* codes, int width, int64_t start,
                       int64_t stop) noexcept nogil
    cdef bint _contains(self, int64_t element, uint32_t code) noexcept nogil


cdef struct Occurrence:
    # Indices into NodeSearch.codes. The document's bounds are clipped to that buffer.
    int64_t start
    int64_t stop
    int64_t document_start
    int64_t document_stop
    int64_t document  # its index, counting only the eos tokens that this search has passed


cdef class NodeSearch:
    cdef CodeSequence sequence
    cdef NodePattern pattern
    cdef char* codes  # the chunk and its halos
    cdef int64_t base  # the position of codes[0]
    cdef Occurrence* occurrences  # those in the chunk and its halos, in order
    cdef int64_t occurrence_count
    cdef int64_t first_owned, stop_owned  # the range of occurrences that start in the chunk
    cdef readonly int64_t eos_boundary_count
    cdef list _buffers
    cdef int64_t _halo, _chunk_tokens, _min_chunk_tokens, _max_chunk_tokens
    cdef int64_t _segment_index, _offset_index
    cdef double _documents_per_token
    cdef uint32_t* _candidates
    cdef uint32_t* _eos_boundaries

    cdef int64_t search_chunk(self, int64_t start, int64_t stop) noexcept nogil
    cdef int64_t _skip_tokens(self, int64_t start, int64_t stop) noexcept nogil
    cdef int64_t _find_eos_boundaries(self, int64_t length) noexcept nogil
    cdef int64_t _find_offset_index(self, int64_t position) noexcept nogil
