from typing import Literal

from fastcount.runtime.arrays import ByteArray, Int32Array, Int64Array

type LineProblem = Literal[
    "wrong field count",
    "missing column",
    "empty field",
    "invalid ID",
    "unordered ID",
    "unclosed tag",
    "space separated",
]

MAX_COLUMN_NUMBER: int

class TaggedParser:
    field_count: int
    expected_field_count: int
    def __init__(self, columns: Int32Array, unit: str) -> None: ...
    def parse_lines(
        self, data: bytes, is_final: bool, max_line_count: int
    ) -> tuple[Int64Array, ByteArray, Int64Array, int, LineProblem | None]: ...

class ConlluParser(TaggedParser): ...
class VerticalParser(TaggedParser): ...
