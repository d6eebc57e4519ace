"""PyArrow, Polars and DuckDB are independent readers of what the writer encodes."""

from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fastcount.formats import parquet_writer
from fastcount.runtime.resources import Resources

pytestmark = pytest.mark.usefixtures("working_directory")


def generate_table(rng, row_count):
    def sample_integers(max_bits):
        return rng.integers(0, 2 ** int(rng.integers(0, max_bits + 1)), row_count)

    words = pa.array(["", *(f"é{index}" * (index % 9 + 1) for index in range(1100))])
    word_indices = (sample_integers(11) % len(words)).astype(np.int32)
    return pa.table(
        {
            "sorted_words": pa.DictionaryArray.from_arrays(np.sort(word_indices), words),
            "words": pa.DictionaryArray.from_arrays(word_indices, words),
            "sorted_ids": np.sort(sample_integers(31)).astype(np.int32),
            "ids": rng.choice([0, 5, 2**31 - 1], row_count).astype(np.int32),
            "small_counts": sample_integers(16),
            "large_counts": sample_integers(63),
            "extreme_counts": rng.choice([0, 1, 2**63 - 1], row_count),
            "scores": rng.choice([-np.inf, 0.1, 1e300], row_count),
        }
    )


def write_table(table, batch_rows, threads):
    resources = Resources.from_arguments(threads, "1GB")
    batches = table.to_batches(batch_rows)
    with open("a.parquet", "wb") as file:
        parquet_writer.write_count_table(file, table.schema, batches, {"k": "v"}, resources)


@pytest.mark.parametrize("row_count", [0, 1, 7, 129, 130, 2500])
@pytest.mark.parametrize("seed", range(3))
def test_every_reader_gets_the_rows(row_count, seed, rng, monkeypatch):
    monkeypatch.setattr(parquet_writer, "PAGE_ROWS", [1 << 16, 200, 33][seed])
    monkeypatch.setattr(parquet_writer, "MAX_ROW_GROUP_ROWS", [1 << 22, 1100, 130][seed])
    table = generate_table(rng, row_count)
    write_table(table, batch_rows=int(rng.integers(50, 900)), threads=seed + 1)
    expected = [tuple(row.values()) for row in table.to_pylist()]
    loaded = pq.read_table("a.parquet")
    assert loaded.schema == table.schema
    assert loaded.to_pydict() == table.to_pydict()
    assert pl.read_parquet("a.parquet").rows() == expected
    assert duckdb.sql("from 'a.parquet'").fetchall() == expected
    assert pq.read_metadata("a.parquet").metadata[b"k"] == b"v"


def test_id_columns_have_statistics(rng):
    table = generate_table(rng, 100)
    write_table(table, batch_rows=30, threads=1)
    statistics = pq.read_metadata("a.parquet").row_group(0).column(2).statistics
    ids = table["sorted_ids"].to_pylist()
    assert (statistics.min, statistics.max, statistics.null_count) == (ids[0], ids[-1], 0)


def test_the_file_does_not_depend_on_the_batches_or_the_threads(rng, monkeypatch):
    monkeypatch.setattr(parquet_writer, "PAGE_ROWS", 100)
    table, contents = generate_table(rng, 2500), set()
    for batch_rows, threads in [(37, 1), (2500, 2), (400, 8)]:
        write_table(table, batch_rows, threads)
        contents.add(Path("a.parquet").read_bytes())
    assert len(contents) == 1


@pytest.mark.parametrize(("word_count", "expected_rows"), [(5, 200), (45, 600), (1000, 1000)])
def test_row_groups_grow_with_their_dictionaries(word_count, expected_rows, monkeypatch):
    monkeypatch.setattr(parquet_writer, "PAGE_ROWS", 100)
    monkeypatch.setattr(parquet_writer, "PREFERRED_ROW_GROUP_ROWS", 200)
    monkeypatch.setattr(parquet_writer, "MAX_ROW_GROUP_ROWS", 1000)
    indices = np.arange(3000, dtype=np.int32) % word_count
    words = pa.DictionaryArray.from_arrays(indices, list(map(str, range(word_count))))
    write_table(pa.table({"words": words}), batch_rows=3000, threads=1)
    assert pq.read_metadata("a.parquet").row_group(0).num_rows == expected_rows
