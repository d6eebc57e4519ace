"""Locates the lines of a concordance, and joins their tokens into text."""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy

from common cimport fc_load_code, fc_prefetch, get_buffer_address
from fastcount._native.code_sequence cimport CodeSequence
from fastcount._native.node_search cimport NodePattern, NodeSearch, Occurrence

import numpy as np

cdef enum:
    INITIAL_CAPACITY = 1024
    PART_COUNT = 3  # of a line: the left context, the node and the right context
    SHORT_WORD_BYTES = 16
    PREFETCH_DISTANCE = 16
    SPACE = 0x20


cdef inline bint has_match(NodePattern pattern, const char* codes, int width, int64_t start,
                           int64_t stop) noexcept nogil:
    cdef int64_t i
    for i in range(start, stop):
        if pattern.match(codes, width, i, stop):
            return True
    return False


@cython.final
cdef class LineFinder:
    """One thread's search for lines, each with `context` tokens on both sides of the node.

    Unless `near` is None, it must match within `left` tokens before the node or `right` after it.
    """

    cdef NodeSearch _search
    cdef NodePattern _near
    cdef int64_t _left, _right, _context, _line_count, _code_count
    cdef int64_t[:, ::1] _lines  # the position, the document and the end of each part in `_codes`
    cdef int32_t[::1] _codes

    def __init__(self, CodeSequence sequence, NodePattern pattern, NodePattern near, int64_t left,
                 int64_t right, int64_t context):
        self._search = NodeSearch(sequence, pattern, max(context, left, right))
        self._near, self._left, self._right, self._context = near, left, right, context
        self._lines = np.empty((INITIAL_CAPACITY, 2 + PART_COUNT), np.int64)
        self._codes = np.empty(INITIAL_CAPACITY, np.int32)

    def find_lines(self, int64_t start, int64_t stop, int64_t limit):
        """Find the first `limit` lines whose node starts in a range, in O(stop - start + output).

        Returns the n positions; the n documents, less the eos boundaries before `start`; the
        offsets, shape (3 n + 1,), of each line's left context, node and right context in the next
        array; their codes, without gaps and eos tokens; and the range's number of eos boundaries.
        """
        cdef int64_t i, eos_boundaries_before = self._search.eos_boundary_count
        self._line_count = self._code_count = 0
        with nogil:
            while start < stop and self._line_count < limit:
                start = self._search.search_chunk(start, stop)
                for i in range(self._search.first_owned, self._search.stop_owned):
                    if self._line_count < limit and self._is_selected(self._search.occurrences[i]):
                        self._append_line(self._search.occurrences[i])
        lines = np.asarray(self._lines)[:self._line_count]
        return (
            lines[:, 0].copy(),
            lines[:, 1] - eos_boundaries_before,
            np.append(np.int64(0), lines[:, 2:]),
            np.asarray(self._codes)[:self._code_count].copy(),
            self._search.eos_boundary_count - eos_boundaries_before,
        )

    cdef inline bint _is_selected(self, Occurrence node) noexcept nogil:
        cdef int width = self._search.sequence.width
        return (
            self._near is None
            or has_match(self._near, self._search.codes, width,
                         max(node.start - self._left, node.document_start), node.start)
            or has_match(self._near, self._search.codes, width,
                         node.stop, min(node.stop + self._right, node.document_stop))
        )

    cdef inline int _append_line(self, Occurrence node) except -1 nogil:
        cdef int64_t bounds[PART_COUNT + 1]
        bounds[0] = max(node.start - self._context, node.document_start)
        bounds[1], bounds[2] = node.start, node.stop
        bounds[3] = min(node.stop + self._context, node.document_stop)
        cdef int64_t part, i, count = self._code_count
        if self._line_count == self._lines.shape[0]:
            with gil:
                self._lines = np.resize(self._lines, (2 * self._line_count, 2 + PART_COUNT))
        if count + bounds[3] - bounds[0] > self._codes.shape[0]:
            with gil:
                self._codes = np.resize(self._codes, 2 * (count + bounds[3] - bounds[0]))
        cdef int64_t* line = &self._lines[self._line_count, 0]
        cdef int32_t* output = &self._codes[0]
        cdef int width = self._search.sequence.width
        cdef uint32_t code, code_count = self._search.sequence.code_count
        line[0], line[1] = self._search.base + node.start, node.document
        for part in range(PART_COUNT):
            for i in range(bounds[part], bounds[part + 1]):
                code = fc_load_code(self._search.codes, width, i)
                output[count] = code
                count += code < code_count
            line[2 + part] = count
        self._line_count += 1
        self._code_count = count
        return 0


def join_lines(const int64_t[::1] part_offsets, const int32_t[::1] codes,
               const int64_t[::1] word_offsets, word_bytes):
    """Join the words of each part of n lines with spaces, in time linear in the output.

    Returns three pairs, for the left contexts, the nodes and the right contexts: the offsets, shape
    (n + 1,), and the UTF-8 bytes of n strings.
    """
    cdef int64_t line_count = part_offsets.shape[0] // PART_COUNT, code_count = codes.shape[0]
    cdef const uint8_t* text = <const uint8_t*>get_buffer_address(word_bytes)
    cdef int64_t last_short_start = word_offsets[word_offsets.shape[0] - 1] - SHORT_WORD_BYTES
    cdef int64_t[:, ::1] offsets = np.zeros((PART_COUNT, line_count + 1), np.int64)
    cdef int64_t line, part, i, first, last, start, length
    with nogil:
        for line in range(line_count):
            for part in range(PART_COUNT):
                first = part_offsets[PART_COUNT * line + part]
                last = part_offsets[PART_COUNT * line + part + 1]
                length = max(last - first - 1, 0)
                for i in range(first, last):
                    fc_prefetch(&word_offsets[codes[min(i + PREFETCH_DISTANCE, code_count - 1)]])
                    fc_prefetch(text + word_offsets[codes[i]])
                    length += word_offsets[codes[i] + 1] - word_offsets[codes[i]]
                offsets[part, line + 1] = offsets[part, line] + length
    cdef uint8_t* outputs[PART_COUNT]
    cdef uint8_t* output
    columns = []
    for part in range(PART_COUNT):
        data = np.empty(offsets[part, line_count] + SHORT_WORD_BYTES + 1, np.uint8)
        outputs[part] = <uint8_t*>get_buffer_address(data)
        columns.append((np.asarray(offsets[part]), data[:offsets[part, line_count]]))
    with nogil:
        for line in range(line_count):
            for part in range(PART_COUNT):
                # The next string overwrites the last space, and the excess of a fixed-size copy.
                output = outputs[part] + offsets[part, line]
                first = part_offsets[PART_COUNT * line + part]
                for i in range(first, part_offsets[PART_COUNT * line + part + 1]):
                    start = word_offsets[codes[i]]
                    length = word_offsets[codes[i] + 1] - start
                    if length <= SHORT_WORD_BYTES and start <= last_short_start:
                        memcpy(output, text + start, SHORT_WORD_BYTES)
                    else:
                        memcpy(output, text + start, length)
                    output[length] = SPACE
                    output += length + 1
    return columns
