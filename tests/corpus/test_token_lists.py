import pytest

import fastcount as fc
from fastcount.corpus import token_lists
from support import reference


@pytest.mark.parametrize("seed", range(12))
def test_documents_equal_the_reference(seed, rng, monkeypatch):
    monkeypatch.setattr(token_lists, "BATCH_TOKENS", 16)
    monkeypatch.setattr(token_lists, "BATCH_DOCUMENTS", 3)
    corpus, expected = reference.generate_corpus(rng)
    view = corpus.iter_documents()
    documents = list(view)
    assert list(filter(None, documents)) == list(filter(None, expected))
    assert len(view) == len(documents) == len(corpus.offsets) - 1
    assert list(view) == documents


def test_gaps_are_omitted_and_empty_documents_kept():
    corpus = fc.Corpus.from_documents([["red", "x", "fox"], [], ["x"], ["red"]])
    documents = list(corpus.prune(stopwords=["x"]).iter_documents())
    assert documents == [["red", "fox"], [], [], ["red"]]
    assert documents[0][0] is documents[3][0]
