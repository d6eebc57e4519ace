import os
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import fastcount as fc
from support import reference
from support.command_line import run_command
from support.reference import to_count_dict


@pytest.fixture(autouse=True)
def corpus(working_directory):
    Path("a.txt").write_text(
        "\n".join(map(" ".join, reference.decode_documents(reference.generate_text_corpus())))
    )
    return fc.read("a.txt")


def test_demo():
    output = run_command("demo").stdout
    assert all(word in output for word in ("apmi", "h_w2_given_w1", "mi_excess", "gain", "trigger"))


def test_encode_count_merge_and_read_back(corpus):
    assert (
        "4,800 tokens, 60 types, 1 document (tokenizer: words)"
        in run_command("encode a.txt -o a.fc").stderr
    )
    pairs = fc.count(corpus, [-2, -1, 1, 2, 3])
    assert (
        run_command("count a.fc --distance=-2..-1,1-3 -m pmi").rows
        == pairs.to_arrow("pmi").to_pylist()
    )
    run_command("count a.fc --distance=-2..-1,1-3 -o a.parquet")
    run_command("merge a.parquet a.parquet -o twice.arrow --memory 50KB")
    assert to_count_dict(fc.load("twice.arrow")) == to_count_dict(pairs + pairs)
    assert run_command("entropy a.parquet").rows == [vars(pairs.summary())]
    assert [row["apmi"] for row in run_command("top a.parquet -n 3").rows] == pairs.top(3)[
        "apmi"
    ].to_pylist()


def test_top_hides_stop_words_without_changing_scores(corpus):
    Path("stop.txt").write_text("W0\nw2\n")
    expected = fc.count(corpus, window=5).top(
        4, "log_dice", w1="w1", exclude=["w0", "w2"], measures="pmi"
    )
    assert (
        run_command(
            "top a.txt --window 5 --word w1 --by log_dice --stopwords stop.txt -n 4 -m pmi"
        ).rows
        == expected.to_pylist()
    )


def test_changing_words():
    Path("lemmas.tsv").write_text("Went\tgo\n")
    command = (
        "count - --map lemmas.tsv --min-word-count 2 --prune-mode "
        "delete --window 1 --weights linear"
    )
    assert run_command(command, stdin="go far, went").rows == [{"w1": "go", "w2": "go", "count": 2}]


def test_table_on_standard_input_and_ids():
    assert run_command("count - --column text", stdin="id,text\n1,a b\n").rows == [
        {"w1": "a", "w2": "b", "count": 1}
    ]
    np.uint16([5, 6, 9, 5, 7]).tofile("a.bin")
    assert [
        row["w2"] for row in run_command("count a.bin --dtype uint16 --eos 9 --word 5").rows
    ] == [6, 7]


def test_by_distance_and_glove(corpus):
    run_command("count a.txt -d 1,3 --by-distance -o a.parquet")
    assert to_count_dict(
        pq.read_table("a.parquet", filters=[("distance", "=", 3)])
    ) == to_count_dict(fc.count(corpus, 3))
    run_command("count a.txt --window 5 --weights harmonic --format glove -o g.bin")
    assert os.path.getsize("g.bin") == 16 * len(fc.count(corpus, window=5))
    assert Path("g.vocab.txt").read_text().startswith(f"w0 {corpus.frequencies[0]}\n")


def test_studies(corpus):
    assert (
        run_command("profile a.txt --log-spaced 4 --edges pad --plot p.png").rows
        == fc.profile(corpus, [1, 2, 4], edges="pad").to_pylist()
    )
    assert (
        run_command("entropy a.txt --test a.txt -d 1,2").rows
        == fc.cross_entropy(corpus, corpus, [1, 2]).to_pylist()
    )
    assert (
        run_command("triggers a.txt --word w7 --history 50 --plot t.png").rows
        == fc.triggers(corpus, 50, targets="w7").to_pylist()
    )
    decay = [row["count"] for row in run_command("triggers a.txt --word w7 --decay w8").rows]
    assert decay == fc.trigger_decay(corpus, "w8", "w7")["count"].to_pylist()
    assert Path("p.png").exists() and Path("t.png").exists()


@pytest.mark.slow
def test_local_cluster(corpus):
    run_command("count a.txt -d 1..2 --scheduler local -o pairs")
    assert to_count_dict(fc.load("pairs")) == to_count_dict(fc.count(corpus, [1, 2]))
    assert (
        run_command("profile a.txt -d 2 --scheduler local").rows
        == fc.profile(corpus, 2).to_pylist()
    )


def test_language_model():
    run_command("lm train a.txt -o a.fclm --tokenizer whitespace")
    assert run_command("lm score a.fclm a.txt").rows[-1]["perplexity"] == pytest.approx(
        fc.lm.load("a.fclm").perplexity(fc.read("a.txt", tokenizer="whitespace"))
    )


def test_bench(corpus):
    rows = run_command("bench a.txt -d 1..5 --plot b.png").rows
    assert [row["strategy"] for row in rows] == ["hash", "rows", "tiles", "sort", "dense"]
    assert {row["distinct"] for row in rows} == {len(fc.count(corpus, range(1, 6)))}
    assert [row["auto"] for row in rows].count("yes") == 1


@pytest.mark.parametrize(
    ("text", "reason"), [("", "no tokens"), ("one", "no document has two tokens at distance 1")]
)
def test_an_empty_table_says_why(text, reason):
    result = run_command("count -", stdin=text)
    assert result.stdout == "w1\tw2\tcount\n" and reason in result.stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("top missing.txt", "does not exist"),
        ("count a.txt -d 0 -o out.csv", "distance 0"),
        ("count a.txt -d five", "1..5"),
        ("count a.txt -m pmii -o out.csv", "unknown measure"),
        ("top a.txt --word zebra", "'zebra' is not in the vocabulary"),
        ("count . -o a.txt", "also an input"),
        ("count a.txt --memory 1KB -o out.csv", "--memory"),
        ("merge a.txt", "not a table of counts"),
        ("profile a.txt --plot out.doc", ".png"),
    ],
)
def test_a_mistake_is_one_message(command, message):
    result = run_command(f"{command} -q", status=1)
    assert message in result.stderr and len(result.stderr.splitlines()) == 1
    assert os.listdir() == ["a.txt"]


@pytest.mark.parametrize(
    "flag",
    [
        "--stopwords missing.txt",
        "--map missing.txt",
        "--prune-mode x",
        "--max-words -1",
        "--strategy x",
        "--boolean-window 1",
        "-n -1",
        "--by x",
    ],
)
def test_an_invalid_flag_is_refused_before_reading(flag):
    assert run_command(f"top a.txt {flag}", status=1).stderr.startswith("error: ")


def test_words_on_a_terminal_are_only_text():
    Path("odd.txt").write_text("\x1b[31m [bold]字 \x1b[31m [bold]字 x", encoding="utf-8")
    screen = run_command("top odd.txt --tokenizer whitespace", terminal_width=80).stdout
    assert "\x1b" not in screen and r"\x1b[31m  [bold]字      2" in screen
