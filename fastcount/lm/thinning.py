"""Bounds the training cost of a token, whatever the length of the text.

The normalizer sums over a context's successors, and a frequent word has tens of thousands. A long
row is therefore replaced by several short variants whose mean equals it, and each token gets one.
"""

import numpy as np

from fastcount.analysis.kneser_ney import SmoothedLevel
from fastcount.runtime import arrays
from fastcount.runtime.arrays import FloatArray, Int32Array, Int64Array

TARGET_ROW_ENTRIES = 128
MIN_MASS = 1e-30


def thin_rows(level: SmoothedLevel, rows: Int32Array) -> tuple[SmoothedLevel, Int32Array]:
    """Return a level of short rows, and the row of it that replaces each of `rows`, or -1."""
    has_row = rows >= 0
    used_rows, row_indices = np.unique(rows[has_row], return_inverse=True)
    lengths = level.starts[used_rows + 1] - level.starts[used_rows]
    variant_counts = _round_down_to_power_of_two(2 * (lengths - 1) / TARGET_ROW_ENTRIES)
    first_variants = arrays.compute_offsets(variant_counts)

    # An entry with period p is in every p-th variant of its row, with p times its mass. The period
    # is the factor by which its mass is below an equal share of a short row.
    entries = arrays.concatenate_ranges(level.starts[used_rows], lengths)
    equal_shares = np.repeat((1 - level.backoffs[used_rows]) / TARGET_ROW_ENTRIES, lengths)
    max_periods = variant_counts.repeat(lengths)
    share_ratios = equal_shares / np.maximum(level.masses[entries], MIN_MASS)
    periods = _round_down_to_power_of_two(np.minimum(share_ratios, max_periods))
    copy_counts = max_periods // periods
    variants = np.repeat(first_variants[:-1].repeat(lengths) + entries % periods, copy_counts)
    entries, periods = entries.repeat(copy_counts), periods.repeat(copy_counts)
    variants += arrays.concatenate_ranges(0, copy_counts) * periods

    order = np.argsort(variants, kind="stable")
    thinned_level = SmoothedLevel(
        arrays.compute_offsets(np.bincount(variants, minlength=first_variants[-1])),
        level.words[entries][order],
        (level.masses[entries] * periods)[order],
        level.backoffs[used_rows].repeat(variant_counts),
    )
    thinned_rows = np.full(len(rows), -1, np.int32)
    variant_indices = np.random.default_rng(0).integers(variant_counts[row_indices])
    thinned_rows[has_row] = first_variants[row_indices] + variant_indices
    return thinned_level, thinned_rows


def _round_down_to_power_of_two(values: FloatArray) -> Int64Array:
    """The result is at least 1."""
    _, exponents = np.frexp(np.maximum(values, 1))
    return 1 << (exponents.astype(np.int64) - 1)
