"""Typed words: on every path, they find the spelling that the corpus stores."""

import unicodedata
from pathlib import Path

import pyarrow as pa
import pytest

import fastcount as fc
from fastcount.text.spelling import split_typed_phrase
from fastcount.text.subwords import detect_subword_scheme, format_subword, join_subwords
from fastcount.text.tokenizer_config import TokenizerConfig
from support.reference import decode_documents

pytestmark = pytest.mark.usefixtures("working_directory")

TEXT = "We can’t stop. We can't see the Bäume, the Baum or the U.S. ﬁsh; İki 1,000 fish."
BYTE_LEVEL_TOKENS = ["Ġthe", "Ġclass", "the", "Ġcats", "Ġcat", "ĠcafÃ©", "Ċ"]


def get_words(table):
    return {*table["w1"].to_pylist(), *table["w2"].to_pylist()}


def create_subword_corpus():
    return fc.Corpus([0, 1, 2, 3, 0, 4, 5, 6, 1, 3], vocabulary=BYTE_LEVEL_TOKENS)


def generate_spellings(word, rng):
    """Yield ways in which a user may type a word of TEXT."""
    yield word
    yield word.upper()
    yield unicodedata.normalize("NFD", word.title())
    yield word.replace("'", "’").replace("fi", "ﬁ") + "."
    yield "".join(letter.upper() if rng.random() < 0.5 else letter for letter in word)


@pytest.mark.parametrize("options", [{}, {"lowercase": False}, {"tokenizer": "whitespace"}])
def test_a_typed_word_gives_one_answer_in_every_saved_form(options, rng):
    corpus = fc.Corpus.from_documents([TEXT], **options)
    corpus.save("text.fc")
    tables = [fc.count(corpus), fc.count(fc.read("text.fc"))]
    for name in ("pairs.parquet", "pairs.arrow"):
        tables[0].save(name)
        tables.append(fc.load(name))

    def query_table(table, word):
        try:
            return table.top(None, by="count", w1=word, min_count=1).to_pylist()
        except KeyError as error:
            return str(error)

    for word in corpus.vocabulary:
        for typed in generate_spellings(word, rng):
            first, *others = (query_table(table, typed) for table in tables)
            assert others == [first] * 3
            if typed == word or not options:
                assert first == query_table(tables[0], word)
                assert {row["w1"] for row in first} <= {word}


def test_stop_words_hide_pairs_of_a_saved_table(run_cli):
    Path("text.txt").write_text(TEXT, encoding="utf-8")
    Path("stop.txt").write_text("We\ncan’t\n", encoding="utf-8")
    fc.count(fc.read("text.txt")).save("pairs.parquet")
    from_text, from_table = (
        run_cli(f"top {source} --stopwords stop.txt --min-count 1 -n 99").rows
        for source in ("text.txt", "pairs.parquet")
    )
    assert from_text == from_table
    top = fc.load("pairs.parquet").top(99, exclude=["We", "can’t"], min_count=1)
    assert top["w1"].to_pylist() == [row["w1"] for row in from_text]
    assert "fish" in get_words(top)
    assert get_words(top).isdisjoint({"we", "can't"})
    rows = run_cli("top pairs.parquet --word can’t --min-count 1").rows
    assert {row["w1"] for row in rows} == {"can't"}


def test_queries_and_row_filters():
    corpus = fc.Corpus.from_documents([TEXT])
    pairs = fc.count(corpus)
    assert pairs["WE", "can’t"] == 2
    assert ("U.S.", "Fish") in pairs
    assert pairs.lookup(pa.array(["İKİ", "We"]), ["1,000", "Can't"])["count"].to_pylist() == [1, 2]
    assert set(fc.count(corpus, w1=["The"]).to_arrow()["w1"].to_pylist()) == {"the"}


def test_an_exact_match_wins():
    corpus = fc.Corpus.from_documents([["US", "us", "us", "run/VERB", "c"]])
    pairs = fc.count(corpus)
    assert (pairs["US", "us"], pairs["Us", "us"], pairs["us", "US"]) == (1, 1, 0)
    assert pairs["us", "Run/VERB"] == 1
    assert "us" in corpus.prune(stopwords=["US"]).vocabulary
    for other_word in ("c++", "c*", "<c>"):
        assert ("run/VERB", other_word) not in pairs


def test_stored_words_are_matched_exactly():
    upper, lower = (fc.count(fc.Corpus.from_documents([[word, "x"]])) for word in ("A", "a"))
    assert len(upper + lower) == 2


def test_an_unknown_word_gets_suggestions():
    pairs = fc.count(fc.Corpus.from_documents(["class class Claws clays end"], lowercase=False))
    with pytest.raises(KeyError, match=r"'clas' is not .* did you mean 'class' or 'Claws' or"):
        pairs["clas", "end"]
    with pytest.raises(KeyError, match=r"did you mean 'end'\?"):
        pairs["class", "END"]
    with pytest.raises(KeyError, match="check its spelling"):
        pairs["class", "zebra"]


def test_a_list_with_no_match_is_reported(run_cli):
    corpus = fc.Corpus.from_documents([TEXT])
    with pytest.warns(UserWarning, match="no entry of stopwords .* 'der'") as records:
        corpus.prune(stopwords=["der", "die"])
    assert records[0].filename == __file__
    with pytest.warns(UserWarning, match="no entry of exclude"):
        fc.count(corpus).top(exclude="der")
    with pytest.warns(UserWarning, match="no entry of the map"):
        corpus.map({"der": "die"})
    Path("stop.txt").write_text("der")
    assert "no entry of stop.txt" in run_cli("top - --stopwords stop.txt", stdin=TEXT).stderr


def test_a_table_of_stop_words_needs_one_column():
    corpus = fc.Corpus.from_documents(["the word"])
    assert corpus.prune(stopwords=pa.table({"word": ["The"]})).vocabulary == ["word"]
    with pytest.raises(TypeError, match="pass one of the columns"):
        corpus.prune(stopwords=pa.table({"word": ["the"], "rank": [1]}))


def test_both_sides_of_a_map(run_cli):
    corpus = fc.Corpus.from_documents(["Baum Bäume Mäuse 7 dog"])
    mapping = {"Bäume": "Baum", "MÄUSE": "Maus", "7": "<Number>", "Dog": "ANIMAL"}
    expected = [["baum", "baum", "maus", "<Number>", "ANIMAL"]]
    assert decode_documents(corpus.map(mapping)) == expected
    corpus.save("text.fc")
    Path("map.tsv").write_text("\n".join(map("\t".join, mapping.items())), encoding="utf-8")
    run_cli("encode text.fc --map map.tsv -o mapped.fc")
    assert decode_documents(fc.read("mapped.fc")) == expected
    assert "b" not in corpus.map({"Dog": "b", "dog": "a"}).vocabulary
    with pytest.raises(ValueError, match="both match the word 'dog'"):
        corpus.map({"Dog": "b", "DOG": "a"})


def test_subword_tokens(run_cli):
    corpus = create_subword_corpus()
    pairs = fc.count(corpus)
    assert pairs[" the", " class"] == pairs["␣the", "class"] == pairs["café", "\n"] == 1
    assert pairs["the", "class"] == 0
    assert {"Ġthe", "the"}.isdisjoint(corpus.prune(stopwords=["the"]).vocabulary)
    assert "the" in corpus.prune(stopwords=[" the"]).vocabulary
    assert decode_documents(corpus.map({"cats": "cat"}))[0].count("Ġcat") == 3
    corpus.save("ids.fc")
    rows = run_cli("top ids.fc --word ' class' --min-count 1").rows
    assert {row["w1"] for row in rows} == {"Ġclass"}
    pieces = fc.Corpus([0, 1, 0, 2], vocabulary=["▁the", "▁class", "the"])
    assert pieces.prune(stopwords=["the"]).vocabulary == ["▁class"]


def test_subword_display():
    assert detect_subword_scheme(BYTE_LEVEL_TOKENS) == "byte_level"
    assert detect_subword_scheme(["café", "the"]) is None
    assert detect_subword_scheme(["Ġorġ"], TokenizerConfig("words", lowercase=False)) is None
    displayed = [format_subword(token, "byte_level") for token in ("ĠcafÃ©", "Ċ", "Ã", "<|終|>")]
    assert displayed == ["␣café", "\\n", "\\xc3", "<|終|>"]
    assert join_subwords(["▁caf", "<0xC3>", "<0xA9>"], "sentencepiece") == " café"


def test_split_typed_phrase():
    words = TokenizerConfig("words", lowercase=True)
    assert split_typed_phrase("Middle-class* U.S. */NOUN", words) == [
        "middle",
        "class*",
        "u.s",
        "*/NOUN",
    ]
    assert split_typed_phrase("well-known fact", words, ["well-known"]) == ["well-known", "fact"]
    assert split_typed_phrase("a-b c", None) == ["a-b", "c"]
