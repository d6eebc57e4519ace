"""Finds the occurrences of a node, for collocates and concordances.

At each position the longest alternative matches. Occurrences may overlap, but one that lies inside
another is dropped, so both their starts and their ends increase strictly.
"""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t

from common cimport allocate_scratch, clip, fc_find_in_range, fc_load_code, fc_prefetch
from fastcount._native.code_sequence cimport CodeSequence

import numpy as np


cdef extern from "simd/id_search.h" nogil:
    enum: FC_SEARCH_BLOCK_IDS
    int64_t fc_skip_ids(const void* ids, int id_width, int64_t count, uint32_t low, uint32_t high,
                        int64_t eos)

cdef enum:
    DENSE_CHUNK_TOKENS = 2048
    PREFETCHED_OFFSETS = 96
    OFFSETS_PER_CACHE_LINE = 8


@cython.final
cdef class NodePattern:
    """Alternative sequences of elements, where an element is a set of codes.

    Alternative a has the elements `alternative_offsets[a]:alternative_offsets[a + 1]`, and element
    e has the increasing codes `element_codes[element_offsets[e]:element_offsets[e + 1]]`. Entry i
    says that `alternatives[i]` may start with `first_codes[i]`. There is at least one entry, and
    entries are sorted by code, then by decreasing length of the alternative. `first_id_range` is
    the minimum and the maximum of the stored IDs whose code is in `first_codes`.
    """

    def __init__(self, first_codes, alternatives, alternative_offsets, element_offsets,
                 element_codes, first_id_range):
        self._min_first_id, self._max_first_id = first_id_range
        self.first_codes, self._alternatives = first_codes, alternatives
        self._alternative_offsets = alternative_offsets
        self._element_offsets, self._element_codes = element_offsets, element_codes
        self.max_length = np.diff(alternative_offsets).max()
        cdef int64_t entry, entry_count = self.first_codes.shape[0]
        self._min_first_code = self.first_codes[0]
        self._max_first_code = self.first_codes[entry_count - 1]
        # One plus the index of each code's first entry, so that untouched pages mean "none".
        self._first_entries = np.zeros(self._max_first_code - self._min_first_code + 1, np.int32)
        for entry in range(entry_count - 1, -1, -1):
            self._first_entries[self.first_codes[entry] - self._min_first_code] = entry + 1

    cdef int64_t match(self, const char* codes, int width, int64_t start,
                       int64_t stop) noexcept nogil:
        """Return the length of the longest alternative at `start` that ends by `stop`, or 0."""
        cdef uint32_t code = fc_load_code(codes, width, start)
        if code < self._min_first_code or code > self._max_first_code:
            return 0
        cdef int64_t entry = self._first_entries[code - self._min_first_code] - 1
        cdef int64_t first_element, length, matched
        cdef int64_t entry_count = self.first_codes.shape[0]
        while 0 <= entry < entry_count and <uint32_t>self.first_codes[entry] == code:
            first_element = self._alternative_offsets[self._alternatives[entry]]
            length = self._alternative_offsets[self._alternatives[entry] + 1] - first_element
            if start + length <= stop:
                matched = 1
                while matched < length and self._contains(
                        first_element + matched, fc_load_code(codes, width, start + matched)):
                    matched += 1
                if matched == length:
                    return length
            entry += 1
        return 0

    cdef bint _contains(self, int64_t element, uint32_t code) noexcept nogil:
        cdef int64_t low = self._element_offsets[element], high = self._element_offsets[element + 1]
        cdef int64_t middle
        while high - low > 1:
            middle = (low + high) // 2
            if <uint32_t>self._element_codes[middle] <= code:
                low = middle
            else:
                high = middle
        return low < high and <uint32_t>self._element_codes[low] == code


@cython.final
cdef class NodeSearch:
    """One thread's search, a chunk at a time, with `context` more tokens around each occurrence.

    An eos token is the last position of its document. Memory is O(`context`). Stored IDs are
    skipped without translation up to a possible match, and only a match looks up the document
    offsets. Chunks are short while matches are sparse, and double in length while they are dense.
    """

    def __init__(self, CodeSequence sequence, NodePattern pattern, int64_t context):
        self.sequence, self.pattern = sequence, pattern
        self._halo = context + 2 * pattern.max_length
        self._chunk_tokens = self._min_chunk_tokens = max(FC_SEARCH_BLOCK_IDS, 2 * self._halo)
        self._max_chunk_tokens = max(DENSE_CHUNK_TOKENS, 4 * self._halo)
        self._documents_per_token = sequence._offsets.shape[0] / (sequence.length + 1.0)
        cdef int64_t capacity = self._max_chunk_tokens + 2 * self._halo
        self._buffers = []
        self.codes = <char*>allocate_scratch(self._buffers, capacity * sequence.width)
        self._candidates = <uint32_t*>allocate_scratch(self._buffers, 4 * capacity)
        self._eos_boundaries = <uint32_t*>allocate_scratch(self._buffers, 4 * capacity)
        self.occurrences = <Occurrence*>allocate_scratch(
            self._buffers, capacity * sizeof(Occurrence))

    cdef int64_t search_chunk(self, int64_t start, int64_t stop) noexcept nogil:
        """Search from `start` towards `stop`, and return the position where the chunk ends."""
        cdef int64_t skipped_count = self._skip_tokens(start, stop)
        start += skipped_count
        if skipped_count > FC_SEARCH_BLOCK_IDS:
            self._chunk_tokens = self._min_chunk_tokens
        elif not skipped_count:
            self._chunk_tokens = min(2 * self._chunk_tokens, self._max_chunk_tokens)
        stop = min(stop, start + self._chunk_tokens)
        self.base = max(start - self._halo, 0)
        cdef int64_t length = min(stop + self._halo, self.sequence.length) - self.base
        cdef int64_t chunk_start = start - self.base, chunk_stop = stop - self.base
        cdef int width = self.sequence.width
        self.sequence.load_codes(self.base, length, self.codes)

        cdef const uint32_t* boundaries = self._eos_boundaries
        cdef int64_t boundary_count = self._find_eos_boundaries(length), boundary = 0
        while boundary < boundary_count and boundaries[boundary] <= chunk_start:
            boundary += 1
        cdef int64_t boundaries_before_base = self.eos_boundary_count - boundary
        while boundary < boundary_count and boundaries[boundary] <= chunk_stop:
            boundary += 1
        self.eos_boundary_count = boundaries_before_base + boundary

        cdef uint32_t* candidates = self._candidates
        cdef uint32_t min_code = self.pattern._min_first_code
        cdef int64_t candidate_count = fc_find_in_range(
            self.codes, width, length, min_code, self.pattern._max_first_code + 1, candidates)
        cdef const int32_t* first_entries = &self.pattern._first_entries[0]
        cdef int64_t i, kept_count = 0
        if self.pattern._first_entries.shape[0] > 1:
            for i in range(candidate_count):
                candidates[kept_count] = candidates[i]
                kept_count += first_entries[
                    fc_load_code(self.codes, width, candidates[i]) - min_code] != 0
            candidate_count = kept_count

        cdef const int64_t* offsets = &self.sequence._offsets[0]
        cdef int64_t index, offset_index, match_length, count = 0, previous_stop = 0
        cdef Occurrence occurrence
        self.first_owned = self.stop_owned = boundary = 0
        for i in range(candidate_count):
            index = candidates[i]
            match_length = 1
            if self.pattern.max_length > 1:
                match_length = self.pattern.match(self.codes, width, index, length)
                if not match_length:
                    continue
            offset_index = self._find_offset_index(self.base + index)
            occurrence.document_start = clip(offsets[offset_index] - self.base, 0, index)
            occurrence.document_stop = clip(
                offsets[offset_index + 1] - self.base, index + 1, length)
            if index + match_length > occurrence.document_stop:
                match_length = self.pattern.match(
                    self.codes, width, index, occurrence.document_stop)
            if not match_length or index + match_length <= previous_stop:
                continue
            while boundary < boundary_count and boundaries[boundary] <= index:
                boundary += 1
            if boundary > 0:
                occurrence.document_start = max(occurrence.document_start, boundaries[boundary - 1])
            if boundary < boundary_count:
                occurrence.document_stop = min(occurrence.document_stop, boundaries[boundary])
            occurrence.document = offset_index + boundaries_before_base + boundary
            occurrence.start = index
            occurrence.stop = previous_stop = index + match_length
            self.occurrences[count] = occurrence
            count += 1
            self.first_owned += index < chunk_start
            self.stop_owned += index < chunk_stop
        self.occurrence_count = count
        for i in range(PREFETCHED_OFFSETS // OFFSETS_PER_CACHE_LINE):
            fc_prefetch(offsets + self._offset_index + (i + 1) * OFFSETS_PER_CACHE_LINE)
        return stop

    cdef int64_t _skip_tokens(self, int64_t start, int64_t stop) noexcept nogil:
        """Return a number of tokens from `start` on, none of which starts a match or is eos."""
        cdef const int64_t* segment_starts = &self.sequence._segment_starts[0]
        while segment_starts[self._segment_index] > start:
            self._segment_index -= 1
        while segment_starts[self._segment_index + 1] <= start:
            self._segment_index += 1
        cdef int64_t segment = self._segment_index
        cdef int id_width = <int>self.sequence._segment_widths[segment]
        cdef const char* ids = <const char*><size_t>self.sequence._segment_addresses[segment]
        return fc_skip_ids(
            ids + (start - segment_starts[segment]) * id_width, id_width,
            min(stop, segment_starts[segment + 1]) - start, self.pattern._min_first_id,
            self.pattern._max_first_id, self.sequence._eos_id)

    cdef int64_t _find_eos_boundaries(self, int64_t length) noexcept nogil:
        """List the index after each eos token, unless it is a document offset too."""
        if self.sequence._eos_id < 0:
            return 0
        cdef uint32_t eos_code = self.sequence.eos_code
        cdef int64_t eos_count = fc_find_in_range(
            self.codes, self.sequence.width, length, eos_code, eos_code + 1, self._eos_boundaries)
        cdef int64_t i, position, count = 0
        for i in range(eos_count):
            position = self.base + self._eos_boundaries[i]
            if self.sequence._offsets[self._find_offset_index(position) + 1] != position + 1:
                self._eos_boundaries[count] = self._eos_boundaries[i] + 1
                count += 1
        return count

    cdef int64_t _find_offset_index(self, int64_t position) noexcept nogil:
        """Return the index of the last offset at or before `position`.

        An exponential search starts from an interpolated guess, so it reads few cache lines.
        """
        cdef const int64_t* offsets = &self.sequence._offsets[0]
        cdef int64_t low = self._offset_index, last = self.sequence._offsets.shape[0] - 1
        if offsets[low] <= position < offsets[low + 1]:
            return low
        low += <int64_t>((position - offsets[low]) * self._documents_per_token)
        low = clip(low, 0, last - 1)
        cdef int64_t high = low + 1, step = 1, middle
        while low > 0 and offsets[low] > position:
            low, high = max(low - step, 0), low
            step *= 2
        while high < last and offsets[high] <= position:
            low, high = high, min(high + step, last)
            step *= 2
        while high - low > 1:
            middle = (low + high) // 2
            if offsets[middle] <= position:
                low = middle
            else:
                high = middle
        self._offset_index = low
        return low
