import os
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastcount as fc
from fastcount.formats import parquet_writer
from fastcount.runtime.resources import Resources
from fastcount.table import file_source
from fastcount.table.file_source import FileSource
from support import reference
from support.reference import to_count_dict

pytestmark = pytest.mark.usefixtures("working_directory")

FIXTURES = Path(__file__).parents[1] / "fixtures"
COUNTERS = {
    "window": lambda corpus: fc.count(corpus, window=2),
    "weighted": lambda corpus: fc.count(corpus, window=2, weights="harmonic"),
    "min_count": lambda corpus: fc.count(corpus, window=2, min_count=3),
    "w1": lambda corpus: fc.count(corpus, window=2, w1=[1, 5]),
    "unigrams": lambda corpus: fc.count_ngrams(corpus, 1),
    "skip-grams": lambda corpus: fc.count_ngrams(corpus, offsets=(0, 1, 3)),
    "frequent trigrams": lambda corpus: fc.count_ngrams(corpus, 3, min_count=2),
    "8-grams": lambda corpus: fc.count_ngrams(corpus, 8),
    "boolean windows": lambda corpus: fc.count_window_pairs(corpus, 4),
    "documents": lambda corpus: fc.count_document_pairs(corpus, words=[0, 1, 32]),
}


@pytest.fixture
def small_row_groups(monkeypatch, small_chunks):
    monkeypatch.setattr(parquet_writer, "MAX_ROW_GROUP_ROWS", 70)


@pytest.mark.parametrize("name", ["table.parquet", "table.arrow"])
@pytest.mark.parametrize("counter", COUNTERS)
@pytest.mark.parametrize("kind", ["words", "sparse", "empty"])
def test_a_loaded_table_scores_the_same(name, counter, kind, small_row_groups):
    corpus = reference.generate_text_corpus(document_count=2, length=100)
    if kind != "words":
        corpus = fc.Corpus(corpus.to_numpy()[: 200 if kind == "sparse" else 0].astype("i8") ** 5)
    table = COUNTERS[counter](corpus)
    table.save(name)
    loaded = fc.load(name)
    measures = ["pmi", "conditional_probability"]
    assert loaded.to_arrow(measures).equals(table.to_arrow(measures))
    assert (repr(loaded), loaded.total) == (repr(table), table.total)
    assert loaded.vocabulary == table.vocabulary
    if isinstance(table, fc.Pairs):
        assert loaded.lookup([1, 2], [0, 0], "apmi").equals(table.lookup([1, 2], [0, 0], "apmi"))
    with pytest.raises(ValueError, match="also an input"):
        loaded.save(name)


@pytest.mark.parametrize("holds_row_groups", [True, False])
@pytest.mark.parametrize("counter", ["window", "skip-grams"])
def test_a_context_never_spans_blocks(holds_row_groups, counter, small_row_groups, monkeypatch):
    if not holds_row_groups:
        monkeypatch.setattr(file_source, "DECODED_BYTES_PER_VALUE", 10**15)
    table = COUNTERS[counter](reference.generate_text_corpus(document_count=2))
    table.save("table.parquet")
    blocks = list(FileSource("table.parquet", Resources.from_arguments(3)).iter_blocks())
    contexts = [set(zip(*block.keys[:-1], strict=True)) for block in blocks]
    assert sum(map(len, contexts)) == len(set().union(*contexts))
    assert len(blocks) > 10
    assert sum(block.size for block in blocks) == len(table)


def test_other_readers_see_words():
    pairs = fc.count(reference.generate_text_corpus())
    pairs.save("pairs.parquet")
    pairs.save("pairs.arrow")
    expected = to_count_dict(pairs)
    assert to_count_dict(pq.read_table("pairs.parquet")) == expected
    assert to_count_dict(pa.ipc.open_file("pairs.arrow").read_all()) == expected
    assert duckdb.sql("select w1, w2 from 'pairs.parquet'").fetchall() == list(expected)
    for frame in (pl.read_parquet("pairs.parquet"), pl.read_ipc("pairs.arrow")):
        assert frame.select("w1", "w2").rows() == list(expected)


def test_a_written_stream_loads():
    corpus = reference.generate_text_corpus()
    fc.write(fc.stream(corpus, window=2, measures=["pmi"], memory="50KB"), "pairs.parquet")
    assert to_count_dict(fc.load("pairs.parquet")) == to_count_dict(fc.count(corpus, window=2))
    assert pq.read_schema("pairs.parquet").names == ["w1", "w2", "count", "pmi"]


def test_neither_row_groups_nor_the_footer_repeat_the_vocabulary(rng):
    words = rng.bytes(300_000).hex(" ", 10).split()
    corpus = fc.Corpus(reference.sample_zipf(rng, 200_000, len(words)), vocabulary=words)
    fc.count(corpus, memory="3MB").save("pairs.parquet")
    footer = pq.read_metadata("pairs.parquet")
    assert footer.num_row_groups > 5
    assert os.path.getsize("pairs.parquet") < footer.num_row_groups * len(words) * 10 / 2
    assert footer.serialized_size < 5000


@pytest.mark.slow
def test_other_readers_open_six_million_words():
    word_count = 6_000_000
    words = pl.select(pl.int_range(word_count).hash().cast(pl.String)).to_series().to_arrow()
    fc.count(fc.Corpus(np.arange(word_count), vocabulary=words)).save("pairs.parquet")
    assert pq.read_table("pairs.parquet", columns=["count"]).num_rows == word_count - 1
    query = "select count(w2) from 'pairs.parquet' where w1 != w2"
    assert duckdb.sql(query).fetchall() == [(word_count - 1,)]
    assert len(fc.load("pairs.parquet").vocabulary) == word_count


def test_the_tokenizer_is_saved():
    fc.count(fc.Corpus.from_documents(["We can’t"])).save("pairs.parquet")
    assert fc.load("pairs.parquet")["We", "can’t"] == 1


def test_a_rewritten_table_is_refused():
    fc.count(reference.generate_text_corpus()).save("pairs.arrow")
    rows = pa.ipc.open_file("pairs.arrow").read_all()[1:]
    pq.write_table(rows, "rewritten.parquet")
    with pytest.raises(ValueError, match="another program may have rewritten it"):
        fc.load("rewritten.parquet")
    source = FileSource("pairs.arrow", Resources.from_arguments())
    fc.count(fc.Corpus([1, 2])).save("pairs.arrow")
    with pytest.raises(OSError, match="modified after it was opened"):
        source.collect_blocks()


@pytest.mark.parametrize(
    ("modify_rows", "message"),
    [
        (lambda rows: rows[1:], "sum of the counts"),
        (lambda rows: rows.take([1, 0, 2, 3]), "increasing order"),
        (lambda rows: rows.drop_columns("w2"), "the columns are"),
        (lambda rows: rows.set_column(1, "w2", [["new"] * len(rows)]), "not in the vocabulary"),
        (lambda rows: rows.set_column(2, "count", [[99] * len(rows)]), "the count 99"),
        (lambda rows: rows.set_column(2, "count", [["1"] * len(rows)]), "has the type string"),
    ],
)
def test_rows_without_a_checksum_are_validated(modify_rows, message):
    rows = pa.ipc.open_file(FIXTURES / "pairs-v1.arrow").read_all()
    modified = modify_rows(rows).replace_schema_metadata(rows.schema.metadata)
    pq.write_table(modified, "modified.parquet")
    with pytest.raises(ValueError, match=message):
        fc.load("modified.parquet")
