# Decoding, encoding and validation of UTF-8.
from libc.stdint cimport int64_t, uint8_t, uint32_t


cdef struct Character:
    uint32_t code_point
    int width  # in bytes; 0 for an invalid or truncated sequence


cdef inline uint8_t is_in_range(uint8_t byte, uint8_t first, uint8_t last) noexcept nogil:
    """Return 1 or 0 in a form that the compiler can vectorize."""
    return <uint8_t>(byte - first) <= <uint8_t>(last - first)


cdef inline bint is_inside_crlf(const uint8_t* text, int64_t position) noexcept nogil:
    return position > 0 and text[position - 1] == c"\r" and text[position] == c"\n"


cdef inline bint is_continuation_byte(uint8_t byte) noexcept nogil:
    return (byte & 0xC0) == 0x80


cdef inline Character decode_character(const uint8_t* text, int64_t size) noexcept nogil:
    """Decode the first of `size` > 0 bytes. Surrogates and overlong forms are invalid."""
    cdef uint32_t lead = text[0], code_point
    if lead < 0x80:
        return Character(lead, 1)
    if lead < 0xC2 or size < 2 or not is_continuation_byte(text[1]):
        return Character(0, 0)
    if lead < 0xE0:
        return Character((lead & 0x1F) << 6 | (text[1] & 0x3F), 2)
    if size < 3 or not is_continuation_byte(text[2]):
        return Character(0, 0)
    code_point = (lead & 0x0F) << 12 | (text[1] & 0x3F) << 6 | (text[2] & 0x3F)
    if lead < 0xF0:
        if code_point < 0x800 or 0xD800 <= code_point < 0xE000:
            return Character(0, 0)
        return Character(code_point, 3)
    if lead > 0xF4 or size < 4 or not is_continuation_byte(text[3]):
        return Character(0, 0)
    code_point = code_point << 6 | (text[3] & 0x3F)
    if not 0x10000 <= code_point <= 0x10FFFF:
        return Character(0, 0)
    return Character(code_point, 4)


cdef inline int encode_bmp_character(uint32_t code_point, uint8_t* output) noexcept nogil:
    """Write a code point below 0x10000 to `output`, and return the number of bytes."""
    if code_point < 0x80:
        output[0] = code_point
        return 1
    if code_point < 0x800:
        output[0], output[1] = 0xC0 | code_point >> 6, 0x80 | (code_point & 0x3F)
        return 2
    output[0], output[1] = 0xE0 | code_point >> 12, 0x80 | (code_point >> 6 & 0x3F)
    output[2] = 0x80 | (code_point & 0x3F)
    return 3


cdef inline int64_t find_previous_character(const uint8_t* text, int64_t position) noexcept nogil:
    """Return the offset of the character that ends at `position` > 0."""
    cdef int64_t start = position - 1
    while start > 0 and position - start < 4 and is_continuation_byte(text[start]):
        start -= 1
    return start


cdef inline bint is_valid_utf8(const uint8_t* text, int64_t size) noexcept nogil:
    cdef int64_t position = 0
    cdef int width
    while position < size:
        width = decode_character(text + position, size - position).width
        if width == 0:
            return False
        position += width
    return True
