from collections import Counter

import numpy as np
import pytest

import fastcount as fc
from fastcount._native.code_sequence import CodeSequence
from fastcount.corpus.codebook import Codebook
from fastcount.corpus.corpus import get_store
from fastcount.engine.block import Block
from fastcount.engine.ngram_counter import NgramCounter
from fastcount.runtime.resources import Resources
from support import ngram_reference


def create_counter(corpus, offsets, min_count=1, threads=1, memory=None):
    store, resources = get_store(corpus), Resources.from_arguments(threads, memory)
    sequence = store.open_sequence(resources)
    counter = NgramCounter(sequence, offsets, resources, (0, len(store)), min_count)
    return counter, store.get_codebook(resources)


def list_entries(blocks, codebook):
    return [
        (tuple(ids), count)
        for block in blocks
        for *ids, count in zip(
            *[codebook.to_ids(column).tolist() for column in block.keys],
            block.counts.tolist(),
            strict=True,
        )
    ]


def index_by_id(values, codebook):
    codes = np.flatnonzero(values).astype(np.int32)
    return dict(zip(codebook.to_ids(codes).tolist(), values[codes].tolist(), strict=True))


@pytest.mark.parametrize("seed", range(120))
def test_counts_equal_a_counter_of_tuples(rng, request, seed):
    if seed % 4:
        request.getfixturevalue("small_chunks")
    corpus, documents = ngram_reference.generate_id_corpus(rng)
    offsets, min_count = ngram_reference.generate_offsets(rng), int(rng.choice([1, 1, 2, 4]))
    counter, codebook = create_counter(corpus, offsets, min_count, int(rng.integers(1, 5)))
    counts = ngram_reference.count_tuples(documents, offsets)
    expected = sorted(entry for entry in counts.items() if entry[1] >= min_count)

    blocks = counter.collect_blocks() if seed % 3 == 0 else list(counter.run(Block.copy))
    assert list_entries(blocks, codebook) == expected
    contexts = [{ngram[:-1] for ngram, _ in list_entries([block], codebook)} for block in blocks]
    assert sum(map(len, contexts)) == len(set().union(*contexts))
    if min_count > 1 and len(offsets) > 2:
        totals = ngram_reference.sum_by(counts, lambda ngram: ngram[:-1])
        actual = [total for block in blocks for total in block.context_counts.tolist()]
        assert actual == [totals[ngram[:-1]] for ngram, _ in expected]
    for column, totals in enumerate(counter.compute_column_totals()):
        expected_totals = ngram_reference.sum_by(counts, lambda ngram, i=column: ngram[i])
        assert index_by_id(totals, codebook) == expected_totals
    document_counts = Counter(word for document in documents for word in set(document) - {None})
    assert index_by_id(counter.count_documents(), codebook) == document_counts


@pytest.mark.parametrize("word_count", [300, 70_000, 3_000_000])
@pytest.mark.parametrize("order", [2, 3, 6])
@pytest.mark.parametrize("min_count", [1, 3])
def test_large_rows_are_sorted_by_every_method(rng, word_count, order, min_count):
    ranks = np.minimum(rng.zipf(2.2, 16_000), 299)
    ids = rng.choice(word_count, 300, replace=False)[ranks]
    sequence = CodeSequence([ids], np.array([0, len(ids)]), None, word_count)
    resources = Resources.from_arguments(threads=2)
    counter = NgramCounter(sequence, tuple(range(order)), resources, (0, len(ids)), min_count)
    counts = ngram_reference.count_tuples([ids.tolist()], range(order))
    expected = sorted(entry for entry in counts.items() if entry[1] >= min_count)
    totals = ngram_reference.sum_by(counts, lambda ngram: ngram[:-1])
    collected = counter.collect_blocks()
    counter.plan = counter.plan._replace(block_entries=500)
    for blocks in (collected, list(counter.run(Block.copy))):
        assert list_entries(blocks, Codebook(word_count)) == expected
        if min_count > 1 and order > 2:
            actual = Block.concatenate(blocks).context_counts.tolist()
            assert actual == [totals[ngram[:-1]] for ngram, _ in expected]


def test_a_row_larger_than_the_budget_is_streamed_in_bounded_blocks(rng):
    ids = np.zeros(60_000, np.uint8)
    ids[1::3], ids[2::3] = rng.integers(1, 200, (2, 20_000))
    counter, codebook = create_counter(fc.Corpus(ids), (0, 1, 2), memory="100KB")
    assert counter.plan.buffer_slots < 2 * 20_000
    blocks = list(counter.run(Block.copy))
    assert max(block.size for block in blocks) <= counter.plan.block_entries + 200
    expected = ngram_reference.count_tuples([ids.tolist()], (0, 1, 2))
    assert list_entries(blocks, codebook) == sorted(expected.items())


@pytest.mark.parametrize("order", [2, 3, 5])
@pytest.mark.parametrize("min_count", [1, 2])
def test_ids_that_change_during_a_count_give_only_valid_codes(rng, order, min_count):
    ids = rng.integers(0, 50, 20_000)
    counter, codebook = create_counter(fc.Corpus(ids), tuple(range(order)), min_count)
    counter.compute_column_totals()  # measures the rows
    ids[:] = rng.choice([0, 49, 10**9], len(ids))
    for block in counter.collect_blocks():
        assert all(0 <= column.min() <= column.max() < codebook.size for column in block.keys)
