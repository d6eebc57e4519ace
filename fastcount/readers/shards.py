"""Joins files of token IDs into one corpus, and maps them where their layout allows it."""

import errno
import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from fastcount.corpus.source_files import SourceFiles
from fastcount.corpus.store import TokenStore
from fastcount.readers import compression, id_files, signatures
from fastcount.readers.arrow_columns import ColumnFile
from fastcount.readers.id_files import Shard
from fastcount.readers.input_files import InputFile
from fastcount.readers.options import ReadOptions
from fastcount.runtime import mapping
from fastcount.runtime.arrays import ByteArray, Int64Array, IntegerArray
from fastcount.runtime.errors import FileFormatError, InputOutputError, InvalidValueError
from fastcount.runtime.resources import Resources
from fastcount.runtime.spill_buffer import SpillBuffer
from fastcount.text.vocabulary import create_vocabulary

BLOCK_BYTES = 1 << 20
MAPPING_LIMIT_PATH = Path("/proc/sys/vm/max_map_count")
DEFAULT_MAPPING_LIMIT = 65_530
RESERVED_MAPPINGS = 5_530  # for libraries, thread stacks and large allocations
MAX_COPIED_SHARD_BYTES = 1 << 20


class _CopiedIds:
    """Collects the IDs that cannot be mapped, in a temporary file beyond half of the budget."""

    def __init__(self, resources: Resources) -> None:
        self._buffer = SpillBuffer(np.uint8, resources.memory // 2)
        self._dtypes: dict[int, np.dtype[np.integer]] = {}

    def append(self, shard_index: int, ids: IntegerArray) -> None:
        # Padding keeps the next shard aligned in the temporary file.
        self._buffer.append(np.concatenate([ids.view(np.uint8), np.zeros(-ids.nbytes % 8, "u1")]))
        self._dtypes[shard_index] = ids.dtype

    def restore_shards(self, shards: list[Shard], lengths: list[int]) -> None:
        """Set the IDs of the shards that were appended."""
        parts = self._buffer.to_parts()
        for (index, dtype), part in zip(self._dtypes.items(), parts, strict=True):
            shards[index] = shards[index]._replace(ids=part.view(dtype)[: lengths[index]])


def read_shards(
    input_files: list[InputFile],
    column_files: Mapping[str, ColumnFile],
    options: ReadOptions,
    resources: Resources,
) -> TokenStore:
    dtype = None if options.dtype is None else id_files.validate_dtype(options.dtype)
    vocabulary = create_vocabulary(options.vocabulary)
    copied_paths = _choose_files_to_copy(input_files)
    shards: list[Shard] = []
    shard_lengths, file_lengths = [], []
    copied_ids = _CopiedIds(resources)
    with resources.track_progress("Reading", len(input_files)) as progress:
        for file in input_files:
            file_lengths.append(0)
            for shard, is_mapped in _iter_shards(file, column_files, dtype, resources):
                _validate_width(file, shard.ids, dtype)
                shard_lengths.append(len(shard.ids))
                file_lengths[-1] += len(shard.ids)
                if not len(shard.ids) or not is_mapped or file.path in copied_paths:
                    if len(shard.ids):
                        copied_ids.append(len(shards), shard.ids)
                    shard = shard._replace(ids=np.empty(0, shard.ids.dtype))
                shards.append(shard)
            progress.advance(1)
    copied_ids.restore_shards(shards, shard_lengths)
    return TokenStore(
        [shard.ids for shard in shards],
        _join_offsets(shards, options.eos),
        options.eos,
        vocabulary,
        sources=SourceFiles.from_lengths([file.path for file in input_files], file_lengths),
    )


def find_index(file: InputFile) -> str | None:
    """Return the path of the shard's index of documents, if it has one."""
    index_path = id_files.get_index_path(compression.remove_compression_suffix(file.path))
    return index_path if index_path is not None and os.path.isfile(index_path) else None


def get_mapping_limit() -> int:
    try:
        return int(MAPPING_LIMIT_PATH.read_text())
    except OSError:
        return DEFAULT_MAPPING_LIMIT


def _choose_files_to_copy(input_files: list[InputFile]) -> set[str]:
    """Return the small files, if there are more files than a process can map."""
    mappable_paths = [file.path for file in input_files if file.suffix != ".parquet"]
    max_mapped_count = get_mapping_limit() - RESERVED_MAPPINGS
    if len(mappable_paths) <= max_mapped_count:
        return set()
    is_small = [os.path.getsize(path) <= MAX_COPIED_SHARD_BYTES for path in mappable_paths]
    if is_small.count(False) > max_mapped_count:
        raise InvalidValueError(
            f"{len(mappable_paths):,} shards exceed the limit of {max_mapped_count:,} memory "
            "mappings; concatenate shards, or raise the system's vm.max_map_count"
        )
    return set(itertools.compress(mappable_paths, is_small))


def _iter_shards(
    file: InputFile,
    column_files: Mapping[str, ColumnFile],
    dtype: np.dtype[np.integer] | None,
    resources: Resources,
) -> Iterator[tuple[Shard, bool]]:
    """Yield the parts of a file, and whether each is backed by a mapping."""
    if file.kind == "arrow":
        yield from column_files[file.path].iter_shards(resources)
        return
    data = _decompress_data(file, _map_file(file), resources)
    signatures.reject_binary_format(file, data[: signatures.HEAD_BYTES].tobytes())
    shard = id_files.parse_shard(file.path, data, find_index(file), dtype)
    yield shard, np.may_share_memory(shard.ids, data)


def _map_file(file: InputFile) -> ByteArray:
    if not os.path.isfile(file.path):
        raise InvalidValueError(
            f"token IDs are mapped, so they cannot come from {file.display_name}; "
            "save them to a regular file"
        )
    try:
        return mapping.map_bytes(Path(file.path))
    except OSError as error:
        if os.strerror(errno.ENOMEM) not in str(error):
            raise
        raise InputOutputError(
            f"cannot map {file.path}: the process reached its limit of memory mappings or of "
            "address space; concatenate shards, or raise vm.max_map_count or ulimit -v"
        ) from error


def _decompress_data(file: InputFile, data: ByteArray, resources: Resources) -> ByteArray:
    """Return compressed data as the mapping of a temporary file, and other data as it is."""
    if compression.detect_compression(data[: compression.HEAD_BYTES].tobytes()) is None:
        return data
    starts = range(0, len(data), BLOCK_BYTES)
    blocks = (data[start : start + BLOCK_BYTES].tobytes() for start in starts)
    output = SpillBuffer(np.uint8, 0)
    try:
        for block in compression.decompress_blocks(file.path, blocks, BLOCK_BYTES, resources):
            output.append(np.frombuffer(block, np.uint8))
    except FileFormatError:
        # Raw IDs can equal a magic number by chance, but then nothing decompresses.
        if output.length or file.name.endswith(compression.COMPRESSION_SUFFIXES):
            raise
        return data
    return output.to_array()


def _validate_width(file: InputFile, ids: IntegerArray, dtype: np.dtype[np.integer] | None) -> None:
    if dtype is not None and len(ids) and ids.itemsize != dtype.itemsize:
        raise InvalidValueError(f"{file.path} holds {ids.dtype} IDs, not {dtype}; leave dtype out")


def _join_offsets(shards: list[Shard], eos: int | None) -> Int64Array:
    """A shard without an index is one document, or with `eos` continues in the next such shard."""
    offsets = [np.zeros(1, np.int64)]
    position = 0
    for index, shard in enumerate(shards):
        stop = position + len(shard.ids)
        is_next_unindexed = index + 1 < len(shards) and shards[index + 1].offsets is None
        if shard.offsets is not None:
            offsets.append(shard.offsets[1:] + position)
        elif eos is None or not is_next_unindexed:
            offsets.append(np.array([stop]))
        position = stop
    return np.concatenate(offsets)
