"""The tokens that each tokenizer gives."""

import json
import sys
import unicodedata
from pathlib import Path

import pytest

import fastcount as fc
from fastcount.text.tokenizer_config import TokenizerConfig
from support.reference import decode_documents
from support.tokenizers import encode_stream, split_words, split_words_by_rules_1

pytestmark = pytest.mark.usefixtures("working_directory")

FRAGMENTS = [
    *"aBxéÉяЁΣİßﬁ２字かカדר71٣''’..,,\"·״׳×-。—😀    \n",
    *(
        "e\u0301",
        "\u0301",
        "\u200d",
        "か\u3099",
        "x\u00ad",
        "longer_token",
        "Достопримечательность",
    ),
]


def read_text(text, **options):
    Path("text.txt").write_text(text, encoding="utf-8", newline="")
    return decode_documents(fc.read("text.txt", **options))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t stop—it's 'well-known', snake_case!", "don't stop it's well known snake case"),
        (
            unicodedata.normalize("NFD", "Příliš ŽLUŤOUČKÝ kůň 한국 が"),
            "příliš žluťoučký kůň 한국 が",
        ),
        ("हिन्दी भाषा। क्\u200dष", "हिन्दी भाषा क्\u200dष"),
        ("اللُّغَةُ العربية، می\u200cخواهم ٣٤ ٣٫٤", "اللُّغَةُ العربية می\u200cخواهم ٣٤ ٣٫٤"),
        ("我爱北京。ひらカタカナ、GPT4模型", "我 爱 北 京 ひ ら カタカナ gpt4 模 型"),
        ("co\u00adoperate\u00a0ΟΔΟΣ 😀 \u0301x dogs' o''clock", "cooperate οδος x dogs o clock"),
        ("İki iki I\u0307KI", "iki iki iki"),
        (
            "ﬁsh fish Ｆｉｓｈ 𝐅𝐢𝐬𝐡 ⓕⓘⓢⓗ ３．１４ x² ｶﾞｽ ⼈",
            "fish fish fish fish fish 3.14 x2 ガス 人",
        ),
        ("1½ Acme™ น้ำ ㅋㅠ", "1½ acme น้ำ ㅋㅠ"),
        ("novel·la coŀlegi a · b 2·3", "novel·la col·legi a b 2 3"),
        ('ד"ר ג׳ירפה צה״ל "שלום" a"b', 'ד"ר ג׳ירפה צה״ל שלום a b'),
        ("3.14, 1,000,000.5 U.S. e.g., т.е. 1.a a,b", "3.14 1,000,000.5 u.s e.g т.е 1 a a b"),
        ("end.Next U.S.Army Ph.D it's.I 3. 4", "end next u.s army ph d it's i 3 4"),
    ],
)
def test_words_tokenizer(text, expected):
    from_memory = decode_documents(fc.Corpus.from_documents([text]))
    assert read_text(text) == from_memory == [expected.split()]


def test_words_tokenizer_on_the_command_line(run_cli):
    Path("text.txt").write_text("İki iki ﬁsh fish 1,000 U.S. novel·la", encoding="utf-8")
    run_cli("encode text.txt -o text.fc")
    assert list(fc.read("text.fc").vocabulary) == ["fish", "iki", "1,000", "novel·la", "u.s"]


def test_case_and_whitespace():
    assert read_text("The İnd ﬁn.", lowercase=False) == [["The", "İnd", "fin"]]
    assert read_text("The\tEnd.\va\u00a0b", tokenizer="whitespace") == [["The", "End.", "a\u00a0b"]]


@pytest.mark.parametrize("seed", range(6))
def test_words_match_the_regular_expression(seed, rng):
    fragments = FRAGMENTS if seed % 3 else [part for part in FRAGMENTS if not part.isspace()]
    text = "".join(rng.choice(fragments, 12_000))
    lowercase = seed != 1
    expected = [split_words(text, lowercase)]
    assert encode_stream(text, lowercase=lowercase) == expected
    assert encode_stream(text, 97, lowercase=lowercase, memory="500KB") == expected


@pytest.mark.parametrize("seed", range(3))
def test_rules_1_are_those_of_old_files(seed, rng):
    # Rules 1 lower-cased whole lines, so the form of a lone sigma depended on the previous word.
    text = "".join(rng.choice(FRAGMENTS, 6000)).replace("Σ", "")
    assert encode_stream(text, tokenizer=TokenizerConfig.from_label("words")) == [
        split_words_by_rules_1(text)
    ]


@pytest.mark.slow
def test_every_character_has_the_class_of_its_unicode_properties():
    characters = [chr(code_point) for code_point in range(1, sys.maxunicode + 1)]
    stable = [
        character
        for character in characters
        if unicodedata.category(character) not in ("Cs", "Cn", "Co")
        and unicodedata.is_normalized("NFKC", character)
        and character not in "\u2027\u066b\u066c"
    ]
    text = " ".join(f"ab{character}cd {character}" for character in stable)
    assert encode_stream(text) == [split_words(text)]


def test_config_labels_round_trip():
    for label in ("words", "words, cased", "words v2", "words v2, cased", "whitespace", "split()"):
        assert TokenizerConfig.from_label(label).to_label() == label
    current = TokenizerConfig.from_arguments("words", lowercase=True)
    assert (str(current), current.to_label()) == ("words", "words v2")


def test_function_gets_whole_documents():
    text = "a b\r\nc\r\n\r\n d\r\n"
    documents = read_text(text, tokenizer=lambda document: [document], documents="paragraph")
    assert documents == [["a b\nc"], [" d"]]
    with pytest.raises(TypeError, match="must return a list of str, not str"):
        read_text(text, tokenizer=str.lower)


def test_tokenizer_file_keeps_its_ids_and_never_truncates():
    model = {"type": "WordLevel", "vocab": {"[UNK]": 0, "b": 1, "a": 3}, "unk_token": "[UNK]"}
    truncation = {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0}
    settings = {
        "version": "1.0",
        "model": model,
        "pre_tokenizer": {"type": "Whitespace"},
        "truncation": truncation,
    }
    Path("tokenizer.json").write_text(json.dumps(settings))
    assert read_text("a a b c", tokenizer="tokenizer.json") == [["a", "a", "b", "[UNK]"]]
    assert fc.read("text.txt", tokenizer="tokenizer.json").to_numpy().tolist() == [3, 3, 1, 0]
    with pytest.raises(ValueError, match="not a Hugging Face tokenizer"):
        fc.read("text.txt", tokenizer="text.txt")
    with pytest.raises(ValueError, match="unknown tokenizer 'word'"):
        fc.read("text.txt", tokenizer="word")


@pytest.mark.hub
def test_gpt2():
    from huggingface_hub import hf_hub_download

    path = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    assert read_text("Hello world", tokenizer=path) == [["Hello", "Ġworld"]]
    assert fc.read("text.txt", tokenizer=path).to_numpy().tolist() == [15496, 995]
    assert fc.Corpus([50256], vocabulary=path).vocabulary[50256] == "<|endoftext|>"
