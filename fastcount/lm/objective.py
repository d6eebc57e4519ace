"""The likelihood of a text under the maximum-entropy model, and its gradient."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastcount._native import maxent
from fastcount.analysis.kneser_ney import KneserNeyModel, train_model
from fastcount.analysis.model_text import ModelText
from fastcount.lm.features import Features, TrigramTables
from fastcount.lm.thinning import thin_rows
from fastcount.runtime.arrays import FloatArray, Int32Array
from fastcount.runtime.parallel import ObjectPool, iter_chunk_ranges, parallel_imap, parallel_map
from fastcount.runtime.resources import Resources

TRIGRAM_ORDER = 3
GRADIENT_PARTITION_COUNT = 2  # fixed, so that the order of additions is independent of threads
SCORING_CHUNK_TOKENS = 1 << 14
PASSAGES_PER_BATCH = 64
FOLD_COUNT = 8
MIN_PASSAGES_PER_FOLD = 2


class Passage(NamedTuple):
    start: int
    stop: int
    fold: int


class Objective:
    """Passage i of `text` has the prior `priors[i % len(priors)]`, and `rows` in that prior."""

    def __init__(
        self,
        priors: list[TrigramTables],
        rows: Int32Array,
        features: Features,
        text: ModelText,
        resources: Resources,
    ) -> None:
        self.text, self._rows, self._resources = text, rows, resources
        self.passages = _split_passages(text, len(priors))
        self._scorers_by_fold = [
            ObjectPool(functools.partial(features.create_scorer, prior)) for prior in priors
        ]

    @classmethod
    def from_trigram(
        cls, trigram: KneserNeyModel, features: Features, text: ModelText, resources: Resources
    ) -> Self:
        """Return the exact objective, with one prior."""
        prior = TrigramTables.from_model(trigram)
        return cls([prior], trigram.find_rows(text), features, text, resources)

    @classmethod
    def from_folds(cls, features: Features, text: ModelText, resources: Resources) -> Self:
        """Return the training objective: each passage's prior is counted without its fold.

        On its own training text, the trigram leaves the features too little to learn.
        """
        passages = _split_passages(text, FOLD_COUNT)
        if len(passages) < FOLD_COUNT * MIN_PASSAGES_PER_FOLD:
            trigram = train_model(text, features.code_count, TRIGRAM_ORDER, resources)
            return cls.from_trigram(trigram, features, text, resources)
        folds = np.array([passage.fold for passage in passages], np.uint8)
        fold_by_position = folds.repeat([passage.stop - passage.start for passage in passages])
        priors, rows = [], np.empty((len(text.ids), TRIGRAM_ORDER - 1), np.int32)
        silent = resources._replace(progress=False)
        with resources.track_progress("Counting folds", FOLD_COUNT) as progress:
            for fold in range(FOLD_COUNT):
                held_out = _join_passages(text, [p for p in passages if p.fold == fold])
                remainder = _join_passages(text, [p for p in passages if p.fold != fold])
                trigram = train_model(remainder, features.code_count, TRIGRAM_ORDER, silent)
                prior, rows[fold_by_position == fold] = _extract_prior(trigram, held_out)
                del trigram  # before the next fold's is counted
                priors.append(prior)
                progress.advance(1)
        return cls(priors, rows, features, text, resources)

    def compute_ratios(self, weights: FloatArray) -> FloatArray:
        """Return each token's probability over its prior. The objective must have one prior."""
        (scorers,) = self._scorers_by_fold
        factors = np.exp(weights)
        inverse_factors, ratios = 1 / factors, np.empty(len(self.text.ids))

        def score_chunk(span: tuple[int, int]) -> None:
            with scorers.borrow() as scorer:
                scorer.reset(self.text.ids, factors, inverse_factors)
                offsets = self.text.get_enclosing_offsets(*span)
                scorer.score_range(*span, offsets, self._rows, ratios=ratios)

        chunks = iter_chunk_ranges(0, len(ratios), SCORING_CHUNK_TOKENS)
        with self._resources.track_progress("Scoring", len(ratios)) as progress:
            for _ in parallel_imap(score_chunk, chunks, self._resources.threads):
                progress.advance(SCORING_CHUNK_TOKENS)
        return ratios

    def compute_gradient(
        self, weights: FloatArray, passages: Sequence[Passage], observed_weight: float = 1
    ) -> FloatArray:
        """Return each feature's expected count minus `observed_weight` times its observed count."""
        factors = np.exp(weights)
        inverse_factors = 1 / factors

        def compute_partition(partition: int) -> FloatArray:
            gradient = np.zeros(len(weights))
            for start, stop, fold in _select_partition(passages, partition):
                with self._scorers_by_fold[fold].borrow() as scorer:
                    scorer.reset(self.text.ids, factors, inverse_factors, gradient)
                    offsets = self.text.get_enclosing_offsets(start, stop)
                    scorer.score_range(start, stop, offsets, self._rows, observed_weight)
                    scorer.finish_gradient()
            return gradient

        partitions = range(GRADIENT_PARTITION_COUNT)
        total, *others = parallel_map(compute_partition, partitions, self._resources.threads)
        for gradient in others:
            total += gradient
        return total

    def compute_total_gradient(self, weights: FloatArray, observed_weight: float) -> FloatArray:
        """Return `compute_gradient` over the whole text."""
        total = np.zeros(len(weights))
        for batch in itertools.batched(self.passages, PASSAGES_PER_BATCH, strict=False):
            total += self.compute_gradient(weights, batch, observed_weight)
        return total

    def compute_feature_counts(self, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return the expected and the observed count of each feature."""
        expected = self.compute_total_gradient(weights, observed_weight=0)
        return expected, np.rint(expected - self.compute_total_gradient(weights, observed_weight=1))


def _split_passages(text: ModelText, fold_count: int) -> list[Passage]:
    spans = itertools.pairwise(text.find_passage_offsets(maxent.HISTORY_TOKENS).tolist())
    return [Passage(start, stop, index % fold_count) for index, (start, stop) in enumerate(spans)]


def _join_passages(text: ModelText, passages: list[Passage]) -> ModelText:
    return ModelText.concatenate([text.slice(start, stop) for start, stop, _ in passages])


def _select_partition(passages: Sequence[Passage], partition: int) -> list[Passage]:
    """Return one of GRADIENT_PARTITION_COUNT equal shares of the passages' tokens."""
    token_count = sum(passage.stop - passage.start for passage in passages)
    first = token_count * partition // GRADIENT_PARTITION_COUNT
    last = token_count * (partition + 1) // GRADIENT_PARTITION_COUNT
    selected, preceding_count = [], 0
    for start, stop, fold in passages:
        shift = start - preceding_count
        part = Passage(max(first + shift, start), min(last + shift, stop), fold)
        if part.start < part.stop:
            selected.append(part)
        preceding_count += stop - start
    return selected


def _extract_prior(trigram: KneserNeyModel, text: ModelText) -> tuple[TrigramTables, Int32Array]:
    """Return the thinned part of `trigram` that `text` needs, and the rows of `text` in it."""
    unigram_probabilities, bigrams, trigrams = TrigramTables.from_model(trigram)
    rows = trigram.find_rows(text)
    bigrams, rows[:, 0] = thin_rows(bigrams, rows[:, 0])
    trigrams, rows[:, 1] = thin_rows(trigrams, rows[:, 1])
    return TrigramTables(unigram_probabilities, bigrams, trigrams), rows
