"""A Parquet writer for count tables, which encodes pages on several threads.

PyArrow's writer is serial, and hashes the words of every row group although they are already
numbered. Field IDs and enumeration values are those of parquet.thrift in apache/parquet-format.
"""

import base64
from collections.abc import Iterable, Iterator, Mapping
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from fastcount.formats import thrift
from fastcount.formats.parquet_columns import ColumnEncoder, PageTask, create_column_encoder
from fastcount.formats.parquet_pages import ColumnChunk, Page
from fastcount.formats.thrift import Int64
from fastcount.runtime.parallel import MAX_PENDING_TASKS_PER_THREAD, parallel_imap
from fastcount.runtime.resources import Resources

MAGIC = b"PAR1"
PAGE_ROWS = 1 << 17
MIN_PAGE_ROWS = 1 << 10
MIN_PAGES_PER_GROUP = 8  # under a small budget
# Each row group repeats the words that it uses, so a group grows until they are a small part of
# it. Smaller groups give readers more parallelism.
PREFERRED_ROW_GROUP_ROWS = 1 << 20
MAX_ROW_GROUP_ROWS = 1 << 22
ROWS_PER_DICTIONARY_ENTRY = 12

_PHYSICAL_TYPES = {pa.int32(): 1, pa.int64(): 2, pa.float64(): 5}
_BYTE_ARRAY_TYPE, _OPTIONAL, _UTF8, _ZSTD = 6, 1, 0, 6


def write_count_table(
    file: BinaryIO,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    metadata: Mapping[str, str],
    resources: Resources,
) -> None:
    """Write batches whose columns satisfy `create_column_encoder`, within `resources.memory`.

    A row group is held only as compressed pages.
    """
    page_rows, max_group_rows, threads = _plan_pages(schema, resources)
    tasks = _iter_page_tasks(_regroup_rows(batches, page_rows), max_group_rows)
    # An extra byte for each row covers page headers and values that do not compress.
    capacities = (max_group_rows * (field.type.bit_width // 8 + 1) for field in schema)
    chunks = [ColumnChunk(np.empty(capacity, np.uint8)) for capacity in capacities]
    row_groups: list[thrift.Value] = []
    total_rows = 0
    file.write(MAGIC)
    for pages in parallel_imap(_encode_pages, tasks, threads):
        if pages:
            for chunk, page in zip(chunks, pages, strict=True):
                chunk.add_page(page)
        else:
            row_groups.append(_write_row_group(file, schema, chunks))
            total_rows += chunks[0].row_count
            chunks = [ColumnChunk(chunk.buffer) for chunk in chunks]
    footer = _encode_footer(schema, total_rows, row_groups, metadata)
    file.writelines([footer, len(footer).to_bytes(4, "little"), MAGIC])


def _plan_pages(schema: pa.Schema, resources: Resources) -> tuple[int, int, int]:
    """Return the rows of a page, the maximum rows of a group, and the thread count.

    Half of the budget is for the row group, and half for the pages in flight. The layout of the
    file does not depend on the thread count.
    """
    affordable_rows = resources.memory // (2 * sum(field.type.bit_width // 8 for field in schema))
    page_rows = min(max(affordable_rows // MIN_PAGES_PER_GROUP, MIN_PAGE_ROWS), PAGE_ROWS)
    page_count = max(min(affordable_rows, MAX_ROW_GROUP_ROWS) // page_rows, 1)
    rows_per_thread = 2 * MAX_PENDING_TASKS_PER_THREAD * page_rows  # with their encoded copies
    threads = max(min(resources.threads, affordable_rows // rows_per_thread), 1)
    return page_rows, page_count * page_rows, threads


def _regroup_rows(
    batches: Iterable[pa.RecordBatch], row_count: int
) -> Iterator[list[pa.RecordBatch]]:
    """Yield slices that have `row_count` rows together, and then the remaining rows."""
    parts: list[pa.RecordBatch] = []
    missing_rows = row_count
    for batch in batches:
        while len(batch) >= missing_rows:
            parts.append(batch[:missing_rows])
            batch = batch[missing_rows:]
            yield parts
            parts, missing_rows = [], row_count
        if len(batch):
            parts.append(batch)
            missing_rows -= len(batch)
    if parts:
        yield parts


def _iter_page_tasks(
    pages: Iterator[list[pa.RecordBatch]], max_group_rows: int
) -> Iterator[list[PageTask]]:
    """Yield a task for each column of each page, and an empty list after each row group."""
    encoders: list[ColumnEncoder] = []
    row_count = 0
    for parts in pages:
        if not row_count:
            encoders = [create_column_encoder(part, max_group_rows) for part in parts[0].columns]
        yield [
            encoder.prepare_page([part.column(index) for part in parts])
            for index, encoder in enumerate(encoders)
        ]
        row_count += sum(map(len, parts))
        entry_count = max(encoder.entry_count for encoder in encoders)
        preferred_rows = max(PREFERRED_ROW_GROUP_ROWS, ROWS_PER_DICTIONARY_ENTRY * entry_count)
        if row_count >= min(preferred_rows, max_group_rows):
            yield []
            row_count = 0
    if row_count:
        yield []


def _encode_pages(tasks: list[PageTask]) -> list[Page]:
    return [encode_page() for encode_page in tasks]


def _write_row_group(file: BinaryIO, schema: pa.Schema, chunks: list[ColumnChunk]) -> thrift.Struct:
    """Write the chunks, and return their RowGroup structure."""
    columns: list[thrift.Value] = [
        _write_column_chunk(file, field, chunk) for field, chunk in zip(schema, chunks, strict=True)
    ]
    uncompressed_bytes = sum(chunk.uncompressed_bytes for chunk in chunks)
    return {1: columns, 2: Int64(uncompressed_bytes), 3: Int64(chunks[0].row_count)}


def _get_physical_type(field: pa.Field) -> int:
    return _BYTE_ARRAY_TYPE if pa.types.is_dictionary(field.type) else _PHYSICAL_TYPES[field.type]


def _write_column_chunk(file: BinaryIO, field: pa.Field, chunk: ColumnChunk) -> thrift.Struct:
    """Write the pages, and return their ColumnChunk structure."""
    dictionary_page, data_pages = chunk.finish_pages()
    offset = file.tell()
    file.writelines(dictionary_page)
    data_offset = file.tell()
    file.write(data_pages)
    column_metadata: thrift.Struct = {
        1: _get_physical_type(field),
        2: [*sorted(chunk.encodings)],
        3: [field.name],
        4: _ZSTD,
        5: Int64(chunk.row_count),
        6: Int64(chunk.uncompressed_bytes),
        7: Int64(file.tell() - offset),
        9: Int64(data_offset),
    }
    if dictionary_page:
        column_metadata[11] = Int64(offset)
    if chunk.value_range is not None:
        minimum, maximum = (value.to_bytes(4, "little") for value in chunk.value_range)
        column_metadata[12] = {3: Int64(0), 5: maximum, 6: minimum}  # field 3 is the null count
    return {2: Int64(0), 3: column_metadata}


def _describe_field(field: pa.Field) -> thrift.Struct:
    """Return a SchemaElement structure."""
    element: thrift.Struct = {1: _get_physical_type(field), 3: _OPTIONAL, 4: field.name}
    if pa.types.is_dictionary(field.type):
        element |= {6: _UTF8, 10: {1: {}}}  # the converted type and the logical type of strings
    return element


def _encode_footer(
    schema: pa.Schema, row_count: int, row_groups: list[thrift.Value], metadata: Mapping[str, str]
) -> bytes:
    """Return the FileMetaData structure."""
    # From this entry, Arrow readers restore the dictionary type of the words.
    arrow_schema = base64.b64encode(schema.serialize()).decode()
    entries = {"ARROW:schema": arrow_schema, **metadata}
    return thrift.encode_struct(
        {
            1: 2,  # format version
            2: [{4: "schema", 5: len(schema)}, *map(_describe_field, schema)],
            3: Int64(row_count),
            4: row_groups,
            5: [{1: key, 2: value} for key, value in entries.items()],
            6: "fastcount version 2",
            7: [{1: {}} for _ in schema],  # statistics use the natural order of each type
        }
    )
