"""A language model's vocabulary, and a corpus in its codes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastcount.corpus.codebook import Codebook
from fastcount.corpus.corpus import Corpus, get_store, validate_corpus
from fastcount.corpus.retokenize import match_tokenizer_rules
from fastcount.corpus.store import TokenStore
from fastcount.corpus.transforms import UNKNOWN_WORD
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array, IntegerArray
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import validate_integer
from fastcount.text.tokenizer_config import TokenizerConfig
from fastcount.text.vocabulary import intern_words, to_string_array

DEFAULT_TOKENIZER = TokenizerConfig("words", lowercase=True)


def _prune_corpus(corpus: Corpus, min_count: int, resources: Resources) -> Corpus:
    """The result has a vocabulary even if `corpus` has only IDs: each ID as a decimal string."""
    return corpus.prune(min_count, threads=resources.threads, memory=resources.memory)


def build_model_codebook(corpus: Corpus, min_count: int, resources: Resources) -> Codebook:
    """Return the words that occur `min_count` times or more, and the unknown word."""
    min_count = max(validate_integer(min_count, "min_count", 0), 1)
    frequent_words = _prune_corpus(corpus, min_count, resources).vocabulary
    assert frequent_words is not None
    vocabulary, _ = intern_words(frequent_words.to_arrow(), to_string_array([UNKNOWN_WORD]))
    return Codebook.from_vocabulary(vocabulary, get_store(corpus).tokenizer)


def get_unknown_code(codebook: Codebook) -> int:
    """Return the code of the unknown word, or -1 if `codebook` is not a model's."""
    return int(codebook.find_stored_codes(to_string_array([UNKNOWN_WORD]))[0])


def _validate_same_tokenizer(corpus: Corpus, expected: TokenizerConfig | None) -> None:
    """Reject a corpus whose words certainly differ in kind from those of the training text."""
    if expected is None or not len(corpus):
        return
    store = get_store(corpus)
    if store.vocabulary is None:
        raise InvalidValueError(
            "the model has words and this corpus has only IDs, so they cannot be matched; "
            "name the IDs with vocabulary= (--vocabulary)"
        )
    # Lists of tokens record the default tokenizer without having passed through it.
    may_be_token_lists = expected == DEFAULT_TOKENIZER or (
        store.tokenizer == DEFAULT_TOKENIZER and not store.inputs
    )
    if store.tokenizer not in (None, expected) and not may_be_token_lists:
        raise InvalidValueError(
            f"the training text has the tokenizer '{expected}' and this corpus has "
            f"'{store.tokenizer}'; read both with the same tokenizer= and lowercase="
        )


class ModelText(NamedTuple):
    """The codes of a corpus's tokens, without gaps and `eos`, and its document offsets."""

    ids: Int32Array
    offsets: Int64Array

    @classmethod
    def from_corpus(cls, corpus: Corpus, codebook: Codebook, resources: Resources) -> Self:
        """Match words by spelling. Those that `codebook` lacks become its unknown word."""
        _validate_same_tokenizer(validate_corpus(corpus), codebook.tokenizer)
        if corpus.vocabulary is None:
            corpus = _prune_corpus(corpus, 1, resources)
        store = get_store(match_tokenizer_rules(corpus, codebook.tokenizer, resources))
        codes = codebook.match_codes(store.get_codebook(resources))
        codes[codes < 0] = get_unknown_code(codebook)
        renumbered = store.copy_renumbered(codes, codebook, resources)
        ids = np.concatenate([np.empty(0, np.int32), *renumbered.segments], dtype=np.int32)
        gap_positions = np.flatnonzero(ids == codebook.size)
        offsets = renumbered.offsets - np.searchsorted(gap_positions, renumbered.offsets)
        if len(gap_positions):
            ids = np.delete(ids, gap_positions)
        return cls(ids, arrays.compute_unique(offsets))

    @classmethod
    def from_document(cls, ids: IntegerArray) -> Self:
        return cls(ids.astype(np.int32), np.array([0, len(ids)]))

    @classmethod
    def concatenate(cls, texts: Sequence[ModelText]) -> Self:
        lengths = np.concatenate([np.diff(text.offsets) for text in texts])
        return cls(np.concatenate([text.ids for text in texts]), arrays.compute_offsets(lengths))

    def to_store(self, code_count: int) -> TokenStore:
        """Return a view for the engine, in which every code keeps its value."""
        return TokenStore([self.ids], self.offsets).attach_codebook(
            Codebook(code_count), gaps=False
        )

    def slice(self, start: int, stop: int) -> ModelText:
        return ModelText(self.ids[start:stop], arrays.slice_offsets(self.offsets, start, stop))

    def get_enclosing_offsets(self, start: int, stop: int) -> Int64Array:
        """Return the offsets of the documents that the positions `start` to `stop` lie in."""
        first, last = np.searchsorted(self.offsets, [start + 1, stop])
        return self.offsets[first - 1 : last + 1]

    def compute_history_lengths(self) -> Int64Array:
        """Return the number of tokens that precede each position in its document."""
        return np.arange(len(self.ids)) - self.offsets[:-1].repeat(np.diff(self.offsets))

    def shift_within_documents(self, values: Int32Array) -> Int32Array:
        """Return the value at the previous position, or -1 where a document starts."""
        shifted = np.roll(values, 1)
        shifted[self.offsets[self.offsets < len(values)]] = -1
        return shifted

    def find_passage_offsets(self, length: int) -> Int64Array:
        """Return boundaries that split long documents and join short ones, to about `length`."""
        boundaries = [0]
        while (start := boundaries[-1]) < len(self.ids):
            next_document = np.searchsorted(self.offsets, start + length // 2)
            stop = int(self.offsets.take(next_document, mode="clip"))
            boundaries.append(stop if stop - start <= length * 3 // 2 else start + length)
        return np.array(boundaries)
