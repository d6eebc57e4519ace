"""Finds the delimiter, the header and the text column of CSV or TSV, from its first lines."""

import csv
import itertools
import re
from typing import NamedTuple

from fastcount.corpus import columns
from fastcount.corpus.columns import is_text_value
from fastcount.runtime.errors import FileFormatError

SAMPLE_BYTES = 100_000  # below the csv module's limit for a field
SAMPLE_ROW_COUNT = 200
MAX_TITLE_ROWS = 20
DELIMITERS = ",;\t|"
NO_DELIMITER = "\0"  # for a single column, whose commas are text

# Without other columns, only such a name distinguishes a header from the first document.
_CUSTOMARY_NAME = re.compile(
    r"(\w+_)?(abstract|answer|article|body|caption|comment|content|description|document|feedback"
    r"|headline|message|paragraph|post|question|response|review|sentence|summary|text|title"
    r"|transcript|tweet|utterance)s?(_\w+)?",
    re.IGNORECASE,
)


class TableLayout(NamedTuple):
    """`header_start` and `body_start` are byte offsets.

    `undecided_columns` were empty in the sample, and would make an inferred column ambiguous if
    they had text later.
    """

    delimiter: str
    names: list[str]
    column_index: int
    undecided_columns: list[int]
    header_start: int
    body_start: int


class _Row(NamedTuple):
    fields: list[str]
    start_line: int
    stop_line: int
    follows_blank_row: bool

    @property
    def width(self) -> int:
        """The number of fields, without trailing empty ones."""
        return max(index for index, field in enumerate(self.fields, 1) if field.strip())

    @property
    def has_only_text(self) -> bool:
        return all(is_text_value(field) for field in self.fields if field.strip())

    @property
    def has_merged_cells(self) -> bool:
        """Whether the row starts with a value and is at least half empty, as group titles are."""
        value_count = sum(1 for field in self.fields if field.strip())
        return bool(self.fields[0].strip()) and 2 * value_count <= len(self.fields)

    def names_column(self, column: str | None) -> bool:
        return columns.find_named_column(self.fields, column) is not None


class _Table(NamedTuple):
    """One reading of the sample. `body` has the later rows that are as long as the header."""

    delimiter: str
    header: _Row
    body: list[_Row]

    def find_text_columns(self) -> list[int]:
        indices = range(len(self.header.fields))
        return [i for i in indices if any(is_text_value(row.fields[i]) for row in self.body)]

    def has_evident_header(self) -> bool:
        """Return whether the first row has text above a column that has none."""
        text_columns = self.find_text_columns()
        names = [name for i, name in enumerate(self.header.fields) if i not in text_columns]
        return bool(self.body) and self.header.has_only_text and any(map(is_text_value, names))


def find_layout(name: str, sample: bytes, is_whole: bool, column: str | None) -> TableLayout | None:
    """Return None for a file without values. `is_whole` means that `sample` is the whole file."""
    byte_lines = sample.splitlines(keepends=True)
    lines = [line.decode(errors="replace") for line in byte_lines]
    delimiters = [delimiter for delimiter in DELIMITERS if delimiter.encode() in sample]
    rows = {d: _parse_rows(lines, d, is_whole) for d in [*delimiters, NO_DELIMITER]}
    if not all(rows.values()):
        return None
    table = _choose_table(name, rows, column)
    names = [field.strip() for field in table.header.fields]
    undecided_columns = []
    if table.header.names_column(column) or column is not None:
        index = columns.choose_column(name, names, [], column)
    else:
        text_columns = table.find_text_columns() if len(names) > 1 else [0]
        index = columns.choose_column(name, names, text_columns, None)
        if not table.has_evident_header() and not _is_customary_name(names[index]):
            raise FileFormatError(
                f"{name} seems to have no header; add a first row that names its columns. If "
                f"{names[index][:40]!r} is a column's name, give it with --column (column=)"
            )
        is_filled = [any(row.fields[i].strip() for row in table.body) for i in range(len(names))]
        undecided_columns = [i for i in range(len(names)) if i != index and not is_filled[i]]
    header_start = sum(map(len, byte_lines[: table.header.start_line]))
    body_start = sum(map(len, byte_lines[: table.header.stop_line]))
    return TableLayout(table.delimiter, names, index, undecided_columns, header_start, body_start)


def _parse_rows(lines: list[str], delimiter: str, is_whole: bool) -> list[_Row]:
    """Return the first rows that have a value, without leading comments and Excel's sep= line."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows: list[_Row] = []
    start_line, follows_blank_row = 0, False
    for fields in reader:
        is_directive = not rows and lines[start_line].startswith(("sep=", '"sep=', "# "))
        has_value = not is_directive and any(field.strip() for field in fields)
        if has_value:
            rows.append(_Row(fields, start_line, reader.line_num, follows_blank_row))
            if len(rows) == SAMPLE_ROW_COUNT:
                break
        start_line, follows_blank_row = reader.line_num, not has_value
    return rows if is_whole or len(rows) <= 2 else rows[:-1]  # the last row may be cut


def _choose_table(name: str, rows: dict[str, list[_Row]], column: str | None) -> _Table:
    """Prefer the reading that names the column, then one with a header, then the longest."""
    tables = [_find_table(rows[d], d, column) for d in rows if d != NO_DELIMITER]

    def rank_table(table: _Table) -> tuple[bool, bool, int, int]:
        is_named = table.header.names_column(column)
        is_evident = is_named or table.has_evident_header()
        return is_named, is_evident, len(table.body), len(table.header.fields)

    best = max(filter(None, tables), key=rank_table, default=None)
    single_column = _find_single_column(rows[NO_DELIMITER], column)
    if best is None:
        return single_column
    if best.header.names_column(column) or not single_column.header.names_column(column):
        return best
    if best.has_evident_header():
        raise FileFormatError(
            f"{name}: {single_column.header.fields[0]!r} could be a title or the name of the only "
            f"column; remove the title, or quote the values that contain {best.delimiter!r}"
        )
    return single_column


def _find_table(rows: list[_Row], delimiter: str, column: str | None) -> _Table | None:
    """Return the reading with this delimiter, if it has several columns and fits the rows."""
    header_index = _find_header_index(rows, column)
    header, later_rows = rows[header_index], rows[header_index + 1 :]
    body = [row for row in later_rows if len(row.fields) >= header.width]
    body = [row for row in body if row.width <= len(header.fields)]
    if len(header.fields) < 2 or (header_index > 0 and 2 * len(body) <= len(later_rows)):
        return None
    padding = [""] * len(header.fields)
    return _Table(delimiter, header, [row._replace(fields=row.fields + padding) for row in body])


def _find_header_index(rows: list[_Row], column: str | None) -> int:
    """Return the index of the first row that is not a title.

    Title rows have a single value, or are narrower than a row of names that follows a blank row
    or names the column. Rows of properties such as "Exported,2024-01-02" end at a blank row.
    """
    header_index, max_width = 0, rows[0].width
    is_in_properties = not rows[0].has_only_text
    for index, row in enumerate(itertools.islice(rows, 1, MAX_TITLE_ROWS + 1), 1):
        header = rows[header_index]
        if len(header.fields) > 1 and header.names_column(column):
            break
        is_wider = row.width > max_width
        if row.follows_blank_row:
            is_after_title = is_wider or is_in_properties
            is_in_properties = False
        else:
            is_after_title = row.names_column(column) and (is_wider or header.has_merged_cells)
        if (is_wider and max_width == 1) or (is_after_title and row.has_only_text):
            header_index = index
        max_width = max(max_width, row.width)
    return header_index


def _find_single_column(rows: list[_Row], column: str | None) -> _Table:
    """The header is the first row, or a column name after the first blank row."""
    header = rows[0]
    later = next((row for row in rows[1:MAX_TITLE_ROWS] if row.follows_blank_row), None)
    if later is not None and not header.names_column(column):
        is_customary = column is None and _is_customary_name(later.fields[0])
        is_titled = later.names_column(column) or is_customary
        if is_titled and (later is rows[1] or not _is_customary_name(header.fields[0])):
            header = later
    return _Table(NO_DELIMITER, header, [])


def _is_customary_name(name: str) -> bool:
    """Return whether the name is, for example, "Review", "comments" or "review_text"."""
    return _CUSTOMARY_NAME.fullmatch(name.strip()[:100]) is not None
