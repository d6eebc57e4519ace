"""The `tiles` strategy for a small job of 16-bit codes, whose keys all fit in the cache."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from fastcount._native.accumulator import OUTPUT_PADDING
from fastcount._native.small_tiles import collect_keys, count_collected_keys
from fastcount._native.tile_gatherer import sample_codes
from fastcount.engine import memory_plan
from fastcount.engine.block import Block
from fastcount.engine.pair_counter import PairCounter
from fastcount.engine.pair_job import PairJob
from fastcount.engine.tile_layout import supports_packed_keys
from fastcount.runtime import arrays
from fastcount.runtime.parallel import parallel_map

MAX_SMALL_SLOT_COUNT = 1 << 21
MIN_SLOTS_FOR_TWO_THREADS = 1 << 16
SAMPLE_COUNT = 1024


class SmallTileCounter(PairCounter):
    """Gives each thread one tile, whose keys it selects from the whole span and then sorts.

    The repeated scans cost less than exchanging keys, and no thread waits for another.
    """

    def __init__(self, job: PairJob) -> None:
        self.job, self.strategy = job, "tiles"

    @staticmethod
    def supports_job(job: PairJob) -> bool:
        max_slots = job.resources.memory // memory_plan.BYTES_PER_BLOCK_ENTRY
        return (
            job.sequence.width == 2
            and job.slot_count <= min(max_slots, MAX_SMALL_SLOT_COUNT)
            and job.resources.memory >= memory_plan.LIBRARY_BYTES
            and supports_packed_keys(job)
        )

    def _count[Result](self, consume: Callable[[Block], Result], keep: bool) -> Iterator[Result]:
        job = self.job
        thread_count = memory_plan.choose_thread_count(job.resources, job.slot_count)
        if job.slot_count >= MIN_SLOTS_FOR_TWO_THREADS:
            thread_count = max(thread_count, min(job.resources.threads, 2))

        def count_tile(rows: tuple[int, int]) -> Result:
            return consume(self._count_tile(*rows))

        with job.resources.track_progress("Counting", 1):
            tiles = itertools.pairwise(self._divide_rows(thread_count))
            results = parallel_map(count_tile, tiles, thread_count)
        yield from results

    def _divide_rows(self, tile_count: int) -> list[int]:
        """Return the first row of each tile, and the row after the last tile."""
        job = self.job
        # The gap's row is included if it must be empty, to detect IDs that have changed.
        row_count = job.sequence.code_count + (not job.sequence.may_have_gaps)
        if tile_count == 1:
            return [0, row_count]
        codes = np.empty(SAMPLE_COUNT, np.uint32)
        sample_codes(job.sequence, *job.span, codes)
        # A frequent pair is cheap to count, so each sampled pair has the same weight.
        pairs = arrays.compute_unique(codes[:-1] << 16 | codes[1:])
        quantile_indices = (len(pairs) * tile // tile_count for tile in range(1, tile_count))
        quantiles = {int(pairs[index]) >> 16 for index in quantile_indices}
        return [0, *sorted(row for row in quantiles if 0 < row < row_count), row_count]

    def _count_tile(self, low: int, high: int) -> Block:
        job = self.job
        keys = arrays.allocate_pooled(job.slot_count + OUTPUT_PADDING, np.uint32)
        reader = job.create_reader(memory_plan.MAX_CHUNK_TOKENS)
        key_count = collect_keys(reader, *job.span, low, high, keys)
        block = Block.allocate(key_count + OUTPUT_PADDING, np.int64, arrays.allocate_pooled)
        block = block.take(slice(count_collected_keys(keys, key_count, *block)))
        if block.size and block.w1[-1] == job.sequence.gap_code:
            job.validate_gap_counts(block.counts[-1:].view(np.int64))
        return block
