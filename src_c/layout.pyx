"""Divides rows among passes and tasks, and assigns their offsets in the gather buffer."""
from libc.stdint cimport int64_t, uint32_t

from common cimport frequency_t

cdef enum:
    GROUP_ROWS = 64  # summed in one vectorised step


cdef inline int64_t sum_sizes(const frequency_t* sizes, int64_t count) noexcept nogil:
    cdef int64_t i, total = 0
    for i in range(count):
        total += sizes[i]
    return total


def partition_rows(sizes, int64_t low, int64_t high, int64_t stride, int64_t max_slots,
                   int64_t max_entries=1, int64_t max_row_entries=0):
    """Divide rows `low` to `high` into the longest ranges within both limits, of at least one row.

    Row i has `sizes[i] * stride` slots, and at most that many or `max_row_entries` entries. Yields
    (first row, row after the last, slots, upper bound of the entries). Cost: O(high - low).
    """
    while low < high:
        stop, slot_count, entry_count = _take_rows(
            sizes, low, high, stride, max_slots, max_entries, max_row_entries)
        yield low, stop, slot_count, entry_count
        low = stop


def _take_rows(const frequency_t[::1] sizes, int64_t low, int64_t high, int64_t stride,
               int64_t max_slots, int64_t max_entries, int64_t max_row_entries):
    cdef int64_t row = low, slot_count = 0, entry_count = 0, ungrouped_until = low
    cdef int64_t step_rows, step_slots, step_entries
    cdef bint exceeds_limit
    with nogil:
        while row < high:
            step_rows, step_slots = 1, <int64_t>sizes[row] * stride
            if ungrouped_until <= row <= high - GROUP_ROWS:
                step_rows, step_slots = GROUP_ROWS, sum_sizes(&sizes[row], GROUP_ROWS) * stride
            step_entries = min(step_slots, max_row_entries)
            exceeds_limit = (slot_count + step_slots > max_slots
                             or entry_count + step_entries > max_entries)
            if step_rows > 1 and (exceeds_limit or 0 < max_row_entries < step_slots):
                ungrouped_until = row + GROUP_ROWS
                continue
            if exceeds_limit and row > low:
                break
            row += step_rows
            slot_count += step_slots
            entry_count += step_entries
    return row, slot_count, entry_count


def initialize_cursors(const frequency_t[::1] sizes, const frequency_t[::1] preceding,
                       int64_t stride, uint32_t[::1] cursors):
    """Write to `cursors` the first slot of one partition's share of each row.

    Rows of `sizes` records are contiguous. `preceding` has the records of the earlier partitions
    in each row, or is empty for the first partition. Cost: O(len(cursors)).
    """
    cdef int64_t row, row_start = 0
    cdef bint is_first = preceding.shape[0] == 0
    with nogil:
        for row in range(cursors.shape[0]):
            cursors[row] = <uint32_t>((row_start + (0 if is_first else preceding[row])) * stride)
            row_start += sizes[row]
