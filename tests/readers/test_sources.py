"""Arguments that do not apply, and the settings of a second text."""

import numpy as np
import pytest

import fastcount as fc
from fastcount.corpus.corpus import get_store
from fastcount.readers.api import read_corpora
from fastcount.readers.options import ReadOptions
from fastcount.runtime.resources import Resources
from fastcount.text.tokenizer_config import TokenizerConfig
from support import writers
from support.reference import decode_documents
from support.writers import format_conllu_line, read_documents, write_files


@pytest.fixture(autouse=True)
def write_inputs(working_directory):
    conllu = format_conllu_line(1, "Ran", "run")
    write_files({"a.txt": "A b.\nC d.\n", "a.csv": "id,body\n1,a b\n", "a.conllu": conllu})
    writers.write_npy()
    fc.read("a.txt", tokenizer="whitespace", documents="line").save("a.fc")


def read_second_source(first, second, tokenizer_config=None, **options):
    resources = Resources.from_arguments()
    corpora = read_corpora([first, second], ReadOptions(**options), resources, tokenizer_config)
    return decode_documents(corpora[1])


@pytest.mark.parametrize(
    ("source", "name", "value"),
    [
        ("a.txt", "eos", 1),
        ("a.txt", "vocabulary", "a.txt"),
        ("a.txt", "dtype", "uint8"),
        ("a.txt", "attribute", "lemma"),
        ("a.txt", "keep_tags", "NOUN"),
        ("a.txt", "documents", "document"),
        ("a.csv", "documents", "file"),
        ("a.conllu", "column", "text"),
        ("a.conllu", "tokenizer", "tokenizer.json"),
        ("a.npy", "tokenizer", "tokenizer.json"),
        ("a.npy", "documents", "line"),
        ("a.npy", "encoding", "utf-16"),
        ("a.npy", "column", "text"),
        ("a.fc", "documents", "paragraph"),
        ("a.fc", "encoding", "cp1252"),
        ("a.fc", "dtype", "uint16"),
        ("a.fc", "eos", 1),
        ("a.fc", "attribute", "lemma"),
    ],
)
def test_inapplicable_argument(source, name, value, run_cli):
    flag = f"--{name.replace('_', '-')}"
    with pytest.raises(ValueError, match=f"{flag} .* does not apply to {source}"):
        fc.read(source, **{name: value})
    assert "does not apply" in run_cli(f"count {source} {flag} {value}", status=1).stderr


def test_lowercase_applies_only_to_the_words_tokenizer(run_cli):
    fc.read("a.txt").save("words.fc")
    assert "tokenizer 'words'" in run_cli("count words.fc --no-lowercase", status=1).stderr
    assert "does not apply" in run_cli("count a.npy --no-lowercase", status=1).stderr
    with pytest.raises(ValueError, match="applies only to the 'words' tokenizer"):
        fc.read("a.txt", tokenizer="whitespace", lowercase=True)
    assert read_documents("a.txt", tokenizer="whitespace", lowercase=False)[0][0] == "A"


def test_argument_that_agrees_with_a_saved_corpus():
    expected = [["A", "b."], ["C", "d."]]
    assert read_documents("a.fc", tokenizer="whitespace", documents="line") == expected
    assert read_documents("a.fc", lowercase=False) == expected
    with pytest.raises(ValueError, match="made with the tokenizer 'whitespace'"):
        fc.read("a.fc", tokenizer="words")


def test_eos_and_vocabulary_describe_saved_ids():
    fc.Corpus(np.array([0, 2, 1])).save("ids.fc")
    corpus = fc.read("ids.fc", eos=2, vocabulary=["a", "b", "end"])
    assert (corpus.offsets.tolist(), corpus.vocabulary[1]) == ([0, 2, 3], "b")
    corpus.save("named.fc")
    assert fc.read("named.fc", eos=2, vocabulary=["a", "b", "end"]).eos == 2
    with pytest.raises(ValueError, match="--eos"):
        fc.read("named.fc", eos=1)


def test_saved_corpora_are_joined():
    fc.Corpus.from_documents(["x A"], tokenizer="whitespace").save("b.fc")
    assert read_documents(["a.fc", "b.fc"]) == [["A", "b."], ["C", "d."], ["x", "A"]]
    sources = get_store(fc.read("*.fc")).find_sources(np.array([3, 4]))
    assert sources.to_pylist() == ["a.txt", None]
    fc.read("a.txt").save("c.fc")
    with pytest.raises(ValueError, match="different tokenizers"):
        fc.read("*.fc")


def test_second_text_is_read_as_the_saved_corpus_was(run_cli):
    assert read_second_source("a.fc", "a.txt") == [["A", "b."], ["C", "d."]]
    assert read_second_source("a.fc", "a.txt", documents="file") == [["A", "b.", "C", "d."]]
    from_saved = run_cli("entropy a.fc --test a.txt").stdout
    flags = "--tokenizer whitespace --documents line"
    assert from_saved == run_cli(f"entropy a.txt --test a.txt {flags}").stdout
    fc.read("a.conllu", attribute="lemma").save("lemmas.fc")
    assert read_second_source("lemmas.fc", "a.conllu") == [["run"]]


def test_recorded_function_must_be_given_again():
    config = TokenizerConfig.from_arguments(str.split, False)
    with pytest.raises(ValueError, match=r"a\.txt must be tokenized with split\(\)"):
        read_second_source("a.txt", "a.txt", config)
    assert read_second_source("a.txt", "a.txt", config, tokenizer=str.split)[0][0] == "A"


def test_argument_needs_to_apply_to_one_source():
    assert read_second_source("a.csv", "a.txt", column="body") == [["a", "b", "c", "d"]]
