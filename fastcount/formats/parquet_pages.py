"""Compresses Parquet pages, and collects those of one column of a row group.

Field IDs and enumeration values are those of parquet.thrift in apache/parquet-format.
"""

from collections.abc import Buffer, Sequence
from compression import zstd
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastcount.formats import thrift
from fastcount.runtime.arrays import Array
from fastcount.runtime.errors import InvalidValueError

COMPRESSION_LEVEL = 1
MAX_PAGE_BYTES = 2**31 - 1

_DATA_PAGE, _DICTIONARY_PAGE = 0, 2


class Encoding(IntEnum):
    PLAIN = 0
    RLE = 3
    DELTA_BINARY_PACKED = 5
    RLE_DICTIONARY = 8


class CompressedValues(NamedTuple):
    """The content of a data page."""

    row_count: int
    uncompressed_bytes: int
    data: bytes


class Page(NamedTuple):
    """A data page, and the PLAIN entries that it adds to the dictionary of its column."""

    encoding: Encoding
    values: CompressedValues
    new_entry_count: int = 0
    new_entries: Array | None = None
    value_range: tuple[int, int] | None = None  # of int32 IDs


def compress_values(row_count: int, parts: Sequence[Array]) -> CompressedValues:
    """Compress the encoded values in consecutive `parts`."""
    # No value is null, so the definition levels are one run of 1.
    levels = thrift.encode_varint(row_count << 1) + b"\x01"
    prefix = np.frombuffer(len(levels).to_bytes(4, "little") + levels, np.uint8)
    content = np.concatenate([prefix, *(part.view(np.uint8) for part in parts)])
    data = pa.Codec("zstd", COMPRESSION_LEVEL).compress(content, asbytes=True)
    return CompressedValues(row_count, len(content), data)


class _DictionaryPage:
    """Compresses entries as they arrive, into one zstd frame, since some readers reject several."""

    def __init__(self) -> None:
        self.entry_count = self.uncompressed_bytes = 0
        self._compressor = zstd.ZstdCompressor(COMPRESSION_LEVEL)
        self._parts: list[bytes] = []

    def add_entries(self, entry_count: int, entries: Array) -> None:
        self.entry_count += entry_count
        self.uncompressed_bytes += entries.nbytes
        if self.uncompressed_bytes > MAX_PAGE_BYTES:
            raise InvalidValueError(
                f"the words of a row group have more than the {MAX_PAGE_BYTES:,} bytes that a "
                "Parquet page holds; write an .arrow file, or prune the vocabulary"
            )
        self._parts.append(self._compressor.compress(entries.data))

    def finish_frame(self) -> list[bytes]:
        return [*self._parts, self._compressor.flush()]


class ColumnChunk:
    """The pages of a column, and the facts about them that the footer records.

    The data pages are copied to `buffer`, which successive row groups share. It is replaced by a
    larger one if necessary.
    """

    def __init__(self, buffer: Array) -> None:
        self.buffer = buffer
        self.encodings = {Encoding.RLE}  # of the definition levels
        self.row_count = 0
        self.uncompressed_bytes = 0
        self.value_range: tuple[int, int] | None = None
        self._buffered_bytes = 0
        self._dictionary = _DictionaryPage()

    def add_page(self, page: Page) -> None:
        row_count, uncompressed_bytes, data = page.values
        details: thrift.Struct = {1: row_count, 2: page.encoding, 3: Encoding.RLE, 4: Encoding.RLE}
        self._append_bytes(
            self._encode_header({1: _DATA_PAGE, 5: details}, uncompressed_bytes, len(data))
        )
        self._append_bytes(data)
        self.encodings.add(page.encoding)
        self.row_count += row_count
        if page.new_entries is not None:
            self.encodings.add(Encoding.PLAIN)
            self._dictionary.add_entries(page.new_entry_count, page.new_entries)
        if page.value_range is not None:
            bounds = page.value_range + (self.value_range or ())
            self.value_range = min(bounds), max(bounds)

    def finish_pages(self) -> tuple[list[bytes], Buffer]:
        """Return the parts of the dictionary page, if there is one, and the data pages."""
        data_pages, dictionary = self.buffer[: self._buffered_bytes].data, self._dictionary
        if not dictionary.entry_count:
            return [], data_pages
        parts = dictionary.finish_frame()
        header = self._encode_header(
            {1: _DICTIONARY_PAGE, 7: {1: dictionary.entry_count, 2: Encoding.PLAIN}},
            dictionary.uncompressed_bytes,
            sum(map(len, parts)),
        )
        return [header, *parts], data_pages

    def _encode_header(
        self, fields: thrift.Struct, uncompressed_bytes: int, compressed_bytes: int
    ) -> bytes:
        """Return a PageHeader structure, and add its page to `self.uncompressed_bytes`."""
        sizes: thrift.Struct = {2: uncompressed_bytes, 3: compressed_bytes}
        header = thrift.encode_struct(dict(sorted((fields | sizes).items())))
        self.uncompressed_bytes += len(header) + uncompressed_bytes
        return header

    def _append_bytes(self, data: bytes) -> None:
        start, stop = self._buffered_bytes, self._buffered_bytes + len(data)
        if stop > len(self.buffer):
            self.buffer = np.concatenate([self.buffer[:start], np.empty(stop, np.uint8)])
        self.buffer[start:stop] = np.frombuffer(data, np.uint8)
        self._buffered_bytes = stop
