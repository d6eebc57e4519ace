"""Times tomotopy's coherence: `python coherence_tomotopy.py JOBS.npz`.

This is a script for another interpreter, because tomotopy has no wheel for this project's Python.
It prints JSON: the seconds and the scores of each job. Building the corpus is not timed.
"""

import itertools
import json
import sys
import time

import numpy as np
import tomotopy

MIN_SECONDS = 0.2
# A window costs tomotopy the square of the targets, so small batches are faster than one call.
BATCH_TOPIC_COUNT = 5


def time_job(corpus, topics, measure):
    durations = []
    while sum(durations) < MIN_SECONDS:
        start_time = time.perf_counter()
        scores = []
        for batch in itertools.batched(topics, BATCH_TOPIC_COUNT, strict=False):
            targets = sorted(set(itertools.chain.from_iterable(batch)))
            model = tomotopy.coherence.Coherence(corpus, measure, targets=targets)
            scores += map(model.get_score, batch)
        durations.append(time.perf_counter() - start_time)
    return {"seconds": min(durations), "scores": scores}


def main(path):
    inputs = np.load(path)
    ids = inputs["ids"]
    tokens = np.array(list(map(str, range(ids.max() + 1))), object)[ids]
    corpus = tomotopy.utils.Corpus()
    for start, stop in itertools.pairwise(inputs["offsets"].tolist()):
        corpus.add_doc(tokens[start:stop].tolist())
    jobs = json.loads(inputs["jobs"].item())
    print(json.dumps([time_job(corpus, job["topics"], job["measure"]) for job in jobs]))


if __name__ == "__main__":
    main(sys.argv[1])
