"""Parquet's value encodings, for non-negative integers and strings without nulls.

The layouts are those of Encodings.md in apache/parquet-format. Each kernel is one or two
sequential passes over its input.
"""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from common cimport fc_prefetch

import numpy as np

ctypedef fused integer_t:
    int32_t
    int64_t

cdef enum:
    DELTA_BLOCK_VALUES = 128
    DELTA_MINIBLOCK_VALUES = 32
    DELTA_MINIBLOCK_COUNT = 4
    MAX_WRITE_BITS = 56
    SEARCH_VALUES = 64  # tested at once, so that a stretch without a new value takes no stores
    SHORT_COPY_BYTES = 32  # a copy of constant size avoids the library call
    PREFETCH_DISTANCE = 16
    # Covers headers, the padding of the last group or miniblock, and 8-byte stores.
    OUTPUT_PADDING_BYTES = 512


cdef struct BitWriter:
    uint8_t* output
    uint64_t pending_bits
    int pending_count


cdef inline void write_bits(BitWriter* writer, uint64_t value, int bit_count) noexcept nogil:
    """Append at most MAX_WRITE_BITS bits, least significant first."""
    writer.pending_bits |= value << writer.pending_count
    writer.pending_count += bit_count
    memcpy(writer.output, &writer.pending_bits, 8)
    writer.output += writer.pending_count >> 3
    writer.pending_bits >>= writer.pending_count & ~7
    writer.pending_count &= 7


cdef inline uint8_t* write_varint(uint8_t* output, uint64_t value) noexcept nogil:
    while value >= 0x80:
        output[0] = <uint8_t>(value | 0x80)
        output += 1
        value >>= 7
    output[0] = <uint8_t>value
    return output + 1


cdef inline uint8_t* write_zigzag(uint8_t* output, int64_t value) noexcept nogil:
    return write_varint(output, (<uint64_t>value << 1) ^ <uint64_t>(value >> 63))


cdef inline int compute_bit_width(uint64_t value) noexcept nogil:
    cdef int width = 0
    while value >= 16:
        value >>= 4
        width += 4
    return width + (value >= 1) + (value >= 2) + (value >= 4) + (value >= 8)


def collect_new_values(const integer_t[::1] values, uint8_t[::1] is_seen):
    """Return, as int32, the distinct values that `is_seen` does not mark, and mark them.

    Every value must be an index of `is_seen`.
    """
    result = np.empty(values.shape[0] + 1, np.int32)
    cdef int32_t[::1] new_values = result
    cdef int64_t i, j, stop, new_count = 0, start = 0
    cdef uint8_t are_all_seen
    cdef integer_t value
    with nogil:
        while start < values.shape[0]:
            stop, are_all_seen = min(start + SEARCH_VALUES, values.shape[0]), 1
            for i in range(start, stop):
                are_all_seen &= is_seen[values[i]]
            for j in range(stop if are_all_seen else start, stop):
                value = values[j]
                new_values[new_count] = <int32_t>value
                new_count += is_seen[value] ^ 1
                is_seen[value] = 1
            start = stop
    return result[:new_count]


def encode_dictionary_indices(const integer_t[::1] values, const int32_t[::1] index_table,
                              bint align_width):
    """Return `index_table[values]` as RLE_DICTIONARY: in runs or bit-packed, whichever is shorter.

    `values` is not empty. `align_width` rounds the bit width up to a power of two, which suits the
    byte-wise entropy coder of zstd.
    """
    cdef int64_t i, value_count = values.shape[0], group_count = (value_count + 7) // 8
    cdef uint32_t[::1] index_array = np.empty(8 * group_count, np.uint32)
    result = np.empty(4 * value_count + OUTPUT_PADDING_BYTES, np.uint8)
    cdef uint8_t[::1] buffer = result
    cdef uint8_t* output = &buffer[1]
    cdef uint32_t* indices = &index_array[0]
    cdef uint32_t all_bits, run_count = 1
    cdef int width
    with nogil:
        for i in range(value_count):
            indices[i] = index_table[values[i]]
        memset(indices + value_count, 0, 4 * (8 * group_count - value_count))
        all_bits = indices[0]
        for i in range(1, value_count):
            all_bits |= indices[i]
            run_count += indices[i] != indices[i - 1]
        width = max(compute_bit_width(all_bits), 1)
        while align_width and width & (width - 1):
            width += 1
        buffer[0] = width
        if 2 * <int64_t>run_count * (1 + (width + 7) // 8) < group_count * width:
            output = write_runs(output, indices, value_count, width)
        else:
            output = write_varint(output, group_count << 1 | 1)
            output = write_packed(output, indices, 8 * group_count, width)
    return result[: output - &buffer[0]]


cdef uint8_t* write_runs(uint8_t* output, const uint32_t* values, int64_t count,
                         int width) noexcept nogil:
    cdef int64_t stop, start = 0
    while start < count:
        stop = start + 1
        while stop < count and values[stop] == values[start]:
            stop += 1
        output = write_varint(output, (stop - start) << 1)
        memcpy(output, values + start, 4)
        output += (width + 7) // 8
        start = stop
    return output


cdef uint8_t* write_packed(uint8_t* output, const uint32_t* values, int64_t count,
                           int width) noexcept nogil:
    """Bit-pack a multiple of 8 values, two at a time where they fit in one write."""
    cdef BitWriter writer = BitWriter(output, 0, 0)
    cdef int64_t i
    if 2 * width > MAX_WRITE_BITS:
        for i in range(count):
            write_bits(&writer, values[i], width)
    else:
        for i in range(count // 2):
            write_bits(&writer, values[2 * i] | <uint64_t>values[2 * i + 1] << width, 2 * width)
    return writer.output


cdef uint8_t* write_delta_block(uint8_t* output, int64_t* deltas, int64_t count) noexcept nogil:
    """Encode `count` deltas. The array has DELTA_BLOCK_VALUES entries, and is overwritten."""
    cdef int64_t i, miniblock, min_delta = deltas[0]
    cdef uint64_t* excesses = <uint64_t*>deltas
    cdef uint64_t all_bits
    cdef uint8_t* widths
    cdef int width
    cdef BitWriter writer
    for i in range(count):
        min_delta = min(min_delta, deltas[i])
    for i in range(count):
        excesses[i] -= <uint64_t>min_delta
    for i in range(count, DELTA_BLOCK_VALUES):
        excesses[i] = 0
    widths = write_zigzag(output, min_delta)
    memset(widths, 0, DELTA_MINIBLOCK_COUNT)
    writer = BitWriter(widths + DELTA_MINIBLOCK_COUNT, 0, 0)
    for miniblock in range(DELTA_MINIBLOCK_COUNT):
        all_bits = 0
        for i in range(DELTA_MINIBLOCK_VALUES):
            all_bits |= excesses[i]
        widths[miniblock] = width = compute_bit_width(all_bits)
        for i in range(DELTA_MINIBLOCK_VALUES):
            write_bits(&writer, excesses[i], width)
        excesses += DELTA_MINIBLOCK_VALUES
    return writer.output


def encode_deltas(const int32_t[::1] values):
    """Return a non-empty array of non-negative values as DELTA_BINARY_PACKED."""
    cdef int64_t value_count = values.shape[0]
    result = np.empty(5 * value_count + OUTPUT_PADDING_BYTES, np.uint8)
    cdef uint8_t[::1] buffer = result
    cdef uint8_t* output = &buffer[0]
    cdef int64_t deltas[DELTA_BLOCK_VALUES]
    cdef int64_t i, delta_count, start = 1
    with nogil:
        output = write_varint(output, DELTA_BLOCK_VALUES)
        output = write_varint(output, DELTA_MINIBLOCK_COUNT)
        output = write_varint(output, value_count)
        output = write_zigzag(output, values[0])
        while start < value_count:
            delta_count = min(value_count - start, <int64_t>DELTA_BLOCK_VALUES)
            for i in range(delta_count):
                deltas[i] = values[start + i] - values[start + i - 1]
            output = write_delta_block(output, deltas, delta_count)
            start += delta_count
    return result[: output - &buffer[0]]


def encode_plain_strings(const integer_t[::1] offsets, const uint8_t[::1] data,
                         const int32_t[::1] selected):
    """Return the `selected` strings as PLAIN: each is a 4-byte length and then its bytes."""
    cdef int64_t i, byte_count = 4 * selected.shape[0], last = selected.shape[0] - 1
    cdef uint32_t length
    with nogil:
        for i in range(selected.shape[0]):
            byte_count += offsets[selected[i] + 1] - offsets[selected[i]]
    result = np.empty(byte_count + SHORT_COPY_BYTES, np.uint8)
    cdef uint8_t[::1] buffer = result
    cdef uint8_t* output = &buffer[0]
    cdef const uint8_t* text = &data[0] if data.shape[0] else output
    cdef int64_t start
    with nogil:
        for i in range(selected.shape[0]):
            fc_prefetch(text + offsets[selected[min(i + PREFETCH_DISTANCE, last)]])
            start = offsets[selected[i]]
            length = <uint32_t>(offsets[selected[i] + 1] - start)
            memcpy(output, &length, 4)
            if length <= SHORT_COPY_BYTES <= data.shape[0] - start:
                memcpy(output + 4, text + start, SHORT_COPY_BYTES)
            else:
                memcpy(output + 4, text + start, length)
            output += 4 + length
    return result[:byte_count]
