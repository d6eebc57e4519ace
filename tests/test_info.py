import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

from fastcount import info


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("matrix_type", [np.asarray, sparse.csr_array, sparse.coo_matrix])
def test_identities_of_information(seed, matrix_type, rng):
    joint = rng.integers(0, 4, (5, 7)) * rng.integers(0, 9, (5, 1))
    rows, columns = joint.sum(axis=1), joint.sum(axis=0)
    mi = mutual_info_score(None, None, contingency=joint) / np.log(2)
    assert info.mutual_information(matrix_type(joint)) == pytest.approx(mi)
    assert info.entropy(columns) - info.conditional_entropy(matrix_type(joint)) == pytest.approx(mi)
    assert info.entropy(rows) - info.conditional_entropy(
        matrix_type(joint), given="columns"
    ) == pytest.approx(mi)
    assert info.kl_divergence(matrix_type(joint), np.outer(rows, columns)) == pytest.approx(mi)
    assert info.entropy(matrix_type(joint)) == pytest.approx(stats.entropy(joint.ravel(), base=2))
    ignoring_x = np.tile(columns, (5, 1))
    assert info.conditional_cross_entropy(matrix_type(joint), ignoring_x) == pytest.approx(
        info.entropy(columns)
    )


def test_distributions():
    p, q = [1, 2, 5, 0], [0.4, 0.3, 0.2, 0.1]
    assert info.perplexity([3] * 8) == pytest.approx(8)
    assert info.kl_divergence(p, q) == pytest.approx(stats.entropy(p, q, base=2))
    assert info.cross_entropy(p, q) == pytest.approx(info.entropy(p) + info.kl_divergence(p, q))
    assert info.cross_entropy(q, p) == info.kl_divergence(q, p) == np.inf
    assert info.conditional_cross_entropy([[1, 1], [1, 1]], [[1, 1], [0, 0]]) == np.inf


@pytest.mark.parametrize("bad", [[], [0, 0], [1, -1], [np.nan, 1]])
def test_not_a_distribution(bad):
    with pytest.raises(ValueError, match=r"distribution|probabilities"):
        info.entropy(bad)
