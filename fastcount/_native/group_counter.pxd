from libc.stdint cimport int32_t, int64_t, uint32_t

from common cimport code_t
from records cimport MAX_ORDER

cdef enum:
    MAX_INDEX_BITS = 12
    KEYS_PER_COLUMN = (1 << MAX_INDEX_BITS) + 256  # with the padding that sort_codes overwrites


cdef class GroupCounter:
    cdef list buffers
    cdef int width, stride, record_bytes, code_bits, index_bits
    cdef uint32_t code_count
    cdef int64_t min_count
    cdef uint32_t* keys  # KEYS_PER_COLUMN for each column
    cdef uint32_t* run_bounds  # likewise
    cdef uint32_t* spare_keys
    cdef uint32_t* group_stack  # the free end of the lists of `partition_records`
    cdef uint32_t[::1] histogram  # by code; all zero between calls
    cdef char* spare_records
    # The output of the current call.
    cdef int32_t* key_columns[MAX_ORDER]
    cdef int64_t* counts
    cdef int64_t* context_counts
    cdef int64_t entry_count
    cdef int32_t row

    cdef void count_group(self, void* records, int64_t count, int column) noexcept nogil


cdef int64_t build_histogram(GroupCounter self, const code_t* codes, int64_t count) noexcept nogil
cdef int64_t partition_records(GroupCounter self, const code_t* records, code_t* output,
                               int64_t count, int column) noexcept nogil
cdef void write_large_context(GroupCounter self, code_t* records, int64_t count) noexcept nogil


cdef inline int64_t find_runs(const uint32_t* keys, int64_t count, uint32_t index_mask,
                              uint32_t* bounds) noexcept nogil:
    """Write the start and the end of each run of two or more equal codes; return twice the runs."""
    cdef int64_t index, bound_count = 0
    cdef bint continues, in_run = False
    for index in range(count - 1):
        continues = (keys[index] ^ keys[index + 1]) <= index_mask
        bounds[bound_count] = <uint32_t>(index + in_run)
        bound_count += continues ^ in_run
        in_run = continues
    bounds[bound_count] = <uint32_t>count
    return bound_count + in_run


cdef inline void write_entry(GroupCounter self, const code_t* record, int64_t count,
                             int64_t context_count) noexcept nogil:
    cdef int64_t entry = self.entry_count
    cdef int column
    self.key_columns[0][entry] = self.row
    for column in range(self.stride):
        self.key_columns[column + 1][entry] = record[column]
    self.counts[entry] = count
    if self.context_counts != NULL:
        self.context_counts[entry] = context_count
    self.entry_count = entry + 1
