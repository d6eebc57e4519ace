cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t


cdef struct Span:
    # Byte offsets of a string, in the layout that fc_find_token_boundaries writes.
    uint32_t start
    uint32_t stop

cdef extern from "simd/string_keys.h":
    # The key of a string that is too long for one has its hash, length and arena offset instead.
    ctypedef struct Key "fc_key":
        uint64_t words[4]

cdef struct Table:
    uint32_t* slots  # an ID plus one, which indexes `Interner.keys`, or 0 if empty
    uint64_t mask
    int shift

cdef struct Batch:
    const uint8_t* text
    const uint8_t* text_end  # no byte from this address on is read
    const Span* spans
    int64_t count

cdef struct Lookups:
    # The state of the strings of a batch, of which `pending` lists those that have no ID yet.
    Key* keys
    uint64_t* hashes
    uint32_t* pending

cdef enum InternMode:
    FIND_ONLY
    INSERT
    INSERT_IF_VALID_UTF8


@cython.final
cdef class Interner:
    cdef Table* table
    cdef Key* keys  # keys[0] equals the key of no string
    cdef int64_t* offsets
    cdef uint8_t* arena
    cdef int64_t string_capacity, arena_capacity, spare_bytes
    cdef list table_owner, keys_owner, offsets_owner, arena_owner
    cdef list retired_buffers
    # Each insertion writes the fields below, so they are a cache line away from those above.
    cdef cython.pymutex insert_lock
    cdef uint32_t is_locked
    cdef int64_t byte_count
    cdef readonly int64_t size
    cdef readonly int64_t max_length

    cdef int intern_spans(self, Batch batch, InternMode mode, int32_t* ids) except -1 nogil
    cdef int insert_missing(self, Batch batch, const Lookups* lookups, int64_t missing_count,
                            int32_t* ids) except -1 nogil
    cdef int reserve(self, int64_t string_count, int64_t byte_count) except -1
    cdef list grow_buffer(self, void* field, list owner, int64_t used_bytes, int64_t capacity)
    cdef int rehash(self, int bit_count) except -1
    cdef retire_buffer(self, list owner)
    cdef look_up_strings(self, const int64_t[::1] offsets, const uint8_t[::1] data, InternMode mode)
