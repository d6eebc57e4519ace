import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastcount as fc
from support import reference


@pytest.mark.parametrize("seed", range(15))
def test_lookup(seed, rng, small_chunks):
    corpus, documents = reference.generate_corpus(rng)
    counts = reference.count_pairs(documents, [1, 2])
    rows, columns, total = reference.get_marginals(counts)
    w1, w2 = rng.choice([0, 2**31 - 1, *rows, *columns], (2, 200))
    found = fc.count(corpus, [1, 2], threads=2).lookup(w1, w2, "npmi").to_pydict()
    expected = [counts.get(pair, 0) for pair in zip(w1, w2, strict=True)]
    assert (found["w1"], found["w2"], found["count"]) == (w1.tolist(), w2.tolist(), expected)
    scores = fc.measures.npmi(expected, [rows[a] for a in w1], [columns[b] for b in w2], total)
    assert found["npmi"] == scores.tolist()


@pytest.mark.parametrize(
    "container", [list, tuple, iter, np.array, pa.array, pd.Series, pl.Series, pd.Categorical]
)
def test_lookup_takes_any_column_of_words(container):
    pairs = fc.count(fc.Corpus.from_documents(["a b a b c"]))
    assert pairs.lookup(container(["a", "c", "b"]), container(["b", "a", "c"]))[
        "count"
    ].to_pylist() == [
        2,
        0,
        1,
    ]


def test_unseen_pair_and_unknown_word():
    pairs = fc.count(fc.Corpus.from_documents(["a b c"]))
    assert pairs["c", "a"] == 0
    assert ("a", "b") in pairs and ("a", "zebra") not in pairs
    with pytest.raises(KeyError, match="zebra"):
        pairs["a", "zebra"]
    assert pairs.lookup(["A"], ["b"])["count"].to_pylist() == [1]
    with pytest.raises(KeyError, match="did you mean 'zebra'"):
        fc.count(fc.Corpus.from_documents(["zebra b"])).lookup(["zebrra"], ["b"])


def test_filtered_entries_are_null():
    corpus = fc.Corpus.from_documents(["a b a b c"])
    frequent, one_row = fc.count(corpus, min_count=2), fc.count(corpus, w1="a")
    assert frequent.lookup(["a", "b"], ["b", "c"], "pmi")["pmi"].is_null().to_pylist() == [
        False,
        True,
    ]
    assert one_row.lookup(["a", "b"], ["c", "c"])["count"].to_pylist() == [0, None]
    for pairs in (frequent, one_row):
        with pytest.raises(KeyError, match="filtered"):
            pairs["b", "c"]
        for operation in (pairs.summary, lambda pairs=pairs: pairs + pairs):
            with pytest.raises(ValueError, match="filtered"):
                operation()


@pytest.mark.parametrize("count", [fc.count, fc.count_document_pairs])
def test_missing_words_can_be_null(count):
    pairs = count(fc.Corpus.from_documents(["a b", "a b", "c"]))
    w1, w2 = ["A", "Zebra", "a", "c"], ["b", "a", "Yak", "a"]
    table = pairs.lookup(iter(w1), w2, "dice", missing="null")
    assert table.to_pydict() == {
        "w1": ["a", "Zebra", "a", "c"],
        "w2": ["b", "a", "Yak", "a"],
        "count": [2, None, None, 0],
        "dice": [1, None, None, 0],
    }
    assert pairs.lookup(w1, w2, decode=False, missing="null")["w1"].to_pylist() == [0, None, 0, 2]


def test_invalid_queries():
    pairs = fc.count(fc.Corpus.from_documents(["a b c"]))
    with pytest.raises(ValueError, match="w1 has 2 words and w2 has 1"):
        pairs.lookup(["a", "b"], ["c"])
    with pytest.raises(ValueError, match="unknown missing 'skip'"):
        pairs.lookup("a", "b", missing="skip")
    with pytest.raises(TypeError, match="with 2 words"):
        pairs["a"]


def test_lookup_of_nothing_and_in_an_empty_table():
    assert len(fc.count(fc.Corpus.from_documents(["a b"])).lookup([], [], "pmi")) == 0
    empty = fc.count(fc.Corpus.from_documents(["a", "b"]))
    assert empty.lookup("a", "b", "npmi").to_pylist() == [
        {"w1": "a", "w2": "b", "count": 0, "npmi": -1}
    ]
