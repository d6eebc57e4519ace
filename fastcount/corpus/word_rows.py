"""Arguments that list sequences of words: the phrases to merge, or the n-grams to look up."""

import itertools
from collections.abc import Iterable
from typing import Protocol

import pyarrow as pa

from fastcount.runtime.errors import InvalidTypeError, InvalidValueError


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


type WordRowsOption = ArrowStream | Iterable[str | int | Iterable[str | int]]


def find_word_columns(rows: WordRowsOption, name: str) -> list[pa.ChunkedArray] | None:
    """Return the columns `w1` .. `wn` of the argument `name`, or None if it is not a table."""
    is_single_column = isinstance(rows, pa.ChunkedArray) or hasattr(rows, "to_list")
    if is_single_column or not hasattr(rows, "__arrow_c_stream__"):
        return None
    table = pa.RecordBatchReader.from_stream(rows).read_all()
    candidates = (f"w{number}" for number in itertools.count(1))
    columns = [
        table[key] for key in itertools.takewhile(table.column_names.__contains__, candidates)
    ]
    if not columns:
        raise InvalidValueError(
            f"{name} must have the columns w1, w2 and so on, but has {table.column_names}; "
            "rename the columns, or give a list of word sequences"
        )
    return columns


def list_word_rows(rows: object, name: str) -> list[list[str | int]]:
    """Return each row of the argument `name` as a list. A string is split at white space."""
    if isinstance(rows, str | bytes) or not isinstance(rows, Iterable):
        raise InvalidTypeError(
            f"{name} must be a table with the columns w1, w2 and so on, or a list of word "
            f"sequences such as [('new', 'york')], not {type(rows).__name__}"
        )
    items = rows.to_pylist() if isinstance(rows, pa.Array | pa.ChunkedArray) else rows
    return [_list_words(row, name) for row in items]


def _list_words(row: object, name: str) -> list[str | int]:
    if isinstance(row, str):
        return [*row.split()]
    if isinstance(row, bytes) or not isinstance(row, Iterable):
        raise InvalidTypeError(
            f"each item of {name} must be a sequence of words, such as ('new', 'york'), not {row!r}"
        )
    return list(row)
