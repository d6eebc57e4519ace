"""A hash table that gives consecutive IDs to distinct byte strings, shared by all threads.

A slot holds only an ID, so the table is sparse and few lookups probe twice. Keys of one size are
stored in ID order, which keeps the frequent ones, as they appear first, in few cache lines.

Lookups take no lock: a slot is published after its key, and never changes afterwards. The strings
that a batch does not find are inserted under one lock.
"""
cimport cython
from libc.stdint cimport UINT32_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from common cimport (
    FC_PADDING, HASH_MULTIPLIER, allocate_scratch, compute_bit_count, fc_find_in_range, fc_prefetch,
    fc_prefetch_write,
)
from utf8 cimport is_valid_utf8

import numpy as np

from fastcount.runtime.errors import InvalidValueError


cdef extern from "atomics.h" nogil:
    uint32_t fc_load_acquire(const uint32_t* address)
    void fc_store_release(uint32_t* address, uint32_t value)
    void* fc_load_pointer(void* address)
    void fc_store_pointer(void* address, void* value)

cdef extern from "simd/string_keys.h" nogil:
    enum: KEY_BYTES "FC_KEY_BYTES"
    enum: MAX_INLINE_BYTES "FC_MAX_INLINE_BYTES"
    uint64_t fc_hash_key(const Key* key)
    bint fc_keys_differ(const Key* left, const Key* right)
    void fc_build_keys(const uint8_t* text, const uint32_t* spans, int64_t count,
                       const uint32_t* slots, int shift, Key* keys, uint64_t* hashes)
    void fc_confirm_entries(const Key* stored, const Key* keys, int64_t count, int32_t* entries)

cdef extern from *:
    const uint64_t LONG_KEY_MARK "0xFF00000000000000ULL"  # the last word of a long string's key
    const uint64_t HIGH_BITS "0x8080808080808080ULL"

cdef enum:
    BATCH_SIZE = 256  # strings whose slots are prefetched together
    MIN_SLOTS_PER_STRING = 3
    MAX_LOCK_POLLS = 20000
    BUFFER_GROWTH = 32  # pages that are never written cost nothing
    MAX_STRING_COUNT = 0x7FFFFFF0

cdef enum:  # the words of a long string's key
    CONTENT_HASH
    LENGTH
    ARENA_OFFSET
    MARK


cdef inline uint64_t load_word(const uint8_t* address) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, address, 8)
    return word


cdef inline uint64_t mix_word(uint64_t state, uint64_t word) noexcept nogil:
    return ((state << 26 | state >> 38) ^ word) * HASH_MULTIPLIER


cdef inline uint64_t hash_key(const Key* key) noexcept nogil:
    return key.words[CONTENT_HASH] if key.words[MARK] == LONG_KEY_MARK else fc_hash_key(key)


cdef inline void build_long_key(const uint8_t* text, int64_t length, Key* key) noexcept nogil:
    cdef uint64_t state = mix_word(length, load_word(text + length - 8))
    cdef int64_t i
    for i in range((length - 1) // 8):
        state = mix_word(state, load_word(text + 8 * i))
    key.words[CONTENT_HASH], key.words[LENGTH] = mix_word(state, 0), length
    key.words[MARK] = LONG_KEY_MARK


cdef inline void start_lookups(Table table, Batch batch, Lookups lookups) noexcept nogil:
    """Write the key and the hash of each short string, and prefetch its home slot."""
    cdef uint8_t padded[KEY_BYTES]
    cdef int64_t count = batch.count, last_start = batch.text_end - batch.text - KEY_BYTES
    cdef Span span
    while count and batch.spans[count - 1].start > last_start:
        count -= 1
        span = Span(0, batch.spans[count].stop - batch.spans[count].start)
        memset(padded, 0, KEY_BYTES)
        memcpy(padded, batch.text + batch.spans[count].start, span.stop)
        fc_build_keys(padded, <const uint32_t*>&span, 1, table.slots, table.shift,
                      lookups.keys + count, lookups.hashes + count)
    fc_build_keys(batch.text, <const uint32_t*>batch.spans, count, table.slots, table.shift,
                  lookups.keys, lookups.hashes)


cdef inline bint is_valid_string(const Key* key, const uint8_t* text,
                                 int64_t length) noexcept nogil:
    """Validate UTF-8. A short ASCII string, which has no high bit in its key, takes one test."""
    if (key.words[0] | key.words[1] | key.words[2] | key.words[3]) & HIGH_BITS == 0:
        return True
    return is_valid_utf8(text, length)


cdef inline bint is_same_long_string(Interner interner, const Key* stored, const Key* key,
                                     const uint8_t* text) noexcept nogil:
    if (stored.words[CONTENT_HASH] != key.words[CONTENT_HASH]
            or stored.words[LENGTH] != key.words[LENGTH] or stored.words[MARK] != LONG_KEY_MARK):
        return False
    cdef const uint8_t* arena = <const uint8_t*>fc_load_pointer(&interner.arena)
    return memcmp(arena + stored.words[ARENA_OFFSET], text, key.words[LENGTH]) == 0


cdef inline uint32_t* probe_string(Interner interner, Table table, const Key* key, uint64_t hashed,
                                   const uint8_t* text, int32_t* found_id) noexcept nogil:
    """Return the string's slot, or the empty slot for it. Set `found_id` to its ID, or to -1.

    Buffers are loaded after a slot, so they have its string.
    """
    cdef uint64_t index = hashed >> table.shift
    cdef uint32_t entry = fc_load_acquire(table.slots + index)
    cdef bint is_long = key.words[MARK] == LONG_KEY_MARK
    cdef const Key* stored
    while entry:
        stored = <const Key*>fc_load_pointer(&interner.keys) + entry
        if (is_same_long_string(interner, stored, key, text) if is_long
                else not fc_keys_differ(stored, key)):
            break
        index = (index + 1) & table.mask
        entry = fc_load_acquire(table.slots + index)
    found_id[0] = <int32_t>entry - 1
    return table.slots + index


cdef inline int64_t find_in_home_slots(Interner interner, Table table, int64_t count,
                                       const Lookups* lookups, int32_t* ids) noexcept nogil:
    """Write the ID of each short string that is in its home slot. List and count the others.

    No branch or store address depends on a load, so the cache misses of a batch overlap.
    """
    cdef uint64_t* hashes = lookups.hashes
    cdef const Key* stored_keys = <const Key*>fc_load_pointer(&interner.keys)
    cdef uint32_t entry
    cdef int64_t i
    for i in range(count):
        ids[i] = entry = fc_load_acquire(table.slots + (hashes[i] >> table.shift))
        fc_prefetch(stored_keys + entry)
    fc_confirm_entries(<const Key*>fc_load_pointer(&interner.keys), lookups.keys, count, ids)
    return fc_find_in_range(ids, 4, count, 0x80000000U, 0, lookups.pending)


cdef int64_t find_batch(Interner interner, Batch batch, const Lookups* lookups,
                        int32_t* ids) noexcept nogil:
    """Write each string's ID or -1, list the indices of the -1s in order, and count them."""
    cdef Table table = (<Table*>fc_load_pointer(&interner.table))[0]
    start_lookups(table, batch, lookups[0])
    cdef int64_t pending_count = find_in_home_slots(interner, table, batch.count, lookups, ids)
    cdef const Key* stored_keys = <const Key*>fc_load_pointer(&interner.keys)
    cdef int64_t i, index, missing_count = 0
    cdef uint64_t next_slot
    cdef uint32_t* slot
    cdef Span span
    for i in range(pending_count):
        index = lookups.pending[i]
        span = batch.spans[index]
        if span.stop - span.start > MAX_INLINE_BYTES:
            build_long_key(batch.text + span.start, span.stop - span.start, lookups.keys + index)
            lookups.hashes[index] = lookups.keys[index].words[CONTENT_HASH]
            fc_prefetch(table.slots + (lookups.hashes[index] >> table.shift))
        else:
            next_slot = ((lookups.hashes[index] >> table.shift) + 1) & table.mask
            fc_prefetch(stored_keys + fc_load_acquire(table.slots + next_slot))
    for i in range(pending_count):
        index = lookups.pending[i]
        slot = probe_string(interner, table, lookups.keys + index, lookups.hashes[index],
                            batch.text + batch.spans[index].start, ids + index)
        if ids[index] < 0:
            fc_prefetch_write(slot)
            lookups.pending[missing_count] = index
            missing_count += 1
    return missing_count


cdef inline int64_t grow_capacity(int64_t used_bytes) noexcept nogil:
    return max(2 * used_bytes, min(BUFFER_GROWTH * used_bytes, 1 << 27))


@cython.final
cdef class Interner:
    """`size` is the number of strings, and `max_length` the byte length of the longest."""

    def __cinit__(self, int64_t expected_size=0, int64_t spare_bytes=0):
        """While the table fits in `spare_bytes` it grows fourfold, which halves the rehashing."""
        self.spare_bytes = spare_bytes
        self.retired_buffers = []
        self.reserve(expected_size + 1, 1)
        self.offsets[0] = 0
        memset(self.keys, 0, KEY_BYTES)

    @property
    def nbytes(self):
        return 4 * (self.table.mask + 1) + (KEY_BYTES + 8) * self.size + self.byte_count

    def intern(self, offsets, data):
        """Return the int32 ID of each string, and insert the new ones.

        `offsets` has shape (n + 1,) and indexes the bytes `data`. If one thread inserts, the IDs
        are in order of first appearance. Cost: linear in the bytes.
        """
        return self.look_up_strings(offsets, data, INSERT)

    def find(self, offsets, data):
        """Return the int32 ID of each string, or -1. The arguments are those of `intern`."""
        return self.look_up_strings(offsets, data, FIND_ONLY)

    def get_buffers(self):
        """Return views of the offsets and the bytes of the strings, while no thread inserts."""
        offsets = np.frombuffer(self.offsets_owner[0], np.int64, self.size + 1)
        return offsets, self.arena_owner[0][:self.byte_count]

    cdef look_up_strings(self, const int64_t[::1] offsets, const uint8_t[::1] data,
                         InternMode mode):
        cdef Span spans[BATCH_SIZE]
        cdef int64_t i, count, first = 0, string_count = offsets.shape[0] - 1
        ids_array = np.empty(string_count, np.int32)
        cdef int32_t[::1] ids = ids_array
        cdef const uint8_t* text = &data[0] if data.shape[0] else <const uint8_t*>spans
        cdef list _pinned_buffers = self.retired_buffers
        with nogil:
            while first < string_count:
                count = min(string_count - first, BATCH_SIZE)
                while offsets[first + count] - offsets[first] > UINT32_MAX:
                    count //= 2
                if count == 0:
                    raise InvalidValueError("a word is longer than 4 GB")
                for i in range(count):
                    spans[i].start = offsets[first + i] - offsets[first]
                    spans[i].stop = offsets[first + i + 1] - offsets[first]
                self.intern_spans(
                    Batch(text + offsets[first], text + data.shape[0], &spans[0], count),
                    mode, &ids[first])
                first += count
        return ids_array

    cdef int intern_spans(self, Batch batch, InternMode mode, int32_t* ids) except -1 nogil:
        """Write `batch.count` IDs. Return 0 if `mode` rejects a string, and otherwise 1.

        The caller must hold a reference to `retired_buffers`, taken before it released the GIL.
        """
        cdef Key key_storage[BATCH_SIZE + 1]
        cdef Key* keys = <Key*>((<size_t>key_storage + KEY_BYTES) & ~<size_t>(KEY_BYTES - 1))
        cdef uint64_t hashes[BATCH_SIZE]
        cdef uint32_t pending[BATCH_SIZE + FC_PADDING]
        cdef Lookups lookups = Lookups(keys, &hashes[0], &pending[0])
        cdef int64_t i, missing_count, remaining_count = batch.count
        cdef Span span
        while remaining_count:
            batch.count = min(remaining_count, BATCH_SIZE)
            missing_count = find_batch(self, batch, &lookups, ids)
            for i in range(missing_count if mode == INSERT_IF_VALID_UTF8 else 0):
                span = batch.spans[pending[i]]
                if not is_valid_string(&keys[pending[i]], batch.text + span.start,
                                       span.stop - span.start):
                    return 0
            if missing_count and mode != FIND_ONLY:
                # The lock is held for microseconds, so polling costs less than sleeping.
                for _ in range(MAX_LOCK_POLLS):
                    if not fc_load_acquire(&self.is_locked):
                        break
                with self.insert_lock:
                    fc_store_release(&self.is_locked, 1)
                    self.insert_missing(batch, &lookups, missing_count, ids)
                    fc_store_release(&self.is_locked, 0)
            batch.spans += batch.count
            ids += batch.count
            remaining_count -= batch.count
        return 1

    cdef int insert_missing(self, Batch batch, const Lookups* lookups, int64_t missing_count,
                            int32_t* ids) except -1 nogil:
        """Insert the pending strings. The caller holds `insert_lock`."""
        cdef int64_t i, index, length, offset
        cdef const uint8_t* text
        cdef uint32_t* slot
        cdef Key* key
        for i in range(missing_count):
            index, offset = lookups.pending[i], self.byte_count
            key, text = lookups.keys + index, batch.text + batch.spans[index].start
            length = batch.spans[index].stop - batch.spans[index].start
            if (self.size + 1 >= self.string_capacity
                    or offset + length + KEY_BYTES > self.arena_capacity
                    or MIN_SLOTS_PER_STRING * (self.size + 1) > <int64_t>self.table.mask):
                with gil:
                    self.reserve(missing_count, length + KEY_BYTES)
            slot = probe_string(self, self.table[0], key, lookups.hashes[index], text, ids + index)
            if ids[index] >= 0:
                continue
            if length <= MAX_INLINE_BYTES:
                memcpy(self.arena + offset, key, KEY_BYTES)
            else:
                memcpy(self.arena + offset, text, length)
                key.words[ARENA_OFFSET] = offset
            ids[index] = self.size
            self.size += 1
            self.keys[self.size] = key[0]
            self.offsets[self.size] = self.byte_count = offset + length
            self.max_length = max(self.max_length, length)
            fc_store_release(slot, self.size)
        return 0

    cdef int reserve(self, int64_t string_count, int64_t byte_count) except -1:
        """Ensure capacity for that many more strings and bytes."""
        cdef int64_t needed_count = self.size + string_count, capacity
        cdef int64_t used_count = self.size + 1 if self.string_capacity else 0
        cdef int bit_count
        if needed_count > MAX_STRING_COUNT:
            raise InvalidValueError("there are more than 2^31 distinct words; count smaller parts")
        if needed_count >= self.string_capacity:
            capacity = grow_capacity(KEY_BYTES * self.size) // KEY_BYTES + string_count + 1
            self.offsets_owner = self.grow_buffer(
                &self.offsets, self.offsets_owner, 8 * used_count, 8 * capacity)
            self.keys_owner = self.grow_buffer(
                &self.keys, self.keys_owner, KEY_BYTES * used_count, KEY_BYTES * capacity)
            self.string_capacity = capacity
        if self.byte_count + byte_count > self.arena_capacity:
            capacity = grow_capacity(self.byte_count) + byte_count + 256
            self.arena_owner = self.grow_buffer(
                &self.arena, self.arena_owner, self.byte_count, capacity)
            self.arena_capacity = capacity
        if self.table == NULL or MIN_SLOTS_PER_STRING * needed_count > <int64_t>self.table.mask:
            bit_count = compute_bit_count(MIN_SLOTS_PER_STRING * needed_count + 1)
            can_skip_size = bit_count % 2 == 0 and <int64_t>8 << bit_count <= self.spare_bytes
            self.rehash(bit_count + can_skip_size)
        return 0

    cdef list grow_buffer(self, void* field, list owner, int64_t used_bytes, int64_t capacity):
        """Point `field` to a copy of its buffer with `capacity` bytes, and return the new owner."""
        cdef list new_owner = []
        cdef void* buffer = allocate_scratch(new_owner, capacity)
        if used_bytes:
            memcpy(buffer, (<void**>field)[0], used_bytes)
        fc_store_pointer(<void**>field, buffer)
        self.retire_buffer(owner)
        return new_owner

    cdef int rehash(self, int bit_count) except -1:
        """Insert in ID order, so that the most frequent strings get their home slots."""
        cdef list owner = []
        cdef uint64_t index, slot_count = <uint64_t>1 << bit_count
        cdef Table* table = <Table*>allocate_scratch(owner, sizeof(Table))
        cdef uint32_t* slots = <uint32_t*>allocate_scratch(owner, 4 * slot_count)
        cdef uint64_t homes[BATCH_SIZE]
        cdef int64_t i, count, first = 1
        table[0] = Table(slots, slot_count - 1, 64 - bit_count)
        with nogil:
            memset(slots, 0, 4 * slot_count)
            while first <= self.size:
                count = min(self.size + 1 - first, BATCH_SIZE)
                for i in range(count):
                    homes[i] = hash_key(self.keys + first + i) >> table.shift
                    fc_prefetch_write(slots + homes[i])
                for i in range(count):
                    index = homes[i]
                    while slots[index]:
                        index = (index + 1) & table.mask
                    slots[index] = first + i
                first += count
        fc_store_pointer(&self.table, table)
        self.retire_buffer(self.table_owner)
        self.table_owner = owner
        return 0

    cdef retire_buffer(self, list owner):
        """Keep a replaced buffer until the lookups that began before now have finished.

        Each lookup references the list that was current at its start, and each list its successor.
        """
        cdef list successor = []
        self.retired_buffers += [owner, successor]
        self.retired_buffers = successor
