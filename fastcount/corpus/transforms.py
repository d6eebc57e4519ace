"""Derives one token store from another: pruning, word replacement and splitting."""

import numbers
import os
from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np

from fastcount.corpus import token_ids
from fastcount.corpus.codebook import MISSING_CODE, Codebook
from fastcount.corpus.replacements import Replacement, Word, resolve_replacements
from fastcount.corpus.store import TokenStore
from fastcount.runtime import arrays, files
from fastcount.runtime.arrays import BoolArray, Int32Array, Int64Array
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import validate_choice, validate_integer, validate_non_negative
from fastcount.text.vocabulary import Vocabulary, intern_words, select_words, to_string_array
from fastcount.text.word_arguments import WordsOption

type PruneMode = Literal["gap", "delete", "unknown"]
type ReplacementOption = (
    Mapping[str, Replacement]
    | Mapping[int, Replacement]
    | Callable[[str], Replacement]
    | Callable[[int], Replacement]
    | os.PathLike[str]
)

PRUNE_MODES: tuple[PruneMode, ...] = ("gap", "delete", "unknown")
UNKNOWN_WORD = "<unk>"
# A split moves to a document boundary within the first limit, or within both of the others.
MAX_SPLIT_SHIFT_TOKENS = 5
MAX_SPLIT_SHIFT_FRACTION = 0.1
MAX_SPLIT_SIZE_RATIO = 2


def select_kept_codes(
    frequencies: Int64Array, is_stop_word: BoolArray, min_count: int, max_size: int | None
) -> Int64Array:
    """Return the codes that pruning keeps, in increasing order."""
    kept_codes = np.flatnonzero((frequencies >= min_count) & ~is_stop_word)
    if max_size is None:
        return kept_codes
    ranking = np.argsort(-frequencies[kept_codes], kind="stable")
    return np.sort(kept_codes[ranking[:max_size]])


def prune_words(
    store: TokenStore,
    min_count: int,
    max_size: int | None,
    stopwords: WordsOption | files.PathLike | None,
    mode: PruneMode,
    resources: Resources,
) -> TokenStore:
    validate_choice(mode, "mode", PRUNE_MODES)
    min_count = validate_integer(min_count, "min_count", 0)
    max_size = None if max_size is None else validate_integer(max_size, "max_size", 0)
    if isinstance(stopwords, str | os.PathLike):
        stopwords = files.to_path(stopwords)
    codebook = store.get_codebook(resources)
    is_stop_word = codebook.build_list_mask(stopwords, "stopwords")
    frequencies = store.get_frequencies(resources)
    kept_codes = select_kept_codes(frequencies, is_stop_word, min_count, max_size)

    if codebook.vocabulary is None:
        vocabulary = Vocabulary(to_string_array(map(str, codebook.to_ids(kept_codes).tolist())))
    else:
        vocabulary = select_words(codebook.vocabulary, kept_codes)
    new_codes = np.full(codebook.size, MISSING_CODE)
    new_codes[kept_codes] = np.arange(len(kept_codes))
    is_removed = new_codes == MISSING_CODE
    if mode == "unknown" and frequencies[is_removed].any():
        vocabulary, (_, unknown_codes) = intern_words(
            vocabulary.to_arrow(), to_string_array([UNKNOWN_WORD])
        )
        new_codes[is_removed] = unknown_codes[0]

    new_codebook = Codebook.from_vocabulary(vocabulary)
    if mode != "delete":
        return store.remap_codes(new_codes, new_codebook)
    compacted = store.copy_renumbered(new_codes, new_codebook, resources)
    return compacted.attach_codebook(new_codebook, gaps=store.is_remapped)


def replace_words(
    store: TokenStore, replacement: ReplacementOption, resources: Resources
) -> TokenStore:
    codebook = store.get_codebook(resources)
    has_words = codebook.vocabulary is not None
    words = list(codebook.vocabulary or ()) if has_words else codebook.get_all_ids().tolist()
    if isinstance(replacement, Mapping | os.PathLike):
        resolved = resolve_replacements(codebook, replacement)  # type: ignore[arg-type]
        replacements = [resolved.get(word, word) for word in words]
    elif callable(replacement):
        replacements = list(map(replacement, words))  # type: ignore[arg-type]
    else:
        raise InvalidTypeError(
            "map takes a dict, a function from word to word, or the pathlib.Path of a map file, "
            f"not {type(replacement).__name__}"
        )

    new_words = [word for word in replacements if word is not None]
    if has_words or any(isinstance(word, str) for word in new_words):
        new_codebook, codes = _number_words(new_words)
    else:
        new_codebook, codes = _number_ids(new_words, resources)
    new_codes = np.full(len(words), MISSING_CODE)
    new_codes[np.array([word is not None for word in replacements], bool)] = codes
    return store.remap_codes(new_codes, new_codebook)


def _number_words(words: list[Word]) -> tuple[Codebook, Int32Array]:
    texts = [
        word if type(word) is str or not isinstance(word, numbers.Integral) else str(word)
        for word in words
    ]
    vocabulary, (codes,) = intern_words(to_string_array(texts))
    return Codebook.from_vocabulary(vocabulary), codes


def _number_ids(values: list[Word], resources: Resources) -> tuple[Codebook, Int32Array]:
    ids = token_ids.to_id_array(values)
    token_ids.validate_id_range([ids], None, None, resources)
    distinct_ids = arrays.compute_unique(ids).astype(np.int32)
    codes = distinct_ids.searchsorted(ids).astype(np.int32)
    return Codebook(len(distinct_ids), None, distinct_ids), codes


def choose_split_position(store: TokenStore, fraction: float, resources: Resources) -> int:
    """Return the position after `fraction` of the tokens, or a document boundary near it."""
    if not 0 < validate_non_negative(fraction, "fraction") < 1:
        raise InvalidValueError(f"fraction must be between 0 and 1, not {fraction}")
    token_count = len(store)
    if token_count < 2:
        raise InvalidValueError(
            f"a corpus of length {token_count} is too short to split into training and test parts; "
            "use at least 2 tokens, or give a separate test corpus"
        )
    target = min(max(round(fraction * token_count), 1), token_count - 1)

    def is_near(boundary: int) -> bool:
        shift = abs(boundary - target)
        if shift <= MAX_SPLIT_SHIFT_TOKENS:
            return 0 < boundary < token_count
        size_ratios = boundary / target, (token_count - boundary) / (token_count - target)
        return shift <= MAX_SPLIT_SHIFT_FRACTION * token_count and all(
            1 / MAX_SPLIT_SIZE_RATIO <= ratio <= MAX_SPLIT_SIZE_RATIO for ratio in size_ratios
        )

    offsets = store.find_document_offsets(resources)
    index = int(np.searchsorted(offsets, target))
    candidates = filter(is_near, offsets[index - 1 : index + 1].tolist())
    return min(candidates, key=lambda boundary: abs(boundary - target), default=target)
