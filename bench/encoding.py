"""Text to IDs with `fc.read`, against Polars' streaming split and categorical cast."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import corpora
import fastcount as fc
import manual
from fastcount.runtime.instrumentation import measure_best_seconds
from harness import MANY_THREADS, measure_cpu_seconds

# Polars splits at spaces only, so both sides get text with no other whitespace inside a line.
BLANKS_TO_SPACES = bytes.maketrans(b"\t\r\v\f", b"    ")


def encode_with_polars(path):
    """Return an ID for each token. Each call has new categories, as each `fc.read` has."""
    tokens = pl.scan_lines(path, name="text").select(pl.col("text").str.split(" ").explode())
    categorical = pl.Categorical(pl.Categories.random())
    ids = tokens.filter(pl.col("text") != "").select(pl.col("text").cast(categorical).to_physical())
    return ids.collect(engine="streaming")["text"].to_numpy()


def assert_equal_up_to_numbering(actual_ids, expected_ids):
    expected_by_actual = np.zeros(actual_ids.max() + 1, expected_ids.dtype)
    expected_by_actual[actual_ids] = expected_ids
    np.testing.assert_array_equal(expected_by_actual[actual_ids], expected_ids)
    assert np.count_nonzero(np.bincount(expected_ids)) == len(expected_by_actual)


def compare_tokenizers(label, path):
    """Return a table row for each built-in tokenizer."""
    actual_ids = fc.read(path, tokenizer="whitespace", format="text").to_numpy()
    assert_equal_up_to_numbering(actual_ids, encode_with_polars(path))
    peer_seconds = measure_best_seconds(functools.partial(encode_with_polars, path), repeats=2)
    rows = []
    for tokenizer in ("whitespace", "words"):
        read = functools.partial(fc.read, path, tokenizer=tokenizer, format="text")
        seconds = measure_best_seconds(read)
        sentence_seconds = measure_best_seconds(functools.partial(read, documents="sentence"))
        thread_jobs = [functools.partial(read, threads=threads) for threads in (1, MANY_THREADS)]
        one_thread, many_threads = measure_cpu_seconds(thread_jobs, round_count=6)
        rows.append(
            [
                f"{label}, {path.stat().st_size / 1e6:.0f} MB, `{tokenizer}`",
                f"{len(read().vocabulary):,}",
                f"{seconds:.3f}",
                f"{peer_seconds:.2f}",
                f"{peer_seconds / seconds:.1f}x",
                f"{sentence_seconds / seconds:.2f}",
                f"{many_threads / one_thread:.2f}",
            ]
        )
    return rows


def run():
    sources = {
        "English": corpora.get_large_text_path(),
        "Russian": corpora.get_translated_text_path("ru"),
        "German": corpora.get_translated_text_path("de"),
    }
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "text.txt")
        for label, source in sources.items():
            path.write_bytes(source.read_bytes().translate(BLANKS_TO_SPACES))
            rows += compare_tokenizers(label, path)
    header = [
        "Text and tokenizer",
        "Words",
        "Seconds",
        "Polars",
        "Speed-up",
        "Time by sentence ÷ by file",
        f"CPU time, {MANY_THREADS} threads ÷ 1",
    ]
    manual.publish("performance.md", "encoding", manual.format_table(header, rows))


if __name__ == "__main__":
    run()
