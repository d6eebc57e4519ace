import numpy as np
import pytest

import fastcount as fc
from fastcount.engine import strategies, symmetric_counter
from support import reference
from support.pair_oracle import assert_columns_equal, count_with_numpy

WINDOW_DISTANCES = [-3, -2, -1, 1, 2, 3]


def count_recording_stages(corpus, **options):
    stages = set()
    pairs = fc.count(corpus, progress=lambda stage, _: stages.add(stage), **options)
    return pairs, stages


@pytest.fixture
def always_halved(monkeypatch):
    monkeypatch.setattr(strategies, "MIN_PAIRS_PER_CODE_FOR_HALVING", 0)
    monkeypatch.setattr(symmetric_counter, "MIN_PAIRS_PER_ENTRY", 0.5)


@pytest.mark.parametrize("seed", range(30))
def test_equals_reference(seed, rng, small_chunks, always_halved):
    corpus, documents = reference.generate_corpus(rng)
    positive = sorted({abs(distance) for distance in reference.generate_distances(rng)})
    distances = [-distance for distance in positive] + positive
    weights = [None, "harmonic", "linear"][seed % 3]
    options = {"weights": weights, "strategy": "rows", "threads": int(rng.integers(1, 5))}
    pairs, stages = count_recording_stages(corpus, distance=distances, **options)
    expected = reference.count_pairs(documents, distances, weights)
    assert list(reference.to_count_dict(pairs).items()) == list(expected.items())
    assert ("Transposing" in stages) == bool(expected)
    streamed = fc.stream(corpus, distances, measures="dice", **options).read_all()
    assert streamed.to_pylist() == pairs.to_arrow("dice").to_pylist()


def test_auto_halves_a_window_with_few_distinct_pairs(rng):
    ids = reference.sample_zipf(rng, 600_000, 450)
    pairs, stages = count_recording_stages(fc.Corpus(ids), window=3)
    assert (pairs.strategy, "Transposing" in stages) == ("rows", True)
    assert_columns_equal(pairs, count_with_numpy(ids, WINDOW_DISTANCES))


def test_a_window_with_many_distinct_pairs_is_counted_whole(rng):
    ids = rng.integers(0, 1500, 600_000)
    pairs, stages = count_recording_stages(fc.Corpus(ids), window=3)
    assert "Transposing" not in stages
    assert_columns_equal(pairs, count_with_numpy(ids, WINDOW_DISTANCES))


def test_a_table_that_outgrows_its_estimate_is_counted_whole(rng, always_halved, monkeypatch):
    monkeypatch.setattr(symmetric_counter, "estimate_entry_count", lambda *arguments: 0)
    ids = rng.integers(0, 1500, 50_000)
    pairs, stages = count_recording_stages(fc.Corpus(ids), window=3, strategy="rows", memory="4MB")
    assert "Transposing" not in stages
    assert_columns_equal(pairs, count_with_numpy(ids, WINDOW_DISTANCES))


def test_the_estimate_matches_independent_words(rng):
    ids = reference.sample_zipf(rng, 300_000, 20_000)
    estimate = symmetric_counter.estimate_entry_count(np.bincount(ids), len(ids) - 1)
    assert estimate == pytest.approx(len(count_with_numpy(ids, [1])[0]), rel=0.03)
