# Comparing and copying records: the words of an n-gram after the first, of 2 or 4 bytes each.
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

cdef enum:
    MAX_ORDER = 8


cdef inline uint32_t xor_4_bytes(const char* left, const char* right) noexcept nogil:
    return (<const uint32_t*>left)[0] ^ (<const uint32_t*>right)[0]


cdef inline uint64_t xor_8_bytes(const char* left, const char* right) noexcept nogil:
    return (<const uint64_t*>left)[0] ^ (<const uint64_t*>right)[0]


cdef inline bint records_differ(const void* left, const void* right, int size) noexcept nogil:
    """Compare 2 to 28 bytes with overlapping loads, without a branch on the data."""
    cdef const char* a = <const char*>left
    cdef const char* b = <const char*>right
    if size > 16:
        return (xor_8_bytes(a, b) | xor_8_bytes(a + 8, b + 8)
                | xor_8_bytes(a + size - 16, b + size - 16)
                | xor_8_bytes(a + size - 8, b + size - 8)) != 0
    if size >= 8:
        return (xor_8_bytes(a, b) | xor_8_bytes(a + size - 8, b + size - 8)) != 0
    if size >= 4:
        return (xor_4_bytes(a, b) | xor_4_bytes(a + size - 4, b + size - 4)) != 0
    return (<const uint16_t*>a)[0] != (<const uint16_t*>b)[0]


cdef inline void copy_record(void* target, const void* source, int size) noexcept nogil:
    """Copy 2 to 28 bytes with overlapping moves instead of a call."""
    cdef char* to = <char*>target
    cdef const char* origin = <const char*>source
    if size >= 16:
        memcpy(to, origin, 16)
        memcpy(to + size - 16, origin + size - 16, 16)
    elif size >= 8:
        memcpy(to, origin, 8)
        memcpy(to + size - 8, origin + size - 8, 8)
    elif size >= 4:
        memcpy(to, origin, 4)
        memcpy(to + size - 4, origin + size - 4, 4)
    else:
        memcpy(to, origin, 2)
