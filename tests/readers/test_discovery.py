"""Which files of a directory, a glob or a list are read."""

import json
import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastcount as fc
from fastcount.corpus.corpus import get_store
from support import writers
from support.writers import DOCUMENTS, read_documents, write_files


def list_skipped_files(source, **options):
    return sorted(path.as_posix() for path in fc.read(source, **options).skipped_files)


def test_directories_globs_and_lists():
    hidden = ["books/.git/x", "books/.hidden", "books/Thumbs.db"]
    write_files(
        {name: Path(name).stem[0] for name in ["books/b.txt", "books/a/z [1].txt", *hidden]}
    )
    Path("books/a/loop").symlink_to("..")
    os.mkfifo("books/pipe")
    assert read_documents("books") == [["z"], ["b"]]
    assert read_documents(["books/a/z [1].txt", "books/*.txt"]) == [["z"], ["b"]]
    assert list_skipped_files("books") == ["books/.git", *hidden[1:], "books/pipe"]
    for missing in ("nothing.txt", "books/*.csv"):
        with pytest.raises(FileNotFoundError, match="check the path"):
            fc.read(missing)


@pytest.mark.parametrize("source", ["", [], b"a.txt", 3, pa.table({"text": ["a"]})])
def test_source_must_be_paths(source):
    with pytest.raises((TypeError, ValueError), match=r"no files were given|path"):
        fc.read(source)


@pytest.mark.parametrize(
    "name", ["state.csv", "readme.csv", "license.tsv", "metadata.csv", "license_plates.txt", "z.md"]
)
def test_name_alone_skips_no_file(name, run_cli):
    write_files({"city.csv": "text\na b\n", name: "text\nc d\n"})
    for source in (".", "*"):
        assert read_documents(source)[-1][-2:] == ["c", "d"]
        assert list_skipped_files(source) == []
    assert "2 documents" in run_cli("count .").stderr


def test_state_json_is_data_beside_other_json():
    write_files({"city.json": '{"text": "a"}', "state.json": '{"text": "b"}'})
    assert read_documents(".") == [["a"], ["b"]]


def test_cards_are_text_beside_prose():
    write_files({"README.md": "a", "b.txt": "b", "c.py": "c"})
    assert read_documents(".") == [["a"], ["b"], ["c"]]


def test_text_and_ids_do_not_mix(run_cli):
    write_files({"a.txt": "a b", "b.txt": "c d"})
    np.save("labels.npy", np.uint16([0, 1]))
    for source in (".", "*", ["labels.npy", "b.txt"]):
        with pytest.raises(ValueError, match=r"cannot be one corpus; choose files with a glob"):
            fc.read(source)
    assert "'*.txt'" in run_cli("count .", status=1).stderr
    assert read_documents(".", dtype="uint16") == [[0, 1]]
    assert list_skipped_files(".", dtype="uint16") == ["a.txt", "b.txt"]
    with pytest.raises(ValueError, match="cannot be one corpus"):
        fc.read(["a.txt", "labels.npy"], dtype="uint16")


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n", b"%PDF-1.7", b"\1\0\2\0"])
def test_unreadable_file_beside_text(content):
    write_files({"a.txt": "a b", "cover": content})
    with pytest.raises(ValueError, match=r"cover is .* with a glob"):
        fc.read(".")


def test_raw_shards_with_different_suffixes(run_cli):
    write_files({"a.bin": b"\1\2", "b.dat": b"\3\4", "c/x.000": b"\5", "c/x.001": b"\6"})
    assert read_documents(["a.bin", "b.dat"], dtype="u1") == [[1, 2], [3, 4]]
    assert read_documents("c", dtype="u1") == [[5], [6]]
    with pytest.raises(ValueError, match=r"cannot tell whether b\.dat holds token IDs"):
        fc.read("?.*", dtype="u1")
    assert "4 tokens" in run_cli("count a.bin b.dat --dtype uint8").stderr


@pytest.mark.parametrize(
    "cache",
    [
        "a/cache/GPTDataset_indices/1f-GPTDataset-train-document_index.npy",
        "a/cache/GPTDataset_indices/1f-GPTDataset-train-shuffle_index.npy",
        "a_train_indexmap_10ns_2048sl_1234s_sample_idx.npy",
        "index-cache/1f_doc_idx.npy",
    ],
)
def test_megatron_caches(cache, run_cli):
    writers.write_megatron()
    description = "a/cache/GPTDataset_indices/1f-GPTDataset-train-description.txt"
    write_files({cache: b"", description: "{}"})
    np.save(cache, np.arange(7))
    assert read_documents("a") == read_documents(".") == DOCUMENTS
    assert list_skipped_files(".") == sorted([cache, description, "a.idx"])
    assert read_documents(cache) == [list(range(7))]
    assert "10 tokens" in run_cli("count .").stderr


def test_olmo_masks_and_metadata(run_cli):
    np.uint32([7, 8]).tofile("token_ids_part_0000.npy")
    companions = {
        "labels_mask_part_0000.npy": b"\1\0\0\0",
        "token_ids_part_0000.csv.gz": b"",
        "dataset_statistics.json": "{}",
        "tokenizer/tokenizer.model": b"\0",
    }
    write_files(companions)
    for source in (".", "*.npy", sorted(Path().glob("*.npy"))):
        assert read_documents(source, dtype="uint32") == [[7, 8]]
    assert list_skipped_files(".", dtype="uint32") == sorted(companions)
    assert "2 tokens" in run_cli("count . --dtype uint32").stderr


def test_datatrove_and_fairseq_companions():
    writers.write_datatrove()
    writers.write_megatron()
    names = ["a.ds.metadata", "a.ds.loss", "merged.metadata", "dict.en.txt", "preprocess.log"]
    write_files(dict.fromkeys(names, "x"))
    assert read_documents(".") == DOCUMENTS * 2


def test_datasets_manifest(run_cli):
    stale = ["data-00000-of-00002.arrow", "data-00001-of-00002.arrow", "cache-1f.arrow"]
    current = "data-00000-of-00001.arrow"
    for name in (*stale, current):
        writers.write_arrow_stream(name)
    state = json.dumps({"_data_files": [{"filename": current}]})
    write_files({"state.json": state, "dataset_info.json": "{}"})
    for source in (".", "*.arrow", sorted(os.listdir()), "*-of-00001.arrow"):
        assert read_documents(source) == DOCUMENTS
    assert read_documents([stale[0], current]) == read_documents("*2.arrow") == DOCUMENTS * 2
    assert "3 documents" in run_cli("count .").stderr
    os.remove(current)
    with pytest.raises(FileNotFoundError, match=rf"state\.json lists {current}"):
        fc.read(".")


def test_dask_manifest(run_cli):
    table, collected = pa.table({"text": ["a b"]}), []
    for name in ("part.0.parquet", "part.1.parquet"):
        pq.write_table(table, name, metadata_collector=collected)
    collected[0].set_file_path("part.0.parquet")
    pq.write_metadata(table.schema, "_metadata", metadata_collector=collected[:1])
    pq.write_metadata(table.schema, "_common_metadata")
    assert read_documents(".") == [["a", "b"]]
    assert list_skipped_files(".") == ["_common_metadata", "_metadata", "part.1.parquet"]
    assert "1 document" in run_cli("count .").stderr


def test_cards_and_scripts_beside_tables(run_cli):
    names = ["CITATION.cff", "LICENSE", "README_zh.md", "data/_SUCCESS", "eval.yaml", "loader.py"]
    write_files(dict.fromkeys(names, "not data"))
    pq.write_table(pa.table({"text": ["a b"]}), "data/train.parquet")
    assert read_documents(".") == read_documents("**") == [["a", "b"]]
    assert list_skipped_files(".") == names
    assert read_documents(["LICENSE", "data"]) == [["not", "data"], ["a", "b"]]
    message = run_cli("count .").stderr
    assert "1 document" in message
    assert "6 files" in message


@pytest.mark.parametrize("backup", ["a.txt~", "#a.txt#", "a.txt.bak", "a.bak", "a.txt.~2~"])
def test_backup_is_skipped_only_beside_its_original(backup, run_cli):
    write_files({"a.txt": "new text", backup: "old"})
    assert read_documents(".") == read_documents("*") == [["new", "text"]]
    assert read_documents(["a.txt", backup]) == [["new", "text"], ["old"]]
    assert "1 document" in run_cli("count .").stderr
    os.remove("a.txt")
    assert read_documents(".") == [["old"]]


def test_each_token_has_its_source_file():
    write_files({"a.txt": "a\n\nb c\n", "b.txt": "", "c.csv": "text\nd\ne\n"})
    store = get_store(fc.read(".", documents="line"))
    assert store.find_sources(np.arange(5)).to_pylist() == ["a.txt"] * 3 + ["c.csv"] * 2
    write_files({"0.bin": b"\1", "1.bin": b"", "2.bin": b"\2\3"})
    store = get_store(fc.read("*.bin", dtype="u1"))
    assert store.find_sources(np.arange(3)).to_pylist() == ["0.bin", "2.bin", "2.bin"]
