"""The collocates of a node, by Evert's surface co-occurrence."""

import os

import numpy as np
import pyarrow as pa

from fastcount import measures as association_measures
from fastcount.analysis.nodes import NodeOption, compile_node, validate_spans
from fastcount.analysis.span_counts import count_positions, count_spans
from fastcount.corpus.codebook import WordsOption
from fastcount.corpus.corpus import Corpus, get_store
from fastcount.measures import RankingMeasure
from fastcount.runtime.arrays import FloatArray, Int64Array
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.provenance import add_schema_metadata
from fastcount.runtime.resources import MemoryOption, Resources
from fastcount.runtime.validation import validate_integer, validate_non_negative
from fastcount.table.results import build_result, build_word_column
from fastcount.table.source import MeasuresOption, validate_measures
from fastcount.table.top_k import select_top_indices

NODE_FREQUENCY_KEY = b"node_frequency"
# These measures compare the count with the node's frequency instead of the size of its spans.
DICE_MEASURES = ("dice", "log_dice")


def find_collocates(
    corpus: Corpus,
    node: NodeOption,
    left: int = 5,
    right: int = 5,
    by: RankingMeasure = "log_dice",
    n: int | None = 20,
    min_count: float = 3,
    min_document_count: int = 1,
    exclude: WordsOption | os.PathLike[str] = (),
    measures: MeasuresOption = (),
    by_position: bool = False,
    *,
    threads: int | None = None,
    memory: MemoryOption = None,
    progress: ProgressOption = False,
) -> pa.Table:
    """Rank the words that occur near a node more often than expected.

    Each token in a span counts once, at the nearest occurrence of the node whose span contains it.
    A tie goes to the right side. Node tokens are never collocates, and no span crosses a document.

    Parameters
    ----------
    corpus
        The corpus to search.
    node
        A word or ID, a phrase (``"middle class"``), a wildcard (``"class*"``, ``"wom?n"``), or a
        list of alternatives. A token that matches exactly takes precedence over other readings.
    left, right
        The length of the span on each side, in tokens, from 0 to 10,000.
    by
        The measure to rank by, or ``"count"``.
    n
        The maximum number of rows, or None for all.
    min_count, min_document_count
        The minimum `count` and `document_count` of a row.
    exclude
        Words to omit, or the `pathlib.Path` of a stop list. No filter changes a score.
    measures
        Further measures to add as columns.
    by_position
        Add the count at each position: ``L5`` to ``L1`` and ``R1`` to ``R5`` by default.
    threads, memory, progress
        The resources of the job, as for `count`.

    Returns
    -------
    pyarrow.Table
        Best first, with the columns `collocate`, `count`, `left_count`, `right_count`,
        `frequency`, `expected`, `document_count` and the scores. The schema's metadata has the
        node's number of occurrences under ``node_frequency``.

    Raises
    ------
    KeyError
        If a word of the node is not in the vocabulary. The message suggests close spellings.
    ValueError
        If a span, a filter or a measure is invalid.
    MemoryError
        If the counts need more than `memory`.

    Examples
    --------
    >>> import fastcount as fc
    >>> corpus = fc.Corpus.from_documents(["strong tea is hot", "she likes strong tea", "so do we"])
    >>> table = fc.find_collocates(corpus, "tea", left=1, right=1, min_count=2)
    >>> table.select(["collocate", "left_count", "document_count", "log_dice"]).to_pylist()
    [{'collocate': 'strong', 'left_count': 2, 'document_count': 2, 'log_dice': 14.0}]
    """
    store, resources = get_store(corpus), Resources.from_arguments(threads, memory, progress)
    spans = validate_spans(left, right)
    measure_names = validate_measures([by, *validate_measures(measures)])
    n = None if n is None else validate_integer(n, "n", 0)
    min_count = validate_non_negative(min_count, "min_count")
    min_document_count = validate_integer(min_document_count, "min_document_count", 0)
    mapping = store.get_mapping(resources)
    codebook, pattern = mapping.codebook, compile_node(node, mapping, "node")
    is_excluded = codebook.build_list_mask(exclude, "exclude")

    sequence, word_frequencies = store.open_sequence(resources), store.get_frequencies(resources)
    span_counts = count_spans(sequence, pattern, spans, word_frequencies, resources)
    counts = span_counts.left_counts + span_counts.right_counts
    frequencies = word_frequencies[span_counts.codes] - span_counts.node_counts
    span_total = int(counts.sum())
    total = int(word_frequencies.sum() - span_counts.node_counts.sum())
    expected = frequencies * float(span_total) / max(total, 1)

    def compute_scores(name: str, rows: Int64Array) -> FloatArray:
        node_total = span_counts.node_frequency if name in DICE_MEASURES else span_total
        node_totals = np.full(len(rows), node_total)
        return association_measures.evaluate_measure(
            name, counts[rows], node_totals, frequencies[rows], total
        )

    candidates = np.flatnonzero(
        (counts > expected)
        & (counts >= min_count)
        & (span_counts.document_counts >= min_document_count)
        & ~is_excluded[span_counts.codes]
    )
    rows = candidates[select_top_indices(compute_scores(by, candidates), n)]
    codes = span_counts.codes[rows]
    columns = {
        "collocate": build_word_column(codebook, codes),
        "count": counts[rows],
        "left_count": span_counts.left_counts[rows],
        "right_count": span_counts.right_counts[rows],
        "frequency": frequencies[rows],
        "expected": expected[rows],
        "document_count": span_counts.document_counts[rows],
        **{name: compute_scores(name, rows) for name in measure_names},
    }
    if by_position:
        position_counts = count_positions(sequence, pattern, spans, codes, resources)
        columns.update(zip(list_position_names(*spans), position_counts.T, strict=True))
    table = build_result(columns, codebook, store.inputs)
    return add_schema_metadata(table, NODE_FREQUENCY_KEY, b"%d" % span_counts.node_frequency)


def list_position_names(left: int, right: int) -> list[str]:
    left_names = [f"L{distance}" for distance in range(left, 0, -1)]
    return left_names + [f"R{distance}" for distance in range(1, right + 1)]
