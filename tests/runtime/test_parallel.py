import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import fastcount as fc
from fastcount.runtime import parallel
from fastcount.runtime.parallel import ObjectPool, iter_chunk_ranges, parallel_imap, parallel_map
from support import reference
from support.markers import requires_linux
from support.waiting import TIMEOUT_SECONDS


def map_lazily(function, items, threads):
    return list(parallel_imap(function, items, threads))


both_maps = pytest.mark.parametrize("map_items", [parallel_map, map_lazily])


@both_maps
@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("item_count", [0, 1, 2, 100])
def test_results_are_in_order(map_items, threads, item_count):
    assert map_items(str, range(item_count), threads) == list(map(str, range(item_count)))


@both_maps
def test_every_thread_runs_a_task_at_the_same_time(map_items):
    barrier = threading.Barrier(3, timeout=TIMEOUT_SECONDS)

    def get_thread_id(_):
        barrier.wait()
        return threading.get_ident()

    thread_ids = set(map_items(get_thread_id, range(3), 3))
    assert len(thread_ids) == 3
    assert threading.get_ident() in thread_ids


@both_maps
@pytest.mark.parametrize("error_type", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_stops_the_job_and_leaves_no_task_running(map_items, error_type):
    started, finished = [], []

    def fail_on_third_item(item):
        started.append(item)
        try:
            if item == 2:
                raise error_type
        finally:
            finished.append(item)

    with pytest.raises(error_type):
        map_items(fail_on_third_item, range(1_000_000), 3)
    assert sorted(started) == sorted(finished)
    assert len(started) < 1_000_000


@both_maps
def test_nested_jobs_do_not_deadlock(map_items):
    def sum_range(stop):
        return sum(map_items(int, range(stop), 2))

    results = []
    thread = threading.Thread(
        target=lambda: results.extend(map_items(sum_range, range(20), 2)), daemon=True
    )
    thread.start()
    thread.join(TIMEOUT_SECONDS)
    assert results == [sum(range(stop)) for stop in range(20)]


def test_imap_consumes_a_bounded_number_of_items_ahead():
    items = itertools.count()
    results = parallel_imap(str, items, 3)
    assert next(results) == "0"
    results.close()
    assert next(items) <= 3 * parallel.MAX_PENDING_TASKS_PER_THREAD


def test_on_finished_runs_on_the_calling_thread():
    calls = []
    parallel_map(str, range(50), 4, lambda item: calls.append((item, threading.get_ident())))
    assert sorted(calls) == [(item, threading.get_ident()) for item in range(50)]


def test_object_pool_reuses_idle_objects_and_discards_failed_ones():
    pool = ObjectPool(object)
    with pool.borrow() as first, pool.borrow() as second:
        assert first is not second
    with pytest.raises(ZeroDivisionError), pool.borrow() as reused:
        raise ZeroDivisionError
    assert reused is first
    assert pool.idle == [second]


def test_chunk_ranges():
    assert list(iter_chunk_ranges(3, 10, 3)) == [(3, 6), (6, 9), (9, 10)]
    assert list(iter_chunk_ranges(3, 3, 3)) == []


def test_counting_from_several_threads(rng):
    corpus = fc.Corpus(reference.sample_zipf(rng, 200_000, 5000))
    distances = [1, 2] * 4
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda d: fc.count(corpus, d, threads=3).to_arrow(), distances))
    for distance, table in zip(distances, tables, strict=True):
        assert table.equals(fc.count(corpus, distance).to_arrow())


@requires_linux
def test_counting_after_fork(run_python):
    program = """
import multiprocessing, numpy as np, fastcount as fc
def count_total(distance):
    return fc.count(fc.Corpus(np.arange(300_000) % 999), distance, threads=2).total
count_total(1)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(count_total, [1, 2]).get(60))
"""
    assert run_python(program) == "[299999, 299998]\n"
