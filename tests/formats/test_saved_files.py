"""Every format version opens, and a damaged file gives the same result or an error."""

import json
import os
import re
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastcount as fc
from fastcount import lm
from fastcount.corpus import corpus_file
from support import reference

pytestmark = pytest.mark.usefixtures("working_directory")

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIXTURE_DOCUMENTS = [["to", "be", "or", "not", "to", "be"]] * 8 + [["café"]]
TRIAL_COUNT = 100


@pytest.mark.parametrize("version", [1, 2])
def test_fixtures_open(version):
    corpus = fc.read(FIXTURES / f"corpus-v{version}.fc")
    assert reference.decode_documents(corpus) == FIXTURE_DOCUMENTS
    assert corpus.describe() == "49 tokens, 5 types, 9 documents (tokenizer: words)"
    pruned = fc.read(FIXTURES / f"pruned-v{version}.fc")
    assert reference.decode_documents(pruned)[0] == ["to", "be", None, "not", "to", "be"]
    expected = fc.count(corpus).to_arrow("pmi").to_pydict()
    for name in (f"pairs-v{version}.parquet", f"pairs-v{version}.arrow", f"dataset-v{version}"):
        pairs = fc.load(FIXTURES / name)
        assert (pairs["to", "be"], pairs.total, pairs.vocabulary) == (16, 40, corpus.vocabulary)
        assert pairs.to_arrow("pmi").to_pydict() == expected
        assert (pairs + fc.count(corpus))["to", "be"] == 32
    expected_scores = json.loads((FIXTURES / f"model-v{version}.json").read_text())
    model = lm.load(FIXTURES / f"model-v{version}.fclm")
    assert model.log_probabilities(corpus)[:6] == pytest.approx(expected_scores)


def test_fixtures_of_other_counting_modes_open():
    trigrams = fc.load(FIXTURES / "trigrams-v2.parquet")
    assert (trigrams["to", "be", "or"], trigrams.total) == (8, 32)
    windows = fc.load(FIXTURES / "windows-v2.parquet")
    assert (windows["to", "be"], windows.total) == (16, 33)


def read_corpus(path):
    corpus = fc.read(path)
    pairs = fc.count(corpus, window=2).to_arrow("pmi")
    return pairs.to_pydict(), corpus.describe(), list(corpus.iter_documents())


def read_table(path):
    table = fc.load(path)
    return table.to_arrow("pmi").to_pydict(), repr(table), list(table.vocabulary), table.total


def read_model(path):
    return lm.load(path).log_probabilities(fc.Corpus.from_documents(FIXTURE_DOCUMENTS)).tolist()


READERS = {
    "corpus-v{}.fc": read_corpus,
    "pruned-v{}.fc": read_corpus,
    "pairs-v{}.parquet": read_table,
    "pairs-v{}.arrow": read_table,
    "dataset-v{}": read_table,
    "model-v{}.fclm": read_model,
}


def iter_outcomes(name, read_file, damage_bytes):
    """Yield the result of each damaged copy of a fixture, or None if it is refused."""
    shutil.copytree(FIXTURES, "copies")
    path = Path("copies", name)
    files = sorted(path.iterdir()) if path.is_dir() else [path]

    def replace_file(file, content):
        file.unlink()  # an earlier trial may still have it mapped
        file.write_bytes(content)
        os.utime(file, (0, 0))  # mapping waits for a recent modification time to pass

    for trial in range(TRIAL_COUNT):
        file = files[trial % len(files)]
        original = file.read_bytes()
        replace_file(file, damage_bytes(bytearray(original)))
        try:
            yield read_file(path)
        except (ValueError, FileNotFoundError) as error:
            assert name in str(error) or "ID" in str(error)
            yield None
        replace_file(file, original)


@pytest.mark.parametrize("pattern", READERS)
def test_a_flipped_bit_never_changes_the_result(pattern, rng):
    def flip_bit(data):
        data[rng.integers(len(data))] ^= 1 << int(rng.integers(8))
        return data

    name, read_file = pattern.format(2), READERS[pattern]
    expected = read_file(FIXTURES / name)
    outcomes = list(iter_outcomes(name, read_file, flip_bit))
    assert all(outcome in (None, expected) for outcome in outcomes)
    assert outcomes.count(None) > TRIAL_COUNT // 2


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("pattern", [pattern for pattern in READERS if "dataset" not in pattern])
def test_truncated_or_overwritten_files_raise_only_user_errors(pattern, version, rng):
    def damage_bytes(data):
        if rng.random() < 0.2:
            return data[: rng.integers(9, len(data))]
        for position in rng.integers(0, min(len(data), rng.choice([64, 700, 10**9])), 2):
            data[position] = rng.choice([0, 255, rng.integers(256)])
        return data

    outcomes = list(iter_outcomes(pattern.format(version), READERS[pattern], damage_bytes))
    assert outcomes.count(None) > 10


@pytest.mark.parametrize("pattern", READERS)
def test_another_kind_of_file_is_named_in_the_error(pattern):
    name = pattern.format(2)
    for read_file in set(READERS.values()) - {READERS[pattern]}:
        with pytest.raises((ValueError, IsADirectoryError), match=re.escape(name)):
            read_file(FIXTURES / name)


@pytest.mark.parametrize("pattern", ["corpus-v{}.fc", "pairs-v{}.parquet", "pairs-v{}.arrow"])
def test_a_later_version_asks_for_an_upgrade(pattern):
    name = pattern.format(2)
    Path(name).write_bytes((FIXTURES / name).read_bytes().replace(b'"version": 2', b'"version": 9'))
    with pytest.raises(ValueError, match=r"version 9.*upgrade"):
        READERS[pattern](name)


@pytest.mark.parametrize("value", [None, -1, "x", [[]], {"a": 1}, 1e400, 10**30])
def test_invalid_header_fields_are_user_errors(value):
    """The files have valid checksums, or none, so the fields reach their validation."""
    header, arrays = corpus_file.FORMAT.read(FIXTURES / "pruned-v2.fc")
    del header["arrays"]
    table = pa.ipc.open_file(FIXTURES / "pairs-v1.arrow").read_all()
    table_header = json.loads(table.schema.metadata[b"fastcount"])
    refused_fields = set()
    for field in header:
        corpus_file.FORMAT.write("a.fc", header | {field: value}, arrays)
        os.utime("a.fc", (0, 0))
        try:
            read_corpus("a.fc")
        except ValueError:
            refused_fields.add(f"corpus {field}")
    for field in table_header:
        metadata = table.schema.metadata | {b"fastcount": json.dumps(table_header | {field: value})}
        pq.write_table(table.replace_schema_metadata(metadata), "a.parquet")
        try:
            read_table("a.parquet")
        except ValueError:
            refused_fields.add(f"table {field}")
    assert refused_fields >= {"corpus codes", "table codes", "table total", "table distances"}
