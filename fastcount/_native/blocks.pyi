from fastcount.runtime.arrays import ByteArray, CountArray, FloatArray, Int32Array, Int64Array

def add_row_totals(w1: Int32Array, counts: CountArray, totals: CountArray) -> None: ...
def add_column_totals(codes: Int32Array, counts: CountArray, totals: CountArray) -> None: ...
def add_count_histogram(counts: CountArray, histogram: Int64Array) -> list[int]: ...
def select_at_least(counts: CountArray, min_count: float, indices: Int64Array) -> int: ...
def select_by_class(
    w1: Int32Array,
    w2: Int32Array,
    counts: CountArray,
    min_count: float,
    w1_classes: ByteArray,
    w2_classes: ByteArray,
    class_mask: ByteArray,
    first_exponent: int,
    indices: Int64Array,
) -> int: ...
def find_upper_bounds(
    codes: Int32Array,
    starts: Int64Array,
    stops: Int64Array,
    queries: Int32Array,
    upper_bounds: Int64Array,
) -> None: ...
def lookup_counts(
    codes: Int32Array,
    counts: CountArray,
    starts: Int64Array,
    stops: Int64Array,
    queries: Int32Array,
    found_counts: CountArray,
) -> None: ...
def insert_into_rankings(
    groups: Int32Array,
    scores: FloatArray,
    members: Int32Array,
    counts: CountArray,
    ranked_scores: FloatArray,
    ranked_members: Int32Array,
    ranked_counts: Int64Array,
) -> None: ...
