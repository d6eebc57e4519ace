import os

import numpy as np
import pytest

import fastcount as fc
from fastcount.runtime.mapping import locate_mapped_arrays, map_bytes, validate_mapped_files
from support import reference
from support.markers import requires_linux, requires_unsanitized_build
from support.reference import to_count_dict

pytestmark = requires_linux


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data").write_bytes(b"original")
    return tmp_path / "data"


def test_views_are_located_in_their_file(path):
    arrays = [map_bytes(path)[3:], np.memmap(path, "u1", "r", offset=2)[1:], np.zeros(3)]
    *regions, in_memory = locate_mapped_arrays(arrays)
    assert [region[:2] for region in regions] == [(path, 3)] * 2
    assert in_memory is None


@pytest.mark.parametrize("content", [b"modified", b"", b"original and more"])
def test_a_file_modified_in_place_is_rejected(content, path):
    data = map_bytes(path)
    path.write_bytes(content)
    with pytest.raises(OSError, match="data was modified after it was opened"):
        validate_mapped_files([data[2:]])


def test_a_truncated_numpy_memmap_is_rejected(path):
    data = np.memmap(path, "u1", "r")
    os.truncate(path, 3)
    with pytest.raises(OSError, match="was modified"):
        validate_mapped_files([data])


def test_a_replaced_file_keeps_its_original_content(path):
    data = map_bytes(path)
    path.unlink()
    path.write_bytes(b"new")
    validate_mapped_files([data])
    assert data.tobytes() == b"original"


def test_many_shards_need_few_file_descriptors(run_python, rng):
    ids = reference.sample_zipf(rng, 4000, 30).astype("u2")
    for index, shard in enumerate(np.split(ids, 100)):
        shard.tofile(f"{index:03}.bin")
    program = """
import resource, fastcount as fc
resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
fc.write(fc.stream(fc.read(".", dtype="u2", eos=29), window=3, memory="24KB"), "pairs.arrow")
"""
    run_python(program)
    expected = fc.count(fc.Corpus(ids, eos=29), window=3)
    assert to_count_dict(fc.load("pairs.arrow")) == to_count_dict(expected)


@pytest.mark.slow
@requires_unsanitized_build
@pytest.mark.parametrize("strategy", ["dense", "hash"])
def test_more_than_2_to_the_32_tokens(strategy, working_directory):
    length = 2**32 + 1000
    with open("zeros.bin", "wb") as file:
        file.seek(length - 2)
        file.write(b"\1\2")
    pairs = fc.count(fc.read("zeros.bin", dtype="uint8"), strategy=strategy, memory="64MB")
    assert to_count_dict(pairs) == {(0, 0): length - 3, (0, 1): 1, (1, 2): 1}
