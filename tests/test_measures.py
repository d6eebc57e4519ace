from decimal import Decimal, localcontext

import numpy as np
import pandas as pd
import pytest
from association_measures import measures as evert
from nltk.metrics import BigramAssocMeasures as Nltk
from scipy import stats
from sklearn.metrics import mutual_info_score

from fastcount import measures


def convert_cell_counts(a, b, c, d):
    return a, a + b, a + c, a + b + c + d


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ((110, 2442, 111, 29114), 270.72),
        ((29, 13, 123, 31612), 263.90),
        ((10, 0, 3, 31764), 167.23),
    ],
)
def test_dunning_1993(table, expected):
    assert measures.log_likelihood(*convert_cell_counts(*table)) == pytest.approx(
        expected, abs=0.005
    )


def test_manning_and_schuetze():
    assert measures.pmi(20, 42, 20, 14_307_668) == pytest.approx(18.38, abs=0.005)


@pytest.mark.parametrize("seed", range(20))
def test_against_other_libraries(seed, rng):
    table = rng.integers(1, 10 ** rng.integers(1, 6, 4)).reshape(2, 2)
    counts = count, w1, w2, total = convert_cell_counts(*table.ravel().tolist())
    for name, nltk_name in (
        ("pmi", "pmi"),
        ("t_score", "student_t"),
        ("chi_squared", "chi_sq"),
        ("dice", "dice"),
    ):
        assert getattr(measures, name)(*counts) == pytest.approx(
            getattr(Nltk, nltk_name)(count, (w1, w2), total)
        )
    g_test = stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert measures.log_likelihood(*counts) == pytest.approx(g_test, abs=1e-8)
    assert measures.apmi(*counts) == pytest.approx(
        mutual_info_score(None, None, contingency=table) / np.log(2)
    )
    frame = pd.DataFrame({"f": [count], "f1": [w1], "f2": [w2], "N": [total]})
    assert measures.z_score(*counts) == pytest.approx(
        evert.score(frame, ["z_score"])["z_score"][0], abs=1e-5
    )
    terms = measures.apmi_terms(*counts)
    assert (sum(terms), terms[0]) == pytest.approx(
        (measures.apmi(*counts), measures.local_mi(*counts))
    )
    assert measures.npmi(*counts) == pytest.approx(measures.pmi(*counts) / -np.log2(count / total))
    assert measures.log_dice(*counts) == pytest.approx(14 + np.log2(2 * count / (w1 + w2)))
    assert measures.conditional_probability(*counts) == count / w1
    assert measures.ppmi(*counts) == max(measures.pmi(*counts), 0)


@pytest.mark.parametrize(
    "counts",
    [
        (1_500_000_007, 5 * 10**10 + 13, 3 * 10**10 + 7, 10**12),
        (3 * 10**9, 4 * 10**9, 4 * 10**9, 10**10),
        (1, 10**11, 10**11, 10**12),
        (1, 1, 1, 10**12),
    ],
)
def test_accurate_at_a_trillion(counts):
    c, r, s, n = map(Decimal, counts)
    table = [
        (c, r * s),
        (r - c, r * (n - s)),
        (s - c, (n - r) * s),
        (n - r - s + c, (n - r) * (n - s)),
    ]
    with localcontext(prec=60):
        exact = 2 * sum(cell * (cell * n / product).ln() for cell, product in table if cell)
    assert measures.log_likelihood(*map(np.int64, counts)) == pytest.approx(
        float(exact), rel=1e-6, abs=0
    )


def test_every_small_table_has_a_score():
    counts = convert_cell_counts(*np.indices((4, 4, 4, 4)).reshape(4, -1))
    for name in measures.MEASURE_NAMES:
        assert not np.isnan(getattr(measures, name)(*counts)).any(), name
    assert (measures.apmi(*counts) >= 0).all()
    assert (measures.pmi(0, 3, 4, 10), measures.npmi(0, 3, 4, 10), measures.npmi(5, 5, 5, 5)) == (
        -np.inf,
        -1,
        0,
    )


@pytest.mark.parametrize("counts", [(5, 3, 10, 100), (1, 2, 2, np.inf), (np.nan, 2, 2, 8)])
def test_impossible_counts_are_refused(counts):
    with pytest.raises(ValueError, match="2x2 table"):
        measures.pmi(*counts)


def test_pmi_is_accurate_to_a_few_units_in_the_last_place(rng):
    w1_totals, w2_totals = (2 ** rng.uniform(0, 25, (2, 500))).astype(np.int64)
    counts = rng.integers(1, np.minimum(w1_totals, w2_totals) + 1)
    total = 2**26 + 1
    counts[::2] = np.maximum(w1_totals * w2_totals // total, 1)[::2]  # nearly independent
    tables = zip(counts.tolist(), w1_totals.tolist(), w2_totals.tolist(), strict=True)
    with localcontext(prec=40):
        expected = [
            float((Decimal(c * total) / (r * s)).ln() / Decimal(2).ln()) for c, r, s in tables
        ]
    np.testing.assert_allclose(measures.pmi(counts, w1_totals, w2_totals, total), expected, 1e-15)


def test_equal_ratios_and_swapped_words_tie(rng):
    scales = np.arange(1, 300)
    assert len(set(measures.pmi(3 * scales, 7 * scales, 1000, 10**6))) == 1
    counts, w1_totals, w2_totals, totals = convert_cell_counts(*rng.integers(0, 10**5, (4, 1001)))
    for name in set(measures.MEASURE_NAMES) - {"conditional_probability"}:
        measure = getattr(measures, name)
        scores = measure(counts, w1_totals, w2_totals, totals)
        np.testing.assert_array_equal(scores, measure(counts, w2_totals, w1_totals, totals))
        assert scores[0] == measure(counts[0], w1_totals[0], w2_totals[0], totals[0])


def test_rounded_weights_give_finite_scores():
    total = 0.1 + 0.2  # one unit in the last place above 0.3
    for counts in (
        (0.3, total, total, total),
        (0.1, total, 0.1 + 1e-17, total),
        (total, 0.3, 0.3, 0.3),
    ):
        assert measures.apmi(*counts) == pytest.approx(0, abs=1e-9)


def test_arguments_broadcast():
    scores = measures.dice([[1], [2]], [2, 4, 6], 2, 10)
    np.testing.assert_array_equal(scores, [[2 / 4, 2 / 6, 2 / 8], [4 / 4, 4 / 6, 4 / 8]])
    assert measures.pmi([], [], [], 10).shape == (0,)
    assert isinstance(measures.pmi(1, 2, 2, 8), float)
