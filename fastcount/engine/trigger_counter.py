"""Counts, for each trigger and target, the events whose history contains the trigger."""

from collections.abc import Callable

import numpy as np

from fastcount._native.code_sequence import CodeSequence
from fastcount._native.direct_accumulator import DirectAccumulator
from fastcount._native.trigger_gatherer import TriggerGatherer
from fastcount.engine import memory_plan
from fastcount.engine.block import Block
from fastcount.engine.executor import SIZING_PROGRESS, CountExecutor
from fastcount.engine.protocols import Accumulator, TableShape
from fastcount.engine.reserved_codes import append_reserved_codes, drop_reserved_codes
from fastcount.runtime.arrays import BoolArray, Int64Array
from fastcount.runtime.parallel import ObjectPool
from fastcount.runtime.progress import Progress
from fastcount.runtime.resources import Resources

GATHERER_BYTES_PER_CODE = 12  # for each thread; the caller reserves them


class TriggerCounter:
    """A table whose rows are triggers and whose columns are targets."""

    def __init__(self, sequence: CodeSequence, history: int, resources: Resources) -> None:
        self._sequence, self._history, self._resources = sequence, history, resources
        self._slots_per_position = min(history, sequence.code_count)
        self._plan = memory_plan.plan_memory(
            resources,
            token_count=sequence.length,
            code_count=sequence.code_count,
            width=sequence.width,
            stride=1,
            slot_count=sequence.length * self._slots_per_position,
        )

    def compute_row_totals(self) -> Int64Array:
        """Return the sum of every row over all targets, from a scan that gathers nothing."""
        all_targets = np.ones(self._sequence.code_count, bool)
        with self._resources.track_progress("Counting histories", SIZING_PROGRESS) as progress:
            sizes = self._create_executor(all_targets, progress).measure_rows()
        return drop_reserved_codes(sizes[-1]).astype(np.int64)

    def run(self, consume: Callable[[Block], None], target_mask: BoolArray | None = None) -> None:
        """Call `consume(block)`, on any thread, with the columns of `target_mask`, or with all."""
        sequence, max_slots = self._sequence, self._plan.max_row_slots
        accumulators = ObjectPool[Accumulator](
            lambda: DirectAccumulator(sequence.code_count, sequence.width, None, max_slots)
        )
        with self._resources.track_progress("Finding triggers", 1) as progress:
            executor = self._create_executor(target_mask, progress)
            for _ in executor.run(executor.measure_rows(), accumulators, consume):
                pass

    def _create_executor(self, target_mask: BoolArray | None, progress: Progress) -> CountExecutor:
        sequence, plan = self._sequence, self._plan
        byte_mask = None
        if target_mask is not None:
            byte_mask = append_reserved_codes(target_mask).view(np.uint8)
        gatherers = [
            TriggerGatherer(sequence, plan.chunk_tokens, self._history, byte_mask)
            for _ in range(plan.thread_count)
        ]
        shape = TableShape(sequence.code_count, 1, self._slots_per_position, sequence.code_count)
        return CountExecutor(sequence, (0, sequence.length), shape, gatherers, plan, progress)
