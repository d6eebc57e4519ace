"""The table of the boolean windows, or documents, that contain each pair of words."""

from collections.abc import Callable, Iterator
from typing import override

import numpy as np

from fastcount._native import strings
from fastcount.corpus.codebook import WordsOption
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.corpus.store import TokenStore
from fastcount.engine.block import Block
from fastcount.engine.terms import TermIndex
from fastcount.engine.window_counter import WindowCounter
from fastcount.runtime import system
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.errors import InvalidValueError, MemoryLimitError
from fastcount.runtime.resources import Resources, format_size
from fastcount.runtime.validation import validate_integer, validate_non_negative
from fastcount.table.marginals import Marginals
from fastcount.table.modes import BooleanWindow, describe_mode
from fastcount.table.source import TableMetadata, TableSource

MAX_WINDOW_SIZE = 2**32 - 1  # the weight of a slot has 32 bits
MAX_UNCLIPPED_WINDOW_SIZE = 1024  # up to here, finding the longest document saves nothing
BYTES_PER_ENTRY = 16
MAX_UNBUDGETED_TABLE_BYTES = 10**9  # a larger table must also fit in `memory=`
SAMPLE_ROW_COUNT = 64


def validate_window_size(window_size: object) -> int:
    """Return `window_size`, which must be an integer of at least 2."""
    return validate_integer(window_size, "window_size", 2)


def resolve_window_size(store: TokenStore, window_size: int | None) -> int:
    """Return an equivalent size for the engine. None means that each document is one window."""
    if window_size is not None and window_size <= MAX_UNCLIPPED_WINDOW_SIZE:
        return window_size
    max_document_length = max(store.get_max_document_length(), 1)
    if window_size is None or window_size >= max_document_length:
        return max_document_length
    if window_size > MAX_WINDOW_SIZE:
        raise InvalidValueError(
            f"window_size must be at most {MAX_WINDOW_SIZE:,}, not {window_size:,}; "
            "for whole documents, use count_document_pairs"
        )
    return window_size


class WindowSource(TableSource):
    """Counts `corpus` each time that it is read. `window_size=None` counts documents."""

    def __init__(
        self,
        corpus: Corpus,
        window_size: int | None,
        resources: Resources,
        words: WordsOption | None = None,
        min_count: float | None = None,
    ) -> None:
        self._store = store = get_store(corpus)
        self.resources = resources
        mode = BooleanWindow(None if window_size is None else validate_window_size(window_size))
        threshold = 0 if min_count is None else validate_non_negative(min_count, "min_count")
        codebook = store.get_codebook(resources)
        word_mask = None if words is None else codebook.build_mask(words)
        self.metadata = TableMetadata(
            codebook, mode, word_mask, threshold if threshold > 1 else None, store.inputs
        )
        self._window_size = resolve_window_size(store, mode.window_size)
        sequence, resources = store.open_cached_sequence(resources)
        all_terms = TermIndex(codebook.size)
        totals = WindowCounter(sequence, self._window_size, all_terms, resources).count_totals()
        window_count = store.count_documents(resources) + totals.later_window_count
        self._marginals = Marginals(totals.by_term, totals.by_term, window_count)

        # A pair is in no more windows than either of its words.
        is_term = totals.by_term >= max(threshold, 1)
        if word_mask is not None:
            is_term &= word_mask
        self._term_codes = np.flatnonzero(is_term).astype(np.int32)
        self._terms_are_codes = len(self._term_codes) == codebook.size
        terms = all_terms
        if not self._terms_are_codes:
            terms = TermIndex.from_codes(self._term_codes, codebook.size)
        is_per_document = totals.later_window_count == 0
        self._counter = WindowCounter(
            sequence, self._window_size, terms, resources, is_per_document
        )
        self.strategy = self._counter.strategy

    @override
    def get_marginals(self) -> Marginals:
        return self._marginals

    @override
    def get_frequencies(self) -> Int64Array | None:
        if self.metadata.codebook.vocabulary is None:
            return None
        return self._store.get_frequencies(self.resources)

    @override
    def map_blocks[Result](self, consume: Callable[[Block], Result]) -> Iterator[Result]:
        self._store.verify_integrity(self.resources)
        return self._counter.run(lambda block: consume(self._finish_block(block)))

    @override
    def collect_blocks(self) -> list[Block]:
        self._validate_table_size()
        return list(self._counter.run(self._finish_block, keep=self.metadata.min_count is None))

    def _filter_block(self, block: Block) -> Block:
        min_count = self.metadata.min_count
        return block if min_count is None else block.filter_min_count(min_count)

    def _finish_block(self, block: Block) -> Block:
        """Apply `min_count`, and replace terms by codes in place."""
        block = self._filter_block(block)
        if not self._terms_are_codes:
            for terms in block.keys:
                strings.remap_ids(terms, self._term_codes, terms)
        return block

    def _validate_table_size(self) -> None:
        """Refuse to hold a table that is too large: long documents give a quadratic size."""
        unbudgeted_bytes = min(MAX_UNBUDGETED_TABLE_BYTES, system.get_available_memory() // 2)
        max_bytes = max(self.resources.memory, unbudgeted_bytes)
        max_entry_count = min(len(self._term_codes) ** 2, 2 * self._window_size * len(self._store))
        if max_entry_count * BYTES_PER_ENTRY <= max_bytes:
            return
        entry_count = self._estimate_entry_count()
        if entry_count * BYTES_PER_ENTRY > max_bytes:
            raise MemoryLimitError(
                f"the table of pairs {describe_mode(self.metadata.mode)} would have about "
                f"{float(f'{entry_count:.2g}'):,.0f} rows and need "
                f"{format_size(entry_count * BYTES_PER_ENTRY)} of memory, and the budget is "
                f"{format_size(self.resources.memory)}; restrict it with words= or min_count=, "
                "use shorter documents or windows, raise memory=, or stream it to a file with "
                "`fastcount count --per-document` or `--boolean-window`"
            )

    def _estimate_entry_count(self) -> float:
        """Extrapolate from a systematic sample of rows, which favours frequent words."""
        totals = self._marginals.w1[self._term_codes]
        order = np.argsort(totals)
        probabilities = np.sqrt(totals)
        probabilities = np.minimum(probabilities * (SAMPLE_ROW_COUNT / probabilities.sum()), 1)
        sample_counts = np.floor(np.cumsum(probabilities[order]) + 0.5)
        is_sampled = np.zeros(len(totals), bool)
        is_sampled[order] = np.diff(sample_counts, prepend=0) > 0

        def estimate_block(block: Block) -> float:
            return float(np.sum(1 / probabilities[self._filter_block(block).w1]))

        return sum(self._counter.run(estimate_block, row_mask=is_sampled))
