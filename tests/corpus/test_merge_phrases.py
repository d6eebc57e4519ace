import itertools
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import fastcount as fc
from fastcount.corpus import phrases as phrases_module
from fastcount.corpus import text_file
from fastcount.corpus.corpus import get_store
from fastcount.runtime.resources import Resources
from support import ngram_reference


def list_documents(corpus):
    """Return the documents with None for each gap."""
    words = [*corpus.vocabulary, None]
    tokens = [words[token] for token in corpus.to_numpy().tolist()]
    return [tokens[start:stop] for start, stop in itertools.pairwise(corpus.offsets.tolist())]


@pytest.mark.filterwarnings("ignore:none of the")
@pytest.mark.parametrize("seed", range(40))
def test_merge_takes_the_longest_phrase_from_left_to_right(rng, monkeypatch, tmp_path, seed):
    monkeypatch.setattr(phrases_module, "MAX_CHUNK_TOKENS", int(rng.choice([1, 3, 50])))
    monkeypatch.setattr(text_file, "CHUNK_TOKENS", 7)
    corpus, id_documents = ngram_reference.generate_id_corpus(rng, 150)
    candidates = [
        ngram for n in (2, 3, 6) for ngram in ngram_reference.count_tuples(id_documents, range(n))
    ]
    phrases = [ngram for ngram in candidates if rng.random() < 0.3]
    word_phrases = [tuple(map(str, phrase)) for phrase in phrases]
    expected = [
        ngram_reference.merge_longest([None if t is None else str(t) for t in ids], word_phrases)
        for ids in id_documents
    ]

    merged = corpus.merge_phrases(phrases, threads=2)
    documents = list_documents(merged)
    assert list(filter(None, documents)) == list(filter(None, expected))
    assert merged.frequencies.tolist() == sorted(merged.frequencies[merged.frequencies > 0])[::-1]
    text_file.save_text(get_store(merged), tmp_path / "merged.txt", Resources.from_arguments())
    lines = [" ".join(filter(None, document)) + "\n" for document in documents]
    assert (tmp_path / "merged.txt").read_text() == "".join(lines)


def test_every_form_of_phrases_is_accepted():
    corpus = fc.Corpus.from_documents(["in new york", "", "new", "york new york"])
    bigrams = fc.count_ngrams(corpus, 2, min_count=2)
    forms = [
        fc.find_phrases(corpus, min_count=2, threshold=0),
        bigrams,
        bigrams.top(),
        fc.count(corpus, min_count=2),
        pl.DataFrame(bigrams),
        pd.DataFrame({"w1": ["new"], "w2": ["york"]}),
        pd.Series([("new", "york")]),
        [("New", "York"), ("los", "angeles"), ("in",), ()],
        {"new york"},
        iter([["new", "york"]]),
    ]
    for phrases in forms:
        assert list_documents(corpus.merge_phrases(phrases, " + ")) == [
            ["in", "new + york"],
            [],
            ["new"],
            ["york", "new + york"],
        ]


def test_words_that_contain_the_delimiter_merge_like_others():
    corpus = fc.Corpus.from_documents([["a_b", "c", "a", "b_c", "a_b_c", "a", "b", "c"]])
    merged = corpus.merge_phrases([("a_b", "c"), ("a", "b_c")])
    assert list_documents(merged) == [["a_b_c", "a_b_c", "a_b_c", "a", "b", "c"]]
    assert list(merged.vocabulary) == ["a_b_c", "a", "b", "c"]


def test_a_merged_corpus_keeps_its_tokenizer_and_sources(working_directory):
    Path("a.txt").write_text("New York, New York")
    Path("b.txt").write_text("old York City")
    merged = fc.read(["a.txt", "b.txt"]).merge_phrases([("new", "york")])
    merged.save("merged.fc")
    loaded = fc.read("merged.fc")
    assert list_documents(loaded) == [["new_york"] * 2, ["old", "york", "city"]]
    assert loaded.tokenizer == "words"
    assert get_store(loaded).sources.offsets.tolist() == [0, 2, 5]
    assert fc.count(loaded)["New_York", "new_york"] == 1


def test_tokens_beyond_the_budget_spill_to_a_file(rng):
    corpus = fc.Corpus(rng.integers(0, 3, 20_000))
    expected = list_documents(corpus.merge_phrases([(0, 1)]))
    assert list_documents(corpus.merge_phrases([(0, 1)], memory="40KB")) == expected


def test_invalid_phrases():
    corpus = fc.Corpus.from_documents(["new york"])
    with pytest.warns(UserWarning, match="nothing was merged"):
        corpus.merge_phrases(("new", "york"))
    with pytest.raises(TypeError, match="list of word sequences"):
        corpus.merge_phrases("new york")
    with pytest.raises(TypeError, match="each item of phrases"):
        corpus.merge_phrases([1, 2])
    with pytest.raises(ValueError, match="columns w1, w2"):
        corpus.merge_phrases(pl.DataFrame({"phrase": ["new york"]}))
    with pytest.raises(TypeError, match="delimiter"):
        corpus.merge_phrases([("new", "york")], b"_")
