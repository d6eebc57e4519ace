"""The interpolated, modified Kneser-Ney model of Chen and Goodman, of any order.

N-grams form a trie. Level n has a row for each entry of level n - 1, which is its context, and an
entry for each word that followed that context. Level 1 has one row, with an entry for every word.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from fastcount._native import blocks, ngram_trie
from fastcount.analysis.model_text import ModelText
from fastcount.engine.block import Block
from fastcount.engine.ngram_counter import NgramCounter
from fastcount.runtime.arrays import CountArray, FloatArray, Int32Array, Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_map
from fastcount.runtime.resources import Resources
from fastcount.table.block_index import search_entries
from fastcount.table.estimators import HISTOGRAM_BIN_COUNT

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)  # for a text that is too small to estimate them
QUERIES_PER_TASK = 1 << 16
MAX_TOKEN_COUNT = 2**31 - 1  # entries are indexed by int32


def estimate_discounts(counts: CountArray) -> FloatArray:
    """Return the discounts of the counts 0, 1, 2 and 3 or more."""
    bins = np.zeros(HISTOGRAM_BIN_COUNT, np.int64)
    blocks.add_count_histogram(counts, bins)
    n = bins[1:5].astype(np.float64)
    if n.all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:3]
        if (discounts > 0).all():
            return np.append(0, discounts)
    return np.append(0, FALLBACK_DISCOUNTS)


def count_occurrences(indices: Int32Array, length: int) -> Int64Array:
    """Return `np.bincount(indices, minlength=length)` without a 64-bit copy of `indices`."""
    counts = np.zeros(length, np.int64)
    ngram_trie.add_occurrences(indices, counts)
    return counts


def search_level(
    starts: Int64Array, words: Int32Array, rows: Int32Array, queries: Int32Array, thread_count: int
) -> Int32Array:
    """Return the entry of `queries[i]` in row `rows[i]` of a level, or -1. Row -1 is empty."""
    entries = np.full(len(rows), -1, np.int32)

    def search_range(span: tuple[int, int]) -> None:
        chunk = slice(*span)
        # Row -1 would start at the last offset and stop at 0, so its start is clipped.
        stops = starts.take(rows[chunk] + 1)
        row_starts = np.minimum(starts.take(rows[chunk]), stops)
        entries[chunk] = search_entries([words], row_starts, stops, [queries[chunk]])

    if len(words):
        parallel_map(search_range, iter_chunk_ranges(0, len(rows), QUERIES_PER_TASK), thread_count)
    return entries


class SmoothedLevel(NamedTuple):
    """P(word | row) = masses[entry] + backoffs[row] * P(word) one level below, in CSR layout."""

    starts: Int64Array
    words: Int32Array
    masses: FloatArray
    backoffs: FloatArray

    @classmethod
    def from_counts(cls, starts: Int64Array, words: Int32Array, counts: CountArray) -> Self:
        masses, backoffs = np.empty(len(words)), np.empty(len(starts) - 1)
        ngram_trie.discount_rows(starts, counts, estimate_discounts(counts), masses, backoffs)
        return cls(starts, words, masses, backoffs)

    def find_entries(self, rows: Int32Array, words: Int32Array, thread_count: int) -> Int32Array:
        return search_level(self.starts, self.words, rows, words, thread_count)

    def interpolate_probabilities(
        self, rows: Int32Array, entries: Int32Array, lower: FloatArray
    ) -> FloatArray:
        """Return the probabilities of `entries` in `rows`, where -1 is absent, given `lower`."""
        if not len(self.masses):
            return lower
        masses = np.where(entries >= 0, self.masses.take(entries), 0)
        return masses + np.where(rows >= 0, self.backoffs.take(rows), 1) * lower


class CountLevel(NamedTuple):
    """One level's counts: `entries` has the columns (row, word, count)."""

    entries: Block
    starts: Int64Array

    @classmethod
    def from_entries(cls, entries: Block, row_count: int) -> Self:
        row_lengths = count_occurrences(entries.w1, row_count)
        return cls(entries, np.cumulative_sum(row_lengths, include_initial=True))

    def smooth_counts(self, counts: CountArray) -> SmoothedLevel:
        return SmoothedLevel.from_counts(self.starts, self.entries.w2, counts)


@dataclass(frozen=True, eq=False)
class KneserNeyModel:
    """A model whose top level has raw counts, and whose lower levels have continuation counts.

    The lowest level is interpolated with the uniform distribution. Where a document starts, the
    history is shorter and the upper levels are skipped. `top_suffixes` gives each entry of the top
    level the entry of its last n - 1 words.
    """

    count_levels: tuple[CountLevel, ...]
    lower_levels: tuple[SmoothedLevel, ...]
    top_suffixes: Int32Array

    @classmethod
    def from_frequencies(cls, frequencies: Int64Array) -> Self:
        """Return the model of order 1."""
        words = np.arange(len(frequencies), dtype=np.int32)
        root_rows = np.zeros_like(words)
        level = CountLevel.from_entries(Block(root_rows, words, frequencies), 1)
        return cls((level,), (), root_rows)

    def extend(self, entries: Block, thread_count: int) -> KneserNeyModel:
        """Return the model of the next order, given the `entries` of its top level."""
        below = self.count_levels[-1]
        suffixes = entries.w2
        if len(self.count_levels) > 1:
            suffix_rows = self.top_suffixes.take(entries.w1)
            suffixes = search_level(
                below.starts, below.entries.w2, suffix_rows, entries.w2, thread_count
            )
        if suffixes.min(initial=0) < 0:
            raise InvalidValueError("the suffix of an n-gram is missing from the order below")
        # An n-gram's continuation count is the number of distinct words that precede it.
        continuation_level = below.smooth_counts(count_occurrences(suffixes, below.entries.size))
        return KneserNeyModel(
            (*self.count_levels, CountLevel.from_entries(entries, below.entries.size)),
            (*self.lower_levels, continuation_level),
            suffixes,
        )

    @cached_property
    def levels(self) -> tuple[SmoothedLevel, ...]:
        top = self.count_levels[-1]
        return *self.lower_levels, top.smooth_counts(top.entries.counts)

    @cached_property
    def unigram_probabilities(self) -> FloatArray:
        level = self.levels[0]
        return level.masses + level.backoffs[0] / len(level.masses)

    def find_rows(self, text: ModelText, thread_count: int = 1) -> Int32Array:
        """Return each position's row at the levels from 2 up, or -1: (tokens, order - 1)."""
        rows = np.empty((len(text.ids), len(self.levels) - 1), np.int32)
        entries = text.ids
        for column, level in enumerate(self.levels[1:]):
            rows[:, column] = text.shift_within_documents(entries)
            if level is not self.levels[-1]:
                entries = level.find_entries(rows[:, column], text.ids, thread_count)
        return rows

    def compute_probabilities(
        self, rows: Int32Array, words: Int32Array, thread_count: int = 1
    ) -> FloatArray:
        """Return the probability of each of `words` in its `rows`, as `find_rows` gives them."""
        probabilities = self.unigram_probabilities.take(words)
        for level, level_rows in zip(self.levels[1:], rows.T, strict=True):
            entries = level.find_entries(level_rows, words, thread_count)
            probabilities = level.interpolate_probabilities(level_rows, entries, probabilities)
        return probabilities

    def compute_distribution(self, history: Int32Array) -> tuple[Int32Array, FloatArray]:
        """Return the rows after `history`, and the probability of every word there."""
        context = history[max(len(history) - len(self.lower_levels), 0) :]
        rows = self.find_rows(ModelText.from_document(np.append(context, np.int32(0))))[-1]
        words = self.levels[0].words
        repeated_rows = np.broadcast_to(rows, (len(words), len(rows)))
        return rows, self.compute_probabilities(repeated_rows, words)


def iter_models(
    text: ModelText, code_count: int, max_order: int, resources: Resources
) -> Iterator[KneserNeyModel]:
    """Yield the models of `text` from order 1 to `max_order`. They share their lower levels."""
    if len(text.ids) > MAX_TOKEN_COUNT:
        raise InvalidValueError(
            f"a Kneser-Ney model takes at most {MAX_TOKEN_COUNT:,} tokens, not "
            f"{len(text.ids):,}; train on a part of the corpus"
        )
    frequencies = count_occurrences(text.ids, code_count)
    model = KneserNeyModel.from_frequencies(frequencies)
    yield model
    sequence = text.to_store(code_count).open_sequence(resources)
    context_keys: tuple[Int32Array, ...] = (np.arange(code_count, dtype=np.int32),)
    for order in range(2, max_order + 1):
        counter = NgramCounter(sequence, tuple(range(order)), resources, (0, len(text.ids)))
        ngrams = Block.concatenate(counter.collect_blocks(), key_count=order)
        rows = np.empty(ngrams.size, np.int32)
        ngram_trie.find_contexts(context_keys, ngrams.keys[:-1], rows)
        context_keys = ngrams.keys
        model = model.extend(Block(rows, ngrams.keys[-1], ngrams.counts), resources.threads)
        yield model


def train_model(
    text: ModelText, code_count: int, order: int, resources: Resources
) -> KneserNeyModel:
    """Return the model of `text` of the given order."""
    *_, model = iter_models(text, code_count, order, resources)
    return model
