"""The features of the maximum-entropy model, in the layout of the `MaxEntScorer` kernel."""

import itertools
from typing import NamedTuple

import numpy as np

from fastcount._native import maxent
from fastcount.analysis.kneser_ney import KneserNeyModel, SmoothedLevel
from fastcount.runtime.arrays import FloatArray, Int32Array, Int64Array

FREQUENCY_CLASS_COUNT = 32

# The variances of the Gaussian prior, by kind of feature.
TIED_VARIANCE = 10
BIAS_VARIANCE = 0.015
SELF_TRIGGER_VARIANCE = 0.2
TRIGGER_VARIANCE = 0.05
DISTANCE_2_VARIANCE = 0.2
DISTANT_VARIANCE = 0.15


class TrigramTables(NamedTuple):
    """The probabilities of a trigram model, without its counts."""

    unigram_probabilities: FloatArray
    bigrams: SmoothedLevel
    trigrams: SmoothedLevel

    @classmethod
    def from_model(cls, trigram: KneserNeyModel) -> TrigramTables:
        return cls(trigram.unigram_probabilities, *trigram.levels[1:])


class FeatureRanges(NamedTuple):
    """The indices of each kind of feature."""

    tied: slice
    biases: slice
    self_triggers: slice
    triggers: slice
    distant_bigrams: slice


class Features(NamedTuple):
    """Each word's frequency class, and the links from a word in the history to a target.

    The links form a CSR matrix. With V words, row w lists the targets that w triggers, and row
    (k + 1) V + w lists its distant bigrams at `distances[k]`.
    """

    frequency_classes: Int32Array
    link_starts: Int64Array
    link_targets: Int32Array
    distances: Int64Array

    @property
    def code_count(self) -> int:
        return len(self.frequency_classes)

    @property
    def ranges(self) -> FeatureRanges:
        trigger_count = int(self.link_starts[self.code_count])
        lengths = (
            FREQUENCY_CLASS_COUNT * maxent.STATE_COUNT,
            self.code_count,
            self.code_count,
            trigger_count,
            len(self.link_targets) - trigger_count,
        )
        bounds = itertools.pairwise(itertools.accumulate(lengths, initial=0))
        return FeatureRanges(*itertools.starmap(slice, bounds))

    @property
    def feature_count(self) -> int:
        return int(self.ranges.distant_bigrams.stop)

    def build_prior_variances(self) -> FloatArray:
        variances = [TIED_VARIANCE, BIAS_VARIANCE, SELF_TRIGGER_VARIANCE, TRIGGER_VARIANCE]
        variances += np.where(self.distances == 2, DISTANCE_2_VARIANCE, DISTANT_VARIANCE).tolist()
        lengths = [self.ranges.tied.stop, self.code_count, self.code_count]
        lengths += np.diff(self.link_starts[:: self.code_count]).tolist()
        return np.repeat(variances, lengths)

    def compute_max_active_counts(self) -> Int64Array:
        """Return, for each feature, a bound on the number of features that are active with it."""
        _, targets = self.get_trigger_pairs()
        # A word's tied feature, bias and self-trigger, and one distant bigram for each distance.
        by_word = np.bincount(targets, minlength=self.code_count) + 3 + len(self.distances)
        by_class = np.ones(FREQUENCY_CLASS_COUNT, np.int64)
        np.maximum.at(by_class, self.frequency_classes, by_word)
        by_tied_feature = by_class.repeat(maxent.STATE_COUNT)
        return np.concatenate([by_tied_feature, by_word, by_word, by_word[self.link_targets]])

    def get_trigger_pairs(self) -> tuple[Int64Array, Int32Array]:
        """Return the trigger and the target of each trigger feature."""
        starts = self.link_starts[: self.code_count + 1]
        return np.arange(self.code_count).repeat(np.diff(starts)), self.link_targets[: starts[-1]]

    def create_scorer(self, tables: TrigramTables) -> maxent.MaxEntScorer:
        return maxent.MaxEntScorer(
            *tables,
            self.frequency_classes,
            FREQUENCY_CLASS_COUNT,
            self.link_starts,
            self.link_targets,
            self.distances,
        )
