from fastcount._native.context_reader import ContextReader
from fastcount.runtime.arrays import BoolArray, Int64Array, IntegerArray

class PairGatherer:
    def __init__(
        self, contexts: ContextReader, weights: Int64Array, row_mask: BoolArray | None = None
    ) -> None: ...
    def add_row_sizes(self, start: int, stop: int, sizes: IntegerArray) -> None: ...
    def scatter(
        self,
        start: int,
        stop: int,
        low: int,
        high: int,
        cursors: IntegerArray,
        buffer: IntegerArray,
    ) -> None: ...
    def add_dense(self, start: int, stop: int, table: Int64Array) -> None: ...
    def add_unpaired(self, start: int, stop: int, table: Int64Array) -> None: ...
    def add_unpaired_weights(self, start: int, stop: int, totals: Int64Array) -> None: ...
