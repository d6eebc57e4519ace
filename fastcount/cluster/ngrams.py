"""Counts n-grams on a cluster. Each span counts the n-grams that begin in it."""

import functools
from collections.abc import Iterable
from pathlib import Path

import distributed
import numpy as np

from fastcount.cluster import graph
from fastcount.cluster.connection import resolve_task_resources
from fastcount.cluster.dataset import DatasetWriter, validate_dataset_path
from fastcount.cluster.session import JobShape, Session, open_session
from fastcount.cluster.shuffle import KeyPrefix, shuffle_tables
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.corpus.store import TokenStore
from fastcount.engine.block import Block
from fastcount.engine.ngram_counter import NgramCounter
from fastcount.engine.ngram_offsets import Offsets, resolve_offsets
from fastcount.runtime import files
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.table.contexts import attach_context_counts
from fastcount.table.marginals import Marginals
from fastcount.table.ngram_source import (
    NgramSource,
    build_ngram_metadata,
    resolve_min_count,
    validate_ngram_measures,
)
from fastcount.table.source import MeasuresOption

SAMPLES_PER_SPAN = 256


def count_ngrams(
    corpus: Corpus,
    n: int | None = None,
    *,
    client: distributed.Client,
    output: files.PathLike,
    offsets: Iterable[int] | None = None,
    min_count: float | None = 1,
    measures: MeasuresOption = (),
    decode: bool = True,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> Path:
    """Count n-grams on a cluster, into a directory of Parquet files that `fc.load` opens.

    Order 1 needs only a scan of the corpus, which the calling process does itself.

    Parameters
    ----------
    corpus, n, offsets, min_count, measures, decode, progress
        As for `fc.stream_ngrams`.
    client, output, threads, memory
        As for `fc.cluster.count`.

    Returns
    -------
    pathlib.Path
        The absolute path of `output`.

    Raises
    ------
    ValueError
        If `n` is out of range, or `offsets` do not increase from 0.
    OSError, MemoryError
        As for `fc.cluster.count`.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["a b c a b c"])
    >>> with fc.cluster.connect("local") as client:
    ...     len(fc.load(fc.cluster.count_ngrams(corpus, 3, client=client, output="trigrams")))
    3
    """
    store, offsets = get_store(corpus), resolve_offsets(n, offsets)
    names, min_count = validate_ngram_measures(measures), resolve_min_count(min_count)
    directory = validate_dataset_path(output)
    resources = resolve_task_resources(client, threads, memory, progress)
    shape = JobShape(1, (0, offsets[-1]), len(offsets))
    with open_session(store, client, resources, shape, directory.parent) as session:
        if len(offsets) == 1:
            source = NgramSource(corpus, offsets, Resources.from_arguments(progress=progress))
            metadata = build_ngram_metadata(store, source.metadata.codebook, offsets, min_count)
            words = Block.concatenate(source.collect_blocks(), key_count=1)
            marginals, blocks = source.get_marginals(), [graph.create_constant(words)]
        else:
            metadata = build_ngram_metadata(store, session.codebook, offsets, min_count)
            totals = session.sum_over_spans("Totaling", _compute_ngram_totals, offsets)
            marginals = Marginals(*totals, int(totals[0].sum()))
            split_keys = _split_contexts(session, offsets, len(store))
            blocks = shuffle_tables(session.map_spans(_count_ngrams, offsets), split_keys)
        finish_block = functools.partial(_filter_ngrams, min_count=min_count)
        writer = DatasetWriter(metadata, marginals, names, decode, finish_block)
        writer.write_parts(session, blocks, directory)
    return directory


def _create_ngram_counter(
    store: TokenStore, span: tuple[int, int], resources: Resources, offsets: Offsets
) -> NgramCounter:
    sequence, remaining = store.open_cached_sequence(resources)
    return NgramCounter(sequence, offsets, remaining, span)


def _compute_ngram_totals(
    store: TokenStore, span: tuple[int, int], resources: Resources, offsets: Offsets
) -> Int64Array:
    return _create_ngram_counter(store, span, resources, offsets).compute_column_totals()


def _count_ngrams(
    store: TokenStore, span: tuple[int, int], resources: Resources, offsets: Offsets
) -> Block:
    blocks = _create_ngram_counter(store, span, resources, offsets).run(Block.copy)
    return Block.concatenate(blocks, key_count=len(offsets))


def _filter_ngrams(block: Block, min_count: int) -> Block:
    if min_count == 1:
        return block
    if len(block.keys) > 2:
        block = attach_context_counts(block)
    return block.filter_min_count(min_count)


def _split_contexts(session: Session, offsets: Offsets, token_count: int) -> list[KeyPrefix]:
    """Return quantiles of sampled contexts, since one first word's row may not fit a task."""
    tasks = session.map_spans(_sample_contexts, offsets)
    (samples,) = session.compute_nodes("Sampling", [graph.reduce_tree(_concatenate_samples, tasks)])
    samples = samples[np.lexsort(samples.T[::-1])]
    range_count = -(-token_count // session.choose_range_size(token_count))
    step = max(len(samples) // max(range_count, 1), 1)
    return list(dict.fromkeys(map(tuple, samples[step::step].tolist())))


def _sample_contexts(
    store: TokenStore, span: tuple[int, int], resources: Resources, offsets: Offsets
) -> Int64Array:
    """Return the codes of all words but the last, for random positions of the span."""
    sequence, (start, stop) = store.open_sequence(resources), span
    position_count = max(min(stop, len(store) - offsets[-1]) - start, 0)
    sample_count = min(position_count, SAMPLES_PER_SPAN)
    positions = start + np.random.default_rng(0).choice(position_count, sample_count, False)
    indices = np.add.outer(positions, offsets[:-1])
    codes = [sequence.read(index, index + 1)[0] for index in indices.ravel().tolist()]
    return np.array(codes, np.int64).reshape(indices.shape)


def _concatenate_samples(*samples: Int64Array) -> Int64Array:
    return np.concatenate(samples)
