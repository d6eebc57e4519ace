"""Sorts words by decreasing frequency, then by their bytes, with an MSD radix sort.

Each round sorts by 64-bit keys, and then loads the next bytes of all tied words in one sweep, in
which the cache misses overlap.
"""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from common cimport FC_PADDING, allocate_scratch, fc_prefetch
from sorting cimport sort_codes

import numpy as np


cdef struct Entry:
    uint64_t key
    int32_t word_index
    uint32_t depth  # the offset of the word's first byte that no key has covered

cdef struct Group:
    # A range of entries whose keys have been equal so far.
    uint32_t start
    uint32_t count

cdef struct Ties:
    # The groups whose keys are entirely equal, and the positions of their entries.
    Group* groups
    uint32_t* positions
    int64_t group_count
    int64_t position_count

cdef enum:
    MAX_INSERTION_SORT_COUNT = 6
    INDEX_BITS = 11
    MAX_PACKED_SORT_COUNT = 1 << INDEX_BITS
    MAX_RARE_FREQUENCY = 254
    INITIAL_KEY_BYTES = 6
    KEY_BYTES = 7
    PREFETCH_DISTANCE = 16

MIN_UNUSED_KEY = 0xFF00000000000000  # of a word with frequency 0


cdef inline uint64_t build_bytes_key(const uint8_t* text, int64_t length, int byte_count,
                                     const uint8_t* text_end) noexcept nogil:
    """Pack `byte_count` bytes big-endian, then the capped length, so that a prefix sorts first."""
    cdef uint8_t padded[8]
    cdef int i, used_count = min(length, byte_count)
    cdef uint64_t key = 0
    if text_end - text < 8:
        memset(padded, 0, 8)
        memcpy(padded, text, used_count)
        text = padded
    for i in range(8):
        key |= <uint64_t>text[i] << (56 - 8 * i)
    key &= ~(~<uint64_t>0 >> 8 * used_count)
    return key >> 8 * (KEY_BYTES - byte_count) | min(length, byte_count + 1)


cdef inline void insertion_sort(Entry* entries, int64_t count) noexcept nogil:
    cdef int64_t i, j
    cdef Entry entry
    for i in range(1, count):
        entry, j = entries[i], i
        while j and entries[j - 1].key > entry.key:
            entries[j] = entries[j - 1]
            j -= 1
        entries[j] = entry


cdef inline int find_digit_shift(uint64_t differing_bits, int digit_bits) noexcept nogil:
    """Return the shift of the highest digit that covers the top bit of `differing_bits`."""
    cdef int shift = 0, step = 32
    while step:
        shift += step if differing_bits >> (shift + step - 1) >> digit_bits else 0
        step //= 2
    return shift


cdef inline int64_t sort_by_top_bits(Entry* all_entries, Group group, Entry* scratch,
                                     uint64_t differing_bits, Group* output) noexcept nogil:
    """As `partition_by_top_digit`, for a small group and a much wider digit.

    Each digit is packed with its entry's index into 32 bits, which a vector network sorts.
    """
    cdef Entry* entries = all_entries + group.start
    cdef uint32_t items[MAX_PACKED_SORT_COUNT + FC_PADDING]
    cdef uint32_t spare_items[MAX_PACKED_SORT_COUNT + FC_PADDING]
    cdef int shift = find_digit_shift(differing_bits, 32 - INDEX_BITS)
    cdef uint32_t i, first = 0
    cdef int64_t output_count = 0
    cdef bint is_last
    for i in range(group.count):
        items[i] = <uint32_t>(entries[i].key >> shift) << INDEX_BITS | i
        scratch[i] = entries[i]
    sort_codes(items, spare_items, group.count, 32)
    items[group.count] = ~items[group.count - 1]
    for i in range(group.count):
        entries[i] = scratch[items[i] & (MAX_PACKED_SORT_COUNT - 1)]
    for i in range(group.count):
        is_last = (items[i] ^ items[i + 1]) >> INDEX_BITS != 0
        output[output_count] = Group(group.start + first, i + 1 - first)
        output_count += is_last & (i > first)
        first = i + 1 if is_last else first
    return output_count


cdef inline int64_t partition_by_top_digit(Entry* all_entries, Group group, Entry* scratch,
                                           uint64_t differing_bits, Group* output) noexcept nogil:
    """Sort a group by the highest eight bits in which its keys differ.

    Write the subgroups of two or more entries to `output`, and return their number. The two
    halves of the group have separate counters, so that a run of one digit does not serialize.
    """
    cdef Entry* entries = all_entries + group.start
    cdef uint32_t front_cursors[256]
    cdef uint32_t back_cursors[256]
    cdef uint32_t i, count, total = 0, last = group.count - 1, half = group.count // 2
    cdef uint8_t digit, min_digit, max_digit
    cdef int64_t output_count = 0
    cdef int shift = find_digit_shift(differing_bits, 8)
    memset(front_cursors, 0, sizeof(front_cursors))
    memset(back_cursors, 0, sizeof(back_cursors))
    for i in range(half):
        front_cursors[<uint8_t>(entries[i].key >> shift)] += 1
        back_cursors[<uint8_t>(entries[last - i].key >> shift)] += 1
    front_cursors[<uint8_t>(entries[half].key >> shift)] += group.count % 2
    # Bits that do not differ bound the digits that occur.
    min_digit = (entries[0].key & ~differing_bits) >> shift
    max_digit = (entries[0].key | differing_bits) >> shift
    for i in range(min_digit, max_digit + 1):
        count = front_cursors[i] + back_cursors[i]
        output[output_count] = Group(group.start + total, count)
        output_count += count > 1
        front_cursors[i] = total
        total += count
        back_cursors[i] = total
    for i in range(half):
        digit = entries[i].key >> shift
        scratch[front_cursors[digit]] = entries[i]
        front_cursors[digit] += 1
        digit = entries[last - i].key >> shift
        back_cursors[digit] -= 1
        scratch[back_cursors[digit]] = entries[last - i]
    if group.count % 2:
        scratch[front_cursors[<uint8_t>(entries[half].key >> shift)]] = entries[half]
    memcpy(entries, scratch, group.count * sizeof(Entry))
    return output_count


def build_sort_keys(const int64_t[::1] offsets, const uint8_t[::1] data,
                    const int64_t[::1] frequencies):
    """Return a uint64 key for each of n words, such that a smaller key implies an earlier rank.

    `offsets` has shape (n + 1,) and `frequencies` shape (n,). Most words are rare, so their keys
    have one byte for the frequency and the rest for a prefix.
    """
    cdef int64_t i, frequency, word_count = frequencies.shape[0]
    keys_array = np.empty(word_count, np.uint64)
    cdef uint64_t[::1] keys = keys_array
    cdef const uint8_t* text = &data[0] if data.shape[0] else <const uint8_t*>&offsets[0]
    with nogil:
        for i in range(word_count):
            frequency = frequencies[i]
            if frequency > MAX_RARE_FREQUENCY:
                keys[i] = ~<uint64_t>frequency << 8 >> 8
            else:
                keys[i] = <uint64_t>(255 - frequency) << 56 | build_bytes_key(
                    text + offsets[i], offsets[i + 1] - offsets[i], INITIAL_KEY_BYTES,
                    text + data.shape[0])
    return keys_array


def sort_words(const int64_t[::1] offsets, const uint8_t[::1] data, const uint64_t[::1] keys,
               uint64_t min_key, uint64_t max_key):
    """Return the int32 indices, in rank order, of the words with `min_key <= key <= max_key`.

    `keys` is the result of `build_sort_keys`. Cost: linear in the number of words and in the
    bytes that distinguish the selected ones.
    """
    cdef int64_t i, count = 0
    with nogil:
        for i in range(keys.shape[0]):
            count += keys[i] - min_key <= max_key - min_key
    order_array = np.empty(count, np.int32)
    cdef int32_t[::1] order = order_array
    owner = []
    cdef Entry* entries = <Entry*>allocate_scratch(owner, (count + 1) * sizeof(Entry))
    cdef Entry* scratch = <Entry*>allocate_scratch(owner, count * sizeof(Entry))
    cdef Group* stack = <Group*>allocate_scratch(owner, (count // 2 + 1) * sizeof(Group))
    cdef Ties ties = Ties(<Group*>allocate_scratch(owner, (count // 2 + 1) * sizeof(Group)),
                          <uint32_t*>allocate_scratch(owner, count * sizeof(uint32_t)), 0, 0)
    cdef const uint8_t* text = &data[0] if data.shape[0] else <const uint8_t*>&offsets[0]
    with nogil:
        count = 0
        for i in range(keys.shape[0]):
            entries[count] = Entry(keys[i], i, INITIAL_KEY_BYTES if keys[i] >> 56 else 0)
            count += keys[i] - min_key <= max_key - min_key
        ties.groups[0], ties.group_count = Group(0, count), count > 1
        while ties.group_count:
            memcpy(stack, ties.groups, ties.group_count * sizeof(Group))
            sort_groups(entries, scratch, stack, ties.group_count, &ties)
            load_next_keys(entries, &ties, &offsets[0], text, text + data.shape[0])
        for i in range(count):
            order[i] = entries[i].word_index
    return order_array


cdef void sort_groups(Entry* all_entries, Entry* scratch, Group* stack, int64_t stack_size,
                      Ties* ties) noexcept nogil:
    """Sort each group on the stack by key, and replace the contents of `ties`."""
    cdef int64_t i, first
    cdef uint64_t differing_bits
    cdef Entry* entries
    cdef Group group
    ties.group_count = ties.position_count = 0
    while stack_size:
        stack_size -= 1
        group = stack[stack_size]
        entries, differing_bits = all_entries + group.start, 0
        for i in range(group.count):
            differing_bits |= entries[i].key ^ entries[0].key
        if differing_bits == 0:
            append_tie(ties, group, entries[0])
        elif MAX_INSERTION_SORT_COUNT < group.count <= MAX_PACKED_SORT_COUNT:
            stack_size += sort_by_top_bits(
                all_entries, group, scratch, differing_bits, stack + stack_size)
        elif group.count > MAX_PACKED_SORT_COUNT:
            stack_size += partition_by_top_digit(
                all_entries, group, scratch, differing_bits, stack + stack_size)
        else:
            insertion_sort(entries, group.count)
            first = 0
            for i in range(1, group.count + 1):
                if i == group.count or entries[i].key != entries[first].key:
                    if i - first > 1:
                        append_tie(ties, Group(group.start + first, i - first), entries[first])
                    first = i


cdef inline bint has_more_bytes(Entry entry) noexcept nogil:
    """Return whether a word continues after its key. Tied words that do not are equal."""
    if entry.depth == 0:
        return True
    return <uint8_t>entry.key > (KEY_BYTES if entry.depth != INITIAL_KEY_BYTES else entry.depth)


cdef inline void append_tie(Ties* ties, Group group, Entry entry) noexcept nogil:
    cdef uint32_t i
    if not has_more_bytes(entry):
        return
    ties.groups[ties.group_count] = group
    ties.group_count += 1
    for i in range(group.count):
        ties.positions[ties.position_count + i] = group.start + i
    ties.position_count += group.count


cdef void load_next_keys(Entry* entries, const Ties* ties, const int64_t* offsets,
                         const uint8_t* text, const uint8_t* text_end) noexcept nogil:
    cdef int64_t i, start, last = ties.position_count - 1
    cdef Entry* entry
    for i in range(ties.position_count):
        fc_prefetch(entries + ties.positions[min(i + 3 * PREFETCH_DISTANCE, last)])
        entry = entries + ties.positions[min(i + 2 * PREFETCH_DISTANCE, last)]
        fc_prefetch(offsets + entry.word_index)
        entry = entries + ties.positions[min(i + PREFETCH_DISTANCE, last)]
        fc_prefetch(text + offsets[entry.word_index] + entry.depth)
        entry = entries + ties.positions[i]
        start = offsets[entry.word_index] + entry.depth
        entry.key = build_bytes_key(
            text + start, offsets[entry.word_index + 1] - start, KEY_BYTES, text_end)
        entry.depth += KEY_BYTES


def assign_ranks(const int32_t[::1] order, int32_t first_rank, int32_t[::1] ranks):
    """Write `first_rank + i` to `ranks[order[i]]` for each i."""
    cdef int64_t i
    with nogil:
        for i in range(order.shape[0]):
            ranks[order[i]] = first_rank + i
