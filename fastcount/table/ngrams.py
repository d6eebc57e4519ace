"""Counting n-grams and skip-grams, and the public table of their counts."""

import numbers
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from fastcount.corpus.codebook import WordsOption
from fastcount.corpus.corpus import Corpus
from fastcount.corpus.word_rows import WordRowsOption, find_word_columns, list_word_rows
from fastcount.engine.ngram_offsets import resolve_offsets
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.table.count_table import CountTable
from fastcount.table.export import BatchExporter
from fastcount.table.modes import NgramOffsets
from fastcount.table.ngram_source import NgramSource, validate_ngram_measures
from fastcount.table.source import MeasuresOption
from fastcount.table.streams import open_stream
lazy from fastcount.table.lookup import MissingOption, lookup_entries
lazy from fastcount.table.ranking import ExcludeOption, rank_entries

type NgramRanking = Literal["count", "pmi", "local_mi", "conditional_probability"]


class Ngrams(CountTable):
    """An immutable table of the counts of n-grams (w1, ..., wn), sorted by ID.

    `fc.count_ngrams` and `fc.load` create it. `ngrams[w1, ..., wn]` is a count, `len(ngrams)` is
    the number of distinct n-grams, and `a + b` is the table of both corpora. Its measures are
    "pmi", "local_mi" and "conditional_probability".

    Examples
    --------
    >>> import fastcount as fc
    >>> ngrams = fc.count_ngrams(fc.Corpus.from_documents(["a b c a b c"]), 3)
    >>> ngrams["a", "b", "c"], len(ngrams), ngrams.total
    (2, 3, 4)
    """

    @property
    def offsets(self) -> tuple[int, ...]:
        """The position of each word, relative to the first."""
        mode = self._source.metadata.mode
        assert isinstance(mode, NgramOffsets)
        return mode.offsets

    @property
    def order(self) -> int:
        """The number of words in an n-gram."""
        return len(self.offsets)

    def top(
        self,
        n: int | None = 20,
        by: NgramRanking = "count",
        *,
        min_count: float | None = 1,
        exclude: ExcludeOption = (),
        measures: MeasuresOption = (),
        decode: bool = True,
    ) -> pa.Table:
        """Rank the n-grams. Ties go to the lower IDs.

        Parameters
        ----------
        n : int or None
            The maximum number of rows. None sets no limit.
        by : {"count", "pmi", "local_mi", "conditional_probability"}
            The column to rank by.
        min_count : int
            Rank only n-grams with at least this count. It changes no score.
        exclude : word, ID, iterable of them, or the `Path` of a stop list
            Omit n-grams that contain one of these. It changes no score.
        measures : str or iterable of str
            Further measures to add as columns.
        decode : bool
            Return words as strings. If false, return int32 IDs.

        Returns
        -------
        pyarrow.Table
            `w1` .. `wn`, `count`, the `by` measure and `measures`, highest first.

        Raises
        ------
        ValueError
            If a measure is undefined for n-grams, or `n` is negative.

        Examples
        --------
        >>> import fastcount as fc
        >>> ngrams = fc.count_ngrams(fc.Corpus.from_documents(["a b c a b c"]), 3)
        >>> ngrams.top(1).to_pylist()
        [{'w1': 'a', 'w2': 'b', 'w3': 'c', 'count': 2}]
        """
        return rank_entries(
            self._source,
            n,
            by,
            min_count=min_count,
            exclude=exclude,
            measures=measures,
            decode=decode,
        )

    def lookup(
        self,
        rows: WordRowsOption,
        measures: MeasuresOption = (),
        decode: bool = True,
        *,
        missing: MissingOption = "raise",
    ) -> pa.Table:
        """Return the counts and scores of the given n-grams, whether or not they occurred.

        Parameters
        ----------
        rows : iterable of sequences of words or IDs, or a table with the columns `w1` .. `wn`
            The n-grams. A row may also be one string, with spaces between the words.
        measures : str or iterable of str
            Measures to add as columns.
        decode : bool
            Return words as strings. If false, return int32 IDs.
        missing : {"raise", "null"}
            Whether a word that is not in the vocabulary is an error or gives nulls.

        Returns
        -------
        pyarrow.Table
            `w1` .. `wn`, `count` and `measures`, in the given order. The values of an n-gram that
            the table's `min_count` may have removed are null.

        Raises
        ------
        KeyError
            If a word is not in the vocabulary and `missing` is "raise".
        ValueError
            If a row does not have `order` words, or a measure is undefined for n-grams.

        Examples
        --------
        >>> import fastcount as fc
        >>> ngrams = fc.count_ngrams(fc.Corpus.from_documents(["a b c a b c"]), 3)
        >>> ngrams.lookup([("a", "b", "c"), ("c", "b", "a")])["count"].to_pylist()
        [2, 0]
        """
        columns = _split_columns(rows, self.order)
        return lookup_entries(self._source, columns, measures, decode, missing)


def _split_columns(rows: WordRowsOption, order: int) -> Sequence[WordsOption]:
    columns: Sequence[WordsOption] | None = find_word_columns(rows, "rows")
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        columns = list(rows.T)
    if columns is not None:
        if len(columns) != order:
            raise InvalidValueError(
                f"rows has {len(columns)} word columns, but these n-grams have {order} words"
            )
        return columns
    if order == 1 and isinstance(rows, Iterable) and not isinstance(rows, str | pa.ChunkedArray):
        rows = [[row] if isinstance(row, str | numbers.Integral) else row for row in rows]
    word_rows = list_word_rows(rows, "rows")
    for row in word_rows:
        if len(row) != order:
            example = tuple(f"w{number}" for number in range(1, order + 1))
            raise InvalidValueError(
                f"each row must have {order} words, but {row} has {len(row)}; "
                f"give a list of n-grams, as in [{example}]"
            )
    return [[row[column] for row in word_rows] for column in range(order)]


def count_ngrams(
    corpus: Corpus,
    n: int | None = None,
    *,
    offsets: Iterable[int] | None = None,
    min_count: float | None = 1,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> Ngrams:
    """Count the sequences of `n` words inside documents, exactly.

    An n-gram with a gap among its words is not counted.

    Parameters
    ----------
    corpus : Corpus
        The tokens to count.
    n : int
        The number of words, from 1 to 8. Order 1 is the frequency list, with `document_count`.
    offsets : iterable of int, optional
        Instead of `n`, the positions of a skip-gram's words: increasing from 0, as in (0, 1, 3).
    min_count : int
        Keep only n-grams with at least this count. It changes no score, and saves time and memory.
    threads, memory, progress
        As for `fc.count`.

    Returns
    -------
    Ngrams
        The table, in memory. `fc.stream_ngrams` gives the same rows without holding them.

    Raises
    ------
    ValueError
        If `n` is out of range, or `offsets` do not increase from 0.
    TypeError
        If neither `n` nor `offsets` is given.
    MemoryError
        If `memory` is too small for the vocabulary.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["as good as new", "as old as time"])
    >>> len(fc.count_ngrams(corpus, 3)), fc.count_ngrams(corpus, offsets=(0, 2))["as", "as"]
    (4, 2)
    """
    resources = Resources.from_arguments(threads, memory, progress)
    return Ngrams(NgramSource(corpus, resolve_offsets(n, offsets), resources, min_count))


def stream_ngrams(
    corpus: Corpus,
    n: int | None = None,
    *,
    offsets: Iterable[int] | None = None,
    min_count: float | None = 1,
    measures: MeasuresOption = (),
    decode: bool = True,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.RecordBatchReader:
    """Stream the rows of `fc.count_ngrams(...).to_arrow(measures)` within a memory budget.

    Parameters
    ----------
    corpus, n, offsets, min_count, threads, memory, progress
        As for `fc.count_ngrams`.
    measures : str or iterable of str
        Any of "pmi", "local_mi" and "conditional_probability", to add as columns.
    decode : bool
        Return words as dictionary arrays. If false, return int32 IDs.

    Returns
    -------
    pyarrow.RecordBatchReader
        Batches sorted by ID. Counting proceeds as they are read. `fc.write` saves an unread
        stream as a table that `fc.load` opens.

    Raises
    ------
    ValueError, TypeError, MemoryError
        As for `fc.count_ngrams`, before the first batch is read.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["a b c a b c"])
    >>> fc.stream_ngrams(corpus, 3, min_count=2, memory="100MB").read_all().to_pylist()
    [{'w1': 'a', 'w2': 'b', 'w3': 'c', 'count': 2}]
    """
    names = validate_ngram_measures(measures)
    resources = Resources.from_arguments(threads, memory, progress)
    source = NgramSource(corpus, resolve_offsets(n, offsets), resources, min_count)
    return open_stream(BatchExporter(source, names, decode))
