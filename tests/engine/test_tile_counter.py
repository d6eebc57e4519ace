import numpy as np
import pytest

import fastcount as fc
from fastcount.engine import small_tile_counter, tile_layout
from support import reference
from support.pair_oracle import assert_columns_equal, count_with_numpy

LENGTH = 135_000
PATTERNS = {
    "constant": np.full(LENGTH, 65_533),
    "ascending": np.arange(LENGTH) // 3,
    "descending": np.arange(LENGTH)[::-1] // 3,
    "periodic": np.arange(LENGTH) % 9 * 8000,
    "ascending then descending": np.abs(np.arange(LENGTH) - LENGTH // 2) // 2,
}


@pytest.mark.parametrize("max_small_slots", [0, 2**21])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_regular_sequences(pattern, max_small_slots, monkeypatch):
    monkeypatch.setattr(small_tile_counter, "MAX_SMALL_SLOT_COUNT", max_small_slots)
    ids = PATTERNS[pattern]
    for threads in (1, 3):
        pairs = fc.count(fc.Corpus(ids), [1, 7], strategy="tiles", threads=threads)
        assert pairs.strategy == "tiles"
        assert_columns_equal(pairs, count_with_numpy(ids, [1, 7]))


@pytest.mark.parametrize("word_count", [1, 255, 256, 65_534, 200_000])
def test_dense_and_sparse_tiles(word_count, rng, monkeypatch):
    monkeypatch.setattr(small_tile_counter, "MAX_SMALL_SLOT_COUNT", 0)
    monkeypatch.setattr(tile_layout, "TILE_KEYS", 2000)
    ids = word_count - 1 - reference.sample_zipf(rng, 300_000, word_count)
    corpus = fc.Corpus(ids, vocabulary=map(str, range(word_count)))
    pairs = fc.count(corpus, 3000, strategy="tiles", threads=2)
    assert_columns_equal(pairs, count_with_numpy(ids, [3000]))


def test_auto_uses_tiles_when_the_vocabulary_would_limit_the_threads(rng):
    ids = reference.sample_zipf(rng, 600_000, 140_000)
    pairs = fc.count(fc.Corpus(ids, vocabulary=map(str, range(140_000))), threads=8)
    assert pairs.strategy == "tiles"
    assert_columns_equal(pairs, count_with_numpy(ids, [1]))
