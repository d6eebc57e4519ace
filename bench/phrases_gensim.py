"""Finds and merges phrases with gensim, under its own interpreter: `SCRIPT INPUT_JSON SCORING`."""

import json
import sys
import time
from pathlib import Path

from gensim.models.phrases import Phrases

SETTINGS = {"npmi": ("npmi", 0.5), "mikolov": ("default", 10)}


def time_phrases(documents, scoring):
    """Return the merged documents, and the time with the faster of a frozen and a live model."""
    name, threshold = SETTINGS[scoring]
    start = time.perf_counter()
    model = Phrases(documents, min_count=5, threshold=threshold, scoring=name)
    learning_seconds = time.perf_counter() - start
    merging_seconds = []
    for get_merger in (model.freeze, lambda: model):
        start = time.perf_counter()
        merger = get_merger()
        merged = [merger[document] for document in documents]
        merging_seconds.append(time.perf_counter() - start)
    return merged, learning_seconds + min(merging_seconds)


if __name__ == "__main__":
    json.dump(time_phrases(json.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2]), sys.stdout)
