"""Stop lists, maps and vocabulary files in the layouts in which people save them."""

import json
from pathlib import Path

import pytest
import tokenizers

import fastcount as fc
from fastcount.text.list_files import read_replacement_map, read_stop_list
from support.reference import decode_documents

pytestmark = pytest.mark.usefixtures("working_directory")


def write_file(content, name="list.txt"):
    path = Path(name)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "she\ncan't\nthe\n"),
        ("list.txt", "\ufeff she \r\n\r\ncan't\t\r\nthe"),
        ("list.txt", " | green\n |\nshe   | third person: red\ncan't | x\nthe\n"),
        ("list.txt", "# green\n#\nshe # red\ncan't // blue\nthe\n"),
        ("list.txt", "she can't\nthe"),
        ("list.txt", "she, can't,the,"),
        ("list.txt", "she;can't;the"),
        ("list.txt", "she\tcan't\tthe"),
        ("list.txt", '"she", "can\'t", "the"'),
        ("list.txt", "- she\n- can't\n- the"),
        ("list.txt", "1. she\n2. can't\n3. the"),
        ("list.txt", "['she', \"can't\", 'the']"),
        ("list.py", "STOP_WORDS = {\n  'she',\n  'can\\'t',\n  'the',\n}\n"),
        ("list.json", '[\n"she",\n"can\\u0027t", "the"]'),
        ("list.csv", 'Word\n"she"\n"can\'t"\n"the"\n'),
    ],
)
def test_stop_list_layouts(name, content, run_cli):
    path = write_file(content, name)
    assert read_stop_list(path) == ["she", "can't", "the"]
    write_file("She can’t see the green word red", "text.txt")
    run_cli(f"encode text.txt --stopwords {name} --prune-mode delete -o text.fc")
    pruned = fc.read("text.txt").prune(stopwords=name, mode="delete")
    expected = [["see", "green", "word", "red"]]
    assert decode_documents(pruned) == decode_documents(fc.read("text.fc")) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"en": ["the"]}', "not an array of words"),
        ("<list>\n<word>the</word>\n</list>", "line 2: .* not a list of words"),
        ("stopwords:\n  - the", "line 1: .* not a list of words"),
        ('stop <- c("the", "of")', "not a list of words"),
        ("the|of|and", "not a list of words"),
        ("she/the/go\nwe", "not a list of words"),
        ("the\t120\nof\t80\n", "a table of 2 columns"),
        ("word,lexicon\nthe,SMART\nof,SMART", "a table of 2 columns"),
        ('"","x"\n"1","the"\n"2","of"', "a table of 2 columns"),
        ("My stop list\n\nthe\nof", "may be a title"),
        ("the\nof".encode("utf-16"), "not UTF-8"),
        ("the\nof".encode("utf-16-le"), "NUL bytes"),
    ],
)
def test_other_stop_list_layouts_are_refused(content, message):
    with pytest.raises(ValueError, match=message):
        read_stop_list(write_file(content))


def test_a_line_that_is_a_token_is_kept_whole():
    tokens = ["|", "#", ",", "#tag", "the,", "new york", "a=b"]
    assert read_stop_list(write_file("\n".join(tokens)), tokens) == tokens
    assert read_stop_list(write_file("|\n| comment\n1,000\n</s>"), tokens) == ["1,000", "</s>"]


@pytest.mark.parametrize(
    "content",
    [
        "walked\twalk\nmice\tmouse\n",
        "\ufeff# comment\r\nwalked \t walk\t\r\n\r\nmice\tmouse\r\nmice\tmouse",
        "walked walk\nmice   mouse",
        'walked,walk\n"mice", "mouse"',
        "walked;walk\nmice; mouse",
    ],
)
def test_map_layouts(content):
    assert read_replacement_map(write_file(content)) == {"walked": "walk", "mice": "mouse"}


def test_invalid_maps_are_refused(run_cli):
    write_file("walk walked walks", "text.txt")
    path = write_file("walk\twalked\nwalk\twalks\n")
    with pytest.raises(ValueError, match=r"lines 1 and 2: 'walk' .* columns are swapped"):
        fc.read("text.txt").map(path)
    assert "columns are swapped" in run_cli("top text.txt --map list.txt", status=1).stderr
    for content in ("a\tb\nc\td\te", "a\tb\nc"):
        with pytest.raises(ValueError, match="line 2: expected a word, a tab"):
            read_replacement_map(write_file(content))
    with pytest.raises(ValueError, match="line 1: expected a word, a tab"):
        read_replacement_map(write_file("Lemma list\n\na\tb"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("vocab.txt", "\ufeffa\r\nb\r\nc\r\n\r\n"),
        ("vocab.txt", "a \nb\t\nc"),
        ("vocab.json", '\ufeff{"c": 2, "a": 0, "b": 1}'),
        ("vocab.json", '["a", "b", "c"]'),
        ("tokenizer.json", '{"model": {"vocab": [["a", 0], ["b", -1.5], ["c", -2]]}}'),
    ],
)
def test_vocabulary_files(name, content):
    assert fc.Corpus([0], vocabulary=write_file(content, name)).vocabulary == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("vocab.txt", "the 120\nof 80\nand 7\n", "a word and a number on each line"),
        ("vocab.txt", "a\nb\na", "'a' twice, as IDs 0 and 2"),
        ("vocab.json", '{"a": 0, "b": 0}', "ID 0 to both 'a' and 'b'"),
        ("vocab.json", '{"a": 0, "b": 99999999}', "IDs may be unused"),
        ("vocab.json", '{"a": 0', "not valid JSON"),
        ("vocab.json", '{"model": {"vocab": 3}}', "not a tokenizer.json"),
        ("vocab.json", '{"model": {"vocab": {}}, "added_tokens": [1]}', "not a tokenizer.json"),
    ],
)
def test_invalid_vocabulary_files_are_refused(name, content, message):
    with pytest.raises(ValueError, match=message):
        fc.Corpus([0], vocabulary=write_file(content, name))


def test_added_tokens_have_the_ids_that_the_library_gives_them(run_cli):
    model = {"type": "WordLevel", "vocab": {"[UNK]": 0, "a": 1, "b": 2}, "unk_token": "[UNK]"}
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps({"version": "1.0", "model": model}))
    tokenizer.add_tokens(["new", "a", "newer"])
    tokenizer.add_special_tokens(["[UNK]", "<s>"])
    tokenizer.save("tokenizer.json")
    expected = tokenizers.Tokenizer.from_file("tokenizer.json").compile().get_vocab()
    vocabulary = fc.Corpus([0], vocabulary="tokenizer.json").vocabulary
    assert {word: word_id for word_id, word in enumerate(vocabulary)} == expected
    write_file(bytes([1, expected["newer"]]), "ids.bin")
    rows = run_cli("count ids.bin --dtype uint8 --vocabulary tokenizer.json").rows
    assert [(row["w1"], row["w2"]) for row in rows] == [("a", "newer")]
