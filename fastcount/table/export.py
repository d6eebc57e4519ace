"""Blocks as Arrow record batches."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from fastcount.engine.block import Block
from fastcount.engine.memory_plan import choose_block_size
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Array
from fastcount.runtime.parallel import parallel_imap
from fastcount.table import results
from fastcount.table.contexts import CONTEXT_COUNT_COLUMN, attach_context_counts
from fastcount.table.source import TableMetadata, TableSource, concatenate_blocks


def build_schema(
    metadata: TableMetadata, measures: list[str], decode: bool, for_storage: bool = False
) -> pa.Schema:
    """Return the schema of `BatchExporter`'s batches."""
    word_type = metadata.codebook.get_column_type(decode)
    fields = [(name, word_type) for name in metadata.key_names]
    fields.append(("count", pa.from_numpy_dtype(metadata.dtype)))
    if metadata.key_count == 1:
        fields.append(("document_count", pa.int64()))
    fields += [(name, pa.float64()) for name in measures]
    if for_storage and metadata.stores_context_counts:
        fields.append((CONTEXT_COUNT_COLUMN, pa.int64()))
    return pa.schema(fields)


def needs_context_counts(metadata: TableMetadata, measures: Iterable[str]) -> bool:
    """Return whether scoring needs `attach_context_counts` before blocks are sliced or filtered."""
    return metadata.key_count > 2 and "conditional_probability" in measures


class BatchExporter:
    """A table's entries as Arrow batches, with a column for each measure.

    `for_storage` adds the columns that a saved table needs to give the same scores again.
    """

    def __init__(
        self, source: TableSource, measures: list[str], decode: bool, for_storage: bool = False
    ) -> None:
        self.source, self._measures, self._decode = source, measures, decode
        self.schema = build_schema(source.metadata, measures, decode, for_storage)
        needs_marginals = bool(measures) or source.metadata.key_count == 1
        self._marginals = source.get_marginals() if needs_marginals else None

    def with_storage_columns(self) -> BatchExporter:
        return BatchExporter(self.source, self._measures, self._decode, for_storage=True)

    def compute_value_columns(self, block: Block, thread_count: int = 1) -> dict[str, Array]:
        """Return every column that follows the key columns."""
        columns: dict[str, Array] = {"count": block.counts}
        if (marginals := self._marginals) is not None:
            if marginals.document_counts is not None:
                columns["document_count"] = marginals.document_counts.take(block.w1)
            for name in self._measures:
                columns[name] = marginals.compute_scores(name, block, thread_count)
        if CONTEXT_COUNT_COLUMN in self.schema.names:
            context_counts = attach_context_counts(block).context_counts
            assert context_counts is not None
            columns[CONTEXT_COUNT_COLUMN] = context_counts
        return columns

    def build_batch(self, block: Block, thread_count: int = 1) -> pa.RecordBatch:
        """Return `block` as a batch that shares its keys and counts."""
        codebook = self.source.metadata.codebook
        columns = [codebook.build_column(codes, self._decode) for codes in block.keys]
        columns += map(arrays.to_arrow, self.compute_value_columns(block, thread_count).values())
        return pa.RecordBatch.from_arrays(columns, schema=self.schema)

    def build_result(self, block: Block) -> pa.Table:
        """Return a few entries as a table with plain string columns."""
        metadata = self.source.metadata
        columns = {
            name: results.build_word_column(metadata.codebook, codes, self._decode)
            for name, codes in zip(metadata.key_names, block.keys, strict=True)
        }
        columns |= self.compute_value_columns(block)
        return results.build_result(columns, metadata.codebook, metadata.inputs)

    def iter_batches(self, max_rows: int | None = None) -> Iterator[pa.RecordBatch]:
        """Yield all entries in batches of at most `max_rows`, by default what the budget allows."""
        metadata, resources = self.source.metadata, self.source.resources
        if max_rows is None:
            budget_shares = 3 + (len(self._measures) + metadata.key_count - 2) // 4
            max_rows = choose_block_size(resources.memory / budget_shares, resources.threads)
        blocks = self.source.iter_blocks()
        if needs_context_counts(metadata, self._measures):
            blocks = map(attach_context_counts, blocks)
        thread_count = resources.threads if self._measures else 1
        blocks = _regroup_blocks(blocks, metadata, max_rows)
        yield from parallel_imap(self.build_batch, blocks, thread_count)


def _regroup_blocks(
    blocks: Iterable[Block], metadata: TableMetadata, max_rows: int
) -> Iterator[Block]:
    """Join small blocks and split large ones: a consumer imports a dictionary for each batch."""
    pending: list[Block] = []
    pending_row_count = 0
    for block in blocks:
        for part in block.iter_slices(max_rows):
            if pending_row_count + part.size > max_rows:
                yield concatenate_blocks(pending, metadata)
                pending, pending_row_count = [], 0
            pending.append(part)
            pending_row_count += part.size
    if pending:
        yield concatenate_blocks(pending, metadata)
