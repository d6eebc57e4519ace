"""Counts n-grams on `CountExecutor`: a row is a first word, and a record is the other words."""

from collections.abc import Callable, Iterator

import numpy as np

from fastcount._native.code_sequence import CodeSequence
from fastcount._native.document_counter import DocumentCounter
from fastcount._native.ngram_gatherer import NgramGatherer
from fastcount.engine import memory_plan
from fastcount.engine.block import Block
from fastcount.engine.executor import SIZING_PROGRESS
from fastcount.engine.memory_plan import MemoryPlan
from fastcount.engine.ngram_offsets import Offsets
from fastcount.engine.ngram_rows import NgramJob, PrefixCount
from fastcount.engine.partitions import scan_partitions
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT, drop_reserved_codes
from fastcount.engine.thread_tables import sum_over_span
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.progress import Progress
from fastcount.runtime.resources import Resources

BYTES_PER_CODE_AND_WORD = 24  # column totals, a nested count's row sizes, and one context's keys
SORT_SCRATCH_DIVISOR = 4  # the threads' copies of a row share this fraction of the buffer's budget
MAX_ROW_RECORDS = 1 << 25  # bounds the duration of a sort, and so the latency of Ctrl-C


class NgramCounter:
    """The n-grams at `offsets` that begin in `span` and occur there `min_count` times or more.

    With `min_count` above 1 and three or more words, blocks have `context_counts`.
    """

    def __init__(
        self,
        sequence: CodeSequence,
        offsets: Offsets,
        resources: Resources,
        span: tuple[int, int],
        min_count: int = 1,
    ) -> None:
        self.sequence, self.offsets, self.resources, self.span = sequence, offsets, resources, span
        self.min_count = min(min_count, sequence.length + 2)
        self.plan = self._plan_memory()
        self._row_sizes: IntegerArray | None = None

    def _plan_memory(self) -> MemoryPlan:
        order, code_count = len(self.offsets), self.sequence.code_count
        token_count, stride = self.span[1] - self.span[0], max(order - 1, 1)
        table_bytes = BYTES_PER_CODE_AND_WORD * order * code_count
        required_bytes = table_bytes + 2 * memory_plan.estimate_minimum_memory(code_count, stride)
        if required_bytes > self.resources.memory:
            job = f"counting {order}-grams of {code_count:,} distinct words"
            self.resources.raise_memory_error(job, required_bytes, ", or prune the vocabulary")
        plan = memory_plan.plan_memory(
            self.resources.reserve_memory(table_bytes),
            token_count=token_count,
            code_count=code_count,
            width=self.sequence.width,
            stride=stride,
            slot_count=token_count * stride,
        )
        scratch_slots = plan.buffer_slots // SORT_SCRATCH_DIVISOR
        row_slots = max(scratch_slots // plan.thread_count, stride)
        return plan._replace(
            block_entries=max(plan.block_entries * 4 // (max(order, 2) + 2), 1),
            buffer_slots=plan.buffer_slots - scratch_slots,
            max_row_slots=min(row_slots, MAX_ROW_RECORDS * stride),
        )

    def _create_job(self) -> NgramJob:
        return NgramJob(self.sequence, self.offsets, self.span, self.min_count, self.plan)

    def _get_row_sizes(self, progress: Progress) -> IntegerArray:
        if self._row_sizes is None:
            self._row_sizes = self._create_job().create_executor((), progress).measure_rows()
        else:
            progress.advance(SIZING_PROGRESS)
        return self._row_sizes

    def run[Result](
        self, consume: Callable[[Block], Result], keep: bool = False
    ) -> Iterator[Result]:
        """Yield `consume(block)` in order. Unless `keep`, a block is valid only in that call."""
        with self.resources.track_progress("Counting", 1) as progress:
            sizes = self._get_row_sizes(progress)
            count = PrefixCount(self._create_job(), (), sizes, consume, keep, progress)
            yield from count.iter_results()

    def collect_blocks(self) -> list[Block]:
        """Return all non-empty blocks, in order."""
        return [block for block in self.run(lambda block: block, keep=True) if block.size]

    def compute_column_totals(self) -> Int64Array:
        """Return each code's count in each column, before `min_count`: (order, code_count)."""
        sequence, offsets = self.sequence, self.offsets
        totals = np.empty((len(offsets), sequence.code_count), np.int64)
        with self.resources.track_progress("Totaling", SIZING_PROGRESS) as progress:
            totals[0] = drop_reserved_codes(self._get_row_sizes(progress)[-1])
        if len(offsets) == 1:
            return totals
        differences = sum_over_span(
            lambda: NgramGatherer(sequence, self.plan.chunk_tokens, offsets).add_total_differences,
            (len(offsets) - 1, sequence.code_count + RESERVED_CODE_COUNT),
            self.span,
            self.resources,
            "Totaling",
            updates_per_position=len(offsets) - 1,
        )
        for column, difference in enumerate(drop_reserved_codes(differences)):
            np.add(totals[column], difference, out=totals[column + 1])
        return totals

    def count_documents(self) -> Int64Array:
        """Return the number of documents that contain each code."""
        partition_count = self.plan.thread_count
        counters = [
            DocumentCounter(self.sequence, self.plan.chunk_tokens) for _ in range(partition_count)
        ]

        def add_range(partition: int, start: int, stop: int) -> None:
            counters[partition].add_range(start, stop)

        with self.resources.track_progress("Counting documents", 1) as progress:
            scan_partitions(add_range, self.span, partition_count, 1, progress, 1)
        counts = np.zeros(self.sequence.code_count, np.int64)
        in_open_document = np.zeros(self.sequence.code_count, np.uint8)
        for counter in counters:
            counter.add_counts(counts, in_open_document)
        return counts
