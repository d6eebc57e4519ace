"""Validates the topics that a user passes, and finds the codes of their terms."""

import itertools
import numbers
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa

from fastcount.corpus.codebook import MISSING_CODE, Codebook, WordsOption
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.errors import InvalidTypeError
from fastcount.text.spelling import split_typed_phrase

type TermOption = str | int | Sequence[str | int]
type TopicsOption = Iterable[Iterable[TermOption]]
type Term = str | int | tuple[str | int, ...]


class CodedTerms(NamedTuple):
    """A key for each term: its code, `codebook.size + i` for `phrases[i]`, or -1 if unknown."""

    keys: Int64Array
    phrases: list[tuple[int, ...]]


def validate_topics(topics: TopicsOption, is_ranked: bool) -> list[list[Term]]:
    """Return `topics` as lists of distinct terms. With `is_ranked`, a topic must be ordered."""
    if hasattr(topics, "columns") or isinstance(topics, Mapping) or not _is_collection(topics):
        raise InvalidTypeError(
            f"topics must be a list of lists of words or IDs, not {type(topics).__name__}"
        )
    validated = []
    for index, topic in enumerate(_to_list(topics)):
        if type(topic) is not list and not _is_collection(topic):
            raise InvalidTypeError(
                f"topic {index} must be a list of words or IDs, not {topic!r:.60}; "
                "pass a list of lists, as in [['cat', 'dog'], ['new york', 'city']]"
            )
        if is_ranked and isinstance(topic, Set):
            raise InvalidTypeError(
                f"u_mass depends on the order of the words, and topic {index} is a set; pass a list"
            )
        terms = _to_list(topic)
        if not set(map(type, terms)) <= {str, int}:
            terms = list(map(_validate_term, terms))
        validated.append(list(dict.fromkeys(terms)))
    return validated


def _is_collection(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _to_list(values: Iterable[Any]) -> list[Any]:
    if isinstance(values, list):
        return values
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values.to_pylist()
    return values.tolist() if isinstance(values, np.ndarray) else list(values)


def _validate_term(term: object) -> Term:
    words = _to_list(term) if isinstance(term, list | tuple | np.ndarray) else [term]
    validated: list[str | int] = []
    for word in words:
        if isinstance(word, bool) or not isinstance(word, str | numbers.Integral):
            raise InvalidTypeError(
                f"a term must be a word, an ID or a sequence of them, not {term!r:.60}; "
                "pass each topic's words without their weights"
            )
        validated.append(str(word) if isinstance(word, str) else int(word))
    return validated[0] if len(validated) == 1 else tuple(validated)


def encode_terms(codebook: Codebook, terms: list[Term], max_length: int) -> CodedTerms:
    """Find the codes of `terms`. One of more than `max_length` words counts as unknown.

    A string that is one token of the corpus is that token. Otherwise it is split into words.
    """
    keys = _find_word_codes(codebook, terms)
    vocabulary = codebook.vocabulary or ()
    words_by_index: dict[int, Sequence[str | int]] = {}
    for index in np.flatnonzero(keys < 0).tolist():
        term = terms[index]
        if isinstance(term, tuple):
            words_by_index[index] = term
        elif isinstance(term, str):
            words_by_index[index] = split_typed_phrase(term, codebook.tokenizer, vocabulary)
    all_words = list(itertools.chain.from_iterable(words_by_index.values()))
    remaining_codes = iter(_find_word_codes(codebook, all_words).tolist())
    phrase_keys: dict[tuple[int, ...], int] = {}
    for index, words in words_by_index.items():
        codes = tuple(itertools.islice(remaining_codes, len(words)))
        if len(codes) == 1:
            keys[index] = codes[0]
        elif 1 < len(codes) <= max_length and MISSING_CODE not in codes:
            keys[index] = phrase_keys.setdefault(codes, codebook.size + len(phrase_keys))
    return CodedTerms(keys, list(phrase_keys))


def _find_word_codes(codebook: Codebook, terms: Sequence[Term]) -> Int64Array:
    """Return the code of each term that is one known word or ID, and -1 for the others."""
    term_types = set(map(type, terms))
    if term_types == {int} or (term_types == {str} and codebook.vocabulary is not None):
        return codebook.find_codes(cast(WordsOption, terms), known=False).astype(np.int64)
    ids: dict[int, str | int] = {}
    words: dict[int, str | int] = {}
    for index, term in enumerate(terms):
        if isinstance(term, int):
            ids[index] = term
        # Without a vocabulary, "12 7" is a sequence of IDs.
        elif isinstance(term, str) and (codebook.vocabulary is not None or len(term.split()) == 1):
            words[index] = term
    codes = np.full(len(terms), MISSING_CODE, np.int64)
    for group in filter(None, (ids, words)):
        codes[list(group)] = codebook.find_codes(list(group.values()), known=False)
    return codes


def build_term_lists(terms: list[Term], offsets: Int64Array, as_ids: bool) -> pa.ListArray:
    """Return `terms`, divided at `offsets`, as lists of int32 IDs or else of strings."""
    if as_ids:
        values = arrays.to_arrow(np.array(terms, np.int32))
    else:
        values = arrays.pack_strings(
            " ".join(map(str, term)) if isinstance(term, tuple) else str(term) for term in terms
        )
    return pa.ListArray.from_arrays(arrays.to_arrow(offsets.astype(np.int32)), values)
