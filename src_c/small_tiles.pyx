"""Counts a range of rows of a small job by sorting its pairs, as keys `w1 << 16 | w2`."""
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from fastcount._native.code_sequence cimport ChunkReader
from fastcount._native.context_reader cimport ContextReader
from pair_keys cimport count_keys, fc_select_keys, fc_unpack_keys


def collect_keys(ContextReader contexts, int64_t start, int64_t stop, uint32_t low, uint32_t high,
                 uint32_t[::1] keys):
    """Write the key of each pair in rows [low, high) to `keys`, and return their number.

    Codes have 16 bits. `keys` has an element for each position and distance, and OUTPUT_PADDING
    more. Cost: O(positions * distances).
    """
    cdef ChunkReader reader = contexts.reader
    cdef int64_t column, key_count = 0
    with nogil:
        while start < stop:
            reader.load_chunk(start, stop)
            start += reader.length
            for column in range(contexts.distances.shape[0]):
                key_count += fc_select_keys(
                    <const uint16_t*>reader.codes, <const uint16_t*>contexts.load_column(column),
                    reader.length, low, high, reader.sequence.code_count, &keys[key_count])
    return key_count


def count_collected_keys(uint32_t[::1] keys, int64_t key_count, int32_t[::1] w1, int32_t[::1] w2,
                         int64_t[::1] counts):
    """Count the first `key_count` keys, which are overwritten. Return the number of entries.

    The outputs `w1`, `w2` and `counts` have `key_count + OUTPUT_PADDING` elements. Cost:
    O(keys * log(entries)).
    """
    cdef int64_t entry_count
    with nogil:
        entry_count = count_keys(&keys[0], <uint32_t*>&w1[0], key_count, &w2[0], &counts[0])
        fc_unpack_keys(&w1[0], &w2[0], entry_count, 0, 16)
    return entry_count
