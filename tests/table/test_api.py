import gc
import weakref
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
lazy import polars as pl

import fastcount as fc
from fastcount.table.streams import get_unread_exporter
from support import reference
from support.reference import to_count_dict


@pytest.fixture(scope="module")
def corpus():
    return reference.generate_text_corpus()


def test_stream_by_distance(corpus):
    w1 = ["w1", "w2"]
    table = fc.stream(corpus, [-1, 2], w1=iter(w1), measures="pmi", by_distance=True).read_all()
    for distance in (-1, 2):
        part = table.filter(pa.array(table["distance"].to_numpy() == distance))
        expected = fc.count(corpus, distance, w1=w1).to_arrow("pmi")
        assert part.drop_columns("distance").equals(expected)


@pytest.mark.parametrize("batch_count", [0, 1])
@pytest.mark.parametrize("open_stream", [fc.stream, fc.stream_ngrams])
def test_partly_read_stream_is_freed(open_stream, batch_count, corpus, small_chunks):
    with open_stream(corpus, 2, threads=2) as reader:
        source_reference = weakref.ref(get_unread_exporter(reader).source)
        for _ in range(batch_count):
            assert len(reader.read_next_batch())
    reader_reference = weakref.ref(reader)
    del reader
    gc.collect()
    assert reader_reference() is None and source_reference() is None


def test_only_an_unread_stream_is_written_as_a_table(corpus, working_directory, small_chunks):
    fc.write(fc.stream(corpus), "whole.parquet")
    assert fc.load("whole.parquet").to_arrow().equals(fc.count(corpus).to_arrow())
    reader = fc.stream(corpus)
    skipped_count = len(reader.read_next_batch())
    fc.write(reader, "rest.parquet")
    assert len(pq.read_table("rest.parquet")) == len(fc.count(corpus)) - skipped_count


RESULT_FACTORIES = {
    "pairs": fc.count,
    "top": lambda corpus: fc.count(corpus).top(),
    "derived table": lambda corpus: fc.count(corpus).top().sort_by("count").select([0])[:2],
    "lookup": lambda corpus: fc.count(corpus).lookup("to", "be"),
    "arrow": lambda corpus: fc.count(corpus).to_arrow(),
    "summary": lambda corpus: fc.count(corpus).summary(),
    "sum": lambda corpus: (fc.count(corpus) + fc.count(corpus)).top(),
    "stream": fc.stream,
    "read stream": lambda corpus: fc.stream(corpus).read_all(),
    "stream by distance": lambda corpus: fc.stream(corpus, by_distance=True),
    "pruned": lambda corpus: fc.count(corpus.prune(stopwords=["or"]).split()[0]).top(),
    "ngrams": lambda corpus: fc.count_ngrams(corpus, 3).top(),
    "windows": lambda corpus: fc.count_window_pairs(corpus, 3).top(),
    "ngram entropy": lambda corpus: fc.compute_ngram_entropy(corpus, 2),
    "profile": lambda corpus: fc.profile(corpus, [1, 2]),
    "cross entropy": lambda corpus: fc.cross_entropy(*corpus.split(), [1]),
    "triggers": fc.triggers,
    "trigger decay": lambda corpus: fc.trigger_decay(corpus, "to", "be"),
    "phrases": fc.find_phrases,
    "collocates": lambda corpus: fc.find_collocates(corpus, "be"),
    "concordance": lambda corpus: fc.build_concordance(corpus, "be"),
    "coherence": lambda corpus: fc.compute_coherence(corpus, [["to", "be"]]),
    "contributions": lambda corpus: fc.lm.train(corpus, maxent=False).contributions(corpus),
}


@pytest.mark.parametrize("name", RESULT_FACTORIES)
def test_write_refuses_to_overwrite_an_input(name, working_directory):
    text = "to be or not to be " * 20
    Path("book.txt").write_text(text)
    result = RESULT_FACTORIES[name](fc.read("book.txt"))
    with pytest.raises(ValueError, match="is also an input"):
        fc.write(result, working_directory / "book.txt")
    assert Path("book.txt").read_text() == text
    fc.write(result, "result.arrow")
    assert b"fastcount.inputs" not in Path("result.arrow").read_bytes()


def test_write_replaces_a_file_that_only_another_result_came_from(corpus, working_directory):
    Path("a.txt").write_text("red fox")
    fc.count(fc.read("a.txt")).top()
    fc.write(fc.count(corpus).top(), "a.txt")
    assert Path("a.txt").read_text().startswith("w1\tw2")


@pytest.mark.parametrize("function", [fc.print_table, lambda result: fc.write(result, "a.csv")])
def test_result_must_be_a_table(function, working_directory):
    with pytest.raises(TypeError, match="a list; give a result"):
        function([1, 2])


def test_print_table(corpus, capsys):
    pairs = fc.count(corpus, window=3)
    fc.print_table(pairs.top(50, by="count"))
    header, _, *rows = map(str.split, capsys.readouterr().out.splitlines())
    assert header == ["w1", "w2", "count"]
    assert [tuple(row[:2]) for row in rows] == list(to_count_dict(pairs.top(50, by="count")))
    outputs = set()
    for result in (pairs, pairs.to_arrow(), fc.stream(corpus, window=3), pl.DataFrame(pairs)):
        fc.print_table(result)
        outputs.add(capsys.readouterr().out)
    (output,) = outputs
    assert f"first 40 of {len(pairs):,} rows" in output
    fc.print_table(pairs.summary())
    assert "mi_excess" in capsys.readouterr().out


def test_subword_tokens_are_displayed_readably_and_stored_exactly(capsys):
    corpus = fc.Corpus([0, 1, 0, 1], vocabulary=["\u0120caf\u00c3\u00a9", "\u0120noir"])
    pairs = fc.count(corpus)
    for result in (pairs, pairs.top(1), pairs.to_arrow(), fc.stream(corpus)):
        fc.print_table(result)
        assert "␣café" in capsys.readouterr().out
    assert "␣café" in pairs._repr_html_()
    assert pairs.top(1)["w1"].to_pylist() == ["\u0120caf\u00c3\u00a9"]
