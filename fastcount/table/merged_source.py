"""The sum of several count tables."""

from collections.abc import Callable, Iterator, Sequence
from typing import override

import numpy as np

from fastcount.corpus.codebook import Codebook, merge_codebooks
from fastcount.engine.block import Block
from fastcount.engine.distances import Distances
from fastcount.runtime.arrays import Array, BoolArray, CountArray, Int32Array, Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import parallel_imap
from fastcount.runtime.resources import Resources
from fastcount.table.marginals import Marginals
from fastcount.table.memory_source import MemorySource
from fastcount.table.modes import describe_mode
from fastcount.table.row_merger import BYTES_PER_SEGMENT, RowMerger, spill_blocks
from fastcount.table.source import TableMetadata, TableSource
from fastcount.text.vocabulary import get_word_buffers, sort_by_frequency

BYTES_PER_CODE = 32  # of each input table: its totals, frequency and code map
MAX_EXACT_SCALED_TOTAL = 2**50


class MergedSource(TableSource):
    """Adds tables entry by entry, matching words by spelling."""

    marginals_are_costly = False

    def __init__(self, sources: Sequence[TableSource], resources: Resources) -> None:
        self._sources, self.resources = sources, resources
        _validate_addable([source.metadata for source in sources])
        self._validate_memory()
        codebook, self._code_maps = _unite_codebooks([each.metadata.codebook for each in sources])
        self._code_count = codebook.size
        self._frequencies = None
        if codebook.vocabulary is not None:
            self._frequencies = self._add_arrays([source.get_frequencies() for source in sources])
            codebook = self._renumber_by_frequency(codebook)
        inputs = tuple(dict.fromkeys(path for each in sources for path in each.metadata.inputs))
        mode = sources[0].metadata.mode
        self.metadata = TableMetadata(codebook, mode, self._merge_word_filters(), None, inputs)

        total = sum(source.get_marginals().total for source in sources)
        if total >= 2**63:
            raise InvalidValueError("the total of the sum would exceed 2^63; keep the tables apart")
        # Weighted counts are added as scaled integers, while floating point keeps those exact.
        scale = mode.compute_exact_scale() if isinstance(mode, Distances) and mode.weights else None
        self._scale = scale if scale and scale * total < MAX_EXACT_SCALED_TOTAL else None
        self._marginals = self._add_marginals()

    def _validate_memory(self) -> None:
        code_count = sum(source.metadata.codebook.size for source in self._sources)
        row_count = sum(np.count_nonzero(source.get_marginals().w1) for source in self._sources)
        required_bytes = 2 * (BYTES_PER_CODE * code_count + BYTES_PER_SEGMENT * int(row_count))
        if required_bytes > self.resources.memory:
            job = f"adding {len(self._sources):,} tables with {code_count:,} words in all"
            self.resources.raise_memory_error(job, required_bytes, ", or add fewer at a time")

    def _renumber_by_frequency(self, codebook: Codebook) -> Codebook:
        """Number different vocabularies as reading their corpora together would."""
        vocabulary, frequencies = codebook.vocabulary, self._frequencies
        assert vocabulary is not None and frequencies is not None
        if all(source.metadata.codebook.vocabulary == vocabulary for source in self._sources):
            return codebook
        offsets, data = get_word_buffers(vocabulary)
        vocabulary, ids = sort_by_frequency(offsets, data, frequencies, self.resources.threads)
        self._code_maps = [ids[code_map] for code_map in self._code_maps]
        self._frequencies = np.empty_like(frequencies)
        self._frequencies[ids] = frequencies
        return Codebook.from_vocabulary(vocabulary, codebook.tokenizer)

    def _merge_word_filters(self) -> BoolArray | None:
        """Return the words of boolean tables that were all counted with the same `words`."""
        masks = [source.metadata.rows for source in self._sources]
        if all(mask is None for mask in masks):
            return None
        if all(mask is not None for mask in masks):
            table_counts = self._add_arrays(masks)
            if np.isin(table_counts, (0, len(masks))).all():
                return table_counts > 0
        raise InvalidValueError(
            "cannot add tables that were filtered by different words; "
            "count each with the same words=, or without the filter"
        )

    def _add_arrays(self, arrays_by_table: Sequence[Array | None]) -> Array:
        """Add one array of each table, indexed by its codes, into one indexed by the new codes."""
        is_float = any(array is not None and array.dtype.kind == "f" for array in arrays_by_table)
        sums = np.zeros(self._code_count, np.float64 if is_float else np.int64)
        for array, code_map in zip(arrays_by_table, self._code_maps, strict=True):
            assert array is not None
            sums[code_map] += array
        return sums

    def _add_marginals(self) -> Marginals:
        operands, scale = [source.get_marginals() for source in self._sources], self._scale

        def add_column(columns: Sequence[CountArray]) -> CountArray:
            if scale is None:
                return self._add_arrays(columns)
            return self._add_arrays([np.rint(column * scale) for column in columns]) / scale

        columns = map(add_column, zip(*(marginals.columns for marginals in operands), strict=True))
        totals = [marginals.total for marginals in operands]
        total = sum(totals) if scale is None else sum(round(t * scale) for t in totals) / scale
        document_counts = None
        if self.metadata.key_count == 1:
            document_counts = self._add_arrays([each.document_counts for each in operands])
        return Marginals(*columns, total, document_counts=document_counts)

    @override
    def get_marginals(self) -> Marginals:
        return self._marginals

    @override
    def get_frequencies(self) -> Int64Array | None:
        return self._frequencies

    @override
    def iter_blocks(self) -> Iterator[Block]:
        return self.map_blocks(lambda block: block)

    @override
    def map_blocks[Result](self, consume: Callable[[Block], Result]) -> Iterator[Result]:
        resources = self.resources
        blocks_by_table = spill_blocks(self._sources, self.metadata, resources.memory // 8)
        merger = RowMerger(blocks_by_table, self._code_maps, self.metadata, self._scale, resources)

        def merge_task(task: tuple[int, int]) -> tuple[Result, int]:
            block, input_count = merger.merge_segments(*task)
            return consume(block), input_count

        with resources.track_progress("Adding", merger.entry_count) as progress:
            for result, input_count in parallel_imap(merge_task, merger.tasks, merger.thread_count):
                progress.advance(input_count)
                yield result


def _validate_addable(tables: Sequence[TableMetadata]) -> None:
    for table in tables:
        if table.mode != tables[0].mode:
            raise InvalidValueError(
                f"cannot add counts {describe_mode(tables[0].mode)} to counts "
                f"{describe_mode(table.mode)}; count both the same way"
            )
        (table._replace(rows=None) if table.is_boolean else table).require_unfiltered("adding")


def _unite_codebooks(codebooks: Sequence[Codebook]) -> tuple[Codebook, list[Int32Array]]:
    """As `merge_codebooks`, without hashing the words of tables that share a vocabulary."""
    first = codebooks[0]
    if first.vocabulary is not None and all(
        other.tokenizer == first.tokenizer and other.vocabulary == first.vocabulary
        for other in codebooks[1:]
    ):
        return first, [np.arange(first.size, dtype=np.int32)] * len(codebooks)
    return merge_codebooks(codebooks)


def add_sources(left: MemorySource, right: MemorySource) -> MemorySource:
    """Return the sum of two tables, such that a long chain of additions takes linear time.

    Adding a small table to a large one would copy the large one. Such additions are deferred, and
    merged together on first use, or when the small tables outweigh the large one.
    """
    operands: tuple[MemorySource, ...] = (left,)
    pending_size = _estimate_size(right)
    if isinstance(left, _DeferredSum) and (pending_operands := left.pending_operands):
        operands = pending_operands
        pending_size += left.pending_size
    if _can_defer(operands[0], right) and pending_size <= 2 * _estimate_size(operands[0]):
        return _DeferredSum((*operands, right), pending_size)
    return _merge_now((*operands, right))


def _can_defer(base: MemorySource, other: MemorySource) -> bool:
    """Return whether `other` is small, and adding it certainly raises no error."""
    first, second = base.metadata, other.metadata
    return (
        2 * other.entry_count <= base.entry_count
        and first.mode == second.mode
        and not (first.filtered or second.filtered)
        and first.codebook.tokenizer == second.codebook.tokenizer
        and (first.codebook.vocabulary is None) == (second.codebook.vocabulary is None)
    )


def _estimate_size(source: MemorySource) -> int:
    return source.entry_count + source.metadata.codebook.size


def _merge_now(operands: Sequence[MemorySource]) -> MemorySource:
    resources = Resources.from_arguments(operands[0].resources.threads)
    return MemorySource(MergedSource(operands, resources))


class _DeferredSum(MemorySource):
    """A sum that acquires the attributes of a `MemorySource` when one of them is first read."""

    pending_operands: tuple[MemorySource, ...] = ()

    def __init__(self, operands: tuple[MemorySource, ...], pending_size: int) -> None:
        self.pending_operands, self.pending_size = operands, pending_size

    def __getattr__(self, name: str) -> object:
        if operands := self.pending_operands:
            vars(self).update(vars(_merge_now(operands)), pending_operands=())
        return object.__getattribute__(self, name)
