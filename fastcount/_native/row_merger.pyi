from fastcount.runtime.arrays import CountArray, Int32Array, Int64Array

def merge_rows(
    addresses: Int64Array,
    segments: Int64Array,
    scale: float,
    max_row_entries: int,
    output_keys: list[Int32Array],
    output_counts: CountArray,
) -> int: ...
