import math
from collections import Counter

import numpy as np
import pytest

import fastcount as fc
from fastcount.runtime.errors import FastcountError
from support import ngram_reference


def score_pairs(documents, scoring, min_count):
    words = Counter(word for document in documents for word in document if word is not None)
    pairs = ngram_reference.count_tuples(documents, (0, 1))
    scores = {}
    for (first, second), count in pairs.items():
        product = words[first] * words[second]
        if scoring == "npmi":
            score = math.log(count * words.total() / product) / -math.log(count / words.total())
        else:
            score = (count - min_count) * (len(words) + len(pairs)) / product
        if count >= min_count:
            scores[first, second] = score
    return scores


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("scoring", "threshold"), [("npmi", 0.0137), ("mikolov", 0.0137)])
def test_scores_follow_their_definitions(rng, small_chunks, seed, scoring, threshold):
    corpus, documents = ngram_reference.generate_id_corpus(rng)
    scores = score_pairs(documents, scoring, min_count=2)
    rows = fc.find_phrases(corpus, scoring, threshold, 2, threads=3).to_pylist()
    actual = {(row["w1"], row["w2"]): row["score"] for row in rows}
    assert actual == pytest.approx({pair: s for pair, s in scores.items() if s > threshold})
    assert list(actual.values()) == sorted(actual.values(), reverse=True)


def test_brown_figures(brown, brown_features):
    corpus = brown.map(str.lower)
    for expected in brown_features["phrases"]:
        phrases = fc.find_phrases(corpus, expected["scoring"])
        assert len(phrases) == expected["phrase_count"]
        assert len(corpus.merge_phrases(phrases)) == expected["merged_token_count"]


def test_the_threshold_is_exclusive_and_min_count_is_inclusive():
    corpus = fc.Corpus.from_documents(["a b"] * 4)
    score = (4 - 2) * 3 / (4 * 4)
    assert len(fc.find_phrases(corpus, "mikolov", score, 2)) == 0
    assert len(fc.find_phrases(corpus, "mikolov", np.nextafter(score, 0), 2)) == 1
    assert [len(fc.find_phrases(corpus, min_count=count)) for count in (4, 5)] == [1, 0]


def test_exclude_changes_no_score():
    corpus = fc.Corpus.from_documents(["new york", "of the"] * 5)
    expected = [row for row in fc.find_phrases(corpus).to_pylist() if row["w1"] == "new"]
    assert fc.find_phrases(corpus, exclude=["The"]).to_pylist() == expected != []


def test_an_empty_corpus_has_no_phrases():
    phrases = fc.find_phrases(fc.Corpus.from_documents([]))
    assert (phrases.column_names, len(phrases)) == (["w1", "w2", "count", "score"], 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scoring": "default"}, "npmi, mikolov"),
        ({"threshold": 10}, "between -1 and 1.*mikolov"),
        ({"threshold": "high"}, "must be a number"),
        ({"scoring": "mikolov", "threshold": math.nan}, "NaN"),
        ({"min_count": 0}, "at least 1"),
    ],
)
def test_invalid_arguments(options, message):
    with pytest.raises(FastcountError, match=message):
        fc.find_phrases(fc.Corpus.from_documents(["a b"]), **options)
