"""Computes the statistics of several distances from one gather: the fast path of a profile."""

from dataclasses import replace
from typing import NoReturn

import numpy as np

from fastcount._native.histograms import HistogramAccumulator
from fastcount.engine.executor import GatheredRows
from fastcount.engine.pair_job import PairJob
from fastcount.engine.row_counter import RowCounter
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.errors import MemoryLimitError
from fastcount.runtime.parallel import ObjectPool, parallel_map
from fastcount.table.estimators import HISTOGRAM_BIN_COUNT
from fastcount.table.summary import TableStatistics

MIN_GROUP_SIZE, MAX_GROUP_SIZE = 3, 16  # distances in one gather
MAX_ROW_SLOTS = 1 << 22  # a row is read once for each distance, so it must stay in cache
BYTES_PER_CODE = 16  # for each distance and thread
MAX_STATISTICS_FRACTION = 0.25  # of the memory budget


def choose_group_size(job: PairJob, max_frequency: int) -> int:
    """Return how many distances can share a gather, or 1.

    The longest row, of `max_frequency` records, must fit in the buffer.
    """
    if job.sequence.length >= 2**32:
        return 1
    for group_size in range(MAX_GROUP_SIZE, MIN_GROUP_SIZE - 1, -1):
        try:
            counter = _create_counter(job, np.arange(1, group_size + 1))
        except MemoryLimitError:
            continue
        statistics_bytes = job.resources.memory - counter.job.resources.memory
        fits_budget = statistics_bytes < MAX_STATISTICS_FRACTION * job.resources.memory
        max_row_slots = min(counter.plan.max_row_slots, MAX_ROW_SLOTS)
        if fits_budget and max_frequency * group_size <= max_row_slots:
            return group_size
    return 1


def _create_counter(job: PairJob, distances: Int64Array) -> RowCounter:
    thread_bytes = BYTES_PER_CODE * job.sequence.code_count + 8 * HISTOGRAM_BIN_COUNT
    resources = job.resources.reserve_memory(len(distances) * job.resources.threads * thread_bytes)
    return RowCounter(replace(job, distances=distances, resources=resources))


class JointStatistics:
    """The statistics of `job` at each of the sorted `distances`, which `choose_group_size` fits."""

    def __init__(self, job: PairJob, distances: list[int]) -> None:
        self._code_count, self._distances = job.sequence.code_count, distances
        counter = _create_counter(job, np.array(distances))
        self._accumulators = self._accumulate_histograms(counter)
        self._frequencies = counter.get_frequencies()
        serial_job = replace(counter.job, resources=counter.job.resources._replace(threads=1))
        unpaired_w1, unpaired_w2 = parallel_map(
            PairJob.count_unpaired,
            [serial_job, serial_job.negate_distances()],
            counter.plan.thread_count,
        )
        self._unpaired = unpaired_w1, unpaired_w2[::-1]

    def _accumulate_histograms(self, counter: RowCounter) -> list[HistogramAccumulator]:
        stride = len(self._distances)
        accumulators = ObjectPool(
            lambda: HistogramAccumulator(self._code_count, stride, HISTOGRAM_BIN_COUNT)
        )

        def add_rows(rows: GatheredRows) -> None:
            with accumulators.borrow() as accumulator:
                accumulator.add_rows(rows.slots, rows.sizes, stride)

        def reject_long_row(row: int, buffer: IntegerArray) -> NoReturn:
            raise AssertionError(f"row {row} at {stride} distances exceeds the gather buffer")

        with counter.job.resources.track_progress("Counting", 1) as progress:
            executor, sizes = counter.create_executor(progress)
            for _ in executor.map_rows(sizes, add_rows, reject_long_row, keep=True):
                pass
        return accumulators.idle

    def get_statistics(self, distance: int) -> TableStatistics:
        assert self._frequencies is not None
        column, statistics = self._distances.index(distance), TableStatistics(self._code_count)
        statistics.w1, statistics.w2 = (self._frequencies - side[column] for side in self._unpaired)
        for accumulator in self._accumulators:
            large_counts = [count for index, count in accumulator.large_counts if index == column]
            statistics.add_count_histogram(accumulator.histograms[column], large_counts)
        return statistics
