"""Writes TSV, CSV and JSON Lines, formatting a column at a time."""

import codecs
import json
import math
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import IO, Literal

import pyarrow as pa
import pyarrow.compute as pc

from fastcount.formats.dictionaries import compact_dictionaries, compact_dictionary
from fastcount.runtime import arrays
from fastcount.runtime.parallel import iter_chunk_ranges, parallel_imap

type TextFormat = Literal["tsv", "csv", "jsonl"]

TASK_ROWS = 1 << 14
STRING_TYPES = (pa.string(), pa.large_string(), pa.string_view())


def write_text(
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    file: IO[bytes],
    text_format: TextFormat,
    threads: int,
) -> None:
    escaped_names = _ESCAPERS[text_format](arrays.pack_strings(schema.names)).to_pylist()
    if text_format == "jsonl":
        prefixes = [f"{',' if index else '{'}{name}:" for index, name in enumerate(escaped_names)]
        line_ending = "}\n"
    else:
        separator, line_ending = (",", "\r\n") if text_format == "csv" else ("\t", "\n")
        prefixes = [separator if index else "" for index in range(len(schema))]
        header = separator.join(
            name if name.isidentifier() else escaped_name
            for name, escaped_name in zip(schema.names, escaped_names, strict=True)
        )
        byte_order_mark = codecs.BOM_UTF8 if text_format == "csv" else b""
        file.write(byte_order_mark + (header + line_ending).encode())

    def format_lines(batch: pa.RecordBatch) -> memoryview:
        parts = []
        for prefix, column in zip(prefixes, batch.columns, strict=True):
            parts += [prefix, _format_column(column, text_format)]
        _, data = arrays.get_string_buffers(_concatenate(*parts, line_ending))
        return data.data

    file.writelines(parallel_imap(format_lines, _iter_tasks(batches), threads))


def _iter_tasks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    # Compacting whole batches first saves each task a pass over the full vocabulary.
    for batch in map(compact_dictionaries, batches):
        for start, stop in iter_chunk_ranges(0, len(batch), TASK_ROWS):
            yield batch[start:stop]


def _format_column(column: pa.Array, text_format: TextFormat) -> pa.Array:
    """Return the text of each field, without nulls."""
    data_type, escape = column.type, _ESCAPERS[text_format]
    is_json = text_format == "jsonl"
    if pa.types.is_dictionary(data_type):
        compacted = compact_dictionary(column)
        fields = _format_column(compacted.dictionary, text_format).take(compacted.indices)
    elif pa.types.is_floating(data_type) and is_json:  # JSON has no infinity or NaN
        fields = pc.if_else(pc.is_finite(column), column.cast(pa.string()), _to_scalar("null"))
    elif _is_unquoted(data_type):
        fields = column.cast(pa.string())
    elif pa.types.is_nested(data_type):
        fields = _format_objects(column, _encode_json)
        fields = fields if is_json else escape(fields)
    elif data_type in STRING_TYPES or _has_text_cast(data_type):
        fields = escape(column.cast(pa.string()))
    else:
        fields = escape(_format_objects(column, str))
    if fields.null_count:
        return pc.coalesce(fields, _to_scalar("null" if is_json else ""))
    return fields


def _is_unquoted(data_type: pa.DataType) -> bool:
    types = pa.types
    predicates = (types.is_integer, types.is_floating, types.is_decimal, types.is_boolean)
    return types.is_null(data_type) or any(predicate(data_type) for predicate in predicates)


def _has_text_cast(data_type: pa.DataType) -> bool:
    return pa.types.is_temporal(data_type) and not pa.types.is_interval(data_type)


def _format_objects(column: pa.Array, format_value: Callable[[object], str]) -> pa.Array:
    """Format a column through Python objects, keeping its nulls."""
    texts = arrays.pack_strings(map(format_value, column.to_pylist()))
    return pc.if_else(column.is_valid(), texts, pa.nulls(len(texts), texts.type))


def _encode_json(value: object) -> str:
    """Encode as `json.dumps` does, but decimals as numbers, and infinity and NaN as null."""
    match value:
        case list() | tuple():
            return f"[{','.join(map(_encode_json, value))}]"
        case dict():
            members = (f"{_encode_json(key)}:{_encode_json(item)}" for key, item in value.items())
            return f"{{{','.join(members)}}}"
        case Decimal():
            return str(value)
        case float() if not math.isfinite(value):
            return "null"
    return json.dumps(value, ensure_ascii=False, default=str)


def _to_scalar(text: str) -> pa.Scalar:
    return arrays.pack_strings([text])[0]


def _concatenate(*parts: pa.Array | str) -> pa.Array:
    operands = [_to_scalar(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*operands, _to_scalar(""))


def _quote(texts: pa.Array) -> pa.Array:
    return _concatenate('"', pc.replace_substring(texts, '"', '""'), '"')


def _escape_tsv(texts: pa.Array) -> pa.Array:
    """Quote, as in CSV, only the texts that are empty or contain a delimiter or a quote."""
    needs_quotes = pc.match_substring_regex(texts, r'["\t\r\n]|^$')
    return pc.if_else(needs_quotes, _quote(texts), texts) if needs_quotes.true_count else texts


def _escape_csv(texts: pa.Array) -> pa.Array:
    """Quote every text. A leading apostrophe stops a spreadsheet from evaluating a formula."""
    return _quote(pc.replace_substring_regex(texts, r"^([\t\r\n]|\s*[=+\-@])", r"'\1"))


def _escape_json(texts: pa.Array) -> pa.Array:
    if pc.match_substring_regex(texts, r"[\x00-\x1f]").true_count:
        return _format_objects(texts, _encode_json)
    return _concatenate('"', pc.replace_substring_regex(texts, r'(["\\])', r"\\\1"), '"')


_ESCAPERS: dict[TextFormat, Callable[[pa.Array], pa.Array]] = {
    "tsv": _escape_tsv,
    "csv": _escape_csv,
    "jsonl": _escape_json,
}
