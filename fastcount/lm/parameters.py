"""The parameters of a trained model, and the probabilities that they give."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from fastcount.analysis.kneser_ney import KneserNeyModel
from fastcount.analysis.model_text import ModelText
from fastcount.corpus.codebook import Codebook
from fastcount.lm import caches
from fastcount.lm.features import Features, TrigramTables
from fastcount.lm.objective import Objective
from fastcount.runtime.arrays import FloatArray, Int32Array
from fastcount.runtime.resources import Resources


@dataclass(frozen=True, repr=False, eq=False)
class ModelParameters:
    """Everything that a model file holds. Without `features`, `weights` is empty."""

    codebook: Codebook
    trigram: KneserNeyModel
    features: Features | None
    weights: FloatArray
    cache_weights: FloatArray | None = None

    def iter_base_probabilities(
        self, text: ModelText, weight_vectors: Iterable[FloatArray], resources: Resources
    ) -> Iterator[FloatArray]:
        """For each vector of weights, yield the tokens' probabilities without the caches."""
        trigram = self.trigram
        rows = trigram.find_rows(text, resources.threads)
        priors = trigram.compute_probabilities(rows, text.ids, resources.threads)
        for weights in weight_vectors:
            if self.features is None or not weights.any():
                yield priors
            else:
                tables = TrigramTables.from_model(trigram)
                objective = Objective([tables], rows, self.features, text, resources)
                yield priors * objective.compute_ratios(weights)

    def compute_probabilities(self, text: ModelText, resources: Resources) -> FloatArray:
        """Return the probability of each token under the whole model."""
        (probabilities,) = self.iter_base_probabilities(text, [self.weights], resources)
        if self.cache_weights is None:
            return probabilities
        return caches.interpolate_tokens(self.cache_weights, text, probabilities)

    def compute_distribution(self, history: Int32Array) -> FloatArray:
        """Return the probability of every word after `history`, which starts a document."""
        (bigram_row, trigram_row), probabilities = self.trigram.compute_distribution(history)
        if self.features is not None:
            scorer = self.features.create_scorer(TrigramTables.from_model(self.trigram))
            factors, ratios = np.exp(self.weights), np.empty(len(probabilities))
            scorer.reset(history, factors, 1 / factors)
            scorer.score_next_words(bigram_row, trigram_row, ratios)
            probabilities *= ratios
        if self.cache_weights is None:
            return probabilities
        return caches.interpolate_distribution(self.cache_weights, history, probabilities)

    def iter_stage_probabilities(
        self, text: ModelText, resources: Resources
    ) -> Iterator[tuple[str, FloatArray]]:
        """Yield the name of each component, and the tokens' probabilities once it is added."""
        feature_counts = {"trigram": 0}
        if self.features is not None:
            ranges = self.features.ranges
            feature_counts["+ self-triggers"] = ranges.self_triggers.stop
            feature_counts["+ trigger pairs"] = ranges.triggers.stop
            feature_counts["+ distant bigrams"] = ranges.distant_bigrams.stop
        indices = np.arange(len(self.weights))
        weight_vectors = (self.weights * (indices < count) for count in feature_counts.values())
        stages = self.iter_base_probabilities(text, weight_vectors, resources)
        for name, probabilities in zip(feature_counts, stages, strict=True):
            yield name, probabilities
        if self.cache_weights is not None:
            yield "+ caches", caches.interpolate_tokens(self.cache_weights, text, probabilities)
