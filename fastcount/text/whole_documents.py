"""Assembles documents as Python strings, for tokenizer functions and Hugging Face tokenizers."""

import re
from collections.abc import Iterable, Iterator

from fastcount.runtime import arrays
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.resources import Resources
from fastcount.text.chunking import Chunker, TextChunk
from fastcount.text.inputs import DocumentUnit, TextBatch, TextStream

# An estimate for a string, and for the objects that a tokenizer creates from it.
MEMORY_PER_DOCUMENT_BYTE = 16
MAX_UNCHECKED_DOCUMENT_BYTES = 1 << 21

_LEADING_BLANK_LINES = re.compile(r"\A\s*[\r\n]")
_LINE_BREAK = re.compile(r"[\r\n]")
_CARRIAGE_RETURN = re.compile(r"\r\n?")


def iter_documents(
    source: TextStream | TextBatch, chunker: Chunker, unit: DocumentUnit, resources: Resources
) -> Iterator[str]:
    """Yield the text of each document. Only a file's line endings are converted to LF."""
    if isinstance(source, TextStream):
        documents = _assemble_documents(chunker.split_stream(source), unit, resources)
        documents = (_CARRIAGE_RETURN.sub("\n", text) for text in documents)
    elif unit != "file":
        documents = _assemble_documents(chunker.split_texts(source), unit, resources)
    else:
        documents = _decode_rows(source, chunker, resources)
    if unit == "file":
        return documents
    return (_strip_separators(text, unit) for text in documents if text and not text.isspace())


def _decode_rows(batch: TextBatch, chunker: Chunker, resources: Resources) -> Iterator[str]:
    for offsets, data in chunker.iter_row_groups(batch.texts):
        _validate_document_size(batch.name, len(data), resources)
        try:
            yield from arrays.build_string_array(offsets, data).to_pylist()
        except UnicodeDecodeError as error:
            raise InvalidValueError(f"{batch.name} has a string that is not valid UTF-8") from error


def _assemble_documents(
    chunks: Iterable[TextChunk], unit: DocumentUnit, resources: Resources
) -> Iterator[str]:
    document = bytearray()
    for chunk in chunks:
        if error := chunk.find_decoding_error():
            raise error
        text, start = memoryview(chunk.text), 0
        for end in chunk.find_document_ends(unit).tolist():
            document += text[start:end]
            yield document.decode()
            document, start = bytearray(), end
        document += text[start : chunk.size]
        _validate_document_size(chunk.name, len(document), resources)


def _strip_separators(text: str, unit: DocumentUnit) -> str:
    """Remove the whitespace around a sentence, or the line breaks around a line or paragraph."""
    if unit == "sentence":
        return text.strip()
    line_break = _LINE_BREAK.search(text, len(text.rstrip()))
    return _LEADING_BLANK_LINES.sub("", text[: line_break.start()] if line_break else text)


def _validate_document_size(name: str, byte_count: int, resources: Resources) -> None:
    required_bytes = MEMORY_PER_DOCUMENT_BYTE * byte_count
    if byte_count > MAX_UNCHECKED_DOCUMENT_BYTES and required_bytes > resources.memory:
        resources.raise_memory_error(
            f"passing a document of {byte_count:,} bytes or more from {name} to the tokenizer",
            required_bytes,
            ', or use documents="line" or "paragraph" (--documents)',
        )
