"""Finds adjacent words that occur together often enough to be treated as one token."""

import math
import numbers
from typing import Literal

import numpy as np
import pyarrow as pa

from fastcount.corpus.corpus import Corpus, get_store
from fastcount.engine.block import Block
from fastcount.engine.distances import Distances
from fastcount.runtime.arrays import FloatArray
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_choice, validate_integer
from fastcount.table.corpus_source import CorpusSource
from fastcount.table.results import build_result, build_word_column
lazy from fastcount.table.ranking import ExcludeOption

type Scoring = Literal["npmi", "mikolov"]

DEFAULT_THRESHOLDS = {"npmi": 0.5, "mikolov": 10.0}


def find_phrases(
    corpus: Corpus,
    scoring: Scoring = "npmi",
    threshold: float | None = None,
    min_count: int = 5,
    *,
    exclude: ExcludeOption = (),
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """Find the adjacent word pairs whose score exceeds a threshold.

    The scores are those of gensim's `Phrases`, so its thresholds carry over.

    Parameters
    ----------
    corpus : Corpus
        The corpus to search.
    scoring : {"npmi", "mikolov"}
        With word frequencies f1 and f2 and T tokens, `"npmi"` is
        ln(count T / (f1 f2)) / -ln(count / T). `"mikolov"`, which gensim calls `"default"`, is
        (count - min_count) V / (f1 f2), where V is distinct words plus distinct adjacent pairs.
    threshold : float, optional
        A phrase scores strictly above it. The default is 0.5 for `"npmi"` and 10 for `"mikolov"`.
    min_count : int
        The minimum number of occurrences of a phrase.
    exclude : word, ID, iterable of them, or the `Path` of a stop list
        Omit phrases that contain one of these. It changes no score.
    threads, memory, progress
        As for `fc.count`.

    Returns
    -------
    pyarrow.Table
        The columns `w1`, `w2`, `count` and `score`, by descending score, then by ID.
        `Corpus.merge_phrases` accepts it.

    Raises
    ------
    ValueError
        If `scoring` is unknown, `min_count` is below 1, or `threshold` is out of range.
    MemoryError
        If `memory` is too small for the vocabulary.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["new york is big", "i like new york", "it is new"])
    >>> fc.find_phrases(corpus, min_count=2).select(["w1", "w2", "count"]).to_pylist()
    [{'w1': 'new', 'w2': 'york', 'count': 2}]
    """
    store = get_store(corpus)
    threshold = validate_phrase_options(scoring, threshold, min_count)
    resources = Resources.from_arguments(threads, memory, progress)
    source = CorpusSource(corpus, Distances.from_arguments(1), resources)
    codebook = source.metadata.codebook
    excluded_words = codebook.build_list_mask(exclude, "exclude")

    def select_frequent(block: Block) -> tuple[Block, int]:
        return block.filter_min_count(min_count), block.size

    selections = list(source.map_blocks(select_frequent))
    candidates = Block.concatenate(block for block, _ in selections)
    frequencies = store.get_frequencies(resources).astype(np.float64)
    w1_frequencies, w2_frequencies = frequencies[candidates.w1], frequencies[candidates.w2]
    if scoring == "npmi":
        scores = _compute_npmi(candidates, w1_frequencies, w2_frequencies, frequencies.sum())
    else:
        type_count = np.count_nonzero(frequencies) + sum(size for _, size in selections)
        excess_counts = candidates.counts.astype(np.float64) - min_count
        scores = excess_counts / (w1_frequencies * w2_frequencies) * type_count

    is_excluded = excluded_words[candidates.w1] | excluded_words[candidates.w2]
    accepted = np.flatnonzero((scores > threshold) & ~is_excluded)
    order = accepted[np.argsort(-scores[accepted], kind="stable")]
    phrases = candidates.take(order)
    columns = {
        "w1": build_word_column(codebook, phrases.w1),
        "w2": build_word_column(codebook, phrases.w2),
        "count": phrases.counts,
        "score": scores[order],
    }
    return build_result(columns, codebook, store.inputs)


def validate_phrase_options(scoring: str, threshold: float | None, min_count: int) -> float:
    """Reject invalid arguments of `find_phrases`, and return the threshold that applies."""
    validate_choice(scoring, "scoring", DEFAULT_THRESHOLDS)
    validate_integer(min_count, "min_count", 1)
    if threshold is None:
        return DEFAULT_THRESHOLDS[scoring]
    if isinstance(threshold, bool) or not isinstance(threshold, numbers.Real):
        raise InvalidTypeError(f"threshold must be a number, not {threshold!r}")
    if math.isnan(threshold):
        raise InvalidValueError("threshold must be a number, not NaN")
    if scoring == "npmi" and not -1 <= threshold <= 1:
        raise InvalidValueError(
            f"threshold must be between -1 and 1 with scoring 'npmi', not {threshold}; "
            "for gensim's default scores, use scoring='mikolov' (--scoring mikolov)"
        )
    return float(threshold)


def _compute_npmi(
    pairs: Block, w1_frequencies: FloatArray, w2_frequencies: FloatArray, token_count: float
) -> FloatArray:
    """Divide in gensim's order, so that a score equal to the threshold rounds the same way."""
    probabilities = pairs.counts / token_count
    expected = (w1_frequencies / token_count) * (w2_frequencies / token_count)
    return np.log(probabilities / expected) / -np.log(probabilities)
