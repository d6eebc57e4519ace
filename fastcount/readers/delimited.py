"""Reads the text column of CSV and TSV."""

from collections.abc import Iterable, Iterator
from typing import NoReturn

import numpy as np
import pyarrow as pa

from fastcount._native.delimited_parser import DelimitedParser
from fastcount.corpus import columns
from fastcount.readers.delimited_header import NO_DELIMITER, SAMPLE_BYTES, TableLayout, find_layout
from fastcount.readers.record_buffer import RecordBuffer
from fastcount.runtime import arrays
from fastcount.runtime.errors import FileFormatError
from fastcount.runtime.resources import Resources


def iter_delimited_texts(
    name: str, blocks: Iterable[bytes], column: str | None, is_tsv: bool, resources: Resources
) -> Iterator[pa.Array]:
    """Yield arrays of strings with a value for each row that is not blank."""
    buffer = RecordBuffer(name, blocks, resources, SAMPLE_BYTES)
    layout = _read_layout(buffer, column)
    if layout is None:
        return
    header = buffer.data[layout.header_start : layout.body_start].rstrip(b"\r\n")
    watched_columns = np.zeros(len(layout.names), np.uint8)
    watched_columns[layout.undecided_columns] = True
    is_quoting_optional = layout.delimiter == "\t" or (is_tsv and layout.delimiter == NO_DELIMITER)
    parser = DelimitedParser(
        ord(layout.delimiter), is_quoting_optional, layout.column_index, watched_columns, header
    )
    buffer.consume_bytes(layout.body_start)
    while not buffer.is_exhausted:
        offsets, values, parsed_bytes, problem = parser.parse_rows(
            buffer.data, buffer.is_final, buffer.line_end_count + 1
        )
        if problem is not None:
            kind, field_index, value = problem
            if kind != "watched value":
                _raise_row_error(
                    buffer.format_location(parsed_bytes), kind, field_index + 1, layout
                )
            if columns.is_text_value(value.decode(errors="replace")):
                indices = sorted([layout.column_index, field_index])
                columns.raise_missing_column(name, [layout.names[i] for i in indices], None)
            watched_columns[field_index] = False
        if parsed_bytes or problem is None:
            buffer.consume_bytes(parsed_bytes)
        if len(offsets) > 1:
            yield arrays.build_string_array(offsets, values)


def _read_layout(buffer: RecordBuffer, column: str | None) -> TableLayout | None:
    """Return None if the file has no values."""
    sample = buffer.data[:SAMPLE_BYTES]
    is_whole = buffer.is_final and len(sample) == len(buffer.data)
    buffer.decode_prefix(len(sample), is_complete=is_whole)
    layout = find_layout(buffer.name, sample, is_whole, column)
    if layout is None and is_whole:
        return None
    if layout is None or (layout.body_start == len(sample) and not is_whole):
        raise FileFormatError(
            f"{buffer.name} has no complete header in its first {SAMPLE_BYTES:,} bytes; "
            "start it with a row that names its columns"
        )
    return layout


def _raise_row_error(location: str, kind: str, field_count: int, layout: TableLayout) -> NoReturn:
    if kind == "unmatched quote":
        raise FileFormatError(
            f"{location}: a double quote is unmatched; quote the whole field, "
            'and write "" for a quote inside it'
        )
    character = repr(layout.delimiter) if kind == "extra field" else "a line break"
    raise FileFormatError(
        f"{location}: {field_count} field{'s' * (field_count > 1)} under a header of "
        f"{len(layout.names)}; put double quotes around text that contains {character}, "
        "or remove the line"
    )
