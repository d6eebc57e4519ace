import dataclasses
import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.special import digamma
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information

import fastcount as fc
from support import reference


def get_only_row(table):
    (row,) = table.to_pylist()
    return row


def compute_entropy(counts, estimator):
    n = np.array(list(counts), float)
    total = n.sum()
    if estimator == "grassberger":
        g = digamma(n) + (-1) ** n * (digamma((n + 1) / 2) - digamma(n / 2)) / 2
        return (np.log(total) - n @ g / total) / np.log(2)
    bias = (len(n) - 1) / (2 * total * np.log(2)) * (estimator == "miller-madow")
    return -n @ np.log2(n / total) / total + bias


def compute_mi(counts, estimator):
    rows, columns, _ = reference.get_marginals(counts)
    h_w1, h_w2, h_joint = (compute_entropy(c.values(), estimator) for c in (rows, columns, counts))
    return h_w1, h_w2, h_w1 + h_w2 - h_joint


@pytest.mark.parametrize("edges", ["drop", "pad", "align"])
@pytest.mark.parametrize("seed", range(6))
def test_profile_equals_reference(edges, seed, rng, small_chunks):
    corpus, documents = reference.generate_corpus(rng, max_length=900)
    distances, estimator = [3, 1, -2, 20], ["plugin", "miller-madow", "grassberger"][seed % 3]
    if edges == "align" and max(map(len, documents)) <= 22:
        with pytest.raises(ValueError, match="no document is that long"):
            fc.profile(corpus, distances, estimator, edges)
        return
    table = fc.profile(corpus, distances, estimator, edges, threads=1 + seed % 3)
    for distance, row in zip(distances, table.to_pylist(), strict=True):
        counts = Counter()
        for document in documents:
            for i, w2 in enumerate(document):
                is_inside = 0 <= i - distance < len(document)
                if {"drop": is_inside, "pad": True, "align": 20 <= i < len(document) - 2}[edges]:
                    counts[document[i - distance] if is_inside else "start", w2] += 1
        assert (row["distance"], row["pairs"], row["distinct"]) == (
            distance,
            counts.total(),
            len(counts),
        )
        expected = compute_mi(counts, estimator) if counts else (None,) * 3
        assert (row["h_w1"], row["h_w2"], row["mi"]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("word_count", [600, 70_000])
def test_grouped_distances_equal_separate_ones(word_count, rng):
    ids = np.where(rng.random(100_000) < 0.3, 1, reference.sample_zipf(rng, 100_000, word_count))
    corpus = fc.Corpus(ids, [0, 5, 9000, 100_000], eos=77).map({2: None})
    distances = [5000, *range(1, 32), -3, 10**9]
    expected = [get_only_row(fc.profile(corpus, distance)) for distance in distances]
    for memory in (None, "60MB"):
        assert fc.profile(corpus, distances, memory=memory, threads=2).to_pylist() == expected


def test_profile_rows_are_summaries():
    corpus = reference.generate_text_corpus()
    table = fc.profile(corpus, [2, 10**6])
    assert table.column_names[:2] == ["distance", "mi_excess"]
    assert table.to_pylist()[0] == pytest.approx(
        {"distance": 2, **dataclasses.asdict(fc.count(corpus, 2).summary())}
    )
    assert (table["pairs"][1].as_py(), table["mi"][1].as_py()) == (0, None)
    assert get_only_row(fc.profile(corpus, 1, chance=False))["mi_excess"] is None
    assert fc.log_spaced(10) == [1, 2, 4, 8, 10] and len(fc.log_spaced(8192)) == 14


@pytest.mark.parametrize(
    ("length", "word_count", "skew"),
    [(6, 3, 0), (300, 2, 0), (20_000, 4, 0), (4000, 100, 0), (30_000, 600, 1), (3000, 30, 9)],
)
def test_chance_level_equals_scikit_learn(length, word_count, skew, rng):
    frequencies = np.arange(1.0, word_count + 1) ** -skew
    ids = rng.choice(word_count, length, p=frequencies / frequencies.sum())
    exact = expected_mutual_information(
        contingency_matrix(ids[:-1], ids[1:], sparse=True), length - 1
    ) / np.log(2)
    actual = fc.count(fc.Corpus(ids)).summary().mi_chance
    assert abs(actual - exact) <= min(0.001, 0.005 * exact)


@pytest.mark.parametrize("estimator", ["plugin", "miller-madow", "grassberger"])
def test_chance_level_is_the_mean_over_every_permutation(estimator):
    ids = [0, 1, 0, 2, 0, 1, 1, 0]
    shuffles = (Counter(zip(ids, w2, strict=False)) for w2 in set(itertools.permutations(ids[1:])))
    expected = np.mean([compute_mi(counts, estimator)[2] for counts in shuffles])
    assert get_only_row(fc.profile(fc.Corpus(ids), 1, estimator))["mi_chance"] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("estimator", ["plugin", "miller-madow", "grassberger"])
def test_independent_tokens_have_no_excess(estimator, rng):
    long_ids = reference.sample_zipf(rng, 200_000, 3000)
    short_ids = 3000 + reference.sample_zipf(rng, 100_000, 3000)
    assert abs(get_only_row(fc.profile(fc.Corpus(long_ids), 1, estimator))["mi_excess"]) < 0.01
    # Only the long documents have pairs at this distance, so the short ones' words must not matter.
    offsets = [*range(0, 200_000, 1000), *range(200_000, 300_001, 10)]
    assert (
        abs(
            get_only_row(
                fc.profile(fc.Corpus(np.append(long_ids, short_ids), offsets), 50, estimator)
            )["mi_excess"]
        )
        < 0.01
    )


def test_markov_chain(rng):
    states = np.cumsum(rng.random(400_000) < 0.1) % 2
    for row in fc.profile(fc.Corpus(states), [1, 2, 5]).to_pylist():
        flipped = (1 - 0.8 ** row["distance"]) / 2
        assert row["mi_excess"] == pytest.approx(
            1 - fc.info.entropy([flipped, 1 - flipped]), abs=0.005
        )


def test_brown_by_distance(brown):
    excess = fc.profile(brown, [1, 2, 10, 100, 1000])["mi_excess"].to_pylist()
    assert excess == pytest.approx([0.9582, 0.3269, 0.0376, 0.0196, 0.0126], abs=3e-4)
    assert get_only_row(fc.profile(brown, 1, "grassberger"))["mi"] == pytest.approx(3.518, abs=5e-4)
    aligned = fc.profile(brown, [10, 1000], edges="align")["perplexity"].to_pylist()
    assert aligned == pytest.approx([116.9, 119.1], abs=0.05)
