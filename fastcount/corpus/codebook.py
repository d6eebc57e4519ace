"""Translates between the engine's dense codes and the words or IDs that they stand for."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from fastcount._native import strings
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Array, BoolArray, Int32Array, IntegerArray
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError, UnknownWordError
from fastcount.text.subwords import SubwordScheme, detect_subword_scheme
from fastcount.text.tokenizer_config import TokenizerConfig
from fastcount.text.vocabulary import (
    Vocabulary,
    find_words,
    get_word_buffers,
    intern_words,
    load_vocabulary,
    select_words,
)
lazy from fastcount.text.list_files import read_stop_list
lazy from fastcount.text.spelling import SpellingRules, find_typed_words, suggest_words
lazy from fastcount.text.word_arguments import WordsOption, to_word_array

__all__ = ["MAX_ID", "MISSING_CODE", "Codebook", "WordsOption", "merge_codebooks"]

MAX_ID = 2**31 - 1
MISSING_CODE = np.int32(-1)
_PACKAGE_DIRECTORY = str(Path(__file__).parents[1]) + os.sep


class UnmatchedWordsWarning(UserWarning):
    """No entry of a stop list or a map is a word of the corpus."""


@dataclass(frozen=True, eq=False)
class Codebook:
    """Codes 0 to `size - 1`, in the order of their IDs.

    A code equals its ID, unless `ids` lists the ID of each code. `tokenizer` made the words of
    `vocabulary`, and determines how typed words are matched to them.
    """

    size: int
    vocabulary: Vocabulary | None = None
    ids: Int32Array | None = None
    tokenizer: TokenizerConfig | None = None

    @classmethod
    def from_vocabulary(
        cls, vocabulary: Vocabulary, tokenizer: TokenizerConfig | None = None
    ) -> Self:
        return cls(len(vocabulary), vocabulary, None, tokenizer)

    @classmethod
    def from_arrays(
        cls, size: int, saved: Mapping[str, Array], tokenizer: TokenizerConfig | None = None
    ) -> Self:
        """Validate and restore the result of `to_arrays`."""
        if not isinstance(size, int) or not 0 <= size <= MAX_ID:
            raise InvalidValueError(f"header field 'codes' is {size!r}, not from 0 to {MAX_ID}")
        if "word_offsets" in saved:
            offsets = _get_saved_array(saved, "word_offsets", np.int64)
            data = _get_saved_array(saved, "word_bytes", np.uint8)
            codebook = cls.from_vocabulary(load_vocabulary(offsets, data), tokenizer)
        elif "ids" in saved:
            ids = _get_saved_array(saved, "ids", np.int32)
            if (np.diff(ids.astype(np.int64), prepend=-1) <= 0).any():
                raise InvalidValueError("'ids' must be non-negative and increasing")
            codebook = cls(len(ids), None, ids, tokenizer)
        else:
            codebook = cls(size, tokenizer=tokenizer)
        if codebook.size != size:
            raise InvalidValueError(
                f"header field 'codes' is {size}, but the vocabulary has {codebook.size} entries"
            )
        return codebook

    def to_arrays(self) -> dict[str, Array]:
        """Return the arrays that a file stores, by name."""
        if self.vocabulary is not None:
            offsets, data = get_word_buffers(self.vocabulary)
            return {"word_offsets": offsets, "word_bytes": data}
        return {} if self.ids is None else {"ids": self.ids}

    @property
    def id_range(self) -> int:
        """The maximum ID plus one."""
        return self.size if self.ids is None else int(self.ids.max(initial=-1)) + 1

    @cached_property
    def subword_scheme(self) -> SubwordScheme | None:
        return detect_subword_scheme(self.vocabulary, self.tokenizer)

    @property
    def spelling_rules(self) -> SpellingRules:
        return SpellingRules(self.tokenizer, self.subword_scheme)

    def to_ids(self, codes: IntegerArray) -> IntegerArray:
        if self.ids is None:
            return codes
        ids = np.empty(len(codes), np.int32)
        strings.remap_ids(np.ascontiguousarray(codes, np.int32), self.ids, ids)
        return ids

    def get_all_ids(self) -> IntegerArray:
        return self.to_ids(np.arange(self.size, dtype=np.int32))

    def index_by_id(self, values_by_code: Array) -> Array:
        """Return the values indexed by ID, with zero for unused IDs. Zero pages use no memory."""
        if self.ids is None:
            return arrays.make_read_only(values_by_code)
        values_by_id = np.zeros(self.id_range, values_by_code.dtype)
        values_by_id[self.ids] = values_by_code
        return arrays.make_read_only(values_by_id)

    def get_column_type(self, decode: bool) -> pa.DataType:
        if self.vocabulary is None or not decode:
            return pa.int32()
        return pa.dictionary(pa.int32(), self.vocabulary.to_arrow().type)

    def build_column(self, codes: IntegerArray, decode: bool = True) -> pa.Array:
        """Return the codes as a dictionary array of words, or as int32 IDs."""
        ids = arrays.to_arrow(self.to_ids(codes.astype(np.int32, copy=False)))
        if self.vocabulary is None or not decode:
            return ids
        return pa.DictionaryArray.from_arrays(ids, self.vocabulary.to_arrow(), safe=False)

    def normalize_word(self, word: str) -> str:
        """Return a typed word, or a fragment of one, in the vocabulary's case and Unicode form."""
        return self.spelling_rules.normalize_word(word)

    def find_codes(self, words: WordsOption, known: bool = True) -> Int32Array:
        """Return the code of each typed word or ID, or -1. An exact spelling takes precedence.

        With `known`, a word or ID that is not in the vocabulary is an `UnknownWordError`. Without
        a vocabulary, every ID is known.
        """
        values = to_word_array(words)
        if isinstance(values, np.ndarray):
            return self._find_ids(values, known)
        if isinstance(values, pa.DictionaryArray):
            codes = self.find_codes(values.dictionary, known=False)[arrays.to_numpy(values.indices)]
        elif self.vocabulary is None:
            return self._find_ids(_parse_ids(values.to_pylist()), known)
        else:
            codes = self._find_typed_words(self.vocabulary, values)
        if known and (codes < 0).any() and self.vocabulary is not None:
            raise UnknownWordError(self.describe_unknown_word(values[int(codes.argmin())].as_py()))
        return codes

    def _find_typed_words(self, vocabulary: Vocabulary, words: pa.Array) -> Int32Array:
        codes = find_words(vocabulary, words)
        unmatched = np.flatnonzero(codes < 0)
        if len(unmatched):
            distinct, (indices,) = intern_words(
                select_words(Vocabulary(words), unmatched).to_arrow()
            )
            distinct_codes = find_typed_words(vocabulary, list(distinct), self.spelling_rules)
            codes[unmatched] = distinct_codes[indices]
        return codes

    def _find_ids(self, ids: IntegerArray, known: bool) -> Int32Array:
        max_id = self.size - 1 if self.vocabulary is not None and known else MAX_ID
        for extreme in (int(ids.min()), int(ids.max())) if len(ids) else ():
            if not 0 <= extreme <= max_id:
                raise UnknownWordError(f"there is no ID {extreme}; IDs range from 0 to {max_id}")
        ids = ids.astype(np.int32, copy=False)
        if self.ids is None:
            return np.where(ids < self.size, ids, MISSING_CODE)
        codes = np.searchsorted(self.ids, ids).astype(np.int32)
        return np.where(np.append(self.ids, MISSING_CODE)[codes] == ids, codes, MISSING_CODE)

    def describe_unknown_word(self, word: str) -> str:
        """Return the error message for a word that is not in the vocabulary."""
        suggestions = []
        if self.vocabulary is not None and isinstance(word, str):
            suggestions = suggest_words(self.vocabulary, self.normalize_word(word))
        remedy = "check its spelling and case"
        if suggestions:
            remedy = f"did you mean {' or '.join(map(repr, suggestions))}?"
        return f"{word!r:.200} is not in the vocabulary; {remedy}"

    def find_stored_codes(self, words: pa.Array | pa.ChunkedArray | IntegerArray) -> Int32Array:
        """Return the code of each stored word or ID, by exact spelling, or -1."""
        values = to_word_array(words)
        if isinstance(values, np.ndarray):
            return self._find_ids(values, known=False)
        if isinstance(values, pa.DictionaryArray):
            return self.find_stored_codes(values.dictionary)[arrays.to_numpy(values.indices)]
        if self.vocabulary is None:
            raise InvalidValueError("a column has words, but the table has no vocabulary")
        return find_words(self.vocabulary, values)

    def match_codes(self, other: Codebook) -> Int32Array:
        """Return this codebook's code for each code of `other`, by exact spelling, or -1."""
        _validate_comparable([self, other])
        if other.vocabulary is None:
            return self.find_stored_codes(other.get_all_ids())
        return self.find_stored_codes(other.vocabulary.to_arrow())

    def build_mask(self, words: WordsOption, known: bool = True) -> BoolArray:
        """Return a mask that is true at the code of each typed word or ID."""
        codes = self.find_codes(words, known)
        mask = np.zeros(self.size, bool)
        mask[codes[codes >= 0]] = True
        return mask

    def find_word_initial_codes(self, words: Sequence[str]) -> Int32Array:
        """Return the code of the subword token for each word with a leading space, or -1."""
        if self.subword_scheme is None:
            return np.full(len(words), MISSING_CODE)
        spellings = arrays.pack_strings(self.normalize_word(" " + word) for word in words)
        return self.find_stored_codes(spellings)

    def build_list_mask(
        self, words: WordsOption | os.PathLike[str] | None, parameter_name: str
    ) -> BoolArray:
        """Return a mask of the words of a stop list, given as a collection or as a file.

        Unknown words are ignored, with a warning if all are unknown. Among subword tokens, a word
        matches both with and without a leading space.
        """
        if isinstance(words, os.PathLike):
            parameter_name = os.fspath(words)
            words = read_stop_list(words, self.vocabulary or ())
        values = to_word_array(() if words is None else words)
        mask = self.build_mask(values, known=False)
        if isinstance(values, pa.Array) and self.subword_scheme is not None:
            codes = self.find_word_initial_codes(values.to_pylist())
            mask[codes[codes >= 0]] = True
        if len(values) and not mask.any():
            warn_unmatched_words(parameter_name, values[:1].tolist()[0])
        return mask


def warn_unmatched_words(list_name: str, first_entry: str | int) -> None:
    warnings.warn(
        f"no entry of {list_name} is a word of the corpus (the first is {first_entry!r:.40}); "
        "check the list's language, spelling and layout",
        UnmatchedWordsWarning,
        skip_file_prefixes=(_PACKAGE_DIRECTORY,),
    )


def _get_saved_array(saved: Mapping[str, Array], name: str, dtype: type[np.integer]) -> Array:
    if name not in saved or not np.can_cast(saved[name].dtype, dtype, "equiv"):
        raise InvalidValueError(f"expected an array {name!r} of type {np.dtype(dtype)}")
    return saved[name].astype(dtype, copy=False)


def _parse_ids(words: Iterable[str]) -> IntegerArray:
    """Convert IDs that were typed as text, as on the command line."""
    ids = []
    for word in words:
        if not word.isdecimal() or len(word) > len(str(MAX_ID)):
            raise InvalidTypeError(
                f"this corpus has IDs and no words, so it cannot look up {word!r}; "
                "give an ID, or name the IDs with vocabulary= (--vocabulary)"
            )
        ids.append(int(word))
    return np.array(ids, np.int64)


def merge_codebooks(codebooks: Sequence[Codebook]) -> tuple[Codebook, list[Int32Array]]:
    """Return the union of some codebooks, and the new code of each one's codes."""
    _validate_comparable(codebooks)
    tokenizer = _get_common_tokenizer(codebooks)
    vocabularies = [book.vocabulary for book in codebooks if book.vocabulary is not None]
    if vocabularies:
        vocabulary, codes = intern_words(*(words.to_arrow() for words in vocabularies))
        return Codebook.from_vocabulary(vocabulary, tokenizer), codes
    union = compute_codebook_union(codebooks)
    return union, [union.match_codes(codebook) for codebook in codebooks]


def compute_codebook_union(codebooks: Sequence[Codebook]) -> Codebook:
    """Return a codebook with every word or ID of the given ones."""
    if any(codebook.vocabulary is not None for codebook in codebooks):
        return merge_codebooks(codebooks)[0]
    if all(codebook.ids is None for codebook in codebooks):
        return max(codebooks, key=lambda codebook: codebook.size)
    all_ids = np.concatenate([codebook.get_all_ids() for codebook in codebooks])
    ids = arrays.compute_unique(all_ids)
    return Codebook(len(ids), None, ids)


def _get_common_tokenizer(codebooks: Sequence[Codebook]) -> TokenizerConfig | None:
    tokenizers = [book.tokenizer for book in codebooks if book.tokenizer is not None]
    for tokenizer in tokenizers[1:]:
        if tokenizer != tokenizers[0]:
            raise InvalidValueError(
                f"cannot combine words from different tokenizers, '{tokenizers[0]}' and "
                f"'{tokenizer}'; read all the text with the same tokenizer= and lowercase="
            )
    return max(tokenizers, key=lambda tokenizer: tokenizer.rules_version, default=None)


def _validate_comparable(codebooks: Sequence[Codebook]) -> None:
    if len({codebook.vocabulary is None for codebook in codebooks}) > 1:
        raise InvalidValueError(
            "one side has words and the other only IDs, so they cannot be matched; "
            "name the IDs with vocabulary= (--vocabulary)"
        )
