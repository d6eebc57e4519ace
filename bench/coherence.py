"""Topic coherence and boolean windows, against SciPy and tomotopy: `python bench/coherence.py`.

Set FASTCOUNT_TOMOTOPY_PYTHON to an interpreter that has tomotopy to include it.
"""

import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import coherence_peers as peers
import corpora
import fastcount as fc
from fastcount.runtime.instrumentation import PeakMemory, measure_best_seconds
from harness import format_milliseconds, time_call
from manual import format_table, publish

MEASURES = ("u_mass", "c_npmi", "c_v")  # c_uci has the counts of c_npmi
TOPIC_COUNTS = (100, 5)
TOPIC_LENGTH = 10
STOP_WORD_COUNT = 100
TOPIC_WORDS = np.arange(STOP_WORD_COUNT, STOP_WORD_COUNT + 2000)  # IDs are frequency ranks
TABLE_WORDS = np.arange(STOP_WORD_COUNT, STOP_WORD_COUNT + 1000)
SLOW_JOB_SECONDS = 0.3  # a slower peer is timed once
TOMOTOPY_MAX_TOKENS = 2_000_000  # above this, its corpus takes long to build


def build_topics(tokens):
    """Return 100 topics: a frequent word and its strongest associates, as a topic model gives."""
    pairs = fc.count_window_pairs(tokens.to_corpus(), 110, TOPIC_WORDS)
    seeds = TOPIC_WORDS[: 10 * max(TOPIC_COUNTS) : 10]
    scores = pairs.to_scipy("local_mi")[seeds].toarray()
    associates = np.argsort(-scores, axis=1, kind="stable")[:, : TOPIC_LENGTH - 1]
    return np.column_stack([seeds, associates])


def time_peer(job):
    """Return the best time of `job`, and its result."""
    result, seconds = time_call(job)
    if seconds < SLOW_JOB_SECONDS:
        seconds = min(seconds, measure_best_seconds(job, 2, 0.1))
    return seconds, result


def time_tomotopy(tokens, jobs):
    """Return the seconds and the scores of each (topics, measure), or None for each."""
    interpreter = os.environ.get("FASTCOUNT_TOMOTOPY_PYTHON")
    if interpreter is None or len(tokens.ids) > TOMOTOPY_MAX_TOKENS:
        return [None] * len(jobs)
    descriptions = [
        {"topics": topics.astype(str).tolist(), "measure": measure} for topics, measure in jobs
    ]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "jobs.npz"
        offsets = peers.get_offsets(tokens)
        np.savez(path, ids=tokens.ids, offsets=offsets, jobs=json.dumps(descriptions))
        script = Path(__file__).with_name("coherence_tomotopy.py")
        return json.loads(subprocess.check_output([interpreter, script, path]))


def score_topics(tokens, topics, measure):
    return fc.compute_coherence(tokens.to_corpus(), topics, measure)["coherence"]


def measure_coherence(name, tokens):
    all_topics = build_topics(tokens)
    jobs = [
        (all_topics[:: len(all_topics) // topic_count], measure)
        for topic_count in TOPIC_COUNTS
        for measure in MEASURES
    ]
    for (topics, measure), tomotopy in zip(jobs, time_tomotopy(tokens, jobs), strict=True):
        job = functools.partial(score_topics, tokens, topics.tolist(), measure)
        scores, peer_seconds = job().to_pylist(), []
        for count_topics in (peers.count_by_full_product, peers.count_by_block_product):
            seconds, peer_scores = time_peer(
                functools.partial(peers.compute_coherence, tokens, topics, measure, count_topics)
            )
            np.testing.assert_allclose(scores, peer_scores, rtol=0, atol=1e-10)
            peer_seconds.append(seconds)
        if tomotopy is not None:
            # tomotopy's windows and its c_v differ from the definition, so only u_mass can agree.
            if measure == "u_mass":
                differences = np.abs(np.subtract(scores, tomotopy["scores"]))
                assert np.median(differences) < 1e-6  # it smooths unseen pairs differently
            peer_seconds.append(tomotopy["seconds"])
        seconds = measure_best_seconds(job)
        times = [*map(format_milliseconds, [seconds, *peer_seconds]), "not run"][:4]
        yield [name, len(topics), f"`{measure}`", *times, f"{min(peer_seconds) / seconds:.1f}x"]


def count_table(tokens, window_size):
    return fc.count_window_pairs(tokens.to_corpus(), window_size, TABLE_WORDS)


def measure_tables(name, tokens):
    for window_size in (10, 110):
        peer_seconds, product = time_peer(
            functools.partial(peers.count_word_pairs, tokens, TABLE_WORDS, window_size)
        )
        job = functools.partial(count_table, tokens, window_size)
        pairs, expected = job(), product.toarray()
        np.testing.assert_array_equal(pairs.w1_totals[TABLE_WORDS], expected.diagonal())
        np.fill_diagonal(expected, 0)
        actual = pairs.to_scipy()[TABLE_WORDS][:, TABLE_WORDS].toarray()
        np.testing.assert_array_equal(actual, expected)
        seconds = measure_best_seconds(job)
        times = map(format_milliseconds, (seconds, peer_seconds))
        yield [name, window_size, f"{len(pairs):,}", *times, f"{peer_seconds / seconds:.1f}x"]


def measure_growth(tokens):
    """Time one text and ten copies of it, which have the same vocabulary and the same pairs."""
    topics, offsets = build_topics(tokens).tolist(), peers.get_offsets(tokens)
    copy_offsets = np.cumulative_sum(np.tile(np.diff(offsets), 10), include_initial=True)
    copies = corpora.Tokens(np.tile(tokens.ids, 10), copy_offsets)
    jobs = {
        "`c_v`, 100 topics": lambda text: score_topics(text, topics, "c_v"),
        "Windows of 110, 1,000 words": lambda text: count_table(text, 110),
        "`fc.count(window=5)`": lambda text: fc.count(text.to_corpus(), window=5),
    }
    for label, job in jobs.items():
        row = [label]
        for text in (tokens, copies):
            with PeakMemory() as peak:
                job(text)
            megabytes = "not measured" if peak.bytes is None else f"{peak.bytes / 1e6:,.0f}"
            seconds = measure_best_seconds(functools.partial(job, text))
            row += [format_milliseconds(seconds), megabytes]
        yield row


def run():
    inputs = {"Brown": corpora.load_brown(), "Large": corpora.load_words(documents="paragraph")}
    header = ["Text", "Topics", "Measure", "fastcount (ms)", "SciPy", "SciPy by topic", "tomotopy"]
    rows = [row for item in inputs.items() for row in measure_coherence(*item)]
    publish("performance.md", "coherence", format_table([*header, "Speed-up"], rows))

    header = ["Text", "Window", "Rows", "fastcount (ms)", "SciPy", "Speed-up"]
    rows = [row for item in inputs.items() for row in measure_tables(*item)]
    publish("performance.md", "boolean-windows", format_table(header, rows))

    header = ["Job", "Brown (ms)", "Peak MB", "Ten copies (ms)", "Peak MB"]
    rows = measure_growth(inputs["Brown"])
    publish("performance.md", "coherence-growth", format_table(header, rows))


if __name__ == "__main__":
    run()
