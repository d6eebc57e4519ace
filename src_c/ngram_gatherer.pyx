"""Gathers the remaining words of each n-gram, as one record, into the row of its first word."""
cimport cython
from libc.stdint cimport int64_t, uint16_t, uint32_t
from libc.string cimport memcpy

from common cimport (
    allocate_scratch, code_t, fc_find_in_range, fc_load_code, fc_prefetch, fc_prefetch_write,
    frequency_t, increment_counts,
)
from fastcount._native.code_sequence cimport ChunkReader, CodeSequence
from records cimport MAX_ORDER, copy_record

cdef enum:
    PREFETCH_DISTANCE = 96  # in n-grams


@cython.final
cdef class NgramGatherer:
    """One thread's reader of the n-grams at `offsets`, which ascend from 0.

    An n-gram counts if it lies inside one document, has no gap, and begins with the codes of
    `prefix`. The word after the prefix is its row, and the `stride` later words are its record.
    Every method costs a few vector passes over the range, and one table update for each n-gram.
    """
    cdef CodeSequence sequence
    cdef ChunkReader reader
    cdef list buffers
    cdef int64_t offsets[MAX_ORDER]
    cdef uint32_t prefix[MAX_ORDER]
    cdef int order, row_column
    cdef bint is_contiguous  # whether a record's words are adjacent
    cdef char* masked_rows
    cdef uint32_t* indices
    cdef uint32_t* targets
    cdef readonly int stride

    def __init__(self, CodeSequence sequence, int64_t capacity, offsets, prefix=()):
        self.sequence, self.order, self.row_column = sequence, len(offsets), len(prefix)
        self.stride = self.order - self.row_column - 1
        for column, offset in enumerate(offsets):
            self.offsets[column] = offset
        for column, code in enumerate(prefix):
            self.prefix[column] = code
        cdef int64_t last_offset = self.offsets[self.order - 1]
        self.is_contiguous = self.stride > 0 and (
            last_offset - self.offsets[self.row_column + 1] == self.stride - 1)
        self.reader = ChunkReader(sequence, capacity, 0, last_offset)
        self.buffers = []
        self.masked_rows = <char*>allocate_scratch(self.buffers, capacity * sequence.width)
        self.indices = <uint32_t*>allocate_scratch(self.buffers, 8 * (capacity + 1))
        self.targets = <uint32_t*>allocate_scratch(self.buffers, 4 * capacity)

    cdef const char* load_rows(self, int64_t start, int64_t stop) noexcept nogil:
        """Load a chunk. Return each position's row, or a reserved code if it has no n-gram."""
        self.reader.load_chunk(start, stop)
        if self.sequence.width == 2:
            return <const char*>find_rows(self, <uint16_t*>self.masked_rows)
        return <const char*>find_rows(self, <uint32_t*>self.masked_rows)

    def add_row_sizes(self, int64_t start, int64_t stop, frequency_t[::1] sizes):
        """Add to `sizes[row]` the n-grams that begin in the range. Reserved entries are scratch."""
        with nogil:
            while start < stop:
                add_rows(self, self.load_rows(start, stop), &sizes[0])
                start += self.reader.length

    def scatter(self, int64_t start, int64_t stop, uint32_t low, uint32_t high,
                uint32_t[::1] cursors, code_t[::1] buffer):
        """Write the records of rows `low` to `high` to `buffer` at `cursors`, and advance those."""
        cdef const code_t* rows
        cdef int64_t count
        with nogil:
            while start < stop:
                rows = <const code_t*>self.load_rows(start, stop)
                start += self.reader.length
                count = fc_find_in_range(rows, sizeof(code_t), self.reader.length, low, high,
                                         self.indices)
                if count:
                    reserve_records(self, rows, count, &cursors[0] - low, buffer.shape[0])
                    write_records(self, count, &buffer[0])

    def add_total_differences(self, int64_t start, int64_t stop, int64_t[:, ::1] differences):
        """Add each word's count in each column, minus its count in the previous column.

        Output: `differences`, of shape (order - 1, code_count + 2). The prefix must be empty.
        Within a run of positions whose n-grams all count, adjacent columns hold the same tokens
        except at the two ends, so only those are visited.
        """
        cdef int64_t bound_count, shift
        cdef int column
        with nogil:
            while start < stop:
                bound_count = self.load_run_bounds(start, stop)
                start += self.reader.length
                for column in range(self.order - 1):
                    shift = self.offsets[column + 1] - self.offsets[column]
                    self.add_run_ends(column, bound_count, shift, -1, &differences[column, 0])
                    self.add_run_ends(column + 1, bound_count, shift, 1, &differences[column, 0])

    cdef int64_t load_run_bounds(self, int64_t start, int64_t stop) noexcept nogil:
        """Load a chunk. Write to `indices` the start and the end of each run of counted n-grams."""
        cdef uint32_t* bounds = self.indices
        cdef int64_t index, begin, end, bound_count = 0
        if not self.sequence.may_have_gaps:
            self.reader.load_chunk(start, stop)
            for index in range(self.reader.document_count):
                begin = max(self.reader.documents[index].begin, 0)
                end = self.reader.documents[index].end - self.offsets[self.order - 1]
                end = min(end, self.reader.length)
                bounds[bound_count], bounds[bound_count + 1] = <uint32_t>begin, <uint32_t>end
                bound_count += 2 * (begin < end)
            return bound_count
        cdef const char* rows = self.load_rows(start, stop)
        cdef int width = self.sequence.width
        cdef uint32_t gap_code = self.sequence.gap_code
        cdef bint is_counted, in_run = False
        for index in range(self.reader.length):
            is_counted = fc_load_code(rows, width, index) < gap_code
            bounds[bound_count] = <uint32_t>index
            bound_count += is_counted ^ in_run
            in_run = is_counted
        bounds[bound_count] = <uint32_t>self.reader.length
        return bound_count + in_run

    cdef void add_run_ends(self, int column, int64_t bound_count, int64_t max_length, int sign,
                           int64_t* totals) noexcept nogil:
        """Add `sign` for the words of `column` at the head (-1) or the tail (1) of each run."""
        cdef const char* codes = self.reader.load_shifted(self.offsets[column], 0)
        cdef const uint32_t* bounds = self.indices
        cdef int width = self.sequence.width
        cdef int64_t run, index, first, length
        if max_length == 1:
            for run in range(0, bound_count, 2):
                totals[fc_load_code(codes, width, bounds[run + (sign > 0)] - (sign > 0))] += sign
            return
        for run in range(0, bound_count, 2):
            length = min(<int64_t>(bounds[run + 1] - bounds[run]), max_length)
            first = bounds[run] if sign < 0 else bounds[run + 1] - length
            for index in range(first, first + length):
                totals[fc_load_code(codes, width, index)] += sign


cdef inline const code_t* find_rows(NgramGatherer self, code_t* masked) noexcept nogil:
    """Return the row column of the chunk, or its copy in `masked` with some rows made gaps."""
    cdef const char* rows = self.reader.load_shifted(self.offsets[self.row_column], 0)
    cdef int64_t length = self.reader.length, last_offset = self.offsets[self.order - 1]
    cdef int column, checked_count = self.order if self.sequence.may_have_gaps else self.row_column
    cdef bint has_document_end = (
        self.reader.document_count and self.reader.documents[0].end < length + last_offset)
    if not checked_count and not has_document_end:
        return <const code_t*>rows
    memcpy(masked, rows, length * sizeof(code_t))
    mask_document_ends(self, masked)
    for column in range(checked_count):
        if column < self.row_column:
            mask_outside_range(self, masked, column, <code_t>self.prefix[column], <code_t>1)
        else:
            mask_outside_range(self, masked, column, <code_t>0, <code_t>self.sequence.code_count)
    return masked


cdef inline void mask_document_ends(NgramGatherer self, code_t* rows) noexcept nogil:
    """Make a gap of each row whose n-gram would reach past the end of its document."""
    cdef int64_t document, index, begin, end, length = self.reader.length
    cdef int64_t last_offset = self.offsets[self.order - 1]
    cdef code_t gap_code = <code_t>self.sequence.gap_code
    for document in range(self.reader.document_count):
        end = self.reader.documents[document].end
        # A short range may extend into earlier documents, so that its length is predictable.
        begin = 0 if last_offset <= MAX_ORDER else max(self.reader.documents[document].begin, 0)
        for index in range(max(end - last_offset, begin), min(end, length)):
            rows[index] = gap_code


cdef inline void mask_outside_range(NgramGatherer self, code_t* rows, int column, code_t low,
                                    code_t code_count) noexcept nogil:
    """Make a gap of each row whose word in `column` is not one of `code_count` codes from `low`."""
    cdef const code_t* codes = <const code_t*>self.reader.load_shifted(self.offsets[column], 0)
    cdef code_t row, gap_code = <code_t>self.sequence.gap_code
    cdef int64_t index
    for index in range(self.reader.length):
        row = rows[index]
        rows[index] = row if <code_t>(codes[index] - low) < code_count else gap_code


cdef inline void add_rows(NgramGatherer self, const char* rows, frequency_t* sizes) noexcept nogil:
    cdef int width = self.sequence.width
    cdef int64_t index
    if self.row_column:  # most rows are gaps, whose increments would wait for each other
        for index in range(fc_find_in_range(rows, width, self.reader.length, 0,
                                            self.sequence.code_count, self.indices)):
            sizes[fc_load_code(rows, width, self.indices[index])] += 1
    elif width == 2:
        increment_counts(sizes, <const uint16_t*>rows, self.reader.length)
    else:
        increment_counts(sizes, <const uint32_t*>rows, self.reader.length)


cdef inline void reserve_records(NgramGatherer self, const code_t* rows, int64_t count,
                                 uint32_t* cursors, int64_t slot_count) noexcept nogil:
    """Write each selected n-gram's buffer index to `targets`, and advance its cursor."""
    cdef const uint32_t* indices = self.indices
    cdef uint32_t* targets = self.targets
    cdef uint32_t cursor, stride = self.stride, max_target = <uint32_t>(slot_count - stride)
    cdef int64_t index
    cdef code_t row
    for index in range(count):
        if code_t is uint32_t and index + PREFETCH_DISTANCE < count:
            fc_prefetch(cursors + rows[indices[index + PREFETCH_DISTANCE]])
        row = rows[indices[index]]
        cursor = cursors[row]
        cursors[row] = cursor + stride
        targets[index] = min(cursor, max_target)  # exceeded only if the IDs have changed


cdef inline void copy_records(const code_t* codes, const uint32_t* indices, code_t* buffer,
                              const uint32_t* targets, int64_t count, int stride) noexcept nogil:
    cdef int64_t index
    for index in range(min(count, PREFETCH_DISTANCE)):
        fc_prefetch_write(buffer + targets[index] + stride - 1)
    for index in range(count):
        fc_prefetch_write(buffer + targets[min(index + PREFETCH_DISTANCE, count - 1)] + stride - 1)
        copy_record(buffer + targets[index], codes + indices[index], stride * sizeof(code_t))


cdef inline void write_records(NgramGatherer self, int64_t count, code_t* buffer) noexcept nogil:
    cdef const uint32_t* indices = self.indices
    cdef const uint32_t* targets = self.targets
    cdef const int64_t* offsets = self.offsets + self.row_column + 1
    cdef const code_t* codes
    cdef int column
    cdef int64_t index
    if self.is_contiguous:
        codes = <const code_t*>self.reader.load_shifted(offsets[0], self.stride - 1)
        if self.stride == 2:  # a constant size makes each copy one instruction
            copy_records(codes, indices, buffer, targets, count, 2)
        else:
            copy_records(codes, indices, buffer, targets, count, self.stride)
        return
    for column in range(self.stride):
        codes = <const code_t*>self.reader.load_shifted(offsets[column], 0)
        for index in range(count):
            buffer[targets[index] + column] = codes[indices[index]]
