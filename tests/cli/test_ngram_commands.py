from pathlib import Path

import pytest

import fastcount as fc

TEXT = "One of the best in New York\nOne of the worst in New York\n" * 3 + "One of a kind\n"


@pytest.fixture(autouse=True)
def text_files(working_directory):
    Path("a.txt").write_text(TEXT)
    Path("stop.txt").write_text("The\nof\nin\n")


def parse_rows(result):
    return [line.split("\t") for line in result.stdout.splitlines()]


def test_ngrams_writes_every_row(run_cli):
    expected = fc.count_ngrams(fc.read("a.txt"), offsets=(0, 1, 3), min_count=2)
    assert (
        len(parse_rows(run_cli("ngrams a.txt --offsets 0,1,3 --min-count 2"))) == len(expected) + 1
    )
    run_cli("ngrams a.txt --offsets 0,1,3 --min-count 2 -m pmi -o out.parquet")
    assert fc.load("out.parquet").to_arrow("pmi").equals(expected.to_arrow("pmi"))


def test_top_ranks_a_corpus_and_a_saved_table_alike(run_cli):
    assert parse_rows(run_cli("ngrams a.txt --order 1 --top 1 --documents line")) == [
        ["w1", "count", "document_count"],
        ["of", "7", "7"],
    ]
    run_cli("ngrams a.txt --order 3 -o saved.parquet")
    ranking = "--top 3 --by pmi --stopwords stop.txt"
    rows = parse_rows(run_cli(f"ngrams a.txt --order 3 {ranking}"))
    assert [row[:4] for row in rows[1:]] == [["new", "york", "one", "6"]]
    assert float(rows[1][4]) == pytest.approx(
        fc.load("saved.parquet").lookup(["new york one"], "pmi")["pmi"][0].as_py()
    )
    assert parse_rows(run_cli(f"ngrams saved.parquet {ranking}")) == rows
    assert "offsets 0,1,2" in run_cli("ngrams saved.parquet --order 2 --top 3", status=1).stderr


def test_word_filters_only_hide_rows_of_a_ranking(run_cli):
    all_rows = run_cli("ngrams a.txt --order 3 --top 99 --by pmi").rows
    shown_rows = run_cli("ngrams a.txt --order 3 --top 99 --by pmi --min-word-count 4").rows
    rare_words = {"best", "worst", "a", "kind"}
    assert shown_rows == [row for row in all_rows if rare_words.isdisjoint(row.values())] != []


def test_merge_adds_saved_ngrams(run_cli):
    run_cli("ngrams a.txt --order 3 -o a.parquet")
    run_cli("ngrams a.txt --order 3 -o b.arrow")
    run_cli("merge a.parquet b.arrow -m pmi -o sum.parquet")
    assert fc.load("sum.parquet")["one", "of", "the"] == 12


def test_empty_results_are_explained(run_cli):
    assert "--min-count" in run_cli("ngrams a.txt --order 3 --min-count 99").stderr
    assert "no document" in run_cli("ngrams a.txt --order 8 --documents line").stderr
    assert "--threshold" in run_cli("phrases a.txt --min-count 99").stderr


def test_phrases_are_listed_and_merged(run_cli):
    command = "phrases a.txt --documents line --stopwords stop.txt --merged-output"
    assert [row[:3] for row in parse_rows(run_cli(f"{command} merged.txt"))] == [
        ["w1", "w2", "count"],
        ["new", "york", "6"],
    ]
    expected = TEXT.lower().replace("new york", "new_york")
    assert Path("merged.txt").read_text() == expected
    run_cli(f"{command} merged.fc --delimiter + -o phrases.csv")
    assert fc.count(fc.read("merged.fc"))["in", "new+york"] == 6


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ngrams a.txt", "--order 3"),
        ("ngrams missing.txt --order 9", "from 1 to 8"),
        ("ngrams missing.txt --offsets 0,3,1", "strictly increasing"),
        ("ngrams missing.txt --offsets 0-3", "separated by commas"),
        ("ngrams missing.txt --order 3 --by pmi", "add --top"),
        ("ngrams missing.txt --order 3 -m apmi", "unknown measure"),
        ("ngrams missing.txt --order 3 --scheduler local", "-o"),
        ("phrases missing.txt --threshold 10", "--scoring mikolov"),
        ("phrases missing.txt --merged-output merged.csv", ".fc or .txt"),
        ("phrases missing.txt --delimiter +", "only to --merged-output"),
        ("phrases a.txt --merged-output a.txt", "input"),
        ("phrases *.txt --merged-output a.txt", "input"),
        ("phrases a.txt --merged-output merged.txt --delimiter ' '", "white space"),
    ],
)
def test_mistakes_are_refused_and_lose_nothing(run_cli, command, message):
    assert message in run_cli(command, status=1).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["a.txt", "stop.txt"]
    assert Path("a.txt").read_text() == TEXT
