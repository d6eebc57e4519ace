"""Reads a column of text, tokens or token IDs from a Parquet or Arrow file."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
lazy import pyarrow.parquet as pq

from fastcount.readers.input_files import InputFile
from fastcount.runtime import files
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.resources import Resources
from fastcount.text.inputs import TextBatch, TokenBatch
lazy from fastcount.corpus import columns
lazy from fastcount.formats.arrow_files import ArrowFile
lazy from fastcount.readers.id_files import Shard
lazy from fastcount.readers.record_buffer import validate_row_size

FORMAT_NAME = "Parquet or Arrow"
MAX_BATCH_BYTES = 1 << 20
MAX_DECODED_ROWS = 8192
MAX_MAPPED_ROWS = 1 << 16


class ColumnFile:
    """A file's chosen column. The file is open only during an iteration."""

    def __init__(self, file: InputFile, column: str | None) -> None:
        self._path = Path(file.path)
        if not os.path.isfile(file.path):
            raise InvalidValueError(f"{file.path} is not a regular file; save the table to one")
        with files.translate_parse_errors(self._path, FORMAT_NAME):
            opened = ArrowFile(self._path)
            if b"fastcount" not in opened.metadata:
                self._column = columns.ArrowColumn.from_schema(file.path, opened.schema, column)
        if b"fastcount" in opened.metadata:
            raise InvalidValueError(
                f"{file.path} is a table of counts, not a corpus; open it with fc.load, "
                "or with fastcount top, entropy or merge"
            )
        self.content = self._column.content

    def iter_encoder_inputs(self, resources: Resources) -> Iterator[TextBatch | TokenBatch]:
        with files.translate_parse_errors(self._path, FORMAT_NAME):
            for batch in self._iter_batches(ArrowFile(self._path), resources):
                yield columns.build_encoder_input(str(self._path), batch[0])

    def iter_shards(self, resources: Resources) -> Iterator[tuple[Shard, bool]]:
        """Yield the IDs of consecutive rows, and whether they are a view of the mapped file."""
        with files.translate_parse_errors(self._path, FORMAT_NAME):
            file = ArrowFile(self._path)
            for batch in self._iter_batches(file, resources):
                ids, offsets = columns.extract_ids(*batch.columns)
                data = file.mapped_bytes
                yield Shard(ids, offsets), data is not None and np.may_share_memory(ids, data)

    def _iter_batches(self, file: ArrowFile, resources: Resources) -> Iterator[pa.RecordBatch]:
        max_rows = MAX_MAPPED_ROWS
        if file.mapped_bytes is None:
            row_bytes = self._estimate_parquet_row_bytes()
            validate_row_size(str(self._path), row_bytes, resources)
            batch_bytes = min(resources.memory // 64, MAX_BATCH_BYTES)
            max_rows = min(max(batch_bytes // row_bytes, 1), MAX_DECODED_ROWS)
        return file.iter_batches(self._column.names, max_rows)

    def _estimate_parquet_row_bytes(self) -> int:
        """Return the column's mean uncompressed size per row, in the row group with the largest."""
        metadata, name = pq.read_metadata(self._path), self._column.names[0]
        paths = [metadata.schema.column(index).path for index in range(metadata.num_columns)]
        leaves = [i for i, path in enumerate(paths) if path == name or path.startswith(f"{name}.")]
        row_bytes = 1
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            if group.num_columns != metadata.num_columns:
                raise InvalidValueError("a row group does not match the schema")
            byte_count = sum(group.column(index).total_uncompressed_size for index in leaves)
            row_bytes = max(row_bytes, byte_count // max(group.num_rows, 1))
        return row_bytes
