"""Collects the IDs and the document offsets of an encoding, within the memory budget."""

import numpy as np

from fastcount._native import document_scanner
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.resources import Resources
from fastcount.runtime.spill_buffer import SpillBuffer

# NumPy requests huge pages for arrays of 4 MB or more, which makes them far cheaper to fill.
MIN_LARGE_SEGMENT_TOKENS = 1 << 22
MAX_SEGMENT_TOKENS = 1 << 25


class TokenWriter:
    """Copies IDs into a few large segments, which move to a temporary file past the budget."""

    def __init__(self, resources: Resources, keep_empty_documents: bool) -> None:
        self._keep_empty_documents = keep_empty_documents
        self._max_segment_tokens = min(max(resources.memory // 64, 64), MAX_SEGMENT_TOKENS)
        self._segments = SpillBuffer(np.int32, resources.memory // 4)
        self._segment = np.empty(0, np.int32)
        self._segment_length = 0
        self._offsets = SpillBuffer(np.int64, resources.memory // 16)
        self._offsets.append(np.zeros(1, np.int64))
        self._last_document_end = 0
        self.token_count = 0

    def append(self, ids: Int32Array, document_ends: Int64Array) -> None:
        """Append IDs. `document_ends` has token offsets into `ids`, and is overwritten."""
        end_count = document_scanner.shift_document_ends(
            document_ends, self.token_count, self._last_document_end, self._keep_empty_documents
        )
        if end_count:
            self._last_document_end = int(document_ends[end_count - 1])
            self._offsets.append(document_ends[:end_count].copy())
        while len(ids):
            if self._segment_length == len(self._segment):
                self._start_segment(len(ids))
            count = min(len(ids), len(self._segment) - self._segment_length)
            self._segment[self._segment_length : self._segment_length + count] = ids[:count]
            self._segment_length += count
            self.token_count += count
            ids = ids[count:]

    def _start_segment(self, pending_count: int) -> None:
        self._segments.append(self._segment)
        capacity = max(4 * self.token_count, pending_count)
        if capacity > MIN_LARGE_SEGMENT_TOKENS // 16:
            capacity = max(capacity, MIN_LARGE_SEGMENT_TOKENS)
        self._segment = np.empty(min(capacity, self._max_segment_tokens), np.int32)
        self._segment_length = 0

    def finish_output(self) -> tuple[list[Int32Array], Int64Array]:
        """Return the writable segments and the document offsets."""
        self._segments.append(self._segment[: self._segment_length])
        if self._last_document_end < self.token_count:
            self._offsets.append(np.array([self.token_count]))
        return self._segments.to_segments(), self._offsets.to_array()
