"""Gathers, for each trigger, the words whose history contains it.

Those words are the union of the intervals after the trigger's occurrences. An interval is cut at
the end of a chunk, and its trigger is carried into the next chunk.
"""
cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from common cimport allocate_scratch, code_t, fc_load_code, frequency_t, get_buffer_address
from fastcount._native.code_sequence cimport CodeSequence
from fastcount._native.intervals cimport IntervalScanner, cover_interval


@cython.final
cdef class TriggerGatherer(IntervalScanner):
    """A `Gatherer` whose rows are triggers and whose slots are target codes.

    `target_mask` is None, or has a byte for every code, including the reserved ones: 1 to gather
    it. A call costs O(positions + slots).
    """
    cdef int64_t history
    cdef uint32_t* carried_triggers
    cdef int64_t carried_count
    cdef const uint8_t* target_mask
    cdef char* packed_targets  # the chunk's codes that `target_mask` selects
    cdef uint32_t* packed_indices  # by position in the chunk: the number of targets before it
    # The output of the current call. At most one of the first three is not NULL.
    cdef uint32_t* narrow_sizes
    cdef int64_t* wide_sizes
    cdef char* slots
    cdef int64_t slot_count
    cdef uint32_t* cursors

    def __init__(self, CodeSequence sequence, int64_t chunk_tokens, int64_t history,
                 target_mask=None):
        cdef int64_t code_count = sequence.code_count
        super().__init__(sequence, chunk_tokens, code_count, history, 0)
        self.history = history
        self.carried_triggers = <uint32_t*>allocate_scratch(self.buffers, 4 * code_count)
        if target_mask is not None:
            self.buffers.append(target_mask)
            self.target_mask = <const uint8_t*>get_buffer_address(target_mask)
            self.packed_targets = <char*>allocate_scratch(self.buffers, 4 * chunk_tokens)
            self.packed_indices = <uint32_t*>allocate_scratch(self.buffers, 4 * chunk_tokens)

    def add_row_sizes(self, int64_t start, int64_t stop, frequency_t[::1] sizes):
        self.narrow_sizes, self.wide_sizes, self.slots = NULL, NULL, NULL
        if frequency_t is uint32_t:
            self.narrow_sizes = &sizes[0]
        else:
            self.wide_sizes = &sizes[0]
        with nogil:
            self.scan_range(start, stop, 0, self.sequence.code_count)

    def scatter(self, int64_t start, int64_t stop, uint32_t low, uint32_t high,
                uint32_t[::1] cursors, buffer):
        self.narrow_sizes, self.wide_sizes, self.cursors = NULL, NULL, &cursors[0]
        self.slots, self.slot_count = <char*>get_buffer_address(buffer), len(buffer)
        with nogil:
            self.scan_range(start, stop, low, high)

    cdef void reset_state(self) noexcept nogil:
        self.carried_count = 0
        memset(self.covered_until + self.low, 0, 8 * <int64_t>(self.high - self.low))

    cdef void process_chunk(self) noexcept nogil:
        if self.target_mask != NULL and self.sequence.width == 2:
            pack_targets(self, <const uint16_t*>self.reader.codes, <uint16_t*>self.packed_targets)
        elif self.target_mask != NULL:
            pack_targets(self, <const uint32_t*>self.reader.codes, <uint32_t*>self.packed_targets)
        self.continue_intervals()
        self.begin_intervals()

    cdef void continue_intervals(self) noexcept nogil:
        """Emit the intervals that the previous chunk cut, up to the end of their document."""
        cdef int64_t chunk_start = self.reader.start, length = self.reader.length
        cdef int64_t index, end, document_end = 0, kept_count = 0
        cdef uint32_t trigger
        if self.reader.document_count and self.reader.documents[0].begin < 0:
            document_end = self.reader.documents[0].end
        for index in range(self.carried_count):
            trigger = self.carried_triggers[index]
            end = min(self.covered_until[trigger] - chunk_start, document_end)
            self.covered_until[trigger] = chunk_start + end
            self.emit_interval(trigger, 0, min(end, length))
            self.carried_triggers[kept_count] = trigger
            kept_count += end > length
        self.carried_count = kept_count

    cdef void begin_intervals(self) noexcept nogil:
        """Emit the uncovered part of the interval after each trigger in the chunk."""
        cdef int64_t chunk_start = self.reader.start, length = self.reader.length
        cdef int64_t document, document_end, position, begin, end
        cdef const uint32_t* next_position = self.reader.selected
        cdef uint32_t trigger
        self.reader.select_rows(self.low, self.high, NULL)
        for document in range(self.reader.document_count):
            document_end = self.reader.documents[document].end
            while next_position[0] < min(document_end, length):
                position = next_position[0]
                next_position += 1
                trigger = fc_load_code(self.reader.codes, self.sequence.width, position)
                end = min(position + 1 + self.history, document_end)
                begin = cover_interval(self.covered_until, trigger, chunk_start + position + 1,
                                       chunk_start + end) - chunk_start
                self.emit_interval(trigger, begin, min(end, length))
                if begin <= length < end:
                    self.carried_triggers[self.carried_count] = trigger
                    self.carried_count += 1

    cdef inline void emit_interval(self, uint32_t trigger, int64_t begin,
                                   int64_t end) noexcept nogil:
        """Give the row of `trigger` the targets at the chunk's positions `begin` to `end`."""
        cdef const char* source = self.reader.codes
        if self.target_mask != NULL and begin < end:
            source = self.packed_targets
            begin, end = self.packed_indices[begin], self.packed_indices[end]
        cdef int64_t cursor, count = end - begin
        cdef int width = self.sequence.width
        if count <= 0 or self.is_replaying:
            return
        if self.narrow_sizes != NULL:
            self.narrow_sizes[trigger] += <uint32_t>count
        elif self.wide_sizes != NULL:
            self.wide_sizes[trigger] += count
        else:
            cursor = self.cursors[trigger - self.low]
            if cursor + count <= self.slot_count:  # false only if the IDs changed during the job
                memcpy(self.slots + cursor * width, source + begin * width, count * width)
                self.cursors[trigger - self.low] += <uint32_t>count


cdef inline void pack_targets(TriggerGatherer gatherer, const code_t* codes,
                              code_t* packed_targets) noexcept nogil:
    """Fill `packed_targets` and `gatherer.packed_indices` from the chunk's `codes`."""
    cdef const uint8_t* target_mask = gatherer.target_mask
    cdef uint32_t* packed_indices = gatherer.packed_indices
    cdef int64_t position, length = gatherer.reader.length
    cdef uint32_t target_count = 0
    for position in range(length):
        packed_indices[position], packed_targets[target_count] = target_count, codes[position]
        target_count += target_mask[codes[position]]
    packed_indices[length] = target_count
