from fastcount.runtime.arrays import Int64Array, IntegerArray

class HistogramAccumulator:
    histograms: Int64Array
    large_counts: list[tuple[int, int]]
    def __init__(self, code_count: int, column_count: int, bin_count: int) -> None: ...
    def add_rows(self, slots: IntegerArray, sizes: IntegerArray, stride: int) -> None: ...
