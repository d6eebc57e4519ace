"""Gathers the context codes of each w1 into its row of a buffer.

An occurrence of w1 is a record of one slot for each distance, in order, so a row's size is the
word's frequency. A slot whose context lies outside the document holds a value above every code.
"""
cimport cython
from libc.stdint cimport int16_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from common cimport (
    allocate_record, allocate_scratch, clip, code_t, fc_find_in_range, fc_load_code,
    get_buffer_address, increment_counts,
)
from fastcount._native.code_sequence cimport MAX_RUN_LENGTH, ChunkReader, CodeSequence
from fastcount._native.context_reader cimport ContextReader

import numpy as np

cdef enum:
    MAX_CHUNK_TOKENS = 1 << 14  # indices within a chunk have 16 bits
    MAX_RUN_BYTES = 4 * MAX_RUN_LENGTH
    GROUP_SIZE = 4
    FILL_STEP = 32  # positions that are filled without a branch; most short documents fit

# Set bits, clear bits and set bits. A slice of it is ORed into a run to blank either of its ends.
cdef uint8_t BLANKING_MASKS[3 * MAX_RUN_BYTES]
memset(BLANKING_MASKS, 0xFF, 3 * MAX_RUN_BYTES)
memset(BLANKING_MASKS + MAX_RUN_BYTES, 0, MAX_RUN_BYTES)


@cython.final
cdef class PairGatherer:
    """One thread's reader of the pairs of `contexts`. Every scan costs O(positions * distances).

    `weights` has an integer for each distance. `row_mask` is None, or has a 1 for each code whose
    row `scatter` gathers.
    """
    cdef ContextReader contexts
    cdef ChunkReader reader
    cdef CodeSequence sequence
    cdef list buffers
    cdef const int64_t[::1] distances, weights
    cdef const int64_t[::1] run_starts  # indices that divide `distances` into consecutive runs
    cdef const uint8_t* row_mask
    cdef uint32_t* indices  # scratch, with an element for each position of a chunk
    cdef int16_t* overhangs  # the output of `measure_overhangs`
    cdef int64_t stride

    def __init__(self, ContextReader contexts, weights, row_mask=None):
        assert contexts.reader.capacity <= MAX_CHUNK_TOKENS
        self.contexts, self.reader = contexts, contexts.reader
        self.sequence = contexts.reader.sequence
        self.distances, self.weights = contexts.distances, weights
        self.stride = self.distances.shape[0]
        cdef int64_t i
        run_starts = []
        for i in range(self.stride):
            if i % MAX_RUN_LENGTH == 0 or self.distances[i] != self.distances[i - 1] + 1:
                run_starts.append(i)
        self.run_starts = np.array([*run_starts, self.stride], np.int64)
        self.buffers = [row_mask]
        if row_mask is not None:
            self.row_mask = <const uint8_t*>get_buffer_address(row_mask)
        self.indices = <uint32_t*>allocate_scratch(self.buffers, 4 * self.reader.capacity)
        self.overhangs = <int16_t*>allocate_scratch(self.buffers, 2 * self.reader.capacity)

    def add_row_sizes(self, int64_t start, int64_t stop, sizes):
        """Add each position's record to `sizes[code]`, regardless of `row_mask`."""
        self.sequence.count_codes(start, stop, sizes)

    def scatter(self, int64_t start, int64_t stop, uint32_t low, uint32_t high,
                uint32_t[::1] cursors, code_t[::1] buffer):
        """Write the records of rows [low, high) at `buffer[cursors[row - low]]`; advance those."""
        cdef int64_t count, run
        cdef uint32_t* row_cursors = &cursors[0] - low
        with nogil:
            while start < stop:
                self.reader.load_chunk(start, stop)
                start += self.reader.length
                count = self.reader.select_rows(low, high, self.row_mask)
                if count == 0:
                    continue
                # The constant argument lets the compiler omit the indirection through `selected`.
                if count == self.reader.length:
                    allocate_records(self, count, True, row_cursors, &buffer[0], buffer.shape[0])
                else:
                    allocate_records(self, count, False, row_cursors, &buffer[0], buffer.shape[0])
                if self.stride > 1:
                    for run in range(self.run_starts.shape[0] - 1):
                        write_run(self, self.run_starts[run], self.run_starts[run + 1], count,
                                  &buffer[0])

    def add_dense(self, int64_t start, int64_t stop, int64_t[:, ::1] table):
        """Add each pair's weight to `table[w1, w2]`. Both axes include the reserved codes."""
        cdef int64_t column
        cdef const char* contexts
        with nogil:
            while start < stop:
                self.reader.load_chunk(start, stop)
                start += self.reader.length
                for column in range(self.stride):
                    contexts = self.contexts.load_column(column)
                    if self.sequence.width == 2:
                        add_pairs(self, <const uint16_t*>contexts, self.weights[column], table)
                    else:
                        add_pairs(self, <const uint32_t*>contexts, self.weights[column], table)

    def add_unpaired(self, int64_t start, int64_t stop, int64_t[:, ::1] table):
        """Add to `table[k, code]` each occurrence that is in no pair at `distances[k]`.

        The entries of reserved codes are unspecified. Without gaps, only the ends of documents are
        visited.
        """
        cdef int64_t column, i, count
        cdef int width = self.sequence.width
        cdef uint32_t gap_code = self.sequence.gap_code, eos_code = self.sequence.eos_code
        with nogil:
            while start < stop:
                self.reader.load_chunk(start, stop)
                start += self.reader.length
                for column in range(self.stride):
                    if self.sequence.may_have_gaps:
                        count = fc_find_in_range(self.contexts.load_column(column), width,
                                                 self.reader.length, gap_code, eos_code + 1,
                                                 self.indices)
                    else:
                        count = self.find_edge_positions(self.distances[column])
                    for i in range(count):
                        table[column, fc_load_code(self.reader.codes, width, self.indices[i])] += 1

    cdef int64_t find_edge_positions(self, int64_t distance) noexcept nogil:
        """List in `indices`, and count, the positions that `distance` takes out of a document."""
        cdef int64_t document, i, begin, end, count = 0
        for document in range(self.reader.document_count):
            begin, end = self.reader.documents[document].begin, self.reader.documents[document].end
            if distance > 0:
                begin = max(begin, end - distance)
            else:
                end = min(end, begin - distance)
            for i in range(max(begin, 0), min(end, self.reader.length)):
                self.indices[count] = <uint32_t>i
                count += 1
        return count

    def add_unpaired_weights(self, int64_t start, int64_t stop, int64_t[::1] totals):
        """Add to `totals[w1]` the weight of each distance at which an occurrence is in no pair.

        The entries of reserved codes are unspecified. Without gaps, the cost is O(positions) for
        each run of consecutive distances.
        """
        cdef int64_t run
        with nogil:
            while start < stop:
                self.reader.load_chunk(start, stop)
                start += self.reader.length
                for run in range(self.run_starts.shape[0] - 1):
                    if self.sequence.width == 2:
                        add_unpaired_run(self, self.run_starts[run], self.run_starts[run + 1],
                                         <const uint16_t*>self.reader.codes, &totals[0])
                    else:
                        add_unpaired_run(self, self.run_starts[run], self.run_starts[run + 1],
                                         <const uint32_t*>self.reader.codes, &totals[0])

    cdef void measure_overhangs(self, int64_t distance, int16_t run_length) noexcept nogil:
        """Count, for each position, the distances of a run from `distance` that leave its document.

        They are the last ones of a positive run, and the first ones of a negative run. No branch
        depends on the length of a short document.
        """
        cdef int16_t* overhangs = self.overhangs
        cdef int64_t document, i, start = 0, length = self.reader.length
        cdef int16_t bound, index = 0, zero = 0
        for document in range(self.reader.document_count):
            if distance > 0:
                bound = clip(self.reader.documents[document].end - distance - run_length,
                             -run_length, length)
            else:
                bound = clip(self.reader.documents[document].begin - distance, 0,
                             length + run_length)
            i = min(self.reader.documents[document].end, length)
            fill_positions(overhangs + start, i - start, bound)
            start = max(i, 0)
        if distance > 0:
            for i in range(length):
                overhangs[i] = min(max(<int16_t>(index - overhangs[i]), zero), run_length)
                index += 1
        else:
            for i in range(length):
                overhangs[i] = min(max(<int16_t>(overhangs[i] - index), zero), run_length)
                index += 1


cdef inline void fill_positions(int16_t* target, int64_t count, int16_t value) noexcept nogil:
    """Write `value` at least `count` times, and at most FILL_STEP times more."""
    cdef int16_t* end = target + count
    cdef int i
    while True:
        for i in range(FILL_STEP):
            target[i] = value
        target += FILL_STEP
        if target >= end:
            return


cdef void add_unpaired_run(PairGatherer self, int64_t first, int64_t last, const code_t* codes,
                           int64_t* totals) noexcept nogil:
    """As `add_unpaired_weights`, for the current chunk and distances `first` to `last`."""
    cdef int64_t overhang_weights[MAX_RUN_LENGTH + 1]
    cdef int64_t run_length = last - first, distance = self.distances[first]
    cdef int64_t i, j, k, low, gap_weight, length = self.reader.length
    cdef const code_t* source = <const code_t*>self.reader.load_shifted(distance, run_length - 1)
    cdef const int64_t* weights = &self.weights[first]
    cdef const int16_t* overhangs = self.overhangs
    cdef uint32_t* indices = self.indices
    cdef uint32_t gap_code = self.sequence.gap_code
    self.measure_overhangs(distance, run_length)
    overhang_weights[0] = 0
    for j in range(run_length):
        overhang_weights[j + 1] = (
            overhang_weights[j] + weights[run_length - 1 - j if distance > 0 else j])
    for k in range(fc_find_in_range(overhangs, 2, length, 1, run_length + 1, indices)):
        i = indices[k]
        totals[codes[i]] += overhang_weights[overhangs[i]]
    if not (fc_find_in_range(source, sizeof(code_t), length, gap_code, gap_code + 1, indices)
            or fc_find_in_range(source + length, sizeof(code_t), run_length - 1, gap_code,
                                gap_code + 1, indices)):
        return
    for i in range(length):
        low, gap_weight = 0 if distance > 0 else overhangs[i], 0
        for j in range(low, low + run_length - overhangs[i]):
            gap_weight += weights[j] * (source[i + j] == gap_code)
        totals[codes[i]] += gap_weight


cdef inline void allocate_records(PairGatherer self, int64_t count, bint is_whole_chunk,
                                  uint32_t* cursors, code_t* buffer,
                                  int64_t slot_count) noexcept nogil:
    """Write each selected position's buffer offset to `indices`.

    A record of one slot is also written. The loads of a group precede its stores, so that they do
    not wait for the addresses of those.
    """
    cdef const code_t* codes = <const code_t*>self.reader.codes
    cdef const uint32_t* selected = self.reader.selected
    cdef uint32_t* offsets = self.indices
    cdef uint32_t stride = <uint32_t>self.stride, max_offset = <uint32_t>(slot_count - stride)
    cdef code_t* record_ends = buffer + stride - 1
    cdef int64_t j, k, group, group_count = count // GROUP_SIZE
    cdef size_t rows[GROUP_SIZE]
    cdef size_t targets[GROUP_SIZE]
    for group in range(group_count):
        k = GROUP_SIZE * group
        for j in range(GROUP_SIZE):
            rows[j] = codes[k + j if is_whole_chunk else selected[k + j]]
        for j in range(GROUP_SIZE):
            offsets[k + j] = allocate_record(cursors + rows[j], stride, max_offset, record_ends)
    for k in range(GROUP_SIZE * group_count, count):
        offsets[k] = allocate_record(cursors + codes[selected[k]], stride, max_offset, record_ends)
    if stride > 1:
        return
    codes = <const code_t*>self.contexts.load_column(0)
    for group in range(group_count):
        k = GROUP_SIZE * group
        for j in range(GROUP_SIZE):
            rows[j] = codes[k + j if is_whole_chunk else selected[k + j]]
            targets[j] = offsets[k + j]
        for j in range(GROUP_SIZE):
            buffer[targets[j]] = <code_t>rows[j]
    for k in range(GROUP_SIZE * group_count, count):
        buffer[offsets[k]] = codes[selected[k]]


cdef inline void copy_blanked(uint8_t* target, const uint8_t* source, const uint8_t* mask,
                              int byte_count) noexcept nogil:
    """Write `source | mask`. `byte_count` is a constant up to 16, so this is one move."""
    cdef uint8_t piece[16]
    cdef int i
    for i in range(byte_count):
        piece[i] = source[i] | mask[i]
    memcpy(target, piece, byte_count)


cdef inline void copy_runs(PairGatherer self, int64_t count, const code_t* source,
                           code_t* buffer, int64_t distance, int64_t run_bytes, int piece_bytes,
                           bint is_long) noexcept nogil:
    """Copy `count` runs in pieces of constant size, of which the last overlaps the one before.

    Unless `is_long`, two pieces cover a run.
    """
    cdef const uint32_t* selected = self.reader.selected
    cdef const uint32_t* offsets = self.indices
    cdef const int16_t* overhangs = self.overhangs
    cdef const uint8_t* masks = BLANKING_MASKS + MAX_RUN_BYTES
    cdef int64_t k, offset, mask_step = -<int64_t>sizeof(code_t), last = run_bytes - piece_bytes
    cdef const uint8_t* run
    cdef const uint8_t* mask
    cdef uint8_t* target
    if distance > 0:
        masks, mask_step = masks + MAX_RUN_BYTES - run_bytes, sizeof(code_t)
    for k in range(count):
        run, target = <const uint8_t*>(source + selected[k]), <uint8_t*>(buffer + offsets[k])
        mask = masks + mask_step * overhangs[selected[k]]
        copy_blanked(target, run, mask, piece_bytes)
        offset = piece_bytes
        while is_long and offset < last:
            copy_blanked(target + offset, run + offset, mask + offset, piece_bytes)
            offset += piece_bytes
        copy_blanked(target + last, run + last, mask + last, piece_bytes)


cdef void write_run(PairGatherer self, int64_t first, int64_t last, int64_t count,
                    code_t* buffer) noexcept nogil:
    """Write slots `first` to `last` of the records of the `count` selected positions."""
    cdef int64_t distance = self.distances[first], run_bytes = (last - first) * sizeof(code_t)
    cdef const code_t* source = <const code_t*>self.reader.load_shifted(distance, last - first - 1)
    self.measure_overhangs(distance, last - first)
    buffer += first
    if run_bytes > 32:
        copy_runs(self, count, source, buffer, distance, run_bytes, 16, True)
    elif run_bytes >= 16:
        copy_runs(self, count, source, buffer, distance, run_bytes, 16, False)
    elif run_bytes >= 8:
        copy_runs(self, count, source, buffer, distance, run_bytes, 8, False)
    elif run_bytes >= 4:
        copy_runs(self, count, source, buffer, distance, run_bytes, 4, False)
    else:
        copy_runs(self, count, source, buffer, distance, 2, 2, False)


cdef void add_pairs(PairGatherer self, const code_t* contexts, int64_t weight,
                    int64_t[:, ::1] table) noexcept nogil:
    cdef const code_t* codes = <const code_t*>self.reader.codes
    cdef int64_t* entries = &table[0, 0]
    cdef int64_t i, count = self.reader.length, column_count = table.shape[1]
    cdef uint32_t* indices = self.indices
    if weight == 1 and column_count <= 0xFFFF:
        for i in range(count):
            indices[i] = <uint32_t>codes[i] * <uint16_t>column_count + contexts[i]
        increment_counts(entries, <const uint32_t*>indices, count)
    else:
        for i in range(count):
            entries[codes[i] * column_count + contexts[i]] += weight
