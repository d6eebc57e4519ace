"""The `dense` strategy: each thread adds pairs to its own matrix, without gathering them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from fastcount.engine import memory_plan
from fastcount.engine.block import Block
from fastcount.engine.pair_counter import PairCounter
from fastcount.engine.pair_job import PairJob
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT
from fastcount.runtime.parallel import iter_chunk_ranges


def estimate_dense_memory(job: PairJob, matrix_count: int = 1) -> int:
    code_count = job.sequence.code_count
    matrix_bytes = 8 * (code_count + RESERVED_CODE_COUNT) ** 2
    return matrix_count * matrix_bytes + memory_plan.estimate_minimum_memory(code_count, job.stride)


class DenseCounter(PairCounter):
    """A symmetric job is counted at its positive distances, and added to its transpose."""

    def __init__(self, job: PairJob) -> None:
        self.job, self.strategy = job, "dense"
        required_bytes = estimate_dense_memory(job)
        if required_bytes > job.resources.memory:
            description = f"strategy 'dense' on {job.sequence.code_count:,} distinct words"
            job.resources.raise_memory_error(
                description, required_bytes, ", or use strategy 'auto'"
            )
        spare_bytes = job.resources.memory - required_bytes
        self._block_entries = memory_plan.choose_block_size(spare_bytes, 1)

    def _count[Result](self, consume: Callable[[Block], Result], keep: bool) -> Iterator[Result]:
        job, code_count = self.job, self.job.sequence.code_count
        is_symmetric = job.is_symmetric
        scan = replace(job.drop_negative_distances() if is_symmetric else job, row_mask=None)
        shape = (code_count + RESERVED_CODE_COUNT,)
        matrix = scan.sum_tables(lambda gatherer: gatherer.add_dense, shape, "Counting")
        job.validate_gap_counts(matrix[job.sequence.gap_code])
        rows_per_block = max(self._block_entries // max(code_count, 1), 1)
        for low, high in iter_chunk_ranges(0, code_count, rows_per_block):
            counts = matrix[low:high, :code_count]
            if is_symmetric:
                counts = counts + matrix[:code_count, low:high].T
            is_entry = counts != 0
            if job.row_mask is not None:
                is_entry &= job.row_mask[low:high, None]
            w1 = np.repeat(np.arange(low, high, dtype=np.int32), is_entry.sum(axis=1))
            w2 = np.broadcast_to(np.arange(code_count, dtype=np.int32), counts.shape)[is_entry]
            yield consume(Block(w1, w2, counts[is_entry]))
