"""The counting jobs on which fastcount and its peers are compared."""

from collections.abc import Callable
from typing import NamedTuple

import corpora
import fastcount as fc
import peers
from fastcount.engine.distances import Distances
from fastcount.runtime.instrumentation import compute_fingerprint

MAX_NLTK_PAIRS = 2_000_000  # it takes minutes on the large inputs


class Workload(NamedTuple):
    input_name: str
    load_tokens: Callable[[], corpora.Tokens]
    distances: list[int]
    has_all_peers: bool = False  # otherwise only NumPy, the fastest peer, is timed
    is_headline: bool = False  # words or subwords, from 800,000 tokens, at d=1 or 1..5

    @property
    def label(self):
        return f"{self.input_name}, d={Distances.from_arguments(self.distances)}"

    def supports_peer(self, peer, tokens):
        if peer == "NLTK" and len(tokens.ids) * len(self.distances) > MAX_NLTK_PAIRS:
            return False
        return self.has_all_peers or peer == "NumPy"

    def run_fastcount(self, tokens, **options):
        """Do all the work from a new Corpus to the Arrow table."""
        return fc.count(tokens.to_corpus(), self.distances, **options).to_arrow()

    def run_peer(self, peer, tokens):
        return peers.COUNTERS[peer](tokens, self.distances)


def fingerprint_table(table):
    return compute_fingerprint(
        [column.to_numpy() for column in batch.columns] for batch in table.to_batches()
    )


def create_workloads(input_name, load_tokens, max_distances=(1, 5), **flags):
    return [
        Workload(input_name, load_tokens, list(range(1, max_distance + 1)), **flags)
        for max_distance in max_distances
    ]


def load_shuffled_brown():
    return corpora.load_brown().shuffle_ids()


def load_shuffled_words():
    return corpora.load_words().shuffle_ids()


CORE_WORKLOADS = [
    *create_workloads("Brown, random IDs", load_shuffled_brown, has_all_peers=True),
    *create_workloads("Words, random IDs", load_shuffled_words, [1], has_all_peers=True),
]
WORKLOADS = [
    *create_workloads("Brown's start", lambda: corpora.load_brown().take_prefix(10**5)),
    *create_workloads("Brown", corpora.load_brown, is_headline=True),
    Workload("Brown", corpora.load_brown, [*range(-5, 0), *range(1, 6)]),
    *CORE_WORKLOADS,
    *create_workloads("Words' first 100,000", lambda: corpora.load_words().take_prefix(10**5)),
    *create_workloads(
        "Words' start", lambda: corpora.load_words().take_prefix(800_000), is_headline=True
    ),
    *create_workloads("Words", corpora.load_words, is_headline=True),
    *create_workloads("Words, a document a line", lambda: corpora.load_words("words", "line")),
    *create_workloads("Words, sparse IDs", lambda: corpora.load_words().shuffle_ids(2**31), [1]),
    *create_workloads(
        "Subwords' start", lambda: corpora.load_subwords().take_prefix(800_000), is_headline=True
    ),
    *create_workloads("Subwords", corpora.load_subwords, is_headline=True),
    *create_workloads("Bytes", lambda: corpora.load_bytes().take_prefix(2 * 10**7)),
]
