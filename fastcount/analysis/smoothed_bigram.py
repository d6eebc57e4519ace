"""A bigram model at one distance, interpolated with the unigram.

Q(w2 | w1) = λ c(w1, w2) / c(w1) + (1 - λ) P(w2). There is one λ for each count class, which is
the bit length of c(w1).
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastcount.corpus.codebook import Codebook
from fastcount.corpus.corpus import Corpus, create_corpus, get_store
from fastcount.engine.block import Block
from fastcount.engine.distances import Distances
from fastcount.runtime import arrays
from fastcount.runtime.arrays import CountArray, FloatArray, Int64Array, IntegerArray
from fastcount.runtime.parallel import parallel_imap
from fastcount.runtime.resources import Resources
from fastcount.table.candidates import lookup_counts
from fastcount.table.corpus_source import CorpusSource

COUNT_CLASS_COUNT = 65
PRIOR_UNSEEN_PAIRS = 2.0  # pseudo-count of each class, which keeps λ below 1
BISECTION_STEPS = 29
MAX_UNKNOWN_PROBABILITY = 0.5
MEMORY_FRACTION_PER_CORPUS = 0.4


class PairProbabilities(NamedTuple):
    """The distinct pairs of a range of test rows, with the model's components for each."""

    entries: Block
    count_classes: IntegerArray
    bigram: FloatArray
    unigram: FloatArray

    def compute_mixture(self, weights: FloatArray) -> FloatArray:
        """Return Q(w2 | w1), given the λ of each count class."""
        return self.unigram + weights.take(self.count_classes) * (self.bigram - self.unigram)


class BigramEvaluator:
    """Evaluates the bigram and the unigram of `train` on the pairs of `test`.

    The attribute `test` has the codes of `train`, and `unknown_code` for the words that it lacks.
    """

    def __init__(self, train: Corpus, test: Corpus, resources: Resources) -> None:
        self._train = train
        self._resources = resources.take_fraction(MEMORY_FRACTION_PER_CORPUS)
        train_store, test_store = get_store(train), get_store(test)
        codebook = train_store.get_codebook(resources)
        frequencies = np.append(train_store.get_frequencies(resources), 0)
        self.unknown_code = codebook.size
        codes = codebook.match_codes(test_store.get_codebook(resources))
        codes[frequencies[codes] == 0] = self.unknown_code  # includes code -1
        self.test = create_corpus(test_store.remap_codes(codes, Codebook(codebook.size + 1)))
        self._unigram = _estimate_unigram(frequencies)

    def iter_probabilities(self, distance: int) -> Iterator[PairProbabilities]:
        """Yield the test pairs at `distance` in order, in blocks of whole rows."""
        distances = Distances.from_arguments(distance)
        train_blocks = CorpusSource(self._train, distances, self._resources).iter_blocks()
        test_blocks = CorpusSource(self.test, distances, self._resources).iter_blocks()
        aligned_blocks = _align_blocks(test_blocks, train_blocks)
        return parallel_imap(self._compute_probabilities, aligned_blocks, self._resources.threads)

    def _compute_probabilities(self, blocks: tuple[Block, Block]) -> PairProbabilities:
        entries, train_block = blocks
        starts, stops = _find_row_ranges(train_block, entries.w1)
        cumulative_counts = arrays.compute_offsets(train_block.counts)
        row_totals = cumulative_counts.take(stops) - cumulative_counts.take(starts)
        train_counts = lookup_counts(train_block, starts, stops, entries.w2)
        _, count_classes = np.frexp(row_totals)
        bigram = np.divide(train_counts, np.maximum(row_totals, 1), dtype=np.float64)
        return PairProbabilities(entries, count_classes, bigram, self._unigram.take(entries.w2))


def _find_row_ranges(block: Block, sorted_rows: IntegerArray) -> tuple[Int64Array, Int64Array]:
    """Return the start and stop index in `block` of each element of `sorted_rows`."""
    run_starts = arrays.find_run_starts(sorted_rows)
    run_lengths = np.diff(run_starts, append=len(sorted_rows))
    rows = sorted_rows[run_starts]
    starts, stops = block.find_row_start(rows), block.find_row_start(rows + 1)
    return np.repeat(starts, run_lengths), np.repeat(stops, run_lengths)


def _estimate_unigram(frequencies: Int64Array) -> FloatArray:
    """Return relative frequencies, with the Good-Turing estimate for the last, unknown code."""
    token_count = int(frequencies.sum())
    singleton_count = int(np.count_nonzero(frequencies == 1))
    unknown_probability = min((singleton_count + 1) / (token_count + 1), MAX_UNKNOWN_PROBABILITY)
    probabilities = frequencies * ((1 - unknown_probability) / max(token_count, 1))
    probabilities[-1] = unknown_probability
    return probabilities


def _align_blocks(
    test_blocks: Iterator[Block], train_blocks: Iterator[Block]
) -> Iterator[tuple[Block, Block]]:
    """Yield ranges of whole test rows, each with the one training block that covers them."""
    train_blocks = (block for block in train_blocks if block.size)
    train_block = next(train_blocks, None)
    for entries in test_blocks:
        while entries.size:
            while train_block is not None and train_block.w1[-1] < entries.w1[0]:
                train_block = next(train_blocks, None)
            if train_block is None:
                yield entries, Block.allocate(0)
                break
            stop = int(entries.find_row_start(train_block.w1[-1] + 1))
            yield entries.take(slice(stop)), train_block
            entries = entries.take(slice(stop, None))


def fit_weights(batches: Iterable[PairProbabilities]) -> FloatArray:
    """Return the maximum-likelihood λ of each count class.

    The log-likelihood is concave in λ, so bisection on the sign of its derivative converges.
    """
    unseen_counts = np.full(COUNT_CLASS_COUNT, PRIOR_UNSEEN_PAIRS)
    seen_pairs: list[tuple[IntegerArray, CountArray, FloatArray]]
    seen_pairs = [(np.empty(0, np.int64), np.empty(0), np.empty(0))]
    for entries, classes, bigram, unigram in batches:
        is_seen = bigram > 0
        unseen_counts += np.bincount(classes, entries.counts * ~is_seen, COUNT_CLASS_COUNT)
        relative_excess = bigram[is_seen] / unigram[is_seen] - 1
        seen_pairs.append((classes[is_seen], entries.counts[is_seen], relative_excess))
    classes, counts, relative_excess = map(np.concatenate, zip(*seen_pairs, strict=True))

    weights = np.zeros(COUNT_CLASS_COUNT)
    for iteration in range(1, BISECTION_STEPS + 1):
        candidates = weights + 0.5**iteration
        derivatives = counts * relative_excess / (1 + candidates[classes] * relative_excess)
        seen_derivative = np.bincount(classes, derivatives, COUNT_CLASS_COUNT)
        unseen_derivative = unseen_counts / (1 - candidates)
        weights = np.where(seen_derivative > unseen_derivative, candidates, weights)
    # The full training corpus can have higher classes than the part used for fitting.
    max_class = classes.max(initial=0)
    weights[max_class:] = weights[max_class]
    return weights
