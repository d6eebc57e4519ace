import numpy as np
import pytest

import fastcount as fc
from fastcount.engine import memory_plan, small_tile_counter, strategies
from support import reference
from support.pair_oracle import assert_columns_equal, count_with_numpy


@pytest.fixture
def small_buffer(monkeypatch):
    """Limit the buffer to 20,000 slots, which leaves 60 kB for the hash tables."""
    monkeypatch.setattr(memory_plan, "MAX_BUFFER_SLOTS", 20_000)
    monkeypatch.setattr(memory_plan, "MIN_SLOTS_PER_THREAD", 100)
    monkeypatch.setattr(small_tile_counter, "MAX_SMALL_SLOT_COUNT", 0)


def count_recording_stages(corpus, distances, **options):
    stages = set()
    pairs = fc.count(corpus, distances, progress=lambda stage, _: stages.add(stage), **options)
    return pairs, stages


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("id_range", [5000, 90_000])
def test_few_distinct_pairs_take_one_pass(id_range, threads, rng, small_buffer):
    ids = rng.choice(id_range, 30, replace=False)[reference.sample_zipf(rng, 400_000, 30)]
    pairs, stages = count_recording_stages(fc.Corpus(ids), [-1, 500], threads=threads)
    assert (pairs.strategy, "Hashing" in stages, "Counting" in stages) == ("hash", True, False)
    assert_columns_equal(pairs, count_with_numpy(ids, [-1, 500]))


@pytest.mark.parametrize(("strategy", "expected_strategy"), [("auto", "rows"), ("hash", "hash")])
def test_many_distinct_pairs_fall_back_to_passes(strategy, expected_strategy, rng, small_buffer):
    ids = rng.integers(0, 5000, 700_000)
    ids[:100_000] = 7  # the first chunks predict no overflow
    pairs, stages = count_recording_stages(fc.Corpus(ids), 1, strategy=strategy)
    assert pairs.strategy == expected_strategy
    assert {"Hashing", "Counting"} <= stages
    assert_columns_equal(pairs, count_with_numpy(ids, [1]))


@pytest.mark.parametrize("seed", range(15))
def test_one_pass_equals_reference(seed, rng, small_buffer, monkeypatch):
    monkeypatch.setitem(strategies.MIN_PASSES_FOR_HASHING, "hash", 1)
    corpus, documents = reference.generate_corpus(rng, max_length=1500, max_word_count=25)
    distances = reference.generate_distances(rng)
    pairs, stages = count_recording_stages(corpus, distances, strategy="hash", threads=2)
    assert "Counting" not in stages
    expected = reference.count_pairs(documents, distances)
    assert list(reference.to_count_dict(pairs).items()) == list(expected.items())


@pytest.mark.parametrize("edges", ["drop", "pad", "align"])
def test_a_hashed_profile_equals_one_in_memory(edges, rng, monkeypatch):
    corpus = fc.Corpus(reference.sample_zipf(rng, 400_000, 30) * 100, np.arange(0, 400_001, 500))
    expected = fc.profile(corpus, [1, 300], edges=edges)
    monkeypatch.setattr(memory_plan, "MAX_BUFFER_SLOTS", 20_000)
    assert fc.profile(corpus, [1, 300], edges=edges, memory="20MB").equals(expected)
