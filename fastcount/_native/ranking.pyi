import numpy as np
from numpy.typing import NDArray

from fastcount.runtime.arrays import ByteArray, Int32Array, Int64Array

MIN_UNUSED_KEY: int

def build_sort_keys(
    offsets: Int64Array, data: ByteArray, frequencies: Int64Array
) -> NDArray[np.uint64]: ...
def sort_words(
    offsets: Int64Array, data: ByteArray, keys: NDArray[np.uint64], min_key: int, max_key: int
) -> Int32Array: ...
def assign_ranks(order: Int32Array, first_rank: int, ranks: Int32Array) -> None: ...
