"""Context counts: for each n-gram, the summed count of all entries that share w1 .. w(n-1)."""

import numpy as np

from fastcount.engine.block import Block
from fastcount.runtime.arrays import Int64Array

CONTEXT_COUNT_COLUMN = "context_count"


def find_context_starts(block: Block) -> Int64Array:
    """Return the index of the first entry of each context."""
    starts_context = np.zeros(block.size, bool)
    starts_context[:1] = True
    for column in block.keys[:-1]:
        starts_context[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(starts_context)


def attach_context_counts(block: Block) -> Block:
    """Return `block` with `context_counts`. If it has none, its contexts must be complete."""
    if block.context_counts is not None:
        return block
    starts = find_context_starts(block)
    totals = np.add.reduceat(block.counts, starts)
    return Block(*block, context_counts=np.repeat(totals, np.diff(starts, append=block.size)))
