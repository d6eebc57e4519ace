from collections import Counter

import pytest

import fastcount as fc
from support import reference

LABEL_BY_MAX_DISTANCE = {
    1: "1",
    2: "2",
    3: "3",
    10: "4-10",
    25: "11-25",
    50: "26-50",
    100: "51-100",
    200: "101-200",
    500: "201-500",
}


def get_distance_label(position, trigger_positions):
    if not trigger_positions:
        return "never"
    for max_distance, label in LABEL_BY_MAX_DISTANCE.items():
        if position - trigger_positions[-1] <= max_distance:
            return label
    return "501+"


def count_buckets(documents, trigger, target):
    """Return the events and the targets of each (by, label)."""
    event_counts, target_counts = Counter(), Counter()
    for document in documents:
        trigger_positions = []
        for position, word in enumerate(document):
            occurrence_count = len(trigger_positions)
            buckets = [
                ("distance", get_distance_label(position, trigger_positions)),
                ("occurrences", str(occurrence_count) if occurrence_count < 4 else "4+"),
            ]
            event_counts.update(buckets)
            if word == target:
                target_counts.update(buckets)
            if word == trigger:
                trigger_positions.append(position)
    return event_counts, target_counts


@pytest.mark.parametrize("seed", range(12))
def test_decay_equals_reference(seed, rng):
    corpus, documents = reference.generate_corpus(rng, 4000, max_word_count=120, sparse=False)
    trigger, target = rng.choice(corpus.to_numpy(), 2).tolist()
    event_counts, target_counts = count_buckets(documents, trigger, target)
    for by in ("distance", "occurrences"):
        rows = fc.trigger_decay(corpus, trigger, target, by, memory="20KB").to_pylist()
        assert sum(row["events"] for row in rows) == sum(map(len, documents))
        for row in rows:
            events, count = event_counts[by, row["bucket"]], target_counts[by, row["bucket"]]
            assert (row["events"], row["count"]) == (events, count)
            assert row["probability"] == (count / events if events else None)
