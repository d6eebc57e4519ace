"""A billion tokens under a memory budget, against DuckDB; and the growth of the language model."""

import subprocess
import tempfile
from typing import NamedTuple

import duckdb
import numpy as np
import pyarrow as pa

import corpora
import fastcount as fc
from fastcount.runtime.instrumentation import PeakMemory
from fastcount.runtime.system import get_usable_cpu_count
from harness import run_in_subprocess, time_call
from manual import format_table, publish

MEMORY = "1GB"
SHARD_COUNT = 10  # of 10^8 tokens each
PEER_TIMEOUT_SECONDS = 45
BATCH_TOKENS = 1 << 18
PROFILE_DISTANCES = [1, 16, 256, 4096]
COUNT_JOBS = {"d=1": [1], "d=1..5": [1, 2, 3, 4, 5]}


class Measurement(NamedTuple):
    result: object
    seconds: float
    peak_megabytes: float


def open_shards(shard_count):
    return fc.read(corpora.get_shard_paths(shard_count), dtype="uint16", eos=corpora.EOS)


def compute_totals(batches):
    """Return the number of rows and the sum of their counts."""
    row_count = total = 0
    for batch in batches:
        row_count += len(batch)
        total += int(batch["count"].to_numpy().sum())
    return row_count, total


def count_with_fastcount(shard_count, distances):
    return compute_totals(fc.stream(open_shards(shard_count), distances, memory=MEMORY))


def profile_with_fastcount(shard_count, distances):
    table = fc.profile(open_shards(shard_count), distances, memory=MEMORY)
    return table["distinct"].to_pylist()


def count_on_cluster(shard_count, distances):
    corpus = open_shards(shard_count)
    with fc.cluster.connect("local") as client, tempfile.TemporaryDirectory() as directory:
        path = fc.cluster.count(corpus, distances, client=client, output=f"{directory}/pairs")
        return len(fc.load(path))


def iter_key_batches(shard_count, max_distance):
    """Yield the packed keys of the pairs at distances 1 to `max_distance`."""
    previous_ids = np.empty(0, np.uint16)
    for path in corpora.get_shard_paths(shard_count):
        shard = np.memmap(path, np.uint16, "r")
        for start in range(0, len(shard), BATCH_TOKENS):
            ids = np.concatenate([previous_ids, shard[start : start + BATCH_TOKENS]])
            is_in_document = is_word = ids != corpora.EOS
            shifted_ids = np.left_shift(ids, 16, dtype=np.uint32)
            for distance in range(1, max_distance + 1):
                is_in_document = is_in_document[:-1] & is_word[distance:]
                unseen = slice(max(len(previous_ids) - distance, 0), None)
                keys = shifted_ids[:-distance] | ids[distance:]
                yield pa.record_batch({"key": keys[unseen][is_in_document[unseen]]})
            previous_ids = ids[-max_distance:]


def count_with_duckdb(shard_count, distances):
    """NumPy packs the keys in batches, and DuckDB groups them. Its result is not sorted."""
    batches = iter_key_batches(shard_count, max(distances))
    keys = pa.RecordBatchReader.from_batches(pa.schema({"key": pa.uint32()}), batches)
    with tempfile.TemporaryDirectory() as spill_directory:
        settings = {
            "memory_limit": MEMORY,
            "temp_directory": spill_directory,
            "preserve_insertion_order": False,
        }
        connection = duckdb.connect(config=settings)
        groups = connection.from_arrow(keys).aggregate("key, count(*) as count")
        return compute_totals(pa.RecordBatchReader.from_stream(groups))


def load_prefix(token_count):
    return corpora.load_words().take_prefix(token_count).to_corpus()


def train_language_model(token_count):
    return len(fc.lm.train(load_prefix(token_count), min_count=3).weights)


def find_triggers(token_count):
    return len(fc.triggers(load_prefix(token_count)))


def measure_job(function_name, *arguments):
    function = globals()[function_name]
    if function in (find_triggers, train_language_model):
        corpora.load_words()  # cached, so that reading is not timed
    with PeakMemory() as peak:
        result, seconds = time_call(lambda: function(*arguments))
    return result, seconds, (peak.bytes or 0) / 1e6


def measure_in_subprocess(function, *arguments, timeout=None):
    with tempfile.TemporaryDirectory() as directory:  # also removes the files of a killed process
        options = {"environment": {"TMPDIR": directory}, "timeout": timeout}
        fields = run_in_subprocess(measure_job, function.__name__, *arguments, **options)
    return Measurement(*fields)


def format_growth(small, large):
    growth = f"{large.seconds / small.seconds:.1f}x"
    return [f"{small.seconds:.2f}", f"{large.seconds:.1f}", growth, f"{large.peak_megabytes:,.0f}"]


def compare_with_duckdb(shard_count, distances, ours):
    try:
        theirs = measure_in_subprocess(
            count_with_duckdb, shard_count, distances, timeout=PEER_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        ratio = int(PEER_TIMEOUT_SECONDS / ours.seconds)
        return f"stopped at {PEER_TIMEOUT_SECONDS} (**over {ratio}x**)"
    assert theirs.result == ours.result
    return f"{theirs.seconds:.1f} (**{theirs.seconds / ours.seconds:.1f}x**)"


def run():
    corpora.get_shard_paths(SHARD_COUNT)
    rows = []
    for label, distances in COUNT_JOBS.items():
        small = measure_in_subprocess(count_with_fastcount, 1, distances)
        large = measure_in_subprocess(count_with_fastcount, SHARD_COUNT, distances)
        duckdb_small = compare_with_duckdb(1, distances, small)
        duckdb_large = compare_with_duckdb(SHARD_COUNT, [1], large) if distances == [1] else ""
        entry_count = f"{large.result[0]:,}"
        rows.append([label, *format_growth(small, large), entry_count, duckdb_small, duckdb_large])
    small = measure_in_subprocess(profile_with_fastcount, 1, PROFILE_DISTANCES)
    large = measure_in_subprocess(profile_with_fastcount, SHARD_COUNT, PROFILE_DISTANCES)
    label = f"Profile at {', '.join(map(str, PROFILE_DISTANCES))}"
    rows.append([label, *format_growth(small, large), "", "", ""])
    header = ["Job", "10^8: s", "10^9: s", "Growth", "Peak MB", "Distinct pairs"]
    header += ["DuckDB, 10^8: s", "DuckDB, 10^9: s"]
    publish("performance.md", "billion", format_table(header, rows))


def run_cluster():
    """Extrapolate a local cluster's time to 10^12 tokens. This section is optional."""
    rows = []
    for label, distances in COUNT_JOBS.items():
        expected = measure_in_subprocess(count_with_fastcount, SHARD_COUNT, distances).result[0]
        cluster = measure_in_subprocess(count_on_cluster, SHARD_COUNT, distances)
        assert cluster.result == expected
        core_hours = 1000 * cluster.seconds * get_usable_cpu_count() / 3600
        rows.append([label, f"{cluster.seconds:.0f}", f"{core_hours:.0f}"])
    header = ["Job", "10^9, measured: s", "10^12, estimated: core-hours"]
    publish("cluster.md", "estimate", format_table(header, rows))


def run_growth():
    """Time triggers and training at two sizes. This section takes minutes, and is optional."""
    jobs = {"`fc.triggers`": find_triggers, "`lm.train`, `min_count=3`": train_language_model}
    rows = []
    for label, function in jobs.items():
        row = [label]
        for token_count in (10**6, 10**7):
            measurement = measure_in_subprocess(function, token_count)
            row += [f"{measurement.seconds:.2f}", f"{measurement.peak_megabytes:,.0f}"]
        rows.append(row)
    header = ["Job", "10^6 tokens: s", "MB", "10^7 tokens: s", "MB"]
    publish("performance.md", "growth", format_table(header, rows))
