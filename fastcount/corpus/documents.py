"""Converts documents in memory: strings, token lists, records, data frames and Arrow arrays."""

import itertools
import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fastcount.corpus import token_ids
from fastcount.corpus.codebook import Codebook
from fastcount.corpus.store import TokenStore
from fastcount.engine.reserved_codes import append_reserved_codes
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import validate_choice
from fastcount.text.encoding import EncodedText, Encoder
from fastcount.text.tokenizer_config import TokenizerConfig, TokenizerOption
lazy from fastcount.corpus import columns

SOURCE_NAME = "the input"
SAMPLE_RECORD_COUNT = 100
ROW_UNITS = ("document", "line", "paragraph", "sentence")


def encode_documents(
    documents: object,
    *,
    tokenizer: TokenizerOption | None,
    lowercase: bool | None,
    column: str | None,
    unit: str | None,
    resources: Resources,
) -> TokenStore:
    """Implement `Corpus.from_documents`. None means that an argument was not given."""
    unit = validate_choice("document" if unit is None else unit, "value of documents", ROW_UNITS)
    validate_column(column)
    content, rows = _open_documents(documents, column)
    if content == "ids":
        if (tokenizer, lowercase, unit) != (None, None, "document"):
            raise InvalidValueError(
                "the input holds token IDs, to which tokenizer=, lowercase= and documents= do not "
                "apply; omit them, or choose a column of text with column="
            )
        ids, offsets = _concatenate_id_lists(rows)
        store = TokenStore([ids], offsets)
        store.validate_ids(resources)
        return store
    encoder = create_encoder(tokenizer, lowercase, unit, resources)
    return build_store(encoder.encode_documents(rows), encoder.config, unit)


def validate_column(column: object) -> None:
    if column is not None and not isinstance(column, str):
        raise InvalidTypeError(f"column must be a name, not {column!r}")


def create_encoder(
    tokenizer: TokenizerOption | None, lowercase: bool | None, unit: str, resources: Resources
) -> Encoder:
    """Apply the defaults. The units "file" and "document" both leave each text undivided."""
    if lowercase not in (None, True, False):
        raise InvalidTypeError(f"lowercase must be True or False, not {lowercase!r}")
    tokenizer = "words" if tokenizer is None else tokenizer
    encoder_unit: Any = "file" if unit == "document" else unit
    encoder = Encoder(tokenizer, lowercase is None or lowercase, resources, encoder_unit)
    if lowercase and not encoder.config.lowercase:
        raise InvalidValueError(
            f"lowercase (--lowercase) applies only to the 'words' tokenizer, not to "
            f"{encoder.config.name!r}; omit it"
        )
    return encoder


def build_store(encoded: EncodedText, tokenizer: TokenizerConfig, unit: str) -> TokenStore:
    store = TokenStore(
        [*encoded.segments], encoded.offsets, tokenizer=tokenizer, document_unit=unit
    )
    codebook = Codebook.from_vocabulary(encoded.vocabulary, tokenizer)
    store = store.attach_codebook(codebook, encoded.has_gaps)
    if encoded.frequencies is None or encoded.has_gaps:
        return store
    return store.with_code_counts(append_reserved_codes(encoded.frequencies))


def flatten_id_documents(values: object) -> tuple[IntegerArray, Int64Array] | None:
    """Return the IDs and offsets of a sequence of ID sequences, or None for any other input."""
    has_objects = getattr(values, "ndim", 0) == 1 and getattr(values, "dtype", None) == "O"
    if isinstance(values, list | tuple) or has_objects:
        documents: Any = values
        first = next(itertools.dropwhile(_is_missing, documents), None)
        if _is_sequence(first):
            return _concatenate_id_sequences(documents)
    elif (batches := _import_arrow_array(values)) and columns.classify_type(batches.type) == "ids":
        return _concatenate_id_lists(columns.extract_ids(chunk) for chunk in batches.chunks)
    return None


def _is_sequence(value: object) -> bool:
    is_array = getattr(value, "ndim", 0) > 0
    return is_array or (isinstance(value, Sequence) and not isinstance(value, str))


def _concatenate_id_sequences(documents: Iterable[object]) -> tuple[IntegerArray, Int64Array]:
    def convert_document(index: int, document: Any) -> tuple[IntegerArray, Int64Array]:
        try:
            ids = token_ids.to_id_array([] if _is_missing(document) else document)
        except ValueError:  # a scalar, or nested lists
            ids = None
        if ids is None or ids.ndim != 1:
            raise InvalidTypeError(
                f"document {index} is {document!r:.40}; give each document as a list of IDs"
            )
        return ids, np.array([0, len(ids)])

    return _concatenate_id_lists(itertools.starmap(convert_document, enumerate(documents)))


def _concatenate_id_lists(
    batches: Iterable[tuple[IntegerArray, Int64Array]],
) -> tuple[IntegerArray, Int64Array]:
    segments, lengths = [], [np.empty(0, np.int64)]
    for ids, offsets in batches:
        lengths.append(offsets[1:] - offsets[:-1])
        if len(ids):
            segments.append(ids)
    offsets = arrays.compute_offsets(np.concatenate(lengths))
    if len(segments) < 2:
        return segments[0] if segments else np.empty(0, np.int32), offsets
    # NumPy would promote a mix of uint64 and signed integers to floating point.
    has_one_dtype = len({segment.dtype for segment in segments}) == 1
    dtype = None if has_one_dtype else np.int64
    return np.concatenate(segments, dtype=dtype, casting="unsafe"), offsets


def _open_documents(documents: Any, column: str | None) -> tuple[str, Iterable[Any]]:
    """Return "text" and the encoder's inputs, or "ids" and batches of IDs with their offsets."""
    if isinstance(documents, str | bytes | os.PathLike):
        raise InvalidTypeError(
            "from_documents takes a list of documents; put a single text in a list, "
            "or use fc.read for a path"
        )
    if isinstance(documents, Mapping):
        if column is None:
            raise InvalidTypeError(
                "a mapping is ambiguous as a list of documents; pass its .values(), "
                "or name the key that holds the documents with column="
            )
        index = columns.choose_column(SOURCE_NAME, list(map(str, documents)), [], column)
        return _open_documents(list(documents.values())[index], None)
    if _is_pandas(documents, "DataFrame"):
        return _open_data_frame(documents, column)
    if (reader := _import_arrow_table(documents)) is not None:
        chosen = columns.ArrowColumn.from_schema(SOURCE_NAME, reader.schema, column)
        batches = (batch.select(chosen.names).columns for batch in reader)
        return _convert_arrow_batches(chosen.content, batches)
    if column is None and (values := _import_arrow_array(documents)) is not None:
        content = columns.classify_type(values.type)
        if content is not None:
            return _convert_arrow_batches(content, ([chunk] for chunk in values.chunks))
        if not _is_pandas(documents, "Series"):  # whose missing values can have any type
            raise InvalidTypeError(f"documents must be strings or token lists, not {values.type}")
    if not isinstance(documents, Iterable):
        raise InvalidTypeError(
            f"from_documents takes a list of documents or a table, not {type(documents).__name__}"
        )
    return "text", _iter_python_documents(iter(documents), column)


def _open_data_frame(frame: Any, column: str | None) -> tuple[str, Iterable[Any]]:
    """Convert only the chosen column: pandas cannot export a frame with a column of mixed types."""
    series = [frame.iloc[:, index] for index in range(frame.shape[1])]
    names = [str(name) for name in frame.columns]
    if column in (None, columns.ID_COLUMN) and columns.ID_COLUMN in names:
        id_names = [name for name in (columns.ID_COLUMN, columns.MASK_COLUMN) if name in names]
        return _open_documents(pa.Table.from_pandas(frame[id_names], preserve_index=False), None)
    text_indices = []
    if columns.find_named_column(names, column) is None:
        text_indices = [index for index, values in enumerate(series) if _has_strings(values)]
    index = columns.choose_column(SOURCE_NAME, names, text_indices, column)
    return _open_documents(series[index], None)


def _has_strings(series: Any) -> bool:
    values = _import_arrow_array(series)
    if values is None:
        return any(isinstance(value, str) for value in series)
    has_values = values.null_count < len(values)
    return has_values and columns.classify_type(values.type) in ("text", "tokens")


def _convert_arrow_batches(
    content: columns.ColumnContent, batches: Iterable[list[pa.Array]]
) -> tuple[str, Iterable[Any]]:
    if content == "ids":
        return "ids", itertools.starmap(columns.extract_ids, batches)
    return "text", (columns.build_encoder_input(SOURCE_NAME, batch[0]) for batch in batches)


def _import_arrow_table(source: object) -> pa.RecordBatchReader | None:
    if not hasattr(source, "__arrow_c_stream__") or _is_pandas(source, "Series"):
        return None
    try:
        return pa.RecordBatchReader.from_stream(source)
    except pa.ArrowInvalid:  # a stream of one column
        return None


def _import_arrow_array(source: object) -> pa.ChunkedArray | None:
    """Return None for other objects, and for a pandas Series that Arrow cannot represent."""
    try:
        if hasattr(source, "__arrow_c_stream__"):
            return pa.chunked_array(source)
        if hasattr(source, "__arrow_c_array__"):
            return pa.chunked_array([source if isinstance(source, pa.Array) else pa.array(source)])
    except pa.ArrowException, UnicodeEncodeError:
        if not _is_pandas(source, "Series"):
            raise
    return None


def _iter_python_documents(documents: Iterator[Any], column: str | None) -> Iterator[Any]:
    """Yield each document, with None for a missing value and the chosen value for a record."""
    first = list(itertools.islice(documents, 1))
    if first and isinstance(first[0], Mapping):
        documents = _iter_record_values(itertools.chain(first, documents), column)
    elif first and column is not None:
        raise InvalidValueError("column= applies to tables and records, not to texts; omit it")
    else:
        documents = itertools.chain(first, documents)
    for index, document in enumerate(documents):
        if isinstance(document, str | list):
            yield document
        elif isinstance(document, Mapping) or hasattr(document, "columns"):
            raise InvalidTypeError(
                f"document {index} is a {type(document).__name__}; give a str or a list of str"
            )
        else:
            yield None if _is_missing(document) else document


def _iter_record_values(records: Iterator[Any], column: str | None) -> Iterator[object]:
    sample = list(itertools.islice(records, SAMPLE_RECORD_COUNT))
    mappings = [record for record in sample if isinstance(record, Mapping)]
    chosen = columns.RecordColumn.from_sample(SOURCE_NAME, mappings, column)
    for index, record in enumerate(itertools.chain(sample, records)):
        if not isinstance(record, Mapping):
            raise InvalidTypeError(
                f"document {index} is a {type(record).__name__}, but document 0 is a record; "
                "give every document in the same form"
            )
        yield chosen.get_value(record, SOURCE_NAME, "record", index)


def _is_missing(value: object) -> bool:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return True
    return "pandas" in sys.modules and value is sys.modules["pandas"].NA


def _is_pandas(value: object, class_name: str) -> bool:
    """Test for a pandas class without importing pandas."""
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], class_name))
