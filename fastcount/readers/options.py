"""The arguments of `fc.read` that describe the input."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from numpy.typing import DTypeLike

from fastcount.text.tokenizer_config import BUILT_IN_TOKENIZERS, TokenizerOption
from fastcount.text.vocabulary import VocabularyOption

type InputFormat = Literal["text", "csv", "tsv", "jsonl", "json", "conllu", "vertical"]
type DocumentUnit = Literal["file", "line", "paragraph", "sentence", "document"]

INPUT_FORMATS: tuple[str, ...] = get_args(InputFormat.__value__)
DOCUMENT_UNITS: tuple[str, ...] = get_args(DocumentUnit.__value__)


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """The arguments as the user gave them. None means that an argument was not given."""

    format: InputFormat | None = None
    tokenizer: TokenizerOption | None = None
    lowercase: bool | None = None
    documents: DocumentUnit | None = None
    encoding: str | None = None
    column: str | None = None
    attribute: str | int | None = None
    keep_tags: str | Iterable[str] | None = None
    dtype: DTypeLike | None = None
    eos: int | None = None
    vocabulary: VocabularyOption = None

    def list_auxiliary_paths(self) -> list[str]:
        """Return the paths of the tokenizer and vocabulary files."""
        is_built_in = isinstance(self.tokenizer, str) and self.tokenizer in BUILT_IN_TOKENIZERS
        values = [self.vocabulary] if is_built_in else [self.tokenizer, self.vocabulary]
        return [os.path.expanduser(path) for path in values if isinstance(path, str | os.PathLike)]
