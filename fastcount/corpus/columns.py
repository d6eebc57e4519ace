"""Chooses the column to read in a table, and converts Arrow columns to tokens or token IDs."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, NoReturn, Self

import numpy as np
import pyarrow as pa

from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.errors import FileFormatError, InvalidValueError
from fastcount.text.inputs import TextBatch, TokenBatch

type ColumnContent = Literal["text", "tokens", "ids"]

DEFAULT_COLUMN = "text"
ID_COLUMN = "input_ids"
MASK_COLUMN = "attention_mask"
MAX_LISTED_COLUMNS = 30
MAX_NON_TEXT_CHARACTERS = 100

_LETTER = re.compile(r"[^\W\d_]")
# The letters of values such as 1e-5, 2024-01-02T10:00Z and "2 Jan 2024, 9:30 AM".
_NUMERIC_LETTERS = re.compile(
    r"(?<=\d)[eETZ]|(?<=\d) ?(?:[AP]M|UTC|GMT)\b|\b(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?"
    r"|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?)"
    r"(?=\W+\d)"
)
_PLACEHOLDER = re.compile(r"(?i:n/?a|nan|null|none|true|false|-?inf)|#[A-Z/0]+[!?]|#N/A")


def is_text_value(value: object) -> bool:
    """Return whether a value is a string other than a number, a date or a placeholder."""
    if not isinstance(value, str):
        return False
    if len(value) > MAX_NON_TEXT_CHARACTERS:
        return _LETTER.search(value) is not None
    has_letter = _LETTER.search(_NUMERIC_LETTERS.sub("", value)) is not None
    return has_letter and not _PLACEHOLDER.fullmatch(value.strip())


def _contains_text(value: object) -> bool:
    """Apply `is_text_value` to a value and to everything nested in it."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, list | dict):
            pending.extend(value.values() if isinstance(value, dict) else value)
        elif is_text_value(value):
            return True
    return False


def find_named_column(names: Sequence[str], column: str | None) -> int | None:
    """Return the index of `column`, by default "text". An exact match wins over other cases."""
    expected = DEFAULT_COLUMN if column is None else column
    if expected in names:
        return names.index(expected)
    folded_names = [name.strip().casefold() for name in names]
    folded = expected.strip().casefold()
    return folded_names.index(folded) if folded in folded_names else None


def choose_column(
    location: str, names: Sequence[str], text_indices: Sequence[int], column: str | None
) -> int:
    """Return the index of `column`, or else of "text", or else of the only column of text."""
    index = find_named_column(names, column)
    if index is None and column is None and len(text_indices) == 1:
        index = text_indices[0]
    if index is None:
        is_ambiguous = column is None and len(text_indices) > 1
        choices = [names[i] for i in text_indices] if is_ambiguous else names
        raise_missing_column(location, choices, column)
    if names.count(names[index]) > 1:
        raise FileFormatError(f"{location} has two columns named {names[index]!r}; rename one")
    return index


def raise_missing_column(location: str, choices: Sequence[str], column: str | None) -> NoReturn:
    listed = ", ".join(repr(name[:40]) for name in choices[:MAX_LISTED_COLUMNS])
    remedy = f"choose one of {listed} with --column (column=)" if choices else "check the input"
    raise FileFormatError(f"{location} has no column {column or DEFAULT_COLUMN!r}; {remedy}")


class RecordColumn(NamedTuple):
    """The column of a sequence of mappings, such as JSON objects.

    `is_inferred` means that it was chosen as the only one with text, which every record must
    then confirm. `sibling_keys` occur in sampled records that also have the column.
    """

    key: str
    is_inferred: bool
    sibling_keys: frozenset[str]

    @classmethod
    def from_sample(
        cls, location: str, records: Sequence[Mapping[str, object]], column: str | None
    ) -> Self:
        """A key that is null throughout the sample may have text later, so it is a candidate."""
        values_by_key: dict[str, list[object]] = {}
        for record in records:
            for key, value in record.items():
                values_by_key.setdefault(key, []).append(value)
        names = [str(key) for key in values_by_key]
        text_indices = [
            index
            for index, values in enumerate(values_by_key.values())
            if _contains_text(values) or all(value is None for value in values)
        ]
        key = list(values_by_key)[choose_column(location, names, text_indices, column)]
        sibling_keys = frozenset().union(*(record for record in records if key in record))
        return cls(key, find_named_column(names, column) is None, sibling_keys)

    def get_value(
        self, record: Mapping[str, object], source: str, unit: str, number: int
    ) -> object:
        """Return the record's value. Errors locate the record as `unit` `number` of `source`."""
        if self.is_inferred:
            for key, value in record.items():
                if key != self.key and _contains_text(value):
                    raise_missing_column(source, [self.key, str(key)], None)
        if self.key in record:
            return record[self.key]
        if self.sibling_keys.issuperset(record):  # some writers omit a null field
            return None
        names = [str(key) for key in record]
        index = choose_column(f"{source}, {unit} {number},", names, [], self.key)
        return list(record.values())[index]


def classify_type(data_type: pa.DataType) -> ColumnContent | None:
    """Return what an Arrow column of this type holds, or None if it cannot be a corpus."""
    if _is_string_type(data_type) or pa.types.is_null(data_type):
        return "text"
    if not isinstance(data_type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return None
    if pa.types.is_integer(data_type.value_type):
        return "ids"
    return "tokens" if _is_string_type(data_type.value_type) else None


def _is_string_type(data_type: pa.DataType) -> bool:
    value_type = data_type.value_type if pa.types.is_dictionary(data_type) else data_type
    return value_type in (pa.string(), pa.large_string(), pa.string_view())


class ArrowColumn(NamedTuple):
    """The chosen column of an Arrow schema. `names` has its name, then that of any padding mask."""

    names: list[str]
    content: ColumnContent

    @classmethod
    def from_schema(cls, location: str, schema: pa.Schema, column: str | None) -> Self:
        names, types = schema.names, schema.types
        contents = [classify_type(data_type) for data_type in types]
        if column is None and ID_COLUMN in names:
            column = ID_COLUMN
        text_indices = [
            index
            for index, content in enumerate(contents)
            if content in ("text", "tokens") and not pa.types.is_null(types[index])
        ]
        index = choose_column(location, names, text_indices, column)
        content = contents[index]
        if content is None:
            raise FileFormatError(
                f"{location}: column {names[index]!r} has type {types[index]}, which is not text "
                "or lists of tokens or IDs; choose another with --column (column=)"
            )
        has_mask = names[index] == ID_COLUMN and MASK_COLUMN in names
        return cls([names[index], MASK_COLUMN] if has_mask else [names[index]], content)


def build_encoder_input(name: str, values: pa.Array) -> TextBatch | TokenBatch:
    """Convert an array of texts or of token lists. A null row is an empty document."""
    if classify_type(values.type) == "text":
        return TextBatch(name, _to_plain_strings(values))
    tokens, lengths = _flatten_lists(values)
    return TokenBatch(name, _to_plain_strings(tokens), arrays.compute_offsets(lengths)[1:])


def _to_plain_strings(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        return values.dictionary.cast(pa.large_string()).take(values.indices)
    return pa.nulls(len(values), pa.string()) if pa.types.is_null(values.type) else values


def extract_ids(
    id_lists: pa.Array, mask_lists: pa.Array | None = None
) -> tuple[IntegerArray, Int64Array]:
    """Return the IDs and the offsets of the lists, without the positions where the mask is 0.

    The IDs are a view of the Arrow array unless positions were removed.
    """
    ids, offsets = _flatten_integer_lists(id_lists)
    if mask_lists is None:
        return ids, offsets
    mask, mask_offsets = _flatten_integer_lists(mask_lists)
    if not np.array_equal(offsets, mask_offsets):
        raise InvalidValueError(f"{MASK_COLUMN} and {ID_COLUMN} differ in length; pad them alike")
    if mask.all():
        return ids, offsets
    kept_indices = np.flatnonzero(mask)
    return ids[kept_indices], np.searchsorted(kept_indices, offsets)


def _flatten_integer_lists(lists: pa.Array) -> tuple[IntegerArray, Int64Array]:
    if classify_type(lists.type) != "ids":
        try:
            lists = lists.cast(pa.large_list(pa.int8()))  # a mask of booleans or floats
        except pa.ArrowException as error:
            raise InvalidValueError(
                f"expected lists of integers, not {lists.type}; convert the column"
            ) from error
    values, lengths = _flatten_lists(lists)
    if values.null_count:
        raise InvalidValueError("a list of token IDs contains a null; remove it")
    return arrays.to_numpy(values), arrays.compute_offsets(lengths)


def _flatten_lists(lists: pa.Array) -> tuple[pa.Array, IntegerArray]:
    """Return the items of the lists and the length of each, which is 0 for a null."""
    lengths = lists.value_lengths()
    return lists.flatten(), arrays.to_numpy(lengths.fill_null(0) if lengths.null_count else lengths)
