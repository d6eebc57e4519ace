from fastcount.runtime.arrays import Int64Array, IntegerArray

OUTPUT_PADDING: int

class Accumulator:
    def __init__(
        self, code_count: int, width: int, weights: Int64Array | None, max_slots: int
    ) -> None: ...
    def count_rows(
        self,
        slots: IntegerArray,
        sizes: IntegerArray,
        stride: int,
        first_row: int,
        /,
        *columns: IntegerArray,
    ) -> int: ...
