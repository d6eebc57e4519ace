"""Reads a file with a topic on each line."""

import csv
import re

from fastcount.runtime import files
from fastcount.runtime.errors import FileFormatError
from fastcount.text.word_files import read_lines

# "Topic 3:", "3." or "3)", or the index and the weight that start a line of MALLET's topic keys.
_LABEL = re.compile(r"\A(?:topic[ _#]*\d+\s*[:\t]|\d+[:.)]\s|\d+\t\d+[.,]\d+\t)\s*", re.IGNORECASE)
_STRUCTURED_DATA = re.compile(r"""\A[\[{(]+\s*(?:["'\d]|\Z)|\d\*["']""")
# Between terms that spaces separate, punctuation can be a token or a part of a number.
_PUNCTUATION_IN_TERM = re.compile(r"(?<!\S)[,;](?!\S)|(?<=\d),(?=\d{3}\b)")
# A comment, a Markdown fence, or the line with which spreadsheets announce the delimiter.
_IGNORED_LINE = re.compile(r"# |```|sep=.?\Z")
_COLUMN_NAME = re.compile(r"(?:topic|word|term)[ _#]*\d+", re.IGNORECASE)
_IDEOGRAPHIC_SEPARATORS = str.maketrans("，、；", ",,;")
_REMEDY = "write a topic on each line, with spaces, commas or tabs between its words"


def read_topics(path: files.PathLike) -> list[list[str]]:
    """Return the terms of each line that is not blank or a comment."""
    topics: list[list[str]] = []
    for line_number, line in enumerate(read_lines(path), 1):
        line = line.strip()
        if not line or _IGNORED_LINE.match(line):
            continue
        if _STRUCTURED_DATA.search(line):
            raise FileFormatError(
                f"{path}, line {line_number}: {line[:40]!r} is not a list of words; {_REMEDY}"
            )
        try:
            terms = _split_topic(_LABEL.sub("", line))
        except csv.Error as error:
            raise FileFormatError(f"{path}, line {line_number}: {error}; {_REMEDY}") from error
        if not topics and _is_header(line, terms):
            raise FileFormatError(
                f"{path}, line {line_number}: {line[:40]!r} is a header; remove it and any index "
                f"column, and {_REMEDY}"
            )
        if terms:
            topics.append(terms)
    if not topics:
        raise FileFormatError(f"{path} has no topics; {_REMEDY}")
    return topics


def _is_header(line: str, terms: list[str]) -> bool:
    """Return whether `line` has numbered column names, or is the header of a pandas index."""
    if len(terms) < 2:
        return False
    return line.startswith(",0,1") or all(map(_COLUMN_NAME.fullmatch, terms[1:]))


def _split_topic(line: str) -> list[str]:
    """Split at tabs, semicolons or commas, or else at spaces. Quotes keep a term together."""
    line = line.translate(_IDEOGRAPHIC_SEPARATORS)
    has_spaces = len(line.split()) > 1
    separators = _PUNCTUATION_IN_TERM.sub("", line) if has_spaces else line
    delimiter = "\t" if "\t" in line else max(";,", key=separators.count)
    if delimiter not in separators:
        line, delimiter = " ".join(line.split()), " "
    if line.count('"') % 2:
        raise csv.Error("a double quote is not closed")
    (fields,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    terms = [term for field in fields if (term := " ".join(field.split()))]
    # A spreadsheet with the whole topic in one column gives one field.
    return terms[0].split() if len(terms) == 1 else terms
