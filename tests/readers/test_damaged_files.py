"""A damaged input file gives a clear error or a valid corpus, and never a crash."""

import gzip
from functools import partial
from pathlib import Path

import pytest

import fastcount as fc
from fastcount import lm
from fastcount.runtime.errors import FastcountError
from support import writers
from support.reference import to_count_dict

TRIAL_COUNT = 100


def write_content(name, content):
    writers.write_files({name: content})
    return [name]


CONLLU = "# newdoc\n" + writers.format_conllu_line(1, "Bäume", "Baum", "NOUN") + "\n"
WRITERS = {
    "npy": writers.write_npy,
    "llm.c": writers.write_llmc,
    "megatron": writers.write_megatron,
    "datatrove": writers.write_datatrove,
    "arrow": writers.write_arrow_stream,
    "parquet": writers.write_parquet,
    "gzip": partial(write_content, "a.gz", gzip.compress(b"some words of text " * 9)),
    "csv": partial(write_content, "a.csv", 'id,text\r\n1,"a ""b""\r\nc"\r\n2,é f\r\n' * 3),
    "json": partial(write_content, "a.json", '[{"text": "a\\n b"},\n {"text": "é", "n": [1]}]'),
    "conllu": partial(write_content, "a.conllu", CONLLU * 3),
    "vertical": partial(write_content, "a.vrt", '<doc id="1">\n<s>\né\tN\te\n</s>\n</doc>\n' * 3),
}


def count_and_validate(name):
    pairs = fc.count(fc.read(name), window=2)
    pairs.to_arrow("pmi").validate(full=True)
    assert pairs.total == sum(to_count_dict(pairs).values())


def damage_bytes(original, is_truncated, rng):
    data = bytearray(original)
    if is_truncated:
        return data[: rng.integers(1, len(data))]
    for index in rng.integers(0, min(len(data), rng.choice([64, 700, 10**9])), 2):
        data[index] = rng.choice([0, 255, rng.integers(256)])
    return data


@pytest.mark.parametrize("kind", WRITERS)
def test_truncated_or_overwritten_file(kind, rng, monkeypatch):
    monkeypatch.setattr("fastcount.runtime.mapping.TIMESTAMP_RESOLUTION_NS", 0)
    names = WRITERS[kind]()
    count_and_validate(names[0])
    originals = {name: Path(name).read_bytes() for name in names}
    error_count = 0
    for trial in range(TRIAL_COUNT):
        damaged_name = names[trial % len(names)]
        damaged = damage_bytes(originals[damaged_name], trial % 5 == 0, rng)
        for name, content in (originals | {damaged_name: damaged}).items():
            Path(name).unlink()  # an earlier trial may still have it mapped
            Path(name).write_bytes(content)
        try:
            count_and_validate(names[0])
        except FastcountError as error:
            cause, _, remedy = str(error).partition("; ")
            assert names[0] in cause or cause.startswith("ID "), error
            assert len(remedy.split()) >= 2, error
            error_count += 1
    assert error_count > 10


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("load", [fc.load, lm.load])
def test_input_is_not_a_saved_table_or_model(kind, load):
    name = WRITERS[kind]()[0]
    with pytest.raises(ValueError, match=name):
        load(name)
