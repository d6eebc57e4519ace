"""Fits the weights of the features, by AdaGrad or by Generalized Iterative Scaling (GIS)."""

from typing import Literal

import numpy as np

from fastcount.lm.features import Features
from fastcount.lm.objective import Objective
from fastcount.runtime.arrays import FloatArray
from fastcount.runtime.progress import Progress

type OptimizerName = Literal["adagrad", "gis"]

DEFAULT_ITERATION_COUNTS: dict[OptimizerName, int] = {"adagrad": 3, "gis": 20}
LEARNING_RATE = 0.2
TIED_LEARNING_RATE = 0.3
INITIAL_SQUARED_GRADIENT = 1.0  # keeps a rare feature's first, small gradient from a full step
MAX_UPDATES_PER_EPOCH = 500  # each touches every weight, so a longer text gets larger batches
MIN_FEATURE_COUNT = 1e-6  # a target of 0 would send a weight to minus infinity
NEWTON_ITERATION_COUNT = 12
MAX_GIS_EXPONENT = 10.0


def fit_with_adagrad(
    objective: Objective,
    features: Features,
    variances: FloatArray,
    epoch_count: int,
    seed: int,
    progress: Progress,
) -> FloatArray:
    """Update on batches of shuffled passages, and return the last epoch's mean weights."""
    passages, token_count = objective.passages, len(objective.text.ids)
    update_count = min(len(passages), MAX_UPDATES_PER_EPOCH)
    weights, weight_sums = np.zeros((2, features.feature_count))
    squared_gradients = np.full(len(weights), INITIAL_SQUARED_GRADIENT)
    learning_rates = np.full(len(weights), LEARNING_RATE)
    learning_rates[features.ranges.tied] = TIED_LEARNING_RATE
    rng = np.random.default_rng(seed)
    for epoch in range(epoch_count):
        for indices in np.array_split(rng.permutation(len(passages)), update_count):
            batch = [passages[index] for index in indices]
            batch_fraction = sum(passage.stop - passage.start for passage in batch) / token_count
            gradient = objective.compute_gradient(weights, batch)
            gradient += weights * batch_fraction / variances
            squared_gradients += gradient * gradient
            gradient *= learning_rates
            gradient /= np.sqrt(squared_gradients)
            weights -= gradient
            if epoch == epoch_count - 1:
                weight_sums += weights
            progress.advance(batch_fraction)
    return weight_sums / update_count


def fit_with_gis(
    objective: Objective,
    features: Features,
    variances: FloatArray,
    iteration_count: int,
    progress: Progress,
) -> FloatArray:
    """Repeatedly solve expected * exp(bound * δ) + (weight + δ) / variance = observed for δ."""
    weights, bounds = np.zeros(features.feature_count), features.compute_max_active_counts()
    max_deltas = MAX_GIS_EXPONENT / bounds
    expected, observed = objective.compute_feature_counts(weights)
    observed = np.maximum(observed, MIN_FEATURE_COUNT)
    for iteration in range(iteration_count):
        if iteration:
            expected = objective.compute_total_gradient(weights, observed_weight=0)
        expected = np.maximum(expected, MIN_FEATURE_COUNT)
        # Start from the solution without a prior, and refine it by Newton's method.
        deltas = np.clip(np.log(observed / expected) / bounds, -max_deltas, max_deltas)
        for _ in range(NEWTON_ITERATION_COUNT):
            scaled = expected * np.exp(bounds * deltas)
            residuals = scaled + (weights + deltas) / variances - observed
            derivatives = bounds * scaled + 1 / variances
            deltas = np.clip(deltas - residuals / derivatives, -max_deltas, max_deltas)
        weights += deltas
        progress.advance(1)
    return weights
