"""Concordances: the occurrences of a node, each with its context."""

import contextlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastcount._native.concordance_lines import LineFinder, join_lines
from fastcount.analysis.nodes import (
    NodeOption,
    compile_node,
    validate_context_length,
    validate_spans,
)
from fastcount.corpus.codebook import Codebook
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int32Array, Int64Array
from fastcount.runtime.parallel import ObjectPool, iter_chunk_ranges, parallel_imap
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_integer
from fastcount.table.results import build_result
from fastcount.text.vocabulary import get_word_buffers

MIN_TASK_TOKENS = 1 << 8
MAX_TASK_TOKENS = 1 << 22
MAX_TASK_LINE_TOKENS = 1 << 27
# If every token matches, a task holds a few copies of each line's fields and of its codes.
BYTES_PER_LINE = 128
BYTES_PER_LINE_TOKEN = 12
TEXT_COLUMNS = ("left", "node", "right")


class LineBatch(NamedTuple):
    """The lines of one range of positions."""

    positions: Int64Array
    documents: Int64Array  # less the eos boundaries of earlier ranges
    texts: list[pa.Array]  # for each of TEXT_COLUMNS
    eos_boundary_count: int


def build_concordance(
    corpus: Corpus,
    node: NodeOption,
    near: NodeOption | None = None,
    left: int = 5,
    right: int = 5,
    width: int = 8,
    limit: int | None = 100,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """List the occurrences of a node with their context, in corpus order.

    Parameters
    ----------
    corpus
        The corpus to search.
    node
        A word or ID, a phrase, a wildcard or a list of alternatives, as for `find_collocates`.
    near
        Keep only the lines whose span contains this, in any form that `node` takes.
    left, right
        The length of the span that `near` searches on each side, in tokens, from 0 to 10,000.
    width
        The length of the context on each side, in tokens, from 0 to 10,000.
    limit
        The maximum number of lines, or None for all. The search stops at the limit.
    threads, memory, progress
        The resources of the job, as for `count`. The result is outside `memory`.

    Returns
    -------
    pyarrow.Table
        The columns are `document` (from 0), `source` (the file, or null), `position` (the index
        of the node's first token in the corpus), and `left`, `node` and `right`, which are tokens
        joined by spaces. Context ends with the document, and omits gaps.

    Raises
    ------
    KeyError
        If a word of `node` or `near` is not in the vocabulary. The message suggests close
        spellings.
    ValueError
        If a span, `width` or `limit` is out of range.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["green tea is hot", "she likes strong tea today"])
    >>> lines = fc.build_concordance(corpus, "tea", near="strong", width=2)
    >>> lines.select(["document", "left", "node", "right"]).to_pylist()
    [{'document': 1, 'left': 'likes strong', 'node': 'tea', 'right': 'today'}]
    """
    store, resources = get_store(corpus), Resources.from_arguments(threads, memory, progress)
    spans = validate_context_length(left, "left"), validate_context_length(right, "right")
    width = validate_context_length(width, "width")
    limit = len(store) if limit is None else min(validate_integer(limit, "limit", 0), len(store))
    mapping = store.get_mapping(resources)
    pattern, near_pattern = compile_node(node, mapping, "node"), None
    if near is not None:
        validate_spans(left, right)
        near_pattern = compile_node(near, mapping, "near")

    sequence = store.open_sequence(resources)
    finders = ObjectPool(lambda: LineFinder(sequence, pattern, near_pattern, *spans, width))

    def search_range(token_range: tuple[int, int]) -> LineBatch:
        with finders.borrow() as finder:
            positions, documents, offsets, codes, eos_count = finder.find_lines(*token_range, limit)
        return LineBatch(
            positions, documents, join_texts(offsets, codes, mapping.codebook), eos_count
        )

    tokens_per_line = 2 * width + pattern.max_length + (0 if near is None else sum(spans))
    task_tokens = choose_task_size(tokens_per_line, resources)
    token_ranges = iter_chunk_ranges(0, len(store), task_tokens) if len(store) else [(0, 0)]
    batches: list[LineBatch] = []
    line_count = eos_count = 0
    with (
        resources.track_progress("Searching", len(store)) as search_progress,
        contextlib.closing(parallel_imap(search_range, token_ranges, resources.threads)) as results,
    ):
        for batch in results:
            if len(batch.positions) or not batches:
                batches.append(batch._replace(documents=batch.documents + eos_count))
            line_count += len(batch.positions)
            eos_count += batch.eos_boundary_count
            search_progress.advance(task_tokens)
            if line_count >= limit:
                break
    positions = np.concatenate([batch.positions for batch in batches])
    columns = {
        "document": np.concatenate([batch.documents for batch in batches]),
        "source": store.find_sources(positions),
        "position": positions,
    }
    for index, name in enumerate(TEXT_COLUMNS):
        columns[name] = concatenate_texts([batch.texts[index] for batch in batches])
    return build_result(columns, mapping.codebook, store.inputs)[:limit]


def choose_task_size(tokens_per_line: int, resources: Resources) -> int:
    """Return a number of positions that bounds a task's memory and time if all of them match."""
    line_bytes = BYTES_PER_LINE + BYTES_PER_LINE_TOKEN * tokens_per_line
    max_lines = min(
        resources.memory // (line_bytes * resources.threads),
        MAX_TASK_LINE_TOKENS // tokens_per_line,
    )
    return min(max(max_lines, MIN_TASK_TOKENS), MAX_TASK_TOKENS)


def join_texts(part_offsets: Int64Array, codes: Int32Array, codebook: Codebook) -> list[pa.Array]:
    """Return the words or IDs of each part of the lines, joined by spaces."""
    if codebook.vocabulary is None:
        distinct_codes = arrays.compute_unique(codes)
        id_texts = arrays.pack_strings(map(str, codebook.to_ids(distinct_codes).tolist()))
        word_buffers = arrays.get_string_buffers(id_texts)
        codes = np.searchsorted(distinct_codes, codes).astype(np.int32)
    else:
        word_buffers = get_word_buffers(codebook.vocabulary)
    columns = join_lines(part_offsets, codes, *word_buffers)
    return [arrays.build_string_array(offsets, data) for offsets, data in columns]


def concatenate_texts(parts: list[pa.Array]) -> pa.ChunkedArray:
    if any(part.type != pa.string() for part in parts):  # a part has 2 GiB of text
        parts = [part.cast(pa.large_string()) for part in parts]
    return pa.chunked_array(parts)
