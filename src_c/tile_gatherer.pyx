"""Gathers pairs as packed keys, grouped by tile. A tile is a range of consecutive rows."""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from common cimport allocate_record, allocate_scratch, code_t, fc_load_code, frequency_t
from fastcount._native.code_sequence cimport ChunkReader, CodeSequence
from fastcount._native.context_reader cimport ContextReader
from pair_keys cimport fc_pack_keys

cdef enum:
    SAMPLE_RUN_LENGTH = 8
    BATCH_SIZE = 1024

cdef double GOLDEN_RATIO = 0.6180339887498949


def sample_codes(CodeSequence sequence, int64_t start, int64_t stop, uint32_t[::1] samples):
    """Fill `samples` with short runs of codes from a low-discrepancy sequence of positions.

    The range from `start` to `stop` is not empty. Cost: O(len(samples)).
    """
    cdef uint32_t run[SAMPLE_RUN_LENGTH]
    cdef int64_t i, position, count, sample_count = 0
    cdef double fraction = 0
    with nogil:
        while sample_count < samples.shape[0]:
            fraction += GOLDEN_RATIO
            fraction -= fraction >= 1
            position = min(start + <int64_t>(fraction * (stop - start)), stop - 1)
            count = min(SAMPLE_RUN_LENGTH, stop - position, samples.shape[0] - sample_count)
            sequence.load_codes(position, count, run)
            for i in range(count):
                samples[sample_count + i] = fc_load_code(run, sequence.width, i)
            sample_count += count


@cython.final
cdef class TileGatherer:
    """One thread's `Gatherer` whose rows are tiles and whose slots are 32-bit keys.

    Tile t has the rows from `first_rows[t]` to `first_rows[t + 1]`, and `tile_indices` maps every
    code, including the reserved ones, to its tile. A key is `w1 << shift | w2` modulo 2**32. Every
    scan costs O(positions * distances), and the only table that it writes is indexed by tile.
    """
    cdef ContextReader contexts
    cdef ChunkReader reader
    cdef const int32_t[::1] first_rows
    cdef const uint16_t[::1] tile_indices
    cdef int shift
    cdef list buffers
    cdef uint32_t* offsets  # in the buffer, of each selected position's record
    cdef uint32_t* keys  # of one column of the chunk

    def __init__(self, ContextReader contexts, first_rows, tile_indices, int shift):
        self.contexts, self.reader = contexts, contexts.reader
        self.first_rows, self.tile_indices, self.shift = first_rows, tile_indices, shift
        self.buffers = []
        self.offsets = <uint32_t*>allocate_scratch(self.buffers, 4 * self.reader.capacity)
        self.keys = <uint32_t*>allocate_scratch(self.buffers, 4 * self.reader.capacity)

    def add_row_sizes(self, int64_t start, int64_t stop, frequency_t[::1] sizes):
        """Add each position's record to `sizes[tile]`."""
        cdef uint32_t codes[BATCH_SIZE]
        cdef int64_t count
        with nogil:
            while start < stop:
                count = min(stop - start, BATCH_SIZE)
                self.reader.sequence.load_codes(start, count, codes)
                if self.reader.sequence.width == 2:
                    count_tiles(&sizes[0], &self.tile_indices[0], <const uint16_t*>codes, count)
                else:
                    count_tiles(&sizes[0], &self.tile_indices[0], <const uint32_t*>codes, count)
                start += count

    def scatter(self, int64_t start, int64_t stop, uint32_t low, uint32_t high,
                uint32_t[::1] cursors, uint32_t[::1] buffer):
        """Write the records of tiles [low, high) at `buffer[cursors[t - low]]`; advance those."""
        cdef int64_t count
        with nogil:
            while start < stop:
                self.reader.load_chunk(start, stop)
                start += self.reader.length
                count = self.reader.select_rows(self.first_rows[low], self.first_rows[high], NULL)
                if count == 0:
                    continue
                if self.reader.sequence.width == 2:
                    write_records(self, <const uint16_t*>self.reader.codes, count,
                                  &cursors[0] - low, &buffer[0], buffer.shape[0])
                else:
                    write_records(self, <const uint32_t*>self.reader.codes, count,
                                  &cursors[0] - low, &buffer[0], buffer.shape[0])


cdef inline void count_tiles(frequency_t* sizes, const uint16_t* tile_indices, const code_t* codes,
                             int64_t count) noexcept nogil:
    """Add each code to the size of its tile, in two streams that break up runs of one tile."""
    cdef int64_t i, half = count // 2
    cdef uint16_t first, second
    for i in range(half):
        first, second = tile_indices[codes[i]], tile_indices[codes[i + half]]
        sizes[first] += 1
        sizes[second] += 1
    if count % 2:
        sizes[tile_indices[codes[count - 1]]] += 1


cdef void write_records(TileGatherer self, const code_t* codes, int64_t count, uint32_t* cursors,
                        uint32_t* buffer, int64_t slot_count) noexcept nogil:
    """Write a record of one key for each distance, for the `count` selected positions."""
    cdef const uint32_t* selected = self.reader.selected
    cdef const uint16_t* tile_indices = &self.tile_indices[0]
    cdef uint32_t* offsets = self.offsets
    cdef uint32_t* keys = self.keys
    cdef uint32_t tile, stride = <uint32_t>self.contexts.distances.shape[0]
    cdef uint32_t max_offset = <uint32_t>(slot_count - stride)
    cdef uint32_t* record_ends = buffer + stride - 1
    cdef bint is_whole_chunk = count == self.reader.length
    cdef int64_t k, column
    for k in range(count):
        tile = tile_indices[codes[k if is_whole_chunk else selected[k]]]
        offsets[k] = allocate_record(cursors + tile, stride, max_offset, record_ends)
    for column in range(stride):
        fc_pack_keys(codes, self.contexts.load_column(column), sizeof(code_t), self.reader.length,
                     0, self.shift, self.reader.sequence.code_count, keys)
        for k in range(count):
            buffer[offsets[k] + column] = keys[k if is_whole_chunk else selected[k]]
