"""Slow, direct implementations of counting, and random corpora to compare the engine on."""

import itertools
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import fastcount as fc
from fastcount.corpus.corpus import create_corpus, get_store


def split_documents(ids, offsets=None, eos=None):
    ids = [int(token) for token in ids]
    documents = []
    for start, stop in itertools.pairwise([0, len(ids)] if offsets is None else offsets):
        documents.append([])
        for token in ids[start:stop]:
            if token == eos:
                documents.append([])
            else:
                documents[-1].append(token)
    return documents


def count_pairs(documents, distances, weights=None):
    """Return the sorted counts of pairs. None in a document is a gap."""
    max_distance = max(map(abs, distances))
    counts = Counter()
    for document, distance in itertools.product(documents, set(distances)):
        weight = {
            None: 1,
            "harmonic": Fraction(1, abs(distance)),
            "linear": Fraction(max_distance - abs(distance) + 1, max_distance),
        }[weights]
        for index in range(max(0, -distance), min(len(document), len(document) - distance)):
            pair = document[index], document[index + distance]
            if None not in pair:
                counts[pair] += weight
    return {pair: float(count) if weights else count for pair, count in sorted(counts.items())}


def get_marginals(counts):
    row_totals, column_totals = Counter(), Counter()
    for (w1, w2), count in counts.items():
        row_totals[w1] += count
        column_totals[w2] += count
    return row_totals, column_totals, sum(counts.values())


def count_triggers(documents, history):
    """Return the counts of (trigger, target), of histories with each trigger, and of targets."""
    pair_counts, history_counts, target_counts = Counter(), Counter(), Counter()
    for document in documents:
        for position, target in enumerate(document):
            if target is None:
                continue
            history_start = 0 if history is None else max(position - history, 0)
            triggers = set(document[history_start:position]) - {None}
            target_counts[target] += 1
            history_counts.update(triggers)
            pair_counts.update((trigger, target) for trigger in triggers)
    return pair_counts, history_counts, target_counts


def to_count_dict(table):
    """Return a table of pairs as a dictionary, in the table's order."""
    table = table.to_arrow() if isinstance(table, fc.Pairs) else table
    pairs = list(zip(table["w1"].to_pylist(), table["w2"].to_pylist(), strict=True))
    assert len(set(pairs)) == len(pairs)
    return dict(zip(pairs, table["count"].to_pylist(), strict=True))


def approximate_row(row):
    return {
        name: pytest.approx(value, rel=1e-10) if isinstance(value, float) else value
        for name, value in row.items()
    }


def decode_documents(corpus):
    """Return the corpus's documents, as words if it has a vocabulary. A gap is None."""
    words = corpus.vocabulary and list(corpus.vocabulary)

    def decode_token(token):
        if token < 0:
            return None
        return words[token] if words else token

    tokens = list(map(decode_token, corpus.to_numpy().tolist()))
    return [tokens[start:stop] for start, stop in itertools.pairwise(corpus.offsets)]


def sample_zipf(rng, length, word_count):
    return np.minimum((word_count + 1.0) ** rng.random(length) - 1, word_count - 1).astype(np.int64)


def generate_corpus(rng, max_length=300, max_word_count=40, sparse=True):
    """Return a corpus of random dtype, boundaries, segments and ID range, and its documents."""
    length, word_count = int(rng.integers(0, max_length)), int(rng.integers(1, max_word_count))
    dtype = np.dtype(rng.choice(["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8"]))
    id_limit = rng.choice([word_count, 127, 70_000, 2**31 - 1]) if sparse else word_count
    max_id = min(np.iinfo(dtype).max, id_limit)
    word_ids = rng.choice(max_id + 1, min(word_count, max_id), replace=False)
    ids = word_ids[sample_zipf(rng, length, len(word_ids))].astype(dtype)
    offsets = None
    if rng.random() < 0.6:
        offsets = [0, *np.sort(rng.integers(0, length + 1, rng.integers(0, 12))), length]
    eos = int(word_ids[-1]) if rng.random() < 0.4 else None
    store = get_store(fc.Corpus(ids, offsets, eos=eos))
    segments = np.split(ids, np.sort(rng.integers(0, length + 1, rng.integers(0, 4))))
    return create_corpus(replace(store, segments=segments)), split_documents(ids, offsets, eos)


def generate_distances(rng):
    first = int(rng.integers(-12, 12))
    choices = [
        [first],
        range(first, first + int(rng.integers(2, 20))),
        rng.integers(-150, 150, 4).tolist(),
        [-3, -2, -1, 1, 2, 3],
    ]
    return [distance for distance in choices[rng.integers(4)] if distance] or [1]


def generate_text_corpus(seed=0, document_count=12, length=400, word_count=60):
    """Return a corpus of the words w0, w1, ..., in which each document has three topic words."""
    rng = np.random.default_rng(seed)
    documents = []
    for _ in range(document_count):
        ids = sample_zipf(rng, length, word_count)
        is_topical = rng.random(length) < 0.15
        ids[is_topical] = rng.choice(rng.integers(0, word_count, 3), is_topical.sum())
        documents.append([f"w{token}" for token in ids])
    return fc.Corpus.from_documents(documents)
