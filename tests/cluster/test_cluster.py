import os
import shutil
from pathlib import Path

import distributed
import numpy as np
import pyarrow.parquet as pq
import pytest

import fastcount as fc
from fastcount import cluster
from support import reference
from support.reference import to_count_dict

FIXTURES = Path(__file__).parents[1] / "fixtures"
NGRAM_MEASURES = ["pmi", "conditional_probability"]


@pytest.fixture(scope="module")
def client():
    with cluster.connect("local") as connected:
        yield connected


@pytest.fixture
def shards(working_directory, rng):
    for number in range(3):
        reference.sample_zipf(rng, 500 + number, 40).astype("u2").tofile(f"{number}.bin")
    return fc.read("*.bin", dtype="uint16", eos=39)


def test_a_local_cluster_listens_on_loopback_only(client):
    addresses = [client.scheduler.address, *client.nthreads()]
    assert all(address.startswith("tcp://127.0.0.1:") for address in addresses)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"distance": [1, 2, -70]}, {"window": 2, "weights": "harmonic", "min_count": 2}]
)
def test_count_equals_one_machine(client, shards, options):
    expected = fc.count(shards, **options).to_arrow("pmi")
    cluster.count(shards, client=client, output="pairs", measures=["pmi"], memory="20KB", **options)
    assert len(os.listdir("pairs")) > 9
    assert fc.load("pairs").to_arrow("pmi").equals(expected)
    assert pq.read_table("pairs").equals(expected)


@pytest.mark.parametrize(
    "options",
    [
        {"n": 1, "min_count": 20},
        pytest.param({"n": 2, "memory": "40KB"}, marks=pytest.mark.slow),
        pytest.param({"n": 4, "min_count": 2, "memory": "40KB"}, marks=pytest.mark.slow),
        {"n": 3, "min_count": 2},
        {"offsets": (0, 1, 3, 70)},
        pytest.param({"offsets": (0, 1, 2**60)}, marks=pytest.mark.slow),
    ],
)
def test_ngrams_equal_one_machine(client, shards, options):
    expected = fc.count_ngrams(shards, **options).to_arrow(NGRAM_MEASURES)
    cluster.count_ngrams(shards, client=client, output="ngrams", measures=NGRAM_MEASURES, **options)
    assert fc.load("ngrams").to_arrow(NGRAM_MEASURES).equals(expected)
    assert pq.read_table("ngrams").select(expected.column_names).equals(expected)


def test_the_ngrams_of_one_first_word_are_divided_among_parts(client, working_directory, rng):
    rows = np.column_stack([np.zeros(300, int), rng.integers(1, 50, (300, 2))])
    cluster.count_ngrams(fc.Corpus(rows), 3, client=client, output="ngrams")
    row_counts = [pq.read_metadata(path).num_rows for path in Path("ngrams").glob("part-*")]
    assert max(row_counts) < sum(row_counts) == len(set(map(tuple, rows.tolist())))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["words", "pruned", "sparse", "empty"])
def test_other_corpora(client, working_directory, kind):
    corpus = reference.generate_text_corpus(document_count=3)
    if kind == "sparse":
        np.save("ids.npy", corpus.to_numpy() ** 5)
        corpus = fc.Corpus(np.load("ids.npy", mmap_mode="r")[7:])
    corpus = {"pruned": corpus.prune(20), "empty": fc.Corpus([])}.get(kind, corpus)
    cluster.count_ngrams(corpus, 3, client=client, output="table")
    assert fc.load("table").to_arrow().equals(fc.count_ngrams(corpus, 3).to_arrow())
    cluster.count(corpus, 2, client=client, output="table")  # replaces the first dataset
    assert to_count_dict(fc.load("table")) == to_count_dict(fc.count(corpus, 2))
    assert set(os.listdir()) <= {"table", "ids.npy"}


@pytest.mark.slow
@pytest.mark.parametrize("edges", ["drop", "pad", "align"])
def test_profile_equals_one_machine(client, shards, edges):
    arguments = shards, [1, -3, 30], "grassberger", edges
    assert cluster.profile(*arguments, client=client, memory="50KB").equals(fc.profile(*arguments))


def test_commands_take_a_scheduler(client, shards, run_cli):
    flags = f"*.bin --dtype uint16 --eos 39 --scheduler {client.scheduler.address}"
    run_cli(f"count {flags} -o pairs")
    run_cli(f"ngrams {flags} --order 3 -o trigrams")
    assert to_count_dict(fc.load("pairs")) == to_count_dict(fc.count(shards))
    assert run_cli("ngrams trigrams --top 3").rows == fc.count_ngrams(shards, 3).top(3).to_pylist()


def test_a_version_1_dataset_opens_and_is_replaceable(client, shards):
    shutil.copytree(FIXTURES / "dataset-v1", "pairs")
    assert len(fc.load("pairs")) == len(pq.read_table("pairs")) > 0
    cluster.count(shards, client=client, output="pairs")
    assert to_count_dict(fc.load("pairs")) == to_count_dict(fc.count(shards))


def test_errors_lose_nothing(client, shards):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("keep")
    with pytest.raises(FileExistsError, match="other files"):
        cluster.count(shards, client=client, output="mine")
    assert Path("mine/notes.txt").read_text() == "keep"
    with pytest.raises(TypeError, match="client must be"):
        cluster.count(shards, client="local", output="pairs")
    np.int32([1] * 500 + [-4]).tofile("bad.bin")
    with pytest.raises(ValueError, match="ID -4 at position 500"):
        cluster.count(fc.read("bad.bin", dtype="int32"), client=client, output="pairs")
    assert not Path("pairs").exists()
    assert not list(Path().glob(".*"))


def change_file(path, change):
    content = path.read_bytes()
    changed = content[:-8] + content[-8:][::-1]
    if change == "replaced":
        Path("new").write_bytes(changed)
        Path("new").replace(path)
    elif change == "deleted":
        path.unlink()
    else:
        path.write_bytes(changed if change == "rewritten" else content[:100])


@pytest.mark.parametrize("change", ["replaced", "rewritten", "truncated", "deleted"])
@pytest.mark.parametrize("name", ["0.bin", "saved.fc"])
def test_a_file_that_changed_before_a_job_is_refused(client, shards, name, change):
    shards.save("saved.fc")
    corpus = shards if name == "0.bin" else fc.read(name)
    change_file(Path(name), change)
    with pytest.raises(OSError, match=f"{name} was modified"):
        cluster.count(corpus, client=client, output="pairs")
    with pytest.raises(OSError, match=f"{name} was modified"):
        cluster.profile(corpus, [1], client=client)
    assert not Path("pairs").exists()


def test_a_replaced_numpy_memmap_is_refused(client, shards):
    corpus = fc.Corpus(np.memmap("0.bin", np.uint16, "r"))
    change_file(Path("0.bin"), "replaced")
    with pytest.raises(OSError, match=r"0\.bin was modified"):
        cluster.count_ngrams(corpus, 3, client=client, output="ngrams")


def test_a_file_that_changes_during_a_job_is_refused(client, shards):
    def replace_shard(stage, fraction):
        if stage == "Counting":
            change_file(Path("1.bin"), "replaced")

    with pytest.raises(OSError, match=r"1\.bin was modified"):
        cluster.count(shards, client=client, output="pairs", progress=replace_shard)
    assert not Path("pairs").exists()


@pytest.mark.slow
def test_a_killed_worker_changes_nothing(client, shards, working_directory):
    class ExitOnce(distributed.WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "executing" and str(key).startswith("add_blocks"):
                try:
                    (working_directory / "exited").touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    client.register_plugin(ExitOnce(), name="exit-once")
    cluster.count(shards, window=2, client=client, output="pairs", memory="40KB")
    assert (working_directory / "exited").exists()
    assert to_count_dict(fc.load("pairs")) == to_count_dict(fc.count(shards, window=2))
