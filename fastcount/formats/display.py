"""Converts table values to the text that terminals and notebooks show."""

import functools
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

lazy import pyarrow as pa

type TokenDecoder = Callable[[str], str]

ELLIPSIS = "…"
NULL_TEXT = "-"
MAX_TEXT_WIDTH = 48
MAX_CHARACTERS_PER_COLUMN = 4  # bounds the work on long runs of combining characters
ESCAPED_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
JOINERS = "\u200c\u200d"  # format characters that are part of words in several scripts
WORD_COLUMNS = frozenset(["trigger", "target", "collocate", *(f"w{n}" for n in range(1, 9))])


class DisplayColumn(NamedTuple):
    """A column as escaped text. Text columns align to the left, and numbers to the right."""

    name: str
    values: list[str]
    is_text: bool


def escape_control_characters(text: str) -> str:
    """Replace control and direction characters with their Python escape sequences."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in ESCAPED_CATEGORIES and character not in JOINERS
        else character
        for character in text
    )


def measure_width(text: str) -> int:
    """Return the number of terminal columns that escaped text occupies."""
    return len(text) if text.isascii() else sum(map(measure_character_width, text))


@functools.cache
def measure_character_width(character: str) -> int:
    """Follow POSIX `wcwidth`, as terminals do. Rich's widths omit the vowel signs of Indic text."""
    is_trailing_jamo = "\u1160" <= character <= "\u11ff"
    if is_trailing_jamo or unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def truncate_end(text: str, max_width: int) -> str:
    """Shorten `text` to `max_width` terminal columns, with an ellipsis in place of its end."""
    if measure_width(text) <= max_width:
        return text
    end = min(len(text), MAX_CHARACTERS_PER_COLUMN * max_width)
    while end and measure_width(text[:end]) >= max_width:
        end -= 1
    return text[:end] + ELLIPSIS


def truncate_start(text: str, max_width: int) -> str:
    """Shorten `text` to `max_width` terminal columns, with an ellipsis in place of its start."""
    if measure_width(text) <= max_width:
        return text
    text = text[-MAX_CHARACTERS_PER_COLUMN * max_width :]
    # A character of zero width, such as a combining accent, is dropped with its base character.
    while text and (measure_width(text) >= max_width or not measure_width(text[0])):
        text = text[1:]
    return ELLIPSIS + text


def pad_start(text: str, width: int) -> str:
    return " " * (width - measure_width(text)) + text


def pad_end(text: str, width: int) -> str:
    return text + " " * (width - measure_width(text))


def format_value(value: object) -> str:
    match value:
        case None:
            return NULL_TEXT
        case bool():
            return str(value).lower()
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.1f}" if abs(value) >= 999.95 else f"{value:#.4g}"
        case list():
            return ", ".join(escape_control_characters(str(item)) for item in value)
        case _:
            return escape_control_characters(str(value))


def format_word(word: str | int | None, decode_token: TokenDecoder | None) -> str:
    """Format a word, or an ID without digit grouping."""
    if word is None:
        return NULL_TEXT
    if isinstance(word, str) and decode_token is not None:
        word = decode_token(word)
    return escape_control_characters(str(word))


def format_columns(table: pa.Table, decode_token: TokenDecoder | None) -> list[DisplayColumn]:
    columns = []
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = column.to_pylist()
        if name in WORD_COLUMNS:
            is_text, texts = True, [format_word(value, decode_token) for value in values]
        else:
            is_text = not all(value is None or isinstance(value, int | float) for value in values)
            texts = [format_value(value) for value in values]
        if is_text:
            texts = [truncate_end(text, MAX_TEXT_WIDTH) for text in texts]
        columns.append(DisplayColumn(escape_control_characters(name), texts, is_text))
    return columns
