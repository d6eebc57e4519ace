"""Reads Parquet and Arrow IPC files as validated record batches."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import pyarrow as pa
lazy import pyarrow.parquet as pq

from fastcount.runtime.arrays import ByteArray
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.mapping import map_bytes
from fastcount.runtime.parallel import iter_chunk_ranges

type ArrowFormat = Literal["parquet", "arrow", "arrow stream"]

MAGIC_BYTES: dict[bytes, ArrowFormat] = {
    b"PAR1": "parquet",
    b"ARROW1\0\0": "arrow",
    b"\xff\xff\xff\xff": "arrow stream",
}
END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
READ_BUFFER_BYTES = 1 << 20


def match_arrow_magic(head: bytes) -> ArrowFormat | None:
    return next((kind for magic, kind in MAGIC_BYTES.items() if head.startswith(magic)), None)


def detect_arrow_format(path: Path) -> ArrowFormat | None:
    with open(path, "rb") as file:
        return match_arrow_magic(file.read(8))


class ArrowFile:
    """An open file. Use it inside `files.translate_parse_errors`.

    Arrow IPC is mapped, so its batches are views of `mapped_bytes`. The Parquet columns named in
    `dictionary_columns` are read as dictionary arrays.
    """

    def __init__(self, path: Path, dictionary_columns: list[str] | None = None) -> None:
        self._path = path
        self._dictionary_columns: list[str] = []
        self.kind = detect_arrow_format(path)
        self.mapped_bytes: ByteArray | None = None
        if self.kind is None:
            raise InvalidValueError("the file does not start with the magic bytes of either format")
        if self.kind == "parquet":
            self._reader = self._open_parquet()
            if dictionary_columns:  # PyArrow raises KeyError for a column that does not exist
                names = self._reader.schema_arrow.names
                self._dictionary_columns = [name for name in dictionary_columns if name in names]
                self._reader = self._open_parquet(self._reader.metadata)
            self.schema: pa.Schema = self._reader.schema_arrow
            self.metadata: dict[bytes, bytes] = self._reader.metadata.metadata or {}
            return
        self.mapped_bytes = data = map_bytes(path)
        if self.kind == "arrow stream" and data[-8:].tobytes() != END_OF_STREAM:
            raise InvalidValueError("the end-of-stream marker is missing")
        open_reader = pa.ipc.open_file if self.kind == "arrow" else pa.ipc.open_stream
        self._reader = open_reader(pa.py_buffer(data))
        self.schema = self._reader.schema
        self.metadata = self.schema.metadata or {}

    def _open_parquet(self, footer: pq.FileMetaData | None = None) -> pq.ParquetFile:
        return pq.ParquetFile(
            str(self._path),
            metadata=footer,
            read_dictionary=self._dictionary_columns,
            buffer_size=READ_BUFFER_BYTES,
            pre_buffer=False,
            page_checksum_verification=True,
            thrift_string_size_limit=2**31 - 1,  # version 1 tables keep their words in the footer
        )

    def list_row_group_sizes(self) -> list[int]:
        """Return the row count of each row group of a Parquet file."""
        footer = self._reader.metadata
        return [footer.row_group(index).num_rows for index in range(footer.num_row_groups)]

    def read_row_group(self, index: int, columns: list[str]) -> pa.Table:
        """Read a whole Parquet row group, without validating it. Calls may overlap."""
        reader = self._open_parquet(self._reader.metadata)
        return reader.read_row_group(index, columns, use_threads=False)

    def iter_batches(
        self, columns: list[str], max_rows: int, validate_values: bool = True
    ) -> Iterator[pa.RecordBatch]:
        """Yield non-empty batches of at most `max_rows` rows.

        Without `validate_values`, only buffer sizes are checked, and not offsets or indices.
        """
        for batch in self._iter_stored_batches(columns, max_rows):
            selected = batch.select(columns)
            selected.validate(full=validate_values)
            for start, stop in iter_chunk_ranges(0, len(selected), max_rows):
                yield selected[start:stop]

    def _iter_stored_batches(self, columns: list[str], max_rows: int) -> Iterator[pa.RecordBatch]:
        reader = self._reader
        if self.kind == "parquet":
            # An iterator over several row groups would retain those that it has finished.
            for index in range(reader.num_row_groups):
                yield from reader.iter_batches(max_rows, [index], columns, use_threads=False)
        elif self.kind == "arrow":
            yield from map(reader.get_batch, range(reader.num_record_batches))
        else:
            yield from reader
