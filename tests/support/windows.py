"""Window-by-window reference implementations of boolean windows and topic coherence."""

import itertools
import math
from collections import Counter

import numpy as np

from support import reference

EPSILON = 1e-12
DEFAULT_WINDOW_SIZES = {"u_mass": None, "c_uci": 10, "c_npmi": 10, "c_v": 110}


def generate_corpus(rng, max_length=300, with_gaps=False):
    """Return a random corpus and its documents, in which a gap is None and `eos` is absent."""
    corpus, _ = reference.generate_corpus(rng, max_length)
    ids = corpus.to_numpy().tolist()
    documents = [
        [token for token in ids[start:stop] if token != corpus.eos]
        for start, stop in itertools.pairwise(corpus.offsets)
    ]
    if with_gaps:
        corpus = corpus.map(lambda token: token if token % 4 else None)
        documents = [[token if token % 4 else None for token in tokens] for tokens in documents]
    return corpus, documents


def list_windows(documents, window_size):
    """Return every window as a tuple of tokens. None as `window_size` gives the documents."""
    if window_size is None:
        return list(map(tuple, documents))
    return [
        tuple(document[start : start + window_size])
        for document in documents
        for start in range(max(1, len(document) - window_size + 1))
    ]


def count_windows(documents, window_size):
    """Return the windows that contain each pair, those that contain each word, and their total."""
    windows = list_windows(documents, window_size)
    pair_counts, word_counts = Counter(), Counter()
    for words, repeat_count in Counter(frozenset(window) - {None} for window in windows).items():
        for word in words:
            word_counts[word] += repeat_count
        for pair in itertools.permutations(words, 2):
            pair_counts[pair] += repeat_count
    return dict(sorted(pair_counts.items())), word_counts, len(windows)


def find_windows(windows, term):
    """Return the indices of the windows that contain `term`, a token or a tuple of tokens."""
    if not isinstance(term, tuple):
        return {index for index, window in enumerate(windows) if term in window}
    return {
        index
        for index, window in enumerate(windows)
        if any(window[start : start + len(term)] == term for start in range(len(window)))
    }


def compute_coherence(windows, topic, measure):
    """Return the score of `topic`, or None, and its terms that no window contains."""
    window_sets = {term: find_windows(windows, term) for term in topic}
    terms = [term for term, indices in window_sets.items() if indices]
    missing_terms = [term for term, indices in window_sets.items() if not indices]
    if len(terms) < 2:
        return None, missing_terms

    def get_probability(first, second):
        return len(window_sets[first] & window_sets[second]) / len(windows)

    def compute_pmi(first, second):
        independent = get_probability(first, first) * get_probability(second, second)
        return math.log((get_probability(first, second) + EPSILON) / independent)

    def compute_npmi(first, second):
        joint = get_probability(first, second)
        return 1.0 if joint == 1 else compute_pmi(first, second) / -math.log(joint + EPSILON)

    def compute_log_conditional(earlier, later):
        joint = get_probability(earlier, later)
        return math.log((joint + EPSILON) / get_probability(earlier, earlier))

    if measure == "c_v":
        vectors = np.array([[compute_npmi(first, second) for second in terms] for first in terms])
        total = vectors.sum(axis=0)
        scores = [row @ total / np.linalg.norm(row) / np.linalg.norm(total) for row in vectors]
    else:
        formulas = {"u_mass": compute_log_conditional, "c_uci": compute_pmi, "c_npmi": compute_npmi}
        scores = [formulas[measure](*pair) for pair in itertools.combinations(terms, 2)]
    return sum(scores) / len(scores), missing_terms
