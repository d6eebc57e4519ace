import numpy as np
from numpy.typing import NDArray

from fastcount._native.code_sequence import CodeSequence
from fastcount._native.intervals import IntervalScanner
from fastcount.runtime.arrays import ByteArray, IntegerArray

class TriggerGatherer(IntervalScanner):
    def __init__(
        self,
        sequence: CodeSequence,
        chunk_tokens: int,
        history: int,
        target_mask: ByteArray | None = None,
    ) -> None: ...
    def add_row_sizes(self, start: int, stop: int, sizes: IntegerArray) -> None: ...
    def scatter(
        self,
        start: int,
        stop: int,
        low: int,
        high: int,
        cursors: NDArray[np.uint32],
        buffer: IntegerArray,
    ) -> None: ...
