import csv
import datetime
import json
import os
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastcount as fc
from support import reference

pytestmark = pytest.mark.usefixtures("working_directory")

SPECIAL_WORDS = [
    "=1+1",
    "-x",
    "@a",
    "+",
    'say "hi"',
    "a,b",
    "back\\slash",
    "café",
    "\x1b[31m",
    "null",
]
QUOTED_WORDS = ['"', '"open', 'close"', '""', "a\tb", "c\nd", "e\rf", "plain"]


def read_json_lines(name):
    return list(map(json.loads, Path(name).read_text("utf-8").splitlines()))


def test_text_formats_hold_tokens_exactly():
    pairs = fc.count(fc.Corpus.from_documents([SPECIAL_WORDS]))
    expected = pairs.to_arrow("pmi").to_pylist()
    for name in ("a.tsv", "a.jsonl"):
        pairs.save(name, "pmi")
    with open("a.tsv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert [
        row | {"count": int(row["count"]), "pmi": float(row["pmi"])} for row in rows
    ] == expected
    assert "\na,b\tback\\slash\t" in Path("a.tsv").read_text("utf-8")
    assert read_json_lines("a.jsonl") == expected


def test_pandas_and_polars_read_quoted_tsv_with_their_defaults():
    pairs = fc.count(fc.Corpus.from_documents([QUOTED_WORDS]))
    fc.write(pairs, "a.tsv")
    expected = pairs.to_arrow().to_pylist()
    assert pd.read_csv("a.tsv", sep="\t").to_dict("records") == expected
    assert pl.read_csv("a.tsv", separator="\t").to_dicts() == expected


def test_a_pipe_gets_the_same_quoting(run_cli):
    Path("a.txt").write_text('"a b')
    output = run_cli("count a.txt --tokenizer whitespace").stdout
    assert output.splitlines()[1] == '"""a"\tb\t1'


def test_csv_opens_as_text():
    fc.write(pa.table({"word": SPECIAL_WORDS, "score": [-1.5] * len(SPECIAL_WORDS)}), "a.csv")
    assert Path("a.csv").read_bytes().startswith(b"\xef\xbb\xbfword,score\r\n")
    with open("a.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))[1:]
    assert rows == [[f"'{word}" if word[0] in "=+-@" else word, "-1.5"] for word in SPECIAL_WORDS]


def test_nulls_infinities_and_summaries():
    fc.write(pa.table({"x": [None, -np.inf, 0.1]}), "a.jsonl")
    assert Path("a.jsonl").read_text().split() == ['{"x":null}', '{"x":null}', '{"x":0.1}']
    fc.write(pa.table({"x": ["\n", None]}), "a.jsonl")
    assert read_json_lines("a.jsonl") == [{"x": "\n"}, {"x": None}]
    summary = fc.count(reference.generate_text_corpus()).summary()
    fc.write(summary, "summary.jsonl")
    assert read_json_lines("summary.jsonl") == [vars(summary)]


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.jsonl", "a.tsv", "a.csv"])
def test_polars_results_are_written(name):
    frame = pl.DataFrame(fc.count(reference.generate_text_corpus(0, 2, 40)))
    frame = pl.concat([frame, frame.head(3)], rechunk=False)
    fc.write(frame, name)
    readers = {
        "a.parquet": pl.read_parquet,
        "a.arrow": pl.read_ipc,
        "a.jsonl": pl.read_ndjson,
        "a.tsv": lambda path: pl.read_csv(path, separator="\t"),
        "a.csv": pl.read_csv,
    }
    assert readers[name](name).rows() == frame.rows()


def test_nested_columns_are_written():
    frame = pl.DataFrame(fc.count(fc.Corpus.from_documents(["a b a c"])))
    grouped = frame.group_by("w1").agg("w2", pl.struct("w2", "count").alias("rows")).sort("w1")
    for name in ("a.parquet", "a.arrow", "a.jsonl", "a.tsv"):
        fc.write(grouped, name)
    assert pq.read_table("a.parquet").to_pylist() == grouped.to_dicts()
    assert pl.read_ipc("a.arrow").to_dicts() == read_json_lines("a.jsonl") == grouped.to_dicts()
    lists = pl.read_csv("a.tsv", separator="\t")["w2"]
    assert list(map(json.loads, lists)) == grouped["w2"].to_list()


def test_duckdb_sums_are_numbers():
    query = """select sum(x) total, 1.50::decimal(4, 2) price, [sum(x)] totals, true flag,
        date '2020-01-02' as day, null as missing from range(4) numbers(x)"""
    fc.write(duckdb.sql(query), "a.jsonl")
    expected = {"total": 6, "price": 1.5, "totals": [6], "flag": True, "day": "2020-01-02"}
    assert read_json_lines("a.jsonl") == [expected | {"missing": None}]
    fc.write(duckdb.sql(query), "a.parquet")
    assert pq.read_table("a.parquet")["day"].to_pylist() == [datetime.date(2020, 1, 2)]


@pytest.mark.parametrize("is_stream", [False, True])
def test_batches_with_different_dictionaries_make_one_arrow_file(is_stream):
    batches = [pa.record_batch({"word": pa.array([word]).dictionary_encode()}) for word in "ab"]
    table = pa.Table.from_batches(batches)
    fc.write(table.to_reader() if is_stream else table, "a.arrow")
    assert pa.ipc.open_file("a.arrow").read_all()["word"].to_pylist() == ["a", "b"]


def test_unsupported_tables_are_refused():
    with pytest.raises(TypeError, match=r"cannot write a\.parquet.*cast the column"):
        fc.write(duckdb.sql("select interval 1 day"), "a.parquet")
    with pytest.raises(ValueError, match="no columns"):
        fc.write(pa.table({}), "a.tsv")
    assert not os.listdir()


def test_a_failed_write_leaves_the_old_file():
    def iter_failing_batches():
        yield pa.record_batch({"x": [1]})
        raise OSError(28, "No space left on device")

    for name in ("a.parquet", "a.arrow", "a.csv"):
        Path(name).write_text("old")
        stream = pa.RecordBatchReader.from_batches(
            pa.schema({"x": "int64"}), iter_failing_batches()
        )
        with pytest.raises(OSError, match=f"cannot write {name}: No space"):
            fc.write(stream, name)
        assert Path(name).read_text() == "old"
    assert len(os.listdir()) == 3


@pytest.mark.parametrize(
    ("name", "message"), [("a.xlsx", "end it in"), ("missing/a.csv", "create the directory")]
)
def test_invalid_output_names(name, message):
    with pytest.raises((ValueError, OSError), match=message):
        fc.write(pa.table({"x": [1]}), name)


RESULTS = {
    "pairs": fc.count,
    "top": lambda corpus: fc.count(corpus).top(),
    "top of a pruned part": lambda corpus: fc.count(corpus.split()[0].prune(2)).top()[:1],
    "top of a sum": lambda corpus: (fc.count(corpus) + fc.count(corpus)).top(),
    "lookup": lambda corpus: fc.count(corpus).lookup(["w0"], ["w1"]),
    "summary": lambda corpus: fc.count(corpus).summary(),
    "to_arrow": lambda corpus: fc.count(corpus).to_arrow(),
    "stream": fc.stream,
    "stream by distance": lambda corpus: fc.stream(corpus, by_distance=True),
    "profile": lambda corpus: fc.profile(corpus, [1]),
    "cross_entropy": lambda corpus: fc.cross_entropy(*corpus.split(), [1]),
    "triggers": lambda corpus: fc.triggers(corpus, history=5),
    "trigger_decay": lambda corpus: fc.trigger_decay(corpus, "w0", "w1"),
    "n-grams": lambda corpus: fc.count_ngrams(corpus, 3).top(),
    "n-gram stream": lambda corpus: fc.stream_ngrams(corpus, 3),
    "n-gram entropy": lambda corpus: fc.compute_ngram_entropy(corpus, 2),
    "phrases": fc.find_phrases,
    "windows": lambda corpus: fc.count_window_pairs(corpus, 3).top(),
    "coherence": lambda corpus: fc.compute_coherence(corpus, [["w0", "w1"]]),
    "collocates": lambda corpus: fc.find_collocates(corpus, "w0"),
    "concordance": lambda corpus: fc.build_concordance(corpus, "w0"),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_no_result_overwrites_its_input(kind, rng):
    text = " ".join(f"w{number}" for number in reference.sample_zipf(rng, 300, 20))
    Path("book.txt").write_text(text)
    with pytest.raises(ValueError, match="also an input"):
        fc.write(RESULTS[kind](fc.read("book.txt")), "book.txt")
    assert Path("book.txt").read_text() == text
