"""Topic coherence, from exact counts of the pairs inside each topic."""

import itertools
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fastcount._native import layout
from fastcount.analysis.coherence_measures import MEASURES, CoherenceMeasure
from fastcount.analysis.topics import TopicsOption, build_term_lists, encode_terms, validate_topics
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.corpus.store import TokenStore
from fastcount.engine.terms import TermIndex
from fastcount.engine.window_counter import WindowCounter
from fastcount.runtime import arrays
from fastcount.runtime.arrays import BoolArray, FloatArray, Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_choice
from fastcount.table.results import build_result
from fastcount.table.window_source import resolve_window_size, validate_window_size

BYTES_PER_TERM_PAIR = 96  # peak of the index arrays and the score matrices


def compute_coherence(
    corpus: Corpus,
    topics: TopicsOption,
    measure: CoherenceMeasure = "c_npmi",
    window_size: int | None = None,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """Score each topic by how often its words occur together in a reference corpus.

    The measures follow Röder, Both and Hinneburg (2015), with natural logarithms. A topic's score
    does not depend on the other topics.

    Parameters
    ----------
    corpus
        The reference corpus.
    topics
        A list of terms for each topic, best first. A term is a word, an ID, or several words as
        in "new york" or (17, 4). A repeated term counts once, at its first rank.
    measure
        "u_mass", "c_uci", "c_npmi" or "c_v".
    window_size
        The number of positions in a sliding window, at least 2. The default is 110 for "c_v" and
        10 for "c_uci" and "c_npmi". "u_mass" counts whole documents.
    threads, memory, progress
        As in `count`.

    Returns
    -------
    pyarrow.Table
        A row for each topic: `topic` (its index), `coherence` and `missing_words`. Terms that no
        window contains are listed as missing and left out. If fewer than two terms remain,
        `coherence` is null.

    Raises
    ------
    ValueError
        If `measure` is unknown, or `window_size` is below 2 or is given for "u_mass".
    TypeError
        If `topics` is not a list of lists of terms.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["New York is a city", "cats chase mice"])
    >>> (row,) = fc.compute_coherence(corpus, [["new york", "city", "subway"]]).to_pylist()
    >>> round(row["coherence"], 3), row["missing_words"]
    (1.0, ['subway'])
    """
    store, resources = get_store(corpus), Resources.from_arguments(threads, memory, progress)
    window_size = resolve_window_size(store, choose_window_size(measure, window_size))
    topic_terms = validate_topics(topics, is_ranked=measure == "u_mass")
    codebook = store.get_codebook(resources)
    terms = list(itertools.chain.from_iterable(topic_terms))
    offsets = arrays.compute_offsets(list(map(len, topic_terms)))
    keys, phrases = encode_terms(codebook, terms, max_length=window_size)

    scorer = _TopicScorer(store, phrases, measure, window_size, resources)
    scores, occurs = np.empty(len(topic_terms)), np.empty(len(terms), bool)
    for first, last in _partition_topics(offsets, resources):
        batch = slice(offsets[first], offsets[last])
        batch_offsets = offsets[first : last + 1] - offsets[first]
        scores[first:last], occurs[batch] = scorer.score_topics(keys[batch], batch_offsets)

    missing_indices = np.flatnonzero(~occurs)
    missing_terms = [terms[index] for index in missing_indices.tolist()]
    missing_offsets = missing_indices.searchsorted(offsets)
    as_ids = set(map(type, terms)) == {int} if terms else codebook.vocabulary is None
    columns = {
        "topic": np.arange(len(scores)),
        "coherence": arrays.to_arrow(scores, ~np.isnan(scores)),
        "missing_words": build_term_lists(missing_terms, missing_offsets, as_ids),
    }
    return build_result(columns, codebook, store.inputs)


def choose_window_size(measure: CoherenceMeasure, window_size: int | None) -> int | None:
    """Validate both arguments, and return the window size, or None for whole documents."""
    default_size = MEASURES[validate_choice(measure, "measure", MEASURES)].window_size
    if window_size is None:
        return default_size
    if default_size is None:
        raise InvalidValueError(
            f"{measure} counts whole documents; omit window_size (--window-size), "
            "or choose c_uci, c_npmi or c_v"
        )
    return validate_window_size(window_size)


def _partition_topics(offsets: Int64Array, resources: Resources) -> Iterator[tuple[int, int]]:
    """Yield ranges of topics whose pairs fit in half of the budget. Each costs one scan."""
    lengths = np.diff(offsets)
    max_length = int(lengths.max(initial=0))
    max_pair_count = resources.memory // (2 * BYTES_PER_TERM_PAIR)
    if max_length**2 > max_pair_count:
        job = f"scoring a topic of {max_length:,} terms"
        required_bytes = 2 * BYTES_PER_TERM_PAIR * max_length**2
        resources.raise_memory_error(job, required_bytes, ", or use only its top words")
    for first, last, *_ in layout.partition_rows(lengths**2, 0, len(lengths), 1, max_pair_count):
        yield first, last


class _TopicScorer:
    """Scores topics whose terms are given as the keys of `CodedTerms`."""

    def __init__(
        self,
        store: TokenStore,
        phrases: list[tuple[int, ...]],
        measure: CoherenceMeasure,
        window_size: int,
        resources: Resources,
    ) -> None:
        self._store, self._phrases, self._window_size = store, phrases, window_size
        self._compute_scores = MEASURES[measure].compute_scores
        self._resources = resources.take_fraction(0.5)

    def score_topics(self, keys: Int64Array, offsets: Int64Array) -> tuple[FloatArray, BoolArray]:
        """Return each topic's score, or NaN if it has none, and whether each term occurs."""
        is_known = keys >= 0
        distinct_keys = arrays.compute_unique(keys[is_known])
        terms = distinct_keys.searchsorted(keys).astype(np.int32)
        # A topic's members are its known terms, each in the first of its spellings.
        member_indices = np.flatnonzero(is_known & _mark_first_occurrences(keys, offsets))
        members, member_offsets = terms[member_indices], member_indices.searchsorted(offsets)
        counts = self._create_counter(distinct_keys).count_groups(members, member_offsets)
        document_count = self._store.count_documents(self._resources)
        window_count = document_count + counts.totals.later_window_count
        term_counts = counts.totals.by_term

        scores = np.full(len(offsets) - 1, np.nan)
        present_members = np.flatnonzero(term_counts[members])
        present_offsets = present_members.searchsorted(member_offsets)
        lengths = np.diff(present_offsets)
        for length in set(lengths.tolist()) - {0, 1}:
            topics, ranks = np.flatnonzero(lengths == length), np.arange(length)
            rows = present_members[present_offsets[topics, None] + ranks]
            columns = rows - member_offsets[topics, None]
            entries = counts.row_starts[rows][:, :, None] + columns[:, None, :]
            directed_counts = counts.directed_counts.take(entries)
            joint_counts = directed_counts + directed_counts.transpose(0, 2, 1)
            joint_counts[:, ranks, ranks] = term_counts[members[rows]]
            scores[topics] = self._compute_scores(joint_counts / window_count)
        occurs = is_known.copy()
        occurs[is_known] = term_counts[terms[is_known]] > 0
        return scores, occurs

    def _create_counter(self, sorted_keys: Int64Array) -> WindowCounter:
        sequence = self._store.open_sequence(self._resources)
        code_count = sequence.code_count
        word_count = sorted_keys.searchsorted(code_count)
        phrases = [self._phrases[key - code_count] for key in sorted_keys[word_count:]]
        term_index = TermIndex.from_phrases(sorted_keys[:word_count], phrases, code_count)
        return WindowCounter(sequence, self._window_size, term_index, self._resources)


def _mark_first_occurrences(keys: Int64Array, offsets: Int64Array) -> BoolArray:
    """Return whether each key, which is at least -1, is new within its topic."""
    topics = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    topic_keys = (topics << 32) + keys
    order = np.argsort(topic_keys, kind="stable")
    is_first = np.zeros(len(keys), bool)
    is_first[order[arrays.find_run_starts(topic_keys[order])]] = True
    return is_first
