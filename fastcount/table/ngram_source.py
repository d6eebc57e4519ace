"""The n-gram table of a corpus, counted anew each time that it is read."""

import math
from collections.abc import Callable, Iterator
from typing import override

from fastcount.corpus.codebook import Codebook
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.corpus.store import TokenStore
from fastcount.engine.block import Block
from fastcount.engine.ngram_counter import NgramCounter
from fastcount.engine.ngram_offsets import Offsets
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.resources import Resources
from fastcount.runtime.validation import validate_non_negative
from fastcount.table.marginals import Marginals
from fastcount.table.modes import NgramOffsets
from fastcount.table.source import (
    NGRAM_MEASURES,
    MeasuresOption,
    TableMetadata,
    TableSource,
    validate_measures,
)


def resolve_min_count(min_count: float | None) -> int:
    """Validate `min_count`, and return the lowest count that it keeps."""
    if min_count is None:
        return 1
    return max(math.ceil(validate_non_negative(min_count, "min_count")), 1)


def validate_ngram_measures(measures: MeasuresOption) -> list[str]:
    return validate_measures(measures, choices=NGRAM_MEASURES)


def build_ngram_metadata(
    store: TokenStore, codebook: Codebook, offsets: Offsets, min_count: int
) -> TableMetadata:
    count_filter = min_count if min_count > 1 else None
    return TableMetadata(codebook, NgramOffsets(offsets), None, count_filter, store.inputs)


class NgramSource(TableSource):
    """The n-grams of `corpus` at validated `offsets`."""

    def __init__(
        self, corpus: Corpus, offsets: Offsets, resources: Resources, min_count: float | None = 1
    ) -> None:
        self._store, self.resources = get_store(corpus), resources
        min_count = resolve_min_count(min_count)
        codebook = self._store.get_codebook(resources)
        self.metadata = build_ngram_metadata(self._store, codebook, offsets, min_count)
        sequence, remaining = self._store.open_cached_sequence(resources)
        self._counter = NgramCounter(sequence, offsets, remaining, (0, len(self._store)), min_count)
        self._marginals: Marginals | None = None

    @override
    def map_blocks[Result](self, consume: Callable[[Block], Result]) -> Iterator[Result]:
        self._store.verify_integrity(self.resources)  # a stream may be read much later
        yield from self._counter.run(consume)

    @override
    def collect_blocks(self) -> list[Block]:
        return self._counter.collect_blocks()

    @override
    def get_marginals(self) -> Marginals:
        if self._marginals is None:
            self._store.verify_integrity(self.resources)
            totals = self._counter.compute_column_totals()
            documents = self._counter.count_documents() if len(totals) == 1 else None
            self._marginals = Marginals(*totals, int(totals[0].sum()), document_counts=documents)
        return self._marginals

    @override
    def get_frequencies(self) -> Int64Array | None:
        if self.metadata.codebook.vocabulary is None:
            return None
        return self._store.get_frequencies(self.resources)
