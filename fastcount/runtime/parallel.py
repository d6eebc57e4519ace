"""Runs short, GIL-free tasks on several threads, one of which is the caller's.

The caller's thread runs Python code between tasks, so Ctrl-C and errors stop a job promptly.
`Executor.map` is not used because it can deadlock when jobs are nested.
"""

import functools
import itertools
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

MAX_PENDING_TASKS_PER_THREAD = 2  # running, or finished and not yet consumed


@functools.cache
def _get_thread_pool(worker_count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(worker_count, thread_name_prefix="fastcount")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_get_thread_pool.cache_clear)


def parallel_imap[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Generator[Result]:
    """Yield `function(item)` in order, running a bounded number of tasks ahead of the consumer."""
    items = iter(items)
    first_items = list(itertools.islice(items, 2 if threads > 1 else 0))
    is_parallel = len(first_items) == 2
    items = itertools.chain(iter(first_items), items)
    del first_items  # so that large items are freed once they are processed
    if not is_parallel:
        yield from map(function, items)
        return
    max_pending = MAX_PENDING_TASKS_PER_THREAD * threads
    pending: deque[tuple[Future[Result], Item]] = deque()
    try:
        while True:
            for item in itertools.islice(items, max_pending - len(pending)):
                pending.append((_get_thread_pool(threads - 1).submit(function, item), item))
            if not pending:
                return
            while not pending[0][0].done() and _run_unstarted_task(function, pending):
                pass
            # Wait before removing the task, so that `finally` still sees it after an interrupt.
            pending[0][0].exception()
            yield pending.popleft()[0].result()
    finally:
        _cancel_or_wait([future for future, _ in pending])


def _run_unstarted_task[Item, Result](
    function: Callable[[Item], Result], pending: deque[tuple[Future[Result], Item]]
) -> bool:
    """Run the first task that no worker has started on this thread. Return False if none is left.

    A thread therefore waits only for running tasks, so nested jobs cannot deadlock.
    """
    for index, (future, item) in enumerate(pending):
        if future.cancel():
            finished: Future[Result] = Future()
            finished.set_result(function(item))
            pending[index] = finished, item
            return True
    return False


def _cancel_or_wait[Result](futures: list[Future[Result]]) -> list[BaseException]:
    """Cancel the futures that have not started, wait for the others, and return their errors."""
    started = [future for future in futures if not future.cancel()]
    errors = [future.exception() for future in started]
    return [error for error in errors if error is not None]


def parallel_map[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    on_finished: Callable[[Item], object] | None = None,
) -> list[Result]:
    """Return `function(item)` for every item, in order, waking each worker only once.

    `on_finished(item)` runs on the caller's thread.
    """
    queue = deque(enumerate(items))
    results: dict[int, Result] = {}
    task_count = len(queue)
    unreported: deque[Item] = deque()

    def report_finished_items() -> None:
        while on_finished is not None and unreported:
            on_finished(unreported.popleft())

    def run_tasks(is_caller: bool) -> None:
        try:
            while True:
                try:
                    index, item = queue.popleft()
                except IndexError:
                    return
                results[index] = function(item)
                unreported.append(item)
                if is_caller:
                    report_finished_items()
        finally:
            queue.clear()  # after an error, the other threads start no further task

    workers: list[Future[None]] = []
    try:
        for _ in range(min(threads, task_count) - 1):
            workers.append(_get_thread_pool(threads - 1).submit(run_tasks, False))
        run_tasks(True)
    finally:
        queue.clear()
        errors = _cancel_or_wait(workers)
    if errors:
        raise errors[0]
    report_finished_items()
    return [results.pop(index) for index in range(task_count)]


def iter_chunk_ranges(start: int, stop: int, step: int) -> Iterator[tuple[int, int]]:
    """Yield consecutive half-open ranges of at most `step` indices."""
    return ((low, min(low + step, stop)) for low in range(start, stop, step))


class ObjectPool[Item]:
    """Gives each running task exclusive use of an object, created when none is idle."""

    def __init__(self, create_item: Callable[[], Item]) -> None:
        self._create_item = create_item
        self.idle: list[Item] = []

    @contextmanager
    def borrow(self) -> Iterator[Item]:
        """Yield an object. After an exception it is discarded, since its state is undefined."""
        try:
            item = self.idle.pop()
        except IndexError:
            item = self._create_item()
        yield item
        self.idle.append(item)
