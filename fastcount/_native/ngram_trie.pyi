from fastcount.runtime.arrays import CountArray, FloatArray, Int32Array, Int64Array

def find_contexts(
    context_keys: tuple[Int32Array, ...], keys: tuple[Int32Array, ...], contexts: Int32Array
) -> None: ...
def add_occurrences(indices: Int32Array, counts: Int64Array) -> None: ...
def discount_rows(
    starts: Int64Array,
    counts: CountArray,
    discounts: FloatArray,
    masses: FloatArray,
    backoffs: FloatArray,
) -> None: ...
