"""Writes record batches to a file, in the format that the file's extension names."""

from collections.abc import Buffer, Iterable, Iterator, Mapping, Sequence
from typing import BinaryIO, Literal, NamedTuple, Protocol

import pyarrow as pa
lazy import pyarrow.parquet as pq

from fastcount.runtime import files
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.parallel import parallel_imap
from fastcount.runtime.resources import Resources
lazy from fastcount.formats.appendix import insert_appendix
lazy from fastcount.formats.delimited import write_text
lazy from fastcount.formats.dictionaries import (
    WORD_COLUMN_TYPE,
    compact_dictionaries,
    decode_column,
    get_plain_type,
)
lazy from fastcount.formats.parquet_writer import write_count_table

type OutputFormat = Literal["parquet", "arrow", "tsv", "csv", "jsonl"]

EXTENSIONS: dict[str, OutputFormat] = {
    ".parquet": "parquet",
    ".pq": "parquet",
    ".arrow": "arrow",
    ".feather": "arrow",
    ".ipc": "arrow",
    ".tsv": "tsv",
    ".txt": "tsv",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
LOADABLE_FORMATS = ("parquet", "arrow")
RESERVED_METADATA_PREFIX = b"fastcount"


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class CountTableLayout(NamedTuple):
    """What the file of a count table has besides its rows, and the budget for row groups."""

    metadata: Mapping[str, str]
    appendix: Sequence[Buffer]
    resources: Resources


class RowCountingIterator:
    """Passes batches through, and counts their rows."""

    def __init__(self, batches: Iterable[pa.RecordBatch]) -> None:
        self._batches = batches
        self.row_count = 0

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for batch in self._batches:
            self.row_count += len(batch)
            yield batch


def infer_format(path: files.PathLike) -> OutputFormat:
    suffix = files.to_path(path).suffix.lower()
    if suffix not in EXTENSIONS:
        raise InvalidValueError(
            f"cannot infer a format from the name {path}; "
            "end it in .parquet, .arrow, .tsv, .csv or .jsonl"
        )
    return EXTENSIONS[suffix]


def write_result(result: ArrowStream, path: files.PathLike, threads: int) -> int:
    """Write a table or stream of any Arrow library, and return the number of rows."""
    output_format = infer_format(path)
    try:
        if not isinstance(result, pa.Table | pa.RecordBatchReader):
            result = pa.RecordBatchReader.from_stream(result)
    except pa.ArrowInvalid as error:
        raise InvalidTypeError(
            f"cannot write this {type(result).__name__} ({error}); give a table whose columns "
            "have standard Arrow types"
        ) from error
    schema, batches = _normalize_table(result, output_format)
    try:
        return write_batches(schema, batches, path, threads)
    except pa.ArrowNotImplementedError as error:
        raise InvalidTypeError(
            f"cannot write {path}: {error}; cast the column, or write an .arrow file"
        ) from error


def _normalize_table(
    table: pa.Table | pa.RecordBatchReader, output_format: OutputFormat
) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    """Decode the columns that a writer may reject, and drop the metadata of saved tables."""
    if not len(table.schema):
        raise InvalidValueError("cannot write a table that has no columns")
    # An Arrow file has one dictionary for each column, and a stream may replace its dictionaries.
    keeps_words = output_format != "arrow" or isinstance(table, pa.Table)
    fields = [
        field
        if keeps_words and field.type == WORD_COLUMN_TYPE
        else field.with_type(get_plain_type(field.type))
        for field in table.schema
    ]
    metadata = {
        key: value
        for key, value in (table.schema.metadata or {}).items()
        if not key.startswith(RESERVED_METADATA_PREFIX)
    }
    schema = pa.schema(fields, metadata or None)

    def convert_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = [
            column if column.type == field.type else decode_column(column)
            for column, field in zip(batch.columns, schema, strict=True)
        ]
        return pa.RecordBatch.from_arrays(columns, schema=schema)

    if not isinstance(table, pa.Table):
        return schema, map(convert_batch, table)
    converted = pa.Table.from_batches(map(convert_batch, table.to_batches()), schema)
    if output_format == "arrow":
        converted = converted.unify_dictionaries()
    return schema, converted.to_batches()


def write_batches(
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    path: files.PathLike,
    threads: int = 1,
    layout: CountTableLayout | None = None,
    output_format: OutputFormat | None = None,
) -> int:
    """Write a file atomically, and return the number of rows.

    `layout` applies to the LOADABLE_FORMATS. `output_format` overrides the extension.
    """
    output_format = output_format or infer_format(path)
    counted = RowCountingIterator(batches)
    with files.write_atomically(path) as temporary:
        with files.open_temporary(temporary) as file:
            if output_format == "arrow":
                file_schema = schema.with_metadata(layout.metadata) if layout else schema
                _write_arrow(file, file_schema, counted)
            elif output_format != "parquet":
                write_text(schema, counted, file, output_format, threads)
            elif layout is None:
                _write_parquet(schema, counted, file, threads)
            else:
                write_count_table(file, schema, counted, layout.metadata, layout.resources)
        if layout is not None:
            insert_appendix(temporary, layout.appendix, threads)
    return counted.row_count


def _write_arrow(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pa.ipc.new_file(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


def _write_parquet(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], file: BinaryIO, threads: int = 1
) -> None:
    """Write columns of any type with PyArrow."""
    id_columns = [
        field.name
        for field in schema
        if field.name in ("w1", "w2") and pa.types.is_integer(field.type)
    ]
    dictionary_columns = [
        field.name
        for field in schema
        if field.name not in id_columns and not pa.types.is_floating(field.type)
    ]
    with pq.ParquetWriter(
        file,
        schema,
        compression="zstd",
        use_dictionary=dictionary_columns,
        column_encoding=dict.fromkeys(id_columns, "DELTA_BINARY_PACKED"),
        dictionary_pagesize_limit=1 << 30,
        write_statistics=[name for name in schema.names if name in ("distance", *id_columns[:1])],
        write_page_checksum=True,
        memory_pool=pa.system_memory_pool(),  # the default pool exceeds a small budget
    ) as writer:
        # Otherwise every row group would store the whole vocabulary.
        for batch in parallel_imap(compact_dictionaries, batches, threads):
            writer.write_batch(batch)
