"""Matches both sides of a user's word map to a corpus's spelling."""

import os
from collections.abc import Mapping

from fastcount.corpus.codebook import Codebook, warn_unmatched_words
from fastcount.runtime.errors import InvalidValueError
from fastcount.text.list_files import read_replacement_map

type Word = str | int
type Replacement = Word | None


def resolve_replacements(
    codebook: Codebook, mapping: Mapping[Word, Replacement] | os.PathLike[str]
) -> dict[Word, Replacement]:
    """Return the replacement of each stored word, or ID, that a mapping or a map file names.

    A key with a word's exact spelling takes precedence over other keys that match the word.
    """
    map_name = "the map"
    if isinstance(mapping, os.PathLike):
        map_name = os.fspath(mapping)
        mapping = dict(read_replacement_map(mapping).items())
    if codebook.vocabulary is None:
        replacements = _resolve_ids(codebook, mapping)
    else:
        replacements = _resolve_words(codebook, mapping, map_name)
    if mapping and not replacements:
        warn_unmatched_words(map_name, next(iter(mapping)))
    return replacements


def _resolve_ids(
    codebook: Codebook, mapping: Mapping[Word, Replacement]
) -> dict[Word, Replacement]:
    codes = codebook.find_codes(list(mapping), known=False)
    entries = zip(mapping.items(), codes.tolist(), strict=True)
    return {int(key): replacement for (key, replacement), code in entries if code >= 0}


def _resolve_words(
    codebook: Codebook, mapping: Mapping[Word, Replacement], map_name: str
) -> dict[Word, Replacement]:
    words = list(codebook.vocabulary or ())
    keys = [key for key in mapping if isinstance(key, str)]
    typed_values = [mapping[key] for key in keys]
    values = _respell_replacements(codebook, words, typed_values)
    codes = codebook.find_codes(keys, known=False).tolist()
    replacements: dict[Word, Replacement] = {}
    matched_keys: dict[str, str] = {}
    for key, code, value in zip(keys, codes, values, strict=True):
        if code < 0 or (key != words[code] and words[code] in mapping):
            continue
        word = words[code]
        previous_key = matched_keys.setdefault(word, key)
        if replacements.setdefault(word, value) != value:
            raise InvalidValueError(
                f"{previous_key!r} and {key!r} in {map_name} both match the word {word!r}, but "
                f"have different replacements; keep one of them, or add an entry for {word!r}"
            )
    # Among subword tokens, "cats": "cat" also replaces " cats" by " cat".
    initial_codes = codebook.find_word_initial_codes(keys).tolist()
    for code, value in zip(initial_codes, typed_values, strict=True):
        if code >= 0 and words[code] not in mapping:
            is_word = isinstance(value, str) and not _is_class_label(value)
            replacements[words[code]] = codebook.normalize_word(f" {value}") if is_word else value
    return replacements


def _respell_replacements(
    codebook: Codebook, words: list[str], values: list[Replacement]
) -> list[Replacement]:
    """Give each replacement the spelling that it has, or would have, as a word of the corpus."""
    typed = [value for value in dict.fromkeys(values) if isinstance(value, str)]
    spellings: dict[Replacement, Replacement] = {}
    for value, code in zip(typed, codebook.find_codes(typed, known=False).tolist(), strict=True):
        if code >= 0:
            spellings[value] = words[code]
        elif not _is_class_label(value):
            spellings[value] = codebook.normalize_word(value)
    return [spellings.get(value, value) for value in values]


def _is_class_label(replacement: str) -> bool:
    """Return whether a replacement looks like "NOUN" or "<number>" and not like a word."""
    return (replacement.isupper() and len(replacement) > 1) or replacement.startswith(("<", "["))
