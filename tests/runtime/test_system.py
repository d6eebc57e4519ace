import pytest

from fastcount.runtime import system

CGROUP_LAYOUTS = {
    "limit on an ancestor": (
        "0::/a/b",
        {"a/b/memory.max": "max", "a/memory.max": "1000", "a/memory.stat": "file 500\nanon 300"},
    ),
    "version 1": (
        "4:memory:/docker/x",
        {"memory/memory.limit_in_bytes": "1000", "memory/memory.stat": "total_rss 300"},
    ),
    "memory.high": (
        "0::/a",
        {"a/memory.max": "max", "a/memory.high": "1000", "a/memory.stat": "anon 300"},
    ),
    "shared memory": (
        "0::/a",
        {"a/memory.max": "1000", "a/memory.stat": "anon 100\nfile 600\nshmem 200"},
    ),
    "shared memory in version 1": (
        "4:memory:/",
        {
            "memory/memory.limit_in_bytes": "1000",
            "memory/memory.stat": "total_rss 100\ntotal_shmem 200",
        },
    ),
}


@pytest.mark.parametrize(("membership", "contents"), CGROUP_LAYOUTS.values(), ids=CGROUP_LAYOUTS)
def test_free_memory_under_cgroup_limits(membership, contents, tmp_path, monkeypatch):
    for name, text in {"membership": membership, **contents}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(system, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(system, "CGROUP_MEMBERSHIP_FILE", tmp_path / "membership")
    assert list(system.iter_cgroup_free_memory()) == [700]
