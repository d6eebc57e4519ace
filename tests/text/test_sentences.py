"""documents="sentence" for every kind of input and tokenizer."""

import sys
import unicodedata
from pathlib import Path

import pytest
import regex

import fastcount as fc
from support.reference import decode_documents
from support.tokenizers import create_encoder, decode_encoded_text, encode_stream, split_words

pytestmark = pytest.mark.usefixtures("working_directory")


def keep_whole(text):
    return [text]


@pytest.mark.parametrize(
    "marked_text",
    [
        "One ends. |Two ends! |three ends? |Four",
        "A line\nbreak is none.\n|A heading\n \n|and a paragraph\r\n\r\n|last",
        "Pi is 3.14 here. |See example.com or page?id=3 and end.Next too",
        "J. R. Tolkien met É. Zola in the U.S. Army, e.g. London. |So it was",
        "Mr. and Mrs. Smith saw Dr. No. |I DON'T. |Plan b. |It cost 5. |6 remain",
        "It was approx. ten, etc. (and more), etc., Yes. |Wait... what?! |Yes",
        'He said "Stop." |"Go!" she said. |(It ends.) |¿Qué? |«Да.» |Нет. ёж',
        "我来了。|他说：“好！”|“是吗？”|３．１４です。|終わり",
        "यह है। |वह है। |كيف حالك؟ |بخير",
        "spaced ends . |Doubled ? ? |Last\u2029|One",
    ],
)
def test_sentence_ends(marked_text):
    text, sentences = marked_text.replace("|", ""), marked_text.split("|")
    whole = [[sentence.strip()] for sentence in sentences]
    assert encode_stream(text, documents="sentence", tokenizer=keep_whole) == whole
    if "３" not in text:
        assert encode_stream(text, documents="sentence") == list(map(split_words, sentences))


def test_every_unicode_terminator_ends_a_sentence():
    characters = "".join(map(chr, range(sys.maxunicode + 1)))
    terminators = [
        character
        for character in regex.findall(r"\p{Sentence_Terminal}", characters)
        if unicodedata.category(character) != "Cn"  # newer than this Python's Unicode data
    ]
    text = "".join(f"One two{terminator} " for terminator in terminators)
    assert encode_stream(text, documents="sentence") == [["one", "two"]] * len(terminators)


@pytest.mark.parametrize("tokenizer", ["words", "whitespace", keep_whole])
@pytest.mark.parametrize("seed", range(3))
def test_chunks_never_change_the_sentences(tokenizer, seed, rng):
    fragments = [*'aBé字。」..!?")(,7', "Mr", "word", "Word", "\n", "\r\n", *"    "]
    text = "".join(rng.choice(fragments[:16] if seed == 0 else fragments, 6000))
    expected = encode_stream(text, documents="sentence", tokenizer=tokenizer)
    options = {"documents": "sentence", "tokenizer": tokenizer, "memory": "20KB"}
    assert encode_stream(text, 53, **options) == expected


def test_rows_and_token_lists():
    documents = ["Ends with J.", "and. Then", "", ["It", "ends", ".", "So", "on"], ["x"]]
    encoded = create_encoder("whitespace", "sentence").encode_documents(documents)
    assert decode_encoded_text(encoded) == [
        ["Ends", "with", "J."],
        ["and."],
        ["Then"],
        ["It", "ends", "."],
        ["So", "on"],
        ["x"],
    ]


def test_files_tables_and_objects(run_cli):
    text, expected = "Red fox. Blue jay!", [["red", "fox"], ["blue", "jay"]]
    Path("text.txt").write_text(text)
    Path("table.csv").write_text(f"id,text\n1,{text}\n")
    run_cli("encode text.txt --documents sentence -o text.fc")
    assert decode_documents(fc.read("text.fc")) == expected
    assert decode_documents(fc.read("table.csv", documents="sentence")) == expected
    assert decode_documents(fc.Corpus.from_documents([text], documents="sentence")) == expected
