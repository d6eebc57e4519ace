"""The two codes after the last word's code: a gap, then the end-of-document token.

`CodeSequence.gap_code` and `CodeSequence.eos_code` are their values. Kernels index tables by any
code, so those tables have `code_count + RESERVED_CODE_COUNT` entries.
"""

import numpy as np
from numpy.typing import NDArray

RESERVED_CODE_COUNT = 2


def drop_reserved_codes[Scalar: np.generic](table: NDArray[Scalar]) -> NDArray[Scalar]:
    """Return a view of `table` without the entries of the reserved codes on its last axis."""
    return table[..., :-RESERVED_CODE_COUNT]


def append_reserved_codes[Scalar: np.generic](
    table: NDArray[Scalar], value: int = 0
) -> NDArray[Scalar]:
    """Return a copy of `table` with `value` for each reserved code."""
    return np.append(table, np.full(RESERVED_CODE_COUNT, value, table.dtype))
