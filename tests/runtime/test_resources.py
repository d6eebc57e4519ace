"""`memory=` and `progress=`, through the public jobs."""

import numpy as np
import pytest

import fastcount as fc
from fastcount.runtime.resources import Resources, parse_size
from support import reference
from support.markers import requires_linux, requires_unsanitized_build


@pytest.mark.parametrize(
    ("size", "expected"),
    [("512MB", 512e6), ("1.5 gb", 1.5e9), ("2GiB", 2**31), ("64k", 64e3), (100, 100), (1e9, 1e9)],
)
def test_parse_size(size, expected):
    assert parse_size(size) == expected


@pytest.mark.parametrize("size", ["much", "-1GB", 0, -5, float("nan"), 10**400])
def test_invalid_size_names_the_argument(size):
    with pytest.raises(ValueError, match="memory"):
        parse_size(size)


def test_error_for_part_of_a_budget_reports_the_total_budget():
    resources = Resources.from_arguments(memory="100MB").take_fraction(0.25)
    with pytest.raises(MemoryError, match="needs 200MB of memory, and the budget is 100MB"):
        resources.raise_memory_error("the job", 50e6)


@pytest.mark.parametrize("strategy", ["auto", "hash", "rows", "sort"])
@pytest.mark.parametrize("weights", [None, "harmonic"])
@pytest.mark.parametrize("memory", ["24KB", "100KB", "1MB"])
def test_small_budgets_give_the_same_table(strategy, weights, memory):
    corpus = reference.generate_text_corpus()
    expected = fc.count(corpus, window=3, weights=weights).to_arrow("pmi")
    options = {"window": 3, "weights": weights, "strategy": strategy, "memory": memory}
    assert fc.count(corpus, **options).to_arrow("pmi").equals(expected)
    assert fc.stream(corpus, measures=["pmi"], **options).read_all().equals(expected)


def test_small_budgets_give_the_same_analyses():
    corpus = reference.generate_text_corpus()
    assert fc.profile(corpus, [1, 9], memory="24KB").equals(fc.profile(corpus, [1, 9]))
    assert fc.triggers(corpus, memory="40KB").equals(fc.triggers(corpus))


@pytest.mark.parametrize("job_name", ["count", "stream", "profile", "triggers"])
def test_the_budget_in_a_memory_error_is_sufficient(job_name, rng):
    job, corpus = getattr(fc, job_name), fc.Corpus(reference.sample_zipf(rng, 50_000, 20_000))
    with pytest.raises(MemoryError, match="raise memory=") as error:
        job(corpus, 2, memory="100KB")
    required_budget = str(error.value).split("needs ")[1].split()[0]
    assert job(corpus, 2, memory=required_budget) is not None


def test_progress_increases_to_one(small_chunks):
    fractions = []
    fc.count(
        reference.generate_text_corpus(),
        strategy="rows",
        progress=lambda stage, fraction: fractions.append(fraction),
    )
    assert fractions == sorted(fractions)
    assert len(fractions) > 10
    assert fractions[-2:] == pytest.approx([1, 1])


@pytest.fixture(scope="module")
def large_shard(tmp_path_factory):
    path = tmp_path_factory.mktemp("shard") / "ids.bin"
    reference.sample_zipf(np.random.default_rng(0), 10**7, 50_000).astype("u2").tofile(path)
    return path


@pytest.mark.slow
@requires_linux
@requires_unsanitized_build
@pytest.mark.parametrize(
    ("statement", "max_bytes"),
    [
        ("for _ in fc.stream(corpus, window=3, measures=['apmi'], memory='100MB'): pass", 125e6),
        ("for _ in fc.stream_ngrams(corpus, 4, memory='100MB'): pass", 125e6),
        ("fc.write(fc.stream(corpus, 1, measures='pmi', memory='100MB'), 'a.parquet')", 140e6),
        ("fc.profile(corpus, [1, 2, 3, 4], memory='100MB')", 125e6),
        ("fc.triggers(corpus, history=10, memory='100MB')", 125e6),
        ("fc.count(fc.Corpus([1, 2, 3]), memory='256GB')", 20e6),
        ("fc.count(fc.Corpus([0, 2_000_000_000, 0])).top()", 20e6),
    ],
)
def test_peak_memory_is_within_the_budget(statement, max_bytes, large_shard, run_python):
    program = f"""
import fastcount as fc
from fastcount.runtime.instrumentation import PeakMemory
corpus = fc.read({str(large_shard)!r}, dtype="uint16")
with PeakMemory() as peak:
    {statement}
print(peak.bytes)
"""
    assert int(run_python(program)) < max_bytes
