"""The expected histogram of a table's counts when only its marginals are fixed."""
from libc.stdint cimport int64_t

cdef enum:
    BIN_COUNT = 512
cdef double MIN_RELATIVE_PROBABILITY = 1e-9

HISTOGRAM_BIN_COUNT = BIN_COUNT


def add_expected_histogram(const double[::1] row_totals, const double[::1] row_repeats,
                           const double[::1] column_totals, const double[::1] column_repeats,
                           double total, double max_mean, double[::1] histogram):
    """Add to the output `histogram[n]` (HISTOGRAM_BIN_COUNT,) the expected entries with count n.

    `row_repeats[i]` rows have the total `row_totals[i]`, both (row groups,), and likewise for
    columns. An entry's count is hypergeometric. Entries whose mean exceeds `max_mean`, which must
    be far below HISTOGRAM_BIN_COUNT, are omitted. O(row groups × column groups × sqrt(max_mean)).
    """
    cdef double odds[BIN_COUNT]  # probabilities relative to that of the mode
    cdef double a, b, remainder, odds_sum, min_odds, scale
    cdef int64_t i, j, n, low, high, mode
    with nogil:
        for i in range(row_totals.shape[0]):
            for j in range(column_totals.shape[0]):
                a, b = row_totals[i], column_totals[j]
                if a * b / total > max_mean:
                    continue
                remainder = total - a - b
                min_odds = MIN_RELATIVE_PROBABILITY * min(a * b / total, 1.0)
                mode = low = high = <int64_t>((a + 1) * (b + 1) / (total + 2))
                odds[mode] = odds_sum = 1.0
                while high + 1 < BIN_COUNT and odds[high] > min_odds:
                    odds[high + 1] = odds[high] * (
                        (a - high) * (b - high) / ((high + 1) * (remainder + high + 1)))
                    high += 1
                    odds_sum += odds[high]
                while low > 0 and odds[low] > min_odds:
                    odds[low - 1] = odds[low] * (
                        low * (remainder + low) / ((a - low + 1) * (b - low + 1)))
                    low -= 1
                    odds_sum += odds[low]
                scale = row_repeats[i] * column_repeats[j] / odds_sum
                for n in range(low, high + 1):
                    histogram[n] += scale * odds[n]
