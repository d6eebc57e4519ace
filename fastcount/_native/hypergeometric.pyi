from fastcount.runtime.arrays import FloatArray

HISTOGRAM_BIN_COUNT: int

def add_expected_histogram(
    row_totals: FloatArray,
    row_repeats: FloatArray,
    column_totals: FloatArray,
    column_repeats: FloatArray,
    total: float,
    max_mean: float,
    histogram: FloatArray,
) -> None: ...
