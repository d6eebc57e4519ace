"""The definition of a pair count, and its totals, which need no table."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fastcount._native.code_sequence import CodeSequence
from fastcount._native.context_reader import ContextReader
from fastcount._native.pair_gatherer import PairGatherer
from fastcount.engine import memory_plan
from fastcount.engine.memory_plan import MemoryPlan
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT, drop_reserved_codes
from fastcount.engine.thread_tables import RangeAdder, sum_over_span
from fastcount.runtime.arrays import BoolArray, Int64Array, IntegerArray
from fastcount.runtime.errors import InvalidValueError
from fastcount.runtime.resources import Resources


@dataclass(frozen=True)
class PairJob:
    """The pairs at sorted `distances` whose w1 lies in `span`.

    A pair adds the integer weight of its distance, or 1 if `weights` is None. `row_mask` is true
    for each row to count. `required_context` and `padding_code` are those of `ContextReader`, and
    apply only to a single distance.
    """

    sequence: CodeSequence
    distances: Int64Array
    span: tuple[int, int]
    resources: Resources
    weights: Int64Array | None = None
    row_mask: BoolArray | None = None
    required_context: tuple[int, int] = (0, 0)
    padding_code: int | None = None

    @property
    def token_count(self) -> int:
        return self.span[1] - self.span[0]

    @property
    def stride(self) -> int:
        return max(len(self.distances), 1)

    @property
    def slot_count(self) -> int:
        """An upper bound of the number of pairs."""
        return self.token_count * len(self.distances)

    @property
    def is_symmetric(self) -> bool:
        """Whether the table equals its transpose, before `row_mask` is applied."""
        negated = self.negate_distances()
        return (
            self.token_count == self.sequence.length
            and np.array_equal(self.distances, negated.distances)
            and (self.weights is None or np.array_equal(self.weights, self.weights[::-1]))
        )

    def negate_distances(self) -> PairJob:
        """Return the job at the negated distances, whose rows are this job's columns."""
        weights = None if self.weights is None else self.weights[::-1].copy()
        return replace(self, distances=-self.distances[::-1], weights=weights)

    def drop_negative_distances(self) -> PairJob:
        is_positive = self.distances > 0
        weights = None if self.weights is None else self.weights[is_positive]
        return replace(self, distances=self.distances[is_positive], weights=weights)

    def plan_memory(self, strategy: str, slot_width: int) -> MemoryPlan:
        return memory_plan.plan_memory(
            self.resources,
            token_count=self.token_count,
            code_count=self.sequence.code_count,
            width=slot_width,
            stride=self.stride,
            slot_count=self.slot_count,
            strategy=strategy,
            weighted=self.weights is not None,
        )

    def create_reader(self, chunk_tokens: int) -> ContextReader:
        return ContextReader(
            self.sequence, chunk_tokens, self.distances, self.required_context, self.padding_code
        )

    def create_gatherer(self, chunk_tokens: int) -> PairGatherer:
        weights = np.ones(self.stride, np.int64) if self.weights is None else self.weights
        return PairGatherer(self.create_reader(chunk_tokens), weights, self.row_mask)

    def compute_row_totals(self, frequencies: Int64Array) -> Int64Array:
        """Return every row's sum, regardless of `row_mask`, from the span's `frequencies`."""
        weight_sum = len(self.distances) if self.weights is None else self.weights.sum()
        unpaired = self.sum_tables(lambda gatherer: gatherer.add_unpaired_weights, (), "Totalling")
        return frequencies * weight_sum - drop_reserved_codes(unpaired)

    def count_unpaired(self) -> Int64Array:
        """Return, by distance and code, the number of occurrences that are in no pair."""
        shape = (len(self.distances),)
        counts = self.sum_tables(lambda gatherer: gatherer.add_unpaired, shape, "Totalling")
        return drop_reserved_codes(counts)

    def sum_tables(
        self, get_adder: Callable[[PairGatherer], RangeAdder], shape: tuple[int, ...], stage: str
    ) -> Int64Array:
        """Scan the span into a table of `shape` and a last axis that is indexed by code."""
        shape = (*shape, self.sequence.code_count + RESERVED_CODE_COUNT)
        if not self.slot_count:
            return np.zeros(shape, np.int64)
        chunk_tokens = memory_plan.choose_chunk_size(self.resources)

        def create_adder() -> RangeAdder:
            return get_adder(self.create_gatherer(chunk_tokens))

        return sum_over_span(create_adder, shape, self.span, self.resources, stage, self.stride)

    def validate_gap_counts(self, gap_counts: IntegerArray) -> None:
        """Raise if a scan found gaps in a sequence that had none when its IDs were validated."""
        if not self.sequence.may_have_gaps and gap_counts.any():
            raise InvalidValueError(
                "the IDs have changed since the Corpus was created; create a new Corpus"
            )
