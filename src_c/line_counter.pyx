"""Counts line ends, for the line numbers of errors and for the sizes of parsers' outputs."""
from libc.stdint cimport int64_t, uint8_t

cdef enum:
    BLOCK_BYTES = 240  # a block's count fits in a byte, which lets the compiler use wide vectors


def count_line_ends(bytes text not None):
    """Return the number of LF, CR LF and lone CR, in O(len(text))."""
    cdef const uint8_t* data = text
    cdef int64_t length = len(text), start = 0, total = 0, index
    cdef uint8_t block_total
    with nogil:
        while start < length:
            block_total = 0
            # A bytes object ends with a NUL, so data[length] can be read.
            for index in range(start, min(start + BLOCK_BYTES, length)):
                block_total += (data[index] == 10) | ((data[index] == 13) & (data[index + 1] != 10))
            total += block_total
            start += BLOCK_BYTES
    return total
