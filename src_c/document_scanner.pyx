"""Finds the ends of lines, paragraphs and sentences in UTF-8 text.

Each end depends on at most MAX_LOOKAHEAD_BYTES after it, and on the preceding word or blank line,
so chunks of a text are scanned independently. Invalid UTF-8 is not reported.
"""
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcmp

from common cimport FC_PADDING, fc_find_bytes, fc_find_flags
from utf8 cimport find_previous_character, is_in_range, is_inside_crlf

from fastcount._native.character_table cimport CharacterInfo, CharacterTable, read_character

import numpy as np


cpdef enum Unit:
    LINE
    PARAGRAPH
    SENTENCE

cpdef enum SentenceClass:
    OTHER = 0
    LOWERCASE_LETTER
    UPPERCASE_LETTER
    WORD_CHARACTER  # a digit, a mark, or a letter without case
    SPACE
    OPENING  # a bracket, or an inverted question or exclamation mark
    CLOSING
    QUOTE
    CONTINUATION  # a comma, colon or semicolon
    PERIOD
    TERMINATOR
    PARAGRAPH_SEPARATOR

cdef enum:
    BLOCK_BYTES = 4096
    LOOKAHEAD_BYTES = 1024

MAX_LOOKAHEAD_BYTES = LOOKAHEAD_BYTES

# A set of bytes, in the form that fc_find_bytes takes.
cdef uint8_t LINE_BREAK_BYTES[16]
LINE_BREAK_BYTES[ord("\n")] = LINE_BREAK_BYTES[ord("\r")] = 1


cdef inline bint is_line_break(uint8_t byte) noexcept nogil:
    return byte == c"\n" or byte == c"\r"


cdef inline uint8_t may_end_blank_line(uint8_t previous, uint8_t byte) noexcept nogil:
    return (previous <= c" ") & ((byte == c"\r") | ((byte == c"\n") & (previous != c"\r")))


cdef int64_t find_candidates(const uint8_t* text, int64_t size, Unit unit,
                             uint32_t* offsets) noexcept nogil:
    """List and count the bytes at which a paragraph or sentence may end.

    They include those whose neighbours are outside the block. The compiler vectorizes the loops.
    """
    cdef uint8_t flags[BLOCK_BYTES]
    cdef int64_t i
    cdef uint8_t byte, following, is_continued
    if unit == PARAGRAPH:
        for i in range(1, size - 2):
            flags[i] = may_end_blank_line(text[i - 1], text[i])
    else:
        for i in range(1, size - 2):
            byte, following = text[i], text[i + 1]
            is_continued = (
                is_in_range(following | 0x20, c"a", c"z") | is_in_range(following, c",", c";")
                | ((following == c" ") & is_in_range(text[i + 2], c"a", c"z"))
            )
            # No terminator precedes U+0580, or is among the ideographs with lead bytes E4 to E9.
            flags[i] = (
                may_end_blank_line(text[i - 1], byte) | (byte == c"!") | (byte == c"?")
                | ((byte == c".") & (is_continued ^ 1))
                | ((byte >= 0xD6) & (is_in_range(byte, 0xE4, 0xE9) ^ 1))
            )
    flags[0] = flags[max(size - 2, 0)] = flags[size - 1] = 1
    return fc_find_flags(flags, size, offsets)


cdef inline bint is_line_blank(const uint8_t* text, int64_t stop,
                               bint starts_in_blank_line) noexcept nogil:
    """Return whether only blanks lie between a line break and the offset `stop`."""
    while stop > 0 and text[stop - 1] in b" \t\v\f":
        stop -= 1
    return is_line_break(text[stop - 1]) if stop else starts_in_blank_line


cdef inline bint is_title(const uint8_t* word, int64_t length) noexcept nogil:
    """Return whether `word` is an abbreviation that precedes a name."""
    if length == 2:
        return memcmp(word, b"Mr", 2) == 0 or memcmp(word, b"Ms", 2) == 0 or (
            memcmp(word, b"Dr", 2) == 0)
    return (length == 3 and memcmp(word, b"Mrs", 3) == 0) or (
        length == 4 and memcmp(word, b"Prof", 4) == 0)


cdef inline bint is_lowercase_suffix(const uint8_t* suffix) noexcept nogil:
    """Test for three lower-case letters that cannot end a title, as most words have."""
    return (is_in_range(suffix[0], c"a", c"z") & is_in_range(suffix[1], c"a", c"z")
            & is_in_range(suffix[2], c"a", c"z") & (suffix[2] != c"f"))


cdef int follows_abbreviation(CharacterTable table, const uint8_t* text,
                              int64_t period) except -1 nogil:
    """Return whether the period at that offset ends an initial, "e.g." or a title."""
    cdef CharacterInfo info
    cdef int64_t previous = 0, start = period, length = 0
    cdef int first_class = OTHER
    if period >= 3 and is_lowercase_suffix(text + period - 3):
        return False
    while start > 0:
        previous = find_previous_character(text, start)
        read_character(table, text + previous, start - previous, &info)
        if not LOWERCASE_LETTER <= info.character_class <= WORD_CHARACTER:
            break
        start, first_class = previous, info.character_class
        length += 1
        if length > 4:
            return False
    if length != 1:
        return is_title(text + start, period - start)
    if start == 0:
        return first_class == UPPERCASE_LETTER
    if info.character_class == PERIOD:
        return first_class != WORD_CHARACTER
    if info.character_class == QUOTE and previous > 0:  # perhaps the apostrophe of "DON'T."
        start, previous = previous, find_previous_character(text, previous)
        read_character(table, text + previous, start - previous, &info)
        if LOWERCASE_LETTER <= info.character_class <= WORD_CHARACTER:
            return False
    return first_class == UPPERCASE_LETTER


cdef int64_t find_sentence_end(CharacterTable table, const uint8_t* text, int64_t start,
                               int64_t limit) except -1 nogil:
    """Return the offset after the terminator at `start` and its closing punctuation.

    Return 0 if no sentence ends there. No byte from `limit` on is read.
    """
    cdef CharacterInfo info
    read_character(table, text + start, limit - start, &info)
    if info.character_class < PERIOD:
        return 0
    cdef int64_t terminator_end = start + info.width, position = terminator_end, end
    if info.character_class == PARAGRAPH_SEPARATOR:
        return terminator_end
    cdef bint is_period = info.character_class == PERIOD, is_ascii = info.width == 1
    read_character(table, text + position, limit - position, &info)
    while info.character_class == CLOSING or info.character_class == QUOTE:
        if not is_ascii and is_left_quote_at(text, position):
            break  # with no space after the terminator, this opens the next sentence
        position += info.width
        read_character(table, text + position, limit - position, &info)
    end = position
    cdef bint is_before_uncased_text = info.width > 2 and info.character_class == WORD_CHARACTER
    if info.width and info.character_class != SPACE:
        # "3.14", "example.com" and "page?id" continue. Chinese and Japanese use no space.
        if is_ascii and (is_period or not is_before_uncased_text):
            return 0
        if is_period and info.character_class == WORD_CHARACTER and is_digit_at(text, position):
            return 0
    while SPACE <= info.character_class <= QUOTE:
        position += info.width
        while position < limit and text[position] == c" ":
            position += 1
        read_character(table, text + position, limit - position, &info)
    if CONTINUATION <= info.character_class <= TERMINATOR:
        return 0
    if info.character_class == LOWERCASE_LETTER and (is_period or end > terminator_end):
        return 0
    return 0 if is_period and follows_abbreviation(table, text, start) else end


cdef inline bint is_digit_at(const uint8_t* text, int64_t position) noexcept nogil:
    """Test the valid character at `position` for an ASCII or a full-width digit."""
    if text[position] == 0xEF:
        return text[position + 1] == 0xBC and 0x90 <= text[position + 2] <= 0x99
    return c"0" <= text[position] <= c"9"


cdef inline bint is_left_quote_at(const uint8_t* text, int64_t position) noexcept nogil:
    """Test the valid character at `position` for U+2018 or U+201C."""
    return text[position] == 0xE2 and text[position + 1] == 0x80 and (
        text[position + 2] == 0x98 or text[position + 2] == 0x9C)


def find_document_ends(const uint8_t[::1] text, int64_t stop, Unit unit, CharacterTable table,
                       bint starts_in_blank_line):
    """Return the sorted int64 byte offsets, up to `stop`, at which a unit of `text` ends.

    The bytes from `stop` on are context. `table` has the SentenceClass of each character.
    `starts_in_blank_line` is `ends_in_blank_line` of the preceding text. Ends may enclose nothing
    but whitespace. Cost: linear in the bytes.
    """
    cdef uint32_t offsets[BLOCK_BYTES + FC_PADDING]
    cdef int64_t block_start = 0, block_size, i, position, end, limit, end_count = 0
    cdef int64_t last_end = -1
    ends_array = np.empty(min(stop, 8 * BLOCK_BYTES) + 1, np.int64)
    cdef int64_t[::1] ends = ends_array
    with nogil:
        while block_start < stop:
            block_size = min(stop - block_start, BLOCK_BYTES)
            if end_count + block_size > ends.shape[0]:
                with gil:
                    ends = ends_array = np.concatenate([ends_array, np.empty_like(ends_array)])
            if unit == LINE:
                for i in range(
                        fc_find_bytes(&text[block_start], block_size, LINE_BREAK_BYTES, offsets)):
                    ends[end_count] = block_start + offsets[i]
                    end_count += 1
            else:
                for i in range(find_candidates(&text[block_start], block_size, unit, offsets)):
                    position, end = block_start + offsets[i], -1
                    if is_line_break(text[position]):
                        if (not is_inside_crlf(&text[0], position)
                                and is_line_blank(&text[0], position, starts_in_blank_line)):
                            end = position
                    elif unit == SENTENCE:
                        limit = min(position + LOOKAHEAD_BYTES, text.shape[0])
                        end = min(find_sentence_end(table, &text[0], position, limit), stop) or -1
                    if end > last_end:
                        ends[end_count] = last_end = end
                        end_count += 1
            block_start += block_size
    return ends_array[:end_count]


def ends_in_blank_line(const uint8_t[::1] text, int64_t stop, bint starts_in_blank_line):
    """Return whether only blanks lie between a line break and the offset `stop` > 0."""
    return is_line_blank(&text[0], stop, starts_in_blank_line)


def count_line_feeds(const uint8_t[::1] text):
    """Return the number of LF bytes."""
    cdef int64_t i, start = 0, size = text.shape[0], total = 0
    cdef const uint8_t* data = &text[0] if size else NULL
    cdef uint8_t partial_count  # narrow, so that a vector counts one byte in each lane
    with nogil:
        while start < size:
            partial_count = 0
            for i in range(start, min(start + 240, size)):
                partial_count += data[i] == c"\n"
            total += partial_count
            start += 240
    return total


def shift_document_ends(int64_t[::1] ends, int64_t shift, int64_t previous_end, bint keep_empty):
    """Add `shift` to the sorted token offsets `ends` in place, and return how many remain.

    Without `keep_empty`, an end that equals its predecessor or `previous_end` is removed.
    """
    cdef int64_t i, end, count = 0
    with nogil:
        for i in range(ends.shape[0]):
            end = ends[i] + shift
            ends[count] = end
            count += keep_empty | (end > previous_end)
            previous_end = end
    return count
