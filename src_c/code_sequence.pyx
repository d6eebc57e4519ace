"""Token IDs as one sequence of codes, which hides ID widths, segments and ID maps from kernels.

No code above `eos_code` is ever returned, even if the IDs change during a job, so kernels may
index tables of `code_count + RESERVED_CODE_COUNT` entries without a bounds check.
"""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from common cimport (
    FC_PADDING, allocate_scratch, clip, code_t, compute_bit_count, fc_clamp_ids, fc_find_in_range,
    fc_load_code, fc_prefetch, frequency_t, get_buffer_address, hash_to_slot, increment_counts,
)

import numpy as np

cdef uint32_t SENTINEL = 0xFFFFFFFFU
cdef enum:
    BATCH_SIZE = 1024
    SEARCH_BLOCK_SIZE = 128
    MAX_CACHE_BITS = 17
    PREFETCH_DISTANCE = 64  # codes between a prefetch and its use
    PREFETCH_BYTES = 4096  # of the IDs that follow a load


def drop_repeats(const int32_t[::1] ids, int32_t[::1] kept):
    """Copy `ids` to `kept` without the repeats that a direct-mapped cache detects.

    `kept` is an output as long as `ids`. Returns the number of IDs written. Cost: O(len(ids)).
    """
    cdef int bits = min(compute_bit_count(ids.shape[0]), MAX_CACHE_BITS)
    cdef int32_t[::1] cache = np.full(1 << bits, -1, np.int32)
    cdef int64_t i, kept_count = 0
    cdef uint32_t slot
    with nogil:
        for i in range(ids.shape[0]):
            slot = hash_to_slot(ids[i], bits)
            kept[kept_count] = ids[i]
            kept_count += cache[slot] != ids[i]
            cache[slot] = ids[i]
    return kept_count


def find_nonzero(const uint32_t[::1] counts):
    """Return the int32 indices of the non-zero elements of `counts`, which is not empty."""
    cdef uint32_t[::1] indices = np.empty(counts.shape[0] + FC_PADDING, np.uint32)
    cdef int64_t index_count = fc_find_in_range(&counts[0], 4, counts.shape[0], 1, 0, &indices[0])
    return np.array(indices[:index_count], np.int32)


cdef inline int64_t find_interval(const int64_t[::1] starts, int64_t value) noexcept nogil:
    """Return the last index whose element in the sorted `starts` is at most `value`, or 0."""
    cdef int64_t low = 0, high = starts.shape[0], middle
    while high - low > 1:
        middle = (low + high) // 2
        if starts[middle] <= value:
            low = middle
        else:
            high = middle
    return low


cdef inline IdMapEntry* find_entry(IdMapEntry* entries, int bits, uint32_t id) noexcept nogil:
    """Return the entry of `id`, or the empty entry where it belongs, whose code is the gap."""
    cdef uint32_t slot = hash_to_slot(id, bits)
    while (entries[slot].id != id) & (entries[slot].id != SENTINEL):
        slot = (slot + 1) & <uint32_t>((<int64_t>1 << bits) - 1)
    return entries + slot


cdef inline void prefetch_range(const char* start, int64_t byte_count) noexcept nogil:
    cdef int64_t line
    for line in range(byte_count // 64):
        fc_prefetch(start + 64 * line)


cdef inline void fill_codes(char* codes, int width, int64_t start, int64_t stop,
                            uint32_t code) noexcept nogil:
    cdef int64_t i
    if stop - start == 1 and width == 2:  # the common case between documents at distance 1
        (<uint16_t*>codes)[start] = <uint16_t>code
    elif stop - start == 1:
        (<uint32_t*>codes)[start] = code
    elif width == 2:
        for i in range(start, stop):
            (<uint16_t*>codes)[i] = <uint16_t>code
    else:
        for i in range(start, stop):
            (<uint32_t*>codes)[i] = code


cdef inline bint contains_code(const code_t* block, code_t code) noexcept nogil:
    cdef code_t matches = 0
    cdef int i
    for i in range(SEARCH_BLOCK_SIZE):
        matches |= -<code_t>(block[i] == code)
    return matches != 0


cdef int64_t find_rare_code(const code_t* codes, int64_t count, code_t code,
                            uint32_t* indices) noexcept nogil:
    """Write the indices of `code` and return their number. A block without it is skipped."""
    cdef int64_t i, block_size, found_count, start = 0, index_count = 0
    while start < count:
        block_size = min(count - start, SEARCH_BLOCK_SIZE)
        if block_size < SEARCH_BLOCK_SIZE or contains_code(codes + start, code):
            found_count = fc_find_in_range(codes + start, sizeof(code_t), block_size, code,
                                           <uint32_t>code + 1, indices + index_count)
            for i in range(index_count, index_count + found_count):
                indices[i] += <uint32_t>start
            index_count += found_count
        start += block_size
    return index_count


@cython.final
cdef class CodeSequence:
    """A read-only view of ID `segments`, with document `offsets` over their concatenation.

    `codes[i]` is the code of ID i, or of `ids[i]` if `ids` is given; -1 is a gap. Without `codes`,
    an ID is its own code. The sorted `ids` are looked up in a hash table, or in an array if they
    are all below `max_array_ids`.
    """

    def __init__(self, segments, offsets, eos, code_count, codes=None, ids=None, max_array_ids=0):
        self._buffers = [segments]
        cdef int64_t[:, ::1] descriptors = np.zeros((3, len(segments) + 1), np.int64)
        cdef int64_t i
        for i, segment in enumerate(segments):
            self.length += len(segment)
            descriptors[0, i + 1] = self.length
            descriptors[1, i] = <size_t>get_buffer_address(segment)
            descriptors[2, i] = segment.itemsize
        self._segment_starts = descriptors[0]
        self._segment_addresses = descriptors[1]
        self._segment_widths = descriptors[2]
        self._offsets = offsets
        self._eos_id = -1 if eos is None else eos
        self.code_count = self._id_limit = code_count
        self.gap_code, self.eos_code = code_count, code_count + 1
        self.width = 2 if self.eos_code <= 0xFFFF else 4
        self.may_have_gaps = codes is not None and bool((codes < 0).any())
        if codes is None:
            return
        if ids is None:
            self._build_dense_map(np.arange(len(codes), dtype=np.int32), codes, len(codes))
        elif len(ids) and ids[len(ids) - 1] < max_array_ids:
            self._build_dense_map(ids, codes, int(ids[len(ids) - 1]) + 1)
        else:
            self._build_sparse_map(ids, codes)

    cdef int _build_dense_map(self, const int32_t[::1] ids, const int32_t[::1] codes,
                              int64_t id_limit) except -1:
        cdef uint32_t* dense_map = <uint32_t*>allocate_scratch(self._buffers, 4 * (id_limit + 2))
        cdef uint32_t gap_code = self.gap_code
        cdef int64_t i
        self._dense_map, self._id_limit = dense_map, id_limit
        with nogil:
            for i in range(id_limit + 1):
                dense_map[i] = gap_code
            dense_map[id_limit + 1] = self.eos_code  # where fc_clamp_ids sends that token
            for i in range(ids.shape[0]):
                dense_map[ids[i]] = gap_code if codes[i] < 0 else codes[i]
        return 0

    cdef int _build_sparse_map(self, const int32_t[::1] ids, const int32_t[::1] codes) except -1:
        cdef int64_t i, id_count = ids.shape[0]
        cdef int bits = compute_bit_count(3 * id_count + 4)
        cdef IdMapEntry* entries = <IdMapEntry*>allocate_scratch(
            self._buffers, sizeof(IdMapEntry) << bits)
        self._sparse_map, self._sparse_map_bits, self._id_limit = entries, bits, 0x80000000U
        cdef uint32_t clamped_eos_id = self._id_limit + 1  # as fc_clamp_ids returns it
        with nogil:
            for i in range(<int64_t>1 << bits):
                entries[i] = IdMapEntry(SENTINEL, self.gap_code)
            find_entry(entries, bits, clamped_eos_id)[0] = IdMapEntry(clamped_eos_id, self.eos_code)
            for i in range(id_count):
                fc_prefetch(
                    entries + hash_to_slot(ids[min(i + PREFETCH_DISTANCE, id_count - 1)], bits))
                if codes[i] >= 0:
                    find_entry(entries, bits, ids[i])[0] = IdMapEntry(ids[i], codes[i])
        return 0

    cdef void _translate_ids(self, const char* ids, int id_width, int64_t count,
                             char* out) noexcept nogil:
        """Write the codes of at most BATCH_SIZE IDs to `out`."""
        cdef uint32_t batch[BATCH_SIZE + PREFETCH_DISTANCE]
        cdef IdMapEntry* entries = self._sparse_map
        cdef const uint32_t* dense_map = self._dense_map
        cdef int bits = self._sparse_map_bits
        cdef int64_t i
        fc_clamp_ids(ids, id_width, count, self._id_limit, self._eos_id, batch, 4)
        if entries == NULL:
            for i in range(count):
                batch[i] = dense_map[batch[i]]
        else:
            memset(batch + count, 0, 4 * PREFETCH_DISTANCE)
            for i in range(count):
                fc_prefetch(entries + hash_to_slot(batch[i + PREFETCH_DISTANCE], bits))
                batch[i] = find_entry(entries, bits, batch[i]).code
        fc_clamp_ids(batch, 4, count, self.eos_code, -1, out, self.width)

    cdef void load_codes(self, int64_t start, int64_t count, void* out) noexcept nogil:
        """Write the codes of `count` positions to `out`. Those outside the sequence are gaps."""
        cdef int64_t index = clip(-start, 0, count), stop = clip(self.length - start, index, count)
        cdef int64_t step, segment = find_interval(self._segment_starts, start + index)
        cdef const char* ids
        cdef char* target
        cdef int id_width
        fill_codes(<char*>out, self.width, 0, index, self.gap_code)
        fill_codes(<char*>out, self.width, stop, count, self.gap_code)
        while index < stop:
            while self._segment_starts[segment + 1] <= start + index:
                segment += 1
            step = min(stop, self._segment_starts[segment + 1] - start) - index
            id_width = <int>self._segment_widths[segment]
            ids = <const char*><size_t>self._segment_addresses[segment]
            ids += (start + index - self._segment_starts[segment]) * id_width
            target = <char*>out + index * self.width
            if self._dense_map == NULL and self._sparse_map == NULL:
                fc_clamp_ids(ids, id_width, step, self.code_count, self._eos_id, target, self.width)
            else:
                step = min(step, BATCH_SIZE)
                self._translate_ids(ids, id_width, step, target)
            index += step
            prefetch_range(ids + step * id_width, min(step * id_width, PREFETCH_BYTES))

    def read(self, int64_t start, int64_t stop, codes=None):
        """Return the codes of the positions from `start` to `stop`, in `codes` if it is given."""
        if codes is None:
            codes = np.empty(stop - start, dtype=f"u{self.width}")
        cdef void* out = get_buffer_address(codes)
        with nogil:
            self.load_codes(start, stop - start, out)
        return codes

    def with_codes(self, codes):
        """Return an equal sequence that reads the array of all its `codes`, with no ID lookup."""
        eos = None if self._eos_id < 0 else self.eos_code
        cdef CodeSequence copy = CodeSequence([codes], self._offsets, eos, self.code_count)
        copy.may_have_gaps = self.may_have_gaps
        return copy

    def count_codes(self, int64_t start, int64_t stop, frequency_t[::1] frequencies):
        """Add the codes of the positions from `start` to `stop` to `frequencies`.

        `frequencies` has an entry for each code and each reserved code. Cost: O(stop - start).
        """
        cdef uint32_t batch[BATCH_SIZE]
        cdef int64_t count
        with nogil:
            while start < stop:
                count = min(stop - start, BATCH_SIZE)
                self.load_codes(start, count, batch)
                if self.width == 2:
                    increment_counts(&frequencies[0], <const uint16_t*>batch, count)
                else:
                    increment_counts(&frequencies[0], <const uint32_t*>batch, count)
                start += count


@cython.final
cdef class ChunkReader:
    """One thread's view of at most `capacity` positions, and of the documents that contain them.

    Document bounds are exact up to `context_before` positions before the chunk and `context_after`
    positions after it. An end-of-document token belongs to no document.
    """

    def __init__(self, CodeSequence sequence, int64_t capacity, int64_t context_before,
                 int64_t context_after):
        self.sequence, self.capacity = sequence, capacity
        self._context_before, self._context_after = context_before, context_after
        # A short context is loaded together with the chunk, as a halo.
        self._halo_before = context_before if context_before <= capacity // 2 else 0
        self._halo_after = context_after if context_after <= capacity // 2 else 0
        self._buffers = []
        self.codes = <char*>allocate_scratch(self._buffers, 2 * capacity * sequence.width)
        self.codes += self._halo_before * sequence.width
        self._scratch = <char*>allocate_scratch(
            self._buffers, (capacity + MAX_RUN_LENGTH) * sequence.width)
        self.selected = <uint32_t*>allocate_scratch(self._buffers, 4 * capacity)
        self.documents = <DocumentRange*>allocate_scratch(
            self._buffers, (capacity + 1) * sizeof(DocumentRange))
        self.start = -1

    cdef void load_chunk(self, int64_t start, int64_t stop) noexcept nogil:
        """Load the positions from `start` to `stop`, or the first `capacity` of them."""
        if start != self.start + self.length:
            self._after_last_eos = self.find_document_start(start)
            self._eos_free_until = start
        self.start, self.length = start, min(stop - start, self.capacity)
        self.sequence.load_codes(start - self._halo_before,
                                 self._halo_before + self.length + self._halo_after,
                                 self.codes - self._halo_before * self.sequence.width)
        self._find_documents()

    cdef int64_t find_document_start(self, int64_t position) noexcept nogil:
        """Return the start of the document of `position`, at most `context_before` before it."""
        cdef int64_t count, eos_count, document = find_interval(self.sequence._offsets, position)
        cdef int64_t limit = max(position - self._context_before, self.sequence._offsets[document])
        while self.sequence._eos_id >= 0 and position > limit:
            count = min(position - limit, self.capacity)
            position -= count
            self.sequence.load_codes(position, count, self._scratch)
            eos_count = self._find_eos(self._scratch, count)
            if eos_count:
                return position + self.selected[eos_count - 1] + 1
        return limit

    cdef int64_t _find_eos(self, const char* codes, int64_t count) noexcept nogil:
        """Write the indices of the end-of-document tokens to `selected`; return their number."""
        cdef uint32_t eos_code = self.sequence.eos_code
        if self.sequence.width == 2:
            return find_rare_code(<const uint16_t*>codes, count, <uint16_t>eos_code, self.selected)
        return find_rare_code(<const uint32_t*>codes, count, eos_code, self.selected)

    cdef int64_t _find_next_eos(self, int64_t position) noexcept nogil:
        """Return the next end-of-document token within `context_after`, or the sequence length."""
        cdef int64_t count, limit = min(position + self._context_after, self.sequence.length)
        self._eos_free_until = max(self._eos_free_until, position)
        while self._eos_free_until < limit:
            count = min(limit - self._eos_free_until, self.capacity)
            self.sequence.load_codes(self._eos_free_until, count, self._scratch)
            if self._find_eos(self._scratch, count):
                self._eos_free_until += self.selected[0]
                return self._eos_free_until
            self._eos_free_until += count
        return self.sequence.length

    cdef void _find_documents(self) noexcept nogil:
        """Fill `documents` by merging the document offsets with the end-of-document tokens."""
        cdef int64_t document = find_interval(self.sequence._offsets, self.start)
        cdef const int64_t* offsets = &self.sequence._offsets[0]
        cdef int64_t begin = max(offsets[document], self._after_last_eos) - self.start
        cdef int64_t end, next_eos, eos_count = 0, eos_index = 0, document_count = 0
        cdef int64_t eos_after_chunk = self.sequence.length - self.start
        if self.sequence._eos_id >= 0:
            eos_after_chunk = self._find_next_eos(self.start + self.length) - self.start
            eos_count = self._find_eos(self.codes, self.length)
        if eos_count:
            self._after_last_eos = self.start + self.selected[eos_count - 1] + 1
        while begin < self.length:
            while offsets[document + 1] - self.start <= begin:
                document += 1
            next_eos = (<int64_t>self.selected[eos_index] if eos_index < eos_count
                        else eos_after_chunk)
            end = min(offsets[document + 1] - self.start, next_eos)
            self.documents[document_count] = DocumentRange(begin, end)
            document_count += 1
            begin = end + (end == next_eos)
            eos_index += end == next_eos
        self.document_count = document_count

    cdef int64_t select_rows(self, uint32_t low, uint32_t high,
                             const uint8_t* row_mask) noexcept nogil:
        """Write the indices of the codes in [low, high) to `selected`; return their number.

        A code is omitted if `row_mask` is not NULL and is 0 for it. 2**32 - 1 ends the list.
        """
        cdef int width = self.sequence.width
        cdef uint32_t* selected = self.selected
        cdef int64_t i, kept_count = 0
        cdef int64_t count = fc_find_in_range(self.codes, width, self.length, low, high, selected)
        if row_mask != NULL:
            for i in range(count):
                selected[kept_count] = selected[i]
                kept_count += row_mask[fc_load_code(self.codes, width, selected[i])]
            count = kept_count
        selected[count] = SENTINEL
        return count

    cdef const char* load_shifted(self, int64_t distance, int64_t extra_count) noexcept nogil:
        """Return `length + extra_count` codes from `start + distance`, valid until the next load.

        `extra_count` is below MAX_RUN_LENGTH. Document bounds are not applied.
        """
        if -self._halo_before <= distance and distance + extra_count <= self._halo_after:
            return self.codes + distance * self.sequence.width
        self.sequence.load_codes(self.start + distance, self.length + extra_count, self._scratch)
        return self._scratch

    cdef const char* load_context_codes(self, int64_t distance, int64_t required_before,
                                        int64_t required_after,
                                        uint32_t padding_code) noexcept nogil:
        """Return the code at `distance` from each position of the chunk.

        A position gets `padding_code` instead unless its document has `required_before` positions
        before it and `required_after` positions after it.
        """
        cdef const char* codes = self.load_shifted(distance, 0)
        cdef int width = self.sequence.width
        cdef int64_t document, first, last, index = 0
        if (self.document_count == 1 and self.documents[0].begin + required_before <= 0
                and self.length <= self.documents[0].end - required_after):
            return codes
        if codes != self._scratch:
            memcpy(self._scratch, codes, self.length * width)
        for document in range(self.document_count):
            first = clip(self.documents[document].begin + required_before, index, self.length)
            last = min(self.documents[document].end - required_after, self.length)
            if first < last:
                fill_codes(self._scratch, width, index, first, padding_code)
                index = last
        fill_codes(self._scratch, width, index, self.length, padding_code)
        return self._scratch
