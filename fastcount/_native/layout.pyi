from collections.abc import Iterator

from fastcount.runtime.arrays import IntegerArray

def partition_rows(
    sizes: IntegerArray,
    low: int,
    high: int,
    stride: int,
    max_slots: int,
    max_entries: int = 1,
    max_row_entries: int = 0,
) -> Iterator[tuple[int, int, int, int]]: ...
def initialize_cursors(
    sizes: IntegerArray, preceding: IntegerArray, stride: int, cursors: IntegerArray
) -> None: ...
