"""Extracts columns from the token lines of CoNLL-U and vertical files."""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy, memset, strlen

from line_scanner cimport (
    LineScanner, create_line_scanner, find_line_end, skip_byte_order_mark, skip_line_end
)

import numpy as np


cdef enum:
    MAX_COLUMNS = 256
    CONLLU_COLUMNS = 10

# What a line is. A boundary of one level also ends the units of the levels below it.
cdef enum LineType:
    IGNORED
    SENTENCE_BOUNDARY
    DOCUMENT_BOUNDARY
    FILE_BOUNDARY
    TOKEN
    WRONG_FIELD_COUNT
    MISSING_COLUMN
    EMPTY_FIELD
    INVALID_ID
    UNORDERED_ID
    UNCLOSED_TAG
    SPACE_SEPARATED

MAX_COLUMN_NUMBER = MAX_COLUMNS

cdef dict BOUNDARY_LEVELS = {
    "sentence": SENTENCE_BOUNDARY, "document": DOCUMENT_BOUNDARY, "file": FILE_BOUNDARY
}
cdef dict PROBLEM_NAMES = {
    WRONG_FIELD_COUNT: "wrong field count",
    MISSING_COLUMN: "missing column",
    EMPTY_FIELD: "empty field",
    INVALID_ID: "invalid ID",
    UNORDERED_ID: "unordered ID",
    UNCLOSED_TAG: "unclosed tag",
    SPACE_SEPARATED: "space separated",
}


cdef inline bint is_letter(uint8_t byte) noexcept nogil:
    return <uint8_t>((byte | 32) - 97) < 26


cdef inline bint is_digit(uint8_t byte) noexcept nogil:
    return <uint8_t>(byte - 48) < 10


cdef inline uint64_t match_tabs(const uint8_t* text) noexcept nogil:
    """Return a little-endian word with 1 in each byte where the 8 bytes at `text` have a tab."""
    cdef uint64_t word, low_bits = 0x7F7F7F7F7F7F7F7FULL
    memcpy(&word, text, 8)
    word ^= 0x0909090909090909ULL
    return ~(((word & low_bits) + low_bits) | word | low_bits) >> 7


cdef inline int64_t find_first_match(uint64_t matches) noexcept nogil:
    """Return the index of the first byte that is 1 in a non-zero result of `match_tabs`."""
    return ((matches & (~matches + 1)) * 0x0001020304050607ULL) >> 56


cdef inline bint starts_with_name(const uint8_t* text, int64_t length,
                                  const char* name) noexcept nogil:
    """Return whether the text is `name`, alone or followed by a character that ends a name."""
    cdef int64_t name_length = strlen(name)
    if length < name_length or memcmp(text, name, name_length) != 0:
        return False
    return length == name_length or text[name_length] in b" \t=/>"


cdef class TaggedParser:
    """Parses one file, in consecutive buffers.

    A token's record is its fields in `columns`, counted from 0, joined by tabs. `unit` is
    "sentence", "document" or "file". Subclasses classify the lines.
    """

    cdef const int32_t[::1] columns
    cdef int64_t required_field_count
    cdef LineType boundary_level
    cdef readonly int64_t field_count, expected_field_count
    cdef int64_t filled_field_count  # without trailing fields that are empty
    cdef bint has_empty_field  # between two tabs
    cdef int64_t field_starts[MAX_COLUMNS + 1]  # each field is followed by a tab or the line end
    cdef const uint8_t* buffer_end

    def __init__(self, const int32_t[::1] columns, str unit):
        if not 0 <= min(columns) <= max(columns) < MAX_COLUMNS:
            raise ValueError(f"columns must be from 0 to {MAX_COLUMNS - 1}")
        self.columns, self.required_field_count = columns, max(columns) + 1
        self.boundary_level = BOUNDARY_LEVELS[unit]

    def parse_lines(self, bytes data not None, bint is_final, int64_t max_line_count):
        """Parse up to `max_line_count` complete lines from the start of `data`, in O(len(data)).

        Return the int64 offsets and the bytes of the records, the int64 token offsets at which
        documents end, the number of bytes parsed, and None or the problem of the next line.
        """
        offset_array = np.empty(max_line_count + 1, np.int64)
        end_array = np.empty(max_line_count + 1, np.int64)
        record_array = np.empty((len(data) + 1) * self.columns.shape[0], np.uint8)
        cdef int64_t[::1] offsets = offset_array, document_ends = end_array
        cdef uint8_t[::1] records = record_array
        cdef LineScanner lines = create_line_scanner(data, len(data))
        cdef int64_t position = 0, token_count = 0, end_count = 0, byte_count = 0
        cdef int64_t start, line_end, next_line_start
        cdef LineType line_type = IGNORED
        self.buffer_end = lines.data + lines.length
        offsets[0] = 0
        with nogil:
            while position < lines.length and token_count + end_count < max_line_count:
                line_end = find_line_end(&lines, position)
                next_line_start = skip_line_end(&lines, line_end, is_final)
                if next_line_start < 0:
                    break
                start = skip_byte_order_mark(lines.data, position, line_end)
                line_type = self.parse_line(lines.data + start, line_end - start)
                if line_type > TOKEN:
                    break
                if line_type == TOKEN:
                    byte_count += self.write_record(lines.data + start, &records[byte_count])
                    token_count += 1
                    offsets[token_count] = byte_count
                elif line_type >= self.boundary_level:
                    document_ends[end_count] = token_count
                    end_count += 1
                position = next_line_start
            if is_final and position == lines.length:
                document_ends[end_count] = token_count
                end_count += 1
        return (
            offset_array[:token_count + 1], record_array[:byte_count], end_array[:end_count],
            position, PROBLEM_NAMES.get(line_type),
        )

    cdef LineType parse_line(self, const uint8_t* line, int64_t length) noexcept nogil:
        return IGNORED

    cdef void split_fields(self, const uint8_t* line, int64_t length) noexcept nogil:
        """Set the field counts, `has_empty_field`, and the starts of the required fields."""
        cdef int64_t start, tab_count = 0, trailing_tab_count = 0
        cdef int64_t required_count = self.required_field_count
        cdef uint64_t tabs, previous_tabs = 0, adjacent_tabs = 0
        cdef uint8_t padded[8]
        for start in range(0, length, 8):
            if line + start + 8 <= self.buffer_end:
                tabs = match_tabs(line + start)
            else:
                memset(padded, 0, 8)
                memcpy(padded, line + start, length - start)
                tabs = match_tabs(padded)
            tabs &= ~0ULL >> (8 * max(start + 8 - length, 0))
            adjacent_tabs |= tabs & ((tabs << 8) | (previous_tabs >> 56))
            previous_tabs = tabs
            while tab_count < required_count and tabs != 0:
                tab_count += 1
                self.field_starts[tab_count] = start + find_first_match(tabs) + 1
                tabs &= tabs - 1
            tab_count += (tabs * 0x0101010101010101ULL) >> 56
        if tab_count < required_count:
            self.field_starts[tab_count + 1] = length + 1
        self.has_empty_field = adjacent_tabs != 0
        while length > 0 and line[length - 1] <= b" ":
            length -= 1
            trailing_tab_count += line[length] == b"\t"
        self.field_count = tab_count + 1
        self.filled_field_count = self.field_count - trailing_tab_count

    cdef inline int64_t get_field_length(self, int64_t column) noexcept nogil:
        return self.field_starts[column + 1] - 1 - self.field_starts[column]

    cdef int64_t write_record(self, const uint8_t* line, uint8_t* output) noexcept nogil:
        """Write the selected fields without surrounding spaces, and return the record's length."""
        cdef int64_t index, start, stop, length = 0
        for index in range(self.columns.shape[0]):
            start = self.field_starts[self.columns[index]]
            stop = start + self.get_field_length(self.columns[index])
            while start < stop and line[start] == b" ":
                start += 1
            while start < stop and line[stop - 1] == b" ":
                stop -= 1
            memcpy(output + length, line + start, stop - start)
            length += stop - start + 1
            output[length - 1] = b"\t"
        return length - 1


cdef class ConlluParser(TaggedParser):
    """Parses CoNLL-U. Comments, multiword ranges and empty nodes are not tokens."""

    cdef int64_t previous_id

    cdef LineType parse_line(self, const uint8_t* line, int64_t length) noexcept nogil:
        cdef int64_t index = 0, word_id = 0
        while index < length and line[index] <= b" ":
            index += 1
        while index < length and line[length - 1] <= b" ":
            length -= 1
        line, length = line + index, length - index
        if length == 0:
            self.previous_id = 0
            return SENTENCE_BOUNDARY
        if line[0] == b"#":
            index = 1
            while index < length and line[index] == b" ":
                index += 1
            if starts_with_name(line + index, length - index, b"newdoc"):
                return DOCUMENT_BOUNDARY
            return IGNORED
        self.split_fields(line, length)
        self.expected_field_count = CONLLU_COLUMNS
        if self.field_count != CONLLU_COLUMNS:
            return WRONG_FIELD_COUNT
        if self.required_field_count > CONLLU_COLUMNS:
            return MISSING_COLUMN
        if self.has_empty_field:
            return EMPTY_FIELD
        index = 0
        while index < 9 and is_digit(line[index]):
            word_id = 10 * word_id + line[index] - 48
            index += 1
        if index > 0 and line[index] in b"-." and is_digit(line[index + 1]):
            index += 1
            while is_digit(line[index]):
                index += 1
            return IGNORED if line[index] == b"\t" else INVALID_ID
        if word_id == 0 or line[index] != b"\t":
            return INVALID_ID
        if word_id <= self.previous_id:
            return UNORDERED_ID
        self.previous_id = word_id
        return TOKEN


cdef class VerticalParser(TaggedParser):
    """Parses a vertical file. Every token line must have the fields of the first one."""

    cdef int64_t min_field_count
    cdef bint is_in_sentence
    cdef const char* document_tag  # "doc" or "text", whichever occurs first

    cdef LineType parse_line(self, const uint8_t* line, int64_t length) noexcept nogil:
        cdef int64_t start = 0, stop = length, index
        while start < stop and line[start] <= b" ":
            start += 1
        while start < stop and line[stop - 1] <= b" ":
            stop -= 1
        if start == stop:
            return IGNORED if self.is_in_sentence else SENTENCE_BOUNDARY
        if self.is_tag(line + start, stop - start):
            if line[stop - 1] == b">":
                return self.parse_tag(line + start + 1, stop - start - 1)
            return UNCLOSED_TAG
        self.split_fields(line, length)
        if self.expected_field_count == 0:
            for index in range(start, stop if self.filled_field_count == 1 else start):
                if line[index] == b" ":
                    return SPACE_SEPARATED
            self.expected_field_count = self.field_count
            self.min_field_count = self.filled_field_count
        if self.field_count < self.min_field_count:
            return WRONG_FIELD_COUNT
        if self.filled_field_count > self.expected_field_count:
            return WRONG_FIELD_COUNT
        if self.field_count < self.required_field_count:
            return MISSING_COLUMN
        return TOKEN if start < self.get_field_length(0) else EMPTY_FIELD

    cdef bint is_tag(self, const uint8_t* text, int64_t length) noexcept nogil:
        """A token can start with "<" too, but a tag has no tab outside its attribute values."""
        cdef bint is_quoted = False
        cdef int64_t index
        if length < 2 or text[0] != b"<" or not (is_letter(text[1]) or text[1] in b"/!?"):
            return False
        for index in range(length):
            is_quoted ^= text[index] == b'"'
            if text[index] == b"\t" and not is_quoted:
                return False
        return True

    cdef LineType parse_tag(self, const uint8_t* name, int64_t length) noexcept nogil:
        """`name` points after the "<" of the tag."""
        cdef bint is_end_tag = name[0] == b"/"
        name, length = name + is_end_tag, length - is_end_tag
        if starts_with_name(name, length, b"s") or starts_with_name(name, length, b"sentence"):
            self.is_in_sentence = not is_end_tag
            return SENTENCE_BOUNDARY
        if starts_with_name(name, length, b"doc") or starts_with_name(name, length, b"text"):
            if self.document_tag == NULL:
                self.document_tag = <const char*>b"doc" if name[0] == b"d" else <const char*>b"text"
            if starts_with_name(name, length, self.document_tag):
                return DOCUMENT_BOUNDARY
            return SENTENCE_BOUNDARY
        if starts_with_name(name, length, b"p") or starts_with_name(name, length, b"paragraph"):
            return IGNORED if self.is_in_sentence else SENTENCE_BOUNDARY
        return IGNORED
