"""Prints measured tables, and collects them for the markers of the manual's pages."""

import re
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"

_pending_sections = []


def format_table(header, rows):
    alignment = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, alignment, *rows])


def publish(page, marker, text):
    """Print `text`. `write_pages` later puts it between `<!-- marker -->` and its end tag."""
    print(f"\n{marker}:\n{text}", flush=True)
    _pending_sections.append((page, marker, text))


def write_pages():
    while _pending_sections:
        page, marker, text = _pending_sections.pop(0)
        start, end = f"<!-- {marker} -->", f"<!-- /{marker} -->"
        content = (DOCS / page).read_text("utf-8")
        match = re.search(f"{start}(.*?){end}", content, re.DOTALL)
        if match is None:
            raise LookupError(f"{page} has no marker {start}")
        updated = f"{content[: match.start(1)]}\n{text}\n{content[match.end(1) :]}"
        (DOCS / page).write_text(updated, "utf-8")
