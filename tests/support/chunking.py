"""Small units of work for the engine, so that small corpora cross every internal boundary."""

from fastcount.engine import (
    memory_plan,
    partitions,
    row_counter,
    small_tile_counter,
    tasks,
    thread_tables,
    tile_layout,
)

SMALL_LIMITS = [
    (memory_plan, "MIN_SLOTS_PER_THREAD", 4),
    (memory_plan, "MAX_CHUNK_TOKENS", 16),
    (memory_plan, "MAX_BLOCK_ENTRIES", 24),
    (memory_plan, "MAX_BUFFER_SLOTS", 160),
    (partitions, "SCAN_CHUNK_SLOTS", 50),
    (row_counter, "MIN_SLOTS_PER_CODE_AND_GATHERER", 1),
    (tasks, "MAX_TASK_SLOTS", 64),
    (tasks, "MAX_ARENA_ENTRIES", 32),
    (thread_tables, "MIN_UPDATES_PER_ENTRY", 1),
    (small_tile_counter, "MAX_SMALL_SLOT_COUNT", 100),
    (small_tile_counter, "MIN_SLOTS_FOR_TWO_THREADS", 4),
    (tile_layout, "TILE_KEYS", 16),
]


def shrink_work_units(monkeypatch):
    for module, name, value in SMALL_LIMITS:
        monkeypatch.setattr(module, name, value)
