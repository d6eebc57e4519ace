"""Packs documents that are Python strings, or iterables of them, into Arrow batches."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from fastcount._native.strings import StringBuilder
from fastcount.runtime import arrays
from fastcount.runtime.errors import InvalidTypeError
from fastcount.text.inputs import TextBatch, TokenBatch

type Document = str | Iterable[str] | None


def pack_documents(
    name: str, documents: Iterable[Document | TextBatch | TokenBatch], batch_bytes: int
) -> Iterator[TextBatch | TokenBatch]:
    """Yield the documents in order, in batches of about `batch_bytes`.

    A string is a text, another iterable has a document's tokens, and None is an empty document.
    Each document is copied before the next is requested, so a generator may reuse one list.
    """
    builder = StringBuilder()
    token_ends: list[int] = []  # empty while `builder` has texts

    def finish_batch() -> Iterator[TextBatch | TokenBatch]:
        nonlocal builder, token_ends
        if builder.string_count or token_ends:
            values = arrays.build_string_array(*builder.get_buffers())
            ends = np.array(token_ends, np.int64)
            builder, token_ends = StringBuilder(), []
            yield TokenBatch(name, values, ends) if len(ends) else TextBatch(name, values)

    def is_full() -> bool:
        return builder.byte_count + builder.string_count + len(token_ends) >= batch_bytes

    remaining = iter(documents)
    pending = tuple(itertools.islice(remaining, 1))
    while pending:
        (document,) = pending
        pending = ()
        if document is None:
            document = [] if token_ends else ""
        if isinstance(document, TextBatch | TokenBatch):
            yield from finish_batch()
            yield document
        elif isinstance(document, str):
            if token_ends:
                yield from finish_batch()
            builder.append(document)
            if not is_full():
                pending = builder.append_texts(remaining, batch_bytes)
        else:
            tokens = _list_tokens(document)
            if not token_ends:
                yield from finish_batch()
            builder.extend(tokens)
            token_ends.append(builder.string_count)
            if not is_full():
                pending = builder.extend_lists(remaining, batch_bytes, token_ends)
        if is_full():
            yield from finish_batch()
        pending = pending or tuple(itertools.islice(remaining, 1))
    yield from finish_batch()


def _list_tokens(document: Iterable[str]) -> list[str]:
    if isinstance(document, bytes | bytearray) or not isinstance(document, Iterable):
        raise InvalidTypeError(f"a document must be a str or a list of str, not {document!r:.40}")
    return list(document)
