import numpy as np
import pytest

from fastcount.engine.block import Block
from fastcount.table.top_k import GroupedTopK, TopK, select_top_indices


@pytest.mark.parametrize("n", [0, 1, 7, 500, None])
def test_top_k_equals_sorting(n, rng):
    strengths = rng.choice([-np.inf, 0, 1, 2, 3.5], 200)
    expected = sorted(range(200), key=lambda index: -strengths[index])[:n]
    assert select_top_indices(strengths, n).tolist() == expected
    top_k = TopK(n)
    assert top_k.get_entries() is None
    for indices in np.split(rng.permutation(200).astype(np.int32), 10):
        top_k.add_candidates(Block(indices // 10, indices % 10, indices), strengths[indices])
    assert top_k.get_entries().counts.tolist() == expected


def test_grouped_top_k_equals_sorting_each_group(rng):
    strengths = rng.integers(0, 4, (20, 6)).astype(np.float64)
    w1, w2 = np.indices((20, 3), np.int32).reshape(2, -1)[:, rng.permutation(60)].copy()
    w2 *= 2
    top_k = GroupedTopK(np.array([True, False, True, False, True, True]), per_group=4)
    top_k.add_candidates(Block(w1, w2, np.ones(60, np.int64)), strengths[w1, w2])
    entries = top_k.get_entries()
    assert entries.w2.tolist() == [0] * 4 + [2] * 4 + [4] * 4
    expected = np.argsort(-strengths[:, ::2], axis=0, kind="stable")[:4].T
    assert entries.w1.tolist() == expected.ravel().tolist()
