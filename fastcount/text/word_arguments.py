"""Converts the collections that callers pass as words to one of three array types."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from fastcount.runtime import arrays
from fastcount.runtime.arrays import IntegerArray
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.text.vocabulary import Vocabulary, to_string_array

type WordsOption = str | int | Iterable[str | int]


def to_word_array(words: WordsOption | pa.Array | pa.ChunkedArray) -> pa.Array | IntegerArray:
    """Return an Arrow string array, an Arrow dictionary array, or a NumPy array of IDs.

    A data frame must have exactly one column. An empty collection gives an empty array of IDs.
    """
    if isinstance(words, str | numbers.Number):
        return _convert_sequence([words])
    if isinstance(words, Vocabulary):
        words = words.to_arrow()
    if hasattr(words, "columns"):
        return to_word_array(_get_only_column(words))
    if isinstance(words, pa.Array | pa.ChunkedArray):
        return _convert_arrow(words)
    if hasattr(words, "__arrow_c_stream__"):
        try:
            column = pa.chunked_array(words)
        except pa.ArrowException as error:
            raise InvalidTypeError(f"expected a column of words or of IDs ({error})") from error
        return _convert_arrow(column)
    if isinstance(words, bytes) or not isinstance(words, Iterable):
        raise InvalidTypeError(f"expected words or IDs, not {type(words).__name__}")
    return _convert_sequence(words if isinstance(words, np.ndarray | list) else list(words))


def _get_only_column(data_frame: Any) -> Any:
    names = list(getattr(data_frame, "column_names", data_frame.columns))
    if len(names) != 1:
        raise InvalidTypeError(
            f"expected words, not a table with the columns {names}; pass one of the columns"
        )
    return data_frame[names[0]]


def _convert_arrow(values: pa.Array | pa.ChunkedArray) -> pa.Array | IntegerArray:
    if not len(values):
        return np.empty(0, np.int32)
    if values.null_count:
        raise InvalidValueError("a word is null; drop the nulls first")
    if isinstance(values, pa.ChunkedArray):
        if pa.types.is_string_view(values.type):
            values = values.cast(pa.large_string())
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if pa.types.is_dictionary(values.type):
        return values
    if pa.types.is_integer(values.type):
        return arrays.to_numpy(values)
    if values.type not in (pa.string(), pa.large_string(), pa.string_view()):
        raise InvalidTypeError(f"expected words or integer IDs, not a column of {values.type}")
    return to_string_array(values)


def _convert_sequence(values: list[Any] | np.ndarray) -> pa.Array | IntegerArray:
    if isinstance(values, np.ndarray) and values.dtype.kind not in "iu":
        values = values.reshape(-1).tolist() if values.ndim == 0 else values.tolist()
    if isinstance(values, np.ndarray):
        if values.ndim > 1:
            raise InvalidTypeError(f"expected a flat list of IDs, not shape {values.shape}")
        return values.reshape(-1)
    if values and isinstance(values[0], str):
        return to_string_array(values)
    for value_type in set(map(type, values)):
        if value_type is bool or not issubclass(value_type, numbers.Integral):
            raise InvalidTypeError(
                f"expected a flat list of words or of integer IDs, not of {value_type.__name__}"
            )
    try:
        return np.array(values, np.int64)
    except OverflowError:
        raise InvalidValueError("an ID exceeds 2^31-1") from None
