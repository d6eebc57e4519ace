"""Conversions of dictionary columns for file writers."""

import numpy as np
import pyarrow as pa

from fastcount._native import strings
from fastcount.runtime import arrays

WORD_COLUMN_TYPE = pa.dictionary(pa.int32(), pa.string())


def compact_dictionaries(batch: pa.RecordBatch) -> pa.RecordBatch:
    columns = [compact_dictionary(column) for column in batch.columns]
    return pa.RecordBatch.from_arrays(columns, schema=batch.schema)


def compact_dictionary(column: pa.Array) -> pa.Array:
    """Remove the unused entries from the dictionary of a word column. Other columns are kept."""
    if column.type != WORD_COLUMN_TYPE or column.null_count or column.dictionary.null_count:
        return column
    indices = arrays.to_numpy(column.indices)
    is_used = np.zeros(len(column.dictionary), bool)
    is_used[indices] = True
    used_indices = np.flatnonzero(is_used).astype(np.int32)
    new_indices = np.empty(len(is_used), np.int32)
    new_indices[used_indices] = np.arange(len(used_indices))
    offsets, data = strings.take_lists(*arrays.get_string_buffers(column.dictionary), used_indices)
    words = arrays.build_string_array(offsets, data)
    return pa.DictionaryArray.from_arrays(
        arrays.to_arrow(new_indices.take(indices)), words, safe=False
    )


def get_plain_type(data_type: pa.DataType) -> pa.DataType:
    """Return the type without the encodings of other libraries: dictionaries and string views."""
    if pa.types.is_dictionary(data_type):
        return get_plain_type(data_type.value_type)
    if pa.types.is_list(data_type):
        return pa.list_(data_type.value_field.with_type(get_plain_type(data_type.value_type)))
    if pa.types.is_large_list(data_type):
        return pa.large_list(data_type.value_field.with_type(get_plain_type(data_type.value_type)))
    if pa.types.is_struct(data_type):
        return pa.struct(field.with_type(get_plain_type(field.type)) for field in data_type)
    view_types = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    return view_types.get(data_type, data_type)


def decode_column(column: pa.Array) -> pa.Array:
    """Return the same values with the type of `get_plain_type`."""
    if pa.types.is_dictionary(column.type):
        return decode_column(column.dictionary).take(column.indices)
    plain_type = get_plain_type(column.type)
    if plain_type == column.type:
        return column
    if pa.types.is_nested(column.type):  # Arrow cannot cast a nested dictionary of views
        return pa.array(column.to_pylist(), plain_type)
    return column.cast(plain_type)
