import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastcount as fc
from fastcount.runtime.errors import FastcountError
from support import ngram_reference
from support.waiting import wait_until

MEASURES = ["pmi", "local_mi", "conditional_probability"]
TEXTS = ["one of the best and one of the worst", "", "one of a kind", "the best of the best"]


@pytest.fixture
def corpus():
    return fc.Corpus.from_documents(TEXTS)


def generate_words(rng, word_count=12):
    lengths = rng.integers(0, 80, 8)
    return [[f"w{rank % word_count}" for rank in rng.zipf(1.3, length)] for length in lengths]


def index_rows(table, order):
    rows = (tuple(row.values()) for row in table.to_pylist())
    return {row[:order]: row[order:] for row in rows}


@pytest.mark.parametrize("seed", range(24))
def test_tables_and_streams_equal_the_reference(rng, small_chunks, seed):
    corpus, documents = ngram_reference.generate_id_corpus(rng, 300)
    offsets, min_count = ngram_reference.generate_offsets(rng), int(rng.choice([1, 2]))
    counts = ngram_reference.count_tuples(documents, offsets)
    scores = ngram_reference.score_tuples(counts)
    options = {"offsets": offsets, "min_count": min_count, "threads": int(rng.integers(1, 4))}

    ngrams = fc.count_ngrams(corpus, **options)
    table = ngrams.to_arrow(MEASURES)
    rows = index_rows(table.select([*range(len(offsets)), "count", *MEASURES]), len(offsets))
    assert list(rows) == sorted(ngram for ngram in counts if counts[ngram] >= min_count)
    for ngram, values in rows.items():
        assert values == pytest.approx((counts[ngram], *scores[ngram]), abs=1e-9)
    assert (ngrams.total, len(ngrams), ngrams.offsets) == (counts.total(), len(rows), offsets)
    assert fc.stream_ngrams(corpus, measures=MEASURES, **options).read_all().equals(table)
    assert ngrams.lookup(table, MEASURES).equals(table)


@pytest.mark.parametrize("min_count", [1, 3])
@pytest.mark.parametrize("distance", [1, 4])
def test_order_two_equals_the_pair_table(rng, min_count, distance):
    corpus = fc.Corpus.from_documents(generate_words(rng))
    ngrams = fc.count_ngrams(corpus, offsets=(0, distance), min_count=min_count)
    pairs = fc.count(corpus, distance, min_count=min_count)
    assert ngrams.to_arrow(MEASURES).equals(pairs.to_arrow(MEASURES))
    assert ngrams.total == pairs.total


def test_brown_figures(brown, brown_features):
    corpus = brown.map(str.lower)
    for expected in brown_features["ngrams"]:
        ngrams = fc.count_ngrams(corpus, offsets=expected["offsets"])
        table = ngrams.to_arrow("conditional_probability", decode=False)
        counts, probabilities = (table[name].to_numpy() for name in ("count", MEASURES[2]))
        entropy = -(counts * np.log2(probabilities)).sum() / ngrams.total
        assert (ngrams.total, len(ngrams)) == (expected["total"], expected["distinct"])
        assert (counts == 1).sum() == expected["singletons"]
        assert entropy == pytest.approx(expected["conditional_entropy"], abs=1e-9)
        (first,) = ngrams.top(1).to_pylist()
        assert list(first.values())[: ngrams.order + 1] == expected["most_frequent"]


def test_frequency_list_has_document_counts(corpus):
    words = fc.count_ngrams(corpus, 1)
    assert words.top(2).to_pylist() == [
        {"w1": "of", "count": 4, "document_count": 3},
        {"w1": "the", "count": 4, "document_count": 2},
    ]
    assert words["best"] == words["best",] == 3
    assert words.lookup(["kind", ("one",)])["document_count"].to_pylist() == [1, 2]
    assert (words + words).lookup(["one"])["document_count"].to_pylist() == [4]


def test_top_filters_change_no_score(corpus):
    ngrams = fc.count_ngrams(corpus, 3)
    scores = index_rows(ngrams.to_arrow("pmi"), 3)
    top = index_rows(ngrams.top(None, "pmi", exclude=["Best"]), 3)
    assert top == {ngram: values for ngram, values in scores.items() if "best" not in ngram}
    assert [pmi for _, pmi in top.values()] == sorted((pmi for _, pmi in top.values()))[::-1]
    assert set(index_rows(ngrams.top(min_count=2), 3)) == {
        ("one", "of", "the"),
        ("of", "the", "best"),
    }
    assert len(ngrams.top(0)) == 0


def test_lookup_accepts_every_form_of_rows(corpus):
    ngrams = fc.count_ngrams(corpus, 3)
    rows = [("one", "of", "the"), ("the", "of", "one")]
    ids = np.array([[corpus.vocabulary.index(word) for word in row] for row in rows])
    frame = pl.DataFrame(rows, schema=["w1", "w2", "w3"], orient="row")
    texts = ["One of the", "the of one"]
    for form in (rows, iter(rows), ids, frame, frame.to_pandas(), texts, pl.Series(texts)):
        assert ngrams.lookup(form)["count"].to_pylist() == [2, 0]
    assert len(ngrams.lookup([])) == 0
    assert ngrams.lookup([("one", "of", "us")], missing="null")["count"].to_pylist() == [None]
    with pytest.raises(KeyError, match="'us'"):
        ngrams["one", "of", "us"]
    with pytest.raises(ValueError, match="each row must have 3 words"):
        ngrams.lookup(("one", "of", "the"))
    with pytest.raises(ValueError, match="2 word columns"):
        ngrams.lookup(frame.drop("w3"))


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize("min_count", [1, 2])
@pytest.mark.parametrize("offsets", [(0,), (0, 1), (0, 1, 3), (0, 1, 2, 3, 4)])
def test_saved_tables_load_whole(rng, working_directory, small_chunks, suffix, min_count, offsets):
    corpus = fc.Corpus.from_documents(generate_words(rng, 4))
    ngrams = fc.count_ngrams(corpus, offsets=offsets, min_count=min_count)
    ngrams.save(f"saved.{suffix}")
    fc.write(fc.stream_ngrams(corpus, offsets=offsets, min_count=min_count), f"streamed.{suffix}")
    for name in ("saved", "streamed"):
        loaded = fc.load(f"{name}.{suffix}")
        assert (type(loaded), loaded.offsets, loaded.total) == (fc.Ngrams, offsets, ngrams.total)
        assert loaded.to_arrow(MEASURES).equals(ngrams.to_arrow(MEASURES))


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_sum_equals_the_count_of_both_corpora(rng, small_chunks, order):
    parts = [generate_words(rng, word_count) for word_count in (5, 9, 3)]
    total = sum(fc.count_ngrams(fc.Corpus.from_documents(part), order) for part in parts)
    whole = fc.Corpus.from_documents([document for part in parts for document in part])
    expected = fc.count_ngrams(whole, order).to_arrow(MEASURES)
    assert total.to_arrow(MEASURES).to_pylist() == expected.to_pylist()


def test_tables_of_different_offsets_cannot_be_added(corpus):
    trigrams = fc.count_ngrams(corpus, 3)
    for other in (fc.count_ngrams(corpus, offsets=(0, 1, 3)), fc.count(corpus)):
        with pytest.raises(ValueError, match="offsets 0,1,2"):
            trigrams + other


def test_other_libraries_read_the_table(corpus, working_directory):
    ngrams = fc.count_ngrams(corpus, 3)
    ngrams.save("trigrams.parquet")
    expected = ngrams.to_arrow().to_pylist()
    assert pl.DataFrame(ngrams).to_dicts() == expected
    assert pq.read_table("trigrams.parquet").to_pylist() == expected


@pytest.mark.parametrize("documents", [[], [""], ["a b"]])
@pytest.mark.parametrize("order", [1, 3])
def test_corpora_without_ngrams(working_directory, documents, order):
    ngrams = fc.count_ngrams(fc.Corpus.from_documents(documents), order, min_count=2)
    ngrams.save("empty.parquet")
    assert len(ngrams.top(by="pmi")) == len(fc.load("empty.parquet").to_arrow(MEASURES)) == 0


def test_extreme_arguments_give_empty_tables(corpus):
    assert fc.count_ngrams(corpus, offsets=(0, 1, 2**60)).total == 0
    assert len(fc.count_ngrams(corpus, 3, min_count=10**30)) == 0


@pytest.mark.parametrize("function", [fc.count_ngrams, fc.stream_ngrams])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give the order"),
        ({"n": 0}, "from 1 to 8, not 0"),
        ({"n": 9}, "from 1 to 8, not 9"),
        ({"n": 2.5}, "must be an integer"),
        ({"n": True}, "must be an integer"),
        ({"offsets": (0, 2, 1)}, "strictly increasing"),
        ({"offsets": (0, 0)}, "strictly increasing"),
        ({"offsets": (1, 2)}, "start at 0"),
        ({"offsets": ()}, "1 to 8 offsets"),
        ({"offsets": range(10**12)}, "1 to 8 offsets"),
        ({"offsets": "0,1"}, "sequence of integers"),
        ({"offsets": (0, 2**70)}, r"at most 2\^60"),
        ({"n": 2, "offsets": (0, 1, 2)}, "there are 3 offsets"),
        ({"n": 3, "min_count": -1}, "min_count"),
        ({"n": 3, "memory": 1000}, "counting 3-grams .* raise memory="),
    ],
)
def test_invalid_arguments_are_refused_before_any_work(corpus, function, options, message):
    stages = []
    with pytest.raises(FastcountError, match=message):
        function(corpus, **options, progress=lambda stage, fraction: stages.append(stage))
    assert not stages


def test_pair_measures_are_refused(corpus):
    with pytest.raises(ValueError, match="pmi, local_mi, conditional_probability"):
        fc.stream_ngrams(corpus, 3, measures="apmi")


def test_the_budget_that_an_error_names_is_sufficient(rng):
    corpus = fc.Corpus(rng.integers(0, 2000, 5000))
    with pytest.raises(MemoryError) as refusal:
        fc.stream_ngrams(corpus, 4, memory="10KB")
    budget = str(refusal.value).split("needs ")[1].split()[0]
    streamed = fc.stream_ngrams(corpus, 4, memory=budget).read_all()
    assert streamed.equals(fc.count_ngrams(corpus, 4).to_arrow())


def test_mapped_shards_with_eos(rng, working_directory):
    shards = [rng.integers(0, 6, 200).astype(np.uint16) for _ in range(3)]
    for number, shard in enumerate(shards):
        shard.tofile(f"{number}.bin")
    texts = "".join(map(str, np.concatenate(shards))).split("5")
    expected = ngram_reference.count_tuples([list(map(int, text)) for text in texts], (0, 1, 3))
    ngrams = fc.count_ngrams(fc.read("*.bin", dtype="uint16", eos=5), offsets=(0, 1, 3))
    assert index_rows(ngrams.to_arrow(), 3) == {key: (count,) for key, count in expected.items()}


def test_progress_reaches_one_and_can_interrupt(rng, small_chunks):
    corpus = fc.Corpus(rng.zipf(1.5, 500) % 20)
    fractions = []
    fc.count_ngrams(corpus, 3, progress=lambda stage, fraction: fractions.append(fraction))
    assert fractions == sorted(fractions)
    assert fractions[-2] == pytest.approx(1)

    def interrupt(stage, fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fc.count_ngrams(corpus, 3, progress=interrupt)


def test_a_partly_read_stream_frees_its_buffer(rng):
    corpus = fc.Corpus(rng.integers(0, 1000, 200_000))
    allocated_bytes = pa.total_allocated_bytes()
    with fc.stream_ngrams(corpus, 3, memory="4MB") as reader:
        reader.read_next_batch()
    del reader
    wait_until(lambda: pa.total_allocated_bytes() <= allocated_bytes, "the buffer is freed")
