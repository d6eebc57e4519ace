"""The executor with a gatherer and an accumulator that are written in Python."""

from collections import Counter

import numpy as np
import pytest

from fastcount._native.code_sequence import CodeSequence
from fastcount.engine.block import Block
from fastcount.engine.executor import CountExecutor
from fastcount.engine.memory_plan import MemoryPlan
from fastcount.engine.protocols import TableShape
from fastcount.engine.thread_tables import accumulate_tables, sum_over_span
from fastcount.runtime.parallel import ObjectPool
from fastcount.runtime.resources import Resources
from support import reference

CODE_COUNT = 6


class TrigramGatherer:
    def __init__(self, ids):
        self.ids = ids

    def add_row_sizes(self, start, stop, sizes):
        np.add.at(sizes, self.ids[start:stop], 1)

    def scatter(self, start, stop, low, high, cursors, buffer):
        for position in range(start, stop):
            row = self.ids[position]
            if low <= row < high:
                cursor = cursors[row - low]
                buffer[cursor : cursor + 2] = self.ids[position + 1 : position + 3]
                cursors[row - low] += 2


class TrigramAccumulator:
    def count_rows(self, slots, sizes, stride, first_row, *columns):
        rows = np.repeat(np.arange(len(sizes)) + first_row, sizes)
        trigrams = np.column_stack([rows, slots.reshape(-1, stride)])
        keys, counts = np.unique(trigrams, axis=0, return_counts=True)
        for column, values in zip(columns, [*keys.T, counts], strict=True):
            column[: len(counts)] = values
        return len(counts)


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("buffer_slots", [60, 250, 10_000])
def test_a_table_with_three_key_columns(buffer_slots, keep, rng):
    ids = reference.sample_zipf(rng, 402, CODE_COUNT)
    sequence = CodeSequence([ids], np.array([0, len(ids)]), None, CODE_COUNT)
    shape = TableShape(CODE_COUNT, 2, 2, CODE_COUNT**2, key_count=3, slots_per_entry=2)
    plan = MemoryPlan(3, 16, 20, buffer_slots, buffer_slots, buffer_slots)
    fractions = []
    resources = Resources(3, 10**9, lambda _, fraction: fractions.append(fraction))
    progress = resources.track_progress("Counting", 1)
    executor = CountExecutor(sequence, (0, 400), shape, [TrigramGatherer(ids)] * 3, plan, progress)
    blocks = executor.run(executor.measure_rows(), ObjectPool(TrigramAccumulator), Block.copy, keep)
    entries = list(zip(*Block.concatenate(blocks), strict=True))
    expected = Counter(zip(ids, ids[1:], ids[2:], strict=False))
    assert entries == sorted((*trigram, count) for trigram, count in expected.items())
    assert fractions == sorted(fractions)
    assert fractions[-1] == pytest.approx(1)


@pytest.mark.parametrize("threads", [1, 5])
def test_sum_over_span(threads, rng, small_chunks):
    ids = rng.integers(0, 7, 1000)

    def add_range(start, stop, table):
        np.add.at(table, ids[start:stop], 1)

    total = sum_over_span(lambda: add_range, (7,), (10, 990), Resources(threads, 10**6), "Summing")
    assert total.tolist() == np.bincount(ids[10:990]).tolist()


def test_accumulate_tables(rng):
    tables = rng.integers(0, 100, (5, 250_000))
    expected = tables.cumsum(axis=0)
    accumulate_tables(tables, 3)
    np.testing.assert_array_equal(tables, expected)
