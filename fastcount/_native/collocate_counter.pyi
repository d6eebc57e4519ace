import numpy as np
from numpy.typing import NDArray

from fastcount._native.code_sequence import CodeSequence
from fastcount._native.node_search import NodePattern, NodeSearch
from fastcount.runtime.arrays import Int32Array, Int64Array

ENTRY_FIELDS: tuple[str, ...]

class CollocateCounter:
    search: NodeSearch
    node_frequency: int
    def __init__(
        self, sequence: CodeSequence, pattern: NodePattern, left: int, right: int
    ) -> None: ...
    def get_entries(self) -> NDArray[np.void]: ...
    def count_range(self, start: int, stop: int) -> None: ...

def count_positions(
    search: NodeSearch,
    start: int,
    stop: int,
    left: int,
    right: int,
    row_of_code: Int32Array,
    counts: Int64Array,
) -> None: ...
