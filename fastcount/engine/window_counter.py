"""Counts the boolean windows that contain each term, and each pair of terms."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fastcount._native.code_sequence import CodeSequence
from fastcount._native.direct_accumulator import DirectAccumulator
from fastcount._native.window_gatherer import WindowGatherer
from fastcount._native.window_groups import GroupLayout, WindowGroupCounter
from fastcount._native.window_tables import WindowTableCounter
from fastcount.engine import memory_plan
from fastcount.engine.block import Block
from fastcount.engine.executor import CountExecutor
from fastcount.engine.protocols import Accumulator, TableShape
from fastcount.engine.terms import TermIndex
from fastcount.engine.thread_tables import RangeAdder, ThreadTables, sum_over_span
from fastcount.runtime import arrays
from fastcount.runtime.arrays import BoolArray, Int32Array, Int64Array, IntegerArray
from fastcount.runtime.parallel import ObjectPool, iter_chunk_ranges, parallel_imap
from fastcount.runtime.resources import Resources

WEIGHTED_SLOT_BYTES = 8  # a term and its weight
MAX_DENSE_TERMS = 2048
DENSE_BLOCK_ENTRIES = 1 << 16
# A scanner has a table by term, and queues for the terms of a window and of a chunk.
SCANNER_BYTES_PER_TERM, SCANNER_BYTES_PER_WINDOW_TERM, SCANNER_BYTES_PER_TOKEN = 8, 80, 96
SCAN_UPDATES_PER_POSITION = 4  # the cost of finding occurrences, in table updates
MIN_DENSE_GROUP_COUNT = 20
BUFFER_SCALE = 2  # every pass finds all occurrences again, so passes cost more than for pairs


class WindowTotals(NamedTuple):
    """The windows that contain each term, and those that are not the first of their document."""

    by_term: Int64Array
    later_window_count: int


class GroupCounts(NamedTuple):
    """The windows that the members of each group share.

    `directed_counts[row_starts[m] + j]` belongs to member m and the j-th member of its group. The
    count of two different members is the sum of their two directions.
    """

    directed_counts: Int64Array
    row_starts: Int64Array
    totals: WindowTotals


class WindowCounter:
    """Counts `terms` in windows of `window_size` positions. A shorter document is one window.

    `is_per_document` promises that no document is longer, which makes `run` faster.
    """

    def __init__(
        self,
        sequence: CodeSequence,
        window_size: int,
        terms: TermIndex,
        resources: Resources,
        is_per_document: bool = False,
    ) -> None:
        self._sequence, self._terms = sequence, terms
        self._is_per_document = is_per_document
        self._term_count = terms.term_count
        self._span = (0, sequence.length)
        self._terms_per_window = max(min(window_size, terms.term_count), 1)
        chunk_tokens = memory_plan.choose_chunk_size(resources)
        self._scanner_arguments = sequence, chunk_tokens, window_size, terms
        scanner_bytes = (
            SCANNER_BYTES_PER_TERM * terms.term_count
            + SCANNER_BYTES_PER_WINDOW_TERM * self._terms_per_window
            + SCANNER_BYTES_PER_TOKEN * chunk_tokens
        )
        if 2 * scanner_bytes > resources.memory:
            job = f"counting the windows of {terms.term_count:,} distinct words"
            resources.raise_memory_error(job, 4 * scanner_bytes, ", or choose fewer words")
        thread_count = max(min(resources.threads, resources.memory // (4 * scanner_bytes)), 1)
        resources = resources._replace(threads=thread_count)
        self._resources = resources.reserve_memory(thread_count * scanner_bytes)

    @property
    def strategy(self) -> str:
        """The strategy of `run`: one array for all pairs if it is small enough, or else rows."""
        entry_count = self._term_count**2
        is_dense = (
            self._term_count <= MAX_DENSE_TERMS
            and entry_count <= self._sequence.length * self._terms_per_window
            and 8 * entry_count <= self._resources.memory // 2
        )
        return "dense" if is_dense else "rows"

    def count_totals(self) -> WindowTotals:
        """Count single terms, in time that does not depend on the window size."""
        return self._sum_tables(
            lambda: WindowTableCounter(*self._scanner_arguments).add_totals,
            0,
            0,
            "Counting windows",
        )[1]

    def count_groups(self, members: Int32Array, group_offsets: Int64Array) -> GroupCounts:
        """Count the pairs inside each group of distinct terms, and every single term.

        Group g is `members[group_offsets[g]:group_offsets[g + 1]]`.
        """
        if self._prefers_dense_table(members):
            return self._count_groups_densely(members, group_offsets)
        layout = GroupLayout(members, group_offsets, self._term_count)
        counts, totals = self._sum_tables(
            lambda: WindowGroupCounter(*self._scanner_arguments, layout).add_counts,
            layout.entry_count,
            layout.entry_count // max(self._term_count, 1),
            "Counting",
        )
        return GroupCounts(counts, layout.row_starts, totals)

    def _prefers_dense_table(self, members: Int32Array) -> bool:
        """Return whether a term, such as a stop word, is in very many groups."""
        if self._terms.max_term_length > 1 or self.strategy != "dense":
            return False
        return bool(np.bincount(members).max(initial=0) >= MIN_DENSE_GROUP_COUNT)

    def _count_groups_densely(self, members: Int32Array, group_offsets: Int64Array) -> GroupCounts:
        table, totals = self._count_dense_table()
        group_lengths = np.diff(group_offsets)
        row_lengths = group_lengths.repeat(group_lengths)
        columns = arrays.concatenate_ranges(group_offsets[:-1].repeat(group_lengths), row_lengths)
        counts = table[members.repeat(row_lengths), members[columns]]
        return GroupCounts(counts, arrays.compute_offsets(row_lengths)[:-1], totals)

    def _count_dense_table(self) -> tuple[Int64Array, WindowTotals]:
        """Return a square table, in which a pair's count is the sum of its two directions."""
        counts, totals = self._sum_tables(
            lambda: WindowTableCounter(*self._scanner_arguments).add_pairs,
            self._term_count**2,
            self._terms_per_window,
            "Counting",
        )
        return counts.reshape(self._term_count, self._term_count), totals

    def _sum_tables(
        self,
        create_adder: Callable[[], RangeAdder],
        entry_count: int,
        updates_per_position: int,
        stage: str,
    ) -> tuple[Int64Array, WindowTotals]:
        """Run a kernel whose table has `entry_count` counts of pairs, and then the totals."""
        shape = (entry_count + self._term_count + 1,)
        updates_per_position += SCAN_UPDATES_PER_POSITION
        table = sum_over_span(
            create_adder, shape, self._span, self._resources, stage, updates_per_position
        )
        return table[:entry_count], WindowTotals(table[entry_count:-1], int(table[-1]))

    def run[Result](
        self,
        consume: Callable[[Block], Result],
        keep: bool = False,
        row_mask: BoolArray | None = None,
    ) -> Iterator[Result]:
        """Yield `consume(block)` for the symmetric table of single words, keyed by term.

        Unless `keep`, a block is valid only during that call. `row_mask` selects rows.
        """
        if self._term_count < 2 or not self._sequence.length:
            return iter(())
        if self.strategy == "dense" and row_mask is None:
            return self._run_dense(consume)
        return self._run_rows(consume, keep, row_mask)

    def _run_dense[Result](self, consume: Callable[[Block], Result]) -> Iterator[Result]:
        term_count, resources = self._term_count, self._resources
        table, _ = self._count_dense_table()

        def consume_rows(row_range: tuple[int, int]) -> Result:
            low, high = row_range
            counts = table[low:high] + table[:, low:high].T
            return consume(_compress_rows(counts, low))

        max_entries = memory_plan.choose_block_size(resources.memory / 3, resources.threads)
        rows_per_block = max(min(max_entries, DENSE_BLOCK_ENTRIES) // term_count, 1)
        row_ranges = iter_chunk_ranges(0, term_count, rows_per_block)
        yield from parallel_imap(consume_rows, row_ranges, resources.threads)

    def _run_rows[Result](
        self, consume: Callable[[Block], Result], keep: bool, row_mask: BoolArray | None
    ) -> Iterator[Result]:
        sequence, term_count = self._sequence, self._term_count
        slot_width = sequence.width if self._is_per_document else WEIGHTED_SLOT_BYTES
        plan = memory_plan.plan_memory(
            self._resources,
            token_count=sequence.length,
            code_count=term_count,
            width=slot_width,
            stride=1,
            slot_count=sequence.length * self._terms_per_window,
            weighted=True,
        )
        byte_mask = None if row_mask is None else row_mask.view(np.uint8)
        gatherers = [
            WindowGatherer(*self._scanner_arguments, slot_width, byte_mask)
            for _ in range(plan.thread_count)
        ]
        accumulators = ObjectPool[Accumulator](
            lambda: DirectAccumulator(term_count, slot_width, None, plan.max_row_slots)
        )
        shape = TableShape(
            term_count,
            1,
            self._terms_per_window,
            term_count,
            slot_width=slot_width,
            buffer_scale=BUFFER_SCALE,
        )
        with self._resources.track_progress("Counting", 1) as progress:
            executor = CountExecutor(sequence, self._span, shape, gatherers, plan, progress)
            sizes = executor.measure_rows()
            # The buffer bounds the slots of a pass, so its steps can cover more positions.
            pass_shape = shape._replace(slots_per_position=SCAN_UPDATES_PER_POSITION)
            executor = dataclasses.replace(executor, shape=pass_shape)

            def count_long_row(row: int, buffer: IntegerArray) -> Iterator[Result]:
                tables = ThreadTables((1, term_count))

                def add_range(partition: int, start: int, stop: int) -> None:
                    with tables.borrow() as table:
                        gatherers[partition].add_row(start, stop, row, table[0])

                executor.scan_sequence(add_range, int(sizes[-1, row]) / int(sizes[-1].sum()))
                yield consume(_compress_rows(tables.compute_sum(), row))

            yield from executor.run(sizes, accumulators, consume, keep, count_long_row)


def _compress_rows(counts: Int64Array, first_row: int) -> Block:
    """Return the non-zero entries of consecutive rows of a dense table."""
    row_count, column_count = counts.shape
    is_nonzero = counts != 0
    indices = np.flatnonzero(is_nonzero)
    rows = np.arange(row_count, dtype=np.int32).repeat(np.count_nonzero(is_nonzero, axis=1))
    columns = indices.astype(np.int32) - rows * np.int32(column_count)
    return Block(rows + np.int32(first_row), columns, counts.take(indices))
