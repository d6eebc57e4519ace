"""The coherence measures of Röder, Both and Hinneburg (2015), with natural logarithms.

Each function scores topics of equal length n, at least 2. `joint` has shape (topics, n, n): the
share of windows that contain both terms, and on the diagonal the term's own, positive share.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from fastcount.runtime.arrays import FloatArray

type CoherenceMeasure = Literal["u_mass", "c_uci", "c_npmi", "c_v"]

EPSILON = 1e-12


def compute_u_mass(joint: FloatArray) -> FloatArray:
    """Return the mean log probability of a term, given a term that is ranked before it."""
    singles = np.diagonal(joint, axis1=1, axis2=2)
    return _average_pairs(np.log((joint + EPSILON) / singles[:, None, :]))


def compute_c_uci(joint: FloatArray) -> FloatArray:
    """Return the mean PMI of the pairs of different terms."""
    return _average_pairs(_compute_pmi(joint))


def compute_c_npmi(joint: FloatArray) -> FloatArray:
    """Return the mean NPMI of the pairs of different terms."""
    return _average_pairs(_compute_npmi(joint))


def compute_c_v(joint: FloatArray) -> FloatArray:
    """Return the mean cosine between each term's vector of NPMIs and the sum of those vectors."""
    vectors = _compute_npmi(joint)
    sums = vectors.sum(axis=2)[:, None, :]  # the matrices are symmetric
    dot_products = (vectors * sums).sum(axis=2)
    norm_products = np.sqrt((vectors**2).sum(axis=2) * (sums**2).sum(axis=2))
    cosines = dot_products / np.where(norm_products > 0, norm_products, 1)
    return cosines.mean(axis=1)


def _compute_pmi(joint: FloatArray) -> FloatArray:
    singles = np.diagonal(joint, axis1=1, axis2=2)
    return np.log((joint + EPSILON) / (singles[:, :, None] * singles[:, None, :]))


def _compute_npmi(joint: FloatArray) -> FloatArray:
    is_in_every_window = joint == 1
    normalizers = np.where(is_in_every_window, 1, -np.log(joint + EPSILON))
    return np.where(is_in_every_window, 1, _compute_pmi(joint) / normalizers)


def _average_pairs(scores: FloatArray) -> FloatArray:
    """Return the mean of `scores[:, i, j]` over j < i."""
    ranks = np.arange(scores.shape[1])
    pair_indices = np.flatnonzero(ranks[:, None] > ranks)
    # A contiguous row is summed in the same order whatever the number of topics.
    return scores.reshape(len(scores), -1).take(pair_indices, axis=1).mean(axis=1)


class MeasureDefinition(NamedTuple):
    """A measure's formula and its default window size. None means whole documents."""

    compute_scores: Callable[[FloatArray], FloatArray]
    window_size: int | None


MEASURES: dict[CoherenceMeasure, MeasureDefinition] = {
    "u_mass": MeasureDefinition(compute_u_mass, None),
    "c_uci": MeasureDefinition(compute_c_uci, 10),
    "c_npmi": MeasureDefinition(compute_c_npmi, 10),
    "c_v": MeasureDefinition(compute_c_v, 110),
}
