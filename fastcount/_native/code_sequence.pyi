from fastcount.runtime.arrays import CodeArray, Int32Array, Int64Array, IntegerArray

def drop_repeats(ids: Int32Array, kept: Int32Array) -> int: ...
def find_nonzero(counts: IntegerArray) -> Int32Array: ...

class CodeSequence:
    length: int
    code_count: int
    gap_code: int
    eos_code: int
    width: int
    may_have_gaps: bool
    def __init__(
        self,
        segments: list[IntegerArray],
        offsets: Int64Array,
        eos: int | None,
        code_count: int,
        codes: Int32Array | None = None,
        ids: IntegerArray | None = None,
        max_array_ids: int = 0,
    ) -> None: ...
    def read(self, start: int, stop: int, codes: CodeArray | None = None) -> CodeArray: ...
    def with_codes(self, codes: CodeArray) -> CodeSequence: ...
    def count_codes(self, start: int, stop: int, frequencies: IntegerArray) -> None: ...
