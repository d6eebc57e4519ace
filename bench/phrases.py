"""Finding and merging phrases, against gensim's `Phrases`.

gensim has no wheel past Python 3.13, so it runs under the interpreter that FASTCOUNT_GENSIM_PYTHON
names, or else in a cached virtual environment that this module creates from `python3.13`.
"""

import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import corpora
import fastcount as fc
from fastcount.runtime.instrumentation import measure_best_seconds
from manual import format_table, publish

SCORINGS = ("npmi", "mikolov")


def get_gensim_interpreter():
    if interpreter := os.environ.get("FASTCOUNT_GENSIM_PYTHON"):
        return interpreter

    def create_environment(path):
        base_interpreter = shutil.which("python3.13")
        if base_interpreter is None:
            raise corpora.MissingInputError(
                "install python3.13, or set FASTCOUNT_GENSIM_PYTHON to a Python that has gensim"
            )
        subprocess.run([base_interpreter, "-m", "venv", path], check=True)
        subprocess.run([path / "bin/python", "-m", "pip", "-q", "install", "gensim"], check=True)

    return corpora.get_cached_path("gensim-environment", create_environment) / "bin/python"


def time_gensim(documents, scoring):
    script = Path(__file__).with_name("phrases_gensim.py")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "documents.json")
        path.write_text(json.dumps(documents))
        output = subprocess.check_output([get_gensim_interpreter(), script, path, scoring])
    return json.loads(output)


def merge_corpus(ids, offsets, vocabulary, scoring):
    corpus = fc.Corpus(ids, offsets, vocabulary)
    return corpus.merge_phrases(fc.find_phrases(corpus, scoring))


def merge_lists(documents, scoring):
    corpus = fc.Corpus.from_documents(documents)
    return list(corpus.merge_phrases(fc.find_phrases(corpus, scoring)).iter_documents())


def run(max_documents=None):
    lines = corpora.get_brown_path().read_text("utf-8").lower().splitlines()
    documents = [line.split() for line in lines[:max_documents]]
    corpus = fc.Corpus.from_documents(documents)
    arrays = corpus.to_numpy(), corpus.offsets, corpus.vocabulary
    rows = []
    for scoring in SCORINGS:
        expected, peer_seconds = time_gensim(documents, scoring)
        assert merge_lists(documents, scoring) == expected
        assert list(merge_corpus(*arrays, scoring).iter_documents()) == expected
        row = [f"`{scoring}`", f"{sum(map(len, expected)):,}", f"{1000 * peer_seconds:,.0f}"]
        del expected
        for job in (
            functools.partial(merge_corpus, *arrays, scoring),
            functools.partial(merge_lists, documents, scoring),
        ):
            seconds = measure_best_seconds(job)
            row += [f"{1000 * seconds:,.0f}", f"**{peer_seconds / seconds:.0f}x**"]
        rows.append(row)
    header = ["Scoring", "Merged tokens", "gensim: ms"]
    header += ["Corpus to Corpus: ms", "Speedup", "Lists to lists: ms", "Speedup"]
    publish("performance.md", "phrases", format_table(header, rows))
