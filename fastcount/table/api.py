"""Counting, streaming, loading, writing and printing tables."""

import dataclasses
from collections.abc import Iterator
from typing import Literal, Protocol

import numpy as np
import pyarrow as pa

from fastcount.corpus.codebook import WordsOption
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.engine.distances import DistanceOption, Distances
from fastcount.engine.pair_counter import StrategyOption
from fastcount.runtime import arrays, files
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.provenance import get_inputs
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.table.corpus_source import CorpusSource
from fastcount.table.count_table import CountTable, build_preview
from fastcount.table.export import BatchExporter, build_schema
from fastcount.table.pairs import Pairs
from fastcount.table.results import get_token_decoder, mark_result
from fastcount.table.source import MeasuresOption, validate_measures
from fastcount.table.streams import get_unread_exporter, open_stream
lazy from fastcount.formats import terminal, writers
lazy from fastcount.table import table_file
lazy from fastcount.table.file_source import FileSource
lazy from fastcount.table.ngrams import Ngrams
lazy from fastcount.table.summary import Summary, build_summary_table

type WeightsOption = Literal["harmonic", "linear"] | None

MAX_PRINTED_ROWS = 1000


class ArrowStreamExportable(Protocol):
    """An object with the Arrow C stream interface, such as a Polars or pandas data frame."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


def count(
    corpus: Corpus,
    distance: DistanceOption = None,
    *,
    window: int | None = None,
    weights: WeightsOption = None,
    w1: WordsOption | None = None,
    min_count: float | None = None,
    strategy: StrategyOption = "auto",
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> Pairs:
    """Count the pairs `(ids[i], ids[i + d])` inside documents, exactly.

    Parameters
    ----------
    corpus : Corpus
        The tokens to count.
    distance : int or iterable of int, optional
        Any d but 0, or several to pool. A negative d looks left. The default is 1.
    window : int, optional
        Instead of `distance`: `window=5` pools -5..-1 and 1..5.
    weights : {"harmonic", "linear"}, optional
        Weight a pair by 1/|d|, or by (W - |d| + 1)/W where W is the largest |d|.
    w1 : word, ID or iterable of them, optional
        Keep only pairs with one of these first words. It changes no score.
    min_count : float, optional
        Keep only pairs with at least this count. It changes no score.
    strategy : {"auto", "rows", "tiles", "hash", "sort", "dense"}
        The counting algorithm. The result does not depend on it.
    threads : int, optional
        The maximum number of threads. The default is one for each usable CPU.
    memory : int or str, optional
        The limit on working memory, such as "1GB". The returned table is outside it.
    progress : bool or callable
        Show progress on standard error, or call `progress(stage, fraction)`.

    Returns
    -------
    Pairs
        The table, in memory. `fc.stream` gives the same rows without holding them.

    Raises
    ------
    ValueError
        If a distance is 0, or both `distance` and `window` are given.
    KeyError
        If a word in `w1` is not in the vocabulary.
    MemoryError
        If `memory` is too small for the vocabulary.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["a b a b c"])
    >>> fc.count(corpus)["a", "b"], fc.count(corpus, window=2)["a", "b"]
    (2, 3)
    """
    distances = Distances.from_arguments(distance, window, weights)
    resources = Resources.from_arguments(threads, memory, progress)
    return Pairs(CorpusSource(corpus, distances, resources, strategy, w1, min_count))


def stream(
    corpus: Corpus,
    distance: DistanceOption = None,
    *,
    window: int | None = None,
    weights: WeightsOption = None,
    w1: WordsOption | None = None,
    min_count: float | None = None,
    measures: MeasuresOption = (),
    decode: bool = True,
    by_distance: bool = False,
    strategy: StrategyOption = "auto",
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.RecordBatchReader:
    """Stream the rows of `fc.count(...).to_arrow(measures)` without holding the whole table.

    Parameters
    ----------
    corpus, distance, window, weights, w1, min_count, strategy, threads, memory, progress
        As for `fc.count`.
    measures : str or iterable of str
        Association measures to add as columns.
    decode : bool
        Return words as dictionary arrays. If false, return int32 IDs.
    by_distance : bool
        Stream a separate table for each distance in turn, with a `distance` column.

    Returns
    -------
    pyarrow.RecordBatchReader
        Batches sorted by ID. Counting proceeds as they are read.

    Raises
    ------
    ValueError
        As for `fc.count`, or if `weights` is combined with `by_distance` or a significance test.

    Examples
    --------
    >>> import fastcount as fc
    >>> reader = fc.stream(fc.Corpus.from_documents(["a b a b"]), memory="100MB")
    >>> reader.read_all().to_pydict()
    {'w1': ['a', 'b'], 'w2': ['b', 'a'], 'count': [2, 1]}
    """
    distances = Distances.from_arguments(distance, window, weights)
    resources = Resources.from_arguments(threads, memory, progress)
    names = validate_measures(measures, weighted=weights is not None)
    if isinstance(w1, Iterator):
        w1 = list(w1)  # `by_distance` reads it once for each distance

    def open_source(pooled: Distances) -> CorpusSource:
        return CorpusSource(corpus, pooled, resources, strategy, w1, min_count)

    if not by_distance:
        return open_stream(BatchExporter(open_source(distances), names, decode))
    if weights:
        raise InvalidValueError(
            "weights apply to pooled distances, and by_distance separates them; give only one"
        )
    metadata = open_source(Distances.from_arguments(1)).metadata

    def iter_batches() -> Iterator[pa.RecordBatch]:
        max_length = get_store(corpus).get_max_document_length()
        for value in distances.list_reachable(max_length).tolist():
            source = open_source(Distances.from_arguments(value))
            for batch in BatchExporter(source, names, decode).iter_batches():
                yield batch.add_column(0, "distance", arrays.to_arrow(np.full(len(batch), value)))

    schema = build_schema(metadata, names, decode).insert(0, pa.field("distance", "int64"))
    schema = mark_result(schema, metadata.codebook, metadata.inputs)
    return pa.RecordBatchReader.from_batches(schema, iter_batches())


def load(
    path: files.PathLike,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> Pairs | Ngrams:
    """Load a table that fastcount saved.

    Parameters
    ----------
    path : str or path
        A Parquet or Arrow file, or the directory of a dataset that a cluster wrote.
    threads, memory, progress
        As for `fc.count`.

    Returns
    -------
    Pairs or Ngrams
        The saved table, with its totals and vocabulary.

    Raises
    ------
    ValueError
        If the file is corrupt, or fastcount did not save it.
    OSError
        If the file cannot be read.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.count(fc.Corpus.from_documents(["a b a b"])).save("pairs.arrow")
    >>> fc.load("pairs.arrow")
    <Pairs: 2 distinct, at distance 1>
    """
    source = FileSource(path, Resources.from_arguments(threads, memory, progress))
    return Ngrams(source) if source.metadata.is_ngram else Pairs(source)


def write(result: ArrowStreamExportable | Summary, path: files.PathLike) -> None:
    """Write any result to a file, which appears only once it is complete.

    Parameters
    ----------
    result : Pairs, Ngrams, Summary, stream or table
        A result of fastcount, or any object with the Arrow C stream interface. A count table or
        an unread stream is written with its totals, so that `fc.load` can open it.
    path : str or path
        Its extension selects the format: .parquet, .arrow, .tsv, .csv or .jsonl.

    Raises
    ------
    ValueError
        If the extension is unknown, or `path` is a file that `result` was computed from.
    TypeError
        If `result` is not a table.
    OSError
        If the file cannot be written.

    Examples
    --------
    >>> import fastcount as fc
    >>> pairs = fc.count(fc.Corpus.from_documents(["a b a b"]))
    >>> fc.write(pairs.top(), "top.csv")
    """
    if isinstance(result, CountTable):
        result.save(path)
    elif (exporter := get_unread_exporter(result)) is not None:
        table_file.save_table(exporter, path)
    else:
        data = _to_arrow_data(result, "write")
        files.validate_output_path(path, get_inputs(result))
        writers.write_result(data, path, Resources.from_arguments().threads)


def print_table(result: ArrowStreamExportable | Summary) -> None:
    """Print any result to standard output as aligned columns, as the commands do on a terminal.

    Parameters
    ----------
    result : Pairs, Ngrams, Summary, stream or table
        A result of fastcount, or any object with the Arrow C stream interface. Of a `Pairs`, an
        `Ngrams` or a result of more than 1,000 rows, only the first 40 rows are printed. A stream
        is read to its end, to count its rows.

    Raises
    ------
    TypeError
        If `result` is not a table.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.print_table(fc.count(fc.Corpus.from_documents(["a b a b"])).top(by="count"))
    w1  w2  count
    ──  ──  ─────
    a   b       2
    b   a       1
    """
    if isinstance(result, Summary):
        terminal.print_summary(dataclasses.asdict(result))
        return
    if isinstance(result, CountTable):
        shown, row_count = build_preview(result, terminal.MAX_PREVIEW_ROWS), len(result)
    else:
        shown, row_count = _read_printed_rows(_to_arrow_data(result, "print"))
    terminal.print_table(shown, total_row_count=row_count, decode_token=get_token_decoder(shown))


def _read_printed_rows(data: pa.Table | pa.RecordBatchReader) -> tuple[pa.Table, int]:
    """Return the rows of `data` to print, and the number of all its rows."""
    batches, row_count = [], 0
    for batch in data.to_batches() if isinstance(data, pa.Table) else data:
        if row_count < MAX_PRINTED_ROWS:
            batches.append(batch[:MAX_PRINTED_ROWS])
        row_count += len(batch)
    shown = pa.Table.from_batches(batches, data.schema)
    return shown if row_count <= MAX_PRINTED_ROWS else shown[: terminal.MAX_PREVIEW_ROWS], row_count


def _to_arrow_data(
    result: ArrowStreamExportable | Summary, operation: str
) -> pa.Table | pa.RecordBatchReader:
    if isinstance(result, pa.Table | pa.RecordBatchReader):
        return result
    if isinstance(result, Summary):
        return build_summary_table([dataclasses.asdict(result)])
    if not hasattr(result, "__arrow_c_stream__"):
        raise InvalidTypeError(
            f"cannot {operation} a {type(result).__name__}; give a result of fastcount or an "
            "Arrow table"
        )
    return pa.RecordBatchReader.from_stream(result)
