from libc.stdint cimport int64_t, uint32_t

from fastcount._native.code_sequence cimport ChunkReader


cdef class ContextReader:
    cdef ChunkReader reader
    cdef const int64_t[::1] distances
    cdef int64_t required_before, required_after
    cdef uint32_t padding_code

    cdef const char* load_column(self, int64_t column) noexcept nogil
