"""Entropy estimators on histograms of counts, and the permutation baseline of mutual information.

Every estimator is the plug-in entropy plus a correction of (constant + Σ term(n)) / N nats.
"""

import functools
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from fastcount._native import blocks, hypergeometric
from fastcount.info import compute_entropy_terms
from fastcount.runtime import arrays
from fastcount.runtime.arrays import CountArray, FloatArray, Int64Array

type Estimator = Literal["plugin", "miller-madow", "grassberger"]

ESTIMATORS: tuple[Estimator, ...] = get_args(Estimator.__value__)
HISTOGRAM_BIN_COUNT = 4096  # larger counts are listed one by one
GRASSBERGER_TABLE_LENGTH = 4096  # larger counts use the asymptotic series
MAX_SUMMED_MEAN = 100.0  # for a larger mean, an entry's Taylor series is within 0.2%
GROUP_LOG_WIDTH = 0.05  # totals within 5% share a group, which costs under 0.0005 bits
MAX_SPLIT_TOTAL = 4096


class CountHistogram(NamedTuple):
    """`repeats[i]` outcomes occurred `counts[i]` times each. Counts are positive and ascending."""

    counts: Int64Array
    repeats: CountArray

    @classmethod
    def from_counts(cls, counts: CountArray) -> Self:
        bins = np.zeros(HISTOGRAM_BIN_COUNT, np.int64)
        return cls.from_bins(bins, blocks.add_count_histogram(counts, bins))

    @classmethod
    def from_bins(cls, bins: Int64Array, large_counts: list[int]) -> Self:
        """`bins[n]` outcomes occurred n times, and `large_counts` lists those beyond `bins`."""
        small_counts = np.flatnonzero(bins[1:]) + 1
        sorted_counts = np.sort(np.array(large_counts, np.int64))
        starts = arrays.find_run_starts(sorted_counts)
        repeats = np.append(bins[small_counts], np.diff(starts, append=len(sorted_counts)))
        return cls(np.append(small_counts, sorted_counts[starts]), repeats)

    def compute_entropy(self, total: float, estimator: Estimator = "plugin") -> float:
        plugin_entropy = float(np.sum(self.repeats * compute_entropy_terms(self.counts, total)))
        return plugin_entropy + self.compute_correction(total, estimator)

    def compute_correction(self, total: float, estimator: Estimator) -> float:
        """Return the bits that `estimator` adds to the plug-in entropy."""
        if estimator == "plugin":
            return 0.0
        if estimator == "miller-madow":
            scaled_nats = (self.repeats.sum() - 1) / 2
        else:
            scaled_nats = np.sum(self.repeats * _compute_grassberger_terms(self.counts))
        return float(scaled_nats / (total * np.log(2)))


@functools.cache
def _get_grassberger_table() -> FloatArray:
    """Return G(n) of Grassberger 2003, which increases by 2 / (n - 1) at each even n."""
    increments = np.zeros(GRASSBERGER_TABLE_LENGTH)
    increments[2::2] = 2 / np.arange(1, GRASSBERGER_TABLE_LENGTH - 1, 2)
    return np.cumsum(increments) - np.euler_gamma - np.log(2)


def _compute_grassberger_terms(counts: Int64Array) -> FloatArray:
    """Return n (ln n - G(n)) for each count n."""
    n, parity = counts.astype(np.float64), counts % 2
    tabulated = np.log(n) - _get_grassberger_table().take(counts, mode="clip")
    even_n = np.maximum(n - parity, 1)
    asymptotic = np.log1p(parity / even_n) - 1 / (6 * even_n**2)
    return n * np.where(counts < GRASSBERGER_TABLE_LENGTH, tabulated, asymptotic)


def compute_chance_mi(
    rows: CountHistogram, columns: CountHistogram, total: int, estimator: Estimator
) -> float:
    """Return the expected estimate of MI over all tables with these marginals, in bits."""
    row_totals, row_repeats = _group_totals(rows)
    column_totals, column_repeats = _group_totals(columns)
    histogram = np.zeros(hypergeometric.HISTOGRAM_BIN_COUNT)
    hypergeometric.add_expected_histogram(
        row_totals, row_repeats, column_totals, column_repeats, total, MAX_SUMMED_MEAN, histogram
    )
    means = np.outer(row_totals, column_totals) / total
    entry_counts = np.outer(row_repeats, column_repeats)
    is_summed = means <= MAX_SUMMED_MEAN

    # N times MI is Σ E[n ln(n / mean)] over the entries. For a large mean, an entry's term is
    # half of its variance over its mean.
    n = np.arange(1, len(histogram))
    nats = np.sum(histogram[1:] * n * np.log(n))
    nats -= np.sum(entry_counts * means * np.log(means), where=is_summed)
    dispersions = np.outer(1 - row_totals / total, 1 - column_totals / total)
    dispersions = dispersions * total / max(total - 1, 1)
    nats += np.sum(entry_counts * dispersions, where=~is_summed) / 2
    plugin_mi = max(float(nats / (total * np.log(2))), 0.0)

    # A correction depends only on the parity of a large count, which is odd half of the time.
    half_large_count = np.sum(entry_counts, where=~is_summed) / 2
    joint = CountHistogram(
        np.append(n, [2**20, 2**20 + 1]), np.append(histogram[1:], [half_large_count] * 2)
    )
    return (
        plugin_mi
        + rows.compute_correction(total, estimator)
        + columns.compute_correction(total, estimator)
        - joint.compute_correction(total, estimator)
    )


def _group_totals(marginal: CountHistogram) -> tuple[FloatArray, FloatArray]:
    """Return a few hundred integer totals and the number of words at each, with the same sum."""
    totals = marginal.counts.astype(np.float64)
    starts = arrays.find_run_starts((np.log(totals) / GROUP_LOG_WIDTH).astype(np.int64))
    word_counts = np.add.reduceat(marginal.repeats, starts)
    means = np.add.reduceat(marginal.repeats * totals, starts) / word_counts
    # Rounding a small mean would shift it too far, so its words are split between two integers.
    is_split = means < MAX_SPLIT_TOTAL
    lower_totals = np.where(is_split, np.floor(means), np.rint(means))
    upper_words = np.where(is_split, word_counts * (means - lower_totals), 0)
    lower_words = np.where(is_split, word_counts - upper_words, word_counts * means / lower_totals)
    group_totals = np.append(lower_totals, lower_totals + 1)
    group_repeats = np.append(lower_words, upper_words)
    return group_totals[group_repeats > 0], group_repeats[group_repeats > 0]
