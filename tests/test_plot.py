import pyarrow as pa
import pytest

import fastcount as fc
from support import reference


def test_profile_shows_the_excess(working_directory):
    table = fc.profile(reference.generate_text_corpus(), [1, 2, 4])
    line = fc.plot.profile(table, "a.png").axes[0].lines[0]
    assert line.get_ydata().tolist() == table["mi_excess"].to_pylist()
    assert (working_directory / "a.png").read_bytes().startswith(b"\x89PNG")


def test_decay_shows_words_as_text(working_directory):
    corpus = reference.generate_text_corpus().map({"w1": r"$\frac$"})
    figure = fc.plot.trigger_decay(fc.trigger_decay(corpus, r"$\frac$", "w2"), "a.svg")
    assert r"$\frac$" in figure.axes[0].get_title()


def test_ngram_entropy_shows_both_entropies():
    table = fc.compute_ngram_entropy(reference.generate_text_corpus(), max_order=3)
    held_out_line, training_line = fc.plot.ngram_entropy(table).axes[0].lines
    assert held_out_line.get_ydata().tolist() == table["held_out_cross_entropy"].to_pylist()
    assert training_line.get_ydata().tolist() == table["conditional_entropy"].to_pylist()


def test_strategies_labels_a_missing_measurement():
    row = {"strategy": "rows", "auto": "yes", "pairs_per_second": 9e7, "peak_memory_mb": None}
    figure = fc.plot.strategies(pa.Table.from_pylist([row]))
    assert [axes.texts[0].get_text() for axes in figure.axes] == ["90", "not measured"]


def test_mistakes_name_the_remedy(working_directory):
    table = fc.profile(reference.generate_text_corpus(), [1, 2])
    with pytest.raises(ValueError, match=r"pass the result of fc\.compute_ngram_entropy"):
        fc.plot.ngram_entropy(table)
    with pytest.raises(TypeError, match="not dict"):
        fc.plot.profile(table.to_pydict())
    with pytest.raises(ValueError, match=r"use \.png, \.svg, \.pdf"):
        fc.plot.profile(table, "a.gif")
