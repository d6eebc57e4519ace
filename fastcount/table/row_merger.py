"""Indexes the rows of several tables by their code in the sum, and adds them range by range."""

import itertools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fastcount._native.row_merger import merge_rows
from fastcount.engine.block import Block
from fastcount.engine.memory_plan import choose_block_size
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.parallel import parallel_map
from fastcount.runtime.resources import Resources
from fastcount.runtime.spill_buffer import SpillBuffer
from fastcount.table.memory_source import MemorySource
from fastcount.table.source import TableMetadata, TableSource

# A segment is a run of one w1 in one block. These are its columns in the index.
ROW, BLOCK, START, LENGTH = range(4)
BYTES_PER_SEGMENT = 32
MAX_ROW_ENTRIES = 2**32 - 1
MIN_PARALLEL_ENTRIES = 1 << 16


def spill_blocks(
    sources: Sequence[TableSource], metadata: TableMetadata, memory: int
) -> list[list[Block]]:
    """Return each table's blocks for random access, using temporary files beyond `memory`."""
    dtypes = [np.dtype(np.int32)] * metadata.key_count + [np.dtype(metadata.dtype)]
    entry_bytes = sum(dtype.itemsize for dtype in dtypes)
    buffers = [SpillBuffer(dtype, memory * dtype.itemsize // entry_bytes) for dtype in dtypes]
    spilled_counts = [0] * len(sources)
    for index, source in enumerate(sources):
        if isinstance(source, MemorySource):
            continue
        for block in source.iter_blocks():
            spilled_counts[index] += block.size > 0
            for buffer, column in zip(buffers, block, strict=True):
                buffer.append(column)
    if any(spilled_counts):
        pa.default_memory_pool().release_unused()  # the buffers of the file readers
    spilled_blocks = map(Block, *(buffer.to_parts() for buffer in buffers), strict=True)
    return [
        source.blocks
        if isinstance(source, MemorySource)
        else list(itertools.islice(spilled_blocks, block_count))
        for source, block_count in zip(sources, spilled_counts, strict=True)
    ]


class RowMerger:
    """`tasks` are ranges of segments that end between rows, in the order of the result."""

    def __init__(
        self,
        blocks_by_table: Sequence[Sequence[Block]],
        code_maps: Sequence[Int32Array],
        metadata: TableMetadata,
        scale: int | None,
        resources: Resources,
    ) -> None:
        self._metadata, self._scale = metadata, scale
        # The kernel reads these arrays through their addresses, so they must stay referenced.
        self._inputs = [
            [np.ascontiguousarray(code_map, np.int32), *map(np.ascontiguousarray, block)]
            for blocks, code_map in zip(blocks_by_table, code_maps, strict=True)
            for block in blocks
        ]
        addresses = [
            [array.ctypes.data for array in (code_map, *columns)]
            for code_map, _, *columns in self._inputs
        ]
        self._addresses = np.array(addresses, np.int64).reshape(-1, metadata.key_count + 1)
        self.entry_count = sum(len(columns[-1]) for columns in self._inputs)
        self.thread_count = resources.threads if self.entry_count >= MIN_PARALLEL_ENTRIES else 1
        self._segments = self._index_segments()
        self._entry_offsets = arrays.compute_offsets(self._segments[:, LENGTH])
        self.tasks = self._plan_tasks(resources)

    def _index_segments(self) -> Int64Array:
        def find_segments(block_index: int) -> Int64Array:
            code_map, w1, *_ = self._inputs[block_index]
            starts = arrays.find_run_starts(w1)
            segments = np.empty((len(starts), 4), np.int64)
            segments[:, ROW], segments[:, BLOCK] = code_map[w1[starts]], block_index
            segments[:, START], segments[:-1, LENGTH] = starts, starts[1:]
            segments[-1, LENGTH] = len(w1)
            segments[:, LENGTH] -= starts
            return segments

        parts = parallel_map(find_segments, range(len(self._inputs)), self.thread_count)
        segments = np.concatenate([np.empty((0, 4), np.int64), *parts])
        del parts
        # Sorting packed keys is faster than a stable argsort, and gives the same order.
        order = segments[:, ROW] << 32 | np.arange(len(segments))
        order.sort()
        return segments.take(order & 0xFFFFFFFF, axis=0)

    def _plan_tasks(self, resources: Resources) -> list[tuple[int, int]]:
        row_starts = np.append(arrays.find_run_starts(self._segments[:, ROW]), len(self._segments))
        row_offsets = self._entry_offsets[row_starts]
        self._max_row_entries = int(np.diff(row_offsets).max(initial=0))
        # A row is gathered, sorted through two arrays of 8-byte items, and written.
        entry_bytes = 2 * (4 * self._metadata.key_count + 8) + 16
        required_bytes = 2 * entry_bytes * self._max_row_entries
        if required_bytes > resources.memory or self._max_row_entries > MAX_ROW_ENTRIES:
            job = f"adding {self._max_row_entries:,} entries that share their first word"
            resources.raise_memory_error(job, required_bytes, ", or add fewer tables at a time")
        self.thread_count = min(self.thread_count, resources.memory // max(required_bytes, 1))

        task_entries = choose_block_size(resources.memory / 4, self.thread_count)
        boundaries = row_offsets.searchsorted(np.arange(0, self.entry_count, task_entries))
        task_starts = arrays.compute_unique(np.append(row_starts[boundaries], row_starts[-1]))
        return list(itertools.pairwise(task_starts.tolist()))

    def merge_segments(self, start: int, stop: int) -> tuple[Block, int]:
        """Return the sum of a task's segments, and their number of entries. Calls may overlap."""
        input_count = int(self._entry_offsets[stop] - self._entry_offsets[start])
        keys = [np.empty(input_count, np.int32) for _ in range(self._metadata.key_count)]
        counts = np.empty(input_count, self._metadata.dtype)
        entry_count = merge_rows(
            self._addresses,
            self._segments[start:stop],
            self._scale or 0,
            min(self._max_row_entries, input_count),
            keys,
            counts,
        )
        for column in (*keys, counts):
            column.resize(entry_count, refcheck=False)
        return Block(*keys, counts), input_count
