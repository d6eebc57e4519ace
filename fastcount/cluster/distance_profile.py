"""Computes a distance profile on a cluster, one distance at a time."""

from collections.abc import Iterable

import distributed
import pyarrow as pa

from fastcount.analysis.distance_profile import EdgeRule, ProfileSettings
from fastcount.cluster import graph
from fastcount.cluster.connection import resolve_task_resources
from fastcount.cluster.session import JobShape, open_session
from fastcount.cluster.shuffle import shuffle_tables
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.corpus.store import TokenStore
from fastcount.engine.block import Block
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.provenance import mark_inputs
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.table.estimators import Estimator
from fastcount.table.summary import TableStatistics


def profile(
    corpus: Corpus,
    distances: int | Iterable[int],
    estimator: Estimator = "plugin",
    edges: EdgeRule = "drop",
    chance: bool = True,
    *,
    client: distributed.Client,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """Compute the table of `fc.profile` on a cluster.

    Parameters
    ----------
    corpus, distances, estimator, edges, chance, progress
        As for `fc.profile`.
    client, threads, memory
        As for `fc.cluster.count`.

    Returns
    -------
    pyarrow.Table
        A row for each distance.

    Raises
    ------
    ValueError
        As for `fc.profile`.
    OSError, MemoryError
        As for `fc.cluster.count`.

    Examples
    --------
    >>> import fastcount as fc
    >>> with fc.cluster.connect("local") as client:
    ...     fc.cluster.profile(fc.Corpus([0, 1, 0, 1, 0]), [1], client=client)["mi"].to_pylist()
    [1.0]
    """
    store, settings = get_store(corpus), ProfileSettings(distances, estimator, edges, chance)
    resources = resolve_task_resources(client, threads, memory, progress)
    summaries = []
    with open_session(store, client, resources, JobShape(1, settings.required_context)) as session:
        code_count = session.codebook.size + 1  # with the padding code
        split_keys = session.split_rows()
        for distance in settings.distances:
            blocks = shuffle_tables(session.map_spans(_count_span, settings, distance), split_keys)
            parts = [graph.create_task(_compute_statistics, block, code_count) for block in blocks]
            statistics = graph.reduce_tree(_merge_statistics, parts)
            summary = graph.create_task(settings.build_summary, statistics)
            summaries += session.compute_nodes(f"Distance {distance}", [summary])
    return mark_inputs(settings.build_table(summaries), store.inputs)


def _count_span(
    store: TokenStore,
    span: tuple[int, int],
    resources: Resources,
    settings: ProfileSettings,
    distance: int,
) -> Block:
    counter = settings.create_counter(store, distance, span, resources)
    return Block.concatenate(counter.run(Block.copy))


def _compute_statistics(block: Block, code_count: int) -> TableStatistics:
    statistics = TableStatistics(code_count)
    statistics.add_block(block)
    return statistics


def _merge_statistics(*parts: TableStatistics) -> TableStatistics:
    """Merge into a new object, since Dask can pass `parts` to a retry of this task."""
    return TableStatistics(len(parts[0].w1)).merge(*parts)
