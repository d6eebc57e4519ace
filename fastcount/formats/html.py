"""HTML previews for notebooks. All text is escaped, so a user's words cannot act as markup."""

import html
from collections.abc import Sequence

import pyarrow as pa

from fastcount.formats.display import (
    MAX_TEXT_WIDTH,
    DisplayColumn,
    TokenDecoder,
    escape_control_characters,
    format_columns,
    format_word,
    truncate_end,
)

# MathJax typesets text between dollar signs, except inside elements of these classes.
IGNORE_MATH_CLASSES = "tex2jax_ignore mathjax_ignore"


def render_table_preview(
    caption: str, table: pa.Table, total_row_count: int, decode_token: TokenDecoder | None = None
) -> str:
    """Render `table`, which is the start of a result of `total_row_count` rows."""
    footer = ""
    if total_row_count > len(table):
        footer = f"These are the first {len(table):,} of {total_row_count:,} rows."
    return render_columns(caption, format_columns(table, decode_token), footer)


def render_text_preview(
    caption: str,
    documents: Sequence[Sequence[str | int | None]],
    decode_token: TokenDecoder | None = None,
) -> str:
    """Render the first words or IDs of a corpus's first documents. None is a gap."""
    texts = [
        " ".join(truncate_end(format_word(word, decode_token), MAX_TEXT_WIDTH) for word in document)
        for document in documents
    ]
    columns = [
        DisplayColumn("document", [str(index) for index in range(len(texts))], is_text=False),
        DisplayColumn("first tokens", texts, is_text=True),
    ]
    return render_columns(caption, columns, footer="")


def render_columns(caption: str, columns: list[DisplayColumn], footer: str) -> str:
    def render_row(tag: str, texts: Sequence[str]) -> str:
        elements = []
        for column, text in zip(columns, texts, strict=True):
            style = f"text-align: {'left' if column.is_text else 'right'}; white-space: pre-wrap"
            elements.append(f'<{tag} style="{style}">{html.escape(text)}</{tag}>')
        return f"<tr>{''.join(elements)}</tr>"

    header = render_row("th", [column.name for column in columns])
    rows = zip(*(column.values for column in columns), strict=True)
    body = "".join(render_row("td", row) for row in rows)
    return (
        f'<div class="{IGNORE_MATH_CLASSES}">'
        f"<p>{html.escape(escape_control_characters(caption))}</p>"
        f"<table><thead>{header}</thead><tbody>{body}</tbody></table>"
        f"{f'<p>{footer}</p>' if footer else ''}</div>"
    )
