from fastcount._native.code_sequence import CodeSequence
from fastcount.runtime.arrays import Int64Array

class ContextReader:
    def __init__(
        self,
        sequence: CodeSequence,
        capacity: int,
        distances: Int64Array,
        required_context: tuple[int, int] = (0, 0),
        padding_code: int | None = None,
    ) -> None: ...
