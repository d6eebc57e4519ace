"""Scans a range of positions with one contiguous partition for each thread."""

from collections.abc import Callable

from fastcount.runtime.parallel import iter_chunk_ranges, parallel_map
from fastcount.runtime.progress import Progress

type RangeVisitor = Callable[[int, int, int], object]

SCAN_CHUNK_SLOTS = 1 << 26  # about 0.1 s of work, which bounds the latency of Ctrl-C


def scan_partitions(
    visit: RangeVisitor,
    span: tuple[int, int],
    partition_count: int,
    slots_per_position: int,
    progress: Progress,
    progress_share: float,
    prepare: Callable[[int], object] | None = None,
) -> None:
    """Call `visit(partition, start, stop)` over `span`, in order within each partition.

    `prepare(partition)` runs before the first visit and on the same thread, so that the memory
    that it initializes is in that core's cache. The scan advances `progress` by `progress_share`.
    """
    start, stop = span
    partition_length = max(-(-(stop - start) // partition_count), 1)
    chunk_length = max(SCAN_CHUNK_SLOTS // max(slots_per_position, 1), 1)

    def visit_chunk(task: tuple[int, int, int]) -> None:
        partition, low, high = task
        partition_start = start + partition * partition_length
        if prepare is not None and low == 0:
            prepare(partition)
        if partition_start + low < stop:
            visit(partition, partition_start + low, min(partition_start + high, stop))

    for low, high in iter_chunk_ranges(0, partition_length, chunk_length):
        tasks = [(partition, low, high) for partition in range(partition_count)]
        parallel_map(visit_chunk, tasks, partition_count)
        progress.advance(progress_share * (high - low) / partition_length)
