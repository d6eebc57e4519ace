"""Hash tables of pair keys that persist while a sequence is read once."""
cimport cython
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from common cimport allocate_scratch, fc_prefetch, frequency_t, hash_to_slot
from pair_keys cimport FC_NO_KEY, count_keys, fc_unpack_keys

cdef packed struct Bucket:
    uint32_t inverted_key  # ~key, so that a zeroed bucket is empty
    int64_t count


cdef struct Table:
    Bucket* buckets  # `capacity` of them, or NULL
    int64_t capacity
    int64_t entry_count


cdef enum:
    MIN_CAPACITY = 16
    MAX_BATCH_SIZE = 256


cdef inline int64_t get_home_index(uint32_t inverted_key, int64_t capacity) noexcept nogil:
    return <int64_t>((hash_to_slot(inverted_key, 32) * <uint64_t>capacity) >> 32)


cdef inline Bucket* find_bucket(Bucket* buckets, int64_t capacity, int64_t index,
                                uint32_t inverted_key) noexcept nogil:
    """Probe from `index` to the bucket of the key, or to the empty one where it belongs."""
    while min(buckets[index].inverted_key ^ inverted_key, buckets[index].inverted_key) != 0:
        index = 0 if index + 1 == capacity else index + 1
    return buckets + index


cdef bint grow_table(Table* table) noexcept nogil:
    """Rehash into 1.5 times the capacity. Return False if the allocation fails."""
    cdef int64_t i, capacity = max(table.capacity + table.capacity // 2, MIN_CAPACITY)
    cdef Bucket* buckets = <Bucket*>PyMem_RawCalloc(capacity, sizeof(Bucket))
    cdef uint32_t key
    if buckets == NULL:
        return False
    for i in range(table.capacity):
        key = table.buckets[i].inverted_key
        if key:
            find_bucket(buckets, capacity, get_home_index(key, capacity), key)[0] = table.buckets[i]
    PyMem_RawFree(table.buckets)
    table.buckets, table.capacity = buckets, capacity
    return True


cdef bint insert_keys(Table* table, const uint32_t* keys, int64_t key_count) noexcept nogil:
    """Add 1 for each key, keeping the load below 3/4. Return False if an allocation fails."""
    cdef uint32_t indices[MAX_BATCH_SIZE]
    cdef int64_t i, count, capacity, added_count
    cdef Bucket* buckets
    cdef Bucket* bucket
    cdef uint32_t key
    while key_count:
        if 3 * table.entry_count >= 2 * table.capacity and not grow_table(table):
            return False
        buckets, capacity, added_count = table.buckets, table.capacity, 0
        count = min(key_count, MAX_BATCH_SIZE, capacity // 12)
        for i in range(count):
            indices[i] = <uint32_t>get_home_index(~keys[i], capacity)
            fc_prefetch(buckets + indices[i])
        for i in range(count):
            key = ~keys[i]
            bucket = find_bucket(buckets, capacity, indices[i], key)
            # FC_NO_KEY inverts to 0, so it finds an empty bucket and leaves it empty.
            added_count += bucket.inverted_key != key
            bucket.inverted_key = key
            bucket.count += key != 0
        table.entry_count += added_count
        keys += count
        key_count -= count
    return True


@cython.final
cdef class PairHashTable:
    """An open-addressing table for each tile. Threads may work on different tiles at once."""
    cdef Table* tables
    cdef const int32_t[::1] first_rows
    cdef int shift
    cdef int64_t tile_count

    def __cinit__(self, const int32_t[::1] first_rows, int shift):
        self.first_rows, self.shift = first_rows, shift
        self.tables = <Table*>PyMem_RawCalloc(first_rows.shape[0], sizeof(Table))
        if self.tables == NULL:
            raise MemoryError("cannot allocate the hash tables")
        self.tile_count = first_rows.shape[0] - 1

    def __dealloc__(self):
        cdef int64_t tile
        for tile in range(self.tile_count):
            PyMem_RawFree(self.tables[tile].buckets)
        PyMem_RawFree(self.tables)

    def get_entry_count(self, int64_t tile):
        return self.tables[tile].entry_count

    def get_total_size(self):
        """Return the entries and the bytes of all tiles. Cost: O(tiles)."""
        cdef int64_t tile, entry_count = 0, capacity = 0
        for tile in range(self.tile_count):
            entry_count += self.tables[tile].entry_count
            capacity += self.tables[tile].capacity
        return entry_count, capacity * sizeof(Bucket)

    def add_tiles(self, const uint32_t[::1] slots, const frequency_t[::1] sizes, int64_t stride,
                  int64_t first_tile):
        """Add the keys of consecutive tiles, of which tile i has `sizes[i] * stride`.

        Cost: O(len(slots)), amortized.
        """
        cdef int64_t i, key_count, offset = 0
        cdef bint is_allocated = True
        with nogil:
            for i in range(sizes.shape[0]):
                key_count = <int64_t>sizes[i] * stride
                if key_count and is_allocated:
                    is_allocated = insert_keys(&self.tables[first_tile + i], &slots[offset],
                                               key_count)
                offset += key_count
        if not is_allocated:
            raise MemoryError("cannot grow a hash table of pairs")

    def drain_tile(self, int64_t tile, int32_t[::1] w1, int32_t[::1] w2, int64_t[::1] counts):
        """Write a tile's entries in order, free its table, and return the number of entries.

        The outputs have `get_entry_count(tile) + OUTPUT_PADDING` elements. Cost: O(n log n) for n
        entries.
        """
        cdef Table* table = &self.tables[tile]
        cdef list buffers = []
        cdef uint32_t* keys = <uint32_t*>allocate_scratch(buffers, 4 * table.entry_count)
        cdef uint32_t key, first_row = self.first_rows[tile]
        cdef uint32_t code_count = self.first_rows[self.tile_count]
        cdef uint32_t first_key = first_row << self.shift, code_mask = (1U << self.shift) - 1
        cdef uint32_t row_count = self.first_rows[tile + 1] - first_row
        cdef int64_t i, entry_count = 0
        with nogil:
            for i in range(table.capacity):
                key = keys[entry_count] = ~table.buckets[i].inverted_key
                # This skips empty buckets, and keys outside the tile if the IDs changed.
                entry_count += (((key & code_mask) < code_count)
                                & ((key - first_key) >> self.shift < row_count))
            count_keys(keys, <uint32_t*>&w1[0], entry_count, &w2[0], &counts[0])
            for i in range(entry_count):
                key = ~<uint32_t>w2[i]
                counts[i] = find_bucket(table.buckets, table.capacity,
                                        get_home_index(key, table.capacity), key).count
            fc_unpack_keys(&w1[0], &w2[0], entry_count, first_row & ~(FC_NO_KEY >> self.shift),
                           self.shift)
            PyMem_RawFree(table.buckets)
            table[0] = Table(NULL, 0, 0)
        return entry_count
