"""The positions of an n-gram's words, relative to its first word."""

import itertools
from collections.abc import Iterable

from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.validation import validate_integer

MAX_ORDER = 8
MAX_OFFSET = 2**60

type Offsets = tuple[int, ...]


def resolve_offsets(n: int | None, offsets: Iterable[int] | None) -> Offsets:
    """Validate the `n` and `offsets` arguments of an n-gram count, and return the offsets."""
    if n is not None and not 1 <= validate_integer(n, "n (--order)") <= MAX_ORDER:
        raise InvalidValueError(f"the order n (--order) must be from 1 to {MAX_ORDER}, not {n}")
    if offsets is None:
        if n is None:
            raise InvalidTypeError(
                "give the order, such as n=3 (--order 3), or the positions of a skip-gram, "
                "such as offsets=(0, 1, 3) (--offsets 0,1,3)"
            )
        return tuple(range(n))
    validated = validate_offsets(offsets)
    if n is not None and n != len(validated):
        raise InvalidValueError(
            f"n (--order) is {n}, but there are {len(validated)} offsets; give only the offsets"
        )
    return validated


def validate_offsets(offsets: object) -> Offsets:
    if isinstance(offsets, str | bytes) or not isinstance(offsets, Iterable):
        raise InvalidTypeError(
            f"offsets must be a sequence of integers, such as (0, 1, 3), not {offsets!r}"
        )
    leading = itertools.islice(offsets, MAX_ORDER + 1)
    values = tuple(validate_integer(offset, "each offset") for offset in leading)
    if not 1 <= len(values) <= MAX_ORDER:
        found = "more" if values else "none"
        raise InvalidValueError(f"there must be 1 to {MAX_ORDER} offsets, but there are {found}")
    if values[0] != 0 or any(left >= right for left, right in itertools.pairwise(values)):
        raise InvalidValueError(
            f"offsets must start at 0 and be strictly increasing, as in (0, 1, 3), not {values}"
        )
    if values[-1] > MAX_OFFSET:
        raise InvalidValueError(f"an offset must be at most 2^60, not {values[-1]}")
    return values
