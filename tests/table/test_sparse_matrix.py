import numpy as np
import pytest

import fastcount as fc
from support import reference


@pytest.fixture(scope="module")
def corpus():
    return reference.generate_text_corpus()


def test_smoothed_and_shifted_ppmi(corpus):
    pairs = fc.count(corpus, window=2)
    counts = pairs.to_scipy().toarray()
    context = counts.sum(axis=0) ** 0.75
    with np.errstate(divide="ignore"):
        pmi = np.log2(counts / counts.sum(axis=1, keepdims=True) / (context / context.sum()))
    matrix = pairs.to_scipy("ppmi", smoothing=0.75, shift=2)
    np.testing.assert_allclose(matrix.toarray(), np.maximum(pmi - 1, 0), atol=1e-12)
    assert matrix.format == "csr" and matrix.data.min() > 0


def test_options_that_do_not_apply(corpus):
    pairs = fc.count(corpus)
    with pytest.raises(ValueError, match="apply to 'pmi' and 'ppmi'"):
        pairs.to_scipy("dice", shift=2)
    with pytest.raises(ValueError, match="smoothing must be positive"):
        pairs.to_scipy("pmi", smoothing=0)
