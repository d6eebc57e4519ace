"""Boolean window counts and topic coherence with NumPy and SciPy.

A word's windows are merged into runs. The runs' boundaries divide the windows into segments of
equal content, so the counts are one sparse product, weighted by the segments' lengths.
"""

import numpy as np
from scipy import sparse

from fastcount.analysis.coherence_measures import MEASURES


def get_offsets(tokens):
    return np.array([0, len(tokens.ids)]) if tokens.offsets is None else tokens.offsets


def count_all_windows(tokens, window_size):
    lengths = np.diff(get_offsets(tokens))
    return len(lengths) if window_size is None else np.maximum(lengths - window_size + 1, 1).sum()


def find_occurrences(tokens, words):
    """Return the position, the index in `words` and the document of each occurrence."""
    dtype = np.int16 if len(words) < 2**15 else np.int32  # NumPy sorts int16 by radix
    columns = np.full(max(tokens.ids.max(), words.max()) + 1, -1, dtype)
    columns[words] = np.arange(len(words))
    token_columns = columns.take(tokens.ids)
    positions = np.flatnonzero(token_columns >= 0)
    offsets = get_offsets(tokens)
    if len(offsets) < len(positions):
        occurrence_counts = np.diff(np.searchsorted(positions, offsets))
        documents = np.arange(len(offsets) - 1).repeat(occurrence_counts)
    else:
        documents = np.searchsorted(offsets, positions, "right") - 1
    return positions, token_columns[positions], documents


def find_runs(tokens, words, window_size):
    """Return the first window, the end and the column of each run, sorted by column."""
    positions, columns, documents = find_occurrences(tokens, words)
    offsets = get_offsets(tokens)
    document_starts = offsets[documents]
    last_windows = np.maximum(offsets[documents + 1] - window_size, document_starts)
    order = np.argsort(columns, kind="stable")
    begins = np.maximum(positions - window_size + 1, document_starts)[order]
    ends = (np.minimum(positions, last_windows) + 1)[order]
    columns = columns[order]
    is_first = np.ones(len(order), bool)
    is_first[1:] = (begins[1:] > ends[:-1]) | (columns[1:] != columns[:-1])
    return begins[is_first], ends[np.roll(is_first, -1)], columns[is_first]


def concatenate_ranges(starts, lengths):
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)


def multiply_runs(begins, ends, run_counts):
    """Return the windows that each pair of columns shares. Column c has `run_counts[c]` runs."""
    boundaries = np.concatenate([begins, ends])
    order = np.argsort(boundaries, kind="stable")
    gaps = np.diff(boundaries[order], prepend=-1)
    segments = np.empty(len(order), np.int64)
    segments[order] = np.cumsum(gaps > 0) - 1
    segment_lengths = gaps[gaps > 0][1:]
    first_segments, end_segments = np.split(segments, 2)
    segment_counts = end_segments - first_segments
    indices = concatenate_ranges(first_segments, segment_counts).astype(np.int32)
    run_offsets = np.cumulative_sum(run_counts, include_initial=True)
    pointers = np.cumulative_sum(segment_counts, include_initial=True)[run_offsets]
    structure = indices, pointers.astype(np.int32)
    shape = len(run_counts), len(segment_lengths)
    weighted = sparse.csr_array((segment_lengths.astype(np.int32)[indices], *structure), shape)
    return weighted @ sparse.csr_array((np.ones(len(indices), np.int32), *structure), shape).T


def build_document_matrix(tokens, words):
    """Return a boolean matrix of words by documents."""
    _, columns, documents = find_occurrences(tokens, words)
    shape = len(words), len(get_offsets(tokens)) - 1
    matrix = sparse.csr_array((np.ones(len(columns), np.int32), (columns, documents)), shape)
    matrix.data[:] = 1
    return matrix


def count_word_pairs(tokens, words, window_size):
    """Return the sparse table of `words`, with each word's own windows on the diagonal."""
    if window_size is None:
        matrix = build_document_matrix(tokens, words)
        return matrix @ matrix.T
    begins, ends, columns = find_runs(tokens, words, window_size)
    return multiply_runs(begins, ends, np.bincount(columns, minlength=len(words)))


def count_by_full_product(tokens, words, members, window_size):
    table = count_word_pairs(tokens, words, window_size).toarray()
    return table[members[:, :, None], members[:, None, :]]


def count_by_block_product(tokens, words, members, window_size):
    """Give each topic its own copy of the windows, so that only its own pairs are counted."""
    topic_count, topic_length = members.shape
    topics = np.arange(topic_count).repeat(topic_length)
    if window_size is None:
        matrix = build_document_matrix(tokens, words)[members.ravel()]
        document_count = matrix.shape[1]
        indices = matrix.indices + (topics * document_count).repeat(np.diff(matrix.indptr))
        shape = members.size, topic_count * document_count
        matrix = sparse.csr_array((matrix.data, indices.astype(np.int32), matrix.indptr), shape)
        product = matrix @ matrix.T
    else:
        begins, ends, columns = find_runs(tokens, words, window_size)
        word_offsets = np.searchsorted(columns, np.arange(len(words) + 1, dtype=np.int16))
        run_counts = np.diff(word_offsets)[members.ravel()]
        runs = concatenate_ranges(word_offsets[members.ravel()], run_counts)
        shifts = (topics * len(tokens.ids)).repeat(run_counts)
        product = multiply_runs(begins[runs] + shifts, ends[runs] + shifts, run_counts)
    entries = product.tocoo()
    counts = np.zeros((members.size, topic_length), np.int64)
    counts[entries.row, entries.col % topic_length] = entries.data
    return counts.reshape(topic_count, topic_length, topic_length)


def compute_coherence(tokens, topics, measure, count_topics):
    """Score an array of topics, whose words all occur, with one of the two products."""
    compute_scores, window_size = MEASURES[measure]
    words, members = np.unique(topics, return_inverse=True)
    counts = count_topics(tokens, words, members, window_size)
    return compute_scores(counts / count_all_windows(tokens, window_size))
