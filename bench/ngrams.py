"""N-gram counts against NumPy, DuckDB and Polars; and 3-grams of a billion tokens in 1 GB."""

import functools
import time

import numpy as np

import corpora
import fastcount as fc
from fastcount.runtime.instrumentation import PeakMemory, measure_best_seconds
from harness import (
    RETAIN_FREED_MEMORY,
    WITHOUT_AVX512,
    format_milliseconds,
    run_in_subprocess,
    time_call,
)
from manual import format_table, publish
from ngram_peers import PEERS

INPUTS = {
    "Brown": corpora.load_brown,
    "Large text": corpora.load_words,
    "Large text, by line": functools.partial(corpora.load_words, documents="line"),
}
ORDERS = (3, 5)
MEMORY = "1GB"
SLOW_PEER_RATIO = 2  # a peer whose first run is this much slower than the best is not run again


def count_ngrams(tokens, order, min_count=1):
    return fc.count_ngrams(tokens.to_corpus(), order, min_count=min_count).to_arrow()


def time_job(tokens, order, peer_names):
    """Return the seconds of fastcount and of each peer, after asserting equal tables."""
    expected, seconds = count_ngrams(tokens, order), {}
    for name in peer_names:
        job = functools.partial(PEERS[name], tokens, order)
        table, duration = time_call(job)
        if table is None:  # NumPy's keys do not fit 64 bits
            continue
        assert table.equals(expected), name
        del table
        if duration < SLOW_PEER_RATIO * min(seconds.values(), default=duration):
            duration = min(duration, measure_best_seconds(job, repeats=2))
        seconds[name] = duration
    is_repeated = expected["count"].to_numpy() >= 2
    assert count_ngrams(tokens, order, 2).equals(expected.filter(is_repeated))
    row_count = len(expected)
    del expected
    own_seconds = [
        measure_best_seconds(functools.partial(count_ngrams, tokens, order, min_count), repeats=5)
        for min_count in (1, 2)
    ]
    return {"tokens": len(tokens.ids), "rows": row_count, "own": own_seconds, "peers": seconds}


def time_jobs(jobs, peer_names):
    return [time_job(INPUTS[name](), order, peer_names) for name, order in jobs]


def run(input_names=tuple(INPUTS)):
    jobs = [(name, order) for name in input_names for order in ORDERS]
    results = run_in_subprocess(time_jobs, jobs, list(PEERS), environment=RETAIN_FREED_MEMORY)
    if fc.get_simd_level() == "avx512":  # NumPy's AVX2 sort is faster on some of these CPUs
        reruns = run_in_subprocess(
            time_jobs, jobs, ["NumPy"], environment=RETAIN_FREED_MEMORY | WITHOUT_AVX512
        )
        for result, rerun in zip(results, reruns, strict=True):
            for name, duration in rerun["peers"].items():
                result["peers"][name] = min(result["peers"][name], duration)
    rows = []
    for (name, order), result in zip(jobs, results, strict=True):
        peers, own = result["peers"], result["own"]
        rows.append(
            [
                f"{name}, {order}-grams",
                f"{result['tokens']:,}",
                f"{result['rows']:,}",
                *map(format_milliseconds, own),
                *(format_milliseconds(peers.get(peer)) for peer in PEERS),
                f"**{min(peers.values()) / own[0]:.1f}x**",
            ]
        )
    header = ["Job", "Tokens", "Distinct", "fastcount: ms", "`min_count=2`", *PEERS, "Speedup"]
    publish("performance.md", "ngrams", format_table(header, rows))


def stream_trigrams(shard_count):
    """Return the tokens, distinct 3-grams, seconds and peak bytes of one stream."""
    paths = corpora.get_shard_paths(shard_count)
    corpus = fc.read(paths, dtype="uint16", eos=corpora.EOS)
    row_count = total = 0
    with PeakMemory() as peak:
        start = time.perf_counter()
        for batch in fc.stream_ngrams(corpus, 3, memory=MEMORY):
            row_count += len(batch)
            total += int(batch["count"].to_numpy().sum())
        seconds = time.perf_counter() - start
    lengths = np.diff(corpus.offsets) - 1  # without the eos token
    lengths[-1] += np.memmap(paths[-1], np.uint16, "r")[-1] != corpora.EOS
    assert total == (lengths - 2).clip(0).sum()
    return len(corpus), row_count, seconds, peak.bytes


def run_scale(shard_counts=(1, 10)):
    corpora.get_shard_paths(max(shard_counts))
    results = [run_in_subprocess(stream_trigrams, shard_count) for shard_count in shard_counts]
    rows = [
        [
            f"{token_count:,}",
            f"{row_count:,}",
            f"{seconds:.1f}",
            f"{seconds / results[0][2]:.1f}x",
            "not reported" if peak_bytes is None else f"{peak_bytes / 1e6:,.0f}",
        ]
        for token_count, row_count, seconds, peak_bytes in results
    ]
    header = ["Tokens", "Distinct 3-grams", "Seconds", "Growth", "Peak MB"]
    publish("performance.md", "ngram-scale", format_table(header, rows))
