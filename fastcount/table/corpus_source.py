"""The pair table of a corpus, which is counted each time that it is read."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np

from fastcount.corpus.codebook import Codebook, WordsOption
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.corpus.store import TokenStore
from fastcount.engine.block import Block
from fastcount.engine.distances import Distances
from fastcount.engine.pair_counter import PairCounter, StrategyOption
from fastcount.engine.pair_job import PairJob
from fastcount.engine.strategies import create_pair_counter
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import validate_non_negative
from fastcount.table.marginals import Marginals
from fastcount.table.source import TableMetadata, TableSource

# Up to this distance, omitting unreachable distances saves less than finding the longest document.
MAX_UNCHECKED_DISTANCE = 8


class CountPlan(NamedTuple):
    """What to count. The engine adds integer `weights`, whose sums are divided by `scale`."""

    metadata: TableMetadata
    strategy: StrategyOption
    reachable: Int64Array  # the distances at which some document can have a pair
    weights: Int64Array | None
    scale: int | None

    @classmethod
    def from_arguments(
        cls,
        store: TokenStore,
        codebook: Codebook,
        distances: Distances,
        strategy: StrategyOption,
        w1: WordsOption | None,
        min_count: float | None,
    ) -> Self:
        if min_count is not None:
            min_count = validate_non_negative(min_count, "min_count")
            if min_count <= (0 if distances.weights else 1):  # every entry passes
                min_count = None
        row_mask = None if w1 is None else codebook.build_mask(w1)
        metadata = TableMetadata(codebook, distances, row_mask, min_count, store.inputs)
        max_document_length = MAX_UNCHECKED_DISTANCE + 1
        if distances.max_distance > MAX_UNCHECKED_DISTANCE:
            max_document_length = store.get_max_document_length()
        reachable = distances.list_reachable(max_document_length)
        if distances.weights is None:
            return cls(metadata, strategy, reachable, None, None)
        weights, scale = distances.compute_scaled_weights(reachable, len(store))
        return cls(metadata, strategy, reachable, weights, scale)

    def drop_vocabulary(self) -> Self:
        """Return a plan that counts the same codes and is small enough to send to a worker."""
        codebook = Codebook(self.metadata.codebook.size)
        return self._replace(metadata=self.metadata._replace(codebook=codebook))

    def create_counter(
        self, store: TokenStore, span: tuple[int, int], resources: Resources
    ) -> PairCounter:
        sequence, resources = store.open_cached_sequence(resources)
        job = PairJob(sequence, self.reachable, span, resources, self.weights, self.metadata.rows)
        return create_pair_counter(job, self.strategy)

    def compute_totals(self, counter: PairCounter) -> tuple[Int64Array, Int64Array]:
        """Return the unscaled row and column sums of the counter's span, before any filter."""
        frequencies = counter.measure_frequencies()
        w1_totals = counter.job.compute_row_totals(frequencies)
        if self.metadata.symmetric:
            return w1_totals, w1_totals
        return w1_totals, counter.job.negate_distances().compute_row_totals(frequencies)

    def get_marginals(self, w1_totals: Int64Array, w2_totals: Int64Array) -> Marginals:
        return build_marginals(w1_totals, w2_totals, self.scale)

    def finalize_block(self, block: Block) -> Block:
        """Convert a block of the engine to a block of the table: unscale it, then filter it."""
        if self.scale is not None:
            block = unscale_counts(block, self.scale)
        min_count = self.metadata.min_count
        return block if min_count is None else block.filter_min_count(min_count)


class CorpusSource(TableSource):
    """The pairs of `corpus` at `distances`. The arguments are those of `fc.count`."""

    def __init__(
        self,
        corpus: Corpus,
        distances: Distances,
        resources: Resources,
        strategy: StrategyOption = "auto",
        w1: WordsOption | None = None,
        min_count: float | None = None,
    ) -> None:
        store = self._store = get_store(corpus)
        codebook = store.get_codebook(resources)
        self._plan = CountPlan.from_arguments(store, codebook, distances, strategy, w1, min_count)
        self._counter = self._plan.create_counter(store, (0, len(store)), resources)
        self._marginals: Marginals | None = None
        self.metadata, self.resources = self._plan.metadata, resources
        self.strategy = self._counter.strategy

    def map_blocks[Result](self, consume: Callable[[Block], Result]) -> Iterator[Result]:
        self._store.verify_integrity(self.resources)  # a stream may be read much later
        return self._counter.run(lambda block: consume(self._plan.finalize_block(block)))

    def collect_blocks(self) -> list[Block]:
        """Return every block, in the memory where the engine wrote it unless it is filtered."""
        blocks = list(
            self._counter.run(self._plan.finalize_block, keep=self.metadata.min_count is None)
        )
        self.strategy = self._counter.strategy  # differs if the counter used its fallback
        return blocks

    def get_marginals(self) -> Marginals:
        if self._marginals is None:
            self._store.verify_integrity(self.resources)
            self._marginals = self._plan.get_marginals(*self._plan.compute_totals(self._counter))
        return self._marginals

    def get_frequencies(self) -> Int64Array | None:
        if self.metadata.codebook.vocabulary is None:
            return None
        frequencies = self._counter.get_frequencies()
        return self._store.get_frequencies(self.resources) if frequencies is None else frequencies


def unscale_counts(block: Block, scale: int) -> Block:
    """Divide sums of integer weights by `scale`, in place."""
    counts = block.counts.view(np.float64)
    np.divide(block.counts, scale, out=counts)
    return block.with_counts(counts)


def build_marginals(w1_totals: Int64Array, w2_totals: Int64Array, scale: int | None) -> Marginals:
    """Return the marginals for sums of integer weights, or of plain counts if `scale` is None."""
    total = int(w1_totals.sum())
    if scale is None:
        return Marginals(w1_totals, w2_totals, total)
    return Marginals(w1_totals / scale, w2_totals / scale, total / scale)
