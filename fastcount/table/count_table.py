"""The base class of the public count tables."""

import functools
from typing import Literal, Self

import pyarrow as pa

from fastcount.engine.block import Block
from fastcount.runtime.errors import InvalidTypeError, UnknownWordError
from fastcount.runtime.files import PathLike
from fastcount.runtime.parallel import parallel_map
from fastcount.runtime.provenance import mark_inputs
from fastcount.table.export import BatchExporter
from fastcount.table.memory_source import MemorySource
from fastcount.table.modes import describe_mode
from fastcount.table.results import get_token_decoder
from fastcount.table.source import MeasuresOption, TableSource, concatenate_blocks
from fastcount.text.vocabulary import Vocabulary
lazy from fastcount.formats.html import render_table_preview
lazy from fastcount.table import table_file
lazy from fastcount.table.lookup import find_known_counts
lazy from fastcount.table.merged_source import add_sources

type EntryKey = str | int | tuple[str | int, ...]

NOTEBOOK_PREVIEW_ROWS = 10


class CountTable:
    """An immutable table of counts in memory, sorted by the IDs in its key columns."""

    def __init__(self, source: TableSource) -> None:
        self._source = source if isinstance(source, MemorySource) else MemorySource(source)

    def __len__(self) -> int:
        return self._source.entry_count

    def __repr__(self) -> str:
        mode = describe_mode(self._source.metadata.mode)
        return f"<{type(self).__name__}: {len(self):,} distinct, {mode}>"

    def _repr_html_(self) -> str:
        preview = build_preview(self, NOTEBOOK_PREVIEW_ROWS)
        return render_table_preview(
            repr(self)[1:-1], preview, len(self), get_token_decoder(preview)
        )

    @property
    def vocabulary(self) -> Vocabulary | None:
        """The words by ID, or None if the corpus has only IDs."""
        return self._source.metadata.codebook.vocabulary

    @property
    def strategy(self) -> str | None:
        """The counting strategy that was used, or None for a loaded table or a sum."""
        return self._source.strategy

    @property
    def total(self) -> int | float:
        """N: the sum of all counts before any filter, or a boolean table's number of windows."""
        return self._source.get_marginals().total

    def to_arrow(self, measures: MeasuresOption = (), decode: bool = True) -> pa.Table:
        """Return every entry, sorted by ID. The keys and counts are not copied.

        Parameters
        ----------
        measures : str or iterable of str
            Association measures to add as columns.
        decode : bool
            Return words as dictionary arrays. If false, return int32 IDs.

        Returns
        -------
        pyarrow.Table
            The key columns `w1` .. `wn`, `count`, and a column for each measure.

        Raises
        ------
        ValueError
            If a measure is unknown, or undefined for this table.

        Examples
        --------
        >>> import fastcount as fc
        >>> pairs = fc.count(fc.Corpus.from_documents(["a b a"]))
        >>> pairs.to_arrow("pmi").to_pydict()
        {'w1': ['a', 'b'], 'w2': ['b', 'a'], 'count': [1, 1], 'pmi': [1.0, 1.0]}
        """
        source, metadata = self._source, self._source.metadata
        names = metadata.validate_measures(measures)
        exporter = BatchExporter(source, names, decode)
        thread_count = source.thread_count if names or metadata.codebook.ids is not None else 1
        build_batch = functools.partial(exporter.build_batch, thread_count=thread_count)
        batches = parallel_map(build_batch, source.blocks, thread_count)
        return mark_inputs(pa.Table.from_batches(batches, exporter.schema), metadata.inputs)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        if self.vocabulary is not None:
            # Polars and DuckDB import the dictionary again for every batch.
            self._source.consolidate_blocks()
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def _find_entry(self, key: EntryKey, must_exist: bool) -> Block:
        metadata = self._source.metadata
        words = key if isinstance(key, tuple) else (key,)
        if len(words) != metadata.key_count:
            raise InvalidTypeError(
                f"index this table with {metadata.key_count} words, as in "
                f"table[{', '.join(metadata.key_names)}], or use to_arrow()"
            )
        keys = [metadata.codebook.find_codes([word], known=must_exist) for word in words]
        return self._source.find_entries(keys)

    def __getitem__(self, key: EntryKey) -> int | float:
        entry = self._find_entry(key, must_exist=True)
        if not find_known_counts(self._source.metadata, entry)[0]:
            raise UnknownWordError(
                f"the count of {key!r} was filtered out; count again without the filter"
            )
        count: int | float = entry.counts[0].item()
        return count

    def __contains__(self, key: EntryKey) -> bool:
        return bool(self._find_entry(key, must_exist=False).counts[0])

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, CountTable):
            return NotImplemented
        return type(self)(add_sources(self._source, other._source))

    def __radd__(self, other: Literal[0]) -> Self:
        """Accept the 0 with which `sum` starts."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def save(self, path: PathLike, measures: MeasuresOption = ()) -> None:
        """Write the table to a file, which appears only once it is complete.

        Parameters
        ----------
        path : str or path
            Its extension selects the format: .parquet or .arrow, which `fc.load` opens again,
            or .tsv, .csv or .jsonl.
        measures : str or iterable of str
            Association measures to add as columns.

        Raises
        ------
        ValueError
            If the extension or a measure is unknown, or `path` is an input of the table.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> import fastcount as fc
        >>> fc.count(fc.Corpus.from_documents(["a b a b"])).save("pairs.parquet", "pmi")
        >>> fc.load("pairs.parquet")["a", "b"]
        2
        """
        names = self._source.metadata.validate_measures(measures)
        table_file.save_table(BatchExporter(self._source, names, decode=True), path)


def get_source(table: CountTable) -> MemorySource:
    """Return the blocks, totals and metadata behind a public table."""
    return table._source


def build_preview(table: CountTable, max_rows: int) -> pa.Table:
    """Return the first `max_rows` entries of `table`, with plain string columns."""
    source = get_source(table)
    heads = [block.take(slice(max_rows)) for block in source.blocks[:max_rows]]
    entries = concatenate_blocks(heads, source.metadata).take(slice(max_rows))
    return BatchExporter(source, [], decode=True).build_result(entries)
