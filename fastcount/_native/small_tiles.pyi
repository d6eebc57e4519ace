from fastcount._native.context_reader import ContextReader
from fastcount.runtime.arrays import IntegerArray

def collect_keys(
    contexts: ContextReader, start: int, stop: int, low: int, high: int, keys: IntegerArray
) -> int: ...
def count_collected_keys(keys: IntegerArray, key_count: int, /, *columns: IntegerArray) -> int: ...
