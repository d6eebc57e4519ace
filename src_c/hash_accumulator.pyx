"""The `hash` strategy: open addressing in a table that is sized to each row or group of rows.

The keys of a group of short rows pack w1 and w2. The table therefore stays in cache for any
vocabulary, and no two threads share a key.
"""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memset

from common cimport allocate_scratch, compute_bit_count, fc_prefetch, hash_to_slot
from fastcount._native.accumulator cimport BATCH_SIZE, Accumulator
from sorting cimport get_sort_batch_size, sort_codes


cdef struct Bucket:
    uint32_t key  # the code plus one; 0 in an empty bucket
    uint32_t count  # a buffered row has fewer than 2**32 slots

cdef enum:
    MAX_CACHED_BITS = 15  # up to this size, a sparser table collides less and is still in cache
    PREFETCH_DISTANCE = 16


cdef inline int choose_table_bits(int64_t key_count) noexcept nogil:
    return max(min(compute_bit_count(16 * key_count), MAX_CACHED_BITS),
               compute_bit_count(3 * key_count))


cdef inline uint32_t find_bucket(const Bucket* buckets, int bits, uint32_t key) noexcept nogil:
    """Return the index of the bucket that holds `key`, or of the empty one where it belongs."""
    cdef uint32_t index = hash_to_slot(key, bits)
    # One branch for both cases: whether a key is new is unpredictable, but a collision is rare.
    while min(buckets[index].key ^ key, buckets[index].key) != 0:
        index = (index + 1) & <uint32_t>((<int64_t>1 << bits) - 1)
    return index


@cython.final
cdef class HashAccumulator(Accumulator):
    cdef Bucket* buckets  # all empty between rows
    cdef int64_t* weight_sums  # replace the buckets' counts if weighted; otherwise NULL
    cdef int cleared_bits  # memory is cleared when a row first needs it

    def __init__(self, uint32_t code_count, int width, weights, int64_t max_slots):
        super().__init__(code_count, width, weights, max_slots)
        cdef int bits = choose_table_bits(min(max_slots, max(<int64_t>code_count, BATCH_SIZE)))
        self.buckets = <Bucket*>allocate_scratch(self.buffers, sizeof(Bucket) << bits)
        if self.is_weighted:
            self.weight_sums = <int64_t*>allocate_scratch(self.buffers, sizeof(int64_t) << bits)
        else:
            self.max_group_slots = get_sort_batch_size()

    cdef void prepare_table(self, int bits) noexcept nogil:
        if bits > self.cleared_bits:
            memset(self.buckets, 0, sizeof(Bucket) << bits)
            if self.is_weighted:
                memset(self.weight_sums, 0, sizeof(int64_t) << bits)
            self.cleared_bits = bits

    cdef int64_t count_row(self, const char* row, int64_t slot_count, int32_t* w2,
                           int64_t* counts) noexcept nogil:
        cdef int64_t batch_size, distinct_count = 0, start = 0
        cdef int bits = 0, required_bits
        while start < slot_count:
            batch_size = self.load_batch(row, start, slot_count)
            start += BATCH_SIZE
            required_bits = choose_table_bits(min(distinct_count + batch_size, self.code_count))
            if required_bits > bits:
                self.drain_table(bits, distinct_count, w2, counts)
                bits = required_bits
                self.prepare_table(bits)
                self.refill_table(bits, distinct_count, counts)
            distinct_count = self.insert_batch(bits, batch_size, distinct_count)
        sort_codes(self.distinct_codes, self.sort_scratch, distinct_count, self.code_bits)
        self.drain_table(bits, distinct_count, w2, counts)
        return distinct_count

    cdef int64_t count_group(self, int64_t key_count, int key_bits, int32_t* keys,
                             int64_t* counts) noexcept nogil:
        cdef int bits = choose_table_bits(key_count)
        self.prepare_table(bits)
        cdef int64_t distinct_count = self.insert_batch(bits, key_count, 0)
        sort_codes(self.distinct_codes, self.sort_scratch, distinct_count, key_bits)
        self.drain_table(bits, distinct_count, keys, counts)
        return distinct_count

    cdef inline int64_t insert_batch(self, int bits, int64_t batch_size,
                                     int64_t distinct_count) noexcept nogil:
        """Insert `codes`, append the new ones to `distinct_codes`, and return its new length."""
        cdef Bucket* buckets = self.buckets
        cdef const uint32_t* codes = self.codes
        cdef uint32_t* distinct_codes = self.distinct_codes
        cdef int64_t* weight_sums = self.weight_sums
        cdef uint32_t index, code
        cdef int64_t i
        for i in range(batch_size):
            if bits > MAX_CACHED_BITS:
                fc_prefetch(buckets + hash_to_slot(codes[i + PREFETCH_DISTANCE] + 1, bits))
            code = codes[i]
            index = find_bucket(buckets, bits, code + 1)
            distinct_codes[distinct_count] = code
            distinct_count += buckets[index].key == 0
            buckets[index].key = code + 1
            buckets[index].count += 1
            if weight_sums != NULL:
                weight_sums[index] += self.code_weights[i]
        return distinct_count

    cdef inline void drain_table(self, int bits, int64_t distinct_count, int32_t* w2,
                                 int64_t* counts) noexcept nogil:
        """Move the counts of `distinct_codes` out of the table, in that order."""
        cdef Bucket* buckets = self.buckets
        cdef const uint32_t* codes = self.distinct_codes
        cdef int64_t* weight_sums = self.weight_sums
        cdef uint32_t index, mask = <uint32_t>((<int64_t>1 << bits) - 1)
        cdef int64_t i
        for i in range(distinct_count):
            if bits > MAX_CACHED_BITS:
                fc_prefetch(buckets + hash_to_slot(codes[i + PREFETCH_DISTANCE] + 1, bits))
            index = hash_to_slot(codes[i] + 1, bits)
            while buckets[index].key != codes[i] + 1:  # present, possibly past drained buckets
                index = (index + 1) & mask
            w2[i], counts[i] = codes[i], buckets[index].count
            buckets[index] = Bucket(0, 0)
            if weight_sums != NULL:
                counts[i], weight_sums[index] = weight_sums[index], 0

    cdef inline void refill_table(self, int bits, int64_t distinct_count,
                                  const int64_t* counts) noexcept nogil:
        cdef uint32_t index, key
        cdef int64_t i
        for i in range(distinct_count):
            key = self.distinct_codes[i] + 1
            index = find_bucket(self.buckets, bits, key)
            self.buckets[index] = Bucket(key, <uint32_t>counts[i])
            if self.is_weighted:
                self.weight_sums[index] = counts[i]
