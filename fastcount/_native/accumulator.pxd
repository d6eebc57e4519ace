from libc.stdint cimport int32_t, int64_t, uint32_t


cdef enum:
    BATCH_SIZE = 4096


cdef class Accumulator:
    cdef list buffers
    cdef uint32_t code_count
    cdef int width, code_bits
    cdef const int64_t[::1] weights
    cdef bint is_weighted
    cdef int64_t max_group_slots  # consecutive short rows up to this total are counted together
    cdef uint32_t* row_prefixes  # at each row's first slot in the current group; otherwise zero
    cdef uint32_t* codes  # the current batch, or the packed keys of the current group
    cdef int64_t* code_weights  # of the current batch, if weighted
    cdef uint32_t* distinct_codes  # of the current row
    cdef uint32_t* sort_scratch

    cdef int64_t load_batch(self, const char* row, int64_t start,
                            int64_t slot_count) noexcept nogil
    cdef int64_t count_group(self, int64_t key_count, int key_bits, int32_t* keys,
                             int64_t* counts) noexcept nogil
    cdef int64_t count_row(self, const char* row, int64_t slot_count, int32_t* w2,
                           int64_t* counts) noexcept nogil
