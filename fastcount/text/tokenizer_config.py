"""The tokenizer settings that corpora, tables and models record."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, Self

from fastcount.runtime.errors import InvalidTypeError

type TokenizerFunction = Callable[[str], Iterable[str]]
type TokenizerOption = (
    Literal["words", "whitespace"] | str | os.PathLike[str] | TokenizerFunction | TokenizerConfig
)

BUILT_IN_TOKENIZERS = ("words", "whitespace")
RULES_VERSION = 2

# The label of each variant of the "words" tokenizer, by (lowercase, rules_version).
_WORDS_LABELS = {
    (True, 1): "words",
    (False, 1): "words, cased",
    (True, 2): "words v2",
    (False, 2): "words v2, cased",
}


@dataclass(frozen=True)
class TokenizerConfig:
    """A tokenizer's name, and whether it converts text to lower case.

    `name` is a built-in tokenizer, the base name of a tokenizer file, or a function name followed
    by "()". `rules_version` is the revision of the "words" tokenizer. Equality ignores it, because
    the revisions differ in so few words that their counts can be combined.
    """

    name: str
    lowercase: bool = False
    rules_version: int = field(default=RULES_VERSION, compare=False)

    @classmethod
    def from_arguments(cls, tokenizer: TokenizerOption, lowercase: bool) -> TokenizerConfig:
        if isinstance(tokenizer, TokenizerConfig):
            return tokenizer
        if callable(tokenizer):
            return cls(getattr(tokenizer, "__name__", "function") + "()")
        if not isinstance(tokenizer, str | os.PathLike):
            raise InvalidTypeError(
                f"tokenizer must be a name, a path or a function, not {type(tokenizer).__name__}"
            )
        if tokenizer == "words":
            return cls("words", bool(lowercase))
        return cls(os.path.basename(tokenizer))

    @classmethod
    def from_label(cls, label: str) -> Self:
        """Parse the result of `to_label`."""
        for (lowercase, rules_version), words_label in _WORDS_LABELS.items():
            if label == words_label:
                return cls("words", lowercase, rules_version)
        return cls(label)

    def to_label(self) -> str:
        """Return the string that file headers store."""
        if self.name != "words":
            return self.name
        return _WORDS_LABELS[self.lowercase, self.rules_version]

    @property
    def is_built_in(self) -> bool:
        return self.name in BUILT_IN_TOKENIZERS

    def __str__(self) -> str:
        return "words, cased" if self.name == "words" and not self.lowercase else self.name
