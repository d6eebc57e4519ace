"""Whole processes, from a text file to a Parquet file of distances 1..5 with PMI."""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

import corpora
import pipeline_peers
from manual import format_table, publish

TOKENIZERS = ("words", "whitespace")
RUN_COUNT = 3
PROCESS_TIMEOUT_SECONDS = 600


def simplify_text(data):
    """Blank the characters on which the peers' tokenizers would differ from fastcount's."""
    replacements = bytes(byte if 32 <= byte < 127 or byte == 10 else 32 for byte in range(256))
    return re.sub(rb"[.,](?=\w)", b" ", data.translate(replacements))


def get_text_path():
    def write_file(path):
        path.write_bytes(simplify_text(corpora.get_large_text_path().read_bytes()))

    return corpora.get_cached_path("large-ascii.txt", write_file)


def measure_process_seconds(arguments, output_path):
    """Return the minimum wall time of a Python process that creates `output_path`."""
    durations = []
    for _ in range(RUN_COUNT):
        output_path.unlink(missing_ok=True)
        start_time = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, timeout=PROCESS_TIMEOUT_SECONDS)
        durations.append(time.perf_counter() - start_time)
    return min(durations)


def summarize_output(path):
    """Return order-independent digests: exact for the rows, and approximate for their PMI."""
    row_count, row_hash, weighted_pmi = duckdb.execute(
        """select count(*), sum(hash(w1, w2, count::bigint)), fsum(pmi * (hash(w1, w2) % 1000))
        from read_parquet(?)""",
        [str(path)],
    ).fetchone()
    return (row_count, row_hash), weighted_pmi


def compare_pipelines(text_path, tokenizer, output_path):
    """Return one row of the table."""
    command = ["-m", "fastcount", "count", text_path, "--documents", "line", "-d", "1..5"]
    command += ["--tokenizer", tokenizer, "--measure", "pmi", "--quiet", "-o", output_path]
    own_seconds = measure_process_seconds(command, output_path)
    expected_rows, expected_pmi = summarize_output(output_path)

    peer_seconds = []
    for peer in pipeline_peers.PIPELINES:
        command = [pipeline_peers.__file__, peer, tokenizer, text_path, output_path]
        peer_seconds.append(measure_process_seconds(command, output_path))
        rows, pmi = summarize_output(output_path)
        assert rows == expected_rows, f"{peer} wrote {rows}, and fastcount {expected_rows}"
        np.testing.assert_allclose(pmi, expected_pmi, rtol=1e-9)
    times = [f"{seconds:.2f} s" for seconds in (own_seconds, *peer_seconds)]
    ratio = f"**{min(peer_seconds) / own_seconds:.1f}x**"
    return [f"`{tokenizer}`", f"{expected_rows[0]:,}", *times, ratio]


def run(text_path=None):
    text_path = text_path or get_text_path()
    with tempfile.TemporaryDirectory() as directory:
        output_path = Path(directory, "pairs.parquet")
        rows = [compare_pipelines(text_path, tokenizer, output_path) for tokenizer in TOKENIZERS]
    megabytes = text_path.stat().st_size / 1e6
    header = [f"Tokenizer, {megabytes:.0f} MB of text", "Rows", "fastcount"]
    header += [*pipeline_peers.PIPELINES, "Ratio to the faster peer"]
    publish("performance.md", "end-to-end", format_table(header, rows))
