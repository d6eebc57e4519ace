"""Divides the rows of a table into tiles with about equal numbers of pairs, from a sample."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastcount._native.tile_gatherer import TileGatherer, sample_codes
from fastcount.engine.executor import CountExecutor
from fastcount.engine.memory_plan import MemoryPlan
from fastcount.engine.pair_job import PairJob
from fastcount.engine.protocols import TableShape
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array
from fastcount.runtime.progress import Progress

KEY_BITS, KEY_BYTES = 32, 4
MAX_CODE_BITS = 22  # leaves 10 bits for the row, so at most 4,096 tiles cover the vocabulary
TILE_KEYS = 1 << 14  # a tile of this size is sorted within the second-level cache
PREFERRED_MAX_TILE_COUNT = 1024  # each tile is a write stream, and more of them miss the cache
MAX_TILE_COUNT = 4096
SAMPLES_PER_TILE = 32


def supports_packed_keys(job: PairJob) -> bool:
    """Return whether a 32-bit key within a tile describes each pair of `job` completely."""
    code_bits = job.sequence.code_count.bit_length()
    return job.weights is None and job.row_mask is None and code_bits <= MAX_CODE_BITS


def _sample_quantiles(job: PairJob, tile_count: int) -> NDArray[np.uint32]:
    """Return `tile_count - 1` sorted codes that divide the positions of `job` about equally."""
    samples = np.empty(tile_count * SAMPLES_PER_TILE, np.uint32)
    sample_codes(job.sequence, *job.span, samples)
    samples.sort()
    return samples[SAMPLES_PER_TILE::SAMPLES_PER_TILE]


class TileLayout(NamedTuple):
    """Tile t has the rows from `first_rows[t]` to `first_rows[t + 1]`. See `TileGatherer`."""

    first_rows: Int32Array
    tile_indices: NDArray[np.uint16]
    shift: int

    @classmethod
    def from_job(cls, job: PairJob, tile_count: int) -> Self:
        """Return about `tile_count` tiles. A row with more than a tile's share is alone in one."""
        code_count = job.sequence.code_count
        shift = max(code_count.bit_length(), 1)
        quantiles = _sample_quantiles(job, tile_count).astype(np.int64)
        frequent_rows = quantiles[1:][quantiles[1:] == quantiles[:-1]]
        # A tile must not cross a multiple of the number of rows that a key distinguishes.
        key_boundaries = np.arange(0, code_count, 1 << (KEY_BITS - shift))
        boundaries = np.concatenate([key_boundaries, quantiles, frequent_rows + 1, [code_count]])
        first_rows = arrays.compute_unique(np.minimum(boundaries, code_count))
        row_counts = np.append(np.diff(first_rows), [1] * RESERVED_CODE_COUNT)
        tile_indices = np.repeat(np.arange(len(row_counts), dtype=np.uint16), row_counts)
        return cls(first_rows.astype(np.int32), tile_indices, shift)

    @property
    def tile_count(self) -> int:
        """The number of tiles, which is also the index of the gap code's size."""
        return len(self.first_rows) - 1

    def create_executor(self, job: PairJob, plan: MemoryPlan, progress: Progress) -> CountExecutor:
        gatherers = [
            TileGatherer(job.create_reader(plan.chunk_tokens), *self)
            for _ in range(plan.thread_count)
        ]
        shape = TableShape(
            self.tile_count, job.stride, job.stride, job.slot_count, slot_width=KEY_BYTES
        )
        return CountExecutor(job.sequence, job.span, shape, gatherers, plan, progress)
