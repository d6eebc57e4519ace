import numpy as np
import pytest

import fastcount as fc
from fastcount.corpus.corpus import get_store
from fastcount.runtime.resources import Resources
from fastcount.table.count_table import get_source
from support import reference
from support.pair_oracle import assert_columns_equal, count_with_numpy
from support.reference import to_count_dict

STRATEGIES = ["hash", "rows", "tiles", "sort", "dense"]


def count_texts(*texts, **options):
    return fc.count(fc.Corpus.from_documents(texts, tokenizer="whitespace"), **options)


def check_against_reference(rng, corpus, documents):
    distances = reference.generate_distances(rng)
    weights = [None, None, "harmonic", "linear"][rng.integers(4)]
    expected = reference.count_pairs(documents, distances, weights)
    rows, columns, total = reference.get_marginals(expected)
    is_small = get_store(corpus).get_codebook(Resources.from_arguments()).size < 200
    for strategy in STRATEGIES[: 4 + is_small]:
        threads = int(rng.integers(1, 5))
        pairs = fc.count(corpus, distances, weights=weights, strategy=strategy, threads=threads)
        assert list(to_count_dict(pairs).items()) == list(expected.items())
        assert pairs.total == pytest.approx(total)
    if get_source(pairs).metadata.codebook.id_range < 10**6:  # totals are indexed by ID
        for totals, expected_totals in ((pairs.w1_totals, rows), (pairs.w2_totals, columns)):
            assert totals[list(expected_totals)].tolist() == pytest.approx(
                list(expected_totals.values())
            )
    scored_rows = pairs.to_arrow("dice").to_pylist()
    dice = [2 * n / (rows[w1] + columns[w2]) for (w1, w2), n in expected.items()]
    assert [row["dice"] for row in scored_rows] == pytest.approx(dice)


@pytest.mark.parametrize("seed", range(20))
def test_equals_reference(seed, rng):
    check_against_reference(rng, *reference.generate_corpus(rng))


@pytest.mark.parametrize("seed", range(100, 130))
def test_equals_reference_across_internal_boundaries(seed, rng, small_chunks):
    check_against_reference(rng, *reference.generate_corpus(rng))


@pytest.mark.parametrize("seed", range(10))
def test_filters_keep_counts_and_scores(seed, rng, small_chunks):
    corpus, documents = reference.generate_corpus(rng, sparse=False)
    distances, selected = reference.generate_distances(rng), rng.integers(0, 45, 8).tolist()
    all_rows = fc.count(corpus, distances).to_arrow(["pmi", "apmi"]).to_pylist()
    for strategy in STRATEGIES:
        part = fc.count(corpus, distances, w1=selected, min_count=2, strategy=strategy, threads=3)
        expected = [row for row in all_rows if row["w1"] in selected and row["count"] >= 2]
        assert part.to_arrow(["pmi", "apmi"]).to_pylist() == expected
        assert part.total == sum(reference.count_pairs(documents, distances).values())


@pytest.mark.parametrize("seed", range(10))
def test_gaps_take_part_in_no_pair(seed, rng, small_chunks):
    corpus, documents = reference.generate_corpus(rng)
    removed = {token for document in documents for token in document if token % 3 == 0}
    gapped = [[None if token in removed else token for token in document] for document in documents]
    check_against_reference(rng, corpus.map(dict.fromkeys(removed)), gapped)


@pytest.mark.parametrize("word_count", [300, 65_534, 65_535, 65_536, 300_000])
@pytest.mark.parametrize("distances", [[1], [-2, -1, 1, 2, 3000, 9000]])
def test_rows_of_every_length_equal_numpy(word_count, distances, rng):
    ids = rng.permutation(word_count)[reference.sample_zipf(rng, 150_000, word_count)]
    expected = count_with_numpy(ids, distances)
    corpus = fc.Corpus(ids, vocabulary=map(str, range(word_count)))
    for strategy in ("hash", "rows", "tiles"):
        assert_columns_equal(fc.count(corpus, distances, strategy=strategy, threads=2), expected)


@pytest.mark.parametrize("word_count", [3000, 70_000])
@pytest.mark.parametrize("document_length", [3, 120_000])
def test_rows_that_one_context_dominates_equal_numpy(word_count, document_length, rng):
    """The dominant context is the gap in short documents, and otherwise word 5."""
    ids = np.where(rng.random(120_000) < 0.7, 5, rng.integers(0, word_count, 120_000))
    corpus = fc.Corpus(ids.reshape(-1, document_length), vocabulary=map(str, range(word_count)))
    padding = np.full((len(ids) // document_length, 4), word_count)
    padded = np.hstack([ids.reshape(-1, document_length), padding]).ravel()
    w1, w2, counts = count_with_numpy(padded, [1, 2, 3, 4])
    is_pair = np.maximum(w1, w2) < word_count
    expected = w1[is_pair], w2[is_pair], counts[is_pair]
    assert_columns_equal(fc.count(corpus, range(1, 5), strategy="rows"), expected)


@pytest.mark.parametrize("word_count", [50, 70_000])
@pytest.mark.parametrize("run_length", [2, 3, 4, 5, 8, 9, 16, 17, 41, 300])
def test_runs_of_every_length_end_at_document_bounds(run_length, word_count, rng):
    documents = [rng.integers(0, 50, length).tolist() for length in (1, 2, 33, 0, 7, 350, 5)]
    offsets = np.cumsum([0, *map(len, documents)])
    ids = np.concatenate(documents).astype(np.int32)
    corpus = fc.Corpus(ids, offsets, vocabulary=map(str, range(word_count)))
    for distances in (range(2, 2 + run_length), range(-run_length, 0)):
        expected = reference.count_pairs(documents, list(distances))
        rows, columns, _ = reference.get_marginals(expected)
        table = fc.stream(corpus, distances, measures="dice", decode=False, strategy="rows")
        w1, w2, counts, dice = table.read_all().to_pydict().values()
        assert dict(zip(zip(w1, w2, strict=True), counts, strict=True)) == expected
        assert dice == pytest.approx(
            [2 * n / (rows[a] + columns[b]) for (a, b), n in expected.items()]
        )


@pytest.mark.parametrize("memory", ["2MB", "1GB"])
def test_moderately_sparse_ids_equal_numpy(memory, rng):
    """The large budget numbers the IDs through an array, and the small one through hashing."""
    ids = rng.choice(200_000, 900, replace=False)[reference.sample_zipf(rng, 40_000, 900)]
    assert_columns_equal(fc.count(fc.Corpus(ids), memory=memory), count_with_numpy(ids, [1]))


def test_long_weighted_rows_agree(rng):
    corpus = fc.Corpus(reference.sample_zipf(rng, 100_000, 30_000))
    tables = [
        fc.count(corpus, window=4, weights="harmonic", strategy=s).to_arrow()
        for s in STRATEGIES[:4]
    ]
    assert all(table.equals(tables[0]) for table in tables[1:])


@pytest.mark.parametrize("weights", ["harmonic", "linear"])
def test_window_longer_than_any_common_multiple(weights, rng):
    ids = reference.sample_zipf(rng, 400, 9)
    expected = reference.count_pairs([ids.tolist()], [*range(-300, 0), *range(1, 301)], weights)
    assert to_count_dict(fc.count(fc.Corpus(ids), window=300, weights=weights)) == pytest.approx(
        expected, rel=1e-12
    )


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("window", [6, 40, 300])
def test_weights_that_sum_to_min_count_are_kept(window, strategy):
    documents = []  # the pair (1, 1 + d) occurs d times at distance d, so its count is exactly 1
    for distance in range(1, min(window, 40) + 1):
        documents += [[1, *[0] * (distance - 1), 1 + distance]] * distance
    corpus = fc.Corpus(np.concatenate(documents), np.cumsum([0, *map(len, documents)]))
    pairs = fc.count(corpus, window=window, weights="harmonic", min_count=1, strategy=strategy)
    for distance in range(1, min(window, 40) + 1):
        assert 1 <= pairs[1, 1 + distance] < 1 + 1e-9


def test_min_count_keeps_exact_weight_sums_on_the_command_line(run_cli, working_directory):
    (working_directory / "a.txt").write_text("a x x b\n" * 3 + "y " * 2000)
    result = run_cli("count a.txt --documents line --window 40 --weights harmonic --min-count 1")
    assert ("a", "b") in [(row["w1"], row["w2"]) for row in result.rows]


def test_cases_that_broke_other_tools():
    assert to_count_dict(count_texts("a b", "c d", distance=range(1, 4))) == {
        ("a", "b"): 1,
        ("c", "d"): 1,
    }
    pairs = count_texts("k p k q k r k s k", distance=range(1, 4))
    assert (pairs["k", "q"], pairs["k", "k"]) == (2, 4)
    assert count_texts("a a", window=1)["a", "a"] == 2
    assert count_texts("a_b", "a_b", "a_b", "a b")["a", "b"] == 1
    pairs = count_texts("a b a b", window=3)
    assert pairs["a", "b"] == 4
    assert all(-1 <= score <= 1 for score in pairs.to_arrow("npmi")["npmi"].to_pylist())


def test_one_repeated_word_has_no_information():
    pairs = count_texts("a a a a")
    (row,) = pairs.to_arrow(list(fc.measures.FORMULAS)).to_pylist()
    assert row["apmi"] == row["log_likelihood"] == row["pmi"] == 0
    assert not np.isnan(list(row.values())[2:]).any()
    assert pairs.summary().mi == pairs.summary().mi_excess == 0


def test_a_count_equal_to_min_count_and_a_selected_row_keep_their_scores():
    texts = "a b", "a b", "c d"
    expected = count_texts(*texts).to_arrow("pmi")[:1].to_pylist()
    assert count_texts(*texts, min_count=2).to_arrow("pmi").to_pylist() == expected
    assert count_texts(*texts, w1=["a"]).to_arrow("pmi").to_pylist() == expected


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(
    ("texts", "distance"), [((), 1), (("",), 1), (("a",), 1), (("a b", "c"), 2), (("a b",), 10**12)]
)
def test_no_pairs(texts, distance, strategy):
    pairs = count_texts(*texts, distance=distance, strategy=strategy)
    assert (len(pairs), pairs.total, len(pairs.top()), len(pairs.top(repelled=True))) == (
        0,
        0,
        0,
        0,
    )
    assert pairs.to_arrow("pmi").column_names == ["w1", "w2", "count", "pmi"]
    assert (pairs.summary().pairs, pairs.summary().mi, pairs.to_scipy("ppmi").nnz) == (0, None, 0)


def test_the_cost_of_a_window_is_bounded_by_the_documents():
    assert count_texts("a b c", "d", window=10**15, weights="linear").total == pytest.approx(6)


def test_sparse_ids():
    pairs = fc.count(fc.Corpus([0, 2_000_000_000, 0]), memory="64KB")
    assert to_count_dict(pairs) == {(0, 2_000_000_000): 1, (2_000_000_000, 0): 1}
    assert pairs[0, 5] == 0
    with pytest.raises(ValueError, match=r"8\.0 GB"):
        pairs.to_scipy()


def test_auto_reports_its_choice(rng):
    assert fc.count(fc.Corpus(rng.integers(0, 4, 1000))).strategy == "dense"
    assert fc.count(fc.Corpus(rng.integers(0, 5000, 1000))).strategy == "tiles"
    corpus = fc.Corpus(rng.integers(0, 5000, 1000))
    assert fc.count(corpus, weights="harmonic").strategy == "rows"
    assert fc.count(corpus, w1=[1], strategy="tiles").strategy == "rows"


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"distance": 0}, ValueError, "distance 0"),
        ({"distance": range(-2, 3)}, ValueError, "distance 0"),
        ({"distance": 1.5}, TypeError, "must be an integer"),
        ({"distance": []}, ValueError, "no distances"),
        ({"distance": 10**30}, ValueError, "limit"),
        ({"distance": 1, "window": 2}, ValueError, "not both"),
        ({"window": 0}, ValueError, "at least 1"),
        ({"weights": "cubic"}, ValueError, "harmonic, linear"),
        ({"strategy": "fast"}, ValueError, "hash, rows"),
        ({"threads": 0}, ValueError, "threads"),
        ({"memory": "lots"}, ValueError, "512MB"),
        ({"memory": 10}, MemoryError, "needs .* raise memory="),
        ({"min_count": -1}, ValueError, "min_count"),
        ({"w1": ["zebra"]}, KeyError, "zebra"),
    ],
)
def test_bad_arguments(options, error, message):
    with pytest.raises(error, match=message):
        count_texts("a b c", **options)


def test_dense_reports_the_memory_that_it_needs():
    with pytest.raises(MemoryError, match="'dense' on 60,001 distinct words needs 28"):
        fc.count(fc.Corpus([0, 60_000]), strategy="dense", memory="1GB")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_ids_modified_after_validation_are_rejected(strategy):
    ids = np.arange(100) % 7
    corpus = fc.Corpus(ids)
    ids[50] = 10**9
    with pytest.raises(ValueError, match="changed"):
        fc.count(corpus, strategy=strategy)


@pytest.mark.parametrize("name", ["1", "2", "10", "1000", "1..5", "-2..-1,1..3"])
def test_brown(brown, brown_expected, name):
    distances = {"1..5": range(1, 6), "-2..-1,1..3": [-2, -1, 1, 2, 3]}.get(name) or int(name)
    for strategy in ("hash", "rows"):
        summary = fc.count(brown, distances, strategy=strategy).summary()
        for field, value in brown_expected["summary"][name].items():
            assert getattr(summary, field) == pytest.approx(value, rel=0, abs=1e-10)


def test_brown_pairs(brown, brown_expected):
    assert (len(brown), len(brown.vocabulary)) == (
        brown_expected["tokens"],
        brown_expected["types"],
    )
    assert fc.info.entropy(brown.frequencies) == pytest.approx(
        brown_expected["unigram_entropy"], abs=1e-10
    )
    pairs = fc.count(brown)
    for row in brown_expected["pairs_at_distance_1"]:
        found = pairs.lookup([row["w1"]], [row["w2"]], ["pmi", "apmi"]).to_pylist()
        assert found == [reference.approximate_row(row)]
    assert list(to_count_dict(pairs.top(2, repelled=True)).items()) == [
        (("the", "the"), 0),
        (("the", ","), 4),
    ]
