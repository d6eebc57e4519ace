"""Determines the kind of an input file from its name and its first bytes."""

import os
from typing import Literal, NamedTuple

from fastcount.readers.compression import remove_compression_suffix
from fastcount.readers.options import InputFormat
lazy from fastcount.corpus import corpus_file
lazy from fastcount.formats import arrow_files
lazy from fastcount.readers import id_files

type FileKind = InputFormat | Literal["arrow", "ids", "corpus"]

STANDARD_INPUT = "-"
TABLE_KINDS = ("csv", "tsv", "jsonl", "json")
TAGGED_KINDS = ("conllu", "vertical")

TEXT_SUFFIXES: dict[str, FileKind] = {
    **dict.fromkeys((".txt", ".text", ".md", ".markdown", ".rst"), "text"),
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".conllu": "conllu",
    ".vrt": "vertical",
    ".vert": "vertical",
}
BINARY_SUFFIXES: dict[str, FileKind] = {
    **dict.fromkeys((".bin", ".npy", ".ds"), "ids"),
    **dict.fromkeys((".parquet", ".arrow"), "arrow"),
    ".fc": "corpus",
}


class InputFile(NamedTuple):
    """A file to read or skip.

    `name` is the base name in lower case, and `suffix` its extension under any compression
    suffix. `is_named` means that the user gave the path itself, not a directory or a glob.
    `has_default_kind` means that neither `format=`, the suffix nor a header determined `kind`.
    """

    path: str
    name: str
    suffix: str
    kind: FileKind
    is_named: bool
    has_default_kind: bool = False

    @property
    def directory(self) -> str:
        return os.path.dirname(self.path)

    @property
    def display_name(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else self.path


def classify_file(
    path: str, is_named: bool, input_format: InputFormat | None, has_dtype: bool
) -> InputFile:
    """With `has_dtype`, the default kind is raw token IDs instead of text."""
    name = path.rpartition(os.sep)[2].lower()
    _, dot, extension = remove_compression_suffix(name).rpartition(".")
    suffix = dot + extension if dot else ""
    kind = input_format or TEXT_SUFFIXES.get(suffix)
    if kind is None:
        is_raw_shard = has_dtype and BINARY_SUFFIXES.get(suffix) == "ids"
        kind = _match_header(path, is_raw_shard) or BINARY_SUFFIXES.get(suffix)
    if kind is None:
        return InputFile(path, name, suffix, "ids" if has_dtype else "text", is_named, True)
    return InputFile(path, name, suffix, kind, is_named)


def _match_header(path: str, is_raw_shard: bool) -> FileKind | None:
    """Raw IDs can equal Arrow's four magic bytes by chance, so a raw shard is never Arrow."""
    if path == STANDARD_INPUT or not os.path.isfile(path):  # a pipe can be read only once
        return None
    with open(path, "rb", buffering=0) as file:
        head = file.read(8)
    if head == corpus_file.FORMAT.magic:
        return "corpus"
    if not is_raw_shard and arrow_files.match_arrow_magic(head):
        return "arrow"
    return "ids" if id_files.has_header(head) else None
