"""One corpus on one cluster: its division into spans and key ranges, and running tasks on them."""

import contextlib
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import distributed
import numpy as np
from dask.delayed import Delayed

from fastcount._native import layout
from fastcount.cluster import graph, spans
from fastcount.cluster.shuffle import KeyPrefix
from fastcount.corpus import corpus_file, token_ids
from fastcount.corpus.codebook import Codebook, compute_codebook_union
from fastcount.corpus.store import CodeMapping, TokenStore
from fastcount.runtime.arrays import Int64Array
from fastcount.runtime.errors import MemoryLimitError
from fastcount.runtime.parallel import iter_chunk_ranges
from fastcount.runtime.resources import Resources

BYTES_PER_KEY_COLUMN, BYTES_PER_COUNT = 16, 32  # of an entry, in all its copies during an addition
MAX_TASK_ENTRIES = 1 << 26
TASKS_PER_THREAD = 2


class JobShape(NamedTuple):
    entries_per_position: int  # at most
    context: tuple[int, int]  # the positions that a task reads before and after its span
    key_count: int = 2


class Session:
    """A mapped corpus, divided into spans whose tables each fit the memory of a task."""

    def __init__(
        self,
        store: TokenStore,
        identities: spans.FileIdentities,
        client: distributed.Client,
        resources: Resources,
        shape: JobShape,
    ) -> None:
        self._client, self._resources, self._identities = client, resources, identities
        self.task_resources = resources._replace(progress=False)
        self._entries_per_position = max(shape.entries_per_position, 1)
        entry_bytes = BYTES_PER_KEY_COLUMN * shape.key_count + BYTES_PER_COUNT
        self._task_entries = min(max(resources.memory // entry_bytes, 1), MAX_TASK_ENTRIES)
        self._min_task_count = TASKS_PER_THREAD * sum(client.nthreads().values())
        span_tokens = min(
            self._task_entries // self._entries_per_position,
            -(-len(store) // self._min_task_count),
        )
        ranges = list(iter_chunk_ranges(0, len(store), max(span_tokens, 1))) or [(0, 0)]
        self._spans = [spans.describe_span(store, identities, r, shape.context) for r in ranges]

        mapping = store.known_mapping or self._build_mapping(store)
        self.codebook = replace(mapping.codebook, tokenizer=store.tokenizer)
        self._eos = store.eos
        self._mapping_without_words = mapping._replace(
            stored=replace(mapping.stored, vocabulary=None),
            codebook=replace(mapping.codebook, vocabulary=None),
        )
        self.frequencies: Int64Array = self.sum_over_spans("Counting words", _count_words)

    def _build_mapping(self, store: TokenStore) -> CodeMapping:
        word_count = None if store.vocabulary is None else len(store.vocabulary)
        resources = graph.create_constant(self.task_resources)
        codebooks = [
            graph.create_task(
                _build_span_codebook, graph.create_constant(span), store.eos, word_count, resources
            )
            for span in self._spans
        ]
        (codebook,) = self.compute_nodes(
            "Checking IDs", [graph.reduce_tree(_unite_codebooks, codebooks)]
        )
        return CodeMapping.from_codebook(replace(codebook, vocabulary=store.vocabulary))

    def map_spans(self, function: Callable[..., object], *arguments: object) -> list[Delayed]:
        """Return a task `function(store, span, resources, *arguments)` for each span."""
        job = _SpanJob(
            function, arguments, self._mapping_without_words, self._eos, self.task_resources
        )
        shared = graph.create_constant(job)
        return [
            graph.create_task(_SpanJob.run_span, shared, graph.create_constant(span))
            for span in self._spans
        ]

    def sum_over_spans(
        self, stage: str, function: Callable[..., Int64Array], *arguments: object
    ) -> Int64Array:
        nodes = self.map_spans(function, *arguments)
        (total,) = self.compute_nodes(stage, [graph.reduce_tree(_add_arrays, nodes)])
        return total

    def choose_range_size(self, entry_count: int) -> int:
        """Return the entries of a key range that fits a task and leaves work for every worker."""
        return max(min(self._task_entries // 2, entry_count // self._min_task_count + 1), 1)

    def split_rows(self) -> list[KeyPrefix]:
        """Return the first words that divide a table of pairs into ranges of that size."""
        code_count, stride = self.codebook.size, self._entries_per_position
        range_size = self.choose_range_size(
            int(np.minimum(self.frequencies * stride, code_count).sum())
        )
        ranges = layout.partition_rows(
            self.frequencies, 0, code_count, stride, 2**62, range_size, code_count
        )
        return [(first_row,) for first_row, *_ in ranges if first_row]

    def compute_nodes(self, stage: str, nodes: Sequence[Delayed]) -> list[Any]:
        """Return the value of each node. `stage` labels the progress."""
        with warnings.catch_warnings():
            # Scattering a vocabulary, as this warning advises, would lose it with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = self._client.compute(list(nodes), optimize_graph=False)
        try:
            with self._resources.track_progress(stage, len(futures)) as progress:
                for future in distributed.as_completed(futures, loop=self._client.loop):
                    future.result()
                    progress.advance(1)
            spans.validate_identities(self._identities)
            return self._client.gather(futures)
        except distributed.KilledWorker as error:
            raise MemoryLimitError(
                f"several workers died on one task of the stage '{stage}', most likely for lack "
                "of memory; lower memory= (--memory), or give the workers more"
            ) from error
        finally:
            self._client.cancel(futures)


@contextlib.contextmanager
def open_session(
    store: TokenStore,
    client: distributed.Client,
    resources: Resources,
    shape: JobShape,
    shared_directory: Path | None = None,
) -> Iterator[Session]:
    """Yield a session. Tokens in memory are saved in `shared_directory`, or TMPDIR, meanwhile."""
    client_resources = Resources.from_arguments()
    store.verify_integrity(client_resources)
    with contextlib.ExitStack() as stack:
        identities = spans.identify_files(store)
        if identities is None:
            directory = tempfile.TemporaryDirectory(
                prefix=".fastcount-", dir=shared_directory, ignore_cleanup_errors=True
            )
            path = Path(stack.enter_context(directory), "corpus.fc")
            corpus_file.save_corpus(store, path, client_resources)
            store = corpus_file.load_corpus(path)
            identities = spans.identify_files(store) or {}
        yield Session(store, identities, client, resources, shape)


class _SpanJob(NamedTuple):
    """What the tasks of all spans have in common."""

    function: Callable[..., object]
    arguments: tuple[object, ...]
    mapping: CodeMapping
    eos: int | None
    resources: Resources

    def run_span(self, mapped: spans.MappedSpan) -> object:
        segments = mapped.map_segments()
        store = TokenStore(segments, mapped.document_offsets, self.eos, mapping=self.mapping)
        return self.function(store, mapped.span, self.resources, *self.arguments)


def _build_span_codebook(
    mapped: spans.MappedSpan, eos: int | None, word_count: int | None, resources: Resources
) -> Codebook:
    """Reject IDs that are out of range, and return a codebook of the span's IDs."""
    segments = mapped.map_segments()
    max_id = token_ids.validate_id_range(
        segments, eos, word_count, resources, mapped.corpus_position
    )
    if word_count is not None:
        return Codebook(word_count)
    return token_ids.build_codebook(segments, max_id, None, resources)


def _unite_codebooks(*codebooks: Codebook) -> Codebook:
    return compute_codebook_union(codebooks)


def _add_arrays(first: Int64Array, *others: Int64Array) -> Int64Array:
    return sum(others, first)


def _count_words(store: TokenStore, span: tuple[int, int], resources: Resources) -> Int64Array:
    return store.slice(*span).get_frequencies(resources)
