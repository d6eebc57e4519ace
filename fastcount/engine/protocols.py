"""The interfaces through which a kind of table plugs into `CountExecutor`.

A table has rows, normally one for each code. A gatherer copies the codes that belong to each row
into consecutive slots of a buffer. An accumulator reduces the slots of each row to table entries.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastcount.runtime.arrays import IntegerArray


class Gatherer(Protocol):
    """One thread's reader of a sequence. Its methods release the GIL.

    Row sizes are measured in records of `TableShape.stride` slots. A range of n positions adds at
    most n records to any one row, unless the caller counts long rows itself.
    """

    def add_row_sizes(self, start: int, stop: int, sizes: IntegerArray, /) -> None:
        """Add to `sizes[row]` the number of records that positions `start` to `stop` give the row.

        `sizes` is uint32 or int64, with `row_count + RESERVED_CODE_COUNT` entries.
        """

    def scatter(
        self,
        start: int,
        stop: int,
        low: int,
        high: int,
        cursors: NDArray[np.uint32],
        buffer: IntegerArray,
        /,
    ) -> None:
        """Write the records of rows `low` to `high` at `buffer[cursors[row - low]]`.

        Advance each cursor by the slots written. Never write outside `buffer`, even if the IDs
        changed after `add_row_sizes`.
        """


class Accumulator(Protocol):
    """One thread's counter of gathered rows. Its method releases the GIL."""

    def count_rows(
        self,
        slots: IntegerArray,
        sizes: IntegerArray,
        stride: int,
        first_row: int,
        /,
        *columns: IntegerArray,
    ) -> int:
        """Reduce consecutive rows to entries sorted by key, and return the number of entries.

        Row `first_row + i` occupies `sizes[i] * stride` of the `slots`. The output `columns` are
        `key_count` int32 arrays and the int64 counts. They have capacity for every possible entry
        and for `OUTPUT_PADDING` more.
        """


class TableShape(NamedTuple):
    """The dimensions of a table, from which the executor sizes its buffers and tasks."""

    row_count: int
    stride: int  # slots in a record
    slots_per_position: int  # estimated over all rows; bounds the duration of a scan step
    max_row_entries: int  # the code count for pairs
    key_count: int = 2  # key columns of a block
    slots_per_entry: int = 1  # slots that form one key: n - 1 for n-grams
    slot_width: int | None = None  # bytes; by default the width of a code
    buffer_scale: int = 1  # above 1 if a scan is costly, so that fewer, larger passes are faster
