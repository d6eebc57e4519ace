from fastcount.runtime.arrays import Int32Array, Int64Array, IntegerArray

class NgramSorter:
    def __init__(
        self, code_count: int, width: int, stride: int, max_row_records: int, min_count: int
    ) -> None: ...
    def sort_rows(self, records: IntegerArray, row_sizes: IntegerArray) -> None: ...
    def find_context_end(self, records: IntegerArray, index: int) -> int: ...
    def encode_rows(
        self,
        records: IntegerArray,
        row_sizes: IntegerArray,
        first_row: int,
        key_columns: tuple[Int32Array, ...],
        counts: Int64Array,
        context_counts: Int64Array | None = None,
    ) -> int: ...
