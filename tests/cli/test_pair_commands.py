"""Typed words, word filters, counting modes and saved tables, through the command line."""

from pathlib import Path

import numpy as np
import pytest

import fastcount as fc

TEXT = "We can’t go. We can’t stay in the United States.\nThe states united, and rare words left.\n"


@pytest.fixture(autouse=True)
def corpus(working_directory):
    Path("a.txt").write_text(TEXT, "utf-8")
    return fc.read("a.txt")


@pytest.fixture(params=["a.txt", "a.fc", "a.parquet"])
def source(request, corpus):
    """The same text, as a file, a saved corpus and a saved table."""
    corpus.save("a.fc")
    fc.count(corpus).save("a.parquet")
    return request.param


@pytest.mark.parametrize("word", ["can't", "can’t", "CAN’T"])
def test_typed_words(run_cli, source, word):
    rows = run_cli(f'top {source} --word "{word}"').rows
    assert {(row["w1"], row["w2"]) for row in rows} == {("can't", "go"), ("can't", "stay")}


def test_stop_words_hide_pairs(run_cli, source):
    Path("stop.txt").write_text("We\ncan’t\n", "utf-8")
    rows = run_cli(f"top {source}").rows
    expected = [row for row in rows if not {row["w1"], row["w2"]} & {"we", "can't"}]
    assert run_cli(f"top {source} --stopwords stop.txt").rows == expected != rows


@pytest.mark.parametrize("flag", ["--min-word-count 2", "--max-words 5"])
def test_frequency_filters_hide_pairs(run_cli, source, flag):
    frequent = {"we", "can't", "the", "united", "states"}
    rows = run_cli(f"top {source} --by pmi").rows
    expected = [row for row in rows if {row["w1"], row["w2"]} <= frequent]
    assert run_cli(f"top {source} --by pmi {flag}").rows == expected != []


def test_prune_mode_changes_the_scores(run_cli, corpus):
    expected = fc.count(corpus.prune(2)).top(by="pmi", measures="pmi").to_pylist()
    assert run_cli("top a.txt --by pmi -m pmi --min-word-count 2 --prune-mode gap").rows == expected


def test_both_sides_of_a_map_take_the_spelling_of_the_corpus(run_cli):
    Path("map.tsv").write_text("Bäume\tBaum\n", "utf-8")
    rows = run_cli("count - --map map.tsv", stdin="Baum Bäume").rows
    assert rows == [{"w1": "baum", "w2": "baum", "count": 1}]
    Path("map.tsv").write_text("walk\twalked\nwalk\twalks\n")
    assert "swap" in run_cli("count a.txt --map map.tsv", status=1).stderr


def test_subwords_are_readable_on_a_terminal_and_exact_in_a_pipe(run_cli):
    Path("words.txt").write_text("the\nĠthe\nĠclass\nĠcafÃ©\n", "utf-8")
    np.save("ids.npy", np.array([0, 2, 3, 1, 2, 3], np.uint16))
    source = "ids.npy --vocabulary words.txt"
    assert run_cli(f"top {source} --word ' class'").rows[0]["w2"] == "ĠcafÃ©"
    for command in ("top", "count", "collocates --word ' class' --left 0 --right 1 --min-count 1"):
        assert "␣café" in run_cli(f"{command} {source}", terminal_width=80).stdout
    screen = run_cli(f"concordance {source} --word ' class'", terminal_width=80).stdout
    assert "café the class café" in screen
    Path("stop.txt").write_text("the\n")
    assert [row["w1"] for row in run_cli(f"top {source} --stopwords stop.txt").rows] == ["Ġclass"]


def test_held_out_text_gets_the_saved_tokenizer(run_cli):
    Path("a.txt").write_text(TEXT * 5, "utf-8")
    run_cli("encode a.txt --tokenizer whitespace -o a.fc")
    corpus = fc.read("a.fc")
    assert run_cli("entropy a.fc --test a.txt").rows == fc.cross_entropy(corpus, corpus).to_pylist()
    result = run_cli("lm train a.fc --dev a.txt --no-maxent -o a.fclm")
    assert result.stderr.count("(tokenizer: whitespace)") == 2
    assert "(tokenizer: whitespace)" in run_cli("lm score a.fclm a.txt").stderr


@pytest.mark.parametrize(
    "command",
    [
        "count a.fc --documents line",
        "count a.fc --no-lowercase",
        "top a.parquet --window 2",
        "top a.parquet --per-document",
        "top a.parquet --no-lowercase",
        "top a.parquet --tokenizer whitespace",
        "entropy a.parquet --stopwords a.txt",
        "count a.txt --per-document --boolean-window 3",
        "count a.txt --per-document -d 2",
        "count a.txt --boolean-window 3 --by-distance",
        "count a.txt --boolean-window 3 --word we",
        "entropy a.txt --plot a.png",
        "entropy a.txt --max-order 2 -d 2",
        "bench a.txt --strategy hash",
        "triggers a.txt --decay-by occurrences",
        "concordance a.txt --word we --left 2",
    ],
)
@pytest.mark.parametrize("source", ["a.fc"], indirect=True)
def test_a_flag_that_cannot_apply_is_refused(run_cli, source, command):
    result = run_cli(f"{command} -q", status=1)
    assert result.stdout == "" and result.stderr.startswith("error: ")


def test_a_flag_that_agrees_with_the_file_is_accepted(run_cli, source):
    rows = run_cli(f"top {source} -d 1 --tokenizer words --lowercase").rows
    assert rows == run_cli("top a.txt").rows


def test_no_rows(run_cli):
    assert run_cli("top a.txt -n 0 -q") == ("w1\tw2\tcount\tapmi\tpmi\tlocal_mi\n", "")
    assert len(run_cli("top a.txt -n 0", terminal_width=80).stdout.splitlines()) == 2


def test_unordered_pairs_are_explained(run_cli):
    assert "Pairs are unordered" in run_cli("top a.txt --window 5").stderr
    assert "unordered" not in run_cli("top a.txt -d 1..5").stderr


@pytest.mark.parametrize(
    ("text", "distances"), [("-3..2", [-3, -2, -1, 1, 2]), ("0..2", [1, 2]), ("-1..0,4", [-1, 4])]
)
def test_a_range_omits_distance_zero(run_cli, corpus, text, distances):
    expected = fc.count(corpus, distances).to_arrow().to_pylist()
    assert run_cli(f"count a.txt --distance={text}").rows == expected


def test_skipped_files_are_reported(run_cli):
    Path("a.txt~").write_text(TEXT, "utf-8")
    assert "skipped 1 file: a.txt~" in run_cli("count .").stderr


@pytest.mark.parametrize(
    ("flag", "count_table"),
    [
        ("--boolean-window 3", lambda corpus: fc.count_window_pairs(corpus, 3)),
        ("--per-document", lambda corpus: fc.count_document_pairs(corpus)),
    ],
)
def test_boolean_modes(run_cli, flag, count_table):
    pairs, source = count_table(fc.read("a.txt", documents="line")), "a.txt --documents line"
    assert run_cli(f"count {source} {flag} -m pmi").rows == pairs.to_arrow("pmi").to_pylist()
    expected = pairs.top(w1="we", measures="pmi").to_pylist()
    assert run_cli(f"top {source} {flag} --word We -m pmi").rows == expected != []
    run_cli(f"count {source} {flag} -o a.parquet")
    assert run_cli("top a.parquet --word we -m pmi").rows == expected
    assert run_cli("merge a.parquet a.parquet").rows == (pairs + pairs).to_arrow().to_pylist()
    assert "joint distribution" in run_cli("entropy a.parquet", status=1).stderr


@pytest.mark.parametrize("order", [1, 2, 3])
def test_saved_ngram_tables(run_cli, corpus, order):
    ngrams = fc.count_ngrams(corpus, order)
    ngrams.save("a.parquet")
    assert run_cli("top a.parquet -n 4 -m pmi").rows == ngrams.top(4, measures="pmi").to_pylist()
    assert run_cli("merge a.parquet a.parquet").rows == (ngrams + ngrams).to_arrow().to_pylist()
    total_count = sum(row["count"] for row in run_cli("top a.parquet a.parquet -n 99").rows)
    assert total_count == 2 * ngrams.total
    (row,) = run_cli("entropy a.parquet").rows
    expected = fc.compute_ngram_entropy(corpus, order).to_pylist()[-1]
    assert row["order"] == order and row == pytest.approx({name: expected[name] for name in row})


def test_entropy_by_order(run_cli, corpus):
    expected = fc.compute_ngram_entropy(corpus, 3, corpus, min_count=2).to_pylist()
    assert run_cli("entropy a.txt --max-order 3 --test a.txt --min-count 2").rows == expected
    run_cli("entropy a.txt --max-order 2 --plot order.svg")
    assert Path("order.svg").stat().st_size


def test_sentences_and_tagged_input(run_cli):
    rows = run_cli("count - --documents sentence", stdin="One two. Three four.").rows
    assert {(row["w1"], row["w2"]) for row in rows} == {("one", "two"), ("three", "four")}
    vertical = "<s>\nThe\tDET\tthe\nolder\tADJ\told\ndogs\tNOUN\tdog\n</s>\n"
    command = "count - --input-format vertical --attribute lemma --keep-tags NOUN,ADJ"
    assert run_cli(command, stdin=vertical).rows == [{"w1": "old", "w2": "dog", "count": 1}]


def test_flags_may_repeat_part_of_a_saved_mode(run_cli, corpus):
    fc.count(corpus, window=2, weights="harmonic").save("a.parquet")
    expected = run_cli("top a.parquet").stdout
    for flags in ("--window 2", "--weights harmonic", "--distance=-2..2 --weights harmonic"):
        assert run_cli(f"top a.parquet {flags}").stdout == expected
    for flags in ("--window 3", "--weights linear", "--per-document"):
        assert "already counted" in run_cli(f"top a.parquet {flags}", status=1).stderr


@pytest.mark.parametrize("command", ["top", "entropy", "merge"])
def test_glob_of_saved_tables(run_cli, corpus, command):
    for name in ("a.parquet", "b.parquet"):
        fc.count(corpus).save(name)
    expected = run_cli(f"{command} a.parquet b.parquet").stdout
    assert run_cli(f"{command} '*.parquet'").stdout == expected

    original = Path("b.parquet").read_bytes()
    run_cli(f"{command} '*.parquet' -o b.parquet", status=1)
    assert Path("b.parquet").read_bytes() == original
