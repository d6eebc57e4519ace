import numpy as np
import pytest
lazy from sklearn.metrics import mutual_info_score

import fastcount as fc
from support import reference


@pytest.fixture(scope="module")
def corpus():
    return reference.generate_text_corpus()


def test_summary_equals_scikit_learn(corpus):
    pairs = fc.count(corpus, 2)
    summary, matrix = pairs.summary(), pairs.to_scipy()
    assert summary.mi == pytest.approx(
        mutual_info_score(None, None, contingency=matrix) / np.log(2)
    )
    assert summary.mi == pytest.approx(sum(pairs.to_arrow("local_mi")["local_mi"].to_pylist()))
    assert (summary.distinct, summary.singletons) == (matrix.nnz, np.sum(matrix.data == 1))
    assert summary.h_w1_given_w2 == pytest.approx(fc.info.conditional_entropy(matrix, "columns"))


def test_weighted_counts_have_no_chance_level_or_significance(corpus):
    pairs = fc.count(corpus, window=3, weights="linear")
    assert pairs.summary().mi == pytest.approx(fc.info.mutual_information(pairs.to_scipy()))
    assert pairs.summary().mi_chance is None
    assert pairs.summary() == fc.count(corpus, window=3, weights="linear", memory="40KB").summary()
    with pytest.raises(ValueError, match="significance"):
        pairs.top(by="t_score")


def test_unknown_estimator_and_estimator_of_weighted_counts(corpus):
    with pytest.raises(ValueError, match="unknown estimator 'nsb'"):
        fc.count(corpus).summary("nsb")
    with pytest.raises(ValueError, match="needs unweighted counts"):
        fc.count(corpus, window=2, weights="linear").summary("grassberger")
