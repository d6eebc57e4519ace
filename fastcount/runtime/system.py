"""Facts about this process: its signals, and the CPUs and memory that its cgroups allow."""

import contextlib
import functools
import math
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path

CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP_FILE = Path("/proc/self/cgroup")
FALLBACK_MEMORY_BYTES = 4 << 30
TERMINATION_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
]

# Each limit file, with the fields of memory.stat that the kernel cannot evict to meet that limit.
_MEMORY_LIMIT_FILES = {
    "memory.max": ("anon", "shmem"),
    "memory.high": ("anon", "shmem"),
    "memory.limit_in_bytes": ("total_rss", "total_shmem"),
}


def get_usable_cpu_count() -> int:
    return max(int(min(os.process_cpu_count() or 1, _read_cpu_quota())), 1)


def get_anonymous_memory() -> int:
    """Return the resident bytes of this process that no file backs, or 0 if they are unknown."""
    return 1024 * _read_statistic(Path("/proc/self/status"), "RssAnon:")


def get_available_memory() -> int:
    return _read_available_memory(int(time.monotonic()))


@functools.lru_cache(maxsize=1)
def _read_available_memory(current_second: int) -> int:
    """Cached for a second, because reading these files takes longer than a small count."""
    return min([_read_host_memory(), *iter_cgroup_free_memory()])


def _read_host_memory() -> int:
    if kilobytes := _read_statistic(Path("/proc/meminfo"), "MemAvailable:"):
        return kilobytes * 1024
    if hasattr(os, "sysconf"):
        with contextlib.suppress(ValueError, OSError):
            return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2
    return FALLBACK_MEMORY_BYTES


def iter_cgroup_free_memory() -> Iterator[int]:
    """Yield the bytes left under each memory limit. The page cache counts as free."""
    for cgroup in _iter_cgroups("memory"):
        for limit_file, statistics in _MEMORY_LIMIT_FILES.items():
            limit = _read_fields(cgroup / limit_file)
            if limit and limit[0].isdigit():
                used = sum(_read_statistic(cgroup / "memory.stat", name) for name in statistics)
                yield max(int(limit[0]) - used, 0)


@functools.cache
def _read_cpu_quota() -> float:
    cpu_counts = []
    for cgroup in _iter_cgroups("cpu"):
        fields = _read_fields(cgroup / "cpu.max") or [
            *_read_fields(cgroup / "cpu.cfs_quota_us"),
            *_read_fields(cgroup / "cpu.cfs_period_us"),
        ]
        if len(fields) == 2 and fields[0].isdigit():
            quota, period = map(int, fields)
            cpu_counts.append(math.ceil(quota / period))
    return min(cpu_counts, default=math.inf)


def _iter_cgroups(controller: str) -> Iterator[Path]:
    """Yield this process's cgroups and their ancestors, for cgroup versions 1 and 2."""
    for line in _read_fields(CGROUP_MEMBERSHIP_FILE):
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            root = CGROUP_ROOT / controller if controllers else CGROUP_ROOT
            cgroup = Path(path.lstrip("/"))
            yield from (root / ancestor for ancestor in (cgroup, *cgroup.parents))


def _read_fields(path: Path) -> list[str]:
    try:
        return path.read_text(errors="replace").split()
    except OSError:
        return []


def _read_statistic(path: Path, name: str) -> int:
    fields = _read_fields(path)
    return int(fields[fields.index(name) + 1]) if name in fields else 0
