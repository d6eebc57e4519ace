"""Collocates and concordances, against published figures and a position-by-position reference."""

import itertools
import warnings
from pathlib import Path

import numpy as np
import pytest

import fastcount as fc
from fastcount.analysis import concordance
from support import collocate_reference

WORDS = ["a", "ab", "abc", "b", "bé", "c", "d", "e", "f", "gap"]
NODES = [
    ["a"],
    ["f"],
    ["a b"],
    ["a a"],
    ["a*"],
    ["b?", "f"],
    ["a", "a ab", "ab a* b"],
    ["c * a", "a"],
]
EOS_ID = len(WORDS)


def generate_corpus(rng, token_count):
    """Return a corpus with random boundaries, and its documents with None for a gap or an eos."""
    weights = 1 / np.arange(1, len(WORDS) + 1)
    ids = rng.choice(len(WORDS), token_count, p=weights / weights.sum())
    mean_length = rng.choice([4, 30, 120])
    has_eos, has_gaps = rng.random(2) < 0.5
    inner_offsets = np.sort(rng.integers(0, token_count + 1, token_count // mean_length))
    offsets = np.concatenate([[0], inner_offsets, [token_count]])
    if has_eos:
        ids[rng.random(token_count) < 1 / mean_length] = EOS_ID
        offsets = np.unique(offsets)
    padding = [f"unused{index}" for index in range(70_000 * (rng.random() < 0.1))]
    vocabulary = [*WORDS, "|", *padding]
    corpus = fc.Corpus(ids, offsets, vocabulary, EOS_ID if has_eos else None)
    removed = {"|", "gap"} if has_gaps else {"|"}
    tokens = [None if vocabulary[index] in removed else vocabulary[index] for index in ids]
    boundaries = corpus.offsets.tolist()
    documents = [tokens[start:stop] for start, stop in itertools.pairwise(boundaries)]
    return corpus.prune(stopwords=["gap"]) if has_gaps else corpus, documents


def parse_node(node):
    return [alternative.split() for alternative in node]


def assert_collocates_match(corpus, documents, node, left, right, thread_count):
    table = fc.find_collocates(
        corpus,
        node,
        left,
        right,
        n=None,
        min_count=0,
        measures="pmi",
        by_position=True,
        threads=thread_count,
    )
    actual = {row.pop("collocate"): row for row in table.to_pylist()}
    expected = collocate_reference.compute_collocates(documents, parse_node(node), left, right)
    assert actual == {word: pytest.approx(row) for word, row in expected.items()}
    scores = table["log_dice"].to_pylist()
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("seed", range(48))
def test_collocates_match_the_reference(seed, rng, small_chunks):
    corpus, documents = generate_corpus(rng, 400)
    left, right = rng.permutation([rng.integers(0, 7), rng.integers(1, 7)]).tolist()
    assert_collocates_match(corpus, documents, NODES[seed % len(NODES)], left, right, 1 + seed % 5)


@pytest.mark.parametrize("seed", range(3))
def test_collocates_across_native_chunks(seed, rng):
    corpus, documents = generate_corpus(rng, 9_000)
    assert_collocates_match(corpus, documents, NODES[2 * seed + 2], 3, 4, 1)


@pytest.mark.parametrize("seed", range(32))
def test_concordance_matches_the_reference(seed, rng, monkeypatch):
    monkeypatch.setattr(concordance, "MAX_TASK_TOKENS", 5_000 if seed == 0 else 37)
    corpus, documents = generate_corpus(rng, 9_000 if seed == 0 else 300)
    node, near = NODES[seed % len(NODES)], [None, ["c"], ["a ab", "e"]][seed % 3]
    left, right, width = rng.integers([0, 1, 0], 7).tolist()
    limit = [None, None, 0, 11][rng.integers(4)] if seed else None
    lines = fc.build_concordance(corpus, node, near, left, right, width, limit, threads=3)
    expected = collocate_reference.compute_concordance(
        documents, parse_node(node), near and parse_node(near), left, right, width
    )
    assert lines.drop_columns("source").to_pylist() == expected[:limit]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32, np.int64])
@pytest.mark.parametrize("seed", range(3))
def test_rare_nodes_in_shards(seed, rng, dtype, working_directory):
    """Most blocks of IDs are skipped, and the matches fall at every offset in a block."""
    vocabulary = ["x", "y", "|", "a", "z", "b"]
    ids = rng.choice(6, 6_000, p=[0.4, 0.3, 0.002, 0.005, 0.29, 0.003]).astype(dtype)
    for index, shard in enumerate(np.split(ids, [1, 1_000, 1_030, 4_097])):
        np.save(f"shard{index}.npy", shard)
    corpus = fc.read("shard*.npy", eos=2, vocabulary=vocabulary)
    tokens = [None if index == 2 else vocabulary[index] for index in ids]
    documents = [tokens[start:stop] for start, stop in itertools.pairwise(corpus.offsets.tolist())]
    node = [["a"], ["a x", "b"], ["b"]][seed]
    if seed == 2:
        corpus = corpus.map({"a": "b"})
        documents = [["b" if word == "a" else word for word in words] for words in documents]
    assert_collocates_match(corpus, documents, node, 5, 5, 1)
    lines = fc.build_concordance(corpus, node, limit=None).drop_columns("source").to_pylist()
    assert lines == collocate_reference.compute_concordance(
        documents, parse_node(node), None, 0, 0, 8
    )


def test_brown_figures(brown, brown_features):
    expected = brown_features["collocates"]
    lower_case = brown.map(str.lower)
    table = fc.find_collocates(lower_case, "class", n=None)
    rows = {row["collocate"]: row for row in table.to_pylist()}
    for word in ("middle", "stations", "the"):
        actual = {name: rows[word][name] for name in expected[word]}
        assert actual == pytest.approx(expected[word], rel=1e-12)
    assert table.schema.metadata[b"node_frequency"] == b"207"
    lines = fc.build_concordance(lower_case, "class", near="stations")
    assert len(set(lines["document"].to_pylist())) == 1


def test_a_tie_goes_to_the_right_side():
    corpus = fc.Corpus.from_documents(["n x n", "y y y"])
    (row,) = fc.find_collocates(corpus, "n", min_count=1).to_pylist()
    assert (row["collocate"], row["left_count"], row["right_count"]) == ("x", 0, 1)


def test_filters_change_no_score():
    corpus = fc.Corpus.from_documents(["n x x y z", "y z n", "z n", "w " * 20])
    rows = fc.find_collocates(corpus, "n", min_count=1).to_pylist()
    assert [row["collocate"] for row in rows] == ["z", "x", "y"]
    assert fc.find_collocates(corpus, "n").to_pylist() == rows[:1]
    assert fc.find_collocates(corpus, "n", min_count=1, n=2).to_pylist() == rows[:2]
    assert fc.find_collocates(corpus, "n", min_count=1, n=0).to_pylist() == []
    assert fc.find_collocates(corpus, "n", min_count=1, exclude="Z").to_pylist() == rows[1:]
    in_two_documents = fc.find_collocates(corpus, "n", min_count=1, min_document_count=2)
    assert in_two_documents.to_pylist() == [rows[0], rows[2]]


def test_measures_use_the_span_table():
    corpus = fc.Corpus.from_documents(["x n x y", "y x n", "w " * 20, "x"])
    row = fc.find_collocates(corpus, "n", by="t_score", measures=["log_likelihood"]).to_pylist()[0]
    assert row["t_score"] == pytest.approx(fc.measures.t_score(3, 5, 4, 26))
    assert row["log_likelihood"] == pytest.approx(fc.measures.log_likelihood(3, 5, 4, 26))


def list_nodes(corpus, node):
    return fc.build_concordance(corpus, node)["node"].to_pylist()


def test_an_exact_token_wins_over_a_wildcard_and_a_phrase():
    corpus = fc.Corpus.from_documents([["a*", "ab", "new york", "new", "york", "?", "b"]])
    assert list_nodes(corpus, "a*") == ["a*"]
    assert list_nodes(corpus, "?") == ["?"]
    assert fc.build_concordance(corpus, "new york")["position"].to_pylist() == [2]


def test_typed_nodes_take_the_spelling_of_the_corpus():
    corpus = fc.Corpus.from_documents(["The Middle Classes can't be well-known, Ärger"])
    assert list_nodes(corpus, "Middle  CLASS*") == ["middle classes"]
    assert list_nodes(corpus, "can’t") == ["can't"]
    assert list_nodes(corpus, "A\u0308rg?r") == ["ärger"]
    assert list_nodes(corpus, "well-known") == ["well known"]


def test_subword_nodes():
    tokens = ["middle", "Ġclass", "Ġthe", "Ġmiddle", "Ġclass", "es", "class"]
    corpus = fc.Corpus.from_documents([tokens])
    assert list_nodes(corpus, " class") == ["Ġclass"] * 2
    assert list_nodes(corpus, "middle class") == ["middle Ġclass", "Ġmiddle Ġclass"]


def test_ids_without_a_vocabulary():
    large_id = 2_000_000_000
    corpus = fc.Corpus(np.array([7, large_id, 3, 7, large_id, 9, 9, 9, 9, 9]))
    table = fc.find_collocates(corpus, 7, left=0, right=1, min_count=1)
    assert table["collocate"].to_pylist() == [large_id]
    lines = fc.build_concordance(corpus, f"7 {large_id}", near=[9], right=1, width=1)
    assert lines.select(["left", "node", "right"]).to_pylist() == [
        {"left": "3", "node": f"7 {large_id}", "right": "9"}
    ]


def test_empty_results_keep_their_columns():
    corpus = fc.Corpus([], vocabulary=["a"])
    assert fc.find_collocates(corpus, "a", 1, 1, by_position=True).column_names[-2:] == ["L1", "R1"]
    assert fc.build_concordance(corpus, "a").shape == (0, 6)


def test_spans_longer_than_a_native_chunk():
    corpus = fc.Corpus(np.array([1] * 9_000 + [0] + [2] * 12_000 + [0] + [3] * 30_000))
    table = fc.find_collocates(corpus, 0, 10_000, 10_000, by="count")
    assert table.select(["collocate", "left_count", "right_count"]).to_pydict() == {
        "collocate": [2, 1],
        "left_count": [6_000, 9_000],
        "right_count": [6_000, 0],
    }
    lines = fc.build_concordance(corpus, 0, near=3, right=10_000, width=10_000)
    assert lines["right"].to_pylist() == [" ".join("3" * 10_000)]


def test_sources_survive_saving(working_directory):
    Path("a.txt").write_text("one tea\n")
    Path("b.txt").write_text("none\ntwo tea\n")
    corpus = fc.read(["a.txt", "b.txt"], documents="line")
    corpus.save("saved.fc")
    lines = fc.build_concordance(corpus, "tea")
    assert [Path(source).name for source in lines["source"].to_pylist()] == ["a.txt", "b.txt"]
    assert lines["document"].to_pylist() == [0, 2]
    assert fc.build_concordance(fc.read("saved.fc"), "tea").equals(lines)


@pytest.mark.parametrize("search", [fc.find_collocates, fc.build_concordance])
def test_unknown_nodes(search):
    corpus = fc.Corpus.from_documents(["the middle class"])
    for node in ("clas", "middle clas", ["clas", "zebra"]):
        with pytest.raises(KeyError, match="did you mean 'class'"):
            search(corpus, node)
    with pytest.raises(KeyError, match="no word of the corpus matches"):
        search(corpus, "z*")
    with pytest.warns(UserWarning, match="1 of the 2 alternatives"):
        search(corpus, ["class", "classes"])
    with warnings.catch_warnings(action="error"):
        assert len(search(corpus, "class middle")) == 0


@pytest.mark.parametrize(
    ("arguments", "error_type", "message"),
    [
        ({"node": ""}, ValueError, "from 1 to 1,000 words"),
        ({"node": []}, ValueError, "empty list"),
        ({"node": None}, TypeError, "words or IDs"),
        ({"left": -1}, ValueError, "left must be at least 0"),
        ({"right": 10**9}, ValueError, "right must be at most 10,000"),
        ({"left": 0, "right": 0}, ValueError, "span is empty"),
        ({"by": "dyce"}, ValueError, "unknown measure"),
        ({"n": -1}, ValueError, "n must be at least 0"),
        ({"memory": 10}, MemoryError, "raise memory="),
    ],
)
def test_invalid_arguments(arguments, error_type, message):
    with pytest.raises(error_type, match=message):
        fc.find_collocates(fc.Corpus.from_documents(["a b"]), **{"node": "a", **arguments})
