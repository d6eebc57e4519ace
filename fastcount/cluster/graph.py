"""Builds Dask graphs in which every task has a bounded number of inputs."""

import itertools
from collections.abc import Callable, Sequence

from dask.delayed import Delayed, delayed

MAX_FAN_IN = 8


def create_task(function: Callable[..., object], *arguments: object) -> Delayed:
    return delayed(function, pure=False, traverse=False)(*arguments)


def create_constant(value: object) -> Delayed:
    """Return one node for a value that many tasks use. Scattered data dies with its worker."""
    return create_task(_Opaque.get_value, _Opaque(value))


class _Opaque:
    """Keeps Dask from searching tuples and dataclasses for nodes."""

    def __init__(self, value: object) -> None:
        self._value = value

    def get_value(self) -> object:
        return self._value


def combine_batches(
    combine: Callable[..., object], nodes: Sequence[Delayed], batch_size: int
) -> list[Delayed]:
    """Return a task `combine(*batch)` for each `batch_size` consecutive nodes."""
    batches = itertools.batched(nodes, batch_size, strict=False)
    return [create_task(combine, *batch) for batch in batches]


def reduce_tree(combine: Callable[..., object], nodes: Sequence[Delayed]) -> Delayed:
    """Return the node that combines one or more `nodes`, in order."""
    while len(nodes) > 1:
        nodes = combine_batches(combine, nodes, MAX_FAN_IN)
    return nodes[0]
