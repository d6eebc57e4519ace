"""Defines which code each position is paired with, for every kernel that reads pairs."""
cimport cython
from libc.stdint cimport int64_t

from fastcount._native.code_sequence cimport ChunkReader, CodeSequence


@cython.final
cdef class ContextReader:
    """One thread's reader of the contexts at sorted `distances`, in chunks of `capacity`.

    A position is paired with `padding_code`, by default the gap, if its context lies outside its
    document, or if the document lacks `required_context` positions before and after it.
    """

    def __init__(self, CodeSequence sequence, int64_t capacity, distances, required_context=(0, 0),
                 padding_code=None):
        self.distances = distances
        self.required_before, self.required_after = required_context
        self.padding_code = sequence.gap_code if padding_code is None else padding_code
        self.reader = ChunkReader(
            sequence, capacity, max(self.required_before, -self.distances[0]),
            max(self.required_after, self.distances[self.distances.shape[0] - 1]))

    cdef const char* load_column(self, int64_t column) noexcept nogil:
        """Return the context at `distances[column]` of each position in the reader's chunk."""
        cdef int64_t distance = self.distances[column]
        return self.reader.load_context_codes(distance, max(self.required_before, -distance),
                                              max(self.required_after, distance), self.padding_code)
