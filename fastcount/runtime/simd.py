"""The instruction set of the native kernels."""

import functools
import os
from typing import Literal

from fastcount.runtime.validation import validate_choice
lazy from fastcount._native import simd_level

type SimdLevel = Literal["avx512", "avx2", "neon", "scalar"]

SIMD_LEVELS: tuple[SimdLevel, ...] = ("avx512", "avx2", "neon", "scalar")


def get_simd_level() -> SimdLevel:
    """Return the instruction set that the native kernels use.

    It is the best one that the processor supports. The environment variable `FASTCOUNT_SIMD`,
    set before the process starts, names an upper limit. Results are the same at every level.

    Returns
    -------
    str
        "avx512", "avx2", "neon" or "scalar", from best to worst.

    Raises
    ------
    ValueError
        If `FASTCOUNT_SIMD` is set to any other name.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.get_simd_level() in ("avx512", "avx2", "neon", "scalar")
    True
    """
    validate_simd_limit()
    return validate_choice(simd_level.get_level_name(), "SIMD level", SIMD_LEVELS)


@functools.cache
def validate_simd_limit() -> None:
    if limit := os.environ.get("FASTCOUNT_SIMD"):
        validate_choice(limit, "FASTCOUNT_SIMD", SIMD_LEVELS)
