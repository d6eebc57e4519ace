"""Times every feature through Python and through the command line, on inputs of four sizes."""

import contextlib
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import corpora
import fastcount as fc
from fastcount.runtime.instrumentation import PeakMemory, measure_best_seconds
from manual import format_table, publish

SINGLE_RUN_SECONDS = 1.5  # a longer job is timed once
TOPIC_COUNT, TOPIC_SIZE = 100, 10


class Job(NamedTuple):
    """`call` receives the corpus in in.fc, which was encoded from in.txt if that exists."""

    name: str
    command: str
    call: Callable
    max_tokens: int = 10**8


def get_query_word(corpus):
    """Return a word of medium frequency: "system", or its ID under GPT-2's tokenizer."""
    return 1080 if corpus.vocabulary is None else "system"


def write_glove_files(_):
    corpus = fc.read("in.txt", tokenizer="whitespace", documents="line").prune(5, mode="delete")
    fc.count(corpus, window=5, weights="harmonic").save_glove("out.bin", "out.txt")


def write_topics(corpus):
    frequent_ids = np.argsort(-corpus.frequencies, kind="stable")[: TOPIC_COUNT * TOPIC_SIZE]
    topics = np.random.default_rng(0).permutation(frequent_ids).reshape(TOPIC_COUNT, TOPIC_SIZE)
    spell_id = str if corpus.vocabulary is None else corpus.vocabulary.__getitem__
    lines = [" ".join(map(spell_id, topic)) for topic in topics.tolist()]
    Path("topics.txt").write_text("\n".join(lines), "utf-8")


def score_topics(corpus):
    topics = [line.split() for line in Path("topics.txt").read_text("utf-8").splitlines()]
    return fc.compute_coherence(corpus, topics, "c_v")


JOBS = [
    Job("Encode", "encode in.txt -o out.fc", lambda _: fc.read("in.txt").save("out.fc")),
    Job(
        "Encode by sentence",
        "encode in.txt --documents sentence -o out.fc",
        lambda _: fc.read("in.txt", documents="sentence").save("out.fc"),
    ),
    Job("Top 20, from text", "top in.txt", lambda _: fc.count(fc.read("in.txt")).top()),
    Job(
        "Text to GloVe's files, window 5",
        "count in.txt --tokenizer whitespace --documents line --min-word-count 5 "
        "--prune-mode delete --window 5 --weights harmonic --format glove -o out.bin",
        write_glove_files,
    ),
    Job(
        "Collocates of a word",
        "collocates in.fc --word {word}",
        lambda corpus: fc.find_collocates(corpus, get_query_word(corpus)),
    ),
    Job(
        "Concordance of a word",
        "concordance in.fc --word {word}",
        lambda corpus: fc.build_concordance(corpus, get_query_word(corpus)),
    ),
    Job(
        "Count 1..5 with PMI, to Parquet",
        "count in.fc -d 1..5 -m pmi -o out.parquet",
        lambda corpus: fc.write(fc.stream(corpus, range(1, 6), measures="pmi"), "out.parquet"),
    ),
    Job("Count to TSV", "count in.fc -o out.tsv", lambda corpus: fc.count(corpus).save("out.tsv")),
    Job(
        "Merge two tables",
        "merge in.parquet in.parquet -o out.parquet",
        lambda _: (fc.load("in.parquet") + fc.load("in.parquet")).save("out.parquet"),
    ),
    Job(
        "Top 20 3-grams",
        "ngrams in.fc --order 3 --top 20",
        lambda corpus: fc.count_ngrams(corpus, 3).top(20),
    ),
    Job(
        "Find and merge phrases",
        "phrases in.fc --merged-output out.fc",
        lambda corpus: corpus.merge_phrases(fc.find_phrases(corpus)).save("out.fc"),
    ),
    Job(
        "Top 20 in boolean windows of 10",
        "top in.fc --boolean-window 10",
        lambda corpus: fc.count_window_pairs(corpus, 10).top(),
    ),
    Job("`c_v` of 100 topics", "coherence in.fc --topics topics.txt --measure c_v", score_topics),
    Job("Entropy", "entropy in.fc", lambda corpus: fc.count(corpus).summary()),
    Job(
        "Held-out entropy",
        "entropy in.fc --test in.fc",
        lambda corpus: fc.cross_entropy(corpus, corpus),
    ),
    Job(
        "Entropy of orders 1 to 3",
        "entropy in.fc --max-order 3",
        lambda corpus: fc.compute_ngram_entropy(corpus, 3),
        max_tokens=2 * 10**7,
    ),
    Job(
        "Profile, 14 distances",
        "profile in.fc --log-spaced 8192",
        lambda corpus: fc.profile(corpus, fc.log_spaced(8192)),
    ),
    Job(
        "Triggers of a word",
        "triggers in.fc --word {word}",
        lambda corpus: fc.triggers(corpus, targets=[get_query_word(corpus)]),
    ),
    Job("Triggers of every word", "triggers in.fc", fc.triggers, max_tokens=2 * 10**7),
    Job(
        "Train a language model",
        "lm train in.fc --min-count 3 -o out.fclm",
        lambda corpus: fc.lm.train(corpus, min_count=3).save("out.fclm"),
        max_tokens=2 * 10**6,
    ),
    Job(
        "Score with the model",
        "lm score out.fclm in.fc",
        lambda corpus: fc.lm.load("out.fclm").contributions(corpus),
        max_tokens=2 * 10**6,
    ),
]


def run_python(*arguments):
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)


def read_text(text, documents):
    Path("in.txt").write_bytes(text)
    return fc.read("in.txt", documents=documents)


INPUTS = {
    "10^4": lambda: read_text(corpora.get_brown_path().read_bytes()[:60_000], "line"),
    "Brown": lambda: read_text(corpora.get_brown_path().read_bytes(), "line"),
    "Words": lambda: read_text(corpora.get_large_text_path().read_bytes(), "file"),
    "10^8": lambda: fc.read(corpora.get_shard_paths(1), dtype="uint16", eos=corpora.EOS),
}


def measure_once(job):
    return measure_best_seconds(job, 1, min_seconds=0)


def repeat_if_short(job, first_seconds):
    if first_seconds > SINGLE_RUN_SECONDS:
        return first_seconds
    return min(first_seconds, measure_best_seconds(job, 1, min_seconds=0.1))


def measure_job(job, corpus):
    """Return the seconds as "Python / command", and the Python call's peak MB."""
    if len(corpus) > job.max_tokens or ("in.txt" in job.command and corpus.vocabulary is None):
        return "", ""
    call = partial(job.call, corpus)
    with PeakMemory() as peak:
        first_seconds = measure_once(call)
    python_seconds = repeat_if_short(call, first_seconds)
    arguments = shlex.split(job.command.format(word=get_query_word(corpus)))
    command = partial(run_python, "-m", "fastcount", *arguments, "-q")
    command_seconds = repeat_if_short(command, measure_once(command))
    digits = 3 if python_seconds < 0.1 else 2
    megabytes = "" if peak.bytes is None else f"{peak.bytes / 1e6:,.0f}"
    return f"{python_seconds:.{digits}f} / {command_seconds:.2f}", megabytes


def run():
    columns = {}
    for name, read_input in INPUTS.items():
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            read_input().save("in.fc")
            corpus = fc.read("in.fc")
            fc.count(corpus).save("in.parquet")
            write_topics(corpus)
            columns[name], peaks = zip(*(measure_job(job, corpus) for job in JOBS), strict=True)
        if name == "Words":
            columns["Words: MB"] = peaks
    rows = zip((job.name for job in JOBS), *columns.values(), strict=True)
    start_up = measure_best_seconds(partial(run_python, "-c", "import numpy, pyarrow"), 5)
    footer = f"\n\nStarting Python with NumPy and PyArrow takes {start_up:.2f} s of each command."
    publish("performance.md", "interfaces", format_table(["Job", *columns], rows) + footer)
