"""Reads the text column of JSON Lines, of a JSON array of objects, or of consecutive objects."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn

import pyarrow as pa
lazy import pyarrow.json as arrow_json

from fastcount.corpus.columns import RecordColumn
from fastcount.readers.record_buffer import RecordBuffer
from fastcount.runtime import arrays
from fastcount.runtime.errors import FileFormatError
from fastcount.runtime.parallel import parallel_imap
from fastcount.runtime.resources import Resources

SAMPLE_RECORD_COUNT = 100
SAMPLE_BYTES = 100_000
MIN_ARROW_BYTES = 1 << 14  # a smaller block does not repay the cost of calling Arrow's parser
MEMORY_PER_THREAD = 1 << 27
MAX_LITERAL_CHARACTERS = 16  # an error this near the end of a buffer may be a cut literal

_DECODER = json.JSONDecoder(strict=False)
_WHITE_SPACE = re.compile(r"[\s\ufeff]*")
_SEPARATORS = re.compile(r"[\s\ufeff,]*")


class _Record(NamedTuple):
    line_number: int
    fields: dict[str, object]


class _LineBlock(NamedTuple):
    """Complete lines of valid UTF-8, and the number of the first."""

    data: bytes
    line_number: int


def iter_json_texts(
    name: str, blocks: Iterable[bytes], column: str | None, resources: Resources
) -> Iterator[pa.Array]:
    """Yield arrays of strings with a value for each object."""
    buffer = RecordBuffer(name, blocks, resources, SAMPLE_BYTES)
    if _is_json_lines(buffer.data):
        line_blocks = _iter_line_blocks(buffer)
        first = next(line_blocks)
        sample = itertools.islice(_parse_lines(name, first), SAMPLE_RECORD_COUNT)
        chosen = RecordColumn.from_sample(name, [record.fields for record in sample], column)

        def convert_block(block: _LineBlock) -> pa.Array:
            texts = _parse_with_arrow(block.data, chosen)
            return _pack_values(name, _parse_lines(name, block), chosen) if texts is None else texts

        all_blocks = itertools.chain([first], line_blocks)
        yield from parallel_imap(convert_block, all_blocks, _choose_thread_count(resources))
        return
    known_column = None
    for records in filter(None, _iter_record_batches(buffer)):
        if known_column is None:
            fields = [record.fields for record in records[:SAMPLE_RECORD_COUNT]]
            known_column = RecordColumn.from_sample(name, fields, column)
        yield _pack_values(name, records, known_column)


def _choose_thread_count(resources: Resources) -> int:
    return max(min(resources.threads, resources.memory // MEMORY_PER_THREAD), 1)


def _is_json_lines(head: bytes) -> bool:
    """Return whether the first line is one object. Indented JSON starts with a lone "{"."""
    first_line = re.match(rb"\s*([^\r\n]*)", head)[1].rstrip()  # type: ignore[index]
    return first_line.startswith(b"{") and first_line.endswith(b"}")


def _iter_line_blocks(buffer: RecordBuffer) -> Iterator[_LineBlock]:
    while not buffer.is_exhausted:
        data, line_number = buffer.data, buffer.line_number
        stop = len(data) if buffer.is_final else data.rfind(b"\n") + 1
        stop = stop or data.rfind(b"\r", 0, -1) + 1
        buffer.consume_bytes(stop)
        if stop:
            yield _LineBlock(data[:stop], line_number)


def _parse_with_arrow(data: bytes, chosen: RecordColumn) -> pa.Array | None:
    """Return the column, or None if `_parse_lines` must decide what the block means."""
    if len(data) < MIN_ARROW_BYTES:
        return None
    parse_options = arrow_json.ParseOptions(
        explicit_schema=pa.schema([(chosen.key, pa.string())]),
        unexpected_field_behavior="infer" if chosen.is_inferred else "ignore",
    )
    read_options = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    try:
        table = arrow_json.read_json(pa.BufferReader(data), read_options, parse_options)
        texts = table.column(0).combine_chunks()
        texts.validate(full=True)  # an escape can encode half of a surrogate pair
    except pa.ArrowInvalid:
        return None
    other_types = table.schema.types[1:]
    may_have_other_text = any(t == pa.string() or pa.types.is_nested(t) for t in other_types)
    return None if texts.null_count or may_have_other_text else texts


def _parse_lines(name: str, block: _LineBlock) -> Iterator[_Record]:
    for line_number, line in enumerate(block.data.splitlines(), block.line_number):
        text = line.decode()
        position = _skip_pattern(_WHITE_SPACE, text, 0)
        while position < len(text):
            try:
                value, position = _DECODER.raw_decode(text, position)
            except (ValueError, RecursionError) as error:
                _raise_syntax_error(name, line_number, error)
            yield _create_record(name, line_number, value)
            position = _skip_pattern(_SEPARATORS, text, position)


def _iter_record_batches(buffer: RecordBuffer) -> Iterator[list[_Record]]:
    """Parse objects that may span lines, inside or outside arrays, one buffer at a time."""
    is_in_array = False
    while not buffer.is_exhausted:
        text = buffer.decode_prefix(len(buffer.data), buffer.is_final)
        if not buffer.is_final:
            text = text.removesuffix("\r")  # which may be half of a line end
        records, line_number, counted_position = [], buffer.line_number, 0
        position = _skip_pattern(_SEPARATORS, text, 0)
        while position < len(text):
            line_number += text.count("\n", counted_position, position)
            counted_position = position
            if text[position] == ("]" if is_in_array else "["):
                is_in_array, position = not is_in_array, position + 1
            else:
                try:
                    value, position = _DECODER.raw_decode(text, position)
                except (ValueError, RecursionError) as error:
                    if not buffer.is_final and _may_be_truncated(error, len(text)):
                        break
                    error_position = getattr(error, "pos", position)
                    line_number += text.count("\n", position, error_position)
                    _raise_syntax_error(buffer.name, line_number, error)
                records.append(_create_record(buffer.name, line_number, value))
            position = _skip_pattern(_SEPARATORS, text, position)
        parsed_bytes = position if text.isascii() else len(text[:position].encode())
        del text
        buffer.consume_bytes(parsed_bytes)
        yield records
    if is_in_array:
        raise FileFormatError(f"{buffer.name} ends inside a JSON array; copy the whole file again")


def _skip_pattern(pattern: re.Pattern[str], text: str, position: int) -> int:
    return pattern.match(text, position).end()  # type: ignore[union-attr]


def _may_be_truncated(error: Exception, length: int) -> bool:
    if not isinstance(error, json.JSONDecodeError):
        return False
    return error.msg.startswith("Unterminated") or error.pos > length - MAX_LITERAL_CHARACTERS


def _raise_syntax_error(name: str, line_number: int, error: Exception) -> NoReturn:
    raise FileFormatError(
        f"{name}, line {line_number} is not JSON ({getattr(error, 'msg', error)}); "
        "write one whole object on each line, or one array of objects"
    ) from error


def _create_record(name: str, line_number: int, value: object) -> _Record:
    if not isinstance(value, dict):
        raise FileFormatError(
            f"{name}, line {line_number}: {value!r:.40} is not an object; "
            'write each document as {"text": "..."}'
        )
    return _Record(line_number, value)


def _pack_values(name: str, records: Iterable[_Record], chosen: RecordColumn) -> pa.Array:
    texts = []
    for line_number, fields in records:
        value = chosen.get_value(fields, name, "line", line_number)
        if isinstance(value, list | dict):
            raise FileFormatError(
                f"{name}, line {line_number}: {chosen.key!r} is not text; "
                "choose another column with --column (column=). For lists of tokens or IDs, "
                "convert the file to Parquet, or pass the lists to fc.Corpus.from_documents or "
                "fc.Corpus"
            )
        try:
            texts.append(b"" if value is None else str(value).encode())
        except UnicodeEncodeError as error:
            raise FileFormatError(
                f"{name}, line {line_number} has half of a surrogate pair, "
                f"{error.object[error.start]!r}; remove it"
            ) from error
    return arrays.build_string_array(arrays.compute_offsets(list(map(len, texts))), b"".join(texts))
