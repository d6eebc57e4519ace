"""The interface that every way of counting a `PairJob` implements."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Literal, Self, get_args

from fastcount.engine.block import Block
from fastcount.engine.pair_job import PairJob
from fastcount.engine.reserved_codes import drop_reserved_codes
from fastcount.engine.thread_tables import count_codes
from fastcount.runtime.arrays import Int64Array

type Strategy = Literal["hash", "rows", "tiles", "sort", "dense"]
type StrategyOption = Literal["auto"] | Strategy

STRATEGIES: tuple[Strategy, ...] = get_args(Strategy.__value__)


class PairCounter(ABC):
    """Counts `job` each time that it is run. A constructor raises if the budget is too small."""

    job: PairJob
    strategy: Strategy

    def run[Result](
        self, consume: Callable[[Block], Result], keep: bool = False
    ) -> Iterator[Result]:
        """Yield `consume(block)` in row order.

        `consume` runs on any thread. Unless `keep`, a block is valid only during that call.
        """
        return self._count(consume, keep) if self.job.slot_count else iter(())

    @abstractmethod
    def _count[Result](self, consume: Callable[[Block], Result], keep: bool) -> Iterator[Result]:
        """As `run`, for a job with at least one position and one distance."""

    def with_distances(self, distances: Int64Array) -> Self:
        """Return a counter for equally many other distances that reuses this one's row sizes."""
        counter = copy.copy(self)
        counter.job = replace(self.job, distances=distances)
        return counter

    def get_frequencies(self) -> Int64Array | None:
        """Return the frequency of each code in the span, if a run has computed it."""
        return None

    def measure_frequencies(self) -> Int64Array:
        """Return the frequency of each code in the span."""
        job = self.job
        return drop_reserved_codes(count_codes(job.sequence, job.span, job.resources, "Totalling"))
