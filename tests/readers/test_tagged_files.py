"""CoNLL-U and vertical files."""

import gzip
from collections import Counter

import numpy as np
import pytest

import fastcount as fc
from fastcount.corpus.corpus import get_store
from fastcount.readers import signatures
from support.reference import to_count_dict
from support.writers import format_conllu_line, read_content, read_documents, write_files

SENTENCES = [
    [("Dogs", "dog", "NOUN", "NNS"), (",", ",", "PUNCT", ","), ("ran", "run", "VERB", "VBD")],
    [("New York", "New York", "PROPN", "NNP"), ("Can’t", "can", "AUX", "MD")],
    [("#1", "#1", "NUM", "CD"), ("e-mail", "e-mail", "NOUN", "NN"), ("<", "<", "SYM", "SYM")],
]
FORMS = [["dogs", "ran"], ["new york", "can't"], ["#1", "e-mail"]]


def format_conllu_sentence(tokens):
    lines = [format_conllu_line(index, *token) for index, token in enumerate(tokens, 1)]
    lines[1:1] = [format_conllu_line("1.1", "elided"), format_conllu_line("2-3", "range")]
    return "# sent_id = 1\n# text = not tokens\n" + "".join(lines) + "\n"


def format_vertical_sentence(tokens):
    lines = [f"{form}\t{upos}\t{lemma}\t{xpos}\n" for form, lemma, upos, xpos in tokens]
    return '<s n="1">\n' + "<g/>\n".join(line.replace("<", "&lt;") for line in lines) + "</s>\n"


def format_file(name, documents):
    if name.endswith(".conllu"):
        start, end, format_sentence = "# newdoc id = 1\n", "", format_conllu_sentence
    else:
        start, end, format_sentence = '<text id="1">\n', "</text>\n", format_vertical_sentence
    return "".join(start + "".join(map(format_sentence, document)) + end for document in documents)


@pytest.fixture(params=["a.conllu", "a.vrt"])
def sample(request):
    write_files({request.param: format_file(request.param, [SENTENCES[:2], SENTENCES[2:]])})
    return request.param


def test_default_tokenizer_normalizes_and_never_splits(sample):
    assert read_documents(sample) == FORMS
    assert read_documents(sample, lowercase=False)[1] == ["New York", "Can't"]


def test_whitespace_tokenizer_keeps_every_token(sample):
    expected = [[token[0] for token in sentence] for sentence in SENTENCES]
    assert read_documents(sample, tokenizer="whitespace") == expected


def test_attributes(sample, run_cli):
    assert read_documents(sample, attribute="lemma")[:2] == [["dog", "run"], ["new york", "can"]]
    assert read_documents(sample, attribute="upos")[0] == ["NOUN", "VERB"]
    assert read_documents(sample, attribute="lemma/upos")[0] == ["dog/NOUN", "run/VERB"]
    assert read_documents(sample, attribute=3) == read_documents(sample, attribute="lemma")
    xpos = "xpos" if sample == "a.conllu" else "4"
    assert read_documents(sample, attribute=f"{xpos}/form")[0] == ["NNS/dogs", "VBD/ran"]
    rows = run_cli(f"count {sample} --attribute lemma/upos").rows
    assert ("dog/NOUN", "run/VERB") in [(row["w1"], row["w2"]) for row in rows]
    for attribute in ("stem", 0, "form/", 300):
        with pytest.raises(ValueError, match="unknown attribute"):
            fc.read(sample, attribute=attribute)
    with pytest.raises(ValueError, match="needs column 11"):
        fc.read(sample, attribute=11)


def test_document_units(sample):
    assert read_documents(sample, documents="document") == [FORMS[0] + FORMS[1], FORMS[2]]
    assert read_documents([sample] * 2, documents="file") == [FORMS[0] + FORMS[1] + FORMS[2]] * 2
    with pytest.raises(ValueError, match="documents='line'"):
        fc.read(sample, documents="line")


def test_keep_tags_leaves_gaps(sample, run_cli):
    corpus = fc.read(sample, keep_tags=["NOUN", "AUX"], documents="file")
    assert list(corpus.vocabulary) == ["can't", "dogs", "e-mail"]
    assert corpus.to_numpy().tolist() == [1, -1, -1, 0, -1, 2]
    assert to_count_dict(fc.count(corpus, 3)) == {("dogs", "can't"): 1}
    rows = run_cli(f"count {sample} --keep-tags NOUN,VERB").rows
    assert [(row["w1"], row["w2"]) for row in rows] == [("dogs", "ran")]
    with pytest.raises(ValueError, match=r"no token has a tag in .* 'NOUN'"):
        fc.read(sample, keep_tags="noun")


def test_keep_tags_takes_treebank_tags():
    lines = format_conllu_line(1, "a", "a", "PART", "ADV") + format_conllu_line(
        2, "b", "b", "X", "NN"
    )
    write_files({"a.conllu": lines})
    assert fc.read("a.conllu", keep_tags=["ADV", "NN"]).to_numpy().tolist() == [-1, 0]


def test_unspecified_lemma_is_a_gap():
    write_files({"a.conllu": format_conllu_line(1, "a") + format_conllu_line(2, "pct", "%")})
    corpus = fc.read("a.conllu", attribute="lemma")
    assert (list(corpus.vocabulary), corpus.to_numpy().tolist()) == (["%"], [-1, 0])
    with pytest.raises(ValueError, match="has a value for the attribute 'xpos'"):
        fc.read("a.conllu", attribute="xpos")


@pytest.mark.parametrize("name", ["a.conllu", "a.vert"])
@pytest.mark.parametrize("seed", range(3))
def test_tokens_are_unchanged_wherever_blocks_end(name, seed, rng, monkeypatch):
    monkeypatch.setattr(signatures, "HEAD_BYTES", 16)
    tokens = [token for sentence in SENTENCES for token in sentence]
    sentences = [[tokens[i] for i in rng.integers(8, size=rng.integers(1, 9))] for _ in range(40)]
    content = "\ufeff" + format_file(name, [sentences]).replace("\n", ["\n", "\r\n", "\r"][seed])
    expected = [[token[1] for token in sentence] for sentence in sentences]
    for memory in ("100KB", None):
        options = {"attribute": "lemma", "tokenizer": "whitespace", "memory": memory}
        assert read_content(content.rstrip(), name, **options) == expected
    counts = Counter(lemma for sentence in expected for lemma in sentence)
    ranked = sorted(counts, key=lambda word: (-counts[word], word.encode()))
    assert list(fc.read(name, **options).vocabulary) == ranked


def test_treebank_directory():
    content = format_file("a.conllu", [SENTENCES])
    companions = dict.fromkeys(["README.md", "LICENSE.txt", "stats.xml", "a.txt"], "not data")
    write_files({"a.conllu": content, "b.conllu.gz": gzip.compress(content.encode()), **companions})
    write_files({"c.conllu": ""})
    assert read_documents(".") == FORMS * 2
    sources = get_store(fc.read(".")).find_sources(np.array([5, 6]))
    assert sources.to_pylist() == ["a.conllu", "b.conllu.gz"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a\nb\n\nc\n", [["a", "b"], ["c"]]),
        ("<s>\na\n\nb\n</s>\n<p>\nc\n</p>\nd", [["a", "b"], ["c"], ["d"]]),
        ("<?xml version='1.0'?>\n<sentence>\n  a\tX \n<span>\n  b\tX\t\n", [["a", "b"]]),
        ("<\tSYM\t<\n<b>\tX\t<unknown>\nR&amp;D&#33;\tX\tx\n", [["<", "<b>", "R&D!"]]),
        ('<doc title="a\tb">\na\tX\t\nb\tX\tb\n', [["a", "b"]]),
    ],
)
def test_vertical_variants(content, expected):
    assert read_content(content, "a.vrt", tokenizer="whitespace") == expected


def test_text_element_does_not_divide_a_doc_element():
    content = "<doc>\na\n<text>\nb\n</text>\n</doc>\n<doc>\nc\n</doc>\n"
    assert read_content(content, "a.vrt", documents="document") == [["a", "b"], ["c"]]


def test_vertical_file_declares_its_columns():
    content = "<!-- #vrt positional-attributes: word ref lemma pos -->\nDogs\t1\tdog\tN\n"
    assert read_content(content, "a.vrt", attribute="lemma/upos") == [["dog/N"]]


WORD = format_conllu_line(1, "a")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conllu", WORD + "\n1\ta\tb\n", "line 3: 3 tab-separated"),
        ("a.conllu", WORD.replace("\t", " "), "line 1: 1 tab-separated"),
        ("a.conllu", WORD.replace("\n", "\tx\n"), "line 1: 11 tab-separated"),
        ("a.conllu", "#\r\n" + format_conllu_line(1, ""), "line 2: a field is empty"),
        ("a.conllu", format_conllu_line("x", "a"), "line 1: the first field is not"),
        ("a.conllu", format_conllu_line("1-", "a"), "line 1: the first field is not"),
        ("a.conllu", WORD * 2, "line 2: the word ID does not increase"),
        ("a.conllu", (WORD + "\n") * 9000 + "?", "line 18001: "),
        ("a.conllu", "# global.columns = ID FORM\n1\ta\n", "CoNLL-U Plus"),
        ("a.conllu", WORD.encode() + b"\xff\n", "line 2"),
        ("a.vrt", "<s>\na\tX\ta\nb\tX\n", "line 3: 2 tab-separated"),
        ("a.vrt", "a\tX\nb\tX\tb\n", "line 2: 3 tab-separated"),
        ("a.vrt", "a\tX\n\tX\n", "line 2: a field is empty"),
        ("a.vrt", '<doc id="1"\na\n', "line 1: a tag does not end"),
        ("a.vrt", "<s>\nThe DT the\n", "line 2: the first token line has spaces"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_malformed_line(name, content, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read_content(content, name, memory="20MB")
