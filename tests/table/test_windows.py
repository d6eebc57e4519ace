import numpy as np
import pytest

import fastcount as fc
from fastcount.engine import window_counter
from fastcount.runtime.resources import Resources
from fastcount.table import window_source
from support import reference, windows


def count_pairs(corpus, window_size, *arguments, **options):
    if window_size is None:
        return fc.count_document_pairs(corpus, *arguments, **options)
    return fc.count_window_pairs(corpus, window_size, *arguments, **options)


def assert_equal_tables(actual, expected):
    assert reference.to_count_dict(actual) == reference.to_count_dict(expected)
    assert actual.total == expected.total
    assert actual.top(None, "npmi").to_pylist() == expected.top(None, "npmi").to_pylist()


@pytest.mark.parametrize("seed", range(72))
def test_counts_equal_reference(seed, rng, request, monkeypatch):
    if seed % 2:
        request.getfixturevalue("small_chunks")
    if seed % 4 < 2:
        monkeypatch.setattr(window_counter, "MAX_DENSE_TERMS", 0)
    corpus, documents = windows.generate_corpus(rng, with_gaps=seed % 3 == 0)
    window_size = [2, 3, 10, 40, 10**12, None][rng.integers(6)]
    pair_counts, word_counts, window_count = windows.count_windows(documents, window_size)
    pairs = count_pairs(corpus, window_size, threads=1 + seed % 5)
    assert list(reference.to_count_dict(pairs).items()) == list(pair_counts.items())
    assert pairs.total == window_count
    for totals in (pairs.w1_totals, pairs.w2_totals):
        assert {word: totals[word] for word in word_counts} == word_counts

    words, min_count = sorted(word_counts)[seed % 2 :: 2], int(rng.integers(4))
    selected = count_pairs(corpus, window_size, words, min_count, threads=2)
    assert reference.to_count_dict(selected) == {
        pair: count
        for pair, count in pair_counts.items()
        if count >= min_count and set(pair) <= set(words)
    }
    assert selected.total == window_count


@pytest.mark.parametrize(
    ("ids", "offsets", "document_count"),
    [
        ([1, 2, 9], None, 1),
        ([9, 1, 2], None, 2),
        ([1, 9, 9, 2], None, 3),
        ([1, 9, 2], [0, 2, 2, 3], 3),
        ([1, 9, 2], [0, 1, 3], 3),
    ],
)
def test_empty_documents_have_one_window(ids, offsets, document_count):
    corpus = fc.Corpus(np.array(ids), offsets, eos=9)
    assert fc.count_document_pairs(corpus).total == document_count
    assert fc.count_window_pairs(corpus, 2).total == document_count


def test_a_word_stays_in_a_window_when_one_copy_leaves():
    assert fc.count_window_pairs(fc.Corpus.from_documents(["a a b"]), 2)["a", "b"] == 1


def test_wide_codes_and_mapped_shards(rng, working_directory):
    ids = rng.permutation(70_000)[reference.sample_zipf(rng, 3000, 70_000)].astype(np.uint32)
    ids[rng.integers(0, len(ids), 20)] = 70_000
    for index, shard in enumerate(np.split(ids, [np.flatnonzero(ids == 70_000)[9] + 1])):
        shard.tofile(f"{index}.bin")
    vocabulary = list(map(str, range(70_001)))
    corpus = fc.read("*.bin", dtype="uint32", eos=70_000, vocabulary=vocabulary)
    documents = reference.split_documents(ids, eos=70_000)
    pair_counts, _, window_count = windows.count_windows(documents, 4)
    pairs = fc.count_window_pairs(corpus, 4)
    assert reference.to_count_dict(pairs.to_arrow(decode=False)) == pair_counts
    assert pairs.total == window_count


@pytest.mark.parametrize("window_size", [10, None])
def test_memory_changes_no_count(window_size):
    corpus = reference.generate_text_corpus(word_count=300)
    expected = count_pairs(corpus, window_size).to_arrow()
    assert count_pairs(corpus, window_size, memory="200KB").to_arrow().equals(expected)


def test_brown_figures(brown, brown_features):
    corpus = brown.map(str.lower)
    for expected in brown_features["windows"]:
        pairs = count_pairs(corpus, expected["window_size"], ["state", "government"])
        assert (pairs.total, pairs["state", "government"]) == (expected["total"], expected["both"])
        for word in ("state", "government"):
            assert pairs.w1_totals[corpus.vocabulary.index(word)] == expected[word]


def test_measures_use_the_contingency_table_of_windows():
    corpus = reference.generate_text_corpus()
    pair_counts, word_counts, total = windows.count_windows(reference.decode_documents(corpus), 5)
    arguments = pair_counts["w3", "w7"], word_counts["w3"], word_counts["w7"], total
    for words in (None, ["w3", "w7"]):
        pairs = fc.count_window_pairs(corpus, 5, words)
        (row,) = pairs.lookup(["w3"], ["w7"], ["pmi", "apmi"]).to_pylist()
        assert row["pmi"] == pytest.approx(fc.measures.pmi(*arguments))
        assert row["apmi"] == pytest.approx(fc.measures.apmi(*arguments))
    rows = pairs.lookup(["w3", "w3", "w1"], ["unknown", "w1", "w3"], missing="null")
    assert rows["count"].to_pylist() == [None, None, None]


@pytest.mark.parametrize("repelled", [False, True])
@pytest.mark.parametrize("by", ["apmi", "npmi", "log_likelihood"])
@pytest.mark.parametrize("window_size", [5, None])
def test_top_lists_the_best_unordered_pairs(window_size, by, repelled):
    corpus = reference.generate_text_corpus(document_count=60, length=30, word_count=25)
    documents = reference.decode_documents(corpus)
    pair_counts, word_counts, total = windows.count_windows(documents, window_size)
    scores = []
    for first, second in np.array(sorted(word_counts))[np.transpose(np.tril_indices(25, -1))]:
        count = pair_counts.get((first, second), 0)
        product = word_counts[first] * word_counts[second]
        if (product > count * total and product >= total) if repelled else product < count * total:
            arguments = count, word_counts[first], word_counts[second], total
            scores.append(getattr(fc.measures, by)(*arguments))
    expected = sorted(scores, reverse=not (repelled and by == "npmi"))[:15]
    top = count_pairs(corpus, window_size).top(15, by, repelled=repelled)
    assert top[by].to_pylist() == pytest.approx(expected)


def test_scipy_matrix_is_symmetric_without_a_diagonal():
    pairs = fc.count_window_pairs(reference.generate_text_corpus(), 10)
    matrix = pairs.to_scipy()
    assert matrix.nnz == len(pairs)
    assert (matrix != matrix.T).nnz == 0
    assert not matrix.diagonal().any()


@pytest.mark.parametrize("name", ["pairs.parquet", "pairs.arrow"])
@pytest.mark.parametrize("words", [None, ["w1", "w2", "w9"]])
@pytest.mark.parametrize("window_size", [5, None])
def test_saved_tables_keep_their_mode_and_totals(window_size, words, name, working_directory):
    pairs = count_pairs(reference.generate_text_corpus(length=40), window_size, words)
    pairs.save(name)
    loaded = fc.load(name)
    assert_equal_tables(loaded, pairs)
    assert repr(loaded) == repr(pairs)
    assert (loaded + pairs).total == 2 * pairs.total


@pytest.mark.parametrize("words", [None, ["w1", "w2", "w9"]])
@pytest.mark.parametrize("window_size", [5, None])
def test_a_sum_equals_counting_both_corpora(window_size, words):
    parts = [reference.generate_text_corpus(seed, 8, 30, 20 + 9 * seed) for seed in (0, 1)]
    documents = [document for part in parts for document in reference.decode_documents(part)]
    actual = sum(count_pairs(part, window_size, words) for part in parts)
    expected = count_pairs(fc.Corpus.from_documents(documents), window_size, words)
    assert_equal_tables(actual, expected)


def test_different_modes_cannot_be_added():
    corpus = reference.generate_text_corpus()
    pairs = fc.count_window_pairs(corpus, 5)
    others = [count_pairs(corpus, 6), count_pairs(corpus, None), fc.count(corpus, window=5)]
    for other in others:
        with pytest.raises(ValueError, match="boolean windows of 5"):
            pairs + other


def test_summary_is_refused():
    with pytest.raises(ValueError, match="distribution"):
        fc.count_document_pairs(reference.generate_text_corpus()).summary()


@pytest.mark.parametrize(
    ("window_size", "error_type"),
    [(1, ValueError), (-3, ValueError), (2.5, TypeError), (None, TypeError)],
)
def test_invalid_window_sizes(window_size, error_type):
    with pytest.raises(error_type, match="window_size must be"):
        fc.count_window_pairs(reference.generate_text_corpus(), window_size)


def test_a_quadratic_table_is_refused_with_its_size():
    corpus = fc.Corpus(np.arange(20_000))
    with pytest.raises(MemoryError, match=r"about 400,000,000 rows and need 6\.4GB.*words="):
        fc.count_document_pairs(corpus, memory="100MB")
    assert len(fc.count_document_pairs(corpus, range(100), memory="100MB")) == 9900
    assert len(fc.count_document_pairs(corpus, min_count=2, memory="100MB")) == 0


@pytest.mark.parametrize("min_count", [None, 3])
def test_the_size_estimate_is_close(min_count, rng, monkeypatch):
    corpus = fc.Corpus(reference.sample_zipf(rng, 8000, 3000), range(0, 8001, 100))
    byte_count = len(fc.count_document_pairs(corpus, min_count=min_count)) * 16
    monkeypatch.setattr(window_source, "MAX_UNBUDGETED_TABLE_BYTES", 0)
    source = window_source.WindowSource(corpus, None, Resources(2, 10**8), None, min_count)
    source.resources = Resources(2, int(byte_count * 1.3))
    assert sum(block.size for block in source.collect_blocks()) * 16 == byte_count
    source.resources = Resources(2, int(byte_count / 1.3))
    with pytest.raises(MemoryError):
        source.collect_blocks()


@pytest.mark.parametrize("words", [None, ["w1", "w2"]])
def test_progress_is_reported_and_can_interrupt(words, small_chunks):
    corpus = reference.generate_text_corpus(document_count=2, length=60)
    reports = []
    fc.count_window_pairs(corpus, 5, words, progress=lambda *report: reports.append(report))
    assert any(stage == "Counting" and 0 < fraction < 1 for stage, fraction in reports)

    def interrupt(stage, fraction):
        if stage == "Counting":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fc.count_window_pairs(corpus, 5, words, progress=interrupt)
