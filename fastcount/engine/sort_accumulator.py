"""The `sort` strategy, a baseline: NumPy sorts packed keys, and runs of equal keys are counted."""

import numpy as np

from fastcount.engine.block import Block
from fastcount.runtime.arrays import Int64Array, IntegerArray


class SortAccumulator:
    """An `Accumulator` with the constructor of the native ones. It needs no scratch memory."""

    def __init__(
        self, code_count: int, width: int, weights: Int64Array | None, max_slots: int
    ) -> None:
        self._code_count, self._weights = code_count, weights

    def count_rows(
        self,
        slots: IntegerArray,
        sizes: IntegerArray,
        stride: int,
        first_row: int,
        *columns: IntegerArray,
    ) -> int:
        rows = np.arange(first_row, first_row + len(sizes), dtype=np.int32)
        w1 = np.repeat(rows, sizes.astype(np.int64) * stride)
        weights = None if self._weights is None else np.tile(self._weights, len(slots) // stride)
        block = Block.from_unsorted(w1, np.minimum(slots, self._code_count), weights)
        block = block.take(block.w2 < self._code_count)
        for target, source in zip(columns, block, strict=True):
            target[: block.size] = source
        return block.size
