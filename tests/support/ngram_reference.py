"""Plain Python oracles for n-grams and phrases. A document is a list of words; None is a gap."""

import math
from collections import Counter

import numpy as np

import fastcount as fc


def count_tuples(documents, offsets):
    counts = Counter()
    for document in documents:
        for start in range(len(document) - offsets[-1]):
            ngram = tuple(document[start + offset] for offset in offsets)
            if None not in ngram:
                counts[ngram] += 1
    return counts


def sum_by(counts, get_key):
    totals = Counter()
    for ngram, count in counts.items():
        totals[get_key(ngram)] += count
    return totals


def score_tuples(counts):
    """Return the `pmi`, `local_mi` and `conditional_probability` of each n-gram."""
    total, order = counts.total(), len(next(iter(counts), ()))
    columns = [
        sum_by(counts, lambda ngram, column=column: ngram[column]) for column in range(order)
    ]
    contexts = sum_by(counts, lambda ngram: ngram[:-1])
    scores = {}
    for ngram, count in counts.items():
        expected = math.prod(
            totals[word] / total for totals, word in zip(columns, ngram, strict=True)
        )
        pmi = math.log2(count / total / expected)
        scores[ngram] = pmi, count / total * pmi, count / contexts[ngram[:-1]]
    return scores


def merge_longest(document, phrases, delimiter="_"):
    merged, position = [], 0
    while position < len(document):
        matches = [p for p in phrases if tuple(document[position : position + len(p)]) == p]
        length = max(map(len, matches), default=1)
        words = document[position : position + length]
        merged.append(delimiter.join(words) if length > 1 else words[0])
        position += length
    return merged


def generate_id_corpus(rng, max_length=600):
    """Return a random corpus of IDs, and its documents. Dtypes, ranges and boundaries vary."""
    dtype = np.dtype(rng.choice(["u1", "i2", "u2", "i4", "u4", "i8"]))
    max_id = min(np.iinfo(dtype).max, rng.choice([6, 100, 70_000, 2**31 - 1]))
    alphabet = rng.integers(0, max_id + 1, rng.choice([1, 2, 5, 40]))
    ranks = rng.zipf(1.4, rng.integers(0, max_length)) % len(alphabet)
    ids = alphabet[ranks].astype(dtype)
    cuts = np.sort(rng.integers(0, len(ids) + 1, rng.choice([0, 3, 60])))
    eos = int(alphabet[0]) if rng.random() < 0.4 else None
    corpus = fc.Corpus(ids, np.concatenate([[0], cuts, [len(ids)]]), eos=eos)
    documents = []
    for part in np.split(ids, cuts):
        documents.append([])
        for token in part.tolist():
            if token == eos:
                documents.append([])
            else:
                documents[-1].append(token)
    if rng.random() < 0.3:
        removed = int(alphabet[-1])
        corpus = corpus.map(lambda token: None if token == removed else token)
        documents = [[None if t == removed else t for t in document] for document in documents]
    return corpus, documents


def generate_offsets(rng):
    order = int(rng.integers(1, 9))
    max_step = rng.choice([1, 1, 3, 30])
    return (0, *np.cumsum(rng.integers(1, max_step + 1, order - 1)).tolist())
