"""Single passes and searches over a sorted block of counts.

Every code must be a valid index into the arrays that are indexed by code.
"""
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcpy

from common cimport count_t, fc_prefetch

cdef enum:
    SEARCH_GROUP_SIZE = 32
    HISTOGRAM_CHUNK_ENTRIES = 1024
    SHORT_ROW_ENTRIES = 16


def add_row_totals(const int32_t[::1] w1, const int64_t[::1] counts, int64_t[::1] totals):
    """Add `counts` (entries,) to the output `totals` (codes,), by the sorted `w1` (entries,).

    O(entries). The end of a long row is found by search, so that its sum is vectorized.
    """
    cdef int64_t i, total, stop, step, start = 0, entry_count = counts.shape[0]
    with nogil:
        while start < entry_count:
            stop = min(start + SHORT_ROW_ENTRIES, entry_count)
            if w1[stop - 1] != w1[start]:
                for i in range(start, stop):
                    totals[w1[i]] += counts[i]
            else:
                step, total = 256, 0
                while step:
                    while stop + step <= entry_count and w1[stop + step - 1] == w1[start]:
                        stop += step
                    step //= 4
                for i in range(start, stop):
                    total += counts[i]
                totals[w1[start]] += total
            start = stop


def add_column_totals(const int32_t[::1] codes, const int64_t[::1] counts, int64_t[::1] totals):
    """Add `counts` (entries,) to the output `totals` (codes,), by `codes` (entries,).

    O(entries).
    """
    cdef int64_t i
    with nogil:
        for i in range(counts.shape[0]):
            totals[codes[i]] += counts[i]


def add_count_histogram(const int64_t[::1] counts, int64_t[::1] histogram):
    """Add to the output `histogram[c]` the number of `counts` (entries,) that equal c.

    Return a list of the counts that exceed the histogram. O(entries).
    """
    cdef int64_t other_counts[HISTOGRAM_CHUNK_ENTRIES]
    cdef int64_t i, chunk_size, other_count, start = 0
    large_counts = []
    with nogil:
        while start < counts.shape[0]:
            # Most counts are 1, and incrementing one bin for each would serialize the loop.
            chunk_size, other_count = min(counts.shape[0] - start, HISTOGRAM_CHUNK_ENTRIES), 0
            for i in range(start, start + chunk_size):
                other_counts[other_count] = counts[i]
                other_count += counts[i] != 1
            histogram[1] += chunk_size - other_count
            for i in range(other_count):
                if other_counts[i] < histogram.shape[0]:
                    histogram[other_counts[i]] += 1
                else:
                    with gil:
                        large_counts.append(other_counts[i])
            start += chunk_size
    return large_counts


def select_at_least(const count_t[::1] counts, double min_count, int64_t[::1] indices):
    """Write to the output `indices` (entries,) where `counts` (entries,) reach `min_count`.

    Return the number of indices. O(entries).
    """
    cdef int64_t i, selected_count = 0
    with nogil:
        for i in range(counts.shape[0]):
            indices[selected_count] = i
            selected_count += counts[i] >= min_count
    return selected_count


cdef inline int64_t get_binary_exponent(double value) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &value, 8)
    return (bits >> 52) - 1023


def select_by_class(const int32_t[::1] w1, const int32_t[::1] w2, const count_t[::1] counts,
                    double min_count, const uint8_t[::1] w1_classes, const uint8_t[::1] w2_classes,
                    const uint8_t[:, :, ::1] class_mask, int64_t first_exponent,
                    int64_t[::1] indices):
    """As `select_at_least`, for entries where `class_mask[count class, w1 class, w2 class]` is 1.

    `w1_classes` and `w2_classes` are (codes,). A count's class is its binary exponent minus
    `first_exponent`. O(entries).
    """
    cdef int64_t i, count_class, selected_count = 0, last_class = class_mask.shape[0] - 1
    with nogil:
        for i in range(counts.shape[0]):
            if counts[i] >= min_count:
                count_class = get_binary_exponent(counts[i]) - first_exponent
                count_class = min(max(count_class, 0), last_class)
                indices[selected_count] = i
                selected_count += class_mask[count_class, w1_classes[w1[i]], w2_classes[w2[i]]]
    return selected_count


cdef inline void search_group(const int32_t* codes, const int64_t* starts, const int64_t* stops,
                              const int32_t* queries, int64_t query_count,
                              int64_t* upper_bounds) noexcept nogil:
    """Run up to SEARCH_GROUP_SIZE binary searches in lockstep, so that cache misses overlap."""
    cdef int64_t lows[SEARCH_GROUP_SIZE]
    cdef int64_t sizes[SEARCH_GROUP_SIZE]
    cdef int64_t i, half
    cdef bint is_searching = True
    for i in range(query_count):
        lows[i], sizes[i] = starts[i], stops[i] - starts[i]
    while is_searching:
        is_searching = False
        for i in range(query_count):
            half = sizes[i] // 2
            if half:
                lows[i] += half * (codes[lows[i] + half] <= queries[i])
                sizes[i] -= half
                fc_prefetch(&codes[lows[i] + sizes[i] // 2])
                is_searching = True
    for i in range(query_count):
        upper_bounds[i] = lows[i] + (sizes[i] != 0 and codes[lows[i]] <= queries[i])


def find_upper_bounds(const int32_t[::1] codes, const int64_t[::1] starts,
                      const int64_t[::1] stops, const int32_t[::1] queries,
                      int64_t[::1] upper_bounds):
    """Find where the sorted `codes[starts[i]:stops[i]]` first exceed `queries[i]`.

    `codes` is (entries,) and not empty; the others, and the output `upper_bounds`, are (queries,).
    O(queries × log range length).
    """
    cdef int64_t first = 0
    with nogil:
        while first < queries.shape[0]:
            search_group(&codes[0], &starts[first], &stops[first], &queries[first],
                         min(SEARCH_GROUP_SIZE, queries.shape[0] - first), &upper_bounds[first])
            first += SEARCH_GROUP_SIZE


def lookup_counts(const int32_t[::1] codes, const count_t[::1] counts, const int64_t[::1] starts,
                  const int64_t[::1] stops, const int32_t[::1] queries, count_t[::1] found_counts):
    """As `find_upper_bounds`, but write each query's count, or 0, to the output `found_counts`."""
    cdef int64_t upper_bounds[SEARCH_GROUP_SIZE]
    cdef int64_t i, last, group_size, first = 0
    cdef const int32_t* code_data = &codes[0] if codes.shape[0] else NULL
    cdef bint is_found
    with nogil:
        while first < queries.shape[0]:
            group_size = min(SEARCH_GROUP_SIZE, queries.shape[0] - first)
            search_group(code_data, &starts[first], &stops[first], &queries[first], group_size,
                         upper_bounds)
            for i in range(group_size):
                last = upper_bounds[i] - 1
                is_found = last >= starts[first + i] and codes[last] == queries[first + i]
                found_counts[first + i] = counts[last] if is_found else 0
            first += group_size


def insert_into_rankings(const int32_t[::1] groups, const double[::1] scores,
                         const int32_t[::1] members, const int64_t[::1] counts,
                         double[:, ::1] ranked_scores, int32_t[:, ::1] ranked_members,
                         int64_t[:, ::1] ranked_counts):
    """Insert candidates into their groups' rankings: higher score first, then lower member.

    The first four arguments are (candidates,), and the three outputs are (groups, k).
    O(candidates × k), and O(1) for a candidate that does not enter its ranking.
    """
    cdef int64_t i, rank, group, last_rank = ranked_scores.shape[1] - 1
    with nogil:
        for i in range(scores.shape[0]):
            group, rank = groups[i], last_rank + 1
            while rank and (
                    scores[i] > ranked_scores[group, rank - 1]
                    or (scores[i] == ranked_scores[group, rank - 1]
                        and members[i] < ranked_members[group, rank - 1])):
                rank -= 1
                if rank < last_rank:
                    ranked_scores[group, rank + 1] = ranked_scores[group, rank]
                    ranked_members[group, rank + 1] = ranked_members[group, rank]
                    ranked_counts[group, rank + 1] = ranked_counts[group, rank]
            if rank <= last_rank:
                ranked_scores[group, rank] = scores[i]
                ranked_members[group, rank] = members[i]
                ranked_counts[group, rank] = counts[i]
