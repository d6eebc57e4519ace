"""Documents in memory: data frames, Arrow data, records and lists of IDs."""

from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fastcount as fc
from support import writers
from support.reference import decode_documents

TEXTS = ["Red fox", None, "a dog"]
EXPECTED = [["red", "fox"], [], ["a", "dog"]]
COLUMNS = {"label": [0, 1, 2], "body": TEXTS}


def convert_documents(documents, /, **options):
    return decode_documents(fc.Corpus.from_documents(documents, **options))


@pytest.mark.parametrize(
    "documents",
    [
        TEXTS,
        np.array(TEXTS, object),
        pd.Series(TEXTS),
        pd.Series(["Red fox", np.nan, ["a", "dog"]]),
        pd.Series(["Red fox", pd.NA, "a dog"], dtype="category"),
        ["Red fox", pd.NA, "a dog"],
        pd.DataFrame(COLUMNS, index=["x", "y", "z"]),
        pd.DataFrame({"Text": TEXTS, "mixed": [1, "a", {}]}),
        pl.Series(TEXTS),
        pl.Series(TEXTS, dtype=pl.Categorical),
        pl.DataFrame(COLUMNS),
        pl.Series([["red", "fox"], None, ["a", "dog"]]),
        pa.array(["skipped", *TEXTS])[1:],
        pa.chunked_array([TEXTS[:1], TEXTS[1:]]),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
        pa.table(COLUMNS).to_pylist(),
    ],
    ids=lambda documents: type(documents).__module__.partition(".")[0],
)
def test_containers_of_text(documents):
    assert convert_documents(documents) == EXPECTED


def test_streams_that_can_be_read_once():
    assert convert_documents(pa.table(COLUMNS).to_reader()) == EXPECTED
    assert convert_documents(duckdb.sql("select 'Red fox' as text, 0 as label")) == EXPECTED[:1]
    assert convert_documents(iter(pa.table(COLUMNS).to_pylist())) == EXPECTED


@pytest.mark.parametrize(
    "create", [pd.DataFrame, pl.DataFrame, pa.table, lambda columns: pa.table(columns).to_pylist()]
)
def test_column_is_chosen_as_for_files(create):
    table = create({"title": ["x", "y", "z"], **COLUMNS})
    assert convert_documents(table, column="BODY") == EXPECTED
    with pytest.raises(ValueError, match="choose one of 'title', 'body' with"):
        fc.Corpus.from_documents(table)


def test_mapping_needs_a_column():
    with pytest.raises(TypeError, match=r"pass its \.values\(\)"):
        fc.Corpus.from_documents({"first": "red fox"})
    assert convert_documents(COLUMNS, column="body") == EXPECTED


@pytest.mark.parametrize(
    "documents",
    [Path("a.txt"), 3, pl.Series([1]), pd.Series([1]), ["a", {"b": "c"}], [pd.DataFrame(COLUMNS)]],
    ids=lambda documents: type(documents).__name__,
)
def test_other_objects_are_refused(documents):
    with pytest.raises(TypeError):
        fc.Corpus.from_documents(documents)


def test_inapplicable_arguments():
    for documents in (TEXTS, pd.Series(TEXTS)):
        with pytest.raises(ValueError, match="column= applies to tables"):
            fc.Corpus.from_documents(documents, column="text")
    with pytest.raises(ValueError, match="holds token IDs"):
        fc.Corpus.from_documents(writers.build_padded_table(), tokenizer="whitespace")


def test_sentences():
    texts = ["Red fox. A dog."]
    for documents in (texts, pa.array(texts)):
        corpus = fc.Corpus.from_documents(documents, documents="sentence")
        assert decode_documents(corpus) == [["red", "fox"], ["a", "dog"]]


def test_table_of_token_ids():
    table = writers.build_padded_table()
    assert convert_documents(table) == convert_documents(table.to_pandas()) == writers.DOCUMENTS


ID_LISTS = [[1, 2, 3], [], [4, 5]]


@pytest.mark.parametrize(
    "documents",
    [
        ID_LISTS,
        (np.uint64([1, 2, 3]), None, range(4, 6)),
        np.array(ID_LISTS, object),
        pd.Series(ID_LISTS),
        pl.Series(ID_LISTS),
        pa.array([[9], [1, 2, 3], None, [4, 5]])[1:],
        pa.chunked_array([ID_LISTS[:1], ID_LISTS[1:]]),
    ],
    ids=lambda documents: type(documents).__name__,
)
def test_lists_of_ids_are_documents(documents):
    assert decode_documents(fc.Corpus(documents)) == ID_LISTS


@pytest.mark.parametrize("documents", [[[1], 2], [[1], [1.5]], [[1], ["a"]], [[1], [[2], [3, 4]]]])
def test_lists_must_have_only_ids(documents):
    with pytest.raises(TypeError):
        fc.Corpus(documents)
