"""The file that each range of a corpus was read from."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from fastcount._native import strings
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array


class SourceFiles(NamedTuple):
    """Token positions `offsets[i]` to `offsets[i + 1]` came from the file `names[i]`.

    `offsets` runs from 0 to the token count. A name is None if the source is unknown.
    """

    names: tuple[str | None, ...]
    offsets: Int64Array

    @classmethod
    def from_lengths(cls, names: Sequence[str | None], token_counts: Sequence[int]) -> Self:
        return cls(tuple(names), arrays.compute_offsets(token_counts))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        names = [name for part in parts for name in part.names]
        lengths = [length for part in parts for length in np.diff(part.offsets).tolist()]
        return cls.from_lengths(names, lengths)

    def slice(self, start: int, stop: int) -> SourceFiles:
        """Return the sources of the positions from `start` to `stop`, relative to `start`."""
        lengths = np.diff(self.offsets.clip(start, stop))
        indices = np.flatnonzero(lengths).tolist()
        return self.from_lengths([self.names[i] for i in indices], lengths[indices].tolist())

    def find_names(self, positions: Int64Array) -> pa.Array:
        """Return the file name of each token position, as strings. Unknown names are null."""
        indices = np.searchsorted(self.offsets, positions, "right") - 1
        distinct_indices = arrays.compute_unique(indices)
        names = [self.names[index] for index in distinct_indices.tolist()]
        # A file name that is not valid UTF-8 contains surrogates, which Arrow cannot store.
        texts = [(name or "").encode(errors="backslashreplace").decode() for name in names]
        rows = distinct_indices.searchsorted(indices).astype(np.int32)
        column = arrays.build_string_array(*strings.take_lists(*strings.pack_strings(texts), rows))
        is_known = np.array([name is not None for name in names], bool)[rows]
        validity = pa.py_buffer(np.packbits(is_known, bitorder="little"))
        return pa.Array.from_buffers(column.type, len(column), [validity, *column.buffers()[1:]])
