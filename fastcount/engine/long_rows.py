"""Sums the partial counts of a row that is too long for the gather buffer."""

import threading

import numpy as np

from fastcount.engine.block import Block


class RowMerger:
    """Adds sorted blocks from any thread.

    They are merged whenever the pending entries outnumber the merged ones, so the memory is
    proportional to the result, and the time to the entries that were added.
    """

    def __init__(self, key_count: int) -> None:
        self._blocks = [Block.allocate(0, key_count=key_count)]
        self._pending_count = 0
        self._lock = threading.Lock()

    def add(self, block: Block) -> None:
        with self._lock:
            self._blocks.append(block.copy())
            self._pending_count += block.size
            if self._pending_count > self._blocks[0].size:
                self.merge_blocks()

    def merge_blocks(self) -> Block:
        """Return the sum of all blocks so far."""
        block = Block.concatenate(self._blocks)
        self._blocks.clear()
        if len(block.keys) == 2:
            block = Block.from_unsorted(*block)
        elif block.size:
            block = block.take(np.lexsort(block.keys[::-1]))
            is_first = np.zeros(block.size, bool)
            is_first[0] = True
            for column in block.keys:
                is_first[1:] |= column[1:] != column[:-1]
            starts = np.flatnonzero(is_first)
            block = block.take(starts).with_counts(np.add.reduceat(block.counts, starts))
        self._blocks, self._pending_count = [block], 0
        return block
