"""Inputs much larger than the budget are read within it, or refused within it."""

import gzip
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastcount as fc
from support.markers import requires_linux, requires_unsanitized_build
from support.writers import format_conllu_line

pytestmark = [pytest.mark.slow, requires_linux, requires_unsanitized_build]

BUDGET_BYTES = 100 * 10**6
MEGABYTE_OF_WORDS = "some words " * 90_910
PROGRAM = """
import pyarrow.compute, pyarrow.json, pyarrow.parquet
import fastcount as fc
from fastcount.runtime.errors import FastcountError
from fastcount.runtime.instrumentation import PeakMemory

with PeakMemory() as peak:
    try:
        result = len(fc.read({name!r}, memory={budget}))
    except FastcountError as error:
        result = error
print(peak.bytes, result)
"""


def write_repeated(name, start, megabyte, count, end):
    """Write a gzip file of `count` equal streams between two others."""
    first, middle, last = (gzip.compress(text.encode()) for text in (start, megabyte, end))
    Path(name).write_bytes(first + middle * count + last)


def measure_reading(run_python, name, budget=BUDGET_BYTES):
    """Return the peak bytes, and the token count or the error message."""
    peak_bytes, result = run_python(PROGRAM.format(name=name, budget=budget)).strip().split(" ", 1)
    return int(peak_bytes), result


RECORD = json.dumps({"text": "some words " * 90})


@pytest.mark.parametrize(
    ("name", "start", "megabyte", "count", "end", "token_count"),
    [
        ("a.gz", "a", " " * 10**6, 500, "b", 2),
        ("a.json.gz", "[", f"{RECORD}," * 1000, 200, '{"text": "a"}]', 200 * 180_000 + 1),
        ("a.json.gz", "[", " " * 10**6, 200, "]", 0),
        ("a.jsonl.gz", "", f"{RECORD}\n" * 1000, 200, "", 200 * 180_000),
        ("a.csv.gz", "text\n", f"{MEGABYTE_OF_WORDS}\n", 200, "", 200 * 181_820),
        ("a.csv.gz", "text\n", MEGABYTE_OF_WORDS, 8, "\n", 8 * 181_820),
        ("a.json.gz", '{"text": "😀', MEGABYTE_OF_WORDS, 8, '"}', 8 * 181_820),
        ("a.conllu.gz", "", f"{format_conllu_line(1, 'a')}\n" * 50_000, 200, "", 10**7),
    ],
    ids=["spaces", "array", "blank array", "lines", "rows", "long row", "long object", "conllu"],
)
def test_large_input(name, start, megabyte, count, end, token_count, run_python):
    write_repeated(name, start, megabyte, count, end)
    peak_bytes, result = measure_reading(run_python, name)
    assert result == str(token_count)
    assert peak_bytes < BUDGET_BYTES


def test_parquet_with_long_rows(run_python):
    texts = [f"{index} {MEGABYTE_OF_WORDS}" for index in range(150)]
    pq.write_table(pa.table({"text": texts}), "a.parquet", write_batch_size=1)
    peak_bytes, result = measure_reading(run_python, "a.parquet")
    assert result == str(150 * 181_821)
    assert peak_bytes < BUDGET_BYTES


@pytest.mark.parametrize(
    ("name", "start"), [("a.csv.gz", 'text\n"'), ("a.json.gz", '{"text": "'), ("a.vrt.gz", "")]
)
def test_endless_row(name, start, run_python):
    write_repeated(name, start, MEGABYTE_OF_WORDS, 2000, "")
    peak_bytes, message = measure_reading(run_python, name)
    assert "raise memory=" in message
    assert peak_bytes < BUDGET_BYTES
    peak_bytes, message = measure_reading(run_python, name, budget=10**10)
    assert "exceeds the limit of 128 MiB" in message
    assert peak_bytes < 600 * 10**6


def test_more_shards_than_mappings():
    shard_count = 70_000
    for index in range(shard_count):
        Path(f"{index:05}.bin").write_bytes(np.uint16([index % 7, 7]).tobytes())
    pairs = fc.count(fc.read(".", dtype="uint16"))
    assert (len(pairs), pairs.total, pairs[3, 7]) == (7, shard_count, shard_count // 7)
