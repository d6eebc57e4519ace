"""Entropies and divergences of distributions, in bits.

Arguments are probabilities or counts, and are normalized first. A joint table is two-dimensional,
dense or SciPy sparse, with rows X and columns Y.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.sparse import sparray, spmatrix

from fastcount.runtime.arrays import CountArray, FloatArray, IntegerArray
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.validation import validate_choice

__all__ = [
    "conditional_cross_entropy",
    "conditional_entropy",
    "cross_entropy",
    "entropy",
    "kl_divergence",
    "mutual_information",
    "perplexity",
]

type Distribution = ArrayLike | sparray | spmatrix
type GivenOption = Literal["rows", "columns"]
type _Masses = Any  # a float64 NumPy array or SciPy CSR array; SciPy has no type annotations


def compute_entropy_terms(counts: CountArray, total: float) -> FloatArray:
    """Return -P log P for each positive count. Every entropy in the package sums these."""
    shares = np.divide(counts, total, dtype=np.float64)
    return _compute_cross_entropy_terms(shares, shares)


def _compute_cross_entropy_terms(p: FloatArray, q: FloatArray) -> FloatArray:
    with np.errstate(divide="ignore"):
        return 0.0 - p * np.log2(q)


def _sum_cross_entropy(p: FloatArray, q: FloatArray) -> float:
    return float(_compute_cross_entropy_terms(p, q).sum())


def entropy(p: Distribution) -> float:
    """Compute the entropy, H(P) = -Σ P log P.

    Parameters
    ----------
    p : array_like or sparse array
        Probabilities or counts.

    Returns
    -------
    float
        Bits.

    Raises
    ------
    ValueError
        If a value is negative or not finite, or all are 0.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.info.entropy([1, 1, 2])
    1.5
    """
    masses = _validate_masses(p, "p")
    shares = _normalize(masses.data if _is_sparse(masses) else masses, "p")
    return float(compute_entropy_terms(shares[shares > 0], 1).sum())


def perplexity(p: Distribution) -> float:
    """Compute the perplexity, 2 ** H(P).

    Parameters
    ----------
    p : array_like or sparse array
        Probabilities or counts.

    Returns
    -------
    float
        The size of a uniform distribution with the same entropy.

    Raises
    ------
    ValueError
        If a value is negative or not finite, or all are 0.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.info.perplexity([5, 5, 5, 5])
    4.0
    """
    return float(2.0 ** entropy(p))


def cross_entropy(p: Distribution, q: Distribution) -> float:
    """Compute the cross-entropy, -Σ P log Q.

    Parameters
    ----------
    p, q : array_like or sparse array
        Probabilities or counts, of the same shape.

    Returns
    -------
    float
        Bits; infinite if P has mass where Q has none.

    Raises
    ------
    ValueError
        If an argument is not a distribution, or the shapes differ.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.info.cross_entropy([1, 0], [1, 3])
    2.0
    """
    return _sum_cross_entropy(*_restrict_to_support(p, q))


def kl_divergence(p: Distribution, q: Distribution) -> float:
    """Compute the Kullback-Leibler divergence, KL(P || Q) = Σ P log(P / Q).

    Parameters
    ----------
    p, q : array_like or sparse array
        Probabilities or counts, of the same shape.

    Returns
    -------
    float
        Bits; infinite if P has mass where Q has none.

    Raises
    ------
    ValueError
        If an argument is not a distribution, or the shapes differ.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.info.kl_divergence([1, 1, 0], [1, 1, 2])
    1.0
    """
    p_shares, q_shares = _restrict_to_support(p, q)
    return max(_sum_cross_entropy(p_shares, q_shares / p_shares), 0.0)


def conditional_entropy(joint: Distribution, given: GivenOption = "rows") -> float:
    """Compute the conditional entropy H(Y | X), or H(X | Y) with `given="columns"`.

    Parameters
    ----------
    joint : array_like or sparse array
        Probabilities or counts, with rows X and columns Y.
    given : {"rows", "columns"}
        The variable to condition on.

    Returns
    -------
    float
        Bits.

    Raises
    ------
    ValueError
        If `joint` is not a two-dimensional distribution.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.info.conditional_entropy([[1, 1], [2, 0]])
    0.5
    """
    return conditional_cross_entropy(joint, joint, given)


def conditional_cross_entropy(
    joint: Distribution, q: Distribution, given: GivenOption = "rows"
) -> float:
    """Compute the conditional cross-entropy, -Σ P(x, y) log Q(y | x).

    Parameters
    ----------
    joint : array_like or sparse array
        Probabilities or counts, with rows X and columns Y.
    q : array_like or sparse array
        The model, of the same shape. It is normalized for each value of the given variable.
    given : {"rows", "columns"}
        The variable to condition on.

    Returns
    -------
    float
        Bits; infinite if P has mass where Q has none.

    Raises
    ------
    ValueError
        If an argument is not a distribution, or the shapes differ.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.info.conditional_cross_entropy([[1, 0], [0, 1]], [[1, 1], [1, 1]])
    1.0
    """
    axis = 0 if validate_choice(given, "value of given", ("rows", "columns")) == "rows" else 1
    p_table, q_table = _validate_table(joint, "joint"), _validate_table(q, "q")
    _validate_same_shape(p_table, q_table)
    support = p_table.nonzero()
    q_totals = np.asarray(q_table.sum(axis=1 - axis)).ravel()
    q_shares = _get_values(q_table, support) / np.where(q_totals > 0, q_totals, 1.0)[support[axis]]
    return _sum_cross_entropy(_normalize(_get_values(p_table, support), "joint"), q_shares)


def mutual_information(joint: Distribution) -> float:
    """Compute the mutual information I(X; Y), the divergence of P(X, Y) from P(X) P(Y).

    Parameters
    ----------
    joint : array_like or sparse array
        Probabilities or counts, with rows X and columns Y.

    Returns
    -------
    float
        Bits.

    Raises
    ------
    ValueError
        If `joint` is not a two-dimensional distribution.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.info.mutual_information([[3, 0], [0, 3]])
    1.0
    """
    table = _validate_table(joint, "joint")
    rows, columns = support = table.nonzero()
    shares = _normalize(_get_values(table, support), "joint")
    row_shares, column_shares = np.bincount(rows, shares), np.bincount(columns, shares)
    return max(_sum_cross_entropy(shares, row_shares[rows] / shares * column_shares[columns]), 0.0)


def _is_sparse(values: object) -> bool:
    return hasattr(values, "tocsr")


def _validate_masses(values: _Masses, name: str) -> _Masses:
    if _is_sparse(values):
        masses = values.tocsr().astype(np.float64)
        masses.sum_duplicates()
    else:
        masses = np.atleast_1d(np.asarray(values, np.float64))
    data = masses.data if _is_sparse(masses) else masses
    if not np.all(np.isfinite(data) & (data >= 0)):
        raise InvalidValueError(f"{name} must hold probabilities or counts: finite, and 0 or more")
    return masses


def _validate_table(values: Distribution, name: str) -> _Masses:
    table = _validate_masses(values, name)
    if table.ndim != 2:
        raise InvalidValueError(
            f"{name} must have two dimensions, rows X and columns Y, not {table.ndim}"
        )
    return table


def _validate_same_shape(p: _Masses, q: _Masses) -> None:
    if p.shape != q.shape:
        raise InvalidValueError(
            f"the distributions must have the same shape, not {p.shape} and {q.shape}"
        )


def _normalize(values: FloatArray, name: str, total: float | None = None) -> FloatArray:
    total = values.sum() if total is None else total
    if not 0 < total < np.inf:
        raise InvalidValueError(f"{name} sums to {total}, so it is not a distribution")
    return values / total


def _get_values(table: _Masses, indices: tuple[IntegerArray, ...]) -> FloatArray:
    return np.asarray(table[indices]).ravel() if len(indices[0]) else np.empty(0)


def _restrict_to_support(p: Distribution, q: Distribution) -> tuple[FloatArray, FloatArray]:
    """Return the probabilities of both distributions where `p` is positive."""
    p_masses, q_masses = _validate_masses(p, "p"), _validate_masses(q, "q")
    _validate_same_shape(p_masses, q_masses)
    support = p_masses.nonzero()
    p_shares = _normalize(_get_values(p_masses, support), "p")
    return p_shares, _normalize(_get_values(q_masses, support), "q", q_masses.sum())
