"""Reads stop lists and replacement maps in the layouts in which they are published and saved."""

import csv
import json
import re
import unicodedata
from collections.abc import Container

from fastcount.runtime import files
from fastcount.runtime.errors import FileFormatError
from fastcount.text.word_files import read_lines

# Snowball's lists use "|" anywhere. "#" and "//" must start a field, so "c#" stays a word.
_COMMENT = re.compile(r"\||(?:^|(?<=\s))(?:#|//)")
_LIST_SEPARATORS = re.compile(r"[\s,;、，；،]+")
_QUOTED_WORD = re.compile(r"""u?(["'])(.+)\1|[“‘](.+)[”’]""")
_LIST_LITERAL = re.compile(r"(?:[\w.]+\s*=\s*)?(?:\w*\()?[\[{(](.*?)[\]})]\)?;?", re.DOTALL)
_BULLET = re.compile(r"\A(?:[-*•]|\d+[.)])\s+")
# Signs of XML, RTF, PDF, YAML, INI or source code; then of unsupported separators.
_OTHER_LAYOUT = re.compile(
    r"""<\?xml|\w</\w+>|\A\{\\rtf|\A%PDF-|\w["']?:(?:\s|\Z)|\A\[\w+\]\Z|\w\s*=\s*\S|\w\(["']"""
)
_OTHER_SEPARATOR = re.compile(r"\A(?:[^\s|]+\|\S|[^\W\d]+[/:][^\W\d]+[/:][^\W\d])")
_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+")
_NUMBER = re.compile(r"\d+(?:\.\d+)?%?")
_COLUMN_NAME = re.compile(r"(?:stop[ _-]?)?(?:word|term|token)s?", re.IGNORECASE)
_TABLE_SUFFIXES = (".csv", ".tsv")
_LIST_REMEDY = "save the list as plain text with one word on each line"


def read_stop_list(path: files.PathLike, vocabulary: Container[str] = ()) -> list[str]:
    """Return the words of a stop list.

    A line that is in `vocabulary` is one word, whatever characters it has. Other lines may have
    a comment, and several words with separators or quotes. Other layouts are refused.
    """
    lines = [line.strip() for line in read_lines(path)]
    text = "\n".join(lines).strip()
    if text.startswith(("[", "{")) and (words := _parse_json_list(path, text)) is not None:
        return words
    literal = _LIST_LITERAL.fullmatch(text)
    if literal and literal[1].lstrip().startswith(("'", '"')):
        lines = [line.strip() for line in literal[1].split("\n")]
    # In a file with comments, a bare marker is an empty comment even if it is also a token.
    markers = {marker for marker in "|#" if re.search(rf"[{marker}] +\S", text)}
    rows = [
        [] if line in markers else _split_list_line(path, line_number, line, vocabulary)
        for line_number, line in enumerate(lines, 1)
    ]
    _reject_title(path, lines, rows)
    rows = _drop_list_header(path, [row for row in rows if row])
    return [word for row in rows for word in row]


def _parse_json_list(path: files.PathLike, text: str) -> list[str] | None:
    """Return the entries of a JSON array, or None if `text` is not JSON."""
    try:
        entries = json.loads(text)
    except json.JSONDecodeError, RecursionError:
        return None
    if isinstance(entries, list) and all(isinstance(entry, str | int) for entry in entries):
        return [str(entry) for entry in entries]
    raise FileFormatError(f"{path} is JSON, but not an array of words; {_LIST_REMEDY}")


def _split_list_line(
    path: files.PathLike, line_number: int, line: str, vocabulary: Container[str]
) -> list[str]:
    if line and line in vocabulary:
        return [line]
    content = _BULLET.sub("", _COMMENT.split(line, maxsplit=1)[0].strip())
    if _OTHER_LAYOUT.search(content) or _OTHER_SEPARATOR.match(line):
        raise FileFormatError(
            f"{path}, line {line_number}: {line[:40]!r} is not a list of words; {_LIST_REMEDY}"
        )
    if vocabulary and _GROUPED_NUMBER.fullmatch(content):
        return [content]
    return [_remove_quotes(field) for field in _LIST_SEPARATORS.split(content) if field]


def _remove_quotes(field: str) -> str:
    match = _QUOTED_WORD.fullmatch(field)
    return (match[2] or match[3]).replace("\\'", "'") if match else field


def _reject_title(path: files.PathLike, lines: list[str], rows: list[list[str]]) -> None:
    """Refuse a capitalized phrase that an empty line separates from a column of words."""
    if [] not in rows[1:3] or len(rows[0]) < 2 or not lines[0][0].isupper():
        return
    column = [row for row in rows[rows.index([], 1) :] if row]
    if len(column) > 1 and all(len(row) == 1 for row in column):
        raise FileFormatError(
            f"{path}, line 1: {lines[0][:40]!r} may be a title or several stop words; start the "
            "line with # if it is a title, and otherwise put one word on each line"
        )


def _drop_list_header(path: files.PathLike, rows: list[list[str]]) -> list[list[str]]:
    """Drop the column name of a one-column CSV file, and refuse a table of several columns."""
    if len(rows) < 2:
        return rows
    has_header = any(_COLUMN_NAME.fullmatch(field) for field in rows[0])
    is_table_file = files.to_path(path).suffix.lower() in _TABLE_SUFFIXES
    if all(len(row) == 1 for row in rows):
        return rows[1:] if has_header and is_table_file else rows
    body = rows[1:]
    if all(len(row) == len(body[0]) > 1 for row in body):
        numeric_columns = [
            all(map(_NUMBER.fullmatch, column)) for column in zip(*body, strict=True)
        ]
        if has_header or (any(numeric_columns) and not all(numeric_columns)):
            raise FileFormatError(f"{path} is a table of {len(body[0])} columns; {_LIST_REMEDY}")
    return rows


def read_replacement_map(path: files.PathLike) -> dict[str, str]:
    """Return the entries of a file with a word and its replacement on each line."""
    replacements: dict[str, str] = {}
    line_numbers: dict[str, int] = {}
    lines = read_lines(path)
    has_tabs = any("\t" in line.strip() for line in lines)
    for line_number, line in enumerate(lines, 1):
        fields = _split_map_line(line)
        is_title = line_number == 1 and has_tabs and "\t" not in line.strip()
        is_entry = len(fields) == 2 and all(fields) and not is_title
        if not line.strip() or (line.startswith("#") and not (is_entry and "\t" in line)):
            continue
        if not is_entry:
            raise FileFormatError(
                f"{path}, line {line_number}: expected a word, a tab and its replacement, "
                f"not {line[:40]!r}; keep those two columns, and start other lines with #"
            )
        word, replacement = fields
        previous = replacements.setdefault(word, replacement)
        first_line_number = line_numbers.setdefault(word, line_number)
        if unicodedata.normalize("NFC", previous) != unicodedata.normalize("NFC", replacement):
            raise FileFormatError(
                f"{path}, lines {first_line_number} and {line_number}: {word!r} is replaced by "
                f"both {previous!r} and {replacement!r}; if the columns are swapped, put the word "
                "first and its replacement second, and otherwise delete one of the lines"
            )
    return replacements


def _split_map_line(line: str) -> list[str]:
    """Split at tabs, or else at whitespace, or else as a CSV row."""
    line = line.strip()
    if "\t" in line:
        return [_remove_quotes(field.strip()) for field in line.split("\t") if field]
    fields = line.split()
    if len(fields) == 2 and (len(fields[0]) == 1 or not fields[0].endswith((",", ";"))):
        return [_remove_quotes(field) for field in fields]
    delimiter = ";" if ";" in line else ","
    try:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [field.strip() for field in row]
