import itertools
import pickle

import pyarrow as pa
import pytest
lazy import duckdb
lazy import polars as pl

import fastcount as fc
from support import reference
from support.reference import to_count_dict


@pytest.fixture(scope="module")
def corpus():
    return reference.generate_text_corpus()


def test_unknown_measure(corpus):
    with pytest.raises(ValueError, match=r"unknown measure 'pmii'.*npmi"):
        fc.count(corpus).to_arrow(["pmii"])


def test_export_shares_read_only_buffers(corpus):
    pairs = fc.count(corpus)
    words, ids = pairs.to_arrow(), pairs.to_arrow(decode=False)
    assert words.schema.types == [pa.dictionary(pa.int32(), pa.string())] * 2 + [pa.int64()]
    for a, b in (
        (words["w2"].chunk(0).indices, ids["w2"].chunk(0)),
        (words["count"].chunk(0), ids["count"].chunk(0)),
    ):
        assert a.buffers()[1].address == b.buffers()[1].address
        assert not a.buffers()[1].is_mutable
    assert not pairs.w1_totals.flags.writeable


def test_other_libraries_read_the_stream(corpus, small_chunks):
    pairs = fc.count(corpus, window=2)
    expected = [(*pair, count) for pair, count in to_count_dict(pairs).items()]
    assert pl.DataFrame(pairs).rows() == expected
    assert duckdb.sql("from pairs").fetchall() == expected
    assert list(pa.table(pairs).to_pandas().itertuples(index=False)) == expected
    assert to_count_dict(pickle.loads(pickle.dumps(pairs))) == to_count_dict(pairs)


@pytest.mark.parametrize("weights", [None, "harmonic", "linear"])
def test_sum_equals_counting_both(weights, small_chunks):
    parts = [
        reference.decode_documents(reference.generate_text_corpus(seed, 2, 80, words))
        for seed, words in enumerate([20, 50, 9])
    ]
    tables = [fc.count(fc.Corpus.from_documents(part), window=4, weights=weights) for part in parts]
    both = fc.count(fc.Corpus.from_documents(itertools.chain(*parts)), window=4, weights=weights)
    assert sum(tables).to_arrow("pmi").equals(both.to_arrow("pmi"))
    assert sum(tables).summary() == both.summary()


def test_sum_of_ids_and_of_incompatible_tables(corpus):
    dense, sparse = fc.count(fc.Corpus([0, 1, 0])), fc.count(fc.Corpus([0, 1, 10**9]))
    assert to_count_dict(dense + sparse) == {(0, 1): 2, (1, 0): 1, (1, 10**9): 1}
    with pytest.raises(ValueError, match="only IDs"):
        dense + fc.count(corpus)
    with pytest.raises(ValueError, match="at distance 1 to counts at distance 2"):
        fc.count(corpus, 1) + fc.count(corpus, 2)


def test_counts_grow_past_32_bits():
    power = total = fc.count(fc.Corpus([0, 0]))
    for _ in range(31):
        power += power
        total += power
    assert total[0, 0] == 2**32 - 1
    assert (total + total)[0, 0] == (total + total).summary().pairs == 2**33 - 2


def test_arrow_stream_has_one_dictionary_and_changes_nothing(corpus, small_chunks):
    pairs = fc.count(corpus, window=2)
    expected, count = pairs.to_arrow("apmi"), pairs["w1", "w2"]
    assert expected["w1"].num_chunks > 1
    assert pa.table(pairs)["w1"].num_chunks == 1
    assert pairs.to_arrow("apmi").equals(expected)
    assert pairs["w1", "w2"] == count


@pytest.mark.parametrize("weights", [None, "harmonic"])
def test_columns_equal_the_measure_functions(corpus, weights):
    pairs = fc.count(corpus, [1, 3], weights=weights)
    excluded = fc.measures.SIGNIFICANCE_TESTS if weights else ()
    names = [name for name in fc.measures.MEASURE_NAMES if name not in excluded]
    table = pairs.to_arrow(names, decode=False).to_pydict()
    totals = pairs.w1_totals[table["w1"]], pairs.w2_totals[table["w2"]], pairs.total
    for name in names:
        assert table[name] == getattr(fc.measures, name)(table["count"], *totals).tolist()


def test_only_documented_members_are_public():
    pairs = fc.count(fc.Corpus([0, 1]))
    assert {name for name in dir(pairs) if not name.startswith("_")} == {
        *("lookup", "save", "save_glove", "strategy", "summary", "to_arrow", "to_scipy"),
        *("top", "total", "vocabulary", "w1_totals", "w2_totals"),
    }


def test_notebook_preview_escapes_words():
    tokens = ["<b>bold</b>", "<b>bold</b>", *map(str, range(30))]
    html = fc.count(fc.Corpus.from_documents([tokens]))._repr_html_()
    assert "&lt;b&gt;bold&lt;/b&gt;" in html and "<b>bold" not in html
    assert "first 10 of 31 rows" in html
