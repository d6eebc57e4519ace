from fastcount.runtime.arrays import CountArray, Int32Array, Int64Array, IntegerArray

def scatter_entries(
    w1: Int32Array,
    w2: Int32Array,
    counts: CountArray,
    cursors: Int64Array,
    transposed: Int64Array,
) -> None: ...
def add_transposed_rows(
    first_row: int,
    starts: Int64Array,
    codes: Int32Array,
    counts: CountArray,
    transposed_starts: Int64Array,
    transposed: Int64Array,
    /,
    *columns: IntegerArray,
) -> int: ...
