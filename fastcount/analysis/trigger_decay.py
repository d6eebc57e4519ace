"""The probability of one target by its distance from a trigger, or by the trigger's repetitions."""

import itertools
from typing import Literal

import numpy as np
import pyarrow as pa

from fastcount.corpus.corpus import Corpus, get_store
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.provenance import mark_inputs
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_choice

type DecayVariable = Literal["distance", "occurrences"]

BUCKET_STARTS: dict[DecayVariable, tuple[int, ...]] = {
    "distance": (1, 2, 3, 4, 11, 26, 51, 101, 201, 501),
    "occurrences": (0, 1, 2, 3, 4),
}
MIN_CHUNK_TOKENS, MAX_CHUNK_TOKENS = 16, 1 << 16
BYTES_PER_POSITION = 128  # of a chunk's temporary arrays


def trigger_decay(
    corpus: Corpus,
    trigger: str | int,
    target: str | int,
    by: DecayVariable = "distance",
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """Measure how the probability of a target depends on earlier occurrences of a trigger.

    Parameters
    ----------
    corpus
        The corpus to scan. Every position that has a word is an event.
    trigger, target
        Words, or IDs.
    by
        "distance" groups the events by the distance to the last trigger in the document, and
        "occurrences" by the number of earlier triggers in it.
    threads, memory, progress
        As in `count`.

    Returns
    -------
    pyarrow.Table
        A row for each bucket: `bucket`, `events`, `count` (events whose word is the target) and
        `probability` (count / events, or null without events).

    Raises
    ------
    KeyError
        If `trigger` or `target` is not in the vocabulary.
    ValueError
        If `by` is unknown.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["rain then wet streets", "dry streets"])
    >>> fc.trigger_decay(corpus, "rain", "wet").to_pylist()[1]
    {'bucket': '2', 'events': 1, 'count': 1, 'probability': 1.0}
    """
    store, resources = get_store(corpus), Resources.from_arguments(threads, memory, progress)
    labels = _build_labels(validate_choice(by, "value of by", BUCKET_STARTS))
    codebook, sequence = store.get_codebook(resources), store.open_sequence(resources)
    (trigger_code,), (target_code,) = codebook.find_codes([trigger]), codebook.find_codes([target])
    tracker = _TriggerTracker(by)
    event_counts, target_counts = np.zeros((2, len(labels)), np.int64)
    chunk_tokens = resources.memory // BYTES_PER_POSITION
    chunk_tokens = min(max(chunk_tokens, MIN_CHUNK_TOKENS), MAX_CHUNK_TOKENS)
    with resources.track_progress("Following the trigger", len(store)) as reporter:
        for start, stop in iter_chunk_ranges(0, len(store), chunk_tokens):
            codes = sequence.read(start, stop)
            first_index, last_index = np.searchsorted(store.offsets, [start, stop], "right")
            after_eos = start + 1 + np.flatnonzero(codes == sequence.eos_code)
            document_starts = np.sort(np.append(store.offsets[first_index:last_index], after_eos))
            trigger_positions = start + np.flatnonzero(codes == int(trigger_code))
            buckets = tracker.assign_buckets(start, stop, document_starts, trigger_positions)
            event_counts += np.bincount(buckets[codes < sequence.code_count], minlength=len(labels))
            target_counts += np.bincount(buckets[codes == int(target_code)], minlength=len(labels))
            reporter.advance(stop - start)
    probabilities = target_counts / np.maximum(event_counts, 1)
    columns = {
        "bucket": arrays.pack_strings(labels),
        "events": event_counts,
        "count": target_counts,
        "probability": arrays.to_arrow(probabilities, event_counts > 0),
    }
    metadata = {"trigger": str(trigger), "target": str(target), "by": by}
    return mark_inputs(arrays.build_table(columns).replace_schema_metadata(metadata), store.inputs)


def _build_labels(by: DecayVariable) -> list[str]:
    starts = BUCKET_STARTS[by]
    labels = [
        str(start) if stop == start + 1 else f"{start}-{stop - 1}"
        for start, stop in itertools.pairwise(starts)
    ]
    labels.append(f"{starts[-1]}+")
    if by == "distance":
        labels.append("never")
    return labels


class _TriggerTracker:
    """Assigns a bucket to each position of consecutive chunks."""

    def __init__(self, by: DecayVariable) -> None:
        starts = BUCKET_STARTS[by]
        self._by = by
        self._bucket_by_value = np.searchsorted(starts, np.arange(starts[-1] + 1), "right") - 1
        self._never_bucket = len(starts)
        # The state at the start of the next chunk.
        self._last_position = -1
        self._occurrence_count = 0

    def assign_buckets(
        self, start: int, stop: int, document_starts: Int64Array, trigger_positions: Int64Array
    ) -> Int64Array:
        """Return the bucket of each position. `document_starts` are in (start, stop]."""
        # The state is constant on a run, which starts after a trigger or with a document.
        boundaries = np.concatenate([[start], document_starts, trigger_positions + 1])
        run_starts = arrays.compute_unique(boundaries)
        run_lengths = np.diff(run_starts, append=stop)
        triggers_before_run = np.searchsorted(trigger_positions, run_starts)
        triggers_before_document = np.append(
            -self._occurrence_count, np.searchsorted(trigger_positions, document_starts)
        )
        run_documents = np.searchsorted(document_starts, run_starts, "right")
        occurrence_counts = triggers_before_run - triggers_before_document[run_documents]
        last_positions = np.append(self._last_position, trigger_positions)[triggers_before_run]
        self._last_position = int(last_positions[-1])
        self._occurrence_count = int(occurrence_counts[-1])

        if self._by == "occurrences":
            return self._bucket_by_value.take(occurrence_counts, mode="clip").repeat(run_lengths)
        distances = np.arange(start, stop) - last_positions.repeat(run_lengths)
        buckets = self._bucket_by_value.take(distances, mode="clip")
        buckets[(occurrence_counts == 0).repeat(run_lengths)] = self._never_bucket
        return buckets
