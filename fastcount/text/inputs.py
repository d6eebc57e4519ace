"""The forms in which text and tokens reach the encoder."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import pyarrow as pa

from fastcount.runtime.arrays import Int64Array

type DocumentUnit = Literal["file", "line", "paragraph", "sentence"]

DOCUMENT_UNITS = ("file", "line", "paragraph", "sentence")
MAX_TOKEN_BYTES = 1 << 24


class TextStream(NamedTuple):
    """A whole text file as blocks of UTF-8, which are not validated and may be cut anywhere.

    `name` identifies the input in error messages. A list of one block marks a small file, which
    shares a chunk with its neighbours.
    """

    name: str
    blocks: Iterable[bytes]


class TextBatch(NamedTuple):
    """An Arrow array of strings in which each row is a document, and a null is an empty one."""

    name: str
    texts: pa.Array


class TokenBatch(NamedTuple):
    """An Arrow array of tokens to keep as they are, in which a null is a gap.

    `document_ends` has the token offset of each document's end. The tokens after the last end
    belong to a document that continues in the next batch.
    """

    name: str
    tokens: pa.Array
    document_ends: Int64Array


type EncoderInput = TextStream | TextBatch | TokenBatch
