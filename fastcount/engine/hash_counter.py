"""Counts pairs in one pass, in hash tables that hold every distinct pair.

This replaces many passes when the pairs exceed the memory budget and the distinct pairs do not.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NoReturn, Self

from fastcount._native.accumulator import OUTPUT_PADDING
from fastcount._native.pair_hash_table import PairHashTable
from fastcount.engine.block import Block
from fastcount.engine.executor import GatheredRows
from fastcount.engine.pair_counter import PairCounter
from fastcount.engine.row_counter import RowCounter
from fastcount.engine.tile_layout import KEY_BYTES, TileLayout
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_imap
from fastcount.runtime.progress import Progress

BUFFER_FRACTION = 0.25  # of the memory for keys; the tables get the rest
TILE_COUNT = 1024
MIN_TABLE_BYTES_PER_TILE = 4096
# The number of distinct pairs in text grows at least as fast as the square root of its length.
MAX_GROWTH_EXPONENT = 0.5


class _TablesTooLargeError(Exception):
    """The hash tables exceed their share of the budget, or are predicted to."""


class OnePassHashCounter(PairCounter):
    """Partitions each chunk of the span into tiles, and adds each tile to its own hash table.

    If the tables outgrow the budget, they are discarded and `fallback` counts the job. No block
    has been produced by then. The job must support packed keys.
    """

    def __init__(self, fallback: RowCounter) -> None:
        self.job, self.strategy = fallback.job, "hash"
        self._fallback, self._uses_fallback = fallback, False
        plan = self.job.plan_memory("tiles", KEY_BYTES)
        min_slots = self.job.stride * plan.thread_count
        buffer_slots = max(int(plan.buffer_slots * BUFFER_FRACTION), min_slots)
        self._max_table_bytes = (plan.buffer_slots - buffer_slots) * KEY_BYTES
        # The tables' size is checked after each task. The memory of the blocks, which is unused
        # until the end, covers their growth within a task.
        self._plan = plan._replace(
            buffer_slots=buffer_slots, max_row_slots=buffer_slots, max_task_slots=plan.block_entries
        )

    def with_distances(self, distances: Int64Array) -> Self:
        counter = super().with_distances(distances)
        counter._fallback = self._fallback.with_distances(distances)
        return counter

    def _count[Result](self, consume: Callable[[Block], Result], keep: bool) -> Iterator[Result]:
        if not self._uses_fallback:
            tile_count = min(max(self._max_table_bytes // MIN_TABLE_BYTES_PER_TILE, 1), TILE_COUNT)
            layout = TileLayout.from_job(self.job, tile_count)
            table = self._fill_table(layout)
            if table is not None:
                yield from self._drain_table(table, layout.tile_count, consume)
                return
            self._uses_fallback, self.strategy = True, self._fallback.strategy
        yield from self._fallback.run(consume, keep)

    def _fill_table(self, layout: TileLayout) -> PairHashTable | None:
        """Return the table of all pairs, or None if it does not fit."""
        job, table = self.job, PairHashTable(layout.first_rows, layout.shift)
        buffer = arrays.allocate_pooled(self._plan.buffer_slots, f"u{KEY_BYTES}")
        previous_size = None
        try:
            with job.resources.track_progress("Hashing", job.token_count) as progress:
                for start, stop in iter_chunk_ranges(*job.span, len(buffer) // job.stride):
                    self._add_chunk(table, layout, (start, stop), buffer)
                    progress.advance(stop - start)
                    previous_size = self._check_growth(table, stop - job.span[0], previous_size)
        except _TablesTooLargeError:
            return None
        return table

    def _add_chunk(
        self, table: PairHashTable, layout: TileLayout, span: tuple[int, int], buffer: IntegerArray
    ) -> None:
        def add_tiles(tiles: GatheredRows) -> None:
            table.add_tiles(tiles.slots, tiles.sizes, self.job.stride, tiles.first_row)
            if table.get_total_size()[1] > self._max_table_bytes:
                raise _TablesTooLargeError

        def reject_long_tile(tile: int, buffer: IntegerArray) -> NoReturn:
            raise AssertionError(f"tile {tile} exceeds a buffer that holds its whole chunk")

        no_progress = Progress(False, "", 1)
        executor = layout.create_executor(replace(self.job, span=span), self._plan, no_progress)
        sizes = executor.measure_rows()
        self.job.validate_gap_counts(sizes[-1:, layout.tile_count])
        for _ in executor.map_rows(sizes, add_tiles, reject_long_tile, True, buffer):
            pass

    def _check_growth(
        self, table: PairHashTable, token_count: int, previous_size: tuple[int, int] | None
    ) -> tuple[int, int]:
        """Raise if the growth so far predicts an overflow. Return the tokens and entries so far."""
        entry_count, byte_count = table.get_total_size()
        if previous_size is not None and previous_size[1]:
            previous_tokens, previous_entries = previous_size
            exponent = math.log(entry_count / previous_entries, token_count / previous_tokens)
            growth = (self.job.token_count / token_count) ** min(exponent, MAX_GROWTH_EXPONENT)
            if byte_count * growth > self._max_table_bytes:
                raise _TablesTooLargeError
        return token_count, entry_count

    def _drain_table[Result](
        self, table: PairHashTable, tile_count: int, consume: Callable[[Block], Result]
    ) -> Iterator[Result]:
        def drain_tile(tile: int) -> Result:
            block = Block.allocate(table.get_entry_count(tile) + OUTPUT_PADDING)
            return consume(block.take(slice(table.drain_tile(tile, *block))))

        entry_counts = [table.get_entry_count(tile) for tile in range(tile_count)]
        entries_in_flight = self._plan.block_entries * self._plan.thread_count
        affordable_threads = entries_in_flight // max([*entry_counts, 1])
        thread_count = min(max(affordable_threads, 1), self._plan.thread_count)
        tiles = [tile for tile, entry_count in enumerate(entry_counts) if entry_count]
        return parallel_imap(drain_tile, tiles, thread_count)
