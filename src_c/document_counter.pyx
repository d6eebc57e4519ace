"""Counts the documents that contain each word."""
cimport cython
from libc.stdint cimport int64_t, uint8_t

from common cimport fc_load_code
from fastcount._native.code_sequence cimport ChunkReader, CodeSequence

import numpy as np

cdef enum:
    CONTINUED_DOCUMENT = 1  # the number of a document that began before the partition


@cython.final
cdef class DocumentCounter:
    """The document frequencies of one partition, whose ranges are added in order.

    Arrays are indexed by code, and include the reserved codes. Cost: one update for each token.
    """
    cdef ChunkReader reader
    cdef int64_t[:, ::1] table  # for each code: its document count, and its last document's number
    cdef uint8_t[::1] in_continued_document
    cdef int64_t document_number

    def __init__(self, CodeSequence sequence, int64_t capacity):
        self.reader = ChunkReader(sequence, capacity, 1, 0)
        self.table = np.zeros((sequence.eos_code + 1, 2), np.int64)
        self.in_continued_document = np.zeros(sequence.eos_code + 1, np.uint8)
        self.document_number = CONTINUED_DOCUMENT

    def add_range(self, int64_t start, int64_t stop):
        cdef int64_t document, begin
        with nogil:
            while start < stop:
                self.reader.load_chunk(start, stop)
                start += self.reader.length
                for document in range(self.reader.document_count):
                    begin = self.reader.documents[document].begin
                    self.document_number += begin >= 0
                    self.add_tokens(max(begin, 0),
                                    min(self.reader.documents[document].end, self.reader.length))

    cdef inline void add_tokens(self, int64_t start, int64_t stop) noexcept nogil:
        cdef const char* codes = self.reader.codes
        cdef int width = self.reader.sequence.width
        cdef int64_t index, number = self.document_number
        cdef int64_t* table = &self.table[0, 0]
        cdef int64_t* entry
        for index in range(start, stop):
            entry = table + 2 * <int64_t>fc_load_code(codes, width, index)
            entry[0] += entry[1] != number
            entry[1] = number
        if number == CONTINUED_DOCUMENT:
            for index in range(start, stop):
                self.in_continued_document[fc_load_code(codes, width, index)] = True

    def add_counts(self, int64_t[::1] counts, uint8_t[::1] in_open_document):
        """Add this partition's counts to those of the preceding partitions.

        `in_open_document` marks the codes of the document that those end in, which were already
        counted for it. It is updated for the next partition.
        """
        cdef int64_t code
        cdef bint is_same_document = self.document_number == CONTINUED_DOCUMENT
        with nogil:
            for code in range(counts.shape[0]):
                counts[code] += self.table[code, 0] - (
                    in_open_document[code] & self.in_continued_document[code])
                in_open_document[code] = (self.table[code, 1] == self.document_number) | (
                    in_open_document[code] & is_same_document)
