"""Random access to the entries of sorted blocks."""

from collections.abc import Sequence

import numpy as np

from fastcount._native import blocks as kernels
from fastcount.engine.block import Block
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_map

QUERIES_PER_TASK = 1 << 17


def search_entries(
    columns: Sequence[Int32Array],
    starts: Int64Array,
    stops: Int64Array,
    queries: Sequence[Int32Array],
) -> Int64Array:
    """Return the index of each row of `queries` among the sorted rows of `columns`, or -1.

    Query i is searched for between `starts[i]` and `stops[i]`.
    """
    for number, (column, codes) in enumerate(zip(columns, queries, strict=True), 1):
        upper_bounds = np.empty(len(codes), np.int64)
        kernels.find_upper_bounds(column, starts, stops, codes, upper_bounds)
        if number == len(columns):
            last = upper_bounds - 1
            return np.where((last >= starts) & (column.take(last) == codes), last, -1)
        lower_bounds = np.empty(len(codes), np.int64)
        kernels.find_upper_bounds(column, starts, upper_bounds, codes - 1, lower_bounds)
        starts, stops = lower_bounds, upper_bounds
    return np.where(starts < stops, starts, -1)


class BlockIndex:
    """For each w1, its block and the range of its entries there. Code -1 has an empty range."""

    def __init__(self, blocks: list[Block], code_count: int) -> None:
        self._blocks = blocks
        self.has_context_counts = blocks[0].context_counts is not None
        self._block_numbers = np.zeros(code_count + 1, np.min_scalar_type(len(blocks)))
        self._starts, self._stops = np.zeros((2, code_count + 1), np.int64)
        for number, block in enumerate(blocks):
            if block.size:
                first, stop = int(block.w1[0]), int(block.w1[-1]) + 1
                bounds = block.find_row_start(np.arange(first, stop + 1))
                self._block_numbers[first:stop] = number
                self._starts[first:stop], self._stops[first:stop] = bounds[:-1], bounds[1:]

    def find_entries(self, keys: Sequence[Int32Array], thread_count: int) -> Block:
        """Return an entry for each row of `keys`, with count 0 if the blocks have none."""
        query_count, first_block = len(keys[0]), self._blocks[0]
        counts = np.zeros(query_count, first_block.counts.dtype)
        context_counts = np.zeros(query_count, np.int64) if self.has_context_counts else None

        def search_block(block: Block, queries: Int64Array) -> None:
            rows = keys[0][queries]
            other_keys = [codes[queries] for codes in keys[1:]]
            found = search_entries(
                block.keys[1:], self._starts[rows], self._stops[rows], other_keys
            )
            counts[queries] = np.where(found >= 0, block.counts.take(found), 0)
            if context_counts is not None and block.context_counts is not None:
                context_counts[queries] = np.where(found >= 0, block.context_counts.take(found), 0)

        def search_range(span: tuple[int, int]) -> None:
            numbers = self._block_numbers.take(keys[0][slice(*span)])
            order = np.argsort(numbers, kind="stable")
            for group in np.split(order, arrays.find_run_starts(numbers[order])[1:]):
                search_block(self._blocks[numbers[group[0]]], group + span[0])

        if first_block.size:
            parallel_map(
                search_range, iter_chunk_ranges(0, query_count, QUERIES_PER_TASK), thread_count
            )
        return Block(*keys, counts, context_counts=context_counts)
