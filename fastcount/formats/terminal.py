"""Prints aligned tables that fit the width of the terminal."""

import os
import shutil
import sys
from collections.abc import Mapping
from typing import NamedTuple, Self

lazy import pyarrow as pa

from fastcount.formats.concordance import is_concordance, render_concordance
from fastcount.formats.display import (
    DisplayColumn,
    TokenDecoder,
    escape_control_characters,
    format_columns,
    format_value,
    measure_width,
    pad_end,
    pad_start,
    truncate_end,
)

MAX_PREVIEW_ROWS = 40
MIN_TRUNCATED_WIDTH = 16
COLUMN_SEPARATOR = "  "
SUMMARY_DESCRIPTIONS = {
    "pairs": "pairs counted",
    "distinct": "distinct pairs",
    "singletons": "pairs seen once",
    "mi": "mutual information of these counts",
    "mi_chance": "its expected value for permuted pairs",
    "mi_excess": "the excess of mi over that permutation baseline",
    "h_w1": "entropy of w1",
    "h_w2": "entropy of w2",
    "h_joint": "entropy of the pair",
    "h_w2_given_w1": "conditional entropy of w2, given w1",
    "h_w1_given_w2": "conditional entropy of w1, given w2",
    "perplexity": "2 ** h_w2_given_w1, on this same text",
}


class ColumnLayout(NamedTuple):
    column: DisplayColumn
    header_lines: list[str]
    width: int

    @classmethod
    def from_column(cls, column: DisplayColumn, wrap_header: bool) -> Self:
        """With `wrap_header`, a name that is wider than the values breaks after an underscore."""
        value_width = max(map(measure_width, column.values), default=0)
        name = column.name
        candidates = [[name]]
        if wrap_header:
            breaks = [index + 1 for index, character in enumerate(name[:-1]) if character == "_"]
            candidates += ([name[:index], name[index:]] for index in breaks)
        widths = [max(value_width, *map(measure_width, lines)) for lines in candidates]
        return cls(column, candidates[widths.index(min(widths))], min(widths))

    def render_lines(self, header_height: int) -> list[str]:
        blank_lines = [""] * (header_height - len(self.header_lines))
        texts = (*blank_lines, *self.header_lines, "─" * self.width, *self.column.values)
        pad = pad_end if self.column.is_text else pad_start
        return [pad(truncate_end(text, self.width), self.width) for text in texts]


def print_message(message: str) -> None:
    print(escape_control_characters(message), file=sys.stderr)


def get_terminal_width() -> int:
    return shutil.get_terminal_size().columns


def print_table(
    table: pa.Table,
    *,
    total_row_count: int | None = None,
    decode_token: TokenDecoder | None = None,
) -> None:
    """Print `table`, which is the start of a result of `total_row_count` rows."""
    if len(table) and is_concordance(table):
        uses_bold = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        print(render_concordance(table, get_terminal_width(), decode_token, uses_bold))
    else:
        print(render_columns(format_columns(table, decode_token), get_terminal_width()))
    if total_row_count is not None and total_row_count > len(table):
        print(f"These are the first {len(table):,} of {total_row_count:,} rows.")


def print_summary(summary: Mapping[str, float | None]) -> None:
    """Print the fields of a `Summary`, one a line, with their descriptions."""
    values = [format_value(summary[name]) for name in SUMMARY_DESCRIPTIONS]
    columns = [
        DisplayColumn("quantity", list(SUMMARY_DESCRIPTIONS), is_text=True),
        DisplayColumn("value", values, is_text=False),
        DisplayColumn("meaning", list(SUMMARY_DESCRIPTIONS.values()), is_text=True),
    ]
    print(render_columns(columns, get_terminal_width()))


def render_columns(columns: list[DisplayColumn], max_width: int) -> str:
    """Lay out a table in `max_width` terminal columns, without wrapping or cutting a number.

    A table that is too wide first has its headers wrapped, then its long words truncated if that
    is enough, and is otherwise split into panels.
    """
    layouts = [ColumnLayout.from_column(column, wrap_header=False) for column in columns]
    if compute_total_width(layouts) > max_width:
        layouts = [ColumnLayout.from_column(column, wrap_header=True) for column in columns]
    truncated_layouts = truncate_text_columns(layouts, max_width)
    if compute_total_width(truncated_layouts) <= max_width:
        return render_panel(truncated_layouts)
    return "\n\n".join(map(render_panel, split_into_panels(layouts, max_width)))


def compute_total_width(layouts: list[ColumnLayout]) -> int:
    return sum(layout.width for layout in layouts) + len(COLUMN_SEPARATOR) * (len(layouts) - 1)


def truncate_text_columns(layouts: list[ColumnLayout], max_width: int) -> list[ColumnLayout]:
    """Narrow the widest text columns until the table fits, or to `MIN_TRUNCATED_WIDTH`."""
    text_width = max((layout.width for layout in layouts if layout.column.is_text), default=0)
    while compute_total_width(layouts) > max_width and text_width > MIN_TRUNCATED_WIDTH:
        text_width -= 1
        layouts = [
            layout._replace(width=min(layout.width, text_width))
            if layout.column.is_text
            else layout
            for layout in layouts
        ]
    return layouts


def split_into_panels(layouts: list[ColumnLayout], max_width: int) -> list[list[ColumnLayout]]:
    """Split the columns. Each panel repeats the leading text columns, or else the first column."""
    is_text = [layout.column.is_text for layout in layouts]
    key_count = max([*is_text, False].index(False), 1)
    keys = truncate_text_columns(layouts[:key_count], max_width * 2 // 3)
    if compute_total_width(keys) > max_width * 2 // 3:
        keys, key_count = [], 0
    panels = [list(keys)]
    for layout in layouts[key_count:]:
        if len(panels[-1]) > key_count and compute_total_width([*panels[-1], layout]) > max_width:
            panels.append(list(keys))
        panels[-1].append(layout)
    return [truncate_text_columns(panel, max_width) for panel in panels]


def render_panel(layouts: list[ColumnLayout]) -> str:
    header_height = max((len(layout.header_lines) for layout in layouts), default=0)
    rows = zip(*(layout.render_lines(header_height) for layout in layouts), strict=True)
    return "\n".join(COLUMN_SEPARATOR.join(row).rstrip(" ") for row in rows)
