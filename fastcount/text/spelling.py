"""Matches the words that a user types to the spellings that a vocabulary stores."""

import unicodedata
from collections.abc import Container, Iterator
from typing import NamedTuple
lazy import difflib

import numpy as np

from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array
from fastcount.text.normalization import normalize_text
from fastcount.text.subwords import SubwordScheme, encode_subword
from fastcount.text.tokenizer_config import TokenizerConfig
from fastcount.text.vocabulary import Vocabulary, find_words, get_word_buffers, select_words
lazy from fastcount.text.encoding import tokenize_text

# Punctuation that may surround a typed word, as in "etc." and "'tis". Characters that change a
# word's meaning ("c++", "#tag", "<unk>") and wildcards are absent.
_SURROUNDING_PUNCTUATION = " \t\r\n.,;:!'\"()«»“”„‘"
_TAG_SEPARATOR = "/"
# Two rare letters without case stand in for the wildcards during tokenization.
_WILDCARDS_TO_LETTERS = str.maketrans("*?", "\ua7fb\ua7fc")
_LETTERS_TO_WILDCARDS = str.maketrans("\ua7fb\ua7fc", "*?")
MAX_SUGGESTIONS = 3
MAX_SUGGESTION_CANDIDATES = 50_000
MAX_SUGGESTED_BYTES = 200


class SpellingRules(NamedTuple):
    """How a vocabulary's words were derived from text."""

    tokenizer: TokenizerConfig | None
    subword_scheme: SubwordScheme | None

    def normalize_word(self, word: str) -> str:
        """Return `word` in the vocabulary's letter case and Unicode form."""
        if self.subword_scheme is not None:
            return encode_subword(word, self.subword_scheme)
        if self.tokenizer is not None and self.tokenizer.name == "words":
            return normalize_text(word, self.tokenizer)
        return word

    def iter_spellings(self, word: str) -> Iterator[str]:
        """Yield the spellings that `word` may have in the vocabulary, in order of precedence."""
        yield word
        composed = unicodedata.normalize("NFC", word)
        yield composed
        normalized = self.normalize_word(composed)
        yield normalized
        if self.subword_scheme is not None:
            yield self.normalize_word(" " + composed)
        elif self.tokenizer is not None and self.tokenizer.name == "words":
            yield normalized.strip(_SURROUNDING_PUNCTUATION) or normalized
            form, separator, tag = composed.rpartition(_TAG_SEPARATOR)
            if separator:  # the tag of "Run/VERB" keeps its case
                yield self.normalize_word(form) + separator + tag


def find_typed_words(vocabulary: Vocabulary, words: list[str], rules: SpellingRules) -> Int32Array:
    """Return the ID of the first spelling of each word that the vocabulary has, or -1."""
    spellings = [list(dict.fromkeys(rules.iter_spellings(word))) for word in words]
    candidates = arrays.pack_strings(spelling for group in spellings for spelling in group)
    candidate_ids = find_words(vocabulary, candidates)
    word_indices = np.repeat(np.arange(len(words)), [len(group) for group in spellings])
    matches = np.flatnonzero(candidate_ids >= 0)
    first_matches = matches[arrays.find_run_starts(word_indices[matches])]
    ids = np.full(len(words), -1, np.int32)
    ids[word_indices[first_matches]] = candidate_ids[first_matches]
    return ids


def suggest_words(vocabulary: Vocabulary, word: str) -> list[str]:
    """Return the words of the vocabulary that are closest in spelling to `word`, best first.

    Only the first words of a similar length are compared, which are the most frequent ones.
    """
    byte_count = len(word.encode())
    if byte_count > MAX_SUGGESTED_BYTES:
        return []
    lengths = np.diff(get_word_buffers(vocabulary)[0])
    has_similar_length = np.abs(lengths - byte_count) <= max(2, byte_count // 4)
    candidate_ids = np.flatnonzero(has_similar_length)[:MAX_SUGGESTION_CANDIDATES]
    candidates: dict[str, str] = {}
    for candidate in select_words(vocabulary, candidate_ids):
        if candidate != word:
            candidates.setdefault(candidate.casefold(), candidate)
    folded = word.casefold()
    matches = set(difflib.get_close_matches(folded, candidates, len(candidates) + 1, cutoff=0.7))
    in_id_order = [candidate for candidate in candidates if candidate in matches]
    ranked = sorted(
        in_id_order, key=lambda match: -difflib.SequenceMatcher(None, match, folded).ratio()
    )
    return [candidates[match] for match in ranked[:MAX_SUGGESTIONS]]


def split_typed_phrase(
    phrase: str, tokenizer: TokenizerConfig | None, vocabulary: Container[str] = ()
) -> list[str]:
    """Split a phrase as the tokenizer splits text, with "*" and "?" taken as letters.

    A tagged word such as "run/VERB" stays whole, and so does a word of `vocabulary`.
    """
    if tokenizer is None or tokenizer.name != "words":
        return phrase.split()
    words = []
    for part in phrase.split():
        is_tagged = _TAG_SEPARATOR in part and not part.rpartition(_TAG_SEPARATOR)[2].islower()
        if is_tagged or part in vocabulary or normalize_text(part, tokenizer) in vocabulary:
            words.append(part)
        else:
            tokens = tokenize_text(part.translate(_WILDCARDS_TO_LETTERS), tokenizer)
            words += [token.translate(_LETTERS_TO_WILDCARDS) for token in tokens]
    return words
