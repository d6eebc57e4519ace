"""Cache models: n-gram frequencies in the recent text, interpolated with the base model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastcount.analysis.model_text import ModelText
from fastcount.runtime.arrays import BoolArray, FloatArray, Int32Array, Int64Array, IntegerArray
from fastcount.runtime.parallel import iter_chunk_ranges


class Cache(NamedTuple):
    context_length: int
    window_tokens: int


MAX_WINDOW_TOKENS = 2500
MAX_CONTEXT_LENGTH = 2
CACHES = (
    Cache(0, 50),
    Cache(0, 400),
    Cache(0, MAX_WINDOW_TOKENS),
    Cache(1, MAX_WINDOW_TOKENS),
    Cache(2, MAX_WINDOW_TOKENS),
)
# The weights have a row for an empty history, one for a previous word that is not in the window,
# and two for each class of that word's count there: without a trigram context, and with one.
COUNT_CLASS_MINIMUMS = (1, 2, 5, 20)
MAX_ORDER_BY_ROW = (0, 1, *(2, 3) * len(COUNT_CLASS_MINIMUMS))
CHUNK_TOKENS = 1 << 14
EM_ITERATION_COUNT = 60


def _count_in_ranges(
    keys: Int64Array,
    is_valid: BoolArray,
    queries: Int64Array,
    starts: Int64Array,
    stops: Int64Array,
) -> Int64Array:
    """Return how often `queries[i]` is a valid key at the positions `starts[i]:stops[i]`."""
    length = len(keys)
    occurrences = np.sort((keys * length + np.arange(length))[is_valid])
    upper_bounds = occurrences.searchsorted(queries * length + stops)
    return upper_bounds - occurrences.searchsorted(queries * length + starts)


def _predict_words(
    text: ModelText, positions: Int64Array, words: IntegerArray
) -> tuple[FloatArray, Int64Array]:
    """Return each cache's probability of `words[i]` at `positions[i]`, and the weights' row."""
    ids, history_lengths = text.ids.astype(np.int64), text.compute_history_lengths()
    code_count = int(max(ids.max(), words.max())) + 1
    probabilities = []
    context_counts = np.zeros((MAX_CONTEXT_LENGTH + 1, len(positions)), np.int64)
    for context_length, window_tokens in CACHES:
        contexts = np.zeros(len(ids), np.int64)
        for distance in range(1, context_length + 1):
            extended = contexts * code_count + np.roll(ids, distance)
            contexts = np.unique(extended, return_inverse=True)[1]
        has_context = history_lengths >= context_length
        windows = positions - np.minimum(history_lengths[positions], window_tokens), positions
        totals = _count_in_ranges(contexts, has_context, contexts[positions], *windows)
        totals *= has_context[positions]
        ngrams, queries = contexts * code_count + ids, contexts[positions] * code_count + words
        counts = _count_in_ranges(ngrams, has_context, queries, *windows)
        probabilities.append(np.where(totals > 0, counts / np.maximum(totals, 1), 0.0))
        context_counts[context_length] = totals
    classes = np.searchsorted(COUNT_CLASS_MINIMUMS, context_counts[1], "right")
    rows = np.where(classes > 0, 2 * classes + (context_counts[2] > 0), context_counts[0] > 0)
    return np.array(probabilities), rows


def _iter_components(
    text: ModelText, base_probabilities: FloatArray
) -> Iterator[tuple[FloatArray, Int64Array]]:
    """For each chunk, yield the base model's and the caches' probabilities, and the rows."""
    for start, stop in iter_chunk_ranges(0, len(text.ids), CHUNK_TOKENS):
        first = max(start - MAX_WINDOW_TOKENS - MAX_CONTEXT_LENGTH, 0)
        positions = np.arange(start, stop) - first
        probabilities, rows = _predict_words(
            text.slice(first, stop), positions, text.ids[start:stop]
        )
        yield np.vstack([base_probabilities[start:stop], probabilities]), rows


def interpolate_tokens(
    weights: FloatArray, text: ModelText, base_probabilities: FloatArray
) -> FloatArray:
    """Return the interpolated probability of each token of `text`."""
    chunks = [
        (weights[rows].T * components).sum(axis=0)
        for components, rows in _iter_components(text, base_probabilities)
    ]
    return np.concatenate([np.empty(0), *chunks])


def interpolate_distribution(
    weights: FloatArray, history: Int32Array, base_probabilities: FloatArray
) -> FloatArray:
    """Return the interpolated probability of every word after `history`."""
    recent_history = history[-MAX_WINDOW_TOKENS - MAX_CONTEXT_LENGTH :]
    text = ModelText.from_document(np.append(recent_history, np.int32(0)))
    words = np.arange(len(base_probabilities))
    probabilities, rows = _predict_words(text, np.full(len(words), len(recent_history)), words)
    return weights[rows[0]] @ np.vstack([base_probabilities, probabilities])


def build_weight_mask() -> BoolArray:
    """Return which weights may be positive: a cache without a context would not sum to 1."""
    return np.array(
        [[True, *(cache.context_length < order for cache in CACHES)] for order in MAX_ORDER_BY_ROW]
    )


def fit_weights(text: ModelText, base_probabilities: FloatArray) -> FloatArray:
    """Return the interpolation weights that expectation maximization finds on `text`."""
    component_chunks, row_chunks = zip(*_iter_components(text, base_probabilities), strict=True)
    components, rows = np.concatenate(component_chunks, axis=1), np.concatenate(row_chunks)
    mask = build_weight_mask()
    weights = mask / mask.sum(axis=1, keepdims=True)
    for row, row_weights in enumerate(weights):
        row_components = components[:, rows == row]
        for _ in range(EM_ITERATION_COUNT):
            weighted = row_weights[:, None] * row_components
            row_weights[:] = (weighted / weighted.sum(axis=0)).sum(axis=1)
            row_weights[0] += 1  # the base model keeps some weight, so no probability is 0
            row_weights /= row_weights.sum()
    return weights
