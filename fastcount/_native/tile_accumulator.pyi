from fastcount.runtime.arrays import Int32Array, IntegerArray

class TileAccumulator:
    def __init__(self, first_rows: Int32Array, shift: int) -> None: ...
    def count_rows(
        self,
        slots: IntegerArray,
        sizes: IntegerArray,
        stride: int,
        first_tile: int,
        /,
        *columns: IntegerArray,
    ) -> int: ...
