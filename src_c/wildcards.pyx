"""Matches a wildcard pattern against every word of a vocabulary."""
from libc.stdint cimport int32_t, int64_t, uint8_t

from common cimport get_buffer_address

import numpy as np

cdef enum:
    ANY_SEQUENCE = 0x2A  # "*"
    ANY_CHARACTER = 0x3F  # "?"


cdef inline const uint8_t* skip_character(const uint8_t* text, const uint8_t* end) noexcept nogil:
    text += 1
    while text < end and text[0] & 0xC0 == 0x80:  # a UTF-8 continuation byte
        text += 1
    return text


cdef inline bint is_match(const uint8_t* pattern, const uint8_t* pattern_end, const uint8_t* text,
                          const uint8_t* text_end) noexcept nogil:
    """A mismatch retries only the last "*", so the cost is at most the lengths' product."""
    cdef const uint8_t* retry_pattern = NULL
    cdef const uint8_t* retry_text = NULL
    while text < text_end:
        if pattern < pattern_end and pattern[0] == ANY_SEQUENCE:
            pattern += 1
            retry_pattern, retry_text = pattern, text
        elif pattern < pattern_end and pattern[0] == ANY_CHARACTER:
            pattern += 1
            text = skip_character(text, text_end)
        elif pattern < pattern_end and pattern[0] == text[0]:
            pattern += 1
            text += 1
        elif retry_pattern != NULL:
            retry_text = skip_character(retry_text, text_end)
            pattern, text = retry_pattern, retry_text
        else:
            return False
    while pattern < pattern_end and pattern[0] == ANY_SEQUENCE:
        pattern += 1
    return pattern == pattern_end


def match_wildcard(const int64_t[::1] word_offsets, word_bytes, bytes pattern):
    """Return the increasing indices of the words that the UTF-8 `pattern` matches entirely."""
    cdef const uint8_t* text = <const uint8_t*>get_buffer_address(word_bytes)
    cdef const uint8_t* pattern_start = pattern
    cdef const uint8_t* pattern_end = pattern_start + len(pattern)
    index_array = np.empty(word_offsets.shape[0] - 1, np.int32)
    cdef int32_t[::1] indices = index_array
    cdef int64_t i, count = 0
    with nogil:
        for i in range(indices.shape[0]):
            if is_match(pattern_start, pattern_end, text + word_offsets[i],
                        text + word_offsets[i + 1]):
                indices[count] = i
                count += 1
    return index_array[:count].copy()
