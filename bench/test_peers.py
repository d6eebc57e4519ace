"""pytest-benchmark against the peers: `pytest bench --benchmark-group-by=param:case`."""

import pytest

import corpora
import peers
from fastcount.runtime.instrumentation import compute_fingerprint
from workloads import CORE_WORKLOADS, fingerprint_table


@pytest.fixture(scope="module", params=CORE_WORKLOADS, ids=lambda workload: workload.label)
def case(request):
    """A workload, its tokens, and the fingerprint of NumPy's result."""
    workload = request.param
    try:
        tokens = workload.load_tokens()
    except corpora.MissingInputError as error:
        pytest.skip(str(error))
    return workload, tokens, compute_fingerprint([workload.run_peer("NumPy", tokens)])


@pytest.mark.parametrize("strategy", ["auto", "hash", "rows", "tiles", "sort"])
def test_fastcount(benchmark, case, strategy):
    workload, tokens, expected = case
    table = benchmark(workload.run_fastcount, tokens, strategy=strategy)
    assert fingerprint_table(table) == expected


@pytest.mark.parametrize("peer", peers.COUNTERS)
def test_peer(benchmark, case, peer):
    workload, tokens, expected = case
    if not workload.supports_peer(peer, tokens):
        pytest.skip(f"{peer} is too slow for an input this large")
    columns = benchmark.pedantic(workload.run_peer, (peer, tokens), rounds=3)
    assert compute_fingerprint([columns]) == expected
