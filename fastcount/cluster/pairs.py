"""Counts pairs on a cluster. Each span counts the pairs that begin in it."""

from pathlib import Path

import distributed
import numpy as np

from fastcount.cluster.connection import resolve_task_resources
from fastcount.cluster.dataset import DatasetWriter, validate_dataset_path
from fastcount.cluster.session import JobShape, open_session
from fastcount.cluster.shuffle import shuffle_tables
from fastcount.corpus.codebook import WordsOption
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.corpus.store import TokenStore
from fastcount.engine.block import Block
from fastcount.engine.distances import DistanceOption, Distances
from fastcount.engine.pair_counter import StrategyOption
from fastcount.runtime import files
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.table.api import WeightsOption
from fastcount.table.corpus_source import CountPlan
from fastcount.table.source import MeasuresOption, validate_measures


def count(
    corpus: Corpus,
    distance: DistanceOption = None,
    *,
    client: distributed.Client,
    output: files.PathLike,
    window: int | None = None,
    weights: WeightsOption = None,
    w1: WordsOption | None = None,
    min_count: float | None = None,
    measures: MeasuresOption = (),
    decode: bool = True,
    strategy: StrategyOption = "auto",
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> Path:
    """Count pairs on a cluster, into a directory of Parquet files that `fc.load` opens.

    Parameters
    ----------
    corpus, distance, window, weights, w1, min_count, measures, decode, strategy, progress
        As for `fc.stream`.
    client : dask.distributed.Client
        The cluster. Its workers must see the corpus and `output` at the same paths.
    output : str or path
        A new or empty directory, or an earlier dataset to replace.
    threads : int, optional
        The threads of each task. The default is 1.
    memory : int or str, optional
        The memory of each task. The default is half of a worker thread's share.

    Returns
    -------
    pathlib.Path
        The absolute path of `output`.

    Raises
    ------
    OSError
        If `output` contains other files, or a file of the corpus has changed since it was opened.
    MemoryError
        If a task does not fit `memory`, or its workers die repeatedly.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["a b a b"])
    >>> with fc.cluster.connect("local") as client:
    ...     fc.load(fc.cluster.count(corpus, client=client, output="pairs"))["a", "b"]
    2
    """
    store, distances = get_store(corpus), Distances.from_arguments(distance, window, weights)
    names = validate_measures(measures, weighted=weights is not None)
    directory = validate_dataset_path(output)
    resources = resolve_task_resources(client, threads, memory, progress)
    reachable = distances.list_reachable(store.get_max_document_length())
    max_distance = int(np.abs(reachable).max(initial=0))
    # The column totals look in the opposite direction, so both sides need context.
    shape = JobShape(len(reachable), (max_distance, max_distance))
    with open_session(store, client, resources, shape, directory.parent) as session:
        plan = CountPlan.from_arguments(store, session.codebook, distances, strategy, w1, min_count)
        task_plan = plan.drop_vocabulary()
        totals = session.sum_over_spans("Totaling", _compute_pair_totals, task_plan)
        blocks = shuffle_tables(session.map_spans(_count_pairs, task_plan), session.split_rows())
        marginals = plan.get_marginals(*totals)
        writer = DatasetWriter(plan.metadata, marginals, names, decode, task_plan.finalize_block)
        writer.write_parts(session, blocks, directory)
    return directory


def _compute_pair_totals(
    store: TokenStore, span: tuple[int, int], resources: Resources, plan: CountPlan
) -> Int64Array:
    return np.array(plan.compute_totals(plan.create_counter(store, span, resources)))


def _count_pairs(
    store: TokenStore, span: tuple[int, int], resources: Resources, plan: CountPlan
) -> Block:
    return Block.concatenate(plan.create_counter(store, span, resources).run(Block.copy))
