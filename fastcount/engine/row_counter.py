"""Counts pairs by gathering each word's contexts into a row, for `rows`, `hash` and `sort`."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np

from fastcount._native.direct_accumulator import DirectAccumulator
from fastcount._native.hash_accumulator import HashAccumulator
from fastcount.engine.block import Block
from fastcount.engine.executor import SIZING_PROGRESS, CountExecutor
from fastcount.engine.pair_counter import PairCounter
from fastcount.engine.pair_job import PairJob
from fastcount.engine.protocols import Accumulator, TableShape
from fastcount.engine.reserved_codes import append_reserved_codes, drop_reserved_codes
from fastcount.engine.sort_accumulator import SortAccumulator
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.parallel import ObjectPool
from fastcount.runtime.progress import Progress

ACCUMULATORS: dict[str, Callable[[int, int, Int64Array | None, int], Accumulator]] = {
    "rows": DirectAccumulator,
    "hash": HashAccumulator,
    "sort": SortAccumulator,
}
# A gatherer has a size and a cursor for every code. This many slots for each of them keep that
# work a small part of the count at any number of threads.
MIN_SLOTS_PER_CODE_AND_GATHERER = 4


class RowCounter(PairCounter):
    """Runs a `CountExecutor` whose rows are the codes."""

    def __init__(self, job: PairJob, strategy: Literal["rows", "hash", "sort"] = "rows") -> None:
        self.job, self.strategy = job, strategy
        self.plan = job.plan_memory(strategy, job.sequence.width)
        min_slots = MIN_SLOTS_PER_CODE_AND_GATHERER * max(job.sequence.code_count, 1)
        self.gatherer_count = min(max(job.slot_count // min_slots, 1), self.plan.thread_count)
        self._sizes: IntegerArray | None = None

    @property
    def min_pass_count(self) -> int:
        """The number of passes that the memory budget forces."""
        return -(-self.job.slot_count // self.plan.buffer_slots)

    def create_executor(self, progress: Progress) -> tuple[CountExecutor, IntegerArray]:
        """Return an executor for the job, and the sizes of the rows to count."""
        job, code_count = self.job, self.job.sequence.code_count
        shape = TableShape(code_count, job.stride, job.stride, code_count)
        gatherers = [
            job.create_gatherer(self.plan.chunk_tokens) for _ in range(self.gatherer_count)
        ]
        executor = CountExecutor(job.sequence, job.span, shape, gatherers, self.plan, progress)
        if self._sizes is None:
            sizes = executor.measure_rows()
            job.validate_gap_counts(sizes[-1:, job.sequence.gap_code])
            self._sizes = sizes
        if job.row_mask is None:
            return executor, self._sizes
        return executor, self._sizes * append_reserved_codes(job.row_mask)

    def _count[Result](self, consume: Callable[[Block], Result], keep: bool) -> Iterator[Result]:
        job, create_accumulator = self.job, ACCUMULATORS[self.strategy]
        max_slots = min(job.slot_count, self.plan.buffer_slots)
        accumulators = ObjectPool(
            lambda: create_accumulator(
                job.sequence.code_count, job.sequence.width, job.weights, max_slots
            )
        )
        with job.resources.track_progress("Counting", 1) as progress:
            executor, sizes = self.create_executor(progress)
            yield from executor.run(sizes, accumulators, consume, keep)

    def get_frequencies(self) -> Int64Array | None:
        if self._sizes is None:
            return None
        return drop_reserved_codes(self._sizes[-1]).astype(np.int64)

    def measure_frequencies(self) -> Int64Array:
        """Measure the rows, whose sizes the count then reuses."""
        if self.job.slot_count and self._sizes is None:
            with self.job.resources.track_progress("Totalling", SIZING_PROGRESS) as progress:
                self.create_executor(progress)
        frequencies = self.get_frequencies()
        return super().measure_frequencies() if frequencies is None else frequencies
