import hashlib
import os
from pathlib import Path

import numpy as np
import pytest

import fastcount as fc

pytestmark = pytest.mark.usefixtures("working_directory")

RECORD_DTYPE = np.dtype([("w1", "<i4"), ("w2", "<i4"), ("count", "<f8")])


def save_glove(corpus, window=2):
    fc.count(corpus, window=window, weights="harmonic").save_glove("pairs.bin", "vocab.txt")


def test_records_and_vocabulary():
    save_glove(fc.Corpus.from_documents(["b a b"]))
    records = np.fromfile("pairs.bin", RECORD_DTYPE)
    assert records.tolist() == [(1, 1, 1.0), (1, 2, 2.0), (2, 1, 2.0)]
    assert Path("vocab.txt").read_text() == "b 2\na 1\n"


def test_the_reserved_word_is_respelled():
    save_glove(fc.Corpus.from_documents([["x" * 999] * 2 + ["rare"]]).prune(2, mode="unknown"))
    assert Path("vocab.txt").read_text() == f"{'x' * 999} 2\n<raw_unk> 1\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a b", "c"], "'a b', which contains white space"),
        (["c", "a\fb"], "contains white space"),
        (["a\0b", "c"], "NUL"),
        (["", "c"], "is empty"),
        (["é" * 500, "c"], "longer than 999 bytes"),
        (["<unk>", "<raw_unk>"], "is reserved"),
    ],
)
def test_words_that_glove_would_misread_are_refused(words, message):
    with pytest.raises(ValueError, match=message):
        save_glove(fc.Corpus([0, 1], vocabulary=words))
    assert not os.listdir()


def test_boolean_counts_are_refused():
    pairs = fc.count_document_pairs(fc.Corpus.from_documents(["a b"]))
    with pytest.raises(ValueError, match="not counts per document"):
        pairs.save_glove("pairs.bin", "vocab.txt")


def test_brown_equals_the_output_of_glove(brown):
    save_glove(brown.prune(5, mode="delete"), window=15)
    records = np.fromfile("pairs.bin", RECORD_DTYPE)
    assert len(records) == 6_411_941
    assert records["count"].sum() == pytest.approx(7252492.2306, abs=1e-4)
    assert records[0].tolist() == (1, 1, pytest.approx(17136.472061, abs=1e-6))
    digest = hashlib.sha256(Path("vocab.txt").read_bytes()).hexdigest()
    assert digest == "560bd1bd92cd66d4b488d495efbd53611ccde7e1b888a38094405504a0b17aa3"
