"""Counts the words in the spans of a node, on several threads."""

from typing import NamedTuple

import numpy as np

from fastcount._native import collocate_counter
from fastcount._native.code_sequence import CodeSequence
from fastcount._native.node_search import NodePattern, NodeSearch
from fastcount.engine.memory_plan import choose_thread_count
from fastcount.engine.partitions import scan_partitions
from fastcount.engine.reserved_codes import RESERVED_CODE_COUNT
from fastcount.engine.thread_tables import RangeAdder, sum_over_span
from fastcount.runtime import arrays
from fastcount.runtime.arrays import Int64Array, IntegerArray
from fastcount.runtime.resources import Resources

BYTES_PER_CODE = 4
# A counter's entry, and the sorted copies that merge the counters.
BYTES_PER_ENTRY = 3 * 8 * len(collocate_counter.ENTRY_FIELDS)


class SpanCounts(NamedTuple):
    """Counts for each code that occurs in a span or in the node, by increasing code."""

    codes: Int64Array
    left_counts: Int64Array
    right_counts: Int64Array
    node_counts: Int64Array
    document_counts: Int64Array
    node_frequency: int


def count_spans(
    sequence: CodeSequence,
    pattern: NodePattern,
    spans: tuple[int, int],
    frequencies: Int64Array,
    resources: Resources,
) -> SpanCounts:
    """Count the tokens in the (left, right) `spans`. `frequencies` bound the memory needed."""
    max_occurrences = int(frequencies[np.asarray(pattern.first_codes)].sum())
    max_entries = min(max_occurrences * (sum(spans) + pattern.max_length), sequence.code_count)
    bytes_per_thread = BYTES_PER_CODE * sequence.code_count + BYTES_PER_ENTRY * max_entries
    if bytes_per_thread > resources.memory:
        resources.raise_memory_error("finding collocates", bytes_per_thread)
    thread_count = min(
        choose_thread_count(resources, sequence.length), resources.memory // bytes_per_thread
    )
    counters = [
        collocate_counter.CollocateCounter(sequence, pattern, *spans) for _ in range(thread_count)
    ]

    def count_range(partition: int, start: int, stop: int) -> None:
        counters[partition].count_range(start, stop)

    with resources.track_progress("Finding collocates", 1) as progress:
        scan_partitions(count_range, (0, sequence.length), thread_count, 1, progress, 1)
    return merge_counters(counters)


def merge_counters(counters: list[collocate_counter.CollocateCounter]) -> SpanCounts:
    """Add the counts of consecutive partitions. A document that several share counts once."""
    partition_entries = [counter.get_entries() for counter in counters]
    codes = np.concatenate([entries["code"] for entries in partition_entries])
    order = np.argsort(codes * len(codes) + np.arange(len(codes)))  # faster than a stable sort
    codes = codes[order]
    code_starts = arrays.find_run_starts(codes)

    def gather_field(name: str) -> Int64Array:
        return np.concatenate([entries[name] for entries in partition_entries])[order]

    # Each search numbers the documents as if no eos token came before its partition.
    eos_counts = arrays.compute_offsets([counter.search.eos_boundary_count for counter in counters])
    document_bases = np.repeat(eos_counts[:-1], list(map(len, partition_entries)))[order]
    document_counts = gather_field("document_count")
    in_span = np.flatnonzero(document_counts)
    earlier, later = in_span[:-1], in_span[1:]
    last_documents = (gather_field("last_document") + document_bases)[earlier]
    first_documents = (gather_field("first_document") + document_bases)[later]
    document_counts[later] -= (codes[earlier] == codes[later]) & (last_documents == first_documents)
    return SpanCounts(
        codes[code_starts],
        np.add.reduceat(gather_field("left_count"), code_starts),
        np.add.reduceat(gather_field("right_count"), code_starts),
        np.add.reduceat(gather_field("node_count"), code_starts),
        np.add.reduceat(document_counts, code_starts),
        sum(counter.node_frequency for counter in counters),
    )


def count_positions(
    sequence: CodeSequence,
    pattern: NodePattern,
    spans: tuple[int, int],
    codes: IntegerArray,
    resources: Resources,
) -> Int64Array:
    """Return the counts of `codes` at each position of the spans, shape (codes, left + right)."""
    left, right = spans
    shape = (len(codes), left + right)
    if 8 * shape[0] * shape[1] > resources.memory:
        resources.raise_memory_error("by_position", 8 * shape[0] * shape[1], ", or lower n")
    row_of_code = np.full(sequence.code_count + RESERVED_CODE_COUNT, -1, np.int32)
    row_of_code[codes] = np.arange(len(codes))

    def create_adder() -> RangeAdder:
        search = NodeSearch(sequence, pattern, left + right)
        return lambda start, stop, counts: collocate_counter.count_positions(
            search, start, stop, left, right, row_of_code, counts
        )

    return sum_over_span(create_adder, shape, (0, sequence.length), resources, "Counting positions")
