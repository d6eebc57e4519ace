"""Reads the token lines of CoNLL-U and vertical files as records of selected fields."""

import re
from collections.abc import Iterator, Sequence
from typing import NoReturn

import numpy as np

from fastcount._native import tagged_parser
from fastcount._native.tagged_parser import ConlluParser, TaggedParser, VerticalParser
from fastcount.readers.record_buffer import RecordBuffer
from fastcount.runtime import arrays
from fastcount.runtime.errors import FileFormatError, InvalidValueError
from fastcount.text.inputs import TokenBatch

NAMED_ATTRIBUTES = ("form", "lemma", "upos", "xpos")
MAX_ATTRIBUTE_COUNT = 8

# The column of each named attribute, counted from 0.
CONLLU_COLUMNS = {"form": 1, "lemma": 2, "upos": 3, "xpos": 4}
VERTICAL_COLUMNS = {"form": 0, "upos": 1, "xpos": 1, "lemma": 2}

_CONLLU_PLUS_HEADER = re.compile(rb"\s*# global\.columns = ([^\r\n]*)")
_CONLLU_NAMES = b"ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split()
_VERTICAL_HEADER = re.compile(rb"<!-- #vrt positional-attributes:([^\r\n]*?)-->")
_DECLARED_NAMES = {
    "form": (b"word",),
    "lemma": (b"lemma",),
    "upos": (b"upos", b"pos"),
    "xpos": (b"xpos", b"pos"),
}

_PROBLEMS = {
    "wrong field count": (
        "{found} tab-separated field(s) where a token line has {expected}; "
        "separate fields with single tabs"
    ),
    "missing column": (
        "the line has {found} column(s), and attribute or keep_tags needs column {required}; "
        "choose another --attribute (attribute=)"
    ),
    "empty field": "a field is empty; write _ for a missing value",
    "invalid ID": "the first field is not a word ID, a range or an empty node; correct it",
    "unordered ID": "the word ID does not increase; put a blank line after each sentence",
    "unclosed tag": "a tag does not end with '>'; put each tag alone on one line",
    "space separated": "the first token line has spaces and no tab; separate fields with tabs",
}


def parse_attribute(attribute: str | int | None) -> list[str]:
    """Return the parts of `attribute=`: names, and column numbers as decimal strings."""
    parts = [
        part.strip().lower() for part in str("form" if attribute is None else attribute).split("/")
    ]
    numbers = {str(number) for number in range(1, tagged_parser.MAX_COLUMN_NUMBER + 1)}
    if len(parts) > MAX_ATTRIBUTE_COUNT or not set(parts) <= {*NAMED_ATTRIBUTES, *numbers}:
        raise InvalidValueError(
            f"unknown attribute {attribute!r}; choose from {', '.join(NAMED_ATTRIBUTES)} or a "
            f"column number from 1 to {len(numbers)}, or join up to {MAX_ATTRIBUTE_COUNT} with '/'"
        )
    return parts


def get_attribute_name(field: str, kind: str) -> str:
    """Return the name of a column number in the standard layout. Other fields are unchanged."""
    layout = CONLLU_COLUMNS if kind == "conllu" else VERTICAL_COLUMNS
    return next((name for name, column in layout.items() if field == str(column + 1)), field)


def iter_token_records(
    buffer: RecordBuffer, kind: str, fields: Sequence[str], unit: str
) -> Iterator[TokenBatch]:
    """Yield a token's `fields`, joined by tabs, for each token line. Documents can be empty."""
    columns = _find_columns(buffer, kind, fields)
    parser_class = ConlluParser if kind == "conllu" else VerticalParser
    parser = parser_class(np.array(columns, np.int32), unit)
    is_finished = False
    while not is_finished:
        is_finished = buffer.is_final
        offsets, records, document_ends, parsed_bytes, problem = parser.parse_lines(
            buffer.data, buffer.is_final, buffer.line_end_count + 1
        )
        if problem is not None:
            _raise_line_error(
                buffer.format_location(parsed_bytes), problem, parser, max(columns) + 1
            )
        buffer.consume_bytes(parsed_bytes)
        yield TokenBatch(buffer.name, arrays.build_string_array(offsets, records), document_ends)


def _find_columns(buffer: RecordBuffer, kind: str, fields: Sequence[str]) -> list[int]:
    """Return the column of each field, by the file's own declaration if it has one."""
    layout = CONLLU_COLUMNS if kind == "conllu" else VERTICAL_COLUMNS
    if kind == "conllu":
        header = _CONLLU_PLUS_HEADER.match(buffer.data)
        if header is not None and header[1].split() != _CONLLU_NAMES:
            raise FileFormatError(
                f"{buffer.name} is CoNLL-U Plus with its own columns; convert it to the ten "
                "standard columns"
            )
    elif header := _VERTICAL_HEADER.search(buffer.data):
        declared = header[1].split()
        layout = {"form": 0}
        for attribute, names in _DECLARED_NAMES.items():
            if name := next((name for name in names if name in declared), None):
                layout[attribute] = declared.index(name)
    for field in fields:
        if not field.isdecimal() and layout.get(field, 1 << 30) >= tagged_parser.MAX_COLUMN_NUMBER:
            raise FileFormatError(
                f"{buffer.name} declares no column for {field!r}; "
                "give a column number with --attribute (attribute=)"
            )
    return [int(field) - 1 if field.isdecimal() else layout[field] for field in fields]


def _raise_line_error(
    location: str, problem: str, parser: TaggedParser, required_count: int
) -> NoReturn:
    description = _PROBLEMS[problem].format(
        found=parser.field_count, expected=parser.expected_field_count, required=required_count
    )
    raise FileFormatError(f"{location}: {description}")
