"""Collocates and concordances in a saved corpus of 10^8 tokens, against a NumPy search."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import corpora
import fastcount as fc
import manual
from fastcount.runtime.instrumentation import PeakMemory, measure_best_seconds

TOKEN_COUNT = 10**8
NODES = ("whale", "class", "the")
SPAN, WIDTH, ROW_COUNT, MIN_COUNT = 5, 8, 20, 3
SEARCH_CHUNK_TOKENS = 1 << 17  # the comparison's result stays in the cache
MAX_CONCORDANCE_LINES = 200_000


def save_corpus(path, token_count):
    """Save the large text, a document for each paragraph, repeated to `token_count` tokens."""
    text = fc.read(corpora.get_large_text_path(), documents="paragraph")
    ids = np.resize(text.to_numpy(), token_count)
    repeat_starts = np.arange(0, token_count, len(text))
    offsets = (repeat_starts[:, None] + text.offsets[:-1]).ravel()
    offsets = np.append(offsets[offsets < token_count], token_count)
    fc.Corpus(ids, offsets, text.vocabulary).save(path)


class NumpySearch:
    """Searches the saved corpus's own mapped array. Word frequencies are given, not timed."""

    def __init__(self, corpus):
        self.ids, self.offsets = corpus.to_numpy(), corpus.offsets
        self.frequencies, self.vocabulary = corpus.frequencies, corpus.vocabulary
        self.words = np.array(list(corpus.vocabulary), object)

    def find_node(self, node):
        node_id = self.ids.dtype.type(self.vocabulary.index(node))
        is_node = np.empty(SEARCH_CHUNK_TOKENS, bool)
        parts = []
        for start in range(0, len(self.ids), SEARCH_CHUNK_TOKENS):
            chunk = self.ids[start : start + SEARCH_CHUNK_TOKENS]
            parts.append(np.equal(chunk, node_id, out=is_node[: len(chunk)]).nonzero()[0] + start)
        positions = np.concatenate(parts)
        return positions, np.searchsorted(self.offsets, positions, "right") - 1

    def find_collocates(self, node):
        positions, documents = self.find_node(node)
        left_lengths = np.minimum(positions - self.offsets[documents], SPAN)
        right_lengths = np.minimum(self.offsets[documents + 1] - positions - 1, SPAN)
        neighbors = np.flatnonzero(documents[:-1] == documents[1:])
        between = positions[neighbors + 1] - positions[neighbors] - 1
        right_lengths[neighbors] = np.minimum((between + 1) // 2, SPAN)
        left_lengths[neighbors + 1] = np.minimum(between // 2, SPAN)
        word_count = len(self.frequencies)
        side_counts, keys = [], []
        for sign, lengths in ((-1, left_lengths), (1, right_lengths)):
            side_ids = []
            for distance in range(1, SPAN + 1):
                selected = np.flatnonzero(lengths >= distance)
                side_ids.append(self.ids[positions[selected] + sign * distance])
                keys.append((documents[selected] << 32) + side_ids[-1])
            side_counts.append(np.bincount(np.concatenate(side_ids), minlength=word_count))
        keys = np.sort(np.concatenate(keys))
        distinct_keys = keys[np.append(True, keys[1:] != keys[:-1])]
        document_counts = np.bincount(distinct_keys & 0xFFFFFFFF, minlength=word_count)
        counts = side_counts[0] + side_counts[1]
        ids = np.flatnonzero(counts >= MIN_COUNT)
        span_share = counts.sum() / (len(self.ids) - len(positions))
        ids = ids[counts[ids] > self.frequencies[ids] * span_share]
        dice = counts[ids] / (len(positions) + self.frequencies[ids])
        ids = ids[np.argsort(-dice, kind="stable")[:ROW_COUNT]]
        return {
            "collocate": self.words[ids].tolist(),
            "count": counts[ids].tolist(),
            "left_count": side_counts[0][ids].tolist(),
            "document_count": document_counts[ids].tolist(),
        }

    def build_concordance(self, node):
        positions, documents = self.find_node(node)
        context_positions = positions[:, None] + np.arange(-WIDTH, WIDTH + 1)
        rows = self.words[self.ids.take(context_positions, mode="clip")].tolist()
        starts = (WIDTH - np.minimum(positions - self.offsets[documents], WIDTH)).tolist()
        stops = (WIDTH + self.offsets[documents + 1] - positions).tolist()
        return {
            "document": documents.tolist(),
            "left": [" ".join(row[start:WIDTH]) for row, start in zip(rows, starts, strict=True)],
            "right": [
                " ".join(row[WIDTH + 1 : stop]) for row, stop in zip(rows, stops, strict=True)
            ],
        }


def measure_command(*arguments):
    command = [sys.executable, "-m", "fastcount", *map(str, arguments)]
    return measure_best_seconds(lambda: subprocess.run(command, capture_output=True, check=True))


def measure_jobs(path, tiny_path):
    corpus = fc.read(path)
    peer = NumpySearch(corpus)
    jobs = [
        ("collocates", fc.find_collocates, peer.find_collocates, ()),
        (
            "concordance",
            functools.partial(fc.build_concordance, limit=None),
            peer.build_concordance,
            ("--all",),
        ),
    ]
    rows = []
    for name, search, peer_search, flags in jobs:
        startup_seconds = measure_command(name, tiny_path, "--word", "the")
        for node in NODES:
            frequency = int(peer.frequencies[corpus.vocabulary.index(node)])
            if name == "concordance" and frequency > MAX_CONCORDANCE_LINES:
                continue
            expected = peer_search(node)
            with PeakMemory() as peak:
                result = search(corpus, node)
            assert result.select(list(expected)).to_pydict() == expected
            seconds = measure_best_seconds(functools.partial(search, corpus, node))
            peer_seconds = measure_best_seconds(functools.partial(peer_search, node), 1)
            command_seconds = measure_command(name, path, "--word", node, *flags)
            rows.append(
                [
                    f"{name} of `{node}`",
                    f"{frequency:,}",
                    f"{seconds:.3f}",
                    f"{peer_seconds:.3f}",
                    f"{peer_seconds / seconds:.1f}x",
                    "" if peak.bytes is None else f"{peak.bytes / 1e6:.0f}",
                    f"{command_seconds:.2f}",
                    f"{startup_seconds:.2f}",
                ]
            )
    return rows


def run(token_count=TOKEN_COUNT):
    with tempfile.TemporaryDirectory() as directory:
        path, tiny_path = Path(directory, "large.fc"), Path(directory, "tiny.fc")
        save_corpus(path, token_count)
        fc.Corpus.from_documents(["in the end"]).save(tiny_path)
        rows = measure_jobs(path, tiny_path)
    header = [
        "Job",
        "Occurrences",
        "fastcount, s",
        "NumPy, s",
        "Speed-up",
        "Peak MB",
        "Command, s",
        "Its start-up, s",
    ]
    manual.publish("performance.md", "collocates", manual.format_table(header, rows))


if __name__ == "__main__":
    run()
