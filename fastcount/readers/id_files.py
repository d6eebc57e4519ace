"""Parses the layouts of token ID files, which docs/reading.md lists."""

import io
import math
import struct
import warnings
from pathlib import Path
from typing import Any, NamedTuple
lazy import tokenize

import numpy as np
from numpy.typing import DTypeLike

from fastcount.corpus import token_ids
from fastcount.runtime import arrays, files, mapping
from fastcount.runtime.arrays import ByteArray, Int64Array, IntegerArray
from fastcount.runtime.errors import FileFormatError, InvalidValueError

NPY_MAGIC = b"\x93NUMPY"
MAX_NPY_HEADER_BYTES = 1 << 14
LLMC_HEADER_BYTES = 1024
LLMC_DTYPES = {(20240520, 1): "<u2", (20240801, 7): "<u4"}  # by magic number and version
LLMC_MAGICS = {struct.pack("<i", magic) for magic, _ in LLMC_DTYPES}
# Megatron-LM's index is fairseq's with a document count after this header, and a third array.
INDEX_MAGIC = b"MMIDIDX\0\0"
INDEX_HEADER = struct.Struct("<9sQBQ")
INDEX_DTYPES = {1: "u1", 2: "i1", 3: "<i2", 4: "<i4", 5: "<i8", 8: "<u2", 9: "<u4", 10: "<u8"}
INDEX_SUFFIXES = {".bin": ".idx", ".ds": ".ds.index"}


class Shard(NamedTuple):
    """Token IDs, and their document offsets if the file records them."""

    ids: IntegerArray
    offsets: Int64Array | None = None


def has_header(head: bytes) -> bool:
    return head.startswith(NPY_MAGIC) or head[:4] in LLMC_MAGICS


def get_index_path(shard_path: str) -> str | None:
    """Return the path that the shard's index would have. The file need not exist."""
    for shard_suffix, index_suffix in INDEX_SUFFIXES.items():
        if shard_path.endswith(shard_suffix):
            return shard_path.removesuffix(shard_suffix) + index_suffix
    return None


def get_indexed_shard_path(index_path: str) -> str | None:
    """Invert `get_index_path`."""
    for shard_suffix, index_suffix in INDEX_SUFFIXES.items():
        if index_path.endswith(index_suffix):
            return index_path.removesuffix(index_suffix) + shard_suffix
    return None


def validate_dtype(dtype: DTypeLike) -> np.dtype[np.integer]:
    try:
        parsed: np.dtype[Any] = np.dtype(dtype)
    except TypeError, ValueError, SyntaxError:
        parsed = np.dtype(object)
    if parsed.kind not in "iu":
        raise InvalidValueError(
            f"dtype must be an integer type such as uint16 or uint32, not {dtype!r}"
        )
    return parsed


def parse_shard(
    path: str, data: ByteArray, index_path: str | None, dtype: np.dtype[np.integer] | None
) -> Shard:
    """Return the IDs as a view of `data`, unless they need conversion to the native layout."""
    head = data[:8].tobytes()
    if head.startswith(NPY_MAGIC):
        with files.translate_parse_errors(path, "a NumPy array of IDs"):
            shard = _parse_npy(path, data)
    elif head[:4] in LLMC_MAGICS:
        with files.translate_parse_errors(path, "an llm.c shard"):
            shard = _parse_llmc(data)
    elif index_path is not None:
        parse = _parse_megatron if index_path.endswith(".idx") else _parse_datatrove
        with files.translate_parse_errors(path, f"the shard that {index_path} describes"):
            shard = parse(data, mapping.map_bytes(Path(index_path)))
    elif dtype is not None:
        with files.translate_parse_errors(path, f"a file of {dtype} IDs"):
            shard = Shard(_view_integers(data, dtype))
    else:
        raise InvalidValueError(
            f"{path} has no header that says how wide its IDs are; give --dtype (dtype=), such as "
            "uint16 for GPT-2's vocabulary or uint32 for a larger one"
        )
    return shard._replace(ids=token_ids.to_id_array(shard.ids))


def _view_integers(data: ByteArray, dtype: DTypeLike, count: int | None = None) -> IntegerArray:
    item_bytes = np.dtype(dtype).itemsize
    if count is not None and len(data) != count * item_bytes:
        raise InvalidValueError(f"expected {count * item_bytes:,} bytes, found {len(data):,}")
    if len(data) % item_bytes:
        raise InvalidValueError(f"{len(data):,} bytes are not a multiple of {item_bytes}")
    return data.view(dtype)


def _parse_npy(path: str, data: ByteArray) -> Shard:
    header = io.BytesIO(data[:MAX_NPY_HEADER_BYTES].tobytes())
    npy = np.lib.format
    try:
        with warnings.catch_warnings(action="ignore"):
            is_version_1 = npy.read_magic(header) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
            shape, is_fortran_order, dtype = read_header(header)
    except (ValueError, TypeError, SyntaxError, tokenize.TokenError) as error:
        raise InvalidValueError("the header does not parse") from error
    if dtype.kind not in "iu" or len(shape) not in (1, 2) or min(shape) < 0:
        raise FileFormatError(
            f"{path} holds {dtype} of shape {shape}; save integers, in one dimension or two"
        )
    ids = _view_integers(data[header.tell() :], dtype, math.prod(shape))
    if len(shape) == 1 or not len(ids):
        return Shard(ids)
    if is_fortran_order:
        ids = ids.reshape(shape, order="F").reshape(-1)
    return Shard(ids, np.arange(shape[0] + 1) * shape[1])


def _parse_llmc(data: ByteArray) -> Shard:
    magic, version, token_count = _view_integers(data[:12], "<i4", 3).tolist()
    if (magic, version) not in LLMC_DTYPES or len(data) < LLMC_HEADER_BYTES:
        raise InvalidValueError(f"the header is incomplete, or version {version} is unknown")
    return Shard(_view_integers(data[LLMC_HEADER_BYTES:], LLMC_DTYPES[magic, version], token_count))


def _parse_megatron(data: ByteArray, index: ByteArray) -> Shard:
    """Without a document index, as in fairseq's files, each sequence is a document."""
    header = index[: INDEX_HEADER.size].tobytes().ljust(INDEX_HEADER.size)
    magic, version, dtype_code, sequence_count = INDEX_HEADER.unpack(header)
    if magic != INDEX_MAGIC or version != 1 or dtype_code not in INDEX_DTYPES:
        raise InvalidValueError("the index has an unknown header")
    body, boundary_count = index[INDEX_HEADER.size :], 0
    pointers_start, boundaries_start = 4 * sequence_count, 12 * sequence_count
    if len(body) != boundaries_start:
        body, boundary_count = body[8:], int(_view_integers(body[:8], "<u8", 1)[0])
    lengths = _view_integers(body[:pointers_start], "<i4", sequence_count)
    pointers = _view_integers(body[pointers_start:boundaries_start], "<i8", sequence_count)
    boundaries = body[boundaries_start:][: 8 * boundary_count]
    first_sequences = _view_integers(boundaries, "<i8", boundary_count)
    offsets = arrays.compute_offsets(lengths)
    ids = _view_integers(data, INDEX_DTYPES[dtype_code], int(offsets[-1]))
    if not np.array_equal(pointers, offsets[:-1] * ids.itemsize):
        raise InvalidValueError("the sequences of the index are not consecutive")
    if first_sequences[:2].tolist() not in ([], [0]):
        offsets = offsets[token_ids.validate_offsets(first_sequences, sequence_count)]
    return Shard(ids, token_ids.validate_offsets(offsets, len(ids)))


def _parse_datatrove(data: ByteArray, index: ByteArray) -> Shard:
    offsets = np.append(0, _view_integers(index, "<i8"))
    token_count = int(offsets[-1])
    ids = _view_integers(data, "<u4" if len(data) == 4 * token_count else "<u2", token_count)
    return Shard(ids, token_ids.validate_offsets(offsets, token_count))
