import bz2
import gzip
import lzma
from compression import zstd
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import fastcount as fc
from fastcount.corpus.corpus import get_store
from fastcount.readers import shards
from fastcount.runtime.mapping import locate_mapped_arrays
from support import writers
from support.reference import to_count_dict
from support.writers import DOCUMENTS, IDS, SEQUENCES, read_content, read_documents, write_files


@pytest.mark.parametrize(
    "write",
    [
        writers.write_megatron,
        partial(writers.write_megatron, 4, "<i4"),
        writers.write_datatrove,
        partial(writers.write_datatrove, "<u4"),
        writers.write_arrow_stream,
        writers.write_parquet,
    ],
)
def test_indexed_layouts(write):
    names = write()
    write_files({"dataset_info.json": "{}", "README.md": "About these shards."})
    for source in (names[0], names[-1], names, ".", "a.*"):
        assert read_documents(source) == DOCUMENTS
    assert read_documents([names[0]] * 2, memory="1KB") == DOCUMENTS * 2


@pytest.mark.parametrize(
    "write",
    [writers.write_npy, writers.write_llmc, partial(writers.write_llmc, 20240801, 7, "<u4")],
)
def test_layouts_with_a_header(write):
    (name,) = write()
    assert read_documents(name) == [IDS.tolist()]
    with pytest.raises(ValueError, match="leave dtype out"):
        fc.read(name, dtype="uint8")
    with pytest.raises(ValueError, match=r"expected \d+ bytes, found \d+"):
        read_content(Path(name).read_bytes()[:-4], name)


def test_megatron_by_its_stem():
    writers.write_megatron()
    assert read_documents("a") == read_documents("*.idx") == DOCUMENTS


@pytest.mark.parametrize(
    ("dtype_code", "dtype", "document_index"),
    [(8, "<u2", None), (9, "<u4", None), (4, "<i4", [0]), (8, "<u2", [])],
)
def test_sequence_is_a_document_without_a_document_index(
    dtype_code, dtype, document_index, run_cli
):
    writers.write_megatron(dtype_code, dtype, document_index)
    assert read_documents("a") == SEQUENCES
    assert "4 documents" in run_cli("count a").stderr


@pytest.mark.parametrize("order", "CF")
def test_rows_of_a_matrix_are_documents(order):
    np.save("a.npy", np.array([[1, 2], [3, 4]], order=order))
    assert read_documents("a.npy") == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    "array", [np.array([1.5]), np.array([{}], object), np.zeros((1, 1, 1), int)]
)
def test_other_arrays_are_refused_unread(array):
    np.save("a.npy", array)
    with pytest.raises(ValueError, match="save integers"):
        fc.read("a.npy")


def test_raw_shards():
    np.uint16([0x8B1F, 8, 9, 3, 5, 65535, 65535, 9]).tofile("0.npy")  # starts as gzip does
    np.uint16([4, 9]).tofile("1.bin")
    write_files({"meta.pkl": b"never opened"})
    assert read_documents(".", dtype="uint16") == [[0x8B1F, 8, 9, 3, 5, 65535, 65535, 9], [4, 9]]
    np.uint16([0x8B1F, 2, 9, 3]).tofile("0.npy")
    counts = to_count_dict(fc.count(fc.read(".", dtype="uint16", eos=9)))
    assert counts == {(3, 4): 1, (0x8B1F, 2): 1}
    with pytest.raises(ValueError, match="give --dtype"):
        fc.read("1.bin")
    with pytest.raises(ValueError, match="4 bytes are not a multiple of 8"):
        fc.read("1.bin", dtype="int64")


@pytest.mark.parametrize(
    ("suffix", "codec"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma), (".zst", zstd), ("", gzip)]
)
def test_compressed_shard(suffix, codec, run_cli):
    name = f"ids.bin{suffix}"
    assert read_content(codec.compress(IDS.astype("<u2")), name, dtype="uint16") == [IDS.tolist()]
    assert "10 tokens" in run_cli(f"count {name} --dtype uint16").stderr
    with pytest.raises(ValueError, match="damaged or truncated"):
        read_content(codec.compress(IDS.astype("<u2"))[:-3], name, dtype="uint16")


def test_compressed_shard_keeps_its_header_or_index():
    writers.write_megatron()
    writers.write_npy()
    for name, expected in (("a.bin", DOCUMENTS), ("a.npy", [IDS.tolist()])):
        assert read_content(gzip.compress(Path(name).read_bytes()), f"{name}.gz") == expected


def test_archive_is_not_read_as_raw_ids():
    np.savez("a.npz", IDS)
    with pytest.raises(ValueError, match="zip archive"):
        fc.read("a.npz", dtype="uint8")


def test_small_shards_are_copied_beyond_the_mapping_limit(monkeypatch):
    documents = [[index] * (index + 1) for index in range(7)]
    for index, document in enumerate(documents):
        np.save(f"{index}.npy", np.array(document, ["u1", "i8"][index % 2]))
    monkeypatch.setattr(shards, "get_mapping_limit", lambda: shards.RESERVED_MAPPINGS + 2)
    monkeypatch.setattr(shards, "MAX_COPIED_SHARD_BYTES", 128 + 16)
    assert read_documents(".") == read_documents(".", memory=16) == documents
    regions = locate_mapped_arrays(get_store(fc.read(".")).segments)
    assert [region.path.name for region in regions if region] == ["3.npy", "5.npy"]
    monkeypatch.setattr(shards, "MAX_COPIED_SHARD_BYTES", 100)
    with pytest.raises(ValueError, match=r"7 shards exceed the limit of 2 .* vm\.max_map_count"):
        fc.read(".")


def test_vocabulary_file():
    np.uint8([1, 0, 2]).tofile("a.bin")
    write_files({"words": "\ufeffnoir\r\ncafé\r\nau lait\r\n"})
    assert read_documents(".", dtype="u1", vocabulary="words") == [["café", "noir", "au lait"]]
    with pytest.raises(ValueError, match=r"position 2 .* vocabulary"):
        fc.count(fc.read("a.bin", dtype="u1", vocabulary=["a", "b"]))


@pytest.mark.hub
def test_files_that_datasets_wrote():
    import datasets

    padded = {
        "input_ids": [[*document, 0] for document in DOCUMENTS],
        "attention_mask": [[1] * len(document) + [0] for document in DOCUMENTS],
    }
    for name, columns in (("padded", padded), ("plain", {"input_ids": DOCUMENTS})):
        dataset = datasets.Dataset.from_dict({"text": ["a", "b", "c"], **columns})
        dataset.save_to_disk(name, num_shards=3)
        dataset.save_to_disk(name, num_shards=2)
        datasets.load_from_disk(name).map(lambda row: row)  # leaves a cache file
        dataset.to_parquet(f"{name}.parquet")
        assert read_documents(name) == read_documents(f"{name}.parquet") == DOCUMENTS
    assert read_documents("plain", column="text") == [["a"], ["b"], ["c"]]
    shuffled = dataset.select([2, 0])
    assert list(fc.Corpus.from_documents(shuffled, column="text").iter_documents()) == [
        ["c"],
        ["a"],
    ]
    datasets.DatasetDict(train=dataset, test=dataset).save_to_disk("splits")
    datasets.DatasetDict(train=dataset).save_to_disk("splits")
    assert read_documents("splits") == DOCUMENTS
