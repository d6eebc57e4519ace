"""Adds the tables of all spans into one table for each range of keys."""

import itertools
import sys
from collections.abc import Sequence

import numpy as np
from dask.delayed import Delayed

from fastcount.cluster import graph
from fastcount.corpus.codebook import Codebook
from fastcount.engine.block import Block
from fastcount.runtime.resources import Resources
from fastcount.table.modes import NgramOffsets
from fastcount.table.row_merger import RowMerger
from fastcount.table.source import TableMetadata

type KeyPrefix = tuple[int, ...]  # the leading codes of a key


def shuffle_tables(tables: Sequence[Delayed], split_keys: Sequence[KeyPrefix]) -> list[Delayed]:
    """Return the sum of `tables` as `len(split_keys) + 1` blocks, divided before each split key.

    Each stage divides every table into a few slices and adds as many slices of different tables.
    Blocks therefore keep their size, and there are O(tables x log(ranges)) tasks.
    """
    return _shuffle_ranges(tables, [None, *split_keys, None])


def _shuffle_ranges(tables: Sequence[Delayed], bounds: Sequence[KeyPrefix | None]) -> list[Delayed]:
    range_count = len(bounds) - 1
    if range_count == 1:
        return [graph.reduce_tree(add_blocks, tables)]
    slice_count = min(range_count, graph.MAX_FAN_IN)
    indices = [range_count * number // slice_count for number in range(slice_count + 1)]
    sums = []
    for first, last in itertools.pairwise(indices):
        slices = [
            graph.create_task(_copy_key_range, table, bounds[first], bounds[last])
            for table in tables
        ]
        partial_sums = graph.combine_batches(add_blocks, slices, slice_count)
        sums += _shuffle_ranges(partial_sums, bounds[first : last + 1])
    return sums


def _copy_key_range(block: Block, low: KeyPrefix | None, high: KeyPrefix | None) -> Block:
    start = 0 if low is None else _find_lower_bound(block, low)
    stop = block.size if high is None else _find_lower_bound(block, high)
    return block.take(slice(start, stop)).copy()


def _find_lower_bound(block: Block, prefix: KeyPrefix) -> int:
    """Return the index of the first entry whose key is not below `prefix`."""
    start, stop = 0, block.size
    for column, code in zip(block.keys, map(np.int32, prefix), strict=False):
        codes = column[start:stop]
        stop = start + int(codes.searchsorted(code, "right"))
        start += int(codes.searchsorted(code, "left"))
    return start


def add_blocks(*blocks: Block) -> Block:
    """Return the sum of sorted blocks of integer counts that share a codebook."""
    operands = [block for block in blocks if block.size] or [blocks[0]]
    if len(operands) == 1:
        return operands[0]
    code_count = max(int(column.max()) for block in operands for column in block.keys) + 1
    mode = NgramOffsets(tuple(range(len(operands[0].keys))))  # the merger reads only the key count
    merger = RowMerger(
        [[block] for block in operands],
        [np.arange(code_count, dtype=np.int32)] * len(operands),
        TableMetadata(Codebook(code_count), mode),
        scale=None,
        resources=Resources(1, sys.maxsize),  # the graph already bounds the size of the blocks
    )
    return Block.concatenate(merger.merge_segments(*task)[0] for task in merger.tasks)
