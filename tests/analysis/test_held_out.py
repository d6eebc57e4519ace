import math

import numpy as np
import pytest

import fastcount as fc
from fastcount.analysis.gain_error import SegmentSums
from fastcount.corpus.corpus import get_store
from fastcount.engine.block import Block
from fastcount.runtime.resources import Resources
from support import reference


def score_distance(train, test, distance=1):
    (row,) = fc.cross_entropy(train, test, distance).to_pylist()
    return row


def test_brown_by_distance(brown):
    near, middle, far = fc.cross_entropy(*brown.split(0.9), [1, 10, 1000]).to_pylist()
    assert near["perplexity"] < near["unigram_perplexity"] / 2
    assert all(row["perplexity"] < 1.002 * row["unigram_perplexity"] for row in (middle, far))
    assert middle["gain"] > 2 * middle["gain_stderr"]
    assert abs(far["gain"]) < 2 * far["gain_stderr"]


def test_markov_chain(rng):
    corpus = fc.Corpus(np.cumsum(rng.random(200_000) < 0.1) % 2 * 10**6)
    near, far, empty = fc.cross_entropy(*corpus.split(0.5), [1, 200, 10**6]).to_pylist()
    assert near["cross_entropy"] == pytest.approx(fc.info.entropy([1, 9]), abs=0.01)
    assert near["gain"] == pytest.approx(math.log2(near["unigram_perplexity"] / near["perplexity"]))
    # Transitions are independent, and their gains are log2(0.9) or log2(0.1), plus one bit.
    exact_stderr = math.log2(9) * math.sqrt(0.1 * 0.9 / near["pairs"])
    assert near["gain_stderr"] == pytest.approx(exact_stderr, rel=0.3)
    assert (far["perplexity"], far["unigram_perplexity"]) == pytest.approx((2, 2), abs=0.01)
    assert empty["pairs"] == 0
    assert empty["perplexity"] is empty["gain"] is empty["gain_stderr"] is None


@pytest.mark.parametrize("seed", range(6))
def test_tokens_in_runs_have_no_gain_beyond_a_run(seed, rng):
    run_lengths = rng.geometric(1 / 6, 8000) if seed % 2 else 8
    corpus = fc.Corpus(reference.sample_zipf(rng, 8000, 2000).repeat(run_lengths))
    train, test = corpus.split(0.9 if seed < 4 else 0.5)
    near, far = fc.cross_entropy(train, test, [1, 64]).to_pylist()
    assert fc.profile(corpus, 64)["mi_excess"][0].as_py() > 0.3
    assert abs(far["gain"]) <= 2 * far["gain_stderr"] < 0.05
    assert near["gain"] > 10 * near["gain_stderr"]


@pytest.mark.parametrize("distance", [1, 3, -2])
def test_variance_over_documents_equals_reference(distance, rng):
    documents = [[*rng.integers(0, 6, 128 + int(rng.integers(9))).tolist(), 9] for _ in range(20)]
    corpus = fc.Corpus(np.concatenate(documents), eos=9).map({5: None})
    store, resources = get_store(corpus), Resources(2, 1000)
    sums = SegmentSums(store, distance, resources)
    values = rng.random((5, 5))
    for row in range(5):
        entries = Block(np.full(5, row, np.int32), np.arange(5, dtype=np.int32), np.ones(5))
        sums.add_values(entries, np.full(5, row), values[row])

    totals, pair_counts = np.zeros((2, len(documents)))
    for index, document in enumerate(documents):
        tokens = [None if token == 5 else token for token in document[:-1]]
        for pair, count in reference.count_pairs([tokens], [distance]).items():
            totals[index] += count * values[pair]
            pair_counts[index] += count
    residuals = totals - pair_counts * totals.sum() / pair_counts.sum()
    expected = len(documents) * residuals.var(ddof=1)
    assert sums.compute_variances(by_class=False) == pytest.approx([expected])


@pytest.mark.parametrize("context", ["w0", "w19", "unseen"])
def test_the_model_sums_to_one(context, small_chunks):
    train = reference.generate_text_corpus(document_count=4, length=100, word_count=20)
    rows = [
        score_distance(train, fc.Corpus.from_documents([[context, word]]))
        for word in [*train.vocabulary, "new"]
    ]
    assert sum(1 / row["perplexity"] for row in rows) == pytest.approx(1)
    assert [row["unknown"] for row in rows[-2:]] == [0, 1]
    assert rows[0]["gain_stderr"] is None


def test_scores_do_not_depend_on_memory():
    train = reference.generate_text_corpus(0)
    test = reference.generate_text_corpus(1, word_count=80)
    expected = fc.cross_entropy(train, test, [1, -2])
    assert fc.cross_entropy(train, test, [1, -2], memory="100KB").equals(expected)


def test_an_empty_test_corpus_has_no_scores():
    row = score_distance(reference.generate_text_corpus(), fc.Corpus.from_documents([""]))
    assert (row["pairs"], row["gain"]) == (0, None)
