# Types, vector primitives and helpers that the kernels share. simd/ documents the primitives.
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

# A code is a word's dense index, below CodeSequence.code_count. Larger codes are reserved.
ctypedef fused code_t:
    uint16_t
    uint32_t

# The number of occurrences of a code. The narrow type halves cache misses where it suffices.
ctypedef fused frequency_t:
    uint32_t
    int64_t

# Unweighted counts are integers, and weighted counts are floating point.
ctypedef fused count_t:
    int64_t
    double

cdef extern from "simd/kernels.h" nogil:
    enum: FC_PADDING
    const uint64_t HASH_MULTIPLIER "FC_HASH_MULTIPLIER"
    # Cython has no syntax for function attributes, so this return type carries the target. Call
    # such a function only if `can_use_avx2()`.
    ctypedef void avx2_void "FC_AVX2_VOID"
    int FC_SIMD_AVX2
    int fc_get_simd_level()
    int fc_get_lane_count()
    void fc_prefetch(const void* address)
    void fc_prefetch_write(const void* address)
    uint32_t fc_load_code(const void* codes, int width, int64_t index)
    void fc_clamp_ids(const void* ids, int id_width, int64_t count, uint32_t limit, int64_t eos,
                      void* out, int width)
    int64_t fc_find_in_range(const void* codes, int width, int64_t count, uint32_t low,
                             uint32_t high, uint32_t* out)
    int64_t fc_filter_codes(const void* codes, int width, int64_t count, uint32_t limit,
                            const uint32_t* marks, uint32_t* out)
    int64_t fc_drop_code(const void* codes, int width, int64_t count, uint32_t code, uint32_t* out)
    int64_t fc_run_length_encode(const uint32_t* sorted, int64_t count, int32_t* values,
                                 int64_t* counts)
    int64_t fc_drain_table(uint32_t* table, int64_t count, int32_t* values, int64_t* counts)
    int64_t fc_find_token_boundaries(const uint8_t* text, int64_t count, const uint8_t* separators,
                                     uint32_t* out)
    int64_t fc_find_bytes(const uint8_t* text, int64_t count, const uint8_t* byte_set,
                          uint32_t* out)
    int64_t fc_find_flags(const uint8_t* flags, int64_t count, uint32_t* out)


cdef inline bint can_use_avx2() noexcept nogil:
    return fc_get_simd_level() >= FC_SIMD_AVX2


cdef inline uint64_t hash_to_slot(uint64_t key, int bits) noexcept nogil:
    """Return the Fibonacci hash of `key` for a table of 2**bits slots."""
    return (key * HASH_MULTIPLIER) >> (64 - bits)


cdef inline int compute_bit_count(int64_t value_count) noexcept nogil:
    """Return the number of bits that index `value_count` values, and at least 4."""
    cdef int bits = 4
    while (<int64_t>1 << bits) < value_count:
        bits += 1
    return bits


cdef inline int64_t clip(int64_t value, int64_t low, int64_t high) noexcept nogil:
    return min(max(value, low), high)


cdef inline void fill_column(int32_t* column, int64_t count, int32_t value) noexcept nogil:
    cdef int64_t i
    for i in range(count):
        column[i] = value


cdef inline uint32_t allocate_record(uint32_t* cursor, uint32_t stride, uint32_t max_offset,
                                     code_t* record_ends) noexcept nogil:
    """Advance a row's cursor, prefetch the record, and return its offset."""
    cdef uint32_t offset = cursor[0]
    cursor[0] = offset + stride
    fc_prefetch_write(record_ends + offset)
    return min(offset, max_offset)  # larger only if IDs changed after `add_row_sizes`


cdef inline void increment_counts(frequency_t* table, const code_t* codes,
                                  int64_t count) noexcept nogil:
    """Add 1 to table[code] for `count` codes.

    Four streams are interleaved, so that a run of one code is not one dependency chain.
    """
    cdef int64_t i, quarter = count // 4
    cdef code_t a, b, c, d
    for i in range(quarter):
        a, b = codes[i], codes[i + quarter]
        c, d = codes[i + 2 * quarter], codes[i + 3 * quarter]
        table[a] += 1
        table[b] += 1
        table[c] += 1
        table[d] += 1
    for i in range(4 * quarter, count):
        table[codes[i]] += 1


cdef inline void count_slots(uint32_t* table, const code_t* slots, int64_t count, int64_t stride,
                             uint32_t gap_code) noexcept nogil:
    """Add `count` gathered slots, `stride` apart, to `table`. table[gap_code] is left at zero."""
    cdef int64_t i
    for i in range(count):
        table[min(<uint32_t>slots[i * stride], gap_code)] += 1
    table[gap_code] = 0


cdef inline void* get_buffer_address(array) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address


cdef inline void* allocate_scratch(list owner, int64_t byte_count) except NULL:
    """Return uninitialized, cache-line aligned memory that lives as long as `owner`.

    FC_PADDING 8-byte elements after `byte_count` are also accessible.
    """
    import numpy  # NumPy requests huge pages for large arrays
    buffer = numpy.empty(byte_count + 8 * FC_PADDING + 64, "u1")
    cdef size_t address = <size_t>get_buffer_address(buffer)
    cdef size_t misalignment = -address % 64
    owner.append(buffer[misalignment:])
    return <void*>(address + misalignment)
