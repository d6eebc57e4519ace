from fastcount.runtime.arrays import CountArray, Int32Array, Int64Array, IntegerArray

class GroupCounter:
    def __init__(
        self, code_count: int, width: int, stride: int, max_row_records: int, min_count: int
    ) -> None: ...
    def partition_group(self, records: IntegerArray, column: int) -> IntegerArray: ...
    def count_groups(
        self,
        records: IntegerArray,
        group_sizes: IntegerArray,
        column: int,
        first_row: int,
        key_columns: tuple[Int32Array, ...],
        counts: CountArray,
        context_counts: Int64Array | None = None,
    ) -> int: ...
