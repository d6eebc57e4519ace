"""Times profiles, triggers and lookups against peers, and the steps that follow a count."""

from functools import partial

import numpy as np

import corpora
import fastcount as fc
import peers
from fastcount.runtime.instrumentation import measure_best_seconds
from manual import format_table, publish

PROFILE_DISTANCES = range(1, 101)
LOOKUP_COUNT = 10**6
ROUND_COUNT = 3


def compute_profile(tokens, chance):
    return fc.profile(tokens.to_corpus(), PROFILE_DISTANCES, chance=chance)["mi"].to_numpy()


def find_triggers(tokens):
    triggers = fc.triggers(tokens.to_corpus())
    return [triggers[name].to_numpy() for name in ("trigger", "target", "count")]


def create_lookup_jobs(tokens):
    pairs = fc.count(tokens.to_corpus(), range(1, 6))
    w1, w2 = np.random.default_rng(0).choice(tokens.ids, (2, LOOKUP_COUNT)).astype(np.int64)
    table_w1, table_w2, counts = (
        column.to_numpy().astype(np.int64) for column in pairs.to_arrow().columns
    )
    keys = table_w1 << 32 | table_w2

    def look_up_with_fastcount():
        return pairs.lookup(w1, w2)["count"].to_numpy()

    def look_up_with_numpy():
        query_keys = w1 << 32 | w2
        indices = np.minimum(np.searchsorted(keys, query_keys), len(keys) - 1)
        return np.where(keys[indices] == query_keys, counts[indices], 0)

    return look_up_with_fastcount, look_up_with_numpy


def compare_with_peers():
    brown = corpora.load_brown()
    comparisons = {
        "MI at 100 distances, Brown; a NumPy loop": (
            partial(compute_profile, brown, chance=False),
            partial(peers.profile_with_numpy, brown, PROFILE_DISTANCES),
        ),
        "All triggers, Brown; a SciPy sparse product": (
            partial(find_triggers, brown),
            partial(peers.find_triggers_with_scipy, brown, 400, 6, 5, fc.measures.apmi),
        ),
        "A million lookups, Brown 1..5; NumPy `searchsorted`": create_lookup_jobs(brown),
    }
    rows = []
    for label, (our_job, peer_job) in comparisons.items():
        np.testing.assert_allclose(our_job(), peer_job(), rtol=1e-9)
        rounds = [
            (measure_best_seconds(our_job, 1), measure_best_seconds(peer_job, 1))
            for _ in range(ROUND_COUNT - 1)
        ]
        our_seconds, peer_seconds = np.min(rounds, axis=0)
        times = f"{1e3 * our_seconds:,.0f}", f"{1e3 * peer_seconds:,.0f}"
        rows.append([label, *times, f"**{peer_seconds / our_seconds:.1f}x**"])
    header = ["Job; peer", "fastcount", "Peer", "Ratio"]
    publish("performance.md", "rivals", format_table(header, rows))


def measure_first_call(count, method_name):
    """Time a method on new tables, which have not yet summed their marginals."""
    methods = (getattr(count(), method_name) for _ in range(ROUND_COUNT))
    return min(measure_best_seconds(method, 1, 0) for method in methods)


def measure_steps_after_counting():
    rows = []
    for name, tokens in (("Brown", corpora.load_brown()), ("Words", corpora.load_words())):
        for label, distances in (("1", 1), ("1..5", range(1, 6))):
            count = partial(fc.count, tokens.to_corpus(), distances)
            times = [measure_best_seconds(count)]
            times += [measure_first_call(count, method) for method in ("top", "summary")]
            rows.append([f"{name}, d={label}", *(f"{1e3 * seconds:.1f}" for seconds in times)])
    without_chance, with_chance = (
        measure_best_seconds(partial(compute_profile, corpora.load_brown(), chance))
        for chance in (False, True)
    )
    milliseconds = 1e3 * (with_chance - without_chance) / len(PROFILE_DISTANCES)
    table = format_table(["Input", "`count`", "`top(20)`", "`summary()`"], rows)
    footer = f"The chance level adds {milliseconds:.1f} ms to each distance of Brown's profile."
    publish("performance.md", "after", f"{table}\n\n{footer}")


def run():
    compare_with_peers()
    measure_steps_after_counting()
