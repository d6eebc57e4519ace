"""Information by distance: the summary of each distance, without holding a pair table."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator
from typing import Literal, get_args

import numpy as np
import pyarrow as pa

from fastcount.analysis import joint_statistics
from fastcount.analysis.joint_statistics import JointStatistics
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.corpus.store import TokenStore
from fastcount.engine.distances import validate_distances
from fastcount.engine.pair_counter import PairCounter
from fastcount.engine.pair_job import PairJob
from fastcount.engine.strategies import create_pair_counter
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.parallel import parallel_imap, parallel_map
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.provenance import mark_inputs
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_choice, validate_integer
from fastcount.table.estimators import ESTIMATORS, Estimator
from fastcount.table.summary import Summary, TableStatistics, build_summary_table

type EdgeRule = Literal["drop", "pad", "align"]

EDGES: tuple[EdgeRule, ...] = get_args(EdgeRule.__value__)
LEADING_COLUMNS = ("mi_excess", "mi", "mi_chance")
MAX_CONCURRENT_GROUP_TOKENS = 1 << 23  # Ctrl-C waits for a group on another thread to finish


def log_spaced(largest: int) -> list[int]:
    """Return the powers of two below `largest`, followed by `largest`.

    Parameters
    ----------
    largest
        The last distance, at least 1.

    Returns
    -------
    list of int
        Distances in ascending order, for `profile`.

    Raises
    ------
    TypeError
        If `largest` is not an integer.
    ValueError
        If `largest` is below 1.

    Examples
    --------
    >>> import fastcount as fc
    >>> fc.log_spaced(20)
    [1, 2, 4, 8, 16, 20]
    """
    largest = validate_integer(largest, "the largest distance", 1)
    return [*(1 << power for power in range((largest - 1).bit_length())), largest]


class ProfileSettings:
    """The validated arguments of a profile, and the counter for each of its distances.

    A counter's rows are the w2 positions, which look back for their w1, because the edge rules
    apply to those positions.
    """

    def __init__(
        self, distances: int | Iterable[int], estimator: Estimator, edges: EdgeRule, chance: bool
    ) -> None:
        self.distances = validate_distances(distances)
        self.estimator = validate_choice(estimator, "estimator", ESTIMATORS)
        self.edges, self.chance = validate_choice(edges, "edge rule", EDGES), chance
        self.required_context = max(*self.distances, 0), max(-min(self.distances), 0)

    def create_counter(
        self, store: TokenStore, distance: int, span: tuple[int, int], resources: Resources
    ) -> PairCounter:
        is_padded = self.edges == "pad"
        sequence, resources = store.open_cached_sequence(resources, spare_codes=int(is_padded))
        job = PairJob(
            sequence,
            np.array([-distance]),
            span,
            resources,
            required_context=self.required_context if self.edges == "align" else (0, 0),
            padding_code=sequence.code_count - 1 if is_padded else None,
        )
        return create_pair_counter(job)

    def build_summary(self, statistics: TableStatistics) -> Summary:
        summary = statistics.compute_summary(self.estimator, self.chance, swap=True)
        if self.edges == "align" and not summary.pairs:
            raise InvalidValueError(
                f"no position has a context at every distance up to {max(self.required_context)}, "
                "since no document is that long; use shorter distances, or edges='drop'"
            )
        return summary

    def build_table(self, summaries: Iterable[Summary]) -> pa.Table:
        rows = [
            {"distance": distance, **dict.fromkeys(LEADING_COLUMNS), **dataclasses.asdict(summary)}
            for distance, summary in zip(self.distances, summaries, strict=True)
        ]
        return build_summary_table(rows)


def profile(
    corpus: Corpus,
    distances: int | Iterable[int],
    estimator: Estimator = "plugin",
    edges: EdgeRule = "drop",
    chance: bool = True,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """Compute the entropies and the mutual information of the pairs at each distance.

    Parameters
    ----------
    corpus
        The corpus to measure.
    distances
        A non-zero integer, or a collection of them. Each is measured separately.
    estimator
        The entropy estimator: "plugin", "miller-madow" or "grassberger".
    edges
        What happens to a word that has no predecessor at a distance within its document. "drop"
        omits it at that distance, "pad" pairs it with a start token, and "align" omits it at every
        distance.
    chance
        Whether to compute `mi_chance` and `mi_excess`. Otherwise they are null.
    threads
        The maximum number of threads. The default is every usable core.
    memory
        The limit of the working memory, in bytes or as a size such as "512MB". The default is half
        of the available memory.
    progress
        True for a progress bar, or a callback that receives a stage and the fraction done.

    Returns
    -------
    pyarrow.Table
        A row for each distance, in the order given, with `distance` and the fields of `Summary`.

    Raises
    ------
    TypeError
        If a distance is not an integer.
    ValueError
        If a distance is 0, an option is unknown, or "align" leaves no position.
    MemoryError
        If `memory` is too small for the vocabulary.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus([0, 0, 1, 1] * 25)
    >>> table = fc.profile(corpus, [1, 2])
    >>> [round(bits, 2) for bits in table["mi"].to_pylist()]
    [0.0, 1.0]
    """
    settings = ProfileSettings(distances, estimator, edges, chance)
    store = get_store(corpus)
    resources = Resources.from_arguments(threads, memory, progress)
    summaries: dict[int, Summary] = {}
    with resources.track_progress("Profiling", len(settings.distances)) as tracker:
        for distance, summary in _iter_summaries(settings, store, resources):
            summaries[distance] = summary
            tracker.advance(1)
    table = settings.build_table(summaries[distance] for distance in settings.distances)
    return mark_inputs(table, store.inputs)


def _iter_summaries(
    settings: ProfileSettings, store: TokenStore, resources: Resources
) -> Iterator[tuple[int, Summary]]:
    """Yield each distance with its summary, from groups of distances that share a gather."""
    distances, resources = sorted(settings.distances), resources._replace(progress=False)
    counter = settings.create_counter(store, distances[0], (0, len(store)), resources)
    group_size = worker_count = 1
    job = counter.job
    is_groupable = settings.edges == "drop" and counter.strategy != "dense" and len(store)
    if is_groupable and len(distances) >= joint_statistics.MIN_GROUP_SIZE:
        max_frequency = int(store.get_frequencies(resources).max(initial=0))
        job, group_size, worker_count = _plan_groups(job, len(distances), max_frequency)
    if group_size > 1:
        groups = np.array_split(distances, -(-len(distances) // group_size))
        summarize_group = functools.partial(_summarize_group, settings, job)
        yield from itertools.chain.from_iterable(
            parallel_imap(summarize_group, groups, worker_count)
        )
        return
    for distance in distances:
        counter = counter.with_distances(np.array([-distance]))
        statistics = TableStatistics.from_blocks(counter.run, job.sequence.code_count)
        yield distance, settings.build_summary(statistics)


def _plan_groups(job: PairJob, distance_count: int, max_frequency: int) -> tuple[PairJob, int, int]:
    """Return the job of one group of distances, the group size, and the groups to run at once.

    Short groups run concurrently, so that one group's Python steps overlap another's kernels.
    """
    group_size = joint_statistics.choose_group_size(job, max_frequency)
    worker_count = min(job.resources.threads, distance_count // group_size)
    if worker_count > 1 and job.token_count <= MAX_CONCURRENT_GROUP_TOKENS:
        share = job.resources.take_fraction(1 / worker_count)
        share = share._replace(threads=share.threads // worker_count)
        worker_job = dataclasses.replace(job, resources=share)
        if joint_statistics.choose_group_size(worker_job, max_frequency) == group_size > 1:
            return worker_job, group_size, worker_count
    return job, group_size, 1


def _summarize_group(
    settings: ProfileSettings, job: PairJob, distances: Int64Array
) -> list[tuple[int, Summary]]:
    joint = JointStatistics(job, sorted((-distances).tolist()))

    def summarize_distance(distance: int) -> tuple[int, Summary]:
        return distance, settings.build_summary(joint.get_statistics(-distance))

    return parallel_map(summarize_distance, distances.tolist(), job.resources.threads)
