from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t


cdef enum:
    MAX_RUN_LENGTH = 256  # consecutive distances that one ChunkReader.load_shifted call covers


cdef struct IdMapEntry:
    uint32_t id
    uint32_t code


cdef class CodeSequence:
    cdef readonly int64_t length
    cdef readonly uint32_t code_count, gap_code, eos_code
    cdef readonly int width  # bytes per code: 2 or 4
    cdef readonly bint may_have_gaps
    cdef list _buffers
    cdef const int64_t[::1] _segment_starts, _segment_addresses, _segment_widths, _offsets
    cdef int64_t _eos_id  # -1 if there is none
    cdef uint32_t _id_limit
    cdef uint32_t* _dense_map  # indexed by ID; NULL if IDs are codes, or are sparse
    cdef IdMapEntry* _sparse_map  # a hash table of sparse IDs, or NULL
    cdef int _sparse_map_bits

    cdef int _build_dense_map(self, const int32_t[::1] ids, const int32_t[::1] codes,
                              int64_t id_limit) except -1
    cdef int _build_sparse_map(self, const int32_t[::1] ids, const int32_t[::1] codes) except -1
    cdef void _translate_ids(self, const char* ids, int id_width, int64_t count,
                             char* out) noexcept nogil
    cdef void load_codes(self, int64_t start, int64_t count, void* out) noexcept nogil


cdef struct DocumentRange:
    # Relative to the start of the chunk. Either bound may lie outside the chunk.
    int64_t begin
    int64_t end


cdef class ChunkReader:
    cdef CodeSequence sequence
    cdef int64_t capacity
    cdef int64_t start, length  # the current chunk
    cdef char* codes  # the chunk's codes, of sequence.width bytes each
    cdef uint32_t* selected  # output of select_rows; load_chunk overwrites it
    cdef DocumentRange* documents  # those that overlap the chunk, in order
    cdef int64_t document_count
    cdef list _buffers
    cdef int64_t _context_before, _context_after, _halo_before, _halo_after
    cdef int64_t _after_last_eos, _eos_free_until
    cdef char* _scratch

    cdef void load_chunk(self, int64_t start, int64_t stop) noexcept nogil
    cdef int64_t find_document_start(self, int64_t position) noexcept nogil
    cdef int64_t select_rows(self, uint32_t low, uint32_t high,
                             const uint8_t* row_mask) noexcept nogil
    cdef const char* load_shifted(self, int64_t distance, int64_t extra_count) noexcept nogil
    cdef const char* load_context_codes(self, int64_t distance, int64_t required_before,
                                        int64_t required_after,
                                        uint32_t padding_code) noexcept nogil
    cdef int64_t _find_eos(self, const char* codes, int64_t count) noexcept nogil
    cdef int64_t _find_next_eos(self, int64_t position) noexcept nogil
    cdef void _find_documents(self) noexcept nogil
