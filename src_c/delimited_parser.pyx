"""Extracts one column of CSV or TSV, and checks the structure of every row."""
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcmp, memcpy

from line_scanner cimport (
    LineScanner, create_line_scanner, find_byte, find_line_end, skip_byte_order_mark, skip_line_end
)

import numpy as np


cdef enum Status:
    COMPLETE
    INCOMPLETE  # the row continues after the buffer
    SKIPPED  # a blank row, or a repetition of the header
    UNMATCHED_QUOTE
    EXTRA_FIELD
    MISSING_FIELD
    WATCHED_VALUE

cdef dict PROBLEM_NAMES = {
    UNMATCHED_QUOTE: "unmatched quote",
    EXTRA_FIELD: "extra field",
    MISSING_FIELD: "missing field",
    WATCHED_VALUE: "watched value",
}


cdef struct Field:
    int64_t start  # of the value, after any opening quote
    int64_t stop
    int64_t end  # the index of the delimiter or line end that follows
    bint is_quoted


cdef inline bint is_blank(const uint8_t* data, int64_t start, int64_t stop) noexcept nogil:
    while start < stop and data[start] <= b" ":
        start += 1
    return start == stop


cdef inline bint has_letter(const uint8_t* data, int64_t start, int64_t stop) noexcept nogil:
    while start < stop and data[start] < b"A":
        start += 1
    return start < stop


cdef inline int64_t copy_value(const uint8_t* data, Field field, uint8_t* output) noexcept nogil:
    """Write the value with each doubled quote as one quote, and return its length."""
    cdef int64_t start = field.start, stop, length = 0
    while start < field.stop:
        stop = field.stop
        if field.is_quoted:
            stop = min(find_byte(data, start, stop, b'"') + 1, stop)
        memcpy(output + length, data + start, stop - start)
        length += stop - start
        start = stop + 1
    return length


cdef class DelimitedParser:
    """Parses the rows after the header, with the quoting rules of RFC 4180.

    Spreadsheets quote TSV as they do CSV, but most other programs write quotes as plain text. With
    `is_quoting_optional`, a field that is not validly quoted is therefore taken literally.

    `watched_columns` has a flag for each column. A value in a flagged column stops the parser.
    `header` is the header line without its line end.
    """

    cdef uint8_t delimiter
    cdef bint is_quoting_optional, is_final
    cdef int64_t column_index, column_count, header_length
    cdef const uint8_t[::1] watched_columns
    cdef bytes header
    cdef const char* header_data
    cdef LineScanner lines
    # Results of `parse_row`
    cdef Field value
    cdef int64_t next_row_start, field_index

    def __init__(self, uint8_t delimiter, bint is_quoting_optional, int64_t column_index,
                 const uint8_t[::1] watched_columns, bytes header not None):
        self.delimiter, self.is_quoting_optional = delimiter, is_quoting_optional
        self.column_index, self.column_count = column_index, watched_columns.shape[0]
        self.watched_columns = watched_columns
        self.header, self.header_data, self.header_length = header, header, len(header)

    def parse_rows(self, bytes data not None, bint is_final, int64_t max_row_count):
        """Parse up to `max_row_count` complete rows from the start of `data`, in O(len(data)).

        Return the int64 offsets and the bytes of the column's values, the number of bytes parsed,
        and None or the problem of the next row as (name, field index, field value).
        """
        offset_array = np.empty(max_row_count + 1, np.int64)
        value_array = np.empty(len(data) + 1, np.uint8)
        cdef int64_t[::1] offsets = offset_array
        cdef uint8_t[::1] values = value_array
        cdef int64_t position = 0, row_count = 0, byte_count = 0
        cdef Status status = COMPLETE
        self.lines = create_line_scanner(data, len(data))
        self.is_final = is_final
        offsets[0] = 0
        with nogil:
            while position < self.lines.length and row_count < max_row_count:
                status = self.parse_row(position)
                if status == COMPLETE:
                    byte_count += copy_value(self.lines.data, self.value, &values[byte_count])
                    row_count += 1
                    offsets[row_count] = byte_count
                elif status != SKIPPED:
                    break
                position = self.next_row_start
        problem = None
        if status in PROBLEM_NAMES:
            value = data[self.value.start:self.value.stop]
            problem = PROBLEM_NAMES[status], self.field_index, value
        return offset_array[:row_count + 1], value_array[:byte_count], position, problem

    cdef Status parse_row(self, int64_t row_start) noexcept nogil:
        cdef const uint8_t* data = self.lines.data
        cdef Field field, problem_field
        cdef Status status, problem = COMPLETE
        cdef bint has_value = False
        cdef int64_t index = 0
        row_start = skip_byte_order_mark(data, row_start, self.lines.length)
        cdef int64_t position = row_start
        self.value = Field(0, 0, 0, False)
        while True:
            status = self.parse_field(row_start, position, &field)
            if status != COMPLETE:
                return status
            if index == self.column_index:
                self.value = field
            if not is_blank(data, field.start, field.stop):
                has_value = True
                if index >= self.column_count:
                    problem, self.field_index, problem_field = EXTRA_FIELD, index, field
                elif self.watched_columns[index]:
                    problem, self.field_index, problem_field = WATCHED_VALUE, index, field
            if field.end == self.lines.length or data[field.end] != self.delimiter:
                break
            position = field.end + 1
            index += 1
        self.next_row_start = skip_line_end(&self.lines, field.end, self.is_final)
        if self.next_row_start < 0:
            return INCOMPLETE
        if not has_value or self.is_header(row_start, field.end):
            return SKIPPED
        if problem != COMPLETE:
            self.value = problem_field
        elif index < self.column_index and has_letter(data, row_start, field.end):
            problem, self.field_index = MISSING_FIELD, index
        return problem

    cdef inline bint is_header(self, int64_t start, int64_t stop) noexcept nogil:
        if self.column_count == 1 or stop - start != self.header_length:
            return False
        return memcmp(self.lines.data + start, self.header_data, self.header_length) == 0

    cdef inline Status parse_field(self, int64_t row_start, int64_t start,
                                   Field* field) noexcept nogil:
        cdef const uint8_t* data = self.lines.data
        cdef int64_t line_end = find_line_end(&self.lines, start), quote = start
        cdef Status status
        while not self.is_quoting_optional and quote < line_end and data[quote] == b" ":
            quote += 1
        if quote < line_end and data[quote] == b'"':
            status = self.parse_quoted_field(quote, field)
            if not self.is_quoting_optional:
                return status
            if status != UNMATCHED_QUOTE:
                if field.stop < line_end or not self.starts_two_rows(row_start):
                    return status
        cdef int64_t stop = find_byte(data, start, line_end, self.delimiter)
        field[0] = Field(start, stop, stop, False)
        return COMPLETE

    cdef inline Status parse_quoted_field(self, int64_t quote, Field* field) noexcept nogil:
        cdef const uint8_t* data = self.lines.data
        cdef int64_t length = self.lines.length
        cdef int64_t stop = find_byte(data, quote + 1, length, b'"')
        while stop + 1 < length and data[stop + 1] == b'"':
            stop = find_byte(data, stop + 2, length, b'"')
        cdef int64_t end = min(stop + 1, length)
        while not self.is_quoting_optional and end < length and data[end] == b" ":
            end += 1
        field[0] = Field(quote + 1, stop, end, True)
        if end == length:
            if not self.is_final:
                return INCOMPLETE
            return COMPLETE if stop < length else UNMATCHED_QUOTE
        if data[end] == self.delimiter or data[end] == b"\n" or data[end] == b"\r":
            return COMPLETE
        return UNMATCHED_QUOTE

    cdef bint starts_two_rows(self, int64_t position) noexcept nogil:
        """Return whether the next two lines are complete, and each has a field for each column."""
        cdef const uint8_t* data = self.lines.data
        cdef int64_t field_count
        for _ in range(2):
            field_count = 1
            while position < self.lines.length and data[position] not in b"\r\n":
                field_count += data[position] == self.delimiter
                position += 1
            position = skip_line_end(&self.lines, position, self.is_final)
            if position < 0 or field_count != self.column_count:
                return False
        return True
