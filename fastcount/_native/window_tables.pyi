from fastcount._native.window_scanner import WindowScanner
from fastcount.runtime.arrays import Int32Array, Int64Array

class WindowTableCounter(WindowScanner):
    def add_totals(self, start: int, stop: int, totals: Int64Array) -> None: ...
    def add_all_pairs(self, start: int, stop: int, counts: Int64Array) -> None: ...
    def add_listed_pairs(
        self,
        start: int,
        stop: int,
        neighbor_offsets: Int64Array,
        neighbors: Int32Array,
        dense_rows: Int32Array | None,
        counts: Int64Array,
    ) -> None: ...
