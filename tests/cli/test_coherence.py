from pathlib import Path

import numpy as np
import pytest

import fastcount as fc

DOCUMENTS = ["New York is a city", "a cat and a dog", "the dog left the city"]
TOPICS = [["new york", "city", "subway"], ["cat", "dog"], ["cat", "yak", "gnu"]]


@pytest.fixture(autouse=True)
def write_inputs(working_directory):
    Path("text.txt").write_text("\n".join(DOCUMENTS))
    Path("topics.txt").write_text("\n".join(map(", ".join, TOPICS)))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--measure u_mass", {"measure": "u_mass"}),
        ("--measure c_v --window-size 3", {"measure": "c_v", "window_size": 3}),
    ],
)
def test_scores_equal_those_of_the_api(flags, options, run_cli):
    result = run_cli(f"coherence text.txt --documents line --topics topics.txt {flags}")
    expected = fc.compute_coherence(fc.Corpus.from_documents(DOCUMENTS), TOPICS, **options)
    scores = [float(row["coherence"]) if row["coherence"] else None for row in result.rows]
    assert scores == pytest.approx(expected["coherence"].to_pylist())
    assert "subway" in result.rows[0]["missing_words"]
    assert "2 of 3 topics" in result.stderr


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.jsonl", "out.parquet", "out.arrow"])
def test_every_format_holds_the_missing_words(name, run_cli):
    run_cli(f"coherence text.txt --topics topics.txt -o {name}")
    assert b"subway" in Path(name).read_bytes()


def test_topics_of_ids(run_cli):
    np.save("ids.npy", np.array([3, 4, 3, 5]))
    Path("ids.txt").write_text("3 4\n")
    (row,) = run_cli("coherence ids.npy --topics ids.txt").rows
    assert float(row["coherence"]) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--topics absent.txt", "absent.txt"),
        ("--topics topics.txt --measure cv", "choose from"),
        ("--topics topics.txt --window-size 1", "at least 2"),
        ("--topics topics.csv -o topics.csv", "input"),
    ],
)
def test_mistakes_are_reported_before_reading(flags, message, run_cli):
    Path("topics.csv").write_text("cat,dog\n")
    stderr = run_cli(f"coherence text.txt {flags}", status=1).stderr
    assert message in stderr
    assert "Read " not in stderr
