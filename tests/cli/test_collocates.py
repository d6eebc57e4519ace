"""The `collocates` and `concordance` commands."""

from pathlib import Path

import pyarrow.csv
import pytest

import fastcount as fc

BOLD = "\x1b[1m"


@pytest.fixture(autouse=True)
def corpus(working_directory):
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("The middle class is the upper class. " * 3 + "far " * 40)
    Path("texts/b.txt").write_text("In a middle class home, the classes met. " + "far " * 40)
    return fc.read("texts")


def test_collocates_equal_the_python_result(run_cli, corpus):
    result = run_cli(
        "collocates texts --word class --word classes --left 2 --right 3 --by pmi -n 3 "
        "--min-count 2 --min-document-count 2 -m t_score --by-position"
    )
    expected = fc.find_collocates(
        corpus, ["class", "classes"], 2, 3, "pmi", 3, 2, 2, measures="t_score", by_position=True
    )
    assert len(expected) and result.rows == expected.to_pylist()
    assert "Found 8 occurrences of 'class' or 'classes'" in result.stderr


def test_word_filters_only_hide_collocates(run_cli):
    Path("stop.txt").write_text("The\n")
    rows = run_cli("collocates texts --word class").rows
    filtered = run_cli("collocates texts --word class --stopwords stop.txt --min-word-count 4").rows
    assert filtered == [row for row in rows if row["collocate"] == "middle"] != []


def test_concordance_says_when_there_are_more_lines(run_cli, corpus):
    result = run_cli("concordance texts --word class --near middle --left 1 --right 0 -n 3")
    expected = fc.build_concordance(corpus, "class", "middle", 1, 0)
    assert result.rows == expected[:3].to_pylist()
    assert "more than 3 lines" in result.stderr
    assert "more than" not in run_cli("concordance texts --word class -n 7").stderr
    run_cli("concordance texts --word far --all -o lines.csv")
    assert len(pyarrow.csv.read_csv("lines.csv")) == 80


def test_nodes_line_up_and_stand_out(run_cli, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen = run_cli("concordance texts --word 'class*'", terminal_width=60).stdout
    lines = screen.splitlines()[2:]
    assert len(lines) == 8 and len({line.index(BOLD + "class") for line in lines}) == 1
    assert [line.split()[0] for line in lines] == ["a.txt"] * 6 + ["b.txt"] * 2


@pytest.mark.parametrize("command", ["collocates", "concordance"])
def test_a_node_that_does_not_occur(run_cli, command):
    assert "did you mean 'middle'" in run_cli(f"{command} texts --word midle", status=1).stderr
    result = run_cli(f"{command} texts --word 'class middle'")
    assert result.rows == [] and "occurrence" in result.stderr
