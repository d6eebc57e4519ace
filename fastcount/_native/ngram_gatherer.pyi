from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastcount._native.code_sequence import CodeSequence
from fastcount.runtime.arrays import Int64Array, IntegerArray

class NgramGatherer:
    stride: int
    def __init__(
        self,
        sequence: CodeSequence,
        capacity: int,
        offsets: Sequence[int],
        prefix: Sequence[int] = (),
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
    def add_total_differences(self, start: int, stop: int, differences: Int64Array) -> None: ...
