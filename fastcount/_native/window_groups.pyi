from fastcount._native.code_sequence import CodeSequence
from fastcount._native.window_scanner import Terms, WindowScanner
from fastcount.runtime.arrays import Int32Array, Int64Array

class GroupLayout:
    entry_count: int
    row_starts: Int64Array
    def __init__(
        self, member_terms: Int32Array, group_offsets: Int64Array, term_count: int
    ) -> None: ...

class WindowGroupCounter(WindowScanner):
    def __init__(
        self,
        sequence: CodeSequence,
        chunk_tokens: int,
        window_size: int,
        terms: Terms,
        layout: GroupLayout,
    ) -> None: ...
    def add_counts(self, start: int, stop: int, table: Int64Array) -> None: ...
