from collections.abc import Callable

from fastcount.runtime.arrays import ByteArray, Int32Array, Int64Array

class CharacterTable:
    def __init__(self, describe_character: Callable[[str], tuple[int, int]]) -> None: ...
    def normalize_words(
        self, offsets: Int64Array, data: ByteArray
    ) -> tuple[Int32Array, Int64Array, ByteArray, Int32Array]: ...
