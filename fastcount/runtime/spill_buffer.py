"""An append-only array that moves from memory to a temporary file past a size limit."""

import mmap
import sys
from typing import IO
lazy import tempfile

import numpy as np
from numpy.typing import DTypeLike

from fastcount.runtime.arrays import Array
from fastcount.runtime.errors import InputOutputError

# Otherwise each mapping keeps a file descriptor open. Windows needs the handle.
_MMAP_OPTIONS = {} if sys.platform == "win32" else {"trackfd": False}


class SpillBuffer:
    """Holds up to `memory` bytes in memory. `length` is the number of elements appended."""

    def __init__(self, dtype: DTypeLike, memory: int) -> None:
        self._dtype, self._remaining_bytes = np.dtype(dtype), memory
        self._arrays: list[Array] = []
        self._file: IO[bytes] | None = None
        self._array_ends: list[int] = []
        self.length = 0

    def append(self, array: Array) -> None:
        """Take ownership of `array`: the caller must not modify it afterwards."""
        if not len(array):
            return
        self._arrays.append(np.ascontiguousarray(array, self._dtype))
        self.length += len(array)
        self._array_ends.append(self.length)
        self._remaining_bytes -= self._arrays[-1].nbytes
        if self._remaining_bytes < 0:
            self._spill_arrays()

    def _spill_arrays(self) -> None:
        try:
            # The file has no name, so it is removed however the process ends.
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.writelines(array.data for array in self._arrays)
            self._file.flush()
        except OSError as error:
            raise InputOutputError(
                error.errno,
                f"cannot write a temporary file in {tempfile.gettempdir()}: {error.strerror}; "
                "free disk space, or set TMPDIR to another directory",
            ) from error
        self._arrays.clear()

    def to_segments(self) -> list[Array]:
        """Finish appending, and return the elements as one or more writable arrays."""
        if self._file is not None:
            with self._file as file:
                mapping = mmap.mmap(file.fileno(), 0, **_MMAP_OPTIONS)
            self._arrays, self._file = [np.frombuffer(mapping, self._dtype)], None
        return self._arrays

    def to_parts(self) -> list[Array]:
        """Finish appending, and return one array for each non-empty array that was appended."""
        segments = self.to_segments()
        return np.split(segments[0], self._array_ends[:-1]) if len(segments) == 1 else segments

    def to_array(self) -> Array:
        """Finish appending, and return the elements as one array."""
        segments = self.to_segments()
        if len(segments) == 1:
            return segments[0]
        return np.concatenate([np.empty(0, self._dtype), *segments])
