import itertools
import pickle
from collections import Counter

import numpy as np
import pytest

import fastcount as fc
from fastcount.runtime.resources import Resources
from fastcount.table import merged_source, row_merger
from fastcount.table.file_source import FileSource
from fastcount.table.merged_source import MergedSource
from support import reference
from support.reference import to_count_dict

COUNTERS = {
    "window": lambda corpus: fc.count(corpus, window=4),
    "harmonic": lambda corpus: fc.count(corpus, window=4, weights="harmonic"),
    "linear": lambda corpus: fc.count(corpus, window=4, weights="linear"),
    "unigrams": lambda corpus: fc.count_ngrams(corpus, 1),
    "bigrams": lambda corpus: fc.count_ngrams(corpus, 2),
    "trigrams": lambda corpus: fc.count_ngrams(corpus, 3),
    "skip-grams": lambda corpus: fc.count_ngrams(corpus, offsets=(0, 1, 3)),
    "8-grams": lambda corpus: fc.count_ngrams(corpus, 8),
    "boolean windows": lambda corpus: fc.count_window_pairs(corpus, 4),
    "documents": fc.count_document_pairs,
    "chosen words": lambda corpus: fc.count_window_pairs(corpus, 4, words=["w0", "w1", "w2"]),
}


def generate_documents(seed, word_count, length=150):
    return list(reference.generate_text_corpus(seed, 2, length, word_count).iter_documents())


def count_documents(documents, counter="window"):
    return COUNTERS[counter](fc.Corpus.from_documents(documents))


@pytest.mark.parametrize("counter", COUNTERS)
def test_a_sum_equals_counting_all_documents(counter, small_chunks, monkeypatch):
    monkeypatch.setattr(row_merger, "MIN_PARALLEL_ENTRIES", 0)
    parts = [generate_documents(seed, word_count) for seed, word_count in enumerate([20, 300, 9])]
    actual = sum(count_documents(part, counter) for part in parts)
    expected = count_documents(itertools.chain(*parts), counter)
    measures = ["pmi", "conditional_probability"]
    assert actual.to_arrow(measures).equals(expected.to_arrow(measures))
    assert (type(actual), actual.total) == (type(expected), expected.total)
    if counter in ("window", "harmonic", "linear"):
        assert actual.summary() == expected.summary()


@pytest.mark.parametrize("seed", range(8))
def test_a_sum_of_id_tables_equals_the_reference(seed, rng):
    expected, tables = Counter(), []
    for _ in range(rng.integers(2, 12)):
        corpus, documents = reference.generate_corpus(rng)
        expected.update(reference.count_pairs(documents, [1, 2]))
        tables.append(fc.count(corpus, [1, 2]))
    assert list(to_count_dict(sum(tables)).items()) == sorted(expected.items())


def test_a_chain_of_small_additions_copies_each_entry_a_few_times(monkeypatch):
    merged_entry_counts = []
    merge_now = merged_source._merge_now

    def record_merge(operands):
        merged_entry_counts.append(sum(operand.entry_count for operand in operands))
        return merge_now(operands)

    monkeypatch.setattr(merged_source, "_merge_now", record_merge)
    parts = [[[f"w{number}-{index}" for index in range(10)]] for number in range(100)]
    tables = list(map(count_documents, parts))
    partial_sum = sum(tables[:70])
    total = sum(tables[70:], partial_sum)
    assert total.to_arrow().equals(count_documents(itertools.chain(*parts)).to_arrow())
    assert sum(merged_entry_counts) < 4 * len(total)
    assert len(pickle.loads(pickle.dumps(partial_sum))) == len(partial_sum) == 70 * len(tables[0])


@pytest.mark.parametrize(("first", "second"), [*itertools.pairwise(list(COUNTERS)[:-1])])
def test_different_modes_are_refused(first, second, working_directory):
    documents = generate_documents(0, 9, 20)
    count_documents(documents, first).save("first.parquet")
    with pytest.raises(ValueError, match=r"cannot add counts .* to counts"):
        fc.load("first.parquet") + count_documents(documents, second)


def test_other_mismatches_are_refused_at_once():
    large = fc.count(fc.Corpus.from_documents([" ".join(map(str, range(50)))]))
    small_corpus = fc.Corpus.from_documents(["a b"])
    mismatches = {
        "only IDs": fc.count(fc.Corpus([0, 1])),
        "distance 1 .* distance 2": fc.count(small_corpus, 2),
        "filtered by w1": fc.count(small_corpus, w1=["a"]),
        "different tokenizers": fc.count(fc.Corpus.from_documents(["A b"], lowercase=False)),
    }
    for message, table in mismatches.items():
        with pytest.raises(ValueError, match=message):
            large + table
    with pytest.raises(ValueError, match="different words"):
        sum(fc.count_document_pairs(small_corpus, words=words) for words in (["a"], ["a", "b"]))


def test_merge_refuses_a_cased_and_a_lower_cased_table(run_cli):
    for name, lowercase in {"lower.parquet": True, "cased.parquet": False}.items():
        fc.count(fc.Corpus.from_documents(["A b"], lowercase=lowercase)).save(name)
    message = run_cli("merge lower.parquet cased.parquet -o sum.parquet", status=1).stderr
    assert "different tokenizers" in message


def test_counts_grow_past_32_bits(working_directory):
    power = total = fc.count(fc.Corpus([0, 0]))
    for _ in range(31):
        power += power
        total += power
    assert total[0, 0] == 2**32 - 1
    (total + total).save("a.parquet")
    assert fc.load("a.parquet")[0, 0] == (total + total).summary().pairs == 2**33 - 2


def test_files_are_merged_through_temporary_files(working_directory, rng):
    ids = rng.integers(0, 300, (2, 30_000))
    for number, part in enumerate(ids):
        fc.count(fc.Corpus(part)).save(f"{number}.parquet")
    resources = Resources.from_arguments(memory="1MB")
    sources = [FileSource(f"{number}.parquet", resources) for number in range(2)]
    merged = fc.Pairs(MergedSource(sources, resources))
    assert merged.to_arrow().equals(fc.count(fc.Corpus(ids)).to_arrow())
    with pytest.raises(MemoryError, match="adding 2 tables"):
        MergedSource(sources, Resources.from_arguments(memory="10KB"))


@pytest.mark.parametrize("table_count", [50, pytest.param(1000, marks=pytest.mark.slow)])
def test_memory_is_linear_in_the_number_of_tables(table_count, run_cli):
    for number in range(table_count):
        words = [f"w{number}-{index}" for index in range(200)]
        fc.count(fc.Corpus(np.arange(200), vocabulary=words)).save(f"part{number}.parquet")
    names = " ".join(f"part{number}.parquet" for number in range(table_count))
    run_cli(f"merge {names} -o sum.parquet --memory {table_count * 100}KB")
    merged = fc.load("sum.parquet")
    assert len(merged) == merged.total == 199 * table_count
    assert merged["w7-0", "w7-1"] == 1
