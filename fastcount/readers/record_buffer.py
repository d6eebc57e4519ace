"""A window over a file of records, such as rows or lines, with a limit on a record's size."""

import codecs
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from fastcount._native.line_counter import count_line_ends
from fastcount.readers.decoding import raise_decoding_error
from fastcount.runtime.errors import FileFormatError
from fastcount.runtime.resources import Resources

MAX_ROW_BYTES = 1 << 27
ROW_MEMORY_FACTOR = 12  # copies of a row while it is parsed and tokenized
ALWAYS_ALLOWED_ROW_BYTES = 1 << 20


def get_max_row_bytes(resources: Resources) -> int:
    return min(max(resources.memory // ROW_MEMORY_FACTOR, ALWAYS_ALLOWED_ROW_BYTES), MAX_ROW_BYTES)


def validate_row_size(location: str, byte_count: int, resources: Resources) -> None:
    if byte_count > MAX_ROW_BYTES:
        raise FileFormatError(
            f"{location}: a row exceeds the limit of {MAX_ROW_BYTES >> 20} MiB; "
            "divide it, or check for an unmatched quote"
        )
    if byte_count > get_max_row_bytes(resources):
        resources.raise_memory_error(
            f"{location}: a row of {byte_count:,} bytes or more",
            byte_count * ROW_MEMORY_FACTOR,
            ", or check for an unmatched quote",
        )


class RecordBuffer:
    """The unparsed bytes of a file, from the start of a record.

    A parser takes the complete records at the start of `data` and calls `consume_bytes`, until
    `is_exhausted`. `is_final` means that `data` reaches the end of the file. `line_number` is that
    of the first byte, and `line_end_count` the number of line ends in `data`.
    """

    def __init__(
        self, name: str, blocks: Iterable[bytes], resources: Resources, min_bytes: int = 4
    ) -> None:
        self.name, self.line_number, self.is_final = name, 1, False
        self._blocks, self._resources = iter(blocks), resources
        self._read_blocks(b"", min_bytes)
        self._position = len(codecs.BOM_UTF8) if self.data.startswith(codecs.BOM_UTF8) else 0
        self.data: bytes = self.data[self._position :]

    @property
    def is_exhausted(self) -> bool:
        return self.is_final and not self.data

    def consume_bytes(self, byte_count: int) -> None:
        """Validate and discard parsed bytes, and read more. They must not end inside CR LF."""
        self.validate_prefix(byte_count)
        remainder = self.data[byte_count:]
        self.line_number += self.line_end_count - count_line_ends(remainder)
        self._position += byte_count
        min_bytes = len(remainder) + 1
        if byte_count == 0:
            validate_row_size(self.format_location(0), len(remainder), self._resources)
            # Doubling keeps the time linear when a record spans many blocks.
            min_bytes = min(2 * len(remainder), get_max_row_bytes(self._resources)) + 1
        self._read_blocks(remainder, min_bytes)

    def format_location(self, offset: int) -> str:
        return f"{self.name}, line {self.get_line_number(offset)}"

    def get_line_number(self, offset: int) -> int:
        return self.line_number + count_line_ends(self.data[:offset])

    def validate_prefix(self, byte_count: int) -> None:
        """Raise unless the first `byte_count` bytes are valid UTF-8."""
        if self.data.isascii():
            return
        buffers = [None, pa.py_buffer(np.array([0, byte_count], np.int64)), pa.py_buffer(self.data)]
        try:
            pa.Array.from_buffers(pa.large_string(), 1, buffers).validate(full=True)
        except pa.ArrowInvalid:
            self.decode_prefix(byte_count, is_complete=True)

    def decode_prefix(self, byte_count: int, is_complete: bool) -> str:
        """Decode the first bytes. Unless `is_complete`, they may end inside a character."""
        try:
            return codecs.utf_8_decode(memoryview(self.data)[:byte_count], None, is_complete)[0]
        except UnicodeDecodeError as error:
            line_number = self.get_line_number(error.start)
            raise_decoding_error(self.name, "utf-8", line_number, self._position + error.start)

    def _read_blocks(self, remainder: bytes, min_bytes: int) -> None:
        parts, byte_count = [remainder] if remainder else [], len(remainder)
        while byte_count < min_bytes and not self.is_final:
            block = next(self._blocks, None)
            if block is None:
                self.is_final = True
            else:
                parts.append(block)
                byte_count += len(block)
        self.data = b"".join(parts)
        self.line_end_count = count_line_ends(self.data)
