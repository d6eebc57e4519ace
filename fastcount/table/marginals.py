"""The totals of a table, and the scores of entries against them."""

from typing import cast

import numpy as np

from fastcount import measures
from fastcount._native import association
from fastcount.engine.block import Block
from fastcount.runtime import arrays
from fastcount.runtime.arrays import CountArray, FloatArray, Int64Array
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_map
from fastcount.table.contexts import attach_context_counts

PAIR_CHUNK_ENTRIES = 1 << 18
NGRAM_CHUNK_ENTRIES = 1 << 15  # the temporaries of this many entries stay in cache


class Marginals:
    """`Marginals(w1, ..., wn, total)`: totals by code for each key column, and the grand total.

    All belong to the unfiltered table. In a boolean table they count windows, so they are not
    sums of its entries. `document_counts`, by code, is set for a table of single words.
    """

    __slots__ = ("columns", "document_counts", "total")

    def __init__(
        self, *totals: CountArray | float, document_counts: Int64Array | None = None
    ) -> None:
        self.columns = cast(tuple[CountArray, ...], totals[:-1])
        self.total = cast(int | float, totals[-1])
        self.document_counts = document_counts

    @property
    def w1(self) -> CountArray:
        return self.columns[0]

    @property
    def w2(self) -> CountArray:
        return self.columns[1]

    def compute_scores(self, measure: str, block: Block, thread_count: int = 1) -> FloatArray:
        """Return `measure` for each entry of `block`.

        The conditional probability of three or more words needs complete contexts, or
        `block.context_counts`.
        """
        if measure == "count":
            return block.counts.astype(np.float64)
        if measure == "conditional_probability" and len(self.columns) > 2:
            block = attach_context_counts(block)
        allocate = arrays.allocate_pooled if thread_count > 1 else np.empty
        score_chunk = self._score_pairs if len(self.columns) == 2 else self._score_ngrams
        scores = allocate(block.size, np.float64)

        def score_range(span: tuple[int, int]) -> None:
            score_chunk(measure, block.take(slice(*span)), scores[slice(*span)])

        chunk_entries = PAIR_CHUNK_ENTRIES if len(self.columns) == 2 else NGRAM_CHUNK_ENTRIES
        parallel_map(score_range, iter_chunk_ranges(0, block.size, chunk_entries), thread_count)
        return scores

    def _score_pairs(self, measure: str, block: Block, scores: FloatArray) -> None:
        formula = measures.FORMULAS[measure]
        association.score_pairs(
            formula, block.w1, block.w2, block.counts, self.w1, self.w2, self.total, scores
        )

    def _score_ngrams(self, measure: str, block: Block, scores: FloatArray) -> None:
        """Score each n-gram as a pair whose w2 total is N."""
        total = float(self.total or 1)
        w1_totals: CountArray | float
        if measure == "conditional_probability":
            w1_totals = total if block.context_counts is None else block.context_counts
        else:
            # Dividing last keeps the product exact, so that n-grams with equal products tie.
            product = np.ones(block.size)
            for totals, codes in zip(self.columns, block.keys, strict=True):
                product *= totals.take(codes)
            w1_totals = product / total ** (len(self.columns) - 1)
        scores[:] = measures.evaluate_measure(measure, block.counts, w1_totals, total, total)

    def compute_excess(self, block: Block) -> FloatArray:
        """Return a value that is positive for attracted pairs and negative for repelled ones."""
        product = self.w1.take(block.w1).astype(np.float64) * self.w2.take(block.w2)
        return np.multiply(block.counts, self.total, dtype=np.float64) - product
