"""Rosenfeld's trigger pairs: words whose presence in the history predicts another word."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pyarrow as pa

from fastcount._native import blocks as kernels
from fastcount.corpus.codebook import WordsOption
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.engine import memory_plan
from fastcount.engine.block import Block
from fastcount.engine.trigger_counter import GATHERER_BYTES_PER_CODE, TriggerCounter
from fastcount.measures import MeasureName
from fastcount.runtime.arrays import BoolArray, Int64Array
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_integer, validate_non_negative
from fastcount.table import candidates
from fastcount.table.marginals import Marginals
from fastcount.table.results import build_result, build_word_column
from fastcount.table.source import validate_measures
from fastcount.table.top_k import GroupedTopK

MAX_RANKING_MEMORY_FRACTION = 0.75


def triggers(
    corpus: Corpus,
    history: int | None = 400,
    per_word: int = 6,
    by: MeasureName | Literal["count"] = "apmi",
    min_count: float = 5,
    targets: WordsOption | None = None,
    repelled: bool = False,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """Find the earlier words whose presence best predicts each word, exactly.

    Every position that has a word is an event. A trigger counts once for an event if the event's
    history contains it, however often. A word can trigger itself.

    Parameters
    ----------
    corpus
        The corpus to count.
    history
        The number of positions before an event, within its document. None means all of them.
    per_word
        The number of triggers to list for each target.
    by
        The measure to rank by.
    min_count
        List only pairs with this count, or with `repelled` this expected count.
    targets
        List only the triggers of these words or IDs.
    repelled
        List the triggers that make a target less likely.
    threads, memory, progress
        As in `count`.

    Returns
    -------
    pyarrow.Table
        `trigger`, `target`, `history_count` (events whose history contains the trigger),
        `target_count`, `count` (events with both), `pmi`, `local_mi`, `apmi` and the measure `by`.
        Rows are in order of target ID, and best first within a target.

    Raises
    ------
    KeyError
        If one of `targets` is not in the vocabulary.
    ValueError
        If `by` is unknown, or `history` or `per_word` is below 1.
    MemoryError
        If the rankings do not fit in `memory`.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["rain wet", "sun dry", "rain wet"])
    >>> fc.triggers(corpus, min_count=1, targets=["wet"])["trigger"].to_pylist()
    ['rain']
    """
    store, resources = get_store(corpus), Resources.from_arguments(threads, memory, progress)
    measures = validate_measures(["pmi", "local_mi", "apmi", by])
    max_history = max(store.get_max_document_length(), 1)
    history = max_history if history is None else validate_integer(history, "history", 1)
    per_word = validate_integer(per_word, "per_word", 1)
    min_count = validate_non_negative(min_count, "min_count")
    codebook, frequencies = store.get_codebook(resources), store.get_frequencies(resources)
    target_mask = (frequencies > 0) & (frequencies >= min_count)
    if targets is not None:
        target_mask &= codebook.build_mask(targets)
    per_word = min(per_word, max(int(np.count_nonzero(frequencies)), 1))
    reserved_bytes = _estimate_reserved_bytes(target_mask, per_word, resources)

    ranker = _TriggerRanker(frequencies, target_mask, per_word, by, min_count, repelled)
    if target_mask.any():
        sequence, resources = store.open_cached_sequence(resources)
        resources = resources.reserve_memory(reserved_bytes)
        counter = TriggerCounter(sequence, min(history, max_history), resources)
        if targets is None:
            ranker.rank_all_targets(counter)
        else:
            ranker.rank_selected_targets(counter)

    entries, marginals = ranker.rankings.get_entries(), ranker.marginals
    columns = {
        "trigger": build_word_column(codebook, entries.w1),
        "target": build_word_column(codebook, entries.w2),
        "history_count": marginals.w1[entries.w1],
        "target_count": frequencies[entries.w2],
        "count": entries.counts,
    }
    scores = {name: marginals.compute_scores(name, entries) for name in measures}
    return build_result(columns | scores, codebook, store.inputs)


def _estimate_reserved_bytes(target_mask: BoolArray, per_word: int, resources: Resources) -> int:
    """Return the memory of the rankings and the gatherers, or raise if it is too much."""
    code_count, target_count = len(target_mask), int(target_mask.sum())
    ranking_bytes = GroupedTopK.BYTES_PER_ENTRY * per_word * target_count
    reserved_bytes = ranking_bytes + GATHERER_BYTES_PER_CODE * code_count * resources.threads
    if reserved_bytes > MAX_RANKING_MEMORY_FRACTION * resources.memory:
        job = f"ranking {per_word:,} triggers for each of {target_count:,} targets"
        required_bytes = 2 * (reserved_bytes + memory_plan.estimate_minimum_memory(code_count))
        resources.raise_memory_error(job, required_bytes, ", or lower per_word")
    return reserved_bytes


class _TriggerRanker:
    """Keeps the best triggers of each target in `target_mask`, as blocks are counted."""

    def __init__(
        self,
        frequencies: Int64Array,
        target_mask: BoolArray,
        per_word: int,
        measure: str,
        min_count: float,
        repelled: bool,
    ) -> None:
        self._target_mask, self._measure, self._min_count = target_mask, measure, min_count
        self._history_counts = np.zeros(len(frequencies), np.int64)
        self.marginals = Marginals(self._history_counts, frequencies, int(frequencies.sum()))
        self.rankings = GroupedTopK(target_mask, per_word)
        self._occurs = frequencies > 0
        self._has_entries = np.zeros(len(frequencies), bool)
        self._repelled_candidates = None
        if repelled:
            self._repelled_candidates = candidates.RepelledCandidates(
                self.marginals, min_count, target_mask
            )

    def rank_all_targets(self, counter: TriggerCounter) -> None:
        """Count whole rows, whose sums are the history counts."""

        def sum_and_rank(block: Block) -> None:
            kernels.add_row_totals(block.w1, block.counts, self._history_counts)
            self._rank_block(block)

        counter.run(sum_and_rank)

    def rank_selected_targets(self, counter: TriggerCounter) -> None:
        """Count only the columns of the targets, after a scan for the history counts."""
        self._history_counts[:] = counter.compute_row_totals()
        counter.run(self._rank_block, self._target_mask)
        if self._repelled_candidates is not None:
            # A trigger that no target follows has no entry. A zero count stands for its row.
            rows = np.flatnonzero(~self._has_entries & (self._history_counts > 0)).astype(np.int32)
            self._rank_block(Block(rows, np.zeros_like(rows), np.zeros(len(rows), np.int64)))

    def _rank_block(self, block: Block) -> None:
        marginals, repelled = self.marginals, self._repelled_candidates is not None
        batches: Iterable[Block]
        if self._repelled_candidates is None:
            frequent_pairs = block.filter_min_count(self._min_count)
            batches = [candidates.select_attracted(marginals, frequent_pairs)]
        else:
            self._has_entries[block.w1] = True
            batches = self._repelled_candidates.iter_candidates(block, self._occurs)
        for entries in batches:
            strengths = candidates.compute_strengths(self._measure, marginals, entries, repelled)
            self.rankings.add_candidates(entries, strengths)
