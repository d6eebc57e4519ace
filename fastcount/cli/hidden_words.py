"""The words that a ranking hides, which changes no score."""

from collections.abc import Callable

import numpy as np

from fastcount.cli.options import RunOptions
from fastcount.cli.reader import ReaderOptions
from fastcount.corpus.codebook import Codebook
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.corpus.transforms import select_kept_codes
from fastcount.runtime.arrays import BoolArray, Int64Array, IntegerArray
from fastcount.runtime.errors import InvalidValueError


def find_hidden_ids(reader: ReaderOptions, corpus: Corpus, run: RunOptions) -> IntegerArray:
    """Return the IDs that a ranking of `corpus` excludes."""
    store, resources = get_store(corpus), run.resources
    codebook = store.get_codebook(resources)
    is_hidden = build_hidden_mask(reader, codebook, lambda: store.get_frequencies(resources))
    return codebook.to_ids(np.flatnonzero(is_hidden))


def build_hidden_mask(
    reader: ReaderOptions, codebook: Codebook, get_frequencies: Callable[[], Int64Array | None]
) -> BoolArray:
    """Return the mask of the codes that the word filters would prune with `--prune-mode`."""
    if reader.prune_mode is not None:
        return np.zeros(codebook.size, bool)
    is_stop_word = codebook.build_list_mask(reader.stopwords, "--stopwords")
    if reader.min_word_count is None and reader.max_words is None:
        return is_stop_word
    frequencies = get_frequencies()
    if frequencies is None:
        raise InvalidValueError(
            "this table records no word frequencies, so --min-word-count and --max-words "
            "cannot apply; give the corpus instead"
        )
    min_count = reader.min_word_count or 0
    kept_codes = select_kept_codes(frequencies, is_stop_word, min_count, reader.max_words)
    is_hidden = np.ones(codebook.size, bool)
    is_hidden[kept_codes] = False
    return is_hidden
