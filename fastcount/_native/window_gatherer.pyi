import numpy as np
from numpy.typing import NDArray

from fastcount._native.code_sequence import CodeSequence
from fastcount._native.window_scanner import Terms, WindowScanner
from fastcount.runtime.arrays import ByteArray, Int64Array, IntegerArray

class WindowGatherer(WindowScanner):
    def __init__(
        self,
        sequence: CodeSequence,
        chunk_tokens: int,
        window_size: int,
        terms: Terms,
        slot_width: int,
        row_mask: ByteArray | None = None,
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
    def add_row(self, start: int, stop: int, row: int, counts: Int64Array) -> None: ...
