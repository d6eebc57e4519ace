"""Divides the encoder's inputs into chunks that threads process independently."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastcount._native import document_scanner, strings, token_scanner
from fastcount._native.character_table import CharacterTable
from fastcount.runtime import arrays
from fastcount.runtime.arrays import BoolArray, ByteArray, Int64Array
from fastcount.runtime.errors import FastcountError, FileFormatError, InvalidValueError
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.text.character_classes import get_sentence_table
from fastcount.text.inputs import (
    MAX_TOKEN_BYTES,
    DocumentUnit,
    TextBatch,
    TextStream,
    TokenBatch,
)

# The context after a chunk's end, with slack for one character.
CONTEXT_BYTES = document_scanner.MAX_LOOKAHEAD_BYTES + 4
MAX_ROWS_PER_SLICE = 1 << 18
FILE_OVERHEAD_BYTES = 64  # so that a chunk has a bounded number of empty files

_NO_ENDS = np.empty(0, np.int64)
_SCANNER_UNITS = {
    "line": document_scanner.Unit.LINE,
    "paragraph": document_scanner.Unit.PARAGRAPH,
    "sentence": document_scanner.Unit.SENTENCE,
}


class FilePosition(NamedTuple):
    line_number: int
    byte_offset: int


class WholeFile(NamedTuple):
    name: str
    content: bytes


@dataclass(slots=True)
class TextChunk:
    """Writable UTF-8 text, of which the first `size` bytes end between tokens.

    The other bytes are context, and begin the next chunk. A document ends at each byte offset in
    `ends`. `file_position` is that of the first byte, or None for the rows of a table.
    A chunk that joins several `files` has the byte offsets at which sources end in `source_ends`.
    """

    name: str
    text: bytearray | ByteArray
    size: int
    ends: Int64Array
    file_position: FilePosition | None = None
    starts_in_blank_line: bool = False
    files: Sequence[WholeFile] = ()
    source_ends: Int64Array | None = None

    def find_document_ends(self, unit: DocumentUnit) -> Int64Array:
        """Return a new array with `ends` and the byte offsets at which a `unit` ends."""
        if unit == "file":
            return self.ends.copy()
        unit_ends = document_scanner.find_document_ends(
            self.text,
            self.size,
            _SCANNER_UNITS[unit],
            get_sentence_table(),
            self.starts_in_blank_line,
        )
        if not len(self.ends):
            return unit_ends
        return np.sort(np.concatenate([unit_ends, self.ends]), kind="stable")

    def find_decoding_error(self) -> FastcountError | None:
        """Return an error that locates the first invalid byte, or None for valid UTF-8."""
        for name, content in self.files:
            chunk = TextChunk(name, bytearray(content), len(content), _NO_ENDS, FilePosition(1, 0))
            if file_error := chunk.find_decoding_error():
                return file_error
        try:
            codecs.utf_8_decode(memoryview(self.text)[: self.size], "strict", True)
        except UnicodeDecodeError as error:
            if self.file_position is None:
                return InvalidValueError(f"{self.name} has a string that is not valid UTF-8")
            line_number, byte_offset = self.file_position
            line_number += document_scanner.count_line_feeds(memoryview(self.text)[: error.start])
            return FileFormatError(
                f"{self.name} is not utf-8 text: line {line_number}, byte "
                f"{byte_offset + error.start} does not decode; name its encoding with --encoding "
                "(encoding=), such as cp1252 or utf-16, or give --dtype for raw token IDs"
            )
        return None


@dataclass(slots=True)
class TokenChunk:
    """Tokens to keep as they are, with the token offsets at which documents end.

    `is_segmented` is true if the documents were divided into sentences before tokenization.
    """

    name: str
    offsets: Int64Array
    data: ByteArray
    ends: Int64Array
    is_gap: BoolArray | None = None
    is_segmented: bool = False

    @property
    def size(self) -> int:
        return len(self.data) + len(self.offsets)

    def find_document_ends(self, unit: DocumentUnit) -> Int64Array:
        """Return a new array with `ends` and, for sentences, the token offsets of their ends."""
        if unit != "sentence" or self.is_segmented:
            return self.ends.astype(np.int64)
        text = strings.join_strings(self.offsets, self.data, ord(" "))
        token_starts = self.offsets + np.arange(len(self.offsets))
        chunk = TextChunk(self.name, text, len(text), token_starts[self.ends])
        return np.searchsorted(token_starts, chunk.find_document_ends(unit))


type Chunk = TextChunk | TokenChunk


def create_token_length_error(location: str) -> FileFormatError:
    return FileFormatError(
        f"{location} has a token of more than {MAX_TOKEN_BYTES:,} bytes, which is the limit; "
        "check that it is text, or insert whitespace"
    )


class FileJoiner:
    """Joins small files into one chunk, and records where the sources end among them."""

    def __init__(self) -> None:
        self._files: list[WholeFile] = []
        self._source_ends: list[int] = []  # as numbers of files
        self.byte_count = 0

    def add_file(self, file: WholeFile) -> None:
        self._files.append(file)
        self.byte_count += len(file.content) + FILE_OVERHEAD_BYTES

    def end_source(self) -> None:
        self._source_ends.append(len(self._files))

    def flush_chunk(self) -> Iterator[TextChunk]:
        """Yield the chunk, unless nothing was added, and start a new one."""
        if not self._files and not self._source_ends:
            return
        contents = [file.content.removeprefix(codecs.BOM_UTF8) for file in self._files]
        text = bytearray(b"\n").join([*contents, b""])
        starts = arrays.compute_offsets([len(content) + 1 for content in contents])
        chunk = TextChunk("", text, len(text), starts[1:] - 1, files=self._files)
        chunk.source_ends = starts[self._source_ends] - 1
        self._files, self._source_ends, self.byte_count = [], [], 0
        yield chunk


class Chunker(NamedTuple):
    """Makes chunks of about `chunk_bytes`. `word_table` allows cuts in text without whitespace."""

    chunk_bytes: int
    word_table: CharacterTable | None

    def split_stream(self, stream: TextStream) -> Iterator[TextChunk]:
        return self._split_blocks(stream.name, stream.blocks, FilePosition(1, 0))

    def _split_blocks(
        self, name: str, blocks: Iterable[bytes | ByteArray], position: FilePosition | None
    ) -> Iterator[TextChunk]:
        """Yield the chunks of one document. The last one has its end."""
        text = bytearray()
        is_blank = False  # whether the current line is blank up to the start of `text`
        searched_bytes = 0  # a prefix of `text` that has no token boundary
        for block in self._limit_block_size(blocks):
            text += block
            search_stop = len(text) - CONTEXT_BYTES
            if search_stop - searched_bytes < self.chunk_bytes // 2:
                continue
            size = token_scanner.find_chunk_end(text, searched_bytes, search_stop, self.word_table)
            if size:
                chunk = _create_chunk(name, text, size, _NO_ENDS, position, is_blank)
                is_blank = document_scanner.ends_in_blank_line(text, size, is_blank)
                position = _advance_position(position, memoryview(text)[:size])
                text, searched_bytes = text[size:], 0
                yield chunk
            elif search_stop > MAX_TOKEN_BYTES + 4:
                location = name if position is None else f"{name}, line {position.line_number},"
                raise create_token_length_error(location)
            else:
                searched_bytes = search_stop
        yield _create_chunk(name, text, len(text), None, position, is_blank)

    def _limit_block_size(self, blocks: Iterable[bytes | ByteArray]) -> Iterator[memoryview]:
        for buffer in blocks:
            block = memoryview(buffer)
            if len(block) <= 2 * self.chunk_bytes:
                yield block
                continue
            for start, stop in iter_chunk_ranges(0, len(block), self.chunk_bytes):
                yield block[start:stop]

    def split_texts(self, batch: TextBatch) -> Iterator[TextChunk]:
        """Yield chunks in which a line feed follows each row. A long row has its own chunks."""
        for offsets, data in self.iter_row_groups(batch.texts):
            if len(offsets) == 2:
                yield from self._split_blocks(batch.name, [data], None)
            else:
                text = strings.join_strings(offsets, data, ord("\n"))
                yield TextChunk(
                    batch.name, text, len(text), offsets[1:] + np.arange(len(offsets) - 1)
                )

    def split_tokens(self, batch: TokenBatch) -> Iterator[TokenChunk]:
        ends = np.asarray(batch.document_ends, np.int64)
        is_gap = _find_nulls(batch.tokens) if batch.tokens.null_count else None
        if not len(batch.tokens):
            yield TokenChunk(batch.name, np.zeros(1, np.int64), np.empty(0, np.uint8), ends)
        start, first_end = 0, 0
        for offsets, data in self.iter_row_groups(batch.tokens):
            stop = start + len(offsets) - 1
            last_end = int(np.searchsorted(ends, stop, "right"))
            gaps = None if is_gap is None else is_gap[start:stop]
            yield TokenChunk(batch.name, offsets, data, ends[first_end:last_end] - start, gaps)
            start, first_end = stop, last_end

    def iter_row_groups(self, rows: pa.Array) -> Iterator[tuple[Int64Array, ByteArray]]:
        """Yield the offsets and bytes of consecutive rows. A null row is empty.

        A group has at most twice `chunk_bytes`, unless it is a single row.
        """
        max_rows = min(max(self.chunk_bytes // 2, 1), MAX_ROWS_PER_SLICE)
        for first_row, last_row in iter_chunk_ranges(0, len(rows), max_rows):
            offsets, data = _get_row_buffers(rows[first_row:last_row])
            start = 0
            while start < last_row - first_row:
                max_offset = offsets[start] + 2 * self.chunk_bytes
                stop = max(int(np.searchsorted(offsets, max_offset, "right")) - 1, start + 1)
                yield (
                    offsets[start : stop + 1] - offsets[start],
                    data[offsets[start] : offsets[stop]],
                )
                start = stop


def _find_nulls(array: pa.Array) -> BoolArray:
    """Read the validity bitmap, since `is_null` would import `pyarrow.compute`."""
    first_byte, bit_offset = divmod(array.offset, 8)
    bitmap = np.frombuffer(array.buffers()[0], np.uint8)[first_byte:]
    bits = np.unpackbits(bitmap, count=bit_offset + len(array), bitorder="little")
    return bits[bit_offset:] == 0


def _get_row_buffers(rows: pa.Array) -> tuple[Int64Array, ByteArray]:
    if rows.type not in (pa.string(), pa.large_string()):
        rows = rows.cast(pa.large_string())
    offsets, data = arrays.get_string_buffers(rows)
    if not rows.null_count:
        return offsets, data
    # Arrow allows a null to cover bytes.
    is_null = _find_nulls(rows)
    _, data = strings.take_lists(offsets, data, np.flatnonzero(~is_null).astype(np.int32))
    return arrays.compute_offsets(np.where(is_null, 0, np.diff(offsets))), data


def _create_chunk(
    name: str,
    text: bytearray,
    size: int,
    ends: Int64Array | None,
    position: FilePosition | None,
    starts_in_blank_line: bool,
) -> TextChunk:
    """Drop a file's byte order mark. If `ends` is None, a document ends with the chunk."""
    if position is not None and position.byte_offset == 0 and text.startswith(codecs.BOM_UTF8):
        mark_bytes = min(len(codecs.BOM_UTF8), size)
        text, size, position = text[mark_bytes:], size - mark_bytes, FilePosition(1, mark_bytes)
    ends = np.array([size]) if ends is None else ends
    return TextChunk(name, text, size, ends, position, starts_in_blank_line)


def _advance_position(position: FilePosition | None, text: memoryview) -> FilePosition | None:
    if position is None:
        return None
    line_count = document_scanner.count_line_feeds(text)
    return FilePosition(position.line_number + line_count, position.byte_offset + len(text))
