from pathlib import Path

import numpy as np
import pytest

import fastcount as fc
from fastcount.corpus.corpus import get_store
from fastcount.corpus.source_files import SourceFiles


def list_sources(corpus):
    names = get_store(corpus).find_sources(np.arange(len(corpus))).to_pylist()
    return "".join(Path(name).stem for name in names)


@pytest.fixture
def corpus(working_directory):
    for name, text in {"a": "x y x", "b": "", "c": "y y", "d": "x z y"}.items():
        Path(f"{name}.txt").write_text(text)
    return fc.read("*.txt")


def test_sources_follow_the_tokens(corpus):
    assert list_sources(corpus) == list_sources(corpus.map(str.upper)) == "aaaccddd"
    assert list(map(list_sources, corpus.split(0.6))) == ["aaacc", "ddd"]
    assert list_sources(corpus.prune(stopwords=["y"])) == "aaaccddd"
    assert list_sources(corpus.prune(stopwords=["y"], mode="delete")) == "aadd"


def test_sources_are_saved(corpus):
    corpus.split(0.4)[1].save("part.fc")
    assert list_sources(fc.read("part.fc")) == "ccddd"
    assert list_sources(fc.read(["part.fc", "part.fc"])) == "ccdddccddd"


def test_unknown_and_undecodable_names():
    sources = SourceFiles.from_lengths(["caf\udce9.txt", None], [1, 2])
    assert sources.find_names(np.array([2, 0])).to_pylist() == [None, "caf\\udce9.txt"]
    assert get_store(fc.Corpus([1])).find_sources(np.array([0])).to_pylist() == [None]
