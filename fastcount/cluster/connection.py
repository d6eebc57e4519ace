"""Connecting to a scheduler, and the resources of one task on its workers."""

import contextlib
import logging
from collections.abc import Iterator

import distributed

from fastcount.runtime import system
from fastcount.runtime.errors import InputOutputError, InvalidTypeError
from fastcount.runtime.progress import ProgressOption
from fastcount.runtime.resources import MemoryOption, Resources

CONNECT_TIMEOUT_SECONDS = 10
TASK_BYTES_WITHOUT_WORKER_LIMIT = 1 << 30


@contextlib.contextmanager
def connect(scheduler: str) -> Iterator[distributed.Client]:
    """Connect to a Dask scheduler, as a context manager.

    Parameters
    ----------
    scheduler : str
        The scheduler's address, or "local" to start a worker for each CPU of this machine. A local
        cluster listens only on 127.0.0.1, and stops with the context.

    Returns
    -------
    dask.distributed.Client
        The value of the context, for the `client` parameter of the other functions.

    Raises
    ------
    OSError
        If no scheduler answers within 10 seconds.

    Examples
    --------
    >>> import fastcount as fc
    >>> with fc.cluster.connect("local") as client:
    ...     client.status
    'running'
    """
    with contextlib.ExitStack() as stack:
        address = stack.enter_context(_start_local_cluster()) if scheduler == "local" else scheduler
        try:
            client = distributed.Client(
                address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputOutputError(
                f"cannot reach a Dask scheduler at {scheduler}; check the address, or use 'local'"
            ) from error
        yield stack.enter_context(client)


def _start_local_cluster() -> distributed.LocalCluster:
    return distributed.LocalCluster(
        n_workers=system.get_usable_cpu_count(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )


def resolve_task_resources(
    client: object, threads: int | None, memory: MemoryOption, progress: ProgressOption
) -> Resources:
    """Return a task's limits: by default one thread, and half of a worker thread's memory."""
    if not isinstance(client, distributed.Client):
        raise InvalidTypeError(
            f"client must be a dask.distributed.Client, not {type(client).__name__}"
        )
    client.wait_for_workers(1)
    if memory is None:
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        shares = [worker["memory_limit"] // worker["nthreads"] // 2 for worker in workers]
        memory = min(filter(None, shares), default=TASK_BYTES_WITHOUT_WORKER_LIMIT)
    return Resources.from_arguments(1 if threads is None else threads, memory, progress)
