"""Counts a table in passes over a sequence, each for as many rows as the buffer holds.

A pass gathers the records of its rows into the buffer, grouped by row, and then counts ranges of
rows in parallel. Blocks are therefore produced in order, with no locks, merge or temporary files.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastcount._native import layout
from fastcount._native.code_sequence import CodeSequence
from fastcount.engine import tasks
from fastcount.engine.block import Block, BlockArena
from fastcount.engine.long_rows import RowMerger
from fastcount.engine.memory_plan import MemoryPlan
from fastcount.engine.partitions import RangeVisitor, scan_partitions
from fastcount.engine.protocols import Accumulator, Gatherer, TableShape
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT, drop_reserved_codes
from fastcount.engine.thread_tables import accumulate_tables
from fastcount.runtime import arrays
from fastcount.runtime.arrays import IntegerArray
from fastcount.runtime.parallel import ObjectPool, iter_chunk_ranges
from fastcount.runtime.progress import Progress

# Another pass costs a scan of the sequence; a larger buffer costs page faults and cache misses.
MIN_BUFFER_BYTES = 16 << 20
BUFFER_BYTES_PER_TOKEN = 8
# Fractions of a count's progress.
SIZING_PROGRESS, GATHER_PROGRESS, COUNT_PROGRESS = 0.05, 0.4, 0.55


type LongRowCounter[Result] = Callable[[int, IntegerArray], Iterable[Result]]


class GatheredRows(NamedTuple):
    """Consecutive rows in the buffer. Row `first_row + i` has `sizes[i]` records."""

    slots: IntegerArray
    sizes: IntegerArray
    first_row: int
    max_entry_count: int


@dataclass(frozen=True)
class CountExecutor:
    """Runs `gatherers`, at most `plan.thread_count` of them, each over a partition of `span`.

    `measure_rows` and `run` together advance `progress` by 1.
    """

    sequence: CodeSequence
    span: tuple[int, int]
    shape: TableShape
    gatherers: Sequence[Gatherer]
    plan: MemoryPlan
    progress: Progress

    @property
    def token_count(self) -> int:
        return self.span[1] - self.span[0]

    def scan_sequence(
        self,
        visit: RangeVisitor,
        progress_share: float,
        prepare: Callable[[int], object] | None = None,
    ) -> None:
        scan_partitions(
            visit,
            self.span,
            len(self.gatherers),
            self.shape.slots_per_position,
            self.progress,
            progress_share,
            prepare,
        )

    def measure_rows(self) -> IntegerArray:
        """Return the records of each row, by partition and cumulative over partitions.

        The shape is `(len(gatherers), row_count + RESERVED_CODE_COUNT)`, so `sizes[-1]` has the
        whole rows. The result is reusable while the span and the number of gatherers are the same.
        """
        dtype = np.uint32 if self.token_count < 2**31 else np.int64
        sizes = np.empty((len(self.gatherers), self.shape.row_count + RESERVED_CODE_COUNT), dtype)

        def measure_range(partition: int, start: int, stop: int) -> None:
            self.gatherers[partition].add_row_sizes(start, stop, sizes[partition])

        self.scan_sequence(
            measure_range, SIZING_PROGRESS, lambda partition: sizes[partition].fill(0)
        )
        accumulate_tables(sizes, self.plan.thread_count)
        return sizes

    def map_rows[Result](
        self,
        sizes: IntegerArray,
        count_rows: Callable[[GatheredRows], Result],
        count_long_row: LongRowCounter[Result],
        keep: bool = False,
        buffer: IntegerArray | None = None,
    ) -> Iterator[Result]:
        """Yield `count_rows(rows)` in row order, for the `sizes` that `measure_rows` returned.

        `count_rows` runs on any thread, and its slots stay valid until its result is yielded. A
        row of more than `plan.max_row_slots` is not gathered: `count_long_row(row, buffer)` gives
        its results and may overwrite the buffer. With `keep`, results are not streamed, so tasks
        are larger and a whole pass is counted at once. A nested count passes the outer `buffer`.
        """
        return _Passes(self, sizes, count_rows, keep).iter_results(count_long_row, buffer)

    def run[Result](
        self,
        sizes: IntegerArray,
        accumulators: ObjectPool[Accumulator],
        consume: Callable[[Block], Result],
        keep: bool = False,
        count_long_row: LongRowCounter[Result] | None = None,
    ) -> Iterator[Result]:
        """Yield `consume(block)` in row order, for the blocks that `accumulators` produce.

        `consume` runs on any thread. Unless `keep`, a block is valid only during that call. Long
        rows are counted in chunks of positions unless `count_long_row` is given.
        """
        shape, row_sizes = self.shape, drop_reserved_codes(sizes[-1])
        record_count = int(row_sizes.sum())
        max_entries = record_count * shape.stride // shape.slots_per_entry
        arenas = tasks.create_arena_pool(max_entries, self.plan, keep, shape.key_count)

        def count_into_arena(rows: GatheredRows, arena: BlockArena) -> Block:
            output = arena.reserve(rows.max_entry_count)
            with accumulators.borrow() as accumulator:
                entry_count = accumulator.count_rows(
                    rows.slots, rows.sizes, shape.stride, rows.first_row, *output
                )
            return output.take(slice(entry_count))

        def count_rows(rows: GatheredRows) -> Result:
            with arenas.borrow() as arena:
                block = count_into_arena(rows, arena)
                if keep:
                    arena.commit(block.size)
                return consume(block)

        def count_in_chunks(row: int, buffer: IntegerArray) -> Iterator[Result]:
            merger = RowMerger(shape.key_count)

            def add_chunk(chunk: GatheredRows) -> None:
                with arenas.borrow() as arena:
                    merger.add(count_into_arena(chunk, arena))

            self.gather_long_row(row, buffer, add_chunk, int(row_sizes[row]) / record_count)
            yield consume(merger.merge_blocks())

        return self.map_rows(sizes, count_rows, count_long_row or count_in_chunks, keep)

    def gather_long_row(
        self,
        row: int,
        buffer: IntegerArray,
        visit: Callable[[GatheredRows], object],
        table_share: float,
    ) -> None:
        """Call `visit`, on any thread, with the records of `row` from each chunk of positions."""
        shape = self.shape
        partition_slots = len(buffer) // len(self.gatherers)
        chunk_slots = min(partition_slots, tasks.MAX_TASK_SLOTS, self.plan.max_row_slots)

        def gather_range(partition: int, start: int, stop: int) -> None:
            slots = buffer[partition * partition_slots : (partition + 1) * partition_slots]
            for chunk in iter_chunk_ranges(start, stop, max(chunk_slots // shape.stride, 1)):
                cursor = np.zeros(1, np.uint32)
                self.gatherers[partition].scatter(*chunk, row, row + 1, cursor, slots)
                if slot_count := int(cursor[0]):
                    max_entries = min(slot_count // shape.slots_per_entry, shape.max_row_entries)
                    visit(
                        GatheredRows(slots[:slot_count], cursor // shape.stride, row, max_entries)
                    )

        self.scan_sequence(gather_range, (GATHER_PROGRESS + COUNT_PROGRESS) * table_share)


class _Passes[Result]:
    """The state of one call of `CountExecutor.map_rows`."""

    def __init__(
        self,
        executor: CountExecutor,
        sizes: IntegerArray,
        count_rows: Callable[[GatheredRows], Result],
        keep: bool,
    ) -> None:
        self._executor, self._shape, self._plan = executor, executor.shape, executor.plan
        self._sizes, self._row_sizes = sizes, drop_reserved_codes(sizes[-1])
        self._count_rows, self._keep = count_rows, keep
        self._slot_count = int(self._row_sizes.sum()) * self._shape.stride
        self._max_row_slots = int(self._row_sizes.max(initial=0)) * self._shape.stride

    def iter_results(
        self, count_long_row: LongRowCounter[Result], buffer: IntegerArray | None
    ) -> Iterator[Result]:
        if not self._slot_count:
            return
        row_count, stride = self._shape.row_count, self._shape.stride
        if buffer is None:
            buffer = self._allocate_buffer()
        long_rows = []
        if self._max_row_slots > self._plan.max_row_slots:
            is_long = self._row_sizes > self._plan.max_row_slots // stride
            long_rows = np.flatnonzero(is_long).tolist()
        start = 0
        for stop in [*long_rows, row_count]:
            passes = layout.partition_rows(self._row_sizes, start, stop, stride, len(buffer))
            for low, high, slot_count, _ in passes:
                if slot_count:
                    self._gather_pass(buffer[:slot_count], low, high)
                    yield from self._count_pass(buffer[:slot_count], low, high)
            if stop < row_count:
                yield from count_long_row(stop, buffer)
            start = stop + 1

    def _allocate_buffer(self) -> IntegerArray:
        """Return a buffer that divides the slots into passes of about equal size."""
        width = self._shape.slot_width or self._executor.sequence.width
        thread_count = self._plan.thread_count
        preferred_bytes = max(self._executor.token_count * BUFFER_BYTES_PER_TOKEN, MIN_BUFFER_BYTES)
        preferred_slots = preferred_bytes * self._shape.buffer_scale // width
        pass_count = -(-self._slot_count // preferred_slots)
        pass_slots = min(self._slot_count // pass_count + self._max_row_slots, self._slot_count)
        min_slots = self._shape.stride * thread_count
        slot_count = min(max(pass_slots, min_slots), self._plan.buffer_slots)
        return arrays.allocate_pooled(slot_count, f"u{width}")

    def _gather_pass(self, slots: IntegerArray, low: int, high: int) -> None:
        gatherers, row_sizes = self._executor.gatherers, self._row_sizes[low:high]
        cursors = np.empty((len(gatherers), high - low), np.uint32)

        def initialize_cursors(partition: int) -> None:
            preceding = self._sizes[partition - 1, low:high] if partition else row_sizes[:0]
            layout.initialize_cursors(row_sizes, preceding, self._shape.stride, cursors[partition])

        def scatter_range(partition: int, start: int, stop: int) -> None:
            gatherers[partition].scatter(start, stop, low, high, cursors[partition], slots)

        progress_share = GATHER_PROGRESS * len(slots) / self._slot_count
        self._executor.scan_sequence(scatter_range, progress_share, initialize_cursors)

    def _count_pass(self, slots: IntegerArray, low: int, high: int) -> Iterator[Result]:
        def report_progress(rows: GatheredRows) -> None:
            self._executor.progress.advance(COUNT_PROGRESS * len(rows.slots) / self._slot_count)

        row_ranges = self._iter_tasks(slots, low, high)
        return tasks.run_tasks(
            self._count_rows, row_ranges, self._plan, self._keep, report_progress
        )

    def _iter_tasks(self, slots: IntegerArray, low: int, high: int) -> Iterator[GatheredRows]:
        max_slots, max_entries = tasks.choose_task_limits(len(slots), self._plan, self._keep)
        offset, key_slots = 0, self._shape.slots_per_entry
        for first, last, slot_count, entry_slots in layout.partition_rows(
            self._row_sizes,
            low,
            high,
            self._shape.stride,
            max_slots,
            max_entries * key_slots,
            min(self._shape.max_row_entries * key_slots, 2**62),
        ):
            task_slots, sizes = slots[offset : offset + slot_count], self._row_sizes[first:last]
            yield GatheredRows(task_slots, sizes, first, entry_slots // key_slots)
            offset += slot_count
