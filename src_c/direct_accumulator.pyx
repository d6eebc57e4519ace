"""The `rows` strategy: counts each row in a table that is indexed by code."""
cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memset

from common cimport (
    FC_PADDING, allocate_scratch, code_t, fc_drain_table, fc_drop_code, fc_get_lane_count,
    fc_prefetch, fc_run_length_encode,
)
from fastcount._native.accumulator cimport BATCH_SIZE, Accumulator
from sorting cimport get_sort_batch_size, sort_codes

ctypedef fused counter_t:
    uint32_t  # unweighted: a buffered row has fewer than 2**32 slots
    int64_t

cdef enum:
    PREFETCH_DISTANCE = 32
    WEIGHTED_BATCH_RECORDS = 64
    SAMPLE_COUNT = 32
    MIN_SAMPLED_SLOTS = 1 << 13
    FILTERED_BATCH_SIZE = 1024  # small, so that hardware prefetching continues while it is counted


@cython.final
cdef class DirectAccumulator(Accumulator):
    """Sorts short rows, sweeps the table for long ones, and lists the codes of the others."""
    cdef void* table  # all zero between rows
    cdef int64_t max_sorted_slots, min_swept_slots

    def __init__(self, uint32_t code_count, int width, weights, int64_t max_slots):
        super().__init__(code_count, width, weights, max_slots)
        # A sweep reads the whole table, so it suits only a row that fills a good part of it.
        cdef int lane_count = fc_get_lane_count()
        self.min_swept_slots = code_count // (16 if lane_count > 8 else 4 if lane_count > 1 else 2)
        self.max_sorted_slots = min(BATCH_SIZE if lane_count > 8 else 512, self.min_swept_slots)
        if not self.is_weighted:
            self.max_group_slots = get_sort_batch_size()
        cdef int64_t byte_count = (
            (<int64_t>code_count + FC_PADDING) * (8 if self.is_weighted else 4))
        self.table = allocate_scratch(self.buffers, byte_count)
        with nogil:
            memset(self.table, 0, byte_count)

    cdef int64_t count_row(self, const char* row, int64_t slot_count, int32_t* w2,
                           int64_t* counts) noexcept nogil:
        cdef uint32_t* table = <uint32_t*>self.table
        if self.is_weighted:
            return count_weighted_row(self, row, slot_count, w2, counts)
        if slot_count <= self.max_sorted_slots:
            return self.count_group(self.load_batch(row, 0, slot_count), self.code_bits, w2, counts)
        if slot_count < self.min_swept_slots:
            return count_listed_codes(self, table, row, slot_count, w2, counts)
        if self.width == 2:
            add_long_row(self, <const uint16_t*>row, slot_count)
        else:
            add_long_row(self, <const uint32_t*>row, slot_count)
        return fc_drain_table(table, self.code_count, w2, counts)

    cdef int64_t count_group(self, int64_t key_count, int key_bits, int32_t* keys,
                             int64_t* counts) noexcept nogil:
        sort_codes(self.codes, self.sort_scratch, key_count, key_bits)
        return fc_run_length_encode(self.codes, key_count, keys, counts)


cdef inline void add_slots(uint32_t* table, const code_t* slots, int64_t slot_count,
                           uint32_t gap_code) noexcept nogil:
    """Add the slots to `table` in four interleaved streams, which breaks up runs of one code."""
    cdef int64_t i, quarter = slot_count // 4
    cdef uint32_t a, b, c, d
    for i in range(quarter):
        a, b = slots[i], slots[i + quarter]
        c, d = slots[i + 2 * quarter], slots[i + 3 * quarter]
        table[min(a, gap_code)] += 1
        table[min(b, gap_code)] += 1
        table[min(c, gap_code)] += 1
        table[min(d, gap_code)] += 1
    for i in range(4 * quarter, slot_count):
        table[min(<uint32_t>slots[i], gap_code)] += 1
    table[gap_code] = 0


cdef inline int64_t find_dominant_slot(const code_t* slots, int64_t slot_count) noexcept nogil:
    """Return a value that fills much of a sample of the slots, or -1."""
    cdef code_t samples[SAMPLE_COUNT]
    cdef int64_t i, j, match_count, step = slot_count // SAMPLE_COUNT
    if slot_count < MIN_SAMPLED_SLOTS:
        return -1
    for i in range(SAMPLE_COUNT):
        samples[i] = slots[i * step + i % 7]  # the offset avoids sampling only one distance
    for i in range(SAMPLE_COUNT // 2):
        match_count = 0
        for j in range(SAMPLE_COUNT):
            match_count += samples[j] == samples[i]
        if 3 * match_count > SAMPLE_COUNT:
            return samples[i]
    return -1


cdef void add_long_row(DirectAccumulator self, const code_t* slots,
                       int64_t slot_count) noexcept nogil:
    """Add the slots to the table.

    The increments of one entry form a dependency chain, so a value that dominates the row, such as
    a gap or indentation, is filtered out and counted by subtraction.
    """
    cdef uint32_t* table = <uint32_t*>self.table
    cdef int64_t batch_size, kept_count, dominant = find_dominant_slot(slots, slot_count)
    if dominant < 0:
        add_slots(table, slots, slot_count, self.code_count)
        return
    while slot_count:
        batch_size = min(slot_count, FILTERED_BATCH_SIZE)
        kept_count = fc_drop_code(slots, sizeof(code_t), batch_size, dominant, self.codes)
        table[min(dominant, self.code_count)] += batch_size - kept_count
        add_slots(table, <const uint32_t*>self.codes, kept_count, self.code_count)
        slots, slot_count = slots + batch_size, slot_count - batch_size


cdef int64_t count_listed_codes(DirectAccumulator self, counter_t* table, const char* row,
                                int64_t slot_count, int32_t* w2, int64_t* counts) noexcept nogil:
    """List each code at its first occurrence, so that only those are sorted and cleared."""
    cdef const uint32_t* codes = self.codes
    cdef const int64_t* code_weights = self.code_weights
    cdef uint32_t* distinct_codes = self.distinct_codes
    cdef int64_t i, distinct_count = 0, start = 0
    cdef uint32_t code
    cdef counter_t previous
    while start < slot_count:
        for i in range(self.load_batch(row, start, slot_count)):
            fc_prefetch(table + codes[i + PREFETCH_DISTANCE])
            code = codes[i]
            previous = table[code]
            if counter_t is int64_t:
                table[code] = previous + code_weights[i]
            else:
                table[code] = previous + 1
            distinct_codes[distinct_count] = code
            distinct_count += previous == 0
        start += BATCH_SIZE
    sort_codes(distinct_codes, self.sort_scratch, distinct_count, self.code_bits)
    for i in range(distinct_count):
        code = distinct_codes[i]
        w2[i], counts[i] = code, table[code]
        table[code] = 0
    return distinct_count


cdef inline void add_weighted_slots(DirectAccumulator self, const code_t* slots,
                                    int64_t slot_count) noexcept nogil:
    """Add each slot's weight to the table, a batch of records and a distance at a time."""
    cdef int64_t* table = <int64_t*>self.table
    cdef int64_t i, column, weight, record_count, stride = self.weights.shape[0]
    cdef int64_t remaining_records = slot_count // stride
    cdef uint32_t gap_code = self.code_count
    while remaining_records:
        record_count = min(remaining_records, WEIGHTED_BATCH_RECORDS)
        for column in range(stride):
            weight = self.weights[column]
            for i in range(record_count):
                table[min(<uint32_t>slots[i * stride + column], gap_code)] += weight
            table[gap_code] = 0
        slots += record_count * stride
        remaining_records -= record_count


cdef int64_t count_weighted_row(DirectAccumulator self, const char* row, int64_t slot_count,
                                int32_t* w2, int64_t* counts) noexcept nogil:
    cdef int64_t* table = <int64_t*>self.table
    cdef int64_t code, total, entry_count = 0
    if self.width == 8 or 2 * slot_count < self.code_count:
        return count_listed_codes(self, table, row, slot_count, w2, counts)
    if self.width == 2:
        add_weighted_slots(self, <const uint16_t*>row, slot_count)
    else:
        add_weighted_slots(self, <const uint32_t*>row, slot_count)
    for code in range(self.code_count):
        total, table[code] = table[code], 0
        w2[entry_count], counts[entry_count] = <int32_t>code, total
        entry_count += total != 0
    return entry_count
