from fastcount._native.code_sequence import CodeSequence
from fastcount._native.context_reader import ContextReader
from fastcount.runtime.arrays import Int32Array, IntegerArray

def sample_codes(sequence: CodeSequence, start: int, stop: int, samples: IntegerArray) -> None: ...

class TileGatherer:
    def __init__(
        self,
        contexts: ContextReader,
        first_rows: Int32Array,
        tile_indices: IntegerArray,
        shift: int,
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
