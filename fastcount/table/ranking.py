"""The highest-scoring entries of a table, found in one pass without holding the table."""

import os
from collections import deque
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from fastcount.corpus.codebook import WordsOption
from fastcount.engine.block import Block
from fastcount.runtime.arrays import BoolArray
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.validation import validate_integer, validate_non_negative
from fastcount.table import candidates
from fastcount.table.contexts import attach_context_counts
from fastcount.table.export import BatchExporter, needs_context_counts
from fastcount.table.source import MeasuresOption, TableMetadata, TableSource, concatenate_blocks
from fastcount.table.top_k import TopK

type ExcludeOption = WordsOption | os.PathLike[str] | None

FIRST_SLICE_ENTRIES = 2048
MAX_SLICE_ENTRIES = 1 << 18


def rank_entries(
    source: TableSource,
    n: int | None,
    by: str,
    *,
    w1: WordsOption | None = None,
    min_count: float | None = None,
    exclude: ExcludeOption = (),
    repelled: bool = False,
    measures: MeasuresOption = (),
    decode: bool = True,
) -> pa.Table:
    """Return the `n` best entries of `source`. `Pairs.top` documents the parameters."""
    metadata = source.metadata
    names = metadata.validate_measures([by, *metadata.validate_measures(measures)])
    n = None if n is None else validate_integer(n, "n", 0)
    min_count = validate_non_negative(
        int(bool(repelled)) if min_count is None else min_count, "min_count"
    )
    if repelled and metadata.is_ngram:
        raise InvalidValueError("repelled applies to tables of pairs, not to n-grams")
    if repelled and metadata.min_count is not None:
        raise InvalidValueError(
            "repelled pairs have low counts, so this table's min_count removed them; "
            "count again without min_count"
        )
    ranker = _Ranker(source, TopK(n), by, min_count, *_build_masks(metadata, w1, exclude))
    if n != 0 and source.get_marginals().w1.any():
        if metadata.is_ngram:
            ranker.rank_ngrams(needs_context_counts(metadata, names))
        elif repelled:
            ranker.rank_repelled_pairs()
        else:
            ranker.rank_attracted_pairs()
    entries = ranker.top_k.get_entries() or concatenate_blocks([], metadata)
    return BatchExporter(source, names, decode).build_result(entries)


def _build_masks(
    metadata: TableMetadata, w1: WordsOption | None, exclude: ExcludeOption
) -> tuple[BoolArray, BoolArray]:
    """Return the codes that may be ranked in the first key column, and in the others."""
    w2_mask = ~metadata.codebook.build_list_mask(exclude, "exclude")
    w1_mask = w2_mask if metadata.rows is None else w2_mask & metadata.rows
    if metadata.is_boolean:
        w2_mask = w1_mask
    if w1 is not None:
        requested = metadata.codebook.build_mask(w1)
        if metadata.rows is not None and (requested & ~metadata.rows).any():
            raise InvalidValueError(
                "w1 has words that this table's filter removed; count again with those words"
            )
        w1_mask = w1_mask & requested
    return w1_mask, w2_mask


class _Ranker:
    """Offers the eligible entries of a source to a `TopK`."""

    def __init__(
        self,
        source: TableSource,
        top_k: TopK,
        measure: str,
        min_count: float,
        w1_mask: BoolArray,
        w2_mask: BoolArray,
    ) -> None:
        self.top_k = top_k
        self._source, self._marginals = source, source.get_marginals()
        self._measure, self._min_count = measure, min_count
        self._w1_mask, self._w2_mask = w1_mask, w2_mask

    def _visit_blocks(self, visit: Callable[[Block], None]) -> None:
        deque(self._source.map_blocks(visit), maxlen=0)

    def _visit_slices(self, block: Block, visit: Callable[[Block], None]) -> None:
        """Start with small slices, so that a threshold is known before the large ones."""
        has_threshold = self.top_k.threshold > -np.inf
        start, length = 0, MAX_SLICE_ENTRIES if has_threshold else FIRST_SLICE_ENTRIES
        while start < block.size:
            visit(block.take(slice(start, start + length)))
            start, length = start + length, min(8 * length, MAX_SLICE_ENTRIES)

    def rank_ngrams(self, with_context_counts: bool) -> None:
        masks = [self._w1_mask, *[self._w2_mask] * (self._source.metadata.key_count - 1)]
        has_masks = not self._w1_mask.all()

        def rank_slice(entries: Block) -> None:
            threshold = self.top_k.threshold if self._measure == "count" else 0
            if (min_count := max(self._min_count, threshold)) > 1:
                entries = entries.filter_min_count(min_count)
            if has_masks:
                allowed = [
                    mask.take(codes) for mask, codes in zip(masks, entries.keys, strict=True)
                ]
                entries = entries.take(np.flatnonzero(np.logical_and.reduce(allowed)))
            self.top_k.add_candidates(
                entries, self._marginals.compute_scores(self._measure, entries)
            )

        def rank_block(block: Block) -> None:
            entries = attach_context_counts(block) if with_context_counts else block
            self._visit_slices(entries, rank_slice)

        self._visit_blocks(rank_block)

    def rank_attracted_pairs(self) -> None:
        bounds = candidates.ScoreUpperBounds(
            self._measure, self._marginals, self._w1_mask, self._w2_mask
        )

        def rank_slice(entries: Block) -> None:
            pairs = bounds.select_candidates(entries, self._min_count, self.top_k.threshold)
            if pairs.size:
                self._offer_pairs(candidates.select_attracted(self._marginals, pairs), False)

        self._visit_blocks(lambda block: self._visit_slices(block, rank_slice))

    def rank_repelled_pairs(self) -> None:
        metadata = self._source.metadata
        repelled = candidates.RepelledCandidates(self._marginals, self._min_count, self._w2_mask)
        unvisited_rows = self._w1_mask & (self._marginals.w1 > 0)

        def rank_block(block: Block) -> None:
            unvisited_rows[block.w1] = False
            for pairs in repelled.iter_candidates(block, self._w1_mask):
                if metadata.is_boolean:
                    pairs = pairs.take(np.flatnonzero(pairs.w1 != pairs.w2))
                self._offer_pairs(pairs, True)

        self._visit_blocks(rank_block)
        # In a boolean table, a word that shares no window with another has a total and no entries.
        rows = np.flatnonzero(unvisited_rows).astype(np.int32)
        rank_block(Block(rows, rows, np.zeros(len(rows), metadata.dtype)))

    def _offer_pairs(self, pairs: Block, repelled: bool) -> None:
        if self._source.metadata.symmetric:
            pairs = self._drop_mirrored_pairs(pairs, repelled)
        strengths = candidates.compute_strengths(self._measure, self._marginals, pairs, repelled)
        self.top_k.add_candidates(pairs, strengths)

    def _drop_mirrored_pairs(self, pairs: Block, repelled: bool) -> Block:
        """Of (a, b) and (b, a), keep the stronger, or else the one with the lower w1."""
        mirror_wins = pairs.w2 < pairs.w1
        if self._measure == "conditional_probability":  # the only asymmetric measure
            totals = self._marginals.w1
            mirror_gain = (totals[pairs.w1] - totals[pairs.w2]) * (-1 if repelled else 1)
            is_tie = (mirror_gain == 0) | (pairs.counts == 0)
            mirror_wins = np.where(is_tie, mirror_wins, mirror_gain > 0)
        return pairs.take(np.flatnonzero(~(mirror_wins & self._w1_mask[pairs.w2])))
