"""The JSON headers and named arrays of saved corpora, tables and models."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fastcount.runtime.arrays import Array, IntegerArray
from fastcount.runtime.errors import FileFormatError, InvalidValueError
from fastcount.runtime.validation import get_field

type Header = dict[str, object]

ARRAY_DTYPES = ("|u1", "<u2", "<u4", "<i4", "<i8", "<f4", "<f8")


def parse_header(text: bytes, path: Path, max_version: int) -> tuple[Header, int]:
    """Return a header and its format version."""
    try:
        header = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidValueError(f"the header is not valid JSON: {error}") from error
    version = get_field(header, "version", int)
    if version < 1:
        raise InvalidValueError(f"header field 'version' is {version}, expected 1 or more")
    if version > max_version:
        raise FileFormatError(
            f"{path} has format version {version}, and this fastcount reads up to version "
            f"{max_version}; upgrade fastcount"
        )
    return header, version


def validate_array_descriptor(name: object, dtype: object, length: object) -> tuple[np.dtype, int]:
    """Return the dtype and the byte count of an array that a header describes."""
    is_valid = isinstance(name, str) and dtype in ARRAY_DTYPES
    if not is_valid or not isinstance(length, int) or length < 0:
        raise InvalidValueError(
            f"the header gives array {name!r:.40} the dtype {dtype!r:.40} and the length "
            f"{length!r:.40}"
        )
    parsed_dtype = np.dtype(str(dtype))
    return parsed_dtype, length * parsed_dtype.itemsize


def validate_list(value: object, length: int, name: str) -> list[object]:
    """Return an entry of the header field `name` that must be a list of `length` values."""
    if not isinstance(value, list) or len(value) != length:
        raise InvalidValueError(
            f"header field {name!r} has the entry {value!r:.40}, expected {length} values"
        )
    return value


def get_array(arrays: Mapping[str, Array], name: str, length: int | None = None) -> Array:
    """Return a required array of a file, with `length` values if that is given."""
    if name not in arrays:
        raise InvalidValueError(f"array {name!r} is missing")
    if length is not None and len(arrays[name]) != length:
        raise InvalidValueError(
            f"array {name!r} has {len(arrays[name]):,} values, expected {length:,}"
        )
    return arrays[name]


def get_integer_array(
    arrays: Mapping[str, Array], name: str, length: int | None = None
) -> IntegerArray:
    array = get_array(arrays, name, length)
    if array.dtype.kind not in "iu":
        raise InvalidValueError(f"array {name!r} has the dtype {array.dtype}, expected integers")
    return array


def narrow_integers(values: IntegerArray) -> IntegerArray:
    """Convert non-negative values to the smallest of the ARRAY_DTYPES that holds them."""
    dtype = np.min_scalar_type(int(values.max(initial=0)))
    return values.astype(np.int64 if dtype.itemsize == 8 else dtype, copy=False)
