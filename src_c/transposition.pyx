"""Adds a sorted table of pairs to its transpose."""
from libc.stdint cimport int32_t, int64_t

from common cimport fc_prefetch_write, fill_column

cdef enum:
    BATCH_SIZE = 256  # entries whose targets are prefetched together
    CODE = 0
    COUNT = 1


def scatter_entries(const int32_t[::1] w1, const int32_t[::1] w2, const int64_t[::1] counts,
                    int64_t[::1] cursors, int64_t[:, ::1] transposed):
    """Write each (w1, count) to `transposed[cursors[w2]]`, and advance that cursor.

    `transposed` is an output of shape (all entries, 2). Cost: O(entries).
    """
    cdef int64_t targets[BATCH_SIZE]
    cdef int64_t* output = &transposed[0, 0]
    cdef int64_t i, batch_size, start = 0
    with nogil:
        while start < counts.shape[0]:
            batch_size = min(counts.shape[0] - start, BATCH_SIZE)
            for i in range(batch_size):
                targets[i] = 2 * cursors[w2[start + i]]
                cursors[w2[start + i]] += 1
                fc_prefetch_write(output + targets[i])
            for i in range(batch_size):
                output[targets[i] + CODE] = w1[start + i]
                output[targets[i] + COUNT] = counts[start + i]
            start += batch_size


cdef inline int64_t add_row(const int32_t* codes, const int64_t* counts, int64_t size,
                            const int64_t* others, int64_t other_size, int32_t* sum_codes,
                            int64_t* sums) noexcept nogil:
    """Merge a row with one of (code, count) entries, with no branch on the codes."""
    cdef int64_t code, other_code, is_next, is_other_next, i = 0, j = 0, sum_count = 0
    while i < size and j < other_size:
        code, other_code = codes[i], others[2 * j + CODE]
        is_next, is_other_next = code <= other_code, other_code <= code
        sum_codes[sum_count] = <int32_t>min(code, other_code)
        sums[sum_count] = (counts[i] & -is_next) + (others[2 * j + COUNT] & -is_other_next)
        i += is_next
        j += is_other_next
        sum_count += 1
    for i in range(i, size):
        sum_codes[sum_count], sums[sum_count] = codes[i], counts[i]
        sum_count += 1
    for j in range(j, other_size):
        sum_codes[sum_count] = <int32_t>others[2 * j + CODE]
        sums[sum_count] = others[2 * j + COUNT]
        sum_count += 1
    return sum_count


def add_transposed_rows(int32_t first_row, const int64_t[::1] starts, const int32_t[::1] codes,
                        const int64_t[::1] counts, const int64_t[::1] transposed_starts,
                        const int64_t[:, ::1] transposed, int32_t[::1] w1, int32_t[::1] w2,
                        int64_t[::1] sums):
    """Write the sums of consecutive rows to `w1`, `w2` and `sums`, and return the entry count.

    Row `first_row + i` has the `codes` and `counts` from `starts[i]` to `starts[i + 1]`, and the
    entries of `transposed` that `transposed_starts` delimits likewise. No array is empty, and the
    outputs have one element more than both inputs together. Cost: O(rows + entries).
    """
    cdef int64_t row, sum_count, entry_count = 0
    with nogil:
        for row in range(starts.shape[0] - 1):
            sum_count = add_row(
                &codes[0] + starts[row], &counts[0] + starts[row], starts[row + 1] - starts[row],
                &transposed[0, 0] + 2 * transposed_starts[row],
                transposed_starts[row + 1] - transposed_starts[row],
                &w2[entry_count], &sums[entry_count])
            fill_column(&w1[entry_count], sum_count, first_row + row)
            entry_count += sum_count
    return entry_count
