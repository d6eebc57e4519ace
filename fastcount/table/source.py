"""The interface of every count table, whether it is held in memory or produced block by block."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastcount.corpus.codebook import Codebook
from fastcount.engine.block import Block
from fastcount.engine.distances import Distances
from fastcount.measures import MEASURE_NAMES, SIGNIFICANCE_TESTS
from fastcount.runtime.arrays import BoolArray, Int64Array
from fastcount.runtime.errors import InvalidTypeError, InvalidValueError
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import validate_choice
from fastcount.table.marginals import Marginals
from fastcount.table.modes import BooleanWindow, CountingMode, NgramOffsets

type BlockMapper[Result] = Callable[[Callable[[Block], Result]], Iterator[Result]]
type MeasuresOption = str | Iterable[str] | None

NGRAM_MEASURES = ("pmi", "local_mi", "conditional_probability")


def validate_measures(
    measures: MeasuresOption, weighted: bool = False, choices: Iterable[str] = MEASURE_NAMES
) -> list[str]:
    """Return the distinct names in `measures`, except "count", which every result has."""
    if not isinstance(measures, Iterable | None):
        raise InvalidTypeError(f"measures must be a name or a list of names, not {measures!r}")
    names = [measures] if isinstance(measures, str) else list(() if measures is None else measures)
    for name in names:
        validate_choice(name, "measure", ("count", *choices))
        if weighted and name in SIGNIFICANCE_TESTS:
            raise InvalidValueError(
                f"{name} is a test of significance, which is undefined for weighted counts; "
                "count without weights, or use a measure such as pmi or apmi"
            )
    return [name for name in dict.fromkeys(names) if name != "count"]


class TableMetadata(NamedTuple):
    """What was counted. `rows` and `min_count` are None unless they filter the table.

    `rows` is true at the code of each w1 that was kept. In a boolean table it restricts w2 too.
    """

    codebook: Codebook
    mode: CountingMode
    rows: BoolArray | None = None
    min_count: float | None = None
    inputs: tuple[Path, ...] = ()

    @property
    def is_ngram(self) -> bool:
        return isinstance(self.mode, NgramOffsets)

    @property
    def is_boolean(self) -> bool:
        return isinstance(self.mode, BooleanWindow)

    @property
    def key_count(self) -> int:
        return len(self.mode.offsets) if isinstance(self.mode, NgramOffsets) else 2

    @property
    def key_names(self) -> tuple[str, ...]:
        return tuple(f"w{number}" for number in range(1, self.key_count + 1))

    @property
    def symmetric(self) -> bool:
        return self.mode.symmetric if isinstance(self.mode, Distances) else self.is_boolean

    @property
    def weighted(self) -> bool:
        return isinstance(self.mode, Distances) and self.mode.weights is not None

    @property
    def dtype(self) -> type[np.int64 | np.float64]:
        return np.float64 if self.weighted else np.int64

    @property
    def filtered(self) -> bool:
        return self.rows is not None or self.min_count is not None

    @property
    def stores_context_counts(self) -> bool:
        """Whether blocks carry `context_counts`, which the kept entries no longer add up to."""
        return self.key_count > 2 and self.min_count is not None

    def validate_measures(self, measures: MeasuresOption) -> list[str]:
        """Return the distinct names in `measures`, which must be defined for this table."""
        choices = NGRAM_MEASURES if self.is_ngram else MEASURE_NAMES
        return validate_measures(measures, self.weighted, choices)

    def require_unfiltered(self, operation: str) -> None:
        if not self.filtered:
            return
        filters = [] if self.rows is None else ["words" if self.is_boolean else "w1"]
        if self.min_count is not None:
            filters.append("min_count")
        raise InvalidValueError(
            f"{operation} needs the whole table, and this one was filtered by "
            f"{' and '.join(filters)}; count again without the filter"
        )


def concatenate_blocks(blocks: Iterable[Block], metadata: TableMetadata) -> Block:
    """Join any number of blocks of one table. A single block is not copied."""
    parts = list(blocks)
    if len(parts) == 1:
        return parts[0]
    return Block.concatenate(parts, metadata.dtype, metadata.key_count)


class TableSource(ABC):
    """A table as a sequence of sorted blocks, with the totals that its scores need."""

    metadata: TableMetadata
    resources: Resources
    strategy: str | None = None
    # If true, `get_marginals` may scan a corpus, and summing the entries is cheaper.
    marginals_are_costly = True

    @abstractmethod
    def map_blocks[Result](self, consume: Callable[[Block], Result]) -> Iterator[Result]:
        """Yield `consume(block)` in order. Calls may overlap; a block is valid only in its call."""

    @abstractmethod
    def get_marginals(self) -> Marginals:
        """Return the totals of the unfiltered table."""

    @abstractmethod
    def get_frequencies(self) -> Int64Array | None:
        """Return each word's frequency in the corpus, or None if there is no vocabulary."""

    def iter_blocks(self) -> Iterator[Block]:
        """Yield blocks that stay valid."""
        return self.map_blocks(lambda block: block.copy())

    def collect_blocks(self) -> list[Block]:
        """Return every block, for a caller that keeps the whole table."""
        return list(self.iter_blocks())
