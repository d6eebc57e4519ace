"""Selection of the strongest entries. Ties go to the lower index or the lower codes."""

import itertools
import threading

import numpy as np

from fastcount._native import blocks as kernels
from fastcount.engine.block import Block
from fastcount.runtime.arrays import BoolArray, FloatArray, Int64Array

UNFILLED_CODE = np.iinfo(np.int32).max


def _find_contenders(strengths: FloatArray, n: int | None, threshold: float) -> Int64Array:
    """Return the indices of the `n` largest values and their ties, if they reach `threshold`."""
    if n and len(strengths) > n:
        threshold = max(threshold, np.partition(strengths, -n)[-n])
    return np.flatnonzero(strengths >= threshold)


def select_top_indices(strengths: FloatArray, n: int | None) -> Int64Array:
    """Return the indices of the `n` largest values, or of all if `n` is None, largest first."""
    contenders = _find_contenders(strengths, n, -np.inf)
    return contenders[np.argsort(-strengths[contenders], kind="stable")[:n]]


def _argsort_keys(block: Block) -> Int64Array:
    """Packing two key columns into one lets the stable sort merge the runs that were offered."""
    packed_columns = [
        columns[0].astype(np.int64) << 32 | columns[-1]
        for columns in itertools.batched(block.keys, 2, strict=False)
    ]
    return np.lexsort(packed_columns[::-1])


class TopK:
    """The `n` strongest entries that any thread offers; all of them if `n` is None.

    No entry weaker than `threshold` can be among them.
    """

    def __init__(self, n: int | None) -> None:
        self._n, self._lock = n, threading.Lock()
        self._blocks: list[Block] = []
        self._strengths: list[FloatArray] = []
        self._held_count = 0
        self.threshold = -np.inf

    def add_candidates(self, block: Block, strengths: FloatArray) -> None:
        """Consider entries whose keys have not been offered before."""
        contenders = _find_contenders(strengths, self._n, self.threshold)
        if not len(contenders):
            return
        with self._lock:
            self._blocks.append(block.take(contenders))
            self._strengths.append(strengths[contenders])
            self._held_count += len(contenders)
            # Waiting for half as many again keeps the total cost of truncating linear.
            if self._n and self._held_count >= self._n + len(self._strengths[0]) // 2:
                self._truncate()

    def _truncate(self) -> None:
        """Keep only the `n` strongest entries, as one block in order of keys."""
        entries, strengths = Block.concatenate(self._blocks), np.concatenate(self._strengths)
        order = _argsort_keys(entries)
        if self._n and len(order) >= self._n:
            self.threshold = np.partition(strengths, -self._n)[-self._n]
            ordered_strengths = strengths[order]
            is_kept = ordered_strengths > self.threshold
            ties = np.flatnonzero(ordered_strengths == self.threshold)
            is_kept[ties[: self._n - np.count_nonzero(is_kept)]] = True
            order = order[is_kept]
        self._blocks, self._strengths = [entries.take(order)], [strengths[order]]
        self._held_count = len(order)

    def get_entries(self) -> Block | None:
        """Return the entries, strongest first, or None if none was offered."""
        if not self._blocks:
            return None
        self._truncate()
        return self._blocks[0].take(select_top_indices(self._strengths[0], self._n))


class GroupedTopK:
    """The `per_group` strongest pairs that any thread offers, for each w2 in `eligible_mask`."""

    BYTES_PER_ENTRY = 20

    def __init__(self, eligible_mask: BoolArray, per_group: int) -> None:
        self._group_codes = np.flatnonzero(eligible_mask).astype(np.int32)
        self._group_by_code = np.cumsum(eligible_mask, dtype=np.int32) - np.int32(1)
        shape = len(self._group_codes), per_group
        self._strengths = np.full(shape, -np.inf)
        self._w1 = np.full(shape, UNFILLED_CODE, np.int32)
        self._counts = np.zeros(shape, np.int64)
        self._lock = threading.Lock()

    def add_candidates(self, block: Block, strengths: FloatArray) -> None:
        """Consider pairs with integer counts. Every w2 must be eligible."""
        groups = self._group_by_code.take(block.w2)
        with self._lock:
            kernels.insert_into_rankings(
                groups, strengths, block.w1, block.counts, self._strengths, self._w1, self._counts
            )

    def get_entries(self) -> Block:
        """Return the pairs in order of w2, strongest first within each."""
        filled = self._w1 != UNFILLED_CODE
        w2 = self._group_codes.repeat(filled.sum(axis=1))
        return Block(self._w1[filled], w2, self._counts[filled])
