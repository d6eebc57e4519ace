import numpy as np
import pyarrow as pa
import pytest

import fastcount as fc
from support.reference import to_count_dict


def create_corpus(*texts):
    return fc.Corpus.from_documents(texts, tokenizer="whitespace")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([3, -1],), ValueError, "ID -1 at position 1"),
        ((np.int8([3, -100]),), ValueError, "ID -100 at position 1"),
        ((np.uint64([2**63]),), ValueError, "position 0"),
        (([0, 2**31],), ValueError, r"2\^31"),
        (([0.5],), TypeError, "float64"),
        ((["a"],), TypeError, "from_documents"),
        (("book.txt",), TypeError, "fc.read"),
        (([0, 1, 2], None, ["a", "b"]), ValueError, "ID 2 at position 2 is beyond the vocabulary"),
        (([0], None, ["a", "b", "a"]), ValueError, "'a' twice"),
        (([0], None, [1]), TypeError, "str"),
        (([0, 1, 2], [0, 2, 1, 3]), ValueError, "decrease at index 2"),
        (([0, 1, 2], [0, 2]), ValueError, "from 0 to the number of IDs, 3"),
        (([0, 1], [0.0, 2.0]), TypeError, "integers"),
        (([0, 1], None, None, -1), ValueError, "eos"),
    ],
)
def test_invalid_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        fc.Corpus(*arguments)


def test_arrays_of_any_layout(working_directory):
    ids = np.array([5, 6, 5, 7], "u2")
    ids.tofile("ids")
    mapped = np.memmap("ids", "u2", "r")
    unaligned = np.frombuffer(b"." + ids.astype("i8").tobytes(), "i8", offset=1)
    for array in (mapped, unaligned, ids.astype(">i4"), ids.repeat(2)[::2], ids.tolist()):
        assert to_count_dict(fc.count(fc.Corpus(array))) == {(5, 6): 1, (5, 7): 1, (6, 5): 1}
    assert np.shares_memory(fc.Corpus(mapped).to_numpy(), mapped)
    assert to_count_dict(fc.count(fc.Corpus(ids.reshape(2, 2)))) == {(5, 6): 1, (5, 7): 1}


def test_eos_may_lie_outside_the_vocabulary():
    corpus = fc.Corpus([0, 1, 99, 1, 0], vocabulary={"b": 1, "a": 0}, eos=99)
    assert to_count_dict(fc.count(corpus, window=3)) == {("a", "b"): 2, ("b", "a"): 2}
    assert (corpus.offsets.tolist(), corpus.frequencies.tolist()) == ([0, 3, 5], [2, 2])


def test_vocabulary_is_a_sequence():
    vocabulary = create_corpus("b é a b z").vocabulary
    assert vocabulary == ["b", "a", "z", "é"]
    assert (vocabulary[-1], vocabulary[1:3], vocabulary.index("z"), "q" in vocabulary) == (
        "é",
        ["a", "z"],
        2,
        False,
    )


def test_example():
    assert fc.count(fc.example())["of", "the"] > 100


def test_string_views_are_words(working_directory):
    views = pa.array(["a", "b"], pa.string_view())
    pairs = fc.count(fc.Corpus([0, 1, 1, 1], vocabulary=views))
    assert pairs.lookup(views, ["b", "b"])["count"].to_pylist() == [1, 2]
    fc.write(pa.table({"word": views}), "words.tsv")
    assert (working_directory / "words.tsv").read_text() == "word\na\nb\n"


def test_empty_documents_survive_beside_eos():
    corpus = fc.Corpus([1, 0, 2, 0, 3], offsets=[0, 0, 2, 2, 5], eos=0)
    assert corpus.offsets.tolist() == [0, 0, 2, 2, 4, 5]
    assert corpus.describe() == "5 tokens, 3 types, 5 documents (token IDs)"


def test_the_notebook_preview_escapes_words():
    html = create_corpus("<b>x</b> y", *["z"] * 9, "last")._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt; y" in html
    assert "last" not in html
    assert "Corpus of 0 tokens" in fc.Corpus([])._repr_html_()
