"""Encodes what a saved table records besides its rows. docs/formats.md specifies the fields."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
lazy import base64
lazy import zlib

import numpy as np
import pyarrow as pa

from fastcount.corpus.codebook import Codebook
from fastcount.engine.distances import WEIGHTS, Distances
from fastcount.formats import appendix, headers
from fastcount.formats.headers import Header, get_array, get_integer_array, validate_list
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Array, Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import parallel_map
from fastcount.runtime.validation import (
    get_field,
    get_optional_field,
    validate_choice,
    validate_integer,
    validate_non_negative,
)
from fastcount.table.marginals import Marginals
from fastcount.table.modes import BooleanWindow, CountingMode, NgramOffsets
from fastcount.table.source import TableMetadata
from fastcount.text.tokenizer_config import TokenizerConfig
lazy from fastcount.engine.ngram_offsets import validate_offsets

VERSION = 2
HEADER_KEY = "fastcount"
MODE_NAMES = ("distances", "ngrams", "windows", "documents")
WEIGHTED_SUM_TOLERANCE = 1e-9
MIN_PARALLEL_CODES = 1 << 15


class TableHeader(NamedTuple):
    """`part_names` lists the files of a dataset directory, and is None for a single file."""

    metadata: TableMetadata
    marginals: Marginals
    frequencies: Int64Array | None
    part_names: list[str] | None = None


def encode_header(header: TableHeader, threads: int) -> tuple[dict[str, str], list[bytes]]:
    """Return the key-value metadata of the file, and the buffers of its appendix."""
    metadata = header.metadata
    named_arrays = _collect_arrays(header)

    def compress_array(array: Array) -> tuple[str, bytes]:
        stored = array if array.dtype.kind == "f" else headers.narrow_integers(array)
        stored = np.ascontiguousarray(stored, stored.dtype.newbyteorder("<"))
        return stored.dtype.str, pa.compress(stored.data, "zstd", asbytes=True)

    threads = threads if metadata.codebook.size >= MIN_PARALLEL_CODES else 1
    compressed = parallel_map(compress_array, named_arrays.values(), threads)
    tokenizer = metadata.codebook.tokenizer
    fields = {
        "version": VERSION,
        **_encode_mode(metadata.mode),
        "min_count": metadata.min_count,
        "codes": metadata.codebook.size,
        "total": header.marginals.total,
        "tokenizer": tokenizer and tokenizer.to_label(),
        "arrays": {
            name: [dtype, len(array), len(data)]
            for (name, array), (dtype, data) in zip(named_arrays.items(), compressed, strict=True)
        },
    }
    if header.part_names is not None:
        fields["parts"] = header.part_names
    return {HEADER_KEY: json.dumps(fields)}, [data for _, data in compressed]


def _collect_arrays(header: TableHeader) -> dict[str, Array]:
    metadata, marginals = header.metadata, header.marginals
    named_arrays = metadata.codebook.to_arrays()
    if "word_offsets" in named_arrays:  # lengths compress better
        named_arrays["word_lengths"] = np.diff(named_arrays.pop("word_offsets"))
    for name, totals in zip(metadata.key_names, marginals.columns, strict=True):
        named_arrays[f"{name}_totals"] = totals
    optional_arrays = {
        "frequencies": header.frequencies,
        "document_counts": marginals.document_counts,
        "w1_filter": None if metadata.rows is None else metadata.rows.view(np.uint8),
    }
    return named_arrays | {
        name: array for name, array in optional_arrays.items() if array is not None
    }


def _encode_mode(mode: CountingMode) -> Header:
    match mode:
        case NgramOffsets(offsets):
            return {"mode": "ngrams", "offsets": offsets}
        case BooleanWindow(None):
            return {"mode": "documents"}
        case BooleanWindow(window_size):
            return {"mode": "windows", "window_size": window_size}
        case _:
            return {"mode": "distances", "distances": mode.runs, "weights": mode.weights}


def read_header(
    path: Path, file_metadata: Mapping[bytes, bytes], threads: int
) -> tuple[TableHeader, int]:
    """Verify the file's checksum, and return its header and format version."""
    fields, version = headers.parse_header(file_metadata[HEADER_KEY.encode()], path, VERSION)
    descriptors = {
        name: validate_list(descriptor, 3, "arrays")
        for name, descriptor in get_field(fields, "arrays", dict).items()
    }
    # The third value of a descriptor is a CRC-32 in version 1, and then the compressed size.
    numbers = [validate_integer(number, "'arrays'") for _, _, number in descriptors.values()]
    if version == 1:
        encoded = (file_metadata.get(f"{HEADER_KEY}.{name}".encode(), b"") for name in descriptors)
        buffers = list(map(_decode_base64, encoded))
    else:
        appendix.verify_file(path, threads)
        buffers = appendix.read_appendix(path, numbers)

    named_arrays: dict[str, Array] = {}
    for (name, descriptor), buffer, number in zip(
        descriptors.items(), buffers, numbers, strict=True
    ):
        dtype, byte_count = headers.validate_array_descriptor(name, *descriptor[:2])
        data = pa.CompressedInputStream(pa.BufferReader(buffer), "zstd").read()
        if len(data) != byte_count or (version == 1 and zlib.crc32(data) != number):
            raise InvalidValueError(f"array {name!r} does not match its length or checksum")
        named_arrays[name] = np.frombuffer(data, dtype)
    return _decode_header(fields, named_arrays), version


def _decode_base64(text: bytes) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError as error:
        raise InvalidValueError(f"an array is not valid base64: {error}") from error


def _decode_header(fields: Header, named_arrays: dict[str, Array]) -> TableHeader:
    if "word_lengths" in named_arrays:
        lengths = get_integer_array(named_arrays, "word_lengths")
        named_arrays["word_offsets"] = arrays.compute_offsets(lengths)
    if "ids" in named_arrays:
        named_arrays["ids"] = get_integer_array(named_arrays, "ids").astype(np.int32)
    label = get_optional_field(fields, "tokenizer", str)
    tokenizer = TokenizerConfig.from_label(label) if label else None
    codebook = Codebook.from_arrays(get_field(fields, "codes", int), named_arrays, tokenizer)

    def get_counts(name: str) -> Int64Array:
        return get_integer_array(named_arrays, name, codebook.size).astype(np.int64)

    min_count = get_optional_field(fields, "min_count", float)
    metadata = TableMetadata(
        codebook,
        _decode_mode(fields),
        rows=get_counts("w1_filter") != 0 if "w1_filter" in named_arrays else None,
        min_count=None if min_count is None else validate_non_negative(min_count, "min_count"),
    )
    columns: list[Array] = [
        get_array(named_arrays, f"{name}_totals", codebook.size).astype(metadata.dtype)
        for name in metadata.key_names
    ]
    total = (
        get_field(fields, "total", float) if metadata.weighted else get_field(fields, "total", int)
    )
    validate_non_negative(total, "header field 'total'")
    if not metadata.is_boolean:
        validate_total(columns[0].sum().item(), total, "array 'w1_totals'")
    document_counts = get_counts("document_counts") if metadata.key_count == 1 else None
    marginals = Marginals(*columns, total, document_counts=document_counts)
    frequencies = None if codebook.vocabulary is None else get_counts("frequencies")

    part_names = get_optional_field(fields, "parts", list)
    if not all(isinstance(name, str) for name in part_names or ()):
        raise InvalidValueError("header field 'parts' must list file names")
    return TableHeader(metadata, marginals, frequencies, part_names)


def _decode_mode(fields: Header) -> CountingMode:
    mode_name = validate_choice(fields.get("mode", "distances"), "counting mode", MODE_NAMES)
    if mode_name == "ngrams":
        return NgramOffsets(validate_offsets(get_field(fields, "offsets", list)))
    if mode_name == "documents":
        return BooleanWindow(None)
    if mode_name == "windows":
        return BooleanWindow(validate_integer(fields.get("window_size"), "'window_size'", 1))
    runs = []
    for run in get_field(fields, "distances", list):
        first, last = (
            validate_integer(end, "a distance") for end in validate_list(run, 2, "distances")
        )
        runs.append((first, last))
    if not runs or any(first > last or first <= 0 <= last for first, last in runs):
        raise InvalidValueError(f"header field 'distances' has the invalid ranges {runs!r:.80}")
    weights = fields.get("weights")
    if weights is None:
        return Distances(tuple(runs))
    return Distances(tuple(runs), validate_choice(weights, "weights", WEIGHTS))


def validate_total(computed: float, total: float, subject: str) -> None:
    """Require a sum to equal the table's total: exactly, unless it is weighted."""
    tolerance = WEIGHTED_SUM_TOLERANCE * total if isinstance(computed, float) else 0
    if not abs(computed - total) <= tolerance:
        raise InvalidValueError(f"the sum of {subject} is {computed}, but the total is {total}")
