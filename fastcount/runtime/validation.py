"""Validation of arguments and of parsed file headers."""

import math
import numbers
from collections.abc import Collection
from importlib import import_module
from types import ModuleType

from fastcount.runtime.errors import InvalidTypeError, InvalidValueError, MissingExtraError


def validate_integer(value: object, name: str, minimum: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InvalidTypeError(f"{name} must be an integer, not {value!r}")
    if minimum is not None and int(value) < minimum:
        raise InvalidValueError(f"{name} must be at least {minimum}, not {value}")
    return int(value)


def validate_non_negative(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InvalidTypeError(f"{name} must be a number, not {value!r}")
    if isinstance(value, numbers.Integral) and int(value).bit_length() > 1000:
        raise InvalidValueError(f"{name} must be 0 or more, and below 2^1000")
    if not 0 <= float(value) < math.inf:
        raise InvalidValueError(f"{name} must be 0 or more, not {value}")
    return float(value)


def validate_choice[Choice: str](value: object, name: str, choices: Collection[Choice]) -> Choice:
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    raise InvalidValueError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")


def get_field[Value](header: object, name: str, expected_type: type[Value]) -> Value:
    """Return a required field of a parsed JSON object. With `float`, integers are accepted."""
    value = get_optional_field(header, name, expected_type)
    if value is None:
        raise InvalidValueError(f"header field {name!r} is missing")
    return value


def get_optional_field[Value](
    header: object, name: str, expected_type: type[Value]
) -> Value | None:
    """Return a field of a parsed JSON object, or None if the field is missing or null."""
    if not isinstance(header, dict):
        raise InvalidValueError(f"expected a JSON object with {name!r}, not {header!r:.40}")
    value = header.get(name)
    accepted_types = (int, float) if expected_type is float else (expected_type,)
    if value is not None and type(value) not in accepted_types:
        raise InvalidValueError(
            f"header field {name!r} is {value!r:.40}, expected {expected_type.__name__}"
        )
    return value


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{module} is not installed, and the '{extra}' extra provides it: "
            f'in the fastcount checkout, run pip install ".[{extra}]"'
        ) from error
