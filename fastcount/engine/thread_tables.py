"""Tables of integers that threads fill separately and that are then summed."""

import itertools
import math
from collections.abc import Callable
from contextlib import AbstractContextManager

import numpy as np

from fastcount._native.code_sequence import CodeSequence
from fastcount.engine.memory_plan import choose_thread_count
from fastcount.engine.partitions import scan_partitions
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.parallel import ObjectPool, iter_chunk_ranges, parallel_map
from fastcount.runtime.resources import Resources

SUM_CHUNK_ENTRIES = 1 << 17
# A thread must make this many updates for each entry of its table, which bounds the cost of
# clearing and summing the tables by a fraction of the scan.
MIN_UPDATES_PER_ENTRY = 4

type RangeAdder = Callable[[int, int, Int64Array], object]


class ThreadTables:
    """Zeroed int64 tables of one shape, allocated only for tasks that run concurrently."""

    def __init__(self, shape: int | tuple[int, ...]) -> None:
        self._shape = shape
        self._pool = ObjectPool(self._allocate_table)
        self._tables: list[Int64Array] = []

    def _allocate_table(self) -> Int64Array:
        table = np.zeros(self._shape, np.int64)
        self._tables.append(table)
        return table

    def borrow(self) -> AbstractContextManager[Int64Array]:
        """Return a context with a table that no other task is using."""
        return self._pool.borrow()

    def compute_sum(self, thread_count: int = 1) -> Int64Array:
        """Add all tables into the first one and return it. Call this once, after the last task."""
        total, *others = self._tables or [self._allocate_table()]

        def add_chunk(chunk: tuple[int, int]) -> None:
            entries = slice(*chunk)
            for table in others:
                total.reshape(-1)[entries] += table.reshape(-1)[entries]

        if others:
            parallel_map(
                add_chunk, iter_chunk_ranges(0, total.size, SUM_CHUNK_ENTRIES), thread_count
            )
        return total


def accumulate_tables(tables: IntegerArray, thread_count: int) -> None:
    """Replace the 2-D `tables` by their cumulative sum along the first axis."""

    def accumulate_chunk(chunk: tuple[int, int]) -> None:
        for previous, table in itertools.pairwise(tables[:, slice(*chunk)]):
            table += previous

    if len(tables) > 1:
        chunk_entries = max(4 * SUM_CHUNK_ENTRIES // len(tables), SUM_CHUNK_ENTRIES // 4)
        chunks = iter_chunk_ranges(0, tables.shape[1], chunk_entries)
        parallel_map(accumulate_chunk, chunks, thread_count)


def sum_over_span(
    create_adder: Callable[[], RangeAdder],
    shape: tuple[int, ...],
    span: tuple[int, int],
    resources: Resources,
    stage: str,
    updates_per_position: int = 1,
) -> Int64Array:
    """Return a table of `shape` to which `adder(start, stop, table)` has added all of `span`.

    Each thread gets its own adder and table. The tables use at most half of the memory budget, or
    there is only one. `stage` labels the progress.
    """
    entry_count = max(math.prod(shape), 1)
    update_count = (span[1] - span[0]) * updates_per_position
    max_tables = min(
        resources.memory // (2 * 8 * entry_count),
        update_count // (MIN_UPDATES_PER_ENTRY * entry_count),
    )
    thread_count = max(min(choose_thread_count(resources, update_count), max_tables), 1)
    adders, tables = [create_adder() for _ in range(thread_count)], ThreadTables(shape)

    def add_range(partition: int, start: int, stop: int) -> None:
        with tables.borrow() as table:
            adders[partition](start, stop, table)

    with resources.track_progress(stage, 1) as progress:
        scan_partitions(add_range, span, thread_count, updates_per_position, progress, 1)
    return tables.compute_sum(thread_count)


def count_codes(
    sequence: CodeSequence, span: tuple[int, int], resources: Resources, stage: str
) -> Int64Array:
    """Return the number of occurrences in `span` of each code, including the reserved codes."""
    shape = (sequence.code_count + RESERVED_CODE_COUNT,)
    return sum_over_span(lambda: sequence.count_codes, shape, span, resources, stage)
