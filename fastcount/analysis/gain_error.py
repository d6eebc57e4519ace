"""The two errors of a held-out gain: sampling the test corpus, and fitting the weights.

Nearby pairs are not independent, so the sampling unit is a segment: whole documents where they
are short enough, and otherwise a block of one document.
"""

import itertools
import math
from collections.abc import Iterable

import numpy as np

from fastcount._native.pair_values import PairValues
from fastcount.analysis.smoothed_bigram import COUNT_CLASS_COUNT, PairProbabilities
from fastcount.corpus.store import TokenStore
from fastcount.engine.block import Block
from fastcount.runtime import arrays
from fastcount.runtime.arrays import FloatArray, Int32Array, Int64Array, IntegerArray
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_map
from fastcount.runtime.resources import Resources

MAX_SEGMENT_COUNT = 64
MIN_SEGMENT_TOKENS = 128
MIN_CHUNK_TOKENS, MAX_CHUNK_TOKENS = 256, 1 << 16
MIN_TOKENS_PER_THREAD = 1 << 15
BYTES_PER_POSITION = 128  # of a chunk's temporary arrays
BYTES_PER_ENTRY = 112  # of the pending values, their hash table and headroom for the chunks


class SegmentSums:
    """Sums a value of each pair at `distance`, by the pair's segment and its count class."""

    def __init__(self, store: TokenStore, distance: int, resources: Resources) -> None:
        self._distance, self._resources = distance, resources
        self._sequence = store.open_sequence(resources)
        self._document_offsets = store.find_document_offsets(resources)
        self._segments = list(itertools.pairwise(_choose_segment_offsets(self._document_offsets)))
        self._sums = np.zeros((len(self._segments), COUNT_CLASS_COUNT))
        self._pair_counts = np.zeros(len(self._segments), np.int64)
        self._row_classes = np.zeros(self._sequence.code_count, np.uint8)
        self._pending_blocks: list[Block] = []
        self._pending_entry_count = 0

    def add_values(self, entries: Block, count_classes: IntegerArray, values: FloatArray) -> None:
        """Record the value of every distinct pair in the next range of rows."""
        self._row_classes[entries.w1] = count_classes
        self._pending_blocks.append(entries.with_counts(values))
        self._pending_entry_count += entries.size
        if self._pending_entry_count * BYTES_PER_ENTRY > self._resources.memory:
            self._scan_pending_rows()

    def compute_variances(self, by_class: bool) -> FloatArray | None:
        """Return the sampling variance of the total, or None if under two segments have pairs."""
        self._scan_pending_rows()
        segment_count = np.count_nonzero(self._pair_counts)
        if segment_count < 2:
            return None
        sums = self._sums if by_class else self._sums.sum(axis=1, keepdims=True)
        segment_shares = self._pair_counts / self._pair_counts.sum()
        residuals = sums - np.outer(segment_shares, sums.sum(axis=0))
        return segment_count / (segment_count - 1) * np.sum(residuals**2, axis=0)

    def _scan_pending_rows(self) -> None:
        blocks = [block for block in self._pending_blocks if block.size]
        values = PairValues(self._pending_entry_count)
        self._pending_blocks, self._pending_entry_count = [], 0
        if not blocks:
            return
        for block in blocks:
            values.set_values(block.w1, block.w2, block.counts)
        first_row, last_row = int(blocks[0].w1[0]), int(blocks[-1].w1[-1])
        useful_threads = max(self._sequence.length // MIN_TOKENS_PER_THREAD, 1)
        thread_count = min(self._resources.threads, useful_threads)
        chunk_tokens = self._resources.memory // (2 * BYTES_PER_POSITION * thread_count)
        chunk_tokens = min(max(chunk_tokens, MIN_CHUNK_TOKENS), MAX_CHUNK_TOKENS)

        def scan_segment(index: int) -> None:
            for start, stop in iter_chunk_ranges(*self._segments[index], chunk_tokens):
                w1, w2 = self._read_pairs(start, stop, first_row, last_row)
                pair_values = values.get_values(w1, w2)
                classes = self._row_classes.take(w1)
                self._sums[index] += np.bincount(classes, pair_values, COUNT_CLASS_COUNT)
                self._pair_counts[index] += len(pair_values)

        parallel_map(scan_segment, range(len(self._segments)), thread_count)

    def _read_pairs(
        self, start: int, stop: int, first_row: int, last_row: int
    ) -> tuple[Int32Array, Int32Array]:
        """Return the pairs of those rows whose w1 is at a position from `start` to `stop`."""
        distance, offsets = self._distance, self._document_offsets
        w1 = self._sequence.read(start, stop)
        w2 = self._sequence.read(start + distance, stop + distance)
        first_document = np.searchsorted(offsets, start, "right") - 1
        boundaries = offsets[first_document : np.searchsorted(offsets, stop) + 1]
        lengths = np.diff(boundaries.clip(start, stop))
        w2_positions = np.arange(start + distance, stop + distance)
        if distance > 0:
            is_pair = w2_positions < boundaries[1:].repeat(lengths)
        else:
            is_pair = w2_positions >= boundaries[:-1].repeat(lengths)
        is_pair &= (w1 >= first_row) & (w1 <= last_row) & (w2 < self._sequence.code_count)
        return w1[is_pair].astype(np.int32), w2[is_pair].astype(np.int32)


def estimate_fitting_error(
    batches: Iterable[PairProbabilities], weights: FloatArray, segment_sums: SegmentSums
) -> float:
    """Return the bits per pair by which noise in `weights` can move a gain.

    It is Takeuchi's penalty on the development pairs: for each fitted weight, the variance of the
    log-likelihood's derivative over its curvature. Without it, the small loss from overfitting at
    an uninformative distance would look significant.
    """
    curvatures, pair_count = np.zeros(COUNT_CLASS_COUNT), 0
    for batch in batches:
        entries, classes = batch.entries, batch.count_classes
        derivatives = (batch.bigram - batch.unigram) / batch.compute_mixture(weights)
        segment_sums.add_values(entries, classes, derivatives)
        curvatures += np.bincount(classes, entries.counts * derivatives**2, COUNT_CLASS_COUNT)
        pair_count += int(entries.counts.sum())
    variances = segment_sums.compute_variances(by_class=True)
    if variances is None:
        variances = curvatures  # as for independent pairs
    is_fitted = (weights > 0) & (curvatures > 0)
    penalty_nats = np.sum(variances[is_fitted] / curvatures[is_fitted])
    return float(penalty_nats / math.log(2) / max(pair_count, 1))


def _choose_segment_offsets(document_offsets: Int64Array) -> list[int]:
    """Divide the corpus evenly, and move each cut to a document boundary if one is near."""
    token_count = int(document_offsets[-1])
    segment_count = min(max(token_count // MIN_SEGMENT_TOKENS, 2), MAX_SEGMENT_COUNT)
    cuts = np.arange(segment_count + 1) * token_count // segment_count
    next_indices = np.searchsorted(document_offsets, cuts)
    next_boundaries = document_offsets[next_indices]
    previous_boundaries = document_offsets[np.maximum(next_indices - 1, 0)]
    is_next_nearer = next_boundaries - cuts <= cuts - previous_boundaries
    nearest = np.where(is_next_nearer, next_boundaries, previous_boundaries)
    is_near = np.abs(nearest - cuts) <= token_count // segment_count
    return arrays.compute_unique(np.where(is_near, nearest, cuts)).tolist()
