"""Sizes and runs the tasks that reduce gathered slots to blocks."""

from collections.abc import Callable, Iterable, Iterator

from fastcount.engine.block import BlockArena
from fastcount.engine.memory_plan import MemoryPlan
from fastcount.runtime.parallel import ObjectPool, parallel_imap, parallel_map

MIN_TASK_SLOTS = 1 << 18  # each task adds a block to the table
MAX_TASK_SLOTS = 1 << 23
TASKS_PER_PASS_AND_THREAD = 4
MAX_ARENA_ENTRIES = 1 << 24


def choose_task_limits(slot_count: int, plan: MemoryPlan, keep: bool) -> tuple[int, int]:
    """Return the maximum slots and entries of a task, in a pass of `slot_count` slots."""
    max_slots, thread_count = min(MAX_TASK_SLOTS, plan.max_task_slots), plan.thread_count
    if thread_count > 1:
        balanced = max(slot_count // (TASKS_PER_PASS_AND_THREAD * thread_count), MIN_TASK_SLOTS)
        # The margin of 1/16 avoids a small last task.
        max_slots = min(max_slots, min(balanced, slot_count // thread_count) * 17 // 16)
    return max_slots, MAX_TASK_SLOTS if keep else plan.block_entries


def create_arena_pool(
    max_entry_count: int, plan: MemoryPlan, keep: bool, key_count: int = 2
) -> ObjectPool[BlockArena]:
    """Return the output memory of the tasks for a table of at most `max_entry_count` entries."""
    if keep:
        entry_count = min(max_entry_count // plan.thread_count, MAX_ARENA_ENTRIES)
    else:
        entry_count = min(max_entry_count, plan.block_entries)
    pool = ObjectPool(lambda: BlockArena(entry_count, keep, key_count))
    if keep:
        # In a fixed order on one thread, allocations get the pages that an earlier count freed.
        for _ in range(plan.thread_count):
            pool.idle.append(BlockArena(entry_count, keep, key_count))
            pool.idle[-1].reserve(0)
    return pool


def run_tasks[Task, Result](
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    plan: MemoryPlan,
    keep: bool,
    on_finished: Callable[[Task], object],
) -> Iterator[Result]:
    """Yield `function(task)` in order. Unless `keep`, only a few results are pending at a time."""
    if keep:
        yield from parallel_map(function, tasks, plan.thread_count, on_finished)
        return
    for result, task in parallel_imap(
        lambda task: (function(task), task), tasks, plan.thread_count
    ):
        on_finished(task)
        yield result
