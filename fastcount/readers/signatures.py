"""Recognizes content that would give meaningless counts if it were read as prose or as raw IDs.

A signature never selects a parser. It only names the format in an error.
"""

import re
from collections.abc import Mapping

from fastcount.readers.input_files import InputFile
from fastcount.runtime.errors import FileFormatError

HEAD_BYTES = 4096
MODEL_MAGIC = b"\x89FCMODEL"

_BINARY_FORMATS = {
    "pdf": (rb"%PDF-\d", "a PDF"),
    "zip": (rb"PK\x03\x04", "a zip archive, such as an Office, .npz or PyTorch file"),
    "office": (rb"\xd0\xcf\x11\xe0\xa1\xb1", "a Microsoft Office file"),
    "tar": (rb".{257}ustar(?:\x0000|  \x00)", "a tar archive"),
    "archive": (rb"7z\xbc\xaf\x27\x1c|Rar!\x1a\x07", "a 7z or RAR archive"),
    "lz4": (rb"\x04\x22\x4d\x18", "an LZ4 file"),
    "image": (rb"\x89PNG\r\n|\xff\xd8\xff[\xe0\xe1]..(?:JFIF|Exif)|GIF8[79]a", "an image"),
    "hdf5": (rb"\x89HDF\r\n", "an HDF5 file"),
    "safetensors": (rb'...\x00{5}\{"', "a safetensors file"),
    "pickle": (rb"\x80[\x04\x05]\x95....\x00{4}", "a Python pickle"),
    "corpus": (rb"\x89FCORPUS", "a saved corpus"),
    "sqlite": (rb"SQLite format 3\x00", "an SQLite database"),
    "arrow": (rb"PAR1\x15|ARROW1\x00\x00", "a Parquet or Arrow file"),
}

_CONVERT = "convert it to plain text"
_MARKUP, _SUBTITLES = ("HTML or XML", _CONVERT), ("a subtitle file", _CONVERT)
_LINE_END = rb"[ \t]*+(?:\r\n?|\n)"
_TAG_LINE = rb"[ \t]*+<[^<>\r\n]*+>" + _LINE_END
# Sentence markers and placeholders of language-model text, which is prose.
_MARKER = rb"(?:s|unk|bos|sos|eos|pad|start)>"

# In order of precedence. Each pattern is matched after any leading white space.
_TEXT_FORMATS = {
    "conllu": (
        rb"(?:#[^\r\n]*+\s++)*+1(?:-\d+)?(?:\t[^\t\r\n]++){9}(?:[\r\n]|\Z)"
        rb"|# (?:sent_id|newdoc id) =",
        ("CoNLL-U", "read it with --input-format conllu (format=)"),
    ),
    "vertical": (
        rb"(?:" + _TAG_LINE + rb")++[^\s<][^\t\r\n]*+\t\S",
        ("a vertical file", "read it with --input-format vertical (format=)"),
    ),
    "markup": (
        rb"(?i:<\?xml|<!doctype|<!--|<(?:html|head|body|div|p)[\s>]|<[a-z][\w:-]*+\s++[\w:-]++=)"
        rb"|<(?!" + _MARKER + rb")(?P<tag>[A-Za-z][\w:-]*+)>(?:(?:[\r\n]\s*+)?<[A-Za-z]"
        rb"|(?s:.*?)</(?P=tag)>)",
        _MARKUP,
    ),
    "subtitles": (
        rb"WEBVTT\b|\[Script Info\]|(?:\d++" + _LINE_END + rb")?\d+:\d\d:\d\d[,.]\d+ *-->",
        _SUBTITLES,
    ),
    "json": (
        rb'(?:\[\s*+)?\{\s*+"[^"\r\n]*+"\s*+:(?s:.{3500}|.*[}\]]\s*\Z)',
        ("JSON", "read it with --input-format jsonl (format=)"),
    ),
    "rtf": (rb"\{\\rtf", ("RTF", _CONVERT)),
    "lfs": (
        rb"version https://git-lfs\.github\.com/spec/",
        ("a Git LFS pointer", "fetch its content with git lfs pull"),
    ),
}
_SUFFIX_FORMATS = {
    **dict.fromkeys((".html", ".htm", ".xhtml", ".xml", ".sgml", ".sgm", ".tei", ".svg"), _MARKUP),
    **dict.fromkeys((".srt", ".vtt", ".ass", ".ssa", ".sbv"), _SUBTITLES),
    ".ipynb": ("a Jupyter notebook", _CONVERT),
}
_MARKDOWN_SUFFIXES = (".md", ".markdown")  # which may start with HTML


def _join_patterns(formats: Mapping[str, tuple[bytes, object]]) -> bytes:
    """Return an alternation that has a named group for each format."""
    groups = (b"(?P<%s>%s)" % (key.encode(), pattern) for key, (pattern, _) in formats.items())
    return b"(?:%s)" % b"|".join(groups)


_BINARY_PATTERN = re.compile(_join_patterns(_BINARY_FORMATS), re.DOTALL)
_TEXT_PATTERN = re.compile(rb"\s*+" + _join_patterns(_TEXT_FORMATS))


def reject_binary_format(file: InputFile, head: bytes) -> None:
    if head.startswith(MODEL_MAGIC):
        raise FileFormatError(
            f"{file.display_name} is a language model, not a corpus; use it with "
            f"fastcount lm score, or fc.lm.load{suggest_glob(file)}"
        )
    if match := _BINARY_PATTERN.match(head):
        _, description = _BINARY_FORMATS[str(match.lastgroup)]
        raise FileFormatError(
            f"{file.display_name} is {description}, which cannot be read in this form; "
            f"unpack it or convert it first{suggest_glob(file)}"
        )


def reject_structured_text(file: InputFile, head: bytes) -> None:
    """Raise if a file that is about to be read as prose has the suffix or content of a format."""
    detected = _SUFFIX_FORMATS.get(file.suffix)
    if match := _TEXT_PATTERN.match(head):
        detected = _TEXT_FORMATS[str(match.lastgroup)][1]
    if detected is None or (detected is _MARKUP and file.suffix in _MARKDOWN_SUFFIXES):
        return
    description, remedy = detected
    raise FileFormatError(
        f"{file.display_name} is {description}, not prose; {remedy}, or count it as it is with "
        f'--input-format text (format="text"){suggest_glob(file)}'
    )


def suggest_glob(file: InputFile) -> str:
    """Return the last clause of an error about a file that a directory or a glob supplied."""
    return "" if file.is_named else ", or exclude it with a glob such as '*.txt'"
