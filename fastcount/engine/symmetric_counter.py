"""Counts a symmetric window at its positive distances, and adds that table to its transpose.

This pays where the pairs far outnumber the distinct pairs, as they do in a large corpus.
"""

import functools
import itertools
import operator
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastcount._native import layout, strings, transposition
from fastcount.engine import tasks
from fastcount.engine.block import Block
from fastcount.engine.pair_counter import PairCounter
from fastcount.engine.row_counter import RowCounter
from fastcount.engine.thread_tables import accumulate_tables
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.batching import batch_by_size
from fastcount.runtime.parallel import parallel_map

MIN_PAIRS_PER_ENTRY = 7  # adding the transpose costs about as much for an entry
BYTES_PER_ENTRY = 32  # in the table and in its transpose
TABLE_FRACTION = 0.5  # of the memory budget


class _RowRange(NamedTuple):
    """Rows from `first_row`, whose entries `starts` delimits in `block`."""

    first_row: int
    starts: Int64Array
    block: Block
    max_entry_count: int


def estimate_entry_count(frequencies: Int64Array, pair_count: int) -> float:
    """Return the expected number of distinct pairs of independent words. Text has fewer."""
    used = frequencies[frequencies > 0]
    classes = np.frexp(used)[1]  # frequencies within a factor of two
    word_counts = np.bincount(classes)
    probabilities = np.bincount(classes, used) / np.maximum(word_counts * used.sum(), 1)
    occurrence_chances = -np.expm1(-pair_count * np.outer(probabilities, probabilities))
    return float((np.outer(word_counts, word_counts) * occurrence_chances).sum())


class SymmetricCounter(PairCounter):
    """Leaves the job to `fallback` if the table of the positive distances is too large.

    That is predicted from the word frequencies, and checked before any block is produced.
    """

    def __init__(self, fallback: RowCounter) -> None:
        self.job, self.strategy, self._fallback = fallback.job, fallback.strategy, fallback
        resources = self.job.resources
        table_bytes = int(resources.memory * TABLE_FRACTION)
        half_job = self.job.drop_negative_distances()
        self._half = RowCounter(replace(half_job, resources=resources.reserve_memory(table_bytes)))
        self._max_entry_count = table_bytes // BYTES_PER_ENTRY

    def get_frequencies(self) -> Int64Array | None:
        return self._half.get_frequencies()

    def measure_frequencies(self) -> Int64Array:
        return self._half.measure_frequencies()

    def _count[Result](self, consume: Callable[[Block], Result], keep: bool) -> Iterator[Result]:
        pair_count = self._half.job.slot_count
        expected_count = estimate_entry_count(self.measure_frequencies(), pair_count)
        is_promising = expected_count <= min(
            pair_count / MIN_PAIRS_PER_ENTRY, self._max_entry_count
        )
        blocks = self._collect_half() if is_promising else None
        if blocks is None:
            yield from self._fallback.run(consume, keep)
        elif blocks:
            yield from self._add_transpose(blocks, consume, keep)

    def _collect_half(self) -> list[Block] | None:
        """Return the non-empty blocks of the positive distances, or None if they do not fit."""
        arenas = tasks.create_arena_pool(self._max_entry_count, self._half.plan, keep=True)

        def copy_block(block: Block) -> Block:
            with arenas.borrow() as arena:
                return arena.store_copy(block)

        blocks, entry_count = [], 0
        for block in self._half.run(copy_block):
            entry_count += block.size
            if entry_count > self._max_entry_count:
                return None
            if block.size:
                blocks.append(block)
        return blocks

    def _transpose_blocks(self, blocks: list[Block]) -> tuple[Int64Array, Int64Array]:
        """Return the start of each row of the transpose, and its (w2, count) entries."""
        thread_count = self._half.gatherer_count
        entry_count = sum(block.size for block in blocks)
        partitions = list(batch_by_size(blocks, lambda b: b.size, -(-entry_count // thread_count)))
        cursors = np.zeros((len(partitions) + 1, self.job.sequence.code_count), np.int64)
        transposed = arrays.allocate_pooled(2 * entry_count, np.int64).reshape(-1, 2)

        def visit_blocks(visit: Callable[[int, Block], None]) -> None:
            """Visit a block of each partition at a time, which keeps the tasks short."""
            for step in range(max(map(len, partitions))):
                visits = [
                    functools.partial(visit, index, partition[step])
                    for index, partition in enumerate(partitions)
                    if step < len(partition)
                ]
                parallel_map(operator.call, visits, thread_count)

        visit_blocks(lambda index, block: strings.add_frequencies(block.w2, cursors[index + 1]))
        accumulate_tables(cursors, thread_count)
        row_starts = arrays.compute_offsets(cursors[-1])
        cursors += row_starts[:-1]
        visit_blocks(
            lambda index, block: transposition.scatter_entries(
                block.w1, block.w2, block.counts, cursors[index], transposed
            )
        )
        return row_starts, transposed

    def _iter_row_ranges(
        self, blocks: list[Block], transposed_starts: Int64Array
    ) -> Iterator[_RowRange]:
        """Divide all rows into ranges whose sums fit in a block."""
        first_rows = [0, *(int(block.w1[0]) for block in blocks[1:]), len(transposed_starts) - 1]
        for block, (low, high) in zip(blocks, itertools.pairwise(first_rows), strict=True):
            starts = block.find_row_start(np.arange(low, high + 1))
            sizes = np.diff(starts + transposed_starts[low : high + 1])
            ranges = layout.partition_rows(sizes, 0, len(sizes), 1, self._half.plan.block_entries)
            for first, last, entry_count, _ in ranges:
                yield _RowRange(low + first, starts[first : last + 1], block, entry_count)

    def _add_transpose[Result](
        self, blocks: list[Block], consume: Callable[[Block], Result], keep: bool
    ) -> Iterator[Result]:
        plan = self._half.plan
        transposed_starts, transposed = self._transpose_blocks(blocks)
        arenas = tasks.create_arena_pool(2 * len(transposed), plan, keep)

        def add_rows(rows: _RowRange) -> Result:
            with arenas.borrow() as arena:
                output = arena.reserve(rows.max_entry_count)
                entry_count = transposition.add_transposed_rows(
                    rows.first_row,
                    rows.starts,
                    rows.block.w2,
                    rows.block.counts,
                    transposed_starts[rows.first_row :],
                    transposed,
                    *output,
                )
                if keep:
                    arena.commit(entry_count)
                return consume(output.take(slice(entry_count)))

        row_ranges = self._iter_row_ranges(blocks, transposed_starts)
        with self.job.resources.track_progress("Transposing", 2 * len(transposed)) as progress:
            yield from tasks.run_tasks(
                add_rows,
                row_ranges,
                plan,
                keep,
                lambda rows: progress.advance(rows.max_entry_count),
            )
