"""Measurement of time and peak memory, and a fingerprint for comparing tables."""

import gc
import threading
import time
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np
import pyarrow as pa

from fastcount.runtime import system
from fastcount.runtime.arrays import Array
from fastcount.runtime.parallel import iter_chunk_ranges

SAMPLING_INTERVAL_SECONDS = 0.001
MAX_RUN_COUNT = 200
FINGERPRINT_CHUNK_ROWS = 1 << 16
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def measure_best_seconds(
    job: Callable[[], object], repeats: int = 3, min_seconds: float = 0.2
) -> float:
    """Return the minimum time of `repeats` runs, or of as many as fill `min_seconds`."""
    durations: list[float] = []
    while len(durations) < repeats or (
        sum(durations) < min_seconds and len(durations) < MAX_RUN_COUNT
    ):
        start_time = time.perf_counter()
        result = job()
        durations.append(time.perf_counter() - start_time)
        del result
    return min(durations)


class PeakMemory:
    """A context that samples the peak anonymous memory above its initial level.

    `bytes` is None on systems other than Linux, which do not report it.
    """

    bytes: int | None = None

    def __enter__(self) -> Self:
        gc.collect()
        # Memory that an allocator retains would be reused without being observed.
        pa.default_memory_pool().release_unused()
        pa.system_memory_pool().release_unused()
        self._initial_bytes = self._peak_bytes = system.get_anonymous_memory()
        self._stop_event = threading.Event()
        self._sampler = threading.Thread(target=self._sample_memory, daemon=True)
        self._sampler.start()
        return self

    def _sample_memory(self) -> None:
        while not self._stop_event.wait(SAMPLING_INTERVAL_SECONDS):
            self._peak_bytes = max(self._peak_bytes, system.get_anonymous_memory())

    def __exit__(self, *_: object) -> None:
        self._stop_event.set()
        self._sampler.join()
        if self._initial_bytes:
            self.bytes = max(self._peak_bytes, system.get_anonymous_memory()) - self._initial_bytes


def compute_fingerprint(blocks: Iterable[Iterable[Array]]) -> tuple[int, int]:
    """Return the row count and an order-independent hash of blocks of (*keys, counts) columns."""
    row_count = hash_sum = 0
    for *keys, counts in blocks:
        for start, stop in iter_chunk_ranges(0, len(counts), FINGERPRINT_CHUNK_ROWS):
            columns = [key[start:stop].astype(np.uint64) for key in keys]
            columns.append(counts[start:stop].astype(np.float64).view(np.uint64))
            hashes = np.ones(stop - start, np.uint64)
            columns.append(hashes.copy())  # one more round mixes the high bits of the counts
            for column in columns:
                hashes += column
                hashes *= _HASH_MULTIPLIER
                hashes ^= hashes >> np.uint64(29)
            row_count += stop - start
            hash_sum = (hash_sum + int(hashes.sum())) % 2**64
    return row_count, hash_sum
