import numpy as np
import pytest

import fastcount as fc
from support import reference
from support.reference import decode_documents, to_count_dict


def create_corpus(*texts):
    return fc.Corpus.from_documents(texts, tokenizer="whitespace")


def test_prune_modes():
    corpus = create_corpus("a X b")
    assert to_count_dict(fc.count(corpus.prune(stopwords=["X"]), [1])) == {}
    assert to_count_dict(fc.count(corpus.prune(stopwords=["X"]), [2])) == {("a", "b"): 1}
    assert to_count_dict(fc.count(corpus.prune(stopwords=["X"], mode="delete"))) == {("a", "b"): 1}
    assert decode_documents(corpus.prune(stopwords=["X", "absent"], mode="unknown")) == [
        ["a", "<unk>", "b"]
    ]


def test_a_literal_unknown_word_joins_the_pruned_ones():
    pruned = create_corpus("<unk> a <unk> a rare").prune(2, mode="unknown")
    assert (pruned.vocabulary, pruned.frequencies.tolist()) == (["<unk>", "a"], [3, 2])


@pytest.mark.parametrize("mode", ["gap", "delete", "unknown"])
@pytest.mark.parametrize("seed", range(6))
def test_prune_equals_reference(mode, seed, rng, working_directory):
    corpus, documents = reference.generate_corpus(rng)
    ids, counts = np.unique(
        [token for document in documents for token in document], return_counts=True
    )
    ranked = sorted(
        (-count, token) for token, count in zip(ids.tolist(), counts, strict=True) if count >= 3
    )
    kept = {token for _, token in ranked[:8]}
    replacement = {"gap": [None], "delete": [], "unknown": ["<unk>"]}[mode]
    expected = [
        [w for t in document for w in ([str(t)] if t in kept else replacement)]
        for document in documents
    ]
    pruned = corpus.prune(3, 8, mode=mode, memory="20MB")
    pruned.save("pruned.fc")
    for result in (pruned, fc.read("pruned.fc"), pruned.prune(mode="delete")):
        assert to_count_dict(fc.count(result, [1, -2])) == reference.count_pairs(expected, [1, -2])
    assert list(pruned.vocabulary)[: len(kept)] == list(map(str, sorted(kept)))


def test_stop_words_are_spelled_as_the_text_is(working_directory):
    (working_directory / "stop.txt").write_bytes("\ufeffThe\r\n\r\nDon’t \r\n".encode())
    corpus = fc.Corpus.from_documents(["The cats don't bark"])
    assert corpus.prune(stopwords="stop.txt").vocabulary == ["bark", "cats"]


def test_map():
    corpus = create_corpus("he went", "they go home")
    assert decode_documents(corpus.map({"went": "go", "home": None})) == [
        ["he", "go"],
        ["they", "go", None],
    ]
    assert to_count_dict(fc.count(corpus.map(str.upper).map(len))) == {("2", "4"): 2, ("4", "2"): 1}
    assert fc.Corpus([1, 2, 3]).map({2: 10**9}).to_numpy().tolist() == [1, 10**9, 3]


def test_split():
    assert [
        decode_documents(part) for part in create_corpus("a b c", "d e f", "g h").split(0.7)
    ] == [
        [["a", "b", "c"], ["d", "e", "f"]],
        [["g", "h"]],
    ]
    assert list(map(len, fc.Corpus(np.arange(100)).split(0.9))) == [90, 10]
    assert list(map(len, fc.Corpus([1, 2, 0, 1, 2, 3, 4], eos=0).split(0.9))) == [3, 4]
    with pytest.raises(ValueError, match="between 0 and 1"):
        create_corpus("a b").split(90)


@pytest.mark.parametrize(
    ("lengths", "fraction", "expected_length"),
    [
        ([2, 80_000], 0.9, 72_002),
        ([80_000, 2], 0.9, 72_002),
        ([500, 500], 0.9, 900),
        ([300, 700], 0.5, 500),
        ([870, 130], 0.9, 870),
        ([200] * 5, 0.9, 800),
        ([0, 1, 0, 1, 0], 0.999, 1),
        ([3], 0.001, 1),
    ],
)
def test_split_moves_only_to_a_near_boundary(lengths, fraction, expected_length):
    corpus = fc.Corpus(np.zeros(sum(lengths), np.uint8), np.cumsum([0, *lengths]))
    first, second = corpus.split(fraction)
    assert (len(first), len(second)) == (expected_length, sum(lengths) - expected_length)


def test_map_matches_typed_words(working_directory):
    corpus = fc.Corpus.from_documents(["Baum Bäume"])
    (working_directory / "lemmas.tsv").write_text("Bäume\tBaum\n", "utf-8")
    for replacement in ({"Bäume": "Baum"}, working_directory / "lemmas.tsv"):
        assert corpus.map(replacement).vocabulary == ["baum"]
    with pytest.raises(TypeError, match="not list"):
        corpus.map(["Baum"])
