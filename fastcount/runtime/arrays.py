"""Allocation, and conversion between NumPy and Arrow without copies.

`pa.array` and `to_numpy` import pandas when it is installed, which takes longer than most jobs,
so conversions here work on buffers.
"""

import functools
from collections.abc import Buffer, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastcount._native import huge_pages, strings

type Array = NDArray[Any]  # only where the dtype is a parameter of the function
type BoolArray = NDArray[np.bool_]
type ByteArray = NDArray[np.uint8]
type Int32Array = NDArray[np.int32]
type Int64Array = NDArray[np.int64]
type IntegerArray = NDArray[np.integer]
type FloatArray = NDArray[np.float64]
type CodeArray = NDArray[np.uint16 | np.uint32]  # as `CodeSequence` returns them
type CountArray = NDArray[np.int64 | np.float64]  # floating point if weighted


def allocate_pooled(length: int, dtype: DTypeLike) -> Array:
    """Return an uninitialised array from Arrow's memory pool, whose pages later jobs can reuse.

    Use it only for a job's few large arrays: many small ones leave the pool holding tens of
    megabytes that no budget accounts for.
    """
    buffer = np.frombuffer(pa.allocate_buffer(length * np.dtype(dtype).itemsize), np.uint8)
    huge_pages.request_huge_pages(buffer)
    return buffer.view(dtype)


def make_read_only[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    view = array.view()
    view.flags.writeable = False
    return view


def find_run_starts(values: Array) -> Int64Array:
    """Return the index at which each run of equal values starts."""
    is_start = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return np.flatnonzero(is_start)


def compute_unique[Scalar: np.generic](values: NDArray[Scalar]) -> NDArray[Scalar]:
    """Return the sorted distinct values. Sorting is faster than the hashing of `np.unique`."""
    ordered = np.sort(values)
    return ordered[find_run_starts(ordered)]


def compute_offsets(lengths: ArrayLike) -> Int64Array:
    """Return 0 and the cumulative sums of `lengths`."""
    return np.cumulative_sum(np.asarray(lengths), dtype=np.int64, include_initial=True)


def slice_offsets(offsets: Int64Array, start: int, stop: int) -> Int64Array:
    """Return the document offsets of the positions from `start` to `stop`, relative to `start`."""
    first, last = np.searchsorted(offsets, [start + 1, stop])
    return np.concatenate([[0], offsets[first:last] - start, [stop - start]])


def concatenate_ranges(starts: IntegerArray | int, lengths: IntegerArray) -> Int64Array:
    """Return the concatenation of `arange(start, start + length)` for each start and length."""
    offsets = compute_offsets(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


_get_arrow_type = functools.cache(pa.from_numpy_dtype)


def to_arrow(values: Array, valid: BoolArray | None = None) -> pa.Array:
    """Return a numeric Arrow array over `values`, with nulls where `valid` is False."""
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    data = pa.py_buffer(np.ascontiguousarray(values).data.toreadonly())
    return pa.Array.from_buffers(_get_arrow_type(values.dtype), len(values), [bitmap, data])


def to_numpy(array: pa.Array) -> Array:
    """Return a view of a numeric Arrow array. The values at null entries are arbitrary."""
    kind = "f" if pa.types.is_floating(array.type) else str(array.type)[0]
    dtype = np.dtype(f"{kind}{array.type.bit_width // 8}")
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def build_string_array(offsets: IntegerArray, data: ByteArray | Buffer) -> pa.Array:
    """Return a string array over UTF-8 bytes, with 32-bit offsets if they fit."""
    arrow_type, dtype = (pa.string(), "i4") if offsets[-1] < 2**31 else (pa.large_string(), "i8")
    buffers = [None, pa.py_buffer(offsets.astype(dtype, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(arrow_type, len(offsets) - 1, buffers)


def pack_strings(texts: Iterable[str]) -> pa.Array:
    return build_string_array(*strings.pack_strings(list(texts)))


def view_string_buffers(array: pa.Array) -> tuple[IntegerArray, ByteArray]:
    """Return the offsets and the bytes that they index, as a string array stores them."""
    if not len(array):
        return np.zeros(1, np.int64), np.empty(0, np.uint8)
    _, offset_buffer, data = array.buffers()
    width = 8 if pa.types.is_large_string(array.type) else 4
    offsets = np.frombuffer(offset_buffer, f"i{width}", len(array) + 1, array.offset * width)
    return offsets, np.frombuffer(data or b"", np.uint8)


def get_string_buffers(array: pa.Array) -> tuple[Int64Array, ByteArray]:
    """Return the offsets, starting at 0, and the bytes of a string array."""
    offsets, data = view_string_buffers(array)
    first, last = int(offsets[0]), int(offsets[-1])
    return np.subtract(offsets, first, dtype=np.int64), data[first:last]


def build_table(columns: Mapping[str, Array | pa.Array | pa.ChunkedArray]) -> pa.Table:
    arrow_columns = [
        to_arrow(column) if isinstance(column, np.ndarray) else column
        for column in columns.values()
    ]
    return pa.Table.from_arrays(arrow_columns, names=list(columns))


def build_table_from_rows(
    rows: Sequence[Mapping[str, float | None]], integer_columns: Collection[str]
) -> pa.Table:
    """Return a numeric table in which None is null. Other than `integer_columns`, it is float64."""
    columns = {}
    for name in rows[0]:
        dtype = np.int64 if name in integer_columns else np.float64
        values = np.array([row[name] or 0 for row in rows], dtype)
        columns[name] = to_arrow(values, np.array([row[name] is not None for row in rows]))
    return build_table(columns)
