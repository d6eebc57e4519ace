from typing import Literal

from fastcount.runtime.arrays import ByteArray, Int64Array

type RowProblem = Literal["unmatched quote", "extra field", "missing field", "watched value"]

class DelimitedParser:
    def __init__(
        self,
        delimiter: int,
        is_quoting_optional: bool,
        column_index: int,
        watched_columns: ByteArray,
        header: bytes,
    ) -> None: ...
    def parse_rows(
        self, data: bytes, is_final: bool, max_row_count: int
    ) -> tuple[Int64Array, ByteArray, int, tuple[RowProblem, int, bytes] | None]: ...
