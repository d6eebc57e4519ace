"""The entropies and mutual information of a whole table, from one pass over its blocks."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from fastcount._native import blocks as kernels
from fastcount.engine.block import Block
from fastcount.info import compute_entropy_terms
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import ObjectPool
from fastcount.runtime.provenance import mark_inputs
from fastcount.runtime.validation import validate_choice
from fastcount.table.estimators import (
    ESTIMATORS,
    HISTOGRAM_BIN_COUNT,
    CountHistogram,
    Estimator,
    compute_chance_mi,
)
from fastcount.table.modes import describe_mode
from fastcount.table.source import BlockMapper, TableSource


@dataclass(frozen=True)
class Summary:
    """The size and the information of a table of pairs, in bits. Undefined fields are None.

    Attributes
    ----------
    pairs, distinct, singletons
        The table's total, its number of entries, and the number of those with count 1.
    h_w1, h_w2, h_joint
        The entropies of the first word, of the second word and of the pair.
    h_w2_given_w1, h_w1_given_w2
        The conditional entropies.
    perplexity
        `2 ** h_w2_given_w1`.
    mi
        The mutual information of the counted pairs. On words, most of it is sampling bias.
    mi_chance
        The permutation baseline: the expected `mi` when w2 is permuted among the pairs.
    mi_excess
        `mi - mi_chance`, the excess over that baseline. It grows with the size of the corpus and
        is not an estimate of the true MI; `fc.cross_entropy` measures the gain on held-out text.

    Examples
    --------
    >>> import fastcount as fc
    >>> summary = fc.count(fc.Corpus.from_documents(["a b a b a"])).summary()
    >>> summary.pairs, summary.distinct, summary.h_w2_given_w1
    (4, 2, 0.0)
    """

    pairs: int | float
    distinct: int
    singletons: int | None
    h_w1: float | None = None
    h_w2: float | None = None
    h_joint: float | None = None
    h_w2_given_w1: float | None = None
    h_w1_given_w2: float | None = None
    perplexity: float | None = None
    mi: float | None = None
    mi_chance: float | None = None
    mi_excess: float | None = None


class TableStatistics:
    """The marginals and the count histogram of an unweighted table of pairs.

    All are integers, so the result does not depend on the order in which blocks are added.
    """

    def __init__(self, code_count: int) -> None:
        self.w1, self.w2 = np.zeros(code_count, np.int64), np.zeros(code_count, np.int64)
        self._bins = np.zeros(HISTOGRAM_BIN_COUNT, np.int64)
        self._large_counts: list[int] = []

    @classmethod
    def from_blocks(cls, map_blocks: BlockMapper[None], code_count: int) -> Self:
        pool = ObjectPool(lambda: cls(code_count))

        def add_block(block: Block) -> None:
            with pool.borrow() as statistics:
                statistics.add_block(block)

        deque(map_blocks(add_block), maxlen=0)
        first, *others = pool.idle or [cls(code_count)]
        return first.merge(*others)

    def add_block(self, block: Block) -> None:
        kernels.add_row_totals(block.w1, block.counts, self.w1)
        kernels.add_column_totals(block.w2, block.counts, self.w2)
        self._large_counts += kernels.add_count_histogram(block.counts, self._bins)

    def add_count_histogram(self, bins: Int64Array, large_counts: list[int]) -> None:
        self._bins += bins
        self._large_counts += large_counts

    def merge(self, *others: TableStatistics) -> Self:
        """Add `others` to these statistics, and return them."""
        for other in others:
            self.w1 += other.w1
            self.w2 += other.w2
            self.add_count_histogram(other._bins, other._large_counts)
        return self

    def compute_summary(
        self, estimator: Estimator = "plugin", chance: bool = True, swap: bool = False
    ) -> Summary:
        """Return the summary; with `swap`, that of the transposed table."""
        total = int(self.w1.sum())
        if not total:
            return Summary(0, 0, 0)
        joint = CountHistogram.from_bins(self._bins, self._large_counts)
        w1, w2 = map(CountHistogram.from_counts, (self.w2, self.w1) if swap else (self.w1, self.w2))
        h_w1, h_w2, h_joint = (part.compute_entropy(total, estimator) for part in (w1, w2, joint))
        fields = _derive_information(h_w1, h_w2, h_joint, is_plugin=estimator == "plugin")
        if chance:
            # If either marginal has one word, every permutation gives the observed table.
            is_fixed = min(w1.repeats.sum(), w2.repeats.sum()) == 1
            baseline = fields["mi"] if is_fixed else compute_chance_mi(w1, w2, total, estimator)
            fields |= {"mi_chance": baseline, "mi_excess": fields["mi"] - baseline}
        return Summary(total, int(joint.repeats.sum()), int(self._bins[1]), **fields)


def summarize_table(source: TableSource, estimator: Estimator = "plugin") -> Summary:
    """Return the summary of an unfiltered table of pairs at distances."""
    metadata = source.metadata
    validate_choice(estimator, "estimator", ESTIMATORS)
    if metadata.is_boolean or metadata.is_ngram:
        raise InvalidValueError(
            "a summary needs one joint distribution of pairs, which counts "
            f"{describe_mode(metadata.mode)} are not; count at a distance or in a window instead"
        )
    metadata.require_unfiltered("a summary")
    if not metadata.weighted:
        statistics = TableStatistics.from_blocks(source.map_blocks, metadata.codebook.size)
        return mark_inputs(statistics.compute_summary(estimator), metadata.inputs)
    if estimator != "plugin":
        raise InvalidValueError(
            f"the {estimator} estimator needs unweighted counts; count without weights"
        )
    return mark_inputs(_summarize_weighted(source), metadata.inputs)


def _summarize_weighted(source: TableSource) -> Summary:
    marginals = source.get_marginals()
    # Summing each row first makes the rounding independent of the block boundaries.
    row_entropies = np.zeros(len(marginals.w1))

    def add_block(block: Block) -> int:
        starts = arrays.find_run_starts(block.w1)
        terms = compute_entropy_terms(block.counts, marginals.total)
        row_entropies[block.w1[starts]] = np.add.reduceat(terms, starts)
        return block.size

    entry_count = sum(source.map_blocks(add_block))
    if not entry_count:
        return Summary(0.0, 0, None)
    h_w1, h_w2 = (
        float(compute_entropy_terms(totals[totals > 0], marginals.total).sum())
        for totals in marginals.columns
    )
    fields = _derive_information(h_w1, h_w2, float(row_entropies.sum()), is_plugin=True)
    return Summary(marginals.total, entry_count, None, **fields)


def _derive_information(
    h_w1: float, h_w2: float, h_joint: float, is_plugin: bool
) -> dict[str, float]:
    minimum = 0.0 if is_plugin else -np.inf  # a negative plug-in value is a rounding error
    h_w2_given_w1 = max(h_joint - h_w1, minimum)
    return {
        "h_w1": h_w1,
        "h_w2": h_w2,
        "h_joint": h_joint,
        "h_w2_given_w1": h_w2_given_w1,
        "h_w1_given_w2": max(h_joint - h_w2, minimum),
        "perplexity": 2.0**h_w2_given_w1,
        "mi": max(h_w1 + h_w2 - h_joint, minimum),
    }


def build_summary_table(rows: Sequence[Mapping[str, float | None]]) -> pa.Table:
    """Return a table of the fields of summaries. A row may also have a `distance`."""
    integer_columns = ["distance", "distinct", "singletons"]
    if not isinstance(rows[0]["pairs"], float):
        integer_columns.append("pairs")
    return arrays.build_table_from_rows(list(map(dict, rows)), integer_columns)
