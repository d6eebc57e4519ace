"""Compiles a typed node (a word, a phrase, a wildcard or a list of them) to a pattern of codes."""

import numbers
import warnings
from collections.abc import Iterable

import numpy as np

from fastcount._native.node_search import NodePattern
from fastcount.corpus.codebook import MAX_ID, Codebook, UnmatchedWordsWarning
from fastcount.corpus.store import CodeMapping
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array
from fastcount.runtime.errors import InvalidValueError, UnknownWordError
from fastcount.runtime.validation import validate_integer
from fastcount.text.spelling import split_typed_phrase
from fastcount.text.vocabulary import get_word_buffers
from fastcount.text.word_arguments import to_word_array
lazy from fastcount._native.wildcards import match_wildcard

type NodeOption = str | int | Iterable[str] | Iterable[int]
type Alternative = list[Int32Array]  # for each token, the increasing codes that match it

WILDCARD_CHARACTERS = frozenset("*?")
MAX_CONTEXT_TOKENS = 10_000
MAX_PHRASE_TOKENS = 1_000


def validate_context_length(value: int, name: str) -> int:
    token_count = validate_integer(value, name, 0)
    if token_count > MAX_CONTEXT_TOKENS:
        raise InvalidValueError(f"{name} must be at most {MAX_CONTEXT_TOKENS:,}, not {value}")
    return token_count


def validate_spans(left: int, right: int) -> tuple[int, int]:
    spans = validate_context_length(left, "left"), validate_context_length(right, "right")
    if spans == (0, 0):
        raise InvalidValueError("left and right are both 0, so the span is empty; raise either one")
    return spans


def compile_node(node: NodeOption, mapping: CodeMapping, parameter_name: str) -> NodePattern:
    """Return the pattern of `node`.

    An alternative with an unknown word gets a warning, or an `UnknownWordError` if all have one.
    """
    typed_alternatives = (
        [node] if isinstance(node, str | numbers.Integral) else to_word_array(node).tolist()
    )
    if not typed_alternatives:
        raise InvalidValueError(f"{parameter_name} is an empty list; give at least one word")
    alternatives, errors = [], []
    for typed in typed_alternatives:
        try:
            alternatives.append(resolve_alternative(typed, mapping.codebook, parameter_name))
        except UnknownWordError as error:
            errors.append(error)
    if not alternatives:
        raise errors[0]
    if errors:
        warnings.warn(
            f"{len(errors)} of the {len(typed_alternatives)} alternatives of {parameter_name} "
            f"cannot match: {errors[0]}",
            UnmatchedWordsWarning,
            stacklevel=3,
        )
    return build_pattern(alternatives, mapping)


def resolve_alternative(typed: str | int, codebook: Codebook, parameter_name: str) -> Alternative:
    """Read `typed` as one token if the corpus has it, and otherwise as a phrase of wildcards."""
    if not isinstance(typed, str):
        return [resolve_word(typed, codebook)]
    if codebook.vocabulary is not None:
        codes = codebook.find_codes([typed], known=False)
        if codes[0] >= 0:
            return [codes]
    words = (
        split_typed_phrase(typed, codebook.tokenizer, codebook.vocabulary or ()) or typed.split()
    )
    if not 0 < len(words) <= MAX_PHRASE_TOKENS:
        raise InvalidValueError(
            f"{parameter_name} must have from 1 to {MAX_PHRASE_TOKENS:,} words, not {len(words):,}"
        )
    if codebook.subword_scheme is None or len(words) == 1:
        return [resolve_word(word, codebook) for word in words]
    # A subword token includes the space before it. The phrase may also start a line.
    first_word, *other_words = words
    first_codes = [resolve_word(first_word, codebook), codebook.find_word_initial_codes(words[:1])]
    first_element = arrays.compute_unique(np.concatenate(first_codes))
    other_elements = [resolve_word(" " + word, codebook) for word in other_words]
    return [first_element[first_element >= 0], *other_elements]


def resolve_word(word: str | int, codebook: Codebook) -> Int32Array:
    codes = codebook.find_codes([word], known=False)
    if codes[0] >= 0:
        return codes
    if codebook.vocabulary is None or not isinstance(word, str):
        raise UnknownWordError(f"the ID {word} does not occur in the corpus")
    if WILDCARD_CHARACTERS.isdisjoint(word):
        raise UnknownWordError(codebook.describe_unknown_word(word))
    offsets, data = get_word_buffers(codebook.vocabulary)
    spellings = dict.fromkeys(codebook.spelling_rules.iter_spellings(word))
    matches = [match_wildcard(offsets, data, spelling.encode()) for spelling in spellings]
    codes = arrays.compute_unique(np.concatenate(matches))
    if not len(codes):
        raise UnknownWordError(
            f"no word of the corpus matches {word!r:.200}; "
            "* stands for any characters, and ? for exactly one"
        )
    return codes


def build_pattern(alternatives: list[Alternative], mapping: CodeMapping) -> NodePattern:
    alternatives = sorted(alternatives, key=len, reverse=True)
    elements = [element for alternative in alternatives for element in alternative]
    first_elements = [alternative[0] for alternative in alternatives]
    first_codes = np.concatenate(first_elements, dtype=np.int32)
    alternative_indices = np.repeat(
        np.arange(len(alternatives), dtype=np.int32), [len(codes) for codes in first_elements]
    )
    entry_order = np.argsort(first_codes, kind="stable")
    return NodePattern(
        first_codes[entry_order],
        alternative_indices[entry_order],
        arrays.compute_offsets([len(alternative) for alternative in alternatives]),
        arrays.compute_offsets([len(element) for element in elements]),
        np.concatenate(elements, dtype=np.int32),
        find_id_range(first_codes, mapping),
    )


def find_id_range(codes: Int32Array, mapping: CodeMapping) -> tuple[int, int]:
    """Return the minimum and the maximum of the stored IDs that have one of `codes`."""
    stored_codes = codes
    if mapping.id_map is not None:
        is_listed = np.zeros(mapping.codebook.size + 1, bool)  # a gap is -1, the last index
        is_listed[codes] = True
        stored_codes = np.flatnonzero(is_listed[mapping.id_map]).astype(np.int32)
    ids = mapping.stored.to_ids(stored_codes)
    return (int(ids.min()), int(ids.max())) if len(ids) else (MAX_ID, MAX_ID)
