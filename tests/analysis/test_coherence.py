import math

import numpy as np
import pyarrow as pa
import pytest

import fastcount as fc
from fastcount.engine import window_counter
from support import reference, windows

MEASURES = list(windows.DEFAULT_WINDOW_SIZES)


def compute_scores(corpus, topics, *arguments, **options):
    return fc.compute_coherence(corpus, topics, *arguments, **options)["coherence"].to_pylist()


@pytest.mark.parametrize("seed", range(64))
def test_scores_equal_reference(seed, rng, request, monkeypatch):
    if seed % 3:
        request.getfixturevalue("small_chunks")
    monkeypatch.setattr(window_counter, "MIN_DENSE_GROUP_COUNT", 100 * (seed // 8 % 2))
    corpus, documents = windows.generate_corpus(rng, with_gaps=seed % 5 == 0)
    measure, has_phrases = MEASURES[seed % 4], seed % 8 >= 4
    window_size = None if measure == "u_mass" else [2, 3, 7, 30, None][rng.integers(5)]
    tokens = [*corpus.to_numpy().clip(0).tolist(), 12345]

    def sample_term():
        start = rng.integers(len(tokens))
        term = tuple(tokens[start : start + (rng.integers(1, 5) if has_phrases else 1)])
        return term[0] if len(term) == 1 else term

    topics = [[sample_term() for _ in range(rng.integers(9))] for _ in range(6)]
    table = fc.compute_coherence(corpus, topics, measure, window_size, threads=1 + seed % 3)
    all_windows = windows.list_windows(
        documents, window_size or windows.DEFAULT_WINDOW_SIZES[measure]
    )
    assert table["topic"].to_pylist() == list(range(6))
    for topic, row in zip(topics, table.to_pylist(), strict=True):
        score, missing_terms = windows.compute_coherence(all_windows, topic, measure)
        assert row["coherence"] == pytest.approx(score, abs=1e-10)
        assert list(map(str, row["missing_words"])) == [
            " ".join(map(str, term)) if isinstance(term, tuple) else str(term)
            for term in missing_terms
        ]


@pytest.mark.parametrize("measure", MEASURES)
def test_brown_figures(measure, brown, brown_features):
    expected = brown_features["coherence"]
    topics = [topic.split() for topic in expected["topics"]]
    scores = compute_scores(brown.map(str.lower), topics, measure)
    assert scores == pytest.approx(expected[measure], abs=1e-10)


@pytest.mark.parametrize("measure", MEASURES)
def test_a_score_does_not_depend_on_other_topics_or_memory(measure, rng):
    corpus = reference.generate_text_corpus(word_count=100)
    topics = [[0, 1, *rng.choice(80, 8, replace=False)] for _ in range(20)]
    separate_scores = [compute_scores(corpus, [topic], measure)[0] for topic in topics]
    assert compute_scores(corpus, np.array(topics), measure) == separate_scores
    assert compute_scores(corpus, iter(topics), measure, memory="200KB") == separate_scores


@pytest.mark.parametrize("measure", MEASURES)
def test_degenerate_topics_have_defined_results(measure):
    corpus = fc.Corpus.from_documents(["a b c", "a c", "b"])
    topics = [[], ["a"], ["a", "A"], ["a", "x", "", "x"], ["a", "b"], ["a", "x", "b", "a"]]
    table = fc.compute_coherence(corpus, topics, measure).to_pydict()
    assert table["coherence"][:4] == [None] * 4
    assert math.isfinite(table["coherence"][4])
    assert table["coherence"][5] == table["coherence"][4]
    assert table["missing_words"] == [[], [], [], ["x", ""], [], ["x"]]
    assert len(fc.compute_coherence(corpus, [], measure)) == 0
    for documents in ([], [""]):
        assert compute_scores(fc.Corpus.from_documents(documents), [["a", "b"]], measure) == [None]


def test_a_pair_in_every_window_has_npmi_one():
    corpus = fc.Corpus.from_documents(["a b", "b a"])
    assert compute_scores(corpus, [["a", "b"]], "c_npmi") == [1]
    assert compute_scores(corpus, [["a", "b"]], "c_v") == [pytest.approx(1)]


def test_terms_of_several_words():
    corpus = fc.Corpus.from_documents(["New York city", "york new city", "city new", "york"])
    topics = [["city", "New York"], ["city", ("new", "york")], ["city", "new york city"]]
    assert compute_scores(corpus, topics, "u_mass") == pytest.approx([math.log(1 / 3)] * 3)
    too_long = fc.compute_coherence(corpus, topics[2:], window_size=2)
    assert too_long["missing_words"].to_pylist() == [["new york city"]]


def test_a_token_with_a_space_is_matched_exactly():
    corpus = fc.Corpus.from_documents([["new york", "city"], ["new", "york"]])
    assert compute_scores(corpus, [["new york", "city"]], "u_mass") == [pytest.approx(0, abs=1e-9)]


def test_topics_of_ids():
    corpus = fc.Corpus(np.array([5, 900_000, 7, 5, 7]), [0, 3, 5])
    table = fc.compute_coherence(corpus, pa.array([[5, 6, 900_000]]), "u_mass")
    assert table.to_pylist() == [
        {"topic": 0, "coherence": pytest.approx(math.log(0.5)), "missing_words": [6]}
    ]
    assert compute_scores(corpus, [["7", "5 7"]], "u_mass") == [pytest.approx(math.log(0.5))]


@pytest.mark.parametrize(
    ("topics", "options", "error_type", "message"),
    [
        ([["w1", "w2"]], {"measure": "cv"}, ValueError, "choose from u_mass, c_uci, c_npmi, c_v"),
        ([["w1", "w2"]], {"window_size": 1}, ValueError, "window_size must be at least 2"),
        ([["w1", "w2"]], {"measure": "u_mass", "window_size": 5}, ValueError, "whole documents"),
        ([{"w1", "w2"}], {"measure": "u_mass"}, TypeError, "order of the words"),
        (["w1", "w2"], {}, TypeError, "topic 0 must be a list"),
        ({0: ["w1", "w2"]}, {}, TypeError, "list of lists"),
        (None, {}, TypeError, "list of lists"),
        ([[("w1", 0.3), ("w2", 0.1)]], {}, TypeError, "without their weights"),
        ([["w1", None]], {}, TypeError, "a term must be"),
        ([[1, -1]], {}, KeyError, "no ID -1"),
        ([range(50)], {"memory": "100KB"}, MemoryError, "topic of 50 terms"),
    ],
)
def test_invalid_arguments(topics, options, error_type, message):
    with pytest.raises(error_type, match=message):
        fc.compute_coherence(reference.generate_text_corpus(), topics, **options)
