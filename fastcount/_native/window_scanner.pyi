from fastcount._native.code_sequence import CodeSequence
from fastcount._native.intervals import IntervalScanner
from fastcount.engine.terms import TermIndex

class WindowScanner(IntervalScanner):
    def __init__(
        self, sequence: CodeSequence, chunk_tokens: int, window_size: int, terms: TermIndex
    ) -> None: ...
