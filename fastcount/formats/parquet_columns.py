"""Encodes the columns of one row group of a count table as Parquet pages.

A dictionary lists its entries in the order of the pages that first use them. A page can therefore
be encoded before the rest of its row group is known.
"""

import functools
from collections.abc import Callable
from typing import Protocol

import numpy as np
import pyarrow as pa

from fastcount._native import parquet_encodings
from fastcount.formats.parquet_pages import Encoding, Page, compress_values
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Array, Int32Array

MIN_LARGE_COUNT = 1 << 16

type PageTask = Callable[[], Page]


class ColumnEncoder(Protocol):
    entry_count: int  # of the dictionary so far

    def prepare_page(self, parts: list[pa.Array]) -> PageTask:
        """Return a task, for any thread, that encodes non-empty `parts` as the next page."""


def create_column_encoder(first_part: pa.Array, max_rows: int) -> ColumnEncoder:
    """Return an encoder for at most `max_rows` values without nulls.

    They are words (with one shared dictionary), int32 IDs, int64 counts or float64 values.
    """
    if pa.types.is_dictionary(first_part.type):
        return _WordEncoder(first_part.dictionary)
    if first_part.type == pa.int64():
        return _CountEncoder(max_rows)
    return _PlainEncoder(_encode_ids if first_part.type == pa.int32() else _encode_scores)


class _PlainEncoder:
    """A column without a dictionary, whose pages are independent."""

    entry_count = 0

    def __init__(self, encode_page: Callable[[list[Array]], Page]) -> None:
        self._encode_page = encode_page

    def prepare_page(self, parts: list[pa.Array]) -> PageTask:
        return functools.partial(self._encode_page, list(map(arrays.to_numpy, parts)))


def _encode_ids(parts: list[Array]) -> Page:
    ids = _join_parts(parts)
    values = compress_values(len(ids), [parquet_encodings.encode_deltas(ids)])
    return Page(Encoding.DELTA_BINARY_PACKED, values, value_range=(int(ids.min()), int(ids.max())))


def _encode_scores(parts: list[Array]) -> Page:
    row_count = sum(map(len, parts))
    return Page(Encoding.PLAIN, compress_values(row_count, parts))


class _DictionaryEncoder:
    """Gives the codes below `code_count` consecutive dictionary indices as they occur."""

    def __init__(self, code_count: int, align_width: bool) -> None:
        self._is_seen = np.zeros(code_count, np.uint8)
        self._index_table = np.empty(code_count, np.int32)
        self._align_width = align_width
        self.entry_count = 0

    def _prepare_codes(
        self, parts: list[Array], encode_entries: Callable[[Int32Array], Array]
    ) -> PageTask:
        found = [parquet_encodings.collect_new_values(part, self._is_seen) for part in parts]
        new_codes = np.sort(np.concatenate(found))
        first_index, self.entry_count = self.entry_count, self.entry_count + len(new_codes)
        self._index_table[new_codes] = np.arange(first_index, self.entry_count, dtype=np.int32)

        def encode_page() -> Page:
            codes = _join_parts(parts)
            indices = parquet_encodings.encode_dictionary_indices(
                codes, self._index_table, self._align_width
            )
            values = compress_values(len(codes), [indices])
            return Page(Encoding.RLE_DICTIONARY, values, len(new_codes), encode_entries(new_codes))

        return encode_page


class _WordEncoder(_DictionaryEncoder):
    def __init__(self, words: pa.Array) -> None:
        super().__init__(len(words), align_width=False)
        self._encode_words = functools.partial(
            parquet_encodings.encode_plain_strings, *arrays.view_string_buffers(words)
        )

    def prepare_page(self, parts: list[pa.Array]) -> PageTask:
        codes = [arrays.to_numpy(part.indices) for part in parts]
        return self._prepare_codes(codes, self._encode_words)


class _CountEncoder(_DictionaryEncoder):
    """A small count is its own code. The few large ones of each page get the next unused codes."""

    def __init__(self, max_rows: int) -> None:
        super().__init__(MIN_LARGE_COUNT + max_rows, align_width=True)
        self._next_large_code = MIN_LARGE_COUNT

    def prepare_page(self, parts: list[pa.Array]) -> PageTask:
        codes, large_counts = list(map(arrays.to_numpy, parts)), np.empty(0, np.int64)
        if max(part.max() for part in codes) >= MIN_LARGE_COUNT:
            counts = np.concatenate(codes)
            positions = np.flatnonzero(counts >= MIN_LARGE_COUNT)
            large_counts = arrays.compute_unique(counts[positions])
            counts[positions] = self._next_large_code + large_counts.searchsorted(counts[positions])
            self._next_large_code += len(large_counts)
            codes = [counts]

        def encode_counts(new_codes: Int32Array) -> Array:
            return np.concatenate([new_codes[new_codes < MIN_LARGE_COUNT], large_counts])

        return self._prepare_codes(codes, encode_counts)


def _join_parts(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
