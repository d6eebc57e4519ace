# Finds line ends (LF, CR LF or CR) in a buffer, in time linear in its length.
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr


cdef struct LineScanner:
    const uint8_t* data
    int64_t length
    # The results of the last searches. Without them, a byte that never occurs would be searched
    # for to the end of the buffer once per line.
    int64_t next_line_feed
    int64_t next_carriage_return


cdef inline LineScanner create_line_scanner(const uint8_t* data, int64_t length) noexcept nogil:
    return LineScanner(data, length, -1, -1)


cdef inline int64_t find_byte(const uint8_t* data, int64_t start, int64_t stop,
                              uint8_t byte) noexcept nogil:
    """Return the index of the first `byte` in data[start:stop], or `stop`."""
    cdef const uint8_t* match = <const uint8_t*>memchr(data + start, byte, stop - start)
    return stop if match == NULL else match - data


cdef inline int64_t find_line_end(LineScanner* scanner, int64_t start) noexcept nogil:
    """Return the index of the first CR or LF from `start`, or the length of the buffer.

    `start` must not decrease between calls.
    """
    if scanner.next_line_feed < start:
        scanner.next_line_feed = find_byte(scanner.data, start, scanner.length, b"\n")
    if scanner.next_carriage_return < start:
        scanner.next_carriage_return = find_byte(scanner.data, start, scanner.length, b"\r")
    return min(scanner.next_line_feed, scanner.next_carriage_return)


cdef inline int64_t skip_line_end(const LineScanner* scanner, int64_t line_end,
                                  bint is_final) noexcept nogil:
    """Return the start of the next line, or -1 if that depends on input after the buffer."""
    if line_end < scanner.length and scanner.data[line_end] == b"\n":
        return line_end + 1
    if line_end + 1 >= scanner.length:
        return scanner.length if is_final else -1
    return line_end + (2 if scanner.data[line_end + 1] == b"\n" else 1)


cdef inline int64_t skip_byte_order_mark(const uint8_t* data, int64_t start,
                                         int64_t stop) noexcept nogil:
    """Concatenated files have a byte order mark at the start of inner lines."""
    if stop - start >= 3 and data[start] == 0xEF and data[start + 1] == 0xBB:
        return start + 3 if data[start + 2] == 0xBF else start
    return start
