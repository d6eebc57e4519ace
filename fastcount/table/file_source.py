"""A saved count table, read and validated block by block."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import override

import numpy as np
import pyarrow as pa

from fastcount._native import entry_checks
from fastcount.engine.block import Block
from fastcount.engine.memory_plan import choose_block_size
from fastcount.formats import appendix
from fastcount.formats.arrow_files import ArrowFile, detect_arrow_format
from fastcount.runtime import arrays, files
from fastcount.runtime.arrays import Array, Int32Array, Int64Array
from fastcount.runtime.errors import InputOutputError, InvalidValueError
from fastcount.runtime.mapping import FileIdentity
from fastcount.runtime.parallel import MAX_PENDING_TASKS_PER_THREAD, parallel_imap
from fastcount.runtime.resources import Resources
from fastcount.table.contexts import CONTEXT_COUNT_COLUMN
from fastcount.table.marginals import Marginals
from fastcount.table.source import TableSource, concatenate_blocks
from fastcount.table.table_file import DATASET_METADATA
from fastcount.table.table_header import HEADER_KEY, read_header, validate_total

FILE_KIND = "a table of counts that fastcount saved"
DECODED_BYTES_PER_VALUE = 24  # with the reader's buffers and the translated copy


def _get_header_path(path: Path) -> Path:
    return path / DATASET_METADATA if path.is_dir() else path


def _read_file_metadata(path: Path) -> dict[bytes, bytes]:
    if not path.is_file() or not detect_arrow_format(path):
        return {}
    with files.translate_parse_errors(path, "Parquet or Arrow"):
        return ArrowFile(path).metadata


def is_saved_table(path: Path) -> bool:
    return HEADER_KEY.encode() in _read_file_metadata(_get_header_path(path))


class FileSource(TableSource):
    """A Parquet or Arrow file, or a dataset directory."""

    marginals_are_costly = False

    def __init__(self, path: files.PathLike, resources: Resources) -> None:
        self._path, self.resources = files.require_existing_path(path).absolute(), resources
        self._header_path = _get_header_path(self._path)
        self._identity = FileIdentity.from_path(self._header_path)
        file_metadata = _read_file_metadata(self._header_path)
        if HEADER_KEY.encode() not in file_metadata:
            raise InvalidValueError(
                f"{path} is not {FILE_KIND}; write one with pairs.save('name.parquet') or "
                "`fastcount count -o name.parquet`"
            )
        with files.translate_parse_errors(path, FILE_KIND):
            self._header, self._version = read_header(
                self._header_path, file_metadata, resources.threads
            )
            self._parts = self._list_parts()
        inputs = tuple(dict.fromkeys([self._path, self._header_path, *self._parts]))
        self.metadata = self._header.metadata._replace(inputs=inputs)
        self._column_names = [*self.metadata.key_names, "count"]
        if self.metadata.stores_context_counts:
            self._column_names.append(CONTEXT_COUNT_COLUMN)

    def _list_parts(self) -> list[Path]:
        part_names = self._header.part_names
        if (part_names is not None) != self._path.is_dir():
            raise InvalidValueError(f"{DATASET_METADATA} and its parts open only as a directory")
        if part_names is None:
            return [self._path]
        return [files.require_existing_path(self._path / Path(name).name) for name in part_names]

    @override
    def get_marginals(self) -> Marginals:
        return self._header.marginals

    @override
    def get_frequencies(self) -> Int64Array | None:
        return self._header.frequencies

    @override
    def map_blocks[Result](self, consume: Callable[[Block], Result]) -> Iterator[Result]:
        return parallel_imap(consume, self.iter_blocks(), self.resources.threads)

    @override
    def iter_blocks(self) -> Iterator[Block]:
        metadata, total = self.metadata, self.get_marginals().total
        count_sum = metadata.dtype(0).item()
        with (
            files.translate_parse_errors(self._path, FILE_KIND),
            self.resources.track_progress("Reading", total) as progress,
        ):
            stored_blocks = (block for part in self._parts for block in self._read_part(part))
            validated = parallel_imap(self._validate_block, stored_blocks, self.resources.threads)
            for block in self._align_blocks(validated):
                block_sum = block.counts.sum().item()
                count_sum += block_sum
                progress.advance(block_sum)
                yield block
            self._require_unchanged()
            if not metadata.filtered and not metadata.is_boolean:
                validate_total(count_sum, total, "the counts")

    def _require_unchanged(self) -> None:
        if FileIdentity.from_path(self._header_path) != self._identity:
            raise InputOutputError(f"{self._path} was modified after it was opened; open it again")

    def _read_part(self, path: Path) -> Iterator[Block]:
        """Yield the rows of one file, in blocks that may end anywhere."""
        self._require_unchanged()
        resources, names = self.resources, self._column_names
        if self._version > 1 and path != self._header_path:
            appendix.verify_file(path, resources.threads)
        file = ArrowFile(path, dictionary_columns=list(self.metadata.key_names))
        if any(file.schema.names.count(name) != 1 for name in names):
            raise InvalidValueError(f"the columns are {file.schema.names}, expected {names}")
        max_rows = choose_block_size(resources.memory / 4, resources.threads)
        decoders = [_ColumnDecoder(self, name) for name in names]

        if file.kind == "parquet" and self._can_hold_row_groups(file):
            # Each column of a row group is a task, whose dictionary is looked up once.
            def read_column(task: tuple[int, str]) -> Array:
                index, name = task
                column = file.read_row_group(index, [name]).column(0)
                decoded = [
                    _ColumnDecoder(self, name).decode_column(chunk) for chunk in column.chunks
                ]
                return decoded[0] if len(decoded) == 1 else np.concatenate(decoded)

            indices = np.flatnonzero(file.list_row_group_sizes()).tolist()
            tasks = itertools.product(indices, names)
            decoded_columns = parallel_imap(read_column, tasks, resources.threads)
            for columns in itertools.batched(decoded_columns, len(names), strict=True):
                yield from self._build_block(list(columns)).iter_slices(max_rows)
            return
        for batch in file.iter_batches(names, max_rows, validate_values=False):
            pairs = zip(decoders, batch.columns, strict=True)
            yield self._build_block(
                [decoder.decode_column(column, True) for decoder, column in pairs]
            )

    def _can_hold_row_groups(self, file: ArrowFile) -> bool:
        live_column_count = MAX_PENDING_TASKS_PER_THREAD * self.resources.threads + 2 * len(
            self._column_names
        )
        max_group_rows = max(file.list_row_group_sizes(), default=0)
        required_bytes = live_column_count * max_group_rows * DECODED_BYTES_PER_VALUE
        return required_bytes <= self.resources.memory // 2

    def _build_block(self, columns: list[Array]) -> Block:
        if len({len(column) for column in columns}) > 1:
            raise InvalidValueError("the columns of a row group differ in length")
        context_counts = columns.pop() if self.metadata.stores_context_counts else None
        return Block(*columns, context_counts=context_counts)

    def _validate_block(self, block: Block) -> Block:
        """Check what kernels rely on: known codes, increasing keys and positive counts."""
        columns = zip(
            self.metadata.key_names, block.keys, self.get_marginals().columns, strict=True
        )
        for name, codes, totals in columns:
            index = entry_checks.find_excessive_count(codes, block.counts, totals)
            if index >= 0 and codes[index] < 0:
                raise InvalidValueError(f"column {name!r} has a word that is not in the vocabulary")
            if index >= 0:
                raise InvalidValueError(
                    f"the count {block.counts[index]} is not within the {name} total of its word"
                )
        _validate_order(block)
        return block

    def _align_blocks(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """Move the block boundaries, so that the entries of one context are in one block."""
        context_length = max(self.metadata.key_count - 1, 1)
        pending: list[Block] = []  # the last context so far, which the next block may continue
        for block in blocks:
            if pending:
                last_entry = pending[-1].take(slice(-1, None))
                _validate_order(Block.concatenate([last_entry, block.take(slice(1))]))
                _, stop = _find_context(block, last_entry, context_length)
                pending.append(block.take(slice(stop)))
                if stop == block.size:
                    continue
                yield concatenate_blocks(pending, self.metadata)
                block = block.take(slice(stop, None))
            start, _ = _find_context(block, block.take(slice(-1, None)), context_length)
            if start:
                yield block.take(slice(start))
            pending = [block.take(slice(start, None))]
        if pending:
            yield concatenate_blocks(pending, self.metadata)


def _validate_order(block: Block) -> None:
    if entry_checks.find_unordered_entry(block.keys) >= 0:
        raise InvalidValueError("the rows are not in increasing order of their IDs")


def _find_context(block: Block, entry: Block, context_length: int) -> tuple[int, int]:
    """Return the range of `block` whose first `context_length` keys equal those of `entry`."""
    start, stop = 0, block.size
    for column, key in zip(block.keys[:context_length], entry.keys, strict=False):
        candidates = column[start:stop]
        stop = start + int(candidates.searchsorted(key[0], "right"))
        start += int(candidates.searchsorted(key[0], "left"))
    return start, stop


class _ColumnDecoder:
    """Converts one column to codes or counts. A repeated dictionary is looked up only once."""

    def __init__(self, source: TableSource, name: str) -> None:
        self._name, self._metadata = name, source.metadata
        self._dictionary: pa.Array | None = None
        self._dictionary_codes = np.empty(0, np.int32)

    def decode_column(self, column: pa.Array, copy: bool = False) -> Array:
        """With `copy`, the result never refers to the memory of `column`."""
        if column.null_count:
            raise InvalidValueError(f"column {self._name!r} has a null")
        if self._name in self._metadata.key_names:
            return self._decode_keys(column)
        dtype = self._metadata.dtype
        if column.type != pa.from_numpy_dtype(dtype):
            raise InvalidValueError(
                f"column {self._name!r} has the type {column.type}, expected {np.dtype(dtype)}"
            )
        return arrays.to_numpy(column).astype(dtype, copy=copy)

    def _decode_keys(self, column: pa.Array) -> Int32Array:
        codebook = self._metadata.codebook
        if not pa.types.is_dictionary(column.type):
            column.validate(full=True)
            return codebook.find_stored_codes(column)
        if not self._is_known_dictionary(column.dictionary):
            column.dictionary.validate(full=True)
            self._dictionary_codes = codebook.find_stored_codes(column.dictionary)
            self._dictionary = column.dictionary
        indices = arrays.to_numpy(column.indices).astype(np.int32, copy=False)
        codes = arrays.allocate_pooled(len(indices), np.int32)
        entry_checks.translate_indices(indices, self._dictionary_codes, codes)
        return codes

    def _is_known_dictionary(self, dictionary: pa.Array) -> bool:
        known = self._dictionary
        if known is None or len(known) != len(dictionary):
            return False
        # Comparing buffers is safe on an unvalidated array, and immediate for shared memory.
        return bool(known.offset == dictionary.offset and known.buffers() == dictionary.buffers())
