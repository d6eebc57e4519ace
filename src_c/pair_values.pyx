"""A hash table from a pair of codes to a float, for one lookup at each position of a corpus."""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from common cimport HASH_MULTIPLIER, allocate_scratch, compute_bit_count, fc_prefetch, hash_to_slot

import numpy as np


cdef struct Slot:
    uint64_t key  # 0 in an empty slot, whose value is 0
    double value

cdef enum:
    PREFETCH_DISTANCE = 24


cdef inline uint64_t pack_key(int32_t w1, int32_t w2) noexcept nogil:
    return (<uint64_t>w1 << 32 | <uint64_t>w2) + 1


@cython.final
cdef class PairValues:
    """Holds up to `capacity` distinct pairs of non-negative codes, in at most 48 bytes each."""
    cdef list buffers
    cdef Slot* slots
    cdef int bits

    def __init__(self, int64_t capacity):
        self.buffers, self.bits = [], compute_bit_count(capacity + capacity // 2 + 1)
        self.slots = <Slot*>allocate_scratch(self.buffers, sizeof(Slot) << self.bits)
        with nogil:
            memset(self.slots, 0, sizeof(Slot) << self.bits)

    cdef inline uint64_t hash_key(self, uint64_t key) noexcept nogil:
        key *= HASH_MULTIPLIER
        return hash_to_slot(key ^ key >> 32, self.bits)

    cdef inline Slot* find_slot(self, const int32_t* w1, const int32_t* w2, int64_t index,
                                int64_t count) noexcept nogil:
        """Return the slot of pair `index`, or the empty one for it; prefetch a later pair's."""
        cdef int64_t later = min(index + PREFETCH_DISTANCE, count - 1)
        fc_prefetch(self.slots + self.hash_key(pack_key(w1[later], w2[later])))
        cdef uint64_t key = pack_key(w1[index], w2[index]), slot = self.hash_key(key)
        while self.slots[slot].key != key and self.slots[slot].key != 0:
            slot = (slot + 1) & ((<uint64_t>1 << self.bits) - 1)
        return self.slots + slot

    def set_values(self, const int32_t[::1] w1, const int32_t[::1] w2, const double[::1] values):
        """Store three arrays of one length. Cost: O(1) expected for each pair."""
        cdef int64_t index, count = values.shape[0]
        with nogil:
            for index in range(count):
                self.find_slot(&w1[0], &w2[0], index, count)[0] = Slot(
                    pack_key(w1[index], w2[index]), values[index])

    def get_values(self, const int32_t[::1] w1, const int32_t[::1] w2):
        """Return each pair's value, or 0. Thread-safe. Cost: O(1) expected for each pair."""
        cdef int64_t index, count = w1.shape[0]
        result = np.empty(count, np.float64)
        cdef double[::1] values = result
        with nogil:
            for index in range(count):
                values[index] = self.find_slot(&w1[0], &w2[0], index, count).value
        return result
