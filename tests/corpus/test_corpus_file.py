import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import fastcount as fc
from fastcount.corpus.corpus import get_store
from fastcount.formats import checksums
from support import reference
from support.reference import decode_documents, to_count_dict

pytestmark = pytest.mark.usefixtures("working_directory")


def create_corpus(*texts):
    return fc.Corpus.from_documents(texts, tokenizer="whitespace")


@pytest.mark.parametrize("seed", range(10))
def test_saved_corpus_is_the_same(seed, rng):
    corpus, documents = reference.generate_corpus(rng)
    corpus.save("corpus.fc")
    loaded = fc.read("corpus.fc")
    assert (loaded.to_numpy().tolist(), loaded.eos) == (corpus.to_numpy().tolist(), corpus.eos)
    assert to_count_dict(fc.count(loaded, 2)) == reference.count_pairs(documents, [2])
    assert to_count_dict(fc.count(fc.read(["corpus.fc"] * 2), 2)) == reference.count_pairs(
        documents * 2, [2]
    )
    with pytest.raises(ValueError, match="also an input"):
        loaded.save("corpus.fc")


def test_saved_corpora_join_by_word():
    create_corpus("a b").save("1.fc")
    create_corpus("c x b").prune(stopwords=["x"]).save("2.fc")
    assert decode_documents(fc.read("*.fc")) == [["a", "b"], ["c", None, "b"]]


def test_an_unverified_corpus_can_be_pickled():
    create_corpus("a b", "c").save("a.fc")
    assert decode_documents(pickle.loads(pickle.dumps(fc.read("a.fc")))) == [["a", "b"], ["c"]]


def test_reader_options_are_saved():
    Path("a.txt").write_text("One two\nThree\n")
    fc.read("a.txt", lowercase=False, documents="line").save("a.fc")
    loaded = fc.read("a.fc")
    assert loaded.describe() == "3 tokens, 3 types, 2 documents (tokenizer: words, cased)"
    assert get_store(loaded).document_unit == "line"


JOBS = {
    "count": fc.count,
    "to_numpy": lambda corpus: corpus.to_numpy(),
    "iter_documents": lambda corpus: list(corpus.iter_documents()),
    "save": lambda corpus: corpus.save("copy.fc"),
    "delete": lambda corpus: corpus.prune(mode="delete"),
    "count of a part": lambda corpus: fc.count(corpus.split()[1].prune(2)),
    "preview": lambda corpus: corpus._repr_html_(),
    "concordance": lambda corpus: fc.build_concordance(corpus, 1),
}


def create_long_corpus():
    return fc.Corpus(np.arange(20_000) % 7, np.arange(0, 20_001, 5))


@pytest.mark.parametrize("job", JOBS)
def test_the_first_job_verifies_the_tokens(job, monkeypatch):
    monkeypatch.setattr(checksums, "CHUNK_BYTES", 1000)
    create_long_corpus().save("a.fc")
    JOBS[job](fc.read("a.fc"))
    data = bytearray(Path("a.fc").read_bytes())
    data[10_000] ^= 1
    Path("damaged.fc").write_bytes(data)
    corpus = fc.read("damaged.fc")
    assert corpus.frequencies.sum() == len(corpus) == 20_000
    for _ in range(2):
        with pytest.raises(ValueError, match=r"damaged\.fc.*checksum of array 'tokens'"):
            JOBS[job](corpus)


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("change", ["truncate", "rewrite"])
def test_a_file_that_changes_after_reading_is_refused(job, change):
    create_long_corpus().save("a.fc")
    corpus = fc.read("a.fc")
    fc.count(corpus)
    if change == "truncate":
        os.truncate("a.fc", 0)
    else:
        with open("a.fc", "r+b") as file:
            file.seek(10_000)
            file.write(bytes(100))
    with pytest.raises(OSError, match=r"a\.fc was modified"):
        JOBS[job](corpus)
    assert repr(corpus) == "<Corpus of 20,000 tokens, no vocabulary>"


def test_changed_shards_and_memory_maps_are_refused():
    np.arange(20_000, dtype=np.uint16).tofile("a.bin")
    corpora = fc.read("a.bin", dtype="uint16", eos=7), fc.Corpus(np.memmap("a.bin", "u2", "r"))
    os.truncate("a.bin", 10)
    for corpus in corpora:
        for job in (fc.count, fc.Corpus.describe, fc.Corpus.to_numpy):
            with pytest.raises(OSError, match=r"a\.bin was modified"):
                job(corpus)


def test_results_outlive_the_file():
    create_corpus("a b a").save("a.fc")
    create_corpus("x y z").save("other.fc")
    corpus = fc.read("a.fc")
    shutil.move("other.fc", "a.fc")
    assert to_count_dict(fc.count(corpus)) == {("a", "b"): 1, ("b", "a"): 1}
    pairs = fc.count(fc.read("a.fc"))
    os.truncate("a.fc", 0)
    assert to_count_dict(pairs) == {("x", "y"): 1, ("y", "z"): 1}
