"""Association measures of a pair, as functions of its 2x2 table. Logarithms are base 2.

O is the pair's count, R the total of its first word, C the total of its second word, N the total of
the table, and E = RC/N the expected count. The formulas are in src_c/association.pyx.
"""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from fastcount._native import association
from fastcount._native.association import Formula
from fastcount.runtime.arrays import FloatArray
from fastcount.runtime.errors import InvalidValueError

__all__ = [
    "apmi",
    "apmi_terms",
    "chi_squared",
    "conditional_probability",
    "dice",
    "local_mi",
    "log_dice",
    "log_likelihood",
    "npmi",
    "pmi",
    "ppmi",
    "t_score",
    "z_score",
]

type MeasureName = Literal[
    "pmi",
    "ppmi",
    "npmi",
    "local_mi",
    "apmi",
    "log_likelihood",
    "t_score",
    "z_score",
    "chi_squared",
    "dice",
    "log_dice",
    "conditional_probability",
]
type RankingMeasure = Literal["count"] | MeasureName
type Scores = np.float64 | FloatArray

MEASURE_NAMES: tuple[MeasureName, ...] = get_args(MeasureName.__value__)
SIGNIFICANCE_TESTS = ("log_likelihood", "chi_squared", "t_score", "z_score")
UNSIGNED = ("apmi", "log_likelihood", "chi_squared")  # high for repelled pairs too
FORMULAS: dict[str, Formula] = {name: Formula[name.upper()] for name in MEASURE_NAMES}

_ROUNDING_TOLERANCE = 1 + 1e-9  # weighted counts are rounded


def evaluate_measure(
    measure: str, counts: ArrayLike, w1_totals: ArrayLike, w2_totals: ArrayLike, total: ArrayLike
) -> FloatArray:
    """Return "count" or a measure of one-dimensional arrays, without validating them."""
    columns = _broadcast_floats(counts, w1_totals, w2_totals, total)
    return columns[0].copy() if measure == "count" else _apply_formula(FORMULAS[measure], columns)


def _broadcast_floats(*arguments: ArrayLike) -> tuple[FloatArray, ...]:
    return np.broadcast_arrays(*(np.asarray(values, np.float64) for values in arguments))


def _apply_formula(formula: Formula, columns: tuple[FloatArray, ...]) -> FloatArray:
    counts, w1_totals, w2_totals, totals = (column.reshape(-1) for column in columns)
    scores = np.empty(len(counts))
    association.score_tables(formula, counts, w1_totals, w2_totals, totals, scores)
    return scores.reshape(columns[0].shape)


def _validate_tables(*arguments: ArrayLike) -> tuple[FloatArray, ...]:
    columns = count, w1_total, w2_total, total = _broadcast_floats(*arguments)
    max_count = np.minimum(w1_total, w2_total) * _ROUNDING_TOLERANCE
    fits_total = w1_total + w2_total - count <= total * _ROUNDING_TOLERANCE
    if not np.all((count >= 0) & (count <= max_count) & fits_total & np.isfinite(total)):
        raise InvalidValueError(
            "these are not the counts of a 2x2 table; give finite (count, w1_total, w2_total, "
            "total) with 0 <= count <= each total, and w1_total + w2_total - count <= total"
        )
    return columns


def _score(formula: Formula, *arguments: ArrayLike) -> Scores:
    return _apply_formula(formula, _validate_tables(*arguments))[()]


def pmi(count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike) -> Scores:
    """Compute pointwise mutual information, log(O/E).

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        Bits; minus infinity for an unseen pair.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.pmi(8, 16, 16, 64), 3))
    1.0
    """
    return _score(Formula.PMI, count, w1_total, w2_total, total)


def ppmi(count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike) -> Scores:
    """Compute positive PMI, max(PMI, 0).

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        Bits; 0 for a repelled or unseen pair.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.ppmi(8, 16, 16, 64), 3))
    1.0
    """
    return _score(Formula.PPMI, count, w1_total, w2_total, total)


def npmi(count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike) -> Scores:
    """Compute normalized PMI, PMI / -log(O/N).

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        From -1, for an unseen pair, to 1. It is 0 if O = N.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.npmi(8, 16, 16, 64), 3))
    0.333
    """
    return _score(Formula.NPMI, count, w1_total, w2_total, total)


def local_mi(
    count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike
) -> Scores:
    """Compute local mutual information, (O/N) PMI.

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        Bits. Over a whole table, they sum to its mutual information.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.local_mi(8, 16, 16, 64), 3))
    0.125
    """
    return _score(Formula.LOCAL_MI, count, w1_total, w2_total, total)


def apmi(count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike) -> Scores:
    """Compute Rosenfeld's average mutual information, over all four cells of the table.

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        Bits, at least 0. Repelled pairs score high too.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.apmi(8, 16, 16, 64), 3))
    0.074
    """
    return _score(Formula.APMI, count, w1_total, w2_total, total)


def apmi_terms(
    count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike
) -> tuple[Scores, ...]:
    """Compute the four terms (O/N) log(O/E) whose sum is apMI.

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    tuple of four floats or arrays
        The terms of (w1, w2), (w1, not w2), (not w1, w2) and (not w1, not w2), in bits.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> [round(float(term), 3) for term in fc.measures.apmi_terms(8, 16, 16, 64)]
    [0.125, -0.073, -0.073, 0.095]
    """
    columns = _validate_tables(count, w1_total, w2_total, total)
    formulas = Formula.LOCAL_MI, Formula.APMI_ONLY_W1, Formula.APMI_ONLY_W2, Formula.APMI_NEITHER
    return tuple(_apply_formula(formula, columns)[()] for formula in formulas)


def log_likelihood(
    count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike
) -> Scores:
    """Compute Dunning's log-likelihood ratio, G² = 2 N ln(2) apMI.

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        At least 0. Repelled pairs score high too.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.log_likelihood(8, 16, 16, 64), 3))
    6.544
    """
    return _score(Formula.LOG_LIKELIHOOD, count, w1_total, w2_total, total)


def t_score(count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike) -> Scores:
    """Compute the t-score, (O - E) / sqrt(O).

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        Minus infinity for an unseen pair.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.t_score(8, 16, 16, 64), 3))
    1.414
    """
    return _score(Formula.T_SCORE, count, w1_total, w2_total, total)


def z_score(count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike) -> Scores:
    """Compute the z-score, (O - E) / sqrt(E).

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        Negative for a repelled pair.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.z_score(8, 16, 16, 64), 3))
    2.0
    """
    return _score(Formula.Z_SCORE, count, w1_total, w2_total, total)


def chi_squared(
    count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike
) -> Scores:
    """Compute Pearson's chi-squared over all four cells, without Yates's correction.

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        At least 0. Repelled pairs score high too.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.chi_squared(8, 16, 16, 64), 3))
    7.111
    """
    return _score(Formula.CHI_SQUARED, count, w1_total, w2_total, total)


def dice(count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike) -> Scores:
    """Compute the Dice coefficient, 2 O / (R + C).

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        From 0 to 1.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.dice(8, 16, 16, 64), 3))
    0.5
    """
    return _score(Formula.DICE, count, w1_total, w2_total, total)


def log_dice(
    count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike
) -> Scores:
    """Compute logDice, 14 + log Dice.

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        At most 14; minus infinity for an unseen pair.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.log_dice(8, 16, 16, 64), 3))
    13.0
    """
    return _score(Formula.LOG_DICE, count, w1_total, w2_total, total)


def conditional_probability(
    count: ArrayLike, w1_total: ArrayLike, w2_total: ArrayLike, total: ArrayLike
) -> Scores:
    """Compute P(w2 | w1), O / R.

    Parameters
    ----------
    count, w1_total, w2_total, total : array_like
        O, R, C and N. They broadcast against each other.

    Returns
    -------
    float or numpy.ndarray
        From 0 to 1; 0 if R is 0.

    Raises
    ------
    ValueError
        If the arguments are not the counts of a 2x2 table.

    Examples
    --------
    >>> import fastcount as fc
    >>> print(round(fc.measures.conditional_probability(8, 16, 16, 64), 3))
    0.5
    """
    return _score(Formula.CONDITIONAL_PROBABILITY, count, w1_total, w2_total, total)
