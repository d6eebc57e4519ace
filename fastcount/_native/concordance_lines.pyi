from fastcount._native.code_sequence import CodeSequence
from fastcount._native.node_search import NodePattern
from fastcount.runtime.arrays import ByteArray, Int32Array, Int64Array

class LineFinder:
    def __init__(
        self,
        sequence: CodeSequence,
        pattern: NodePattern,
        near: NodePattern | None,
        left: int,
        right: int,
        context: int,
    ) -> None: ...
    def find_lines(
        self, start: int, stop: int, limit: int
    ) -> tuple[Int64Array, Int64Array, Int64Array, Int32Array, int]: ...

def join_lines(
    part_offsets: Int64Array, codes: Int32Array, word_offsets: Int64Array, word_bytes: ByteArray
) -> list[tuple[Int64Array, ByteArray]]: ...
