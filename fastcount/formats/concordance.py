"""Lays out concordance lines for a terminal, with the nodes in one column."""

from pathlib import PurePath

lazy import pyarrow as pa

from fastcount.formats.display import (
    TokenDecoder,
    escape_control_characters,
    measure_width,
    pad_end,
    pad_start,
    truncate_end,
    truncate_start,
)

CONCORDANCE_COLUMNS = ["document", "source", "position", "left", "node", "right"]
BOLD, RESET = "\x1b[1m", "\x1b[0m"
SEPARATOR = "  "
MIN_LINE_WIDTH = 24


def is_concordance(table: pa.Table) -> bool:
    return table.column_names == CONCORDANCE_COLUMNS


def render_concordance(
    table: pa.Table, max_width: int, decode_token: TokenDecoder | None, uses_bold: bool
) -> str:
    """Return a header and the lines, whose contexts are cut at the far end to fit `max_width`."""
    max_width = max(max_width, MIN_LINE_WIDTH)
    labels = [truncate_start(label, max_width // 5) for label in build_labels(table)]
    lefts, nodes, rights = (
        [name, *(format_tokens(text or "", decode_token) for text in table[name].to_pylist())]
        for name in ("left", "node", "right")
    )
    nodes = [truncate_end(node, max_width // 3) for node in nodes]
    label_width, left_width, node_width, right_width = (
        max(map(measure_width, texts)) for texts in (labels, lefts, nodes, rights)
    )
    context_width = max_width - label_width - node_width - 3 * len(SEPARATOR)
    left_width = min(left_width, max(context_width // 2, context_width - right_width))
    right_width = min(right_width, context_width - left_width)
    lines: list[str] = []
    for label, left, node, right in zip(labels, lefts, nodes, rights, strict=True):
        padding = " " * (node_width - measure_width(node))
        fields = (
            pad_end(label, label_width),
            pad_start(truncate_start(left, left_width), left_width),
            (BOLD + node + RESET if uses_bold and lines else node) + padding,
            truncate_end(right, right_width),
        )
        lines.append(SEPARATOR.join(fields).rstrip(" "))
    widths = (label_width, left_width, node_width, right_width)
    lines.insert(1, SEPARATOR.join("─" * width for width in widths))
    return "\n".join(lines)


def build_labels(table: pa.Table) -> list[str]:
    """Return a header and each line's file, or its document unless there are several files."""
    sources = table["source"].to_pylist()
    if None in sources or len(set(sources)) < 2:
        return ["doc", *map(str, table["document"].to_pylist())]
    names = [PurePath(source).name for source in sources]
    are_names_distinct = len(set(names)) == len(set(sources))
    return ["source", *map(escape_control_characters, names if are_names_distinct else sources)]


def format_tokens(text: str, decode_token: TokenDecoder | None) -> str:
    """Return space-separated tokens for display. Subword tokens become running text."""
    if decode_token is not None:
        # One character's bytes may lie in several tokens, so they are decoded together.
        text = decode_token(text.replace(" ", "")).replace("␣", " ").strip(" ")
    return escape_control_characters(text)
