"""Tables on terminals and in notebooks."""

import re
from xml.etree import ElementTree

import pyarrow as pa
import pytest

import fastcount as fc
from fastcount.formats import html, terminal
from fastcount.formats.display import format_value, measure_width, truncate_end, truncate_start

# The widths are those of the C library's wcswidth.
TEXT_WIDTHS = {
    "tea": 3,
    "東京大学": 8,
    "re\u0301sume\u0301": 6,
    "हिन्दी": 5,
    "\u1112\u1161\u11ab": 2,
    "🍵": 2,
    "می\u200cخواهم": 7,
}


@pytest.fixture
def print_lines(capsys, monkeypatch):
    def print_and_capture(table, width):
        monkeypatch.setenv("COLUMNS", str(width))
        terminal.print_table(table)
        return capsys.readouterr().out.splitlines()

    return print_and_capture


def test_widths():
    assert {text: measure_width(text) for text in TEXT_WIDTHS} == TEXT_WIDTHS


def test_truncation_keeps_characters_whole():
    assert truncate_end("東京大学", 6) == "東京…"
    assert truncate_start("東京大学", 6) == "…大学"
    assert truncate_end("e\u0301" * 5, 3) == "e\u0301e\u0301…"
    assert truncate_start("e\u0301" * 5, 3) == "…e\u0301e\u0301"


@pytest.mark.parametrize("width", [40, 60, 80, 200])
def test_numbers_are_never_wrapped_or_cut(print_lines, width):
    numbers = {
        name: [1234567.8 * (index + 1)]
        for index, name in enumerate(
            ["log_likelihood", "chi_squared", "t_score", "conditional_probability", "pmi"]
        )
    }
    table = pa.table({"w1": ["x" * 60], "w2": ["東京" * 20], "count": [10**12], **numbers})
    lines = print_lines(table, width)
    assert max(map(measure_width, lines)) <= width
    fields = " ".join(lines).split()
    for (value,) in [[10**12], *numbers.values()]:
        assert fields.count(format_value(value)) == 1


def test_headers_wrap_before_a_table_is_split(print_lines):
    table = pa.table({"w1": ["a"], "left_count": [1], "right_count": [None]})
    assert print_lines(table, 20) == [
        "    left_  right_",
        "w1  count   count",
        "──  ─────  ──────",
        "a       1       -",
    ]


def test_ids_and_lists(print_lines):
    table = pa.table({"w1": [50256], "count": [50256], "missing_words": [["a", "\x1b"]]})
    assert print_lines(table, 80)[2].split() == ["50256", "50,256", "a,", r"\x1b"]


@pytest.mark.parametrize("width", [30, 61, 80])
def test_concordance_nodes_line_up(print_lines, width):
    documents = [[word] * 9 + ["NODE"] + [word] * 9 for word in [*TEXT_WIDTHS, "\x1b[2J\u202e"]]
    table = fc.build_concordance(fc.Corpus.from_documents([*documents, ["NODE"]]), "NODE")
    lines = print_lines(table, width)[2:]
    assert len(lines) == len(table)
    assert len({measure_width(line[: line.index("NODE")]) for line in lines}) == 1
    assert max(map(measure_width, lines)) <= width
    assert not re.search("[\x1b\u202e]", "".join(lines))


def test_html_previews_contain_only_text():
    markup = "<script>&\"'$x$"
    previews = [
        html.render_table_preview(markup, pa.table({markup: [markup]}), 5),
        html.render_text_preview(markup, [[markup]]),
    ]
    for preview in previews:
        root = ElementTree.fromstring(preview)
        assert "mathjax_ignore" in root.get("class") and root.find(".//script") is None
        assert root.find("p").text == root.findall(".//td")[-1].text == markup
    assert "first 1 of 5 rows" in previews[0]
