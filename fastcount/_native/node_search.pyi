from fastcount._native.code_sequence import CodeSequence
from fastcount.runtime.arrays import Int32Array, Int64Array

class NodePattern:
    max_length: int
    first_codes: memoryview
    def __init__(
        self,
        first_codes: Int32Array,
        alternatives: Int32Array,
        alternative_offsets: Int64Array,
        element_offsets: Int64Array,
        element_codes: Int32Array,
        first_id_range: tuple[int, int],
    ) -> None: ...

class NodeSearch:
    eos_boundary_count: int
    def __init__(self, sequence: CodeSequence, pattern: NodePattern, context: int) -> None: ...
