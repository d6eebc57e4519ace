"""Blocks of sorted table entries, in which all counts leave the engine."""

from collections.abc import Callable, Iterable, Iterator
from typing import overload

import numpy as np
from numpy.typing import DTypeLike

from fastcount._native import blocks
from fastcount._native.accumulator import OUTPUT_PADDING
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Array, CountArray, Int32Array, Int64Array, IntegerArray
from fastcount.runtime.parallel import iter_chunk_ranges

ALIGNMENT_ENTRIES = 16  # a cache line of keys
# Relative. Weights such as 1/3 are rounded, so their sum can fall just short of an exact threshold.
WEIGHTED_COUNT_TOLERANCE = 1e-10


class Block:
    """Table entries, sorted by their key columns: `Block(w1, ..., wn, counts)`.

    Keys are int32 codes. A row is the set of entries with one w1, and never spans two blocks.
    Iteration yields the key columns, then the counts. For n-grams, `context_counts` may give each
    entry the sum of the unfiltered entries that share all its keys but the last.
    """

    __slots__ = ("context_counts", "counts", "keys")

    def __init__(self, *columns: Array, context_counts: Int64Array | None = None) -> None:
        self.keys: tuple[Int32Array, ...] = columns[:-1]
        self.counts: CountArray = columns[-1]
        self.context_counts = context_counts

    def __iter__(self) -> Iterator[Array]:
        return iter((*self.keys, self.counts))

    @property
    def w1(self) -> Int32Array:
        return self.keys[0]

    @property
    def w2(self) -> Int32Array:
        return self.keys[1]

    def with_counts(self, counts: CountArray) -> Block:
        return Block(*self.keys, counts, context_counts=self.context_counts)

    @classmethod
    def allocate(
        cls,
        entry_count: int,
        dtype: DTypeLike = np.int64,
        allocator: Callable[[int, DTypeLike], Array] = np.empty,
        key_count: int = 2,
    ) -> Block:
        keys = [allocator(entry_count, np.int32) for _ in range(key_count)]
        return cls(*keys, allocator(entry_count, dtype))

    @classmethod
    def concatenate(
        cls, parts: Iterable[Block], dtype: DTypeLike = np.int64, key_count: int = 2
    ) -> Block:
        """Join blocks in order. `dtype` and `key_count` apply if `parts` is empty."""
        blocks = list(parts) or [cls.allocate(0, dtype, key_count=key_count)]
        columns = map(np.concatenate, zip(*blocks, strict=True))
        contexts = [block.context_counts for block in blocks if block.context_counts is not None]
        return cls(*columns, context_counts=np.concatenate(contexts) if contexts else None)

    @classmethod
    def from_unsorted(
        cls, w1: IntegerArray, w2: IntegerArray, weights: CountArray | None = None
    ) -> Block:
        """Sort pairs, and sum the `weights` of equal ones. By default each weight is 1."""
        keys = w1.astype(np.int64)
        keys <<= 32
        keys |= w2
        counts: CountArray
        if weights is None:
            keys.sort()
            starts = arrays.find_run_starts(keys)
            counts = np.diff(starts, append=len(keys))
        else:
            order = np.argsort(keys, kind="stable")  # fast on the sorted runs of a merge
            keys = keys[order]
            starts = arrays.find_run_starts(keys)
            counts = np.add.reduceat(weights[order], starts) if len(keys) else weights
        keys = keys[starts]
        return cls((keys >> 32).astype(np.int32), keys.astype(np.int32), counts)

    @property
    def size(self) -> int:
        return len(self.counts)

    def take(self, indices: Array | slice) -> Block:
        contexts = None if self.context_counts is None else self.context_counts[indices]
        return Block(*[column[indices] for column in self], context_counts=contexts)

    def copy(self) -> Block:
        contexts = None if self.context_counts is None else self.context_counts.copy()
        return Block(*[column.copy() for column in self], context_counts=contexts)

    def iter_slices(self, max_entries: int) -> Iterator[Block]:
        """Yield views of at most `max_entries` entries. They may divide a row."""
        ranges = iter_chunk_ranges(0, self.size, max_entries)
        return (self.take(slice(start, stop)) for start, stop in ranges)

    @overload
    def find_row_start(self, row: int) -> int: ...
    @overload
    def find_row_start(self, row: IntegerArray) -> Int64Array: ...
    def find_row_start(self, row: int | IntegerArray) -> int | Int64Array:
        """Return the index of the first entry whose w1 is at least `row`."""
        return np.searchsorted(self.w1, np.asarray(row, np.int32))

    def iter_row_aligned_slices(self, min_entries: int) -> Iterator[Block]:
        """Yield views that end at the first row boundary after `min_entries` entries."""
        start = 0
        while start < self.size:
            last_row = self.w1[min(start + min_entries, self.size) - 1]
            stop = int(np.searchsorted(self.w1, last_row, "right"))
            yield self.take(slice(start, stop))
            start = stop

    def filter_min_count(self, min_count: float) -> Block:
        """Return a copy of the entries whose count, up to rounding, is at least `min_count`."""
        if self.counts.dtype.kind == "f":
            min_count *= 1 - WEIGHTED_COUNT_TOLERANCE
        indices = np.empty(self.size, np.int64)
        return self.take(indices[: blocks.select_at_least(self.counts, min_count, indices)])


class BlockArena:
    """One thread's memory for blocks whose size is known only after they are counted.

    Committed blocks are contiguous, so pages that were reserved and not needed stay untouched.
    """

    def __init__(self, entry_count: int, pooled: bool, key_count: int = 2) -> None:
        self._entry_count, self._key_count = entry_count, key_count
        self._allocator = arrays.allocate_pooled if pooled else np.empty
        self._free = Block.allocate(0, key_count=key_count)

    def reserve(self, entry_count: int) -> Block:
        """Return an uninitialized block of at least `entry_count + OUTPUT_PADDING` entries."""
        if self._free.size < entry_count + OUTPUT_PADDING:
            capacity = max(entry_count, self._entry_count) + OUTPUT_PADDING
            self._free = Block.allocate(capacity, np.int64, self._allocator, self._key_count)
        return self._free

    def store_copy(self, block: Block) -> Block:
        """Return a committed copy of `block`."""
        copy = self.reserve(block.size).take(slice(block.size))
        for target, source in zip(copy, block, strict=True):
            target[:] = source
        self.commit(block.size)
        return copy

    def commit(self, entry_count: int) -> None:
        """Exclude the first `entry_count` entries of the reserved block from reuse."""
        aligned_count = entry_count + -entry_count % ALIGNMENT_ENTRIES
        self._free = self._free.take(slice(aligned_count, None))
