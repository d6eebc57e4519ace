import itertools
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import fastcount as fc
from fastcount.table import ranking
from support import reference
from support.reference import to_count_dict


@pytest.fixture(scope="module")
def corpus():
    return reference.generate_text_corpus()


def rank_all_pairs(counts, by, symmetric, repelled, min_count, w1, exclude):
    rows, columns, total = reference.get_marginals(counts)
    candidates, tables = [], []
    for a, b in itertools.product(rows, columns):
        count, product = counts.get((a, b), 0), rows[a] * columns[b]
        is_candidate = (
            product > count * total and product >= min_count * total
            if repelled
            else product < count * total and count >= min_count
        )
        if is_candidate and a in w1 and not {a, b} & exclude:
            candidates.append((a, b))
            tables.append((count, rows[a], columns[b], total))
    arguments = np.reshape(tables, (-1, 4)).T
    scores = arguments[0] if by == "count" else getattr(fc.measures, by)(*arguments)
    sort_keys = scores if repelled and by not in fc.measures.UNSIGNED else -scores
    unique_pairs = {}
    for _, (a, b) in sorted(zip(sort_keys.tolist(), candidates, strict=True)):
        unique_pairs.setdefault(frozenset((a, b)) if symmetric else (a, b), (a, b))
    return list(unique_pairs.values())


@pytest.mark.parametrize("by", ["count", *fc.measures.MEASURE_NAMES])
@pytest.mark.parametrize("seed", range(8))
def test_top_equals_scoring_every_pair(by, seed, rng, monkeypatch):
    monkeypatch.setattr(ranking, "FIRST_SLICE_ENTRIES", 8)
    monkeypatch.setattr(ranking, "MAX_SLICE_ENTRIES", 16)
    corpus, documents = reference.generate_corpus(rng, max_length=3000, max_word_count=25)
    distances, repelled = [-2, -1, 1, 2] if seed % 2 else [1], seed % 4 > 1
    counts = reference.count_pairs(documents, distances)
    words = sorted({token for document in documents for token in document})
    w1, exclude, min_count = (words[::2], words[1:3], 3) if seed > 3 else (words, [], 1)
    expected = rank_all_pairs(counts, by, seed % 2, repelled, min_count, w1, set(exclude))
    pairs = fc.count(corpus, distances)
    for n in (1, 7, None):
        found = pairs.top(n, by, w1=w1, exclude=exclude, min_count=min_count, repelled=repelled)
        assert list(to_count_dict(found)) == expected[:n]


@pytest.mark.parametrize("weights", [None, "harmonic"])
@pytest.mark.parametrize(
    "by", ["apmi", "pmi", "npmi", "local_mi", "log_dice", "conditional_probability"]
)
def test_top_skips_nothing_in_a_large_table(by, weights, rng):
    pairs = fc.count(
        fc.Corpus(reference.sample_zipf(rng, 100_000, 20_000)), range(1, 4), weights=weights
    )
    frame = pairs.to_arrow([by, "pmi"]).to_pandas()
    expected = frame[frame.pmi > 0].sort_values(by, ascending=False, kind="stable").head(50)
    assert list(to_count_dict(pairs.top(50, by))) == list(
        zip(expected.w1, expected.w2, strict=True)
    )


def test_top_of_zero_and_of_none(corpus):
    pairs = fc.count(corpus)
    assert len(pairs.top(0)) == 0
    assert pairs.top(0).schema == pairs.top(1).schema
    attracted_count = sum(pmi > 0 for pmi in pairs.to_arrow("pmi")["pmi"].to_pylist())
    assert len(pairs.top(None)) == attracted_count > 20
    assert pairs.top(None).equals(pairs.top(10**6))
    with pytest.raises(ValueError, match="n must be at least 0"):
        pairs.top(-1)


def test_top_has_plain_string_columns():
    table = fc.count(fc.Corpus.from_documents(["new york is in new york"])).top(1, by="count")
    assert table.schema.types[:2] == [pa.string()] * 2
    assert 'w1: [["new"]]' in str(table)


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_typed_words_match_on_a_saved_table(name, working_directory):
    pairs = fc.count(fc.Corpus.from_documents(["We can't go. We can't stay. They go home."]))
    pairs.save(name)
    Path("stop.txt").write_text("We\ncan\u2019t\n", "utf-8")
    expected = pairs.top(exclude=["we", "can't"])
    assert 0 < len(expected) < len(pairs.top())
    for table in (pairs, fc.load(name)):
        assert table.top(exclude=["We", "can\u2019t"]).equals(expected)
        assert table.top(exclude=Path("stop.txt")).equals(expected)
        assert table["WE", "can\u2019t"] == 2


def test_exclude_that_matches_nothing_warns(corpus):
    with pytest.warns(UserWarning, match="no entry of exclude"):
        fc.count(corpus).top(exclude=["zebra"])


@pytest.mark.parametrize("repelled", [False, None, True])
@pytest.mark.parametrize("count", [fc.count, fc.count_document_pairs])
def test_top_of_a_corpus_without_words(count, repelled):
    assert len(count(fc.Corpus.from_documents([""])).top(repelled=repelled)) == 0
