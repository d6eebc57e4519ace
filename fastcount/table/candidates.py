"""The pairs of a block that a ranking must score: attracted ones, or repelled ones."""

from collections.abc import Iterator

import numpy as np

from fastcount import measures
from fastcount._native import blocks as kernels
from fastcount.engine.block import Block
from fastcount.runtime import arrays
from fastcount.runtime.arrays import (
    BoolArray,
    ByteArray,
    CountArray,
    FloatArray,
    Int32Array,
    Int64Array,
)
from fastcount.table.marginals import Marginals

MAX_CLASS_COUNT = 64
REPELLED_CHUNK_ENTRIES = 1 << 16
ROUNDING_MARGIN = 1e-9  # relative


def compute_strengths(
    measure: str, marginals: Marginals, block: Block, repelled: bool
) -> FloatArray:
    """Return `measure`, signed so that the strongest attraction, or repulsion, is the largest."""
    scores = marginals.compute_scores(measure, block)
    return -scores if repelled and measure not in measures.UNSIGNED else scores


def select_attracted(marginals: Marginals, block: Block) -> Block:
    """Return the pairs whose count exceeds their expected count."""
    return block.take(np.flatnonzero(marginals.compute_excess(block) > 0))


def lookup_counts(
    block: Block, starts: Int64Array, stops: Int64Array, w2: Int32Array
) -> CountArray:
    """Return the count of `w2[i]` among the entries `starts[i]:stops[i]` of `block`, or 0."""
    counts = np.empty(len(w2), block.counts.dtype)
    kernels.lookup_counts(block.w2, block.counts, starts, stops, w2, counts)
    return counts


def _get_binary_exponents(values: CountArray) -> Int64Array:
    return (np.asarray(values, np.float64).view(np.int64) >> 52) - 1023


class ScoreUpperBounds:
    """Upper bounds on the score of an attracted pair, by the classes of its count and totals.

    A class is the range between two powers of two. Among attracted pairs every measure rises with
    the count and falls with either total, so the corners of a class bound it. A ranking then
    scores only the pairs whose bound reaches its threshold.
    """

    def __init__(
        self, measure: str, marginals: Marginals, w1_mask: BoolArray, w2_mask: BoolArray
    ) -> None:
        is_integer = marginals.w1.dtype.kind == "i"
        maxima = np.array([marginals.w1.max(), marginals.w2.max()], np.float64)
        last_exponent = int(_get_binary_exponents(maxima).max())
        # Class 0 also takes all smaller values, so it has no bound. Integers start in class 1.
        first_exponent = max(-1 if is_integer else -10, last_exponent + 2 - MAX_CLASS_COUNT)
        self._first_exponent = min(first_exponent, last_exponent)
        self._minimums = 2.0 ** np.arange(self._first_exponent, last_exponent + 1)
        self._w1_classes = self._classify_totals(marginals.w1, w1_mask)
        self._w2_classes = self._classify_totals(marginals.w2, w2_mask)
        self._bounds = self._compute_bounds(measure, marginals.total, is_integer)

    def _classify_totals(self, totals: CountArray, mask: BoolArray) -> ByteArray:
        """Words outside `mask` get an extra class, whose bound is NaN."""
        classes = np.maximum(_get_binary_exponents(totals) - self._first_exponent, 0)
        return np.where(mask, classes, len(self._minimums)).astype(np.uint8)

    def _compute_bounds(self, measure: str, total: float, is_integer: bool) -> FloatArray:
        minimums = self._minimums
        count_grid, w1_grid, w2_grid = np.ix_(minimums, minimums, minimums)
        feasible_classes = np.nonzero((count_grid <= w1_grid) & (count_grid <= w2_grid))
        count, w1, w2 = (minimums[classes] for classes in feasible_classes)
        bounds = np.full(len(count), -np.inf)
        for corner in (count, 2 * count - is_integer):
            w1_totals, w2_totals = np.maximum(w1, corner), np.maximum(w2, corner)
            scores = measures.evaluate_measure(measure, corner, w1_totals, w2_totals, total)
            is_attracted = corner * total > w1_totals * w2_totals
            bounds = np.maximum(bounds, np.where(is_attracted, scores, -np.inf))
        bounds *= np.where(bounds > 0, 1 + ROUNDING_MARGIN, 1 - ROUNDING_MARGIN)
        # The score of a pair that is a large share of the table peaks between the corners.
        bounds[(16 * count > total) | (count == minimums[0])] = np.inf
        class_count = len(minimums)
        bounds_by_class = np.full((class_count, class_count + 1, class_count + 1), np.nan)
        bounds_by_class[feasible_classes] = bounds
        return bounds_by_class

    def select_candidates(self, block: Block, min_count: float, threshold: float) -> Block:
        """Return the pairs with `min_count` or more whose score can reach `threshold`."""
        indices = np.empty(block.size, np.int64)
        selected_count = kernels.select_by_class(
            block.w1,
            block.w2,
            block.counts,
            min_count,
            self._w1_classes,
            self._w2_classes,
            (self._bounds >= threshold).view(np.uint8),
            self._first_exponent,
            indices,
        )
        return block.take(indices[:selected_count])


class RepelledCandidates:
    """Lists the pairs, seen or not, whose count is below their expected count.

    Only pairs with an expected count of at least `min_expected` are listed.
    """

    def __init__(self, marginals: Marginals, min_expected: float, w2_mask: BoolArray) -> None:
        self._marginals, self._min_expected = marginals, min_expected
        w2_codes = np.flatnonzero(w2_mask & (marginals.w2 > 0)).astype(np.int32)
        self._w2_by_total = w2_codes[np.argsort(-marginals.w2[w2_codes], kind="stable")]
        self._negated_w2_totals = -marginals.w2[self._w2_by_total].astype(np.float64)

    def iter_candidates(self, block: Block, w1_mask: BoolArray) -> Iterator[Block]:
        """Yield the repelled pairs of the rows of `block` that are in `w1_mask`."""
        marginals = self._marginals
        row_bounds = np.append(arrays.find_run_starts(block.w1), block.size)
        rows = block.w1[row_bounds[:-1]]
        min_product = self._min_expected * float(marginals.total)
        # A row's candidates are a prefix of the w2 in order of total. The exact test follows.
        min_w2_totals = min_product / marginals.w1[rows] * (1 - ROUNDING_MARGIN)
        lengths = np.searchsorted(self._negated_w2_totals, -min_w2_totals, "right") * w1_mask[rows]
        chunk_numbers = arrays.compute_offsets(lengths)[:-1] // REPELLED_CHUNK_ENTRIES
        for chunk in np.split(np.arange(len(rows)), arrays.find_run_starts(chunk_numbers)[1:]):
            row_indices = np.repeat(chunk, lengths[chunk])
            w1 = rows[row_indices]
            w2 = self._w2_by_total[arrays.concatenate_ranges(0, lengths[chunk])]
            counts = lookup_counts(block, row_bounds[row_indices], row_bounds[row_indices + 1], w2)
            pairs = Block(w1, w2, counts)
            is_expected = marginals.w1[w1].astype(np.float64) * marginals.w2[w2] >= min_product
            yield pairs.take(np.flatnonzero(is_expected & (marginals.compute_excess(pairs) < 0)))
