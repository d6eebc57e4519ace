"""A table whose blocks are held in memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import override

from fastcount._native import blocks as kernels
from fastcount.engine.block import Block
from fastcount.engine.thread_tables import ThreadTables
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.parallel import parallel_imap, parallel_map
from fastcount.table.contexts import attach_context_counts
from fastcount.table.marginals import Marginals
from fastcount.table.source import TableSource, concatenate_blocks
lazy from fastcount.table.block_index import BlockIndex

TASK_ENTRIES = 1 << 18


class MemorySource(TableSource):
    """All the entries of another source, which it does not keep alive."""

    marginals_are_costly = False

    def __init__(self, source: TableSource) -> None:
        self.metadata = metadata = source.metadata
        self.resources = source.resources._replace(progress=False)
        self.blocks = [block for block in source.collect_blocks() if block.size]
        self.strategy = source.strategy
        self.entry_count = sum(block.size for block in self.blocks)
        self._frequencies = source.get_frequencies()
        self._index: BlockIndex | None = None
        entries_give_marginals = metadata.key_count > 1 and not (
            metadata.filtered or metadata.weighted or metadata.is_boolean
        )
        is_deferred = entries_give_marginals and source.marginals_are_costly
        self._marginals = None if is_deferred else source.get_marginals()

    @property
    def thread_count(self) -> int:
        """The number of threads that a pass over the entries can use."""
        return self.resources.threads if self.entry_count > TASK_ENTRIES // 2 else 1

    @override
    def iter_blocks(self) -> Iterator[Block]:
        return iter(self.blocks)

    @override
    def map_blocks[Result](self, consume: Callable[[Block], Result]) -> Iterator[Result]:
        return parallel_imap(consume, self._iter_tasks(), self.thread_count)

    def _iter_tasks(self) -> Iterator[Block]:
        for block in self.blocks:
            yield from block.iter_row_aligned_slices(TASK_ENTRIES)

    @override
    def get_frequencies(self) -> Int64Array | None:
        return self._frequencies

    @override
    def get_marginals(self) -> Marginals:
        if self._marginals is None:
            self._marginals = self._sum_marginals()
        return self._marginals

    def _sum_marginals(self) -> Marginals:
        metadata = self.metadata
        column_count = 1 if metadata.symmetric else metadata.key_count
        tables = ThreadTables((column_count, metadata.codebook.size))

        def add_block(block: Block) -> None:
            with tables.borrow() as totals:
                kernels.add_row_totals(block.w1, block.counts, totals[0])
                for column in range(1, column_count):
                    kernels.add_column_totals(block.keys[column], block.counts, totals[column])

        parallel_map(add_block, self._iter_tasks(), self.thread_count)
        columns = list(tables.compute_sum(self.thread_count))
        return Marginals(*columns * (1 + metadata.symmetric), int(columns[0].sum()))

    def consolidate_blocks(self) -> Block:
        """Return the table as one block, which replaces the separate ones from then on."""
        blocks, metadata = self.blocks, self.metadata
        if len(blocks) <= 1 or metadata.stores_context_counts:
            whole = concatenate_blocks(blocks, metadata)
        else:
            whole = Block.allocate(
                self.entry_count, metadata.dtype, arrays.allocate_pooled, metadata.key_count
            )
            starts = arrays.compute_offsets([block.size for block in blocks]).tolist()

            def copy_block(number: int) -> None:
                for target, column in zip(whole, blocks[number], strict=True):
                    target[starts[number] : starts[number + 1]] = column

            parallel_map(copy_block, range(len(blocks)), self.thread_count)
        if len(blocks) > 1:
            self.blocks, self._index = [whole], None
        return whole

    def find_entries(self, keys: Sequence[Int32Array], with_context_counts: bool = False) -> Block:
        """Return an entry for each row of `keys`, with count 0 if the table has none."""
        index = self._index
        if index is None or (with_context_counts and not index.has_context_counts):
            # The index needs each w1 in one block, which only tables of pairs guarantee.
            is_indexable = self.blocks and self.metadata.key_count == 2
            blocks = self.blocks if is_indexable else [self.consolidate_blocks()]
            if with_context_counts:
                blocks = list(map(attach_context_counts, blocks))
            index = self._index = BlockIndex(blocks, self.metadata.codebook.size)
        return index.find_entries(keys, self.resources.threads)
