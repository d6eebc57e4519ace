"""Held-out cross-entropy of a smoothed bigram at each distance, and its gain over the unigram."""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa

from fastcount.analysis.gain_error import SegmentSums, estimate_fitting_error
from fastcount.analysis.smoothed_bigram import BigramEvaluator, PairProbabilities, fit_weights
from fastcount.corpus.corpus import Corpus, get_store, split_at, validate_corpus
from fastcount.corpus.retokenize import match_tokenizer_rules
from fastcount.engine.distances import validate_distances
from fastcount.runtime import arrays
from fastcount.runtime.arrays import FloatArray
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import parallel_imap
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.provenance import mark_inputs
from fastcount.runtime.resources import MemoryOption, Resources

MAX_DEVELOPMENT_TOKENS = 500_000  # enough to fit a few dozen weights
GAIN_ERROR_MEMORY_FRACTION = 0.2


def cross_entropy(
    train: Corpus,
    test: Corpus,
    distances: int | Iterable[int] = 1,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """Measure how well the word at each distance predicts held-out text.

    The model is the bigram of `train` at that distance, interpolated with its unigram. The
    interpolation weights are fitted on the last tenth of `train`, never on `test`.

    Parameters
    ----------
    train
        The corpus that is counted.
    test
        The corpus that is scored. All words that `train` lacks are one unknown word.
    distances
        One or more non-zero distances, each scored separately.
    threads, memory, progress
        As in `count`.

    Returns
    -------
    pyarrow.Table
        A row for each distance: `distance`, `pairs`, `unknown` (the share of unknown targets),
        `cross_entropy` in bits, `perplexity`, `unigram_perplexity` on the same positions, `gain`
        (bits per pair over the unigram) and `gain_stderr` (its standard error over documents or
        blocks, including that of the fitted weights). Scores are null if there are no pairs, and
        `gain_stderr` also if they all lie in one block.

    Raises
    ------
    ValueError
        If `train` has fewer than two tokens, a distance is 0, or only one corpus has a vocabulary.

    Examples
    --------
    >>> import fastcount as fc
    >>> train, test = fc.example().split(0.9)
    >>> (row,) = fc.cross_entropy(train, test, 1).to_pylist()
    >>> row["gain"] > 2 * row["gain_stderr"]
    True
    """
    resources = Resources.from_arguments(threads, memory, progress)
    distances = validate_distances(distances)
    train, test = validate_corpus(train), validate_corpus(test)
    if len(train) < 2:
        raise InvalidValueError(f"train has {len(train)} tokens; give a corpus of at least 2")
    test = match_tokenizer_rules(test, get_store(train).tokenizer, resources)
    silent_resources = resources._replace(progress=False)
    evaluator = BigramEvaluator(train, test, silent_resources)
    development = BigramEvaluator(*split_development_set(train), silent_resources)
    rows = []
    with resources.track_progress("Scoring", len(distances)) as tracker:
        for distance in distances:
            rows.append(_score_distance(development, evaluator, distance, silent_resources))
            tracker.advance(1)
    table = arrays.build_table_from_rows(rows, ["distance", "pairs"])
    return mark_inputs(table, get_store(train).inputs + get_store(test).inputs)


def split_development_set(train: Corpus) -> tuple[Corpus, Corpus]:
    """Return the start of `train`, and about its last tenth for fitting weights.

    The split is at a document boundary if possible, because a shared document inflates the weights.
    """
    target_length = min(max(len(train) // 10, 1), MAX_DEVELOPMENT_TOKENS)
    remainder, development = train.split(1 - target_length / len(train))
    if not target_length // 8 <= len(development) <= len(train) // 2:
        remainder, development = split_at(train, len(train) - target_length)
    development, _ = split_at(development, min(len(development), MAX_DEVELOPMENT_TOKENS))
    return remainder, development


def _score_batch(
    weights: FloatArray, batch: PairProbabilities
) -> tuple[PairProbabilities, FloatArray, FloatArray]:
    """Return `batch`, the model's and the unigram's bits for each row, and each pair's gain."""
    log_probabilities = np.log2([batch.compute_mixture(weights), batch.unigram])
    row_starts = arrays.find_run_starts(batch.entries.w1)
    row_bits = np.add.reduceat(-batch.entries.counts * log_probabilities, row_starts, axis=1)
    return batch, row_bits, log_probabilities[0] - log_probabilities[1]


def _score_distance(
    development: BigramEvaluator, evaluator: BigramEvaluator, distance: int, resources: Resources
) -> dict[str, float | None]:
    """Fit the weights with `development`, and return one row of the result of `cross_entropy`."""
    error_resources = resources.take_fraction(GAIN_ERROR_MEMORY_FRACTION)
    development_batches = list(development.iter_probabilities(distance))
    weights = fit_weights(development_batches)
    derivative_sums = SegmentSums(get_store(development.test), distance, error_resources)
    fitting_error = estimate_fitting_error(development_batches, weights, derivative_sums)
    del development_batches

    gain_sums = SegmentSums(get_store(evaluator.test), distance, error_resources)
    pair_count = unknown_count = 0
    row_bits = [np.zeros((2, 0))]  # summed by row first, so that block sizes change no digit
    batches = evaluator.iter_probabilities(distance)
    for batch, bits, gains in parallel_imap(
        partial(_score_batch, weights), batches, resources.threads
    ):
        entries = batch.entries
        row_bits.append(bits)
        pair_count += int(entries.counts.sum())
        unknown_count += int(entries.counts[entries.w2 == evaluator.unknown_code].sum())
        gain_sums.add_values(entries, batch.count_classes, gains)

    divisor = max(pair_count, 1)
    model_bits, unigram_bits = np.concatenate(row_bits, axis=1).sum(axis=1) / divisor
    gain_stderr = None
    if (variances := gain_sums.compute_variances(by_class=False)) is not None:
        sampling_error = math.sqrt(variances[0]) / divisor
        # Single precision hides the order of summation, which depends on the memory budget.
        gain_stderr = float(np.float32(math.hypot(sampling_error, fitting_error)))
    scores = {
        "unknown": unknown_count / divisor,
        "cross_entropy": model_bits,
        "perplexity": 2**model_bits,
        "unigram_perplexity": 2**unigram_bits,
        "gain": unigram_bits - model_bits,
        "gain_stderr": gain_stderr,
    }
    if not pair_count:
        scores = dict.fromkeys(scores)
    return {"distance": distance, "pairs": pair_count, **scores}
