"""Reduces the rows of an n-gram table to blocks, within a memory plan.

A row that exceeds the buffer is counted as a table of its own, whose rows are the next word, and so
on. A row that fits the buffer but not a streamed block is divided in place. Blocks may therefore
divide a row, but never a context (every word but the last).
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastcount._native import layout
from fastcount._native.code_sequence import CodeSequence
from fastcount._native.frequent_ngrams import FrequentNgramFinder
from fastcount._native.group_counter import GroupCounter
from fastcount._native.ngram_gatherer import NgramGatherer
from fastcount._native.ngram_sorter import NgramSorter
from fastcount._native.trigram_sorter import TrigramSorter
from fastcount.engine import tasks
from fastcount.engine.block import Block
from fastcount.engine.executor import SIZING_PROGRESS, CountExecutor, GatheredRows
from fastcount.engine.memory_plan import MemoryPlan
from fastcount.engine.ngram_offsets import Offsets
from fastcount.engine.protocols import TableShape
from fastcount.engine.reserved_codes import drop_reserved_codes
from fastcount.runtime.arrays import IntegerArray
from fastcount.runtime.parallel import ObjectPool, parallel_imap
from fastcount.runtime.progress import Progress


class NgramJob(NamedTuple):
    """The n-grams at `offsets` that begin in `span` and occur there `min_count` times or more."""

    sequence: CodeSequence
    offsets: Offsets
    span: tuple[int, int]
    min_count: int
    plan: MemoryPlan

    def create_executor(self, prefix: tuple[int, ...], progress: Progress) -> CountExecutor:
        """Return an executor for the n-grams that begin with `prefix`. A row is the next word."""
        sequence, order = self.sequence, len(self.offsets)
        stride = max(order - len(prefix) - 1, 1)
        shape = TableShape(
            row_count=sequence.code_count,
            stride=stride,
            slots_per_position=stride,
            max_row_entries=sequence.length,
            key_count=order,
            slots_per_entry=stride,
        )
        gatherers = [
            NgramGatherer(sequence, self.plan.chunk_tokens, self.offsets, prefix)
            for _ in range(self.plan.thread_count)
        ]
        return CountExecutor(sequence, self.span, shape, gatherers, self.plan, progress)


def choose_kernel(stride: int, min_count: int) -> type[GroupCounter]:
    if stride == 2:
        return TrigramSorter
    return NgramSorter if min_count == 1 else FrequentNgramFinder


class _Groups(NamedTuple):
    """Consecutive groups of records that are equal before `column`.

    If `column` is 0, they are the rows from `first_row`. Otherwise they are part of that row.
    """

    slots: IntegerArray
    sizes: IntegerArray
    first_row: int
    column: int = 0


class PrefixCount[Result]:
    """One run over the n-grams that begin with `prefix`, given their rows' measured `sizes`."""

    def __init__(
        self,
        job: NgramJob,
        prefix: tuple[int, ...],
        sizes: IntegerArray,
        consume: Callable[[Block], Result],
        keep: bool,
        progress: Progress,
    ) -> None:
        self._job, self._prefix, self._sizes = job, prefix, sizes
        self._consume, self._keep, self._progress = consume, keep, progress
        self._row_sizes = drop_reserved_codes(sizes[-1])
        self._record_count = int(self._row_sizes.sum())
        plan, sequence, min_count = job.plan, job.sequence, job.min_count
        order = len(job.offsets)
        self._stride = stride = order - len(prefix) - 1
        self._has_contexts = min_count > 1 and order > 2
        self._max_block_records = plan.block_entries * min_count
        self._arenas = tasks.create_arena_pool(self._record_count // min_count, plan, keep, order)
        max_records = min(int(self._row_sizes.max(initial=0)), plan.max_row_slots // max(stride, 1))
        kernel = choose_kernel(stride, min_count)
        self._kernels = ObjectPool(
            lambda: kernel(sequence.code_count, sequence.width, stride, max_records, min_count)
        )

    def iter_results(self, buffer: IntegerArray | None = None) -> Iterator[Result]:
        if self._stride == 0:
            yield self._consume(self._build_context_block())
            return
        executor = self._job.create_executor(self._prefix, self._progress)
        for results in executor.map_rows(
            self._sizes, self._count_rows, self._count_long_row, self._keep, buffer
        ):
            yield from results

    def _build_context_block(self) -> Block:
        """Return the n-grams of a prefix that is a whole context: its row sizes are the counts."""
        codes = np.flatnonzero(self._row_sizes >= self._job.min_count)
        keys = [np.full(len(codes), code, np.int32) for code in self._prefix]
        contexts = np.full(len(codes), self._record_count) if self._has_contexts else None
        counts = self._row_sizes[codes].astype(np.int64)
        return Block(*keys, codes.astype(np.int32), counts, context_counts=contexts)

    def _count_rows(self, rows: GatheredRows) -> Iterable[Result]:
        """Count `rows`. A row too large for a streamed block is counted as its results are read."""
        groups = _Groups(rows.slots, rows.sizes, rows.first_row)
        if self._keep or not self._is_oversized(groups):
            return [self._count_groups(groups)]
        parts = list(self._divide_group(groups))
        return parallel_imap(self._count_groups, parts, self._job.plan.thread_count)

    def _is_oversized(self, groups: _Groups) -> bool:
        is_context = groups.column == self._stride - 1  # it has at most one entry for each code
        return (
            len(groups.sizes) == 1 and groups.sizes[0] > self._max_block_records and not is_context
        )

    def _divide_group(self, group: _Groups) -> Iterator[_Groups]:
        """Sort one group by its column, and yield parts that each fit a streamed block."""
        with self._kernels.borrow() as kernel:
            sizes = kernel.partition_group(group.slots, group.column)
        offset, max_slots = 0, self._max_block_records * self._stride
        for first, last, slot_count, _ in layout.partition_rows(
            sizes, 0, len(sizes), self._stride, max_slots
        ):
            slots = group.slots[offset : offset + slot_count]
            part = _Groups(slots, sizes[first:last], group.first_row, group.column + 1)
            yield from self._divide_group(part) if self._is_oversized(part) else [part]
            offset += slot_count

    def _count_groups(self, groups: _Groups) -> Result:
        min_count, code_count = self._job.min_count, self._job.sequence.code_count
        max_entries = len(groups.slots) // (self._stride * min_count)
        if groups.column == self._stride - 1:
            max_entries = min(max_entries, len(groups.sizes) * code_count)
        contexts = np.empty(max_entries, np.int64) if min_count > 1 else None
        with self._arenas.borrow() as arena:
            output = arena.reserve(max_entries)
            with self._kernels.borrow() as kernel:
                entry_count = kernel.count_groups(
                    groups.slots,
                    groups.sizes,
                    groups.column,
                    groups.first_row,
                    output.keys[len(self._prefix) :],
                    output.counts,
                    contexts,
                )
            block = output.take(slice(entry_count))
            for column, code in zip(block.keys, self._prefix, strict=False):
                column.fill(code)
            if contexts is not None and self._has_contexts:
                block.context_counts = contexts[:entry_count].copy()
            if self._keep:
                arena.commit(entry_count)
            return self._consume(block)

    def _count_long_row(self, row: int, buffer: IntegerArray) -> Iterator[Iterable[Result]]:
        if self._row_sizes[row] >= self._job.min_count:
            prefix, silent = (*self._prefix, row), Progress(False, "Counting", 1)
            sizes = self._job.create_executor(prefix, silent).measure_rows()
            nested = PrefixCount(self._job, prefix, sizes, self._consume, self._keep, silent)
            yield nested.iter_results(buffer)
        row_share = int(self._row_sizes[row]) / self._record_count
        self._progress.advance((1 - SIZING_PROGRESS) * row_share)
