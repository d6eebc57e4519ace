"""The `tiles` strategy: partitions packed keys by ranges of rows, and counts each in the cache.

Unlike `RowCounter`, it keeps no size or cursor for each code, so its work does not grow with the
vocabulary or with the number of threads.
"""

from collections.abc import Callable, Iterator

from fastcount._native.tile_accumulator import TileAccumulator
from fastcount.engine import tile_layout
from fastcount.engine.block import Block
from fastcount.engine.pair_counter import PairCounter
from fastcount.engine.pair_job import PairJob
from fastcount.engine.protocols import Accumulator
from fastcount.engine.tile_layout import TileLayout
from fastcount.runtime.arrays import IntegerArray
from fastcount.runtime.parallel import ObjectPool


class TileCounter(PairCounter):
    """Runs a `CountExecutor` whose rows are tiles, for a job that supports packed keys."""

    def __init__(self, job: PairJob) -> None:
        self.job, self.strategy = job, "tiles"
        self.plan = job.plan_memory("tiles", tile_layout.KEY_BYTES)
        preferred_count = min(
            job.slot_count // tile_layout.TILE_KEYS, tile_layout.PREFERRED_MAX_TILE_COUNT
        )
        # A tile is never divided among blocks, so it must not exceed one.
        self.tile_count = max(preferred_count, -(-job.slot_count // self.plan.block_entries), 1)
        self._measured: tuple[TileLayout, IntegerArray] | None = None

    @property
    def fits_budget(self) -> bool:
        return self.tile_count <= tile_layout.MAX_TILE_COUNT

    def _count[Result](self, consume: Callable[[Block], Result], keep: bool) -> Iterator[Result]:
        job = self.job
        layout, sizes = self._measured or (TileLayout.from_job(job, self.tile_count), None)
        accumulators = ObjectPool[Accumulator](
            lambda: TileAccumulator(layout.first_rows, layout.shift)
        )
        with job.resources.track_progress("Counting", 1) as progress:
            executor = layout.create_executor(job, self.plan, progress)
            if sizes is None:
                sizes = executor.measure_rows()
                job.validate_gap_counts(sizes[-1:, layout.tile_count])
                self._measured = layout, sizes
            yield from executor.run(sizes, accumulators, consume, keep)
